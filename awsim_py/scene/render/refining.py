"""Which tiles get more samples, since their details are finer than a pixel, and where those lie."""

import numpy as np

from awsim_py.core.arrays import Bools, Ints
from awsim_py.jit.decorators import inlined
from awsim_py.scene.render.tile import HEIGHT, WIDTH, Pinhole

_SHIFTS = (0.0, 1 / 3, -1 / 3)
"""Pixels along a diagonal."""
SAMPLES = len(_SHIFTS)
_LEAST_TRIANGLES = 250
_MOST_TILES = 32
"""A busy street has fewer. It bounds the cost of a user's dense mesh, which may crowd them all."""


def crowded_tiles(triangles: Ints) -> Bools:
    """(down, across), as is `triangles`, the number that were drawn in each tile."""
    ranks = np.argsort(-triangles, axis=None, kind="stable").argsort().reshape(triangles.shape)
    return (triangles >= _LEAST_TRIANGLES) & (ranks < _MOST_TILES)


@inlined
def sample_shift(lens: Pinhole, left: int, top: int, sample: int) -> tuple[float, float]:
    """Streets run towards the picture's middle, so each tile takes the diagonal across them."""
    falls = (left + WIDTH / 2 - lens.cx) * (top + HEIGHT / 2 - lens.cy) > 0
    return _SHIFTS[sample], _SHIFTS[sample] * (-1 if falls else 1)
