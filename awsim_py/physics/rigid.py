"""The state of rigid bodies, and their shapes."""

from dataclasses import dataclass

import numpy as np

from awsim_py.core.actors import ActorKind
from awsim_py.core.arrays import Floats

RIGID = np.dtype(
    [
        ("position", "f8", 3),  # of its centre: for the ego, that of its mass
        ("rotation", "f8", (3, 3)),
        ("velocity", "f8", 3),  # m/s, along the map's axes
        ("spin", "f8", 3),  # rad/s, along its own
    ]
)


@dataclass(frozen=True)
class Solid:
    """What does not change about a body."""

    name: str
    kind: ActorKind
    size: Floats
    """(3,) m of its box."""
    hull: Floats
    """(n, 3) m from its centre: the corners of its convex shape. A sphere has its centre alone."""
    mass: float
    friction: float
    restitution: float

    @property
    def radius(self) -> float:
        """By which its hull is grown."""
        return float(self.size[0] / 2) if self.kind == ActorKind.SPHERE else 0.0


def box_inertia(mass: float, size: Floats) -> Floats:
    """(3,) kg m²."""
    return np.asarray(mass * ((size**2).sum() - size**2) / 12)
