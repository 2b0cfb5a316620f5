"""Roads that run on from where the map's end. They are scenery: no traffic knows of them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from awsim_py.core.arrays import Floats
from awsim_py.maps import polyline
from awsim_py.maps.network import Lane, Line, RoadNetwork, Strip, Turn
from awsim_py.maps.surface import RoadSurface
from awsim_py.scene.city.parts import unit

_LONGEST_M = 300.0
_SHORTEST_M, _STUB_M, _STEP_M = 90.0, 6.0, 2.0
_SAME_ROAD_M, _WIDEST_M = 14.0, 15.0
_LEVELS_OUT_M = 15.0


class _End(NamedTuple):
    lane: Lane
    at: int
    """0 for the lane's start, or -1."""
    outward: Floats
    """(3,) with a level part of length 1."""

    @property
    def point(self) -> Floats:
        return np.asarray(self.lane.strip.centre[self.at])


def with_onward_roads(network: RoadNetwork, surface: RoadSurface) -> tuple[RoadNetwork, Floats]:
    """With (n, 2) points where those that reach open country give out.

    One that would run into another road, or into a mapped building, is only a few metres long.
    """
    roads = _side_by_side(_dead_ends(network))
    allowance = max(1200.0, 0.08 * sum(lane.strip.length for lane in network.lanes))
    reach = float(np.clip(allowance / max(len(roads), 1), _SHORTEST_M, _LONGEST_M))
    walls = [
        polyline.resampled(np.vstack([area.outline, area.outline[:1]]), 1.0)
        for area in network.areas
        if area.kind == "building"
    ]
    mapped = cKDTree(np.concatenate([surface.points, *walls])[:, :2], balanced_tree=False)
    lanes, far_ends, laid = list[Lane](), [np.empty((0, 2))], np.empty((0, 2))
    for ends in roads:
        heading = unit(np.sum([end.outward for end in ends], axis=0) * (1, 1, 0))
        obstacles = [mapped, cKDTree(laid)]
        free = min(_free_m(end, heading, reach + 40, obstacles) for end in ends)
        length = min(free - 40, reach) if free > 80 else min(free - _STEP_M, _STUB_M)
        furthest = max(end.point @ heading for end in ends)
        for end in ends if length > 0 else ():
            lag = (furthest - end.point @ heading) * (length > _STUB_M)
            lanes.append(lane := _onward(end, heading, length + lag, -len(lanes) - 1))
            laid = np.vstack([laid, lane.strip.centre[::4, :2]])
            if length == reach:
                far_ends.append(lane.strip.centre[None, end.at, :2])
    return replace(network, lanes=(*network.lanes, *lanes)), np.concatenate(far_ends)


def _dead_ends(network: RoadNetwork) -> list[_End]:
    left = {link.source for link in network.links}
    entered = {link.target for link in network.links}
    entered |= {after for lane in network.lanes for after in lane.successors}
    ends = []
    for index, lane in enumerate(network.lanes):
        is_open = {0: index not in entered, -1: not lane.successors and index not in left}
        for at in (0, -1):
            if is_open[at] and not lane.reverse:
                last = lane.strip.centre[:: 1 if at else -1][-8:]
                step = last[-1] - last[0]
                ends.append(_End(lane, at, step / max(np.hypot(*step[:2]), 1e-9)))
    return [end for end in ends if end.outward[:2].any()]


def _side_by_side(ends: list[_End]) -> list[list[_End]]:
    """The ends of each road."""
    if not ends:
        return []
    points, outward = np.array([(end.point, end.outward) for end in ends]).swapaxes(0, 1)
    near = cKDTree(points * (1, 1, 10))
    pairs = near.sparse_distance_matrix(near, _SAME_ROAD_M, output_type="coo_matrix")
    pairs.data = 1.0 * ((outward[pairs.row, :2] * outward[pairs.col, :2]).sum(axis=1) > 0.9)
    pairs.eliminate_zeros()
    count, road_of = connected_components(pairs)
    return [[ends[row] for row in np.flatnonzero(road_of == road)] for road in range(count)]


def _free_m(end: _End, heading: Floats, most_m: float, obstacles: list[cKDTree]) -> float:
    half = end.lane.strip.half_widths[end.at]
    if 2 * half > _WIDEST_M:
        return _STUB_M + _STEP_M
    along = np.arange(_STEP_M, most_m, _STEP_M)
    # Close to its start, the lanes beside it may well go further than it does.
    needed = np.where(along < 20, np.minimum(0.6 * half, 0.5 * along), half + 5)
    plan = (end.point + along[:, None] * heading)[:, :2]
    gaps = np.min([index.query(plan, distance_upper_bound=half + 5)[0] for index in obstacles], 0)
    return float(along[gaps < needed].min(initial=np.inf))


def _onward(end: _End, heading: Floats, length: float, number: int) -> Lane:
    strip, along = end.lane.strip, np.linspace(0, length, int(length // 4) + 2)
    rise = np.clip(end.outward[2], -0.1, 0.1) * _LEVELS_OUT_M * (1 - np.exp(-along / _LEVELS_OUT_M))
    path = (along[:, None] * heading + np.outer(rise, (0, 0, 1)))[:: 1 if end.at else -1]
    left, right = (
        Line(2 * number + side, bound.type, bound.subtype, bound.points[end.at] + path)
        for side, bound in enumerate((strip.left, strip.right))
    )
    onward = Strip(strip.id, strip.subtype, left, right)
    return replace(end.lane, strip=onward, turn=Turn.STRAIGHT, successors=())
