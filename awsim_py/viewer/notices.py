"""What every browser is told as it happens: refusals and collisions."""

import itertools
import re
from collections import deque
from typing import NamedTuple

from awsim_py.core.snapshot import Snapshot
from awsim_py.sim.simulation import Simulation

_REWORDINGS = (
    (r"^the ego: [-\d.e+]+, [-\d.e+]+ is (.*? any lane).*", r"the ego is \1. Move it to a road."),
    (r"^[\w.]+: ", ""),
    (r"^[-\d.e+]+, [-\d.e+]+ is", "that place is"),
    (r"Give map coordinates.*", "Choose a place nearer a road."),
    (r"Point it along a lane", "Choose a place on a lane"),
    (r"on the terrain, give x and y.*", "that place is too near the terrain's edge."),
    (r"scenery of the class", "the scenery's"),
)
"""The simulation speaks to those who write settings, of keys and coordinates."""


class Notice(NamedTuple):
    number: int
    kind: str
    text: str


def in_plain_words(reason: str) -> str:
    for pattern, words in _REWORDINGS:
        reason = re.sub(pattern, words, reason)
    return reason


class Notices:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._collisions = simulation, len(simulation.collisions)
        self._latest, self._numbers = deque[Notice](maxlen=50), itertools.count(1)
        simulation.requests.on_refusal.append(self._on_refusal)
        simulation.source.watch(self._watch)

    def after(self, number: int) -> list[Notice]:
        return [notice for notice in self._latest.copy() if notice.number > number]

    def _add(self, kind: str, text: str) -> None:
        self._latest.append(Notice(next(self._numbers), kind, text))

    def _on_refusal(self, source: str, reason: str) -> None:
        self._add("refusal", f"{source} was refused: {in_plain_words(reason)}")

    def _watch(self, _: Snapshot) -> None:
        collisions = self._simulation.collisions
        for time_s, what in collisions[self._collisions :]:
            self._add("collision", f"At {time_s:.2f} s the ego collided with {what}.")
        self._collisions = len(collisions)
