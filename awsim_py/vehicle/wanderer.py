"""The autopilot of the terrain: it heads for one random place after another, along a free arc."""

import math

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.state import Stateful
from awsim_py.scene.terrain import Terrain
from awsim_py.vehicle.command import Command
from awsim_py.vehicle.ego import Ego

_BENDS = np.linspace(-1, 1, 11)
"""Shares of the tightest turn."""
_ALONG = np.linspace(0, 1, 13)[1:]
_GIVE_UP_S = 40.0
_BACKING_S = 3.0
_MARGIN_M = 0.4
_ARRIVED_M = 2.0


class Wanderer(Stateful):
    STATE = ("_rng", "_goal", "_goal_until", "_backing_until", "_moved_at", "destination")

    def __init__(self, ego: Ego, terrain: Terrain, rng: np.random.Generator) -> None:
        self._ego, self._terrain, self._rng = ego, terrain, rng
        vehicle = ego.vehicle
        self._cruise, self._sight = min(0.8 + 0.5 * vehicle.length, 3.0), 3 + 2 * vehicle.length
        self._tightest = min(0.85 * math.tan(vehicle.max_steer_angle_rad) / vehicle.wheel_base, 0.8)
        self._goal = np.zeros(2)
        self._goal_until = -1.0
        self._backing_until = -1.0
        self._moved_at = 0.0

        self.destination: Floats | None = None
        """(2,) where it goes and stays, in place of wandering."""

    def leave_goal(self) -> None:
        """Wander on, if it has arrived."""
        if self.has_arrived():
            self.destination = None

    def drive(self, time_s: float, loose: Floats) -> Command:
        """`loose` is (n, 3): x, y and radius of what may move."""
        pose = self._ego.status.pose
        if time_s > self._goal_until or math.dist(pose.position[:2], self._goal) < self._sight:
            self._goal = self._rng.uniform(-0.8, 0.8, 2) * self._terrain.half_m
            self._goal_until = time_s + _GIVE_UP_S
        if self.has_arrived():
            self._moved_at = time_s
            return Command(twist=(0.0, 0.0))
        self._goal = self._goal if self.destination is None else self.destination
        if abs(self._ego.speed) > 0.1 or self._goal_until < 0:
            self._moved_at = time_s
        discs = np.vstack([self._terrain.obstacles[0], loose])
        free, ends = self._arcs(1, discs)
        if time_s > self._backing_until and (
            free.max() < 0.25 or time_s - self._moved_at > _BACKING_S
        ):
            self._backing_until = time_s + _BACKING_S
            self._moved_at = time_s
            self._goal_until = time_s + _BACKING_S
        if time_s < self._backing_until:
            free, _ = self._arcs(-1, discs)
            best = int((free + 0.2 * _BENDS).argmax())
            speed = -0.5 * self._cruise * (free[best] > 0.15)
        else:
            best = int(
                (4 * free - np.linalg.norm(ends - self._goal, axis=1) / self._sight).argmax()
            )
            speed = self._cruise * free[best] * (1 - 0.4 * abs(_BENDS[best]))
        return Command(twist=(float(speed), float(speed * self._tightest * _BENDS[best])))

    def has_arrived(self) -> bool:
        here = self._ego.status.pose.position[:2]
        return self.destination is not None and math.dist(here, self.destination) < _ARRIVED_M

    def _arcs(self, direction: int, discs: Floats) -> tuple[Floats, Floats]:
        """For each bend: the share of its arc that is free, and its end or nearest to the goal."""
        pose, vehicle, terrain = self._ego.status.pose, self._ego.vehicle, self._terrain
        lengths = direction * self._sight * np.r_[0, _ALONG]
        turns = np.clip(np.outer(_BENDS * self._tightest, lengths), -2, 2)
        headings = np.exp(1j * (pose.yaw + turns))
        steps = (headings[:, 1:] + headings[:, :-1]) / 2 * np.diff(lengths)
        bases = complex(*pose.position[:2]) + np.pad(steps.cumsum(axis=1), ((0, 0), (1, 0)))
        # Three discs cover the body.
        offsets = vehicle.centre_offset + np.array([-1, 0, 1]) * vehicle.length / 3
        points = bases[..., None] + headings[..., None] * offsets
        plan = np.stack([points.real, points.imag], axis=-1)
        gaps = terrain.half_m - np.abs(plan).max(axis=-1)
        if len(discs):
            gaps = np.minimum(
                gaps,
                (np.abs(points[..., None] - discs[:, 0] - 1j * discs[:, 1]) - discs[:, 2]).min(
                    axis=-1
                ),
            )
        gaps = gaps.min(axis=-1) - math.hypot(vehicle.width / 2, vehicle.length / 6)
        steepness = terrain.steepness(plan[:, :, 1])
        # It may always go on where things are no worse than they are here.
        is_clear = gaps >= min(_MARGIN_M, gaps[0, 0])
        is_clear &= steepness <= max(0.55 * terrain.settings.friction, steepness[0, 0])
        ahead = (
            self._sight
            if self.destination is None
            else math.dist(pose.position[:2], self.destination)
        )
        end = min(max(round(ahead / self._sight * len(_ALONG)), 1), len(_ALONG))
        return is_clear[:, 1:].cumprod(axis=1).mean(axis=1), plan[:, end, 1]
