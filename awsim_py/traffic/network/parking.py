"""Where a car can be parked: in spaces and car parks, on shoulders, and along streets."""

import math
from collections.abc import Iterator
from enum import IntEnum

import numpy as np
import shapely
from scipy.spatial import cKDTree

from awsim_py.core.arrays import Bools, Floats, Ints, Records
from awsim_py.maps import polyline
from awsim_py.maps.network import CENTRE_SPACING_M, LEVEL_GAP_M
from awsim_py.maps.surface import Shapes
from awsim_py.traffic.network.bays import ALONG_M, LENGTH_M, WIDTH_M, find_bays, outlines
from awsim_py.traffic.network.graph import NONE, TIERS, LaneGraph
from awsim_py.traffic.network.roads import Layout
from awsim_py.traffic.network.sides import SIGNS, Sides, covered, motorways


class Spot(IntEnum):
    BAY = 0
    ROADSIDE = 1
    """On a shoulder, or at the side of a lane that is wide enough."""
    IN_LANE = 2
    """It blocks the kerb lane of several, with room to change back before the junction."""
    IN_SHORT_LANE = 3


SPOT = np.dtype([("point", "f8", 3), ("yaw", "f8"), ("kind", "i4"), ("lane", "i4")])
"""`lane` is the one that it blocks, or NONE."""

_FROM_KERB_M = 0.1 + WIDTH_M / 2
_FROM_TRAFFIC_M, _FROM_JUNCTION_M = 0.3, 10.0
_BEFORE_M, _AFTER_M, _LEAST_AFTER_M = 52.0, 50.0, 20.0
"""Clear lane around a car that blocks it. A bus must leave a junction, and then change lanes."""
_TOWN_SPEED = 14.0

_Row = tuple[Floats, float, int, int]


def find_spots(layout: Layout, sides: Sides) -> Records:
    """SPOT rows. Some may overlap each other, and a bay may have no ground."""
    graph, roads = layout.graph, layout.roads
    ranges = roads.lanes["blocks"].reshape(-1, 2)
    lanes = np.arange(len(ranges)).repeat(np.ptp(ranges, axis=1)) // TIERS
    in_block = covered(graph, lanes, roads.blocks["start"], roads.blocks["end"])
    network = graph.network
    rows: list[_Row] = [(bay["point"], bay["yaw"], Spot.BAY, NONE) for bay in find_bays(network)]
    rows += [*_shoulders(graph), *_along_lanes(layout, sides, in_block)]
    spots = np.array(rows, SPOT)
    if not rows:
        return spots
    boxes, nodes = outlines(spots), layout.footpaths.nodes
    is_clear = np.ones(len(spots), bool)

    found, samples = _touching(spots, boxes, graph.points, _driven_m(layout))
    is_clear[found[graph.lane_of[samples] != spots["lane"][found]]] = False
    is_clear[_touching(spots, boxes, nodes["point"], nodes["slack"] + 0.45)[0]] = False
    for strip in (*network.crosswalks, *network.walkways, *network.cycleways):
        is_clear[_touching(spots, boxes, strip.centre, strip.half_widths - 0.05)[0]] = False
    on_road = spots["kind"] != Spot.BAY
    for points in (graph.points[in_block], graph.points[motorways(graph)[graph.lane_of]]):
        if len(points):
            is_clear &= ~on_road | (cKDTree(points).query(spots["point"])[0] > _FROM_JUNCTION_M)
    return spots[is_clear]


def _driven_m(layout: Layout) -> Floats:
    """(samples,) kept free around each. An ego that others drive may be a car on any lane."""
    return np.asarray(np.maximum(layout.reach, WIDTH_M / 2 + 0.1) + _FROM_TRAFFIC_M)


def _touching(spots: Records, boxes: Shapes, points: Floats, radii: Floats) -> tuple[Ints, Ints]:
    """Each spot and disc that meet on one level."""
    if not len(points):
        return np.zeros(0, int), np.zeros(0, int)
    pairs = cKDTree(spots["point"][:, :2]).sparse_distance_matrix(
        cKDTree(points[:, :2]), radii.max() + LENGTH_M, output_type="ndarray"
    )
    found, discs = pairs["i"], pairs["j"]
    meets = shapely.distance(boxes[found], shapely.points(points[discs])) < radii[discs]
    meets &= np.abs(spots["point"][found, 2] - points[discs, 2]) < LEVEL_GAP_M
    return found[meets], discs[meets]


def _shoulders(graph: LaneGraph) -> Iterator[_Row]:
    """At the edge that is further from the lane, and facing that lane's way."""
    for strip in graph.network.other_strips:
        if strip.subtype != "road_shoulder":
            continue
        normals, yaws = polyline.left_normals(strip.centre), polyline.headings(strip.centre)
        for row in _every_car(len(strip.centre)):
            point, spare = strip.centre[row], strip.half_widths[row] - WIDTH_M / 2
            sample = graph.index.query(point[:2])[1]
            outwards = math.copysign(1, normals[row] @ (point - graph.points[sample]))
            yaw = yaws[row] + math.pi * (math.cos(yaws[row] - graph.yaws[sample]) < 0)
            yield point + outwards * (spare - 0.05) * normals[row], yaw, Spot.ROADSIDE, NONE


def _every_car(samples: int) -> range:
    stride = round(ALONG_M / CENTRE_SPACING_M)
    return range(stride // 2, samples - stride // 2 + 1, stride)


def _along_lanes(layout: Layout, sides: Sides, in_block: Bools) -> Iterator[_Row]:
    graph, lanes = layout.graph, layout.roads.lanes
    is_wide = graph.half_widths - _FROM_KERB_M - WIDTH_M / 2 > _driven_m(layout)
    may_block = lanes["neighbours"][:, 1 - sides.kerb] != NONE
    may_block &= lanes["length"] > _BEFORE_M + _LEAST_AFTER_M
    candidates = may_block | np.logical_or.reduceat(is_wide, lanes["first"])
    if not candidates.any():
        return
    for lane in np.flatnonzero(candidates & sides.is_kerb_lane & ~sides.has_cycleway).tolist():
        for sample in lanes["first"][lane] + np.array(_every_car(lanes["count"][lane]), int):
            half = graph.half_widths[sample - 5 : sample + 6].min()
            kind: Spot | None = Spot.ROADSIDE
            if not is_wide[sample]:
                is_fit = may_block[lane] and half > 1.6
                kind = _blocking(layout, lane, 1 - sides.kerb, sample, in_block) if is_fit else None
            if kind is not None:
                yaw, aside = graph.yaws[sample], SIGNS[sides.kerb] * (half - _FROM_KERB_M)
                point = graph.points[sample] + aside * np.array([-math.sin(yaw), math.cos(yaw), 0])
                yield point, yaw, kind, NONE if kind == Spot.ROADSIDE else lane


def _blocking(layout: Layout, lane: int, side: int, sample: int, in_block: Bools) -> Spot | None:
    """Only where all who come can surely change lanes: a straight town street of even lanes."""
    graph, lanes = layout.graph, layout.roads.lanes
    other, station = lanes["neighbours"][lane, side], graph.stations[sample]
    own, beside = graph.samples(lane), graph.samples(other)
    if (
        graph.sources[lane].speed_limit > _TOWN_SPEED
        or (lanes["usable"][lane, :TIERS] > lanes["usable"][other, :TIERS]).any()
        or np.ptp(graph.yaws[own]) > 0.15
        or np.ptp(graph.half_widths[own]) + np.ptp(graph.half_widths[beside]) > 0.3
        or graph.half_widths[own].max() + graph.half_widths[beside].max() > 5
        or abs(graph.lengths[lane] - graph.lengths[other]) > 0.5
        or not graph.successors[other]
    ):
        return None
    blocked = [graph.stations[rows][in_block[rows]] for rows in (own, beside)]
    away = np.concatenate([[0.0, graph.lengths[lane]], *blocked]) - station
    before, after = -away[away <= 0].max(), away[away >= 0].min()
    if before < _BEFORE_M or after < _LEAST_AFTER_M:
        return None
    return Spot.IN_LANE if after >= _AFTER_M else Spot.IN_SHORT_LANE
