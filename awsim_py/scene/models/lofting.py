"""Curved, smoothly shaded surfaces, in metres with x forward. Their normals point outwards."""

import itertools
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple, TypeVar

import numpy as np
import shapely
from numpy.typing import ArrayLike

from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.labels import Label
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import NO_LAMP, Mesh
from awsim_py.scene.shapes import AHEAD, LEFT, box
from awsim_py.scene.texture_names import Texture

Choice = TypeVar("Choice")

_LAYER_M = 0.003
"""How far a decal stands off what is under it."""
_LEAST_AREA_M2 = 1e-7
_LEAST_FACING = 0.1


class Level(IntEnum):
    """Of detail."""

    FAR = 0
    MIDDLE = 1
    NEAR = 2

    def pick(self, far: Choice, middle: Choice, near: Choice) -> Choice:
        return (far, middle, near)[self]


class Finish(NamedTuple):
    material: Material
    colour: tuple[int, int, int] | None = None
    lamp: int = NO_LAMP
    texture: Texture = Texture.PLAIN
    """A `skin` has it once across its columns, and once for each metre along its rows."""


def coated(
    shapes: Floats, finish: Finish, normals: Floats | None = None, uv: Floats | None = None
) -> Mesh:
    """(n, 3 or 4, 3) shapes, less those with no area. Their class is set once a model is whole."""
    mesh = Mesh.of(shapes, finish.material, Label.OBSTACLE, finish.colour, finish.lamp)
    mesh = mesh if normals is None else mesh.with_normals(normals)
    mesh = mesh if uv is None else mesh.textured(finish.texture, uv)
    one, other = (mesh.triangles[:, corner] - mesh.triangles[:, 0] for corner in (1, 2))
    return mesh[np.flatnonzero((_cross(one, other) ** 2).sum(axis=1) > _LEAST_AREA_M2**2)]


def block(low: ArrayLike, high: ArrayLike, finish: Finish) -> Mesh:
    """A box between two corners."""
    start, end = np.minimum(low, high), np.maximum(low, high)
    return coated(box((*(start + end)[:2] / 2, start[2]), end - start), finish)


def sheet(corners: ArrayLike, finish: Finish) -> Mesh:
    """One flat triangle or quadrilateral."""
    return coated(np.array([corners], float), finish)


def cells(grid: Floats) -> Floats:
    """(rows - 1, columns - 1, 4, 3) quadrilaterals of a (rows, columns, 3) grid."""
    return np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=2)


def grid_normals(grid: Floats, is_closed: bool = False) -> Floats:
    """Large cells count most, so that a panel stays flat up to its rounded edge.

    Seen from outside, columns go to the right and rows upwards. A closed grid ends with its first
    column again. Any other is the left half of something.
    """
    areas = _cross(grid[1:, 1:] - grid[:-1, :-1], grid[1:, :-1] - grid[:-1, 1:])
    normals = np.zeros_like(grid)
    for rows in (np.s_[:-1], np.s_[1:]):
        normals[rows, :-1] += areas
        normals[rows, 1:] += areas
    if is_closed:
        normals[:, 0] = normals[:, -1] = normals[:, 0] + normals[:, -1]
    else:
        normals[np.abs(grid[..., 1]) < 1e-9, 1] = 0
    return _units(normals)


def skin(grid: Floats, normals: Floats, finishes: Sequence[Finish], chosen: Ints) -> Mesh:
    """`chosen` broadcasts to the cells: which of `finishes` each has, or -1 to leave it open."""
    metres = np.r_[0, np.linalg.norm(np.diff(grid[:, 0], axis=0), axis=1).cumsum()]
    uv = cells(np.dstack(np.meshgrid(np.linspace(0, 1, grid.shape[1]), metres)))
    quads, corner_normals = cells(grid), cells(normals)
    numbers = np.broadcast_to(chosen, quads.shape[:2])
    return Mesh.joined(
        coated(quads[its], finish, corner_normals[its], uv[its])
        for number, finish in enumerate(finishes)
        if (its := numbers == number).any()
    )


def rings_along(path: ArrayLike, radii: ArrayLike, sides: int) -> Floats:
    """(n, sides + 1, 3) closed ellipses across an (n, 3) path.

    `radii` is a number, (n,), or (n, 2): in the plane of x and z, and then sideways.
    """
    points = np.array(path, float)
    sizes = np.broadcast_to(np.array(radii, float).T, (2, len(points)))[..., None, None]
    steps = _units(np.diff(points, axis=0))
    along = _units(np.vstack([steps[:1], steps[:-1] + steps[1:], steps[-1:]]))
    reference = LEFT if np.abs(along[:, 1]).max() < 0.9 else AHEAD
    across = _units(_cross(reference[None], along))
    angles = ((np.arange(sides + 1) + 0.5) * 2 * np.pi / sides)[:, None]
    # A polygon of few sides is enlarged, or a limb would grow thinner with distance.
    fuller = np.cos(np.pi / sides) ** -0.6
    offsets = sizes[0] * np.cos(angles) * across[:, None]
    offsets = offsets + sizes[1] * np.sin(angles) * _cross(along, across)[:, None]
    return np.asarray(points[:, None] + fuller * offsets)


def swept(path: ArrayLike, radii: ArrayLike, sides: int, *finishes: Finish) -> Mesh:
    """A limb or a tube, which a radius of 0 closes. It has one finish, or one for each span."""
    grid = rings_along(path, radii, sides)
    distinct = list(dict.fromkeys(finishes))
    chosen = np.array([distinct.index(finish) for finish in finishes])[:, None]
    return skin(grid, grid_normals(grid, is_closed=True), distinct, chosen)


def blob(
    centre: ArrayLike, radii: ArrayLike, sides: int, finish: Finish, squareness: float = 0.0
) -> Mesh:
    """An ellipsoid that, as `squareness` nears 1, becomes a box."""
    angles = np.linspace(0, np.pi, sides // 2 + 1)
    ball = rings_along(np.outer(-np.cos(angles), (0, 0, 1)), np.sin(angles), sides)
    ball = np.sign(ball) * np.abs(ball.round(9)) ** (1 - squareness)
    grid = ball / np.abs(ball).max(axis=(0, 1)) * np.array(radii) + np.array(centre)
    return skin(grid, grid_normals(grid, is_closed=True), [finish], np.array(0))


def moved(mesh: Mesh, shift: ArrayLike = 0.0, matrix: Floats | None = None) -> Mesh:
    """`matrix` turns or mirrors it about the origin first."""
    if matrix is None:
        return Mesh(mesh.triangles + np.array(shift), mesh.faces)
    faces = mesh.faces.copy()
    order = [0, 1, 2] if np.linalg.det(matrix) > 0 else [0, 2, 1]
    faces["normals"] = (faces["normals"] @ matrix.T).round().clip(-127, 127)[:, order]
    faces["uv"] = faces["uv"][:, order]
    return Mesh((mesh.triangles @ matrix.T + np.array(shift))[:, order], faces)


def mirrored(mesh: Mesh) -> Mesh:
    """Left becomes right."""
    return moved(mesh, matrix=np.diag([1.0, -1.0, 1.0]))


def labelled(meshes: Iterable[Mesh], label: Label) -> Mesh:
    mesh = Mesh.joined(meshes)
    mesh.faces["label"] = label
    return mesh


def rounded(left: float, right: float, low: float, high: float, corner: float = 0.0) -> Floats:
    """(n, 2) the outline of a rectangle, whose corners may be cut."""
    xs, ys = sorted((left, right)), sorted((low, high))
    inner = [(x, y) for x in (xs[0] + corner, xs[1] - corner) for y in ys]
    return np.array(inner + [(x, y) for x in xs for y in (ys[0] + corner, ys[1] - corner)])


class Canvas:
    """One side of a surface, seen along an axis. Outlines are in the other two axes."""

    def __init__(self, mesh: Mesh, axis: int, sign: int) -> None:
        mesh = mesh[np.flatnonzero(mesh.normals[:, axis] * sign > _LEAST_FACING)]
        flat = np.delete(mesh.triangles, axis, axis=2)
        normals = mesh.faces["normals"] / 127
        normals = np.where(normals.any(axis=(1, 2), keepdims=True), normals, mesh.normals[:, None])
        self._outlines, self._facing = shapely.polygons(flat), np.eye(3)[axis] * sign
        self._to_surface = np.linalg.solve(
            np.insert(flat, 2, 1, axis=2), np.dstack([mesh.triangles, normals])
        )
        """(triangles, 3, 6) takes a point of an outline, and 1, to its position and normal."""
        self.decals: list[Mesh] = []

    def paint(self, outline: ArrayLike, finish: Finish, layer: int = 1) -> None:
        """Add a decal that follows the surface within the convex hull of (n, 2) points."""
        shape = shapely.convex_hull(shapely.multipoints(np.array(outline, float)))
        touched = np.flatnonzero(shapely.intersects(self._outlines, shape))
        cuts = shapely.intersection(self._outlines[touched], shape)
        points, cut = shapely.get_coordinates(cuts, return_index=True)
        lifted = np.einsum(
            "pi,pij->pj", np.insert(points, 2, 1, axis=1), self._to_surface[touched[cut]]
        )
        positions, normals = lifted[:, :3] + layer * _LAYER_M * lifted[:, 3:], lifted[:, 3:]
        # Each cut is convex, and ends with its first point again.
        first, number = np.searchsorted(cut, cut[:-2]), np.arange(len(cut[:-2]))
        fans = np.column_stack([first, number, number + 1])[
            (number > first) & (cut[2:] == cut[:-2])
        ]
        a, b, c = positions[fans].transpose(1, 0, 2)
        fans = np.where((_cross(b - a, c - a) @ self._facing > 0)[:, None], fans, fans[:, ::-1])
        self.decals.append(coated(positions[fans], finish, normals[fans]))

    def line(self, points: ArrayLike, width: float, finish: Finish, layer: int = 1) -> None:
        path = np.array(points, float)
        for start, end in itertools.pairwise(path):
            aside = _units((end - start)[::-1] * (1, -1)) * width / 2
            self.paint([start - aside, start + aside, end - aside, end + aside], finish, layer)


def _units(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.sqrt((vectors**2).sum(axis=-1, keepdims=True) + 1e-30))


def _cross(one: Floats, other: Floats) -> Floats:
    """On arrays as small as these, np.cross takes several times as long."""
    after, before = [1, 2, 0], [2, 0, 1]
    return np.asarray(one[..., after] * other[..., before] - one[..., before] * other[..., after])
