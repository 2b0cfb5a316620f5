"""What an OpenDRIVE file says. Lengths are metres, angles radians and speeds m/s.

s runs along a road's reference line, and t to its left. Every s here counts from the road's start.
"""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.maps.opendrive.curves import Cubics, ReferenceLine

SHORTEST_M = 0.3
"""A shorter stretch of lane becomes no lanelet: those before it join those after it."""
DRIVEN_TYPES = frozenset(
    {"driving", "bidirectional", "entry", "exit", "onramp", "offramp", "connectingramp"}
    | {"sliplane", "mwyentry", "mwyexit", "hov"}
)


class LaneKey(NamedTuple):
    road: str
    section: int
    """An index into `Road.sections`."""
    lane: int


class LaneEnd(NamedTuple):
    key: LaneKey
    at_end: bool
    """True for the end with the greater s."""


class LaneSpan(NamedTuple):
    """A stretch of a lane, in the order in which it is driven."""

    key: LaneKey
    s_from: float
    s_to: float


class Link(NamedTuple):
    kind: Literal["road", "junction"]
    id: str
    at_end: bool | None
    """Which end of the other road it touches, if the file says."""


class RoadMark(NamedTuple):
    s: float
    type: str
    is_bold: bool
    colour: str
    lane_change: str
    """`both`, `none`, `increase` or `decrease` (of the lane's id); empty if the file is silent."""


class SpeedLimit(NamedTuple):
    s: float
    speed: float | None


class RoadType(NamedTuple):
    s: float
    type: str
    speed: float | None


@dataclass(frozen=True, eq=False)
class RoadLane:
    id: int
    """Positive on the left of the centre lane, which is 0 and has no width."""
    type: str
    """In lower case."""
    forward: bool
    """Whether its traffic goes towards greater s."""
    two_way: bool
    width: Cubics
    border: Cubics | None
    """The t of its outer edge, if it has that instead of a width."""
    heights: tuple[Cubics, Cubics]
    """Of its inner and outer edge, above the road."""
    marks: tuple[RoadMark, ...]
    """On its outer edge."""
    speeds: tuple[SpeedLimit, ...]
    predecessors: tuple[int, ...]
    successors: tuple[int, ...]
    closed_to_cars: bool

    @property
    def is_driven(self) -> bool:
        return self.type in DRIVEN_TYPES and not self.closed_to_cars


@dataclass(frozen=True, eq=False)
class Section:
    s: float
    end: float
    lanes: dict[int, RoadLane]
    """Without the centre lane."""
    centre_marks: tuple[RoadMark, ...]

    @cached_property
    def sides(self) -> tuple[list[RoadLane], list[RoadLane]]:
        """The right and the left lanes, each from the centre outwards."""
        outwards = sorted(self.lanes.values(), key=lambda lane: abs(lane.id))
        return [x for x in outwards if x.id < 0], [x for x in outwards if x.id > 0]

    @cached_property
    def inner(self) -> dict[int, int]:
        """For each lane, the next one towards the centre. A file may skip numbers."""
        return {
            lane.id: side[index - 1].id if index else 0
            for side in self.sides
            for index, lane in enumerate(side)
        }


class Placement(NamedTuple):
    """Where a signal applies: its own place, or that of a `<signalReference>` to it."""

    signal: str
    s: float
    orientation: str
    """`+` or `-` for traffic towards greater or smaller s; anything else means both."""
    validity: tuple[tuple[int, int], ...]
    """Ranges of lane ids."""

    @property
    def is_blank(self) -> bool:
        """Valid only for the centre lane, as RoadRunner writes its signals."""
        return set(self.validity) == {(0, 0)}


@dataclass(frozen=True, eq=False)
class Signal:
    id: str
    name: str
    type: str
    subtype: str
    country: str
    dynamic: bool
    value: float | None
    unit: str
    placement: Placement
    t: float
    z_offset: float
    width: float
    position: "tuple[str, float, float] | Floats | None"
    """Where it stands, if that is not where it applies: a road, s and t, or x, y and z."""


@dataclass(frozen=True, eq=False)
class RoadObject:
    """A crosswalk, a parking space or a stop line. One that repeats is here once for each time."""

    id: str
    kind: Literal["crosswalk", "parking_space", "stop_line"]
    s: float
    outline: Floats
    """(n, 3) m, map frame."""


@dataclass(frozen=True, eq=False)
class Surface:
    """A road's reference line with its profiles."""

    line: ReferenceLine
    elevation: Cubics
    superelevation: Cubics
    """The roll about the reference line. It is positive where the road falls to the right."""

    def points(self, s: Floats, t: Floats) -> Floats:
        """(..., n, 3) m in the map frame, for (n,) s and (..., n) t."""
        centres, tangents = self.line.over(s)
        roll = self.superelevation.over(s)
        plan = centres + 1j * tangents * np.cos(roll) * t
        return np.stack([plan.real, plan.imag, self.elevation.over(s) + np.sin(roll) * t], axis=-1)


@dataclass(frozen=True, eq=False)
class Road:
    id: str
    length: float
    junction: str | None
    left_hand: bool
    surface: Surface
    lane_offset: Cubics
    sections: tuple[Section, ...]
    predecessor: Link | None
    successor: Link | None
    types: tuple[RoadType, ...]
    signals: tuple[Signal, ...]
    references: tuple[Placement, ...]
    objects: tuple[RoadObject, ...]

    def section_at(self, s: float) -> int:
        return bisect_right(self._later_sections, s)

    def runs_forward(self, lane: int) -> bool:
        """By the rule of the road. A single lane may differ: see `RoadLane.forward`."""
        return (lane < 0) != self.left_hand

    def edges(self, section: Section, lane: int, s: float) -> tuple[float, float]:
        """The t of a lane's inner and outer edge."""
        inner = outer = self.lane_offset.at(s)
        sign = 1 if lane > 0 else -1
        for each in section.sides[lane > 0] if lane else ():
            inner = outer
            width = each.width.at(s) if each.border is None else sign * (each.border.at(s) - inner)
            outer += sign * max(width, 0)
            if each.id == lane:
                break
        return inner, outer

    def outer_edges(self, section: Section, s: Floats) -> dict[int, Floats]:
        """The t of each lane's outer edge, and under 0 that of the centre lane."""
        edges = {0: self.lane_offset.over(s)}
        for sign, side in zip((-1, 1), section.sides, strict=True):
            t = edges[0]
            for lane in side:
                width = (
                    lane.width.over(s) if lane.border is None else sign * (lane.border.over(s) - t)
                )
                t = edges[lane.id] = t + sign * np.maximum(width, 0)
        return edges

    @cached_property
    def _later_sections(self) -> list[float]:
        return [section.s for section in self.sections[1:]]


class Connection(NamedTuple):
    incoming: str
    road: str
    """The connecting road or, in a direct junction, the linked one."""
    at_end: bool | None
    """Which end of `road` touches `incoming`."""
    lanes: tuple[tuple[int, int], ...]
    """Of `incoming`, and of `road`."""


class Junction(NamedTuple):
    id: str
    connections: tuple[Connection, ...]
    priorities: tuple[tuple[str, str], ...]
    """Connecting roads: the one that goes first, and the one that yields to it."""


class Controller(NamedTuple):
    """Signals that always show the same aspect."""

    id: str
    name: str
    signals: tuple[str, ...]


class GeoReference(NamedTuple):
    projection: str
    """A PROJ string; empty if the file has none."""
    offset: tuple[float, float, float]
    heading: float


@dataclass(frozen=True, eq=False)
class RoadModel:
    name: str
    roads: dict[str, Road]
    junctions: dict[str, Junction]
    controllers: dict[str, Controller]
    reference: GeoReference
