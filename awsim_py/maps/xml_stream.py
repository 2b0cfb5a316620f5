"""The elements of a map's XML file, read within limits and without resolving anything."""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

from lxml import etree

from awsim_py.core.errors import InputError
from awsim_py.maps.notes import Notes

MOST_XML_TAGS = 5_000_000
_PIECE_BYTES = 2**15
_OPTIONS: dict[str, Any] = {"recover": True, "resolve_entities": False, "no_network": True}

# libxml2's complaints about what surrounds the document: blank lines or comments before the XML
# declaration, and anything after the root element.
_HARMLESS = {"ERR_RESERVED_XML_NAME", "ERR_DOCUMENT_END"}


class XmlFormat(NamedTuple):
    root: str
    elements: tuple[str, ...]
    """The root's children that are wanted."""
    description: str


def top_elements(xml: bytes, kind: XmlFormat, name: str, notes: Notes) -> Iterator[Any]:
    """A piece of the file at a time: a whole tree takes twenty times the file's size."""
    _check_start(xml, kind, name)
    parser = etree.XMLPullParser(events=("start",), tag="{*}" + kind.root, **_OPTIONS)
    wanted, root = ["{*}" + tag for tag in kind.elements], None
    for start in range(0, len(xml), _PIECE_BYTES):
        parser.feed(xml[start : start + _PIECE_BYTES])
        if is_last := start + _PIECE_BYTES >= len(xml):
            parser.close()
        _refuse_damage(parser.feed_error_log, name)
        for _, element in parser.read_events():
            root = element if root is None else root
        if root is not None and len(root):
            unfinished = None if is_last else root[-1]
            yield from (each for each in root.iterchildren(*wanted) if each is not unfinished)
            del root[:-1]
    for error in parser.feed_error_log.filter_from_errors():
        notes.add("Stray text around the XML document was ignored", f"line {error.line}")


def _check_start(xml: bytes, kind: XmlFormat, name: str) -> None:
    if xml.count(b"<") > MOST_XML_TAGS:
        raise InputError(
            f"{name}: has more than the limit of {MOST_XML_TAGS:,} XML tags. Cut the map down."
        )
    try:
        _, root = next(etree.iterparse(io.BytesIO(xml), events=("start",), **_OPTIONS))
    except (etree.XMLSyntaxError, StopIteration):
        raise InputError(f"{name}: holds no XML. Give {kind.description}.") from None
    # libxml2 expands entities in attributes even when it is told not to resolve any.
    if (types := root.getroottree().docinfo.internalDTD) is not None and types.entities():
        raise InputError(
            f"{name}: declares XML entities, which are never resolved. Remove its <!DOCTYPE>, "
            "and write their values in place."
        )
    if root.tag.rpartition("}")[2] != kind.root:
        raise InputError(f"{name}: holds <{root.tag}>, not <{kind.root}>. Give {kind.description}.")


def _refuse_damage(errors: Any, name: str) -> None:
    """Recovery inside the document would silently lose roads, as it would from a truncated file."""
    for error in errors:
        is_loss = error.level >= etree.ErrorLevels.ERROR or "ENTITY" in error.type_name
        if is_loss and error.type_name not in _HARMLESS:
            raise InputError(
                f"{name}, line {error.line}: the XML is damaged: {error.message.strip()}. "
                "Correct it, or save the map again."
            )
