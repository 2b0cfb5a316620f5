"""The light that a lens and the air scatter round the sun and lamps."""

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.jit.decorators import inlined, lean_kernel

_SHARES = (0.02, 0.022, 0.02, 0.02, 0.02, 0.025, 0.03)
"""Of the light, in halos of which each is twice as wide as the one before."""
_USUAL_ROWS = 270
"""Of cells. A smaller picture leaves out the widest halos, so that it looks alike."""


def spread_glare(cells: Floats, haze: float) -> None:
    """Turn cells of the brightest light into its glare. `haze` multiplies the wider halos."""
    count = max(round(len(_SHARES) + min(np.log2(cells.shape[1] / _USUAL_ROWS), 0)), 2)
    levels = [cells]
    for _ in range(count - 1):
        _, rows, columns = levels[-1].shape
        levels.append(np.zeros((3, (rows + 1) // 2, (columns + 1) // 2), np.float32))
        _halve(levels[-2], levels[-1])
    for number in reversed(range(count)):
        levels[number] *= _SHARES[number - count] * (haze if number > 1 else 1)
        if number + 1 < count:
            _add_doubled(levels[number + 1], levels[number])


@lean_kernel
def _halve(fine: Floats, coarse: Floats) -> None:
    """Most cells are dark, so each bright one is shared out among the four nearest."""
    for channel in range(3):
        source, target = fine[channel], coarse[channel]
        for row in range(source.shape[0]):
            near, far = target[row // 2], target[_second_nearest(row, target.shape[0])]
            for column in range(source.shape[1]):
                light = source[row, column] / 64
                if light:
                    beside = _second_nearest(column, len(near))
                    near[column // 2] += 9 * light
                    near[beside] += 3 * light
                    far[column // 2] += 3 * light
                    far[beside] += light


@lean_kernel
def _add_doubled(coarse: Floats, fine: Floats) -> None:
    most, rest = np.float32(0.75), np.float32(0.25)
    for channel in range(3):
        source = coarse[channel]
        for row in range(fine.shape[1]):
            near, far = source[row // 2], source[_second_nearest(row, source.shape[0])]
            out, last = fine[channel, row], len(near) - 1
            before = here = most * near[0] + rest * far[0]
            for column in range(len(near)):
                ahead = min(column + 1, last)
                after = most * near[ahead] + rest * far[ahead]
                out[2 * column] += most * here + rest * before
                if 2 * column + 1 < len(out):
                    out[2 * column + 1] += most * here + rest * after
                before, here = here, after


@inlined
def _second_nearest(fine: int, count: int) -> int:
    """Of `count` cells that are twice as large."""
    return min(max(fine // 2 + 2 * (fine & 1) - 1, 0), count - 1)
