"""Reads of scattered neighbours, in well under half the time that gathers take.

`indices` is an array of LANES elements that hold int32 bits. They come from memory, since taking
each out of a vector would cost more than the reads themselves.
"""

import copy
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types

from awsim_py.jit.internals import Call, define_function
from awsim_py.jit.simd import _INTS, LANES

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_ANY = [(types.VarArg(types.Any),)]


def _address(call: Call, array: Any, offset: Any, indices: Any, lane: int) -> Any:
    builder, last = call.builder, copy.copy(call)
    last.kinds = call.kinds[2], types.intp
    index = builder.load(builder.bitcast(last.address(indices, _I64(lane)), _I32.as_pointer()))
    return builder.gep(call.address(array, offset), [builder.sext(index, _I64)])


def _read(call: Call, array: Any, offset: Any, indices: Any) -> Any:
    """Each pair is read as a double, into a place from which the cheapest shuffle takes it."""
    builder, double = call.builder, ir.DoubleType()
    halves = [ir.Constant(ir.VectorType(double, LANES // 2), None)] * 2
    for lane in range(LANES):
        pointer = builder.bitcast(_address(call, array, offset, indices, lane), double.as_pointer())
        half, place = lane // 2 % 2, _I32(lane // 4 * 2 + lane % 2)
        halves[half] = builder.insert_element(halves[half], builder.load(pointer, align=4), place)
    halves = [builder.bitcast(half, ir.VectorType(ir.FloatType(), LANES)) for half in halves]
    pair, ints = ir.Constant(call.result_type, None), ir.VectorType(_I32, LANES)
    for side in range(2):
        places = [lane // 2 % 2 * LANES + lane // 4 * 4 + lane % 2 * 2 for lane in range(LANES)]
        taken = builder.shuffle_vector(*halves, ir.Constant(ints, [at + side for at in places]))
        pair = builder.insert_value(pair, builder.bitcast(taken, ints), side)
    return pair


def _ask(call: Call, array: Any, offset: Any, indices: Any) -> Any:
    for lane in range(0, LANES, 2):
        address = _address(call, array, offset, indices, lane + lane // (LANES // 2))
        call.prefetch(address, _I32(0))
    return call.nothing


read_pairs: Callable[..., Any] = _read
"""`read_pairs(array, offset, indices)`: the bits of the four-byte elements at `offset + indices`,
and of the next ones."""
prefetch_pairs: Callable[..., Any] = _ask
"""With the same arguments. Neighbouring lanes mostly share cache lines, so it asks for half."""

define_function(read_pairs, lambda *_: types.UniTuple(_INTS, 2), _read, _ANY)
define_function(prefetch_pairs, lambda *_: types.none, _ask, _ANY)
