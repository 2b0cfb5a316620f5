"""`<signal>` and `<object>` elements to the model."""

import cmath
import math
from collections.abc import Iterator
from typing import Literal

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.maps.lanelet2.osm import number
from awsim_py.maps.notes import Notes
from awsim_py.maps.opendrive.elements import (
    Element,
    ElementError,
    child,
    children,
    integer,
    real,
    text,
    word,
)
from awsim_py.maps.opendrive.model import Placement, RoadObject, Signal, Surface

MOST_ON_A_ROAD = 2000
"""Objects, and also signals."""


def parse_placement(element: Element) -> Placement:
    ranges = (
        (integer(validity, "fromLane"), integer(validity, "toLane"))
        for validity in children(element, "validity")
    )
    validity = tuple((min(ends), max(ends)) for ends in ranges)
    return Placement(
        text(element, "id"), real(element, "s"), word(element, "orientation"), validity
    )


def parse_signal(element: Element) -> Signal:
    position: tuple[str, float, float] | Floats | None = None
    z_offset, value = real(element, "zOffset", 0), number(element.get("value"))
    if (on_road := child(element, "positionRoad")) is not None:
        position = text(on_road, "roadId"), real(on_road, "s"), real(on_road, "t")
        z_offset = real(on_road, "zOffset", 0)
    elif (inertial := child(element, "positionInertial")) is not None:
        position = np.array([real(inertial, axis) for axis in "xyz"])
    return Signal(
        id=text(element, "id"),
        name=text(element, "name"),
        type=word(element, "type"),
        subtype=word(element, "subtype"),
        country=word(element, "country"),
        dynamic=word(element, "dynamic") in ("yes", "true"),
        value=None if math.isnan(value) else value,
        unit=word(element, "unit"),
        placement=parse_placement(element),
        t=real(element, "t", 0),
        z_offset=z_offset,
        width=real(element, "width", 0),
        position=position,
    )


def parse_objects(road: Element, surface: Surface, ignored: Notes) -> tuple[RoadObject, ...]:
    objects: list[RoadObject] = []
    for element in children(road, "objects", "object"):
        if (kind := _kind(element)) is None:
            label = text(element, "type").removeprefix("-1") or text(element, "name") or "unnamed"
            ignored.add("Objects of these kinds are not built", label)
            continue
        for s, t, size in _repeats(element):
            if len(objects) == MOST_ON_A_ROAD:
                raise ElementError(
                    element, f"brings its road beyond the limit of {MOST_ON_A_ROAD:,} objects"
                )
            outline = _outline(element, surface, s, t, size)
            objects.append(RoadObject(text(element, "id"), kind, s, outline))
    return tuple(objects)


def _kind(element: Element) -> Literal["crosswalk", "parking_space", "stop_line"] | None:
    kind = word(element, "type")
    if kind == "crosswalk":
        return "crosswalk"
    if kind == "parkingspace":
        return "parking_space"
    labels = {word(element, key).replace("_", "") for key in ("name", "subtype")}
    return "stop_line" if labels & {"stopline", "signallines"} else None


def _repeats(element: Element) -> Iterator[tuple[float, float, complex]]:
    """s, t and length + i width of each copy."""
    own = {key: real(element, key, 0) for key in ("t", "length", "width")}
    repeats = [each for each in children(element, "repeat") if real(each, "distance", 0) > 0]
    if not repeats:
        yield real(element, "s"), own["t"], complex(own["length"], own["width"])
    for repeat in repeats:
        reach, distance = real(repeat, "length"), real(repeat, "distance")
        first, last = (
            np.array([real(repeat, key + end, value) for key, value in own.items()])
            for end in ("Start", "End")
        )
        along = 0.0
        while along <= reach + 1e-6:
            t, length, width = (first + (last - first) * along / max(reach, 1e-6)).tolist()
            yield real(repeat, "s") + along, t, complex(length, width)
            along += distance


def _outline(element: Element, surface: Surface, s: float, t: float, size: complex) -> Floats:
    outline = child(element, "outlines", "outline")
    outline = child(element, "outline") if outline is None else outline
    on_road = [] if outline is None else list(children(outline, "cornerRoad"))
    if len(on_road) > 2:
        corners = np.array([(real(corner, "s"), real(corner, "t")) for corner in on_road])
        # The corners of an object that repeats count from each copy's place.
        is_repeated = child(element, "repeat") is not None
        corners += (s, t - real(element, "t", 0)) if is_repeated else (0, 0)
        return surface.points(*corners.T)
    local = [] if outline is None else list(children(outline, "cornerLocal"))
    if len(local) > 2:
        plan = np.array([complex(real(corner, "u"), real(corner, "v")) for corner in local])
    else:
        plan = np.array([size, -size.conjugate(), -size, size.conjugate()]) / 2
    plan *= cmath.rect(1, real(element, "hdg", 0))
    heights = surface.points(s + plan.real, t + plan.imag)[:, 2]
    x, y, _ = surface.points(np.array([s]), np.array([t]))[0]
    plan = complex(x, y) + plan * cmath.rect(1, cmath.phase(surface.line.at(s)[1]))
    return np.column_stack([plan.real, plan.imag, heights])
