"""Small steps that the tracer's kernels share."""

from typing import Any

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.jit.decorators import inlined
from awsim_py.jit.simd import Vector, fused, greater, largest, magnitude, where
from awsim_py.jit.vectors import Triple


@inlined
def element(array: Floats, index: int) -> Any:
    """Of a flat array, without numba's check for a negative index."""
    return array[np.uint64(index)]


@inlined
def fused_dot(a: Triple, b: Triple, more: Any) -> Vector:
    """a · b + more."""
    return fused(a[0], b[0], fused(a[1], b[1], fused(a[2], b[2], more)))


@inlined
def magnitudes(vector: Triple) -> Triple:
    return magnitude(vector[0]), magnitude(vector[1]), magnitude(vector[2])


@inlined
def smallest(values: Vector) -> Any:
    return -largest(0 - values)


@inlined
def inverse_of(values: Vector) -> Vector:
    """Finite, and of the same sign."""
    return where(values < 0, -1.0, 1.0) / greater(magnitude(values), 1e-12)
