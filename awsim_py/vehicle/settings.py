"""The ego's size, limits and start."""

import math
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from awsim_py.core.arrays import Floats
from awsim_py.core.schema import Frozen, TopicName
from awsim_py.vehicle.drivers import DriverName


class VehicleSettings(Frozen):
    """Names and defaults are those of Autoware's `vehicle_info` for AWSIM's Lexus. Metres."""

    wheel_base: float = Field(default=2.79, gt=0.1, le=12)
    wheel_tread: float = Field(default=1.64, gt=0.1, le=4)
    wheel_radius: float = Field(default=0.383, gt=0.01, le=1.5)
    vehicle_height: float = Field(default=2.5, gt=0.05, le=6)
    """With its sensors. The body that blocks rays is no higher than suits its width and length."""
    front_overhang: float = Field(default=1.0, ge=0, le=5)
    rear_overhang: float = Field(default=1.1, ge=0, le=5)
    left_overhang: float = Field(default=0.128, ge=0, le=1)
    right_overhang: float = Field(default=0.128, ge=0, le=1)
    max_steer_angle_rad: float = Field(default=0.7, gt=0, lt=1.5)
    max_steer_rate_rad_s: float = Field(default=5.0, gt=0)
    steer_dead_time_s: float = Field(default=0.24, ge=0, le=2)
    """This and the next three are those of Autoware's own model of the car."""
    steer_time_constant_s: float = Field(default=0.27, ge=0, le=5)
    acceleration_dead_time_s: float = Field(default=0.1, ge=0, le=2)
    acceleration_time_constant_s: float = Field(default=0.1, ge=0, le=5)
    max_acceleration: float = Field(default=7.0, gt=0, le=50)
    """m/s², for braking too."""
    mass_kg: float | None = Field(default=None, ge=0.5, le=1e5)
    """Unset: by its size, which makes the Lexus 2,100."""
    turns_on_the_spot: bool = False
    """Its wheels give any twist from `cmd_vel`. Otherwise it steers for it."""

    @property
    def length(self) -> float:
        return self.rear_overhang + self.wheel_base + self.front_overhang

    @property
    def width(self) -> float:
        return self.left_overhang + self.wheel_tread + self.right_overhang

    @property
    def body(self) -> Floats:
        """(2, 3) the lowest and highest corner of the body's box, in `base_link`."""
        height = min(self.vehicle_height, 0.87 * self.width, 0.35 * self.length)
        left, right = (
            self.wheel_tread / 2 + side for side in (self.left_overhang, self.right_overhang)
        )
        return np.array(
            [[-self.rear_overhang, -right, 0], [self.length - self.rear_overhang, left, height]]
        )

    @property
    def centre_offset(self) -> float:
        """From `base_link` forward to the middle of the body."""
        return self.length / 2 - self.rear_overhang


CART = VehicleSettings(
    wheel_base=0.9,
    wheel_tread=0.6,
    wheel_radius=0.15,
    front_overhang=0.25,
    rear_overhang=0.25,
    left_overhang=0.05,
    right_overhang=0.05,
    max_steer_angle_rad=1.1,
)


class EgoSettings(Frozen):
    start: int | tuple[float, float, float] | Literal["random"] | None = None
    """A lanelet id, map x, y and yaw in degrees, or by the seed. Unset: in the largest network."""
    destination: int | tuple[float, float, float] | Literal["random"] | None = None
    """Where the autopilot drives and stays, as `start`. Unset: the seed chooses each turn."""
    goal: int | tuple[float, float, float] | Literal["auto"] | None = None
    """Where Autoware is to drive, as `start` or `auto`. The run ends there. Unset: use rviz2."""
    teleport_on_initialpose: bool | None = None
    """Unset: only without `--autoware`, since Autoware takes `/initialpose` as a hint."""
    wait_s: float = Field(default=0.0, ge=0, le=3600)
    """How long the autopilot stands before it sets off. A localiser starts only at a standstill."""
    at_dead_end: Literal["restart", "stop"] = "restart"
    """What the autopilot does where the road ends: go back to the start, or stay."""
    vehicle: VehicleSettings | None = None
    """Unset: the Lexus, or a cart where the autopilot drives on a map too tight for a car."""
    vehicle_info: Path | None = None
    """Autoware's `vehicle_info.param.yaml`. It supplies what `vehicle` does not set."""
    driver: DriverName | None = None
    """Unset: `commands` only with `--autoware`. It may be a plugin. (`autopilot`, `commands`)"""
    driver_options: dict[str, Any] = Field(default_factory=dict)
    """A plugin driver's own settings."""
    compensates_slope: bool | None = None
    """A commanded acceleration is met on slopes too. Unset: only for Autoware Core."""
    cmd_vel_topic: TopicName | None = None
    """Where it takes geometry_msgs/Twist, if anywhere."""
    command_timeout_s: float | None = Field(default=None, gt=0)
    """It brakes when commands stop for this long. Unset: the last one holds, as in AWSIM."""

    @field_validator("start", "destination", "goal", mode="plain")
    @classmethod
    def _lanelet_or_pose(cls, value: Any, info: ValidationInfo) -> Any:
        word = "auto" if info.field_name == "goal" else "random"
        if value is None:
            return None
        if str(value).strip().lower() == word:
            return word
        parts = value if isinstance(value, list | tuple) else str(value).split(",")
        try:
            if len(parts) == 1:
                return int(str(parts[0]))
            pose = tuple(float(str(part)) for part in parts)
        except ValueError:
            pose = ()
        if len(pose) != 3 or not all(map(math.isfinite, pose)):
            raise ValueError(f"it should be {word}, a lanelet id, or X,Y,YAW_DEG")
        return pose
