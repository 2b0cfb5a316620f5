"""The sun's view of what is nearest to it: a fine map near the camera, and a coarse one around.

Each map is centred on a point of a fixed grid, so a picture does not depend on those before it, and
the scenery is drawn again only when the camera reaches another point. Actors are drawn each time.
"""

import functools
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from awsim_py.core.arrays import Bools, Floats, Records
from awsim_py.jit.decorators import inlined, lean_kernel
from awsim_py.jit.pairs import gather_pairs
from awsim_py.jit.simd import (
    LANES,
    Vector,
    greater,
    lesser,
    load,
    magnitude,
    reinterpret,
    store,
    to_floats,
    to_ints,
    where,
)
from awsim_py.jit.vectors import Triple, dot, plus, times
from awsim_py.scene.render import raster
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

_Located = tuple[Vector, Vector, Vector, Vector]
"""A texel of the maps, the shares of the way across and down from it, and a point's nearness."""


class Shade(NamedTuple):
    maps: Floats
    """(2, SIZE, SIZE) nearness to the sun."""
    axes: Floats
    """(3, 3) float32 rows: the maps' right, down and forward."""
    eye: Floats
    """(2, 3) float32: the camera, in metres along those axes from each map's middle."""


class _ShadowMap(NamedTuple):
    lens: Pinhole
    still: Floats
    """(SIZE, SIZE) the nearness of the scenery alone."""
    live: Floats
    """The same, with the actors."""
    has_actors: Bools
    """(down, across) the tiles in which those two may differ."""


class Shadows:
    def __init__(self, stage: "Stage") -> None:
        self._stage, self._tile = stage, new_tile(np.inf, -np.inf, is_flat=True)
        self._still, self._maps = np.zeros((2, 2, SIZE, SIZE), np.float32)
        self._has_actors = np.zeros((2, SIZE // HEIGHT, SIZE // WIDTH), bool)
        self._drawn_for: list[object] = [None, None]

    def unlit(self) -> Shade:
        return Shade(self._maps, np.zeros((3, 3), np.float32), np.zeros((2, 3), np.float32))

    def cast(
        self, to_sun: Floats, eye: Floats, forward: Floats, pieces: Records, look: Look
    ) -> Shade:
        """`eye` and `forward` are the camera's, from the world's origin."""
        axes, eyes = _axes_towards(*to_sun), []
        pieces = pieces[np.square(pieces["to_world"][..., 3] - eye).sum(axis=1) < _ACTORS_M**2]
        geometry = self._stage.geometry
        for level, texel in enumerate(_TEXELS_M):
            grid = _GRID * SIZE * texel
            middle = (axes @ (eye + forward * _AHEAD * SIZE * texel) / grid).round() * (
                grid,
                grid,
                0,
            )
            lens = Pinhole(SIZE, SIZE, 1 / texel, 1 / texel, SIZE / 2, SIZE / 2)
            view = view_from(axes, middle @ axes, pieces, look)
            target = _ShadowMap(
                lens, self._still[level], self._maps[level], self._has_actors[level]
            )
            if self._drawn_for[level] != (key := (*middle, *to_sun)):
                _draw_scenery(self._tile, geometry, view, target)
                self._drawn_for[level] = key
            _draw_actors(self._tile, geometry.models, view, target)
            eyes.append(axes @ eye - middle)
        return Shade(self._maps, axes.astype(np.float32), np.array(eyes, np.float32))


@functools.lru_cache(maxsize=1)
def _axes_towards(*to_sun: float) -> Floats:
    """As `Shade.axes`."""
    right = np.cross((0, 0, 1) if abs(to_sun[2]) < 0.999 else (0, 1, 0), to_sun)
    right = right / np.linalg.norm(right)
    return np.array([right, np.cross(right, to_sun), np.negative(to_sun)])


@lean_kernel
def _draw_scenery(tile: Tile, geometry: raster.Geometry, view: View, target: _ShadowMap) -> None:
    lens, still, live, has_actors = target
    for top in range(0, SIZE, HEIGHT):
        for left in range(0, SIZE, WIDTH):
            open_tile(tile, lens, float(left), float(top))
            raster.draw_scenery(tile, geometry, view)
            _copy(tile.nearness, 0, 0, still, top, left)
            _copy(tile.nearness, 0, 0, live, top, left)
            has_actors[top // HEIGHT, left // WIDTH] = False


@lean_kernel
def _draw_actors(tile: Tile, models: raster.Soup, view: View, target: _ShadowMap) -> None:
    lens, still, live, has_actors = target
    raster.outline_pieces(tile, view)
    for top in range(0, SIZE, HEIGHT):
        for left in range(0, SIZE, WIDTH):
            x, y, is_touched = (left - 1 - lens.cx) / lens.fx, (top - 1 - lens.cy) / lens.fy, False
            for outline in view.outlines:
                is_touched |= raster.overlaps(
                    outline, x, x + (WIDTH + 1) / lens.fx, y, y + (HEIGHT + 1) / lens.fy
                )
            if is_touched:
                open_tile(tile, lens, float(left), float(top))
                _copy(still, top, left, tile.nearness, 0, 0)
                raster.draw_pieces(tile, models, view, 0, len(view.pieces))
                _copy(tile.nearness, 0, 0, live, top, left)
            elif has_actors[top // HEIGHT, left // WIDTH]:
                _copy(still, top, left, live, top, left)
            has_actors[top // HEIGHT, left // WIDTH] = is_touched


@inlined
def _copy(source: Floats, top: int, left: int, target: Floats, to_top: int, to_left: int) -> None:
    for row in range(HEIGHT):
        for column in range(0, WIDTH, LANES):
            values = load(source, (top + row) * source.shape[1] + left + column)
            store(target, (to_top + row) * target.shape[1] + to_left + column, values)


@inlined
def locate_shadow(shade: Shade, point: Triple, normal: Triple) -> _Located:
    """For points measured from the camera along the map's axes."""
    fine, coarse = shade.eye[_FINE], shade.eye[_COARSE]
    x, y = dot(point, shade.axes[0]), dot(point, shade.axes[1])
    reach = greater(magnitude(x + fine[0]), magnitude(y + fine[1]))
    is_fine = reach < (SIZE / 2 - 4) * _TEXELS_M[_FINE]
    texel = where(is_fine, _TEXELS_M[_FINE], _TEXELS_M[_COARSE])
    per_metre = where(is_fine, 1 / _TEXELS_M[_FINE], 1 / _TEXELS_M[_COARSE])
    point = plus(point, times(normal, texel * _OFFSET_TEXELS))
    x = (dot(point, shade.axes[0]) + where(is_fine, fine[0], coarse[0])) * per_metre
    y = (dot(point, shade.axes[1]) + where(is_fine, fine[1], coarse[1])) * per_metre
    nearness = 0.02 - fine[2] - dot(point, shade.axes[2])
    is_beyond = greater(magnitude(x), magnitude(y)) > SIZE / 2 - 2
    x, y = lesser(greater(x + SIZE / 2, 0), SIZE - 2), lesser(greater(y + SIZE / 2, 0), SIZE - 2)
    column, row = to_ints(x), to_ints(y)
    at = row * SIZE + column + where(is_fine, _FINE * SIZE * SIZE, _COARSE * SIZE * SIZE)
    return at, x - to_floats(column), y - to_floats(row), where(is_beyond, np.inf, nearness)


@inlined
def sunlit(shade: Shade, located: _Located) -> Vector:
    """From 0 in shadow to 1."""
    at, across, down, nearness = located
    upper = _open(shade.maps, at, nearness, across)
    return upper + down * (_open(shade.maps, at + SIZE, nearness, across) - upper)


@inlined
def _open(maps: Floats, at: Vector, nearness: Vector, across: Vector) -> Vector:
    left, right = gather_pairs(maps, at)
    share = where(reinterpret(left) < nearness, 1 - across, 0.0)
    return share + where(reinterpret(right) < nearness, across, 0.0)
