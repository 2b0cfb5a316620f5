"""What a LiDAR fires in one sweep: its beams, column after column, clockwise from behind."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.jit.simd import LANES

MOST_BEAMS = 128
"""Autoware's ring filter indexes 128 rings by channel, unchecked."""
MOST_RAYS = 2_000_000
_STRIP = 4
"""Packets side by side."""


@dataclass(frozen=True)
class Beams:
    """Each array is (beams,). Angles are in degrees."""

    elevations: Floats
    """Positive up."""
    azimuths: Floats
    """Clockwise from the column's direction."""
    channels: Ints
    delays: Floats
    """When each fires, as a share of the time between columns."""


@dataclass(frozen=True)
class Pattern:
    beams: Beams
    columns: int
    azimuths_deg: tuple[float, float]
    """The span, anticlockwise from x. The sweep starts at the higher end."""
    duty: float
    """The share of the period that a sweep takes."""
    min_range: float
    max_range: float

    @cached_property
    def rays(self) -> dict[str, Floats]:
        """(rays,) each, in firing order: clockwise azimuth and elevation in rad, channel, and time
        as a share of the period."""
        beams, (low, high) = self.beams, self.azimuths_deg
        order = np.argsort(beams.delays, kind="stable")
        turn = np.arange(self.columns)[:, None] / self.columns
        table = {
            "azimuth": np.radians(-high + turn * (high - low) + beams.azimuths[order]),
            "elevation": np.radians(beams.elevations[order]),
            "channel": beams.channels[order],
            "time": (turn + (beams.delays[order] - beams.delays.min()) / self.columns) * self.duty,
        }
        shape = (self.columns, len(order))
        return {name: np.broadcast_to(values, shape).ravel() for name, values in table.items()}

    @cached_property
    def packets(self) -> Ints:
        """(packets, LANES) rays that point nearly alike. Some are repeated to fill a packet."""
        elevations = np.sort(self.beams.elevations)
        spacing = np.median(np.diff(elevations)) if len(elevations) > 1 else 180.0
        step = max(np.ptp(self.azimuths_deg) / self.columns, 1e-3)
        # As many beams to a packet as make it about square.
        height = 2 ** int(np.clip(np.log2(LANES * step / max(spacing, 1e-3)) / 2 + 0.25, 0, 3))
        by_elevation = np.argsort(self.rays["elevation"], kind="stable")
        bands = []
        for first in range(0, len(by_elevation), height * self.columns):
            band = by_elevation[first : first + height * self.columns]
            band = band[np.argsort(self.rays["azimuth"][band], kind="stable")]
            bands.append(np.pad(band, (0, -len(band) % LANES), "edge").reshape(-1, LANES))
        packets = np.concatenate(bands)
        # Up one strip and down the next, so that consecutive packets cover a compact patch.
        strips = np.degrees(self.rays["azimuth"][packets[:, 0]]) * height // (step * LANES * _STRIP)
        return packets[np.lexsort((np.arange(len(packets)) * (1 - strips % 2 * 2), strips))]
