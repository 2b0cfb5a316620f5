"""`doctor`: runs each check, and prints its faults with their remedies."""

from collections.abc import Iterable, Iterator
from importlib.util import find_spec

from awsim_py.cli.console import prepare_ros, results
from awsim_py.core.errors import SetupError
from awsim_py.ros.bootstrap import configure_dds
from awsim_py.ros.setup import generation, host
from awsim_py.settings.root import Settings
from awsim_py.sim import checks
from awsim_py.sim.loading import load_world
from awsim_py.sim.simulation import Simulation

_MESSAGE_PACKAGES = (
    "geometry_msgs",
    "nav_msgs",
    "rosgraph_msgs",
    "sensor_msgs",
    "std_srvs",
    "visualization_msgs",
)


def examine(settings: Settings, network: bool) -> bool:
    """Returns whether all is well. Faults that only a Cyclone DDS peer would meet are warnings."""
    is_well = _report("Libraries", checks.library_faults())
    has_ros = _report("ROS and its message packages", _ros_faults())
    has_ros &= _report("DDS settings", host.setting_faults(generation.uses_wheels()))
    for title, faults in (
        ("Socket buffers", host.buffer_faults()),
        ("Loopback multicast", host.multicast_faults()),
    ):
        is_fine = _report(title, faults, "FAULT" if host.uses_cyclone() else "warning")
        is_well &= is_fine or not host.uses_cyclone()
    if settings.autoware and has_ros:
        is_well &= _examine_autoware(settings.stack)
    simulation = (
        Simulation(settings, load_world(settings))
        if is_well or not list(checks.library_faults())
        else None
    )
    if simulation and has_ros:
        is_well &= _report("Other nodes", _graph_faults(simulation, network))
    if simulation:
        is_well &= _report("Point cloud map", checks.cloud_faults(settings.map, simulation.world))
        is_well &= _report("Sensor rates", checks.rate_faults(simulation))
    return is_well and has_ros


def _examine_autoware(stack: str | None) -> bool:
    from awsim_py.ros.setup.autoware_faults import process_faults, workspace_faults
    from awsim_py.ros.setup.stacks import installed_stacks

    # With none asked for or sourced, it may well run in a container or on another machine.
    is_local = bool(stack or installed_stacks())
    is_whole = _report(
        "Autoware's workspace", workspace_faults(stack), "FAULT" if is_local else "warning"
    )
    is_alike = _report("Autoware's RMW and domain", process_faults())
    return is_alike and (is_whole or not is_local)


def _report(title: str, faults: Iterable[str], grade: str = "FAULT") -> bool:
    found = list(dict.fromkeys(faults))
    for line in [f"{grade:<8}{title}: {fault}" for fault in found] or [f"{'ok':<8}{title}"]:
        results.print(line)
    return not found


def _ros_faults() -> Iterator[str]:
    try:
        prepare_ros()
    except SetupError as error:
        yield str(error)
        return
    for package in _MESSAGE_PACKAGES:
        if find_spec(package) is None:
            yield f"{package} is missing. Install it with your ROS, or run `make setup`."


def _graph_faults(simulation: Simulation, network: bool) -> Iterator[str]:
    from awsim_py.ros.catalogue import all_topics, every_stream
    from awsim_py.ros.graph import look_around

    configure_dds(leave_loopback=network)
    yield from look_around(all_topics(every_stream(simulation)))
