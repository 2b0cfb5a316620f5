"""Small messages that many others are made of."""

import functools
import struct
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs import msg as geometry
from pydantic_core import to_json
from rclpy.serialization import serialize_message
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header, String

from awsim_py.core.arrays import Floats, Records
from awsim_py.core.geometry import quaternion, quaternions
from awsim_py.ros.messages.cdr_template import ENCAPSULATION_BYTES
from awsim_py.ros.streams import Message, Outputs, Topic
from awsim_py.sensors.annotations import LABELS_NAMESPACE, Labels

MAP = "map"

_STRING_HEAD = serialize_message(String())[:ENCAPSULATION_BYTES]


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


def box_poses(actors: Records) -> Floats:
    """(n, 7) the position and quaternion of the middle of each ACTOR row's box, in the map."""
    turns = quaternions(actors["rpy"])
    x, y, z, w = turns.T
    ups = np.array([x * z + y * w, y * z - x * w, 0.5 - x * x - y * y]) * actors["size"][:, 2]
    return np.hstack([actors["position"] + ups.T, turns])


def label_outputs(sensor: str, labels: Callable[[Any], Labels]) -> Outputs:
    """`labels` takes the sensor's reading."""
    topic = Topic(f"{LABELS_NAMESPACE}/{sensor}/objects", String, depth=5)
    return {topic: lambda reading, _: _string(to_json(labels(reading)))}


def _string(text: bytes) -> bytes:
    """A serialised `std_msgs/String`."""
    return b"".join([_STRING_HEAD, struct.pack("I", len(text) + 1), text, b"\0"])


def diagonal(variances: Iterable[float]) -> list[float]:
    return [float(value) for value in np.diag(list(variances)).ravel()]


def with_data(message: Message, data: Records | bytes) -> Message:
    """Fill a `uint8[] data` field in place. Its setter would copy it, or check it byte by byte."""
    message.data.frombytes(
        data if isinstance(data, bytes) else data.reshape(-1).view(np.uint8).data
    )
    return message


def point_cloud(points: Records, head: Message, is_dense: bool = True) -> Message:
    """With the fields of a record array. `is_dense` says that no point has NaN in it."""
    message = PointCloud2(
        header=head,
        height=1,
        width=len(points),
        fields=_point_fields(points.dtype),
        point_step=points.itemsize,
        row_step=points.nbytes,
        is_dense=is_dense,
    )
    return with_data(message, points)


@functools.cache
def _point_fields(layout: np.dtype[Any]) -> list[PointField]:
    return [
        PointField(
            name=name,
            offset=field[1],
            datatype=getattr(PointField, field[0].name.upper()),
            count=1,
        )
        for name, field in (layout.fields or {}).items()
    ]
