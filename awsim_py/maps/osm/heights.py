"""Heights for roads that pass over one another. OpenStreetMap says only which is on top.

They solve a linear programme: as near to level ground as the clearances and the grades allow.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely
from scipy import sparse
from scipy.optimize import linprog
from scipy.spatial import cKDTree

from awsim_py.core.arrays import Floats
from awsim_py.maps.lanelet2.osm import Way
from awsim_py.maps.osm.extract import Extract, layer, xy

CLEARANCE_M = 6.0
_GRADE, _GRADE_AT_JUNCTIONS, _JUNCTION_M = 0.06, 0.01, 12.0
_SPACING_M, _RAMP_M = 8.0, 350.0
_BESIDE_M, _ALONG_M = 14.0, 60.0
"""The clearance holds this near to the other way, as far as this from where they cross."""
_DIG_COST, _CLIMB_COST, _TOO_STEEP_COST, _TOO_LOW_COST = 10.0, 8.0, 300.0, 3000.0
"""For a metre, where raising one node by a metre costs 1."""


class _Overpass(NamedTuple):
    upper: int
    lower: int
    """Indices into the roads."""
    point: complex


def with_heights(extract: Extract) -> tuple[list[Way], dict[int, float]]:
    """The roads, with more nodes near overpasses, and the height in metres of the nodes there."""
    overpasses = list(_overpasses(extract))
    if not overpasses:
        return extract.roads, {}
    places = shapely.STRtree([shapely.Point(xy(overpass.point)) for overpass in overpasses])
    roads = [_densified(extract, way, places) for way in extract.roads]
    nodes = list(dict.fromkeys(node for way in roads for node in way.nodes))
    column = {node: index for index, node in enumerate(nodes)}
    plan = np.array([xy(extract.points[node]) for node in nodes])
    segments = [
        [column[node] for node in pair] for w in roads for pair in itertools.pairwise(w.nodes)
    ]
    gaps = [
        (column[above], column[below])
        for overpass in overpasses
        for above, below in _stacked_nodes(extract, roads, overpass)
    ]
    is_free = np.zeros(len(nodes), bool)
    is_free[places.query(shapely.points(plan), "dwithin", _RAMP_M)[0]] = True
    rises = _most_rises(plan, segments)
    slopes, stacks = _differences(segments, len(nodes)), _differences(gaps, len(nodes))
    heights = _solve(slopes[:, is_free], stacks[:, is_free], rises)
    return roads, dict(zip(np.array(nodes)[is_free].tolist(), heights.tolist(), strict=True))


def _overpasses(extract: Extract) -> Iterator[_Overpass]:
    roads, layers = extract.roads, [layer(way.tags) for way in extract.roads]
    lines = [extract.line(way.nodes) for way in roads]
    for upper, lower in shapely.STRtree(lines).query(lines, "intersects").T.tolist():
        if layers[upper] > layers[lower]:
            shared = {extract.points[n] for n in {*roads[upper].nodes} & {*roads[lower].nodes}}
            for x, y in shapely.get_coordinates(lines[upper].intersection(lines[lower])).tolist():
                if complex(x, y) not in shared:
                    yield _Overpass(upper, lower, complex(x, y))


def _densified(extract: Extract, way: Way, places: shapely.STRtree) -> Way:
    if not len(places.query(extract.line(way.nodes), "dwithin", _RAMP_M)):
        return way
    nodes = [way.nodes[0]]
    for pair in itertools.pairwise(way.nodes):
        start, end = (extract.points[node] for node in pair)
        count = math.ceil(abs(end - start) / _SPACING_M)
        nodes += [extract.add_node(start + (end - start) * k / count) for k in range(1, count)]
        nodes.append(pair[1])
    return way._replace(nodes=tuple(nodes))


def _stacked_nodes(
    extract: Extract, roads: list[Way], overpass: _Overpass
) -> Iterator[tuple[int, ...]]:
    upper, lower = roads[overpass.upper], roads[overpass.lower]

    def near(way: Way, other: Way) -> list[int]:
        line = extract.line(other.nodes)
        return [
            node
            for node in way.nodes
            if abs(extract.points[node] - overpass.point) < _ALONG_M
            and node not in other.nodes
            and line.dwithin(shapely.Point(xy(extract.points[node])), _BESIDE_M)
        ]

    return itertools.product(near(upper, lower), near(lower, upper))


def _most_rises(plan: Floats, segments: list[list[int]]) -> Floats:
    """(segments,) m. Junctions stay nearly level, as their lanes overlap."""
    arms = Counter(node for segment in segments for node in segment)
    junctions = cKDTree(plan[[node for node, count in arms.items() if count > 2]])
    starts, ends = plan[segments].transpose(1, 0, 2)
    is_level = junctions.query((starts + ends) / 2)[0] < _JUNCTION_M
    lengths = np.linalg.norm(ends - starts, axis=1)
    return np.asarray(lengths * np.where(is_level, _GRADE_AT_JUNCTIONS, _GRADE))


def _differences(pairs: list[list[int]] | list[tuple[int, int]], count: int) -> sparse.csc_array:
    """(pairs, nodes): times the heights, it gives each pair's first less its second."""
    rows = np.arange(len(pairs)).repeat(2)
    entries = np.tile([1.0, -1.0], len(pairs)), (rows, np.array(pairs, int).ravel())
    return sparse.csc_array(entries, shape=(len(pairs), count))


def _solve(slopes: sparse.csc_array, gaps: sparse.csc_array, rises: Floats) -> Floats:
    """All unknowns are positive: up and down for each node; for each segment a rise and a fall
    within its grade and beyond it; and for each gap, what it falls short of the clearance by."""
    is_used = np.asarray(abs(slopes).sum(axis=1)).ravel() > 0
    slopes, rises = slopes[is_used], rises[is_used]
    (segments, nodes), count = slopes.shape, gaps.shape[0]
    each, steps = sparse.identity(segments), 4 * segments
    sizes = [nodes, nodes, 2 * segments, 2 * segments, count]
    most = np.full(sum(sizes), np.inf)
    most[2 * nodes :][: 2 * segments] = np.tile(rises, 2)
    found = linprog(
        np.repeat([1, _DIG_COST, _CLIMB_COST, _TOO_STEEP_COST, _TOO_LOW_COST], sizes),
        sparse.hstack([-gaps, gaps, sparse.csc_array((count, steps)), -sparse.identity(count)]),
        np.full(count, -CLEARANCE_M),
        sparse.hstack([slopes, -slopes, *[each, -each] * 2, sparse.csc_array((segments, count))]),
        np.zeros(segments),
        np.column_stack([np.zeros_like(most), most]),
    )
    return np.asarray(found.x[:nodes] - found.x[nodes : 2 * nodes])
