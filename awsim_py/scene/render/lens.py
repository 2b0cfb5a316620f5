"""The lens models of sensor_msgs/CameraInfo, with OpenCV's equations.

Points are in the optical frame. Pixels have their centres at whole coordinates.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.polynomial.polynomial import polyroots, polyval

from awsim_py.core.arrays import Bools, Floats

Model = Literal["plumb_bob", "rational_polynomial", "equidistant"]

COEFFICIENTS: dict[Model, int] = {"plumb_bob": 5, "rational_polynomial": 8, "equidistant": 4}
NEAR_M, FAR_M = 0.01, 1000.0

_WIDEST_PINHOLE_RAD = math.radians(89)
_PROFILE_STEPS = 2**14
_MOST_STEPS = 30
_TOLERANCE_PX = 1e-3


@dataclass(frozen=True)
class Lens:
    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = (0.0,) * 5
    """k1, k2, p1, p2, k3, then k4, k5, k6 if it is rational. Equidistant: k1, k2, k3, k4."""
    model: Model = "plumb_bob"
    skew: float = 0.0

    @property
    def is_fisheye(self) -> bool:
        return self.model == "equidistant"

    @property
    def is_pinhole(self) -> bool:
        return not (self.is_fisheye or self.skew or any(self.distortion))

    @property
    def matrix(self) -> Floats:
        """(3, 3) K."""
        return np.array([[self.fx, self.skew, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    @cached_property
    def limits(self) -> Floats:
        """(2, 2) the least and most x and y that `undistorted` gives at its sides' middles."""
        columns = np.array([-0.5, self.width - 0.5, self.cx, self.cx])
        rows = np.array([self.cy, self.cy, -0.5, self.height - 0.5])
        x, y = self.undistorted(self.unproject(columns, rows)[0].T, 0.0).T
        return np.column_stack([x[:2], y[2:]])

    def undistorted(self, points: Floats, nearest_m: float) -> Floats:
        """(..., 3) points on the (..., 2) plane of an ideal lens whose focal length is 1.

        A pinhole cannot show what is behind it, so it takes depths to be at least `nearest_m`.
        """
        across, depth = points[..., :2], points[..., 2:]
        if not self.is_fisheye:
            return np.asarray(across / np.maximum(depth, nearest_m))
        radius = np.maximum(np.linalg.norm(across, axis=-1, keepdims=True), 1e-12)
        return np.asarray(across * np.arctan2(radius, depth) / radius)

    def project(self, points: Floats) -> Floats:
        """(n, 3) points as (n, 2) columns and rows. NaN beyond the angle that the lens reaches."""
        x, y, z = points.T
        off_axis = np.sqrt(x * x + y * y) + 1e-12
        with np.errstate(all="ignore"):
            if self.is_pinhole:
                scale = np.where(z > 0, 1 / z, np.nan)
            else:
                scale = np.interp(np.arctan2(off_axis, z), *self._profile, right=np.nan) / off_axis
            shift_x, shift_y = self._tangential(x / z, y / z)
        x, y = x * scale + shift_x, y * scale + shift_y
        return np.column_stack([self.fx * x + self.skew * y + self.cx, self.fy * y + self.cy])

    def unproject(self, columns: Floats, rows: Floats) -> tuple[Floats, Bools]:
        """(3, ...) unit rays, and which pixels have one. The others get that of the lens's rim."""
        seen_y = (rows - self.cy) / self.fy
        seen_x = (columns - self.cx - self.skew * seen_y) / self.fx
        (angles, radii), shift = self._profile, (0.0 * seen_x, 0.0 * seen_x)
        # The radial part is inverted outright. The tangential part is small, so it soon settles.
        for _ in range(_MOST_STEPS):
            x, y = seen_x - shift[0], seen_y - shift[1]
            radius = np.sqrt(x * x + y * y) + 1e-12
            angle = np.interp(radius, radii, angles)
            scale, z = np.sin(angle) / radius, np.cos(angle)
            before, shift = shift, self._tangential(x * scale / z, y * scale / z)
            error = np.abs(shift[0] - before[0]) * self.fx + np.abs(shift[1] - before[1]) * self.fy
            if error.max() < _TOLERANCE_PX:
                break
        return np.array([x * scale, y * scale, z]), (radius <= radii[-1]) & (error < 0.05)

    def _tangential(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        p1, p2 = self.distortion[2:4]
        if self.is_fisheye or not (p1 or p2):
            return np.zeros_like(x), np.zeros_like(y)
        r2 = x * x + y * y
        return 2 * p1 * x * y + p2 * (r2 + 2 * x * x), p1 * (r2 + 2 * y * y) + 2 * p2 * x * y

    @cached_property
    def _profile(self) -> tuple[Floats, Floats]:
        """Angles from the axis in rad, and their radii in focal lengths, as far as those grow."""
        if self.is_fisheye:
            angles = np.linspace(0, math.pi, _PROFILE_STEPS)
            radii = angles * polyval(angles**2, (1, *self.distortion))
        else:
            k1, k2, _, _, k3, *divisor = self.distortion
            above, below = np.array([1, k1, k2, k3]), np.array([1, *divisor])
            angles = np.linspace(0, _WIDEST_PINHOLE_RAD, _PROFILE_STEPS)
            angles = angles[~_near_a_cancelled_pole(np.tan(angles) ** 2, above, below)]
            r = np.tan(angles)
            radii = r * polyval(r * r, above) / polyval(r * r, below)
        end = np.append(np.diff(radii) > 0, False).argmin() + 1
        return angles[:end], radii[:end]


def _near_a_cancelled_pole(r2: Floats, above: Floats, below: Floats) -> Bools:
    """A fitted rational often has a pole and a zero almost at one radius, inside the picture.

    They make a thin spike that no glass has. Bridging it leaves the rest of the curve exact.
    """
    is_near = np.zeros(len(r2), bool)
    for pole in polyroots(below):
        gap = np.abs(polyroots(above) / pole - 1).min(initial=1)
        if gap < 0.02:
            is_near |= np.abs(r2 / pole - 1) < 2 * math.sqrt(gap)
    return is_near
