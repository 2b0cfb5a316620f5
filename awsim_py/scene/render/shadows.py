"""The sun's view of what is nearest to it: a fine map near the camera, and a coarse one around.

Each map is centred on a point of a fixed grid, so a picture does not depend on those before it, and
the scenery is drawn again only when the camera reaches another point. Actors are drawn each time.
"""

import functools
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Record, Records
from awsim_py.jit.decorators import inlined, lean_kernel
from awsim_py.jit.pairs import read_pairs
from awsim_py.jit.references import by_reference
from awsim_py.jit.simd import (
    LANES,
    Vector,
    bits,
    fused,
    greater,
    lesser,
    load,
    magnitude,
    reinterpret,
    splat,
    store,
    to_floats,
    to_ints,
    where,
)
from awsim_py.jit.streaming import aligned_zeros
from awsim_py.jit.vectors import Triple
from awsim_py.scene.render import raster
from awsim_py.scene.render.colours import fused_dot
from awsim_py.scene.render.surfaces import Look
from awsim_py.scene.render.tile import HEIGHT, WIDTH, Pinhole, Tile, new_tile, open_tile
from awsim_py.scene.render.view import View, view_from

if TYPE_CHECKING:  # So that a change to it compiles no kernel again.
    from awsim_py.scene.render.stage import Stage

SIZE = 1536
_FINE, _COARSE = range(2)
_TEXELS_M = (0.0625, 0.5)
_AHEAD, _GRID = 0.3, 1 / 6
"""Shares of a map's width: how far ahead of the camera its centre is, and the grid's spacing."""
_OFFSET_TEXELS = 1.6
"""A point is looked up this far off its surface, which keeps it out of its own shadow."""
_ACTORS_M = 170.0
"""Beyond this, an actor's shadow is thinner than a pixel."""
_FINE_REACH_M = (SIZE / 2 - 4) * _TEXELS_M[_FINE]
"""From its middle. Points beyond are looked up in the coarse map."""
_BLUR_TEXELS = _OFFSET_TEXELS + 2
"""A point reads no texel further from itself."""


@by_reference
class Shade(NamedTuple):
    maps: Floats
    """(2, SIZE, SIZE) nearness to the sun."""
    axes: Floats
    """(3, 3) float32 rows: the maps' right, down and forward."""
    eye: Floats
    """(2, 3) float32: the camera, in metres along those axes from each map's middle."""


class Sight(NamedTuple):
    """A camera, from the world's origin."""

    eye: Floats
    forward: Floats
    sides: Floats
    """(n, 3) the inward unit normals of any planes through the eye that bound what it sees."""


@by_reference
class _ShadowMap(NamedTuple):
    lens: Pinhole
    still: Floats
    """(SIZE, SIZE) the nearness of the scenery alone."""
    live: Floats
    """The same, with the actors."""
    touched: Ints
    """(down, across, 4): each tile's box of texels in which those two may differ."""
    unseen: tuple[float, float, float, float]
    """The left, right, top and bottom of a part that is never looked up, in m."""
    bounds: Floats
    """(n, 4) float32 planes in the map's view. The camera sees only where all are positive."""
    floor: Floats
    """(3,) float32 how far along the sun's rays the world ends, as a plane over (x, y, 1)."""
    is_stale: bool
    """Whether `still` has to be drawn."""


class Shadows:
    def __init__(self, stage: "Stage") -> None:
        self._stage, self._tile = stage, new_tile(np.inf, -np.inf, is_flat=True)
        self._still, self._maps = aligned_zeros((2, 2, SIZE, SIZE), np.float32)
        self._touched = np.zeros((2, SIZE // HEIGHT, SIZE // WIDTH, 4), np.int64)
        self._drawn_for: list[object] = [None, None]

    def unlit(self) -> Shade:
        return Shade(self._maps, np.zeros((3, 3), np.float32), np.zeros((2, 3), np.float32))

    def cast(self, to_sun: Floats, sight: Sight, pieces: Records, look: Look) -> Shade:
        eye, forward, sides = sight
        axes, eyes = _axes_towards(*to_sun), []
        away = pieces["to_world"][..., 3] - eye
        pieces = pieces.compress(np.einsum("pi,pi->p", away, away) < _ACTORS_M**2)
        normals, (right_up, down_up, sinking) = sides @ axes.T, axes[:, 2]
        lowest = away[:, 2].min(initial=self._stage.geometry.tree["low"][0, 2] - eye[2]) + eye[2]
        for level, texel in enumerate(_TEXELS_M):
            grid = _GRID * SIZE * texel
            ahead = axes @ (eye + forward * _AHEAD * SIZE * texel)
            middle = (ahead / grid).round() * (grid, grid, 0)
            eyes.append(axes @ eye - middle)
            x, y, _ = eyes[level] - eyes[_FINE]
            reach, key = level * (_FINE_REACH_M - _BLUR_TEXELS * texel), (*middle, *to_sun)
            bounds = np.empty((len(sides), 4), np.float32)
            bounds[:, :3], bounds[:, 3] = normals, _BLUR_TEXELS * texel - normals @ eyes[level]
            floor = right_up, down_up, middle @ axes[:, 2] - lowest + _BLUR_TEXELS * texel
            target = _ShadowMap(
                Pinhole(SIZE, SIZE, 1 / texel, 1 / texel, SIZE / 2, SIZE / 2),
                self._still[level],
                self._maps[level],
                self._touched[level],
                (x - reach, x + reach, y - reach, y + reach),
                bounds,
                np.array(floor, np.float32) / np.float32(-sinking),
                self._drawn_for[level] != key,
            )
            view = view_from(axes, middle @ axes, pieces, look)
            _draw(self._tile, self._stage.geometry, view, target)
            self._drawn_for[level] = key
        return Shade(self._maps, axes.astype(np.float32), np.array(eyes, np.float32))


@functools.lru_cache(maxsize=1)
def _axes_towards(*to_sun: float) -> Floats:
    """As `Shade.axes`."""
    right = np.cross((0, 0, 1) if abs(to_sun[2]) < 0.999 else (0, 1, 0), to_sun)
    right = right / np.linalg.norm(right)
    return np.array([right, np.cross(right, to_sun), np.negative(to_sun)])


@lean_kernel
def _draw(tile: Tile, geometry: raster.Geometry, view: View, target: _ShadowMap) -> None:
    lens, still, live, touched = target.lens, target.still, target.live, target.touched
    for top in range(0, SIZE, HEIGHT):
        for left in range(0, SIZE, WIDTH):
            box = touched[top // HEIGHT, left // WIDTH]
            if target.is_stale:
                open_tile(tile, lens, left, top, (0.0, 0.0))
                raster.draw_scenery(tile, geometry, view)
                for row in range(HEIGHT):
                    for column in range(0, WIDTH, LANES):
                        nearness = load(tile.nearness, column * HEIGHT + row * LANES)
                        store(still, (top + row) * SIZE + left + column, nearness)
                box[0], box[1], box[2], box[3] = left, left + WIDTH, top, top + HEIGHT
            for row in range(box[2], box[3]):
                for at in range(row * SIZE + box[0], row * SIZE + box[1], LANES):
                    store(live, at, load(still, at))
            box[0], box[1], box[2], box[3] = SIZE, 0, SIZE, 0
    raster.outline_pieces(tile, view)
    for number in range(len(view.pieces)):
        outline = view.outlines[number]
        if _may_show(target, view.pieces[number], view.transforms[number], outline):
            _touch(touched, outline, lens.fx)
        else:
            outline["top"] = np.inf
    for down in range(SIZE // HEIGHT):
        for across in range(SIZE // WIDTH):
            box = touched[down, across]
            left, right, top, bottom = box[0], box[1], box[2], box[3]
            if left >= right or top >= bottom:
                continue
            part = Pinhole(right, bottom, lens.fx, lens.fy, lens.cx, lens.cy)
            open_tile(tile, part, left, top, (0.0, 0.0))
            raster.draw_pieces(tile, geometry.models, view, 0, len(view.pieces))
            for row in range(bottom - top):
                for column in range(0, right - left, LANES):
                    at = (top + row) * SIZE + left + column
                    nearness = load(tile.nearness, column * HEIGHT + row * LANES)
                    store(live, at, greater(nearness, load(live, at)))


@inlined
def _may_show(target: _ShadowMap, piece: Record, transform: Record, outline: Record) -> bool:
    """Could the camera look up a piece's shadow in this map?"""
    left, right, top, bottom = target.unseen
    is_level = top < outline["top"] and outline["bottom"] < bottom
    if is_level and left < outline["left"] and outline["right"] < right:
        return False
    (x, y, z), floor = raster.box_corners(transform, piece["low"], piece["high"]), target.floor
    end = fused(x, floor[0], fused(y, floor[1], floor[2]))
    for plane in target.bounds:
        deepest = greater(z * plane[2], end * plane[2])
        if not bits(fused(x, plane[0], fused(y, plane[1], deepest)) + plane[3] >= 0):
            return False
    return True


@inlined
def _touch(touched: Ints, outline: Record, per_metre: float) -> None:
    """Widen the boxes of the tiles that an outline reaches."""
    left = _texel(outline["left"], per_metre, 0) & -LANES
    right, bottom = _texel(outline["right"], per_metre, 1), _texel(outline["bottom"], per_metre, 1)
    top = _texel(outline["top"], per_metre, 0)
    for down in range(top // HEIGHT, (bottom - 1) // HEIGHT + 1):
        for across in range(left // WIDTH, (right - 1) // WIDTH + 1):
            box, column, row = touched[down, across], across * WIDTH, down * HEIGHT
            box[0], box[1] = min(box[0], max(left, column)), max(box[1], min(right, column + WIDTH))
            box[2], box[3] = min(box[2], max(top, row)), max(box[3], min(bottom, row + HEIGHT))


@inlined
def _texel(metres: float, per_metre: float, more: int) -> int:
    return min(max(int(metres * per_metre + SIZE / 2 + more), 0), SIZE)


@inlined
def locate_shadow(shade: Shade, point: Triple, normal: Triple, out: Floats) -> None:
    """For points measured from the camera along `shade.axes`. It fills four rows of LANES.

    They are a texel of the maps, the shares of the way across and down from it, and the nearness.
    """
    fine, coarse, axes = shade.eye[_FINE], shade.eye[_COARSE], shade.axes
    off_x, off_y = fused_dot(normal, axes[0]), fused_dot(normal, axes[1])
    x, y = point[0] + fine[0], point[1] + fine[1]
    is_fine = (magnitude(x) < _FINE_REACH_M) & (magnitude(y) < _FINE_REACH_M)
    per_metre, offset = splat(1 / _TEXELS_M[_FINE]), splat(_OFFSET_TEXELS * _TEXELS_M[_FINE])
    first, nearness = splat(_FINE * SIZE * SIZE), (np.float32(0.02) - fine[2]) - point[2]
    if bits(~is_fine):
        x, y = where(is_fine, x, point[0] + coarse[0]), where(is_fine, y, point[1] + coarse[1])
        per_metre = where(is_fine, per_metre, 1 / _TEXELS_M[_COARSE])
        offset = where(is_fine, offset, _OFFSET_TEXELS * _TEXELS_M[_COARSE])
        first = where(is_fine, first, _COARSE * SIZE * SIZE)
        reach = greater(magnitude(fused(off_x, offset, x)), magnitude(fused(off_y, offset, y)))
        nearness = where(reach * per_metre > SIZE / 2 - 2, np.inf, nearness)
    x = lesser(greater(fused(fused(off_x, offset, x), per_metre, SIZE / 2), 0), SIZE - 2)
    y = lesser(greater(fused(fused(off_y, offset, y), per_metre, SIZE / 2), 0), SIZE - 2)
    column, row = to_ints(x), to_ints(y)
    store(out, 0, reinterpret(row * SIZE + column + first))
    store(out, LANES, x - to_floats(column))
    store(out, 2 * LANES, y - to_floats(row))
    store(out, 3 * LANES, nearness - fused_dot(normal, axes[2]) * offset)


@inlined
def sunlit(maps: Floats, located: Floats) -> Vector:
    """From 0 in shadow to 1."""
    across, nearness = load(located, LANES), load(located, 3 * LANES)
    upper = _open(read_pairs(maps, 0, located[0]), nearness, across)
    lower = _open(read_pairs(maps, SIZE, located[0]), nearness, across)
    return fused(load(located, 2 * LANES), lower - upper, upper)


@inlined
def _open(pair: tuple[Vector, Vector], nearness: Vector, across: Vector) -> Vector:
    share = where(reinterpret(pair[0]) < nearness, 1 - across, 0.0)
    return share + where(reinterpret(pair[1]) < nearness, across, 0.0)
