"""PNG files of 8-bit pixels. Pillow takes longer over one than a camera does to render it."""

import struct
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from isal import isal_zlib

from awsim_py.core.arrays import Ints

_COLOUR_TYPES = {1: 0, 3: 2}
"""By the number of channels: grey, and RGB."""
_UP = 2
"""The filter that stores each row as its difference from the one above."""


def write_png(path: Path, size: tuple[int, int], channels: int, bands: Iterable[Ints]) -> None:
    """`size` is the width and height. Each band has some rows of uint8, from the top down."""
    with path.open("wb") as file:

        def chunk(kind: bytes, data: bytes) -> None:
            check = isal_zlib.crc32(data, isal_zlib.crc32(kind))
            file.writelines([struct.pack(">I", len(data)), kind, data, struct.pack(">I", check)])

        file.write(b"\x89PNG\r\n\x1a\n")
        chunk(b"IHDR", struct.pack(">2I5B", *size, 8, _COLOUR_TYPES[channels], 0, 0, 0))
        packer, above = isal_zlib.compressobj(1), np.zeros(size[0] * channels, np.uint8)
        for band in bands:
            rows = band.reshape(len(band), -1)
            stored = np.empty((len(rows), 1 + len(above)), np.uint8)
            stored[:, 0], stored[0, 1:], stored[1:, 1:] = _UP, rows[0] - above, rows[1:] - rows[:-1]
            chunk(b"IDAT", packer.compress(stored.data))
            above = rows[-1]
        chunk(b"IDAT", packer.flush())
        chunk(b"IEND", b"")
