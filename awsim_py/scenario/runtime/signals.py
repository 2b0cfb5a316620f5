"""The traffic signals of a scenario file. One that it says nothing of stays dark."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from awsim_py.core.errors import InputError
from awsim_py.core.snapshot import Aspect
from awsim_py.core.state import Stateful
from awsim_py.scenario.runtime.lanes import Lanes
from awsim_py.scenario.storyboard.elements import Action, Activation, Test

if TYPE_CHECKING:
    from awsim_py.scenario.runtime.player import Player

_COLOURS = {
    Aspect.RED: ("red", "stop"),
    Aspect.AMBER: ("amber", "yellow", "attention", "caution"),
    Aspect.GREEN: ("green", "go"),
}
_ARROWS = {
    Aspect.LEFT_ARROW: ("left", "upperleft", "lowerleft"),
    Aspect.UP_ARROW: ("up", "straight"),
    Aspect.RIGHT_ARROW: ("right", "upperright", "lowerright"),
}
_DARK = {"none", "off", "solidoff", "unknown", "blank", "nonecolor"}
_PLAIN = {"solidon", "circle", "flashing", "cross", "down", "white"}
_LIT = {"on": 1, "true": 1, "flashing": 1, "off": 0, "false": 0, "broken": 0}
_BULBS = {
    1: (Aspect.RED,),
    2: (Aspect.RED, Aspect.GREEN),
    3: (Aspect.RED, Aspect.AMBER, Aspect.GREEN),
}


class Phase(NamedTuple):
    name: str
    seconds: float
    aspects: dict[str, Aspect]
    """By signal."""


class Controller(NamedTuple):
    phases: tuple[Phase, ...]
    start_s: float


def aspect_of(state: str) -> Aspect:
    """From bulbs such as `on;off;off`, or words such as `red solidOn circle, green right`."""
    bulbs = [word.strip() for word in state.lower().split(";")]
    if len(bulbs) in _BULBS and all(bulb in _LIT for bulb in bulbs):
        lit = sum(
            colour * _LIT[bulb] for colour, bulb in zip(_BULBS[len(bulbs)], bulbs, strict=True)
        )
        return Aspect(lit | Aspect.FLASHING * ("flashing" in bulbs))
    aspect = Aspect.DARK
    for part in re.split("[,;+]", state.lower()):
        aspect |= _bulb(set(part.split()), state)
    return aspect


def _bulb(words: set[str], state: str) -> Aspect:
    colours, arrows = (
        Aspect(sum(aspect for aspect, names in table.items() if words.intersection(names)))
        for table in (_COLOURS, _ARROWS)
    )
    if words.difference(_DARK, _PLAIN, *_COLOURS.values(), *_ARROWS.values()):
        raise InputError(f"'{state}' is no signal state. Give bulbs as on;off;off, or a colour.")
    if words & (_DARK - {"unknown"}):
        return Aspect.DARK
    # Our arrows are green, so one of another colour shows as that colour.
    aspect = arrows if arrows and not colours & ~Aspect.GREEN else colours
    return aspect | Aspect.FLASHING * ("flashing" in words)


class Signals(Stateful):
    STATE = ("shown", "phases", "aspects", "_ends_s")

    def __init__(self, controllers: dict[str, Controller], lanes: Lanes | None) -> None:
        self._controllers, self._lanes = controllers, lanes
        self._lights = lanes.network.traffic_lights if lanes else ()
        self.shown: dict[str, Aspect] = {}
        """By signal."""
        self.aspects = np.zeros(len(self._lights), np.uint8)
        """(lights,) as `Snapshot.aspects`."""
        self.phases = dict.fromkeys(controllers, -1)
        self._ends_s = {name: one.start_s for name, one in controllers.items() if one.phases}

    def step(self, time_s: float) -> None:
        for name, controller in self._controllers.items():
            for _ in controller.phases:
                if self._ends_s[name] <= time_s + 1e-9:
                    following = (self.phases[name] + 1) % len(controller.phases)
                    self.enter(name, following, self._ends_s[name])

    def enter(self, controller: str, phase: int, time_s: float) -> None:
        _, seconds, aspects = self._controllers[controller].phases[phase]
        self.phases[controller], self._ends_s[controller] = phase, time_s + seconds
        for signal, aspect in aspects.items():
            self.show(signal, aspect)

    def show(self, signal: str, aspect: Aspect) -> None:
        """A name with a space in it is of another channel than the lamps, such as V2I."""
        self.shown[signal] = aspect
        ids = self._lanes.lights(signal) if self._lanes and " " not in signal else ()
        self.aspects[[light.id in ids for light in self._lights]] = aspect

    def stop_lines(self, aspects: Aspect) -> list[tuple[complex, complex, complex]]:
        """Of the lights that show no more than these: both ends, and the way of their traffic."""
        lines = []
        for light, shown in zip(self._lights, self.aspects.tolist(), strict=True):
            if shown and not shown & ~aspects and light.stop_line and light.lanes and self._lanes:
                ends = light.stop_line.points[[0, -1], :2] @ (1, 1j)
                centre = self._lanes.network.lanes[light.lanes[0]].strip.centre[:, :2] @ (1, 1j)
                ahead = np.gradient(centre)[np.abs(centre - ends.mean()).argmin()]
                lines.append((complex(ends[0]), complex(ends[1]), complex(ahead)))
        return lines


@dataclass(frozen=True)
class ShowAspect(Action, Test):
    """As an action it makes it so, and as a condition it asks whether it is."""

    signal: str
    aspect: Aspect

    def start(self, player: "Player", activation: Activation) -> None:
        player.signals.show(self.signal, self.aspect)

    def holds(self, player: "Player") -> bool:
        return player.signals.shown.get(self.signal, Aspect.DARK) == self.aspect


@dataclass(frozen=True)
class EnterPhase(Action, Test):
    """Likewise."""

    controller: str
    phase: int

    def start(self, player: "Player", activation: Activation) -> None:
        player.signals.enter(self.controller, self.phase, player.time_s)

    def holds(self, player: "Player") -> bool:
        return player.signals.phases[self.controller] == self.phase
