"""Named tuples that kernels hand to their subroutines as one pointer.

numba passes a tuple by value, and each array in it as seven words or more. With a dozen arrays,
copying them takes longer than a short subroutine does, and makes it slow to compile.
"""

import zlib
from typing import Any, TypeVar

from numba import types
from numba.extending import (
    NativeValue,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)

Class = TypeVar("Class", bound=type)


def by_reference(named_tuple: Class) -> Class:
    """For a `NamedTuple` that only lean kernels take. They can read its fields, and pass it on."""

    def kind_of(value: Any, context: Any) -> _Reference:
        return _Reference([typeof_impl(field, context) for field in value], named_tuple)

    typeof_impl.register(named_tuple)(kind_of)
    return named_tuple


class _Reference(types.NamedTuple):  # type: ignore[misc]
    def __init__(self, fields: list[Any], named_tuple: type) -> None:
        super().__init__(fields, named_tuple)
        self.target = types.NamedTuple(fields, named_tuple)
        # The target's name spells out every record, and would be part of each function's symbol.
        self.name = f"{named_tuple.__name__}_{zlib.crc32(self.target.name.encode()):x}"


@register_model(_Reference)
class _ReferenceModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.target).get_value_type().as_pointer())


def _read_field(context: Any, builder: Any, kind: _Reference, pointer: Any, name: str) -> Any:
    path = [context.get_constant(types.int32, at) for at in (0, kind.fields.index(name))]
    return builder.load(builder.gep(pointer, path, inbounds=True))


def _from_python(kind: _Reference, value: Any, call: Any) -> Any:
    """The tuple stays on the stack until the kernel returns."""
    target = call.unbox(kind.target, value)
    with call.builder.goto_entry_block():
        pointer = call.builder.alloca(target.value.type)
    call.builder.store(target.value, pointer)
    return NativeValue(pointer, target.is_error, target.cleanup)


lower_getattr_generic(_Reference)(_read_field)
unbox(_Reference)(_from_python)
