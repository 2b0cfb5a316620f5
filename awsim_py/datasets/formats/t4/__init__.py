"""TIER IV's T4 format, which Autoware's training tools read."""

from awsim_py.datasets.formats.t4.dataset import T4Exporter

__all__ = ["T4Exporter"]
