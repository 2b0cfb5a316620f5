"""How far one entity is from another, or from a place. All of it is measured in plan."""

import math
from typing import TYPE_CHECKING, Literal, NamedTuple

from awsim_py.core.geometry import wrap_angle
from awsim_py.scenario.runtime.entities import Box, Entity, Located
from awsim_py.scenario.runtime.following import FollowingPath
from awsim_py.scenario.runtime.moving import spot_of
from awsim_py.scenario.runtime.routing import Changes, chart_between

if TYPE_CHECKING:
    from awsim_py.scenario.runtime.player import Player

System = Literal["entity", "lane", "road", "trajectory", "world"]
Axis = Literal["longitudinal", "lateral", "euclidean"]


class Measure(NamedTuple):
    system: System = "entity"
    axis: Axis = "euclidean"
    freespace: bool = False
    """Between the boxes, and not the reference points."""
    changes: Changes = "any"
    """For lanes and roads: how the way from one to the other may change lanes."""


class Bearing(NamedTuple):
    """Of one thing from another, in axes that run forwards and to the left for the first."""

    ahead: float
    left: float
    own_turn: float
    """The first one's heading in those axes."""
    other_turn: float


def distance(player: "Player", own: Entity, other: Located, measure: Measure) -> float:
    """Negative if `other` is behind or, if lateral, to the right. NaN if no lanes join them."""
    if measure.axis == "euclidean":
        dx, dy = other.x - own.x, other.y - own.y
        metres = clearance(own, other) if measure.freespace else math.hypot(dx, dy)
        return math.copysign(metres, dx * math.cos(own.heading) + dy * math.sin(own.heading))
    if (found := bearing(player, own, other, measure)) is None:
        return math.nan
    is_lateral = measure.axis == "lateral"
    if not measure.freespace:
        return found[is_lateral]
    apart, reach = _apart(found, own.box, other.box, is_lateral)
    return math.copysign(max(abs(apart) - reach, 0.0), apart)


def error_to(
    player: "Player", own: Entity, other: Entity, measure: Measure, wanted: float, side: int
) -> float:
    """How far `own` must go forwards or to its left, to have `other` that far to its `side`."""
    if (found := bearing(player, own, other, measure)) is None:
        return math.nan
    is_lateral = measure.axis == "lateral"
    if not measure.freespace:
        return found[is_lateral] - side * wanted
    apart, reach = _apart(found, own.box, other.box, is_lateral)
    return apart - side * (wanted + reach)


def closing_speed(player: "Player", own: Entity, other: Located, measure: Measure) -> float:
    """How fast `distance` shrinks."""
    speed, slip = (other.speed, other.slip) if isinstance(other, Entity) else (0.0, 0.0)
    frame = measure._replace(system="entity") if measure.axis == "euclidean" else measure
    if (found := bearing(player, own, other, frame)) is None:
        return math.nan
    if measure.axis == "euclidean":
        towards = math.atan2(found.left, found.ahead)
    elif measure.axis == "lateral":
        towards = math.copysign(math.pi / 2, found.left)
    else:
        towards = 0.0 if found.ahead >= 0 else math.pi
    own_part = own.speed * math.cos(found.own_turn + own.slip - towards)
    return own_part - speed * math.cos(found.other_turn + slip - towards)


def bearing(player: "Player", own: Entity, other: Located, measure: Measure) -> Bearing | None:
    if measure.system in ("lane", "road"):
        return _along_lanes(player, own, other, measure)
    if measure.system == "trajectory":
        return _along_trajectory(own, other)
    return _in_axes(own, other, own.heading if measure.system == "entity" else 0.0)


def touches(one: Located, other: Located) -> bool:
    """Whether their boxes overlap, in height too."""
    a, b = one.box, other.box
    reach = a.length + a.width + b.length + b.width + abs(a.x) + abs(b.x) + abs(a.y) + abs(b.y)
    if abs(one.x - other.x) > reach or abs(one.y - other.y) > reach:
        return False
    return abs(one.z + a.z - other.z - b.z) <= (a.height + b.height) / 2 and _overlap(one, other)


def clearance(one: Located, other: Located) -> float:
    """The least distance between their boxes."""
    if _overlap(one, other):
        return 0.0
    pairs = (one, other), (other, one)
    return min(to_box(box, x, y) for box, corners in pairs for x, y in _corners(corners))


def to_box(thing: Located, x: float, y: float) -> float:
    """From a point of the map to its box."""
    cos, sin, box = math.cos(thing.heading), math.sin(thing.heading), thing.box
    dx, dy = x - thing.x, y - thing.y
    along = abs(dx * cos + dy * sin - box.x) - box.length / 2
    across = abs(dy * cos - dx * sin - box.y) - box.width / 2
    return math.hypot(max(along, 0.0), max(across, 0.0))


def encloses(outer: Located, inner: Located) -> bool:
    return not any(to_box(outer, x, y) for x, y in _corners(inner))


def _overlap(one: Located, other: Located) -> bool:
    """No axis of either box separates them."""
    for own, its in ((one, other), (other, one)):
        found = _in_axes(own, its, own.heading)
        for is_lateral in (False, True):
            apart, reach = _apart(found, own.box, its.box, is_lateral)
            if abs(apart) > reach:
                return False
    return True


def _corners(thing: Located) -> list[tuple[float, float]]:
    cos, sin, box = math.cos(thing.heading), math.sin(thing.heading), thing.box
    return [
        (thing.x + x * cos - y * sin, thing.y + x * sin + y * cos)
        for x in (box.x - box.length / 2, box.x + box.length / 2)
        for y in (box.y - box.width / 2, box.y + box.width / 2)
    ]


def _apart(found: Bearing, own: Box, other: Box, is_lateral: bool) -> tuple[float, float]:
    """Along one axis: from centre to centre of the boxes, and the most at which they overlap."""
    apart, reach, axis = found[is_lateral], 0.0, math.pi / 2 * is_lateral
    for sign, box, turn in ((-1, own, found.own_turn), (1, other, found.other_turn)):
        cos, sin = math.cos(turn - axis), math.sin(turn - axis)
        apart += sign * (box.x * cos - box.y * sin)
        reach += (box.length * abs(cos) + box.width * abs(sin)) / 2
    return apart, reach


def _in_axes(own: Located, other: Located, heading: float) -> Bearing:
    dx, dy, cos, sin = other.x - own.x, other.y - own.y, math.cos(heading), math.sin(heading)
    turns = own.heading - heading, other.heading - heading
    return Bearing(dx * cos + dy * sin, dy * cos - dx * sin, *turns)


def _along_lanes(player: "Player", own: Entity, other: Located, measure: Measure) -> Bearing | None:
    lanes, here, there = player.lanes, spot_of(player, own), spot_of(player, other)
    if (chart := chart_between(lanes, here, there, measure.changes)) is None:
        return None
    first = own.frame or lanes.frame(*here)
    second = (other.frame if isinstance(other, Entity) else None) or lanes.frame(*there)
    ds = chart.shift + chart.sign * there.s - here.s
    dt = chart.lateral + chart.sign * second.t - first.t
    if measure.system == "lane" and here.key.road == there.key.road:
        # A line at a steady t is shorter than the reference line by t times the turn.
        ds -= (first.t - here.offset) * wrap_angle(second.heading - first.heading)
    own_turn = own.heading - first.heading
    other_turn = other.heading - second.heading + math.pi * (chart.sign < 0)
    if math.cos(own_turn + own.slip) >= 0 or player.script.is_tier4:
        return Bearing(ds, dt, own_turn, other_turn)
    return Bearing(-ds, -dt, own_turn + math.pi, other_turn + math.pi)


def _along_trajectory(own: Entity, other: Located) -> Bearing | None:
    if not isinstance(motion := own.path_motion, FollowingPath):
        return None
    s, t = motion.path.project(other.x, other.y)
    turns = own.heading - motion.path.course(motion.s), other.heading - motion.path.course(s)
    return Bearing(s - motion.s, t, *turns)
