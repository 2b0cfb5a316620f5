"""The true pose of a frame of the ego."""

import dataclasses
from typing import Any, Literal

from pydantic import Field

from awsim_py.core.geometry import Pose
from awsim_py.core.schema import TopicName
from awsim_py.core.snapshot import Past
from awsim_py.sensors.base import Sensor, SensorSettings, Site
from awsim_py.sensors.publication import Converter


class PoseSettings(SensorSettings):
    kind: Literal["pose"] = "pose"
    output_hz: float = Field(default=100.0, gt=0)
    topic: TopicName = "/awsim/ground_truth/vehicle/pose"

    def build(self, site: Site) -> "PoseSensor":
        return PoseSensor(self, site)


class PoseSensor(Sensor[PoseSettings, Pose]):
    def messages(self) -> Converter:
        return Converter("pose", "pose_outputs")

    def read(self, past: Past) -> Pose:
        # The ego's own keeps its quaternion, which the odometry and the TF need too.
        is_base_link = self.settings.frame_id == "base_link"
        return past[-1].ego.pose if is_base_link else self.site.pose(past[-1])

    def arrays(self, reading: Pose) -> dict[str, Any]:
        """Copies, since the autopilot steers by the ego's own."""
        return dataclasses.asdict(reading)
