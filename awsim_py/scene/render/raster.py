"""Finds the nearest triangle at each pixel of a tile.

Edges are planes through the eye, so triangles need no clipping and pixels may look anywhere. The
scenery's tree is walked from front to back, and a branch that is already hidden is skipped.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Records
from awsim_py.jit.decorators import inlined, subroutine
from awsim_py.jit.simd import (
    LANES,
    Vector,
    bits,
    floor,
    fused,
    greater,
    largest,
    lesser,
    load,
    lowest_bit,
    ramp,
    store,
    to_ints,
    where,
)
from awsim_py.jit.vectors import Triple, cross, dot, edge_normal, minus, times
from awsim_py.scene.render.surfaces import BOX, EDGES, NORMAL, PLANE, SCALE, Look, describe
from awsim_py.scene.render.tile import HEIGHT, MOST_DRAWN, WIDTH, Tile, pixel_range

_BATCH = 2 * LANES
"""A branch with no more triangles is drawn whole."""


class Soup(NamedTuple):
    corners: Floats
    """(9, triangles + LANES) float32."""
    faces: Records


class Views(NamedTuple):
    """A view is (3, 5) float32: a point p is at view[:, :3] @ (p - view[:, 4]) + view[:, 3]."""

    scenery: Floats
    pieces: Floats
    """(pieces, 3, 5)."""
    outlines: Floats
    """(pieces, 4): see `outline_pieces`."""


@subroutine
def draw_scenery(
    tile: Tile, soup: Soup, tree: Records, view: Floats, look: Look, pieces: Records
) -> None:
    frame, stack = tile.frames[0], tile.stack
    middle = (
        (frame["x"]["low"] + frame["x"]["high"]) / 2,
        (frame["y"]["low"] + frame["y"]["high"]) / 2,
    )
    stack[0], waiting = 0, 1
    while waiting:
        waiting -= 1
        node = tree[stack[waiting]]
        if not _shows(tile, view, node["low"], node["high"]):
            continue
        if node["count"] <= _BATCH:
            _draw(tile, soup, node["first"], node["count"], view, look, pieces, -1)
            continue
        axis = view[:, node["axis"]]
        backwards = (
            axis[2] + (not frame["is_flat"]) * (axis[0] * middle[0] + axis[1] * middle[1]) < 0
        )
        stack[waiting] = node["child"] + 1 - backwards
        stack[waiting + 1] = node["child"] + backwards
        waiting += 2


@subroutine
def outline_pieces(tile: Tile, pieces: Records, views: Views) -> None:
    """Fill `views.outlines` with the lowest and highest x, then y, of each piece's directions."""
    for number, piece in enumerate(pieces):
        corners = _box_corners(views.pieces[number], piece["low"], piece["high"])
        for column, limit in enumerate(_outline(tile.frames[0], corners)):
            views.outlines[number, column] = limit


@subroutine
def draw_pieces(tile: Tile, soup: Soup, pieces: Records, views: Views, look: Look) -> None:
    x, y = tile.frames[0]["x"], tile.frames[0]["y"]
    for number, piece in enumerate(pieces):
        outline, view = views.outlines[number], views.pieces[number]
        is_within = overlaps(outline, x["low"], x["high"], y["low"], y["high"])
        if is_within and _shows(tile, view, piece["low"], piece["high"]):
            _draw(tile, soup, piece["first"], piece["count"], view, look, pieces, number)


@inlined
def overlaps(outline: Floats, left: float, right: float, top: float, bottom: float) -> bool:
    return bool(
        outline[0] < right and outline[1] > left and outline[2] < bottom and outline[3] > top
    )


@inlined
def _seen(view: Floats, x: Vector, y: Vector, z: Vector) -> Triple:
    x, y, z = x - view[0, 4], y - view[1, 4], z - view[2, 4]
    return (
        fused(x, view[0, 0], fused(y, view[0, 1], fused(z, view[0, 2], view[0, 3]))),
        fused(x, view[1, 0], fused(y, view[1, 1], fused(z, view[1, 2], view[1, 3]))),
        fused(x, view[2, 0], fused(y, view[2, 1], fused(z, view[2, 2], view[2, 3]))),
    )


@inlined
def _box_corners(view: Floats, low: Floats, high: Floats) -> Triple:
    corner = to_ints(ramp())
    x, y = where(corner & 1 == 0, low[0], high[0]), where(corner & 2 == 0, low[1], high[1])
    return _seen(view, x, y, where(corner & 4 == 0, low[2], high[2]))


@inlined
def _outline(frame: Records, corners: Triple) -> tuple[Any, Any, Any, Any]:
    x, y, z = corners
    if not frame["is_flat"]:
        if bits(z < 1e-3):
            endless = np.float32(np.inf)
            return -endless, endless, -endless, endless
        x, y = x * (1 / z), y * (1 / z)
    return -largest(0 - x), largest(x), -largest(0 - y), largest(y)


@inlined
def _shows(tile: Tile, view: Floats, low: Floats, high: Floats) -> bool:
    """Could any of a box be seen in the tile, past what is drawn already?"""
    frame, (x, y, z) = tile.frames[0], _box_corners(view, low, high)
    across, down = frame["x"], frame["y"]
    depth = z * 0 + 1 if frame["is_flat"] else z
    if not (
        bits(x > depth * across["low"])
        and bits(x < depth * across["high"])
        and bits(y > depth * down["low"])
        and bits(y < depth * down["high"])
        and bits(depth > 0)
    ):
        return False
    nearness = largest(0 - z)
    if not frame["is_flat"]:
        if nearness > -1e-3:
            return True
        nearness = np.float32(-1) / nearness
    outline = _outline(frame, (x, y, z))
    left, right = pixel_range(across, outline[0], outline[1])
    top, bottom = pixel_range(down, outline[2], outline[3])
    first, last = math.ceil(min(max(left, 0), WIDTH)), int(min(max(right + 1, 0), WIDTH))
    for row in range(math.ceil(min(max(top, 0), HEIGHT)), int(min(max(bottom + 1, 0), HEIGHT))):
        for column in range(first, last, LANES):
            is_open = load(tile.nearness, row * WIDTH + column) < nearness
            if bits(is_open & (ramp() < last - column)):
                return True
    return False


@subroutine
def _draw(
    tile: Tile,
    soup: Soup,
    first: int,
    count: int,
    view: Floats,
    look: Look,
    pieces: Records,
    piece: int,
) -> None:
    frame = tile.frames[0]
    for batch in range(first, first + count, LANES):
        left = _set_up(tile, soup.corners, batch, view) & (
            (1 << min(first + count - batch, LANES)) - 1
        )
        while left and frame["drawn"] < MOST_DRAWN:
            number = lowest_bit(left)
            left &= left - 1
            set_up = tile.set_up[:, number]
            if _fill(tile, set_up) and not frame["is_flat"]:
                describe(
                    tile.surfaces[frame["drawn"]],
                    set_up,
                    soup.faces[batch + number],
                    look,
                    pieces,
                    piece,
                )
                frame["drawn"] += 1


@inlined
def _corner(corners: Floats, corner: int, batch: int, view: Floats) -> Triple:
    at, row = 3 * corner * corners.shape[1] + batch, corners.shape[1]
    return _seen(view, load(corners, at), load(corners, at + row), load(corners, at + 2 * row))


@inlined
def _set_up(tile: Tile, corners: Floats, batch: int, view: Floats) -> int:
    """Fill `tile.set_up` for 16 triangles. Returns a bit for each that may cover a pixel."""
    frame, out = tile.frames[0], tile.set_up
    a = _corner(corners, 0, batch, view)
    b = _corner(corners, 1, batch, view)
    c = _corner(corners, 2, batch, view)
    normal = cross(minus(b, a), minus(c, a))
    if frame["is_flat"]:
        volume, one = normal[2], a[2] * 0 + 1
        plane = times((normal[0], normal[1], 0 - dot(normal, a)), 1 / volume)
        a, b, c = (a[0], a[1], one), (b[0], b[1], one), (c[0], c[1], one)
    else:
        volume = dot(normal, a)
        plane = times(normal, 1 / volume)

    is_cut = lesser(lesser(a[2], b[2]), c[2]) < 1e-3
    shown = (greater(greater(a[2], b[2]), c[2]) > 0) & ((volume > 0) | (volume < 0))
    wa, wb, wc = 1 / a[2], 1 / b[2], 1 / c[2]
    for axis, limits, size in ((0, frame["x"], WIDTH), (1, frame["y"], HEIGHT)):
        one, two, three = a[axis] * wa, b[axis] * wb, c[axis] * wc
        low, high = pixel_range(
            limits, lesser(lesser(one, two), three), greater(greater(one, two), three)
        )
        low = where(is_cut, 0.0, greater(0 - floor(0 - low), 0))
        high = where(is_cut, float(size), lesser(floor(high) + 1, size))
        shown &= low < high
        store(out, (BOX + 2 * axis) * LANES, low)
        store(out, (BOX + 2 * axis + 1) * LANES, high)
    if not bits(shown):
        return 0

    sign, x, y = where(volume < 0, -1.0, 1.0), frame["x"], frame["y"]
    for number, (one, other) in enumerate(((b, c), (c, a), (a, b))):
        edge = times(edge_normal(one, other), sign)
        best = greater(edge[0] * x["low"], edge[0] * x["high"]) + greater(
            edge[1] * y["low"], edge[1] * y["high"]
        )
        shown &= best + edge[2] >= 0
        _put(out, EDGES + 3 * number, edge)
    _put(out, PLANE, plane)
    _put(out, NORMAL, times(normal, 0 - sign))
    store(out, SCALE * LANES, sign * 0.5 / volume)
    return int(bits(shown))


@inlined
def _put(rows: Floats, first: int, values: Triple) -> None:
    for axis in range(3):
        store(rows, (first + axis) * LANES, values[axis])


@inlined
def _fill(tile: Tile, set_up: Floats) -> bool:
    """Draw one triangle. Returns whether it won a pixel."""
    frame, won = tile.frames[0], 0
    owner, nearest = frame["drawn"], frame["nearest"]
    a = _plane(set_up, EDGES)
    b = _plane(set_up, EDGES + 3)
    c = _plane(set_up, EDGES + 6)
    plane = _plane(set_up, PLANE)
    first, last = int(set_up[BOX]) & -LANES, int(set_up[BOX + 1])
    for row in range(int(set_up[BOX + 2]), int(set_up[BOX + 3])):
        for at in range(row * WIDTH + first, row * WIDTH + last, LANES):
            x, y = load(tile.xs, at), load(tile.ys, at)
            here, before = _at(plane, x, y), load(tile.nearness, at)
            inside = lesser(lesser(_at(a, x, y), _at(b, x, y)), _at(c, x, y)) >= 0
            wins = inside & (here > before) & (here < nearest)
            store(tile.nearness, at, where(wins, here, before))
            store(tile.owners, at, where(wins, owner, load(tile.owners, at)))
            won |= bits(wins)
    return won != 0


@inlined
def _plane(set_up: Floats, row: int) -> Triple:
    return set_up[row], set_up[row + 1], set_up[row + 2]


@inlined
def _at(plane: Triple, x: Vector, y: Vector) -> Vector:
    return fused(x, plane[0], fused(y, plane[1], plane[2]))
