"""Lanelet relations to strips with aligned bounds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.maps import polyline
from awsim_py.maps.lanelet2.osm import Relation, Way
from awsim_py.maps.lanelet2.placement import PlacedMap
from awsim_py.maps.lanelet2.tags import Use, use_of
from awsim_py.maps.network import CENTRE_SPACING_M, Line, Strip
from awsim_py.maps.notes import Notes

SOURCE_ROAD = "opendrive:road"
"""The tag of a lanelet that was converted from that road."""


class _ExactStrip(Strip):
    """Its bounds were computed and not surveyed, so its middle can be true to a centimetre."""

    @cached_property
    def centre(self) -> Floats:
        """Smoothing cuts corners, so what it takes away is smoothed too and given back."""
        left, right = self.rungs
        rough = polyline.resampled((left + right) / 2, CENTRE_SPACING_M)
        once = polyline.smoothed(rough, reach=3)
        return polyline.resampled(once + polyline.smoothed(rough - once, 3), CENTRE_SPACING_M)


@dataclass(frozen=True)
class Bound:
    way: Way
    """Its nodes run in the lanelet's direction."""
    flipped: bool
    """True if the file stores them the other way round."""

    def reversed(self) -> "Bound":
        return Bound(self.way._replace(nodes=self.way.nodes[::-1]), not self.flipped)


@dataclass(frozen=True)
class Lanelet:
    relation: Relation
    use: Use
    left: Bound
    right: Bound
    reverse: bool = False

    def reversed(self) -> "Lanelet":
        return Lanelet(self.relation, self.use, self.right.reversed(), self.left.reversed(), True)

    def strip(self, placed: PlacedMap) -> Strip:
        left, right = line(placed, self.left.way), line(placed, self.right.way)
        kind = _ExactStrip if SOURCE_ROAD in self.relation.tags else Strip
        return kind(self.relation.id, self.relation.tags.get("subtype", ""), left, right)


def line(placed: PlacedMap, way: Way) -> Line:
    return Line(way.id, way.tags.get("type", ""), way.tags.get("subtype", ""), placed.points(way))


def read_lanelets(placed: PlacedMap, notes: Notes) -> list[Lanelet]:
    lanelets = []
    for relation in placed.document.relations_of_type("lanelet"):
        left, right = (bound_of(placed, relation, role) for role in ("left", "right"))
        if left is None or right is None:
            notes.add("Lanelets without a left and a right bound were left out", relation.id)
            continue
        if min(len(left.nodes), len(right.nodes)) == 1:
            notes.add("Lanelets with a one-node bound were read as triangles", relation.id)
        bounds = _aligned(placed, left, right)
        use = use_of(relation.tags)
        if use is Use.UNKNOWN:
            notes.add(
                f"Lanelets of the unknown subtype '{relation.tags['subtype']}' carry no traffic "
                "unless they are tagged participant:vehicle=yes",
                relation.id,
            )
        lanelets.append(Lanelet(relation, use, *bounds))
    return lanelets


def chained(ways: list[Way]) -> list[Way]:
    """Ways joined end to end, whatever their order and direction, into as few as possible."""
    chains: list[Way] = []
    loose = list(ways)
    while loose:
        chain = loose.pop(0)
        while chain.nodes[0] != chain.nodes[-1]:
            ends = {chain.nodes[0], chain.nodes[-1]}
            piece = next((way for way in loose if ends & {way.nodes[0], way.nodes[-1]}), None)
            if piece is None:
                break
            loose.remove(piece)
            head = chain.nodes
            if head[-1] not in (piece.nodes[0], piece.nodes[-1]):
                head = head[::-1]
            tail = piece.nodes if piece.nodes[0] == head[-1] else piece.nodes[::-1]
            chain = chain._replace(nodes=head + tail[1:])
        chains.append(chain)
    return chains


def bound_of(placed: PlacedMap, relation: Relation, role: str) -> Way | None:
    """Some editors split a bound into several ways of the same role."""
    chains = chained(placed.ways(list(dict.fromkeys(relation.refs("way", role)))))
    return chains[0] if len(chains) == 1 else None


def _aligned(placed: PlacedMap, left: Way, right: Way) -> tuple[Bound, Bound]:
    """Turn the bounds so that `left` is on the left. Like Lanelet2, judge by their middles.

    This is no repair: oncoming lanes share a way, so it runs against one of them.
    """
    left_points, right_points = placed.points(left), placed.points(right)
    bounds = []
    for way, own, other, side in (
        (left, left_points, right_points, -1),
        (right, right_points, left_points, 1),
    ):
        backwards = len(own) > 1 and side * polyline.project(own, _middle(other))[1] < 0
        bounds.append(Bound(way, False).reversed() if backwards else Bound(way, False))
    return bounds[0], bounds[1]


def _middle(points: Floats) -> Floats:
    return np.asarray(points[len(points) // 2] if len(points) > 2 else points.mean(axis=0))
