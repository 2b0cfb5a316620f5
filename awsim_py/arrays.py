"""Array types, and the decorator that compiles hot loops."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from awsim_py.kernel_cache import KernelCache

# The names tell the reader what an array holds. NumPy's stubs follow element types differently
# in each release that we support, so the type checker is told only that these are arrays.
Floats = NDArray[Any]
Ints = NDArray[Any]
Bools = NDArray[Any]
Records = NDArray[Any]
"""A structured array; its dtype is named where it is used."""
Record = Any
"""One row of a structured array. Writing to its fields writes to the array."""

Function = TypeVar("Function", bound=Callable[..., Any])


def finite_rows(table: Floats) -> Bools:
    return np.asarray(np.isfinite(table).all(axis=1))


def joined_records(parts: Iterable[Records], layout: np.dtype[Any]) -> Records:
    """As bytes, since `np.concatenate` compares the layouts of its parts field by field."""
    return np.frombuffer(bytearray().join(part.tobytes() for part in parts), layout)


def kernel(function: Function) -> Function:
    """Compile with numba on first call. The result is cached on disk and runs without the GIL.

    Keep comprehensions out of one that writes to records in a loop, or numba drops the writes.
    """
    return _compiled(function)


def lean_kernel(function: Function) -> Function:
    """A kernel that makes no arrays, and so can skip counting references to those it is given."""
    return _compiled(function, _nrt=False)


def subroutine(function: Function) -> Function:
    """Part of the lean kernels that call it, which compiles far faster than a kernel of its own.

    Called from Python, it runs as plain Python.
    """
    return cast(Function, register_jitable(_nrt=False, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """A subroutine that leaves no call behind, so that vectors stay in their registers."""
    options = {"_nrt": False, "error_model": "numpy", "forceinline": True}
    return cast(Function, register_jitable(**options)(function))


def slicing_subroutine(function: Function) -> Function:
    """A subroutine that returns part of an array. Lean code can do that only when inlined."""
    return cast(Function, numba.njit(inline="always")(function))


def _compiled(function: Function, **options: bool) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    compiled._cache = KernelCache(function)  # as `cache=True` does, with a cache of our own
    return cast(Function, compiled)
