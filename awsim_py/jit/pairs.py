"""A gather of neighbours, which takes half as long as two gathers."""

from typing import Any

from llvmlite import ir
from numba import types

from awsim_py.jit.internals import Call, define_function
from awsim_py.jit.simd import LANES

_I32 = ir.IntType(32)


def gather_pairs(call: Call, array: Any, indices: Any) -> Any:
    """`gather_pairs(array, indices)`: the bits of some four-byte elements, and of the next ones."""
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


define_function(
    gather_pairs,
    lambda _array, indices: types.UniTuple(indices, 2),
    gather_pairs,
    [(types.VarArg(types.Any),)],
)
