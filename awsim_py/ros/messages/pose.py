"""The topic of the true pose."""

from builtin_interfaces.msg import Time
from geometry_msgs.msg import PoseStamped

from awsim_py.ros.messages.cdr_template import CdrTemplate
from awsim_py.ros.messages.common import MAP, header
from awsim_py.ros.streams import Outputs, Topic
from awsim_py.sensors.pose import PoseSensor


def pose_outputs(sensor: PoseSensor) -> Outputs:
    topic = Topic(sensor.settings.topic, PoseStamped)
    pack = CdrTemplate(PoseStamped(header=header(Time(), MAP))).packer("pose")
    return {topic: lambda pose, stamp: pack(stamp, *pose.numbers)}
