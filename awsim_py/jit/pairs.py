"""A gather of neighbours, which takes half as long as two gathers."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from awsim_py.jit.internals import Call, define_function
from awsim_py.jit.simd import LANES

_I32 = ir.IntType(32)


def _emit(call: Call, array: Any, indices: Any) -> Any:
    builder, longs = call.builder, ir.VectorType(ir.IntType(64), LANES)
    every = ir.Constant(ir.VectorType(ir.IntType(1), LANES), [1] * LANES)
    arguments = call.addresses(array, indices), _I32(4), every, ir.Constant(longs, None)
    both = call.intrinsic(f"masked.gather.v{LANES}i64.v{LANES}p0", longs, *arguments)
    both = builder.bitcast(both, ir.VectorType(_I32, 2 * LANES))
    pair = ir.Constant(call.result_type, None)
    for half in range(2):
        lanes = ir.Constant(indices.type, list(range(half, 2 * LANES, 2)))
        pair = builder.insert_value(pair, builder.shuffle_vector(both, both, lanes), half)
    return pair


gather_pairs: Callable[..., Any] = _emit
"""`gather_pairs(array, indices)`: the bits of some four-byte elements, and of the next ones."""

define_function(
    gather_pairs, lambda _, indices: types.UniTuple(indices, 2), _emit, [(types.VarArg(types.Any),)]
)
