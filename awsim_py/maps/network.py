"""The road network. Points are (n, 3) float64 metres in the map frame."""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.maps import polyline
from awsim_py.maps.projector import Projector

if TYPE_CHECKING:
    from awsim_py.maps.opendrive.coordinates import RoadCoordinates

CENTRE_SPACING_M = 0.5
CAR_PARKS = ("parking", "parking_lot", "parking_space")
"""The kinds of area that cars stand on."""
LEVEL_GAP_M = 2.2
"""Roads further apart in height than this pass over one another."""


class Turn(IntEnum):
    STRAIGHT = 0
    LEFT = 1
    RIGHT = 2

    @classmethod
    def by(cls, angle: float) -> "Turn":
        """For a change of heading in rad, positive to the left."""
        if abs(angle) < math.radians(35):
            return cls.STRAIGHT
        return cls.LEFT if angle > 0 else cls.RIGHT


@dataclass(frozen=True, eq=False)
class Line:
    """A way of the map, such as a bound or a stop line."""

    id: int
    type: str
    subtype: str
    points: Floats


@dataclass(frozen=True, eq=False)
class Strip:
    """A lanelet's surface, with both bounds running in its direction."""

    id: int
    subtype: str
    left: Line
    right: Line

    @cached_property
    def rungs(self) -> tuple[Floats, Floats]:
        """Left and right points in pairs across the strip. Two rungs in a row make a triangle."""
        left, right = (polyline.densified(line.points, 2.0) for line in (self.left, self.right))
        return polyline.paired(left, right)

    @cached_property
    def centre(self) -> Floats:
        """The smoothed middle, evenly spaced. It ends midway between the ends of the bounds."""
        left, right = self.rungs
        rough = polyline.resampled((left + right) / 2, CENTRE_SPACING_M)
        return polyline.resampled(polyline.smoothed(rough, reach=3), CENTRE_SPACING_M)

    @cached_property
    def half_widths(self) -> Floats:
        """(n,) m, at each point of `centre`."""
        left, right = self.rungs
        along = polyline.stations((left + right) / 2)
        wanted = np.linspace(0, along[-1], len(self.centre))
        rung = np.column_stack([np.interp(wanted, along, column) for column in (left - right).T])
        return np.asarray(np.abs((rung * polyline.left_normals(self.centre)).sum(axis=1)) / 2)

    @cached_property
    def length(self) -> float:
        return float(polyline.stations(self.centre)[-1])


@dataclass(frozen=True, eq=False)
class Lane:
    """One direction of a lanelet that vehicles may use. Lanes refer to each other by index."""

    strip: Strip
    reverse: bool
    """True for the second direction of a two-way lanelet."""
    speed_limit: float
    """m/s."""
    turn: Turn
    successors: tuple[int, ...]
    left_neighbour: int | None
    """The lane that shares the left bound and runs the same way."""
    right_neighbour: int | None
    may_change_left: bool
    may_change_right: bool
    may_overtake: tuple[bool, bool] = (False, False)
    """Whether its left and its right bound may be crossed, if oncoming traffic is beyond."""

    @property
    def id(self) -> int:
        """The lanelet's id."""
        return self.strip.id


@dataclass(frozen=True, eq=False)
class Link:
    """Carries traffic from a dead end to a lane that starts just ahead but shares no nodes."""

    source: int
    target: int
    strip: Strip | None
    """The road laid across the gap; None where the lanes touch."""


@dataclass(frozen=True, eq=False)
class Bulb:
    position: Floats
    """(3,)."""
    colour: str
    arrow: str
    """Empty for a round bulb."""


@dataclass(frozen=True, eq=False)
class SignalHead:
    base: Line
    """The housing's lower edge, from left to right as drivers see it."""
    height: float
    bulbs: tuple[Bulb, ...]


@dataclass(frozen=True, eq=False)
class TrafficLight:
    """A regulatory element: the heads that show one aspect to the same road users."""

    id: int
    heads: tuple[SignalHead, ...]
    stop_line: Line | None
    lanes: tuple[int, ...]
    crosswalks: tuple[int, ...]
    """Indices into `RoadNetwork.crosswalks`."""


@dataclass(frozen=True, eq=False)
class StopSign:
    id: int
    signs: tuple[Line, ...]
    stop_line: Line | None
    lanes: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class RightOfWay:
    id: int
    priority: tuple[int, ...]
    yielding: tuple[int, ...]
    stop_line: Line | None


@dataclass(frozen=True, eq=False)
class Area:
    """A multipolygon or a closed way, such as a car park or a building."""

    id: int
    kind: str
    outline: Floats
    height: float | None = None
    """m, of a building whose map states it."""


@dataclass(frozen=True, eq=False)
class RoadNetwork:
    name: str
    digest: str
    """Of the content that it was read from, and of the reader."""
    projector: Projector
    lanes: tuple[Lane, ...]
    links: tuple[Link, ...]
    crosswalks: tuple[Strip, ...]
    walkways: tuple[Strip, ...]
    other_strips: tuple[Strip, ...]
    """Shoulders, bicycle lanes and other paved lanelets that cars do not use."""
    cycleways: tuple[Strip, ...]
    """Those of `other_strips` that are for bicycles."""
    parking_spaces: tuple[Line, ...]
    """Each runs along the middle of one space."""
    stop_lines: tuple[Line, ...]
    traffic_lights: tuple[TrafficLight, ...]
    stop_signs: tuple[StopSign, ...]
    rights_of_way: tuple[RightOfWay, ...]
    areas: tuple[Area, ...]
    warnings: tuple[str, ...]
    ignored: tuple[str, ...] = ()
    """What the file holds and the simulator does not use, in sentences."""
    attribution: str = ""
    """The credit that the licence of the map's data asks of whatever is made from it."""
    driving_side: Literal["left", "right"] | None = None
    """Where the map states it. One-way streets alone do not show it."""
    road_coordinates: "RoadCoordinates | None" = None
    """Of an OpenDRIVE map: the road, lane and s of each lane, and conversion both ways."""

    @cached_property
    def roadway(self) -> tuple[Strip, ...]:
        """Each strip at road level, once."""
        lanes = (lane.strip for lane in self.lanes if not lane.reverse)
        return (*lanes, *(link.strip for link in self.links if link.strip), *self.other_strips)

    @cached_property
    def origin(self) -> Floats:
        """(3,) a round point amid the lanes, about which float32 geometry stays precise."""
        points = np.concatenate([lane.strip.centre for lane in self.lanes] or [np.zeros((1, 3))])
        return np.asarray(((points.min(axis=0) + points.max(axis=0)) / 2).round())
