"""The ego's body as one sensor meets it: its real shape, unless that would shut the sensor in."""

from collections.abc import Callable

import numpy as np

from awsim_py.core.arrays import Floats

_GAP_M, _FLUSH_M = 0.04, 0.01
_SHALLOW = 0.15
"""Of the body's length, width or height. A sensor no deeper looks out through the skin."""
_WAYS = ((0, 0), (1, 0), (0, 1), (1, 1), (1, 2))
"""Backwards, forwards, right, left and up, each as an end of the box and an axis."""


def body_beside(point: Floats, box: Floats, shape: Callable[[], Floats]) -> Floats | None:
    """The (2, 3) box to which the ego's model is stretched, or None if nothing is left of it.

    `shape` gives that model's (n, 3, 3) triangles in the unit box. The ego's own `box` is kept,
    unless the (3,) mount is under the skin. The body then shrinks until it is just outside.
    """
    if (point < box[0] - _FLUSH_M).any() or (point > box[1] + _FLUSH_M).any():
        return box
    size, body = box[1] - box[0], box.copy()
    triangles = box[0] + np.add(shape(), (0.5, 0.5, 0)) * size - point
    depths = np.array([_depth(triangles, axis, 2 * end - 1) for end, axis in _WAYS])
    if not ((depths > 0).all() or (np.abs(depths) < _FLUSH_M).any()):
        return box
    depths[(depths <= -_FLUSH_M) | (depths > _SHALLOW * size[[axis for _, axis in _WAYS]])] = np.inf
    if np.isinf(depths).all():
        # The real vehicle must be lower than ours, so the sensor looks over all of it.
        body[1, 2] = point[2] - _GAP_M
    else:
        end, axis = _WAYS[depths.argmin()]
        reach = abs(point[axis] - box[1 - end, axis])
        share = (reach - _GAP_M) / (reach + depths.min())
        body[end, axis] = box[1 - end, axis] + (2 * end - 1) * size[axis] * share
    return body if (body[1] - body[0]).min() > _GAP_M else None


def _depth(triangles: Floats, axis: int, sign: int) -> float:
    """m from the origin to the outermost triangle, one way along an axis. -inf if there is none."""
    u, v = triangles[..., (axis + 1) % 3], triangles[..., (axis + 2) % 3]
    weights = np.roll(u, 1, 1) * np.roll(v, 2, 1) - np.roll(u, 2, 1) * np.roll(v, 1, 1)
    totals = weights.sum(axis=1)
    is_met = (totals != 0) & (weights * totals[:, None] >= 0).all(axis=1)
    along = (weights * triangles[..., axis]).sum(axis=1)[is_met] / totals[is_met]
    return float((sign * along).max(initial=-np.inf))
