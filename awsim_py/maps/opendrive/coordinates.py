"""Converts between an OpenDRIVE map's roads, lanes and s, the map frame, and our lanes.

The calls take and give plain floats, and are quick enough for every actor on every tick.
"""

import cmath
import math
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.errors import InputError
from awsim_py.maps.notes import Notes
from awsim_py.maps.opendrive.model import (
    SHORTEST_M,
    LaneEnd,
    LaneKey,
    LaneSpan,
    Road,
    RoadModel,
    Section,
)
from awsim_py.maps.opendrive.speeds import speed_limit
from awsim_py.maps.opendrive.topology import Contacts, find_contacts

__all__ = ["LaneEnd", "LaneKey", "LaneSpan", "RoadCoordinates", "RoadPose", "RoadPosition"]

_SAMPLE_M = 2.0
_REACH_M = 40.0
"""How much further than the nearest reference line that of a point's own road may be."""


class RoadPose(NamedTuple):
    """In the map frame. The angles are those of the reference line, towards greater s."""

    x: float
    y: float
    z: float
    heading: float
    pitch: float
    """Positive downhill, as in REP 103."""
    roll: float


class RoadPosition(NamedTuple):
    road: str
    lane: int
    s: float
    t: float
    offset: float
    """From the lane's centre, in the direction of t."""


class RoadCoordinates:
    """An s beyond a road's end lies straight on from it, with the lanes that the end has.

    `spans` is keyed by the index in `RoadNetwork.lanes`. `traffic_lights` has, for each signal's
    id, the ids of the `RoadNetwork.traffic_lights` that it is a head of.
    """

    def __init__(
        self,
        model: RoadModel,
        contacts: Contacts | None = None,
        spans: Mapping[int, tuple[LaneSpan, ...]] | None = None,
        traffic_lights: Mapping[str, tuple[int, ...]] | None = None,
    ) -> None:
        self._name = model.name
        self.roads, self.junctions, self.controllers = (
            model.roads,
            model.junctions,
            model.controllers,
        )
        self.traffic_lights = traffic_lights or {}
        self._contacts = find_contacts(model, Notes()) if contacts is None else contacts
        self._spans = spans or {}
        self._lanes: dict[LaneKey, list[tuple[LaneSpan, int]]] = defaultdict(list)
        for index, own in self._spans.items():
            for span in own:
                self._lanes[span.key].append((span, index))

    @property
    def light_controllers(self) -> dict[int, str]:
        """For a `TrafficLight.id`, the id of the controller that switches it."""
        return {
            light: controller.id
            for controller in self.controllers.values()
            for signal in controller.signals
            for light in self.traffic_lights.get(signal, ())
        }

    def road(self, road: str) -> Road:
        if road not in self.roads:
            raise InputError(f"{self._name}: has no road {road}.")
        return self.roads[road]

    def pose(self, road: str, s: float, t: float = 0.0) -> RoadPose:
        return _pose(self.road(road), s, t, 0.0)

    def lane_pose(self, road: str, lane: int, s: float, offset: float = 0.0) -> RoadPose:
        found, section, within = self._lane(road, lane, s)
        inner, outer = found.edges(section, lane, within)
        height = sum(edge.at(within) for edge in section.lanes[lane].heights) / 2 if lane else 0.0
        return _pose(found, s, (inner + outer) / 2 + offset, height)

    def lane_centre(self, road: str, lane: int, s: float) -> float:
        """Its t."""
        found, section, s = self._lane(road, lane, s)
        return sum(found.edges(section, lane, s)) / 2

    def lane_width(self, road: str, lane: int, s: float) -> float:
        found, section, s = self._lane(road, lane, s)
        inner, outer = found.edges(section, lane, s)
        return abs(outer - inner)

    def lane_at(self, road: str, s: float, t: float) -> int:
        """The lane that holds t or, beside the road, the nearest."""
        return _position(self.road(road), s, t)[0].lane

    def curvature(self, road: str, s: float) -> float:
        """1/m of the reference line, positive to the left."""
        _, tangent, bend = self.road(road).surface.line.at(s)
        return (bend / tangent).imag / abs(tangent) if tangent else 0.0

    def speed_limit(self, road: str, lane: int, s: float) -> float | None:
        """m/s, if the file states one."""
        found, section, s = self._lane(road, lane, s)
        return speed_limit(found, section.lanes[lane], s) if lane else None

    def project(
        self, road: str, x: float, y: float, near_s: float | None = None
    ) -> tuple[float, float]:
        """The s and t of a point. `near_s` saves a search, and chooses where a road loops."""
        found, point = self.road(road), complex(x, y)
        if near_s is None:
            stations = _stations(found)
            near_s = float(stations[np.abs(found.surface.line.over(stations)[0] - point).argmin()])
        return _project(found, point, near_s)

    def locate(
        self,
        x: float,
        y: float,
        z: float | None = None,
        heading: float | None = None,
        near: RoadPosition | None = None,
    ) -> RoadPosition:
        """The nearest lane. Where roads overlap, `near`, `z` and `heading` choose among them."""
        point = complex(x, y)
        if near is not None:
            road = self.road(near.road)
            position, outside = _position(road, *_project(road, point, near.s))
            if not outside:
                return position
        candidates = [
            _position(road, *_project(road, point, s)) for road, s in self._roads_near(x, y)
        ]
        return min(candidates, key=lambda found: self._misfit(found, z, heading, near))[0]

    def lane_key(self, road: str, lane: int, s: float) -> LaneKey:
        found, section, _ = self._lane(road, lane, s)
        return LaneKey(road, found.sections.index(section), lane)

    def beyond(self, key: LaneKey, at_end: bool) -> tuple[LaneEnd, ...]:
        """The ends of the lanes, of any type, that are linked to one end of this one."""
        return self._contacts.get(LaneEnd(key, at_end), ())

    def successors(self, key: LaneKey) -> tuple[LaneKey, ...]:
        """In the direction of its traffic."""
        return self._with_the_flow(key, downstream=True)

    def predecessors(self, key: LaneKey) -> tuple[LaneKey, ...]:
        return self._with_the_flow(key, downstream=False)

    def network_lane(self, road: str, lane: int, s: float) -> int | None:
        """The index in `RoadNetwork.lanes`; None if vehicles do not use the lane."""

        def distance(entry: tuple[LaneSpan, int]) -> float:
            low, high = sorted(entry[0][1:])
            return max(low - s, s - high)

        key = self.lane_key(road, lane, s)
        if entries := self._lanes.get(key):
            return min(entries, key=distance)[1]
        section = self.roads[road].sections[key.section]
        if not lane or section.end - section.s >= SHORTEST_M:
            return None
        linked = (*self.successors(key), *self.predecessors(key))
        return next((self._lanes[other][0][1] for other in linked if other in self._lanes), None)

    def spans(self, index: int) -> tuple[LaneSpan, ...]:
        """What one of `RoadNetwork.lanes` is made of, in the order in which it is driven."""
        return self._spans.get(index, ())

    def _lane(self, road: str, lane: int, s: float) -> tuple[Road, Section, float]:
        """The road, the section with the lane, and the nearest s that is on the road."""
        found = self.road(road)
        within = min(max(s, 0.0), found.length)
        section = found.sections[found.section_at(within)]
        if lane and lane not in section.lanes:
            # Where two sections meet, the lanes of both exist.
            section = found.sections[found.section_at(within - 1e-6)]
            if lane not in section.lanes:
                raise InputError(f"{self._name}: road {road} has no lane {lane} at s={s:g}.")
        return found, section, within

    def _with_the_flow(self, key: LaneKey, downstream: bool) -> tuple[LaneKey, ...]:
        lane = self.road(key.road).sections[key.section].lanes[key.lane]
        found = []
        for other, at_end in self.beyond(key, lane.forward == downstream):
            its = self.roads[other.road].sections[other.section].lanes[other.lane]
            if its.two_way or (its.forward != at_end) == downstream:
                found.append(other)
        return tuple(found)

    @cached_property
    def _samples(self) -> tuple[cKDTree, list[Road], Ints, Floats]:
        """Points of all reference lines, the roads, and each point's road and s."""
        roads = list(self.roads.values())
        stations = [_stations(road) for road in roads]
        plan = np.concatenate(
            [road.surface.line.over(s)[0] for road, s in zip(roads, stations, strict=True)]
        )
        owners = np.repeat(np.arange(len(roads)), list(map(len, stations)))
        tree = cKDTree(np.column_stack([plan.real, plan.imag]))
        return tree, roads, owners, np.concatenate(stations)

    def _roads_near(self, x: float, y: float) -> list[tuple[Road, float]]:
        """Each place at which a road nearby comes closest. One that loops has several."""
        tree, roads, owners, stations = self._samples
        rows = np.sort(tree.query_ball_point((x, y), tree.query((x, y))[0] + _REACH_M))
        distances = np.linalg.norm(tree.data[rows] - (x, y), axis=1)
        breaks = (np.diff(rows) > 1) | (np.diff(owners[rows]) != 0)
        steps = np.diff(distances)
        closest = rows[np.r_[True, breaks | (steps < 0)] & np.r_[breaks | (steps >= 0), True]]
        return [(roads[owners[row]], float(stations[row])) for row in closest]

    def _misfit(
        self,
        found: tuple[RoadPosition, float],
        z: float | None,
        heading: float | None,
        near: RoadPosition | None,
    ) -> float:
        """Roughly in metres. Being on a road counts most, and being central in a lane least."""
        position, outside = found
        road = self.roads[position.road]
        pose = _pose(road, position.s, position.t, 0.0)
        section = road.sections[road.section_at(position.s)]
        lane = section.lanes.get(position.lane)
        misfit = 10 * outside + 0.1 * abs(position.offset) + 0.5 * (not (lane and lane.is_driven))
        if z is not None:
            misfit += 10 * max(abs(pose.z - z) - 1, 0)
        if heading is not None and lane:
            along = math.cos(heading - pose.heading) * (1 if lane.forward else -1)
            misfit += math.acos(abs(along) if lane.two_way else along) / 2
        if near is not None and near.road != road.id:
            links = (road.predecessor, road.successor)
            before = {("road", near.road), ("junction", self.roads[near.road].junction)}
            misfit += 0.5 * (not any(link and link[:2] in before for link in links))
        return misfit


def _stations(road: Road) -> Floats:
    return np.linspace(0, road.length, math.ceil(road.length / _SAMPLE_M) + 1)


def _pose(road: Road, s: float, t: float, height: float) -> RoadPose:
    surface, within = road.surface, min(max(s, 0.0), road.length)
    centre, tangent, _ = surface.line.at(s)
    heading, roll = cmath.phase(tangent), surface.superelevation.at(within)
    point = centre + 1j * cmath.rect(t * math.cos(roll), heading)
    slope = surface.elevation.slope(within)
    z = surface.elevation.at(within) + slope * (s - within) + t * math.sin(roll) + height
    return RoadPose(point.real, point.imag, z, heading, -math.atan(slope), roll)


def _project(road: Road, point: complex, s: float) -> tuple[float, float]:
    """Newton's method. Near the centre of a bend its steps are held short."""
    t = 0.0
    for _ in range(20):
        centre, tangent, bend = road.surface.line.at(s)
        tangent = tangent or 1
        local = (point - centre) / tangent
        t = local.imag * abs(tangent)
        step = local.real / max(1 - local.imag * (bend / tangent).imag, 0.3)
        s += step
        if abs(step) < 1e-5:
            break
    return s, t / math.cos(road.surface.superelevation.at(min(max(s, 0.0), road.length)))


def _position(road: Road, s: float, t: float) -> tuple[RoadPosition, float]:
    """Also how far the point is outside the road's lanes."""
    within = min(max(s, 0.0), road.length)
    section = road.sections[road.section_at(within)]
    middle = road.lane_offset.at(within)
    lane, inner, outer = 0, middle, middle
    for each in section.sides[t > middle] or section.sides[t <= middle][:1]:
        edges = road.edges(section, each.id, within)
        if edges[0] != edges[1] or not lane:
            lane, (inner, outer) = each.id, edges
        if inner != outer and abs(t - middle) <= abs(outer - middle):
            break
    offset = t - (inner + outer) / 2
    aside = max(abs(offset) - abs(outer - inner) / 2, 0.0)
    return RoadPosition(road.id, lane, s, t, offset), math.hypot(aside, s - within)
