"""Triangle soups with a material, a class and a colour on every triangle."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Records, joined_records
from awsim_py.core.labels import Label
from awsim_py.scene.materials import COLOURS, Material

Colour = Sequence[int] | Ints

NO_LAMP = -1
LAMPS_PER_LIGHT = 8
"""A signal bulb's lamp number is its light's index times this, plus its bit in Aspect."""
NIGHT_LAMP = 7
"""The lamp number of whatever is lit after dark."""
MATERIALS_OWN = -1
"""The texture of a face that shows its material's own, at its natural size."""

FACE = np.dtype(
    [
        ("uv", "<f4", (3, 2)),  # in widths and heights of the texture, from its top left
        ("lamp", "<i4"),  # which switch lights it, or NO_LAMP
        ("texture", "<i2"),
        ("colour", "u1", 3),  # RGB, which tints the texture; for a lamp, its colour when lit
        ("material", "u1"),
        ("label", "u1"),
        ("normals", "i1", (3, 3)),  # each corner's unit normal times 127, or zeros for a flat face
    ],
    align=True,
)

_SPLIT = [0, 1, 2, 0, 2, 3]


@dataclass(frozen=True)
class Mesh:
    triangles: Floats
    """(n, 3 corners, 3) m. Both sides are visible."""
    faces: Records
    """(n,) FACE."""

    @classmethod
    def of(
        cls,
        shapes: Floats,
        material: Material,
        label: Label,
        colour: Colour | None = None,
        lamp: int = NO_LAMP,
    ) -> "Mesh":
        """From (n, 3, 3) triangles or (n, 4, 3) quadrilaterals."""
        triangles = _triangulated(shapes)
        faces = np.zeros(len(triangles), FACE)
        faces["material"], faces["label"] = material, label
        faces["colour"] = COLOURS[material] if colour is None else colour
        faces["lamp"], faces["texture"] = lamp, MATERIALS_OWN
        return cls(triangles, faces)

    @classmethod
    def joined(cls, meshes: Iterable["Mesh"]) -> "Mesh":
        parts = list(meshes)
        triangles = np.concatenate([np.empty((0, 3, 3)), *(part.triangles for part in parts)])
        return cls(triangles, joined_records((part.faces for part in parts), FACE))

    def textured(self, texture: int, uv: Floats) -> "Mesh":
        """`uv` is (n, 3 or 4, 2), for the shapes that the mesh was made of."""
        faces = self.faces.copy()
        faces["texture"], faces["uv"] = texture, _triangulated(uv)
        return Mesh(self.triangles, faces)

    def with_normals(self, normals: Floats) -> "Mesh":
        """Smoothly shaded. `normals` is (n, 3 or 4, 3), for the shapes that it was made of."""
        faces, corners = self.faces.copy(), _triangulated(normals)
        lengths = np.maximum(np.linalg.norm(corners, axis=-1, keepdims=True), 1e-20)
        faces["normals"] = (127 * corners / lengths).round()
        return Mesh(self.triangles, faces)

    def about(self, origin: Floats) -> "Mesh":
        """The same mesh in float32, measured from `origin`."""
        return Mesh((self.triangles - origin).astype(np.float32), self.faces)

    def copies(self, positions: Floats, yaws: Floats, scales: Floats | float = 1.0) -> "Mesh":
        """One at each of (k, 3) positions. `scales` is a number, (k, 1) or (k, 3)."""
        x, y, z = np.moveaxis(self.triangles.reshape(-1, 1, 3) * scales, -1, 0)
        cos, sin = np.cos(yaws), np.sin(yaws)
        corners = np.dstack(np.broadcast_arrays(cos * x - sin * y, sin * x + cos * y, z))
        triangles = (corners + positions).transpose(1, 0, 2).reshape(-1, 3, 3)
        faces = np.tile(self.faces, len(positions))
        if self.faces["normals"].any():
            normals = faces["normals"].reshape(len(positions), -1, 3)
            turned = (normals[..., 0] + 1j * normals[..., 1]) * np.exp(1j * yaws)[:, None]
            normals[..., 0], normals[..., 1] = (
                part.round().clip(-127, 127) for part in (turned.real, turned.imag)
            )
            faces["normals"] = normals.reshape(-1, 3, 3)
        return Mesh(triangles, faces)

    @property
    def normals(self) -> Floats:
        """(n, 3) unit vectors, or zero for a triangle with no area."""
        first, second, third = self.triangles.transpose(1, 0, 2)
        normals = np.cross(second - first, third - first)
        return np.asarray(normals / np.maximum(np.linalg.norm(normals, axis=1), 1e-20)[:, None])

    def __getitem__(self, rows: Ints | slice) -> "Mesh":
        return Mesh(self.triangles[rows], self.faces[rows])

    def __len__(self) -> int:
        return len(self.triangles)


def _triangulated(shapes: Floats) -> Floats:
    return shapes[:, _SPLIT].reshape(-1, 3, shapes.shape[2]) if shapes.shape[1] == 4 else shapes
