"""A prefetch for long records, of which only a part is about to be read."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from awsim_py.jit.internals import Call, define_function

_I32 = ir.IntType(32)


def offset_of(layout: np.dtype[Any], field: str) -> int:
    """In bytes from the start of a record."""
    assert layout.fields
    return layout.fields[field][1]


def _emit(call: Call, array: Any, index: Any, offset: Any) -> Any:
    start = call.builder.bitcast(call.address(array, index), ir.IntType(8).as_pointer())
    byte = call.builder.gep(start, call.all_as(types.intp, [offset]))
    call.intrinsic("prefetch.p0", ir.VoidType(), byte, _I32(0), _I32(3), _I32(1))
    return call.nothing


prefetch_line: Callable[..., None] = _emit
"""`prefetch_line(array, index, offset)`: the cache line that is so many bytes into an element."""

define_function(prefetch_line, lambda *_: types.none, _emit, [(types.VarArg(types.Any),)])
