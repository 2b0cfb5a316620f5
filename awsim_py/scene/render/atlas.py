"""All textures in one array, each at every halving of its width and of its height.

Halving the two apart keeps a facade's storeys sharp when it is seen at a slant. A texture of
w by h takes 2w by 2h texels: the full size at the top left, and each halving after the one before.
"""

from typing import NamedTuple

from awsim_py.core.arrays import Ints
from awsim_py.jit.decorators import inlined
from awsim_py.jit.simd import (
    Vector,
    floor,
    gather,
    greater,
    lesser,
    reinterpret,
    to_floats,
    to_ints,
)

_BLUR = 1.7
"""A texel is at least half this many pixels wide, so that fine detail cannot shimmer."""
_EVEN_BYTES = 0x00FF00FF

FIRST_TEXEL, WIDTH_POWER, HEIGHT_POWER = range(3)
"""Columns of `Atlas.places`."""


class Atlas(NamedTuple):
    texels: Ints
    """int32, with red in the lowest byte."""
    places: Ints
    """(textures, 3) int32: the first texel, and the powers of two of the width and the height."""


@inlined
def sample(
    texels: Ints,
    place: tuple[Vector, Vector, Vector],
    uv: tuple[Vector, Vector],
    footprint: tuple[Vector, Vector],
) -> tuple[Vector, Vector, Vector, Vector]:
    """Red, green, blue and alpha from 0 to 255. `footprint` is a pixel's extent in u and in v."""
    (first, width_power, height_power), (u, v), (wide, tall) = place, uv, footprint
    left, right, across = _along(u, wide, width_power)
    top, bottom, down = _along(v, tall, height_power)
    top, bottom = (top << (width_power + 1)) + first, (bottom << (width_power + 1)) + first
    a, b = gather(texels, top + left), gather(texels, top + right)
    c, d = gather(texels, bottom + left), gather(texels, bottom + right)
    red_blue = _mixed(_mixed(a, b, across), _mixed(c, d, across), down)
    green_alpha = _mixed(_mixed(a >> 8, b >> 8, across), _mixed(c >> 8, d >> 8, across), down)
    return (
        to_floats(red_blue & 255),
        to_floats(green_alpha & 255),
        to_floats(red_blue >> 16),
        to_floats(green_alpha >> 16),
    )


@inlined
def _along(at: Vector, footprint: Vector, power: Vector) -> tuple[Vector, Vector, Vector]:
    """On one axis: the two texels around a point, and the 256ths of the way to the second."""
    fitting = 127 - (reinterpret(footprint * _BLUR) >> 23 & 255)
    size = 1 << lesser(greater(fitting, 0), power)
    fixed = to_ints((greater(at - floor(at), 0) + 1) * to_floats(size << 8)) - 128
    start = (2 << power) - (size << 1)
    return start + (fixed >> 8 & size - 1), start + ((fixed >> 8) + 1 & size - 1), fixed & 255


@inlined
def _mixed(one: Vector, other: Vector, share: Vector) -> Vector:
    """Blends bytes 0 and 2 at once."""
    one, other = one & _EVEN_BYTES, other & _EVEN_BYTES
    return ((one << 8) + (other - one) * share) >> 8 & _EVEN_BYTES
