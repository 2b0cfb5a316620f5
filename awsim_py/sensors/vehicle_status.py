"""What the vehicle reports of itself."""

from typing import Literal

from pydantic import Field

from awsim_py.core.schema import TopicName
from awsim_py.core.snapshot import EgoState, Past
from awsim_py.sensors.base import Sensor, SensorSettings, Site
from awsim_py.sensors.publication import Converter


class VehicleStatusSettings(SensorSettings):
    kind: Literal["vehicle_status"] = "vehicle_status"
    output_hz: float = Field(default=30.0, gt=0)
    frame_id: Literal["base_link"] = "base_link"
    namespace: TopicName = "/vehicle/status"
    actuation_status: bool = False
    """Pedal positions, which Autoware's AWSIM Labs profile reads."""

    def build(self, site: Site) -> "VehicleStatus":
        return VehicleStatus(self, site)


class VehicleStatus(Sensor[VehicleStatusSettings, EgoState]):
    def messages(self) -> Converter:
        return Converter("vehicle", "vehicle_status_outputs")

    def read(self, past: Past) -> EgoState:
        return past[-1].ego
