"""PCD files, with their headers read as PCL reads them.

Open3D only unpacks compressed ones. It allocates whatever a header claims, and reads doubles in a
binary file, and damaged lines in a text file, as zeros.
"""

import io
import re
import struct
import warnings
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.scene.rays.open3d_tracer import open3d

MOST_POINTS = 200_000_000
MOST_POINT_BYTES = 4096
_HEADER_BYTES = 2**16
_BEST_LZF_RATIO = 88


class _Header(NamedTuple):
    points: int
    form: str
    """ascii, binary or binary_compressed."""
    layout: np.dtype[np.void]
    """Of a binary point, with only x, y and z named."""
    columns: list[int]
    """Of x, y and z in a line of text."""
    values: int
    """In a line of text."""


def read_pcd(path: Path) -> Floats:
    """(n, 3) x, y and z, with NaN where the file has it."""
    try:
        with path.open("rb") as file:
            header = _header(file, path)
            left = path.stat().st_size - file.tell()
            if header.points > MOST_POINTS:
                raise InputError(
                    f"{path}: claims {header.points:,} points, beyond the limit of "
                    f"{MOST_POINTS:,} in a file. Thin the cloud, or divide it into a folder of "
                    "tiles."
                )
            read = {"ascii": _text, "binary": _binary, "binary_compressed": _compressed}
            points = read[header.form](path, file, header, left) if header.points else None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None
    if header.points and (points is None or len(points) != header.points):
        raise InputError(
            f"{path}: claims {header.points:,} points, but does not hold them. "
            "Copy or export it again."
        )
    return np.empty((0, 3)) if points is None else points


def _header(file: BinaryIO, path: Path) -> _Header:
    entries: dict[str, list[str]] = {}
    while "data" not in entries and (line := file.readline(max(_HEADER_BYTES - file.tell(), 0))):
        # Writers that learn the count last leave room for it, which they fill with # or blanks.
        if words := line.decode("utf-8-sig", "replace").partition("#")[0].lower().split():
            entries[words[0]] = words[1:]
    try:
        return _parsed(entries)
    except (LookupError, TypeError, ValueError) as error:
        cause = f"it lacks {error.args[0].upper()}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path}: no point can be read, as it has no valid PCD header: {cause}. "
            "Export it again."
        ) from None


def _parsed(entries: dict[str, list[str]]) -> _Header:
    def numbers(key: str, count: int, default: int) -> list[int]:
        """Like a C++ stream, it stops at whatever a number is padded with."""
        words = entries.get(key, [str(default)] * count)[:count]
        found = [re.fullmatch(r"\+?(\d+)\D*", word) for word in words]
        if len(found) < count or not all(found):
            raise ValueError(f"{key.upper()} should have {count} whole number{'s' * (count > 1)}")
        return [int(match[1]) for match in found if match]

    fields = entries.get("columns") or entries["fields"]
    if not {*"xyz"} <= {*fields}:
        raise ValueError("its FIELDS lack x, y or z")
    sizes, counts = numbers("size", len(fields), 4), numbers("count", len(fields), 1)
    lengths = [size * count for size, count in zip(sizes, counts, strict=True)]
    if sum(lengths) > MOST_POINT_BYTES:
        raise ValueError(f"a point is beyond the limit of {MOST_POINT_BYTES} bytes")
    kinds, axes = entries.get("type", ["f"] * len(fields)), [fields.index(axis) for axis in "xyz"]
    if len(kinds) != len(fields) or not all(kinds[a] in "fiu" and counts[a] for a in axes):
        raise ValueError("TYPE and COUNT should make x, y and z numbers")
    layout = np.dtype(
        {
            "names": [*"xyz"],
            "formats": [f"<{kinds[axis]}{sizes[axis]}" for axis in axes],
            "offsets": [sum(lengths[:axis]) for axis in axes],
            "itemsize": sum(lengths),
        }
    )
    if not (form := re.match("ascii|binary_compressed|binary", " ".join(entries["data"]))):
        raise ValueError("DATA should be ascii, binary or binary_compressed")
    if not {"points", "width"} & entries.keys():
        raise KeyError("points")
    area = 0 if "points" in entries else numbers("width", 1, 0)[0] * numbers("height", 1, 1)[0]
    columns = [sum(counts[:axis]) for axis in axes]
    return _Header(numbers("points", 1, area)[0], form[0], layout, columns, sum(counts))


def _text(path: Path, file: BinaryIO, header: _Header, left: int) -> Floats | None:
    if header.points * (2 * header.values) - 1 > left:
        return None
    with io.TextIOWrapper(file, "latin-1") as lines, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # NumPy remarks on blank lines.
        try:
            return np.loadtxt(lines, usecols=header.columns, max_rows=header.points, ndmin=2)
        except ValueError as error:
            raise InputError(
                f"{path}: a point cannot be read: {str(error).rstrip('.')}. Each line after DATA "
                f"should have {header.values} numbers, with decimal points and spaces between them."
            ) from None


def _binary(path: Path, file: BinaryIO, header: _Header, left: int) -> Floats | None:
    if header.points * header.layout.itemsize > left:
        return None
    rows = np.fromfile(file, header.layout, header.points)
    return np.stack([rows[axis] for axis in "xyz"], axis=1, dtype=float)


def _compressed(path: Path, file: BinaryIO, header: _Header, left: int) -> Floats | None:
    packed, unpacked = struct.unpack("<II", file.read(8).ljust(8, b"\xff"))
    needed = header.points * header.layout.itemsize
    if packed > left - 8 or not needed <= unpacked <= packed * _BEST_LZF_RATIO:
        return None
    library = open3d()
    with library.utility.VerbosityContextManager(library.utility.VerbosityLevel.Error):
        if header.layout["x"].itemsize < 8:
            return np.asarray(library.io.read_point_cloud(str(path), format="pcd").points)
        # Only this reader knows doubles, but it refuses some fields that the other skips.
        cloud = library.t.io.read_point_cloud(str(path), format="pcd")
    return None if cloud.is_empty() else np.array(cloud.point.positions.numpy(), float)
