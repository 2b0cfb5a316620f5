"""The picture of a location's paved ground, which the devkit calls the semantic prior."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import shapely
from PIL import Image, ImageDraw

from awsim_py.datasets.formats.png import write_png

PIXELS_PER_M = 10
_BAND_PIXELS = 2**22


def write_mask(path: Path, ground: Sequence[shapely.Polygon], size_m: Sequence[int]) -> None:
    """Its lower left corner is the origin."""
    width, height = (PIXELS_PER_M * int(side) for side in size_m)
    path.parent.mkdir(parents=True, exist_ok=True)
    pieces = [piece for polygon in ground for piece in _without_holes(polygon)]
    write_png(path, (width, height), 1, map(np.asarray, _bands(pieces, width, height)))


def _without_holes(polygon: shapely.Polygon) -> list[shapely.Polygon]:
    """Pillow fills them. A lane that is a whole ring has one."""
    if not polygon.interiors:
        return [polygon]
    return list(shapely.get_parts(shapely.constrained_delaunay_triangles(polygon)))


def _bands(ground: Sequence[shapely.Polygon], width: int, height: int) -> Iterator[Image.Image]:
    """From the top down. The whole picture would take 100 MB for each square kilometre."""
    tree, rows = shapely.STRtree(ground), max(_BAND_PIXELS // width, 1)
    for top in range(height, 0, -rows):
        band = Image.new("L", (width, min(rows, top)))
        pen, window = ImageDraw.Draw(band), np.array([0, top - rows, width, top]) / PIXELS_PER_M
        for index in tree.query(shapely.box(*window)):
            corners = shapely.get_coordinates(ground[index].exterior) * PIXELS_PER_M
            pen.polygon((corners * (1, -1) + (0, top)).round().ravel().tolist(), 255)
        yield band
