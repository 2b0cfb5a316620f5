"""An altimeter: the distance straight down from its frame to whatever is below."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from awsim_py.plugin import Field, Past, Publication, Sensor, SensorSettings, Site, model_validator

HEAD_START_M = 0.2
"""The ray starts this far up, since `base_link` is on the ground and may dip just under it."""


class AltimeterSettings(SensorSettings):
    kind: Literal["altimeter"] = "altimeter"
    output_hz: float = Field(default=20.0, gt=0)
    min_range_m: float = Field(default=0.0, ge=0)
    max_range_m: float = Field(default=50.0, gt=0, le=10_000)
    range_noise_m: float = Field(default=0.01, ge=0, le=100)
    """Standard deviation."""

    @model_validator(mode="after")
    def _ranges_in_order(self) -> "AltimeterSettings":
        if self.min_range_m >= self.max_range_m:
            raise ValueError("min_range_m: it should be less than max_range_m.")
        return self

    def build(self, site: Site) -> "Altimeter":
        return Altimeter(self, site)


@dataclass(frozen=True)
class Height:
    range: float
    """m. As REP 117 has it, +inf is nothing in reach and -inf is too near to measure."""


class Altimeter(Sensor[AltimeterSettings, Height]):
    def read(self, past: Past) -> Height:
        now, settings, site = past[-1], self.settings, self.site
        up = site.pose(now).rotation[2]  # the map's z axis, in the sensor's frame
        hits = site.cast_rays(now, directions=-up, origins=HEAD_START_M * up)
        distance = float(hits.distances[0]) - HEAD_START_M
        if site.noise:
            distance += site.random(now).normal(0, settings.range_noise_m)
        distance = max(distance, 0.0)
        if distance > settings.max_range_m:
            return Height(math.inf)
        return Height(distance if distance >= settings.min_range_m else -math.inf)

    def messages(self) -> list[Publication[Height]]:
        topic = f"/sensing/{self.site.name}/range"
        return [Publication(topic, "sensor_msgs/msg/Range", self.range_fields)]

    def range_fields(self, height: Height) -> dict[str, Any]:
        return {
            "radiation_type": 1,  # INFRARED
            "min_range": self.settings.min_range_m,
            "max_range": self.settings.max_range_m,
            "range": height.range,
        }
