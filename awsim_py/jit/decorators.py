"""The decorators that compile hot loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from awsim_py.jit.internals import NO_REFERENCE_COUNTS, use_our_cache

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with numba on first call. The result is cached on disk and runs without the GIL.

    Keep comprehensions out of one that writes to records in a loop, or numba drops the writes.
    """
    return _compiled(function)


def lean_kernel(function: Function) -> Function:
    """A kernel that makes no arrays, and so can skip counting references to those it is given."""
    return _compiled(function, **NO_REFERENCE_COUNTS)


def subroutine(function: Function) -> Function:
    """Part of the lean kernels that call it, which compiles far faster than a kernel of its own.

    Called from Python, it runs as plain Python.
    """
    return cast(Function, register_jitable(error_model="numpy", **NO_REFERENCE_COUNTS)(function))


def inlined(function: Function) -> Function:
    """A subroutine that leaves no call behind, so that vectors stay in their registers."""
    options = {"error_model": "numpy", "forceinline": True, **NO_REFERENCE_COUNTS}
    return cast(Function, register_jitable(**options)(function))


def slicing_subroutine(function: Function) -> Function:
    """A subroutine that returns part of an array. Lean code can do that only when inlined."""
    return cast(Function, numba.njit(inline="always")(function))


def _compiled(function: Function, **options: bool) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    use_our_cache(compiled)
    return cast(Function, compiled)
