"""Functions of s, the distance along a road. Points and directions in plan are complex: x + iy."""

import cmath
import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import leggauss

from awsim_py.core.arrays import Floats

_KNOT_RAD = 0.05
_KNOT_M = 10.0
"""With knots no further apart than these, a cubic is within 0.01 mm of an arc or a spiral."""
_POLYNOMIAL_KNOTS = 24
_GAUSS = [((x + 1) / 2, weight / 2) for x, weight in np.column_stack(leggauss(3)).tolist()]
"""Places in 0 to 1, and their weights."""


class Cubics:
    """Rows of start, a, b, c, d: the value is a + b ds + c ds² + d ds³, with ds from the start.

    Before the first row it is that row's `a`, and without rows it is 0.
    """

    def __init__(self, rows: Iterable[Sequence[float]] = ()) -> None:
        given: list[Sequence[float]] = []
        for row in rows:
            # Of two rows that start at the same place but for rounding, the later one counts.
            if given and abs(row[0] - given[-1][0]) < 1e-6:
                given.pop()
            given.append(row)
        self.rows = sorted(given, key=lambda row: row[0]) or [(0.0,) * 5]
        self.starts = [row[0] for row in self.rows]

    def __bool__(self) -> bool:
        return any(any(row[1:]) for row in self.rows)

    def at(self, s: float) -> float:
        index = bisect_right(self.starts, s)
        if not index:
            return self.rows[0][1]
        start, a, b, c, d = self.rows[index - 1]
        ds = s - start
        return a + ds * (b + ds * (c + ds * d))

    def slope(self, s: float) -> float:
        index = bisect_right(self.starts, s)
        if not index:
            return 0.0
        start, _, b, c, d = self.rows[index - 1]
        ds = s - start
        return b + ds * (2 * c + ds * 3 * d)

    def over(self, s: Floats) -> Floats:
        if len(self.rows) == 1:
            start, a, b, c, d = self.rows[0]
            if not (b or c or d):
                return np.full(len(s), a)
        else:
            start, a, b, c, d = self._table[:, np.searchsorted(self._table[0, 1:], s, "right")]
        ds = np.maximum(s - start, 0)
        return np.asarray(a + ds * (b + ds * (c + ds * d)))

    @cached_property
    def _table(self) -> Floats:
        return np.array(self.rows).T


class Knot(NamedTuple):
    """A point of one `<geometry>`, in that element's own frame."""

    s: float
    point: complex
    tangent: complex
    """The derivative by s."""


def spiral_knots(length: float, start_curvature: float, end_curvature: float) -> list[Knot]:
    """Also of lines and arcs. Unlike Fresnel's integrals, quadrature stays exact close to those."""
    sharpest = max(abs(start_curvature), abs(end_curvature))
    count = math.ceil(length * max(sharpest / _KNOT_RAD, 1 / _KNOT_M)) if sharpest else 1
    step, rate = length / count, (end_curvature - start_curvature) / length

    def tangent(s: float) -> complex:
        return cmath.rect(1, s * (start_curvature + s * rate / 2))

    knots = [Knot(0, 0, 1)]
    for index in range(count):
        chord = step * sum(weight * tangent((index + x) * step) for x, weight in _GAUSS)
        s = (index + 1) * step
        knots.append(Knot(s, knots[-1].point + chord, tangent(s)))
    return knots


def polynomial_knots(length: float, coefficients: Sequence[complex], end: float) -> list[Knot]:
    """Of u + iv as a cubic in p, from 0 to `end`. It is walked at an even pace, which p is not."""
    a, b, c, d = coefficients
    p = np.linspace(0, end, max(_POLYNOMIAL_KNOTS, math.ceil(length / _KNOT_M * 2)) + 1)
    along = _arc_lengths(coefficients, p)
    if not along[-1] > 0:
        return spiral_knots(length, 0, 0)
    points = a + p * (b + p * (c + p * d))
    # Just inside the ends, a curve that starts or ends at rest has a direction too.
    inside = p.clip(end * 1e-9, end * (1 - 1e-9))
    tangents = np.exp(1j * np.angle(b + inside * (2 * c + inside * 3 * d)))
    pace = along[-1] / length
    return list(map(Knot, (along / pace).tolist(), points.tolist(), (tangents * pace).tolist()))


def graph_knots(length: float, coefficients: Sequence[float]) -> list[Knot]:
    """Of `<poly3>`: v as a cubic in u, as far as makes the curve `length` long."""
    a, b, c, d = coefficients
    curve = (1j * a, 1 + 1j * b, 1j * c, 1j * d)
    u = np.linspace(0, length, 513)
    return polynomial_knots(length, curve, float(np.interp(length, _arc_lengths(curve, u), u)))


def _arc_lengths(coefficients: Sequence[complex], p: Floats) -> Floats:
    """From the first of the evenly spaced `p` to each."""
    _, b, c, d = coefficients
    places, weights = np.transpose(_GAUSS)
    between = p[:-1, None] + p[1] * places
    speeds = np.abs(b + between * (2 * c + between * 3 * d))
    return np.concatenate([[0.0], (speeds @ weights).cumsum() * p[1]])


class Geometry(NamedTuple):
    s: float
    origin: complex
    heading: float
    knots: list[Knot]


class ReferenceLine:
    """Geometries of all kinds as one table of cubics. Beyond its ends it goes straight on."""

    def __init__(self, geometries: Iterable[Geometry]) -> None:
        rows: list[tuple[complex, complex, complex, complex]] = []
        self.starts: list[float] = []
        ordered = sorted(geometries, key=lambda geometry: geometry.s)
        limits = [geometry.s for geometry in ordered[1:]] + [math.inf]
        for (s, origin, heading, knots), limit in zip(ordered, limits, strict=True):
            turn = cmath.rect(1, heading)
            for near, far in pairwise(knots):
                if (step := far.s - near.s) > 1e-12 and s + near.s < limit:
                    chord = (far.point - near.point) / step
                    c = (3 * chord - 2 * near.tangent - far.tangent) / step
                    d = (near.tangent + far.tangent - 2 * chord) / step / step
                    self.starts.append(s + near.s)
                    rows.append(
                        (origin + turn * near.point, turn * near.tangent, turn * c, turn * d)
                    )
            self.starts.append(min(s + knots[-1].s, limit))
            rows.append((origin + turn * knots[-1].point, turn * knots[-1].tangent, 0, 0))
        self._rows = [(rows[0][0], rows[0][1], 0j, 0j), *rows]
        self._origins = [self.starts[0], *self.starts]

    def at(self, s: float) -> tuple[complex, complex, complex]:
        """The point, and its first and second derivative."""
        index = bisect_right(self.starts, s)
        (a, b, c, d), ds = self._rows[index], s - self._origins[index]
        return a + ds * (b + ds * (c + ds * d)), b + ds * (2 * c + ds * 3 * d), 2 * c + ds * 6 * d

    def over(self, s: Floats) -> tuple[Floats, Floats]:
        """The points and the unit tangents."""
        origins, rows = self._tables
        index = np.searchsorted(origins[1:], s, "right")
        (a, b, c, d), ds = rows[:, index], s - origins[index]
        tangents = np.exp(1j * np.angle(b + ds * (2 * c + ds * 3 * d)))
        return a + ds * (b + ds * (c + ds * d)), tangents

    @cached_property
    def _tables(self) -> tuple[Floats, Floats]:
        return np.array(self._origins), np.array(self._rows).T
