"""An unsharp mask, as a camera's image processor applies last: p + amount · (p - blurred p)."""

import numpy as np

from awsim_py.core.arrays import Ints
from awsim_py.jit.decorators import inlined, kernel

_REACH = 3
"""Pixels. The blur has the binomial weights 1 6 15 20 15 6 1 each way, so its sigma is 1.2."""
_ROWS = 2 * _REACH + 1


@kernel
def sharpen(colour: Ints, width: int, amount: float) -> None:
    """In place, for the first `width` columns of (height, padded width, 3) uint8."""
    height, count = len(colour), 3 * width
    rows = colour.reshape(height, -1)
    padded = np.empty(count + 6 * _REACH, np.uint16)
    # Row r, blurred along itself, is kept at r modulo _ROWS while rows near it need it.
    ring = np.empty((_ROWS, count), np.uint16)
    own, others = np.float32(1 + amount), np.float32(amount / 64**2)
    for row in range(-2 * _REACH, height):
        coming = row + _REACH
        _blur_along(rows[min(max(coming, 0), height - 1)], padded, ring[coming % _ROWS])
        if row < 0:
            continue
        out, middle = rows[row], ring[row % _ROWS]
        a, b, c = ring[(row - 3) % _ROWS], ring[(row - 2) % _ROWS], ring[(row - 1) % _ROWS]
        e, f, g = ring[(row + 1) % _ROWS], ring[(row + 2) % _ROWS], ring[(row + 3) % _ROWS]
        for at in range(count):
            total = _weighted(a[at] + g[at], b[at] + f[at], c[at] + e[at], middle[at])
            blurred = np.float32(np.int32(total))
            level = np.int32(own * np.float32(out[at]) - others * blurred + np.float32(0.5))
            out[at] = min(max(level, np.int32(0)), np.int32(255))


@inlined
def _blur_along(row: Ints, padded: Ints, out: Ints) -> None:
    """The pixels at its ends are repeated beyond them."""
    count, edge = len(out), 3 * _REACH
    for at in range(count):
        padded[at + edge] = row[at]
    for at in range(edge):
        padded[at], padded[edge + count + at] = row[at % 3], row[count - 3 + at % 3]
    for at in range(count):
        out[at] = _weighted(
            padded[at] + padded[at + 18],
            padded[at + 3] + padded[at + 15],
            padded[at + 6] + padded[at + 12],
            padded[at + 9],
        )


@inlined
def _weighted(far: int, nearer: int, nearest: int, own: int) -> int:
    return far + 6 * nearer + 15 * nearest + 20 * own
