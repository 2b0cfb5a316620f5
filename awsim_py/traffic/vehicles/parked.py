"""Parked cars: out of everybody's way, or obstacles in a lane that has another beside it."""

import math
from collections.abc import Callable, Iterator

import numpy as np
import shapely
from scipy.spatial import cKDTree

from awsim_py.core.actors import ActorKind
from awsim_py.core.arrays import Floats, Records, joined_records
from awsim_py.core.geometry import HEIGHT, LENGTH, WIDTH
from awsim_py.core.state import Stateful
from awsim_py.maps.surface import RoadSurface
from awsim_py.traffic.network.bays import outlines
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.network.kinds import KINDS
from awsim_py.traffic.network.parking import SPOT, Spot
from awsim_py.traffic.network.route import POSE_YAW
from awsim_py.traffic.vehicles.driving import MOTION
from awsim_py.traffic.vehicles.obstacles import Obstacle

Footing = Callable[[Obstacle, Floats, float], Floats]
"""The (4,) heights of the ground under a box of some height, at its (4, 3) wheels.

They are not finite if it has no ground there, or reaches into the scenery.
"""

DISC = np.dtype([("point", "f8", 3), ("radius", "f8")])

_SHARES = {
    ActorKind.CAR: 0.24, ActorKind.HATCHBACK: 0.24, ActorKind.SUV: 0.18, ActorKind.ESTATE: 0.1,
    ActorKind.VAN: 0.09, ActorKind.KEI: 0.06, ActorKind.COUPE: 0.05, ActorKind.PICKUP: 0.04,
}  # fmt: skip
_CLEAR_M = np.array([8.0, 30.0, 60.0, 60.0])
"""By Spot: from the ego and the obstacles, and from the middle of any vehicle that drives."""
_MOST_STEP_M = 0.2
_WHEELS = 0.3 * np.array([1, 1, -1, -1]) + 0.4j * np.array([1, -1, -1, 1])


class ParkedCars(Stateful):
    STATE = ("_rng", "motions", "_spots", "_used")

    def __init__(self, surface: RoadSurface, ids: Iterator[int], rng: np.random.Generator) -> None:
        self._surface, self._ids, self._rng = surface, ids, rng
        self.motions, self._spots = np.zeros(0, MOTION), np.zeros(0, SPOT)
        self._used = np.zeros(0, SPOT)
        """Also by cars that have gone, since a cyclist's line must not move while it is ridden."""

    def obstacles(self) -> Iterator[Obstacle]:
        for motion in self.motions:
            pose, size = motion["end"], motion["size"]
            yield Obstacle(pose[:3], pose[POSE_YAW], size[LENGTH], size[WIDTH])

    def discs(self) -> Records:
        """DISC rows that cover every spot beside the lanes that has been used, and its doors."""
        spots = self._used[self._used["lane"] == NONE]
        ahead = np.column_stack([np.cos(spots["yaw"]), np.sin(spots["yaw"]), 0 * spots["yaw"]])
        discs = np.zeros((5, len(spots)), DISC)
        discs["point"] = spots["point"] + np.linspace(-2, 2, 5)[:, None, None] * ahead
        discs["radius"] = 1.25
        return discs.ravel()

    def thin_out(self, count: int, ego_position: Floats) -> None:
        """Keep the `count` that are nearest to the ego."""
        away = np.linalg.norm(self._spots["point"] - ego_position, axis=1)
        kept = np.sort(np.argsort(away, kind="stable")[:count])
        self.motions, self._spots = self.motions[kept], self._spots[kept]

    def remove(self, number: int) -> bool:
        """Returns whether any had this id."""
        kept = self.motions["id"] != number
        self.motions, self._spots = self.motions[kept], self._spots[kept]
        return not kept.all()

    def fill(self, spots: Records, count: int, others: Floats, footing: Footing | None) -> None:
        """Up to `count` in all, away from the (n, 3) `others`. Lanes are blocked last."""
        if len(others) and len(spots):
            spots = spots[cKDTree(others).query(spots["point"])[0] > _CLEAR_M[spots["kind"]]]
        spots = self._rng.permutation(spots)
        spots = spots[np.argsort(spots["kind"].clip(Spot.ROADSIDE), kind="stable")]
        every = joined_records([self._spots, spots], SPOT)
        boxes = outlines(every)
        index, is_taken = shapely.STRtree(boxes), np.arange(len(every)) < len(self._spots)
        motions = [self.motions]
        for row in range(len(self._spots), len(every)):
            if len(self.motions) + len(motions) > count:
                break
            near = index.query(boxes[row], "dwithin", 0.2)
            is_level = np.abs(every["point"][near, 2] - every["point"][row, 2]) < 2
            if not is_taken[near[is_level]].any():
                car = self._car_in(every[row], footing)
                motions += [car] * len(car)
                is_taken[row] = len(car)
        self._used = joined_records([self._used, spots[is_taken[len(self._spots) :]]], SPOT)
        self.motions, self._spots = joined_records(motions, MOTION), every[is_taken]

    def _car_in(self, spot: Records, footing: Footing | None) -> Records:
        """One MOTION row, or none if the ground will not do."""
        kind = list(_SHARES)[self._rng.choice(len(_SHARES), p=list(_SHARES.values()))]
        size, yaw = KINDS[kind].varied(self._rng).size, float(spot["yaw"])
        if spot["kind"] == Spot.BAY:
            yaw += math.pi * self._rng.integers(2)
        plan = (_WHEELS.real * size[LENGTH] + 1j * _WHEELS.imag * size[WIDTH]) * np.exp(1j * yaw)
        wheels = spot["point"] + np.column_stack([plan.real, plan.imag, np.zeros(4)])
        heights = wheels[:, 2]
        if spot["kind"] != Spot.BAY:
            heights = self._surface.height_under(wheels)
        elif footing:
            heights = footing(Obstacle(spot["point"], yaw, *size[:2]), wheels, size[HEIGHT])
        if not np.isfinite(heights).all() or np.ptp(heights[:2]) > _MOST_STEP_M:
            return np.zeros(0, MOTION)
        front_left, front_right, rear_right, rear_left = heights
        if abs(front_left - front_right + rear_right - rear_left) > _MOST_STEP_M:
            return np.zeros(0, MOTION)
        pitch = math.atan2(rear_left + rear_right - front_left - front_right, 1.2 * size[LENGTH])
        car = np.zeros(1, MOTION)
        car["start"] = car["end"] = (*spot["point"][:2], heights.mean(), pitch, yaw)
        car["roll"] = math.atan2(
            front_left + rear_left - front_right - rear_right, 1.6 * size[WIDTH]
        )
        car["id"], car["kind"], car["size"] = next(self._ids), kind, size
        return car
