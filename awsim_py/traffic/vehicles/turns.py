"""Vehicles that are to appear on a single track take turns too.

Without that, those of one direction would replace each other, and the track never be empty.
"""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Ints
from awsim_py.core.state import Stateful
from awsim_py.traffic.network.graph import NONE, LaneGraph
from awsim_py.traffic.vehicles.fleet import Fleet

_SLOWEST = 3.0
"""m/s. A track that has not emptied at this pace is blocked, and the turn lapses."""


class _Turn(NamedTuple):
    lanes: set[int]
    """Those of the direction that goes next."""
    starts_s: float
    """Until then the other direction may still add to its convoy."""
    lapses_s: float


class Turns(Stateful):
    STATE = ("_next",)

    def __init__(self, graph: LaneGraph, tracks: Ints) -> None:
        """`tracks` has the number of each lane's single track, or NONE."""
        self._graph, self._tracks = graph, tracks
        self._next: dict[int, _Turn] = {}

    def must_wait(self, lane: int, time_s: float) -> bool:
        turn = self._next.get(self._tracks[lane])
        return bool(turn and turn.starts_s <= time_s < turn.lapses_s and lane not in turn.lanes)

    def entered(self, lane: int) -> None:
        if (turn := self._next.get(self._tracks[lane])) and lane in turn.lanes:
            del self._next[self._tracks[lane]]

    def refused(self, fleet: Fleet, lane: int, time_s: float) -> None:
        """The lane's direction goes next, if it is oncoming vehicles that are in its way."""
        track = self._tracks[lane]
        if track == NONE or (track in self._next and time_s < self._next[track].lapses_s):
            return
        on_track = self._tracks == track
        own = self._course(lane)
        is_oncoming = np.isin(fleet.routes["lane"][:, 0], self._graph.twins[list(own)])
        oncoming = fleet.vehicles[is_oncoming & fleet.vehicles["alive"]]
        # The autopilot may never leave: at a dead end it stays, or starts again.
        if len(oncoming) and not oncoming["guided"].any():
            metres = self._graph.lanes["length"][on_track].sum() / 2
            starts_s = time_s + metres / self._graph.sources[lane].speed_limit / 2
            self._next[track] = _Turn(own, starts_s, starts_s + metres / _SLOWEST)

    def _course(self, lane: int) -> set[int]:
        """The track's lanes that lead to this one, or follow it."""
        found = {lane}
        for onward in (self._graph.successors, self._graph.predecessors):
            waiting = [lane]
            while waiting:
                more = [
                    other
                    for other in onward[waiting.pop()]
                    if self._tracks[other] == self._tracks[lane] and other not in found
                ]
                found.update(more)
                waiting += more
        return found
