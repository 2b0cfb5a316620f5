"""Which lanes each signal stops, and where."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from awsim_py.core.arrays import Floats
from awsim_py.maps.notes import Notes
from awsim_py.maps.opendrive.crossings import Crosswalk
from awsim_py.maps.opendrive.model import Placement, Road, RoadModel, Signal
from awsim_py.maps.opendrive.pieces import Piece
from awsim_py.maps.opendrive.signal_kinds import Meaning, meaning_of
from awsim_py.maps.opendrive.speeds import applies_to, names

_SAME_PLACE_M = 25.0
"""Signals and stop lines that are no further apart along a lane belong together."""
_MARGIN_M = 0.5
"""Between a stop line and the junction or crosswalk beyond it."""


class Posted(NamedTuple):
    road: Road
    signal: Signal


class Stop(NamedTuple):
    piece: Piece
    s: float


class Approach(NamedTuple):
    """Lanes side by side that stop at one line for the same signals."""

    signals: list[Posted]
    pieces: list[Piece]
    line: Floats
    """(2, 3) m, from left to right as the drivers see it."""
    forward: Floats
    """(3,) the level unit vector along which they drive."""


def entries(piece: Piece) -> list[Piece]:
    """The pieces by which traffic comes to a piece's junction; none if it is cut off."""
    found: list[Piece] = []
    waiting, seen = [piece], {piece}
    while waiting:
        for before in waiting.pop().predecessors:
            if before not in seen:
                seen.add(before)
                (waiting if before.road.junction == piece.road.junction else found).append(before)
    return found


class Approaches:
    def __init__(
        self,
        model: RoadModel,
        driven: Sequence[Piece],
        crosswalks: Sequence[Crosswalk],
        notes: Notes,
    ) -> None:
        self._model, self._notes = model, notes
        self._pieces: dict[str, list[Piece]] = defaultdict(list)
        for piece in driven:
            self._pieces[piece.road.id].append(piece)
        self._crosswalks: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for crosswalk in crosswalks:
            self._crosswalks[crosswalk.road].append(crosswalk.s)
        self._references: dict[str, list[tuple[Road, Placement]]] = defaultdict(list)
        for road in model.roads.values():
            for reference in road.references:
                self._references[reference.signal].append((road, reference))

    def of(self, signals: Iterable[Posted]) -> Iterator[Approach]:
        """Signals that share a lane, or a controller and a place, make one approach."""
        arms = defaultdict(list)
        for posted in signals:
            if not (stops := list(self._stops(posted))):
                self._notes.add("Signals that apply to no lane were left out", posted.signal.id)
            for stop in stops:
                arms[stop.piece.road.id, stop.piece.lane.forward].append((stop, posted))
        controllers = {
            signal: each.id for each in self._model.controllers.values() for signal in each.signals
        }
        for arm in arms.values():
            arm.sort(key=lambda entry: entry[0].s)
            breaks = np.flatnonzero(np.diff([stop.s for stop, _ in arm]) > _SAME_PLACE_M) + 1
            for rows in np.split(np.arange(len(arm)), breaks):
                for group in _groups([arm[row] for row in rows], controllers):
                    yield self._approach(group)

    def _stops(self, posted: Posted) -> Iterator[Stop]:
        own, references = posted.signal.placement, self._references[posted.signal.id]
        # A signal that is valid only for the centre lane leaves it to its references.
        is_blank = own.is_blank
        own = own._replace(validity=()) if is_blank else own
        for road, placement in (
            references if is_blank and references else [(posted.road, own), *references]
        ):
            s = min(max(placement.s, 0), road.length)
            for piece in self._governed(road, placement, s):
                if road.junction and (before := entries(piece)):
                    yield from (Stop(each, float(each.s[-each.lane.forward])) for each in before)
                else:
                    yield Stop(piece, s)

    def _governed(self, road: Road, placement: Placement, s: float) -> list[Piece]:
        """Where orientation and validity contradict each other, the lanes that are named count."""
        lanes = {}
        for piece in self._pieces[road.id]:
            # Where two pieces meet, it is the one that arrives there.
            at = min(max(s + (-0.35 if piece.lane.forward else 0.35), 0.35), road.length - 0.35)
            if piece.s[0] <= at < piece.s[-1] or road.length < 1:
                _, section, lane = piece.span_at(at).key
                lanes[piece] = road.sections[section].lanes[lane]
        facing = [piece for piece, lane in lanes.items() if applies_to(placement, lane)]
        is_one_way = len({lane.forward for lane in lanes.values()}) == 1
        if not facing and not placement.validity and is_one_way and placement in road.references:
            return list(lanes)  # RoadRunner gives these the orientation of the signal itself.
        return facing or [piece for piece, lane in lanes.items() if names(placement, lane)]

    def _approach(self, group: Sequence[tuple[Stop, Posted]]) -> Approach:
        road, onward = group[0][0].piece.road, 1 if group[0][0].piece.lane.forward else -1
        s = self._stop_line(road, onward, onward * min(onward * stop.s for stop, _ in group))
        pieces = list(dict.fromkeys(_piece_at(stop.piece, s) for stop, _ in group))
        tangent = road.surface.line.over(np.array([s]))[1][0] * onward
        corners = np.concatenate([piece.across(s) for piece in pieces])
        leftward = corners @ (-tangent.imag, tangent.real, 0)
        return Approach(
            list(dict.fromkeys(posted for _, posted in group)),
            pieces,
            corners[[leftward.argmax(), leftward.argmin()]],
            np.array([tangent.real, tangent.imag, 0]),
        )

    def _stop_line(self, road: Road, onward: int, s: float) -> float:
        """The painted line nearby, else the signal's place; in any case short of a crosswalk."""
        against = "-" if onward > 0 else "+"
        painted = [each.s for each in road.objects if each.kind == "stop_line"] + [
            signal.placement.s
            for signal in road.signals
            if meaning_of(signal) is Meaning.STOP_LINE and signal.placement.orientation != against
        ]
        near = [line for line in painted if abs(line - s) < _SAME_PLACE_M]
        s = min(near, key=lambda line: abs(line - s), default=s)
        for low, high in self._crosswalks[road.id]:
            before, beyond = (low, high) if onward > 0 else (high, low)
            if (s - before) * onward > -_MARGIN_M and (s - beyond) * onward < 5:
                s = before - onward * _MARGIN_M
        margin = min(_MARGIN_M, road.length / 2)
        return min(max(s, margin), road.length - margin)


def _groups(
    stops: Sequence[tuple[Stop, Posted]], controllers: dict[str, str]
) -> Iterable[list[tuple[Stop, Posted]]]:
    together = DisjointSet()
    for stop, posted in stops:
        # The lane as it is at the first signal, since a cut may lie between two of them.
        ties = [posted, _piece_at(stop.piece, stops[0][0].s)]
        for tie in (*ties, controllers.get(posted.signal.id, posted)):
            together.add(tie)
            together.merge(posted, tie)
    groups = defaultdict(list)
    for stop, posted in stops:
        groups[together[posted]].append((stop, posted))
    return groups.values()


def _piece_at(piece: Piece, s: float) -> Piece:
    """The piece of the same lane that holds s, as far as the lane goes on its road."""
    while not piece.s[0] <= s <= piece.s[-1]:
        upwards = s > piece.s[-1]
        linked = piece.successors if upwards == piece.lane.forward else piece.predecessors
        sign = 1 if upwards else -1
        onward = [x for x in linked if x.road is piece.road and sign * (x.s[0] - piece.s[0]) > 0]
        # In a gap that a sliver left, the next piece already lies beyond s.
        if not onward or (onward[0].s[0] > s if upwards else onward[0].s[-1] < s):
            break
        piece = onward[0]
    return piece
