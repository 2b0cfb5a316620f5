"""The Autowares that can drive, and how each is started."""

from typing import NamedTuple


class Stack(NamedTuple):
    title: str
    package: str
    launch_file: str


STACKS = {
    "full": Stack("The full Autoware", "autoware_launch", "e2e_simulator.launch.xml"),
    "core": Stack("Autoware Core", "autoware_core", "autoware_core.launch.xml"),
}
"""The full one comes first, as it has Core installed beneath it."""


API_PACKAGE = "autoware_adapi_v1_msgs"


def installed_stacks() -> list[str]:
    from ament_index_python import has_resource  # noqa: PLC0415 - the rest serves without ROS

    return [name for name, stack in STACKS.items() if has_resource("packages", stack.package)]


def profile_arguments(kit: str, stack: str = "full") -> dict[str, str]:
    """Those of the Autoware profile that has this kit's sensors."""
    if stack == "core":
        return {
            "vehicle_model": "autoware_sample_vehicle",
            "sensor_model": "autoware_awsim_sensor_kit",
        }
    if kit == "awsim_labs":
        names = {"vehicle_model": "awsim_labs_vehicle", "sensor_model": "awsim_labs_sensor_kit"}
        return names | {"launch_vehicle_interface": "true"}
    return {"vehicle_model": "sample_vehicle", "sensor_model": "awsim_sensor_kit"}
