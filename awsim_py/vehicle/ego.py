"""The ego's motion: a kinematic bicycle that rides on the road's surface.

    speed' = acceleration along the gear + g sin(pitch)
    yaw'   = speed · tan(steering) / wheel_base

Height, pitch and roll follow the surface through a critically damped spring, so that the seams of
a map do not reach the IMU as spikes.
"""

import math

import numpy as np

from awsim_py.arrays import Floats
from awsim_py.geometry import GRAVITY, Pose, rotation_from_rpy
from awsim_py.scene.world import World
from awsim_py.snapshot import ControlMode, EgoState, Gear, Lamps
from awsim_py.vehicle.command import Command
from awsim_py.vehicle.settings import VehicleSettings
from awsim_py.vehicle.stance import Stance

STANDSTILL = 0.02
"""m/s."""
_SPRING = 20.0
"""rad/s."""
_MANUAL_BRAKING = -1.5


class Ego:
    def __init__(
        self, world: World, vehicle: VehicleSettings, position: Floats, yaw: float
    ) -> None:
        self._vehicle, self._stance = vehicle, Stance(world, vehicle)
        self._placements = 0
        self.place(position, yaw, Command())

    def place(self, position: Floats, yaw: float, command: Command) -> None:
        """Stand the ego, at rest, on the surface near `position`."""
        self._x, self._y, self._yaw = float(position[0]), float(position[1]), yaw
        self.speed = self._steering = 0.0
        self._placements += 1
        self._ride, self._ride_rate = np.array([position[2], 0.0, 0.0]), np.zeros(3)
        for _ in range(4):
            self._ride = self._stance.under(self._x, self._y, yaw, self._ride)
        self._map_velocity = np.zeros(3)
        self.state = self._state(self._rotation(), np.zeros((4, 3)), command)

    @property
    def pitch(self) -> float:
        return float(self._ride[1])

    def step(self, command: Command, dt: float) -> None:
        self._steer(command, dt)
        before, self.speed = self.speed, self._next_speed(command, dt)
        turning = math.tan(self._steering) / self._vehicle.wheel_base
        if self.speed or before:
            self._roll_on((before + self.speed) / 2 * dt, turning, dt)
        if not self.speed:
            self._ride_rate = np.zeros(3)

        rotation, level = self._rotation(), self.speed * math.cos(self.pitch)
        velocity = np.array(
            [level * math.cos(self._yaw), level * math.sin(self._yaw), self._ride_rate[0]]
        )
        pitch_rate, roll_rate, roll = self._ride_rate[1], self._ride_rate[2], self._ride[2]
        spin = rotation[2] * level * turning + (
            roll_rate,
            pitch_rate * math.cos(roll),
            -pitch_rate * math.sin(roll),
        )
        acceleration = (velocity - self._map_velocity) / dt
        motion = [
            velocity @ rotation,
            acceleration @ rotation,
            spin,
            (spin - self.state.angular_velocity) / dt,
        ]
        self._map_velocity = velocity
        self.state = self._state(rotation, np.array(motion), command)

    def _steer(self, command: Command, dt: float) -> None:
        if command.mode == ControlMode.AUTONOMOUS:
            limit, lag = self._vehicle.max_steer_angle_rad, self._vehicle.steer_time_constant_s
            wanted = min(max(command.steering_angle, -limit), limit)
            self._steering = wanted + (self._steering - wanted) * (
                math.exp(-dt / lag) if lag else 0
            )

    def _next_speed(self, command: Command, dt: float) -> float:
        """AWSIM's rules: P stops at once, N only brakes, and brakes never drive backwards."""
        if command.gear == Gear.PARK:
            return 0.0
        limit = self._vehicle.max_acceleration
        pedal = min(max(command.acceleration, -limit), limit)
        if command.mode != ControlMode.AUTONOMOUS:
            pedal = _MANUAL_BRAKING
        direction = {Gear.DRIVE: 1, Gear.REVERSE: -1}.get(command.gear, 0)
        coasting = self.speed + GRAVITY * math.sin(self.pitch) * dt
        if pedal > 0 and direction:
            return coasting + direction * pedal * dt
        heading = math.copysign(1, self.speed)
        braked = heading * coasting + min(pedal, 0) * dt
        is_held = abs(self.speed) < STANDSTILL or (direction == -heading and pedal == 0)
        return 0.0 if is_held or braked <= 0 else heading * braked

    def _roll_on(self, distance: float, turning: float, dt: float) -> None:
        level = distance * math.cos(self.pitch)
        self._x += level * math.cos(self._yaw + level * turning / 2)
        self._y += level * math.sin(self._yaw + level * turning / 2)
        self._yaw += level * turning
        # The spring works about steady climbing, so that a slope leaves no lag in height.
        steady = np.array([-distance / dt * math.sin(self.pitch), 0.0, 0.0])
        surface = self._stance.under(self._x, self._y, self._yaw, self._ride + steady * dt)
        error, rate = self._ride + steady * dt - surface, self._ride_rate - steady
        decay, drift = math.exp(-_SPRING * dt), (rate + _SPRING * error) * dt
        self._ride = surface + (error + drift) * decay
        self._ride_rate = steady + (rate - _SPRING * drift) * decay

    def _rotation(self) -> Floats:
        return rotation_from_rpy(self._ride[2], self._ride[1], self._yaw)

    def _state(self, rotation: Floats, motion: Floats, command: Command) -> EgoState:
        lamps = Lamps.HAZARD if command.hazard else command.indicator
        return EgoState(
            pose=Pose(np.array([self._x, self._y, self._ride[0]]), rotation),
            velocity=motion[0],
            acceleration=motion[1],
            angular_velocity=motion[2],
            angular_acceleration=motion[3],
            steering_angle=self._steering,
            gear=command.gear,
            mode=command.mode,
            lamps=lamps | Lamps.BRAKE if command.acceleration < 0 else lamps,
            placements=self._placements,
        )
