"""Linear colours in kernels, and *radiance*: one in 32 bits, however bright it is.

Red, green and blue have nine bits each, and share an exponent of five. The word 0 is no colour at
all, and marks a pixel that has no ray.
"""

from awsim_py.core.arrays import Floats
from awsim_py.jit.decorators import inlined
from awsim_py.jit.simd import (
    Vector,
    fused,
    greater,
    lesser,
    reinterpret,
    to_floats,
    to_ints,
    where,
)
from awsim_py.jit.vectors import Triple

_BIAS = 112
"""Of the shared exponent, against that of a float32."""


@inlined
def packed(colour: Triple) -> Vector:
    red, green, blue = greater(colour[0], 0), greater(colour[1], 0), greater(colour[2], 0)
    # The margin keeps a channel from being rounded up to a tenth bit.
    power = reinterpret(greater(strongest((red, green, blue)), 2.0**-14) * 1.002) >> 23
    scale = reinterpret((127 + 135 - power) << 23)
    return (
        to_ints(fused(red, scale, 0.5))
        | to_ints(fused(green, scale, 0.5)) << 9
        | to_ints(fused(blue, scale, 0.5)) << 18
        | (power - _BIAS) << 27
    )


@inlined
def unpacked(radiance: Vector) -> Triple:
    scale = reinterpret(((radiance >> 27) + (_BIAS - 8)) << 23)
    return (
        to_floats(radiance & 511) * scale,
        to_floats(radiance >> 9 & 511) * scale,
        to_floats(radiance >> 18 & 511) * scale,
    )


@inlined
def strongest(colour: Triple) -> Vector:
    return greater(greater(colour[0], colour[1]), colour[2])


@inlined
def luminance(colour: Triple) -> Vector:
    return fused(colour[0], 0.3, fused(colour[1], 0.59, colour[2] * 0.11))


@inlined
def fused_dot(vectors: Triple, other: Triple | Floats) -> Vector:
    return fused(vectors[0], other[0], fused(vectors[1], other[1], vectors[2] * other[2]))


@inlined
def share_of(value: Vector) -> Vector:
    """Held between 0 and 1. NaN gives 0."""
    return lesser(greater(value, 0), 1)


@inlined
def tinted(colour: Triple, amount: Vector) -> Triple:
    return amount * colour[0], amount * colour[1], amount * colour[2]


@inlined
def added(colour: Triple, light: Triple, amount: Vector) -> Triple:
    return (
        fused(amount, light[0], colour[0]),
        fused(amount, light[1], colour[1]),
        fused(amount, light[2], colour[2]),
    )


@inlined
def blend(one: Triple, other: Triple, share: Vector) -> Triple:
    return added(one, (other[0] - one[0], other[1] - one[1], other[2] - one[2]), share)


@inlined
def product(one: Triple, other: Triple) -> Triple:
    return one[0] * other[0], one[1] * other[1], one[2] * other[2]


@inlined
def choose(mask: Vector, one: Triple, other: Triple) -> Triple:
    return (
        where(mask, one[0], other[0]),
        where(mask, one[1], other[1]),
        where(mask, one[2], other[2]),
    )
