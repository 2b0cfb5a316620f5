"""The topics of the IMU, the GNSS and the true pose."""

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Pose, PoseStamped, PoseWithCovariance, PoseWithCovarianceStamped
from sensor_msgs import msg as sensor_msgs
from sensor_msgs.msg import MagneticField, NavSatFix, NavSatStatus

from awsim_py.core.geometry import quaternion
from awsim_py.ros.messages import common
from awsim_py.ros.messages.cdr_template import CdrTemplate
from awsim_py.ros.messages.common import MAP, diagonal, header, vector
from awsim_py.ros.streams import Message, Outputs, Topic
from awsim_py.sensors.gnss import Fix, Gnss, GnssReading
from awsim_py.sensors.imu import Imu, ImuReading
from awsim_py.sensors.pose import PoseSensor

_NOT_MEASURED = diagonal([-1, 0, 0])


def imu_outputs(sensor: Imu) -> Outputs:
    settings = sensor.settings
    force, rate, field, angle = (diagonal([sigma**2] * 3) for sigma in sensor.sigmas.ravel())

    blank = sensor_msgs.Imu(header=header(Time(), settings.frame_id))
    blank.linear_acceleration_covariance[:] = force if settings.accelerometer else _NOT_MEASURED
    blank.angular_velocity_covariance[:] = rate if settings.gyroscope else _NOT_MEASURED
    blank.orientation_covariance[:] = angle if settings.orientation else _NOT_MEASURED
    pack = CdrTemplate(blank).packer("linear_acceleration", "angular_velocity", "orientation")

    def imu(reading: ImuReading, stamp: Time) -> bytes:
        return pack(
            stamp,
            *(reading.specific_force.tolist() if settings.accelerometer else (0, 0, 0)),
            *(reading.angular_velocity.tolist() if settings.gyroscope else (0, 0, 0)),
            *(quaternion(reading.orientation) if settings.orientation else (0, 0, 0, 1)),
        )

    def magnetic_field(reading: ImuReading, stamp: Time) -> Message:
        return MagneticField(
            header=header(stamp, settings.frame_id),
            magnetic_field=vector(reading.magnetic_field),
            magnetic_field_covariance=field,
        )

    outputs: Outputs = {Topic(settings.topic, sensor_msgs.Imu, depth=1000): imu}
    if settings.magnetometer:
        outputs[Topic(settings.magnetometer_topic, MagneticField, depth=1000)] = magnetic_field
    return outputs


def gnss_outputs(sensor: Gnss) -> Outputs:
    def pose(reading: GnssReading, stamp: Time) -> Message:
        if reading.fix == Fix.NONE:
            return None
        return PoseStamped(
            header=header(stamp, MAP), pose=Pose(position=common.point(reading.position))
        )

    def pose_with_covariance(reading: GnssReading, stamp: Time) -> Message:
        if reading.fix == Fix.NONE:
            return None
        covariance = diagonal([*reading.variances, 0, 0, 0])
        with_covariance = PoseWithCovariance(pose=pose(reading, stamp).pose, covariance=covariance)
        return PoseWithCovarianceStamped(header=header(stamp, MAP), pose=with_covariance)

    def fix(reading: GnssReading, stamp: Time) -> Message:
        assert reading.geodetic is not None
        latitude, longitude, altitude = reading.geodetic.tolist()
        return NavSatFix(
            header=header(stamp, sensor.settings.frame_id),
            status=NavSatStatus(status=int(reading.fix), service=NavSatStatus.SERVICE_GPS),
            latitude=latitude,
            longitude=longitude,
            altitude=altitude,
            position_covariance=diagonal(reading.variances),
            position_covariance_type=(
                NavSatFix.COVARIANCE_TYPE_UNKNOWN
                if reading.fix == Fix.NONE
                else NavSatFix.COVARIANCE_TYPE_DIAGONAL_KNOWN
            ),
        )

    namespace = sensor.settings.namespace
    outputs: Outputs = {}
    if sensor.output != "fix":
        outputs[Topic(f"{namespace}/pose", PoseStamped)] = pose
        outputs[Topic(f"{namespace}/pose_with_covariance", PoseWithCovarianceStamped)] = (
            pose_with_covariance
        )
    if sensor.output != "pose":
        outputs[Topic(f"{namespace}/ublox/nav_sat_fix", NavSatFix)] = fix
    return outputs


def pose_outputs(sensor: PoseSensor) -> Outputs:
    topic = Topic(sensor.settings.topic, PoseStamped)
    pack = CdrTemplate(PoseStamped(header=header(Time(), MAP))).packer("pose")
    return {topic: lambda pose, stamp: pack(stamp, *pose.numbers)}
