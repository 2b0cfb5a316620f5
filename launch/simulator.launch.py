"""The simulator, and rviz2 on request."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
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


def nodes(context: LaunchContext) -> list[Node]:
    values = context.launch_configurations
    # No name is given, since it would rename every node in the process.
    simulator = Node(
        package="awsim_py",
        executable="awsim_py",
        arguments=launching.run_arguments(values),
        output="screen",
        on_exit=finish,
    )
    if not launching.is_true(values, "rviz"):
        return [simulator]
    view = Path(get_package_share_directory("awsim_py")) / "config" / "awsim_py.rviz"
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        arguments=["-d", str(view)],
        parameters=[{"use_sim_time": True}],
    )
    return [simulator, rviz]


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in launching.SIMULATOR_ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
