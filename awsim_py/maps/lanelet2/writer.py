"""Writes a Lanelet2 map from points in the map frame."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from lxml import etree

from awsim_py.core.arrays import Floats
from awsim_py.maps.projector import Projector


class MapWriter:
    """Points within a millimetre become one node, which is what joins lanelets in Lanelet2."""

    def __init__(self, projector: Projector) -> None:
        self._projector = projector
        self._ids = itertools.count(1)
        self._node_ids: dict[tuple[float, ...], int] = {}
        self._way_ids: dict[tuple[int, ...], int] = {}
        self._nodes: dict[int, Any] = {}
        self._ways: dict[int, Any] = {}
        self._relations: dict[int, Any] = {}

    def way(
        self, points: Floats, node_tags: Iterable[Mapping[str, str]] = (), /, **tags: str
    ) -> int:
        """A way through (n, 3) points. The same points, in either order, give the same way."""
        nodes = tuple(self._node(point) for point in points)
        for node, extra in zip(nodes, node_tags, strict=False):
            _add_tags(self._nodes[node], extra)
        if existing := self._way_ids.get(nodes) or self._way_ids.get(nodes[::-1]):
            return existing
        way_id = self._way_ids[nodes] = next(self._ids)
        element = etree.Element("way", id=str(way_id))
        for node in nodes:
            etree.SubElement(element, "nd", ref=str(node))
        self._ways[way_id] = _add_tags(element, tags)
        return way_id

    def lanelet(self, left: int, right: int, **tags: str) -> int:
        return self._relation([("left", left), ("right", right)], {"type": "lanelet", **tags})

    def regulation(
        self, subtype: str, members: Iterable[tuple[str, int]], lanelets: Iterable[int]
    ) -> int:
        """A regulatory element with (role, id) members, cited by `lanelets`."""
        element = self._relation(members, {"type": "regulatory_element", "subtype": subtype})
        for lanelet in lanelets:
            self._add_member(self._relations[lanelet], "regulatory_element", element)
        return element

    def tag(self, element: int, **tags: str) -> None:
        """Add tags to a way or a relation."""
        _add_tags((self._ways if element in self._ways else self._relations)[element], tags)

    def skip_id(self) -> None:
        next(self._ids)

    def to_xml(self) -> bytes:
        if self._projector.georeferenced:
            geodetic = self._projector.to_geodetic(np.array(list(self._node_ids)))
            for node, (latitude, longitude, _) in zip(self._nodes.values(), geodetic, strict=True):
                node.attrib.update({"lat": f"{latitude:.12f}", "lon": f"{longitude:.12f}"})
        root = etree.Element("osm", generator="awsim_py")
        etree.SubElement(root, "MetaInfo", format_version="1", map_version="1")
        root.extend([*self._nodes.values(), *self._ways.values(), *self._relations.values()])
        return bytes(
            etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)
        )

    def _node(self, point: Floats) -> int:
        # The nudge keeps points that differ only by float error off opposite sides of a rounding.
        key = tuple(round(value + 1.7e-6, 3) for value in point.tolist())
        if key not in self._node_ids:
            node_id = self._node_ids[key] = next(self._ids)
            tags = dict(zip(("local_x", "local_y", "ele"), map(str, key), strict=True))
            self._nodes[node_id] = _add_tags(
                etree.Element("node", id=str(node_id), lat="", lon=""), tags
            )
        return self._node_ids[key]

    def _relation(self, members: Iterable[tuple[str, int]], tags: Mapping[str, str]) -> int:
        relation_id = next(self._ids)
        element = self._relations[relation_id] = etree.Element("relation", id=str(relation_id))
        for role, ref in members:
            self._add_member(element, role, ref)
        _add_tags(element, tags)
        return relation_id

    def _add_member(self, element: Any, role: str, ref: int) -> None:
        member_type = "relation" if ref in self._relations else "way"
        etree.SubElement(element, "member", type=member_type, ref=str(ref), role=role)


def _add_tags(element: Any, tags: Mapping[str, str]) -> Any:
    for key, value in tags.items():
        etree.SubElement(element, "tag", k=key, v=value)
    return element
