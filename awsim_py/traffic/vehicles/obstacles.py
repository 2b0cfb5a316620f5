"""Things that follow no traffic rules, such as an ego that others drive, laid on to the lanes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from awsim_py.core.actors import ActorKind
from awsim_py.core.arrays import Bools, Floats, Ints, Records, joined_records
from awsim_py.core.state import Stateful
from awsim_py.jit.decorators import kernel
from awsim_py.maps.network import CENTRE_SPACING_M, LEVEL_GAP_M
from awsim_py.traffic.network.graph import LEFT, NONE, RIGHT, LaneGraph
from awsim_py.traffic.network.roads import Layout
from awsim_py.traffic.vehicles.fleet import BLOCKAGE, Fleet

SETTLED_S, EGO_SETTLED_S = 10.0, 30.0
"""What has stood for this long is parked or has broken down, and may be passed."""
_CLEARANCE_M = 0.2
_BESIDE_M = 1.2
"""Those who leave the middle of a lane heed what is this near to its edge."""
_CYCLIST_M = 0.75
_WIDE_BERTH_M = 20.0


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
    kind: ActorKind = ActorKind.CAR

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
        length = self.length + abs(travel)
        return Obstacle(
            middle, self.yaw, length, self.width, self.speed, self.is_ego, kind=self.kind
        )


class Obstacles(Stateful):
    """It lays them on to the lanes, and knows for how long each has stood."""

    STATE = ("_since_s",)

    def __init__(self) -> None:
        self._since_s: dict[tuple[int, ...], float] = {}
        self._parked = np.zeros(0, BLOCKAGE)
        self._is_laid = False

    def park(self, layout: Layout, cars: Iterable[Obstacle]) -> None:
        """These stay until the next call. The cyclists' line already goes round them."""
        blockages = joined_records([_blockages(layout, car, True) for car in cars], BLOCKAGE)
        blockages["bars_cyclists"] &= ~blockages["aside"]
        self._parked, self._is_laid = blockages, False

    def lay(
        self, fleet: Fleet, layout: Layout, obstacles: Sequence[Obstacle], time_s: float
    ) -> Fleet:
        if self._is_laid and not obstacles:
            return fleet
        parts, before, self._since_s = [self._parked], self._since_s, {}
        for box in obstacles:
            is_moving = abs(box.speed) > 0.2
            is_passable = box.kind == ActorKind.BICYCLE and box.speed > 1
            if not is_moving:
                place = tuple(round(2 * value) for value in box.position.tolist())
                since_s = self._since_s[place] = before.get(place, time_s)
                is_passable = time_s - since_s >= (EGO_SETTLED_S if box.is_ego else SETTLED_S)
            parts.append(_blockages(layout, box, is_passable))
            if is_moving:
                parts.append(_expected(layout, box.swept(box.foresight_s)))
        fleet.first_blockage[fleet.blockages["lane"]] = NONE
        blockages, self._is_laid = joined_records(parts, BLOCKAGE), not obstacles
        _link(blockages, fleet.first_blockage)
        return fleet._replace(blockages=blockages)


def _near(graph: LaneGraph, box: Obstacle) -> tuple[Ints, Floats]:
    """The samples around it on its level, and the m from each to the box."""
    radius = math.hypot(box.length, box.width) / 2 + 6.5
    samples = np.array(
        graph.index.query_ball_point(box.position[:2], radius, return_sorted=True), int
    )
    x, y, z = (graph.points[samples] - box.position).T
    cos, sin = math.cos(box.yaw), math.sin(box.yaw)
    ahead = np.abs(x * cos + y * sin) - box.length / 2
    aside = np.abs(y * cos - x * sin) - box.width / 2
    is_level = np.abs(z) < LEVEL_GAP_M
    return samples[is_level], np.hypot(np.maximum(ahead, 0), np.maximum(aside, 0))[is_level]


def _stretches(graph: LaneGraph, samples: Ints, box: Obstacle) -> tuple[Records, Ints]:
    """A BLOCKAGE for each row of samples that follow one another, and the first of each."""
    lanes = graph.lane_of[samples]
    is_first: Bools = np.ones(len(samples), bool)
    is_first[1:] = (samples[1:] > samples[:-1] + 1) | (lanes[1:] != lanes[:-1])
    firsts = np.flatnonzero(is_first)
    blockages = np.zeros(len(firsts), BLOCKAGE)
    blockages["lane"], blockages["start"] = lanes[firsts], graph.stations[samples[firsts]]
    blockages["end"] = np.maximum.reduceat(graph.stations[samples], firsts)
    blockages["speed"] = box.speed * np.cos(graph.yaws[samples[firsts]] - box.yaw)
    blockages["yaw"], blockages["is_ego"] = box.yaw, box.is_ego
    return blockages, firsts


def _expected(layout: Layout, box: Obstacle) -> Records:
    samples, distances = _near(layout.graph, box)
    touched = samples[distances < layout.reach[samples] + _CLEARANCE_M]
    blockages, _ = _stretches(layout.graph, touched, box)
    blockages["expected"] = True
    return blockages


def _blockages(layout: Layout, box: Obstacle, is_passable: bool) -> Records:
    graph, (samples, distances) = layout.graph, _near(layout.graph, box)
    sides, lanes = layout.roads.sides[samples], graph.lane_of[samples]
    is_swept = distances < layout.reach[samples] + _CLEARANCE_M
    is_blocked = np.zeros(len(graph.lanes), bool)
    is_blocked[lanes[is_swept]] = True
    beside = np.maximum(graph.half_widths[samples], np.abs(sides["cycling"])) + _BESIDE_M
    # From here on, all is in each sample's own axes.
    (x, y, _), yaws = (box.position - graph.points[samples]).T, graph.yaws[samples]
    ahead, middle = x * np.cos(yaws) + y * np.sin(yaws), y * np.cos(yaws) - x * np.sin(yaws)
    cos, sin = np.abs(np.cos(yaws - box.yaw)), np.abs(np.sin(yaws - box.yaw))
    is_abreast = np.abs(ahead) < (box.length * cos + box.width * sin) / 2 + CENTRE_SPACING_M
    kept = is_swept | (~is_blocked[lanes] & (distances < beside) & is_abreast)
    middle, half = middle[kept], (box.length * sin + box.width * cos)[kept] / 2
    samples, sides = samples[kept], sides[kept]
    blockages, firsts = _stretches(graph, samples, box)
    if not len(firsts):
        return blockages
    left, right = middle + half, middle - half
    if box.kind == ActorKind.PEDESTRIAN:  # Only a lane change is wide enough a berth.
        left, right = np.where(is_swept[kept], [[_WIDE_BERTH_M], [-_WIDE_BERTH_M]], [left, right])
    blockages["edges"][:, LEFT] = np.maximum.reduceat(left, firsts)
    blockages["edges"][:, RIGHT] = np.minimum.reduceat(right, firsts)
    leeway = np.maximum(sides["room"][:, LEFT] - left, sides["room"][:, RIGHT] + right)
    leeway = np.maximum(leeway, sides["borrowed"] - (left if layout.roads.offside > 0 else -right))
    blockages["leeway"] = np.minimum.reduceat(leeway, firsts)
    aside = blockages["aside"] = ~is_blocked[blockages["lane"]]
    meets = np.logical_or.reduceat(np.abs(sides["cycling"] - middle) < half + _CYCLIST_M, firsts)
    blockages["bars_cyclists"] = meets | ~(aside | is_passable)
    blockages["passable"] = is_passable & (blockages["speed"] > -0.5)
    return blockages


@kernel
def _link(blockages: Records, first_blockage: Ints) -> None:
    for number in range(len(blockages)):
        blockage = blockages[number]
        blockage["next"] = first_blockage[blockage["lane"]]
        first_blockage[blockage["lane"]] = number
