"""OpenSCENARIO's XML and TIER IV's YAML as one kind of tree, whose nodes know their lines."""

import functools
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, Literal, NamedTuple

from lxml import etree
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from awsim_py.core.errors import InputError
from awsim_py.core.schema import parse_yaml, read_bytes
from awsim_py.core.schema.files import MOST_VALUES

MOST_XML_BYTES = 50 * 10**6
MOST_MODIFIER_VALUES = 100_000
ROOT = "OpenSCENARIO"

Language = Literal["openscenario", "tier4", "native"]


class Node(NamedTuple):
    tag: str
    attributes: dict[str, str]
    children: tuple["Node", ...]
    text: str
    path: Path
    line: int

    @property
    def where(self) -> str:
        return f"{self.path}, line {self.line}: {self.tag}"

    def find(self, *tags: str) -> Iterator["Node"]:
        """The descendants at this path of tags."""
        for child in self.children:
            if child.tag == tags[0]:
                yield from child.find(*tags[1:]) if tags[1:] else [child]

    def rewritten(self, change: Callable[[str], str]) -> "Node":
        return self._replace(
            attributes={name: change(value) for name, value in self.attributes.items()},
            children=tuple(child.rewritten(change) for child in self.children),
            text=change(self.text),
        )


class Declarations(NamedTuple):
    """What can be set from outside the file. Values are text, as it has them."""

    parameters: dict[str, str]
    modifiers: dict[str, list[str]]


class _Document(NamedTuple):
    language: Language
    root: Node | None
    modifiers: dict[str, list[str]]


def language_of(path: Path) -> Language:
    return _document(path).language


def read_document(path: Path) -> Node:
    """Its `OpenSCENARIO` element, before any modifier is replaced."""
    if (root := _document(path).root) is None:
        raise InputError(f"{path}: has no {ROOT} key. Give OpenSCENARIO XML or TIER IV's YAML.")
    return root


def declarations(path: Path) -> Declarations:
    _, root, modifiers = _document(path)
    nodes = root.find("ParameterDeclarations", "ParameterDeclaration") if root else ()
    declared = (node.attributes for node in nodes)
    parameters = {one.get("name", "").lstrip("$"): one.get("value", "") for one in declared}
    return Declarations(parameters, dict(modifiers))


def modified(path: Path, values: Mapping[str, str]) -> Node:
    """With each modifier's name replaced by its value in `values`, or else by its first."""
    root, modifiers = read_document(path), _document(path).modifiers
    longest_first = sorted(modifiers, key=len, reverse=True)

    def replaced(text: str) -> str:
        for name in longest_first:
            text = text.replace(name, values.get(name, modifiers[name][0]))
        return text

    return root.rewritten(replaced) if modifiers else root


def read_xml(path: Path) -> Any:
    """lxml's root element. No entity is expanded, and no other file is opened."""
    parser = etree.XMLParser(
        resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(read_bytes(path, MOST_XML_BYTES), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}: not valid XML: {error.msg}. Correct it.") from None
    if (types := root.getroottree().docinfo.internalDTD) is not None and types.entities():
        raise InputError(f"{path}: declares XML entities, which are not read. Write them out.")
    if (entity := next(root.iter(etree.Entity), None)) is not None:
        raise InputError(f"{path}: the XML entity {entity.text} is not read. Write it out.")
    return root


def version_of(path: Path) -> tuple[int, ...]:
    """It changes when the file does. It is empty if there is none, which reading it will say."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return ()
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size


def _document(path: Path) -> _Document:
    if (version := version_of(path)) and not path.is_file():
        raise InputError(f"{path}: is not a regular file. Give a scenario's file.")
    return _parsed(path, version)


@functools.lru_cache(maxsize=256)
def _parsed(path: Path, version: tuple[int, ...]) -> _Document:
    if path.suffix.lower() not in (".xosc", ".xml"):
        return _read_yaml(path)
    root = _from_xml(read_xml(path), path)
    if root.tag != ROOT:
        raise InputError(f"{root.where}: this is no {ROOT} file. Give a scenario.")
    return _Document("openscenario", root, {})


def _from_xml(element: Any, path: Path) -> Node:
    attributes = {name: value for name, value in element.items() if not name.startswith("{")}
    children = tuple(_from_xml(child, path) for child in element.iterchildren("*"))
    tag, text = element.tag.rpartition("}")[2], (element.text or "").strip()
    return Node(tag, attributes, children, text, path, element.sourceline)


def _read_yaml(path: Path) -> _Document:
    content = read_bytes(path)
    try:
        top = _pairs(YAML(typ="safe", pure=True).compose(content))
        if ROOT not in top:
            if ROOT.lower() in map(str.lower, top):
                raise InputError(f"{path}: its key {ROOT} is in the wrong case. Correct it.")
            return _Document("native", None, {})
        (root,) = _YamlTree(path).nodes(ROOT, *top[ROOT])
        return _Document("tier4", root, _modifiers(top, path))
    except InputError:
        raise
    except (YAMLError, RecursionError, ValueError):
        parse_yaml(content, str(path))  # It words most faults well.
        raise InputError(f"{path}: {ROOT} should hold 'key: value' lines. Correct it.") from None


def _pairs(mapping: Any) -> dict[str, tuple[Any, int]]:
    """Each key's value and line. As in TIER IV's reader, the last of two equal keys counts."""
    merged, own = {}, {}
    for key, value in mapping.value if isinstance(mapping, MappingNode) else ():
        if key.value == "<<":
            for source in value.value[::-1] if isinstance(value, SequenceNode) else [value]:
                merged.update(_pairs(source))
        else:
            own[str(key.value)] = value, key.start_mark.line + 1
    return merged | own


def _text(scalar: Any) -> str:
    kind = str(scalar.tag).rpartition(":")[2]
    return "" if kind == "null" else str(scalar.value.lower() if kind == "bool" else scalar.value)


class _YamlTree:
    """A key that starts with a small letter is an attribute, and any other is an element."""

    def __init__(self, path: Path) -> None:
        self._path, self._count = path, 0

    def nodes(self, tag: str, value: Any, line: int) -> Iterator[Node]:
        self._count += 1
        if self._count > MOST_VALUES:
            raise InputError(f"{self._path}: expands beyond the limit of {MOST_VALUES:,} values.")
        if isinstance(value, SequenceNode):
            for item in value.value:
                yield from self.nodes(tag, item, item.start_mark.line + 1)
            return
        attributes, children = {}, list[Node]()
        for key, (part, at) in _pairs(value).items():
            if not key[:1].islower():
                children += self.nodes(key, part, at)
            elif isinstance(part, ScalarNode):
                attributes[key] = _text(part)
            elif part.value:
                raise InputError(f"{self._path}, line {at}: {tag}: {key} takes a single value.")
        text = _text(value) if isinstance(value, ScalarNode) else ""
        yield Node(tag, attributes, tuple(children), text, self._path, line)


def _modifiers(top: dict[str, tuple[Any, int]], path: Path) -> dict[str, list[str]]:
    section, line = top.get("ScenarioModifiers", (None, 0))
    has_content = isinstance(section, MappingNode | SequenceNode) and section.value
    if has_content and set(_pairs(section)) != {"ScenarioModifier"}:
        raise InputError(f"{path}, line {line}: ScenarioModifiers: list them in ScenarioModifier.")
    listed, _ = _pairs(section).get("ScenarioModifier", (None, 0))
    modifiers = {}
    for item in listed.value if isinstance(listed, SequenceNode) else [listed]:
        if not (keys := {key: value for key, (value, _) in _pairs(item).items()}):
            continue
        try:
            name = _text(keys["name"])
            values = list(map(_text, keys["list"].value)) if "list" in keys else _range(keys)
        except (KeyError, InvalidOperation, AttributeError):
            name, values = "", []
        if not (name and values):
            raise InputError(
                f"{path}, line {item.start_mark.line + 1}: ScenarioModifier: give it a name, and a "
                f"list or else start, step and stop, with 1 to {MOST_MODIFIER_VALUES:,} values."
            )
        modifiers[name] = values
    return modifiers


def _range(keys: dict[str, Any]) -> list[str]:
    """It includes its end."""
    start, step, stop = (Decimal(_text(keys[key])) for key in ("start", "step", "stop"))
    steps = (stop - start) / step + Decimal("1e-9") if step else Decimal(0)
    if not 0 <= steps < MOST_MODIFIER_VALUES:
        return []
    return [str(start + number * step) for number in range(int(steps) + 1)]
