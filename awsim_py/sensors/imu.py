"""An accelerometer and a gyroscope.

    specific force = a + alpha x r + omega x (omega x r) - g

where r is the mount's position, and a, alpha and omega are the motion of `base_link`.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from awsim_py.arrays import Floats
from awsim_py.geometry import GRAVITY
from awsim_py.sensors.base import Sensor, SensorSettings, Site, TopicName
from awsim_py.snapshot import Snapshot


@dataclass(frozen=True)
class ImuReading:
    """Vectors are (3,) in the sensor's frame."""

    specific_force: Floats
    angular_velocity: Floats
    force_variance: float
    rate_variance: float


class ImuSettings(SensorSettings):
    kind: Literal["imu"] = "imu"
    output_hz: float = Field(default=30.0, gt=0)
    topic: TopicName = "/sensing/imu/tamagawa/imu_raw"
    gravity: bool = True
    """True reads +g upwards at rest, as REP 145 has it. False gives AWSIM's output."""
    accelerometer_noise_density: float = Field(default=0.002, ge=0)
    """m/s²/√Hz."""
    gyroscope_noise_density: float = Field(default=0.0002, ge=0)
    """rad/s/√Hz."""

    def build(self, site: Site) -> "Imu":
        return Imu(self, site)


class Imu(Sensor[ImuSettings, ImuReading]):
    def read(self, snapshot: Snapshot) -> ImuReading:
        ego, mount, settings = snapshot.ego, self.site.mount, self.settings
        omega, arm = ego.angular_velocity, mount.position
        force = (
            ego.acceleration
            + np.cross(ego.angular_acceleration, arm)
            + np.cross(omega, np.cross(omega, arm))
        )
        if settings.gravity:
            force = force + GRAVITY * ego.pose.rotation[2]
        bandwidth = math.sqrt(settings.output_hz) * self.site.noise
        force_sigma = settings.accelerometer_noise_density * bandwidth
        rate_sigma = settings.gyroscope_noise_density * bandwidth
        force_noise, rate_noise = self.site.random(snapshot).standard_normal((2, 3))
        return ImuReading(
            force @ mount.rotation + force_sigma * force_noise,
            omega @ mount.rotation + rate_sigma * rate_noise,
            force_sigma**2,
            rate_sigma**2,
        )
