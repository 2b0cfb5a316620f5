"""Serialised messages whose numbers are filled in from arrays.

Building one message object per actor costs more than simulating the traffic. rclpy serialises a
blank message once, and this module works out where CDR has put each of its fields.
"""

import array
import struct
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.serialization import serialize_message

from awsim_py.core.arrays import Ints
from awsim_py.ros.streams import Message

TEMPLATES_KEPT = 16
"""Of a message whose shape follows the number of actors."""
ENCAPSULATION_BYTES = 4
"""They come first, and CDR aligns each number from their end."""

_TYPES = {"double": "f8", "float": "f4", "boolean": "u1", "octet": "u1"}


class Leaf(NamedTuple):
    """A field of numbers. The length of a list or a string is one too, with no path."""

    path: str
    dtype: np.dtype[Any]
    start: int
    """In bytes, as is the next."""
    end: int


class CdrTemplate:
    """Fields are named by dotted paths with no indices. A path stands for all the numbers in it."""

    def __init__(self, blank: Message, stamp_path: str = "stamp") -> None:
        self._stamp_path = stamp_path
        self._blank = np.frombuffer(serialize_message(blank), np.uint8)
        self._fields: list[tuple[str, np.dtype[Any], int, int]] = []
        self._places: dict[str, tuple[np.dtype[Any], Any]] = {}
        self._offset = 0
        self._walk(blank, ".")
        self._stamps = self._find(f".{stamp_path}.")[1].reshape(-1, 2)
        if not 0 <= len(self._blank) - ENCAPSULATION_BYTES - self._offset < 8:
            raise TypeError(f"{type(blank).__name__} is not serialised as plain CDR.")
        self._body = np.pad(self.content[ENCAPSULATION_BYTES:], (0, -self._offset % 8))
        """Of a length at which it can be viewed as numbers of any type."""

    @property
    def content(self) -> Ints:
        """The blank message's bytes, without any padding at its end."""
        return self._blank[: ENCAPSULATION_BYTES + self._offset]

    @property
    def leaves(self) -> list[Leaf]:
        """With their places in `content`."""
        return [
            Leaf(path, dtype, start + ENCAPSULATION_BYTES, end + ENCAPSULATION_BYTES)
            for path, dtype, start, end in self._fields
        ]

    def fill(self, stamp: Time, values: Mapping[str, Any]) -> bytes:
        """Every field named `stamp` gets `stamp`. Values are in the order of the message."""
        body = self._body.copy()
        for path, numbers in values.items():
            dtype, places = self._find(f".{path}.")
            body.view(dtype)[places] = np.ravel(numbers)
        body.view(np.int32)[self._stamps] = stamp.sec, stamp.nanosec
        return b"".join([self._blank[:ENCAPSULATION_BYTES].data, body[: self._offset].data])

    def packer(self, *paths: str) -> Callable[..., bytes]:
        """Far quicker than `fill` for a small message. It takes the stamp, then each number."""
        blank, parts, taken = self._blank.tobytes(), [], 0
        for path in (self._stamp_path, *paths):
            fields = [field for field in self._fields if f".{path}." in field[0]]
            codes = "".join(
                dtype.char * ((end - start) // dtype.itemsize) for _, dtype, start, end in fields
            )
            layout, offset = struct.Struct(f"={codes}"), fields[0][2]
            if offset + layout.size != fields[-1][3]:
                raise TypeError(f"The numbers of {path} are not side by side.")
            parts.append(
                (layout.pack_into, ENCAPSULATION_BYTES + offset, taken, taken + len(codes))
            )
            taken += len(codes)

        def pack(stamp: Time, *numbers: float) -> bytes:
            data, numbers = bytearray(blank), (stamp.sec, stamp.nanosec, *numbers)
            for pack_into, offset, first, last in parts:
                pack_into(data, offset, *numbers[first:last])
            return bytes(data)

        return pack

    def _find(self, path: str) -> tuple[np.dtype[Any], Any]:
        """The type and the indices in the body of the numbers whose names have `path` in them."""
        if path not in self._places:
            found = [field for field in self._fields if path in field[0]]
            dtype = found[0][1] if found else np.dtype(np.uint8)
            places = [at for _, _, start, end in found for at in range(start, end, dtype.itemsize)]
            self._places[path] = dtype, np.array(places, np.intp) // dtype.itemsize
        return self._places[path]

    def _walk(self, message: Message, prefix: str) -> None:
        for name, type_name in message.get_fields_and_field_types().items():
            value, path = getattr(message, name), f"{prefix}{name}."
            if isinstance(value, str) or type_name.startswith("sequence"):
                self._take("", np.dtype(np.uint32))
            if isinstance(value, str):
                self._offset += len(value.encode()) + 1
            elif isinstance(value, np.ndarray | array.array):
                if len(value):
                    self._take(path, np.asarray(value).dtype, len(value))
            elif "/" in type_name:
                for element in value if isinstance(value, list) else [value]:
                    self._walk(element, path)
            else:
                self._take(path, np.dtype(_TYPES.get(type_name, type_name)))

    def _take(self, path: str, dtype: np.dtype[Any], count: int = 1) -> None:
        start = -(-self._offset // dtype.itemsize) * dtype.itemsize
        self._offset = start + count * dtype.itemsize
        self._fields.append((path, dtype, start, self._offset))
