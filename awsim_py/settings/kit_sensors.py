"""Decides which sensor sits at each frame of a kit folder, and keeps the reason."""

import math
import re
from typing import Any, NamedTuple

import numpy as np

from awsim_py.core.geometry import rotation_from_rpy
from awsim_py.settings.device_names import (
    LIDAR_WORDS,
    RADAR_WORDS,
    Device,
    device_named,
    generic_kind,
    radar_model,
    words_of,
)
from awsim_py.settings.kit_description import Claim

Frames = dict[str, dict[str, Any]]

_HOLDERS = {"mount", "bracket", "holder", "kit", "unit", "plate", "rack", "bar", "rig"}
_FILLERS = {"base", "link", "frame", "sensor"}


class Choice(NamedTuple):
    """A sensor, and why it is that one."""

    frame: str
    settings: dict[str, Any]
    reason: str
    """Each part that the kit does not state starts with `guess:`."""


def choose_sensors(frames: Frames, claims: dict[str, list[Claim]]) -> dict[str, Choice]:
    """By the sensors' names. `frames` gains the cameras' optical frames."""
    found = {frame: _device_at(frame, claims[frame]) for frame in frames}
    parents = {frame["parent"] for frame in frames.values()}
    wanted = [
        (frame, kind)
        for frame, (device, _) in found.items()
        for kind in device.kinds
        if not _only_carries(frame, kind, frames, found)
    ]
    # The plainest cases get the plain names, such as `imu`, and the others are numbered.
    wanted.sort(key=lambda pair: pair[0] in parents or generic_kind(pair[0]) != pair[1])
    choices: dict[str, Choice] = {}
    for frame, kind in wanted:
        (device, reason), (name, sensor) = found[frame], _named(frame, kind, choices)
        if kind == "lidar" and device.model:
            sensor["model"] = device.model
        if kind == "radar":
            names = [*(claim.device for claim in claims[frame]), frame]
            if model := next(filter(None, map(radar_model, names)), None):
                sensor["model"] = model
        if kind == "camera" and "optical" not in frame.lower():
            sensor["frame_id"], axes = _add_optical_frame(frame, frames)
            reason += f"; {axes}"
        choices[name] = Choice(frame, sensor, reason)
    return choices


def _device_at(frame: str, claims: list[Claim]) -> tuple[Device, str]:
    named = device_named(frame)
    said = [(device_named(claim.device), claim) for claim in claims]
    said.sort(key=lambda pair: not pair[1].is_binding)
    models = [pair for pair in said if pair[0].model]
    if models and set(named.kinds) <= {"lidar", "laser_scan"}:
        device, claim = min(models, key=lambda pair: not (pair[1].is_binding and pair[0].is_exact))
        source = f"{claim.device} in {claim.file.name}"
        is_borrowed = not claim.is_binding and named.maker not in (None, device.maker)
        if is_borrowed or (named.is_exact and named.maker == device.maker and not device.is_exact):
            return named, f"guess: its name, rather than {source}"
        rivals = {one.model for one, its in models if its.is_binding == claim.is_binding}
        if len(rivals) > 1:
            return device, f"guess: {source}, of several that the kit names"
        return device, source if device.is_exact else f"guess: the maker's usual one, for {source}"
    # Kits mount their antennas with the IMU's macro, so a macro does not overrule a name.
    for device, claim in said:
        if device.kinds and (device.kinds == named.kinds or not named.kinds):
            doubt = "; guess: its model" if device.kinds == ("lidar",) else ""
            return named if named.kinds else device, f"{claim.device} in {claim.file.name}{doubt}"
    is_vague = named.kinds == ("lidar",) and not named.is_exact
    return named, "guess: its name" + ", which gives no model" * is_vague


def _only_carries(
    frame: str, kind: str, frames: Frames, found: dict[str, tuple[Device, str]]
) -> bool:
    """Is it a bracket, or a device's housing? A LiDAR that others are calibrated to is neither."""
    if kind == "camera" and "optical" not in frame.lower() and _optical_name(frame) in frames:
        return True
    words = set(words_of(frame).split()) - _FILLERS
    return any(
        words & _HOLDERS
        or (kind in found[child][0].kinds and words <= set(words_of(child).split()))
        for child, mount in frames.items()
        if mount["parent"] == frame
    )


def _optical_name(frame: str) -> str:
    return f"{frame.removesuffix('_link')}_optical_link"


def _add_optical_frame(frame: str, frames: Frames) -> tuple[str, str]:
    """The frame that a camera's pictures are in, and why."""
    optical = _optical_name(frame)
    if _has_optical_axes(frame, frames):
        frames[optical] = {"parent": frame}
        return frame, "guess: already optical, by its tilt"
    frames[optical] = {"parent": frame, "roll_rad": -math.pi / 2, "yaw_rad": -math.pi / 2}
    return optical, "guess: looks along x"


def _has_optical_axes(frame: str, frames: Frames) -> bool:
    """A camera is mounted with its rows level: along y in a body frame, along x in an optical."""
    rotation = np.eye(3)
    for _ in frames:  # A loop of frames is refused later, by name.
        if mount := frames.get(frame):
            angles = (mount.get(f"{angle}_rad", 0.0) for angle in ("roll", "pitch", "yaw"))
            rotation, frame = rotation_from_rpy(*angles) @ rotation, mount["parent"]
    x_rise, y_rise, z_rise = rotation[2]
    # With z downwards, it is either optical and steep, or a body frame upside down.
    return bool(abs(y_rise) > max(abs(x_rise), 0.5 if z_rise > 0 else 0.15))


def _named(frame: str, kind: str, taken: dict[str, Choice]) -> tuple[str, dict[str, Any]]:
    """A sensor's name, and its settings with Autoware's topics."""
    place = _place(frame, kind)
    name = base = {"lidar": f"lidar_{place}", "radar": f"radar_{place}", "camera": place}.get(
        kind, kind
    )
    if frame.startswith("traffic_light_left_camera/"):
        name, base, place = "camera", "camera", "traffic_light"
    number = 1
    while name in (*taken, "pose", "vehicle_status"):
        number += 1
        name = f"{base}_{number}"
    suffix = name.removeprefix(base)
    vendor = "/tamagawa" if "tamagawa" in frame else ""
    return name, {"kind": kind, "frame_id": frame} | {
        "lidar": {"topic": f"/sensing/lidar/{place}{suffix}/pointcloud_raw_ex"},
        "radar": {"namespace": f"/sensing/radar/{place}{suffix}"},
        "laser_scan": {"topic": f"/scan{suffix}"},
        "imu": {
            "topic": f"/sensing/{name}{vendor}/imu_raw",
            "magnetometer_topic": f"/sensing/{name}/mag",
        },
        "gnss": {"namespace": f"/sensing/{name}"},
        "camera": {"namespace": f"/sensing/camera/{place}{suffix}"},
    }[kind]


def _place(frame: str, kind: str) -> str:
    """What tells this sensor from others of its kind, as a ROS name."""
    words = re.split(
        r"[^a-z0-9]+", (frame.partition("/")[0] if kind == "camera" else frame).lower()
    )
    devices, usual = (RADAR_WORDS, "front") if kind == "radar" else (LIDAR_WORDS, "top")
    kept = [
        word for word in words if word and not re.fullmatch(f"base|link|optical|{devices}", word)
    ]
    place = "_".join(kept) or usual
    return f"n{place}" if place[0].isdigit() else place
