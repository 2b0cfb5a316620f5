"""Actions that move an entity across the lanes."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from awsim_py.core.errors import InputError
from awsim_py.scenario.runtime.distances import Measure, distance, error_to
from awsim_py.scenario.runtime.dynamics import (
    PEAK_ACCELERATION,
    Dynamics,
    Shape,
    clamp,
    eased,
    spring,
)
from awsim_py.scenario.runtime.entities import NO_ACTION, Entity, Limits, PathMotion
from awsim_py.scenario.runtime.moving import (
    check_present,
    facing,
    go_on,
    keep_to,
    own_spot,
    spot_of,
)
from awsim_py.scenario.runtime.private import Manoeuvre

if TYPE_CHECKING:
    from awsim_py.scenario.runtime.player import Player

_ACROSS_ROAD = Measure("road", "lateral")
_REACHED_M = 0.01
_MERGING_M = 20.0


@dataclass(frozen=True)
class ChangeLane(Manoeuvre):
    dynamics: Dynamics
    lane: str | int
    """An id or, with a `reference`, how many lanes to the left of that entity's."""
    reference: str
    offset: float

    def start(self, player: "Player", entity: Entity, action: int) -> None:
        lanes, spot = player.lanes, spot_of(player, check_present(entity))
        if isinstance(self.lane, str):
            key = lanes.named(self.lane, spot)
        else:
            other = player.present(self.reference)
            its = own_spot(player, other)
            key = lanes.beside(its.key, self.lane * facing(player, other, its))
        keep_to(player, entity, spot := lanes.abreast(spot, key))
        metres = entity.along * (self.offset - spot.offset)
        shape, by_distance = self.dynamics.shape, self.dynamics.dimension == "distance"
        shift = _Shifting(action, shape, metres, self.dynamics.extent(metres), by_distance)
        _begin(player, entity, shift)


@dataclass(frozen=True)
class ChangeOffset(Manoeuvre):
    shape: Shape
    most_acceleration: float
    offset: float
    """In the direction of t from the lane's centre or, with a `reference`, to that one's left."""
    reference: str
    is_continuous: bool

    def start(self, player: "Player", entity: Entity, action: int) -> None:
        keep_to(player, entity, own_spot(player, check_present(entity)))
        if not math.isfinite(metres := self.to_go(player, entity)):
            raise InputError(f"no lanes join '{entity.name}' and '{self.reference}'.")
        seconds = math.sqrt(PEAK_ACCELERATION[self.shape] * abs(metres) / self.most_acceleration)
        shift = _Shifting(action, self.shape, metres, seconds, False, is_driven=False)
        shift.then = self if self.is_continuous and self.reference else None
        _begin(player, entity, shift)

    def to_go(self, player: "Player", entity: Entity) -> float:
        """m to its left."""
        if not self.reference:
            return entity.along * (self.offset - spot_of(player, entity).offset)
        other = player.entities[self.reference]
        same_way = math.copysign(1, math.cos(other.heading - entity.heading))
        apart = distance(player, entity, other, _ACROSS_ROAD) if other.is_present else math.nan
        return apart + same_way * self.offset


def merge(entity: Entity) -> PathMotion:
    """Back to the middle of the lane that it has had to go on beside."""
    assert entity.spot
    return _Shifting(NO_ACTION, "cubic", -entity.along * entity.spot.offset, _MERGING_M, True)


def _begin(player: "Player", entity: Entity, shift: "_Shifting") -> None:
    if not shift.extent:
        go_on(player, entity, 0.0, shift.metres)
        entity.placements += abs(shift.metres) > _REACHED_M
    player.steer(entity, shift if shift.extent or shift.then else None)


@dataclass
class _Shifting(PathMotion):
    shape: Shape
    metres: float
    """To its left, in all."""
    extent: float
    by_distance: bool
    """`extent` is in metres along the lane, and not seconds."""
    is_driven: bool = True
    """Its speed is shared between along and across. Otherwise the shift is added, as in esmini."""
    then: ChangeOffset | None = None
    """What it goes on keeping to."""
    done: float = 0.0
    """Of `extent`."""

    def step(self, player: "Player", entity: Entity, metres: float) -> bool:
        if self.done >= self.extent and self.then:
            aside = self.then.to_go(player, entity)
            go_on(player, entity, metres, aside if math.isfinite(aside) else 0.0)
            return False
        progress = abs(metres) if self.by_distance else player.dt
        aside = self._aside(progress)
        if self.by_distance and metres:
            progress *= abs(metres) / math.hypot(metres, aside)
        elif self.is_driven and abs(aside) > abs(metres):
            progress *= abs(metres / aside)
        (_advance if self.is_driven else go_on)(player, entity, metres, self._aside(progress))
        self.done += progress + 1e-12
        is_done = self.done >= self.extent or entity.dead_end_s is not None
        if is_done:
            go_on(player, entity, 0.0)
        return is_done and not self.then

    def _aside(self, progress: float) -> float:
        before, after = (eased(self.shape, (self.done + by) / self.extent) for by in (0, progress))
        return self.metres * (after - before)


@dataclass(frozen=True)
class KeepLateralDistance(Manoeuvre):
    other: str
    measure: Measure
    gap: float
    side: Literal[-1, 0, 1]
    """1 if the other is to be on its left, -1 if on its right, and 0 if where it is now."""
    is_continuous: bool
    limits: Limits | None
    """With none, it is put there at once."""

    def start(self, player: "Player", entity: Entity, action: int) -> None:
        keep_to(player, entity, own_spot(player, check_present(entity)))
        apart = distance(player, entity, player.present(self.other), self.measure)
        if math.isnan(apart):
            raise InputError(f"no lanes join '{entity.name}' and '{self.other}'.")
        motion = _KeepingAside(action, self, self.side or int(math.copysign(1, apart)))
        player.steer(entity, motion)
        entity.placements += self.limits is None
        if self.limits is None and motion.step(player, entity, 0.0):
            player.steer(entity, None)


@dataclass
class _KeepingAside(PathMotion):
    private_action: KeepLateralDistance
    side: int
    speed: float = 0.0
    """m/s to its left."""

    def step(self, player: "Player", entity: Entity, metres: float) -> bool:
        private_action, other, dt = (
            self.private_action,
            player.entities[self.private_action.other],
            player.dt,
        )
        go_on(player, entity, 0.0)  # Its box is measured as it lies along the lane.
        error = error_to(
            player, entity, other, private_action.measure, private_action.gap, self.side
        )
        error = error if other.is_present and math.isfinite(error) else 0.0
        if private_action.limits is None:
            go_on(player, entity, 0.0, error)
            go_on(player, entity, metres)
            return not private_action.is_continuous
        most, top = (
            private_action.limits.acceleration,
            min(private_action.limits.speed, abs(entity.speed)),
        )
        if math.isfinite(most):
            self.speed += clamp(spring(error, self.speed, most), -most, most) * dt
        self.speed = clamp(self.speed if math.isfinite(most) else error / dt, -top, top)
        _advance(player, entity, metres, self.speed * dt)
        return not private_action.is_continuous and abs(error - self.speed * dt) < _REACHED_M


def _advance(player: "Player", entity: Entity, metres: float, aside: float) -> None:
    """The speed is along its way, so what goes sideways is lost to its way along the lane."""
    go_on(player, entity, math.copysign(math.sqrt(max(metres**2 - aside**2, 0.0)), metres), aside)
