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
def received(
    lanes: Floats, scene: Scene, rays: Rays, openness: Vector, leaves_water: bool
) -> tuple[Triple, Vector, Vector]:
    """Linear RGB, the distance in m, and the share of a mirror image that has yet to be added.

    That share is 0 unless it `leaves_water`. Without that, wet paving mirrors the sky alone.
    """
    light, heading, is_sky = scene.lights[0], rows_of(lanes, lookups.HEADING), rays.is_sky
    distance = row_of(lanes, lookups.DEPTH) * row_of(lanes, lookups.LENGTH)
    colour, air, water = heading, distance, splat(0.0)
    if bits(~is_sky):
        colour = _surface(lanes, light, openness)
        if bits(row_of(lanes, rows.WET) > 0):
            water = _water(lanes, scene, rays.step_y) * openness * openness
            if leaves_water:
                colour = times(colour, 1 - water)
            else:
                mirrored = times(clear_sky(light, magnitude(heading[2])), 0.6)
                colour, water = blend(colour, mirrored, water), splat(0.0)
    if bits(is_sky):
        colour = choose(is_sky, sky(light, heading, _channel(lanes, 0) * (1 / 255)), colour)
        air = where(is_sky, _AIR_DEPTH_M / greater(heading[2], 0.01), air)
    clearness = exponential(air * -light["extinction"])
    return blend(light["horizon"], colour, clearness), distance, water * clearness


@inlined
def _channel(lanes: Floats, byte: int) -> Vector:
    """Of the texture: red, green, blue, or how much it glows at night, from 0 to 255."""
    return to_floats(reinterpret(row_of(lanes, lookups.TEXEL)) >> 8 * byte & 255)


@inlined
def _surface(lanes: Floats, light: Record, openness: Vector) -> Triple:
    texture = _channel(lanes, 0), _channel(lanes, 1), _channel(lanes, 2)
    albedo, up = product(texture, rows_of(lanes, rows.COLOUR)), row_of(lanes, lookups.NORMAL + 2)
    albedo = product(albedo, albedo)
    around = blend(light["bounce"], light["ambient"], fused(up, 0.5, 0.5))
    lamplight = row_of(lanes, lookups.LAMPLIGHT) * share_of(fused(up, 0.5, 0.55))
    falling = times(added(around, light["lamp"], lamplight), openness)
    falling = added(falling, light["sun"], row_of(lanes, lookups.SUN) * fused(openness, 0.5, 0.5))
    window = _channel(lanes, 3) * (1 / 255)
    colour = added(product(albedo, falling), light["window"], window * window)
    if bits(row_of(lanes, rows.GLOSS) > 0):
        colour = _with_reflection(colour, lanes, light, openness)
    glow = row_of(lanes, rows.GLOW)
    return choose(glow > 0, times(albedo, glow), colour)


@inlined
def _fresnel(facing: Vector, head_on: Vector, grazing: Vector) -> Vector:
    """Schlick's share of the light that is mirrored. `facing` is the cosine of incidence."""
    slant = share_of(1 - facing)
    squared = slant * slant
    return fused(squared * squared * slant, grazing - head_on, head_on)


@inlined
def _with_reflection(colour: Triple, lanes: Floats, light: Record, openness: Vector) -> Triple:
    normal, heading = rows_of(lanes, lookups.NORMAL), rows_of(lanes, lookups.HEADING)
    sun, lamplight = share_of(row_of(lanes, lookups.SUN) * 6), row_of(lanes, lookups.LAMPLIGHT)
    gloss = row_of(lanes, rows.GLOSS)
    facing = 0 - dot(normal, heading)
    mirrored = added(heading, normal, facing * 2)
    seen = added(surroundings(light, mirrored), light["lamp"], lamplight * lamps_overhead(mirrored))
    colour = blend(
        colour, times(seen, openness), _fresnel(facing, row_of(lanes, rows.SHEEN), gloss)
    )
    # The duller a surface is, the wider and the weaker is the sun's highlight.
    towards, polish = lesser(dot(mirrored, light["to_sun"]) - 1, 0), gloss * gloss
    glint = exponential(towards * polish * 350) * polish * polish * 5
    return added(colour, light["glare"], fused(exponential(towards * 14), gloss * 0.1, glint) * sun)


@inlined
def _water(lanes: Floats, scene: Scene, step: float) -> Vector:
    """The share that wet, level paving mirrors. It is highest in puddles, and in dark hollows."""
    (x, y, _), facing = point_of(lanes), magnitude(row_of(lanes, lookups.HEADING + 2))
    uv = (x + scene.eye[0]) * (1 / PUDDLES_M), (y + scene.eye[1]) * (1 / PUDDLES_M)
    footprint = row_of(lanes, lookups.DEPTH) * (step / PUDDLES_M) / (facing + 0.02)
    located = locate(mottle_place(scene.atlas), uv, (footprint, footprint))
    puddle = share_of(fused(to_floats(texel_at(scene.atlas.texels, located) & 255), 4 / 255, -1.7))
    hollow = share_of(fused(_channel(lanes, 1), -1 / 110, 2.75))
    share = _fresnel(facing * 0.75, splat(0.06), splat(0.95)) * fused(puddle, 0.5, 0.5)
    return share * hollow * row_of(lanes, rows.WET)
