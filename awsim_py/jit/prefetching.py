"""A prefetch for long records, of which only a part is about to be read."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types

from awsim_py.jit.internals import Call, define_function


def offset_of(layout: np.dtype[Any], field: str) -> int:
    """In bytes from the start of a record."""
    assert layout.fields
    return layout.fields[field][1]


def _emit(call: Call, array: Any, index: Any, offset: Any) -> Any:
    call.prefetch(call.address(array, index), *call.all_as(types.intp, [offset]))
    return call.nothing


prefetch_line: Callable[..., None] = _emit
"""`prefetch_line(array, index, offset)`: the cache line that is so many bytes into an element."""

define_function(prefetch_line, lambda *_: types.none, _emit, [(types.VarArg(types.Any),)])
