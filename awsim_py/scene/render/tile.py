"""A tile: the few pixels that are worked on at once, which stay in the CPU's cache.

It is stored as upright *strips*, each one vector wide, so a vector's neighbour below is the next.
"""

import math
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Bools, Floats, Ints, Record, Records
from awsim_py.jit.decorators import inlined, subroutine
from awsim_py.jit.references import by_reference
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
from awsim_py.jit.streaming import aligned_zeros
from awsim_py.jit.vectors import Triple, dot, minus, plus, times
from awsim_py.scene.rays.tree import DEEPEST

WIDTH, HEIGHT = 128, 64
"""The rasteriser has a lane for each strip, and the shader a bit of an int64 for each row."""
STRIP = HEIGHT * LANES
SET_UP_ROWS, SURFACE_ROWS, LANE_ROWS = 20, 32, 23
BATCH = 8
"""Vectors that are shaded together."""
MOST_DRAWN = 8 * WIDTH * HEIGHT

_STAGGER = STRIP // 4
"""Between the planes, or a pixel's values would compete for the same few lines of the cache."""

_Range = tuple[float, float]

_AXIS = [
    ("low", "f4"),  # the range of the tile's directions
    ("high", "f4"),
    # A direction d lies from pixel (d - most) · per_step to (d - least) · per_step.
    ("per_step", "f4"),
    ("step", "f4"),  # its inverse
    ("least", "f4"),
    ("most", "f4"),
    ("size", "i4"),  # the pixels that are in the picture
    ("mask", "i4"),  # the bits of a vector's place on which its directions depend
]
FRAME = np.dtype(
    [
        ("x", _AXIS),
        ("y", _AXIS),
        ("nearest", "f4"),
        ("furthest", "f4"),
        ("drawn", "i4"),
        ("is_flat", "?"),
        ("is_occluded", "?"),  # whether `Tile.openness` counts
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


@by_reference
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


@by_reference
class Tile(NamedTuple):
    frames: Records
    """One FRAME."""
    xs: Floats
    """(WIDTH · HEIGHT,), as are the next six. `directions` reads this and the next."""
    ys: Floats
    nearness: Floats
    """It is infinite at a pixel that is left to another facet."""
    openness: Floats
    """The share of the light from all around that reaches what a pixel shows."""
    owners: Ints
    """Each is what `surfaces.owner_of` gives, or 0 for the sky."""
    radiance: Ints
    """As in `Layers`, with the next."""
    water: Ints
    surfaces: Floats
    """(MOST_DRAWN, SURFACE_ROWS): how to shade each triangle that has been drawn."""
    set_up: Floats
    """(SET_UP_ROWS, LANES) scratch."""
    queue: Ints
    """The places of the vectors that have to be shaded."""
    lanes: Floats
    """(BATCH, LANE_ROWS, LANES) scratch: what is known of each vector of a batch."""
    spread: Floats
    """(BATCH, SURFACE_ROWS, LANES) scratch: the surface of each lane, for one or more of those."""
    slots: Ints
    """(BATCH,) each one's row of `spread`."""
    stack: Ints


def new_tile(nearest: float, furthest: float, is_flat: bool) -> Tile:
    frames = np.zeros(1, FRAME)
    frames["nearest"], frames["furthest"], frames["is_flat"] = nearest, furthest, is_flat
    planes = aligned_zeros((7, WIDTH * HEIGHT + _STAGGER), np.float32)[:, : WIDTH * HEIGHT]
    nearness, radiance, owners, ys, xs, openness, water = planes
    return Tile(
        frames,
        xs,
        ys,
        nearness,
        openness,
        owners.view(np.int32),
        radiance.view(np.int32),
        water.view(np.int32),
        aligned_zeros((1 if is_flat else MOST_DRAWN, SURFACE_ROWS), np.float32),
        aligned_zeros((SET_UP_ROWS, LANES), np.float32),
        np.zeros(WIDTH * HEIGHT // LANES, np.uint32),
        aligned_zeros((BATCH, LANE_ROWS, LANES), np.float32),
        aligned_zeros((BATCH, SURFACE_ROWS, LANES), np.float32),
        np.zeros(BATCH, np.uint32),
        np.zeros(DEEPEST, np.int32),
    )


@inlined
def directions(tile: Tile, at: int) -> tuple[Vector, Vector]:
    """x and y. A pinhole's x is the same all down a strip, and its y is the same in every strip."""
    frame = tile.frames[0]
    return load(tile.xs, at & frame["x"]["mask"]), load(tile.ys, at & frame["y"]["mask"])


@subroutine
def open_tile(tile: Tile, lens: Pinhole, left: int, top: int, shift: tuple[float, float]) -> None:
    """Empty it, and aim it at the pixels from (left, top). `shift` moves each ray a little."""
    frame, x, y = tile.frames[0], left + shift[0] - lens.cx, top + shift[1] - lens.cy
    frame["drawn"], furthest = 1, splat(frame["furthest"])
    width = min((lens.width - left + LANES - 1) & -LANES, WIDTH)
    height = min(lens.height - top, HEIGHT)
    for column in range(0, width, LANES):
        store(tile.xs, column * HEIGHT, (ramp() + (x + column)) * (1 / lens.fx))
        for at in range(column * HEIGHT, column * HEIGHT + height * LANES, LANES):
            store(tile.nearness, at, furthest)
            store(tile.owners, at, splat(0))
    for row in range(height):
        store(tile.ys, row * LANES, splat((y + row) / lens.fy))
    frame["x"]["size"], frame["y"]["size"] = width, height
    frame["x"]["mask"], frame["y"]["mask"] = -STRIP, STRIP - 1
    x, y, across, down = x / lens.fx, y / lens.fy, 1 / lens.fx, 1 / lens.fy
    _set_axis(frame["x"], across, (x, x + (width - 1) * across), (x, x))
    _set_axis(frame["y"], down, (y, y + (height - 1) * down), (y, y))


@inlined
def _set_axis(axis: Record, step: float, span: _Range, strays: _Range) -> None:
    margin = 0.02 * step
    axis["low"], axis["high"] = span[0] - margin, span[1] + margin
    axis["least"], axis["most"] = strays[0] - margin, strays[1] + margin
    axis["step"], axis["per_step"] = step, 1 / step


@subroutine
def open_facet(tile: Tile, facet: Facet, left: int, top: int, shift: tuple[float, float]) -> None:
    """As `open_tile`, through any lens."""
    open_tile(tile, facet.pinhole, left, top, shift)
    if not len(facet.rays):
        return
    frame, stride = tile.frames[0], facet.faces.shape[1]
    frame["x"]["mask"] = frame["y"]["mask"] = -1
    per_column = per_row = count = splat(1e-9)
    for row in range(HEIGHT):
        for column in range(0, WIDTH, LANES):
            at, pixel = column * HEIGHT + row * LANES, (top + row) * stride + left + column
            is_own, ray = load(facet.faces, pixel) == facet.face, _ray(facet, pixel)
            across = minus(_ray(facet, pixel + 1), ray)
            down = minus(_ray(facet, pixel + stride), ray)
            ray = plus(ray, plus(times(across, splat(shift[0])), times(down, splat(shift[1]))))
            scale = where(is_own, 1 / ray[2], 0.0)
            x, y = ray[0] * scale, ray[1] * scale
            store(tile.xs, at, x)
            store(tile.ys, at, y)
            store(tile.nearness, at, where(is_own, frame["furthest"], np.float32(np.inf)))
            per_column += _stride(across, x, y) * scale
            per_row += _stride(down, x, y) * scale
            count += where(is_own, 1.0, 0.0)
    _measure(tile, frame["x"], tile.xs, total(per_column) / total(count), 0.0)
    _measure(tile, frame["y"], tile.ys, 0.0, total(per_row) / total(count))


@inlined
def total(values: Vector) -> float:
    result = 0.0
    for number in range(LANES):
        result += lane(values, number)
    return result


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
def _measure(tile: Tile, axis: Record, values: Floats, per_column: float, per_row: float) -> None:
    high = negated_low = most = negated_least = splat(-np.inf)
    for row in range(HEIGHT):
        for column in range(0, WIDTH, LANES):
            at = column * HEIGHT + row * LANES
            # `greater` passes over a NaN.
            here = where(load(tile.nearness, at) < np.inf, load(values, at), np.nan)
            stray = here - (ramp() + column) * per_column - row * per_row
            high, negated_low = greater(here, high), greater(0 - here, negated_low)
            most, negated_least = greater(stray, most), greater(0 - stray, negated_least)
    span = np.float64(-largest(negated_low)), np.float64(largest(high))
    strays = np.float64(-largest(negated_least)), np.float64(largest(most))
    _set_axis(axis, per_column + per_row, span, strays)


@inlined
def pixel_range(axis: Records, low: Vector, high: Vector) -> tuple[Vector, Vector]:
    """Real numbers between which lie the pixels whose directions are from `low` to `high`."""
    return (low - axis["most"]) * axis["per_step"], (high - axis["least"]) * axis["per_step"]


@inlined
def pixels_within(axis: Records, low: float, high: float) -> tuple[int, int]:
    """The same for one pair of directions, as a range within the tile's width or height."""
    (first, last), size = pixel_range(axis, low, high), np.float32(axis["size"])
    zero = np.float32(0)
    return math.ceil(min(max(first, zero), size)), int(min(max(last + np.float32(1), zero), size))
