"""Cuts a road's lanes into pieces, each of which becomes one lanelet."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.maps.opendrive.cutting import continuation, find_cuts
from awsim_py.maps.opendrive.model import LaneKey, LaneSpan, Road, RoadLane
from awsim_py.maps.opendrive.sampling import Shape, sample
from awsim_py.maps.opendrive.tagging import ROAD, subtypes
from awsim_py.maps.opendrive.topology import Contacts

_LEAST_STEP_M = 0.1
_LEAST_WIDTH_M = 0.1


class Corner(NamedTuple):
    """A point on the outer edge of a lane, or on the centre line if `edge` is 0."""

    road: str
    section: int
    edge: int
    s: float


class Edge(NamedTuple):
    path: tuple[Corner, ...]
    """Where it starts in each section, and then where it ends."""
    points: Floats
    """(n, 3) m, map frame, at the piece's `s`."""


@dataclass(eq=False)
class Piece:
    """Its spans, stations and edges run towards greater s, whichever way its traffic goes."""

    road: Road
    lane: RoadLane
    subtype: str
    spans: list[LaneSpan]
    s: Floats
    edges: tuple[Edge, Edge]
    """That with the smaller t, and that with the greater."""
    lanelet: int = 0
    predecessors: "list[Piece]" = field(default_factory=list)
    successors: "list[Piece]" = field(default_factory=list)

    @property
    def is_driven(self) -> bool:
        return self.subtype == ROAD

    @property
    def length(self) -> float:
        return self.spans[-1].s_to - self.spans[0].s_from

    @cached_property
    def widths(self) -> Floats:
        return np.asarray(np.linalg.norm(self.edges[1].points - self.edges[0].points, axis=1))

    @cached_property
    def outline(self) -> shapely.Geometry:
        ring = np.vstack([self.edges[0].points, self.edges[1].points[::-1]])
        return shapely.make_valid(shapely.Polygon(ring[:, :2]))

    def span_at(self, s: float) -> LaneSpan:
        return next((span for span in self.spans if s < span.s_to), self.spans[-1])

    def across(self, s: float) -> Floats:
        """(2, 3) m: the left and the right edge at s, as its drivers see them."""
        ends = [[np.interp(s, self.s, axis) for axis in edge.points.T] for edge in self.edges]
        return np.array(ends[::-1] if self.lane.forward else ends)


def cut_into_pieces(road: Road, contacts: Contacts) -> Iterator[Piece]:
    kinds = [subtypes(section) for section in road.sections]
    cuts = find_cuts(road, kinds, contacts)
    shapes = []
    chains: list[list[LaneSpan]] = []
    carried: dict[int, list[LaneSpan]] = {}
    for index, section in enumerate(road.sections):
        inside = cuts[bisect_right(cuts, section.s) : bisect_left(cuts, section.end)]
        shapes.append(sample(road, section, inside))
        is_cut = cuts[bisect_left(cuts, section.s)] == section.s
        arriving, carried = {} if is_cut else carried, {}
        for lane in sorted(kinds[index]):
            key, chain = LaneKey(road.id, index, lane), arriving.get(lane)
            for start, end in pairwise([section.s, *inside, section.end]):
                if chain is None or start > section.s:
                    chains.append(chain := [])
                chain.append(LaneSpan(key, start, end))
            if chain and (onward := continuation(road, kinds, contacts, key)):
                carried[onward] = chain
    for chain in chains:
        _, index, lane = chain[0].key
        piece = _piece(road, kinds[index][lane], chain, shapes)
        # A driven lane's tip is kept however narrow it is, since it may carry links.
        if piece.widths.max() > _LEAST_WIDTH_M or (piece.is_driven and piece.length < 1):
            yield piece


def _piece(road: Road, subtype: str, spans: list[LaneSpan], shapes: list[Shape]) -> Piece:
    stations = []
    paths: tuple[list[Corner], list[Corner]] = ([], [])
    parts: tuple[list[Floats], list[Floats]] = ([], [])
    for (_, index, lane), start, end in spans:
        shape = shapes[index]
        rows = slice(shape.s.searchsorted(start), shape.s.searchsorted(end, "right"))
        stations.append(shape.s[rows])
        for side, edge in enumerate(sorted((lane, road.sections[index].inner[lane]))):
            paths[side].append(Corner(road.id, index, edge, start))
            parts[side].append(shape.edges[edge][rows])
    s = np.concatenate(stations)
    is_apart = (s[1:-1] - s[:-2] > _LEAST_STEP_M) & (s[-1] - s[1:-1] > _LEAST_STEP_M)
    kept = [0, *(np.flatnonzero(is_apart) + 1).tolist(), len(s) - 1]
    low, high = (
        Edge((*path, path[-1]._replace(s=spans[-1].s_to)), np.concatenate(part)[kept])
        for path, part in zip(paths, parts, strict=True)
    )
    _, index, lane = spans[0].key
    return Piece(road, road.sections[index].lanes[lane], subtype, spans, s[kept], (low, high))
