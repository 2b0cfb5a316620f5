"""The light of street lamps and headlamps, as a map of the ground around the camera."""

import math
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.jit.decorators import inlined, lean_kernel
from awsim_py.jit.pairs import read_pairs
from awsim_py.jit.simd import (
    LANES,
    Vector,
    greater,
    lesser,
    load,
    ramp,
    reinterpret,
    store,
    to_floats,
    to_ints,
)
from awsim_py.jit.vectors import Triple

SIZE = 640
_TEXEL_M = 0.4
_AHEAD_M = 90.0
_POOL_M, _BEAM_M = 20.0, 45.0
_YAW = 3
"""The column of a lamp that follows its position."""
_TOPS = SIZE * SIZE
"""Where the second of `Lamplight.maps` starts."""


class Lamplight(NamedTuple):
    maps: Floats
    """(2, SIZE, SIZE): brightness, and that times how far above the camera it reaches."""
    eye: Floats
    """(2,) float32 the camera, in texels."""


class Lamplighter:
    """Positions are from the world's origin."""

    def __init__(self, street_lamps: Floats) -> None:
        self._street_lamps = np.column_stack([street_lamps, np.full(len(street_lamps), np.nan)])
        self._maps = np.zeros((2, SIZE, SIZE), np.float32)

    def unlit(self) -> Lamplight:
        return Lamplight(self._maps, np.zeros(2, np.float32))

    def shine(self, eye: Floats, forward: Floats, headlamps: Floats) -> Lamplight:
        """`headlamps` is (n, 4): a position and a yaw."""
        corner = ((eye + forward * _AHEAD_M)[:2] / _TEXEL_M).round() - SIZE / 2
        origin, half = np.array([*(corner * _TEXEL_M), eye[2], 0]), SIZE * _TEXEL_M / 2
        lamps = np.vstack([self._street_lamps, headlamps]) - origin
        self._maps.fill(0)
        _spread(lamps[np.abs(lamps[:, :2] - half).max(axis=1) < half + _BEAM_M], self._maps)
        return Lamplight(self._maps, (eye[:2] / _TEXEL_M - corner).astype(np.float32))


@lean_kernel
def _spread(lamps: Floats, maps: Floats) -> None:
    """A lamp with no yaw shines straight down."""
    for lamp in lamps:
        is_beam = not math.isnan(lamp[_YAW])
        cos, sin = (math.cos(lamp[_YAW]), math.sin(lamp[_YAW])) if is_beam else (0.0, 0.0)
        x, y = (lamp[0] + cos * _BEAM_M / 2) / _TEXEL_M, (lamp[1] + sin * _BEAM_M / 2) / _TEXEL_M
        reach = (0.7 * _BEAM_M if is_beam else _POOL_M) / _TEXEL_M
        for row in range(max(int(y - reach), 0), min(int(y + reach), SIZE)):
            for column in range(max(int(x - reach), 0) & -LANES, min(int(x + reach), SIZE), LANES):
                dx, dy = (ramp() + column) * _TEXEL_M - lamp[0], row * _TEXEL_M - lamp[1]
                if is_beam:
                    along = greater(dx * cos + dy * sin, 0)
                    aside = (dy * cos - dx * sin) / (along * 0.36 + 1)
                    cone = greater(1 - aside * aside, 0)
                    fade = greater(1 - along * (1 / _BEAM_M), 0)
                    light = cone * cone * fade * fade * lesser(along * 0.25, 1.1)
                    top = along * 0.02 + (lamp[2] - 0.3)
                else:
                    squared = dx * dx + dy * dy
                    fade = greater(1 - squared * _POOL_M**-2, 0)
                    light, top = fade * fade * 0.7 / (1 + squared * 0.022), dx * 0 + (lamp[2] - 1)
                at = row * SIZE + column
                store(maps, at, load(maps, at) + light)
                store(maps, _TOPS + at, load(maps, _TOPS + at) + light * top)


@inlined
def locate_lamplight(light: Lamplight, point: Triple, out: Floats) -> None:
    """For points measured from the camera along the map's axes. It fills five rows of LANES."""
    x, y = point[0] * (1 / _TEXEL_M) + light.eye[0], point[1] * (1 / _TEXEL_M) + light.eye[1]
    inside = greater(lesser(lesser(lesser(x, y), SIZE - greater(x, y)) * 0.025, 1), 0)
    x, y = lesser(greater(x, 0), SIZE - 2), lesser(greater(y, 0), SIZE - 2)
    column, row = to_ints(x), to_ints(y)
    store(out, 0, reinterpret(row * SIZE + column))
    store(out, LANES, x - to_floats(column))
    store(out, 2 * LANES, y - to_floats(row))
    store(out, 3 * LANES, point[2])
    store(out, 4 * LANES, inside)


@inlined
def lamplit(maps: Floats, located: Floats) -> Vector:
    """The brightness at those points."""
    at, across, down = located[0], load(located, LANES), load(located, 2 * LANES)
    first, upper = _between(read_pairs(maps, 0, at), across)
    _, lower = _between(read_pairs(maps, SIZE, at), across)
    top = reinterpret(read_pairs(maps, _TOPS, at)[0]) / (first + 1e-9)
    reaches = greater(lesser(1 - (load(located, 3 * LANES) - top) * 0.45, 1), 0)
    return (upper + down * (lower - upper)) * reaches * load(located, 4 * LANES)


@inlined
def _between(pair: tuple[Vector, Vector], across: Vector) -> tuple[Vector, Vector]:
    """A texel, and the value part of the way to the next."""
    first = reinterpret(pair[0])
    return first, first + across * (reinterpret(pair[1]) - first)
