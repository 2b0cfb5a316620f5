"""Decides which corners of pieces are one node, which is what joins lanelets in Lanelet2."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import cKDTree

from awsim_py.core.arrays import Floats
from awsim_py.maps.lanelet2.sizes import MOST_STACKED
from awsim_py.maps.notes import Notes
from awsim_py.maps.opendrive.model import SHORTEST_M, LaneEnd
from awsim_py.maps.opendrive.pieces import Corner, Piece
from awsim_py.maps.opendrive.sampling import RoadError
from awsim_py.maps.opendrive.topology import Contacts

MAX_GAP_M = 10.0
_NEAR_M, _TOUCHING_M, _PIVOT_M = 0.5, 0.1, 3.0


class End(NamedTuple):
    piece: Piece
    at_end: bool
    """True for the end with the greater s."""

    @property
    def is_exit(self) -> bool:
        return self.at_end == self.piece.lane.forward

    def corner(self, side: int) -> Corner:
        """`side` is 0 for the right and 1 for the left, looking out of the piece."""
        return self.piece.edges[side == self.at_end].path[-self.at_end]

    def point(self, side: int) -> Floats:
        return np.asarray(self.piece.edges[side == self.at_end].points[-self.at_end])

    def outward(self) -> complex:
        tangent = self.piece.road.surface.line.at(self.corner(0).s)[1]
        return (tangent / abs(tangent) if tangent else 1) * (1 if self.at_end else -1)

    def gap_to(self, other: "End") -> float:
        """Between the corners that should meet, at the worse side."""
        return max(math.dist(self.point(side), other.point(1 - side)) for side in (0, 1))

    def faces(self, other: "End") -> bool:
        """Could traffic go from one to the other?"""
        either_way = self.piece.lane.two_way or other.piece.lane.two_way
        is_ahead = (self.outward() / other.outward()).real < 0.5
        return is_ahead and (either_way or self.is_exit != other.is_exit)


class Joints:
    """It also fills in the `predecessors` and `successors` of the pieces that are driven."""

    def __init__(self, pieces: Sequence[Piece], contacts: Contacts, notes: Notes) -> None:
        self._notes = notes
        self._same = DisjointSet()
        self._moved: dict[tuple[End, int], Corner] = {}
        points: dict[Corner, Floats] = {}
        for piece in sorted(pieces, key=_authority, reverse=True):
            for edge in piece.edges:
                points.setdefault(edge.path[0], edge.points[0])
                points.setdefault(edge.path[-1], edge.points[-1])
        for corner in points:
            self._same.add(corner)
        for gate in _gates(self._driven_pairs(pieces, contacts)):
            self._join(gate)
        for piece in pieces:
            if piece.is_driven and piece.length >= SHORTEST_M:
                self._pivot(piece, points)
        self._points: dict[Corner, Floats] = {}
        for corner, point in points.items():
            self._points.setdefault(self._same[corner], point)

    def node(self, piece: Piece, edge: int, at_end: bool) -> tuple[Corner, Floats]:
        """What an edge's end is joined to: a name that is the node's alone, and its position."""
        corner = self._same[self._corner(piece, edge, at_end)]
        return corner, self._points[corner]

    def _corner(self, piece: Piece, edge: int, at_end: bool) -> Corner:
        end, side = End(piece, at_end), int(edge == at_end)
        return self._moved.get((end, side)) or end.corner(side)

    def _driven_pairs(self, pieces: Sequence[Piece], contacts: Contacts) -> list[tuple[End, End]]:
        """The ends that vehicles pass between. Other lanes are joined here, where they touch."""
        pairs = []
        for one, other in _linked(pieces, contacts):
            roads = " and ".join(sorted({one.piece.road.id, other.piece.road.id}))
            if not (one.piece.is_driven and other.piece.is_driven):
                if one.piece.subtype == other.piece.subtype and one.gap_to(other) < _TOUCHING_M:
                    for side in (0, 1):
                        self._same.merge(one.corner(side), other.corner(1 - side))
            elif not one.faces(other):
                self._notes.add("Links that would meet head-on were left out, of the roads", roads)
            elif one.gap_to(other) > MAX_GAP_M:
                self._notes.add(
                    f"Links between lanes over {MAX_GAP_M:g} m apart were left out, of the roads",
                    roads,
                )
            else:
                pairs.append((one, other))
        driven = [piece for piece in pieces if piece.is_driven]
        for one, other in _unlinked(driven, {end for pair in pairs for end in pair}):
            self._notes.add(
                "Dead ends that touch were joined, though no link says so, on the roads",
                one.piece.road.id,
            )
            pairs.append((one, other))
        slivers = (piece for piece in driven if piece.length < SHORTEST_M)
        return pairs + [(End(piece, False), End(piece, True)) for piece in slivers]

    def _join(self, gate: dict[End, bool]) -> None:
        """All ends get the corners of the one that is likeliest to be in the right place."""
        ends = [end for end in gate if end.piece.length >= SHORTEST_M]
        if not ends:
            return
        if len(ends) > MOST_STACKED:
            raise RoadError(
                ends[0].piece.road,
                f"is linked to more than the limit of {MOST_STACKED} lanes at one place. "
                "Remove the copies",
            )
        anchor = max(ends, key=lambda end: (_authority(end.piece), _width(end)))
        for end in ends:
            for side in (0, 1):
                theirs = side if gate[end] == gate[anchor] else 1 - side
                if math.dist(end.point(side), anchor.point(theirs)) < _NEAR_M:
                    self._same.merge(anchor.corner(theirs), end.corner(side))
                else:
                    self._moved[end, side] = anchor.corner(theirs)
                    self._notes.add(
                        "Lanes were bent to meet those that they are linked to, on the roads",
                        end.piece.road.id,
                    )
            for other in ends:
                if end.is_exit and gate[other] != gate[end] and not other.is_exit:
                    end.piece.successors.append(other.piece)
                    other.piece.predecessors.append(end.piece)

    def _pivot(self, piece: Piece, points: dict[Corner, Floats]) -> None:
        """Lanelet2 tells a bound's direction by the side on which the other lies.

        Inside a very tight turn that fails, so such an edge shrinks to one point.
        """
        for edge, side in ((0, 1), (1, -1)):
            first, last = (self._corner(piece, edge, at_end) for at_end in (False, True))
            chord = complex(*(points[last] - points[first])[:2])
            if abs(chord) < min(piece.length / 2, _PIVOT_M):
                other = piece.edges[1 - edge].points[len(piece.s) // 2]
                across = complex(*(other - points[first])[:2])
                if abs(chord) < _TOUCHING_M or side * (across * chord.conjugate()).imag < 0:
                    self._same.merge(first, last)


def _authority(piece: Piece) -> tuple[bool, bool, bool]:
    return piece.length >= SHORTEST_M, piece.is_driven, piece.road.junction is None


def _width(end: End) -> float:
    return round(float(end.piece.widths[-end.at_end]), 2)


def _linked(pieces: Sequence[Piece], contacts: Contacts) -> Iterator[tuple[End, End]]:
    """Each pair once: where the file links two lanes, and where a lane was cut."""
    ends: dict[LaneEnd, End] = {}
    starts = {(piece.spans[0].key, piece.spans[0].s_from): piece for piece in pieces}
    for piece in pieces:
        first, last = piece.spans[0], piece.spans[-1]
        if first.s_from == piece.road.sections[first.key.section].s:
            ends[LaneEnd(first.key, False)] = End(piece, False)
        if last.s_to == piece.road.sections[last.key.section].end:
            ends[LaneEnd(last.key, True)] = End(piece, True)
        elif onward := starts.get((last.key, last.s_to)):
            yield End(piece, True), End(onward, False)
    for own, end in ends.items():
        yield from ((end, ends[x]) for x in contacts.get(own, ()) if own < x and x in ends)


def _unlinked(driven: Sequence[Piece], linked: set[End]) -> Iterator[tuple[End, End]]:
    ends = (End(piece, at_end) for piece in driven for at_end in (False, True))
    loose = [end for end in ends if end not in linked and _width(end) > 1]
    if len(loose) < 2:
        return
    middles = [(end.point(0) + end.point(1)) / 2 for end in loose]
    nearest = cKDTree(middles).query(middles, k=8, distance_upper_bound=_TOUCHING_M)[1]
    for index, (one, near) in enumerate(zip(loose, nearest.tolist(), strict=True)):
        for other in (loose[each] for each in near if index < each < len(loose)):
            if one.piece is not other.piece and one.faces(other) and one.gap_to(other) < _NEAR_M:
                yield one, other


def _gates(pairs: Iterable[tuple[End, End]]) -> Iterator[dict[End, bool]]:
    """The ends that meet at each place, and which of its two sides each lies on."""
    others = defaultdict(list)
    for one, other in pairs:
        others[one].append(other)
        others[other].append(one)
    seen: set[End] = set()
    for first in others:
        if first not in seen:
            gate, waiting = {first: False}, [first]
            while waiting:
                end = waiting.pop()
                for other in others[end]:
                    if other not in gate:
                        gate[other] = not gate[end]
                        waiting.append(other)
            seen.update(gate)
            yield gate
