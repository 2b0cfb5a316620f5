"""A sweep's random numbers. Reading them from pools is far quicker than drawing each."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.jit.decorators import inlined
from awsim_py.jit.simd import LANES, Vector, load, prefetch
from awsim_py.scene.rays.packets import AHEAD

AZIMUTH_DRAW, ELEVATION_DRAW, SPECKLE_DRAW, BLOCKAGE_DRAW, RANGE_DRAW, CLUTTER_DRAW, _DRAWS = range(
    7
)
"""The kinds of noise."""
_PLACE_BITS = 16
POOL = 2**_PLACE_BITS + LANES


class Noise(NamedTuple):
    normals: Floats
    """A float32 pool of standard normal numbers."""
    uniforms: Floats
    """One of numbers from 0 to 1."""
    key: int
    """It decides where each packet reads. Those of two sweeps differ by at least 2^24."""


@inlined
def place_in_pool(noise: Noise, draw: int, packet: int) -> int:
    """Where a packet starts to read one kind of noise. It is SplitMix64, which needs no state."""
    mixed = np.uint64(noise.key + packet * _DRAWS + draw) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return int(np.int64(mixed >> np.uint64(64 - _PLACE_BITS)))


@inlined
def normals_of(noise: Noise, draw: int, packet: int) -> Vector:
    later = place_in_pool(noise, draw, packet + AHEAD)
    prefetch(noise.normals, later)
    prefetch(noise.normals, later + LANES - 1)
    return load(noise.normals, place_in_pool(noise, draw, packet))
