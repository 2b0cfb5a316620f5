"""Turns a drawn tile into radiance, depths, classes and instances."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.jit.decorators import inlined, subroutine
from awsim_py.jit.simd import (
    LANES,
    Vector,
    bits,
    fused,
    gather,
    lane,
    load,
    lowest_bit,
    prefetch,
    splat,
    store,
    to_floats,
    to_ints,
    where,
)
from awsim_py.jit.vectors import dot, minus
from awsim_py.scene.render import lookups
from awsim_py.scene.render import surfaces as rows
from awsim_py.scene.render.colours import added, blend, packed, unpacked
from awsim_py.scene.render.illumination import received
from awsim_py.scene.render.lookups import Rays, Scene, row_of, set_row
from awsim_py.scene.render.tile import HEIGHT, SURFACE_ROWS, WIDTH, Tile

_ALL = 2**LANES - 1
_HALF = WIDTH // LANES // 2
_AHEAD_ROWS = 4

_Pair = tuple[int, int]


class Layers(NamedTuple):
    """(height, width), with rows padded to whole vectors. One that has no rows is not made."""

    radiance: Ints
    """int32: see `colours`."""
    water: Ints
    """int32: the distance in cm, above a byte for the share of a mirror image that it lacks."""
    depth: Floats
    labels: Ints
    instances: Ints
    shares: Floats
    """(height,) float32: how much each row's new light counts against what it has. A row with 0 is
    left out."""
    tolerance: float
    """The share by which the light of two rows may differ for the row between to be their mean."""


@subroutine
def shade_tile(tile: Tile, scene: Scene, left: int, top: int, layers: Layers) -> None:
    width = layers.radiance.shape[1]
    count = min(WIDTH, width - left) // LANES
    for vector in range(count):
        tile.spread[vector] = -1
    height, before, waiting = min(HEIGHT, len(layers.shares) - top), 0, 0
    # Each half of a row is finished a step later, when what it asked of the memory has arrived.
    for step in range(height + 1):
        row, ahead = _row_at(step, height), step + _AHEAD_ROWS
        # The last rows ask for the first ones of the next tile.
        _ask_for(layers, (top + ahead % HEIGHT) * width + left + ahead // HEIGHT * WIDTH)
        for first in range(0, count, _HALF):
            half = ((1 << _HALF) - 1) << first & (1 << count) - 1
            starts = before * WIDTH, (top + before) * width + left
            _finish(tile, scene, waiting & half, starts, layers.shares[top + before], layers)
            waiting &= ~half
            if step < height and layers.shares[top + row]:
                starts = row * WIDTH, (top + row) * width + left
                if row < step and _is_first_light(layers, top + row):
                    half = _interpolate(tile, scene, half, starts, layers)
                waiting |= _begin(tile, scene, half, starts, layers)
        before = row


@inlined
def _ask_for(layers: Layers, first: int) -> None:
    """A tile's row of each layer. The CPU cannot foresee such short runs, and would wait."""
    for pixel in range(first, first + WIDTH, LANES):
        for layer in (layers.radiance, layers.water, layers.instances):
            if pixel < layer.size:
                prefetch(layer, pixel)
        if pixel < layers.depth.size:
            prefetch(layers.depth, pixel)
        if pixel < layers.labels.size:
            prefetch(layers.labels, pixel)


@inlined
def _row_at(step: int, height: int) -> int:
    """0, 2, 1, 4, 3 and so on, so that an odd row comes after both of its neighbours."""
    if step & 1:
        return min(step + 1, height - 1)
    return max(step - 1, 0)


@inlined
def _is_first_light(layers: Layers, row: int) -> bool:
    """Do a row and its neighbours hold this render's light alone?"""
    shares = layers.shares
    return len(layers.radiance) > 0 and min(shares[row - 1], shares[row], shares[row + 1]) == 1


@inlined
def _interpolate(tile: Tile, scene: Scene, vectors: int, starts: _Pair, layers: Layers) -> int:
    """Between rows of like colours that show all its triangles, their mean serves for a row.

    `vectors` has a bit for each of a row's, and `starts` is where the row is in the tile, and in
    the picture. Returns those that are left to shade.
    """
    width, left = layers.radiance.shape[1], vectors
    while vectors:
        vector, vectors = lowest_bit(vectors), vectors & vectors - 1
        at, pixel = starts[0] + vector * LANES, starts[1] + vector * LANES
        owners = load(tile.owners, at)
        is_as_above = load(tile.owners, at - WIDTH) == owners
        is_known = is_as_above | (load(tile.owners, at + WIDTH) == owners)
        for each in (at - WIDTH, at, at + WIDTH):
            is_known &= load(tile.nearness, each) < np.inf
        if bits(is_known) != _ALL:
            continue
        upper = unpacked(load(layers.radiance, pixel - width))
        change = minus(unpacked(load(layers.radiance, pixel + width)), upper)
        mean = added(upper, change, splat(0.5))
        if bits(dot(change, change) > dot(mean, mean) * (layers.tolerance * layers.tolerance)):
            continue
        left &= ~(1 << vector)
        store(layers.radiance, pixel, packed(mean))
        if len(layers.depth):
            store(layers.depth, pixel, _depths(tile, scene, at))
        for layer in (layers.water, layers.instances):
            if len(layer):
                above, below = load(layer, pixel - width), load(layer, pixel + width)
                store(layer, pixel, where(is_as_above, above, below))
        if len(layers.labels):
            labels = gather(tile.surfaces, owners * SURFACE_ROWS + rows.LABEL)
            store(layers.labels, pixel, to_ints(labels))
    return left


@inlined
def _begin(tile: Tile, scene: Scene, vectors: int, starts: _Pair, layers: Layers) -> int:
    """Returns those of the vectors that have to be finished."""
    (at, pixel), left = starts, vectors
    while left:
        vector, left = lowest_bit(left), left & left - 1
        _identify(tile, scene, vector, at + vector * LANES, pixel + vector * LANES, layers)
    left = vectors = vectors if len(layers.radiance) else 0
    while left:
        vector, left = lowest_bit(left), left & left - 1
        lookups.find_texels(tile.lanes[vector], scene.atlas, _rays(tile, at + vector * LANES))
        lookups.find_shadows(tile.lanes[vector], scene)
    return vectors


@inlined
def _finish(
    tile: Tile, scene: Scene, vectors: int, starts: _Pair, share: float, layers: Layers
) -> None:
    (at, pixel), left = starts, vectors
    while left:
        vector, left = lowest_bit(left), left & left - 1
        lookups.read_texels(tile.lanes[vector], scene.atlas)
        lookups.read_light(tile.lanes[vector], scene, load(tile.owners, at + vector * LANES) == 0)
    while vectors:
        vector, vectors = lowest_bit(vectors), vectors & vectors - 1
        _expose(tile, scene, vector, (at + vector * LANES, pixel + vector * LANES), share, layers)


@inlined
def _depths(tile: Tile, scene: Scene, at: int) -> Vector:
    x, y, axis = load(tile.xs, at), load(tile.ys, at), scene.axis
    depth = 1 / load(tile.nearness, at) * fused(x, axis[0], fused(y, axis[1], axis[2]))
    return where(load(tile.owners, at) == 0, np.inf, depth)


@inlined
def _rays(tile: Tile, at: int) -> Rays:
    frame, is_sky = tile.frames[0], load(tile.owners, at) == 0
    step_x, step_y = np.float32(1) / frame["x"]["per_step"], np.float32(1) / frame["y"]["per_step"]
    return Rays(load(tile.xs, at), load(tile.ys, at), is_sky, step_x, step_y)


@inlined
def _identify(tile: Tile, scene: Scene, vector: int, at: int, pixel: int, layers: Layers) -> None:
    """Fill a vector's lanes with its surfaces, and give its depths, classes and instances."""
    lanes, owners, nearness = tile.lanes[vector], load(tile.owners, at), load(tile.nearness, at)
    if bits(owners == tile.spread[vector]) != _ALL:
        tile.spread[vector] = _spread(tile.surfaces, owners, lanes)
    x, y, is_own, depth = load(tile.xs, at), load(tile.ys, at), nearness < np.inf, 1 / nearness
    if len(layers.radiance):
        set_row(lanes, lookups.DEPTH, depth)
        lookups.orient(lanes, scene.to_world, x, y)
    if len(layers.depth):
        _put(layers.depth, pixel, is_own, _depths(tile, scene, at))
    if len(layers.instances):
        _put(layers.instances, pixel, is_own, to_ints(row_of(lanes, rows.INSTANCE)))
    if len(layers.labels):
        _put_bytes(layers.labels, pixel, bits(is_own), to_ints(row_of(lanes, rows.LABEL)))


@inlined
def _expose(
    tile: Tile, scene: Scene, vector: int, places: _Pair, share: float, layers: Layers
) -> None:
    (at, pixel), has_water = places, len(layers.water) > 0
    is_own, openness = load(tile.nearness, at) < np.inf, load(tile.openness, at)
    if not bits(is_own):
        return
    colour, distance, water = received(
        tile.lanes[vector], scene, _rays(tile, at), openness, has_water
    )
    if share < 1:
        colour = blend(unpacked(load(layers.radiance, pixel)), colour, splat(share))
    _put(layers.radiance, pixel, is_own, packed(colour))
    if has_water:
        before = to_floats(load(layers.water, pixel) & 255)
        byte = to_ints(fused(water * 255 - before, share, before + 0.5))
        _put(layers.water, pixel, is_own, to_ints(distance * 100) << 8 | byte)


@inlined
def _put(layer: Floats, at: int, is_own: Vector, values: Vector) -> None:
    """The other lanes are another facet's."""
    if bits(is_own) != _ALL:
        values = where(is_own, values, load(layer, at))
    store(layer, at, values)


@inlined
def _put_bytes(layer: Ints, at: int, lanes: int, values: Vector) -> None:
    """Only the lanes whose bits are set."""
    if lanes == _ALL:
        store(layer, at, values)
        return
    row, first = divmod(at, layer.shape[1])
    while lanes:
        layer[row, first + lowest_bit(lanes)] = lane(values, lowest_bit(lanes))
        lanes &= lanes - 1


@inlined
def _spread(surfaces: Floats, owners: Vector, lanes: Floats) -> int:
    """Put each pixel's surface in its lane. Returns the owner if all have the same, else -1."""
    first, last = lane(owners, 0), lane(owners, LANES - 1)
    is_first = owners == first
    for row in range(rows.USED_ROWS):
        set_row(lanes, row, where(is_first, surfaces[first, row], surfaces[last, row]))
    left = bits(~(is_first | (owners == last)))
    while left:
        owner = lane(owners, lowest_bit(left))
        its = owners == owner
        for row in range(rows.USED_ROWS):
            set_row(lanes, row, where(its, surfaces[owner, row], row_of(lanes, row)))
        left &= ~bits(its)
    return int(first) if bits(is_first) == _ALL else -1
