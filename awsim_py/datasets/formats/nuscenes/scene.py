"""A recording as one scene: its files, and its rows in the recording's own positions and times."""

import json
import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.geometry import Pose
from awsim_py.core.labels import Label
from awsim_py.datasets.formats.nuscenes.boxes import ANNOTATED_M, Annotations, boxes_of
from awsim_py.datasets.formats.nuscenes.channels import channels, key_frames
from awsim_py.datasets.formats.nuscenes.classes import (
    attributes_of,
    category_of,
    lidarseg_of,
    visibility_of,
)
from awsim_py.datasets.formats.nuscenes.radars import RadarFrame, RadarFrames
from awsim_py.datasets.formats.nuscenes.tables import Row, Table, placement, token
from awsim_py.datasets.formats.omissions import report_sensors
from awsim_py.datasets.formats.pairing import stamp_of
from awsim_py.datasets.formats.reading import Moment, Recorded
from awsim_py.datasets.frames import Reading

SCENE_TABLES = (
    *("calibrated_sensor", "ego_pose", "instance", "lidarseg"),
    *("sample", "sample_annotation", "sample_data", "sensor"),
)
_PAVED = (Label.ROAD, Label.MARKING, Label.PAVEMENT)

logger = logging.getLogger(__name__)


class Scene:
    def __init__(
        self,
        recorded: Recorded,
        folder: Path,
        tables: Mapping[str, Table],
        is_alone: bool = True,
    ) -> None:
        """One that `is_alone` in its dataset is as in version 0.1.0: it has the same tokens and
        file names, and boxes without a LiDAR or radar point too.
        """
        self._is_alone = is_alone
        self._recorded, self._folder, self._tables = recorded, folder, tables
        self.token = token(recorded.name, recorded.digest)
        if is_alone:
            self.token = token(json.dumps(recorded.settings, sort_keys=True))
        self._file_prefix = self.token[: 8 if is_alone else 16]
        self.samples: list[str] = []
        self.route: list[list[float]] = []
        """The ego's place in the map at each key frame."""
        self.paved: set[tuple[int, int]] = set()
        """The square metres of paved ground that the LiDAR saw, by their least x and y."""
        self._radars = RadarFrames(recorded)
        self._channels, self._calibrated = channels(recorded, self._radars.radars), set[str]()
        self._annotations, self._too_far = Annotations(self.token, tables), set[int]()
        self._sweeps: list[tuple[str, Row]] = []

    def write(self) -> None:
        for moment, is_key in key_frames(self._recorded):
            for name, reading in moment.items():
                self._sweeps.append((name, self._write_reading(reading, is_key)))
            if is_key:
                self._add_sample(moment)
        if self.samples:
            for frame in self._radars.rest():
                self._add_radar(frame, is_key=False)
            self._attach_sweeps()
            self._annotations.end_all_but(set())
            self._report_omissions()

    def _add_sample(self, moment: Moment) -> None:
        stamp_ns = stamp_of(moment)
        self.samples.append(sample := token(self.token, "sample", stamp_ns))
        row = {"token": sample, "timestamp": stamp_ns // 1000, "scene_token": self.token}
        self._tables["sample"].chain(0, row)
        self.route.append(moment[self._recorded.main_lidar].ego.position.tolist())
        radar_points = [np.zeros((0, 3))]
        for frame, is_key in self._radars.up_to(stamp_ns):
            self._add_radar(frame, is_key)
            radar_points += [frame.points_in_map] if is_key else []
        self._attach_sweeps()
        self._annotate(moment, sample, np.concatenate(radar_points))

    def _attach_sweeps(self) -> None:
        for name, row in self._sweeps:
            self._tables["sample_data"].chain(name, row | {"sample_token": self.samples[-1]})
        self._sweeps.clear()

    def _write_reading(self, reading: Reading, is_key: bool) -> Row:
        row, name = self._sample_data(
            reading.sensor, reading.labels["stamp_ns"], reading.ego, is_key
        )
        if reading.sensor not in self._recorded.lidars:
            return row | self._write_picture(reading, name)
        if is_key:
            self._write_lidarseg(reading, row["token"])
        return row | self._write_scan(reading, name)

    def _add_radar(self, frame: RadarFrame, is_key: bool) -> None:
        row, name = self._sample_data(frame.sensor, frame.stamp_ns, frame.ego, is_key)
        self._calibrate(frame, "radar", [])
        frame.save(self._file(name := f"{name}.pcd"))
        fields = {"fileformat": "pcd", "height": 0, "width": 0, "filename": name}
        self._sweeps.append((frame.sensor, row | fields))

    def _sample_data(self, sensor: str, stamp_ns: int, ego: Pose, is_key: bool) -> tuple[Row, str]:
        """What any sensor's row has, and its file's name without a suffix."""
        channel, microseconds = self._channels[sensor], stamp_ns // 1000
        own = token(self.token, channel, microseconds)
        name = "samples" if is_key else "sweeps"
        name += f"/{channel}/{self._file_prefix}__{channel}__{microseconds}"
        self._tables["ego_pose"].add({"token": own, "timestamp": microseconds} | placement(ego))
        row = {
            "token": own,
            "ego_pose_token": own,
            "calibrated_sensor_token": token(self.token, channel),
            "timestamp": microseconds,
            "is_key_frame": is_key,
        }
        return row, name

    def _calibrate(
        self, reading: Reading | RadarFrame, modality: str, intrinsics: list[list[float]]
    ) -> None:
        if (channel := self._channels[reading.sensor]) not in self._calibrated:
            self._calibrated.add(channel)
            sensor = {"token": token(channel), "channel": channel, "modality": modality}
            self._tables["sensor"].add(sensor)
            row = {"token": token(self.token, channel), "sensor_token": token(channel)}
            mount = placement(reading.mount) | {"camera_intrinsic": intrinsics}
            self._tables["calibrated_sensor"].add(row | mount)

    def _write_picture(self, reading: Reading, name: str) -> Row:
        info, name = self._recorded.pinhole(reading), f"{name}.jpg"
        self._calibrate(reading, "camera", info.k.reshape(3, 3).tolist())
        reading.picture().save(self._file(name), quality=92)
        return {"fileformat": "jpg", "height": info.height, "width": info.width, "filename": name}

    def _write_scan(self, reading: Reading, name: str) -> Row:
        self._calibrate(reading, "lidar", [])
        cloud, sensor, name = reading.table("cloud"), reading.ego @ reading.mount, f"{name}.pcd.bin"
        points = (reading.points_at_stamp() - sensor.position) @ sensor.rotation
        columns = [points, cloud["intensity"], cloud["channel"]]
        np.column_stack(columns).astype("<f4").tofile(self._file(name))
        return {"fileformat": "pcd", "height": 0, "width": 0, "filename": name}

    def _write_lidarseg(self, reading: Reading, own: str) -> None:
        name = f"lidarseg/{own}_lidarseg.bin"
        lidarseg_of(reading).tofile(self._file(name))
        self._tables["lidarseg"].add({"token": own, "sample_data_token": own, "filename": name})
        paved = reading.points_at_stamp()[np.isin(reading.table("tags")["class_id"], _PAVED)]
        cells = np.unique(np.floor(paved[:, 0]) + 1j * np.floor(paved[:, 1]))
        self.paved.update((int(cell.real), int(cell.imag)) for cell in cells.tolist())

    def _annotate(self, moment: Moment, sample: str, radar_points: Floats) -> None:
        scan, boxes = moment[self._recorded.main_lidar], list(boxes_of(self._recorded, moment))
        present = {entry["id"] for entry in scan.labels["objects"]}
        self._too_far |= present - {box.entry["id"] for box in boxes}
        if not self._is_alone:
            boxes = [box for box in boxes if box.lidar_points or box.count(radar_points)]
        for box in boxes:
            fields = {
                "attribute_tokens": list(map(token, attributes_of(box.entry))),
                "visibility_token": visibility_of(box.visible),
                "num_radar_pts": box.count(radar_points),
            }
            category = {"category_token": token(category_of(box.entry))}
            self._annotations.add(box, sample, fields, category)
        self._annotations.end_all_but(present)
        self._recorded.census.add(
            [scan, *(moment[name] for name in self._recorded.cameras)],
            [(category_of(box.entry), box.entry) for box in boxes],
        )

    def _report_omissions(self) -> None:
        report_sensors(self._recorded, dict.fromkeys(self._channels, ("rgb",)))
        if self._too_far:
            logger.info("Actors have no box while they are over %g m away.", ANNOTATED_M)

    def _file(self, name: str) -> Path:
        (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self._folder / name
