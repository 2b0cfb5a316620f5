"""Triangle soups with a material and a colour on every triangle."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from awsim_py.arrays import Floats, Ints
from awsim_py.geometry import rotation_from_rpy
from awsim_py.scene.materials import COLOURS, Material

Colour = Sequence[int]
NO_LAMP = -1

_CORNERS = np.array(
    [[x, y, z] for z in (0, 1) for x, y in ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))]
)
_FACES = [[0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7], [4, 5, 6, 7], [3, 2, 1, 0]]


@dataclass(frozen=True)
class Mesh:
    triangles: Floats
    """(n, 3 corners, 3) m. Both faces are visible."""
    materials: Ints
    """(n,) uint8 Material."""
    colours: Ints
    """(n, 3) uint8 RGB; for a lamp, its colour when lit."""
    lamps: Ints
    """(n,) int32: which switch lights the triangle, or NO_LAMP."""

    @classmethod
    def of(
        cls, faces: Floats, material: Material, colour: Colour | None = None, lamp: int = NO_LAMP
    ) -> "Mesh":
        """From (n, 3, 3) triangles or (n, 4, 3) quadrilaterals."""
        triangles = faces[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 3) if faces.shape[1] == 4 else faces
        count = len(triangles)
        colours = np.full((count, 3), COLOURS[material] if colour is None else colour, np.uint8)
        return cls(
            triangles, np.full(count, material, np.uint8), colours, np.full(count, lamp, np.int32)
        )

    @classmethod
    def joined(cls, meshes: Iterable["Mesh"]) -> "Mesh":
        parts = [cls.of(np.empty((0, 3, 3)), Material.GROUND), *meshes]
        return cls(
            np.concatenate([part.triangles for part in parts]),
            np.concatenate([part.materials for part in parts]),
            np.concatenate([part.colours for part in parts]),
            np.concatenate([part.lamps for part in parts]),
        )

    def about(self, origin: Floats) -> "Mesh":
        """The same mesh in float32, measured from `origin`."""
        triangles = (self.triangles - origin).astype(np.float32)
        return Mesh(triangles, self.materials, self.colours, self.lamps)

    def __getitem__(self, rows: Ints) -> "Mesh":
        return Mesh(
            self.triangles[rows], self.materials[rows], self.colours[rows], self.lamps[rows]
        )


def hexahedron(corners: Floats) -> Floats:
    """(6, 4, 3) faces from (8, 3) corners: the lower four anticlockwise, then those above them."""
    return corners[_FACES]


def box(base: Sequence[float] | Floats, size: Sequence[float], yaw: float = 0.0) -> Floats:
    """(6, 4, 3) faces of an upright box whose underside is centred on `base`. Sides come first."""
    return hexahedron((_CORNERS * size) @ rotation_from_rpy(0, 0, yaw).T + base)


def ribbon(one_edge: Floats, other_edge: Floats) -> Floats:
    """(n - 1, 4, 3) quadrilaterals between two (n, 3) lines."""
    return np.stack([one_edge[:-1], one_edge[1:], other_edge[1:], other_edge[:-1]], axis=1)


def disc(centre: Floats, across: Floats, up: Floats, sides: int = 8) -> Floats:
    """(sides - 2, 3, 3) triangles of a regular polygon with the given (3,) half-axes."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    rim = centre + np.outer(np.cos(angles), across) + np.outer(np.sin(angles), up)
    return np.array([[rim[0], rim[corner], rim[corner + 1]] for corner in range(1, sides - 1)])
