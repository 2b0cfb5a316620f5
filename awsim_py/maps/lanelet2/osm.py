"""OSM XML to nodes, ways and relations. Each of the three has its own id space."""

import io
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from lxml import etree

from awsim_py.core.errors import InputError
from awsim_py.maps.notes import Notes

MOST_MAP_BYTES = 128 * 10**6
MOST_XML_TAGS = 5_000_000
MOST_MEMBERS = 2000

Tags = dict[str, str]
"""Keys and values, trimmed and in lower case."""

# libxml2's complaints about what surrounds the document: blank lines or comments before the XML
# declaration, and anything after the root element.
_HARMLESS = {"ERR_RESERVED_XML_NAME", "ERR_DOCUMENT_END"}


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

    def relations_of_type(self, relation_type: str) -> list[Relation]:
        """Sorted by id, so that the order in the file changes nothing."""
        return [r for _, r in sorted(self.relations.items()) if r.tags.get("type") == relation_type]


def number(text: str | None) -> float:
    """A finite number, or NaN. Tools that run under a European locale write decimal commas."""
    try:
        value = float((text or "").replace(",", "."))
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


def parse_osm(xml: bytes, name: str, notes: Notes) -> OsmDocument:
    document = OsmDocument(name)
    tables: dict[str, dict[int, Any]] = {
        "node": document.nodes,
        "way": document.ways,
        "relation": document.relations,
    }
    for element in _elements(xml, name, notes):
        kind = element.tag.rpartition("}")[2]
        element_id = _integer(element, "id", name)
        if _word(element, "action") == "delete" or _word(element, "visible") == "false":
            notes.add("Elements marked as deleted were left out", f"{kind} {element_id}")
            continue
        parsed = _parse_element(element, kind, element_id, name)
        if tables[kind].setdefault(element_id, parsed) is not parsed:
            notes.add("Ids that are defined twice keep their first meaning", f"{kind} {element_id}")
    return document


def _elements(xml: bytes, name: str, notes: Notes) -> Iterator[Any]:
    """One at a time: a whole tree takes twenty times the file's size."""
    _check_start(xml, name)
    parser = _parser(xml, events=("end",), tag=("{*}node", "{*}way", "{*}relation"))
    for _, element in parser:
        _refuse_damage(parser, name)
        parent = element.getparent()
        if parent.getparent() is None:
            yield element
            element.clear()
            del parent[: parent.index(element)]
    _refuse_damage(parser, name)
    for error in parser.error_log.filter_from_errors():
        notes.add("Stray text around the XML document was ignored", f"line {error.line}")


def _parser(xml: bytes, **options: Any) -> Any:
    return etree.iterparse(
        io.BytesIO(xml), recover=True, resolve_entities=False, no_network=True, **options
    )


def _check_start(xml: bytes, name: str) -> None:
    if xml.count(b"<") > MOST_XML_TAGS:
        raise InputError(
            f"{name}: has more than the limit of {MOST_XML_TAGS:,} XML tags. Cut the map down."
        )
    try:
        _, root = next(_parser(xml, events=("start",)))
    except (etree.XMLSyntaxError, StopIteration):
        raise InputError(f"{name}: holds no XML. Give a Lanelet2 map in OSM format.") from None
    # libxml2 expands entities in attributes even when it is told not to resolve any.
    if (types := root.getroottree().docinfo.internalDTD) is not None and types.entities():
        raise InputError(
            f"{name}: declares XML entities, which are never resolved. Remove its <!DOCTYPE>, "
            "and write their values in place."
        )
    if root.tag.rpartition("}")[2] != "osm":
        raise InputError(f"{name}: holds <{root.tag}>, not <osm>. Give a Lanelet2 map.")


def _refuse_damage(parser: Any, name: str) -> None:
    """Recovery inside the document would silently lose roads, as it would from a truncated file."""
    for error in parser.error_log:
        is_loss = error.level >= etree.ErrorLevels.ERROR or "ENTITY" in error.type_name
        if is_loss and error.type_name not in _HARMLESS:
            raise InputError(
                f"{name}, line {error.line}: the XML is damaged: {error.message.strip()}. "
                "Correct it, or save the map again."
            )


def _tags(element: Any, name: str) -> Tags:
    tags: Tags = {}
    for tag in element.iterchildren("{*}tag"):
        key, value = _word(tag, "k"), _word(tag, "v")
        if tags.setdefault(key, value) != value and key:
            raise InputError(
                f"{name}, line {tag.sourceline}: the tag '{key}' is a duplicate key, with both "
                f"'{tags[key]}' and '{value}'. Keep one."
            )
    return tags


def _parse_element(element: Any, kind: str, element_id: int, name: str) -> Node | Way | Relation:
    tags = _tags(element, name)
    if kind == "node":
        texts = (element.get("lat"), element.get("lon"), *map(tags.get, ("local_x", "local_y")))
        latitude, longitude, x, y = map(number, texts)
        return Node(latitude, longitude, x, y, number(tags.get("ele")), tags)
    if kind == "way":
        nodes = tuple(_integer(nd, "ref", name) for nd in element.iterchildren("{*}nd"))
        return Way(element_id, nodes, tags)
    members = tuple(
        Member(_word(member, "type"), _integer(member, "ref", name), _word(member, "role"))
        for member in element.iterchildren("{*}member")
    )
    if len(members) > MOST_MEMBERS:
        raise InputError(
            f"{name}: relation {element_id} has {len(members):,} members, beyond the limit of "
            f"{MOST_MEMBERS:,}. Split it."
        )
    return Relation(element_id, members, tags)


def _word(element: Any, attribute: str) -> str:
    return str(element.get(attribute, "")).strip().lower()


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
