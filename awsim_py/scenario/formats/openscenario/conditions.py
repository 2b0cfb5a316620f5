"""Reads triggers, and the conditions within them."""

import math
from collections.abc import Callable
from typing import Literal, get_args

from awsim_py.scenario.formats.openscenario import global_actions, tier4
from awsim_py.scenario.formats.openscenario.elements import Element
from awsim_py.scenario.formats.openscenario.entities import entities_in, entities_of_type, entity_in
from awsim_py.scenario.formats.openscenario.parameters import RULES
from awsim_py.scenario.formats.openscenario.positions import needs_lanes, read_position
from awsim_py.scenario.runtime import conditions, values
from awsim_py.scenario.runtime.conditions import Direction, Probe, Target
from awsim_py.scenario.runtime.distances import Axis, Measure, System
from awsim_py.scenario.runtime.values import Comparison
from awsim_py.scenario.storyboard.elements import (
    Condition,
    Edge,
    InPhase,
    Kind,
    Phase,
    Test,
    Trigger,
)

_EDGES: tuple[Edge, ...] = get_args(Edge)
_SYSTEMS: tuple[System, ...] = get_args(System)
_DIRECTIONS: tuple[Direction, ...] = get_args(Direction)
_ANGLES: tuple[Literal["heading", "pitch", "roll"], ...] = ("heading", "pitch", "roll")
_AXES: dict[str, Axis] = {
    "longitudinal": "longitudinal",
    "lateral": "lateral",
    "euclidianDistance": "euclidean",
    "cartesianDistance": "euclidean",
}
_ROUTINGS = "undefined", "shortest", "fastest", "leastIntersections", "assignedRoute"
_EQUAL_M = 0.05
"""TIER IV's files test distances for equality, which depends on smoothing and on slopes."""


def read_trigger(element: Element) -> Trigger:
    groups = []
    for group in element.all("ConditionGroup"):
        found = []
        for condition in group.all("Condition"):
            with condition.guarded():
                found.append(_condition(condition))
        groups.append(tuple(found))
    return tuple(group for group in groups if group)


def _condition(element: Element) -> Condition:
    script, child = element.reading.script, element.child("ByEntityCondition", "ByValueCondition")
    test = _by_entity(child) if child.tag == "ByEntityCondition" else child.one_of(_BY_VALUE)
    edge = element.choice("conditionEdge", _EDGES, "none")
    if script.is_tier4 and isinstance(test, InPhase) and edge == "none":
        edge = "sticky"  # TIER IV's stays true.
    delay_s = element.number("delay", 0.0, least=0)
    return script.storyboard.condition(test, element.label(), edge, delay_s)


def _by_entity(element: Element) -> Test:
    triggering = element.child("TriggeringEntities")
    groups = tuple(map(entities_in, triggering.all("EntityRef")))
    if not groups:
        raise triggering.fault("it needs an EntityRef.")
    needs_all = triggering.choice("triggeringEntitiesRule", ("any", "all")) == "all"
    return conditions.ByEntity(element.child("EntityCondition").one_of(_PROBES), groups, needs_all)


def _comparison(element: Element) -> Comparison:
    return Comparison(element.choice("rule", RULES), element.limit("value", least=-math.inf))


def _direction(element: Element) -> Direction | None:
    return element.choice("direction", _DIRECTIONS) if element.has("direction") else None


def _measure(element: Element) -> Measure:
    along_route = element.flag("alongRoute", False) and not element.has("coordinateSystem")
    unnamed: System = "road" if along_route else "entity"
    system = element.choice("coordinateSystem", _SYSTEMS, unnamed)
    usual = "longitudinal" if along_route else "euclidianDistance"
    axis = _AXES[element.choice("relativeDistanceType", list(_AXES), usual)]
    routing = element.choice("routingAlgorithm", _ROUTINGS, "undefined")
    if system in ("road", "lane") and axis != "euclidean":
        needs_lanes(element)
    measure = Measure(system, axis, element.flag("freespace"))
    if element.reading.script.is_tier4 and system == "lane":
        return measure._replace(changes="none" if routing == "undefined" else "open")
    return measure


def _distance(element: Element) -> Probe:
    is_relative = element.tag == "RelativeDistanceCondition"
    target = entity_in(element) if is_relative else read_position(element.child("Position"))
    measure, comparison = _measure(element), _comparison(element)
    if element.reading.script.is_tier4 and comparison.rule in ("equalTo", "notEqualTo"):
        comparison = comparison._replace(tolerance=_EQUAL_M)
    is_signed = measure.changes == "none" and measure.axis != "euclidean"
    return conditions.Distance(target, measure, comparison, is_signed)


def _reach(element: Element) -> Probe:
    within = Comparison("lessOrEqual", element.number("tolerance", least=0))
    return conditions.Distance(read_position(element.child("Position")), Measure(), within)


def _time_to_collision(element: Element) -> Probe:
    child = element.child("TimeToCollisionConditionTarget").child("EntityRef", "Position")
    target: Target = entity_in(child) if child.tag == "EntityRef" else read_position(child)
    return conditions.TimeToCollision(target, _measure(element), _comparison(element))


def _collision(element: Element) -> Probe:
    child = element.child("EntityRef", "ByType")
    return conditions.Collides(
        (entities_in if child.tag == "EntityRef" else entities_of_type)(child)
    )


def _off_road(element: Element) -> Probe:
    needs_lanes(element)
    element.reading.script.watches_road_edges = True
    return conditions.OffRoad(element.number("duration", least=0))


def _angle(element: Element) -> Probe:
    is_relative = element.tag == "RelativeAngleCondition"
    return conditions.Angle(
        element.choice("angleType", _ANGLES),
        element.number("angle"),
        element.number("angleTolerance", least=0),
        element.choice("coordinateSystem", _SYSTEMS, "world"),
        entity_in(element) if is_relative else "",
    )


def _clearance(element: Element) -> Probe:
    needs_lanes(element)
    others = tuple(name for one in element.all("EntityRef") for name in entities_in(one))
    ranges = element.all("RelativeLaneRange")
    return conditions.HasClearance(
        others or tuple(element.reading.script.bodies),
        element.limit("distanceBackward", 0.0),
        element.limit("distanceForward", 0.0),
        tuple((one.number("from", -math.inf), one.number("to", math.inf)) for one in ranges),
        element.flag("freeSpace"),
        element.flag("oppositeLanes"),
    )


def _element_state(element: Element) -> InPhase:
    """TIER IV goes by the name alone."""
    test = InPhase(Phase(element.choice("state", [phase.value for phase in Phase])))
    kind: str | None = element.choice("storyboardElementType", get_args(Kind))
    kind = None if element.reading.script.is_tier4 else kind
    name = element.label("storyboardElementRef") or element.text("storyboardElementRef")

    def resolve() -> None:
        test.element = element.scope.storyboard_element(name, kind).number

    element.reading.later.append((element, resolve))
    return test


def _value(element: Element) -> Test:
    attribute = "parameterRef" if element.tag == "ParameterCondition" else "variableRef"
    slot = global_actions.read_slot(element, attribute, element)
    return values.HasValue(slot, element.choice("rule", RULES))


def _date(element: Element) -> Test:
    return values.DateIs(
        Comparison(element.choice("rule", RULES), global_actions.read_date(element))
    )


_BY_VALUE: dict[str, Callable[[Element], Test | InPhase]] = {
    "SimulationTimeCondition": lambda element: values.TimeIs(_comparison(element)),
    "TimeOfDayCondition": _date,
    "ParameterCondition": _value,
    "VariableCondition": _value,
    "StoryboardElementStateCondition": _element_state,
    "TrafficSignalCondition": global_actions.read_aspect,
    "TrafficSignalControllerCondition": global_actions.read_phase,
    "UserDefinedValueCondition": tier4.read_named_value,
}
_PROBES: dict[str, Callable[[Element], Probe]] = {
    "SpeedCondition": lambda one: conditions.Speed(_comparison(one), _direction(one)),
    "RelativeSpeedCondition": lambda one: conditions.Speed(
        _comparison(one), _direction(one), entity_in(one)
    ),
    "AccelerationCondition": lambda one: conditions.Acceleration(_comparison(one), _direction(one)),
    "StandStillCondition": lambda one: conditions.StandsStill(one.number("duration", least=0)),
    "TraveledDistanceCondition": lambda one: conditions.HasTravelled(one.number("value")),
    "EndOfRoadCondition": lambda one: conditions.AtEndOfRoad(one.number("duration", least=0)),
    "OffroadCondition": _off_road,
    "CollisionCondition": _collision,
    "ReachPositionCondition": _reach,
    "DistanceCondition": _distance,
    "RelativeDistanceCondition": _distance,
    "TimeHeadwayCondition": lambda one: conditions.Headway(
        entity_in(one), _measure(one), _comparison(one)
    ),
    "TimeToCollisionCondition": _time_to_collision,
    "RelativeClearanceCondition": _clearance,
    "AngleCondition": _angle,
    "RelativeAngleCondition": _angle,
}
