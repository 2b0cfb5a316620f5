"""The ego's start and the autopilot's destination on a road map, as given or drawn by the seed."""

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra

from awsim_py.core.actors import Tier
from awsim_py.core.arrays import Bools, Floats
from awsim_py.core.errors import InputError
from awsim_py.core.randomness import random_stream
from awsim_py.settings.root import Settings
from awsim_py.sim.modes.base import Mode
from awsim_py.traffic.network.graph import LaneGraph
from awsim_py.traffic.network.roads import Survey
from awsim_py.traffic.network.start import Start, find_start, start_at

_KEY = "ego.destination"
_AHEAD_M = 300.0
"""A drawn start has this much road ahead of it, if any lane has."""
_CLEAR_M = 8.0
"""From a drawn place to the ends of its lanelet, so that the whole car stands on it."""
_LEAST_SHARE = 0.25
"""Of the places. A wish that would leave fewer gives way, or most draws would be alike."""


def choose_start(survey: Survey, settings: Settings) -> Start:
    if settings.ego.start != "random":
        return find_start(survey, settings.ego.start)
    lanes = survey.merit >= min(survey.merit.max(), _AHEAD_M)
    return _drawn(survey.graph, lanes[survey.graph.lane_of], settings.seed, "start")


def head_for_destination(mode: Mode, survey: Survey, settings: Settings) -> None:
    graph, wanted = survey.graph, settings.ego.destination
    if wanted is None:
        return
    if wanted == "random":
        pose = mode.ego.status.pose
        x, y, z = pose.position
        metres = _metres_ahead(survey, start_at(graph, x, y, pose.yaw, _KEY, z))
        goal = _drawn(graph, metres >= metres.max() / 2, settings.seed, "destination")
    elif isinstance(wanted, int):
        samples = graph.samples(graph.lanes_of_lanelet(wanted, _KEY)[0])
        goal = _at(graph, (samples.start + samples.stop) // 2)
    else:
        goal = start_at(graph, wanted[0], wanted[1], float(np.radians(wanted[2])), _KEY)
    try:
        mode.head_for(goal)
    except InputError as error:
        raise InputError(f"{_KEY}:{str(error).partition(':')[2]}") from None


def _metres_ahead(survey: Survey, start: Start) -> Floats:
    """(samples,) by the shortest way that needs no lane change. Negative where there is none."""
    graph, lengths = survey.graph, survey.graph.lanes["length"]
    fits = survey.fit(Tier.CAR).edges | (not survey.suits_cars)
    edges = graph.edges[fits & ~survey.closed[graph.edges["target"]]]
    costs = lengths[edges["source"]] + 1e-3
    links = coo_matrix((costs, (edges["source"], edges["target"])), (len(lengths),) * 2)
    metres = dijkstra(links, indices=start.lane)[graph.lane_of] + graph.stations - start.station
    return np.where(np.isfinite(metres), metres, -1.0)


def _drawn(graph: LaneGraph, allowed: Bools, seed: int, name: str) -> Start:
    """At one of the (samples,) that are allowed: outside junctions, as far as the map permits."""
    is_branch = [
        any(len(graph.successors[lane]) > 1 for lane in before)
        or any(len(graph.predecessors[lane]) > 1 for lane in after)
        for before, after in zip(graph.predecessors, graph.successors, strict=True)
    ]
    room = np.minimum(graph.stations, graph.lanes["length"][graph.lane_of] - graph.stations)
    for wish in (room >= _CLEAR_M / 4, ~np.array(is_branch)[graph.lane_of], room >= _CLEAR_M):
        if (allowed & wish).sum() >= _LEAST_SHARE * allowed.sum():
            allowed = allowed & wish
    return _at(graph, int(random_stream(seed, f"ego/{name}").choice(np.flatnonzero(allowed))))


def _at(graph: LaneGraph, sample: int) -> Start:
    yaw, station = float(graph.yaws[sample]), float(graph.stations[sample])
    return Start(graph.points[sample].copy(), yaw, int(graph.lane_of[sample]), station)
