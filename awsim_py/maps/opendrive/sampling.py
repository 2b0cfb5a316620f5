"""The edges of a section's lanes as polylines, with few points where the road is straight."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.maps.lanelet2.placement import MAX_HEIGHT_M
from awsim_py.maps.lanelet2.sizes import MAX_WIDTH_M
from awsim_py.maps.opendrive.model import Road, Section

_STEP_M = 0.4
_LONGEST_SEGMENT_M = 10.0
_CHORD_ERROR_M = 0.004
MAX_JUMP_M = 50


class RoadError(Exception):
    """The reader adds the file, and raises an InputError."""

    def __init__(self, road: Road, problem: str) -> None:
        super().__init__(f"road {road.id} {problem}")


class Shape(NamedTuple):
    s: Floats
    """(n,)."""
    edges: dict[int, Floats]
    """(n, 3) m in the map frame: each lane's outer edge, and under 0 the centre line."""


def edges_within(road: Road, section: Section, s: Floats) -> dict[int, Floats]:
    """Their t. At the section's ends they are its own, though the next section's offset begins."""
    margin = min(1e-4, (section.end - section.s) / 2)
    return road.outer_edges(section, s.clip(section.s + margin, section.end - margin))


def even_stations(section: Section) -> Floats:
    steps = max(math.ceil((section.end - section.s) / _STEP_M), 1)
    return section.s + np.arange(steps + 1) * ((section.end - section.s) / steps)


def sample(road: Road, section: Section, cuts: Sequence[float]) -> Shape:
    """Its stations include the section's ends, and the `cuts` between them."""
    s = even_stations(section)
    s[-1] = section.end
    shape = _shape_at(road, section, s)
    points = np.array(list(shape.edges.values()))
    _check(road, s, points)
    if len(s) > 2:
        # A chord over n steps is n²/8 of the second difference away from its curve.
        bends = np.linalg.norm(np.diff(points, 2, axis=1), axis=2).max(axis=0)
        wanted = np.sqrt(bends / (8 * _CHORD_ERROR_M)).clip(_STEP_M / _LONGEST_SEGMENT_M, 1)
        s = s[np.r_[True, np.diff(np.floor(wanted.cumsum()), prepend=0) > 0, True]]
    elif not cuts:
        return shape
    return _shape_at(road, section, np.union1d(s, cuts))


def _shape_at(road: Road, section: Section, s: Floats) -> Shape:
    edges = edges_within(road, section, s)
    t = np.array(list(edges.values()))
    if not (np.abs(t) <= MAX_WIDTH_M).all():
        raise RoadError(
            road,
            f"has lanes beyond the limit of {MAX_WIDTH_M} m from its reference line, after "
            f"s={section.s:g}. Check their widths and its laneOffset",
        )
    return Shape(s, dict(zip(edges, road.surface.points(s, t), strict=True)))


def _check(road: Road, s: Floats, points: Floats) -> None:
    too_high = ~(np.abs(points[..., 2]) <= MAX_HEIGHT_M).all(axis=0)
    if too_high.any():
        raise RoadError(
            road,
            f"lies beyond the limit of {MAX_HEIGHT_M // 1000} km in height at "
            f"s={s[too_high.argmax()]:g}. Check its elevation",
        )
    jumps = ~(np.abs(np.diff(points, axis=1)) <= MAX_JUMP_M).all(axis=(0, 2))
    if jumps.any():
        raise RoadError(
            road,
            f"jumps by more than the limit of {MAX_JUMP_M} m at s={s[jumps.argmax()]:g}. "
            "Check its geometry and elevation there",
        )
