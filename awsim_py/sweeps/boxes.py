"""Distances and times between moving rectangles in plan, for many moments at once."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats

_CORNERS = np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]])
_STILL = 1e-6
"""m/s. Slower than this is rounding."""


class Boxes(NamedTuple):
    """One rectangle at n moments."""

    centres: Floats
    """(n, 2) m, in the map frame."""
    axes: Floats
    """(n, 2, 2): its forward and its left unit vector."""
    halves: Floats
    """(2,) m: half its length and half its width."""

    @classmethod
    def about(cls, points: Floats, headings: Floats, offset: Floats, size: Floats) -> "Boxes":
        """Of (2,) `size`, with its centre at (2,) `offset` ahead and left of (n, 2) `points`."""
        cos, sin = np.cos(headings), np.sin(headings)
        axes = np.stack([cos, sin, -sin, cos], axis=1).reshape(-1, 2, 2)
        return cls(points + np.asarray(offset) @ axes, axes, np.asarray(size) / 2)

    @property
    def corners(self) -> Floats:
        """(n, 4, 2) m."""
        return np.asarray(self.centres[:, None] + (_CORNERS * self.halves) @ self.axes)


def clearances(one: Boxes, other: Boxes) -> Floats:
    """(n,) m between their nearest points, and 0 where they overlap."""
    _, apart, reach = _projected(one, other)
    nearest = np.minimum(_from_corners(one, other), _from_corners(other, one))
    return np.where((np.abs(apart) <= reach).all(axis=1), 0.0, nearest)


def times_to_contact(one: Boxes, other: Boxes, velocities: Floats) -> Floats:
    """(n,) s until they touch, if `other` kept its (n, 2) velocity relative to `one`, or infinity.

    Two rectangles overlap exactly while their shadows do on each of their four axes.
    """
    axes, apart, reach = _projected(one, other)
    rates = (axes @ velocities[:, :, None])[:, :, 0]
    is_still = np.abs(rates) < _STILL
    rates = np.where(is_still, 1.0, rates)
    middle, half = -apart / rates, reach / np.abs(rates)
    never = np.where(np.abs(apart) <= reach, -np.inf, np.inf)
    first = np.where(is_still, never, middle - half).max(axis=1).clip(min=0)
    last = np.where(is_still, np.inf, middle + half).min(axis=1)
    return np.where(first <= last, first, np.inf)


def _projected(one: Boxes, other: Boxes) -> tuple[Floats, Floats, Floats]:
    """Their (n, 4, 2) axes, and along each (n, 4) how far apart they are, and would touch."""
    axes = np.concatenate([one.axes, other.axes], axis=1)
    apart = (axes @ (other.centres - one.centres)[:, :, None])[:, :, 0]
    shadows = [np.abs(axes @ box.axes.transpose(0, 2, 1)) @ box.halves for box in (one, other)]
    return axes, apart, shadows[0] + shadows[1]


def _from_corners(one: Boxes, other: Boxes) -> Floats:
    """(n,) m from `one` to the nearest corner of `other`."""
    local = (other.corners - one.centres[:, None]) @ one.axes.transpose(0, 2, 1)
    return np.asarray(np.linalg.norm((np.abs(local) - one.halves).clip(min=0), axis=2).min(axis=1))
