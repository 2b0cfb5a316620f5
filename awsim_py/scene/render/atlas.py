"""All textures in one array, each at every halving of its width and of its height.

Halving the two apart keeps a facade's storeys sharp when it is seen at a slant. A texture of
w by h takes 2w by 2h texels: the full size at the top left, and each halving after the one before.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Ints
from awsim_py.core.cache import cached_arrays, digest_of, source_digest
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
from awsim_py.scene.textures import generate_textures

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


def load_atlas(seed: int, own: Sequence[Ints]) -> Atlas:
    """The generated textures of a world seed, followed by the user's `own`."""
    digest = digest_of(
        f"{seed} {[image.shape for image in own]}",
        *(image.tobytes() for image in own),
        source_digest(__name__),
    )
    return Atlas(
        **cached_arrays(
            "textures", digest, lambda: _build_atlas([*generate_textures(seed), *own])._asdict()
        )
    )


def _build_atlas(images: Sequence[Ints]) -> Atlas:
    """From (height, width, 4) uint8 images."""
    sheets = [
        _halvings(_halvings(image.astype(np.float32)).swapaxes(0, 1)).swapaxes(0, 1)
        for image in images
    ]
    texels = [
        np.ascontiguousarray(sheet + 0.5, np.uint8).view(np.int32).ravel() for sheet in sheets
    ]
    firsts = np.cumsum([0, *map(len, texels)])[:-1]
    powers = np.log2([image.shape[1::-1] for image in images])
    return Atlas(np.concatenate(texels), np.column_stack([firsts, powers]).astype(np.int32))


def _halvings(image: Ints) -> Ints:
    levels = [image]
    while len(levels[-1]) > 1:
        levels.append((levels[-1][::2] + levels[-1][1::2]) / 2)
    return np.concatenate([*levels, levels[-1]])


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
