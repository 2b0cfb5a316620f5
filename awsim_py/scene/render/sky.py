"""The sky, as the camera sees it and as shiny things mirror it."""

from awsim_py.core.arrays import Record
from awsim_py.jit.decorators import inlined
from awsim_py.jit.simd import Vector, bits, exponential, floor, fused, greater, magnitude, splat
from awsim_py.jit.vectors import Triple, dot
from awsim_py.scene.render.atlas import FIRST_TEXEL, HEIGHT_POWER, WIDTH_POWER, Atlas
from awsim_py.scene.render.colours import added, blend, share_of, tinted
from awsim_py.scene.texture_names import Texture

_CLOUDS = int(Texture.CLOUDS)


@inlined
def mottle_place(atlas: Atlas) -> Triple:
    """That of a texture whose red has soft patches, for clouds and puddles."""
    place = atlas.places[_CLOUDS]
    return splat(place[FIRST_TEXEL]), splat(place[WIDTH_POWER]), splat(place[HEIGHT_POWER])


@inlined
def cloud_at(heading: Triple, step: float) -> Triple:
    """u, v and the footprint, along a unit vector on the map's axes. `step` is a pixel's angle."""
    reach = 0.11 / (greater(heading[2], 0.01) + 0.12)
    return heading[0] * reach, heading[1] * reach, reach * reach * (12 * step)


@inlined
def clear_sky(light: Record, rise: Vector) -> Triple:
    """`rise` is the sine of the elevation."""
    low = (1 - rise) * (1 - rise)
    return blend(light["zenith"], light["horizon"], low * low)


@inlined
def sky(light: Record, heading: Triple, mottle: Vector) -> Triple:
    """`mottle` is from 0 to 1."""
    thickness, rise = mottle + (light["cover"] - 1), greater(heading[2], 0)
    cloud = tinted(light["cloud"], 1 - share_of(thickness - 0.1) * 0.8)
    colour = blend(clear_sky(light, rise), cloud, share_of(thickness * 4) * 0.9)
    towards = dot(heading, light["to_sun"]) - 1
    if bits(towards > -0.3):
        halo = exponential(towards * 20) * 0.22 + exponential(towards * 400) * 0.7
        disc = exponential(towards * 30_000) * fused(share_of(thickness * 4), -380, 400)
        colour = added(colour, light["glare"], halo + disc)
    return colour


@inlined
def surroundings(light: Record, heading: Triple) -> Triple:
    """What a mirror shows along a unit vector: the sky, a ragged skyline, or the ground.

    They are the same everywhere, and soft enough not to sparkle on a small curved body.
    """
    x, y, rise = heading
    around = fused(y, 1.7, x)
    patches = share_of(_wave(fused(rise, 2.1, around * 0.6)) + _wave(x * 1.9 - y) - 0.9)
    colour = blend(clear_sky(light, share_of(rise)), light["cloud"], fused(patches, 0.6, 0.15))
    blocks = _wave(around * 2.9)
    roofs = fused(share_of(fused(blocks, 0.7, _wave(around * 0.8)) - 0.5), 0.24, 0.05)
    walls = tinted(light["skyline"], blocks + 0.5)
    colour = blend(colour, walls, share_of((roofs - rise) * 16))
    return blend(colour, light["bounce"], share_of(rise * -14))


@inlined
def lamps_overhead(heading: Triple) -> Vector:
    """How much lamplight a mirror shows along a unit vector: a few bright spots, and a glow."""
    spots = share_of(_wave(fused(heading[0], 1.3, heading[2])) + _wave(heading[1] * 1.3) - 1.5)
    return fused(spots * spots * share_of(heading[2] * 5), 40, 0.12)


@inlined
def _wave(at: Vector) -> Vector:
    """A triangle wave from 0 to 1, whose period is 1."""
    return magnitude(fused(at - floor(at), 2, -1))
