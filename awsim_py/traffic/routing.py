"""Which way vehicles go at a fork, and how fast each part of a lane may be driven."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from awsim_py.arrays import Bools, Floats, Ints
from awsim_py.maps.network import CENTRE_SPACING_M
from awsim_py.traffic.graph import NONE, LaneGraph

LATERAL_ACCELERATION = 1.8
"""m/s² on a bend."""
PLANNED_BRAKING = 1.1
"""m/s² before a bend or a lower limit."""
_DEAD_END_ODDS = 0.5
_LONGEST_TWO_WAY_M = 150.0


def components(node_count: int, sources: Ints, targets: Ints, connection: str = "weak") -> Ints:
    """(node_count,) the number of each node's connected component."""
    matrix = coo_matrix((np.ones(len(sources), bool), (sources, targets)), (node_count, node_count))
    return np.asarray(connected_components(matrix, connection=connection)[1])


def road_ahead(graph: LaneGraph, edges: Bools) -> Floats:
    """(lanes,) m of the longest drive from each lane's start; inf if it leads to a loop."""
    ahead = np.full(len(graph.lanes), np.inf)
    longest = np.zeros(len(graph.lanes))
    before: list[list[int]] = [[] for _ in graph.lanes]
    for source, target in graph.edges[edges][["source", "target"]].tolist():
        before[target].append(source)
    unresolved = np.bincount(graph.edges["source"][edges], minlength=len(graph.lanes))
    resolved = np.flatnonzero(unresolved == 0).tolist()
    while resolved:
        lane = resolved.pop()
        ahead[lane] = graph.lengths[lane] + longest[lane]
        for source in before[lane]:
            longest[source] = max(longest[source], ahead[lane])
            unresolved[source] -= 1
            if not unresolved[source]:
                resolved.append(source)
    return ahead


def wandering_weights(graph: LaneGraph, edges: Bools, ahead: Floats) -> Floats:
    """(edges,) odds for NPCs, which now and then take a road out of the map."""
    return edges * np.where(np.isinf(ahead[graph.edges["target"]]), 1, _DEAD_END_ODDS)


def lasting_weights(graph: LaneGraph, merit: Floats) -> Floats:
    """(edges,) odds for the autopilot, which takes only the successors of the highest merit."""
    offered = merit[graph.edges["target"]]
    best = np.zeros(len(graph.lanes))
    np.maximum.at(best, graph.edges["source"], offered)
    return np.asarray(offered >= 0.9 * best[graph.edges["source"]], float)


def closed_directions(graph: LaneGraph) -> Bools:
    """(lanes,) the directions given up to make long two-way single lanes into a one-way system.

    Vehicles take turns on a short one. On a long one they would wait for minutes.
    """
    twins = graph.twins
    two_way = twins != NONE
    joins = graph.edges[two_way[graph.edges["source"]] & two_way[graph.edges["target"]]]
    sources = np.r_[joins["source"], np.flatnonzero(two_way)]
    targets = np.r_[joins["target"], twins[two_way]]
    stretch = components(len(twins), sources, targets)
    too_long = two_way & (
        np.bincount(stretch, graph.lanes["length"])[stretch] / 2 > _LONGEST_TWO_WAY_M
    )
    closed, decided = np.zeros(len(twins), bool), ~too_long
    # Depth first, so that each direction that is kept leads on into another.
    stack = np.flatnonzero(too_long)[::-1].tolist()
    while stack:
        lane = stack.pop()
        if not decided[lane]:
            decided[lane] = decided[twins[lane]] = closed[twins[lane]] = True
            stack += graph.successors[lane]
    return closed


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
