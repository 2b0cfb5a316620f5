"""A pinhole colour camera. Its frame is an optical one: x right, y down, z forward."""

import math
from typing import Literal

from pydantic import Field

from awsim_py.arrays import Ints
from awsim_py.scene.render import Lens, Renderer
from awsim_py.sensors.base import Sensor, SensorSettings, Site, TopicName
from awsim_py.snapshot import Snapshot

NEAR_M, FAR_M = 0.3, 1000.0


class CameraSettings(SensorSettings):
    kind: Literal["camera"] = "camera"
    output_hz: float = Field(default=10.0, gt=0)
    namespace: TopicName = "/sensing/camera/traffic_light"
    width: int = Field(default=1920, ge=1, le=8192)
    height: int = Field(default=1080, ge=1, le=8192)
    horizontal_fov_deg: float = Field(default=90.0, gt=0, lt=180)

    def build(self, site: Site) -> "Camera":
        return Camera(self, site)


class Camera(Sensor[CameraSettings, Ints]):
    is_slow = True

    def __init__(self, settings: CameraSettings, site: Site) -> None:
        super().__init__(settings, site)
        width, height = settings.width, settings.height
        focal = width / 2 / math.tan(math.radians(settings.horizontal_fov_deg) / 2)
        self.lens = Lens(
            focal, focal, (width - 1) / 2, (height - 1) / 2, width, height, NEAR_M, FAR_M
        )
        self._renderer = Renderer(site.world.mesh, site.world.network.origin)

    def read(self, snapshot: Snapshot) -> Ints:
        """(height, width, 3) BGR."""
        return self._renderer.render(self.site.pose(snapshot), self.lens, snapshot)
