"""The Autowares that can drive, and how each is started."""

from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree


class Stack(NamedTuple):
    package: str
    launch_file: str


STACKS = {
    "full": Stack("autoware_launch", "e2e_simulator.launch.xml"),
    "core": Stack("autoware_core", "autoware_core.launch.xml"),
}
"""The full one comes first, as it has Core installed beneath it."""


API_PACKAGE = "autoware_adapi_v1_msgs"

_STALE_CORES = ("1.6.", "1.7.")
_NODES_OWN_PARAMETERS = {
    "ekf_localizer_param_path": ("autoware_ekf_localizer", "ekf_localizer"),
    "behavior_velocity_planner_stop_line_module_param_path": (
        "autoware_behavior_velocity_stop_line_module",
        "stop_line",
    ),
    "motion_velocity_planner_obstacle_stop_module_param_path": (
        "autoware_motion_velocity_obstacle_stop_module",
        "obstacle_stop",
    ),
}
"""By launch argument, the package and the name of the file."""


def installed_stacks() -> list[str]:
    from ament_index_python import has_resource  # noqa: PLC0415 - the rest serves without ROS

    return [name for name, stack in STACKS.items() if has_resource("packages", stack.package)]


def _repair_arguments() -> dict[str, str]:
    """The demos of Core 1.6 and 1.7 lack parameters, which their nodes' own files have."""
    if "core" not in installed_stacks():
        return {}
    version = ElementTree.parse(_share(STACKS["core"].package) / "package.xml").findtext(
        "version", ""
    )
    return {
        argument: str(_share(package) / "config" / f"{name}.param.yaml")
        for argument, (package, name) in _NODES_OWN_PARAMETERS.items()
        if version.startswith(_STALE_CORES)
    }


def _share(package: str) -> Path:
    from ament_index_python import get_package_share_directory  # noqa: PLC0415

    return Path(get_package_share_directory(package))


def profile_arguments(kit: str, stack: str = "full") -> dict[str, str]:
    """Those of the Autoware profile that has this kit's sensors."""
    if stack == "core":
        return {
            "vehicle_model": "autoware_sample_vehicle",
            "sensor_model": "autoware_awsim_sensor_kit",
        } | _repair_arguments()
    if kit == "awsim_labs":
        names = {"vehicle_model": "awsim_labs_vehicle", "sensor_model": "awsim_labs_sensor_kit"}
        return names | {"launch_vehicle_interface": "true"}
    return {"vehicle_model": "sample_vehicle", "sensor_model": "awsim_sensor_kit"}
