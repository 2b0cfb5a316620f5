"""Vectors of 16 lanes for kernels, since numba does not vectorise loops that branch or gather.

A vector holds float32, int32 or truth values. Python's operators work lane by lane, and a plain
number stands for itself in every lane. LLVM splits a vector to fit whichever CPU it compiles for.
Indices count an array's elements in C order, and nothing checks their bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from awsim_py.jit.decorators import inlined
from awsim_py.jit.internals import Call, define_cast, define_function

LANES = 16

Vector = Any
"""Exists only inside compiled code."""

CACHE_LINE = 64
_I32, _F32 = ir.IntType(32), ir.FloatType()
_BYTES = ir.VectorType(ir.IntType(8), LANES)


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"{element}x{LANES}")


_FLOATS, _INTS, _MASK = map(_VectorType, (types.float32, types.int32, types.boolean))


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        element = manager.lookup(vector.element).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


def _lanes(*numbers: int) -> Any:
    return ir.Constant(ir.VectorType(_I32, len(numbers)), list(numbers))


def _broadcast(call: Call, number: Any) -> Any:
    (value,) = call.all_as(call.returns.element, [number])
    empty = ir.Constant(ir.VectorType(value.type, LANES), None)
    first = call.builder.insert_element(empty, value, _I32(0))
    return call.builder.shuffle_vector(first, empty, _lanes(*[0] * LANES))


define_cast(types.Number, _VectorType, _broadcast)
define_cast(types.IntegerLiteral, _VectorType, _broadcast)

_OPERANDS = [
    (_VectorType,),
    (_VectorType, _VectorType),
    (_VectorType, types.Number),
    (types.Number, _VectorType),
]


def _primitive(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes a function for kernels out of one that emits its code."""

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        define_function(emit, result, emit, [(types.VarArg(types.Any),)])
        return emit

    return define


def _common(*given: Any) -> Any:
    """The one vector type among the arguments."""
    vectors = {kind for kind in given if isinstance(kind, _VectorType)}
    return vectors.pop() if len(vectors) == 1 else None


def _holding(kind: Any, *_others: Any) -> Any:
    element = kind.dtype if isinstance(kind, types.Array) else kind
    return _FLOATS if isinstance(element, types.Float) else _INTS


def _define_binary(function: Any, on_floats: str, on_ints: str) -> None:
    """The names are those of IRBuilder's methods, or else comparisons."""
    compares = not on_floats.isidentifier() and bool(on_floats)

    def emit(call: Call, *values: Any) -> Any:
        kind = _common(*call.kinds)
        left, right = call.all_as(kind, values)
        if compares:
            compare = call.builder.fcmp_ordered if kind == _FLOATS else call.builder.icmp_signed
            return compare(on_floats, left, right)
        return getattr(call.builder, on_floats if kind == _FLOATS else on_ints)(left, right)

    def result(*given: Any) -> Any:
        return _common(*given) and ((compares and _MASK) or _common(*given))

    define_function(function, result, emit, _OPERANDS)


for _name, _on_floats, _on_ints in [
    ("add", "fadd", "add"),
    ("sub", "fsub", "sub"),
    ("mul", "fmul", "mul"),
    ("truediv", "fdiv", ""),
    ("and_", "", "and_"),
    ("or_", "", "or_"),
    ("lshift", "", "shl"),
    ("rshift", "", "lshr"),
]:
    _define_binary(getattr(operator, _name), _on_floats, _on_ints)
    _define_binary(getattr(operator, f"i{_name.rstrip('_')}"), _on_floats, _on_ints)
for _name, _sign in [("lt", "<"), ("le", "<="), ("gt", ">"), ("ge", ">="), ("eq", "==")]:
    _define_binary(getattr(operator, _name), _sign, _sign)
define_function(operator.invert, _common, lambda call, mask: call.builder.not_(mask), _OPERANDS)


@_primitive(_holding)
def splat(call: Call, number: Any) -> Any:
    """`splat(number)`: the number in every lane."""
    return call.cast(number, call.kinds[0], call.returns)


@_primitive(lambda: _FLOATS)
def ramp(_call: Call) -> Any:
    """`ramp()`: 0.0, 1.0 and so on."""
    return ir.Constant(ir.VectorType(_F32, LANES), list(map(float, range(LANES))))


@_primitive(_holding)
def load(call: Call, array: Any, index: Any) -> Any:
    """`load(array, index)`: consecutive elements of a float32, int32 or uint8 array."""
    builder, address = call.builder, call.address(array, index)
    if call.kinds[0].dtype == types.uint8:
        few = builder.load(builder.bitcast(address, _BYTES.as_pointer()), align=1)
        return builder.zext(few, call.result_type)
    return builder.load(builder.bitcast(address, call.result_type.as_pointer()), align=4)


@_primitive(lambda *_: types.none)
def store(call: Call, array: Any, index: Any, vector: Any) -> Any:
    """`store(array, index, vector)`. A uint8 array takes each lane's lowest byte."""
    if call.kinds[0].dtype == types.uint8:
        vector = call.builder.trunc(vector, _BYTES)
    return _write(call, call.address(array, index), vector)


@_primitive(lambda *_: types.none)
def store_triples(call: Call, array: Any, index: Any, ints: Any) -> Any:
    """`store_triples(array, index, ints)`: each lane's three lowest bytes, into a uint8 array."""
    every = call.builder.bitcast(ints, ir.VectorType(ir.IntType(8), 4 * LANES))
    kept = _lanes(*(byte for byte in range(4 * LANES) if byte % 4 < 3))
    address = call.address(array, index)
    return _write(call, address, call.builder.shuffle_vector(every, every, kept))


def _write(call: Call, address: Any, vector: Any) -> Any:
    call.builder.store(vector, call.builder.bitcast(address, vector.type.as_pointer()), align=1)
    return call.nothing


@_primitive(_holding)
def gather(call: Call, array: Any, indices: Any) -> Any:
    """`gather(array, indices)`: any elements of a float32 or int32 array."""
    pointers, result = call.addresses(array, indices), call.result_type
    name = f"masked.gather.v{LANES}{'f' if call.returns == _FLOATS else 'i'}32.v{LANES}p0"
    every = ir.Constant(ir.VectorType(ir.IntType(1), LANES), [1] * LANES)
    return call.intrinsic(name, result, pointers, _I32(4), every, ir.Constant(result, None))


@_primitive(lambda *_: types.none)
def prefetch(call: Call, array: Any, index: Any) -> Any:
    """`prefetch(array, index)`: start bringing an element into the CPU's cache."""
    start = call.address(array, index)
    for offset in range(0, call.element_bytes + CACHE_LINE - 8, CACHE_LINE):
        call.prefetch(start, _I32(offset))
    return call.nothing


@_primitive(lambda _mask, one, other: _common(one, other) or _holding(one))
def where(call: Call, mask: Any, *choices: Any) -> Any:
    """`where(mask, one, other)`, as in NumPy."""
    return call.builder.select(mask, *call.all_as(call.returns, choices))


def _choose(sign: str, call: Call, *choices: Any) -> Any:
    one, other = call.all_as(call.returns, choices)
    compare = call.builder.fcmp_ordered if call.returns == _FLOATS else call.builder.icmp_signed
    return call.builder.select(compare(sign, one, other), one, other)


@_primitive(_common)
def lesser(call: Call, one: Any, other: Any) -> Any:
    """`lesser(one, other)`. It is `other` where either is NaN."""
    return _choose("<", call, one, other)


@_primitive(_common)
def greater(call: Call, one: Any, other: Any) -> Any:
    """`greater(one, other)`. It is `other` where either is NaN."""
    return _choose(">", call, one, other)


def _float_function(name: str) -> Callable[..., Any]:
    def emit(call: Call, *values: Any) -> Any:
        vectors = call.all_as(_FLOATS, values)
        return call.intrinsic(f"{name}.v{LANES}f32", vectors[0].type, *vectors)

    return _primitive(lambda *_: _FLOATS)(emit)


sqrt, floor, magnitude = map(_float_function, ("sqrt", "floor", "fabs"))
fused = _float_function("fmuladd")
"""`fused(a, b, c)`: a · b + c."""


@_primitive(lambda _: _INTS)
def to_ints(call: Call, floats: Any) -> Any:
    """`to_ints(floats)`, rounded towards zero. They must fit."""
    return call.builder.fptosi(floats, ir.VectorType(_I32, LANES))


@_primitive(lambda _: _FLOATS)
def to_floats(call: Call, ints: Any) -> Any:
    """`to_floats(ints)`."""
    return call.builder.sitofp(ints, ir.VectorType(_F32, LANES))


@_primitive(lambda kind: _INTS if kind == _FLOATS else _FLOATS)
def reinterpret(call: Call, vector: Any) -> Any:
    """`reinterpret(vector)`: the bits of floats as integers, or the reverse."""
    return call.builder.bitcast(vector, call.result_type)


@_primitive(lambda _: types.int64)
def bits(call: Call, mask: Any) -> Any:
    """`bits(mask)`: an integer whose bit k is lane k. It is 0 if no lane is true."""
    return call.builder.zext(call.builder.bitcast(mask, ir.IntType(LANES)), ir.IntType(64))


@_primitive(lambda _: types.int64)
def lowest_bit(call: Call, number: Any) -> Any:
    """`lowest_bit(bits)`: the first true lane."""
    return call.builder.cttz(number, ir.IntType(1)(0))


@_primitive(lambda vector, _lane: vector.element)
def lane(call: Call, vector: Any, number: Any) -> Any:
    """`lane(vector, number)`: one lane's value."""
    return call.builder.extract_element(vector, number)


@_primitive(lambda _: types.float32)
def largest(call: Call, floats: Any) -> Any:
    """`largest(floats)`: the greatest lane."""
    for half in (8, 4, 2, 1):
        swapped = call.builder.shuffle_vector(
            floats, floats, _lanes(*(k ^ half for k in range(LANES)))
        )
        floats = call.builder.select(
            call.builder.fcmp_ordered(">", floats, swapped), floats, swapped
        )
    return call.builder.extract_element(floats, _I32(0))


@inlined
def exponential(floats: Vector) -> Vector:
    """e to each lane, within 0.01%. It never gets below 1e-30."""
    twos = greater(floats * 1.442695, -100)
    whole = floor(twos)
    part = twos - whole
    rest = fused(fused(fused(part, 0.0780245, 0.2260672), part, 0.6958335), part, 0.9999252)
    return rest * reinterpret((to_ints(whole) + 127) << 23)
