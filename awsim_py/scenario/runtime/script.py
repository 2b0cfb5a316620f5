"""A scenario file once it has been read: all that a `Player` needs to play it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from awsim_py.core.errors import InputError
from awsim_py.scenario.runtime.entities import Body
from awsim_py.scenario.runtime.signals import Controller
from awsim_py.scenario.runtime.values import Value
from awsim_py.scenario.storyboard.elements import Action, Activation, Storyboard

if TYPE_CHECKING:
    from awsim_py.scenario.runtime.player import Player


@dataclass(frozen=True)
class Cited(Action):
    """An action that knows its place in the file. If it cannot be done, the scenario fails."""

    action: Action
    where: str

    def start(self, player: "Player", activation: Activation) -> None:
        try:
            self.action.start(player, activation)
        except InputError as error:
            if player.is_setting_up:
                raise type(error)(f"{self.where}: {error}") from None
            player.refusals.append(f"At {player.time_s:.2f} s, {self.where}: {error}")


@dataclass
class Script:
    is_tier4: bool
    files: list[Path]
    """Every file that was read. The map is not."""
    map: Path | None = None
    map_fault: str = ""
    """Why the map that it names cannot be found. That matters only if no other is given."""
    bodies: dict[str, Body] = field(default_factory=dict)
    ego: str = ""
    """The entity that carries the sensors, if there is a vehicle."""
    leaves_ego_to_autoware: bool = False
    values: list[Value] = field(default_factory=list)
    """Those that its parameters and variables start with."""
    controllers: dict[str, Controller] = field(default_factory=dict)
    init: list[Cited] = field(default_factory=list)
    storyboard: Storyboard = field(default_factory=Storyboard)
    can_succeed: bool = False
    """It has an `exitSuccess`, so no other ending passes."""
    can_fail: bool = False
    """It has an `exitFailure`."""
    watches_road_edges: bool = False
    checks: list[tuple[str, Callable[["Player"], object]]] = field(default_factory=list)
    """For places in the file, what raises an InputError if they do not fit the map."""
    notes: list[str] = field(default_factory=list)
    """What is read and has no effect."""
    unmet: list[str] = field(default_factory=list)
    """What an outside driving stack would have to be given or asked, and is not."""
    asked_of_autoware: list[str] = field(default_factory=list)
    """The same, for any stack but Autoware, whose API tells it."""
