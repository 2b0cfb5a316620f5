"""Vectors of 16 lanes for kernels, since numba does not vectorise loops that branch or gather.

A vector holds float32, int32 or truth values. Python's operators work lane by lane, and a plain
number stands for itself in every lane. LLVM splits a vector to fit whichever CPU it compiles for.
Indices count an array's elements in C order, and nothing checks their bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, lower_cast, models, register_model

from awsim_py.jit.decorators import inlined

LANES = 16

Vector = Any
"""Exists only inside compiled code."""

_CACHE_LINE = 64
_I32, _F32 = ir.IntType(32), ir.FloatType()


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


def _repeated(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, LANES), None)
    return builder.shuffle_vector(
        builder.insert_element(empty, value, _I32(0)), empty, _lanes(*[0] * LANES)
    )


@lower_cast(types.Number, _VectorType)  # type: ignore[untyped-decorator]
@lower_cast(types.IntegerLiteral, _VectorType)  # type: ignore[untyped-decorator]
def _broadcast(context: Any, builder: Any, given: Any, wanted: Any, value: Any) -> Any:
    return _repeated(builder, context.cast(builder, value, given, wanted.element))


def _llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    function_type = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, function_type, f"llvm.{name}")
    return builder.call(function, arguments)


def _define(function: Any, result: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """`result` maps argument types to the result's type, or to None if they do not apply."""

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, given: tuple[Any, ...], _keywords: Any) -> Any:
            returned = result(*given)
            return None if returned is None else signature(returned, *given)

    infer_global(function, types.Function(type("Typing", (Typing,), {"key": function})))
    is_operator = function.__module__ == "_operator"
    mixed = [(_VectorType, types.Number), (types.Number, _VectorType)]
    patterns = [(_VectorType,), (_VectorType, _VectorType), *mixed]
    for pattern in patterns if is_operator else [(types.VarArg(types.Any),)]:
        lower_builtin(function, *pattern)(
            lambda context, builder, call, values: emit(context, builder, call, *values)
        )


def _primitive(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Makes a function for kernels out of one that emits its code."""

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        _define(emit, result, emit)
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

    def emit(context: Any, builder: Any, call: Any, *values: Any) -> Any:
        kind = _common(*call.args)
        pairs = zip(values, call.args, strict=True)
        left, right = (context.cast(builder, value, given, kind) for value, given in pairs)
        if compares:
            compare = builder.fcmp_ordered if kind == _FLOATS else builder.icmp_signed
            return compare(on_floats, left, right)
        return getattr(builder, on_floats if kind == _FLOATS else on_ints)(left, right)

    _define(
        function, lambda *given: _common(*given) and ((compares and _MASK) or _common(*given)), emit
    )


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
_define(operator.invert, _common, lambda _context, builder, _call, mask: builder.not_(mask))


def _address(context: Any, builder: Any, call: Any, array: Any, index: Any) -> Any:
    data = context.make_array(call.args[0])(context, builder, array).data
    return builder.gep(data, [context.cast(builder, index, call.args[1], types.intp)])


@_primitive(_holding)
def splat(context: Any, builder: Any, call: Any, number: Any) -> Any:
    """`splat(number)`: the number in every lane."""
    return context.cast(builder, number, call.args[0], call.return_type)


@_primitive(lambda: _FLOATS)
def ramp(_context: Any, _builder: Any, _call: Any) -> Any:
    """`ramp()`: 0.0, 1.0 and so on."""
    return ir.Constant(ir.VectorType(_F32, LANES), list(map(float, range(LANES))))


@_primitive(_holding)
def load(context: Any, builder: Any, call: Any, array: Any, index: Any) -> Any:
    """`load(array, index)`: consecutive elements of a float32 or int32 array."""
    pointer = context.get_value_type(call.return_type).as_pointer()
    return builder.load(
        builder.bitcast(_address(context, builder, call, array, index), pointer), align=4
    )


@_primitive(lambda *_: types.none)
def store(context: Any, builder: Any, call: Any, array: Any, index: Any, vector: Any) -> Any:
    """`store(array, index, vector)`. A uint8 array takes each lane's lowest byte."""
    if call.args[0].dtype == types.uint8:
        vector = builder.trunc(vector, ir.VectorType(ir.IntType(8), LANES))
    return _write(context, builder, _address(context, builder, call, array, index), vector)


@_primitive(lambda *_: types.none)
def store_triples(context: Any, builder: Any, call: Any, array: Any, index: Any, ints: Any) -> Any:
    """`store_triples(array, index, ints)`: each lane's three lowest bytes, into a uint8 array."""
    every = builder.bitcast(ints, ir.VectorType(ir.IntType(8), 4 * LANES))
    kept = _lanes(*(byte for byte in range(4 * LANES) if byte % 4 < 3))
    address = _address(context, builder, call, array, index)
    return _write(context, builder, address, builder.shuffle_vector(every, every, kept))


def _write(context: Any, builder: Any, address: Any, vector: Any) -> Any:
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=1)
    return context.get_dummy_value()


@_primitive(_holding)
def gather(context: Any, builder: Any, call: Any, array: Any, indices: Any) -> Any:
    """`gather(array, indices)`: any elements of a float32 or int32 array."""
    data = context.make_array(call.args[0])(context, builder, array).data
    result = context.get_value_type(call.return_type)
    pointers = ir.GEPInstr(builder.block, data, [_I32(0)], inbounds=True, name="")
    # llvmlite builds only scalar addresses, but LLVM takes a vector of indices.
    pointers.indices, pointers.type = [indices], ir.VectorType(data.type, LANES)
    builder._insert(pointers)
    name = f"masked.gather.v{LANES}{'f' if call.return_type == _FLOATS else 'i'}32.v{LANES}p0"
    every = ir.Constant(ir.VectorType(ir.IntType(1), LANES), [1] * LANES)
    return _llvm(builder, name, result, pointers, _I32(4), every, ir.Constant(result, None))


@_primitive(lambda *_: types.none)
def prefetch(context: Any, builder: Any, call: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, index)`: start bringing an element into the CPU's cache."""
    start = builder.bitcast(_address(context, builder, call, array, index), cgutils.voidptr_t)
    size = context.get_abi_sizeof(context.get_data_type(call.args[0].dtype))
    for offset in range(0, size + _CACHE_LINE - 8, _CACHE_LINE):
        line = builder.gep(start, [_I32(offset)])
        _llvm(builder, "prefetch.p0", ir.VoidType(), line, _I32(0), _I32(3), _I32(1))
    return context.get_dummy_value()


@_primitive(lambda _mask, one, other: _common(one, other) or _holding(one))
def where(context: Any, builder: Any, call: Any, mask: Any, *choices: Any) -> Any:
    """`where(mask, one, other)`, as in NumPy."""
    pairs = zip(choices, call.args[1:], strict=True)
    return builder.select(mask, *(context.cast(builder, *pair, call.return_type) for pair in pairs))


def _choose(sign: str, context: Any, builder: Any, call: Any, *choices: Any) -> Any:
    pairs = zip(choices, call.args, strict=True)
    one, other = (context.cast(builder, *pair, call.return_type) for pair in pairs)
    compare = builder.fcmp_ordered if call.return_type == _FLOATS else builder.icmp_signed
    return builder.select(compare(sign, one, other), one, other)


@_primitive(_common)
def lesser(context: Any, builder: Any, call: Any, one: Any, other: Any) -> Any:
    """`lesser(one, other)`. It is `other` where either is NaN."""
    return _choose("<", context, builder, call, one, other)


@_primitive(_common)
def greater(context: Any, builder: Any, call: Any, one: Any, other: Any) -> Any:
    """`greater(one, other)`. It is `other` where either is NaN."""
    return _choose(">", context, builder, call, one, other)


def _float_function(name: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, call: Any, *values: Any) -> Any:
        pairs = zip(values, call.args, strict=True)
        vectors = [context.cast(builder, *pair, _FLOATS) for pair in pairs]
        return _llvm(builder, f"{name}.v{LANES}f32", vectors[0].type, *vectors)

    return _primitive(lambda *_: _FLOATS)(emit)


sqrt, floor, magnitude = map(_float_function, ("sqrt", "floor", "fabs"))
fused = _float_function("fmuladd")
"""`fused(a, b, c)`: a · b + c."""


@_primitive(lambda _: _INTS)
def to_ints(_context: Any, builder: Any, _call: Any, floats: Any) -> Any:
    """`to_ints(floats)`, rounded towards zero. They must fit."""
    return builder.fptosi(floats, ir.VectorType(_I32, LANES))


@_primitive(lambda _: _FLOATS)
def to_floats(_context: Any, builder: Any, _call: Any, ints: Any) -> Any:
    """`to_floats(ints)`."""
    return builder.sitofp(ints, ir.VectorType(_F32, LANES))


@_primitive(lambda kind: _INTS if kind == _FLOATS else _FLOATS)
def reinterpret(context: Any, builder: Any, call: Any, vector: Any) -> Any:
    """`reinterpret(vector)`: the bits of floats as integers, or the reverse."""
    return builder.bitcast(vector, context.get_value_type(call.return_type))


@_primitive(lambda _: types.int64)
def bits(_context: Any, builder: Any, _call: Any, mask: Any) -> Any:
    """`bits(mask)`: an integer whose bit k is lane k. It is 0 if no lane is true."""
    return builder.zext(builder.bitcast(mask, ir.IntType(LANES)), ir.IntType(64))


@_primitive(lambda _: types.int64)
def lowest_bit(_context: Any, builder: Any, _call: Any, number: Any) -> Any:
    """`lowest_bit(bits)`: the first true lane."""
    return builder.cttz(number, ir.IntType(1)(0))


@_primitive(lambda vector, _lane: vector.element)
def lane(_context: Any, builder: Any, _call: Any, vector: Any, number: Any) -> Any:
    """`lane(vector, number)`: one lane's value."""
    return builder.extract_element(vector, number)


@_primitive(lambda _: types.float32)
def largest(_context: Any, builder: Any, _call: Any, floats: Any) -> Any:
    """`largest(floats)`: the greatest lane."""
    for half in (8, 4, 2, 1):
        swapped = builder.shuffle_vector(floats, floats, _lanes(*(k ^ half for k in range(LANES))))
        floats = builder.select(builder.fcmp_ordered(">", floats, swapped), floats, swapped)
    return builder.extract_element(floats, _I32(0))


@inlined
def exponential(floats: Vector) -> Vector:
    """e to each lane, within 0.01%. It never gets below 1e-30."""
    twos = greater(floats * 1.442695, -100)
    whole = floor(twos)
    part = twos - whole
    rest = fused(fused(fused(part, 0.0780245, 0.2260672), part, 0.6958335), part, 0.9999252)
    return rest * reinterpret((to_ints(whole) + 127) << 23)
