"""The stretches of lane that one box takes, as BLOCKAGE rows."""

import math
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Record, Records
from awsim_py.jit.decorators import kernel, subroutine
from awsim_py.maps.network import CENTRE_SPACING_M, LEVEL_GAP_M
from awsim_py.traffic.network.graph import LEFT, NONE, RIGHT
from awsim_py.traffic.network.roads import Layout
from awsim_py.traffic.vehicles.fleet import BLOCKAGE

_CLEARANCE_M = 0.2
_BESIDE_M = 1.2
"""Those who leave the middle of a lane heed what is this near to its edge."""
_CYCLIST_M = 0.75
_WIDE_BERTH_M = 20.0


class Box(NamedTuple):
    """An `Obstacle` as kernels take it."""

    x: float
    y: float
    z: float
    yaw: float
    length: float
    width: float
    speed: float
    is_ego: bool
    walks: bool
    is_passable: bool


class _Samples(NamedTuple):
    """Each array has a row for every sample of the map."""

    points: Floats
    yaws: Floats
    stations: Floats
    half_widths: Floats
    lanes: Ints
    reach: Floats
    sides: Records
    offside: float


def taken(layout: Layout, box: Box) -> Records:
    """Where it is in the way, or beside the way."""
    samples, near = _around(layout, box)
    blockages = np.zeros(len(near), BLOCKAGE)
    return blockages[: _find_taken(samples, near, box, len(layout.graph.lanes), blockages)]


def expected(layout: Layout, box: Box) -> Records:
    """For a box that covers where something is about to be."""
    samples, near = _around(layout, box)
    blockages = np.zeros(len(near), BLOCKAGE)
    return blockages[: _find_expected(samples, near, box, blockages)]


def _around(layout: Layout, box: Box) -> tuple[_Samples, Ints]:
    """And the rows of those that may matter, in order."""
    graph, roads = layout.graph, layout.roads
    radius = math.hypot(box.length, box.width) / 2 + 6.5
    near = graph.index.query_ball_point((box.x, box.y), radius, return_sorted=True)
    tables = graph.points, graph.yaws, graph.stations, graph.half_widths, graph.lane_of
    return _Samples(*tables, layout.reach, roads.sides, roads.offside), np.array(near, int)


@kernel
def _find_expected(samples: _Samples, near: Ints, box: Box, blockages: Records) -> int:
    """Fill BLOCKAGE rows. Returns how many there are."""
    count, last = 0, NONE
    for sample in near:
        if _distance(samples, sample, box) < samples.reach[sample] + _CLEARANCE_M:
            if not _follows(samples, sample, last):
                _begin(samples, sample, box, blockages[count])
                blockages[count]["expected"] = True
                count += 1
            blockages[count - 1]["end"], last = samples.stations[sample], sample
    return count


@kernel
def _find_taken(samples: _Samples, near: Ints, box: Box, lanes: int, blockages: Records) -> int:
    """Fill BLOCKAGE rows. Returns how many there are."""
    is_blocked = np.zeros(lanes, np.bool_)
    for sample in near:
        if _distance(samples, sample, box) < samples.reach[sample] + _CLEARANCE_M:
            is_blocked[samples.lanes[sample]] = True
    count, last = 0, NONE
    for sample in near:
        distance, aside = _distance(samples, sample, box), not is_blocked[samples.lanes[sample]]
        is_swept = distance < samples.reach[sample] + _CLEARANCE_M
        if not (is_swept or (aside and _is_beside(samples, sample, box, distance))):
            continue
        if not _follows(samples, sample, last):
            first = blockages[count]
            _begin(samples, sample, box, first)
            first["edges"][LEFT], first["edges"][RIGHT], first["leeway"] = -np.inf, np.inf, np.inf
            first["aside"], first["bars_cyclists"] = aside, not (aside or box.is_passable)
            first["passable"] = box.is_passable and first["speed"] > -0.5
            count += 1
        _extend(samples, sample, box, is_swept, blockages[count - 1])
        last = sample
    return count


@subroutine
def _distance(samples: _Samples, sample: int, box: Box) -> float:
    """m in plan, or infinity for one on another level."""
    point = samples.points[sample]
    if not abs(point[2] - box.z) < LEVEL_GAP_M:
        return np.inf
    x, y, cos, sin = point[0] - box.x, point[1] - box.y, math.cos(box.yaw), math.sin(box.yaw)
    ahead, aside = abs(x * cos + y * sin) - box.length / 2, abs(y * cos - x * sin) - box.width / 2
    return math.hypot(max(ahead, 0.0), max(aside, 0.0))


@subroutine
def _seen_from(samples: _Samples, sample: int, box: Box) -> tuple[float, float, float, float]:
    """m in a sample's own axes: the box's middle ahead and to the left, then its half extents."""
    point, yaw = samples.points[sample], samples.yaws[sample]
    x, y = box.x - point[0], box.y - point[1]
    cos, sin = abs(math.cos(yaw - box.yaw)), abs(math.sin(yaw - box.yaw))
    return (
        x * math.cos(yaw) + y * math.sin(yaw),
        y * math.cos(yaw) - x * math.sin(yaw),
        (box.length * cos + box.width * sin) / 2,
        (box.length * sin + box.width * cos) / 2,
    )


@subroutine
def _is_beside(samples: _Samples, sample: int, box: Box, distance: float) -> bool:
    ahead, _, half_length, _ = _seen_from(samples, sample, box)
    edge = max(samples.half_widths[sample], abs(samples.sides[sample]["cycling"]))
    return bool(distance < edge + _BESIDE_M and abs(ahead) < half_length + CENTRE_SPACING_M)


@subroutine
def _follows(samples: _Samples, sample: int, last: int) -> bool:
    return last != NONE and sample == last + 1 and samples.lanes[sample] == samples.lanes[last]


@subroutine
def _begin(samples: _Samples, sample: int, box: Box, blockage: Record) -> None:
    blockage["lane"], blockage["start"] = samples.lanes[sample], samples.stations[sample]
    blockage["speed"] = box.speed * math.cos(samples.yaws[sample] - box.yaw)
    blockage["yaw"], blockage["is_ego"] = box.yaw, box.is_ego


@subroutine
def _extend(samples: _Samples, sample: int, box: Box, is_swept: bool, blockage: Record) -> None:
    side, edges = samples.sides[sample], blockage["edges"]
    _, middle, _, half = _seen_from(samples, sample, box)
    left, right = middle + half, middle - half
    if box.walks and is_swept:  # Only a lane change is wide enough a berth.
        left, right = _WIDE_BERTH_M, -_WIDE_BERTH_M
    leeway = max(side["room"][LEFT] - left, side["room"][RIGHT] + right)
    leeway = max(leeway, side["borrowed"] - (left if samples.offside > 0 else -right))
    blockage["end"], blockage["leeway"] = samples.stations[sample], min(blockage["leeway"], leeway)
    edges[LEFT], edges[RIGHT] = max(edges[LEFT], left), min(edges[RIGHT], right)
    if abs(side["cycling"] - middle) < half + _CYCLIST_M:
        blockage["bars_cyclists"] = True
