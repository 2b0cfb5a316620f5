"""An entity on a trajectory: at its own speed, or by the trajectory's times."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from awsim_py.core.geometry import wrap_angle
from awsim_py.scenario.runtime.entities import Entity, PathMotion
from awsim_py.scenario.runtime.moving import go_on, join_lane, set_pose, settle
from awsim_py.scenario.runtime.paths import Path

if TYPE_CHECKING:
    from awsim_py.scenario.runtime.player import Player


@dataclass
class FollowingPath(PathMotion):
    path: Path
    s: float
    reverses: bool
    """It backs along the path."""
    is_closed: bool

    def step(self, player: "Player", entity: Entity, metres: float) -> bool:
        self.s += -metres if self.reverses else metres
        if self.is_closed and self.path.length:
            self.s %= self.path.length
        self.stand(player, entity, *self.path.piece_at(self.path.stations, self.s))
        if self.is_closed or -1e-9 <= self.s < self.path.length - 1e-9:
            return False
        return self._leave(player, entity)

    def stand(self, player: "Player", entity: Entity, piece: int, share: float) -> None:
        set_pose(entity, *self.path.pose_in(piece, share, self.reverses))
        course = self.path.course_in(piece, share)
        entity.slip = wrap_angle(course - entity.heading + math.pi * self.reverses)
        if not self.path.has_heights:
            settle(player, entity)

    def _leave(self, player: "Player", entity: Entity) -> bool:
        entity.slip = 0.0
        join_lane(player, entity)
        return True


@dataclass
class FollowingTimes(FollowingPath):
    origin_s: float
    """The scenario's time at the trajectory's time 0."""
    scale: float
    """Seconds of the scenario for each of the trajectory."""

    @property
    def sets_speed(self) -> bool:
        return True

    def step(self, player: "Player", entity: Entity, metres: float) -> bool:
        times = self.path.times
        time = (player.time_s - self.origin_s) / self.scale
        if time < times[0] - 1e-9:
            go_on(player, entity, metres)
            return False
        if self.is_closed and times[-1] > times[0]:
            time = times[0] + (time - times[0]) % (times[-1] - times[0])
        self.stand_at(player, entity, time)
        return not self.is_closed and time >= times[-1] - 1e-9 and self._leave(player, entity)

    def stand_at(self, player: "Player", entity: Entity, time: float) -> None:
        times, stations = self.path.times, self.path.stations
        piece, share = self.path.piece_at(times, time)
        self.stand(player, entity, piece, share)
        metres = stations[piece + 1] - stations[piece]
        self.s, seconds = stations[piece] + share * metres, times[piece + 1] - times[piece]
        if seconds:
            entity.speed = metres / seconds / self.scale
        if abs(entity.slip) > math.pi / 2 + 1e-6:
            entity.speed, entity.slip = -entity.speed, wrap_angle(entity.slip + math.pi)
