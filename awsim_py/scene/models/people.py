"""A pedestrian's shape, in metres about the point between its feet, with x forward."""

import numpy as np

from awsim_py.core.labels import Label
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Colour, Mesh
from awsim_py.scene.shapes import AHEAD, LEFT, fan, ring, tube

STRIDE_M = 1.3
"""Two steps."""

_SKIN, _HAIR, _TROUSERS = (208, 166, 136), (58, 44, 36), (52, 60, 84)


def pedestrian(swing: float) -> Mesh:
    """`swing` goes from -1, with the right foot forward, to 1. Cloth takes the actor's colour."""
    parts = [
        _limb(None, 8, (0, 0, 0.84, 0.11, 0.17), (0, 0, 1.36, 0.12, 0.19), (0, 0, 1.45, 0.07, 0.1)),
        _limb(
            _SKIN, 6, (0, 0, 1.45, 0.05, 0.05), (0.01, 0, 1.52, 0.1, 0.08), (0, 0, 1.62, 0.1, 0.085)
        ),
        _limb(_HAIR, 6, (-0.01, 0, 1.61, 0.11, 0.09), (-0.01, 0, 1.7, 0.07, 0.055)),
    ]
    for side in (1, -1):
        ahead, hip, shoulder = side * swing, 0.085 * side, 0.205 * side
        hand = (-0.17 * ahead, shoulder, 0.86, 0.035, 0.035)
        parts += [
            _limb(
                _TROUSERS,
                5,
                (0.18 * ahead, hip, 0.0, 0.065, 0.05),
                (0.11 * ahead + 0.03 * abs(swing), hip, 0.47, 0.065, 0.06),
                (0, hip, 0.88, 0.1, 0.085),
            ),
            _limb(None, 4, hand, (0, shoulder, 1.39, 0.065, 0.055)),
            _limb(_SKIN, 4, (-0.19 * ahead, shoulder, 0.76, 0.035, 0.03), hand),
        ]
    return Mesh.joined(parts)


def _limb(colour: Colour | None, sides: int, *levels: tuple[float, ...]) -> Mesh:
    """Each level is x, y and z of its middle, then its half-length and half-width."""
    rings = np.array([ring(at[:3], at[3] * AHEAD, at[4] * LEFT, sides) for at in levels])
    material = Material.CLOTH if colour is None else Material.WOOD
    shapes = (tube(rings), fan(rings[-1]))
    return Mesh.joined(Mesh.of(shape, material, Label.PEDESTRIAN, colour) for shape in shapes)
