"""What `run` does for Autoware: finds it, says how to start it, and plans its trip."""

import functools
import logging
import math
import shlex
from importlib.util import find_spec

from awsim_py.core.errors import SetupError
from awsim_py.core.schema import validate
from awsim_py.ros.setup.generation import uses_wheels
from awsim_py.ros.setup.stacks import API_PACKAGE, STACKS, installed_stacks, profile_arguments
from awsim_py.scenario.goals import find_goal
from awsim_py.scenario.red_lights import RedLights
from awsim_py.scenario.runtime.verdict import FileEvaluator
from awsim_py.scenario.trip import Trip
from awsim_py.settings.root import Settings
from awsim_py.sim.modes.roads import RoadMode
from awsim_py.sim.simulation import Simulation

logger = logging.getLogger(__name__)


def with_installed_stack(settings: Settings) -> Settings:
    if settings.ego.goal is not None and not find_spec(API_PACKAGE):
        raise SetupError(
            f"A goal is set through {API_PACKAGE}, which is missing. Source Autoware's "
            "install/setup.bash."
        )
    if settings.autoware and not settings.stack and (installed := installed_stacks()):
        return validate(Settings, dict(settings) | {"stack": installed[0]})
    return settings


def with_scenario_goal(settings: Settings) -> Settings:
    """Autoware is sent to the scenario's goal or, if that has none, along the road ahead."""
    if not settings.autoware or settings.ego.goal is not None or settings.is_terrain:
        return settings
    if not find_spec(API_PACKAGE):
        logger.warning(
            "%s is missing, so Autoware is given no start or goal, and the scenario waits until "
            "the ego moves. Source Autoware's install/setup.bash to have them set.",
            API_PACKAGE,
        )
        return settings
    ego = settings.ego.model_copy(update={"goal": "auto"})
    return validate(Settings, dict(settings) | {"ego": ego})


def plan_trip(simulation: Simulation) -> Trip | None:
    wanted, mode = simulation.settings.ego.goal, simulation.subsystems.mode
    if wanted is None or not isinstance(mode, RoadMode):
        return None
    goal = simulation.evaluator.goal if simulation.evaluator and wanted == "auto" else None
    goal = goal or find_goal(mode.survey, mode.start, wanted)
    logger.info(
        "The goal is %.2f,%.2f,%.0f, on lanelet %d.",
        *goal.position[:2],
        math.degrees(goal.yaw),
        mode.survey.graph.sources[goal.lane].id,
    )
    vehicle = simulation.vehicle
    trip = Trip(goal, RedLights(mode.survey.graph, vehicle.length - vehicle.rear_overhang))
    if isinstance(simulation.evaluator, FileEvaluator):
        player = simulation.evaluator.runner
        trip.ends_at_goal, trip.on_engaged = False, player.begin
        if player.script.asked_of_autoware:
            trip.on_minimum_risk = functools.partial(setattr, player, "minimum_risk")
    return trip


def introduce_autoware(simulation: Simulation) -> None:
    settings = simulation.settings
    lidars = [sensor for sensor in settings.enabled_sensors.values() if sensor.kind == "lidar"]
    if lidars and not settings.is_terrain:
        name = settings.stack or "full"
        from awsim_py.datasets.map_folder import folder_for_autoware

        arguments = {"map_path": str(folder_for_autoware(settings, simulation.world))}
        arguments |= profile_arguments(settings.kit, name) | {"use_sim_time": "true"}
        words = ["ros2", "launch", STACKS[name].package, STACKS[name].launch_file]
        words += [f"{argument}:={value}" for argument, value in arguments.items()]
        logger.info("Autoware's command for this world's map is:\n  %s", shlex.join(words))
    if uses_wheels():
        logger.warning(
            "This is the ROS of the Python wheels (Kilted), whose graph discovery differs from "
            "Humble's. Beside Autoware, source Autoware's own ROS and build the package there."
        )
