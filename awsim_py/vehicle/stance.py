"""The height and tilt of the surface under the ego."""

import math

import numpy as np

from awsim_py.arrays import Floats, kernel
from awsim_py.scene.world import World
from awsim_py.vehicle.settings import VehicleSettings

_STEP_M = 0.6
"""A road further than this above or below a wheel is another level."""


class Stance:
    """Four rays go down: rear left, rear right, front left, front right."""

    def __init__(self, world: World, vehicle: VehicleSettings) -> None:
        self._world, self._wheel_base = world, vehicle.wheel_base
        # They lie inside the track, so that a lane narrower than the car still carries it.
        self._track = vehicle.wheel_tread / 2
        self._rays = np.tile(np.array([0, 0, 0, 0, 0, -1], np.float32), (4, 1))

    def under(self, x: float, y: float, yaw: float, current: Floats) -> Floats:
        """Height of `base_link`, pitch and roll. `current` holds the same, and fills any gaps."""
        world = self._world
        expected = _aim(
            self._rays, x, y, yaw, current, self._wheel_base, self._track, world.network.origin
        )
        distances, reach = world.road_scene.cast_rays(self._rays)["t_hit"].numpy(), 2 * _STEP_M
        if min(distances.tolist()) > reach:
            distances, reach = world.static_scene.cast(self._rays)[0], math.inf
        return _plane(expected, distances, reach, current[1], self._wheel_base, self._track)


@kernel
def _aim(
    rays: Floats,
    x: float,
    y: float,
    yaw: float,
    current: Floats,
    wheel_base: float,
    track: float,
    origin: Floats,
) -> Floats:
    """Set the rays' origins. Returns the (4,) heights at which they meet the current plane."""
    height, pitch, roll = current
    expected = np.empty(4)
    for ray in range(4):
        along, aside = ray // 2 * wheel_base, (0.5 - ray % 2) * track
        expected[ray] = height - along * math.sin(pitch) + aside * math.sin(roll)
        rays[ray, 0] = (
            x + along * math.cos(pitch) * math.cos(yaw) - aside * math.sin(yaw) - origin[0]
        )
        rays[ray, 1] = (
            y + along * math.cos(pitch) * math.sin(yaw) + aside * math.cos(yaw) - origin[1]
        )
        rays[ray, 2] = expected[ray] + _STEP_M - origin[2]
    return expected


@kernel
def _plane(
    expected: Floats, distances: Floats, reach: float, pitch: float, wheel_base: float, track: float
) -> Floats:
    heights = expected.copy()
    for ray in range(4):
        # A ray that finds nothing keeps the tilt, by rising with its axle or else with the other.
        for stand_in in (ray, ray ^ 1, ray ^ 2, ray ^ 3):
            if distances[stand_in] < reach:
                heights[ray] += _STEP_M - distances[stand_in]
                break
    rear_left, rear_right, front_left, front_right = heights
    fall = (rear_left + rear_right - front_left - front_right) / 2
    lean = (rear_left + front_left - rear_right - front_right) / 2
    return np.array(
        [
            (rear_left + rear_right) / 2,
            math.atan2(fall, wheel_base * math.cos(pitch)),
            math.atan2(lean, track),
        ]
    )
