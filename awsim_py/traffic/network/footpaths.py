"""Where pedestrians walk: a graph of pavements, walkways and crosswalks.

A *crossing* is a connected part of the graph that vehicles can reach.
"""

from typing import NamedTuple

import numpy as np
import shapely
from scipy.spatial import cKDTree

from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.core.cache import cached_arrays
from awsim_py.maps import polyline
from awsim_py.maps.network import LEVEL_GAP_M
from awsim_py.maps.surface import KERB_HEIGHT_M, RoadSurface
from awsim_py.traffic.network.bays import find_bays, outlines
from awsim_py.traffic.network.graph import NONE, LaneGraph, row_ranges
from awsim_py.traffic.network.islands import on_islands, useful_links
from awsim_py.traffic.network.routing import components

NODE = np.dtype(
    [
        ("point", "f8", 3),
        ("slack", "f8"),  # m that a pedestrian may step aside
        ("crossing", "i4"),  # or NONE
        ("crosswalk", "i4"),  # whose signal governs stepping here, or NONE
        ("links", "i4", 2),  # a range of `Footpaths.neighbours`
    ],
    align=True,
)

CROSSING_ZONE = np.dtype(
    [("start", "f8"), ("end", "f8"), ("lane", "i4"), ("crossing", "i4")], align=True
)

MAX_SLACK_M = 0.55
_FROM_KERB_M = 1.3
_BODY_M = 0.5
"""From a pedestrian's centre to its corner, and a margin."""
_SAFE_M = 0.75
_SPACING_M = 1.0
_JOIN_M = 5.0
_FAST_ROAD = 22.0
"""m/s. Nobody walks beside a faster one."""


class Footpaths(NamedTuple):
    nodes: Records
    neighbours: Ints
    zones: Records
    """CROSSING_ZONE rows, sorted by lane."""

    @classmethod
    def empty(cls) -> "Footpaths":
        return cls(np.zeros(0, NODE), np.zeros(0, int), np.zeros(0, CROSSING_ZONE))


def find_footpaths(graph: LaneGraph, surface: RoadSurface, reach: Floats) -> Footpaths:
    """`reach` is the widest sweep of any vehicle at each sample."""
    arrays = cached_arrays(
        "footpaths",
        graph.digest_for(__name__, reach),
        lambda: _find(graph, surface, reach)._asdict(),
        nodes=NODE,
        zones=CROSSING_ZONE,
    )
    return Footpaths(**arrays)


def _find(graph: LaneGraph, surface: RoadSurface, reach: Floats) -> Footpaths:
    lines = _pavements(graph, surface, reach)
    mapped = [
        polyline.resampled(strip.centre, _SPACING_M)
        for strip in (*graph.network.walkways, *graph.network.crosswalks)
        if strip.length > _SPACING_M
    ]
    if not lines and not mapped:
        return Footpaths.empty()
    points, pairs = _joined(lines, mapped, graph, reach)
    clearance = _clearance(graph, reach, points)
    pairs = useful_links(pairs, on_islands(surface.outline, points), clearance < _SAFE_M)
    if not len(pairs):
        return Footpaths.empty()
    kept, pairs = np.unique(pairs, return_inverse=True)
    points, clearance, pairs = points[kept], clearance[kept], pairs.reshape(-1, 2)
    exposed = clearance < _SAFE_M
    nodes = np.zeros(len(points), NODE)
    on_road = surface.height_under(points)
    nodes["point"] = points
    nodes["point"][:, 2] = np.where(np.isnan(on_road), points[:, 2] + KERB_HEIGHT_M, on_road)
    nodes["slack"] = np.where(exposed, MAX_SLACK_M, np.minimum(clearance - _BODY_M, MAX_SLACK_M))
    patches = components(len(points), *pairs[exposed[pairs].all(axis=1)].T)
    nodes["crossing"] = nodes["crosswalk"] = NONE
    nodes["crossing"][exposed] = np.unique(patches[exposed], return_inverse=True)[1]
    if graph.network.crosswalks:
        centres = np.array([shapely.LineString(strip.centre) for strip in graph.network.crosswalks])
        rows, nearest = shapely.STRtree(centres).query_nearest(
            shapely.points(points[exposed]), _JOIN_M
        )
        nodes["crosswalk"][np.flatnonzero(exposed)[rows]] = nearest
    both_ways = np.unique(np.concatenate([pairs, pairs[:, ::-1]]), axis=0)
    nodes["links"] = row_ranges(both_ways[:, 0], len(points))
    return Footpaths(nodes, both_ways[:, 1].copy(), _crossing_zones(graph, reach, nodes[exposed]))


def _pavements(graph: LaneGraph, surface: RoadSurface, reach: Floats) -> list[Floats]:
    """Lines round the roads, cut where vehicles come near or park, or the road changes level."""
    limits = np.array([lane.speed_limit for lane in graph.sources])[graph.lane_of]
    bays, lines = shapely.STRtree(outlines(find_bays(graph.network))), []
    for ring in shapely.get_rings(shapely.get_parts(surface.outline.buffer(_FROM_KERB_M))):
        plan = polyline.resampled(shapely.get_coordinates(ring), _SPACING_M)
        points = np.column_stack([plan, surface.nearest_height(plan)])
        good = (_clearance(graph, reach, points) >= _SAFE_M) & (
            limits[graph.index.query(plan)[1]] < _FAST_ROAD
        )
        good[bays.query(shapely.points(plan), "dwithin", MAX_SLACK_M + _BODY_M)[0]] = False
        joined = good[:-1] & good[1:] & (np.abs(np.diff(points[:, 2])) < 0.5)
        lines += [line for line in np.split(points, np.flatnonzero(~joined) + 1) if len(line) > 3]
    return lines


def _joined(
    pavements: list[Floats], mapped: list[Floats], graph: LaneGraph, reach: Floats
) -> tuple[Floats, Ints]:
    """All points, and the (n, 2) linked pairs. Mapped paths join whatever ends near them."""
    lines = [*pavements, *mapped]
    points = np.concatenate(lines)
    line_of = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    is_safe, index = _clearance(graph, reach, points) >= _SAFE_M, cKDTree(points)
    for number, line in enumerate(mapped, len(pavements)):
        for end in line[[0, -1]]:
            near = [row for row in index.query_ball_point(end, _JOIN_M) if line_of[row] != number]
            if near:
                cost = np.linalg.norm(points[near] - end, axis=1) + np.where(
                    is_safe[near], 0, _JOIN_M
                )
                lines.append(
                    polyline.resampled(np.array([end, points[near[cost.argmin()]]]), _SPACING_M)
                )
    every = np.concatenate(lines)
    _, firsts, node_of = np.unique(every.round(3), axis=0, return_index=True, return_inverse=True)
    within_line = np.ones(len(every), bool)
    within_line[np.cumsum([len(line) for line in lines]) - 1] = False
    rows = np.flatnonzero(within_line)
    pairs = node_of.ravel()[np.column_stack([rows, rows + 1])]
    return every[firsts], pairs[pairs[:, 0] != pairs[:, 1]]


def _clearance(graph: LaneGraph, reach: Floats, points: Floats) -> Floats:
    """(n,) m from each point to the nearest place that a vehicle sweeps on its level."""
    distances, samples = graph.index.query(points[:, :2], k=list(range(1, min(48, len(reach)) + 1)))
    on_level = np.abs(graph.points[samples, 2] - points[:, 2:]) < LEVEL_GAP_M
    return np.asarray(
        np.where(on_level & (reach[samples] > 0), distances - reach[samples], np.inf).min(axis=1)
    )


def _crossing_zones(graph: LaneGraph, reach: Floats, exposed: Records) -> Records:
    margin = MAX_SLACK_M + _BODY_M + _SPACING_M / 2
    spans: dict[tuple[int, int], list[float]] = {}
    near = graph.index.query_ball_point(exposed["point"][:, :2], reach.max() + margin)
    for node, found in zip(exposed, near, strict=True):
        samples = np.array(found, int)
        offsets = graph.points[samples] - node["point"]
        touched = np.linalg.norm(offsets[:, :2], axis=1) < reach[samples] + margin
        for sample in samples[touched & (np.abs(offsets[:, 2]) < LEVEL_GAP_M)]:
            spans.setdefault((graph.lane_of[sample], node["crossing"]), []).append(
                graph.stations[sample]
            )
    return np.array([(min(at), max(at), *key) for key, at in sorted(spans.items())], CROSSING_ZONE)
