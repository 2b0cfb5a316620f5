"""The pixels that each actor would cover if nothing hid it, and those of them in which it shows."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Ints, Record, Records
from awsim_py.jit.decorators import inlined, lean_kernel, subroutine
from awsim_py.jit.simd import LANES, Vector, bits, greater, largest, load, ramp, splat, store, where
from awsim_py.scene.render import raster
from awsim_py.scene.render.tile import HEIGHT, WIDTH, Facet, Tile, open_facet, total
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

_Tally = tuple[Vector, ...]
"""In each lane: a number of pixels, their least x and y, both negated, and their greatest."""


class Shown(NamedTuple):
    """A facet, and its view of the pieces."""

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
    if spare := -instances.shape[1] % LANES:
        instances = np.pad(instances, ((0, 0), (0, spare)))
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
                    _count_and_clear(
                        tile, (left, top), facet.pinhole.width, instances, rows[number]
                    )


@inlined
def _reaches(frame: Record, outlines: Records, first: int, last: int) -> bool:
    x, y, reaches = frame["x"], frame["y"], False
    for piece in range(first, last):
        reaches |= raster.overlaps(outlines[piece], x["low"], x["high"], y["low"], y["high"])
    return reaches


@subroutine
def _count_and_clear(
    tile: Tile, corner: tuple[int, int], width: int, instances: Ints, row: Record
) -> None:
    """`corner` is the tile's first column and row. `instances` is padded beyond `width`."""
    frame, (left, top), nowhere = tile.frames[0], corner, splat(-np.inf)
    frame["drawn"] = 1
    whole = visible = splat(0.0), nowhere, nowhere, nowhere, nowhere
    for column in range(0, frame["x"]["size"], LANES):
        x = ramp() + (left + column)
        for line in range(frame["y"]["size"]):
            at = column * HEIGHT + line * LANES
            is_covered = load(tile.owners, at) > 0
            if not bits(is_covered):
                continue
            store(tile.owners, at, splat(0))
            store(tile.nearness, at, where(is_covered, frame["furthest"], load(tile.nearness, at)))
            ids = load(instances, (top + line) * instances.shape[1] + left + column)
            is_covered, y = is_covered & (x < width), splat(float(top + line))
            whole = _including(whole, is_covered, x, y)
            visible = _including(visible, is_covered & (ids == row["id"]), x, y)
    row["whole"] += _add_to_box(row["box"], whole)
    row["visible"] += _add_to_box(row["visible_box"], visible)


@inlined
def _including(tally: _Tally, mask: Vector, x: Vector, y: Vector) -> _Tally:
    count, left, top, right, bottom = tally
    return (
        where(mask, count + 1, count),
        where(mask, greater(0 - x, left), left),
        where(mask, greater(0 - y, top), top),
        where(mask, greater(x, right), right),
        where(mask, greater(y, bottom), bottom),
    )


@inlined
def _add_to_box(box: Ints, tally: _Tally) -> int:
    """Returns the number of pixels."""
    count = int(total(tally[0]))
    if count:
        for side in range(2):
            box[side] = min(box[side], -int(largest(tally[1 + side])))
            box[2 + side] = max(box[2 + side], int(largest(tally[3 + side])))
    return count
