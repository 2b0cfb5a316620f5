"""Where on each lane a traffic light or a stop sign stops vehicles."""

import numpy as np
import shapely

from awsim_py.core.arrays import Records
from awsim_py.maps import polyline
from awsim_py.maps.network import Line, Turn
from awsim_py.traffic.network.graph import LaneGraph

STOP_SIGN = -1

CONTROL = np.dtype(
    [
        ("station", "f8"),  # may lie before or beyond the lane
        ("lane", "i4"),
        ("light", "i4"),  # an index into the network's traffic lights, or STOP_SIGN
    ],
    align=True,
)

_JUNCTION_LANE_M = 50.0
CONTROL_REACH_M = 15.0
"""How far before or beyond its lane a stop line can lie."""


def find_controls(graph: LaneGraph) -> Records:
    """CONTROL rows, sorted by lane and station."""
    network = graph.network
    rules = [
        (index, light.lanes, light.stop_line) for index, light in enumerate(network.traffic_lights)
    ]
    rules += [(STOP_SIGN, sign.lanes, sign.stop_line) for sign in network.stop_signs]
    rows = []
    for light, lanes, line in rules:
        places = {lane: _place(graph, lane, line) for lane in lanes}
        for lane, station in places.items():
            # A light that both an approach and its junction lanes cite stops vehicles once.
            is_repeated = (line is None or station < 0) and any(
                before in places for before in graph.predecessors[lane]
            )
            is_backwards = graph.twins[lane] in places and station < graph.lengths[lane] / 2
            if not is_repeated and not is_backwards:
                rows.append((station, lane, light))
    controls = np.array(rows, CONTROL)
    return controls[np.lexsort((controls["station"], controls["lane"]))]


def _place(graph: LaneGraph, lane: int, line: Line | None) -> float:
    """Without a line: the start of a lane within a junction, else the end of the approach."""
    length = graph.lengths[lane]
    if line is None:
        is_branch = any(len(graph.successors[before]) > 1 for before in graph.predecessors[lane])
        is_turn = graph.lanes["turn"][lane] != Turn.STRAIGHT
        leads_to_fork = len(graph.successors[lane]) > 1
        return (
            0.0
            if is_turn or (is_branch and length < _JUNCTION_LANE_M and not leads_to_fork)
            else length
        )
    centre, yaws = graph.points[graph.samples(lane)], graph.yaws[graph.samples(lane)]
    before, beyond = (
        CONTROL_REACH_M * np.array([np.cos(yaw), np.sin(yaw), 0]) for yaw in yaws[[0, -1]]
    )
    extended = np.vstack([centre[0] - before, centre, centre[-1] + beyond])
    marks = polyline.resampled(line.points, 0.25)
    # Projecting is slow, so only the marks that tie for the nearest are tried.
    away = shapely.distance(shapely.linestrings(extended), shapely.points(marks))
    marks = marks[away < away.min() + 1e-6]
    station, _ = min(
        (polyline.project(extended, mark) for mark in marks), key=lambda found: abs(found[1])
    )
    return station - CONTROL_REACH_M
