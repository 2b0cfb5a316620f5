"""Notices when the ego runs a red light, whoever drives it."""

import math

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.geometry import Pose, wrap_angle
from awsim_py.core.snapshot import ARROWS, Aspect, Snapshot
from awsim_py.core.state import Stateful
from awsim_py.maps.network import LEVEL_GAP_M, Turn
from awsim_py.traffic.network.controls import STOP_SIGN, find_controls
from awsim_py.traffic.network.graph import LaneGraph
from awsim_py.traffic.vehicles.obeying import ARROW_FOR

_THROUGH_M = 35.0
"""This far beyond a stop line it is clear which way the ego has gone."""


class RedLights(Stateful):
    STATE = ("_before", "_on_arrows")

    def __init__(self, graph: LaneGraph, front_m: float) -> None:
        """The ego's front is `front_m` ahead of `base_link`."""
        self._front_m, self._ids = front_m, [light.id for light in graph.network.traffic_lights]
        controls = find_controls(graph)
        controls = controls[controls["light"] != STOP_SIGN]
        samples = graph.sample_at(controls["lane"], controls["station"])
        self._lights, self._yaws = controls["light"], graph.yaws[samples]
        self._ahead = np.column_stack([np.cos(self._yaws), np.sin(self._yaws), 0 * self._yaws])
        beyond = controls["station"] - graph.stations[samples]
        self._points = graph.points[samples] + beyond[:, None] * self._ahead
        self._half_widths = graph.half_widths[samples]
        self._before: tuple[int, Floats] | None = None
        self._on_arrows: list[tuple[int, Aspect]] = []

    def watch(self, snapshot: Snapshot) -> int | None:
        """The id of the light that the ego is now known to have run. Call it after every tick."""
        return self.see(snapshot.ego.pose, snapshot.ego.placements, snapshot.aspects)

    def see(self, pose: Pose, placements: int, aspects: Ints) -> int | None:
        """As `watch`, for the parts of a snapshot that it needs."""
        if not len(self._lights):
            return None
        away = pose.position + self._front_m * pose.rotation[:, 0] - self._points
        past = (away * self._ahead).sum(axis=1)
        before, self._before = self._before, (placements, past)
        if before is None or before[0] != placements:
            self._on_arrows = []
            return None
        for line in np.flatnonzero((before[1] < 0) & (past >= 0)).tolist():
            aspect = Aspect(int(aspects[self._lights[line]]))
            is_red = aspect & (Aspect.RED | Aspect.FLASHING | Aspect.GREEN) == Aspect.RED
            if is_red and self._is_in_lane(line, away[line], pose.yaw):
                if not aspect & ARROWS:
                    return int(self._ids[self._lights[line]])
                self._on_arrows.append((line, aspect))
        for line, aspect in list(self._on_arrows):
            if np.linalg.norm(away[line]) > _THROUGH_M:
                self._on_arrows.remove((line, aspect))
                if not aspect & ARROW_FOR[Turn.by(wrap_angle(pose.yaw - self._yaws[line]))]:
                    return int(self._ids[self._lights[line]])
        return None

    def _is_in_lane(self, line: int, away: Floats, yaw: float) -> bool:
        is_along = math.cos(yaw - self._yaws[line]) > 0.5
        is_level = abs(away[2]) < LEVEL_GAP_M
        return is_along and is_level and math.hypot(*away[:2]) < self._half_widths[line] + 0.3
