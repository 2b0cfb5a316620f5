"""Marks that skip a test, with the reason, unless certain ROS packages are sourced."""

import pytest
from ament_index_python import has_resource


def needs(*packages):
    missing = [package for package in packages if not has_resource("packages", package)]
    return pytest.mark.skipif(bool(missing), reason=f"source a ROS that has {', '.join(missing)}")
