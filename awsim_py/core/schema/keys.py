"""Keys: their spelling, their dotted form, and layers of them."""

import difflib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from awsim_py.core.errors import InputError

_ONE_SLIP = 0.88
"""A likeness that a slip of the finger keeps, but that two real keys of one file do not reach."""


def hint(word: object, choices: list[str]) -> str:
    """A sentence that points from a wrong word to the right one."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    if nearest := difflib.get_close_matches(str(word).lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"Use one of: {', '.join(choices)}."


def refuse_misspelling(keys: Iterable[str], wanted: Iterable[str], where: str = "") -> None:
    """Where unknown keys are ignored, a misspelt one would silently leave a default in force."""
    given, known = set(keys), set(wanted)
    for key in sorted(known - given):
        if slips := difflib.get_close_matches(key, given - known, 1, _ONE_SLIP):
            raise InputError(f"{where}{slips[0]}: unknown key. Did you mean '{key}'?")


def in_lower_case(pairs: Iterable[tuple[Any, Any]], where: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in pairs:
        if (name := str(key).lower()) in values:
            raise InputError(f"{where}{name} is a duplicate key in other letter case. Keep one.")
        values[name] = value
    return values


def as_listed(word: Any, choices: Iterable[Any]) -> Any:
    """The choice that `word` is in any letter case, or else `word` itself."""
    if not isinstance(word, str):
        return word
    return next((choice for choice in choices if str(choice).lower() == word.lower()), word)


def respelt(annotation: Any, values: Any, where: str = "") -> Any:
    """`values` with a model's keys and choices in its own letter case. Users' names are kept."""
    parts = get_args(annotation)
    if get_origin(annotation) is Literal:
        return as_listed(values, parts)
    if get_origin(annotation) is dict and isinstance(values, Mapping):
        return _once_each(
            (
                (key, respelt(parts[0], key), respelt(parts[1], value, f"{where}{key}."))
                for key, value in values.items()
            ),
            where,
        )
    if get_origin(annotation) in (list, tuple) and isinstance(values, list):
        return [respelt(parts[0], item, f"{where}{at}.") for at, item in enumerate(values)]
    if get_origin(annotation):
        for part in parts:
            values = respelt(part, values, where)
        return values
    is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    if not is_model or not isinstance(values, Mapping):
        return values
    # A section may turn out to be any kind of its model, as a sensor's does.
    kinds = (annotation, *annotation.__subclasses__())
    rows = []
    for key, value in values.items():
        name, spelt = str(key).lower(), value
        types = [kind.model_fields[name].annotation for kind in kinds if name in kind.model_fields]
        for each in dict.fromkeys(types):
            spelt = respelt(each, spelt, f"{where}{name}.")
        rows.append((key, name if types else key, spelt))
    return _once_each(rows, where)


def _once_each(rows: Iterable[tuple[Any, Any, Any]], where: str) -> dict[Any, Any]:
    """From each key as it was written, that key respelt, and its value."""
    result = {}
    for written, key, value in rows:
        if key in result:
            raise InputError(
                f"{where}{written}: it is a duplicate key in other letter case. Keep one."
            )
        result[key] = value
    return result


def nested(dotted_key: str, value: Any) -> dict[str, Any]:
    """`a.b` and 1 as `{"a": {"b": 1}}`."""
    first, _, rest = dotted_key.partition(".")
    return {first: nested(rest, value) if rest else value}


def flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value with its dotted key."""
    for key, value in values.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Merge sections key by key. Later layers win, and an empty section changes nothing."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            if isinstance(result.get(key), Mapping) and isinstance(value, Mapping | None):
                result[key] = merged(result[key], value or {})
            else:
                result[key] = value
    return result
