"""Reads the children and attributes of XML elements, and says where one is wrong."""

import math
from collections.abc import Iterator
from typing import Any

from awsim_py.maps.lanelet2.osm import number
from awsim_py.maps.lanelet2.tags import KMH
from awsim_py.maps.opendrive.curves import Cubics

Element = Any
_LARGEST = 1e60
"""Products of a few such numbers are still finite."""
_SPEED_UNITS = {"m/s": 1.0, "km/h": KMH, "kmh": KMH, "kph": KMH, "mph": 0.44704}


class ElementError(Exception):
    """The parser adds the file and the road, and raises an InputError."""

    def __init__(self, element: Element, problem: str) -> None:
        super().__init__(f"line {element.sourceline}: <{tag_of(element)}> {problem}")


def tag_of(element: Element) -> str:
    return str(element.tag.rpartition("}")[2])


def children(element: Element, tag: str, *below: str) -> Iterator[Element]:
    """In any namespace."""
    found: Iterator[Element] = element.iterchildren("{*}" + tag)
    return (each for child in found for each in children(child, *below)) if below else found


def child(element: Element, *path: str) -> Element | None:
    return next(children(element, *path), None)


def text(element: Element, attribute: str) -> str:
    return str(element.get(attribute, "")).strip()


def word(element: Element, attribute: str) -> str:
    return text(element, attribute).lower()


def real(element: Element, attribute: str, default: float | None = None) -> float:
    given = element.get(attribute)
    if abs(value := number(given)) <= _LARGEST:
        return value
    if default is not None and not (given and given.strip()):
        return default
    if given is None:
        raise ElementError(element, f"has no {attribute}. Add it")
    fault = "no number" if math.isnan(value) else "too large"
    raise ElementError(element, f"has {attribute}={given!r}, which is {fault}. Correct it")


def integer(element: Element, attribute: str) -> int:
    if not (value := real(element, attribute)).is_integer():
        raise ElementError(element, f"has {attribute}={value:g}, not a whole number. Correct it")
    return int(value)


def cubics(elements: Iterator[Element], start: str = "s", origin: float = 0.0) -> Cubics:
    """`start` names the attribute that says how far beyond `origin` each begins."""
    return Cubics(
        (origin + real(each, start, 0), real(each, "a"), *(real(each, key, 0) for key in "bcd"))
        for each in elements
    )


def speed_in(value: float, unit: str) -> float | None:
    """m/s; None if it is no limit, or its unit no speed's."""
    return value * _SPEED_UNITS[unit] if value > 0 and unit in _SPEED_UNITS else None


def speed_of(element: Element | None) -> float | None:
    """m/s, from a `<speed>`."""
    if element is None or word(element, "max") in ("no limit", "undefined"):
        return None
    if (unit := word(element, "unit") or "m/s") not in _SPEED_UNITS:
        raise ElementError(element, f"has the unit {unit!r}. Use m/s, km/h or mph")
    return speed_in(real(element, "max", 0), unit)
