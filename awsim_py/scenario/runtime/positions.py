"""OpenSCENARIO's positions, routes and trajectories, and where each is on the map at a moment."""

import itertools
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from awsim_py.core.errors import InputError
from awsim_py.core.geometry import rotation_from_rpy
from awsim_py.maps.opendrive.model import LaneSpan
from awsim_py.scenario.runtime.entities import Placement
from awsim_py.scenario.runtime.lanes import LaneKey, Spot
from awsim_py.scenario.runtime.moving import facing, own_spot
from awsim_py.scenario.runtime.routing import along_route, route_between, walk

if TYPE_CHECKING:
    from awsim_py.scenario.runtime.player import Player
    from awsim_py.scenario.runtime.trajectories import Trajectory


class Orientation(NamedTuple):
    heading: float | None = None
    pitch: float | None = None
    roll: float | None = None
    is_relative: bool = True

    def turned(self, place: Placement) -> Placement:
        """`place` has the angles that a relative one is from, and that stand for missing ones."""
        heading, pitch, roll = (
            base if own is None else own + base * self.is_relative
            for own, base in zip(self[:3], place[3:6], strict=True)
        )
        if self.pitch is None and self.roll is None:
            cos, sin = math.cos(heading - place.heading), math.sin(heading - place.heading)
            pitch, roll = pitch * cos - roll * sin, roll * cos + pitch * sin
        has_heading = self.heading is not None
        return place._replace(heading=heading, pitch=pitch, roll=roll, has_heading=has_heading)


@dataclass(frozen=True, eq=False)
class Position(ABC):
    orientation: Orientation

    @property
    def is_fixed(self) -> bool:
        """It does not depend on any entity."""
        return True

    @abstractmethod
    def find(self, player: "Player") -> Placement:
        """Before it is turned. Call `player.place`, which also remembers the fixed ones."""


@dataclass(frozen=True, eq=False)
class WorldPosition(Position):
    x: float
    y: float
    z: float | None

    def find(self, player: "Player") -> Placement:
        return _over_ground(player, self.x, self.y, self.z, self.orientation.heading)


@dataclass(frozen=True, eq=False)
class GeoPosition(Position):
    latitude: float
    longitude: float
    """Both in degrees."""
    height: float
    """Above the road."""

    def find(self, player: "Player") -> Placement:
        projector = player.lanes.network.projector
        if not projector.georeferenced:
            raise InputError(f"{player.lanes.network.name} has no place on the globe.")
        ((x, y, _),) = projector.to_map(np.array([[self.latitude, self.longitude, 0.0]])).tolist()
        place = _over_ground(player, x, y, None, self.orientation.heading)
        return place._replace(z=place.z + self.height, has_height=bool(self.height))


@dataclass(frozen=True, eq=False)
class RoadPosition(Position):
    road: str
    s: float
    t: float

    def find(self, player: "Player") -> Placement:
        return at_spot(player, player.lanes.on_road(self.road, self.s, self.t), True)


@dataclass(frozen=True, eq=False)
class LanePosition(Position):
    """It faces the way of the lane's traffic."""

    road: str
    lane: str
    s: float
    offset: float

    def find(self, player: "Player") -> Placement:
        spot = player.lanes.on_lane(self.road, self.lane, self.s, self.offset)
        if not spot.key.lane:
            spot = _walked(player, spot, 0.0, [])[0]
        return at_spot(player, spot, player.lanes.runs_forward(spot.key))


@dataclass(frozen=True, eq=False)
class RelativePosition(Position):
    entity: str

    @property
    def is_fixed(self) -> bool:
        return False


@dataclass(frozen=True, eq=False)
class OffsetPosition(RelativePosition):
    """Along the map's axes or the entity's own."""

    offset: tuple[float, float, float]
    in_own_axes: bool

    def find(self, player: "Player") -> Placement:
        entity = player.present(self.entity)
        angles = entity.heading, entity.pitch, entity.roll
        turn = rotation_from_rpy(*angles[::-1]) if self.in_own_axes else np.eye(3)
        x, y, z = (turn @ self.offset + (entity.x, entity.y, entity.z)).tolist()
        if not self.offset[2]:
            z = _over_ground(player, x, y, z, entity.heading, is_on_road=True).z
        return Placement(x, y, z, *angles, has_height=bool(self.offset[2]))


@dataclass(frozen=True, eq=False)
class RelativeRoadPosition(RelativePosition):
    ds: float
    dt: float

    def find(self, player: "Player") -> Placement:
        entity = player.present(self.entity)
        spot, sign = _walked(player, own_spot(player, entity), self.ds, list(entity.route))
        t = player.lanes.frame(*spot).t + sign * self.dt
        return at_spot(player, player.lanes.on_road(spot.key.road, spot.s, t), sign > 0)


@dataclass(frozen=True, eq=False)
class RelativeLanePosition(RelativePosition):
    lanes: int
    ds: float
    offset: float
    is_along_lane: bool
    """`ds` is in metres of the lane, the way that the entity faces. So are the sides."""

    def find(self, player: "Player") -> Placement:
        entity, lanes = player.present(self.entity), player.lanes
        spot = own_spot(player, entity)._replace(offset=0.0)
        way, steps, route = 1, 1, list(entity.route)
        if self.is_along_lane:
            way, steps = facing(player, entity, spot), math.ceil(abs(self.ds)) or 1
        for _ in range(min(steps, 100_000)):
            stretch = lanes.frame(*spot).stretch if self.is_along_lane else 1.0
            spot, sign = _walked(player, spot, way * self.ds / steps / stretch, route)
            way *= sign
        spot = lanes.abreast(spot, lanes.beside(spot.key, way * self.lanes))
        forward = lanes.runs_forward(spot.key) if self.is_along_lane else way > 0
        return at_spot(player, spot._replace(offset=way * self.offset), forward)


@dataclass(frozen=True, eq=False)
class Route:
    waypoints: tuple[Position, ...]
    is_closed: bool

    @property
    def is_fixed(self) -> bool:
        return all(waypoint.is_fixed for waypoint in self.waypoints)

    def spans(self, player: "Player") -> list[LaneSpan]:
        places = [player.place(waypoint) for waypoint in self.waypoints]
        return spans_through(player, places + places[: self.is_closed])


@dataclass(frozen=True, eq=False)
class RoutePosition(Position):
    """It faces along the route. The lane, its offset and t are the road's own."""

    route: Route
    metres: float
    lane: str | None
    aside: float
    """The offset in `lane`, or else t."""

    @property
    def is_fixed(self) -> bool:
        return self.route.is_fixed

    def find(self, player: "Player") -> Placement:
        key, s, forward = along_route(self.route.spans(player), self.metres)
        if self.lane is None:
            return at_spot(player, player.lanes.on_road(key.road, s, self.aside), forward)
        spot = Spot(key, s, 0.0)
        spot = player.lanes.abreast(spot, player.lanes.named(self.lane, spot))
        return at_spot(player, spot._replace(offset=self.aside), forward)


@dataclass(frozen=True, eq=False)
class TrajectoryPosition(Position):
    trajectory: "Trajectory"
    s: float
    t: float

    @property
    def is_fixed(self) -> bool:
        return self.trajectory.is_fixed

    def find(self, player: "Player") -> Placement:
        path = self.trajectory.path(player, None)
        if not -0.01 <= self.s <= path.length + 0.01:
            raise InputError(f"the trajectory is {path.length:.1f} m long, so has no s={self.s:g}.")
        x, y, z, *_ = path.pose_in(*path.piece_at(path.stations, self.s), False)
        course = path.course(self.s)
        x, y = x - self.t * math.sin(course), y + self.t * math.cos(course)
        place = _over_ground(player, x, y, z, course, is_on_road=not path.has_heights)
        return place._replace(heading=course)


def at_spot(player: "Player", spot: Spot, forward: bool) -> Placement:
    x, y, z, heading, pitch, roll, _, _ = player.lanes.frame(*spot)
    angles = (heading, pitch, roll) if forward else (heading + math.pi, -pitch, -roll)
    return Placement(x, y, z, *angles, spot)


def spans_through(player: "Player", places: list[Placement]) -> list[LaneSpan]:
    """It sets off the way that the first faces, if that is stated, or else with the traffic."""
    lanes, spots = player.lanes, [place.spot or player.located(place) for place in places]
    forward = lanes.runs_forward(spots[0].key)
    if places[0].has_heading:
        forward = math.cos(places[0].heading - lanes.frame(*spots[0]).heading) >= 0
    spans = [LaneSpan(spots[0].key, spots[0].s, spots[0].s)]
    for start, goal in itertools.pairwise(spots):
        spans += route_between(lanes, start, forward, goal)
        last = spans[-1]
        forward = (
            last.s_to > last.s_from if last.s_to != last.s_from else lanes.runs_forward(goal.key)
        )
    return spans


def _walked(player: "Player", spot: Spot, ds: float, route: list[LaneKey]) -> tuple[Spot, int]:
    found = walk(player.lanes, spot, ds, route)
    if found.is_blocked:
        raise InputError("it is beyond the end of the road.")
    return found.spot, found.sign


def _over_ground(
    player: "Player",
    x: float,
    y: float,
    z: float | None,
    heading: float | None,
    is_on_road: bool = False,
) -> Placement:
    """With no z, or if it `is_on_road`, it has the height of the road nearest to it."""
    if not player.has_lanes or (z is not None and not is_on_road):
        return Placement(x, y, z or 0.0, 0.0, has_height=bool(z))
    frame = player.lanes.frame(*player.lanes.locate(x, y, z, heading, None))
    return Placement(x, y, frame.z, 0.0)
