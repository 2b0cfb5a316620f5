"""Where on the lanes the ego starts."""

from dataclasses import dataclass

import numpy as np

from awsim_py.core.actors import Tier
from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.maps import polyline
from awsim_py.traffic.network.graph import LaneGraph
from awsim_py.traffic.network.roads import Survey
from awsim_py.traffic.network.routing import components

FURTHEST_FROM_LANE_M = 30.0


@dataclass(frozen=True)
class Start:
    position: Floats
    """(3,) m, map frame: `base_link`."""
    yaw: float
    lane: int
    station: float
    """Of `base_link` on that lane."""
    is_in_lane: bool = True


def find_start(survey: Survey, wanted: int | tuple[float, float, float] | None) -> Start:
    """`wanted` is a lanelet id, or x, y and yaw in degrees, or None for the map's best place."""
    graph = survey.graph
    if wanted is None:
        return _default_start(survey)
    if isinstance(wanted, int):
        return _on_lane(graph, graph.lanes_of_lanelet(wanted, "ego.start")[0])
    return start_at(graph, wanted[0], wanted[1], float(np.radians(wanted[2])), "ego.start")


def _default_start(survey: Survey) -> Start:
    """On the longest plain lane of the largest loop or, with no loop, before the longest drive."""
    graph = survey.graph
    lengths, best = graph.lanes["length"], survey.merit >= survey.merit.max()
    edges = graph.edges[best[graph.edges["source"]] & best[graph.edges["target"]]]
    if survey.suits_cars:
        edges = edges[np.isin(edges, graph.edges[survey.fit(Tier.CAR).edges])]
    loop = components(len(lengths), edges["source"], edges["target"], "strong")
    in_loop = np.isin(loop, loop[edges["source"]][loop[edges["source"]] == loop[edges["target"]]])
    size = np.bincount(loop, lengths)[loop] * in_loop
    is_plain = graph.lanes["turn"] == 0
    lane = int(np.lexsort((lengths.round(1), is_plain, size, best))[-1])
    return _on_lane(graph, lane)


def start_at(
    graph: LaneGraph, x: float, y: float, yaw: float | None, key: str, z: float | None = None
) -> Start:
    """At exactly this place. Its lane is the nearest that runs its way.

    Of a stack of lanes it is the nearest to `z`, or the lowest. With no `yaw`, it has the lane's.
    """
    near = np.array(
        graph.index.query_ball_point((x, y), FURTHEST_FROM_LANE_M, return_sorted=True), int
    )
    if not near.size:
        distance, sample = graph.index.query((x, y))
        nearest = graph.points[sample]
        raise InputError(
            f"{key}: {x:g}, {y:g} is {distance:,.0f} m from any lane. Give map coordinates; "
            f"the nearest lane is at {nearest[0]:.1f},{nearest[1]:.1f},"
            f"{np.degrees(graph.yaws[sample]):.0f}."
        )
    points = graph.points[near]
    cost = np.hypot(points[:, 0] - x, points[:, 1] - y)
    if yaw is not None:
        cost += 3 * (1 - np.cos(graph.yaws[near] - yaw))
    level = 0.05 * points[:, 2] if z is None else 3 * (abs(points[:, 2] - z) - 1).clip(0)
    sample = near[(cost + level).argmin()]
    yaw = float(graph.yaws[sample]) if yaw is None else yaw
    position = np.array([x, y, graph.points[sample, 2]])
    is_in_lane = bool(cost[near == sample][0] < graph.half_widths[sample] + 1.5)
    return Start(
        position, yaw, int(graph.lane_of[sample]), float(graph.stations[sample]), is_in_lane
    )


def _on_lane(graph: LaneGraph, lane: int) -> Start:
    """Far enough in to be clear of the junction behind."""
    length = graph.lengths[lane]
    station = min(12.0, length / 3)
    position, ahead = polyline.at_stations(
        graph.sources[lane].strip.centre, np.array([station, station + 2.5])
    )
    return Start(position, float(np.arctan2(*(ahead - position)[1::-1])), lane, station)
