"""What most often stops a first drive with Autoware, outside the ROS graph. It only reads."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import psutil
from rclpy.utilities import get_rmw_implementation_identifier

from awsim_py.core.errors import InputError
from awsim_py.ros.setup import generation
from awsim_py.ros.setup.launching import choose_stack
from awsim_py.ros.setup.stacks import API_PACKAGE, installed_stacks

_MESSAGE_PACKAGES = (
    API_PACKAGE,
    "autoware_control_msgs",
    "autoware_perception_msgs",
    "autoware_vehicle_msgs",
)
_MUST_MATCH = ("ROS_DOMAIN_ID", "ROS_LOCALHOST_ONLY")
"""Each counts as 0 when unset."""
_RMW_LIBRARY = re.compile(r"/lib(rmw_(?:cyclonedds|fastrtps|zenoh)_cpp|rmw_connextdds)\.so")


def workspace_faults(stack: str | None) -> Iterator[str]:
    """Call it after the bootstrap."""
    try:
        choose_stack({"stack": stack or ""}, installed_stacks())
    except InputError as error:
        yield str(error)
    if missing := [package for package in _MESSAGE_PACKAGES if not _is_installed(package)]:
        yield (
            f"These message packages are not installed: {', '.join(missing)}. The simulator's own "
            "copies may differ from your Autoware's, and cannot set a goal. Source Autoware's "
            "install/setup.bash."
        )


def process_faults(own_rmw: str | None = None) -> Iterator[str]:
    """Nodes that are set up differently never show in the graph, so their processes are read."""
    own_rmw, seen = own_rmw or get_rmw_implementation_identifier(), set()
    for process in psutil.process_iter(["cmdline"]):
        words = process.info["cmdline"] or []
        program = next((word for word in words[:2] if "/lib/autoware_" in word), None)
        if program is None:
            continue
        with suppress(psutil.Error):  # It has ended, or is another user's.
            for name, theirs, ours in _differences(process, own_rmw):
                if (name, theirs) not in seen:
                    seen.add((name, theirs))
                    yield (
                        f"Autoware's {Path(program).name} runs with {name}={theirs}, and this "
                        f"shell has {ours}. Run: export {name}={theirs}"
                    )


def _differences(process: psutil.Process, own_rmw: str) -> Iterator[tuple[str, str, str]]:
    environment = process.environ()
    for name in _MUST_MATCH:
        theirs, ours = (source.get(name) or "0" for source in (environment, os.environ))
        if theirs != ours:
            yield name, theirs, ours
    # The variable may be unset, and the default depends on what is installed.
    for mapped in process.memory_maps():
        if (found := _RMW_LIBRARY.search(mapped.path)) and found[1] != own_rmw:
            yield "RMW_IMPLEMENTATION", found[1], own_rmw


def _is_installed(package: str) -> bool:
    found = find_spec(package)
    is_ours = package in generation.packages()
    return found is not None and not (
        is_ours and Path(str(found.origin)).is_relative_to(generation.prefix_of(package))
    )
