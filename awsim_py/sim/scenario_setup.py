"""Sets a scenario up at the start of a run, and finds now what would be refused later."""

from awsim_py.core.errors import InputError
from awsim_py.maps.network import RoadNetwork
from awsim_py.scenario.evaluator import Evaluator, NativeEvaluator
from awsim_py.scenario.formats.errors import Refusals
from awsim_py.scenario.formats.native import NativeRunner
from awsim_py.scenario.formats.reading import read_script
from awsim_py.scenario.placing import Placer
from awsim_py.scenario.requests import Spawn
from awsim_py.scenario.runtime.player import Player
from awsim_py.scenario.runtime.verdict import FileEvaluator
from awsim_py.scenario.settings import ScenarioSettings
from awsim_py.settings.root import Settings
from awsim_py.sim.conditions import Conditions
from awsim_py.sim.modes.base import Mode
from awsim_py.vehicle.drivers import DRIVERS


def open_scenario_file(settings: Settings, network: RoadNetwork) -> FileEvaluator | None:
    """If the settings name one. Its `Init` is carried out."""
    if (scenario := settings.scenario) is None or scenario.file is None:
        return None
    script = read_script(scenario.file, scenario.parameters, scenario.packages)
    if settings.is_terrain:
        raise InputError(f"{scenario.file}: it cannot run on the terrain. Give a road map.")
    unmet = script.unmet + script.asked_of_autoware * (not settings.autoware)
    if unmet and not scenario.moves_ego and DRIVERS[settings.driver].takes_commands:
        raise Refusals(unmet)
    is_driven = not scenario.moves_ego
    if is_driven and not script.ego:
        raise InputError(f"{scenario.file}: it has no vehicle to drive. Use --ego scenario.")
    waits = is_driven and scenario.begins != "at_once"
    player = Player(
        script, network if settings.map else None, settings.clock.step_ns, is_driven, waits
    )
    if is_driven and not player.entities[script.ego].is_present:
        raise InputError(
            f"{scenario.file}: its Init puts '{script.ego}' nowhere. Teleport it there."
        )
    return FileEvaluator(scenario, player)


def set_up_scenario(
    settings: Settings, mode: Mode, placer: Placer, conditions: Conditions
) -> Evaluator | None:
    """One in our own language."""
    if (scenario := settings.scenario) is None:
        return None
    _place_actors(scenario, placer)
    if scenario.goal and settings.has_autopilot:
        try:
            mode.head_for(mode.locator.find(scenario.goal, "goal"))
        except InputError as error:
            raise InputError(f"scenario.{error}") from None
    for number, event in enumerate(scenario.events):
        for action in event.do:
            if action.fail_sensor:
                conditions.check_sensor(action.fail_sensor.sensor, f"scenario.events.{number}")
            if action.set_signal:
                mode.traffic.signals.index(action.set_signal.light, f"scenario.events.{number}")
    vehicle = mode.ego.vehicle
    runner = NativeRunner(scenario, mode.locator, placer.ids, vehicle.centre_offset)
    return NativeEvaluator(scenario, runner, mode.locator, vehicle.length - vehicle.rear_overhang)


def _place_actors(scenario: ScenarioSettings, placer: Placer) -> None:
    deeds = [deed for event in scenario.events for action in event.do for deed in action.deeds]
    directed = {getattr(deed, "actor", None) for deed in deeds}
    for name, actor in scenario.actors.items():
        speed = actor.speed if scenario.begins == "at_once" else 0.0
        spawn = Spawn.model_validate(dict(actor) | {"name": name, "speed": speed})
        try:
            placer.spawn(spawn, will_move=bool(actor.speed) or name in directed)
        except InputError as error:
            raise InputError(f"scenario.actors.{name}.{error}") from None
