"""Small meshes that the things of a street are put together from."""

from collections.abc import Sequence

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Colour, Mesh
from awsim_py.scene.painting.signs import FACES, SIGN_CELLS, polygon
from awsim_py.scene.shapes import Vector, fan, tube
from awsim_py.scene.texture_names import Texture

WHITE = (255, 255, 255)
STEEL = (150, 153, 156)
CORNERS_UV = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
"""Of an upright quadrilateral, anticlockwise from its bottom left."""


def rod(
    points: Sequence[Vector] | Floats,
    radii: Sequence[float] | Floats | float,
    colour: Colour = STEEL,
    sides: int = 6,
    kind: tuple[Material, Label] = (Material.METAL, Label.POLE),
) -> Mesh:
    """A smoothly shaded, open tube along (n, 3) points."""
    path = np.array(points, float)
    along = unit(np.gradient(path, axis=0))
    one = unit(np.cross(along, np.eye(3)[np.abs(along).max(axis=0).argmin()]))
    outward = polygon(sides) @ np.stack([one, np.cross(along, one)], axis=1)
    rings = path[:, None] + np.reshape(radii, (-1, 1, 1)) * outward
    return Mesh.of(tube(rings), *kind, colour).with_normals(tube(outward))


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9))


def upright(outline: Floats, centre: Vector) -> Floats:
    """(n, 3) points that face along x, from (n, 2) metres rightward and upward as seen there."""
    return np.asarray(np.column_stack([np.zeros(len(outline)), outline]) + centre)


def in_cell(uv: Floats, number: int, cells: tuple[int, int]) -> Floats:
    """On a sheet of rows and columns, from `uv` on one cell. It keeps off the neighbours."""
    row, column = divmod(number, cells[1])
    return np.asarray((0.01 + 0.98 * uv + (column, row)) / cells[::-1])


def with_face(mesh: Mesh, name: str, outline: Floats) -> Mesh:
    """For the fan of an outline within one of the FACES."""
    uv = in_cell((outline * (1, -1) + 1) / 2, FACES.index(name), SIGN_CELLS)
    return mesh.textured(Texture.SIGNS, fan(uv))


def tinted(mesh: Mesh, factors: Floats) -> Mesh:
    """`factors` is (k, 1 or 3), for k parts of equal size that follow each other."""
    faces = mesh.faces.copy()
    each = factors.repeat(len(mesh) // max(len(factors), 1), axis=0)
    faces["colour"] = (faces["colour"] * each).clip(0, 255)
    return Mesh(mesh.triangles, faces)


def placed(model: Mesh, position: Floats, forward: Floats) -> Mesh:
    """With its x along a level vector. Both are (3,), or (n, 3) for n copies."""
    position, forward = np.atleast_2d(position, forward)
    if not len(position):
        return model[:0]
    return model.copies(position, np.arctan2(forward[:, 1], forward[:, 0]))
