"""Measures points along and across the nearest of some lines."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from awsim_py.core.arrays import Floats, Ints
from awsim_py.maps import polyline

_SPACING_M = 0.5


class Spots(NamedTuple):
    """Each is (n,): for n points, where the lines come nearest."""

    lines: Ints
    stations: Floats
    leftward: Floats
    """m from the line to the point."""
    heights: Floats
    headings: Floats
    """Unit complex numbers."""


class Trace:
    def __init__(self, lines: Sequence[Floats]) -> None:
        """Each line is (n, 3) m."""
        samples = [polyline.resampled(line, _SPACING_M) for line in lines]
        self.points = np.concatenate(samples)
        self._lines = np.repeat(np.arange(len(lines)), list(map(len, samples)))
        self._stations = np.concatenate([polyline.stations(line) for line in samples])
        steps = np.concatenate([np.gradient(line, axis=0) for line in samples])
        lengths = np.maximum(np.hypot(steps[:, 0], steps[:, 1]), 1e-9)
        self._headings, self._slopes = as_complex(steps) / lengths, (steps[:, 2] / lengths)
        self._index = cKDTree(self.points[:, :2], balanced_tree=False)

    def locate(self, points: Floats) -> Spots:
        """Of (n, 2 or 3) points, in plan."""
        rows = self._index.query(points[:, :2])[1]
        offsets = (as_complex(points) - as_complex(self.points[rows])) * self._headings[rows].conj()
        rises = self._slopes[rows].clip(-1, 1) * offsets.real.clip(-_SPACING_M, _SPACING_M)
        return Spots(
            self._lines[rows],
            self._stations[rows] + offsets.real,
            offsets.imag,
            self.points[rows, 2] + rises,
            self._headings[rows],
        )

    def distances(self, points: Floats) -> Floats:
        """(n,) m in plan."""
        return np.asarray(self._index.query(points[:, :2])[0])

    def lifted(self, plan: Floats) -> Floats:
        """(..., 2) points, as (..., 3) at the height of the lines."""
        flat = plan.reshape(-1, 2)
        return np.column_stack([flat, self.locate(flat).heights]).reshape(*plan.shape[:-1], 3)


def as_complex(points: Floats) -> Floats:
    """x + iy, which turns by multiplication."""
    return np.asarray(points[..., 0] + 1j * points[..., 1])


def as_level(numbers: Floats) -> Floats:
    """The inverse: (..., 3) with z of 0."""
    return np.stack([numbers.real, numbers.imag, np.zeros(numbers.shape)], axis=-1)
