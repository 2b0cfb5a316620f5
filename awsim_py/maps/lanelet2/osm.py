"""OSM XML to nodes, ways and relations. Each of the three has its own id space."""

import functools
import math
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from awsim_py.core.errors import InputError
from awsim_py.maps.notes import Notes
from awsim_py.maps.xml_stream import XmlFormat, top_elements

MOST_MAP_BYTES = 128 * 10**6
MOST_MEMBERS = 2000
_OSM = XmlFormat("osm", ("node", "way", "relation"), "a Lanelet2 map or OpenStreetMap data")
_NOWHERE = (math.nan,) * 3

Side = Literal["left", "right"]
_SIDES: dict[str, Side] = {"left": "left", "right": "right"}

Tags = dict[str, str]
"""Keys and values, trimmed and in lower case."""


class Node(NamedTuple):
    """Missing or unreadable numbers are NaN."""

    latitude: float
    longitude: float
    local_x: float
    local_y: float
    elevation: float
    tags: Tags


class Way(NamedTuple):
    id: int
    nodes: tuple[int, ...]
    tags: Tags


class Member(NamedTuple):
    type: str
    ref: int
    role: str


class Relation(NamedTuple):
    id: int
    members: tuple[Member, ...]
    tags: Tags

    def refs(self, member_type: str, *roles: str) -> list[int]:
        """Ids of the members of one type, and of the given roles if any are given."""
        return [
            member.ref
            for member in self.members
            if member.type == member_type and (member.role in roles or not roles)
        ]


@dataclass
class OsmDocument:
    name: str
    nodes: dict[int, Node] = field(default_factory=dict)
    ways: dict[int, Way] = field(default_factory=dict)
    relations: dict[int, Relation] = field(default_factory=dict)
    attribution: str = ""
    driving_side: Side | None = None
    """Both are attributes of the root, where `map export` keeps them."""

    def relations_of_type(self, relation_type: str) -> list[Relation]:
        """Sorted by id, so that the order in the file changes nothing."""
        return [r for _, r in sorted(self.relations.items()) if r.tags.get("type") == relation_type]


def number(text: str | None) -> float:
    """A finite number, or NaN. Tools that run under a European locale write decimal commas."""
    if not text:
        return math.nan
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def parse_osm(xml: bytes, name: str, notes: Notes, is_extract: bool = False) -> OsmDocument:
    """OpenStreetMap itself has long relations, and keys that differ only in letter case."""
    document = OsmDocument(name)
    tables: dict[str, dict[int, Any]] = {
        "node": document.nodes,
        "way": document.ways,
        "relation": document.relations,
    }
    for count, element in enumerate(top_elements(xml, _OSM, name, notes)):
        if not count:
            document.attribution = " ".join(element.getparent().get("attribution", "").split())
            document.driving_side = _SIDES.get(_word(element.getparent().get("driving_side")))
        kind = element.tag.rpartition("}")[2]
        element_id = _integer(element, "id", name)
        action, visible = element.get("action"), element.get("visible")
        if (action or visible) and (_word(action) == "delete" or _word(visible) == "false"):
            notes.add("Elements marked as deleted were left out", f"{kind} {element_id}")
            continue
        parsed = _parse_element(element, kind, element_id, name, is_extract)
        if is_extract:
            _add_overpass_output(document, element, tables[kind], element_id, parsed)
        elif tables[kind].setdefault(element_id, parsed) is not parsed:
            notes.add("Ids that are defined twice keep their first meaning", f"{kind} {element_id}")
    return document


def _add_overpass_output(
    document: OsmDocument, element: Any, table: dict[int, Any], element_id: int, parsed: Any
) -> None:
    """A query may list an element again without its tags, or put places into a way itself."""
    if not table.setdefault(element_id, parsed).tags:
        table[element_id] = parsed
    for nd in element.iterfind("{*}nd[@lat]"):
        place = Node(number(nd.get("lat")), number(nd.get("lon")), math.nan, math.nan, math.nan, {})
        document.nodes.setdefault(_integer(nd, "ref", document.name), place)


def _tags(element: Any, name: str, is_extract: bool) -> Tags:
    tags: Tags = {}
    for tag in element.iterchildren("{*}tag"):
        key, value = _word(tag.get("k")), tag.get("v", "").strip().lower()
        if tags.setdefault(key, value) != value and key and not is_extract:
            raise InputError(
                f"{name}, line {tag.sourceline}: the tag '{key}' is a duplicate key, with both "
                f"'{tags[key]}' and '{value}'. Keep one."
            )
    return tags


def _parse_element(
    element: Any, kind: str, element_id: int, name: str, is_extract: bool
) -> Node | Way | Relation:
    tags = _tags(element, name, is_extract) if len(element) else {}
    if kind == "node":
        local = map(number, map(tags.get, ("local_x", "local_y", "ele"))) if tags else _NOWHERE
        return Node._make((number(element.get("lat")), number(element.get("lon")), *local, tags))
    if kind == "way":
        nodes = [_integer(nd, "ref", name) for nd in element.iterchildren("{*}nd")]
        return Way(element_id, tuple(nodes), tags)
    members = tuple(
        Member(_word(member.get("type")), _integer(member, "ref", name), _word(member.get("role")))
        for member in element.iterchildren("{*}member")
    )
    if len(members) > MOST_MEMBERS and not is_extract:
        raise InputError(
            f"{name}: relation {element_id} has {len(members):,} members, beyond the limit of "
            f"{MOST_MEMBERS:,}. Split it."
        )
    return Relation(element_id, members, tags)


@functools.lru_cache(maxsize=4096)  # Most words recur, and are then stored once.
def _word(text: str | None) -> str:
    return (text or "").strip().lower()


def _integer(element: Any, attribute: str, name: str) -> int:
    text = element.get(attribute, "")
    try:
        value = int(text)
    except ValueError:
        value = None
    if value is None or not -(2**63) <= value < 2**63:
        raise InputError(
            f"{name}, line {element.sourceline}: {attribute}={text!r} is not a 64-bit integer. "
            "Correct it, or save the map again."
        )
    return value
