"""Moves a kit's sensors from where it mounts them, as from one car of a fleet to the next."""

import warnings
from typing import Any

import numpy as np
from pydantic import Field
from scipy.spatial.transform import Rotation

from awsim_py.core.errors import InputError
from awsim_py.core.geometry import Pose, rotation_from_rpy
from awsim_py.core.schema import Frozen, hint, respelt, validate
from awsim_py.settings.root import Frame, Settings


class Offset(Frozen):
    """In metres along the vehicle's axes, and in degrees about them, at the frame's own origin."""

    x: float = Field(default=0.0, ge=-10, le=10)
    y: float = Field(default=0.0, ge=-10, le=10)
    z: float = Field(default=0.0, ge=-10, le=10)
    roll_deg: float = 0.0
    pitch_deg: float = 0.0
    yaw_deg: float = 0.0


def with_offsets(settings: Settings, offsets: Any) -> Settings:
    """`offsets` is as the plan gives it, by the name of a sensor or of a frame."""
    if not isinstance(offsets, dict):
        raise InputError("mounts: it should give each sensor's offset, as in lidar_top: {z: 0.1}.")
    for name, values in offsets.items():
        offset = validate(Offset, respelt(Offset, values), prefix=f"mounts.{name}.")
        frame_id = _frame_of(settings, str(name))
        frames = settings.frames | {frame_id: _moved(settings, frame_id, offset)}
        settings = settings.model_copy(update={"frames": frames})
    return settings


def _frame_of(settings: Settings, name: str) -> str:
    mounted = {frame_id: frame_id for frame_id in settings.frames} | {
        sensor_name: sensor.frame_id
        for sensor_name, sensor in settings.sensors.items()
        if sensor.frame_id in settings.frames
    }
    if name not in mounted:
        raise InputError(
            f"mounts: the kit {settings.kit} has no frame '{name}', and no such sensor with a "
            f"frame of its own. {hint(name, list(mounted))}"
        )
    return mounted[name]


def _moved(settings: Settings, frame_id: str, offset: Offset) -> Frame:
    mount, parent = settings.mount(frame_id), settings.frames[frame_id].parent
    turn = rotation_from_rpy(*np.radians([offset.roll_deg, offset.pitch_deg, offset.yaw_deg]))
    position = mount.position + np.array([offset.x, offset.y, offset.z])
    pose = settings.mount(parent).inverse @ Pose(position, turn @ mount.rotation)
    with warnings.catch_warnings():
        # A sensor that looks straight up has many sets of angles, and any of them will do.
        warnings.simplefilter("ignore")
        angles = Rotation.from_matrix(pose.rotation).as_euler("xyz")
    # Rounded, since an episode's name must not depend on the machine's last digits.
    x, y, z, roll, pitch, yaw = (np.r_[pose.position, angles].round(6) + 0.0).tolist()
    return Frame(parent=parent, x=x, y=y, z=z, roll_rad=roll, pitch_rad=pitch, yaw_rad=yaw)
