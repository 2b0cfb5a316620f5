"""Drives the ego by the traffic's rules, through the same commands as Autoware.

It steers a point near the front axle along the path, by Stanley's law:

    course   = path heading - atan(GAIN · offset / (speed + 1))
    steering = atan(wheel_base / arm · tan(course - yaw))
"""

import math

from awsim_py.geometry import GRAVITY, wrap_angle
from awsim_py.snapshot import Gear, Lamps
from awsim_py.traffic.guide import Advice
from awsim_py.traffic.traffic import Traffic
from awsim_py.vehicle.command import Command
from awsim_py.vehicle.ego import STANDSTILL, Ego
from awsim_py.vehicle.settings import VehicleSettings

GAIN = 1.5
"""1/s."""
HOLD = -1.5
"""m/s²: Autoware's command at a standstill."""
_JERK, _BRAKING_JERK = 3.0, 12.0
_STEERING_RATE = 1.5
"""rad/s."""


class Autopilot:
    def __init__(self, vehicle: VehicleSettings, traffic: Traffic) -> None:
        self._vehicle, self._traffic = vehicle, traffic
        self._arm = 0.8 * vehicle.wheel_base
        self._acceleration = self._steering = 0.0
        self.offset = 0.0
        """m by which the ego is off its path."""
        self.at_dead_end = False

    def drive(self, ego: Ego, dt: float) -> Command:
        pose = ego.state.pose
        point = pose.position + pose.rotation[:, 0] * self._arm
        advice = self._traffic.advise(
            point, self._arm - self._vehicle.centre_offset, max(ego.speed, 0.0)
        )
        self.offset, self.at_dead_end = abs(advice.offset), advice.at_dead_end and not ego.speed
        return Command(
            steering_angle=self._steer(advice, ego, dt),
            acceleration=self._pedal(advice, ego, dt),
            gear=Gear.DRIVE,
            indicator=advice.lamps & (Lamps.LEFT | Lamps.RIGHT),
        )

    def _steer(self, advice: Advice, ego: Ego, dt: float) -> float:
        course = advice.heading - math.atan(GAIN * advice.offset / (abs(ego.speed) + 1))
        slip = min(max(wrap_angle(course - ego.state.pose.yaw), -1.2), 1.2)
        wanted = math.atan(self._vehicle.wheel_base / self._arm * math.tan(slip))
        limit = self._vehicle.max_steer_angle_rad
        change = min(max(wanted, -limit), limit) - self._steering
        self._steering += min(max(change, -_STEERING_RATE * dt), _STEERING_RATE * dt)
        return self._steering

    def _pedal(self, advice: Advice, ego: Ego, dt: float) -> float:
        wanted = advice.acceleration
        if abs(ego.speed) < STANDSTILL and wanted < 0.2:
            self._acceleration = 0.0
            return HOLD
        jerk = _BRAKING_JERK if wanted < -2 else _JERK
        self._acceleration += min(max(wanted - self._acceleration, -jerk * dt), _JERK * dt)
        pedal = self._acceleration - GRAVITY * math.sin(ego.pitch)
        # Downhill the brakes hold until the pedal is touched.
        return max(pedal, 0.01) if abs(ego.speed) < STANDSTILL else pedal
