"""The simulator with a node for each of its sensors, and rviz2 on request."""

import time
from collections.abc import Callable
from pathlib import Path

from ament_index_python.packages import get_package_prefix, get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node

from awsim_py.ros.setup import launching
from launch import LaunchContext, LaunchDescription


def finish(event: ProcessExited, context: LaunchContext) -> Shutdown:
    """`ros2 launch` itself fails only on an exception."""
    if event.returncode and not context.is_shutdown:
        raise RuntimeError(f"The simulator ended with status {event.returncode}: see above.")
    return Shutdown()


def watch_sensor(respawns: bool) -> Callable[[ProcessExited, LaunchContext], None]:
    """Time waits for every sensor at the start, so one that cannot run must end the launch."""
    ended_at: list[float] = []

    def on_exit(event: ProcessExited, context: LaunchContext) -> None:
        ended_at.append(time.monotonic())
        if not context.is_shutdown and launching.is_hopeless(event.returncode, respawns, ended_at):
            raise RuntimeError(
                f"{event.process_name} ended with status {event.returncode}: see above."
            )

    return on_exit


def nodes(context: LaunchContext) -> list[Node]:
    values = context.launch_configurations
    executable = Path(get_package_prefix("awsim_py")) / "lib" / "awsim_py" / "awsim_py"
    parameters, respawns = launching.parameter_files(values), launching.is_true(values, "respawn")
    # No name is given, since it would rename every node in the process.
    simulator = Node(
        package="awsim_py",
        executable="awsim_py",
        arguments=launching.run_arguments(values),
        parameters=parameters,
        output="screen",
        on_exit=finish,
    )
    sensors = [
        Node(
            package="awsim_py",
            executable="sensor_node",
            name=name,
            exec_name=name,
            arguments=["--network"] * launching.is_true(values, "network"),
            parameters=parameters,
            output="screen",
            respawn=respawns,
            respawn_delay=2.0,
            on_exit=watch_sensor(respawns),
        )
        for name in launching.sensor_names(executable, values)
    ]
    return [simulator, *sensors, *([rviz()] if launching.is_true(values, "rviz") else [])]


def rviz() -> Node:
    view = Path(get_package_share_directory("awsim_py")) / "config" / "awsim_py.rviz"
    return Node(
        package="rviz2",
        executable="rviz2",
        arguments=["-d", str(view)],
        parameters=[{"use_sim_time": True}],
    )


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in launching.SIMULATOR_ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
