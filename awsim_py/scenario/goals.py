"""The goal that Autoware is given."""

from typing import Literal

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra

from awsim_py.core.actors import Tier
from awsim_py.core.arrays import Bools, Floats
from awsim_py.core.errors import InputError
from awsim_py.maps.network import Turn
from awsim_py.traffic.network.graph import NONE, LaneGraph
from awsim_py.traffic.network.roads import Survey
from awsim_py.traffic.network.start import Start, start_at

AUTO_ROUTE_M = 350.0
_KEY = "ego.goal"
_CLEAR_M = 6.0
"""From a chosen goal to the ends of its lanelet, so that the whole car stands on it."""
_LANE_CHANGE_M = 10.0
"""What Lanelet2's router counts for one."""


def find_goal(
    survey: Survey, start: Start, wanted: int | tuple[float, float, float] | Literal["auto"]
) -> Start:
    """`wanted` is a lanelet id, which means its middle; or x, y and yaw in degrees; or `auto`."""
    graph = survey.graph
    if wanted == "auto":
        return _at_sample(graph, _sample_ahead(survey, start))
    if isinstance(wanted, int):
        samples = graph.samples(graph.lanes_of_lanelet(wanted, _KEY)[0])
        return _at_sample(graph, (samples.start + samples.stop) // 2)
    goal = start_at(graph, wanted[0], wanted[1], float(np.radians(wanted[2])), _KEY)
    if not goal.is_in_lane:
        raise InputError(f"{_KEY}: it is off the lanes or against them. Point it along a lane.")
    return goal


def _sample_ahead(survey: Survey, start: Start) -> int:
    """Outside junctions, by a shortest route that needs no lane change, as Core makes none."""
    graph = survey.graph
    # Autoware knows nothing of the gaps that we bridge.
    is_mapped = np.array(
        [
            target in graph.sources[source].successors
            for source, target in graph.edges[["source", "target"]].tolist()
        ],
        bool,
    )
    is_drivable = is_mapped & (survey.fit(Tier.CAR).edges | (not survey.suits_cars))
    is_drivable &= ~np.array([lane.reverse for lane in graph.sources])[graph.edges["target"]]
    in_lane = _metres_from(graph, start.lane, is_drivable, changes_lanes=False)
    shortest = _metres_from(graph, start.lane, is_mapped, changes_lanes=True)
    is_branch = [
        any(len(graph.successors[lane]) > 1 for lane in before) for before in graph.predecessors
    ]
    suits = np.isfinite(in_lane) & (in_lane <= shortest + 1e-6) & ~np.array(is_branch)
    suits &= graph.lanes["turn"] == Turn.STRAIGHT
    metres = in_lane[graph.lane_of] + graph.stations - start.station
    room = np.minimum(graph.stations, graph.lanes["length"][graph.lane_of] - graph.stations)
    samples = np.flatnonzero(suits[graph.lane_of] & (room >= _CLEAR_M) & (metres > 2 * _CLEAR_M))
    if not samples.size:
        raise InputError(
            f"{_KEY}: no road that suits a goal lies ahead of the ego. Give a lanelet id or "
            "X,Y,YAW_DEG, or start elsewhere."
        )
    return int(samples[np.abs(metres[samples] - AUTO_ROUTE_M).argmin()])


def _metres_from(graph: LaneGraph, lane: int, edges: Bools, changes_lanes: bool) -> Floats:
    """(lanes,) from the start of `lane` to the start of each."""
    sources, targets = graph.edges["source"][edges], graph.edges["target"][edges]
    lanes, sides = np.nonzero((graph.lanes["neighbours"] != NONE) & changes_lanes)
    costs = np.r_[graph.lanes["length"][sources] + 1e-3, np.full(len(lanes), _LANE_CHANGE_M)]
    ends = np.r_[sources, lanes], np.r_[targets, graph.lanes["neighbours"][lanes, sides]]
    return np.asarray(dijkstra(coo_matrix((costs, ends), (len(graph.lanes),) * 2), indices=lane))


def _at_sample(graph: LaneGraph, sample: int) -> Start:
    return Start(
        graph.points[sample],
        float(graph.yaws[sample]),
        int(graph.lane_of[sample]),
        float(graph.stations[sample]),
    )
