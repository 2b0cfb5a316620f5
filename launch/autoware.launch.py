"""The simulator beside the full Autoware or Autoware Core, with a map of the simulated world."""

from io import StringIO
from pathlib import Path

from ament_index_python.packages import get_package_prefix, get_package_share_directory
from launch.actions import (
    DeclareLaunchArgument,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
)
from launch.frontend import Parser
from launch.launch_description_sources import AnyLaunchDescriptionSource

from awsim_py.ros.setup import launching, stacks
from launch import LaunchContext, LaunchDescription, LaunchDescriptionSource


def launch_file(package: str, name: str) -> Path:
    return Path(get_package_share_directory(package)) / "launch" / name


def isolated(source: LaunchDescriptionSource, arguments: dict[str, str]) -> GroupAction:
    """Autoware has its own `map` and `rviz` arguments, so none of ours may reach it."""
    include = IncludeLaunchDescription(source, launch_arguments=arguments.items())
    return GroupAction([include], scoped=True, forwarding=False)


def autoware_source(values: launching.Values) -> LaunchDescriptionSource:
    stack = stacks.STACKS[values["stack"]]
    file = launch_file(stack.package, stack.launch_file)
    if values["stack"] == "full" or launching.is_true(values, "rviz"):
        return AnyLaunchDescriptionSource(str(file))
    root, parser = Parser.load(StringIO(launching.without_rviz(file)))
    return LaunchDescriptionSource(parser.parse_description(root), str(file))


def both(context: LaunchContext) -> list[GroupAction]:
    values = dict(context.launch_configurations)
    values["stack"] = launching.choose_stack(values, stacks.installed_stacks())
    executable = Path(get_package_prefix("awsim_py")) / "lib" / "awsim_py" / "awsim_py"
    folder = launching.export_map(executable, values)
    simulator = AnyLaunchDescriptionSource(str(launch_file("awsim_py", "simulator.launch.py")))
    shared = {name: values[name] for name in launching.SHARED_ARGUMENTS}
    return [
        isolated(simulator, shared | {"autoware": "true"}),
        isolated(autoware_source(values), launching.autoware_arguments(values, folder)),
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in launching.AUTOWARE_ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=both)])
