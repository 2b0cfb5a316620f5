"""The lines that placed actors move along."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.errors import InputError
from awsim_py.core.geometry import wrap_angle
from awsim_py.maps import polyline
from awsim_py.maps.surface import RoadSurface
from awsim_py.scenario.places import Locator
from awsim_py.traffic.network.graph import NONE, LaneGraph
from awsim_py.traffic.network.route import SUPPORTS, BodyPose, body_pose
from awsim_py.traffic.network.start import Start
from awsim_py.traffic.vehicles.spawning import ways_on

STRAIGHT_M, ALONG_LANES_M = 200.0, 5000.0
"""How far an actor goes that has been given no end."""
_SPACING_M = 0.5
_WIDEST_ROAD_M, _BEYOND_KERB_M = 60.0, 1.2
_OVERHANG_M = 15.0


@dataclass(frozen=True)
class Track:
    points: Floats
    """(n, 3) m, map frame."""
    lanes: Ints
    """(n,) the lane of each point, or NONE."""
    is_exit: bool
    """Whoever reaches its end leaves, rather than stays."""

    @cached_property
    def stations(self) -> Floats:
        return polyline.stations(self.points)

    def at(self, stations: Floats) -> Floats:
        """(n, 3). Beyond either end it carries straight on."""
        along, columns = self._extended
        return np.column_stack([np.interp(stations, along, column) for column in columns])

    def pose(self, station: float, length: float) -> BodyPose:
        return body_pose(*self.at(station + length * np.array(SUPPORTS)).tolist())

    def lane_at(self, station: float) -> int:
        return int(self.lanes[np.searchsorted(self.stations[:-1], station)])

    @cached_property
    def _extended(self) -> tuple[Floats, Floats]:
        before, beyond = (
            self.points[end] + away * _OVERHANG_M / max(np.linalg.norm(away), 1e-9)
            for end, inner in ((0, 1), (-1, -2))
            for away in [self.points[end] - self.points[inner]]
        )
        along = np.r_[-_OVERHANG_M, self.stations, self.stations[-1] + _OVERHANG_M]
        return along, np.vstack([before, self.points, beyond]).T.copy()


def straight(locator: Locator, start: Start) -> Track:
    ahead = start.position[:2] + STRAIGHT_M * np.array([math.cos(start.yaw), math.sin(start.yaw)])
    return through(locator, start.position, [ahead], is_exit=True)


def through(
    locator: Locator, start: Floats, plan: Sequence[Sequence[float] | Floats], is_exit: bool = False
) -> Track:
    corners = np.array([start, *((x, y, start[2]) for x, y in plan)])
    if not 0.1 < polyline.stations(corners)[-1] <= ALONG_LANES_M:
        raise InputError(
            f"path: it should be 0.1 to {ALONG_LANES_M:g} m long. Give map x and y near its start."
        )
    points = locator.laid(polyline.resampled(corners, _SPACING_M))
    return Track(points, np.full(len(points), NONE), is_exit)


def across(locator: Locator, surface: RoadSurface, here: Start) -> Track:
    """From beside or on a road, at right angles to the lane of `here`, towards and over it."""
    graph = locator.graph
    assert graph
    sample = graph.sample_at(np.array(here.lane), np.array(here.station))
    left = np.array([-math.sin(graph.yaws[sample]), math.cos(graph.yaws[sample]), 0])
    way = math.copysign(1, left @ (graph.points[sample] - here.position)) * left
    distances = np.arange(0, _WIDEST_ROAD_M, _SPACING_M)
    is_road = np.isfinite(surface.height_under(here.position + np.outer(distances, way)))
    kerbs = np.flatnonzero(is_road[:-1] & ~is_road[1:])
    width = distances[kerbs[0] if kerbs.size else -1] + _BEYOND_KERB_M
    return through(locator, here.position, [(here.position + width * way)[:2]])


def along_lanes(graph: LaneGraph, lane: int, near: Floats, route: Sequence[int] = ()) -> Track:
    """From abreast of a point on a lane, through these lanelets and then as straight as can be."""
    lanes = [lane]
    for lanelet in route[bool(route) and route[0] == graph.sources[lane].id :]:
        wanted = graph.lanes_of_lanelet(lanelet, "route")
        ways = [way for way in ways_on(graph, lanes[-1]) if way[-1] in wanted]
        if not ways:
            raise InputError(
                f"route: lanelet {lanelet} does not follow {graph.sources[lanes[-1]].id}. "
                "List every lanelet of the route, in driving order."
            )
        lanes += ways[0]
    metres = 0.0
    while graph.successors[lanes[-1]] and metres < ALONG_LANES_M:
        lanes.append(min(graph.successors[lanes[-1]], key=lambda after: _bend(graph, after)))
        metres += max(graph.lengths[lanes[-1]], _SPACING_M)
    samples = np.concatenate([np.r_[graph.samples(each)][:-1] for each in lanes])
    samples = np.append(samples, graph.samples(lanes[-1]).stop - 1)
    station, _ = polyline.project(graph.points[graph.samples(lane)], near)
    whole = Track(graph.points[samples], graph.lane_of[samples], is_exit=True)
    stations = station + np.arange(0, max(whole.stations[-1] - station, 1.0), _SPACING_M)
    rows = np.searchsorted(whole.stations, stations).clip(max=len(samples) - 1)
    return Track(whole.at(stations), whole.lanes[rows], is_exit=True)


def beside(track: Track, point: Floats) -> Track:
    """Parallel to it, as far to one side as `point` is from its start."""
    normals = polyline.left_normals(track.points)
    aside = normals[0] @ (point - track.points[0])
    return Track(track.points + aside * normals, track.lanes, track.is_exit)


def merging(old: Track, station: float, new: Track, metres: float) -> Track:
    """From a station of `old` over to `new`, which starts abreast of it."""
    done = np.minimum(new.stations / metres, 1)[:, None]
    share = done * done * (3 - 2 * done)
    points = share * new.points + (1 - share) * old.at(station + new.stations)
    return Track(points, new.lanes, new.is_exit)


def _bend(graph: LaneGraph, lane: int) -> float:
    yaws = graph.yaws[graph.samples(lane)]
    return abs(wrap_angle(yaws[-1] - yaws[0]))
