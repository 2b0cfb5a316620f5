"""A spinning LiDAR. The whole sweep is cast from the pose at its stamp, as in AWSIM."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from awsim_py.arrays import Floats, Ints, Records
from awsim_py.scene.materials import REFLECTIVITY
from awsim_py.sensors.base import Sensor, SensorSettings, Site, TopicName
from awsim_py.snapshot import Snapshot

XYZIRCAEDT = np.dtype(
    [
        ("x", "<f4"),  # m, sensor frame
        ("y", "<f4"),
        ("z", "<f4"),
        ("intensity", "u1"),
        ("return_type", "u1"),
        ("channel", "<u2"),
        ("azimuth", "<f4"),  # rad, clockwise from x
        ("elevation", "<f4"),  # rad, up
        ("distance", "<f4"),
        ("time_stamp", "<u4"),  # ns after the header's stamp
    ]
)
"""Autoware's 32-byte point."""

PCL24 = np.dtype(
    {
        "names": ["x", "y", "z", "intensity", "channel"],
        "formats": ["<f4", "<f4", "<f4", "<f4", "<u2"],
        "offsets": [0, 4, 8, 16, 20],
        "itemsize": 24,
    }
)
"""AWSIM's 24-byte point."""

STRONGEST_RETURN = 1


@dataclass(frozen=True)
class Pattern:
    """The rays of one sweep, in firing order: all beams of a column before the next."""

    azimuths: Floats
    elevations: Floats
    channels: Ints
    max_range: float


def _vlp16() -> Pattern:
    channels = np.arange(16).reshape(2, 8).T.ravel()  # fired 0, 8, 1, 9, ... and numbered upwards
    azimuths = np.radians(np.arange(-180, 180, 0.2))
    elevations = np.radians(2.0 * channels - 15)
    return Pattern(
        azimuths.repeat(16),
        np.tile(elevations, len(azimuths)),
        np.tile(channels, len(azimuths)),
        100.0,
    )


class LidarSettings(SensorSettings):
    kind: Literal["lidar"] = "lidar"
    output_hz: float = Field(default=10.0, gt=0)
    model: Literal["VelodyneVLP16"] = "VelodyneVLP16"
    topic: TopicName = "/sensing/lidar/top/pointcloud_raw_ex"
    pcl24_topic: TopicName | None = None
    """Where the same scan goes out in AWSIM's 24-byte layout, if anywhere."""
    range_noise_m: float = Field(default=0.02, ge=0)
    """Standard deviation."""
    angle_noise_rad: float = Field(default=0.001, ge=0)

    def build(self, site: Site) -> "Lidar":
        return Lidar(self, site)


class Lidar(Sensor[LidarSettings, Records]):
    is_slow = True

    def __init__(self, settings: LidarSettings, site: Site) -> None:
        super().__init__(settings, site)
        self._pattern, self._caster = _vlp16(), site.world.ray_caster

    def read(self, snapshot: Snapshot) -> Records:
        """XYZIRCAEDT points, without the misses."""
        pattern, settings, pose = self._pattern, self.settings, self.site.pose(snapshot)
        noise = (
            self.site.random(snapshot).standard_normal((3, len(pattern.azimuths)), np.float32)
            * self.site.noise
        )
        azimuths = (pattern.azimuths + settings.angle_noise_rad * noise[0]).astype(np.float32)
        elevations = (pattern.elevations + settings.angle_noise_rad * noise[1]).astype(np.float32)
        level = np.cos(elevations)
        directions = np.column_stack(
            [level * np.cos(azimuths), -level * np.sin(azimuths), np.sin(elevations)]
        )
        turned = directions @ pose.rotation.T.astype(np.float32)
        hits = self._caster.cast(pose.position, turned, snapshot.actors, pattern.max_range)

        rows = np.flatnonzero(np.isfinite(hits.distances))
        points = np.zeros(len(rows), XYZIRCAEDT)
        points["distance"] = np.maximum(
            hits.distances[rows] + settings.range_noise_m * noise[2, rows], 0.01
        )
        points["x"], points["y"], points["z"] = directions[rows].T * points["distance"]
        points["intensity"] = REFLECTIVITY[hits.materials[rows]] * (
            0.75 + 0.25 * hits.cosines[rows]
        )
        points["return_type"], points["channel"] = STRONGEST_RETURN, pattern.channels[rows]
        points["azimuth"], points["elevation"] = (
            -np.arctan2(points["y"], points["x"]),
            elevations[rows],
        )
        return points
