"""A pattern that never repeats, as a solid-state LiDAR's: a few beams spin fast while they nod.

A sweep is one whole nod and an irrational number of turns. The next one therefore carries on along
the same curve, turned about z, and falls between all the earlier ones.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.jit.simd import LANES
from awsim_py.sensors.lidar.pattern import Pattern


@dataclass(frozen=True)
class NoddingPattern(Pattern):
    nod_deg: tuple[float, float]
    """The least and the most that is added to the beams' elevations."""
    turns: float
    """In one sweep."""

    @cached_property
    def rays(self) -> dict[str, Floats]:
        beams, (low, high) = self.beams, self.nod_deg
        time = np.arange(self.columns)[:, None] / self.columns
        table = {
            "azimuth": np.radians(360 * self.turns * time + beams.azimuths),
            "elevation": np.radians(high - (high - low) * np.abs(1 - 2 * time) + beams.elevations),
            "channel": beams.channels,
            "time": time,
        }
        shape = (self.columns, len(beams.channels))
        return {name: np.broadcast_to(values, shape).ravel() for name, values in table.items()}

    @cached_property
    def packets(self) -> Ints:
        """Rays that point alike may be most of a sweep apart, so these are neighbours in time."""
        rays = np.arange(len(self.rays["time"]))
        return np.pad(rays, (0, -len(rays) % LANES), "edge").reshape(-1, LANES)

    def after(self, sweeps: float) -> "NoddingPattern":
        """The pattern of a later sweep."""
        turn = 360 * (self.turns * sweeps % 1)
        return replace(self, beams=replace(self.beams, azimuths=self.beams.azimuths + turn))
