"""Stores that go past the CPU's caches, for large results that a kernel does not read again."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from awsim_py.core.arrays import Floats
from awsim_py.jit.internals import Call, define_function
from awsim_py.jit.simd import CACHE_LINE


def aligned_zeros(shape: tuple[int, ...], kind: type) -> Floats:
    return aligned_array(np.zeros, shape, kind)


def aligned_array(make: Callable[..., Any], shape: tuple[int, ...], kind: type) -> Floats:
    """What `make` gives, such as `np.empty`, but from a cache line's start: no vector straddles."""
    size = math.prod(shape) * np.dtype(kind).itemsize
    spare = make(size + CACHE_LINE, np.uint8)
    return np.ndarray(shape, kind, spare, -spare.__array_interface__["data"][0] % CACHE_LINE)


def _stream(call: Call, array: Any, index: Any, vector: Any) -> Any:
    builder = call.builder
    pointer = builder.bitcast(call.address(array, index), vector.type.as_pointer())
    hint = builder.module.add_metadata([ir.IntType(32)(1)])
    builder.store(vector, pointer, align=CACHE_LINE).set_metadata("nontemporal", hint)
    return call.nothing


def _fence(call: Call) -> Any:
    call.builder.fence("seq_cst")
    return call.nothing


stream: Callable[..., Any] = _stream
"""`stream(array, index, vector)`: as `store`, for four-byte elements that fill one cache line."""
end_streams: Callable[..., Any] = _fence
"""`end_streams()`: other threads see what was streamed only after this."""

for _function in (stream, end_streams):
    define_function(_function, lambda *_: types.none, _function, [(types.VarArg(types.Any),)])
