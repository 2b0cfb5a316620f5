"""A lens as the rasteriser reads it: the ray of each pixel, and the views that draw them.

The rasteriser takes rays as (x, y, 1), which cannot reach 90° from the axis. A fisheye's pixels are
therefore shared among the faces of a cube. Each pixel keeps its own ray, so nothing is resampled.
"""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.jit.simd import LANES
from awsim_py.scene.render.lens import Lens
from awsim_py.scene.render.tile import HEIGHT, WIDTH, Facet, Pinhole

_CUBE = np.array(
    [
        [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
        [(0, 0, -1), (0, 1, 0), (1, 0, 0)],
        [(0, 0, 1), (0, 1, 0), (-1, 0, 0)],
        [(1, 0, 0), (0, 0, -1), (0, 1, 0)],
        [(1, 0, 0), (0, 0, 1), (0, -1, 0)],
        [(-1, 0, 0), (0, 1, 0), (0, 0, -1)],
    ],
    np.float32,
)
"""The right, down and forward of each face, in the optical frame. The first is the front."""
_NO_FACE = -1
_BAND_ROWS = 8
"""Rays are worked out a few rows at a time, which keeps the arrays in the CPU's cache."""


class Optics(NamedTuple):
    lens: Lens
    facets: list[Facet]
    blind_share: float
    """Of the pixels, those that the lens gives no ray."""


def optics_of(lens: Lens) -> Optics:
    pinhole = Pinhole(lens.width, lens.height, *map(float, (lens.fx, lens.fy, lens.cx, lens.cy)))
    down, across = -(-lens.height // HEIGHT), -(-lens.width // WIDTH)
    if lens.is_pinhole:
        no_table = np.empty((0, 0, 0), np.float32), np.empty((0, 0), np.int32)
        facet = Facet(pinhole, _CUBE[0], np.ones((down, across), bool), *no_table, 0)
        return Optics(lens, [facet], 0.0)

    faces = np.full((down * HEIGHT + 1, across * WIDTH + LANES), _NO_FACE, np.int32)
    rays = np.zeros((3, *faces.shape), np.float32)
    columns, rows = np.arange(lens.width + 1.0), np.arange(lens.height + 1.0)[:, None]
    for top in range(0, len(rows), _BAND_ROWS):
        band, sees = lens.unproject(columns, rows[top : top + _BAND_ROWS])
        nearest = np.einsum("fi,irc->frc", _CUBE[:, 2], band).argmax(0) if lens.is_fisheye else 0
        place = np.s_[..., top : top + len(sees), : len(columns)]
        rays[place], faces[place] = band, np.where(sees, nearest, _NO_FACE)
    faces[lens.height :] = faces[:, lens.width :] = _NO_FACE

    tiled = faces[:-1, :-LANES].reshape(down, HEIGHT, across, WIDTH)
    facets = [
        Facet(pinhole, turn, np.asarray((tiled == face).any(axis=(1, 3))), rays, faces, face)
        for face, turn in enumerate(_CUBE)
    ]
    blind_share = float((faces[: lens.height, : lens.width] == _NO_FACE).mean())
    return Optics(lens, [facet for facet in facets if facet.tiles.any()], blind_share)


def share_of_facet(facet: Facet, share: int, count: int) -> Facet:
    """One of `count` shares of its tiles. They lie in diagonals, so each is about as much work."""
    return facet._replace(
        tiles=facet.tiles & (np.indices(facet.tiles.shape).sum(0) % count == share)
    )


def sides_of(lens: Lens) -> Floats:
    """(n, 3) the inward unit normals of a pinhole's left and right bounds. Others have none."""
    if not lens.is_pinhole:
        return np.empty((0, 3))
    normals = np.array([(lens.fx, 0, lens.cx + 1), (-lens.fx, 0, lens.width + LANES - lens.cx)])
    return np.asarray(normals / np.linalg.norm(normals, axis=1, keepdims=True))
