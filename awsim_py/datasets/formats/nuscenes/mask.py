"""The picture of a location's paved ground, which the devkit calls the semantic prior."""

import struct
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import shapely
from PIL import Image, ImageDraw

PIXELS_PER_M = 10
_BAND_PIXELS = 2**22


def write_mask(path: Path, ground: Sequence[shapely.Polygon], size_m: Sequence[int]) -> None:
    """Its lower left corner is the origin. Holes in the polygons are filled.

    Pillow would need the whole picture in memory, which is 100 MB for each square kilometre.
    """
    width, height = (PIXELS_PER_M * int(side) for side in size_m)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:

        def chunk(kind: bytes, data: bytes) -> None:
            check = struct.pack(">I", zlib.crc32(kind + data))
            file.write(struct.pack(">I", len(data)) + kind + data + check)

        file.write(b"\x89PNG\r\n\x1a\n")
        chunk(b"IHDR", struct.pack(">2I5B", width, height, 8, 0, 0, 0, 0))
        packer = zlib.compressobj(strategy=zlib.Z_RLE)
        for band in _bands(ground, width, height):
            # Each row begins with the number of its filter, and 0 is none.
            chunk(b"IDAT", packer.compress(np.pad(np.asarray(band), ((0, 0), (1, 0))).tobytes()))
        chunk(b"IDAT", packer.flush())
        chunk(b"IEND", b"")


def _bands(ground: Sequence[shapely.Polygon], width: int, height: int) -> Iterator[Image.Image]:
    """From the top down."""
    tree, rows = shapely.STRtree(ground), max(_BAND_PIXELS // width, 1)
    for top in range(height, 0, -rows):
        band = Image.new("L", (width, min(rows, top)))
        pen, window = ImageDraw.Draw(band), np.array([0, top - rows, width, top]) / PIXELS_PER_M
        for index in tree.query(shapely.box(*window)):
            corners = shapely.get_coordinates(ground[index].exterior) * PIXELS_PER_M
            pen.polygon((corners * (1, -1) + (0, top)).round().ravel().tolist(), 255)
        yield band
