"""What TIER IV adds to OpenSCENARIO: controller properties, commands and named values.

No command is ever handed to a shell.
"""

import math
import re
from typing import Literal

from awsim_py.core.schema import hint
from awsim_py.scenario.formats.openscenario.elements import Element
from awsim_py.scenario.formats.openscenario.parameters import RULES, inline_or_entry
from awsim_py.scenario.formats.openscenario.scopes import as_number, as_text
from awsim_py.scenario.runtime import conditions, private
from awsim_py.scenario.runtime.entities import Limits
from awsim_py.scenario.runtime.positions import LanePosition, Orientation
from awsim_py.scenario.runtime.signals import ShowAspect, aspect_of
from awsim_py.scenario.runtime.values import Comparison, Exit, Wait
from awsim_py.scenario.storyboard.elements import Action, Test

_USUAL = {"maxSpeed": math.inf, "maxAcceleration": 3.0, "maxDeceleration": 5.0}
_HEEDED = {"isEgo", "isBlind", *_USUAL}
_OF_PERCEPTION = ("detect", "pointcloud", "isClairvoyant", "randomSeed", "featureIdentifiers")
_CALL = re.compile(r"([\w@.]+)\s*(?:\((.*)\))?", re.DOTALL)
_ARGUMENT = re.compile(r'\s*("[^"]*"|[^,]+)')
_SUBJECTS: dict[
    str, Literal["state", "indicators", "minimum risk state", "minimum risk behaviour"]
] = {
    "currentState": "state",
    "currentTurnIndicatorsState": "indicators",
    "currentEmergencyState": "minimum risk state",
    "currentMinimumRiskManeuverState.state": "minimum risk state",
    "currentMinimumRiskManeuverState.behavior": "minimum risk behaviour",
}
_WORDS = {
    "state": ("WAITING_FOR_ROUTE", "DRIVING", "ARRIVED_GOAL"),
    "indicators": ("DISABLE", "ENABLE_LEFT", "ENABLE_RIGHT"),
}
"""Those that the ego's motion can show."""
_UNSEEN_WORDS = {
    "state": ("INITIALIZING", "PLANNING", "WAITING_FOR_ENGAGE", "EMERGENCY", "FINALIZING"),
    "indicators": ("NO_COMMAND",),
}
GOAL_MODIFICATION = "RoutingAction__allow_goal_modification"


def read_controller(owner: Element | None, entity: str) -> private.PrivateAction:
    """`owner` has the controller within it. With none, the entity has the usual behaviour."""
    if owner is None:
        return private.SetBehaviour(Limits(*_USUAL.values()), False)
    owner.ignore("name")
    controller = inline_or_entry(owner, "Controller")
    controller.ignore()
    script, name = owner.reading.script, controller.text("name", "")
    listed = [one for each in controller.all("Properties") for one in each.all("Property")]
    properties = {one.text("name"): one for one in listed}
    is_ego, is_blind = (
        key in properties and properties[key].flag("value") for key in ("isEgo", "isBlind")
    )
    if is_ego or name == "Autoware":
        if script.ego not in ("", entity):
            raise controller.fault(f"Autoware has '{script.ego}' already, and can drive only one.")
        script.ego, script.leaves_ego_to_autoware = entity, True
    elif "/" in name and not name.startswith(("behavior_tree_plugin/", "do_nothing_plugin/")):
        raise controller.fault(f"the plugin {name} is not supported.")
    for key, element in properties.items():
        if key.startswith(_OF_PERCEPTION):
            _for_autoware_only(element, f"{key} is for TIER IV's own link to Autoware")
        elif key not in _HEEDED:
            element.note(f"{key} has no effect.")
    limits = [
        properties[key].limit("value") if key in properties else usual
        for key, usual in _USUAL.items()
    ]
    if name.startswith("do_nothing_plugin/"):
        limits = [0.0, math.inf, math.inf]
    return private.SetBehaviour(Limits(*limits), is_blind)


def read_command(element: Element) -> Action:
    text = f"{element.text('type')} {as_text(element.resolved(element.node.text))}".strip()
    if text in ("", ":"):
        return Wait()
    if text.split()[0] == "echo":
        return Wait(message=text.removeprefix("echo").strip())
    name, arguments = _call(text)
    if name in ("exitSuccess", "exitFailure"):
        element.reading.script.can_succeed |= name == "exitSuccess"
        element.reading.script.can_fail |= name == "exitFailure"
        return Exit(name == "exitSuccess")
    if name in ("test", "printParameter"):
        return Wait()
    if name == "dummyLongRunningAction" and len(arguments) == 1:
        return Wait(as_number(arguments[0]))
    if name == "WalkStraightAction":
        names = tuple(_entity(element, one) for one in arguments)
        return private.ActorsAction(private.WalkStraight(), names)
    if name == "V2ITrafficSignalStateAction" and len(arguments) > 1:
        return ShowAspect(read_signal(element, f"{arguments[0]} v2i"), aspect_of(arguments[1]))
    if name.endswith("TrafficSignalV2IFeatureAction@v1"):
        _for_autoware_only(element, "V2I is not set apart from the lamps")
        return Wait()
    raise element.fault(f"the command '{text}' is not supported, and none is run in a shell.")


def read_signal(element: Element, name: str) -> str:
    """An id, which may be followed by a channel such as `v2i`. It is checked against the map."""
    signal, *channel = name.split() if element.reading.script.is_tier4 else [name]
    check = element.node.where, lambda player: player.lanes.lights(signal)
    element.reading.script.checks.append(check)
    if channel in ([], ["conventional"]):
        return signal
    _for_autoware_only(element, f"the channel {channel[0]} is not set apart from the lamps")
    return f"{signal} {channel[0]}"


def read_named_value(element: Element) -> Test:
    name, rule = element.text("name"), element.choice("rule", RULES)
    entity, _, subject = name.partition(".")
    function, arguments = _call(name)
    probe: conditions.Probe
    if subject in _SUBJECTS and rule in ("equalTo", "notEqualTo"):
        probe = conditions.Reports(_SUBJECTS[subject], _word(element, subject), rule == "equalTo")
    elif function == "RelativeHeadingCondition" and len(arguments) in (1, 3):
        entity, place = arguments[0], None
        if arguments[1:]:
            place = LanePosition(Orientation(), "", arguments[1], as_number(arguments[2]), 0.0)
        probe = conditions.HeadingError(place, Comparison(rule, element.number("value")))
    else:
        raise element.fault(f"the value '{name}' comes from outside, which is not supported.")
    return conditions.ByEntity(probe, ((_entity(element, entity),),), False)


def _word(element: Element, subject: str) -> str:
    """In capitals, without underscores. A misspelt one would never be reported."""
    given, kind = element.text("value"), _SUBJECTS[subject]
    word = given.upper().replace("_", "")
    if kind not in _WORDS:
        element.note(f"{subject} changes only if Autoware drives, and reports a manoeuvre.")
        element.reading.script.asked_of_autoware.append(
            f"{element.node.where}: {subject} is read from Autoware's API. Add --autoware."
        )
    elif word in (one.replace("_", "") for one in _UNSEEN_WORDS[kind]):
        element.note(f"{subject} is never {given}, as it is worked out from the ego's motion.")
    elif word not in (one.replace("_", "") for one in _WORDS[kind]):
        raise element.fault(f"value: {subject} is never '{given}'. {hint(given, [*_WORDS[kind]])}")
    return word


def _for_autoware_only(element: Element, why: str) -> None:
    """It means nothing to the autopilot, but an outside stack would be tested less than asked."""
    element.note(f"it has no effect: {why}.")
    element.reading.script.unmet.append(
        f"{element.node.where}: {why}, so no stack is tested by it."
    )


def _call(text: str) -> tuple[str, list[str]]:
    match = _CALL.fullmatch(text)
    arguments = _ARGUMENT.findall(match[2] or "") if match else []
    return match[1] if match else "", [argument.strip().strip('"') for argument in arguments]


def _entity(element: Element, name: str) -> str:
    if name not in element.reading.script.bodies:
        raise element.fault(f"no entity is called '{name}'.")
    return name
