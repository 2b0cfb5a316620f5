"""Users' files as bytes, YAML or JSON, within the limits of docs/limits.md."""

import io
import json
import json.scanner
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode
from ruamel.yaml.representer import SafeRepresenter

from awsim_py.core.errors import InputError
from awsim_py.core.schema import commas

MOST_TEXT_BYTES = 10**6
MOST_VALUES = 200_000
MOST_LEVELS = 32
MOST_DIGITS = 100

_NO_BREAK_SPACE = re.compile(r"(:|^ *-?)\xa0", re.MULTILINE)


def read_bytes(path: Path, most: int = MOST_TEXT_BYTES) -> bytes:
    """A user's file, or an InputError that says why not."""
    try:
        with path.open("rb") as file:
            size = path.stat().st_size  # It is 0 for a pipe.
            content = file.read(most + 1) if size <= most else b""
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise InputError(f"{str(path)!r}: is no path: {error}. Check its backslashes.") from None
    if max(size, len(content)) > most:
        raise InputError(
            f"{path}: is larger than the limit of {most // 10**6} MB for its kind of file. "
            "Check that it is the right one, or cut it down."
        )
    return content


def read_yaml_mapping(path: Path) -> dict[str, Any]:
    """The `key: value` pairs of a user's YAML file."""
    content = parse_yaml(read_bytes(path), str(path))
    if not isinstance(content, dict | None):
        raise InputError(f"{path}: holds no settings. Write them as 'key: value' lines.")
    return content or {}


def parse_yaml(text: bytes | str, source: str) -> Any:
    """Load YAML 1.2 safely. A duplicate key is an error."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Composer, yaml.Constructor = _BoundedComposer, _MarkingConstructor
    try:
        return yaml.load(text)
    except InputError as error:
        raise InputError(f"{source}{error}") from None
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        remedy = "Correct it"
        if found := _NO_BREAK_SPACE.search(getattr(error.problem_mark, "buffer", None) or ""):
            number = found.string.count("\n", 0, found.start()) + 1
            remedy = f"Line {number} has a no-break space, as web pages do. Type a plain one"
        raise InputError(f"{source}{line}: not valid YAML: {error.problem}. {remedy}.") from None
    except (YAMLError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{source}: not YAML text: {cause}. Save it as UTF-8 YAML.") from None
    except (LookupError, TypeError, AssertionError) as error:  # ruamel.yaml lets these through.
        raise InputError(f"{source}: not valid YAML: {error!r}. Correct it.") from None


def dump_yaml(values: Any) -> str:
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.Representer = _ItemALineRepresenter
    yaml.default_flow_style, yaml.representer.sort_base_mapping_type_on_output = False, False
    yaml.width = sys.maxsize  # A path stays on one line, however long it is.
    yaml.dump(values, text)
    return text.getvalue()


def read_json(path: Path) -> Any:
    """A duplicate key is an error."""
    text = read_bytes(path)
    try:
        values = json.loads(text, cls=_MarkingDecoder, object_pairs_hook=_without_duplicates)
        _check_expansion(values, _json_parts)
    except InputError as error:
        raise InputError(f"{path}{error}") from None
    except RecursionError:
        raise InputError(f"{path}{_TOO_DEEP}") from None
    except ValueError as error:
        at_comment = isinstance(error, json.JSONDecodeError) and error.doc.startswith(
            ("/", "#"), error.pos
        )
        remedy = "JSON has no comments, so remove this one" if at_comment else "Correct it"
        raise InputError(f"{path}: not valid JSON: {error}. {remedy}.") from None
    return values


# Errors from here on lack the source's name, which the functions above put before them.
_TOO_DEEP = f": is nested beyond the limit of {MOST_LEVELS} levels. Check its brackets and aliases."
_TOO_MANY = (
    f": expands beyond the limit of {MOST_VALUES:,} values or {MOST_TEXT_BYTES // 10**6} MB of "
    "text. Shorten it, or use fewer aliases."
)


class _BoundedComposer(Composer):
    """Stops while reading, as parsing is slow, and before merge keys copy what aliases name."""

    _values = _levels = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._values, self._levels = self._values + 1, self._levels + 1
        _check_counts(self._values, self._levels)
        node = super().compose_node(parent, index)
        self._levels -= 1
        if str(node.tag).endswith(":int") and len(node.value) > MOST_DIGITS:
            raise InputError(
                f", line {node.start_mark.line + 1}: this number is beyond the limit of "
                f"{MOST_DIGITS} digits. Correct it."
            )
        if isinstance(node, MappingNode):
            _check_keys(node)
        if not self._levels:
            _check_expansion(node, _yaml_parts)
        return node


class _MarkingConstructor(SafeConstructor):
    def construct_sequence(self, node: Any, deep: bool = False) -> Any:
        items = super().construct_sequence(node, deep)
        if node.flow_style and all(isinstance(part, ScalarNode) for part in node.value):
            text, end = [], None
            for part in node.value:
                text.append(part.value if part.start_mark.index - 1 == end else f" {part.value}")
                end = part.end_mark.index
            commas.mark(items, ",".join(text))
        return items


class _MarkingDecoder(json.JSONDecoder):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._plain_array, self.parse_array = vars(self)["parse_array"], self._marked_array
        # The scanner in C would not call it.
        self.scan_once = json.scanner.py_make_scanner(self)  # type: ignore[attr-defined]

    def _marked_array(self, opening: tuple[str, int], scan: Any) -> tuple[list[Any], int]:
        (text, start), (items, end) = opening, self._plain_array(opening, scan)
        commas.mark(items, text[start : end - 1])
        return items, end


class _ItemALineRepresenter(SafeRepresenter):
    """Indented in full, a long list of events or points would outgrow what can be read back."""

    def represent_sequence(self, tag: Any, sequence: Any, flow_style: Any = None) -> SequenceNode:
        node = super().represent_sequence(tag, sequence, flow_style)
        for item in node.value:
            if not isinstance(item, ScalarNode):
                item.flow_style = True
        return node


def _check_keys(mapping: MappingNode) -> None:
    """ruamel.yaml's own check skips a mapping that has a merge key."""
    seen = set()
    for key, value in mapping.value:
        if isinstance(key, ScalarNode):
            if key.value in seen:
                cause = _duplicate(key.value)
                if key.value.isdigit() and value.value == "":  # as in {x: 1,5, y: 2,5}
                    cause = f": the number {key.value} stands alone. {commas.REMEDY}."
                raise InputError(f", line {key.start_mark.line + 1}{cause}")
            seen.add(key.value)


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = {}
    for key, value in pairs:
        if key in values:
            raise InputError(_duplicate(key))
        values[key] = value
    return values


def _duplicate(key: str) -> str:
    return f": '{key}' is a duplicate key. Keep one."


def _yaml_parts(node: Any) -> str | Iterable[Any]:
    is_mapping = isinstance(node, MappingNode)
    return [part for pair in node.value for part in pair] if is_mapping else node.value


def _json_parts(value: Any) -> str | Iterable[Any]:
    if isinstance(value, dict):
        return [*value, *value.values()]
    return value if isinstance(value, list) else ""


def _check_expansion(root: Any, parts_of: Callable[[Any], str | Iterable[Any]]) -> None:
    """Counts what an alias names each time that it is used. `parts_of` gives a scalar's text."""
    pending, values, characters = [(root, 1)], 0, 0
    while pending:
        item, level = pending.pop()
        values, parts = values + 1, parts_of(item)
        if isinstance(parts, str):
            characters += len(parts)
        else:
            pending += [(part, level + 1) for part in parts]
        _check_counts(values, level, characters)


def _check_counts(values: int, levels: int, characters: int = 0) -> None:
    if levels > MOST_LEVELS:
        raise InputError(_TOO_DEEP)
    if values > MOST_VALUES or characters > MOST_TEXT_BYTES:
        raise InputError(_TOO_MANY)
