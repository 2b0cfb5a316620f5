"""Joins the tiles of a divided map. As in Autoware, an id means the same element in all."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from awsim_py.core.errors import InputError
from awsim_py.maps.lanelet2.osm import Node, OsmDocument, Relation, Tags, Way

_SAME_PLACE = np.array([1e-7, 1e-7, 0.01, 0.01, 0.01])
"""About a centimetre in each of a node's five coordinates, since tools round them differently."""
_PLACE_TAGS = ("local_x", "local_y", "ele", "mgrs_code")

Element = TypeVar("Element", Node, Way, Relation)


def joined(tiles: Iterator[OsmDocument], name: str) -> OsmDocument:
    whole = dataclasses.replace(next(tiles), name=name)
    for tile in tiles:
        whole.attribution = whole.attribution or tile.attribution
        whole.driving_side = whole.driving_side or tile.driving_side
        _add(whole.nodes, tile.nodes, _joined_node, f"{tile.name}: node")
        _add(whole.ways, tile.ways, _joined_way, f"{tile.name}: way")
        _add(whole.relations, tile.relations, _joined_relation, f"{tile.name}: relation")
    return whole


def _add(
    known: dict[int, Element],
    new: dict[int, Element],
    join: Callable[[Element, Element], Element | None],
    what: str,
) -> None:
    """`join` gives None for two that cannot be the same element."""
    for number, element in new.items():
        if (earlier := known.setdefault(number, element)) != element:
            both = join(earlier, element) if _agree(earlier.tags, element.tags) else None
            if both is None:
                raise InputError(
                    f"{what} {number} differs from that in another .osm file of this folder, so "
                    "they are not the tiles of one map. Give the map's own path."
                )
            known[number] = both._replace(tags=element.tags | earlier.tags)


def _agree(one: Tags, other: Tags) -> bool:
    return all(other.get(key, value) == value or key in _PLACE_TAGS for key, value in one.items())


def _joined_node(one: Node, other: Node) -> Node | None:
    return None if (np.abs(np.subtract(one[:5], other[:5])) > _SAME_PLACE).any() else one


def _joined_way(one: Way, other: Way) -> Way | None:
    """A tile may have only the part of a way that lies in it."""
    whole, part = (one, other) if len(one.nodes) >= len(other.nodes) else (other, one)
    return whole if set(part.nodes) <= set(whole.nodes) else None


def _joined_relation(one: Relation, other: Relation) -> Relation | None:
    """A tile may list only the members that lie in it."""
    for role in ("left", "right"):
        bounds = [set(relation.refs("way", role)) for relation in (one, other)]
        if not (bounds[0] <= bounds[1] or bounds[1] <= bounds[0]):
            return None
    more = tuple(member for member in other.members if member not in one.members)
    return one._replace(members=one.members + more)
