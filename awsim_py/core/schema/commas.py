"""Decimal commas. In YAML and JSON `[30,5, 1]` is three numbers, but its spaces say two."""

import re
from typing import Any

REMEDY = "Write decimals with a point, not a comma"

# 30,5 and 1,5e3; or with thousands marked, as in 81,480.5 and 81.480,5.
_ONE_NUMBER = re.compile(r"[-+]?(\d+,\d+([eE][-+]?\d+)?|\d{1,3},\d{3}\.\d*|\d{1,3}\.\d{3},\d+)")
_PADDED = re.compile(r"(?<![\w.])[-+]?\d+,0\d+(?![\w.])")
_SPACED_COMMA = re.compile(r"\s*,\s+|\s+,")


class _Doubtful:
    """The first item of a doubtful list. Only a setting that takes fractions need mind."""

    written: str


class _DoubtfulInt(_Doubtful, int):
    pass


class _DoubtfulFloat(_Doubtful, float):
    pass


def mark(items: list[Any], text: str) -> None:
    """`text` is what stood between the brackets. The mark survives layering, as part of an item."""
    if all(type(item) in (int, float) for item in items) and (written := _split_number(text)):
        items[0] = (_DoubtfulInt if isinstance(items[0], int) else _DoubtfulFloat)(items[0])
        items[0].written = written


def doubtful_number(value: Any) -> str | None:
    """As it was written, from a marked item, lists of them, or a text such as `30,5, 1`."""
    if isinstance(value, list | tuple):
        return next(filter(None, map(doubtful_number, value)), None)
    if isinstance(value, str):
        return _split_number(value)
    return value.written if isinstance(value, _Doubtful) else None


def _split_number(text: str) -> str | None:
    """`1,2,3` and `1,0,0, 0,1,0` plainly use bare commas between numbers, and are left alone."""
    groups = _SPACED_COMMA.split(text.strip())
    joined = [group for group in groups if "," in group]
    if joined and len(groups) > 1 and all(map(_ONE_NUMBER.fullmatch, joined)):
        return joined[0]
    padded = _PADDED.search(text) if text.count(",") > 1 else None
    return padded[0] if padded else None
