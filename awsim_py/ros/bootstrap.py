"""Makes ROS importable, whether it comes from a sourced install or from wheels."""

import ctypes
import logging
import os
import sys
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path

from awsim_py.core.errors import SetupError
from awsim_py.ros.setup import generation

PROFILES = Path(__file__).with_name("profiles")
_PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")
_OPTIONAL = ("simulation_interfaces",)

logger = logging.getLogger(__name__)


def prepare(progress: Callable[[list[str]], Iterable[str]] = iter) -> None:
    """Generate and load the missing message packages. `progress` wraps the list to generate."""
    if find_spec("rclpy") is None:
        raise SetupError(
            "rclpy is not installed. Source ROS 2 Humble or Jazzy, or install awsim_py with its "
            "'standalone' extra, as `make setup` does."
        )
    if generation.uses_wheels():
        _add_ament_prefix(Path(sys.prefix))
    missing = {
        package: generation.prefix_of(package)
        for package in generation.packages()
        if find_spec(package) is None
    }
    for prefix in missing.values():
        _add_ament_prefix(prefix)
    # In the order of their names, each comes after those that it uses.
    if absent := [package for package in missing if not generation.is_whole(missing[package])]:
        for package in progress(absent):
            try:
                generation.generate(package)
            except SetupError as error:
                if package not in _OPTIONAL:
                    raise
                logger.warning("%s Only its own services need it.", error)
                del missing[package]
    for prefix in missing.values():
        sys.path.append(str(prefix / generation.PYTHON_FOLDER))
        # ROS opens type support by file name, which finds a library that is already loaded.
        for library in sorted((prefix / "lib").glob("lib*.so")):
            ctypes.CDLL(str(library))


def configure_dds(leave_loopback: bool) -> None:
    """Give Fast DDS a profile for large messages, unless the user has their own."""
    if not any(os.environ.get(variable) for variable in _PROFILE_VARIABLES):
        on_wheels = generation.uses_wheels()
        profile = "loopback.xml" if on_wheels and not leave_loopback else "network.xml"
        os.environ[profile_variable()] = str(PROFILES / profile)
        if on_wheels:
            # Any other range makes rmw add transports of its own beside the profile's.
            os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "SYSTEM_DEFAULT")


def profile_variable() -> str:
    """Humble and Jazzy know only the old name, and the wheels warn about it."""
    return _PROFILE_VARIABLES[0 if generation.uses_wheels() else 1]


def _add_ament_prefix(prefix: Path) -> None:
    known = [part for part in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if part]
    os.environ["AMENT_PREFIX_PATH"] = os.pathsep.join(dict.fromkeys([*known, str(prefix)]))
