"""Which way vehicles go at a fork, and how fast each part of a lane may be driven."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from awsim_py.core.arrays import Bools, Floats, Ints
from awsim_py.maps.network import CENTRE_SPACING_M
from awsim_py.traffic.network.graph import LaneGraph

LATERAL_ACCELERATION = 2.3
"""m/s² on a bend."""
PLANNED_BRAKING = 1.6
"""m/s² before a bend or a lower limit."""
_DEAD_END_ODDS = 0.5


def components(node_count: int, sources: Ints, targets: Ints, connection: str = "weak") -> Ints:
    """(node_count,) the number of each node's connected component."""
    matrix = coo_matrix((np.ones(len(sources), bool), (sources, targets)), (node_count, node_count))
    return np.asarray(connected_components(matrix, connection=connection)[1])


def road_ahead(graph: LaneGraph, edges: Bools, least_loop_m: float = 0.0) -> Floats:
    """(lanes,) m of the longest drive from each lane's start; inf if it leads to a loop.

    A shorter loop than `least_loop_m` that has a way out adds nothing to a drive.
    """
    sources, targets = graph.edges["source"][edges], graph.edges["target"][edges]
    count = len(graph.lanes)
    loop = components(count, sources, targets, "strong")
    is_short = np.bincount(loop, graph.lanes["length"])[loop] < least_loop_m
    is_short &= np.isin(loop, loop[sources][loop[sources] != loop[targets]])
    # Such a loop counts as one place, under the index of its first.
    whole = np.where(is_short, np.unique(loop, return_index=True)[1][loop], np.arange(count))
    is_within = is_short[sources] & (loop[sources] == loop[targets])
    sources, targets = whole[sources[~is_within]], whole[targets[~is_within]]
    lengths = np.where(is_short & (np.bincount(loop)[loop] > 1), 0.0, graph.lanes["length"])

    ahead, longest = np.full(count, np.inf), np.zeros(count)
    before: list[list[int]] = [[] for _ in graph.lanes]
    for source, target in zip(sources.tolist(), targets.tolist(), strict=True):
        before[target].append(source)
    unresolved = np.bincount(sources, minlength=count)
    resolved = np.flatnonzero(unresolved == 0).tolist()
    while resolved:
        lane = resolved.pop()
        ahead[lane] = lengths[lane] + longest[lane]
        for source in before[lane]:
            longest[source] = max(longest[source], ahead[lane])
            unresolved[source] -= 1
            if not unresolved[source]:
                resolved.append(source)
    return np.asarray(ahead[whole])


def wandering_weights(graph: LaneGraph, edges: Bools, ahead: Floats) -> Floats:
    """(edges,) odds for NPCs, which now and then take a road out of the map."""
    return edges * np.where(np.isinf(ahead[graph.edges["target"]]), 1, _DEAD_END_ODDS)


def lasting_weights(graph: LaneGraph, merit: Floats) -> Floats:
    """(edges,) odds for the autopilot, which takes only the successors of the highest merit."""
    offered = merit[graph.edges["target"]]
    best = np.zeros(len(graph.lanes))
    np.maximum.at(best, graph.edges["source"], offered)
    return np.asarray(offered >= 0.9 * best[graph.edges["source"]], float)


def speed_profile(graph: LaneGraph) -> tuple[Floats, Floats]:
    """m/s at each sample and at each edge, for the limit and the bends within that lane."""
    speeds = np.empty(len(graph.points))
    reach = 3
    for index, lane in enumerate(graph.sources):
        rows = graph.samples(index)
        yaws, stations = np.pad(graph.yaws[rows], reach, "edge"), graph.stations[rows]
        allowed = np.minimum(
            _bend_speed(yaws[2 * reach :] - yaws[: -2 * reach], reach), lane.speed_limit
        )
        energy = allowed**2 + 2 * PLANNED_BRAKING * stations
        speeds[rows] = np.sqrt(
            np.minimum.accumulate(energy[::-1])[::-1] - 2 * PLANNED_BRAKING * stations
        )
    source, target = graph.edges["source"], graph.edges["target"]
    margin = np.full(len(source), reach * CENTRE_SPACING_M)
    before = graph.yaws[graph.sample_at(source, graph.lanes["length"][source] - margin)]
    turn = np.angle(np.exp(1j * (graph.yaws[graph.sample_at(target, margin)] - before)))
    return speeds, np.minimum(_bend_speed(turn, reach), speeds[graph.lanes["first"][target]])


def _bend_speed(turn: Floats, reach: int) -> Floats:
    """For a turn in rad over `reach` samples either side. A map's small kinks are not bends."""
    curvature = np.maximum(np.abs(turn) - 0.02, 1e-6) / (2 * reach * CENTRE_SPACING_M)
    return np.sqrt(LATERAL_ACCELERATION / curvature)
