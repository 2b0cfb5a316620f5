"""What `run` and `record` do. ROS modules are imported only once `prepare_ros` has run."""

import logging
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from awsim_py.cli.autoware import introduce_autoware, plan_trip, with_installed_stack
from awsim_py.cli.console import prepare_ros
from awsim_py.cli.keys import terminal_keys
from awsim_py.cli.process import stop_on_signals
from awsim_py.cli.status_line import StatusLine
from awsim_py.cli.verdict import announce, clear_report
from awsim_py.core.errors import InputError, SetupError
from awsim_py.core.waiting import interruptible
from awsim_py.datasets.recording.bag import Destination
from awsim_py.maps.network import RoadNetwork
from awsim_py.ros.bootstrap import configure_dds
from awsim_py.ros.setup import host
from awsim_py.ros.setup.generation import uses_wheels
from awsim_py.scenario.trip import Trip
from awsim_py.settings.root import Settings
from awsim_py.sim.loading import load_world
from awsim_py.sim.simulation import Simulation

if TYPE_CHECKING:
    from awsim_py.ros.live import Processes

logger = logging.getLogger(__name__)


def run_live(
    settings: Settings,
    ros_arguments: list[str],
    processes: "Processes",
    bag: Destination | None,
    network: bool,
    viewer: bool,
) -> None:
    simulation, trip, was_stopped = drive_live(
        settings, ros_arguments, processes, bag, network, viewer
    )
    announce(simulation.evaluator, was_stopped and settings.duration is not None)
    # A scenario's own verdict stands, as it ends the run at its goal before the ego has stopped.
    if trip and not simulation.evaluator and (trip.collisions or not trip.has_arrived):
        sys.exit(1)


def drive_live(
    settings: Settings,
    ros_arguments: list[str],
    processes: "Processes",
    bag: Destination | None,
    network: bool,
    viewer: bool,
    on_ready: Callable[[Simulation], None] = lambda _: None,
) -> tuple[Simulation, Trip | None, bool]:
    """Also returns whether it was stopped. `on_ready` is called before the first tick."""
    if viewer and not find_spec("websockets"):
        raise SetupError("--viewer needs the 'viewer' extra: pip install 'websockets>=15'.")
    clear_report(settings)
    prepare_ros()
    from awsim_py.ros.live import LiveRun

    settings = with_installed_stack(settings)
    if bag:
        bag.check()

    def open_bag(simulation: Simulation, streams: list[Any]) -> Any:
        from awsim_py.datasets.recording.recorder import Recorder

        assert bag
        return Recorder(bag, simulation, streams).open()

    faults = [*host.setting_faults(uses_wheels())]
    if settings.autoware or host.uses_cyclone():
        faults += [*host.buffer_faults(), *host.multicast_faults()]
    for fault in faults:
        logger.warning("%s", fault)
    configure_dds(leave_loopback=network)
    with LiveRun() as live:
        live.build(settings, ros_arguments, processes, open_bag if bag else None, network)
        _introduce(live.settings, live.simulation.world.network)
        if trip := plan_trip(live.simulation):
            live.operate(trip)
        if settings.autoware:
            introduce_autoware(live.simulation)
        playback = None
        if viewer:
            from awsim_py.viewer.cockpit import open_cockpit

            playback = live.enter_context(open_cockpit(live, bag, can_repeat=not trip)).playback
        on_ready(live.simulation)
        stop = stop_on_signals()
        with (
            terminal_keys(live.simulation.requests),
            StatusLine(settings.duration, settings.clock.fixed_timestep) as status,
        ):
            live.simulation.source.watch(status.on_tick)
            was_stopped = live.run(stop, playback.goes_again if playback else None)
    if bag:
        logger.info("Recorded to %s.", bag.folder)
    if trip:
        logger.info("\n".join(trip.report()))
    return live.simulation, trip, was_stopped


def record_drive(settings: Settings, bag: Destination, workers: int | None) -> None:
    if settings.duration is None:
        raise InputError(
            "duration: a recording needs one. Add --duration with the simulated seconds."
        )
    if settings.clock.start == "external":
        raise InputError("clock.start: record has no other node to follow. Use `run --record`.")
    prepare_ros()
    from awsim_py.datasets.recording.recorder import Recording

    bag.check()
    clear_report(settings)
    simulation = interruptible(lambda: Simulation(settings, load_world(settings)))
    if settings.clock.start == "now":
        simulation.start_at(int(time.time()) * 10**9)
    recording, stop = interruptible(lambda: Recording(simulation, workers)), stop_on_signals()
    _introduce(settings, simulation.world.network)
    with StatusLine(settings.duration, settings.clock.fixed_timestep) as status:
        simulation.source.watch(status.on_tick)
        recording.write(bag, settings.clock.ticks(settings.duration), stop)
    ending = "Stopped early. " if stop.is_set() else ""
    logger.info(
        "%sRecorded %g s to %s.",
        ending,
        simulation.snapshot.tick * settings.clock.fixed_timestep,
        bag.folder,
    )
    announce(simulation.evaluator, stop.is_set())


def _introduce(settings: Settings, network: RoadNetwork) -> None:
    logger.info(
        "Map: %s, %d lanes, %s.", network.name, len(network.lanes), network.projector.describe()
    )
    for warning in network.warnings:
        logger.info("  %s", warning)
    if settings.clock.gate == "awsim":
        for name, sensor in settings.enabled_sensors.items():
            logger.info(
                "%s is set to %g Hz and runs at %.4g Hz.",
                name,
                sensor.output_hz,
                settings.gate(name).real_hz,
            )
