"""Turns a drawn tile into colours, depths, classes and instances."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Record, Records
from awsim_py.jit.decorators import inlined, subroutine
from awsim_py.jit.simd import (
    LANES,
    Vector,
    bits,
    exponential,
    fused,
    greater,
    lane,
    lesser,
    load,
    lowest_bit,
    magnitude,
    splat,
    sqrt,
    store,
    store_triples,
    to_ints,
    where,
)
from awsim_py.jit.vectors import Triple, dot, minus, plus, times
from awsim_py.scene.render import surfaces as rows
from awsim_py.scene.render.atlas import FIRST_TEXEL, HEIGHT_POWER, WIDTH_POWER, Atlas, sample
from awsim_py.scene.render.lamplight import Lamplight, lamplit
from awsim_py.scene.render.shadows import Shade, sunlit
from awsim_py.scene.render.tile import HEIGHT, WIDTH, Tile
from awsim_py.scene.texture_names import Texture

_CLOUDS = int(Texture.CLOUDS)
_LAMP, _WINDOW = (1.0, 0.84, 0.6), (0.9, 0.66, 0.34)
_AIR_DEPTH_M = 250.0
"""Of the layer of haze or fog between the camera and the sky straight above."""


class Images(NamedTuple):
    """Rows are padded to whole vectors. One that has no rows is not made."""

    colour: Ints
    """(height, width, 3) BGR."""
    depth: Floats
    labels: Ints
    instances: Ints


class Scene(NamedTuple):
    lights: Records
    """One LIGHT."""
    to_world: Floats
    axis: Floats
    """(3,) float32 the optical axis in the view, along which depths are given."""
    atlas: Atlas
    shade: Shade
    lamps: Lamplight


class _Fragments(NamedTuple):
    """A vector of pixels before they are shaded."""

    x: Vector
    """Their directions, with `y`."""
    y: Vector
    depth: Vector
    """m along the view's z."""
    is_sky: Vector
    step_x: float
    """By which a direction changes from one pixel to the next, with `step_y`."""
    step_y: float


class _Pixels(NamedTuple):
    """A vector of each of `Images`."""

    colour: Vector
    depth: Vector
    labels: Vector
    instances: Vector


@subroutine
def shade_tile(tile: Tile, scene: Scene, left: int, top: int, height: int, images: Images) -> None:
    """`height` is the picture's, since an image that is not made has none."""
    frame, spread, width = tile.frames[0], -1, images.colour.shape[1]
    step_x = np.float32(1) / frame["x"]["per_step"]
    step_y = np.float32(1) / frame["y"]["per_step"]
    for row in range(min(HEIGHT, height - top)):
        for column in range(0, min(WIDTH, width - left), LANES):
            at = row * WIDTH + column
            owners, nearness = load(tile.owners, at), load(tile.nearness, at)
            is_own, is_sky, depth = nearness < np.inf, owners == 0, 1 / nearness
            if not bits(is_own):
                continue
            if bits(owners == spread) != 2**LANES - 1:
                spread = _spread(tile, owners)
            x, y = load(tile.xs, at), load(tile.ys, at)
            colour = owners
            if len(images.colour):
                colour = _colour(tile.lanes, scene, _Fragments(x, y, depth, is_sky, step_x, step_y))
            along = fused(x, scene.axis[0], fused(y, scene.axis[1], scene.axis[2]))
            depth = where(is_sky, np.inf, depth * along)
            label, instance = _row(tile.lanes, rows.LABEL), _row(tile.lanes, rows.INSTANCE)
            pixels = _Pixels(colour, depth, to_ints(label), to_ints(instance))
            if bits(~is_own):
                _store_some(images, top + row, left + column, pixels, bits(is_own))
            else:
                _store_all(images, (top + row) * width + left + column, pixels)


@inlined
def _store_all(images: Images, at: int, pixels: _Pixels) -> None:
    if len(images.colour):
        store_triples(images.colour, 3 * at, pixels.colour)
    if len(images.depth):
        store(images.depth, at, pixels.depth)
    if len(images.labels):
        store(images.labels, at, pixels.labels)
    if len(images.instances):
        store(images.instances, at, pixels.instances)


@inlined
def _store_some(images: Images, row: int, first: int, pixels: _Pixels, lanes: int) -> None:
    """Only the lanes whose bits are set. The others are another facet's."""
    while lanes:
        number = lowest_bit(lanes)
        lanes &= lanes - 1
        for channel in range(3 if len(images.colour) else 0):
            images.colour[row, first + number, channel] = lane(pixels.colour, number) >> 8 * channel
        if len(images.depth):
            images.depth[row, first + number] = lane(pixels.depth, number)
        if len(images.labels):
            images.labels[row, first + number] = lane(pixels.labels, number)
        if len(images.instances):
            images.instances[row, first + number] = lane(pixels.instances, number)


@inlined
def _spread(tile: Tile, owners: Vector) -> int:
    """Put each pixel's surface in its lane. Returns the owner if all have the same, else -1."""
    first = lane(owners, 0)
    for row in range(rows.USED_ROWS):
        store(tile.lanes, row * LANES, splat(tile.surfaces[first, row]))
    left = bits(~(owners == first))
    common = -1 if left else first
    while left:
        owner = lane(owners, lowest_bit(left))
        its = owners == owner
        for row in range(rows.USED_ROWS):
            store(
                tile.lanes,
                row * LANES,
                where(its, tile.surfaces[owner, row], _row(tile.lanes, row)),
            )
        left &= ~bits(its)
    return int(common)


@inlined
def _row(lanes: Floats, row: int) -> Vector:
    return load(lanes, row * LANES)


@inlined
def _rows(lanes: Floats, row: int) -> Triple:
    return _row(lanes, row), _row(lanes, row + 1), _row(lanes, row + 2)


@inlined
def _tinted(colour: Triple, amount: Vector) -> Triple:
    return amount * colour[0], amount * colour[1], amount * colour[2]


@inlined
def _blend(one: Triple, other: Triple, share: Vector) -> Triple:
    return plus(one, times(minus(other, one), share))


@inlined
def _product(one: Triple, other: Triple) -> Triple:
    return one[0] * other[0], one[1] * other[1], one[2] * other[2]


@inlined
def _choose(mask: Vector, one: Triple, other: Triple) -> Triple:
    return (
        where(mask, one[0], other[0]),
        where(mask, one[1], other[1]),
        where(mask, one[2], other[2]),
    )


@inlined
def _colour(lanes: Floats, scene: Scene, fragments: _Fragments) -> Vector:
    """Packed BGR."""
    x, y, depth, is_sky, step_x, _ = fragments
    light, turn = scene.lights[0], scene.to_world
    ray = (
        fused(x, turn[0, 0], fused(y, turn[0, 1], turn[0, 2])),
        fused(x, turn[1, 0], fused(y, turn[1, 1], turn[1, 2])),
        fused(x, turn[2, 0], fused(y, turn[2, 1], turn[2, 2])),
    )
    length = sqrt(dot(ray, ray))
    heading, colour, distance = times(ray, 1 / length), ray, depth * length
    if bits(~is_sky):
        colour = _surface(lanes, scene, fragments, times(ray, depth), heading)
    if bits(is_sky):
        rise = greater(heading[2], 0.01)
        colour = _choose(is_sky, _sky(scene, heading, rise, step_x), colour)
        distance = where(is_sky, _AIR_DEPTH_M / rise, distance)
    clearness = exponential(distance * -light["extinction"])
    # A lamp is far brighter than white, so it still shows after most of its light is lost.
    clearness = lesser(clearness * fused(_row(lanes, rows.GLOW), 3, 1), 1)
    red, green, blue = _blend(light["horizon"], colour, clearness)
    return _byte(blue) | _byte(green) << 8 | _byte(red) << 16


@inlined
def _byte(linear: Vector) -> Vector:
    return to_ints(fused(sqrt(lesser(greater(linear, 0), 1)), 255, 0.5))


@inlined
def _surface(
    lanes: Floats, scene: Scene, fragments: _Fragments, point: Triple, heading: Triple
) -> Triple:
    """Linear RGB. `point` is from the camera, and `heading` its unit vector, on the map's axes."""
    light, normal = scene.lights[0], _rows(lanes, rows.FACING)
    u, wide = _coordinate(lanes, rows.U, fragments)
    v, tall = _coordinate(lanes, rows.V, fragments)
    first, across, down = _rows(lanes, rows.PLACE)
    place = to_ints(first) << 2, to_ints(across), to_ints(down)
    red, green, blue, glow = sample(scene.atlas.texels, place, (u, v), (wide, tall))
    albedo = _product((red, green, blue), _rows(lanes, rows.COLOUR))
    albedo = _product(albedo, albedo)

    falling = _tinted(light["ambient"], fused(normal[2], 0.2, 0.8))
    sun = greater(dot(normal, light["to_sun"]), 0) * np.float32(light["sun"][0] > 0)
    if bits(sun > 0):
        sun *= sunlit(scene.shade, point, normal)
        falling = plus(falling, _tinted(light["sun"], sun))
    if light["darkness"] > 0:
        lamplight = lamplit(scene.lamps, point) * lesser(normal[2] + 1, 1) * light["darkness"]
        falling = plus(falling, _tinted(_LAMP, lamplight))
    colour = plus(
        _product(albedo, falling), _tinted(_WINDOW, glow * glow * (light["darkness"] / 255**2))
    )
    gloss = _row(lanes, rows.GLOSS)
    if bits(gloss > 0):
        colour = _with_reflection(colour, light, normal, heading, gloss, sun)
    return _choose(_row(lanes, rows.GLOW) > 0, albedo, colour)


@inlined
def _coordinate(lanes: Floats, row: int, fragments: _Fragments) -> tuple[Vector, Vector]:
    """A texture coordinate, and how much it changes across a pixel."""
    x, y, depth, _, step_x, step_y = fragments
    per_x, per_y, rest = _rows(lanes, row)
    value = fused(x, per_x, fused(y, per_y, rest)) * depth
    across = magnitude(per_x - value * _row(lanes, rows.SLOPE)) * step_x
    down = magnitude(per_y - value * _row(lanes, rows.SLOPE + 1)) * step_y
    return value, greater(across, down) * depth


@inlined
def _with_reflection(
    colour: Triple, light: Record, normal: Triple, heading: Triple, gloss: Vector, sun: Vector
) -> Triple:
    """Of the sky and the sun, stronger at a slant."""
    facing = dot(normal, heading)
    mirrored, slant = minus(heading, times(normal, facing * 2)), facing + 1
    sky = _blend(light["horizon"], light["zenith"], greater(mirrored[2], 0))
    sky = times(sky, lesser(greater(fused(mirrored[2], 3, 0.8), 0.3), 1))
    glint = exponential((dot(mirrored, light["to_sun"]) - 1) * 60) * sun * gloss
    share = fused(slant * slant * slant * slant, 0.7, 0.07) * gloss
    return plus(_blend(colour, sky, share), _tinted(light["glare"], glint))


@inlined
def _sky(scene: Scene, heading: Triple, rise: Vector, step: float) -> Triple:
    light, place = scene.lights[0], scene.atlas.places[_CLOUDS]
    low = (1 - rise) * (1 - rise)
    colour = _blend(light["zenith"], light["horizon"], low * low)
    reach = 0.11 / (rise + 0.12)
    footprint = reach * reach * (12 * step)
    uv = (heading[0] * reach, heading[1] * reach)
    texture = splat(place[FIRST_TEXEL]), splat(place[WIDTH_POWER]), splat(place[HEIGHT_POWER])
    red, _, _, _ = sample(scene.atlas.texels, texture, uv, (footprint, footprint))
    thickness = red * (1 / 255)
    cloud = lesser(greater((thickness + (light["cover"] - 1)) * 4, 0), 1)
    towards = dot(heading, light["to_sun"]) - 1
    glare = exponential(towards * 30) * 0.3 + exponential(towards * 9000) * 6
    return _blend(plus(colour, _tinted(light["glare"], glare)), light["cloud"], cloud * 0.9)
