"""All textures in one array, each at every halving of its width and of its height.

Halving the two apart keeps a facade's storeys sharp when it is seen at a slant. A texture of
w by h takes 2w + SPARE by 2h texels: the full size at the top left, and each halving after the one
before. Each is followed by its own first column, so a texel's right neighbour is always the next.
"""

from typing import NamedTuple

from awsim_py.core.arrays import Floats, Ints
from awsim_py.jit.decorators import inlined
from awsim_py.jit.pairs import read_pairs
from awsim_py.jit.simd import (
    LANES,
    Vector,
    floor,
    fused,
    greater,
    lesser,
    load,
    reinterpret,
    to_floats,
    to_ints,
)
from awsim_py.jit.vectors import Triple

SPARE = 16
"""Columns, which is more than any texture has halvings."""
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
def locate(place: Triple, uv: tuple[Vector, Vector], footprint: tuple[Vector, Vector]) -> Triple:
    """The left texels above and below a point, and its 256ths across and down in bytes 0 and 1.

    `place` is a row of `Atlas.places`, and `footprint` a pixel's extent in u and in v.
    """
    (first, width_power, height_power), (u, v), (wide, tall) = place, uv, footprint
    left, _, across, halvings = _along(u, wide, width_power)
    top, bottom, down, _ = _along(v, tall, height_power)
    left, stride = left + first + halvings, (2 << width_power) + SPARE
    return top * stride + left, bottom * stride + left, across | down << 8


@inlined
def texel_at(texels: Ints, located: Floats) -> Vector:
    """The blend of the four, packed as they are. `located` has the bits of that triple as rows."""
    (a, b), (c, d) = read_pairs(texels, 0, located[0]), read_pairs(texels, 0, located[1])
    shares = reinterpret(load(located, 2 * LANES))
    across, down = shares & 255, shares >> 8
    red_blue = mixed(mixed(a, b, across), mixed(c, d, across), down)
    green_alpha = mixed(mixed(a >> 8, b >> 8, across), mixed(c >> 8, d >> 8, across), down)
    return red_blue | green_alpha << 8


@inlined
def _along(at: Vector, footprint: Vector, power: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    """On one axis: the texels around a point, the 256ths of the way between, and the halvings."""
    fitting = lesser(greater(127 - (reinterpret(footprint * _BLUR) >> 23), 0), power)
    size, whole = 1 << fitting, to_floats(256 << fitting)
    fixed = to_ints(fused(greater(at - floor(at), 0), whole, whole)) - 128
    start, texel = (2 << power) - (size << 1), fixed >> 8
    return start + (texel & size - 1), start + (texel + 1 & size - 1), fixed & 255, power - fitting


@inlined
def mixed(one: Vector, other: Vector, share: Vector) -> Vector:
    """Blends bytes 0 and 2 at once."""
    one, other = one & _EVEN_BYTES, other & _EVEN_BYTES
    return ((one << 8) + (other - one) * share) >> 8 & _EVEN_BYTES
