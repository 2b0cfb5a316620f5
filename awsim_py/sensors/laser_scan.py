"""A 2D laser scanner. All of its rays are cast at the stamp, in its frame's x-y plane."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field, field_validator, model_validator

from awsim_py.core.arrays import Floats
from awsim_py.core.geometry import Pose
from awsim_py.core.labels import Label
from awsim_py.core.schema import TopicName, hint
from awsim_py.core.snapshot import Past
from awsim_py.scene.figures import pose_figures
from awsim_py.scene.materials import REFLECTIVITY
from awsim_py.scene.rays.packets import bundle
from awsim_py.sensors.base import Sensor, SensorSettings, Site, Span
from awsim_py.sensors.publication import Converter

_CLASSES = [label.name.lower() for label in Label if label not in (Label.SKY, Label.WEATHER)]


@dataclass(frozen=True)
class LaserScanReading:
    pose: Pose
    ranges: Floats
    """(rays,) float32 m. As REP 117 has it, +inf is a miss and -inf is too near to measure."""
    intensities: Floats


class LaserScanSettings(SensorSettings):
    kind: Literal["laser_scan"] = "laser_scan"
    output_hz: float = Field(default=10.0, gt=0)
    topic: TopicName = "/scan"
    rays: int = Field(default=360, ge=1, le=100_000)
    angles_deg: Span = (-90.0, 90.0)
    """The first and last ray, anticlockwise from x. A full turn leaves the last one out."""
    min_range_m: float = Field(default=0.1, ge=0)
    max_range_m: float = Field(default=20.0, gt=0, le=10_000)
    range_noise_m: float = Field(default=0.01, ge=0, le=100)
    """Standard deviation."""
    classes: tuple[str, ...] | None = Field(default=None, min_length=1)
    """Those that it detects; it sees through the rest. Unset: all but `ego`."""
    marker_topic: TopicName | None = None
    """Where its rays go out for rviz, if anywhere."""

    @field_validator("classes")
    @classmethod
    def _known(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        for name in names or ():
            if name.lower() not in _CLASSES:
                raise ValueError(f"'{name}' is no class. {hint(name, _CLASSES)[:-1]}")
        return names

    @model_validator(mode="after")
    def _ranges_in_order(self) -> "LaserScanSettings":
        if self.min_range_m >= self.max_range_m:
            raise ValueError("min_range_m: it should be less than max_range_m.")
        return self

    def build(self, site: Site) -> "LaserScanner":
        return LaserScanner(self, site)


class LaserScanner(Sensor[LaserScanSettings, LaserScanReading]):
    def __init__(self, settings: LaserScanSettings, site: Site) -> None:
        super().__init__(settings, site)
        first, last = settings.angles_deg
        self.angles = np.radians(np.linspace(first, last, settings.rays, last - first < 360))
        self.directions = np.column_stack(
            [np.cos(self.angles), np.sin(self.angles), 0 * self.angles]
        )
        """(rays, 3) in its frame."""
        self._labels = frozenset(Label[name.upper()] for name in settings.classes or ())
        self._body = site.body_beside_mount if Label.EGO in self._labels else None

    def messages(self) -> Converter:
        return Converter("ranging", "laser_scan_outputs")

    def read(self, past: Past) -> LaserScanReading:
        settings = self.settings
        world = self.site.world_at(past[-1])
        pose = self.site.pose(past[-1])
        origin, reach = world.network.origin, settings.max_range_m
        caster = world.ray_caster_of(self._labels) if self._labels else world.ray_caster
        hits = caster.cast(
            bundle(pose.position - origin, self.directions @ pose.rotation.T, reach),
            pose_figures(past[-1:], world.models, origin, reach, self._body),
        )
        ranges, surfaces = (
            table.ravel()[: settings.rays] for table in (hits.distances, hits.surfaces)
        )
        if self.site.noise:
            ranges += self.site.random(past[-1]).normal(0, settings.range_noise_m, settings.rays)
        ranges[ranges > reach], ranges[ranges < settings.min_range_m] = np.inf, -np.inf
        return LaserScanReading(pose, ranges, REFLECTIVITY[surfaces & 255] * np.isfinite(ranges))
