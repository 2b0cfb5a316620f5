"""Each sensor's topics, with AWSIM's QoS, and its readings as messages."""

from functools import singledispatch
from typing import Any

import numpy as np
from autoware_vehicle_msgs import msg as vehicle
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Pose, PoseStamped, PoseWithCovariance, PoseWithCovarianceStamped
from sensor_msgs import msg as sensor_msgs

from awsim_py.arrays import Ints, Records
from awsim_py.clock import Gate
from awsim_py.ros.messages import common
from awsim_py.ros.messages.common import MAP, diagonal, header, vector, with_data
from awsim_py.ros.streams import Message, Outputs, Stream, Topic
from awsim_py.sensors.base import Sensor
from awsim_py.sensors.camera import Camera
from awsim_py.sensors.gnss import Gnss, GnssReading
from awsim_py.sensors.imu import Imu, ImuReading
from awsim_py.sensors.lidar import PCL24, Lidar
from awsim_py.sensors.pose import PoseSensor
from awsim_py.sensors.vehicle_status import VehicleStatus
from awsim_py.snapshot import EgoState, Lamps

_FIELD = sensor_msgs.PointField
_DATATYPES = {
    "uint8": _FIELD.UINT8,
    "uint16": _FIELD.UINT16,
    "uint32": _FIELD.UINT32,
    "float32": _FIELD.FLOAT32,
}


def sensor_stream(sensor: Sensor[Any, Any], gate: Gate) -> Stream:
    return Stream(sensor.site.name, gate.fires, _outputs(sensor), sensor.read, sensor.is_slow)


@singledispatch
def _outputs(sensor: Sensor[Any, Any]) -> Outputs:
    raise TypeError(f"{type(sensor).__name__} has no registered message conversion.")


@_outputs.register
def _lidar(sensor: Lidar) -> Outputs:
    def cloud(points: Records, stamp: Time) -> Message:
        fields = [
            _FIELD(name=name, offset=layout[1], datatype=_DATATYPES[layout[0].name], count=1)
            for name, layout in (points.dtype.fields or {}).items()
        ]
        message = sensor_msgs.PointCloud2(
            header=header(stamp, sensor.settings.frame_id),
            height=1,
            width=len(points),
            fields=fields,
            point_step=points.itemsize,
            row_step=points.nbytes,
            is_dense=True,
        )
        return with_data(message, points)

    def cloud24(points: Records, stamp: Time) -> Message:
        packed = np.zeros(len(points), PCL24)
        for name in PCL24.names or ():
            packed[name] = points[name]
        return cloud(packed, stamp)

    names = {sensor.settings.topic: cloud, sensor.settings.pcl24_topic: cloud24}
    return {
        Topic(name, sensor_msgs.PointCloud2, depth=5, reliable=False): convert
        for name, convert in names.items()
        if name
    }


@_outputs.register
def _imu(sensor: Imu) -> Outputs:
    def imu(reading: ImuReading, stamp: Time) -> Message:
        return sensor_msgs.Imu(
            header=header(stamp, sensor.settings.frame_id),
            orientation_covariance=diagonal([-1, 0, 0]),  # the message's sign for "not measured"
            angular_velocity=vector(reading.angular_velocity),
            angular_velocity_covariance=diagonal([reading.rate_variance] * 3),
            linear_acceleration=vector(reading.specific_force),
            linear_acceleration_covariance=diagonal([reading.force_variance] * 3),
        )

    return {Topic(sensor.settings.topic, sensor_msgs.Imu, depth=1000): imu}


@_outputs.register
def _gnss(sensor: Gnss) -> Outputs:
    def pose(reading: GnssReading, stamp: Time) -> Message:
        return PoseStamped(
            header=header(stamp, MAP), pose=Pose(position=common.point(reading.position))
        )

    def pose_with_covariance(reading: GnssReading, stamp: Time) -> Message:
        covariance = diagonal([*reading.variances, 0, 0, 0])
        with_covariance = PoseWithCovariance(pose=pose(reading, stamp).pose, covariance=covariance)
        return PoseWithCovarianceStamped(header=header(stamp, MAP), pose=with_covariance)

    def fix(reading: GnssReading, stamp: Time) -> Message:
        assert reading.geodetic is not None
        latitude, longitude, altitude = reading.geodetic.tolist()
        status = sensor_msgs.NavSatStatus
        return sensor_msgs.NavSatFix(
            header=header(stamp, sensor.settings.frame_id),
            status=status(status=status.STATUS_FIX, service=status.SERVICE_GPS),
            latitude=latitude,
            longitude=longitude,
            altitude=altitude,
            position_covariance=diagonal(reading.variances),
            position_covariance_type=sensor_msgs.NavSatFix.COVARIANCE_TYPE_DIAGONAL_KNOWN,
        )

    namespace = sensor.settings.namespace
    outputs: Outputs = {}
    if sensor.output != "fix":
        outputs[Topic(f"{namespace}/pose", PoseStamped)] = pose
        outputs[Topic(f"{namespace}/pose_with_covariance", PoseWithCovarianceStamped)] = (
            pose_with_covariance
        )
    if sensor.output != "pose":
        outputs[Topic(f"{namespace}/ublox/nav_sat_fix", sensor_msgs.NavSatFix)] = fix
    return outputs


@_outputs.register
def _camera(sensor: Camera) -> Outputs:
    lens, frame_id = sensor.lens, sensor.settings.frame_id

    def image(pixels: Ints, stamp: Time) -> Message:
        message = sensor_msgs.Image(
            header=header(stamp, frame_id),
            height=lens.height,
            width=lens.width,
            encoding="bgr8",
            step=3 * lens.width,
        )
        return with_data(message, pixels)

    def info(_pixels: Ints, stamp: Time) -> Message:
        rows = [[lens.fx, 0.0, lens.cx], [0.0, lens.fy, lens.cy], [0.0, 0.0, 1.0]]
        return sensor_msgs.CameraInfo(
            header=header(stamp, frame_id),
            height=lens.height,
            width=lens.width,
            distortion_model="plumb_bob",
            d=[0.0] * 5,
            k=[value for row in rows for value in row],
            r=diagonal([1, 1, 1]),
            p=[value for row in rows for value in (*row, 0.0)],
        )

    namespace = sensor.settings.namespace
    return {
        Topic(f"{namespace}/image_raw", sensor_msgs.Image, reliable=False): image,
        Topic(f"{namespace}/camera_info", sensor_msgs.CameraInfo, reliable=False): info,
    }


@_outputs.register
def _pose(sensor: PoseSensor) -> Outputs:
    topic = Topic(sensor.settings.topic, PoseStamped)
    return {
        topic: lambda pose, stamp: PoseStamped(header=header(stamp, MAP), pose=common.pose(pose))
    }


@_outputs.register
def _vehicle_status(sensor: VehicleStatus) -> Outputs:
    turn, hazard = vehicle.TurnIndicatorsReport, vehicle.HazardLightsReport
    sides = {Lamps.NONE: turn.DISABLE, Lamps.LEFT: turn.ENABLE_LEFT, Lamps.RIGHT: turn.ENABLE_RIGHT}

    def velocity(ego: EgoState, stamp: Time) -> Message:
        return vehicle.VelocityReport(
            header=header(stamp, sensor.settings.frame_id),
            longitudinal_velocity=float(ego.velocity[0]),
            lateral_velocity=float(ego.velocity[1]),
            heading_rate=float(ego.angular_velocity[2]),
        )

    def topic(name: str, message_type: type) -> Topic:
        return Topic(f"{sensor.settings.namespace}/{name}", message_type)

    return {
        topic("velocity_status", vehicle.VelocityReport): velocity,
        topic("steering_status", vehicle.SteeringReport): lambda ego, stamp: vehicle.SteeringReport(
            stamp=stamp, steering_tire_angle=float(ego.steering_angle)
        ),
        topic("gear_status", vehicle.GearReport): lambda ego, stamp: vehicle.GearReport(
            stamp=stamp, report=int(ego.gear)
        ),
        topic("control_mode", vehicle.ControlModeReport): lambda ego, stamp: (
            vehicle.ControlModeReport(stamp=stamp, mode=int(ego.mode))
        ),
        topic("turn_indicators_status", turn): lambda ego, stamp: turn(
            stamp=stamp, report=sides[ego.lamps & (Lamps.LEFT | Lamps.RIGHT)]
        ),
        topic("hazard_lights_status", hazard): lambda ego, stamp: hazard(
            stamp=stamp, report=hazard.ENABLE if ego.lamps & Lamps.HAZARD else hazard.DISABLE
        ),
    }
