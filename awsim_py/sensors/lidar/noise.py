"""A sweep's random numbers. Reading them from pools is far quicker than drawing each."""

from typing import NamedTuple

from awsim_py.core.arrays import Floats, Ints

AZIMUTH_DRAW, ELEVATION_DRAW, SPECKLE_DRAW, BLOCKAGE_DRAW, RANGE_DRAW, CLUTTER_DRAW = range(6)
"""Rows of `Noise.draws`."""
DRAWS = 6


class Noise(NamedTuple):
    normals: Floats
    """A float32 pool of standard normal numbers."""
    uniforms: Floats
    """One of numbers from 0 to 1."""
    draws: Ints
    """(DRAWS, packets) where in its pool each packet starts to read each kind of noise."""
