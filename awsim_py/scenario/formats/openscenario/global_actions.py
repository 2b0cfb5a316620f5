"""Reads the actions on the world as a whole, and the traffic signals that they set."""

import math
import re
from collections.abc import Callable
from datetime import datetime, timezone
from typing import Literal

from awsim_py.core.errors import InputError
from awsim_py.core.schema import hint
from awsim_py.core.snapshot import Aspect
from awsim_py.scenario.formats.openscenario.elements import Element
from awsim_py.scenario.formats.openscenario.entities import entities_in
from awsim_py.scenario.formats.openscenario.parameters import inline_or_entry, name_in
from awsim_py.scenario.formats.openscenario.positions import read_position
from awsim_py.scenario.formats.openscenario.tier4 import read_signal
from awsim_py.scenario.runtime import private
from awsim_py.scenario.runtime.signals import Controller, EnterPhase, Phase, ShowAspect, aspect_of
from awsim_py.scenario.runtime.values import Environment, SetEnvironment, SetValue, Slot
from awsim_py.scenario.storyboard.elements import Action

_NIGHT_LUX = 50.0
_FULL_RAIN_MM_H = 50.0
"""What version 1.0's intensity of 1 is taken for."""


def read_global(element: Element) -> Action:
    return element.one_of(_ACTIONS)


def read_controllers(network: Element) -> None:
    """`network` is the RoadNetwork."""
    listed = [
        one for each in network.all("TrafficSignals") for one in each.all("TrafficSignalController")
    ]
    elements = {element.text("name"): element for element in listed}
    for name, element in elements.items():
        with element.guarded():
            phases = tuple(map(_phase, element.all("Phase")))
            network.reading.script.controllers[name] = Controller(
                phases, _start_s(element, elements)
            )


def read_slot(element: Element, attribute: str, valued: Element, is_number: bool = False) -> Slot:
    """The parameter or variable that `element` names, with the value that `valued` has for it."""
    slot, name = Slot(), name_in(element, attribute)
    valued.value("value")

    def resolve() -> None:
        variables = element.reading.variables
        if attribute != "parameterRef" and name not in variables:
            raise InputError(f"no variable is called '{name}'. {hint(name, list(variables))}")
        found = element.scope.parameter(name) if attribute == "parameterRef" else variables[name]
        is_numeric = found.type not in ("string", "boolean", "dateTime")
        if is_number and not is_numeric:
            raise InputError(f"'{name}' is a {found.type}, so it cannot be added to or multiplied.")
        is_compared = valued is element and "Condition" in element.tag
        kind = "double" if is_number or (is_numeric and is_compared) else found.type
        slot.number, slot.value = found.slot, valued.typed("value", kind)

    element.reading.later.append((element, resolve))
    return slot


def read_date(element: Element) -> float:
    """Its local time, as seconds since 1970. The zone is not used."""
    text = element.text("dateTime")
    match = re.match(r"(\d{4})-(\d\d)-(\d\d)[T ](\d\d):(\d\d):(\d\d(?:\.\d+)?)", text)
    try:
        year, month, day, hour, minute, second = match.groups() if match else ()
        date = datetime(int(year), int(month), int(day), tzinfo=timezone.utc)
    except ValueError:
        raise element.fault(f"dateTime: '{text}' should be like 2025-06-13T12:00:00.") from None
    return date.timestamp() + 3600 * int(hour) + 60 * int(minute) + float(second)


def read_aspect(element: Element) -> ShowAspect:
    return ShowAspect(read_signal(element, element.text("name")), _aspect(element))


def read_phase(element: Element) -> EnterPhase:
    name, phase = element.text("trafficSignalControllerRef"), element.text("phase")
    if (controller := element.reading.script.controllers.get(name)) is None:
        raise element.fault(f"no TrafficSignalController is called '{name}'.")
    names = [one.name for one in controller.phases]
    if phase not in names:
        raise element.fault(f"'{name}' has no phase '{phase}'. {hint(phase, names)}")
    return EnterPhase(name, names.index(phase))


def _aspect(element: Element) -> Aspect:
    state = element.text("state")
    try:
        return aspect_of(state)
    except InputError as error:
        raise element.fault(str(error)) from None


def _phase(element: Element) -> Phase:
    """Several states of one signal are its several bulbs."""
    aspects: dict[str, Aspect] = {}
    for state in element.all("TrafficSignalState"):
        signal = read_signal(state, state.text("trafficSignalId"))
        aspects[signal] = aspects.get(signal, Aspect.DARK) | _aspect(state)
    return Phase(element.text("name"), element.limit("duration"), aspects)


def _start_s(element: Element, controllers: dict[str, Element]) -> float:
    """Its delay, and those of the controllers that it goes by."""
    seconds, own = 0.0, element
    for _ in controllers:
        seconds += element.number("delay", 0.0, least=0)
        if not (reference := element.text("reference", "")):
            return seconds
        if reference not in controllers:
            raise element.fault(f"reference: no TrafficSignalController is called '{reference}'.")
        element = controllers[reference]
    raise own.fault("reference: the controllers go by one another in a circle.")


def _entity(element: Element) -> Action:
    names, child = entities_in(element), element.child("AddEntityAction", "DeleteEntityAction")
    if child.tag == "DeleteEntityAction":
        if element.reading.script.ego in names:
            child.note("the ego's sensors stay where it is deleted.")
        return private.ActorsAction(private.Delete(), names)
    return private.ActorsAction(private.Teleport(read_position(child.child("Position"))), names)


def _value(element: Element) -> Action:
    attribute = "parameterRef" if element.tag == "ParameterAction" else "variableRef"
    valued = element.child("SetAction", "ModifyAction")
    how: Literal["set", "add", "multiply"] = "set"
    if valued.tag == "ModifyAction":
        valued = valued.child("Rule").child("AddValue", "MultiplyByValue")
        how = "add" if valued.tag == "AddValue" else "multiply"
    return SetValue(read_slot(element, attribute, valued, how != "set"), how)


def _signal(element: Element) -> Action:
    readers: dict[str, Callable[[Element], Action]] = {
        "TrafficSignalStateAction": read_aspect,
        "TrafficSignalControllerAction": read_phase,
    }
    return element.child("TrafficSignalAction").one_of(readers)


def _environment(owner: Element) -> Action:
    element, changes = inline_or_entry(owner, "Environment"), Environment()
    if weather := element.optional("Weather"):
        _weather(weather, changes)
    if time := element.optional("TimeOfDay"):
        changes.date_s, changes.clock_runs = read_date(time), time.flag("animation", False)
        changes.hour = changes.date_s % 86_400 / 3600
    if road := element.optional("RoadCondition"):
        road.ignore("wetness", "Properties")
        changes.friction = road.number("frictionScaleFactor", least=0)
    return SetEnvironment(changes)


def _weather(element: Element, changes: Environment) -> None:
    """Clouds, wind, temperature and pressure are not simulated."""
    element.ignore("cloudState", "fractionalCloudCover", "temperature", "atmosphericPressure")
    element.ignore("Wind", "DomeImage")
    if sun := element.optional("Sun"):
        lux = sun.number("illuminance", sun.number("intensity", math.inf))
        # The sun rises at 6 and is highest at noon. In the west it is the afternoon.
        before_noon = 6 * (1 - min(sun.number("elevation") / (math.pi / 2), 1.0))
        is_west = math.sin(sun.number("azimuth")) < 0
        hour = 12 + math.copysign(min(before_noon, 12.0), is_west - 0.5)
        changes.hour = 0.0 if lux < _NIGHT_LUX else hour
    if fog := element.optional("Fog"):
        fog.ignore("BoundingBox")
        changes.fog_visibility_m = fog.limit("visualRange")
    if fall := element.optional("Precipitation"):
        kind = fall.choice("precipitationType", ("dry", "rain", "snow"))
        old = _FULL_RAIN_MM_H * fall.number("intensity", 0.0, least=0)
        rate = fall.number("precipitationIntensity", old, least=0)
        changes.rain_mm_h, changes.snow_mm_h = rate * (kind == "rain"), rate * (kind == "snow")


_ACTIONS: dict[str, Callable[[Element], Action]] = {
    "EnvironmentAction": _environment,
    "EntityAction": _entity,
    "InfrastructureAction": _signal,
    "ParameterAction": _value,
    "VariableAction": _value,
    "SetMonitorAction": lambda element: SetValue(read_slot(element, "monitorRef", element), "set"),
}
