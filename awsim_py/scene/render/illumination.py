"""The light that a vector of pixels receives from the surfaces that they show."""

from awsim_py.core.arrays import Floats, Record
from awsim_py.jit.decorators import inlined
from awsim_py.jit.simd import (
    Vector,
    bits,
    exponential,
    fused,
    greater,
    lesser,
    magnitude,
    reinterpret,
    splat,
    to_floats,
    where,
)
from awsim_py.jit.vectors import Triple, dot, times
from awsim_py.scene.render import lookups
from awsim_py.scene.render import surfaces as rows
from awsim_py.scene.render.atlas import locate, texel_at
from awsim_py.scene.render.colours import added, blend, choose, product, share_of
from awsim_py.scene.render.lookups import Rays, Scene, point_of, row_of, rows_of
from awsim_py.scene.render.sky import clear_sky, lamps_overhead, mottle_place, sky, surroundings

PUDDLES_M = 48.0
"""Their pattern repeats after this distance."""
_AIR_DEPTH_M = 250.0
"""Of the layer of haze or fog between the camera and the sky straight above."""


@inlined
def look_through_air(lanes: Floats, light: Record, rays: Rays) -> None:
    """Fill CLEARNESS."""
    air, is_sky = row_of(lanes, lookups.DEPTH) * lookups.length_of(rays), rays.owners == 0
    if bits(is_sky):
        air = where(is_sky, _AIR_DEPTH_M / greater(row_of(lanes, lookups.HEADING + 2), 0.01), air)
    lookups.set_row(lanes, lookups.CLEARNESS, exponential(air * -light["extinction"]))


@inlined
def received(
    lanes: Floats, surface: Floats, scene: Scene, rays: Rays, openness: Vector, leaves_water: bool
) -> tuple[Triple, Vector]:
    """Linear RGB, and the share of a mirror image that has yet to be added.

    That share is 0 unless it `leaves_water`. Without that, wet paving mirrors the sky alone.
    """
    light, is_sky = scene.lights[0], rays.owners == 0
    is_finished = rows.has_any(rays.owners, rows.FINISHED)
    water = splat(0.0)
    colour = water, water, water
    if bits(~is_sky):
        colour = _surface(lanes, surface, light, openness, is_finished)
        if is_finished and bits(row_of(surface, rows.WET) > 0):
            facing = magnitude(row_of(lanes, lookups.HEADING + 2))
            water = _water(lanes, scene, rays, facing) * row_of(surface, rows.WET)
            water = water * openness * openness
            if leaves_water:
                colour = times(colour, 1 - water)
            else:
                mirrored = times(clear_sky(light, facing), 0.6)
                colour, water = blend(colour, mirrored, water), splat(0.0)
    if bits(is_sky):
        heading = rows_of(lanes, lookups.HEADING)
        colour = choose(is_sky, sky(light, heading, _channel(lanes, 0) * (1 / 255)), colour)
    clearness = row_of(lanes, lookups.CLEARNESS)
    return blend(light["horizon"], colour, clearness), water * clearness


@inlined
def _channel(lanes: Floats, byte: int) -> Vector:
    """Of the texture: red, green, blue, or how much it glows at night, from 0 to 255."""
    return to_floats(reinterpret(row_of(lanes, lookups.TEXEL)) >> 8 * byte & 255)


@inlined
def _surface(
    lanes: Floats,
    surface: Floats,
    light: Record,
    openness: Vector,
    is_finished: bool,
) -> Triple:
    texture = _channel(lanes, 0), _channel(lanes, 1), _channel(lanes, 2)
    albedo, up = product(texture, rows_of(surface, rows.COLOUR)), row_of(lanes, lookups.NORMAL + 2)
    albedo = product(albedo, albedo)
    around = blend(light["bounce"], light["ambient"], fused(up, 0.5, 0.5))
    if light["darkness"] > 0:
        lamplight = row_of(lanes, lookups.LAMPLIGHT) * share_of(fused(up, 0.5, 0.55))
        around = added(around, light["lamp"], lamplight)
    sun = row_of(lanes, lookups.SUN) * fused(openness, 0.5, 0.5)
    colour = product(albedo, added(times(around, openness), light["sun"], sun))
    if light["darkness"] > 0:
        window = _channel(lanes, 3) * (1 / 255)
        colour = added(colour, light["window"], window * window)
    if not is_finished:
        return colour
    if bits(row_of(surface, rows.GLOSS) > 0):
        colour = _with_reflection(colour, lanes, surface, light, openness)
    glow = row_of(surface, rows.GLOW)
    return choose(glow > 0, times(albedo, glow), colour)


@inlined
def _fresnel(facing: Vector, head_on: Vector, grazing: Vector) -> Vector:
    """Schlick's share of the light that is mirrored. `facing` is the cosine of incidence."""
    slant = share_of(1 - facing)
    squared = slant * slant
    return fused(squared * squared * slant, grazing - head_on, head_on)


@inlined
def _with_reflection(
    colour: Triple, lanes: Floats, surface: Floats, light: Record, openness: Vector
) -> Triple:
    normal, heading = rows_of(lanes, lookups.NORMAL), rows_of(lanes, lookups.HEADING)
    sun, gloss = share_of(row_of(lanes, lookups.SUN) * 6), row_of(surface, rows.GLOSS)
    facing = 0 - dot(normal, heading)
    mirrored = added(heading, normal, facing * 2)
    seen = surroundings(light, mirrored)
    if light["darkness"] > 0:
        lamplight = row_of(lanes, lookups.LAMPLIGHT) * lamps_overhead(mirrored)
        seen = added(seen, light["lamp"], lamplight)
    colour = blend(
        colour, times(seen, openness), _fresnel(facing, row_of(surface, rows.SHEEN), gloss)
    )
    # The duller a surface is, the wider and the weaker is the sun's highlight.
    towards, polish = lesser(dot(mirrored, light["to_sun"]) - 1, 0), gloss * gloss
    glint = exponential(towards * polish * 350) * polish * polish * 5
    return added(colour, light["glare"], fused(exponential(towards * 14), gloss * 0.1, glint) * sun)


@inlined
def _water(lanes: Floats, scene: Scene, rays: Rays, facing: Vector) -> Vector:
    """The share that wet, level paving mirrors. It is highest in puddles, and in dark hollows."""
    (x, y, _), atlas, eye = point_of(lanes, scene.to_world, rays), scene.atlas, scene.eye
    uv = (x + eye[0]) * (1 / PUDDLES_M), (y + eye[1]) * (1 / PUDDLES_M)
    footprint = row_of(lanes, lookups.DEPTH) * (rays.step_y / PUDDLES_M) / (facing + 0.02)
    lookups.keep_located(lanes, locate(mottle_place(atlas), uv, (footprint, footprint)))
    mottle = to_floats(texel_at(atlas.texels, lanes[lookups.IN_ATLAS :]) & 255)
    puddle = share_of(fused(mottle, 4 / 255, -1.7))
    hollow = share_of(fused(_channel(lanes, 1), -1 / 110, 2.75))
    share = _fresnel(facing * 0.75, splat(0.06), splat(0.95)) * fused(puddle, 0.5, 0.5)
    return share * hollow
