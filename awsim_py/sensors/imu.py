"""An accelerometer, a gyroscope, an orientation and a magnetometer.

    specific force = a + alpha x r + omega x (omega x r) - g

where r is the mount's position, and a, alpha and omega are the motion of `base_link`. Errors follow
Kalibr's model: white noise, and a bias that starts at a turn-on value and takes a random walk.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.core.geometry import GRAVITY, rotation_from_rpy
from awsim_py.core.randomness import Wander, random_stream
from awsim_py.core.schema import Foreign, TopicName, read_yaml_mapping, validate
from awsim_py.core.snapshot import Past
from awsim_py.sensors.base import Sensor, SensorSettings, Site
from awsim_py.sensors.publication import Converter

_MOST_NOISE = 1000
_BLOCK = 256
"""Ticks whose white noise is drawn at once."""


class Densities(Foreign):
    """The keys of a Kalibr file that describe noise."""

    accelerometer_noise_density: float = Field(ge=0, le=_MOST_NOISE)
    gyroscope_noise_density: float = Field(ge=0, le=_MOST_NOISE)
    accelerometer_random_walk: float = Field(ge=0, le=_MOST_NOISE)
    gyroscope_random_walk: float = Field(ge=0, le=_MOST_NOISE)


_USUAL = Densities(
    accelerometer_noise_density=0.002,
    gyroscope_noise_density=0.0002,
    accelerometer_random_walk=1e-4,
    gyroscope_random_walk=2e-6,
)


@dataclass(frozen=True)
class ImuReading:
    """Vectors are (3,) in the sensor's frame."""

    specific_force: Floats
    angular_velocity: Floats
    magnetic_field: Floats
    orientation: Floats
    """(3, 3) the sensor's axes in the map frame."""


class ImuSettings(SensorSettings):
    kind: Literal["imu"] = "imu"
    output_hz: float = Field(default=30.0, gt=0)
    topic: TopicName = "/sensing/imu/tamagawa/imu_raw"
    accelerometer: bool = True
    gyroscope: bool = True
    orientation: bool = False
    magnetometer: bool = False
    magnetometer_topic: TopicName = "/sensing/imu/mag"
    gravity: bool = True
    """True reads +g upwards at rest, as REP 145 has it. False gives AWSIM's output."""
    calibration: Path | None = None
    """A Kalibr IMU file. It supplies those of the next four that are unset."""
    accelerometer_noise_density: float | None = Field(default=None, ge=0, le=_MOST_NOISE)
    """m/s²/√Hz. Unset: 0.002."""
    gyroscope_noise_density: float | None = Field(default=None, ge=0, le=_MOST_NOISE)
    """rad/s/√Hz. Unset: 0.0002."""
    accelerometer_random_walk: float | None = Field(default=None, ge=0, le=_MOST_NOISE)
    """m/s³/√Hz. Unset: 0.0001."""
    gyroscope_random_walk: float | None = Field(default=None, ge=0, le=_MOST_NOISE)
    """rad/s²/√Hz. Unset: 0.000002."""
    accelerometer_turn_on_bias: float = Field(default=0.005, ge=0, le=_MOST_NOISE)
    """m/s². The standard deviation of a bias that each seed draws once."""
    gyroscope_turn_on_bias: float = Field(default=0.0001, ge=0, le=_MOST_NOISE)
    """rad/s."""
    accelerometer_range: float = Field(default=160.0, gt=0)
    """m/s², at which each axis saturates."""
    gyroscope_range: float = Field(default=35.0, gt=0)
    """rad/s."""
    orientation_noise_rad: float = Field(default=0.002, ge=0, le=_MOST_NOISE)
    magnetic_field_t: tuple[float, float, float] = (-4e-6, 30e-6, -35e-6)
    """Tesla along the map's x, y and z. The default is about Tokyo's."""
    magnetometer_noise_t: float = Field(default=2e-7, ge=0, le=_MOST_NOISE)

    def build(self, site: Site) -> "Imu":
        return Imu(self, site)


def read_kalibr(path: Path) -> Densities:
    """Kalibr's input form has the keys at the top; its output has them under the IMU's name."""
    values = read_yaml_mapping(path)
    imus = [name for name, value in values.items() if isinstance(value, dict)]
    if len(imus) > 1:
        raise InputError(f"{path}: describes {', '.join(map(str, imus))}. Keep one IMU in it.")
    return validate(Densities, values[imus[0]] if imus else values, str(path))


def _cross(a: Sequence[float], b: Sequence[float]) -> tuple[float, float, float]:
    """NumPy's is slow for one pair, and the kernels' would load numba."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


class Imu(Sensor[ImuSettings, ImuReading]):
    """Its (4, 1) arrays have a row each for force, rate, magnetic field and orientation."""

    def __init__(self, settings: ImuSettings, site: Site) -> None:
        super().__init__(settings, site)
        base = read_kalibr(settings.calibration) if settings.calibration else _USUAL
        given = settings.model_dump(include=set(Densities.model_fields), exclude_none=True)
        densities = base.model_copy(update=given)
        bandwidth, step = math.sqrt(site.gate.real_hz), math.sqrt(site.clock.step_ns / 1e9)
        self.sigmas = site.noise * np.array(
            [
                [densities.accelerometer_noise_density * bandwidth],
                [densities.gyroscope_noise_density * bandwidth],
                [settings.magnetometer_noise_t],
                [settings.orientation_noise_rad],
            ]
        )
        """Of the white noise in one reading."""
        walks = [[densities.accelerometer_random_walk], [densities.gyroscope_random_walk]]
        self._walk_steps = site.noise * step * np.array(walks)
        self._walk = Wander(site.seed, f"sensors/{site.name}/walk", 6)
        turn_on = [[settings.accelerometer_turn_on_bias], [settings.gyroscope_turn_on_bias]]
        rng = random_stream(site.seed, f"sensors/{site.name}/turn-on")
        self._turn_on = site.noise * rng.normal(0, turn_on, (2, 3))
        self._ranges = np.array([[settings.accelerometer_range], [settings.gyroscope_range]])
        self._lowest, self._field = -self._ranges, np.array(settings.magnetic_field_t)
        self._errors: tuple[int, Floats] = -1, np.empty((0, 4, 3))

    def messages(self) -> Converter:
        return Converter("imu", "imu_outputs")

    def read(self, past: Past) -> ImuReading:
        ego, mount, errors = past[-1].ego, self.site.mount, self._errors_at(past[-1].tick)
        omega, arm = ego.angular_velocity.tolist(), mount.position.tolist()
        terms = zip(
            ego.acceleration.tolist(),
            _cross(ego.angular_acceleration.tolist(), arm),
            _cross(omega, _cross(omega, arm)),
            ego.pose.rotation[2].tolist(),
            strict=True,
        )
        gravity = GRAVITY * self.settings.gravity
        force = [own + tangent + inward + gravity * up for own, tangent, inward, up in terms]
        motion = np.dot([force, omega], mount.rotation) + errors[:2]
        motion = np.minimum(np.maximum(motion, self._lowest), self._ranges)
        axes = ego.pose.rotation.dot(mount.rotation)
        field = self._field.dot(axes) + errors[2]
        return ImuReading(
            motion[0], motion[1], field, axes.dot(rotation_from_rpy(*errors[3].tolist()))
        )

    def _errors_at(self, tick: int) -> Floats:
        """(4, 3) the noise and the bias. Seeding a stream costs more than a reading does."""
        block, row = divmod(tick, _BLOCK)
        if block != self._errors[0]:
            rng = random_stream(self.site.seed, f"sensors/{self.site.name}", block)
            errors = self.sigmas * rng.standard_normal((_BLOCK, 4, 3))
            errors[:, :2] += self._turn_on
            self._errors = block, errors
        errors = np.array(self._errors[1][row])
        errors[:2] += self._walk_steps * self._walk.at(tick).reshape(2, 3)
        return errors
