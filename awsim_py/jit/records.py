"""Writes whole records from vectors that each hold one field of them."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from awsim_py.jit.internals import Call, define_function
from awsim_py.jit.simd import LANES


def _emit(call: Call, array: Any, index: Any, *fields: Any) -> Any:
    builder, words, ints = call.builder, len(fields), ir.VectorType(ir.IntType(32), LANES)
    halves = [
        ints([start + k // 2 + k % 2 * LANES for k in range(LANES)]) for start in (0, LANES // 2)
    ]
    vectors = [builder.bitcast(field, ints) for field in fields]
    for _ in range(words.bit_length() - 1):  # Riffled so often, they are one record after another.
        pairs = zip(vectors[: words // 2], vectors[words // 2 :], strict=True)
        vectors = [builder.shuffle_vector(*pair, half) for pair in pairs for half in halves]
    start = builder.bitcast(call.address(array, index), ints.as_pointer())
    for number, vector in enumerate(vectors):
        builder.store(vector, builder.gep(start, [ints.element(number)]), align=4)
    return call.nothing


store_records: Callable[..., Any] = _emit
"""`store_records(array, index, *fields)`: LANES consecutive records, each made of one lane of the
four-byte fields. The number of those is a power of two."""

define_function(store_records, lambda *_: types.none, _emit, [(types.VarArg(types.Any),)])
