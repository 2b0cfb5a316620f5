"""A tile: the few pixels that are worked on at once, which stay in the CPU's cache."""

import math
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Bools, Floats, Ints, Records
from awsim_py.jit.decorators import inlined, subroutine
from awsim_py.jit.simd import (
    LANES,
    Vector,
    greater,
    lane,
    largest,
    load,
    ramp,
    splat,
    sqrt,
    store,
    where,
)
from awsim_py.jit.vectors import Triple, dot, minus, plus, times
from awsim_py.scene.rays.tree import DEEPEST

WIDTH, HEIGHT = 128, 64
SET_UP_ROWS, SURFACE_ROWS, LANE_ROWS = 20, 32, 49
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


class Pinhole(NamedTuple):
    """In pixels, whose centres are at whole coordinates."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float


class Facet(NamedTuple):
    """The pixels of a picture that are drawn in one view."""

    pinhole: Pinhole
    turn: Floats
    """(3, 3) float32 rows: the view's right, down and forward in the optical frame."""
    tiles: Bools
    """(down, across) the tiles in which it has pixels."""
    rays: Floats
    """(3, rows, columns) float32 in the optical frame, padded past the last tile. It is empty
    where `pinhole` says all."""
    faces: Ints
    """(rows, columns) int32. Its own pixels are those that equal `face`."""
    face: int


class Tile(NamedTuple):
    frames: Records
    """One FRAME."""
    xs: Floats
    """(HEIGHT + 1, WIDTH), as are the next four."""
    ys: Floats
    nearness: Floats
    """It is infinite at a pixel that is left to another facet."""
    openness: Floats
    """The share of the light from all around that reaches what a pixel shows."""
    owners: Ints
    """Rows of `surfaces`. Row 0 is the sky."""
    surfaces: Floats
    """(MOST_DRAWN, SURFACE_ROWS): how to shade each triangle that has been drawn."""
    set_up: Floats
    """(SET_UP_ROWS, LANES) scratch."""
    lanes: Floats
    """(WIDTH // LANES, LANE_ROWS, LANES) scratch: all about each vector of one row of pixels."""
    spread: Ints
    """(WIDTH // LANES,) the one owner whose surface each of those holds, or -1."""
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
        _aligned(pixels, np.float32),
        _aligned(pixels, np.int32),
        np.zeros((1 if is_flat else MOST_DRAWN, SURFACE_ROWS), np.float32),
        _aligned((SET_UP_ROWS, LANES), np.float32),
        _aligned((WIDTH // LANES, LANE_ROWS, LANES), np.float32),
        np.zeros(WIDTH // LANES, np.int32),
        np.zeros(DEEPEST, np.int32),
    )


def _aligned(shape: tuple[int, ...], kind: type) -> Floats:
    """Zeros of four bytes each, such that no vector straddles two cache lines."""
    spare: Floats = np.zeros(math.prod(shape) + LANES, kind)
    return spare[-spare.ctypes.data // 4 % LANES :][: math.prod(shape)].reshape(shape)


@subroutine
def open_tile(tile: Tile, lens: Pinhole, left: float, top: float) -> None:
    """Empty it, and aim it at the pixels from (left, top)."""
    frame = tile.frames[0]
    frame["drawn"] = 1
    for row in range(HEIGHT):
        for column in range(0, WIDTH, LANES):
            at = row * WIDTH + column
            store(tile.xs, at, (ramp() + (left + column - lens.cx)) * (1 / lens.fx))
            store(tile.ys, at, splat((top + row - lens.cy) / lens.fy))
            store(tile.nearness, at, splat(frame["furthest"]))
            store(tile.owners, at, splat(0))
    _measure(tile, frame["x"], tile.xs, 1 / lens.fx, 0.0, HEIGHT - 1)
    _measure(tile, frame["y"], tile.ys, 0.0, 1 / lens.fy, HEIGHT - 1)


@subroutine
def open_facet(tile: Tile, facet: Facet, left: int, top: int, shift: tuple[float, float]) -> None:
    """As `open_tile`, through any lens. `shift` moves each ray within its pixel."""
    if not len(facet.rays):
        open_tile(tile, facet.pinhole, left + shift[0], top + shift[1])
        return
    frame, stride = tile.frames[0], facet.faces.shape[1]
    frame["drawn"] = 1
    per_column = per_row = count = splat(1e-9)
    for row in range(HEIGHT):
        for column in range(0, WIDTH, LANES):
            at, pixel = row * WIDTH + column, (top + row) * stride + left + column
            is_own, ray = load(facet.faces, pixel) == facet.face, _ray(facet, pixel)
            across = minus(_ray(facet, pixel + 1), ray)
            down = minus(_ray(facet, pixel + stride), ray)
            ray = plus(ray, plus(times(across, splat(shift[0])), times(down, splat(shift[1]))))
            scale = where(is_own, 1 / ray[2], 0.0)
            x, y = ray[0] * scale, ray[1] * scale
            store(tile.xs, at, x)
            store(tile.ys, at, y)
            store(tile.nearness, at, where(is_own, frame["furthest"], np.float32(np.inf)))
            store(tile.owners, at, splat(0))
            per_column += _stride(across, x, y) * scale
            per_row += _stride(down, x, y) * scale
            count += where(is_own, 1.0, 0.0)
    _measure(tile, frame["x"], tile.xs, _total(per_column) / _total(count), 0.0, 1)
    _measure(tile, frame["y"], tile.ys, 0.0, _total(per_row) / _total(count), 1)


@inlined
def _total(values: Vector) -> float:
    total = 0.0
    for number in range(LANES):
        total += lane(values, number)
    return total


@inlined
def _ray(facet: Facet, pixel: int) -> Triple:
    """In the facet's view."""
    rays, plane = facet.rays, facet.faces.size
    ray = load(rays, pixel), load(rays, pixel + plane), load(rays, pixel + 2 * plane)
    return dot(ray, facet.turn[0]), dot(ray, facet.turn[1]), dot(ray, facet.turn[2])


@inlined
def _stride(change: Triple, x: Vector, y: Vector) -> Vector:
    """How far (x, y) moves when its ray changes a little, times the ray's z."""
    along_x, along_y = change[0] - x * change[2], change[1] - y * change[2]
    return sqrt(along_x * along_x + along_y * along_y)


@subroutine
def _measure(
    tile: Tile, axis: Records, directions: Floats, per_column: float, per_row: float, stride: int
) -> None:
    high = negated_low = most = negated_least = splat(-np.inf)
    for row in range(0, HEIGHT, stride):
        for column in range(0, WIDTH, LANES):
            at = row * WIDTH + column
            # `greater` passes over a NaN.
            here = where(load(tile.nearness, at) < np.inf, load(directions, at), np.nan)
            stray = here - (ramp() + column) * per_column - row * per_row
            high, negated_low = greater(here, high), greater(0 - here, negated_low)
            most, negated_least = greater(stray, most), greater(0 - stray, negated_least)
    margin = 0.02 * (per_column + per_row)
    axis["low"], axis["high"] = -largest(negated_low) - margin, largest(high) + margin
    axis["least"], axis["most"] = -largest(negated_least) - margin, largest(most) + margin
    axis["per_step"] = 1 / (per_column + per_row)


@inlined
def pixel_range(axis: Records, low: Vector, high: Vector) -> tuple[Vector, Vector]:
    """Real numbers between which lie the pixels whose directions are from `low` to `high`."""
    return (low - axis["most"]) * axis["per_step"], (high - axis["least"]) * axis["per_step"]


@inlined
def pixels_within(axis: Records, low: float, high: float, size: int) -> tuple[int, int]:
    """The same for one pair of directions, as a range within the tile's width or height."""
    first, last = pixel_range(axis, low, high)
    return math.ceil(min(max(first, 0), size)), int(min(max(last + 1, 0), size))
