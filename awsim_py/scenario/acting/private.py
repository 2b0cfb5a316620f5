"""The actions that each actor of a group carries out, and the simplest of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from awsim_py.scenario.acting.entities import Entity, Habits, Limits
from awsim_py.scenario.acting.moving import put
from awsim_py.scenario.acting.positions import Position
from awsim_py.scenario.acting.trailers import hitch, line_up
from awsim_py.scenario.storyboard.elements import Action, Cue

if TYPE_CHECKING:
    from awsim_py.scenario.acting.stage import Stage


class Deed(ABC):
    """A private action, for one entity."""

    @abstractmethod
    def start(self, stage: "Stage", entity: Entity, action: int) -> None:
        """`action` is the number that its motions carry."""

    def advise(self, stage: "Stage", entity: Entity, action: int) -> None:
        """In place of `start`, for an ego that has a driver."""
        self.start(stage, entity, action)


class Manoeuvre(Deed):
    """One that is left to the driver, if the entity has one."""

    def advise(self, stage: "Stage", entity: Entity, action: int) -> None:
        pass


@dataclass(frozen=True)
class PrivateAction(Action):
    deed: Deed
    actors: tuple[str, ...]
    adds_triggering: bool = False
    """The entities that started the act are actors too."""

    def start(self, stage: "Stage", cue: Cue) -> None:
        for name in dict.fromkeys(self.actors + cue.triggering * self.adds_triggering):
            entity = stage.entities[name]
            (self.deed.advise if entity.is_driven else self.deed.start)(stage, entity, cue.action)


@dataclass(frozen=True)
class Teleport(Deed):
    position: Position

    def start(self, stage: "Stage", entity: Entity, action: int) -> None:
        place = stage.place(self.position)
        if entity.is_present and not stage.is_setting_up:
            stage.steer(entity, None)
        put(stage, entity, place)
        line_up(stage, entity)


class Delete(Deed):
    def start(self, stage: "Stage", entity: Entity, action: int) -> None:
        stage.steer(entity, None)
        stage.pace(entity, None)
        entity.is_present, entity.speed = False, 0.0


@dataclass(frozen=True)
class SetVisibility(Deed):
    to_sensors: bool
    to_traffic: bool

    def start(self, stage: "Stage", entity: Entity, action: int) -> None:
        entity.shows_to_sensors, entity.shows_to_traffic = self.to_sensors, self.to_traffic


@dataclass(frozen=True)
class SwitchLamps(Deed):
    lamps: int
    is_on: bool
    seconds: float

    def start(self, stage: "Stage", entity: Entity, action: int) -> None:
        entity.lamps = entity.lamps | self.lamps if self.is_on else entity.lamps & ~self.lamps
        stage.last_for(action, self.seconds)


@dataclass(frozen=True)
class SetHabits(Deed):
    """TIER IV's controller properties."""

    limits: Limits
    is_blind: bool

    def start(self, stage: "Stage", entity: Entity, action: int) -> None:
        own = entity.body.limits
        entity.habits = Habits(Limits(*map(min, self.limits, own)), self.is_blind)


@dataclass(frozen=True)
class Hitch(Deed):
    trailer: str
    """Empty to let go of the one that it has."""

    def start(self, stage: "Stage", entity: Entity, action: int) -> None:
        hitch(stage, entity, self.trailer)


class WalkStraight(Deed):
    def start(self, stage: "Stage", entity: Entity, action: int) -> None:
        stage.steer(entity, None)
        entity.frame = None


class Nothing(Deed):
    def start(self, stage: "Stage", entity: Entity, action: int) -> None:
        pass
