"""A kit from Autoware's calibration files. Sensors are inferred from the names of its frames."""

import itertools
import logging
import math
import re
from pathlib import Path
from typing import Any

from pydantic import RootModel

from awsim_py.errors import InputError
from awsim_py.schema import Foreign, in_lower_case, read_yaml_mapping, refuse_misspelling, validate
from awsim_py.settings.root import MOST_FRAMES
from awsim_py.vehicle.settings import VehicleSettings

MOST_FILES = 100_000
_MOUNT_FILES = ("sensors_calibration.yaml", "sensor_kit_calibration.yaml")
_VEHICLE_FILE = "vehicle_info.param.yaml"
_LIDAR_WORDS = "velodyne|lidar|hesai|pandar|ouster|livox|robosense|seyond|vlp|vls"
_KINDS = {
    "imu": r"(?<![a-z])imu|xsens",
    "gnss": "gnss|gps|ublox|septentrio",
    "camera": r"camera|(?<![a-z])cam(?![a-z])",
    "lidar": _LIDAR_WORDS,
    "laser_scan": "laser|scan|hokuyo",
}

logger = logging.getLogger(__name__)


class _Mount(Foreign):
    x: float
    y: float
    z: float
    roll: float
    pitch: float
    yaw: float


class _Mounts(RootModel[dict[str, dict[str, _Mount]]]):
    """By parent, then by child."""


def read_user_kit(folder: Path) -> dict[str, Any]:
    """A layer of settings. The files may lie anywhere under `folder`."""
    frames: dict[str, dict[str, Any]] = {}
    files = list(itertools.islice(folder.rglob("*"), MOST_FILES + 1))
    if len(files) > MOST_FILES:
        raise InputError(
            f"{folder}: holds more than the limit of {MOST_FILES:,} files. Give the kit's own "
            "folder."
        )
    for path in filter(None, (_find(folder, files, name) for name in _MOUNT_FILES)):
        mounts = validate(_Mounts, read_yaml_mapping(path), str(path)).root
        if not mounts:
            raise InputError(f"{path}: is empty. Put the frames in it, or remove it.")
        for parent, children in mounts.items():
            for child, mount in children.items():
                if child in frames:
                    raise InputError(f"{path}: {child} has two parents. Keep one.")
                angles = {"roll_rad": mount.roll, "pitch_rad": mount.pitch, "yaw_rad": mount.yaw}
                frames[child] = {
                    "parent": parent,
                    "x": mount.x,
                    "y": mount.y,
                    "z": mount.z,
                } | angles
    if len(frames) > MOST_FRAMES:
        raise InputError(
            f"{folder}: has {len(frames):,} frames, beyond the limit of {MOST_FRAMES}. "
            "Remove those that are not needed."
        )
    parents = {frame["parent"] for frame in frames.values()}
    if "base_link" not in parents:
        raise InputError(
            f"{folder}: nothing in it is mounted on base_link. "
            f"It needs {' and '.join(_MOUNT_FILES)}."
        )
    sensors: dict[str, Any] = {
        "pose": {"kind": "pose"},
        "vehicle_status": {"kind": "vehicle_status"},
    }
    for frame in [name for name in frames if name not in parents]:
        _add_sensor(frame, sensors, frames)
    layer: dict[str, Any] = {"frames": frames, "sensors": sensors}
    if vehicle_file := _find(folder, files, _VEHICLE_FILE):
        layer["ego"] = {"vehicle": read_vehicle_info(vehicle_file)}
    return layer


def read_vehicle_info(path: Path) -> dict[str, Any]:
    """The keys of `ego.vehicle` that Autoware's `vehicle_info.param.yaml` has."""
    values = read_yaml_mapping(path)
    while len(values) == 1 and isinstance(inner := next(iter(values.values())), dict):
        values = inner
    ours = {name: name for name in VehicleSettings.model_fields}
    ours["max_steer_angle"] = ours.pop("max_steer_angle_rad")
    values = in_lower_case(values.items(), f"{path}: ")
    refuse_misspelling(values, ours, f"{path}: ")
    if "wheel_base" not in values:
        raise InputError(f"{path}: has no wheel_base under ros__parameters. Add it.")
    known = {ours[key]: value for key, value in values.items() if key in ours}
    validate(VehicleSettings, known, str(path))
    return known


def describe_choices(folder: Path, frames: dict[str, Any], sensors: dict[str, Any]) -> None:
    """Log what became of each frame, once the user's own settings have had their say."""
    logger.info("Kit %s. Correct it with --set sensors.NAME.KEY=VALUE:", folder)
    for name, sensor in sensors.items():
        if sensor.frame_id != "base_link":
            topic = getattr(sensor, "topic", None) or getattr(sensor, "namespace", "")
            where = f"on {topic}" if sensor.enabled else "switched off"
            logger.info("  %s: %s at %s, %s", name, sensor.kind, sensor.frame_id, where)
    used = {frame.parent for frame in frames.values()} | {
        sensor.frame_id for sensor in sensors.values()
    }
    if unused := [name for name in frames if name not in used]:
        logger.info("  No sensor at: %s", ", ".join(unused))


def _find(folder: Path, files: list[Path], name: str) -> Path | None:
    found = sorted(path for path in files if path.name.lower() == name)
    if len(found) > 1:
        raise InputError(f"{folder}: holds both {found[0]} and {found[1]}. Give one kit's folder.")
    return found[0] if found else None


def _add_sensor(frame: str, sensors: dict[str, Any], frames: dict[str, Any]) -> None:
    kind = next((kind for kind, words in _KINDS.items() if re.search(words, frame.lower())), None)
    if kind is None:
        return
    place = _place(frame, kind)
    name = base = {"lidar": f"lidar_{place}", "camera": place}.get(kind, kind)
    if frame.startswith("traffic_light_left_camera/"):
        name, base, place = "camera", "camera", "traffic_light"
    number = 1
    while name in sensors:
        number += 1
        name = f"{base}_{number}"
    suffix = name.removeprefix(base)
    vendor = "/tamagawa" if "tamagawa" in frame else ""
    sensor = sensors[name] = {"kind": kind, "frame_id": frame} | {
        "lidar": {"topic": f"/sensing/lidar/{place}{suffix}/pointcloud_raw_ex"},
        "laser_scan": {"topic": f"/scan{suffix}"},
        "imu": {
            "topic": f"/sensing/{name}{vendor}/imu_raw",
            "magnetometer_topic": f"/sensing/{name}/mag",
        },
        "gnss": {"namespace": f"/sensing/{name}"},
        "camera": {"namespace": f"/sensing/camera/{place}{suffix}"},
    }[kind]
    if kind == "camera" and "optical" not in frame:
        sensor["frame_id"] = optical = f"{frame.removesuffix('_link')}_optical_link"
        frames[optical] = {"parent": frame, "roll_rad": -math.pi / 2, "yaw_rad": -math.pi / 2}


def _place(frame: str, kind: str) -> str:
    """What tells this sensor from others of its kind, as a ROS name."""
    words = re.split(
        r"[^a-z0-9]+", (frame.partition("/")[0] if kind == "camera" else frame).lower()
    )
    kept = [
        word
        for word in words
        if word and not re.fullmatch(f"base|link|optical|({_LIDAR_WORDS})", word)
    ]
    place = "_".join(kept) or "top"
    return f"n{place}" if place[0].isdigit() else place
