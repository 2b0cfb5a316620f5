"""A trajectory's shape as a line of points, ready to be followed."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # Its parts load on first use, and few runs need splines.

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.core.geometry import wrap_angle
from awsim_py.scenario.runtime.entities import Placement

_SPACING_M = 0.1
_MOST_POINTS = 100_000
_X, _Y, _Z, _HEADING, _PITCH, _ROLL, _TIME = range(7)
"""Columns of a table of points. An angle or a time that is not given is NaN."""


@dataclass(frozen=True)
class Path:
    stations: list[float]
    poses: list[list[float]]
    """x, y, z, heading, pitch and roll at each point. The heading is NaN where it is the course."""
    courses: list[list[float]]
    """The direction of each piece, at its start and at its end."""
    times: list[float]
    """Empty if it has none."""
    has_heights: bool

    def __deepcopy__(self, memo: object) -> "Path":
        return self  # It never changes, and may be long.

    @property
    def length(self) -> float:
        return self.stations[-1]

    def piece_at(self, along: Sequence[float], value: float) -> tuple[int, float]:
        """`along` is `stations` or `times`. Also gives the share of that piece that lies before."""
        piece = min(max(bisect_right(along, value) - 1, 0), len(along) - 2)
        span = along[piece + 1] - along[piece]
        return piece, (value - along[piece]) / span if span else 1.0

    def course(self, s: float) -> float:
        return self.course_in(*self.piece_at(self.stations, s))

    def course_in(self, piece: int, share: float) -> float:
        first, last = self.courses[piece]
        return first + min(max(share, 0.0), 1.0) * wrap_angle(last - first)

    def pose_in(self, piece: int, share: float, reverses: bool) -> tuple[float, ...]:
        """x, y, z, heading, pitch and roll. Beyond either end it carries straight on."""
        (x, y, z, first, pitch, roll), end = self.poses[piece], self.poses[piece + 1]
        course, within = self.course_in(piece, share) + math.pi * reverses, min(max(share, 0), 1)
        first, last = course if math.isnan(first) else first, end[_HEADING]
        return (
            x + share * (end[_X] - x),
            y + share * (end[_Y] - y),
            z + within * (end[_Z] - z),
            first + within * wrap_angle((course if math.isnan(last) else last) - first),
            pitch + within * wrap_angle(end[_PITCH] - pitch),
            roll + within * wrap_angle(end[_ROLL] - roll),
        )

    def project(self, x: float, y: float) -> tuple[float, float]:
        """The s and t of a point."""
        points = np.array(self.poses)[:, :2] @ (1, 1j)
        pieces, away = np.diff(points) + 1e-12, complex(x, y) - points[:-1]
        shares = (away / pieces).real.clip(0, 1)
        at = int(np.abs(away - shares * pieces).argmin())
        s = self.stations[at] + shares[at] * (self.stations[at + 1] - self.stations[at])
        return float(s), float((away[at] / pieces[at]).imag * abs(pieces[at]))


def row_of(place: Placement, time: float | None) -> list[float]:
    heading = place.heading if place.has_heading else math.nan
    return [*place[:3], heading, place.pitch, place.roll, math.nan if time is None else time]


def path_through(table: Floats, has_heights: bool, courses: Floats | None = None) -> Path:
    """`table` is (n, 7). A smooth one has its (n,) `courses`. Missing times go by distance."""
    steps = np.diff(table[:, :2] @ (1, 1j))
    stations = np.r_[0.0, np.abs(steps).cumsum()]
    if courses is None:
        moves = np.flatnonzero(np.abs(steps) > 1e-9)
        # A piece of no length has the course of the one before it.
        latest = (np.searchsorted(moves, range(len(steps)), "right") - 1).clip(0)
        angles = np.angle(steps[moves[latest]]) if moves.size else np.zeros(len(steps))
        ends = np.column_stack([angles, angles])
    else:
        ends = np.column_stack([courses[:-1], courses[1:]])
    times = table[:, _TIME].copy()
    is_timed = np.isfinite(times)
    if (np.diff(times[is_timed]) < -1e-9).any():
        raise InputError("its times go backwards. Put them in order.")
    if is_timed.sum() > 1:
        times[~is_timed] = np.interp(stations[~is_timed], stations[is_timed], times[is_timed])
    listed = times.tolist() if is_timed.sum() > 1 else []
    return Path(stations.tolist(), table[:, :_TIME].tolist(), ends.tolist(), listed, has_heights)


def clothoid(
    start: Sequence[float], length: float, curvatures: tuple[float, float], time: float | None
) -> tuple[Floats, Floats]:
    """A table and its courses, from `start`: x, y, z and heading. `time` is that of the start."""
    first, last = curvatures
    count = min(math.ceil(length / _SPACING_M), _MOST_POINTS) if first or last else 1
    s = np.linspace(0, length, 2 * count + 1)
    headings = start[3] + s * (first + (last - first) * s / (2 * length))
    turns = np.exp(1j * headings)
    simpson = (turns[:-2:2] + 4 * turns[1::2] + turns[2::2]) * length / (6 * count)
    points = complex(*start[:2]) + np.r_[0, simpson.cumsum()]
    table = np.tile([0.0, 0.0, start[2], math.nan, 0.0, 0.0, math.nan], (count + 1, 1))
    table[:, _X], table[:, _Y] = points.real, points.imag
    table[0, _TIME] = math.nan if time is None else time
    return table, headings[::2]


def nurbs(
    controls: Floats, weights: Floats, knots: Sequence[float], order: int
) -> tuple[Floats, Floats]:
    """A table and its courses, from the (n, 7) table of its control points."""
    rough = np.linalg.norm(np.diff(controls[:, :2], axis=0), axis=1).sum()
    count = min(math.ceil(rough / _SPACING_M) + 2, _MOST_POINTS)
    weighted = np.column_stack([controls, np.ones(len(controls))]) * weights[:, None]
    weighted[:, _HEADING] = np.unwrap(controls[:, _HEADING]) * weights
    is_given = np.isfinite(weighted).all(axis=0)
    try:
        spline = scipy.interpolate.BSpline(
            np.array(knots), np.where(is_given, weighted, 0.0), order - 1
        )
    except ValueError as error:
        raise InputError(f"its knots do not fit its control points: {error}.") from None
    values = spline(np.linspace(knots[order - 1], knots[len(controls)], count))
    table = np.where(is_given, values / values[:, -1:], math.nan)[:, :-1]
    return table, np.angle(np.gradient(table[:, :2] @ (1, 1j)))
