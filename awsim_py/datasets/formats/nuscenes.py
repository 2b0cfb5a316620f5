"""A recording as one nuScenes scene. Tables are written row by row."""

import hashlib
import json
import logging
from collections import Counter, defaultdict
from collections.abc import Hashable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from awsim_py.core.arrays import Floats
from awsim_py.core.geometry import Pose, quaternion, rotation_from_rpy
from awsim_py.core.labels import Label
from awsim_py.datasets.formats.exporter import Exporter
from awsim_py.datasets.formats.nuscenes_classes import (
    ATTRIBUTES,
    CATEGORIES,
    CHILD,
    INDEX_OF,
    attributes_of,
    category_of,
)
from awsim_py.datasets.formats.omissions import report_readings, report_sensors
from awsim_py.datasets.formats.pairing import stamp_of, with_late_pictures
from awsim_py.datasets.formats.reading import Moment, Recorded
from awsim_py.datasets.frames import Reading

VERSION = "v1.0-mini"

Row = dict[str, Any]

_KEY_FRAME_NS = 499_000_000
_ANNOTATED_M = 80.0
_MAP_MARGIN_M, _MAP_CELL_M, _MAP_PIXEL_M = 100.0, 1.0, 0.1
_TABLES = (
    "attribute calibrated_sensor category ego_pose instance lidarseg log map sample "
    "sample_annotation sample_data scene sensor visibility"
)
_VISIBILITIES = {"v0-40": 0.4, "v40-60": 0.6, "v60-80": 0.8, "v80-100": np.inf}

logger = logging.getLogger(__name__)


def _token(*words: object) -> str:
    return hashlib.sha256(repr(words).encode()).hexdigest()[:32]


def _placement(pose: Pose) -> Row:
    x, y, z, w = quaternion(pose.rotation)
    return {"translation": pose.position.tolist(), "rotation": [w, x, y, z]}


class _Table:
    """A JSON array. A row of a chain waits for the next, whose token it needs."""

    def __init__(self, path: Path) -> None:
        self._file, self._separator = path.open("w"), ""
        self._file.write("[")
        self.ends: dict[Hashable, Row] = {}

    def add(self, row: Row) -> None:
        self._file.write(f"{self._separator}\n{json.dumps(row)}")
        self._separator = ","

    def chain(self, key: Hashable, row: Row) -> None:
        before = self.ends.get(key)
        self.ends[key] = row | {"prev": before["token"] if before else "", "next": ""}
        if before:
            self.add(before | {"next": row["token"]})

    def close(self) -> None:
        with self._file:
            for row in self.ends.values():
                self.add(row)
            self._file.write("\n]\n")


class NuScenesExporter(Exporter):
    unit = "samples"

    def check(self, recorded: Recorded) -> None:
        recorded.check_lidars()

    def export(self, recorded: Recorded, folder: Path) -> int:
        (folder / VERSION).mkdir()
        with ExitStack() as stack:
            tables = {name: _Table(folder / VERSION / f"{name}.json") for name in _TABLES.split()}
            for table in tables.values():
                stack.callback(table.close)
            scene = _Scene(recorded, folder, tables)
            for moment in with_late_pictures(recorded):
                scene.add(moment)
            return scene.finish()


def _channels(recorded: Recorded) -> dict[str, str]:
    """By sensor, and each its own: of `lidar_top` and `top`, the second is LIDAR_TOP_2."""
    usual = {name: f"LIDAR_{name.upper().removeprefix('LIDAR_')}" for name in recorded.lidars}
    usual |= {name: f"CAM_{name.upper().removeprefix('CAMERA_')}" for name in recorded.cameras}
    usual[recorded.main_lidar] = "LIDAR_TOP"
    if recorded.cameras and "CAM_FRONT" not in usual.values():
        front = "camera" if "camera" in recorded.cameras else next(iter(recorded.cameras))
        usual[front] = "CAM_FRONT"
    channels: dict[str, str] = {}
    for name in sorted(usual, key=lambda name: name != recorded.main_lidar):
        channel, number = usual[name], 1
        while channel in channels.values() or (number > 1 and channel in usual.values()):
            number += 1
            channel = f"{usual[name]}_{number}"
        if number > 1:
            logger.info("%s is the channel %s, as %s is taken.", name, channel, usual[name])
        channels[name] = channel
    return channels


class _Scene:
    def __init__(self, recorded: Recorded, folder: Path, tables: dict[str, _Table]) -> None:
        self._recorded, self._folder, self._tables = recorded, folder, tables
        self._name = _token(json.dumps(recorded.settings, sort_keys=True))
        self._main = recorded.main_lidar
        self._channels = _channels(recorded)
        self._labelled, self._written, self._too_far = Counter[str](), Counter[str](), set[int]()
        # The devkit's map image starts at the origin, so the origin moves to just beside the drive.
        self._low, high = np.full(3, np.inf), np.full(3, -np.inf)
        for moment in recorded.moments(labels_only=True):
            self._labelled.update(moment.keys())
            place = next(iter(moment.values())).ego.position
            self._low, high = np.minimum(self._low, place), np.maximum(high, place)
        if not np.isfinite(high).all():
            raise recorded.lacks("whole scan", "a longer --duration")
        self._low = (self._low - (_MAP_MARGIN_M, _MAP_MARGIN_M, 0)).round()
        self._paved = np.zeros(
            ((high - self._low + _MAP_MARGIN_M)[1::-1] / _MAP_CELL_M).astype(int), bool
        )
        # Points lie on a box's faces, so it is grown by what their noise moves them.
        self._margin = (
            0.01 + 3 * recorded.lidars[self._main]["range_noise_m"] * recorded.settings["noise"]
        )
        self._sweeps: list[tuple[str, Row]] = []
        self._instances: dict[int, Row] = {}
        self._calibrated: set[str] = set()
        self._samples, self._first_sample, self._last_key_ns = 0, "", -np.inf

    def add(self, moment: Moment) -> None:
        stamp_ns = stamp_of(moment)
        is_key = {
            self._main,
            *self._recorded.cameras,
        } <= moment.keys() and stamp_ns - self._last_key_ns >= _KEY_FRAME_NS
        self._written.update(moment.keys())
        for name, reading in moment.items():
            self._sweeps.append((name, self._sample_data(reading, is_key)))
        if is_key:
            token = _token(self._name, "sample", stamp_ns)
            self._tables["sample"].chain(
                0, {"token": token, "timestamp": stamp_ns // 1000, "scene_token": self._name}
            )
            self._samples = self._samples + 1
            self._first_sample = self._first_sample or token
            self._last_key_ns = stamp_ns
            self._attach_sweeps()
            self._annotate(moment, token)

    def finish(self) -> int:
        if not self._samples:
            raise self._recorded.lacks(
                "scan and pictures with one stamp", "a longer --duration, and equal output_hz"
            )
        self._attach_sweeps()
        self._end_instances(set())
        tables, log = self._tables, _token(self._name, "log")
        for index, name in enumerate(CATEGORIES):
            tables["category"].add(
                {"token": _token(name), "name": name, "description": "", "index": index}
            )
        for name in ATTRIBUTES.split():
            tables["attribute"].add({"token": _token(name), "name": name, "description": ""})
        for number, level in enumerate(_VISIBILITIES, 1):
            tables["visibility"].add({"token": str(number), "level": level, "description": ""})
        about = {
            "logfile": self._recorded.folder.resolve().name,
            "vehicle": "awsim_py",
            "date_captured": "",
            "location": "simulated",
        }
        tables["log"].add({"token": log, **about, "map_origin": self._low.tolist()})
        ends = {
            "first_sample_token": self._first_sample,
            "last_sample_token": tables["sample"].ends[0]["token"],
        }
        tables["scene"].add(
            {
                "token": self._name,
                "log_token": log,
                "nbr_samples": self._samples,
                **ends,
                "name": "scene-0001",
                "description": "",
            }
        )
        size = np.multiply(self._paved.shape[::-1], round(_MAP_CELL_M / _MAP_PIXEL_M))
        mask = Image.fromarray(self._paved[::-1].astype(np.uint8) * 255).resize(
            tuple(size), Image.Resampling.NEAREST
        )
        mask.save(self._file(f"maps/{log}.png"), compress_level=1)
        tables["map"].add(
            {
                "token": _token(log),
                "log_tokens": [log],
                "category": "semantic_prior",
                "filename": f"maps/{log}.png",
            }
        )
        self._report_omissions()
        return self._samples

    def _report_omissions(self) -> None:
        for name, count in self._labelled.items():
            report_readings(name, self._written[name], count, "as the bag has only part of them")
        report_sensors(self._recorded, dict.fromkeys(self._channels, ("rgb",)))
        if self._too_far:
            logger.info(
                "%d actors have no box while they are over %g m away.",
                len(self._too_far),
                _ANNOTATED_M,
            )

    def _file(self, name: str) -> Path:
        (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self._folder / name

    def _attach_sweeps(self) -> None:
        sample = self._tables["sample"].ends[0]["token"]
        for name, row in self._sweeps:
            self._tables["sample_data"].chain(name, row | {"sample_token": sample})
        self._sweeps.clear()

    def _sample_data(self, reading: Reading, is_key: bool) -> Row:
        channel, microseconds = self._channels[reading.sensor], reading.labels["stamp_ns"] // 1000
        token = _token(self._name, channel, microseconds)
        is_lidar = reading.sensor in self._recorded.lidars
        name = "samples" if is_key else "sweeps"
        name += f"/{channel}/{self._name[:8]}__{channel}__{microseconds}"
        name += ".pcd.bin" if is_lidar else ".jpg"
        info = None if is_lidar else self._recorded.pinhole(reading)
        if channel not in self._calibrated:
            self._calibrated.add(channel)
            self._tables["sensor"].add(
                {
                    "token": _token(channel),
                    "channel": channel,
                    "modality": "lidar" if is_lidar else "camera",
                }
            )
            intrinsics = {"camera_intrinsic": info.k.reshape(3, 3).tolist() if info else []}
            row = {"token": _token(self._name, channel), "sensor_token": _token(channel)}
            self._tables["calibrated_sensor"].add(row | _placement(reading.mount) | intrinsics)
        ego = Pose(reading.ego.position - self._low, reading.ego.rotation)
        self._tables["ego_pose"].add({"token": token, "timestamp": microseconds} | _placement(ego))
        if is_lidar:
            self._write_scan(reading, name, token if is_key else None)
        else:
            reading.picture().save(self._file(name), quality=92)
        return {
            "token": token,
            "ego_pose_token": token,
            "calibrated_sensor_token": _token(self._name, channel),
            "timestamp": microseconds,
            "fileformat": "pcd" if is_lidar else "jpg",
            "is_key_frame": is_key,
            "height": info.height if info else 0,
            "width": info.width if info else 0,
            "filename": name,
        }

    def _write_scan(self, reading: Reading, name: str, key_token: str | None) -> None:
        cloud = reading.table("cloud")
        sensor = reading.ego @ reading.mount
        points = reading.points_at_stamp()
        columns = [
            (points - sensor.position) @ sensor.rotation,
            cloud["intensity"],
            cloud["channel"],
        ]
        np.column_stack(columns).astype("<f4").tofile(self._file(name))
        if key_token:
            tags = reading.table("tags")
            classes, objects = tags["class_id"], reading.labels["objects"]
            children = [entry["id"] for entry in objects if category_of(entry) == CHILD]
            indices = INDEX_OF[classes]
            indices[np.isin(tags["instance_id"], children)] = CATEGORIES.index(CHILD)
            name = f"lidarseg/{VERSION}/{key_token}_lidarseg.bin"
            indices.tofile(self._file(name))
            self._tables["lidarseg"].add(
                {"token": key_token, "sample_data_token": key_token, "filename": name}
            )
            cells = (
                (points[np.isin(classes, (Label.ROAD, Label.MARKING, Label.PAVEMENT))] - self._low)
                // _MAP_CELL_M
            ).astype(int)
            x, y = cells[
                ((cells[:, :2] >= 0) & (cells[:, :2] < self._paved.shape[::-1])).all(axis=1), :2
            ].T
            self._paved[y, x] = True

    def _annotate(self, moment: Moment, sample: str) -> None:
        scan, pixels = moment[self._main], defaultdict[int, Floats](lambda: np.zeros(2))
        for entry in (
            entry for name in self._recorded.cameras for entry in moment[name].labels["objects"]
        ):
            if entry["pixels"]:
                pixels[entry["id"]] += (
                    entry["pixels"],
                    entry["pixels"] / max(entry["visible_fraction"], 1e-3),
                )
        points: Floats = scan.points_at_stamp()
        for entry in scan.labels["objects"]:
            if np.linalg.norm(entry["centre"] - scan.ego.position) > _ANNOTATED_M:
                self._too_far.add(entry["id"])
                continue
            number = entry["id"]
            turn = rotation_from_rpy(*entry["rpy"])
            size = entry["size"] + self._margin * np.array([2, 2, 0])
            # It is raised, not grown, so that it takes in none of the road under it.
            centre = entry["centre"] + turn[:, 2] * self._margin / 2
            near = points[np.abs(points[:, 0] - centre[0]) < size.max()]
            token, instance = _token(sample, number), _token(self._name, "instance", number)
            visible = pixels[number][0] / max(pixels[number][1], 1)
            row = {
                "token": token,
                "sample_token": sample,
                "instance_token": instance,
                "attribute_tokens": list(map(_token, attributes_of(entry))),
                "visibility_token": str(1 + np.searchsorted(list(_VISIBILITIES.values()), visible)),
                "size": size[[1, 0, 2]].tolist(),
                "num_lidar_pts": int(
                    (np.abs((near - centre) @ turn) <= size / 2).all(axis=1).sum()
                ),
                "num_radar_pts": 0,
            }
            self._tables["sample_annotation"].chain(
                number, row | _placement(Pose(centre - self._low, turn))
            )
            first = {
                "token": instance,
                "category_token": _token(category_of(entry)),
                "first_annotation_token": token,
            }
            known = self._instances.setdefault(number, first | {"nbr_annotations": 0})
            known |= {
                "nbr_annotations": known["nbr_annotations"] + 1,
                "last_annotation_token": token,
            }
        self._end_instances({entry["id"] for entry in scan.labels["objects"]})

    def _end_instances(self, present: set[int]) -> None:
        annotations = self._tables["sample_annotation"]
        for number in sorted(self._instances.keys() - present):
            self._tables["instance"].add(self._instances.pop(number))
            annotations.add(annotations.ends.pop(number))
