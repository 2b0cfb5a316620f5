"""Rotations and rigid transforms, in the conventions of REP 103."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from awsim_py.core.arrays import Floats, Records

BOX_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T - 0.5
"""(8, 3) of a unit box about its centre."""
GRAVITY = 9.80665
"""m/s²."""
LENGTH, WIDTH, HEIGHT = range(3)
"""Columns of a size."""
ROLL, PITCH, YAW = range(3)
"""Columns of an `rpy`."""


def rotation_from_rpy(roll: float, pitch: float, yaw: float) -> Floats:
    """The (3, 3) matrix Rz(yaw) Ry(pitch) Rx(roll). Positive pitch puts the nose down."""
    angles = roll, pitch, yaw
    return _rotation(map(math.sin, angles), map(math.cos, angles))


def _rotation(sines: Iterable[Any], cosines: Iterable[Any]) -> Floats:
    (sr, sp, sy), (cr, cp, cy) = sines, cosines
    return np.array(
        [
            [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
            [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
            [-sp, cp * sr, cp * cr],
        ]
    )


def rotations_from_rpy(rpy: Floats) -> Floats:
    """(..., 3) roll, pitch and yaw in rad to (..., 3, 3) matrices."""
    angles = rpy.reshape(-1, 3).T
    return (
        _rotation(np.sin(angles), np.cos(angles)).transpose(2, 0, 1).copy().reshape(*rpy.shape, 3)
    )


def quaternion(rotation: Floats) -> tuple[float, float, float, float]:
    """x, y, z, w of a (3, 3) rotation matrix. SciPy's checks cost more than a tick's traffic."""
    return quaternion_of(rotation.tolist())


def quaternions(rpy: Floats) -> Floats:
    """(n, 3) roll, pitch and yaw in rad to (n, 4) x, y, z, w, with w never negative."""
    (sr, sp, sy), (cr, cp, cy) = np.sin(rpy.T / 2), np.cos(rpy.T / 2)
    x, y = sr * cp * cy - cr * sp * sy, cr * sp * cy + sr * cp * sy
    z, w = cr * cp * sy - sr * sp * cy, cr * cp * cy + sr * sp * sy
    return np.asarray(np.column_stack([x, y, z, w]) * np.copysign(1, w)[:, None])


def box_centres(actors: Records) -> Floats:
    """(n, 3) m: the middle of each ACTOR row's box, in the map."""
    ups = rotations_from_rpy(actors["rpy"])[:, :, 2]
    return np.asarray(actors["position"] + ups * actors["size"][:, 2:] / 2)


def quaternion_of(matrix: Any) -> tuple[float, float, float, float]:
    """The same for nested lists or, in a kernel, an array."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrix[0], matrix[1], matrix[2]
    # Row k is the quaternion times four of its own part k, so the largest is the most precise.
    rows = (
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    )
    best = 0
    for k in range(1, 4):
        best = k if rows[k][k] > rows[best][best] else best
    x, y, z, w = rows[best]
    norm = math.copysign(math.sqrt(x * x + y * y + z * z + w * w), w)
    return x / norm, y / norm, z / norm, w / norm


def wrap_angle(angle: float) -> float:
    """The same angle within ±π."""
    return math.remainder(angle, math.tau)


@dataclass(frozen=True)
class Pose:
    """A child frame as seen from its parent."""

    position: Floats
    """(3,) m."""
    rotation: Floats
    """(3, 3); its columns are the child's axes."""

    @classmethod
    def identity(cls) -> "Pose":
        return cls(np.zeros(3), np.eye(3))

    @property
    def yaw(self) -> float:
        return math.atan2(self.rotation[1, 0], self.rotation[0, 0])

    @cached_property
    def numbers(self) -> list[float]:
        """Its position and its quaternion."""
        return [*self.position.tolist(), *quaternion(self.rotation)]

    @property
    def inverse(self) -> "Pose":
        return Pose(-self.position @ self.rotation, self.rotation.T)

    def __matmul__(self, child: "Pose") -> "Pose":
        return Pose(self.position + self.rotation @ child.position, self.rotation @ child.rotation)
