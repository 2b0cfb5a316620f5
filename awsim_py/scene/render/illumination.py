"""The light that a vector of pixels receives from the surfaces that they show."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Record, Records
from awsim_py.jit.decorators import inlined
from awsim_py.jit.simd import (
    LANES,
    Vector,
    bits,
    exponential,
    fused,
    greater,
    lesser,
    load,
    magnitude,
    splat,
    sqrt,
    to_ints,
    where,
)
from awsim_py.jit.vectors import Triple, dot, times
from awsim_py.scene.render import surfaces as rows
from awsim_py.scene.render.atlas import Atlas, sample
from awsim_py.scene.render.colours import added, blend, choose, product, share_of
from awsim_py.scene.render.lamplight import Lamplight, lamplit
from awsim_py.scene.render.shadows import Shade, sunlit
from awsim_py.scene.render.sky import clear_sky, mottle, sky, surroundings

PUDDLES_M = 48.0
"""Their pattern repeats after this distance."""
_AIR_DEPTH_M = 250.0
"""Of the layer of haze or fog between the camera and the sky straight above."""


class Scene(NamedTuple):
    lights: Records
    """One LIGHT."""
    to_world: Floats
    axis: Floats
    """(3,) float32 the optical axis in the view, along which depths are given."""
    eye: Floats
    """(3,) float32 m: the camera's place within the pattern of puddles."""
    atlas: Atlas
    shade: Shade
    lamps: Lamplight


class Fragments(NamedTuple):
    """A vector of pixels before they are shaded."""

    x: Vector
    """Their directions, with `y`."""
    y: Vector
    depth: Vector
    """m along the view's z."""
    is_sky: Vector
    openness: Vector
    """The share of the sky's and the lamps' light that no actor keeps off."""
    step_x: float
    """By which a direction changes from one pixel to the next, with `step_y`."""
    step_y: float


@inlined
def row_of(lanes: Floats, row: int) -> Vector:
    return load(lanes, row * LANES)


@inlined
def _rows(lanes: Floats, row: int) -> Triple:
    return row_of(lanes, row), row_of(lanes, row + 1), row_of(lanes, row + 2)


@inlined
def received(
    lanes: Floats, scene: Scene, fragments: Fragments, leaves_water: bool
) -> tuple[Triple, Vector, Vector]:
    """Linear RGB, the distance in m, and the share of a mirror image that has yet to be added.

    That share is 0 unless it `leaves_water`. Wet paving then mirrors the sky alone.
    """
    x, y, depth, is_sky, _, step_x, _ = fragments
    light, turn = scene.lights[0], scene.to_world
    ray = (
        fused(x, turn[0, 0], fused(y, turn[0, 1], turn[0, 2])),
        fused(x, turn[1, 0], fused(y, turn[1, 1], turn[1, 2])),
        fused(x, turn[2, 0], fused(y, turn[2, 1], turn[2, 2])),
    )
    length = sqrt(fused(x, x, fused(y, y, 1)))
    heading, colour, distance = times(ray, 1 / length), ray, depth * length
    air, water = distance, splat(0.0)
    if bits(~is_sky):
        point = times(ray, depth)
        colour, grain = _surface(lanes, scene, fragments, point, heading)
        if bits(row_of(lanes, rows.WET) > 0):
            water = _water(lanes, scene, fragments, point, heading) * grain
            if leaves_water:
                colour = times(colour, 1 - water)
            else:
                mirrored = times(clear_sky(light, magnitude(heading[2])), 0.7)
                colour, water = blend(colour, mirrored, water), splat(0.0)
    if bits(is_sky):
        rise = greater(heading[2], 0.01)
        colour = choose(is_sky, sky(light, scene.atlas, heading, rise, step_x), colour)
        air, water = where(is_sky, _AIR_DEPTH_M / rise, air), where(is_sky, 0.0, water)
    clearness = exponential(air * -light["extinction"])
    return blend(light["horizon"], colour, clearness), distance, water * clearness


@inlined
def _surface(
    lanes: Floats, scene: Scene, fragments: Fragments, point: Triple, heading: Triple
) -> tuple[Triple, Vector]:
    """Linear RGB, and how smooth its texture is there, from 0 to 1.

    `point` is from the camera, and `heading` its unit vector, on the map's axes.
    """
    light, normal = scene.lights[0], _normal(lanes, fragments)
    red, green, blue, window = _texture(lanes, scene.atlas, fragments)
    albedo = product((red, green, blue), _rows(lanes, rows.COLOUR))
    albedo = product(albedo, albedo)

    around = blend(light["bounce"], light["ambient"], fused(normal[2], 0.5, 0.5))
    lamplight = splat(0.0)
    if light["darkness"] > 0:
        lamplight = lamplit(scene.lamps, point)
        around = added(around, light["lamp"], lamplight * share_of(fused(normal[2], 0.6, 0.7)))
    falling = times(around, fragments.openness)
    sun = greater(dot(normal, light["to_sun"]), 0) * np.float32(light["sun"][0] > 0)
    if bits(sun > 0):
        sun *= sunlit(scene.shade, point, normal)
        falling = added(falling, light["sun"], sun * fused(fragments.openness, 0.5, 0.5))
    colour = added(product(albedo, falling), light["window"], window * window * 255.0**-2)
    if bits(row_of(lanes, rows.GLOSS) > 0):
        shine = share_of(sun * 6), lamplight, fragments.openness
        colour = _with_reflection(colour, lanes, light, normal, heading, shine)
    glow = row_of(lanes, rows.GLOW)
    return choose(glow > 0, times(albedo, glow), colour), share_of(fused(green, -1 / 110, 2.75))


@inlined
def _normal(lanes: Floats, fragments: Fragments) -> Triple:
    normal = _rows(lanes, rows.FACING)
    if bits(row_of(lanes, rows.SMOOTH) > 0):
        normal = added(normal, _rows(lanes, rows.FACING_X), fragments.x)
        normal = added(normal, _rows(lanes, rows.FACING_Y), fragments.y)
        normal = times(normal, 1 / sqrt(dot(normal, normal) + 1e-20))
    return normal


@inlined
def _texture(
    lanes: Floats, atlas: Atlas, fragments: Fragments
) -> tuple[Vector, Vector, Vector, Vector]:
    first, across, down = _rows(lanes, rows.PLACE)
    if not bits(first > 0):  # The first texture is the plain one.
        return splat(255.0), splat(255.0), splat(255.0), splat(0.0)
    u, wide = _coordinate(lanes, rows.U, fragments)
    v, tall = _coordinate(lanes, rows.V, fragments)
    place = to_ints(first) << 2, to_ints(across), to_ints(down)
    return sample(atlas.texels, place, (u, v), (wide, tall))


@inlined
def _coordinate(lanes: Floats, row: int, fragments: Fragments) -> tuple[Vector, Vector]:
    """A texture coordinate, and how much it changes across a pixel."""
    x, y, depth, _, _, step_x, step_y = fragments
    per_x, per_y, rest = _rows(lanes, row)
    value = fused(x, per_x, fused(y, per_y, rest)) * depth
    across = magnitude(per_x - value * row_of(lanes, rows.SLOPE)) * step_x
    down = magnitude(per_y - value * row_of(lanes, rows.SLOPE + 1)) * step_y
    return value, greater(across, down) * depth


@inlined
def _fresnel(facing: Vector, head_on: Vector, grazing: Vector) -> Vector:
    """Schlick's share of the light that is mirrored. `facing` is the cosine of incidence."""
    slant = share_of(1 - facing)
    squared = slant * slant
    return fused(squared * squared * slant, grazing - head_on, head_on)


@inlined
def _with_reflection(
    colour: Triple, lanes: Floats, light: Record, normal: Triple, heading: Triple, shine: Triple
) -> Triple:
    """`shine` is the share of the sun that reaches it, the lamplight, and the openness."""
    (sun, lamplight, openness), gloss = shine, row_of(lanes, rows.GLOSS)
    facing = 0 - dot(normal, heading)
    mirrored = added(heading, normal, facing * 2)
    overhead = share_of(fused(mirrored[2], 3, -1))
    seen = added(surroundings(light, mirrored), light["lamp"], lamplight * (overhead + 0.15))
    colour = blend(
        colour, times(seen, openness), _fresnel(facing, row_of(lanes, rows.SHEEN), gloss)
    )
    # The duller a surface is, the wider and the weaker is the sun's highlight.
    towards, polish = lesser(dot(mirrored, light["to_sun"]) - 1, 0), gloss * gloss
    glint = exponential(towards * polish * 350) * polish * polish * 5
    return added(colour, light["glare"], fused(exponential(towards * 14), gloss * 0.1, glint) * sun)


@inlined
def _water(
    lanes: Floats, scene: Scene, fragments: Fragments, point: Triple, heading: Triple
) -> Vector:
    """The share that wet, level paving mirrors. It is highest in puddles."""
    uv = (point[0] + scene.eye[0]) * (1 / PUDDLES_M), (point[1] + scene.eye[1]) * (1 / PUDDLES_M)
    facing = magnitude(heading[2])
    footprint = fragments.depth * (fragments.step_y / PUDDLES_M) / (facing + 0.02)
    puddle = share_of(fused(mottle(scene.atlas, uv, footprint), 4, -1.7))
    share = _fresnel(facing * 0.75, splat(0.06), splat(0.95)) * fused(puddle, 0.5, 0.5)
    return share * row_of(lanes, rows.WET) * fragments.openness * fragments.openness
