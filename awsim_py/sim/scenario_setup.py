"""Sets a scenario up in a new state, and finds now what would be refused later."""

from awsim_py.core.errors import InputError
from awsim_py.scenario.evaluator import Evaluator
from awsim_py.scenario.requests import RequestQueue, SetGoal, Spawn
from awsim_py.scenario.runner import Runner
from awsim_py.settings.root import Settings
from awsim_py.sim.state import State


def stage_scenario(settings: Settings, state: State, requests: RequestQueue) -> Evaluator | None:
    scenario, mode = settings.scenario, state.mode
    if scenario is None:
        return None
    deeds = [deed for event in scenario.events for action in event.do for deed in action.deeds]
    directed = {getattr(deed, "actor", None) for deed in deeds}
    for name, actor in scenario.actors.items():
        speed = actor.speed if scenario.begins == "at_once" else 0.0
        spawn = Spawn.model_validate(dict(actor) | {"name": name, "speed": speed})
        try:
            state.placer.spawn(
                spawn,
                mode.ego_box(),
                state.scripted.rows,
                bool(actor.speed) or name in directed,
            )
        except InputError as error:
            raise InputError(f"scenario.actors.{name}.{error}") from None
    if scenario.goal and settings.has_autopilot:
        try:
            state.obey(SetGoal(goal=scenario.goal), state.scripted.rows)
        except InputError as error:
            raise InputError(f"scenario.{error}") from None
    for number, event in enumerate(scenario.events):
        for action in event.do:
            if action.fail_sensor:
                state.check_sensor(action.fail_sensor.sensor, f"scenario.events.{number}")
            if action.set_signal:
                state.traffic.signals.index(action.set_signal.light, f"scenario.events.{number}")
    vehicle = mode.ego.vehicle
    runner = Runner(scenario, mode.locator, requests, state.placer.ids, vehicle.centre_offset)
    return Evaluator(scenario, runner, mode.locator, vehicle.length - vehicle.rear_overhang)
