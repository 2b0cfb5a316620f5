"""Actions on an entity's speed: changes, profiles, and keeping a distance."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from awsim_py.core.errors import InputError
from awsim_py.core.geometry import wrap_angle
from awsim_py.scenario.runtime.distances import Measure, distance, error_to
from awsim_py.scenario.runtime.dynamics import PEAK_RATE, Dynamics, Shape, clamp, eased, spring
from awsim_py.scenario.runtime.entities import Entity, Limits, SpeedMotion
from awsim_py.scenario.runtime.moving import check_present
from awsim_py.scenario.runtime.private import Manoeuvre, PrivateAction

if TYPE_CHECKING:
    from awsim_py.scenario.runtime.player import Player

_REACHED_M = 0.1


class SpeedTarget(NamedTuple):
    value: float
    entity: str = ""
    """If there is one, `value` is added to its speed."""
    is_factor: bool = False
    """Or multiplies it."""

    def now(self, player: "Player") -> float:
        if not self.entity:
            return self.value
        speed = player.entities[self.entity].speed
        return speed * self.value if self.is_factor else speed + self.value


@dataclass(frozen=True)
class ChangeSpeed(PrivateAction):
    dynamics: Dynamics
    target: SpeedTarget
    is_continuous: bool

    def start(self, player: "Player", entity: Entity, action: int) -> None:
        first, limits, shape = entity.speed, entity.body.limits, self.dynamics.shape
        last = entity.wanted_speed = _allowed(entity, self.target.now(player))
        if seconds := self.dynamics.extent(last - first):
            if self.dynamics.dimension == "distance":
                seconds = _seconds_to_cover(seconds, first, last)
            # The vehicle's performance stretches a change that is beyond it.
            most = limits.acceleration if last > first else limits.deceleration
            seconds = max(seconds, PEAK_RATE[shape] * abs(last - first) / most if most else 0.0)
        if not seconds:
            entity.speed = last
        target = self.target if self.is_continuous else SpeedTarget(last)
        motion = _ChangingSpeed(action, shape, first, target, player.time_s, seconds)
        player.pace(entity, motion if seconds or self.is_continuous else None)

    def advise(self, player: "Player", entity: Entity, action: int) -> None:
        entity.wanted_speed = _allowed(entity, self.target.now(player))
        if player.is_setting_up and not self.dynamics.extent(1.0):
            entity.speed = entity.wanted_speed


@dataclass
class _ChangingSpeed(SpeedMotion):
    shape: Shape
    first: float
    target: SpeedTarget
    """One that names an entity is followed for good."""
    began_s: float
    seconds: float

    def step(self, player: "Player", entity: Entity) -> bool:
        share = (player.time_s - self.began_s + 1e-9) / self.seconds if self.seconds else 1.0
        last = _allowed(entity, self.target.now(player))
        entity.speed = self.first + (last - self.first) * eased(self.shape, share)
        return share >= 1 and not self.target.entity


@dataclass(frozen=True)
class FollowSpeedProfile(PrivateAction):
    entries: tuple[tuple[float, float | None], ...]
    """Each is a speed, and the seconds since the one before or else None for as soon as can be."""
    limits: Limits | None
    reference: str
    """The entity whose speed is added, if any."""
    is_smooth: bool
    """It keeps to the limits, and not strictly to the times."""

    def start(self, player: "Player", entity: Entity, action: int) -> None:
        limits = Limits(*map(min, self.limits or Limits(), entity.body.limits))
        base = SpeedTarget(0.0, self.reference).now(player)
        times, speeds = [player.time_s], [entity.speed]
        for speed, seconds in self.entries:
            last = clamp(speed + base, -limits.speed, limits.speed)
            most = limits.acceleration if last > speeds[-1] else limits.deceleration
            least = abs(last - speeds[-1]) / most if most else 0.0
            taken = least if seconds is None else max(seconds, least * self.is_smooth)
            times, speeds = [*times, times[-1] + taken], [*speeds, last]
        entity.wanted_speed = speeds[-1]
        motion = _Profile(action, times, speeds, _blends(times, speeds, limits, self.is_smooth))
        entity.speed = motion.speed_at(player.time_s)
        player.pace(entity, motion)

    def advise(self, player: "Player", entity: Entity, action: int) -> None:
        entity.wanted_speed = SpeedTarget(self.entries[-1][0], self.reference).now(player)


@dataclass
class _Profile(SpeedMotion):
    times: list[float]
    speeds: list[float]
    blends: list[tuple[float, float]]
    """At each corner: half the time over which it is rounded, and the change of acceleration."""

    def step(self, player: "Player", entity: Entity) -> bool:
        entity.speed = self.speed_at(player.time_s)
        return player.time_s >= self.times[-1] + self.blends[-1][0] - 1e-9

    def speed_at(self, time: float) -> float:
        times, speeds = self.times, self.speeds
        after = bisect_right(times, time + 1e-9)
        speed = speeds[max(after - 1, 0)]
        if 0 < after < len(times):
            share = (time - times[after - 1]) / (times[after] - times[after - 1])
            speed += share * (speeds[after] - speed)
        for corner, (half, change) in zip(times, self.blends, strict=True):
            if abs(time - corner) < half:
                speed += change * (half - abs(time - corner)) ** 2 / (4 * half)
        return speed


def _blends(
    times: list[float], speeds: list[float], limits: Limits, is_smooth: bool
) -> list[tuple[float, float]]:
    """Corners are rounded at the allowed jerk. The ends move inwards, to leave room for theirs."""
    blends = [(0.0, 0.0)] * len(times)
    if not is_smooth or times[-1] == times[0]:
        return blends
    first, last = bisect_right(times, times[0]) - 1, len(times) - 1
    start, end = times[0], times[-1]
    for _ in range(8):
        slopes = [0.0] * (len(times) + 1)
        for at in range(first, last):
            slopes[at + 1] = (speeds[at + 1] - speeds[at]) / max(times[at + 1] - times[at], 1e-6)
        for at in range(first, last + 1):
            change = slopes[at + 1] - slopes[at]
            jerk = limits.acceleration_rate if change > 0 else limits.deceleration_rate
            gaps = [times[k + 1] - times[k] for k in (at - 1, at) if first <= k < last]
            blends[at] = min(abs(change) / jerk / 2 if jerk else 0.0, min(gaps) / 2), change
        times[: first + 1] = [start + blends[first][0]] * (first + 1)
        times[last] = end - blends[last][0]
    return blends


@dataclass(frozen=True)
class KeepDistance(Manoeuvre):
    other: str
    measure: Measure
    gap: float
    is_in_seconds: bool
    side: Literal[-1, 0, 1]
    """1 if the other is to be ahead, -1 if behind, and 0 if where it is now."""
    is_continuous: bool
    limits: Limits | None
    """With none, it is put there at once."""

    def start(self, player: "Player", entity: Entity, action: int) -> None:
        other = player.present(self.other)
        apart = distance(player, check_present(entity), other, self.measure)
        if math.isnan(apart):
            raise InputError(f"no lanes join '{entity.name}' and '{other.name}'.")
        if not (entity.frame or entity.path_motion or self.measure.system == "entity"):
            # It points across the road, as a load on a roof may, and still goes along it.
            entity.slip = wrap_angle(other.heading - entity.heading)
        motion = _KeepingDistance(action, self, self.side or int(math.copysign(1, apart)))
        player.pace(entity, motion)
        if self.limits is None and motion.step(player, entity):
            player.pace(entity, None)


@dataclass
class _KeepingDistance(SpeedMotion):
    private_action: KeepDistance
    side: int
    acceleration: float = 0.0

    def step(self, player: "Player", entity: Entity) -> bool:
        private_action, other = self.private_action, player.entities[self.private_action.other]
        if not (other.is_present and math.isfinite(error := self._error(player, entity, other))):
            return False
        if private_action.limits:
            self._approach(player.dt, entity, other.speed, error, private_action.limits)
            return not private_action.is_continuous and abs(error) < _REACHED_M
        entity.placements += abs(error) > _REACHED_M
        for _ in range(10):  # On a bend, a metre of lane is not a metre of the measure.
            if not abs(error) > 1e-4:
                break
            player.move_along(entity, error)
            error = self._error(player, entity, other)
        entity.speed = other.speed
        return not private_action.is_continuous

    def _error(self, player: "Player", entity: Entity, other: Entity) -> float:
        wanted = self.private_action.gap * (
            abs(other.speed) if self.private_action.is_in_seconds else 1.0
        )
        return error_to(player, entity, other, self.private_action.measure, wanted, self.side)

    def _approach(
        self, dt: float, entity: Entity, speed: float, error: float, limits: Limits
    ) -> None:
        most_up, most_down = map(min, limits[1:3], entity.body.limits[1:3], (100.0, 100.0))
        wanted = spring(error, entity.speed - speed, most_up if error < 0 else most_down)
        change = clamp(wanted, -most_down, most_up) - self.acceleration
        self.acceleration += clamp(
            change, -limits.deceleration_rate * dt, limits.acceleration_rate * dt
        )
        entity.speed = clamp(entity.speed + self.acceleration * dt, -limits.speed, limits.speed)


def _allowed(entity: Entity, speed: float) -> float:
    return clamp(speed, -entity.body.limits.speed, entity.body.limits.speed)


def _seconds_to_cover(metres: float, first: float, last: float) -> float:
    """Every shape has the mean of the two speeds. A reversal counts the way there and back."""
    if abs(last - first) < 1e-9:
        return 0.0
    if first * last < 0:
        return 2 * metres * abs(last - first) / (first**2 + last**2)
    return 2 * metres / abs(first + last)
