"""The stretches of lane that boxes take, as BLOCKAGE rows."""

import math
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Record, Records
from awsim_py.jit.decorators import lean_kernel, subroutine
from awsim_py.jit.references import by_reference
from awsim_py.maps.network import CENTRE_SPACING_M, LEVEL_GAP_M
from awsim_py.traffic.network.graph import LEFT, NONE, RIGHT
from awsim_py.traffic.network.roads import Layout
from awsim_py.traffic.vehicles.fleet import BLOCKAGE

_CLEARANCE_M = 0.2
_BESIDE_M = 1.2
"""Those who leave the middle of a lane heed what is this near to its edge."""
_CYCLIST_M = 0.75
_WIDE_BERTH_M = 20.0
_NEAR_M = 6.5
"""Beyond this from the circle round a box, no sample matters."""

BOX = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("z", "f8"),
        ("yaw", "f8"),
        ("length", "f8"),
        ("width", "f8"),
        ("speed", "f8"),
        ("is_ego", "?"),
        ("walks", "?"),
        ("is_passable", "?"),
        ("is_expected", "?"),  # it covers where something is about to be
    ],
    align=True,
)
"""An `Obstacle` as kernels take it."""


@by_reference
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


def under(layout: Layout, boxes: Records) -> Records:
    """Where each of these BOX rows is in the way, or beside the way."""
    graph, roads = layout.graph, layout.roads
    tables = graph.points, graph.yaws, graph.stations, graph.half_widths, graph.lane_of
    samples, room = _Samples(*tables, layout.reach, roads.sides, roads.offside), 8 * len(boxes)
    while True:
        blockages = np.zeros(room, BLOCKAGE)
        count = _find(samples, roads.lanes, layout.bounds, boxes, blockages)
        if count != NONE:
            return blockages[:count]
        room *= 8


@lean_kernel
def _find(
    samples: _Samples, lanes: Records, bounds: Floats, boxes: Records, blockages: Records
) -> int:
    """Fill BLOCKAGE rows. Returns how many there are, or NONE if they do not fit."""
    count = 0
    for box in boxes:
        x, y, radius = box["x"], box["y"], math.hypot(box["length"], box["width"]) / 2 + _NEAR_M
        for lane in range(len(lanes)):
            west, south, east, north = bounds[lane]
            if west - radius <= x <= east + radius and south - radius <= y <= north + radius:
                count = _find_on(samples, lanes[lane], box, radius, blockages, count)
                if count == NONE:
                    return NONE
    return count


@subroutine
def _find_on(
    samples: _Samples, lane: Record, box: Record, radius: float, blockages: Records, count: int
) -> int:
    first, end, aside = len(samples.points), 0, True
    for sample in range(lane["first"], lane["first"] + lane["count"]):
        if _is_within(samples, sample, box, radius):
            first, end = min(first, sample), sample + 1
            aside = aside and not _is_swept(samples, sample, _distance(samples, sample, box))
    last, is_near_miss = NONE, aside and not box["is_expected"]
    for sample in range(first, end):
        if not _is_within(samples, sample, box, radius):
            continue
        distance = _distance(samples, sample, box)
        is_swept = _is_swept(samples, sample, distance)
        if not (is_swept or (is_near_miss and _is_beside(samples, sample, box, distance))):
            continue
        if last == NONE or sample > last + 1:
            if count == len(blockages):
                return NONE
            _begin(samples, sample, box, aside, blockages[count])
            count += 1
        blockages[count - 1]["end"], last = samples.stations[sample], sample
        if not box["is_expected"]:
            _widen(samples, sample, box, is_swept, blockages[count - 1])
    return count


@subroutine
def _is_within(samples: _Samples, sample: int, box: Record, radius: float) -> bool:
    x, y = samples.points[sample, 0] - box["x"], samples.points[sample, 1] - box["y"]
    return bool(x * x + y * y <= radius * radius)


@subroutine
def _is_swept(samples: _Samples, sample: int, distance: float) -> bool:
    return bool(distance < samples.reach[sample] + _CLEARANCE_M)


@subroutine
def _distance(samples: _Samples, sample: int, box: Record) -> float:
    """m in plan, or infinity for one on another level."""
    point = samples.points[sample]
    if not abs(point[2] - box["z"]) < LEVEL_GAP_M:
        return np.inf
    x, y = point[0] - box["x"], point[1] - box["y"]
    cos, sin = math.cos(box["yaw"]), math.sin(box["yaw"])
    ahead = abs(x * cos + y * sin) - box["length"] / 2
    aside = abs(y * cos - x * sin) - box["width"] / 2
    return math.hypot(max(ahead, 0.0), max(aside, 0.0))


@subroutine
def _seen_from(samples: _Samples, sample: int, box: Record) -> tuple[float, float, float, float]:
    """m in a sample's own axes: the box's middle ahead and to the left, then its half extents."""
    point, yaw = samples.points[sample], samples.yaws[sample]
    x, y = box["x"] - point[0], box["y"] - point[1]
    cos, sin = abs(math.cos(yaw - box["yaw"])), abs(math.sin(yaw - box["yaw"]))
    return (
        x * math.cos(yaw) + y * math.sin(yaw),
        y * math.cos(yaw) - x * math.sin(yaw),
        (box["length"] * cos + box["width"] * sin) / 2,
        (box["length"] * sin + box["width"] * cos) / 2,
    )


@subroutine
def _is_beside(samples: _Samples, sample: int, box: Record, distance: float) -> bool:
    ahead, _, half_length, _ = _seen_from(samples, sample, box)
    edge = max(samples.half_widths[sample], abs(samples.sides[sample]["cycling"]))
    return bool(distance < edge + _BESIDE_M and abs(ahead) < half_length + CENTRE_SPACING_M)


@subroutine
def _begin(samples: _Samples, sample: int, box: Record, aside: bool, blockage: Record) -> None:
    blockage["lane"], blockage["start"] = samples.lanes[sample], samples.stations[sample]
    blockage["speed"] = box["speed"] * math.cos(samples.yaws[sample] - box["yaw"])
    blockage["yaw"], blockage["is_ego"] = box["yaw"], box["is_ego"]
    blockage["expected"] = box["is_expected"]
    if not box["is_expected"]:
        blockage["edges"][LEFT], blockage["edges"][RIGHT] = -np.inf, np.inf
        blockage["leeway"], blockage["aside"] = np.inf, aside
        blockage["bars_cyclists"] = not (aside or box["is_passable"])
        blockage["passable"] = box["is_passable"] and blockage["speed"] > -0.5


@subroutine
def _widen(samples: _Samples, sample: int, box: Record, is_swept: bool, blockage: Record) -> None:
    side, edges = samples.sides[sample], blockage["edges"]
    _, middle, _, half = _seen_from(samples, sample, box)
    left, right = middle + half, middle - half
    if box["walks"] and is_swept:  # Only a lane change is wide enough a berth.
        left, right = _WIDE_BERTH_M, -_WIDE_BERTH_M
    leeway = max(side["room"][LEFT] - left, side["room"][RIGHT] + right)
    leeway = max(leeway, side["borrowed"] - (left if samples.offside > 0 else -right))
    blockage["leeway"] = min(blockage["leeway"], leeway)
    edges[LEFT], edges[RIGHT] = max(edges[LEFT], left), min(edges[RIGHT], right)
    if abs(side["cycling"] - middle) < half + _CYCLIST_M:
        blockage["bars_cyclists"] = True
