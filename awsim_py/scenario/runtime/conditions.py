"""Conditions on entities. Each is a `Probe` of one entity, asked of any or all of several."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from awsim_py.core.geometry import wrap_angle
from awsim_py.core.snapshot import Lamps
from awsim_py.scenario.runtime.distances import Measure, System, closing_speed, distance, touches
from awsim_py.scenario.runtime.entities import STILL, Entity, Located
from awsim_py.scenario.runtime.following import FollowingPath
from awsim_py.scenario.runtime.moving import AbsentError, facing, own_spot, spot_of
from awsim_py.scenario.runtime.positions import Position
from awsim_py.scenario.runtime.routing import chart_between
from awsim_py.scenario.runtime.values import Comparison
from awsim_py.scenario.storyboard.elements import EntityTest

if TYPE_CHECKING:
    from awsim_py.scenario.runtime.player import Player

Direction = Literal["longitudinal", "lateral", "vertical"]
Target = str | Position
"""An entity's name, or a place."""

ARRIVED_S = 2.0
"""How long Autoware says that it has arrived, before it waits for another route."""
_SLACK_S = 1e-6


class Probe(ABC):
    @abstractmethod
    def holds(self, player: "Player", entity: Entity) -> bool: ...


@dataclass(frozen=True)
class ByEntity(EntityTest):
    probe: Probe
    groups: tuple[tuple[str, ...], ...]
    """An entity, or the members of a selection, of which any one will do."""
    needs_all: bool

    def holds(self, player: "Player") -> bool:
        entities, probe = player.entities, self.probe
        for group in self.groups:
            holds = False
            for name in group:
                entity = entities[name]
                holds = (entity.is_present and probe.holds(player, entity)) or holds
            if holds != self.needs_all:
                return holds
        return self.needs_all

    def satisfied_by(self, player: "Player") -> list[str]:
        entities = (player.entities[name] for group in self.groups for name in group)
        return [one.name for one in entities if one.is_present and self.probe.holds(player, one)]


@dataclass(frozen=True)
class Speed(Probe):
    comparison: Comparison
    direction: Direction | None
    other: str = ""
    """If there is one, its speed is taken off, and the directions are its own."""

    def holds(self, player: "Player", entity: Entity) -> bool:
        other = player.entities[self.other] if self.other else None
        if other and not other.is_present:
            return False
        if self.direction is None:
            return self.comparison.holds(entity.speed - (other.speed if other else 0.0))
        heading = (other or entity).heading
        own, its = (_part(one, self.direction, heading) if one else 0 for one in (entity, other))
        return self.comparison.holds(own - its)


@dataclass(frozen=True)
class Acceleration(Probe):
    comparison: Comparison
    direction: Direction | None

    def holds(self, player: "Player", entity: Entity) -> bool:
        along, across = entity.acceleration, entity.speed * entity.yaw_rate
        parts = {"longitudinal": along, "lateral": across, "vertical": 0.0}
        # A size is never negative, so whoever compares with 0 or less means speeding up or braking.
        is_signed = self.comparison.value <= 0 or player.script.is_tier4
        whole = along if is_signed else math.hypot(along, across)
        return self.comparison.holds(parts[self.direction] if self.direction else whole)


@dataclass(frozen=True)
class StandsStill(Probe):
    seconds: float

    def holds(self, player: "Player", entity: Entity) -> bool:
        return abs(entity.speed) < STILL and entity.still_s >= self.seconds - _SLACK_S


@dataclass(frozen=True)
class HasTravelled(Probe):
    metres: float

    def holds(self, player: "Player", entity: Entity) -> bool:
        return entity.travelled >= self.metres - 1e-9


@dataclass(frozen=True)
class AtEndOfRoad(Probe):
    seconds: float

    def holds(self, player: "Player", entity: Entity) -> bool:
        since_s = entity.dead_end_s
        return since_s is not None and player.time_s - since_s >= self.seconds - _SLACK_S


@dataclass(frozen=True)
class OffRoad(Probe):
    seconds: float

    def holds(self, player: "Player", entity: Entity) -> bool:
        since_s = entity.off_road_s
        return since_s is not None and player.time_s - since_s >= self.seconds - _SLACK_S


@dataclass(frozen=True)
class Collides(Probe):
    others: tuple[str, ...]

    def holds(self, player: "Player", entity: Entity) -> bool:
        for name in self.others:
            other = player.entities[name]
            if other is not entity and other.is_present and touches(entity, other):
                return True
        return False


@dataclass(frozen=True)
class Distance(Probe):
    target: Target
    measure: Measure
    comparison: Comparison
    is_signed: bool = False

    def holds(self, player: "Player", entity: Entity) -> bool:
        if (other := _found(player, self.target)) is None:
            return False
        metres = distance(player, entity, other, self.measure)
        if math.isnan(metres) and not player.script.is_tier4:
            metres = math.inf
        return self.comparison.holds(metres if self.is_signed else abs(metres))


@dataclass(frozen=True)
class Headway(Distance):
    """It has one only to what is ahead, and only while it moves forwards."""

    def holds(self, player: "Player", entity: Entity) -> bool:
        if (other := _found(player, self.target)) is None or entity.speed < STILL:
            return False
        metres = distance(player, entity, other, self.measure)
        return metres >= 0 and self.comparison.holds(metres / entity.speed)


@dataclass(frozen=True)
class TimeToCollision(Distance):
    """It has one only to what it is closing on."""

    def holds(self, player: "Player", entity: Entity) -> bool:
        if (other := _found(player, self.target)) is None:
            return False
        speed = closing_speed(player, entity, other, self.measure)
        metres = abs(distance(player, entity, other, self.measure))
        return speed > STILL and self.comparison.holds(metres / speed)


@dataclass(frozen=True)
class Angle(Probe):
    axis: Literal["heading", "pitch", "roll"]
    angle: float
    tolerance: float
    system: System
    other: str = ""
    """If there is one, the angle is from the entity's to that one's."""

    def holds(self, player: "Player", entity: Entity) -> bool:
        angle = self._of(player, entity)
        if self.other:
            other = player.entities[self.other]
            angle = self._of(player, other) - angle if other.is_present else math.nan
        return math.isfinite(angle) and abs(wrap_angle(angle - self.angle)) <= self.tolerance + 1e-9

    def _of(self, player: "Player", entity: Entity) -> float:
        angle: float = getattr(entity, self.axis)
        if self.system in ("road", "lane"):
            return angle - float(getattr(player.lanes.frame(*spot_of(player, entity)), self.axis))
        if self.system == "trajectory" and self.axis == "heading":
            if not isinstance(motion := entity.path_motion, FollowingPath):
                return math.nan
            return angle - motion.path.course(motion.s)
        return angle


@dataclass(frozen=True)
class HasClearance(Probe):
    others: tuple[str, ...]
    behind: float
    ahead: float
    lane_ranges: tuple[tuple[float, float], ...]
    """Counted to the entity's left. With none, every lane counts."""
    freespace: bool
    has_opposite_lanes: bool

    def holds(self, player: "Player", entity: Entity) -> bool:
        if self.lane_ranges and not (player.script.is_tier4 or self._has_a_lane(player, entity)):
            return False
        others = (player.entities[name] for name in self.others if name != entity.name)
        return not any(self._is_near(player, entity, other) for other in others if other.is_present)

    def _has_a_lane(self, player: "Player", entity: Entity) -> bool:
        """A lane that is not there is not clear."""
        lanes, here = player.lanes, own_spot(player, entity)
        along, counts = facing(player, entity, here), [0]
        for side in (1, -1):
            key = here.key
            while beside := [one.key for one in lanes.neighbours(key) if one.side == side]:
                key, same_way = beside[0], lanes.runs_forward(beside[0]) == lanes.runs_forward(key)
                is_usable = lanes.is_for_vehicles(key) and lanes.width(key, here.s) > 0
                if not (is_usable and (same_way or self.has_opposite_lanes)) or len(counts) > 99:
                    break
                counts.append((max(counts) if side > 0 else min(counts)) + side)
        return any(low <= along * at <= high for low, high in self.lane_ranges for at in counts)

    def _is_near(self, player: "Player", entity: Entity, other: Entity) -> bool:
        lanes, here, there = player.lanes, own_spot(player, entity), own_spot(player, other)
        if (chart := chart_between(lanes, here, there, "any")) is None:
            return False
        same_way = (lanes.runs_forward(here.key) == lanes.runs_forward(there.key)) == (
            chart.sign > 0
        )
        along = facing(player, entity, here)
        count = along * chart.lanes
        in_range = any(low <= count <= high for low, high in self.lane_ranges)
        if not ((same_way or self.has_opposite_lanes) and (in_range or not self.lane_ranges)):
            return False
        metres = distance(player, entity, other, Measure("road", "longitudinal", self.freespace))
        return -self.behind <= metres * (along if player.script.is_tier4 else 1) <= self.ahead


@dataclass(frozen=True)
class HeadingError(Probe):
    """TIER IV's: how far it is turned from its lane, or from that at a place."""

    place: Position | None
    comparison: Comparison

    def holds(self, player: "Player", entity: Entity) -> bool:
        lane = (
            player.place(self.place) if self.place else player.lanes.frame(*spot_of(player, entity))
        )
        return self.comparison.holds(abs(wrap_angle(entity.heading - lane.heading)))


@dataclass(frozen=True)
class Reports(Probe):
    """TIER IV's: what Autoware says of itself, or would say as far as the ego's motion shows."""

    subject: Literal["state", "indicators", "minimum risk state", "minimum risk behaviour"]
    word: str
    """In capitals, without underscores."""
    is_equal: bool

    def holds(self, player: "Player", entity: Entity) -> bool:
        return (self._word(player, entity) == self.word) == self.is_equal

    def _word(self, player: "Player", entity: Entity) -> str:
        if self.subject == "indicators":
            words = {Lamps.LEFT: "ENABLELEFT", Lamps.RIGHT: "ENABLERIGHT"}
            return words.get(Lamps(entity.lamps) & (Lamps.LEFT | Lamps.RIGHT), "DISABLE")
        if self.subject != "state":
            state, behaviour = player.minimum_risk
            return (state if self.subject == "minimum risk state" else behaviour).replace("_", "")
        if entity.arrived_s is not None and player.time_s - entity.arrived_s < ARRIVED_S:
            return "ARRIVEDGOAL"
        return "DRIVING" if entity.goals else "WAITINGFORROUTE"


def _found(player: "Player", target: Target) -> Located | None:
    try:
        return player.present(target) if isinstance(target, str) else player.place(target)
    except AbsentError:
        return None


def _part(entity: Entity, direction: Direction, heading: float) -> float:
    """Of its velocity, in the axes of one with this heading."""
    if direction == "vertical":
        return -entity.speed * math.sin(entity.pitch)
    turn = entity.heading + entity.slip - heading
    return entity.speed * (math.cos(turn) if direction == "longitudinal" else math.sin(turn))
