"""Small messages that many others are made of."""

from collections.abc import Iterable

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs import msg as geometry
from std_msgs.msg import Header

from awsim_py.arrays import Floats, Records
from awsim_py.geometry import Pose, quaternion, rotation_from_rpy
from awsim_py.ros.streams import Message

MAP = "map"


def header(stamp: Time, frame_id: str) -> Header:
    return Header(stamp=stamp, frame_id=frame_id)


def point(values: Iterable[float]) -> geometry.Point:
    x, y, z = map(float, values)
    return geometry.Point(x=x, y=y, z=z)


def vector(values: Iterable[float]) -> geometry.Vector3:
    x, y, z = map(float, values)
    return geometry.Vector3(x=x, y=y, z=z)


def orientation(rotation: Floats) -> geometry.Quaternion:
    x, y, z, w = quaternion(rotation)
    return geometry.Quaternion(x=x, y=y, z=z, w=w)


def pose(value: Pose) -> geometry.Pose:
    return geometry.Pose(position=point(value.position), orientation=orientation(value.rotation))


def box_centre(actor: Records) -> geometry.Pose:
    """The pose of the middle of an ACTOR row's box."""
    rotation = rotation_from_rpy(*actor["rpy"])
    return pose(Pose(actor["position"] + rotation[:, 2] * actor["size"][2] / 2, rotation))


def diagonal(variances: Iterable[float]) -> list[float]:
    return [float(value) for value in np.diag(list(variances)).ravel()]


def with_data(message: Message, data: Records | bytes) -> Message:
    """Fill a `uint8[] data` field in place. Its setter would copy it, or check it byte by byte."""
    message.data.frombytes(
        data if isinstance(data, bytes) else data.reshape(-1).view(np.uint8).data
    )
    return message
