"""Drives the ego by the traffic's rules, through the same commands as Autoware.

It steers a point near the front axle along the path, by Stanley's law:

    course   = path heading - atan(GAIN · offset / (speed + 1))
    steering = atan(wheel_base / arm · tan(course - yaw))

It knows the car. It steers from where the car will be after the dead time, and leads each lag.
"""

import functools
import math

import numpy as np

from awsim_py.core.geometry import GRAVITY, wrap_angle
from awsim_py.core.snapshot import Gear, Lamps
from awsim_py.core.state import Stateful
from awsim_py.traffic.traffic import Traffic
from awsim_py.traffic.vehicles.guide import Advice
from awsim_py.vehicle.command import Command
from awsim_py.vehicle.dynamics import STANDSTILL, STIFFNESS
from awsim_py.vehicle.ego import HOLD, Ego

GAIN = 1.5
"""1/s."""
_CRUISE_GAIN = 1.0
"""1/s."""
_JERK, _BRAKING_JERK = 3.0, 12.0
_STEERING_RATE = 1.5
"""rad/s."""
_AT_GOAL_M, _ARRIVAL_BRAKING, _FIRM_BRAKING = 1.0, 1.2, 3.5
_UNDERSTEER = (1 / STIFFNESS[1] - 1 / STIFFNESS[0]) / GRAVITY


def halt(ego: Ego) -> Command:
    """For whoever has arrived, or is not ready to drive yet."""
    return Command(ego.steering.coming[-1], 2 * HOLD if ego.speed else HOLD, Gear.DRIVE)


class Autopilot(Stateful):
    STATE = ("_acceleration", "offset", "at_dead_end", "at_goal")

    def __init__(self, ego: Ego, traffic: Traffic, dt: float) -> None:
        self._ego, self._traffic, self._dt = ego, traffic, dt
        self._arm, self._acceleration = 0.8 * ego.vehicle.wheel_base, 0.0
        self.offset = 0.0
        """m by which the ego is off its path."""
        self.at_dead_end = self.at_goal = False

    def drive(self, cruise: float = math.inf, stops_at_goal: bool = True) -> Command:
        """It goes no faster than `cruise`, in m/s."""
        ego, vehicle, coming = self._ego, self._ego.vehicle, self._ego.steering.coming
        pose, signed_speed = ego.status.pose, ego.speed
        speed, is_still = max(signed_speed, 0.0), not signed_speed
        wheel_base = vehicle.wheel_base + _UNDERSTEER * speed**2
        travel = speed * (len(coming) - 1) * self._dt
        turn = travel * math.tan(sum(coming) / len(coming)) / wheel_base
        (x, y, z), heading, pitch = pose.position.tolist(), pose.yaw, ego.pitch
        yaw, midway, level = heading + turn, heading + turn / 2, math.cos(pitch)
        x += level * (travel * math.cos(midway) + self._arm * math.cos(yaw))
        y += level * (travel * math.sin(midway) + self._arm * math.sin(yaw))
        point = np.array((x, y, z))
        advice = self._traffic.advise(point, self._arm + travel - vehicle.centre_offset, speed)
        self.offset, self.at_dead_end = abs(advice.offset), advice.at_dead_end and is_still
        to_goal = self._traffic.to_goal() + vehicle.centre_offset if stops_at_goal else math.inf
        self.at_goal = to_goal < _AT_GOAL_M and is_still
        wanted = min(advice.acceleration, _stopping(speed, to_goal), _cruising(speed, cruise))
        return Command(
            steering_angle=ego.steering.command_for(self._steering(advice, yaw, wheel_base)),
            acceleration=ego.pedal.command_for(self._pedal(wanted, pitch)),
            gear=Gear.DRIVE,
            indicator=_indicators(advice.lamps),
        )

    def _steering(self, advice: Advice, yaw: float, wheel_base: float) -> float:
        course = advice.heading - math.atan(GAIN * advice.offset / (abs(self._ego.speed) + 1))
        slip = min(max(wrap_angle(course - yaw), -1.2), 1.2)
        last, most = self._ego.steering.coming[-1], _STEERING_RATE * self._dt
        return min(
            max(math.atan(wheel_base / self._arm * math.tan(slip)), last - most), last + most
        )

    def _pedal(self, wanted: float, pitch: float) -> float:
        is_standing, dt = abs(self._ego.speed) < STANDSTILL, self._dt
        if is_standing and wanted < 0.2:
            self._acceleration = 0.0
            return HOLD
        jerk = _BRAKING_JERK if wanted < -2 else _JERK
        self._acceleration += min(max(wanted - self._acceleration, -jerk * dt), _JERK * dt)
        pedal = self._acceleration - GRAVITY * math.sin(pitch)
        # Downhill the brakes hold until the pedal is touched.
        return max(pedal, 0.01) if is_standing else pedal


@functools.cache
def _indicators(lamps: Lamps) -> Lamps:
    """Cached, as arithmetic on flags is slow."""
    return lamps & (Lamps.LEFT | Lamps.RIGHT)


def _cruising(speed: float, cruise: float) -> float:
    """The most m/s² with which it settles at the speed `cruise`."""
    return max(_CRUISE_GAIN * (cruise - speed), -_FIRM_BRAKING) if cruise else -_ARRIVAL_BRAKING


def _stopping(speed: float, metres: float) -> float:
    """The most m/s² that still lets it stop gently within `metres`."""
    needed = speed**2 / (2 * max(metres - 0.2 * speed, 0.01))
    if metres < _AT_GOAL_M:
        return -min(max(needed, 0.3), _FIRM_BRAKING)
    return -min(needed, _FIRM_BRAKING) if needed > _ARRIVAL_BRAKING else math.inf
