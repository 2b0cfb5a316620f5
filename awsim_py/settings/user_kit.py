"""A kit from a folder of Autoware's files, and the table that says what became of its frames."""

import itertools
import logging
from pathlib import Path
from typing import Any, NamedTuple

from awsim_py.core.errors import InputError
from awsim_py.sensors.lidar.presets import USUAL_MODEL
from awsim_py.sensors.lidar.sensor import LidarSettings
from awsim_py.sensors.radar.sensor import RadarSettings
from awsim_py.settings.kit_description import Claim, read_claims
from awsim_py.settings.kit_mounts import find_one, read_mounts
from awsim_py.settings.kit_sensors import Choice, choose_sensors
from awsim_py.settings.root import Settings
from awsim_py.settings.vehicle_info import read_vehicle_info

MOST_FILES = 100_000
_VEHICLE_FILE = "vehicle_info.param.yaml"

logger = logging.getLogger(__name__)


class UserKit(NamedTuple):
    folder: Path
    layer: dict[str, Any]
    """Of settings."""
    frames: list[str]
    """Those in its files."""
    choices: dict[str, Choice]
    notes: list[str]
    """On what was left out."""


def read_user_kit(folder: Path) -> UserKit:
    """The files may lie anywhere under `folder`."""
    files = sorted(itertools.islice(folder.rglob("*"), MOST_FILES + 1))
    if len(files) > MOST_FILES:
        raise InputError(
            f"{folder}: holds more than the limit of {MOST_FILES:,} files. Give the kit's own "
            "folder."
        )
    notes: list[str] = []
    mounts = read_mounts(folder, files, notes)
    claims = read_claims(files, mounts, notes)
    for name, mount in mounts.items():
        if mount.device:
            claims[name].insert(0, Claim(mount.device, mount.file, is_binding=True))
    frames = {name: mount.frame for name, mount in mounts.items()}
    choices = choose_sensors(frames, claims)
    sensors = {kind: {"kind": kind} for kind in ("pose", "vehicle_status")}
    sensors |= {name: dict(choice.settings) for name, choice in choices.items()}
    layer: dict[str, Any] = {"frames": frames, "sensors": sensors}
    if vehicle_file := find_one(folder, files, _VEHICLE_FILE):
        layer["ego"] = {"vehicle": read_vehicle_info(vehicle_file)}
    return UserKit(folder, layer, list(mounts), choices, notes)


def describe_kit(kit: UserKit, settings: Settings, given: dict[str, Any]) -> None:
    """Log what became of each frame. `given` is the user's own `sensors`, which overrule it."""
    parents = {frame.parent for frame in settings.frames.values()}
    by_frame: dict[str, list[tuple[str, ...]]] = {frame: [] for frame in kit.frames}
    for name, sensor in settings.sensors.items():
        choice, own = kit.choices.get(name), set(given.get(name) or ())
        frame = choice.frame if choice and "frame_id" not in own else sensor.frame_id
        device = sensor.kind
        if isinstance(sensor, LidarSettings):
            beams = sensor.calibration.name if sensor.calibration else sensor.model or USUAL_MODEL
            device += f" {'pattern' if sensor.pattern else beams}"
        elif isinstance(sensor, RadarSettings):
            device += f" {sensor.model}"
        topic = str(getattr(sensor, "topic", None) or getattr(sensor, "namespace", None) or "")
        is_set = own & {"kind", "frame_id", "model", "pattern"} or (
            "calibration" in own and sensor.kind == "lidar"
        )
        reason = choice.reason if choice and not is_set else "your settings"
        if frame in settings.frames:
            row = (name, device, topic if sensor.enabled else "switched off", reason)
            by_frame.setdefault(frame, []).append(row)
    rows: list[tuple[str, ...]] = [("Frame", "Sensor", "Kind", "Topic", "Why")]
    for frame, sensors in by_frame.items():
        reason = (
            "it carries other frames" if frame in parents else "guess: nothing that is simulated"
        )
        rows += [(frame, *row) for row in sensors or [("none", "", "", reason)]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    logger.info("Kit %s. Correct a guess with --set sensors.NAME.KEY=VALUE:", kit.folder)
    for cells in rows:
        logger.info("  %s", "  ".join(map(str.ljust, cells, widths)).rstrip())
    for note in kit.notes:
        logger.warning("%s", note)
