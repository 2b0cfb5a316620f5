"""The sensor kinds that settings can name."""

from awsim_py.sensors.base import SensorSettings
from awsim_py.sensors.camera import CameraSettings
from awsim_py.sensors.gnss import GnssSettings
from awsim_py.sensors.imu import ImuSettings
from awsim_py.sensors.laser_scan import LaserScanSettings
from awsim_py.sensors.lidar.sensor import LidarSettings
from awsim_py.sensors.pose import PoseSettings
from awsim_py.sensors.vehicle_status import VehicleStatusSettings

_ALL = (
    LidarSettings,
    LaserScanSettings,
    ImuSettings,
    GnssSettings,
    CameraSettings,
    PoseSettings,
    VehicleStatusSettings,
)

SENSOR_KINDS: dict[str, type[SensorSettings]] = {
    kind.model_fields["kind"].default: kind for kind in _ALL
}
