"""Checks a PCD file against its header, since Open3D allocates whatever the header claims."""

import struct
from pathlib import Path
from typing import BinaryIO

from awsim_py.errors import InputError

MOST_POINTS = 200_000_000
MOST_POINT_BYTES = 4096
_HEADER_BYTES = 2**16
_BEST_LZF_RATIO = 88


def check_header(path: Path) -> None:
    try:
        with path.open("rb") as file:
            header = _header(file)
            points, point_bytes = _claimed(header)
            is_whole = points > MOST_POINTS or _holds(
                file, header[b"DATA"][0], points, point_bytes, path.stat().st_size - file.tell()
            )
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}. Check the path.") from None
    except (LookupError, ValueError, struct.error):
        raise InputError(
            f"{path}: no point can be read, as it has no valid PCD header. Export it again."
        ) from None
    if points > MOST_POINTS:
        raise InputError(
            f"{path}: claims {points:,} points, beyond the limit of {MOST_POINTS:,} in a file. "
            "Thin the cloud, or divide it into a folder of tiles."
        )
    if not is_whole:
        raise InputError(
            f"{path}: claims {points:,} points, but does not hold them. Copy or export it again."
        )


def _header(file: BinaryIO) -> dict[bytes, list[bytes]]:
    header: dict[bytes, list[bytes]] = {}
    while b"DATA" not in header and (line := file.readline(max(_HEADER_BYTES - file.tell(), 0))):
        if words := line.split():
            header[words[0]] = words[1:]
    return header


def _claimed(header: dict[bytes, list[bytes]]) -> tuple[int, int]:
    """The number of points, and the bytes of each."""
    sizes = [int(size) for size in header.get(b"SIZE", [b"4"] * 3)]
    counts = [int(count) for count in header.get(b"COUNT", [b"1"] * len(sizes))]
    point_bytes = sum(size * count for size, count in zip(sizes, counts, strict=True))
    if min(sizes + counts) < 1 or point_bytes > MOST_POINT_BYTES:
        raise ValueError("These are no fields of a point.")
    width, height = (int(header.get(key, [b"1"])[0]) for key in (b"WIDTH", b"HEIGHT"))
    return int(header[b"POINTS"][0]) if b"POINTS" in header else width * height, point_bytes


def _holds(file: BinaryIO, form: bytes, points: int, point_bytes: int, left: int) -> bool:
    """`left` is the number of bytes after the header."""
    if form == b"binary":
        return points * point_bytes <= left
    if form == b"binary_compressed":
        packed, unpacked = struct.unpack("<II", file.read(8))
        return bool(
            packed <= left - 8 and points * point_bytes <= unpacked <= packed * _BEST_LZF_RATIO
        )
    lines, last = 0, b"\n"
    while block := file.read(2**20):
        lines, last = lines + block.count(b"\n"), block[-1:]
    return points <= lines + (last != b"\n")
