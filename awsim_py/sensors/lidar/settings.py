"""The parts of a LiDAR's settings that are sections of their own."""

import numpy as np
from pydantic import Field, model_validator

from awsim_py.core.arrays import Bools, Floats
from awsim_py.core.schema import Frozen
from awsim_py.sensors.base import Span
from awsim_py.sensors.lidar.pattern import MOST_BEAMS, MOST_RAYS, Beams, Pattern


class UniformPattern(Frozen):
    channels: int = Field(default=16, ge=1, le=MOST_BEAMS)
    elevations_deg: Span = (-15.0, 15.0)
    """The lowest and highest beam."""
    azimuths_deg: Span = (-180.0, 180.0)
    """Anticlockwise from x."""
    step_deg: float = Field(default=0.2, ge=1e-3, le=360)

    @model_validator(mode="after")
    def _within_limits(self) -> "UniformPattern":
        if max(map(abs, self.elevations_deg)) > 90:
            raise ValueError("elevations_deg should lie within ±90")
        if self.channels * self._columns > MOST_RAYS:
            raise ValueError(f"it has more than {MOST_RAYS:,} rays, so raise step_deg")
        return self

    @property
    def _columns(self) -> int:
        return max(1, round((self.azimuths_deg[1] - self.azimuths_deg[0]) / self.step_deg))

    def pattern(self, like: Pattern) -> Pattern:
        """With the range limits of `like`."""
        zeros, duty = np.zeros(self.channels), np.ptp(self.azimuths_deg) / 360
        beams = Beams(
            np.linspace(*self.elevations_deg, self.channels), zeros, np.arange(self.channels), zeros
        )
        return Pattern(
            beams, self._columns, self.azimuths_deg, duty, like.min_range, like.max_range
        )


class Blockage(Frozen):
    azimuths_deg: Span = (-180.0, 180.0)
    """Anticlockwise from x."""
    elevations_deg: Span = (-90.0, 90.0)
    share: float = Field(default=1.0, ge=0, le=1)
    """Of the rays within those angles, drawn anew for each scan."""

    def covers(self, rays: dict[str, Floats]) -> Bools:
        """For `Pattern.rays`."""
        past_start = (-np.degrees(rays["azimuth"]) - self.azimuths_deg[0]) % 360
        (low, high), elevations = np.radians(self.elevations_deg), rays["elevation"]
        return np.asarray(
            (past_start <= np.ptp(self.azimuths_deg)) & (low <= elevations) & (elevations <= high)
        )
