"""A pinhole with plumb_bob distortion, as in sensor_msgs/CameraInfo."""

from typing import NamedTuple

import numpy as np

from awsim_py.arrays import Floats, inlined
from awsim_py.simd import Vector

NEAR_M, FAR_M = 0.3, 1000.0
_NEWTON_STEPS = 7


class Lens(NamedTuple):
    """In pixels, whose centres are at whole coordinates."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, float, float, float, float] = (0.0, 0.0, 0.0, 0.0, 0.0)
    """k1, k2, p1, p2, k3."""

    @property
    def limits(self) -> Floats:
        """(2, 2) the least and most x and y of the directions through its sides' middles."""
        across = (np.array([-0.5, self.width - 0.5]) - self.cx) / self.fx
        down = (np.array([-0.5, self.height - 0.5]) - self.cy) / self.fy
        x, y = undistorted(np.r_[across, 0, 0], np.r_[0, 0, down], self.distortion)
        return np.column_stack([x[:2], y[2:]])

    def is_invertible(self) -> bool:
        """Does every pixel have one direction? Strong distortion folds before the corners."""
        columns, rows = np.meshgrid(np.linspace(0, self.width, 9), np.linspace(0, self.height, 9))
        seen = (columns - self.cx) / self.fx, (rows - self.cy) / self.fy
        with np.errstate(all="ignore"):
            x, y = undistorted(*seen, self.distortion)
            again = _distorted(x, y, self.distortion)
        error = np.hypot((again[0] - seen[0]) * self.fx, (again[1] - seen[1]) * self.fy)
        return bool(
            error.max() < 0.05 and np.diff(x, axis=1).min() > 0 and np.diff(y, axis=0).min() > 0
        )


@inlined
def undistorted(
    seen_x: Vector, seen_y: Vector, distortion: tuple[float, ...]
) -> tuple[Vector, Vector]:
    """The direction that the lens bends to (seen_x, seen_y), by Newton's method."""
    x, y = seen_x, seen_y
    for _ in range(_NEWTON_STEPS):
        bent_x, bent_y, xx, xy, yy = _distorted(x, y, distortion)
        error_x, error_y, scale = bent_x - seen_x, bent_y - seen_y, 1 / (xx * yy - xy * xy)
        x, y = x - (yy * error_x - xy * error_y) * scale, y - (xx * error_y - xy * error_x) * scale
    return x, y


@inlined
def _distorted(x: Vector, y: Vector, distortion: tuple[float, ...]) -> tuple[Vector, ...]:
    """The bent direction, then the three different terms of its Jacobian."""
    k1, k2, p1, p2, k3 = distortion
    r2 = x * x + y * y
    radial, slope = 1 + r2 * (k1 + r2 * (k2 + r2 * k3)), 2 * k1 + r2 * (4 * k2 + r2 * (6 * k3))
    return (
        x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
        y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y,
        radial + x * x * slope + 2 * p1 * y + 6 * p2 * x,
        x * y * slope + 2 * p1 * x + 2 * p2 * y,
        radial + y * y * slope + 6 * p1 * y + 2 * p2 * x,
    )
