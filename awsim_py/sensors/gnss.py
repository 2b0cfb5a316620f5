"""A GNSS antenna: its position in the map and on the globe."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from awsim_py.arrays import Floats
from awsim_py.errors import InputError
from awsim_py.sensors.base import Sensor, SensorSettings, Site, TopicName
from awsim_py.snapshot import Snapshot


@dataclass(frozen=True)
class GnssReading:
    position: Floats
    """(3,) m, map frame."""
    geodetic: Floats | None
    """Latitude °, longitude ° and height m; None on a map with no georeference."""
    variances: Floats
    """(3,) m²: east, north, up."""


class GnssSettings(SensorSettings):
    kind: Literal["gnss"] = "gnss"
    output_hz: float = Field(default=1.0, gt=0)
    output: Literal["pose", "fix", "both"] | None = None
    """Unset: `pose` beside Autoware or on a map with no georeference, else `both`."""
    namespace: TopicName = "/sensing/gnss"
    horizontal_noise_m: float = Field(default=0.02, ge=0)
    """Standard deviation, east and north each."""
    vertical_noise_m: float = Field(default=0.04, ge=0)

    def build(self, site: Site) -> "Gnss":
        return Gnss(self, site)


class Gnss(Sensor[GnssSettings, GnssReading]):
    def __init__(self, settings: GnssSettings, site: Site) -> None:
        super().__init__(settings, site)
        self._projector = site.world.network.projector
        can_fix = self._projector.georeferenced
        if settings.output in ("fix", "both") and not can_fix:
            raise InputError(
                f"sensors.{site.name}.output: {site.world.network.name} has no georeference, so "
                "there can be no fix. Use pose, or give the map a map_projector_info.yaml."
            )
        # Autoware's gnss_poser turns a fix into the same pose topic, so it gets only one of them.
        self.output = settings.output or ("both" if can_fix and not site.autoware else "pose")

    def read(self, snapshot: Snapshot) -> GnssReading:
        horizontal, vertical = self.settings.horizontal_noise_m, self.settings.vertical_noise_m
        sigmas = np.array([horizontal, horizontal, vertical]) * self.site.noise
        position = self.site.pose(snapshot).position + sigmas * self.site.random(
            snapshot
        ).standard_normal(3)
        geodetic = (
            self._projector.to_geodetic(position[None])[0]
            if self._projector.georeferenced
            else None
        )
        return GnssReading(position, geodetic, sigmas**2)
