"""A tile: the few pixels that are worked on at once, which stay in the CPU's cache."""

from typing import NamedTuple

import numpy as np

from awsim_py.arrays import Floats, Ints, Records, inlined, subroutine
from awsim_py.scene.rays.tree import DEEPEST
from awsim_py.scene.render.lens import Lens, undistorted
from awsim_py.simd import LANES, Vector, greater, largest, load, ramp, splat, store

WIDTH, HEIGHT = 128, 64
SET_UP_ROWS, SURFACE_ROWS = 20, 24
MOST_DRAWN = 8 * WIDTH * HEIGHT

_AXIS = [
    ("low", "f4"),  # the range of the tile's directions
    ("high", "f4"),
    # A direction d lies from pixel (d - most) · per_step to (d - least) · per_step.
    ("per_step", "f4"),
    ("least", "f4"),
    ("most", "f4"),
]
FRAME = np.dtype(
    [
        ("x", _AXIS),
        ("y", _AXIS),
        ("nearest", "f4"),
        ("furthest", "f4"),
        ("drawn", "i4"),
        ("is_flat", "?"),
    ],
    align=True,
)
"""A flat view is orthographic: its directions are positions, and nearness is -z. It draws no
surfaces, and serves for shadows."""


class Tile(NamedTuple):
    frames: Records
    """One FRAME."""
    xs: Floats
    """(HEIGHT + 1, WIDTH), as are the next three."""
    ys: Floats
    nearness: Floats
    owners: Ints
    """Rows of `surfaces`. Row 0 is the sky."""
    surfaces: Floats
    """(MOST_DRAWN, SURFACE_ROWS): how to shade each triangle that has been drawn."""
    set_up: Floats
    """(SET_UP_ROWS, LANES) scratch."""
    lanes: Floats
    """(SURFACE_ROWS, LANES) scratch."""
    stack: Ints


def new_tile(nearest: float, furthest: float, is_flat: bool) -> Tile:
    frames = np.zeros(1, FRAME)
    frames["nearest"], frames["furthest"], frames["is_flat"] = nearest, furthest, is_flat
    pixels = (HEIGHT + 1, WIDTH)
    return Tile(
        frames,
        _aligned(pixels, np.float32),
        _aligned(pixels, np.float32),
        _aligned(pixels, np.float32),
        _aligned(pixels, np.int32),
        np.zeros((1 if is_flat else MOST_DRAWN, SURFACE_ROWS), np.float32),
        _aligned((SET_UP_ROWS, LANES), np.float32),
        _aligned((SURFACE_ROWS, LANES), np.float32),
        np.zeros(DEEPEST, np.int32),
    )


def _aligned(shape: tuple[int, int], kind: type) -> Floats:
    """Zeros of four bytes each, such that no vector straddles two cache lines."""
    spare: Floats = np.zeros(shape[0] * shape[1] + LANES, kind)
    return spare[-spare.ctypes.data // 4 % LANES :][: shape[0] * shape[1]].reshape(shape)


@subroutine
def open_tile(tile: Tile, lens: Lens, left: float, top: float) -> None:
    """Empty it, and aim it at the pixels from (left, top)."""
    frame, is_bent = tile.frames[0], max(lens.distortion) > 0 or min(lens.distortion) < 0
    frame["drawn"] = 1
    # Pixels beyond the picture may have no direction under distortion, so they repeat its edge.
    last_x, last_y = (lens.width + 1 - lens.cx) / lens.fx, (lens.height + 1 - lens.cy) / lens.fy
    for row in range(HEIGHT):
        for column in range(0, WIDTH, LANES):
            x = (ramp() + (left + column - lens.cx)) * (1 / lens.fx)
            y = splat((top + row - lens.cy) / lens.fy)
            if is_bent:
                within_x, within_y = 0 - greater(0 - x, -last_x), 0 - greater(0 - y, -last_y)
                bent_x, bent_y = undistorted(within_x, within_y, lens.distortion)
                x, y = bent_x + (x - within_x), bent_y + (y - within_y)
            at = row * WIDTH + column
            store(tile.xs, at, x)
            store(tile.ys, at, y)
            store(tile.nearness, at, splat(frame["furthest"]))
            store(tile.owners, at, splat(0))
    stride = 1 if is_bent else HEIGHT - 1
    _measure(
        frame["x"], tile.xs, (tile.xs[0, WIDTH - 1] - tile.xs[0, 0]) / (WIDTH - 1), 0.0, stride
    )
    _measure(
        frame["y"], tile.ys, 0.0, (tile.ys[HEIGHT - 1, 0] - tile.ys[0, 0]) / (HEIGHT - 1), stride
    )


@subroutine
def _measure(
    axis: Records, directions: Floats, per_column: float, per_row: float, stride: int
) -> None:
    high = negated_low = most = negated_least = splat(-np.inf)
    for row in range(0, HEIGHT, stride):
        for column in range(0, WIDTH, LANES):
            here = load(directions, row * WIDTH + column)
            stray = here - (ramp() + column) * per_column - row * per_row
            high, negated_low = greater(high, here), greater(negated_low, 0 - here)
            most, negated_least = greater(most, stray), greater(negated_least, 0 - stray)
    margin = 0.02 * (per_column + per_row)
    axis["low"], axis["high"] = -largest(negated_low) - margin, largest(high) + margin
    axis["least"], axis["most"] = -largest(negated_least) - margin, largest(most) + margin
    axis["per_step"] = 1 / (per_column + per_row)


@inlined
def pixel_range(axis: Records, low: Vector, high: Vector) -> tuple[Vector, Vector]:
    """Real numbers between which lie the pixels whose directions are from `low` to `high`."""
    return (low - axis["most"]) * axis["per_step"], (high - axis["least"]) * axis["per_step"]
