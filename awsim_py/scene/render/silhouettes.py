"""The pixels that each actor would cover if nothing hid it, and those of them in which it shows."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Ints, Record, Records
from awsim_py.jit.decorators import inlined, lean_kernel, subroutine
from awsim_py.jit.simd import LANES, bits, load, lowest_bit, splat, store, where
from awsim_py.scene.render import raster
from awsim_py.scene.render.tile import HEIGHT, WIDTH, Facet, Tile, open_facet
from awsim_py.scene.render.view import View

SILHOUETTE = np.dtype(
    [
        ("id", "i8"),
        ("whole", "i8"),  # pixels
        ("visible", "i8"),
        ("box", "i8", 4),  # the first column and row, then the last
        ("visible_box", "i8", 4),
    ]
)
_LEFT, _TOP, _RIGHT, _BOTTOM = range(4)


class Shown(NamedTuple):
    """A facet, and its view of the pieces that are ahead of it."""

    facet: Facet
    view: View


def measure_silhouettes(
    tile: Tile, models: raster.Soup, shown: list[Shown], instances: Ints
) -> Records:
    """SILHOUETTE rows of the actors that are in the picture, whose ids are `instances`."""
    ids = np.unique(np.concatenate([part.view.pieces["instance"] for part in shown]))
    rows = np.zeros(len(ids), SILHOUETTE)
    rows["id"] = ids
    rows["box"] = rows["visible_box"] = (*instances.shape[::-1], -1, -1)
    for part in shown:
        owners = part.view.pieces["instance"]
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        chosen = np.searchsorted(ids, owners[starts])
        own = rows[chosen]
        _measure(tile, models, part, instances, np.r_[starts, len(owners)], own)
        rows[chosen] = own
    return np.asarray(rows[rows["whole"] > 0])


@lean_kernel
def _measure(
    tile: Tile, models: raster.Soup, shown: Shown, instances: Ints, starts: Ints, rows: Records
) -> None:
    """Add to SILHOUETTE rows. The pieces of each run from its number in `starts` to the next."""
    frame, (facet, view) = tile.frames[0], shown
    raster.outline_pieces(tile, view)
    for top in range(0, facet.pinhole.height, HEIGHT):
        for left in range(0, facet.pinhole.width, WIDTH):
            if not facet.tiles[top // HEIGHT, left // WIDTH]:
                continue
            open_facet(tile, facet, left, top, (0.0, 0.0))
            for number in range(len(rows)):
                first, last = starts[number], starts[number + 1]
                if not _reaches(frame, view.outlines, first, last):
                    continue
                raster.draw_pieces(tile, models, view, first, last)
                if frame["drawn"] > 1:
                    _count_and_clear(tile, left, top, instances, rows[number])


@inlined
def _reaches(frame: Record, outlines: Records, first: int, last: int) -> bool:
    x, y, reaches = frame["x"], frame["y"], False
    for piece in range(first, last):
        reaches |= raster.overlaps(outlines[piece], x["low"], x["high"], y["low"], y["high"])
    return reaches


@subroutine
def _count_and_clear(tile: Tile, left: int, top: int, instances: Ints, row: Records) -> None:
    frame = tile.frames[0]
    frame["drawn"] = 1
    for at in range(0, HEIGHT * WIDTH, LANES):
        is_covered = load(tile.owners, at) > 0
        covered = bits(is_covered)
        if covered:
            store(tile.owners, at, splat(0))
            store(tile.nearness, at, where(is_covered, frame["furthest"], load(tile.nearness, at)))
        while covered:
            x, y = left + at % WIDTH + lowest_bit(covered), top + at // WIDTH
            covered &= covered - 1
            if y < instances.shape[0] and x < instances.shape[1]:
                row["whole"] += 1
                _include(row["box"], x, y)
                if instances[y, x] == row["id"]:
                    row["visible"] += 1
                    _include(row["visible_box"], x, y)


@subroutine
def _include(box: Ints, x: int, y: int) -> None:
    box[_LEFT], box[_TOP] = min(box[_LEFT], x), min(box[_TOP], y)
    box[_RIGHT], box[_BOTTOM] = max(box[_RIGHT], x), max(box[_BOTTOM], y)
