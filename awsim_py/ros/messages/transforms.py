"""The TF tree: `map` to `base_link`, and the kit's frames below it."""

import functools
from collections.abc import Callable, Mapping

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Transform, TransformStamped
from tf2_msgs.msg import TFMessage

from awsim_py.core.geometry import Pose
from awsim_py.core.snapshot import Snapshot
from awsim_py.ros.messages.cdr_template import CdrTemplate
from awsim_py.ros.messages.common import MAP, header, orientation, vector
from awsim_py.ros.streams import Message, Topic
from awsim_py.settings.root import BASE_LINK, Frame

TF = Topic("/tf", TFMessage, depth=100)
TF_STATIC = Topic("/tf_static", TFMessage, latched=True)


def ego_transform(snapshot: Snapshot, stamp: Time) -> bytes:
    return _ego()(stamp, *snapshot.ego.pose.numbers)


@functools.cache
def _ego() -> Callable[..., bytes]:
    blank = TransformStamped(header=header(Time(), MAP), child_frame_id=BASE_LINK)
    return CdrTemplate(TFMessage(transforms=[blank])).packer("transform")


def kit_transforms(frames: Mapping[str, Frame], stamp: Time) -> Message:
    return TFMessage(
        transforms=[
            _transform(stamp, frame.parent, name, frame.pose) for name, frame in frames.items()
        ]
    )


def _transform(stamp: Time, parent: str, child: str, pose: Pose) -> Message:
    transform = Transform(translation=vector(pose.position), rotation=orientation(pose.rotation))
    return TransformStamped(header=header(stamp, parent), child_frame_id=child, transform=transform)
