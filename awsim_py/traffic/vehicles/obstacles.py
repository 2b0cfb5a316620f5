"""Things that follow no traffic rules, such as an ego that others drive, laid on to the lanes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import shapely

from awsim_py.core.arrays import Floats, Ints, Records, joined_records
from awsim_py.jit.decorators import kernel
from awsim_py.maps.network import LEVEL_GAP_M
from awsim_py.traffic.network.graph import NONE, LaneGraph
from awsim_py.traffic.vehicles.fleet import BLOCKAGE, Fleet

_CLEARANCE_M = 0.2


@dataclass(frozen=True)
class Obstacle:
    """An upright box that moves along its own x axis."""

    position: Floats
    """(3,) m, map frame: the centre of its underside."""
    yaw: float
    length: float
    width: float
    speed: float = 0.0
    is_ego: bool = False
    foresight_s: float = 4.0
    """How far ahead others keep out of its way at a junction."""

    @property
    def outline(self) -> shapely.Polygon:
        """In plan."""
        corners = self.length * np.array([1, 1, -1, -1]) + self.width * np.array([1j, -1j, -1j, 1j])
        corners = corners / 2 * np.exp(1j * self.yaw) + complex(*self.position[:2])
        return shapely.Polygon(np.column_stack([corners.real, corners.imag]))

    def swept(self, seconds: float) -> "Obstacle":
        """The box that covers it from now until then."""
        travel = self.speed * seconds
        middle = self.position + np.array([math.cos(self.yaw), math.sin(self.yaw), 0]) * travel / 2
        return Obstacle(
            middle, self.yaw, self.length + abs(travel), self.width, self.speed, self.is_ego
        )


def with_obstacles(
    fleet: Fleet, graph: LaneGraph, reach: Floats, obstacles: Iterable[Obstacle]
) -> Fleet:
    """`reach` is the widest sweep of any vehicle at each sample."""
    parts = []
    for obstacle in obstacles:
        parts.append(_blockages(graph, reach, obstacle))
        if abs(obstacle.speed) > 0.2:
            parts.append(_blockages(graph, reach, obstacle.swept(obstacle.foresight_s)))
            parts[-1]["expected"] = True
    fleet.first_blockage[fleet.blockages["lane"]] = NONE
    blockages = joined_records(parts, BLOCKAGE)
    _link(blockages, fleet.first_blockage)
    return fleet._replace(blockages=blockages)


def _blockages(graph: LaneGraph, reach: Floats, box: Obstacle) -> Records:
    radius = math.hypot(box.length, box.width) / 2 + 4.0
    samples = np.array(
        graph.index.query_ball_point(box.position[:2], radius, return_sorted=True), int
    )
    x, y, z = (graph.points[samples] - box.position).T
    cos, sin = math.cos(box.yaw), math.sin(box.yaw)
    ahead = np.abs(x * cos + y * sin) - box.length / 2
    aside = np.abs(y * cos - x * sin) - box.width / 2
    touched = np.hypot(np.maximum(ahead, 0), np.maximum(aside, 0)) < reach[samples] + _CLEARANCE_M
    samples = samples[touched & (np.abs(z) < LEVEL_GAP_M)]
    lanes = graph.lane_of[samples]
    is_first = np.ones(len(samples), bool)
    is_first[1:] = (samples[1:] > samples[:-1] + 1) | (lanes[1:] != lanes[:-1])
    firsts = np.flatnonzero(is_first)
    blockages = np.zeros(len(firsts), BLOCKAGE)
    blockages["lane"], blockages["start"] = lanes[firsts], graph.stations[samples[firsts]]
    blockages["end"] = np.maximum.reduceat(graph.stations[samples], firsts)
    blockages["speed"] = box.speed * np.cos(graph.yaws[samples[firsts]] - box.yaw)
    blockages["yaw"], blockages["is_ego"] = box.yaw, box.is_ego
    return blockages


@kernel
def _link(blockages: Records, first_blockage: Ints) -> None:
    for number in range(len(blockages)):
        blockage = blockages[number]
        blockage["next"] = first_blockage[blockage["lane"]]
        first_blockage[blockage["lane"]] = number
