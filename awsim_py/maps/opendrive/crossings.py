"""Crosswalks and parking spaces."""

import cmath
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.maps.lanelet2.builder import MapBuilder
from awsim_py.maps.lanelet2.sizes import MAX_WIDTH_M
from awsim_py.maps.notes import Notes
from awsim_py.maps.opendrive.coordinates import RoadCoordinates
from awsim_py.maps.opendrive.model import Road, RoadObject, Signal
from awsim_py.maps.opendrive.sampling import RoadError
from awsim_py.maps.opendrive.signal_kinds import Meaning, meaning_of

_LEAST_SIDE_M = 0.5
_USUAL_DEPTH_M = 4.0
_BOUNDS = ([3, 2], [0, 1])
"""The rows of four anticlockwise corners that are the left and the right bound."""


class Crosswalk(NamedTuple):
    lanelet: int
    road: str
    s: tuple[float, float]
    """The least and the greatest that it covers."""
    ends: Floats
    """(2, 3) m: its middle at each kerb."""


def write_crosswalks(
    builder: MapBuilder, coordinates: RoadCoordinates, notes: Notes
) -> Iterator[Crosswalk]:
    """With no `crosswalk` element: Lanelet2 itself refuses one, and Autoware does without."""
    for road in coordinates.roads.values():
        for corners in _crosswalk_corners(road, coordinates, notes):
            left, right = corners[_BOUNDS[0]], corners[_BOUNDS[1]]
            bounds = (builder.line(bound, type="pedestrian_marking") for bound in (left, right))
            tags = {"subtype": "crosswalk", "one_way": "no", "participant:pedestrian": "yes"}
            lanelet = builder.lanelet(*bounds, **tags)
            s = [coordinates.project(road.id, x, y)[0] for x, y, _ in corners.tolist()]
            yield Crosswalk(lanelet, road.id, (min(s), max(s)), (left + right) / 2)


def write_parking_spaces(builder: MapBuilder, road: Road, notes: Notes) -> None:
    """As Autoware has them: a line along the middle, and a width."""
    for space in road.objects:
        if space.kind == "parking_space" and (box := _box(road, space, notes)) is not None:
            first, second = np.linalg.norm(np.diff(box[:3], axis=0), axis=1)
            box = box if first >= second else np.roll(box, 1, axis=0)
            middle = (box[_BOUNDS[0]] + box[_BOUNDS[1]]) / 2
            builder.line(middle, type="parking_space", width=f"{min(first, second):.2f}")


def _crosswalk_corners(road: Road, coordinates: RoadCoordinates, notes: Notes) -> Iterator[Floats]:
    """(4, 3) each, anticlockwise. The first side leads across the road."""
    painted = [_marking(road, x) for x in road.signals if meaning_of(x) is Meaning.CROSSWALK]
    for crosswalk in (*painted, *(each for each in road.objects if each.kind == "crosswalk")):
        if (box := _box(road, crosswalk, notes)) is None:
            continue
        s, _ = coordinates.project(road.id, *box.mean(axis=0)[:2].tolist())
        sides = np.diff(box[:3, 0] + 1j * box[:3, 1]) / cmath.rect(
            1, coordinates.pose(road.id, s).heading
        )
        yield box if abs(sides[0].imag) >= abs(sides[1].imag) else np.roll(box, 1, axis=0)


def _marking(road: Road, signal: Signal) -> RoadObject:
    """A crosswalk that is written as a signal begins at its s, and is as deep as its value."""
    depth = min(signal.value if signal.value and signal.value > 1 else _USUAL_DEPTH_M, road.length)
    start = signal.placement.s - depth * (signal.placement.orientation == "-")
    start = min(max(start, 0), road.length - depth)
    s = start + depth * np.array([0, 1, 1, 0])
    t = signal.t + signal.width / 2 * np.array([-1, -1, 1, 1])
    return RoadObject(signal.id, "crosswalk", start, road.surface.points(s, t))


def _box(road: Road, item: RoadObject, notes: Notes) -> Floats | None:
    """(4, 3) anticlockwise corners of the least rectangle round it; None if it has no area."""
    on_road = road.surface.points(np.array([min(max(item.s, 0), road.length)]), np.zeros(1))
    is_near = (np.abs(item.outline - on_road) <= MAX_WIDTH_M + road.length).all()
    if not is_near or np.ptp(item.outline, axis=0).max() > MAX_WIDTH_M:
        raise RoadError(
            road,
            f"has the object {item.id}, which is beyond the limit of {MAX_WIDTH_M} m in size or "
            "distance. Check its outline",
        )
    origin = item.outline[0, :2]
    rectangle = shapely.oriented_envelope(shapely.MultiPoint(item.outline[:, :2] - origin))
    if rectangle.area < _LEAST_SIDE_M * rectangle.length / 2 or not rectangle.area:
        notes.add("Crosswalks and parking spaces without an area were left out", item.id)
        return None
    ring = rectangle.exterior
    plan = np.array(ring.coords)[:4][:: 1 if ring.is_ccw else -1] + origin
    nearest = np.linalg.norm(plan[:, None] - item.outline[:, :2], axis=2).argmin(axis=1)
    return np.column_stack([plan, item.outline[nearest, 2]])
