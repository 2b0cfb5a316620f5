"""Poses and vectors that other programs send, in the shape of ROS's geometry_msgs."""

import math
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.core.geometry import Pose

_LARGEST = 1e8


def read_vector(given: Any, key: str) -> Floats:
    """(3,) of anything with `x`, `y` and `z`. `key` is what to blame."""
    vector = np.array([given.x, given.y, given.z])
    if not (np.abs(vector) <= _LARGEST).all():
        raise InputError(f"{key}: it should be three finite numbers within ±{_LARGEST:g}.")
    return vector


def read_pose(given: Any, key: str) -> Pose:
    """Of anything with a `position` and an `orientation`, which need not be of length 1."""
    turn = given.orientation
    parts = turn.x, turn.y, turn.z, turn.w
    if not 1 / _LARGEST < math.hypot(*parts) < _LARGEST:
        raise InputError(f"{key}: its orientation is no rotation. Give a unit quaternion.")
    return Pose(read_vector(given.position, key), Rotation.from_quat(parts).as_matrix())


def roll_and_pitch(pose: Pose) -> tuple[float, float]:
    """rad, which go with `Pose.yaw` as in `rotation_from_rpy`."""
    x, y, z = pose.rotation[2].tolist()
    return math.atan2(y, z), math.atan2(-x, math.hypot(y, z))


def as_place(pose: Pose) -> dict[str, float]:
    """The values of a request's `Place`."""
    x, y, z = pose.position.tolist()
    return {"x": x, "y": y, "z": z, "yaw_deg": math.degrees(pose.yaw)}
