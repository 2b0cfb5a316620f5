"""Reads vehicles, pedestrians, objects and selections of them, and tells which is the ego."""

import math
import re

from awsim_py.core.actors import ActorKind
from awsim_py.core.schema import hint
from awsim_py.scenario.formats.openscenario import tier4
from awsim_py.scenario.formats.openscenario.elements import Element
from awsim_py.scenario.formats.openscenario.parameters import inline_or_entry
from awsim_py.scenario.runtime.entities import Axles, Body, Box, EntityType, Limits
from awsim_py.scenario.runtime.private import ActorsAction
from awsim_py.scenario.runtime.script import Cited

MOST_ENTITIES = 1000
_TYPES: dict[str, EntityType] = {
    "Vehicle": "vehicle", "Pedestrian": "pedestrian", "MiscObject": "miscellaneous",
}  # fmt: skip
_KINDS = {
    "car": ActorKind.CAR,
    "van": ActorKind.VAN,
    "bus": ActorKind.BUS,
    "tram": ActorKind.BUS,
    "train": ActorKind.BUS,
    "truck": ActorKind.TRUCK,
    "trailer": ActorKind.TRUCK,
    "semitrailer": ActorKind.TRUCK,
    "motorbike": ActorKind.MOTORCYCLE,
    "bicycle": ActorKind.BICYCLE,
}
_EGO_NAMES = "ego", r"(hero|host|vut|sut)", r"ego.*", r".*[\W_]ego([\W_].*)?"


def read_entities(root: Element) -> None:
    script, members, entities = root.reading.script, root.reading.members, root.child("Entities")
    for element in entities.all("ScenarioObject"):
        with element.guarded():
            _scenario_object(element)
    for element in entities.all("EntitySelection"):
        with element.guarded():
            members[_new_name(element)] = _selected(element.child("Members"))
    for body in script.bodies.values():
        if body.trailer and body.trailer not in script.bodies:
            root.reading.refusals.append(str(entities.fault(f"it has no '{body.trailer}' to tow.")))
    script.ego = script.ego or _likely_ego(root)


def entities_in(element: Element, attribute: str = "entityRef") -> tuple[str, ...]:
    """The entity that it names, or the members of that selection."""
    name, members = element.text(attribute), element.reading.members
    if name not in members:
        advice = hint(name, list(members)) if members else "Add it to Entities."
        raise element.fault(f"{attribute}: no entity is called '{name}'. {advice}")
    element.reading.mentioned.add(name)
    return members[name]


def entity_in(element: Element, attribute: str = "entityRef") -> str:
    names = entities_in(element, attribute)
    if len(names) != 1:
        raise element.fault(f"{attribute}: it needs one entity, and this selects {len(names)}.")
    return names[0]


def entities_of_type(element: Element) -> tuple[str, ...]:
    """`element` is a ByType, whose attribute has one name in a condition and another elsewhere."""
    attribute = "objectType" if element.has("objectType") else "type"
    wanted = element.choice(attribute, (*_TYPES.values(), "external"))
    return tuple(
        name for name, body in element.reading.script.bodies.items() if body.type == wanted
    )


def read_limits(element: Element | None) -> Limits:
    """Of a Performance or of DynamicConstraints."""
    names = "Speed", "Acceleration", "Deceleration", "AccelerationRate", "DecelerationRate"
    if element is None:
        return Limits()
    return Limits(*(abs(element.limit(f"max{name}", math.inf, -math.inf)) for name in names))


def _new_name(element: Element) -> str:
    name, members = element.text("name"), element.reading.members
    if name in members or not name:
        raise element.fault(f"the name '{name}' is taken or empty. Choose another.")
    if len(members) >= MOST_ENTITIES:
        raise element.fault(f"the file is beyond the limit of {MOST_ENTITIES:,} entities.")
    return name


def _scenario_object(element: Element, name: str = "") -> str:
    """A trailer is given its `name`."""
    reading, name = element.reading, name or _new_name(element)
    reading.members[name], script = (name,), reading.script
    script.bodies[name] = Body(name, "miscellaneous", ActorKind.BOX, Box())  # It keeps its turn.
    script.bodies[name] = body = _body(inline_or_entry(element, *_TYPES), name)
    controllers = [one for one in element.all("ObjectController") if one.node.children]
    if script.is_tier4 and body.type != "miscellaneous":
        private_action = tier4.read_controller(controllers[0] if controllers else None, name)
        script.init.append(Cited(ActorsAction(private_action, (name,)), element.node.where))
        return name
    for controller in controllers:
        reading.controlled.add(name)
        controller.ignore()
    return name


def _body(element: Element, name: str) -> Body:
    element.ignore("mass", "role", "model", "model3d", "Properties")
    element.ignore("pedestrianCategory", "miscObjectCategory")
    bounds = element.child("BoundingBox")
    centre, size = bounds.child("Center"), bounds.child("Dimensions")
    box = Box(
        *(centre.number(axis) for axis in "xyz"),
        *(size.number(side, least=0) for side in ("length", "width", "height")),
    )
    if element.tag != "Vehicle":
        kind = ActorKind.PEDESTRIAN if element.tag == "Pedestrian" else ActorKind.BOX
        return Body(name, _TYPES[element.tag], kind, box)
    kind = _KINDS[element.choice("vehicleCategory", list(_KINDS))]
    hitch, coupler = (_reach(element.optional(tag)) for tag in ("TrailerHitch", "TrailerCoupler"))
    limits, axles = read_limits(element.optional("Performance")), _axles(element.optional("Axles"))
    trailer = _trailer(element.optional("Trailer"), name)
    return Body(name, "vehicle", kind, box, limits, axles, hitch, coupler, trailer)


def _axles(element: Element | None) -> Axles | None:
    if element is None:
        return None
    element.ignore()
    front, rear = element.optional("FrontAxle"), element.optional("RearAxle")
    if not (front and rear):
        return None
    wheel_base = front.number("positionX") - rear.number("positionX")
    radius, steering = rear.number("wheelDiameter") / 2, front.limit("maxSteering", least=-math.inf)
    return Axles(wheel_base, rear.number("trackWidth"), radius, abs(steering))


def _reach(element: Element | None) -> float:
    if element is None:
        return 0.0
    element.ignore("dz")
    return element.number("dx")


def _trailer(element: Element | None, tractor: str) -> str:
    if element is None:
        return ""
    trailer = element.child("Trailer", "TrailerRef")
    if trailer.tag == "TrailerRef":
        return trailer.text("entityRef")
    name = trailer.text("name")
    return _scenario_object(
        trailer, f"{tractor} {name}" if name in element.reading.members else name
    )


def _selected(members: Element) -> tuple[str, ...]:
    named = [name for one in members.all("EntityRef") for name in entities_in(one)]
    typed = [name for one in members.all("ByType") for name in entities_of_type(one)]
    return tuple(dict.fromkeys(named + typed))


def _likely_ego(root: Element) -> str:
    """By its name, or else the first vehicle that has a controller, or else the first."""
    bodies = root.reading.script.bodies.values()
    towed = {body.trailer for body in bodies}
    vehicles = [body.name for body in bodies if body.type == "vehicle" and body.name not in towed]
    named = [one for like in _EGO_NAMES for one in vehicles if re.fullmatch(like, one.lower())]
    controlled = [name for name in vehicles if name in root.reading.controlled]
    return next(iter(named + controlled + vehicles), "")
