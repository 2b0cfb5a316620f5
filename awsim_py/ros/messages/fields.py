"""Messages from a type's name and plain values. Each fault is a ValueError in plain words."""

import array
import functools
import operator
import re
import reprlib
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

import numpy as np

from awsim_py.core.schema import hint
from awsim_py.ros.streams import Message

_SCALARS: dict[str, Callable[[Any], Any]] = {
    "float": float,
    "double": float,
    "boolean": bool,
    "string": str,
    "wstring": str,
    "octet": lambda number: bytes([number]),
}
_FIELD_TYPE = re.compile(r"(sequence<)?([\w/]+)(?:<\d+>)?(?:\[(\d+)\])?")
"""As in `double`, `sequence<std_msgs/Header, 5>` and `string<8>[3]`."""


@functools.cache
def message_type(name: str) -> Any:
    """From `sensor_msgs/msg/Range` or `sensor_msgs/Range`."""
    if not (match := re.fullmatch(r"(\w+)/(?:msg/)?(\w+)", str(name))):
        raise ValueError(f"{name!r} should be a type's name, such as 'sensor_msgs/msg/Range'.")
    try:
        module = import_module(f"{match[1]}.msg")
    except ImportError:
        raise ValueError(
            f"the message type {name} is unknown. Install or source its package, {match[1]}."
        ) from None
    types = [key for key, value in vars(module).items() if isinstance(value, type)]
    if match[2] not in types:
        raise ValueError(f"the message type {name} is unknown. {hint(match[2], types)}")
    return getattr(module, match[2])


def element_type(field_type: str) -> Any:
    """The message type of a list's items."""
    match = _FIELD_TYPE.match(field_type)
    assert match
    return message_type(match[2])


def fill(message: Message, fields: Any, within: str = "") -> Message:
    """Each value is brought to its field's type, since ROS would abort on an int for a float."""
    if not isinstance(fields, Mapping):
        raise ValueError(f"{within[:-1] or 'a message'} should be a dictionary of its fields.")
    known = message.get_fields_and_field_types()
    for name, value in fields.items():
        key = f"{within}{name}"
        if name not in known:
            raise ValueError(f"there is no field '{key}'. {hint(name, list(known))}")
        try:
            setattr(message, name, _converted(getattr(message, name), known[name], value, key))
        except _UnsuitedError:
            raise ValueError(
                f"{key}: {reprlib.repr(value)} does not suit its type, {known[name]}."
            ) from None
    return message


class _UnsuitedError(Exception):
    pass


def _converted(blank: Any, field_type: str, value: Any, key: str) -> Any:
    match = _FIELD_TYPE.match(field_type)
    assert match
    is_sequence, element, length = match.groups()
    if "/" in element and not (is_sequence or length):
        return fill(blank, value, f"{key}.")
    if "/" in element:
        if not isinstance(value, list | tuple) or len(value) != int(length or len(value)):
            raise _UnsuitedError
        kind = message_type(element)
        return [fill(kind(), each, f"{key}.{number}.") for number, each in enumerate(value)]
    try:
        if isinstance(blank, np.ndarray):
            return np.array(value, blank.dtype).reshape(blank.shape)
        if isinstance(blank, array.array):
            data = (
                value if isinstance(value, bytes) else np.asarray(value, blank.typecode).tobytes()
            )
            return array.array(blank.typecode, data)
        if is_sequence or length:
            if isinstance(value, str) or len(value) != int(length or len(value)):
                raise _UnsuitedError
            return [_scalar(element, each) for each in value]
        return _scalar(element, value)
    except (TypeError, ValueError, OverflowError):
        raise _UnsuitedError from None


def _scalar(field_type: str, value: Any) -> Any:
    if field_type in _SCALARS:
        return _SCALARS[field_type](value)
    limits = np.iinfo(field_type)
    if not limits.min <= (number := operator.index(value)) <= limits.max:
        raise OverflowError
    return int(number)
