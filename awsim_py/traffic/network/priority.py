"""Who gives way in each conflict zone."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.spatial import cKDTree

from awsim_py.core.arrays import Bools, Floats, Ints, Records
from awsim_py.maps.network import LEVEL_GAP_M, Turn
from awsim_py.traffic.network.graph import NONE, LaneGraph
from awsim_py.traffic.settings import Priority

_RULE_REACH_M = 25.0
"""A rule on an approach lane holds for the lanes that start this far beyond it."""
_ROUNDABOUT_M = 260.0


def keeps_left(graph: LaneGraph) -> bool:
    """Judged by where oncoming lanes lie. A map of one-way roads counts as left, as in AWSIM."""
    plain = np.flatnonzero((graph.lanes["turn"] == Turn.STRAIGHT) & (graph.twins == NONE))
    probes = np.flatnonzero(np.isin(graph.lane_of, plain))
    probes = probes[:: len(probes) // 1000 + 1]
    close = cKDTree(graph.points[probes, :2]).sparse_distance_matrix(
        graph.index, 12.0, output_type="ndarray"
    )
    close = close[np.cos(graph.yaws[close["j"]] - graph.yaws[probes[close["i"]]]) < -0.95]
    own = probes[close["i"]]
    offsets = graph.points[close["j"]] - graph.points[own]
    nearest_first = np.argsort(np.linalg.norm(offsets, axis=1), kind="stable")
    rows = nearest_first[np.abs(offsets[nearest_first, 2]) < LEVEL_GAP_M]
    rows = rows[np.unique(own[rows], return_index=True)[1]]
    (x, y, _), yaws = offsets[rows].T, graph.yaws[own[rows]]
    return bool(np.sign(x * np.sin(yaws) - y * np.cos(yaws)).sum() >= 0)


def find_yielding(
    graph: LaneGraph, zones: Records, on_ring: Bools, keep_left: bool, overrides: Sequence[Priority]
) -> Bools:
    """(zones,) whether the zone's own lane gives way. The first rule that decides applies."""
    own, other = zones["lane"], zones["other_lane"]
    network = graph.network
    chosen = [
        (
            graph.lanes_of_lanelet(rule.lanelet, "traffic.priorities"),
            graph.lanes_of_lanelet(lanelet, "traffic.priorities"),
        )
        for rule in overrides
        for lanelet in rule.yields_to
    ]
    mapped = [(rule.yielding, rule.priority) for rule in network.rights_of_way]
    onward = [(_onward(graph, yielding), _onward(graph, priority)) for yielding, priority in mapped]
    stopping = _onward(graph, [lane for sign in network.stop_signs for lane in sign.lanes])
    is_stopping = np.isin(np.arange(len(graph.lanes)), stopping)
    approach, turn = _movements(graph)
    across = Turn.RIGHT if keep_left else Turn.LEFT
    turn_rank = np.select([turn == across, turn != Turn.STRAIGHT], [2, 1], 0)
    limits = np.array([lane.speed_limit for lane in graph.sources])
    # Positive where the other lane comes from the right.
    from_right = np.sin(approach[other] - approach[own]).round(1)

    def higher(values: Floats | Ints | Bools) -> Floats:
        return np.asarray(np.sign(values[own].astype(float) - values[other]))

    verdicts = [
        _by_pairs(graph, zones, chosen),
        _by_pairs(graph, zones, mapped),
        _by_pairs(graph, zones, onward),
        higher(is_stopping),
        higher(~on_ring),
        higher(turn_rank),
        higher(-limits),
        np.sign(-from_right if keep_left else from_right),
    ]
    is_fork = (zones["alignment"] > 0.5) & (zones["start"] <= 0) & (zones["other_start"] <= 0)
    is_fork &= (
        np.linalg.norm(
            graph.points[graph.lanes["first"][own]] - graph.points[graph.lanes["first"][other]],
            axis=1,
        )
        < 0.1
    )
    return np.asarray((np.select([verdict != 0 for verdict in verdicts], verdicts) > 0) & ~is_fork)


def _onward(graph: LaneGraph, lanes: Sequence[int]) -> list[int]:
    return [*lanes, *graph.downstream(lanes, _RULE_REACH_M)]


def _by_pairs(
    graph: LaneGraph, zones: Records, rules: Iterable[tuple[Sequence[int], Sequence[int]]]
) -> Floats:
    """1 where the rules make the own lane yield, -1 where the other, 0 where neither or both."""
    count = len(graph.lanes)
    pairs = [
        low * count + high for yielding, priority in rules for low in yielding for high in priority
    ]
    own, other = zones["lane"].astype(int), zones["other_lane"].astype(int)
    yields, is_yielded_to = np.isin(own * count + other, pairs), np.isin(other * count + own, pairs)
    return np.asarray(yields.astype(float) - is_yielded_to)


def _movements(graph: LaneGraph) -> tuple[Floats, Ints]:
    """Each lane's heading on entering its junction, and its turn. Maps cut a turn into pieces."""
    approach, turn = graph.yaws[graph.lanes["first"]], graph.lanes["turn"].copy()
    for lane in range(len(graph.lanes)):
        piece, covered = lane, 0.0
        while (
            len(before := graph.predecessors[piece]) == 1 and len(graph.successors[before[0]]) == 1
        ):
            piece = before[0]
            covered += max(graph.lengths[piece], 0.3)
            if covered > _RULE_REACH_M:
                break
            approach[lane] = graph.yaws[graph.lanes["first"][piece]]
            turn[lane] = turn[lane] or graph.lanes["turn"][piece]
    return approach, turn


def roundabout_lanes(graph: LaneGraph, keep_left: bool) -> Bools:
    """Lanes of short, round loops that circle the way traffic does."""
    on_ring = np.zeros(len(graph.lanes), bool)
    for merge, before in enumerate(graph.predecessors):
        if len(before) < 2 or on_ring[merge]:
            continue
        distances = graph.downstream([merge], _ROUNDABOUT_M)
        if merge not in distances:
            continue
        ring = [merge]
        while distances[ring[-1]] > 0 and len(ring) <= len(distances):
            reached = [lane for lane in graph.predecessors[ring[-1]] if lane in distances]
            ring.append(min(reached, key=lambda lane: distances[lane] + graph.lengths[lane]))
        points = np.concatenate([graph.points[graph.samples(lane), :2] for lane in ring[::-1]])
        points -= points.mean(axis=0)
        radii = np.linalg.norm(points, axis=1)
        clockwise = (points[:-1, 0] * points[1:, 1] - points[:-1, 1] * points[1:, 0]).sum() < 0
        if radii.std() < 0.09 * radii.mean() and clockwise == keep_left:
            on_ring[ring] = True
    return on_ring
