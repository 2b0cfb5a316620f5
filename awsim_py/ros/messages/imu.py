"""An IMU's topics."""

from builtin_interfaces.msg import Time
from sensor_msgs import msg as sensor_msgs
from sensor_msgs.msg import MagneticField

from awsim_py.core.geometry import quaternion
from awsim_py.ros.messages.cdr_template import CdrTemplate
from awsim_py.ros.messages.common import diagonal, header, vector
from awsim_py.ros.streams import Message, Outputs, Topic
from awsim_py.sensors.imu import Imu, ImuReading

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
