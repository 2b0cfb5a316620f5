"""Gives each pixel of a drawn tile its light."""

import numpy as np

from awsim_py.core.arrays import Floats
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
    to_ints,
    where,
)
from awsim_py.jit.vectors import minus
from awsim_py.scene.render import lookups
from awsim_py.scene.render import surfaces as rows
from awsim_py.scene.render.colours import added, fused_dot, packed, unpacked
from awsim_py.scene.render.illumination import look_through_air, received
from awsim_py.scene.render.layers import Layers, ask_for_vectors
from awsim_py.scene.render.lookups import Rays, Scene, row_of, set_row
from awsim_py.scene.render.tile import BATCH, HEIGHT, Tile, directions

_ALL = 2**LANES - 1


@subroutine
def shade_tile(tile: Tile, scene: Scene, left: int, top: int, layers: Layers) -> None:
    """Fill its `radiance`, and its `water` if the layers have that, in the rows that they want."""
    frame, shares, count = tile.frames[0], layers.shares[top:], 0
    height, corner = frame["y"]["size"], top * layers.radiance.shape[1] + left
    for column in range(0, frame["x"]["size"], LANES):
        # The even rows come first, with the last one.
        for even in range(0, height + 1, 2):
            row = min(even, height - 1)
            if shares[row]:
                tile.queue[count], count = column * HEIGHT + row * LANES, count + 1
    for is_first in (True, False):
        _shade(tile, scene, count, layers, corner if is_first else -1)
        if is_first:
            count = _interpolate(tile, shares, layers.tolerance, len(layers.water) > 0)


@inlined
def _interpolate(tile: Tile, shares: Floats, tolerance: float, has_water: bool) -> int:
    """Between rows of like colours that show all its triangles, their mean serves for an odd row.

    Queues the vectors that are left to shade, and returns how many there are.
    """
    frame, count, wanted, may_blend = tile.frames[0], 0, 0, 0
    odd_rows = range(1, frame["y"]["size"] - 1, 2)
    for row in odd_rows:
        wanted |= int(shares[row] > 0) << row
        # All three rows have to hold this render's light alone.
        may_blend |= int(min(shares[row - 1], shares[row], shares[row + 1]) == 1) << row
    for column in range(0, frame["x"]["size"], LANES):
        lower = unpacked(load(tile.radiance, column * HEIGHT))
        for row in odd_rows:
            at = column * HEIGHT + row * LANES
            owners = load(tile.owners, at)
            is_as_above = load(tile.owners, at - LANES) == owners
            is_known = is_as_above | (load(tile.owners, at + LANES) == owners)
            if frame["x"]["mask"] == -1:
                for each in (at - LANES, at, at + LANES):
                    is_known &= load(tile.nearness, each) < np.inf
            upper, lower = lower, unpacked(load(tile.radiance, at + LANES))
            change = minus(lower, upper)
            mean = added(upper, change, splat(0.5))
            differs = fused_dot(change, change) > fused_dot(mean, mean) * (tolerance * tolerance)
            # Storing it in any case is quicker than a branch that cannot be foreseen.
            store(tile.radiance, at, packed(mean))
            if has_water:
                above, below = load(tile.water, at - LANES), load(tile.water, at + LANES)
                store(tile.water, at, where(is_as_above, above, below))
            serves = int(bits(is_known & ~differs) == _ALL) & may_blend >> row
            tile.queue[count] = at
            count += wanted >> row & 1 & ~serves
    return count


@inlined
def _shade(tile: Tile, scene: Scene, count: int, layers: Layers, corner: int) -> None:
    """The first `count` of the queue. Meanwhile it asks for the layers at `corner`, unless -1."""
    light, texels, maps, lanes = scene.lights[0], scene.atlas.texels, scene.shade.maps, tile.lanes
    known, slot, has_water = splat(-1), 0, len(layers.water) > 0
    for first in range(0, count, BATCH):
        queue, size = tile.queue[first:], min(BATCH, count - first)
        textured = sunny = lit = 0
        for number in range(size):
            owners = load(tile.owners, queue[number])
            if bits(owners == known) != _ALL:
                known, slot = owners, (slot + 1) % BATCH
                _spread(tile.surfaces, owners, tile.spread[slot])
            tile.slots[number] = slot
        for number in range(size):
            own, rays = lanes[number], _rays(tile, queue[number])
            set_row(own, lookups.DEPTH, 1 / load(tile.nearness, queue[number]))
            surface = tile.spread[tile.slots[number]]
            textured |= (
                lookups.find_texels(own, surface, scene.atlas, scene.to_world, rays) << number
            )
        for number in range(size):
            own, rays = lanes[number], _rays(tile, queue[number])
            if textured >> number & 1:
                lookups.ask_for_texels(own, texels)
            normal = lookups.orient(own, tile.spread[tile.slots[number]], rays)
            sunny |= lookups.find_shadows(own, scene, rays, normal) << number
            if light["darkness"] > 0 and bits(rays.owners > 0):
                lookups.find_lamplight(own, scene.lamps, scene.to_world, rays)
                lit |= 1 << number
        for number in range(size):
            if sunny >> number & 1:
                lookups.ask_for_shadows(lanes[number], maps)
            look_through_air(lanes[number], light, _rays(tile, queue[number]))
        for number in range(size):
            if textured >> number & 1:
                lookups.read_texels(lanes[number], texels)
        for number in range(size):
            if sunny >> number & 1:
                lookups.read_shadows(lanes[number], maps)
            if lit >> number & 1:
                lookups.read_lamplight(lanes[number], scene.lamps.maps)
        for number in range(size):
            if corner >= 0:
                ask_for_vectors(layers, corner, first + number)
            at, surface, openness = queue[number], tile.spread[tile.slots[number]], splat(1.0)
            if tile.frames[0]["is_occluded"]:
                openness = load(tile.openness, at)
            own, rays = lanes[number], _rays(tile, at)
            colour, water = received(own, surface, scene, rays, openness, has_water)
            store(tile.radiance, at, packed(colour))
            if has_water:
                centimetres = to_ints(row_of(own, lookups.DEPTH) * lookups.length_of(rays) * 100)
                store(tile.water, at, centimetres << 8 | to_ints(fused(water, 255, 0.5)))


@inlined
def _rays(tile: Tile, at: int) -> Rays:
    frame, (x, y) = tile.frames[0], directions(tile, at)
    return Rays(x, y, load(tile.owners, at), frame["x"]["step"], frame["y"]["step"])


@inlined
def _spread(surfaces: Floats, owners: Vector, out: Floats) -> None:
    """Put each pixel's surface in its lane, as far as any of them needs it."""
    numbers = owners & rows.ROW_MASK
    if rows.has_any(owners, rows.SMOOTH):
        _spread_rows(surfaces, numbers, out, 0, rows.GLOW)
    else:
        _spread_rows(surfaces, numbers, out, 0, rows.FACING_X)
    if rows.has_any(owners, rows.FINISHED):
        _spread_rows(surfaces, numbers, out, rows.GLOW, rows.INSTANCE)


@inlined
def _spread_rows(surfaces: Floats, numbers: Vector, out: Floats, start: int, end: int) -> None:
    first, last = lane(numbers, 0), lane(numbers, LANES - 1)
    is_first, one, other = numbers == first, surfaces[first], surfaces[last]
    for row in range(start, end):
        set_row(out, row, where(is_first, one[row], other[row]))
    left = bits(~(is_first | (numbers == last)))
    while left:
        number = lane(numbers, lowest_bit(left))
        its, surface = numbers == number, surfaces[number]
        for row in range(start, end):
            set_row(out, row, where(its, surface[row], row_of(out, row)))
        left &= ~bits(its)
