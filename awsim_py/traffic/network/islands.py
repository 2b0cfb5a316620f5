"""Which footpaths lead nowhere. People on them would walk in circles, or pace up and down."""

import math

import numpy as np
import shapely
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

from awsim_py.core.arrays import Bools, Floats, Ints
from awsim_py.traffic.network.routing import components

_LEAST_BLOCK_M, _LARGEST_ROUNDABOUT_M = 150.0, 300.0
"""Perimeters."""
_LEAST_BLOCK_WIDTH_M = 8.0
_SHORTEST_WALK_NODES = 40


def on_islands(road: shapely.Geometry, points: Floats) -> Bools:
    """(n,) whether each point is on a median, a splitter or the middle of a roundabout."""
    holes = [shapely.Polygon(ring) for part in shapely.get_parts(road) for ring in part.interiors]
    islands = shapely.MultiPolygon([hole for hole in holes if _is_island(hole)])
    return np.asarray(shapely.contains_xy(islands, points[:, 0], points[:, 1]))


def _is_island(hole: shapely.Polygon) -> bool:
    is_round = 4 * math.pi * hole.area > 0.9 * hole.length**2
    is_small = hole.length < (_LARGEST_ROUNDABOUT_M if is_round else _LEAST_BLOCK_M)
    return bool(is_small or 2 * hole.area / hole.length < _LEAST_BLOCK_WIDTH_M)


def useful_links(pairs: Ints, is_island: Bools, exposed: Bools) -> Ints:
    """Those of (n, 2) linked nodes that lead somewhere. `exposed` nodes are on the road."""
    count, is_island = len(exposed), is_island & ~exposed
    pairs = np.unique(np.sort(pairs, axis=1), axis=0)
    within = is_island[pairs].all(axis=1)
    pairs = np.vstack([pairs[~within], _ways_across(pairs[within], pairs[~within], count)])
    network = components(count, pairs[:, 0], pairs[:, 1])
    sizes = np.bincount(network, ~is_island)
    # A map of nothing but scraps keeps its longest.
    is_long = sizes >= np.clip(sizes.max(), 1, _SHORTEST_WALK_NODES)
    is_kept = is_long | (np.bincount(network, exposed) > 0)
    return np.asarray(pairs[is_kept[network[pairs[:, 0]]]])


def _ways_across(within: Ints, others: Ints, count: int) -> Ints:
    """The links within islands that lead from one way off an island to another."""
    is_way_off = np.isin(np.arange(count), others)
    links = coo_matrix((np.ones(len(within)), tuple(within.T)), (count, count))
    away = dijkstra(links, directed=False, indices=np.flatnonzero(is_way_off), min_only=True)
    # The tree opens each loop where it is furthest from any way off.
    links.data += np.minimum(away, count)[within].sum(axis=1)
    kept = np.column_stack(minimum_spanning_tree(links).nonzero())
    while (is_end := (np.bincount(kept.ravel(), minlength=count) == 1) & ~is_way_off).any():
        kept = kept[~is_end[kept].any(axis=1)]
    return kept
