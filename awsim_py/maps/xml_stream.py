"""The elements of a map's XML file, read within limits and without resolving anything."""

import io
from collections.abc import Iterator
from typing import Any, NamedTuple

from lxml import etree

from awsim_py.core.errors import InputError
from awsim_py.maps.notes import Notes

MOST_XML_TAGS = 5_000_000

# libxml2's complaints about what surrounds the document: blank lines or comments before the XML
# declaration, and anything after the root element.
_HARMLESS = {"ERR_RESERVED_XML_NAME", "ERR_DOCUMENT_END"}


class XmlFormat(NamedTuple):
    root: str
    elements: tuple[str, ...]
    """The root's children that are wanted."""
    description: str


def top_elements(xml: bytes, kind: XmlFormat, name: str, notes: Notes) -> Iterator[Any]:
    """One at a time: a whole tree takes twenty times the file's size."""
    _check_start(xml, kind, name)
    parser = _parser(xml, events=("end",), tag=["{*}" + tag for tag in kind.elements])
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


def _check_start(xml: bytes, kind: XmlFormat, name: str) -> None:
    if xml.count(b"<") > MOST_XML_TAGS:
        raise InputError(
            f"{name}: has more than the limit of {MOST_XML_TAGS:,} XML tags. Cut the map down."
        )
    try:
        _, root = next(_parser(xml, events=("start",)))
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


def _refuse_damage(parser: Any, name: str) -> None:
    """Recovery inside the document would silently lose roads, as it would from a truncated file."""
    for error in parser.error_log:
        is_loss = error.level >= etree.ErrorLevels.ERROR or "ENTITY" in error.type_name
        if is_loss and error.type_name not in _HARMLESS:
            raise InputError(
                f"{name}, line {error.line}: the XML is damaged: {error.message.strip()}. "
                "Correct it, or save the map again."
            )
