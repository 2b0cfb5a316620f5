"""Reads the actions that an entity carries out."""

import math
from collections.abc import Callable
from typing import Literal, get_args

from awsim_py.core.snapshot import Lamps
from awsim_py.scenario.formats.openscenario import tier4
from awsim_py.scenario.formats.openscenario.elements import Element
from awsim_py.scenario.formats.openscenario.entities import entity_in, read_limits
from awsim_py.scenario.formats.openscenario.positions import (
    needs_lanes,
    read_position,
    read_route,
    read_trajectory,
)
from awsim_py.scenario.runtime import journeys, lateral, longitudinal, private, synchronizing
from awsim_py.scenario.runtime.distances import Axis, Measure, System
from awsim_py.scenario.runtime.dynamics import Dimension, Dynamics, Shape
from awsim_py.scenario.runtime.entities import Limits
from awsim_py.scenario.runtime.longitudinal import SpeedTarget
from awsim_py.scenario.runtime.private import PrivateAction
from awsim_py.scenario.runtime.trajectories import Polyline

Actors = tuple[str, ...]
Side = Literal[-1, 0, 1]

_SHAPES: tuple[Shape, ...] = get_args(Shape)
_DIMENSIONS: tuple[Dimension, ...] = get_args(Dimension)
_SYSTEMS: tuple[System, ...] = get_args(System)
_MODES = "position", "follow"
_AHEAD: dict[str, Side] = {"trailingReferencedEntity": 1, "leadingReferencedEntity": -1, "any": 0}
_ON_LEFT: dict[str, Side] = {"rightToReferencedEntity": 1, "leftToReferencedEntity": -1, "any": 0}
_LAMPS = {
    "indicatorLeft": Lamps.LEFT,
    "indicatorRight": Lamps.RIGHT,
    "brakeLights": Lamps.BRAKE,
    "warningLights": Lamps.HAZARD,
}


def read_private(element: Element, actors: Actors) -> PrivateAction:
    """`element` is a PrivateAction."""
    child = element.child(*_GROUPS, *_ACTIONS, *_OF_CONTROLLERS)
    if child.tag in _OF_CONTROLLERS:
        return _controller(child, actors)
    return child.one_of(_GROUPS[child.tag]) if child.tag in _GROUPS else _ACTIONS[child.tag](child)


def _dynamics(element: Element) -> Dynamics:
    element.choice("followingMode", _MODES, "position")
    shape = element.choice("dynamicsShape", _SHAPES)
    value = element.limit("value", least=-math.inf)
    dimension = element.choice("dynamicsDimension", _DIMENSIONS)
    return Dynamics(shape, dimension, value)


def _relative_speed(element: Element, entity: str) -> SpeedTarget:
    is_factor = element.choice("speedTargetValueType", ("delta", "factor")) == "factor"
    return SpeedTarget(element.number("value"), entity, is_factor)


def _speed(element: Element) -> PrivateAction:
    dynamics = _dynamics(element.child("SpeedActionDynamics"))
    target = element.child("SpeedActionTarget").child("AbsoluteTargetSpeed", "RelativeTargetSpeed")
    if target.tag == "AbsoluteTargetSpeed":
        return longitudinal.ChangeSpeed(dynamics, SpeedTarget(target.number("value")), False)
    relative = _relative_speed(target, entity_in(target))
    return longitudinal.ChangeSpeed(dynamics, relative, target.flag("continuous"))


def _constraints(owner: Element) -> Limits | None:
    limits = read_limits(owner.optional("DynamicConstraints"))
    return None if limits == Limits() else limits


def _speed_profile(element: Element) -> PrivateAction:
    entries = tuple(
        (entry.number("speed"), entry.number("time", least=0) if entry.has("time") else None)
        for entry in element.all("SpeedProfileEntry")
    )
    if not entries:
        raise element.fault("it needs a SpeedProfileEntry.")
    reference = entity_in(element) if element.text("entityRef", "") else ""
    is_smooth = element.choice("followingMode", _MODES) == "follow"
    return longitudinal.FollowSpeedProfile(entries, _constraints(element), reference, is_smooth)


def _measure(element: Element, axis: Axis) -> Measure:
    system = element.choice("coordinateSystem", _SYSTEMS, "entity")
    return Measure(system, axis, element.flag("freespace"))


def _distance(element: Element) -> PrivateAction:
    is_in_seconds = element.has("timeGap")
    if is_in_seconds == element.has("distance"):
        raise element.fault("give it a distance or a timeGap, and not both.")
    return longitudinal.KeepDistance(
        entity_in(element),
        _measure(element, "longitudinal"),
        abs(element.number("timeGap" if is_in_seconds else "distance")),
        is_in_seconds,
        _AHEAD[element.choice("displacement", list(_AHEAD), "trailingReferencedEntity")],
        element.flag("continuous"),
        _constraints(element),
    )


def _lane_change(element: Element) -> PrivateAction:
    needs_lanes(element)
    dynamics = _dynamics(element.child("LaneChangeActionDynamics"))
    target = element.child("LaneChangeTarget").child("AbsoluteTargetLane", "RelativeTargetLane")
    offset = element.number("targetLaneOffset", 0.0)
    if target.tag == "AbsoluteTargetLane":
        return lateral.ChangeLane(dynamics, target.text("value"), "", offset)
    return lateral.ChangeLane(dynamics, target.integer("value"), entity_in(target), offset)


def _lane_offset(element: Element) -> PrivateAction:
    needs_lanes(element)
    dynamics, tags = element.child("LaneOffsetActionDynamics"), ("Absolute", "Relative")
    target = element.child("LaneOffsetTarget").child(*(f"{tag}TargetLaneOffset" for tag in tags))
    return lateral.ChangeOffset(
        dynamics.choice("dynamicsShape", _SHAPES),
        dynamics.limit("maxLateralAcc", math.inf, least=1e-9),
        target.number("value"),
        entity_in(target) if target.tag.startswith("Relative") else "",
        element.flag("continuous"),
    )


def _lateral_distance(element: Element) -> PrivateAction:
    needs_lanes(element)
    return lateral.KeepLateralDistance(
        entity_in(element),
        _measure(element, "lateral"),
        abs(element.number("distance", 0.0)),
        _ON_LEFT[element.choice("displacement", list(_ON_LEFT), "any")],
        element.flag("continuous"),
        _constraints(element),
    )


def _synchronize(element: Element) -> PrivateAction:
    master, final = entity_in(element, "masterEntityRef"), element.optional("FinalSpeed")
    return synchronizing.Synchronize(
        master,
        read_position(element.child("TargetPositionMaster")),
        read_position(element.child("TargetPosition")),
        (element.number("targetToleranceMaster", 0, 0), element.number("targetTolerance", 0, 0)),
        _final_speed(final, master) if final else None,
    )


def _final_speed(owner: Element, master: str) -> synchronizing.FinalSpeed:
    element = owner.child("AbsoluteSpeed", "RelativeSpeedToMaster")
    is_absolute = element.tag == "AbsoluteSpeed"
    target = (
        SpeedTarget(element.number("value")) if is_absolute else _relative_speed(element, master)
    )
    metres = element.optional("TargetDistanceSteadyState")
    seconds = element.optional("TargetTimeSteadyState")
    return synchronizing.FinalSpeed(
        target,
        metres.number("distance", least=0) if metres else 0.0,
        seconds.number("time", least=0) if seconds else 0.0,
    )


def _acquire(element: Element) -> PrivateAction:
    needs_lanes(element)
    scope = element.scope
    while scope.parent and tier4.GOAL_MODIFICATION not in scope.parameters:
        scope = scope.parent
    if (wish := scope.parameters.get(tier4.GOAL_MODIFICATION)) and wish.value in (True, "true"):
        raise element.fault(f"{tier4.GOAL_MODIFICATION} needs Autoware's own choice of a goal.")
    return journeys.AcquirePosition(read_position(element.child("Position")))


def _trajectory(element: Element) -> PrivateAction:
    trajectory = read_trajectory(element.optional("TrajectoryRef") or element)
    element.child("TrajectoryFollowingMode").choice("followingMode", _MODES)
    given, timing = element.child("TimeReference").optional("Timing", "None"), None
    if given and given.tag == "Timing":
        is_absolute = given.choice("domainAbsoluteRelative", ("absolute", "relative")) == "absolute"
        timing = journeys.Timing(
            is_absolute, given.number("scale", 1, 1e-9), given.number("offset", 0)
        )
    first_s = element.number("initialDistanceOffset", 0.0, least=0)
    if element.reading.script.is_tier4 and type(trajectory) is Polyline:
        return journeys.DriveThrough(trajectory, timing)
    return journeys.FollowTrajectory(trajectory, timing, first_s)


def _visibility(element: Element) -> PrivateAction:
    element.ignore("graphics")
    return private.SetVisibility(element.flag("sensors"), element.flag("traffic"))


def _light(element: Element) -> PrivateAction:
    light = element.child("LightType").child("VehicleLight", "UserDefinedLight")
    state = element.child("LightState")
    light.ignore()
    state.ignore()
    name = light.text("vehicleLightType", "a light of its own")
    if name not in _LAMPS:
        light.note(f"{name} is not shown.")
    is_on = state.choice("mode", ("on", "off", "flashing")) != "off"
    return private.SwitchLamps(
        int(_LAMPS.get(name, 0)), is_on, element.number("transitionTime", 0, 0)
    )


def _animation(element: Element) -> PrivateAction:
    element.ignore()
    element.note("it is not shown.")
    return private.SwitchLamps(0, False, element.number("animationDuration", 0, 0))


def _controller(element: Element, actors: Actors) -> PrivateAction:
    """The ego's stands for whoever drives it. No other can be run."""
    reading, private_action = element.reading, None
    parts = element.all(*_OF_CONTROLLERS, "AssignControllerAction", "OverrideControllerValueAction")
    for part in parts if element.tag == "ControllerAction" else [element]:
        if part.tag == "OverrideControllerValueAction":
            if any(
                one.flag("active") for one in part.all(*(node.tag for node in part.node.children))
            ):
                raise part.fault("an active override of the pedals or the wheel is not supported.")
        elif part.tag == "AssignControllerAction" and reading.script.is_tier4:
            private_action = tier4.read_controller(
                part.optional("ObjectController") or part, "".join(actors)
            )
        else:
            reading.controlled.update(actors if part.tag == "AssignControllerAction" else ())
            _check_activation(part, actors)
        part.ignore()
    return private_action or private.Nothing()


def _check_activation(element: Element, actors: Actors) -> None:
    flags = "lateral", "longitudinal", "activateLateral", "activateLongitudinal"
    if not any(element.flag(flag, False) for flag in flags):
        return
    for name in element.reading.controlled.intersection(actors):
        if name != element.reading.script.ego:
            raise element.fault(f"'{name}' is left to a controller, which is not supported.")
        element.note(f"the controller of '{name}' is not run. --ego says who drives it.")


_OF_CONTROLLERS = "ControllerAction", "ActivateControllerAction"
_ACTIONS: dict[str, Callable[[Element], PrivateAction]] = {
    "TeleportAction": lambda element: private.Teleport(read_position(element.child("Position"))),
    "SynchronizeAction": _synchronize,
    "VisibilityAction": _visibility,
}
_GROUPS: dict[str, dict[str, Callable[[Element], PrivateAction]]] = {
    "LongitudinalAction": {
        "SpeedAction": _speed,
        "SpeedProfileAction": _speed_profile,
        "LongitudinalDistanceAction": _distance,
    },
    "LateralAction": {
        "LaneChangeAction": _lane_change,
        "LaneOffsetAction": _lane_offset,
        "LateralDistanceAction": _lateral_distance,
    },
    "RoutingAction": {
        "AssignRouteAction": lambda element: journeys.AssignRoute(read_route(element)),
        "AcquirePositionAction": _acquire,
        "FollowTrajectoryAction": _trajectory,
    },
    "AppearanceAction": {"LightStateAction": _light, "AnimationAction": _animation},
    "TrailerAction": {
        "ConnectTrailerAction": lambda element: private.Hitch(entity_in(element, "trailerRef")),
        "DisconnectTrailerAction": lambda element: private.Hitch(""),
    },
}
