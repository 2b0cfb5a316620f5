"""The text of message definitions, as the installed or generated packages have it."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory


def definition(type_name: str) -> str:
    """The `.msg` file of a type such as `sensor_msgs/msg/Imu`."""
    package, _, rest = type_name.partition("/")
    return (Path(get_package_share_directory(package)) / f"{rest}.msg").read_text("utf-8")
