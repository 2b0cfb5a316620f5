"""Sets a scenario up in a new situation, and finds now what would be refused later."""

from awsim_py.core.errors import InputError
from awsim_py.scenario.evaluator import Evaluator
from awsim_py.scenario.requests import RequestQueue, SetGoal, Spawn
from awsim_py.scenario.runner import Runner
from awsim_py.settings.root import Settings
from awsim_py.situation import Situation


def stage_scenario(
    settings: Settings, situation: Situation, requests: RequestQueue
) -> Evaluator | None:
    scenario, grounds = settings.scenario, situation.grounds
    if scenario is None:
        return None
    deeds = [deed for event in scenario.events for action in event.do for deed in action.deeds]
    directed = {getattr(deed, "actor", None) for deed in deeds}
    for name, actor in scenario.actors.items():
        speed = actor.speed if scenario.begins == "at_once" else 0.0
        spawn = Spawn.model_validate(dict(actor) | {"name": name, "speed": speed})
        try:
            situation.placer.spawn(
                spawn,
                grounds.ego_box(),
                situation.scripted.rows,
                bool(actor.speed) or name in directed,
            )
        except InputError as error:
            raise InputError(f"scenario.actors.{name}.{error}") from None
    if scenario.goal and settings.has_autopilot:
        try:
            situation.obey(SetGoal(goal=scenario.goal), situation.scripted.rows)
        except InputError as error:
            raise InputError(f"scenario.{error}") from None
    for number, event in enumerate(scenario.events):
        for action in event.do:
            if action.fail_sensor:
                situation.check_sensor(action.fail_sensor.sensor, f"scenario.events.{number}")
            if action.set_signal:
                situation.traffic.signals.index(
                    action.set_signal.light, f"scenario.events.{number}"
                )
    vehicle = grounds.ego.vehicle
    runner = Runner(
        scenario, grounds.locator, requests, situation.placer.ids, vehicle.centre_offset
    )
    return Evaluator(scenario, runner, grounds.locator, vehicle.length - vehicle.rear_overhang)
