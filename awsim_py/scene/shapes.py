"""Simple solids, as (n, 4, 3) quadrilaterals or (n, 3, 3) triangles in metres."""

from collections.abc import Sequence

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.geometry import rotation_from_rpy

Vector = Sequence[float] | Floats

AHEAD, LEFT, UP = np.eye(3)

_CORNERS = np.array(
    [[x, y, z] for z in (0, 1) for x, y in ((-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5))]
)
_FACES = [[0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7], [4, 5, 6, 7], [3, 2, 1, 0]]


def box(base: Vector, size: Vector, yaw: float = 0.0) -> Floats:
    """An upright box whose underside is centred on `base`: its sides, top and underside."""
    return np.asarray((_CORNERS * size) @ rotation_from_rpy(0, 0, yaw).T + base)[_FACES]


def ribbon(one_edge: Floats, other_edge: Floats) -> Floats:
    """Quadrilaterals between two (n, 3) lines."""
    return np.stack([one_edge[:-1], one_edge[1:], other_edge[1:], other_edge[:-1]], axis=1)


def ring(centre: Vector, across: Floats, up: Floats, sides: int = 8) -> Floats:
    """(sides, 3) corners of a regular polygon with the given (3,) half-axes."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    return np.asarray(centre + np.outer(np.cos(angles), across) + np.outer(np.sin(angles), up))


def fan(outline: Floats) -> Floats:
    """Triangles that fill a convex (n, 3) outline."""
    return np.stack([np.broadcast_to(outline[0], outline[2:].shape), outline[1:-1], outline[2:]], 1)


def tube(rings: Sequence[Floats] | Floats) -> Floats:
    """Quadrilaterals that join (n, 3) outlines, each to the next."""
    outlines = np.asarray(rings)
    turned = np.roll(outlines, -1, axis=1)
    quads = np.stack([outlines[:-1], turned[:-1], turned[1:], outlines[1:]], axis=2)
    return quads.reshape(-1, 4, 3)


def post(radius: float, height: float, top_radius: float | None = None, sides: int = 6) -> Floats:
    """The sides of an upright cylinder or cone that stands on the origin."""
    ends = ((0.0, radius), (height, radius if top_radius is None else top_radius))
    return tube([ring(z * UP, size * AHEAD, size * LEFT, sides) for z, size in ends])
