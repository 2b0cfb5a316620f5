"""The actions that each actor of a group carries out, and the simplest of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING

from awsim_py.scenario.runtime.entities import Behaviour, Entity, Limits
from awsim_py.scenario.runtime.moving import put
from awsim_py.scenario.runtime.positions import Position
from awsim_py.scenario.runtime.trailers import hitch, line_up
from awsim_py.scenario.storyboard.elements import Action, Activation

if TYPE_CHECKING:
    from awsim_py.scenario.runtime.player import Player


class PrivateAction(ABC):
    """What one entity is to do."""

    @abstractmethod
    def start(self, player: "Player", entity: Entity, action: int) -> None:
        """`action` is the number that its motions carry."""

    def advise(self, player: "Player", entity: Entity, action: int) -> None:
        """In place of `start`, for an ego that has a driver."""
        self.start(player, entity, action)


class Manoeuvre(PrivateAction):
    """One that is left to the driver, if the entity has one."""

    def advise(self, player: "Player", entity: Entity, action: int) -> None:
        pass


@dataclass(frozen=True)
class ActorsAction(Action):
    """The storyboard's action, which each actor of its group carries out."""

    private_action: PrivateAction
    actors: tuple[str, ...]
    adds_triggering: bool = False
    """The entities that started the act are actors too."""

    def start(self, player: "Player", activation: Activation) -> None:
        for name in dict.fromkeys(self.actors + activation.triggering * self.adds_triggering):
            entity = player.entities[name]
            (self.private_action.advise if entity.is_driven else self.private_action.start)(
                player, entity, activation.action
            )


@dataclass(frozen=True)
class Teleport(PrivateAction):
    position: Position

    def start(self, player: "Player", entity: Entity, action: int) -> None:
        place = player.place(self.position)
        if entity.is_present and not player.is_setting_up:
            player.steer(entity, None)
        put(player, entity, place)
        line_up(player, entity)


class Delete(PrivateAction):
    def start(self, player: "Player", entity: Entity, action: int) -> None:
        player.steer(entity, None)
        player.pace(entity, None)
        entity.is_present, entity.speed = False, 0.0


@dataclass(frozen=True)
class SetVisibility(PrivateAction):
    to_sensors: bool
    to_traffic: bool

    def start(self, player: "Player", entity: Entity, action: int) -> None:
        entity.shows_to_sensors, entity.shows_to_traffic = self.to_sensors, self.to_traffic


@dataclass(frozen=True)
class SwitchLamps(PrivateAction):
    lamps: int
    is_on: bool
    seconds: float

    def start(self, player: "Player", entity: Entity, action: int) -> None:
        entity.lamps = entity.lamps | self.lamps if self.is_on else entity.lamps & ~self.lamps
        player.last_for(action, self.seconds)


@dataclass(frozen=True)
class SetBehaviour(PrivateAction):
    """TIER IV's controller properties."""

    limits: Limits
    is_blind: bool

    def start(self, player: "Player", entity: Entity, action: int) -> None:
        own = entity.body.limits
        entity.behaviour = Behaviour(Limits(*map(min, self.limits, own)), self.is_blind)


@dataclass(frozen=True)
class Hitch(PrivateAction):
    trailer: str
    """Empty to let go of the one that it has."""

    def start(self, player: "Player", entity: Entity, action: int) -> None:
        hitch(player, entity, self.trailer)


class WalkStraight(PrivateAction):
    def start(self, player: "Player", entity: Entity, action: int) -> None:
        player.steer(entity, None)
        entity.frame = None


class Nothing(PrivateAction):
    def start(self, player: "Player", entity: Entity, action: int) -> None:
        pass
