"""How a long stretch of two-way lanelets is driven.

On a short one vehicles take turns. On a long one they pass each other where it is wide, each on
its own half. Where it is narrow it is a *single track*, on which convoys take turns.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra

from awsim_py.core.arrays import Bools, Floats, Ints
from awsim_py.maps import polyline
from awsim_py.maps.network import CENTRE_SPACING_M, Strip
from awsim_py.traffic.network.controls import find_controls
from awsim_py.traffic.network.graph import NONE, LaneGraph
from awsim_py.traffic.network.routing import components

LONG_M = 150.0
PASSING_WIDTH_M = 4.8
"""Two cars pass each other on a road this wide."""
MOST_TRACK_LANELETS = 150
"""A vehicle's route must hold a whole single track, and the junction beyond it."""
_LONGEST_PINCH_M = 50.0
"""A wide lanelet may be narrower for this much of its length."""
_TAPER_M = 12.0
"""Within this distance vehicles move between the middle of a lanelet and their own half."""
_JUNCTION_M = 30.0
"""Two single tracks closer than this have no room to wait between them."""


def wide_lanes(graph: LaneGraph) -> Bools:
    """(lanes,) those of long stretches on which vehicles can pass each other."""
    is_narrow = 2 * graph.half_widths < PASSING_WIDTH_M
    narrow_m = np.add.reduceat(is_narrow * CENTRE_SPACING_M, graph.lanes["first"])
    is_wide = narrow_m <= np.minimum(graph.lanes["length"] / 2, _LONGEST_PINCH_M)
    # Both directions must agree, however their samples fall.
    return np.asarray(_in_long_stretch(graph, graph.twins != NONE) & is_wide & is_wide[graph.twins])


def halved(graph: LaneGraph, wide: Bools, keep_left: bool) -> LaneGraph:
    """The same lanes, each `wide` one cut down to its own half. Those next to them taper."""
    count = len(graph.lanes)
    # Row 0 has the seam at which each lane starts, and row 1 that at which it ends.
    seams = components(2 * count, graph.edges["source"] + count, graph.edges["target"])
    seams = seams.reshape(2, count)
    narrow = (graph.twins != NONE) & ~wide
    from_wide, from_narrow = (_distances(graph, seams, lanes) for lanes in (wide, narrow))
    sources = list(graph.sources)
    for lane in np.flatnonzero(~narrow & (from_wide.min(axis=0) < _TAPER_M)).tolist():
        strip = sources[lane].strip
        along = polyline.stations(sum(strip.rungs, np.zeros(3)) / 2)
        to_ends = np.array([along, along[-1] - along])
        to_wide = 0.0 if wide[lane] else (from_wide[:, lane, None] + to_ends).min(axis=0)
        to_narrow = (from_narrow[:, lane, None] + to_ends).min(axis=0)
        done = np.clip(np.minimum(to_narrow, _TAPER_M - to_wide) / _TAPER_M, 0, 1)
        shares = done**2 * (3 - 2 * done) / 2
        sources[lane] = replace(sources[lane], strip=_cut(strip, shares, keep_left))
    return LaneGraph(graph.network, sources)


def single_tracks(graph: LaneGraph, wide: Bools) -> tuple[Ints, Bools]:
    """(lanes,) the number of each lane's single track or NONE, and the directions that are closed.

    A vehicle claims all of its way along a single track before it enters. Where it cannot, two
    would meet head-on, so that track is a one-way system.
    """
    narrow = (graph.twins != NONE) & ~wide
    is_long = _in_long_stretch(graph, narrow)
    if not is_long.any():
        return np.full(len(narrow), NONE), is_long
    lanes = np.flatnonzero(narrow).tolist()
    pairs = [(a, b) for a in lanes for b in graph.downstream([a], _JUNCTION_M) if narrow[b]]
    sources, targets = np.array(pairs, int).reshape(-1, 2).T
    track = components(len(narrow), np.r_[sources, lanes], np.r_[targets, graph.twins[lanes]])
    loop = components(len(narrow), sources, targets, "strong")
    is_endless = np.isin(track, track[sources[loop[sources] == loop[targets]]])
    # A stop line ends a claim. At a track's way out that is harmless.
    stopping = find_controls(graph)["lane"]
    is_split = np.isin(track, track[np.intersect1d(stopping, sources)])
    is_too_long = np.bincount(track)[track] > 2 * MOST_TRACK_LANELETS
    is_one_way = is_long & (is_endless | is_split | is_too_long)
    return np.where(is_long & ~is_one_way, track, NONE), _closed_directions(graph, is_one_way)


def _in_long_stretch(graph: LaneGraph, lanes: Bools) -> Bools:
    """Those of some two-way lanes that join up to more than LONG_M."""
    joins = graph.edges[lanes[graph.edges["source"]] & lanes[graph.edges["target"]]]
    sources = np.r_[joins["source"], np.flatnonzero(lanes)]
    stretch = components(len(lanes), sources, np.r_[joins["target"], graph.twins[lanes]])
    return np.asarray(lanes & (np.bincount(stretch, graph.lanes["length"])[stretch] / 2 > LONG_M))


def _distances(graph: LaneGraph, seams: Ints, lanes: Bools) -> Floats:
    """(2, lanes) m from each lane's start and end to the nearest of `lanes`, either way."""
    if not lanes.any():
        return np.full(seams.shape, np.inf)
    # A matrix would add up the lengths of two lanes between the same seams.
    shortest_first = np.argsort(graph.lengths, kind="stable")
    rows = shortest_first[np.unique(seams[:, shortest_first], axis=1, return_index=True)[1]]
    roads = coo_matrix((graph.lanes["length"][rows], seams[:, rows]), (seams.max() + 1,) * 2)
    found = dijkstra(roads, directed=False, indices=np.unique(seams[:, lanes]), min_only=True)
    return np.asarray(found[seams])


def _cut(strip: Strip, shares: Floats, keep_left: bool) -> Strip:
    """Less a share of each rung, on the side of the oncoming traffic."""
    left, right = strip.rungs
    spare = 1 - PASSING_WIDTH_M / 2 / np.maximum(np.linalg.norm(right - left, axis=1), 1e-9)
    cut = np.minimum(shares, spare.clip(0))[:, None] * (right - left)
    if keep_left:
        return replace(strip, right=replace(strip.right, points=right - cut))
    return replace(strip, left=replace(strip.left, points=left + cut))


def _closed_directions(graph: LaneGraph, lanes: Bools) -> Bools:
    """One direction of each of these two-way lanes."""
    twins, closed, decided = graph.twins, np.zeros(len(lanes), bool), ~lanes
    # Depth first, so that each direction that is kept leads on into another.
    stack = np.flatnonzero(lanes)[::-1].tolist()
    while stack:
        lane = stack.pop()
        if not decided[lane]:
            decided[lane] = decided[twins[lane]] = closed[twins[lane]] = True
            stack += graph.successors[lane]
    return closed
