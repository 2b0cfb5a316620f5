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
    lane,
    load,
    lowest_bit,
    splat,
    store,
    to_floats,
    to_ints,
    where,
)
from awsim_py.scene.render import surfaces as rows
from awsim_py.scene.render.colours import blend, packed, unpacked
from awsim_py.scene.render.illumination import Fragments, Scene, received, row_of
from awsim_py.scene.render.tile import HEIGHT, WIDTH, Tile

_ALL = 2**LANES - 1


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


@subroutine
def shade_tile(tile: Tile, scene: Scene, left: int, top: int, layers: Layers) -> None:
    frame, spread, width = tile.frames[0], -1, layers.radiance.shape[1]
    step_x = np.float32(1) / frame["x"]["per_step"]
    step_y = np.float32(1) / frame["y"]["per_step"]
    for row in range(min(HEIGHT, len(layers.shares) - top)):
        share = layers.shares[top + row]
        for column in range(0, min(WIDTH, width - left) if share else 0, LANES):
            at, pixel = row * WIDTH + column, (top + row) * width + left + column
            owners, nearness = load(tile.owners, at), load(tile.nearness, at)
            is_own, is_sky, depth = nearness < np.inf, owners == 0, 1 / nearness
            if not bits(is_own):
                continue
            if bits(owners == spread) != _ALL:
                spread = _spread(tile, owners)
            x, y = load(tile.xs, at), load(tile.ys, at)
            if len(layers.depth):
                along = fused(x, scene.axis[0], fused(y, scene.axis[1], scene.axis[2]))
                _put(layers.depth, pixel, is_own, where(is_sky, np.inf, depth * along))
            if len(layers.instances):
                _put(layers.instances, pixel, is_own, to_ints(row_of(tile.lanes, rows.INSTANCE)))
            if len(layers.labels):
                labels = to_ints(row_of(tile.lanes, rows.LABEL))
                _put_bytes(layers.labels, top + row, left + column, bits(is_own), labels)
            if len(layers.radiance):
                fragments = Fragments(x, y, depth, is_sky, load(tile.openness, at), step_x, step_y)
                colour, distance, water = received(
                    tile.lanes, scene, fragments, len(layers.water) > 0
                )
                if share < 1:
                    colour = blend(unpacked(load(layers.radiance, pixel)), colour, splat(share))
                _put(layers.radiance, pixel, is_own, packed(colour))
                if len(layers.water):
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
def _put_bytes(layer: Ints, row: int, first: int, lanes: int, values: Vector) -> None:
    """Only the lanes whose bits are set."""
    if lanes == _ALL:
        store(layer, row * layer.shape[1] + first, values)
        return
    while lanes:
        layer[row, first + lowest_bit(lanes)] = lane(values, lowest_bit(lanes))
        lanes &= lanes - 1


@inlined
def _spread(tile: Tile, owners: Vector) -> int:
    """Put each pixel's surface in its lane. Returns the owner if all have the same, else -1."""
    first, last, surfaces = lane(owners, 0), lane(owners, LANES - 1), tile.surfaces
    is_first = owners == first
    for row in range(rows.USED_ROWS):
        store(tile.lanes, row * LANES, where(is_first, surfaces[first, row], surfaces[last, row]))
    left = bits(~(is_first | (owners == last)))
    while left:
        owner = lane(owners, lowest_bit(left))
        its = owners == owner
        for row in range(rows.USED_ROWS):
            store(
                tile.lanes, row * LANES, where(its, surfaces[owner, row], row_of(tile.lanes, row))
            )
        left &= ~bits(its)
    return int(first) if bits(is_first) == _ALL else -1
