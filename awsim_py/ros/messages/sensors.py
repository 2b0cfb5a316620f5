"""Each kind of sensor as a stream: its topics, with AWSIM's QoS, and its readings as messages."""

from collections.abc import Callable
from typing import Any

from awsim_py.ros.messages import images, navigation, ranging, vehicle
from awsim_py.ros.streams import Outputs, Stream
from awsim_py.sensors.base import Sensor

_OUTPUTS: dict[str, Callable[[Any], Outputs]] = {
    "lidar": ranging.lidar_outputs,
    "laser_scan": ranging.laser_scan_outputs,
    "imu": navigation.imu_outputs,
    "gnss": navigation.gnss_outputs,
    "camera": images.camera_outputs,
    "pose": navigation.pose_outputs,
    "vehicle_status": vehicle.vehicle_status_outputs,
}


def sensor_stream(sensor: Sensor[Any, Any]) -> Stream:
    outputs = _OUTPUTS[sensor.settings.kind](sensor)
    timing = sensor.threads, sensor.span_ticks, sensor.lag_ticks
    return Stream(sensor.site.name, sensor.fires, outputs, sensor.read, *timing)
