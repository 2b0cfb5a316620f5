"""The shapes of loose bodies, in the unit box. Bodywork takes each body's own colour."""

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Colour, Mesh
from awsim_py.scene.shapes import AHEAD, LEFT, UP, box, fan, ring, tube

_ORANGE = (240, 96, 20)


def prop(model: str) -> Mesh:
    if model == "barrel":
        return _turned([(0, 0.5), (1, 0.5)], Material.BODYWORK)
    if model == "sphere":
        angles = np.linspace(0.02, np.pi - 0.02, 11)
        return _turned(np.column_stack([1 - np.cos(angles), np.sin(angles)]) / 2, Material.BODYWORK)
    if model == "cone":
        parts = [
            _turned([(0, 0.5), (0.05, 0.5), (0.05, 0.36), (0.45, 0.235)], Material.WOOD, _ORANGE),
            _turned([(0.45, 0.235), (0.7, 0.155)], Material.SIGN, (245, 245, 240)),
            _turned([(0.7, 0.155), (1, 0.06)], Material.WOOD, _ORANGE),
        ]
        return Mesh.joined(parts)
    return Mesh.of(box((0, 0, 0), (1, 1, 1)), Material.WOOD, Label.OBSTACLE, (190, 150, 100))


def _turned(
    profile: Floats | list[tuple[float, float]], material: Material, colour: Colour | None = None
) -> Mesh:
    """A solid of revolution, from heights and radii."""
    rings = np.array([ring(z * UP, radius * AHEAD, radius * LEFT, 16) for z, radius in profile])
    shapes = tube(rings), fan(rings[0]), fan(rings[-1])
    return Mesh.joined(Mesh.of(shape, material, Label.OBSTACLE, colour) for shape in shapes)
