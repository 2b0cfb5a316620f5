"""All that we use of numba's and llvmlite's private API, which any release may change.

It was checked with numba 0.68.1 and llvmlite 0.50.0. Before `setup.py` allows a newer numba, run
`test/jit` and the kernel cache's test in `test/cli/test_faults.py` with it.
"""

import functools
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import caching, cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, lower_cast

from awsim_py.jit.kernel_cache import kernel_folder, load_kernel, save_kernel

NO_REFERENCE_COUNTS = {"_nrt": False}
"""Options for code that makes no arrays."""


def use_our_cache(compiled: Any) -> None:
    """What `cache=True` does, but by the rules of `kernel_cache`."""
    compiled._cache = _Cache(compiled.py_func)


class _Locator(caching.UserProvidedCacheLocator):  # type: ignore[misc]
    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        return cls(function, file)

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._folder = str(kernel_folder(function.__module__))

    def get_cache_path(self) -> str:
        return self._folder

    def get_source_stamp(self) -> int:
        return 0


class _Entries(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_Locator,)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _Entries

    def load_overload(self, typed: Any, context: Any) -> Any:
        read = functools.partial(super().load_overload, typed, context)
        return load_kernel(Path(self.cache_path), read)

    def save_overload(self, typed: Any, compiled: Any) -> None:
        write = functools.partial(super().save_overload, typed, compiled)
        save_kernel(Path(self.cache_path), write)


class Call:
    """A call that is being compiled. Its *kinds* are numba's types, and its values are LLVM's."""

    def __init__(self, context: Any, builder: Any, kinds: Sequence[Any], returns: Any) -> None:
        self._context, self.builder, self.kinds, self.returns = context, builder, kinds, returns

    def cast(self, value: Any, given: Any, wanted: Any) -> Any:
        return self._context.cast(self.builder, value, given, wanted)

    def all_as(self, wanted: Any, values: Sequence[Any]) -> list[Any]:
        """The call's last arguments, all as one kind."""
        pairs = zip(values, self.kinds[-len(values) :], strict=True)
        return [self.cast(value, given, wanted) for value, given in pairs]

    @property
    def result_type(self) -> Any:
        """`returns` as a type of LLVM's."""
        return self._context.get_value_type(self.returns)

    @property
    def nothing(self) -> Any:
        """The value of None."""
        return self._context.get_dummy_value()

    @property
    def element_bytes(self) -> int:
        """Of the array that is the first argument."""
        return int(self._context.get_abi_sizeof(self._context.get_data_type(self.kinds[0].dtype)))

    def address(self, array: Any, index: Any) -> Any:
        """Of an element. The array and the index are the first two arguments."""
        return self.builder.gep(self._data(array), [self.cast(index, self.kinds[1], types.intp)])

    def addresses(self, array: Any, indices: Any) -> Any:
        """As `address`, for a vector of indices."""
        data, zero = self._data(array), ir.IntType(32)(0)
        pointers = ir.GEPInstr(self.builder.block, data, [zero], inbounds=True, name="")
        # llvmlite builds only scalar addresses, but LLVM takes a vector of indices.
        pointers.indices, pointers.type = [indices], ir.VectorType(data.type, indices.type.count)
        self.builder._insert(pointers)
        return pointers

    def intrinsic(self, name: str, result_type: Any, *arguments: Any) -> Any:
        """Call the function `llvm.NAME`."""
        declared = ir.FunctionType(result_type, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, declared, f"llvm.{name}")
        return self.builder.call(function, arguments)

    def prefetch(self, address: Any, offset: Any) -> None:
        """Ask for the cache line that is `offset` bytes from an address."""
        byte = self.builder.bitcast(address, ir.IntType(8).as_pointer())
        byte = self.builder.gep(byte, [offset])
        for_reading, kept_near, as_data = map(ir.IntType(32), (0, 3, 1))
        self.intrinsic("prefetch.p0", ir.VoidType(), byte, for_reading, kept_near, as_data)

    def _data(self, array: Any) -> Any:
        return self._context.make_array(self.kinds[0])(self._context, self.builder, array).data


def define_function(
    function: Any,
    result: Callable[..., Any],
    emit: Callable[..., Any],
    patterns: Iterable[tuple[Any, ...]],
) -> None:
    """Let kernels call `function` with arguments whose kinds match one of the patterns.

    `result` maps those kinds to the result's, or to None if they do not apply. `emit` takes a
    `Call` and the arguments' values, and returns the result's value.
    """

    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, given: tuple[Any, ...], _keywords: Any) -> Any:
            returned = result(*given)
            return None if returned is None else signature(returned, *given)

    def lower(context: Any, builder: Any, typed: Any, values: Sequence[Any]) -> Any:
        return emit(Call(context, builder, typed.args, typed.return_type), *values)

    infer_global(function, types.Function(type("Typing", (Typing,), {"key": function})))
    for pattern in patterns:
        lower_builtin(function, *pattern)(lower)


def define_cast(source: Any, target: Any, emit: Callable[[Call, Any], Any]) -> None:
    """Let `Call.cast` turn one class of kinds into another."""

    def lower(context: Any, builder: Any, given: Any, wanted: Any, value: Any) -> Any:
        return emit(Call(context, builder, [given], wanted), value)

    lower_cast(source, target)(lower)
