"""Builds a placed Lanelet2 map in memory, for the converters of other formats."""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.maps.lanelet2.osm import Member, Node, OsmDocument, Relation, Way
from awsim_py.maps.lanelet2.placement import PlacedMap
from awsim_py.maps.projector import Projector


class MapBuilder:
    """Nodes are shared only where the caller uses one twice. All elements share one id space."""

    def __init__(self, name: str) -> None:
        self._document = OsmDocument(name)
        self._ids = itertools.count(1)
        self.positions: dict[int, Floats] = {}
        """(3,) m, map frame, by node id."""

    def node(self, point: Floats, /, **tags: str) -> int:
        node = next(self._ids)
        x, y, z = point.tolist()
        self._document.nodes[node] = Node(math.nan, math.nan, x, y, z, tags)
        self.positions[node] = point
        return node

    def way(self, nodes: Iterable[int], /, **tags: str) -> int:
        members = tuple(nodes)
        way = next(self._ids)
        self._document.ways[way] = Way(way, members, tags)
        return way

    def line(self, points: Floats, /, **tags: str) -> int:
        """A way through (n, 3) points, with nodes of its own."""
        return self.way(map(self.node, points), **tags)

    def points(self, way: int) -> Floats:
        """(n, 3) m, map frame."""
        return np.array([self.positions[node] for node in self._document.ways[way].nodes])

    def lanelet(self, left: int, right: int, /, **tags: str) -> int:
        return self._relation([("left", left), ("right", right)], {"type": "lanelet", **tags})

    def regulation(
        self, subtype: str, members: Iterable[tuple[str, int]], lanelets: Iterable[int]
    ) -> int:
        """A regulatory element with (role, id) members, cited by `lanelets`."""
        element = self._relation(members, {"type": "regulatory_element", "subtype": subtype})
        relations, cited = (
            self._document.relations,
            Member("relation", element, "regulatory_element"),
        )
        for lanelet in lanelets:
            relations[lanelet] = relations[lanelet]._replace(
                members=(*relations[lanelet].members, cited)
            )
        return element

    def tag(self, element: int, /, **tags: str) -> None:
        """Add tags to a way or a relation."""
        (self._document.ways.get(element) or self._document.relations[element]).tags.update(tags)

    def signal_head(
        self, base: Floats, height: float, bulbs: Sequence[tuple[Floats, dict[str, str]]]
    ) -> list[tuple[str, int]]:
        """The members that give a traffic light one head.

        `base` is the housing's lower edge, (2, 3), from left to right as drivers see it. Each bulb
        is a position and its tags, `color` and perhaps `arrow`.
        """
        has_yellow = any(tags["color"] == "yellow" for _, tags in bulbs)
        subtype = "red_yellow_green" if has_yellow else "red_green"
        housing = self.line(base, type="traffic_light", subtype=subtype, height=f"{height:g}")
        nodes = [self.node(position, **tags) for position, tags in bulbs]
        way = self.way(nodes, type="light_bulbs", traffic_light_id=str(housing))
        return [("refers", housing), ("light_bulbs", way)]

    def placed(self, projector: Projector) -> PlacedMap:
        return PlacedMap(self._document, projector, self.positions)

    def _relation(self, members: Iterable[tuple[str, int]], tags: dict[str, str]) -> int:
        relations = self._document.relations
        typed = tuple(
            Member("relation" if ref in relations else "way", ref, role) for role, ref in members
        )
        relation = next(self._ids)
        relations[relation] = Relation(relation, typed, tags)
        return relation
