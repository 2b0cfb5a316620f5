"""Has an entity reach a place just as another, the master, reaches its own."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from awsim_py.scenario.runtime.distances import Measure, distance
from awsim_py.scenario.runtime.entities import STILL, Entity, Placement, SpeedMotion
from awsim_py.scenario.runtime.following import FollowingPath
from awsim_py.scenario.runtime.longitudinal import SpeedTarget
from awsim_py.scenario.runtime.moving import check_present
from awsim_py.scenario.runtime.positions import Position
from awsim_py.scenario.runtime.private import Manoeuvre

if TYPE_CHECKING:
    from awsim_py.scenario.runtime.player import Player

_ALONG_LANES = Measure("lane", "longitudinal")
_NEAR_M = 3.0


class FinalSpeed(NamedTuple):
    target: SpeedTarget
    steady_m: float = 0.0
    """It has that speed for this last stretch."""
    steady_s: float = 0.0
    """Or for this last time."""


@dataclass(frozen=True)
class Synchronize(Manoeuvre):
    master: str
    masters_place: Position
    own_place: Position
    tolerances: tuple[float, float]
    """m: the master's, and its own."""
    final: FinalSpeed | None

    def start(self, player: "Player", entity: Entity, action: int) -> None:
        check_present(entity)
        player.present(self.master)
        masters, own = (
            _Approach(player.place(position), tolerance)
            for position, tolerance in zip(
                (self.masters_place, self.own_place), self.tolerances, strict=True
            )
        )
        player.pace(entity, _Synchronizing(action, self.master, masters, own, self.final))


@dataclass
class _Approach:
    place: Placement
    tolerance: float
    on_path: tuple[int, float] | None = None
    """The action whose trajectory the entity follows, and the place's s on it."""

    def to_go(self, player: "Player", entity: Entity) -> float:
        """m until it is within the tolerance. Negative from then on."""
        return self._along_its_way(player, entity) - self.tolerance

    def _along_its_way(self, player: "Player", entity: Entity) -> float:
        place, motion = self.place, entity.path_motion
        if isinstance(motion, FollowingPath):
            if not self.on_path or self.on_path[0] != motion.action:
                self.on_path = motion.action, motion.path.project(place.x, place.y)[0]
            return self.on_path[1] - motion.s
        dx, dy = place.x - entity.x, place.y - entity.y
        metres = dx * math.cos(entity.heading) + dy * math.sin(entity.heading)
        if math.hypot(dx, dy) > _NEAR_M and (entity.frame or entity.is_driven):
            along = distance(player, entity, place, _ALONG_LANES)
            metres = along if math.isfinite(along) else math.copysign(math.hypot(dx, dy), metres)
        return -metres if entity.speed < -STILL else metres


@dataclass
class _Synchronizing(SpeedMotion):
    master: str
    masters: _Approach
    own: _Approach
    final: FinalSpeed | None
    is_steady: bool = False

    def step(self, player: "Player", entity: Entity) -> bool:
        master, dt = player.entities[self.master], player.dt
        metres, masters_m = self.own.to_go(player, entity), self.masters.to_go(player, master)
        seconds = masters_m / abs(master.speed) if abs(master.speed) > STILL else math.inf
        is_done = metres <= 0 or masters_m <= 0 or seconds < dt
        if self.final is None:
            if not is_done:
                entity.speed = _steadily(entity.speed, metres, seconds, dt)
            return is_done
        last = abs(self.final.target.now(player))
        steady_m = self.final.steady_m + self.final.steady_s * last
        steady_s = self.final.steady_s + (self.final.steady_m / last if last else 0.0)
        metres, seconds = metres - steady_m, seconds - steady_s
        self.is_steady |= is_done or metres <= 0 or seconds < 2 * dt
        entity.speed = last if self.is_steady else _towards(entity.speed, last, metres, seconds, dt)
        entity.wanted_speed = last
        return is_done


def _steadily(speed: float, metres: float, seconds: float, dt: float) -> float:
    """The next speed, under the one acceleration that covers the metres in the time."""
    if math.isinf(seconds):
        return 0.0
    return max(speed + 2 * (metres - speed * seconds) / seconds**2 * min(dt, seconds / 2), 0.0)


def _towards(speed: float, last: float, metres: float, seconds: float, dt: float) -> float:
    """The next speed, on a profile of two equal and opposite accelerations that ends at `last`.

    If that would have it reverse, it stops and waits instead.
    """
    if math.isfinite(seconds):
        excess = metres - (speed + last) * seconds / 2
        size = (2 * abs(excess) + math.hypot(2 * excess, seconds * (last - speed))) / seconds**2
        if size < 1e-9:
            return speed
        first = math.copysign(size, excess)
        turn_s = (seconds + (last - speed) / first) / 2
        if speed + first * turn_s >= 0:
            return max(speed + first * (min(dt, turn_s) - max(dt - turn_s, 0.0)), 0.0)
    return max(speed - (speed**2 + last**2) / (2 * metres) * dt, 0.0)
