"""Things that follow no traffic rules, such as an ego that others drive, laid on to the lanes."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from awsim_py.core.actors import ActorKind
from awsim_py.core.arrays import Floats, Ints, Records, joined_records
from awsim_py.core.state import State, Stateful
from awsim_py.jit.decorators import lean_kernel
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.network.roads import Layout
from awsim_py.traffic.vehicles import stretches
from awsim_py.traffic.vehicles.fleet import BLOCKAGE, Fleet

SETTLED_S, EGO_SETTLED_S = 10.0, 30.0
"""What has stood for this long is parked or has broken down, and may be passed."""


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
        (x, y, z), travel = self.position.tolist(), self.speed * seconds
        middle = x + math.cos(self.yaw) * travel / 2, y + math.sin(self.yaw) * travel / 2, z
        length = self.length + abs(travel)
        return Obstacle(
            np.array(middle), self.yaw, length, self.width, self.speed, self.is_ego, kind=self.kind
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
        blockages = _under(layout, [_box(car, is_passable=True) for car in cars])
        blockages["bars_cyclists"] &= ~blockages["aside"]
        self._parked, self._is_laid = blockages, False

    def lay(
        self, fleet: Fleet, layout: Layout, obstacles: Sequence[Obstacle], time_s: float
    ) -> Fleet:
        if self._is_laid and not obstacles:
            return fleet
        boxes, before, self._since_s = [], self._since_s, {}
        for box in obstacles:
            is_moving = abs(box.speed) > 0.2
            is_passable = box.kind == ActorKind.BICYCLE and box.speed > 1
            if not is_moving:
                place = tuple(round(2 * value) for value in box.position.tolist())
                since_s = self._since_s[place] = before.get(place, time_s)
                is_passable = time_s - since_s >= (EGO_SETTLED_S if box.is_ego else SETTLED_S)
            boxes.append(_box(box, is_passable))
            if is_moving:
                boxes.append(_box(box.swept(box.foresight_s), is_expected=True))
        blockages, self._is_laid = _under(layout, boxes), not obstacles
        if len(self._parked):
            blockages = joined_records((self._parked, blockages), BLOCKAGE)
        _relink(fleet.blockages, blockages, fleet.first_blockage)
        return fleet._replace(blockages=blockages)

    def restore(self, state: State) -> None:
        super().restore(state)
        self._is_laid = False


def _box(box: Obstacle, is_passable: bool = False, is_expected: bool = False) -> tuple[float, ...]:
    """The fields of a BOX row."""
    flags = box.is_ego, box.kind == ActorKind.PEDESTRIAN, is_passable, is_expected
    return *box.position.tolist(), box.yaw, box.length, box.width, box.speed, *flags


def _under(layout: Layout, boxes: list[tuple[float, ...]]) -> Records:
    return stretches.under(layout, np.array(boxes, stretches.BOX))


@lean_kernel
def _relink(before: Records, blockages: Records, first_blockage: Ints) -> None:
    for blockage in before:
        first_blockage[blockage["lane"]] = NONE
    for number in range(len(blockages)):
        blockage = blockages[number]
        blockage["next"] = first_blockage[blockage["lane"]]
        first_blockage[blockage["lane"]] = number
