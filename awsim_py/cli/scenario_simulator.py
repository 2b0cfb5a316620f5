"""What `run --scenario-simulator` does."""

import logging
from contextlib import closing
from functools import partial

from awsim_py.bridges.scenario_simulator.server import Server
from awsim_py.cli import options
from awsim_py.cli.simulate import drive_live
from awsim_py.core.errors import InputError
from awsim_py.datasets.recording.bag import Destination
from awsim_py.settings.root import Settings
from awsim_py.sim.simulation import Simulation

DEFAULTS = (
    "ego.driver=commands",
    "traffic.npcs=0",
    "traffic.pedestrians=0",
    "traffic.signals.v2i_range_m=0",  # It publishes that topic itself.
)

logger = logging.getLogger(__name__)


def serve_scenario_simulator(
    settings: Settings,
    ros_arguments: list[str],
    processes: options.Processes,
    bag: Destination | None,
    network: bool,
    viewer: bool,
) -> None:
    rivals = {
        "a scenario": settings.scenario,
        "a goal": settings.ego.goal is not None,
        "clock.start": settings.clock.start == "external",
        "clock.lockstep_period_s": settings.clock.lockstep_period_s,
        "--processes": processes != options.Processes.ONE,
    }
    if rival := next((name for name, is_given in rivals.items() if is_given), None):
        raise InputError(
            "--scenario-simulator: the scenario and the time come from scenario_simulator_v2, to "
            f"sensors in this process. Leave out {rival}."
        )
    with closing(Server(settings.scenario_simulator.port, network)) as server:

        def hand_over_time(simulation: Simulation) -> None:
            simulation.pace.time_source = partial(server.serve, simulation)
            logger.info("Waiting for scenario_simulator_v2 at %s", server.address)

        drive_live(settings, ros_arguments, "one", bag, network, viewer, hand_over_time)
