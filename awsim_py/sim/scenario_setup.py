"""Sets a scenario up at the start of a run, and finds now what would be refused later."""

from awsim_py.core.errors import InputError
from awsim_py.scenario.evaluator import Evaluator, NativeEvaluator
from awsim_py.scenario.formats.native import NativeRunner
from awsim_py.scenario.placing import Placer
from awsim_py.scenario.requests import Spawn
from awsim_py.scenario.settings import ScenarioSettings
from awsim_py.settings.root import Settings
from awsim_py.sim.conditions import Conditions
from awsim_py.sim.modes.base import Mode


def set_up_scenario(
    settings: Settings, mode: Mode, placer: Placer, conditions: Conditions
) -> Evaluator | None:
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
