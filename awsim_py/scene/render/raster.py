"""Finds the nearest triangle at each pixel of a tile.

Edges are planes through the eye, so triangles need no clipping and pixels may look anywhere. The
scenery's tree is walked from front to back, and a branch that is already hidden is skipped.
"""

from typing import Any, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Record, Records
from awsim_py.jit.decorators import inlined, subroutine
from awsim_py.jit.references import by_reference
from awsim_py.jit.simd import (
    LANES,
    Vector,
    bits,
    floor,
    fused,
    greater,
    lane,
    largest,
    lesser,
    load,
    lowest_bit,
    prefetch,
    ramp,
    splat,
    store,
    to_ints,
    where,
)
from awsim_py.jit.vectors import Triple, cross, dot, edge_normal, minus, times
from awsim_py.scene.render.surfaces import (
    BOTTOM,
    EDGE_AB,
    EDGE_BC,
    EDGE_CA,
    LEFT,
    NORMAL,
    PLANE,
    RIGHT,
    SCALE,
    SCENERY,
    TOP,
    describe,
    owner_of,
    smooth,
)
from awsim_py.scene.render.tile import HEIGHT, MOST_DRAWN, STRIP, Tile, pixel_range, pixels_within
from awsim_py.scene.render.view import View, set_transform

_BATCH = LANES
"""A branch with no more triangles is drawn whole."""
_FEW_VECTORS = 12
"""A triangle whose box has no more is not worth finding its own rows in each strip."""


@by_reference
class Soup(NamedTuple):
    corners: Floats
    """(9, triangles + LANES) float32."""
    faces: Records


@by_reference
class Geometry(NamedTuple):
    """The triangles that never change."""

    scenery: Soup
    tree: Records
    """NODE rows over the scenery."""
    models: Soup


@subroutine
def draw_scenery(tile: Tile, geometry: Geometry, view: View) -> None:
    frame, stack, transform = tile.frames[0], tile.stack, view.transforms[SCENERY]
    middle = (
        (frame["x"]["low"] + frame["x"]["high"]) / 2,
        (frame["y"]["low"] + frame["y"]["high"]) / 2,
    )
    stack[0], waiting = 0, 1
    while waiting:
        waiting -= 1
        node = geometry.tree[stack[waiting]]
        prefetch(geometry.tree, node["child"])
        prefetch(geometry.tree, node["child"] + 1)
        if not shows(tile, transform, node["low"], node["high"]):
            continue
        if node["count"] <= _BATCH:
            _draw(tile, geometry.scenery, node["first"], node["count"], view, SCENERY)
            continue
        axis = transform["matrix"][:, node["axis"]]
        backwards = (
            axis[2] + (not frame["is_flat"]) * (axis[0] * middle[0] + axis[1] * middle[1]) < 0
        )
        stack[waiting] = node["child"] + 1 - backwards
        stack[waiting + 1] = node["child"] + backwards
        waiting += 2


@subroutine
def outline_pieces(tile: Tile, view: View) -> None:
    """Fill in their transforms and outlines. One that is behind the camera overlaps nothing."""
    frame, pieces, endless = tile.frames[0], view.pieces, np.float32(np.inf)
    for number in range(len(pieces)):
        piece, transform, out = pieces[number], view.transforms[number], view.outlines[number]
        set_transform(transform, view.axes, piece["to_world"])
        corners = box_corners(transform, piece["low"], piece["high"])
        sides = endless, -endless, endless, -endless
        if frame["is_flat"] or bits(corners[2] > 0):
            sides = _outline(frame, corners)
        out["left"], out["right"], out["top"], out["bottom"] = sides


@subroutine
def draw_pieces(tile: Tile, models: Soup, view: View, first: int, last: int) -> None:
    """Those from `first` up to, and without, `last`."""
    x, y = tile.frames[0]["x"], tile.frames[0]["y"]
    for number in range(first, last):
        piece = view.pieces[number]
        is_within = overlaps(view.outlines[number], x["low"], x["high"], y["low"], y["high"])
        if is_within and shows(tile, view.transforms[number], piece["low"], piece["high"]):
            _draw(tile, models, piece["first"], piece["count"], view, number)


@inlined
def overlaps(outline: Record, left: float, right: float, top: float, bottom: float) -> bool:
    is_level = outline["top"] < bottom and outline["bottom"] > top
    return bool(is_level and outline["left"] < right and outline["right"] > left)


@inlined
def _seen(transform: Record, x: Vector, y: Vector, z: Vector) -> Triple:
    matrix, shift = transform["matrix"], transform["shift"]
    x, y, z = minus((x, y, z), transform["pivot"])
    return (
        fused(x, matrix[0, 0], fused(y, matrix[0, 1], fused(z, matrix[0, 2], shift[0]))),
        fused(x, matrix[1, 0], fused(y, matrix[1, 1], fused(z, matrix[1, 2], shift[1]))),
        fused(x, matrix[2, 0], fused(y, matrix[2, 1], fused(z, matrix[2, 2], shift[2]))),
    )


@inlined
def box_corners(transform: Record, low: Floats, high: Floats) -> Triple:
    corner = to_ints(ramp())
    x, y = where(corner & 1 == 0, low[0], high[0]), where(corner & 2 == 0, low[1], high[1])
    return _seen(transform, x, y, where(corner & 4 == 0, low[2], high[2]))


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
def shows(tile: Tile, transform: Record, low: Floats, high: Floats) -> bool:
    """Could any of a box be seen in the tile, past what is drawn already?"""
    frame, (x, y, z) = tile.frames[0], box_corners(transform, low, high)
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
    low_x, high_x, low_y, high_y = _outline(frame, (x, y, z))
    first, last = pixels_within(across, low_x, high_x)
    top, bottom = pixels_within(down, low_y, high_y)
    for column in range(first & -LANES, last, LANES):
        needed = where((ramp() >= first - column) & (ramp() < last - column), nearness, -np.inf)
        for at in range(column * HEIGHT + top * LANES, column * HEIGHT + bottom * LANES, LANES):
            if bits(load(tile.nearness, at) < needed):
                return True
    return False


@subroutine
def _draw(tile: Tile, soup: Soup, first: int, count: int, view: View, piece: int) -> None:
    """`count` triangles of a piece, or of SCENERY."""
    frame, transform = tile.frames[0], view.transforms[piece]
    for batch in range(first, first + count, LANES):
        wanted = (1 << min(first + count - batch, LANES)) - 1
        left = _set_up(tile, soup.corners, batch, transform) & wanted
        coming = 0 if frame["is_flat"] else left
        while coming:
            prefetch(soup.faces, batch + lowest_bit(coming))
            coming &= coming - 1
        while left and frame["drawn"] < MOST_DRAWN:
            number = lowest_bit(left)
            left &= left - 1
            set_up, face, owner = tile.set_up[:, number], soup.faces[batch + number], 0
            if not frame["is_flat"]:
                owner = owner_of(frame["drawn"], face, view.look, piece)
            if _fill(tile, set_up, owner) and owner:
                surface = tile.surfaces[frame["drawn"]]
                describe(surface, set_up, face, view.look, view.pieces, piece)
                smooth(surface, set_up, face, transform["turn"])
                frame["drawn"] += 1


@inlined
def _corner(corners: Floats, corner: int, batch: int, transform: Record) -> Triple:
    at, row = 3 * corner * corners.shape[1] + batch, corners.shape[1]
    return _seen(transform, load(corners, at), load(corners, at + row), load(corners, at + 2 * row))


@inlined
def _set_up(tile: Tile, corners: Floats, batch: int, transform: Record) -> int:
    """Fill `tile.set_up` for 16 triangles. Returns a bit for each that may cover a pixel."""
    frame, out = tile.frames[0], tile.set_up
    a = _corner(corners, 0, batch, transform)
    b = _corner(corners, 1, batch, transform)
    c = _corner(corners, 2, batch, transform)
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
    sides = (0, frame["x"], LEFT, RIGHT), (1, frame["y"], TOP, BOTTOM)
    for axis, limits, low_row, high_row in sides:
        size = np.float32(limits["size"])
        one, two, three = a[axis] * wa, b[axis] * wb, c[axis] * wc
        low, high = pixel_range(
            limits, lesser(lesser(one, two), three), greater(greater(one, two), three)
        )
        low = where(is_cut, 0.0, greater(0 - floor(0 - low), 0))
        high = where(is_cut, size, lesser(floor(high) + 1, size))
        shown &= low < high
        store(out, low_row * LANES, low)
        store(out, high_row * LANES, high)
    if not bits(shown):
        return 0

    sign, x, y = where(volume < 0, -1.0, 1.0), frame["x"], frame["y"]
    for row, one, other in ((EDGE_BC, b, c), (EDGE_CA, c, a), (EDGE_AB, a, b)):
        edge = times(edge_normal(one, other), sign)
        best = greater(edge[0] * x["low"], edge[0] * x["high"]) + greater(
            edge[1] * y["low"], edge[1] * y["high"]
        )
        shown &= best + edge[2] >= 0
        _put(out, row, edge)
    _put(out, PLANE, plane)
    _put(out, NORMAL, times(normal, 0 - sign))
    store(out, SCALE * LANES, sign * 0.5 / volume)
    return int(bits(shown))


@inlined
def _put(rows: Floats, first: int, values: Triple) -> None:
    for axis in range(3):
        store(rows, (first + axis) * LANES, values[axis])


@inlined
def _fill(tile: Tile, set_up: Floats, owner: int) -> bool:
    """Draw one triangle. Returns whether it won a pixel."""
    frame, won = tile.frames[0], ramp() < 0
    xs, ys, nearness, owners = tile.xs, tile.ys, tile.nearness, tile.owners
    nearest, y_mask, is_bent = frame["nearest"], frame["y"]["mask"], frame["x"]["mask"] == -1
    a, b, c = _plane(set_up, EDGE_BC), _plane(set_up, EDGE_CA), _plane(set_up, EDGE_AB)
    plane, rows = _plane(set_up, PLANE), (splat(set_up[TOP]), splat(set_up[BOTTOM]))
    first, last = int(set_up[LEFT]) // LANES, (int(set_up[RIGHT]) + LANES - 1) // LANES
    if (last - first) * int(set_up[BOTTOM] - set_up[TOP]) > _FEW_VECTORS:
        rows = _inside(frame, c, _inside(frame, b, _inside(frame, a, rows)))
    tops, bottoms = to_ints(rows[0]) * LANES, to_ints(rows[1]) * LANES
    for strip in range(first, last):
        at, end = strip * STRIP + lane(tops, strip), strip * STRIP + lane(bottoms, strip)
        rests = _at_x((a, b, c, plane), load(xs, strip * STRIP))
        while at < end:
            if is_bent:
                rests = _at_x((a, b, c, plane), load(xs, at))
            y, before = load(ys, at & y_mask), load(nearness, at)
            least = lesser(fused(y, a[1], rests[0]), fused(y, b[1], rests[1]))
            here = fused(y, plane[1], rests[3])
            wins = (
                (lesser(least, fused(y, c[1], rests[2])) >= 0) & (here > before) & (here < nearest)
            )
            store(nearness, at, where(wins, here, before))
            store(owners, at, where(wins, owner, load(owners, at)))
            won, at = won | wins, at + LANES
    return bool(bits(won))


@inlined
def _inside(frame: Record, edge: Triple, rows: tuple[Vector, Vector]) -> tuple[Vector, Vector]:
    """Narrow each strip's range of rows to those that may be inside an edge. A lane is a strip."""
    x, step, (tops, bottoms) = frame["x"], frame["x"]["step"], rows
    start = ramp() * (step * np.float32(LANES))
    left, right = start + x["least"], start + (x["most"] + step * np.float32(LANES - 1))
    slope = np.float32(-1) / edge[1]
    y = (greater(left * edge[0], right * edge[0]) + edge[2]) * slope
    low, high = pixel_range(frame["y"], y, y)
    is_above = splat(slope) < 0
    return (
        where(is_above, lesser(greater(0 - floor(0 - low), tops), HEIGHT), tops),
        where(is_above, bottoms, greater(lesser(floor(high) + 1, bottoms), 0)),
    )


@inlined
def _plane(set_up: Floats, row: int) -> Triple:
    return set_up[row], set_up[row + 1], set_up[row + 2]


@inlined
def _at_x(planes: tuple[Triple, ...], x: Vector) -> tuple[Vector, Vector, Vector, Vector]:
    """The terms of four planes that do not depend on y."""
    a, b, c, d = planes
    return fused(x, a[0], a[2]), fused(x, b[0], b[2]), fused(x, c[0], c[2]), fused(x, d[0], d[2])
