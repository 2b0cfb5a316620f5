"""A picture's layers, and how a finished tile gets into them."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.jit.decorators import inlined, subroutine
from awsim_py.jit.references import by_reference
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
from awsim_py.jit.streaming import stream
from awsim_py.scene.render import surfaces
from awsim_py.scene.render.colours import blend, packed, unpacked
from awsim_py.scene.render.tile import HEIGHT, SURFACE_ROWS, WIDTH, Tile, directions

_ALL = 2**LANES - 1
_PAIRS = WIDTH // (2 * LANES)
"""Of vectors, in a tile's row."""


@by_reference
class Layers(NamedTuple):
    """(height, width), with rows padded to whole vectors. One that has no rows is not made.

    Each starts a cache line.
    """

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
    triangles: Ints
    """(down, across): it counts those that are drawn in each tile."""


@inlined
def ask_for_vectors(layers: Layers, corner: int, pair: int) -> None:
    """Two of a tile's, where not streamed. The CPU cannot foresee such short runs."""
    pixel = corner + pair // _PAIRS * layers.radiance.shape[1] + pair % _PAIRS * 2 * LANES
    if pair >= _PAIRS * HEIGHT:
        return
    for layer in (layers.radiance, layers.water):
        if len(layer):
            prefetch(layer, pixel)
            prefetch(layer, pixel + LANES)
    if len(layers.labels):
        prefetch(layers.labels, pixel)


@subroutine
def put_tile(tile: Tile, axis: Floats, left: int, top: int, earlier: int, layers: Layers) -> None:
    """`axis` is as in `Scene`. Its light is averaged with that of `earlier` samples."""
    frame, width = tile.frames[0], layers.radiance.shape[1]
    for row in range(frame["y"]["size"]):
        share = layers.shares[top + row] / np.float32(earlier + 1)
        for column in range(0, frame["x"]["size"] if share else 0, LANES):
            at, pixel = column * HEIGHT + row * LANES, (top + row) * width + left + column
            owners, nearness = load(tile.owners, at), load(tile.nearness, at)
            is_own = nearness < np.inf
            if len(layers.radiance):
                light = load(tile.radiance, at)
                if share < 1:
                    before = unpacked(load(layers.radiance, pixel))
                    light = packed(blend(before, unpacked(light), splat(share)))
                _put(layers.radiance, pixel, is_own, light)
            if len(layers.water):
                water, byte = load(tile.water, at), to_floats(load(layers.water, pixel) & 255)
                byte = fused(to_floats(water & 255) - byte, share, byte + 0.5)
                _put(layers.water, pixel, is_own, water & -256 | to_ints(byte))
            if len(layers.depth):
                x, y = directions(tile, at)
                depth = 1 / nearness * fused(x, axis[0], fused(y, axis[1], axis[2]))
                _stream(layers.depth, pixel, is_own, where(owners == 0, np.inf, depth))
            if len(layers.instances):
                _stream(layers.instances, pixel, is_own, _instances(tile.surfaces, owners))
            if len(layers.labels):
                _put_bytes(layers.labels, pixel, bits(is_own), owners >> surfaces.ROW_BITS)


@inlined
def _instances(table: Floats, owners: Vector) -> Vector:
    if not surfaces.has_any(owners, surfaces.ON_PIECE):
        return splat(0)
    return to_ints(gather(table, (owners & surfaces.ROW_MASK) * SURFACE_ROWS + surfaces.INSTANCE))


@inlined
def _put(layer: Floats, at: int, is_own: Vector, values: Vector) -> None:
    """The other lanes are another facet's."""
    if bits(is_own) != _ALL:
        values = where(is_own, values, load(layer, at))
    store(layer, at, values)


@inlined
def _stream(layer: Floats, at: int, is_own: Vector, values: Vector) -> None:
    """As `_put`, for a layer that would only crowd the world's triangles out of the cache."""
    if bits(is_own) != _ALL:
        values = where(is_own, values, load(layer, at))
    stream(layer, at, values)


@inlined
def _put_bytes(layer: Ints, at: int, lanes: int, values: Vector) -> None:
    """The lowest byte of those lanes whose bits are set."""
    if lanes == _ALL:
        store(layer, at, values)
        return
    row, first = divmod(at, layer.shape[1])
    while lanes:
        layer[row, first + lowest_bit(lanes)] = lane(values, lowest_bit(lanes))
        lanes &= lanes - 1
