"""A GNSS antenna's topics."""

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Pose, PoseStamped, PoseWithCovariance, PoseWithCovarianceStamped
from sensor_msgs.msg import NavSatFix, NavSatStatus

from awsim_py.ros.messages import common
from awsim_py.ros.messages.common import MAP, diagonal, header
from awsim_py.ros.streams import Message, Outputs, Topic
from awsim_py.sensors.gnss import Fix, Gnss, GnssReading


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
