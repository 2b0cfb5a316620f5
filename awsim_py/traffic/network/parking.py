"""Where a car can be parked: in spaces and car parks, on shoulders, and along streets."""

import math
from collections.abc import Iterator
from enum import IntEnum

import numpy as np
import shapely
from scipy.spatial import cKDTree

from awsim_py.core.actors import Tier
from awsim_py.core.arrays import Bools, Floats, Ints, Records
from awsim_py.maps import polyline
from awsim_py.maps.network import CENTRE_SPACING_M, LEVEL_GAP_M, RoadNetwork
from awsim_py.maps.surface import Shapes
from awsim_py.traffic.network.graph import NONE, TIERS, LaneGraph
from awsim_py.traffic.network.kinds import ENVELOPES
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

_LENGTH_M, _WIDTH_M = ENVELOPES[Tier.CAR][:2]
_ALONG_M, _ACROSS_M = 6.0, 2.6
"""From one car to the next, in a line and side by side."""
_FROM_KERB_M = 0.1 + _WIDTH_M / 2
_FROM_TRAFFIC_M, _FROM_JUNCTION_M = 0.3, 10.0
_BEFORE_M, _AFTER_M, _LEAST_AFTER_M = 52.0, 50.0, 20.0
"""Clear lane around a car that blocks it. A bus must leave a junction, and then change lanes."""
_TOWN_SPEED = 14.0
_CAR_PARKS = ("parking", "parking_lot", "parking_space")

_Row = tuple[Floats, float, int, int]


def outlines(spots: Records) -> Shapes:
    """Of the largest car in each."""
    corners = _LENGTH_M * np.array([1, 1, -1, -1]) + _WIDTH_M * np.array([1j, -1j, -1j, 1j])
    corners = np.outer(np.exp(1j * spots["yaw"]), corners / 2)
    plan = spots["point"][:, None, :2] + np.stack([corners.real, corners.imag], axis=2)
    return np.asarray(shapely.polygons(plan))


def find_spots(layout: Layout, sides: Sides) -> Records:
    """SPOT rows. Some may overlap each other, and a bay may have no ground."""
    graph, roads = layout.graph, layout.roads
    ranges = roads.lanes["blocks"].reshape(-1, 2)
    lanes = np.arange(len(ranges)).repeat(np.ptp(ranges, axis=1)) // TIERS
    in_block = covered(graph, lanes, roads.blocks["start"], roads.blocks["end"])
    network = graph.network
    rows = [*_bays(network), *_shoulders(graph), *_along_lanes(layout, sides, in_block)]
    spots = np.array(rows, SPOT)
    if not rows:
        return spots
    boxes, nodes = outlines(spots), layout.footpaths.nodes
    is_clear = np.ones(len(spots), bool)

    found, samples = _touching(spots, boxes, graph.points, layout.reach + _FROM_TRAFFIC_M)
    is_clear[found[graph.lane_of[samples] != spots["lane"][found]]] = False
    is_clear[_touching(spots, boxes, nodes["point"], nodes["slack"] + 0.45)[0]] = False
    for strip in (*network.crosswalks, *network.walkways, *network.cycleways):
        is_clear[_touching(spots, boxes, strip.centre, strip.half_widths - 0.05)[0]] = False
    on_road = spots["kind"] != Spot.BAY
    for points in (graph.points[in_block], graph.points[motorways(graph)[graph.lane_of]]):
        if len(points):
            is_clear &= ~on_road | (cKDTree(points).query(spots["point"])[0] > _FROM_JUNCTION_M)
    return spots[is_clear]


def _touching(spots: Records, boxes: Shapes, points: Floats, radii: Floats) -> tuple[Ints, Ints]:
    """Each spot and disc that meet on one level."""
    if not len(points):
        return np.zeros(0, int), np.zeros(0, int)
    pairs = cKDTree(spots["point"][:, :2]).sparse_distance_matrix(
        cKDTree(points[:, :2]), radii.max() + _LENGTH_M, output_type="ndarray"
    )
    found, discs = pairs["i"], pairs["j"]
    meets = shapely.distance(boxes[found], shapely.points(points[discs])) < radii[discs]
    meets &= np.abs(spots["point"][found, 2] - points[discs, 2]) < LEVEL_GAP_M
    return found[meets], discs[meets]


def _bays(network: RoadNetwork) -> Iterator[_Row]:
    """The mapped spaces, and rows along the sides of each car park that has none."""
    spaces = [line.points for line in network.parking_spaces if len(line.points) > 1]
    spaces = [points for points in spaces if 3 < math.dist(points[0], points[-1]) < 9]
    middles = np.array([(points[0] + points[-1]) / 2 for points in spaces]).reshape(-1, 3)
    for points, middle in zip(spaces, middles, strict=True):
        yield middle, math.atan2(*(points[-1] - points[0])[1::-1]), Spot.BAY, NONE
    areas = [area.outline for area in network.areas if area.kind in _CAR_PARKS]
    shapes = [shapely.Polygon(outline[:, :2]).buffer(0) for outline in areas]
    inner = np.array([shape.centroid.coords[0] for shape in shapes if 0 < shape.area < 25])
    inner = np.vstack([middles[:, :2], inner.reshape(-1, 2)])
    for outline, shape in zip(areas, shapes, strict=True):
        has_spaces = shape.area >= 25 and shapely.contains_xy(shape, *inner.T).any()
        if shape.area > 8 and not has_spaces:
            yield from _rows_in(shape, outline)


def _rows_in(shape: shapely.Geometry, outline: Floats) -> Iterator[_Row]:
    corners = shapely.get_coordinates(shapely.oriented_envelope(shape)) @ (1, 1j)
    across, along = sorted((corners[1] - corners[0], corners[2] - corners[1]), key=abs)
    is_narrow = abs(across) < _LENGTH_M
    pitch = _ALONG_M if is_narrow else _ACROSS_M
    count = max(int(abs(along) / pitch), 1)
    spare = max(abs(across) - _LENGTH_M - 0.4, 0) / 2
    spots = np.zeros(count, SPOT)
    spots["yaw"] = np.angle(along if is_narrow else across)
    # Two rows need an aisle between them.
    for aside in (spare, -spare) if spare > 4.5 else (spare,):
        plan = corners[:4].mean() + aside * across / abs(across)
        plan += (np.arange(count) - (count - 1) / 2) * pitch * along / abs(along)
        spots["point"][:, 0], spots["point"][:, 1] = plan.real, plan.imag
        spots["point"][:, 2] = outline[cKDTree(outline[:, :2]).query(spots["point"][:, :2])[1], 2]
        for spot in spots[shapely.covers(shape.buffer(0.25), outlines(spots))]:
            yield spot["point"], spot["yaw"], Spot.BAY, NONE


def _shoulders(graph: LaneGraph) -> Iterator[_Row]:
    """At the edge that is further from the lane, and facing that lane's way."""
    for strip in graph.network.other_strips:
        if strip.subtype != "road_shoulder":
            continue
        normals, yaws = polyline.left_normals(strip.centre), polyline.headings(strip.centre)
        for row in _every_car(len(strip.centre)):
            point, spare = strip.centre[row], strip.half_widths[row] - _WIDTH_M / 2
            sample = graph.index.query(point[:2])[1]
            outwards = math.copysign(1, normals[row] @ (point - graph.points[sample]))
            yaw = yaws[row] + math.pi * (math.cos(yaws[row] - graph.yaws[sample]) < 0)
            yield point + outwards * (spare - 0.05) * normals[row], yaw, Spot.ROADSIDE, NONE


def _every_car(samples: int) -> range:
    stride = round(_ALONG_M / CENTRE_SPACING_M)
    return range(stride // 2, samples - stride // 2 + 1, stride)


def _along_lanes(layout: Layout, sides: Sides, in_block: Bools) -> Iterator[_Row]:
    graph, lanes = layout.graph, layout.roads.lanes
    is_wide = graph.half_widths - _FROM_KERB_M - _WIDTH_M / 2 > layout.reach + _FROM_TRAFFIC_M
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
