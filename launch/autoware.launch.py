"""The simulator beside e2e_simulator.launch.xml, with a map of the simulated world."""

from pathlib import Path

from ament_index_python.packages import get_package_prefix, get_package_share_directory
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
)
from launch.launch_description_sources import AnyLaunchDescriptionSource

from awsim_py.ros import launching
from launch import LaunchContext, LaunchDescription


def isolated(package: str, file: str, arguments: dict[str, str]) -> GroupAction:
    """Autoware has its own `map` and `rviz` arguments, so none of ours may reach it."""
    source = AnyLaunchDescriptionSource(
        str(Path(get_package_share_directory(package)) / "launch" / file)
    )
    include = IncludeLaunchDescription(source, launch_arguments=arguments.items())
    return GroupAction([include], scoped=True, forwarding=False)


def both(context: LaunchContext) -> list[GroupAction]:
    values = context.launch_configurations
    simulator = {name: values[name] for name in launching.SHARED_ARGUMENTS} | {"autoware": "true"}
    executable = Path(get_package_prefix("awsim_py")) / "lib" / "awsim_py" / "awsim_py"
    folder = launching.export_map(executable, values)
    return [
        isolated("awsim_py", "simulator.launch.py", simulator),
        isolated(
            "autoware_launch",
            "e2e_simulator.launch.xml",
            launching.autoware_arguments(values, folder),
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in launching.AUTOWARE_ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=both)])
