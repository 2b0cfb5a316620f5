"""Messages that are mostly one list, serialised straight from arrays.

Building an object for each of a radar's returns, or a LiDAR's packets, costs more than the reading.
"""

import struct
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time

from awsim_py.core.arrays import Records
from awsim_py.ros.messages.cdr_template import CdrTemplate, Leaf
from awsim_py.ros.messages.common import header, point_cloud
from awsim_py.ros.messages.fields import element_type
from awsim_py.ros.streams import Message

_POINT_TYPES = {"|i1", "|u1", "<i2", "<u2", "<i4", "<u4", "<f4", "<f8"}
_STAMP_AT = 4
_COUNT = 3
"""Among the message's leaves, it follows the stamp's two and the length of `frame_id`."""


class ColumnWriter:
    """For a header and a list of messages. Each fault is a ValueError in plain words."""

    def __init__(self, kind: Any, frame_id: str, field: str, paths: Iterable[str]) -> None:
        """`paths` name the columns, dotted. One stands for all the numbers in it, as `position`.

        A list that a path passes through has one item.
        """
        types = kind.get_fields_and_field_types()
        if list(types) != ["header", field] or not types[field].startswith("sequence<"):
            raise ValueError(f"{field}: only the one list after a header may be given as columns.")
        paths, blank = list(paths), kind()
        blank.header.frame_id = frame_id
        item, templates = _blank_item(element_type(types[field]), paths), []
        for count in (1, 2):
            setattr(blank, field, [item] * count)
            templates.append(CdrTemplate(blank))
        one, two = templates
        # Padding may set the first item's fields otherwise than those of all the later ones.
        first, later = one.leaves[_COUNT + 1 :], two.leaves[len(one.leaves) :]
        self._head, self._count_at = one.content, one.leaves[_COUNT].start
        self._row = two.content[len(self._head) :]
        self._in_head, self._in_row = _bytes_of(first), _bytes_of(later) - len(self._head)
        formats, starts = zip(*(_column(later, f".{field}.{path}.") for path in paths), strict=True)
        offsets = [start - len(self._head) for start in starts]
        self._layout = np.dtype(
            {"names": paths, "formats": formats, "offsets": offsets, "itemsize": len(self._row)}
        )

    def write(self, stamp: Time, columns: Mapping[str, Any]) -> bytes:
        """The first column has a row for each item. Any other may be one value for all."""
        head = self._head.copy()
        try:
            rows = np.empty((len(next(iter(columns.values()))), len(self._row)), np.uint8)
            rows[:] = self._row
            table = rows.view(self._layout)[:, 0]
            for path, values in columns.items():
                table[path] = values
        except (TypeError, ValueError) as error:
            raise ValueError(f"each column should have numbers for each item: {error}") from None
        struct.pack_into("iI", head.data, _STAMP_AT, stamp.sec, stamp.nanosec)
        struct.pack_into("I", head.data, self._count_at, len(rows))
        if not len(rows):
            return head[: self._count_at + 4].tobytes()
        head[self._in_head] = rows[0, self._in_row]
        return b"".join([head.data, rows[1:].ravel().data])


class CloudWriter:
    """For a PointCloud2 whose points are a record array of this layout."""

    def __init__(self, frame_id: str, layout: np.dtype[Any], may_have_nan: bool = True) -> None:
        names = layout.names or ()
        if not names or any(layout[name].str not in _POINT_TYPES for name in names):
            raise ValueError("a cloud's fields should be floats, or integers of up to 32 bits.")
        template = CdrTemplate(point_cloud(np.zeros(0, layout), header(Time(), frame_id)))
        self._pack, self._data_at = template.packer("width", "row_step"), template.leaves[-2].start
        self._axes = [axis for axis in "xyz" if axis in names and may_have_nan]

    def write(self, stamp: Time, points: Records) -> bytes:
        head = self._pack(stamp, points.size, points.nbytes)[: self._data_at]
        is_dense = all(np.isfinite(points[axis]).all() for axis in self._axes)
        data = np.ascontiguousarray(points).reshape(-1).view(np.uint8).data
        return b"".join([head, struct.pack("I", points.nbytes), data, bytes([is_dense])])


def _blank_item(kind: Any, paths: list[str]) -> Message:
    item = kind()
    for name, type_name in kind.get_fields_and_field_types().items():
        if type_name.startswith("sequence<") and any(path.startswith(f"{name}.") for path in paths):
            setattr(item, name, [element_type(type_name)()])
    return item


def _bytes_of(leaves: list[Leaf]) -> Any:
    return np.concatenate([np.arange(leaf.start, leaf.end) for leaf in leaves])


def _column(leaves: list[Leaf], path: str) -> tuple[Any, int]:
    """The NumPy format of the numbers under a path, and where they start."""
    found = [leaf for leaf in leaves if leaf.path.startswith(path)]
    size = sum(leaf.end - leaf.start for leaf in found)
    if len({leaf.dtype for leaf in found}) != 1 or size != found[-1].end - found[0].start:
        raise ValueError(f"the column '{path[1:-1]}' should name numbers of one type.")
    count = size // found[0].dtype.itemsize
    return (found[0].dtype, count) if count > 1 else found[0].dtype, found[0].start
