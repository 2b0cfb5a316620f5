"""Plain data as bytes and back, exactly. Unlike a pickle, the bytes can name no code to run.

Plain data is made of Python's basic values and containers, paths, NumPy's arrays, scalars and
generators, and enums, named tuples, dataclasses and pydantic models. An instance is rebuilt from
its fields without its constructor, and only if its class is loaded and in an allowed package.
"""

import dataclasses
import functools
import json
import sys
from collections import deque
from collections.abc import Collection
from enum import Enum
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

_BASIC = (type(None), bool, int, float, str)
_CONTAINERS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_LENGTH_BYTES = 8


def pack(value: Any, packages: Collection[str]) -> bytes:
    """JSON, then the content of the arrays. A TypeError names what is not plain data."""
    packer = _Packer(packages)
    text = json.dumps(packer.node(value), separators=(",", ":")).encode()
    return len(text).to_bytes(_LENGTH_BYTES, "little") + text + packer.content


def unpack(data: bytes, packages: Collection[str]) -> Any:
    """Bytes that `pack` did not make may raise any exception."""
    end = _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES], "little")
    return _Unpacker(memoryview(data)[end:], packages).value(json.loads(data[_LENGTH_BYTES:end]))


class _Packer:
    """A node is a basic value, or a list of a tag and its parts."""

    def __init__(self, packages: Collection[str]) -> None:
        self.content, self._packages = bytearray(), packages

    def node(self, value: Any) -> Any:
        kind = type(value)
        if kind in _BASIC:
            return value
        if kind in _CONTAINERS.values():
            return [kind.__name__, *map(self.node, value)]
        if kind is dict:
            return ["dict", *([self.node(key), self.node(item)] for key, item in value.items())]
        if kind is deque:
            return ["deque", value.maxlen, *map(self.node, value)]
        if kind is slice:
            return ["slice", *map(self.node, (value.start, value.stop, value.step))]
        if kind is bytes:
            return ["bytes", self._add(value), len(value)]
        if kind is np.ndarray or isinstance(value, np.generic):
            return self._array(value)
        if kind is np.random.Generator:
            return ["generator", value.bit_generator.state]
        if isinstance(value, Path):
            return ["path", str(value)]
        return self._instance(value)

    def _add(self, data: bytes) -> int:
        self.content += data
        return len(self.content) - len(data)

    def _array(self, value: Any) -> list[Any]:
        array = np.asarray(value)
        if array.dtype.hasobject:
            raise TypeError("An array of objects is not plain data.")
        order: Any = "F" if np.isfortran(array) else "C"
        layout = _layout_text(array.dtype, array.dtype.isalignedstruct)
        tag = "scalar" if isinstance(value, np.generic) else "array"
        return [tag, layout, array.shape, order, self._add(array.tobytes(order))]

    def _instance(self, value: Any) -> list[Any]:
        kind = type(value)
        name = f"{kind.__module__}:{kind.__qualname__}"
        if _find_class(name, self._packages) is not kind:
            raise TypeError(f"{kind.__module__}.{kind.__qualname__} is not plain data.")
        if isinstance(value, Enum):
            fields = value.value
        elif isinstance(value, tuple):
            fields = list(value)
        elif isinstance(value, BaseModel):
            fields = [value.model_fields_set, dict(value)]
        else:
            fields = [getattr(value, field.name) for field in dataclasses.fields(value)]
        return ["instance", name, self.node(fields)]


class _Unpacker:
    def __init__(self, content: memoryview, packages: Collection[str]) -> None:
        self._content, self._packages = content, packages

    def value(self, node: Any) -> Any:
        match node:
            case ["array" | "scalar" as tag, layout, shape, order, offset]:
                shared = np.ndarray(shape, _layout(layout), self._content, offset, order=order)
                return shared.copy(order) if tag == "array" else shared.copy()[()]
            case ["dict", *pairs]:
                return {self.value(key): self.value(item) for key, item in pairs}
            case ["instance", name, fields]:
                return _instance(_find_class(name, self._packages), self.value(fields))
            case ["deque", most, *items]:
                return deque(map(self.value, items), most)
            case ["slice", *bounds]:
                return slice(*map(self.value, bounds))
            case ["bytes", offset, length]:
                return bytes(self._content[offset : offset + length])
            case ["generator", state]:
                generator = np.random.default_rng(0)
                generator.bit_generator.state = state
                return generator
            case ["path", text]:
                return Path(text)
            case [tag, *items]:
                return _CONTAINERS[tag](map(self.value, items))
        return node


def _find_class(name: str, packages: Collection[str]) -> Any:
    """None unless it is a class of plain data. Nothing is imported."""
    module, _, path = name.partition(":")
    kind: Any = sys.modules.get(module) if module.partition(".")[0] in packages else None
    for part in path.split("."):
        kind = getattr(kind, "__dict__", {}).get(part)
    if not isinstance(kind, type) or kind.__module__ != module:
        return None
    is_named_tuple = issubclass(kind, tuple) and hasattr(kind, "_fields")
    is_plain = is_named_tuple or issubclass(kind, Enum | BaseModel)
    return kind if is_plain or dataclasses.is_dataclass(kind) else None


def _instance(kind: Any, fields: Any) -> Any:
    if issubclass(kind, Enum):
        return kind(fields)
    if issubclass(kind, tuple):
        return tuple.__new__(kind, fields)
    if issubclass(kind, BaseModel):
        return kind.model_construct(fields[0], **fields[1])
    instance = object.__new__(kind)
    for field, value in zip(dataclasses.fields(kind), fields, strict=True):
        object.__setattr__(instance, field.name, value)
    return instance


@functools.cache
def _layout_text(layout: np.dtype[Any], is_aligned: bool) -> str:
    """NumPy's own description forgets `is_aligned`, by which numba tells types apart."""
    if layout.subdtype:
        base, shape = layout.subdtype
        return json.dumps([_layout_text(base, base.isalignedstruct), shape])
    if not layout.fields:
        return json.dumps(layout.str)
    parts, offsets = zip(*(field[:2] for field in layout.fields.values()), strict=True)
    return json.dumps(
        {
            "names": list(layout.fields),
            "formats": [_layout_text(part, part.isalignedstruct) for part in parts],
            "offsets": offsets,
            "itemsize": layout.itemsize,
            "aligned": is_aligned,
        }
    )


@functools.cache
def _layout(text: str) -> np.dtype[Any]:
    """Each is made once, since numba is slow to call a kernel with one that it has not met."""
    told = json.loads(text)
    if isinstance(told, dict):
        told["formats"] = list(map(_layout, told["formats"]))
    elif isinstance(told, list):
        told = _layout(told[0]), tuple(told[1])
    layout: np.dtype[Any] = np.dtype(told)
    if layout.hasobject:
        raise TypeError("An array of objects is not plain data.")
    return layout
