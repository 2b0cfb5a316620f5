"""Writes whole records from vectors that each hold one field of them."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from awsim_py.jit.internals import Call, define_function
from awsim_py.jit.simd import LANES

_I32 = ir.IntType(32)


def _emit(call: Call, array: Any, indices: Any, *fields: Any) -> Any:
    builder, words, half = call.builder, len(fields), LANES // 2

    def shuffled(one: Any, other: Any, lanes: list[int]) -> Any:
        return builder.shuffle_vector(one, other, ir.VectorType(_I32, len(lanes))(lanes))

    vectors = [builder.bitcast(field, indices.type) for field in fields]
    for _ in range(words.bit_length() - 1):  # Riffled so often, they are one record after another.
        vectors = [
            shuffled(one, other, [start + k // 2 + k % 2 * LANES for k in range(LANES)])
            for one, other in zip(vectors[: words // 2], vectors[words // 2 :], strict=True)
            for start in (0, half)
        ]
    addresses = call.addresses(array, indices)
    for lane in range(LANES):
        number, start = divmod(lane * words, LANES)
        record = shuffled(vectors[number], vectors[number], list(range(start, start + words)))
        address = builder.extract_element(addresses, _I32(lane))
        builder.store(record, builder.bitcast(address, record.type.as_pointer()), align=4)
    return call.nothing


scatter_records: Callable[..., Any] = _emit
"""`scatter_records(array, indices, *fields)`: each lane's 2, 4, 8 or 16 four-byte fields become
one record of the array. Of lanes with the same index, the last stays."""

define_function(scatter_records, lambda *_: types.none, _emit, [(types.VarArg(types.Any),)])
