"""A recording as T4's one scene: its scans and pictures, and the tables that list them."""

import datetime
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.geometry import Pose
from awsim_py.datasets.formats.conditions import conditions_of
from awsim_py.datasets.formats.nuscenes.channels import channels, key_frames
from awsim_py.datasets.formats.nuscenes.tables import Row, Table, placement, token
from awsim_py.datasets.formats.objects_2d import JPEG_QUALITY, report_age
from awsim_py.datasets.formats.omissions import report_readings, report_sensors
from awsim_py.datasets.formats.reading import Moment, Recorded
from awsim_py.datasets.formats.t4.labels import Labeller
from awsim_py.datasets.frames import Reading

TABLES = (
    *("attribute", "calibrated_sensor", "category", "ego_pose", "instance", "log", "map"),
    *("object_ann", "sample", "sample_annotation", "sample_data", "scene", "sensor"),
    *("surface_ann", "traffic_light", "visibility"),
)
_KEY_FRAME_NS = 99_000_000
"""TIER IV's own datasets are annotated at up to 10 Hz."""
_NO_RING = -1
_LEFT_TO_THE_BAG = ("imu", "gnss", "pose", "vehicle_status")


class Scene:
    def __init__(self, recorded: Recorded, folder: Path, tables: Mapping[str, Table]) -> None:
        self._recorded, self._folder, self._tables = recorded, folder, tables
        self._token = token("t4", recorded.name, recorded.digest)
        self._channels = channels(recorded)
        self._scan_channel = "LIDAR_CONCAT" if len(recorded.lidars) > 1 else "LIDAR_TOP"
        self._labeller = Labeller(recorded, self._token, tables)
        self._samples: list[Row] = []
        self._waiting: list[tuple[str, Row]] = []
        """The channel and `sample_data` row of each reading since the last sample."""
        self._files = Counter[str]()
        """By channel."""
        self._met, self._joined = Counter[str](), Counter[str]()
        """How many scans each LiDAR has, and how many of them are in the dataset."""

    def write(self) -> int:
        """It returns the number of samples."""
        for moment, is_key in key_frames(self._recorded, _KEY_FRAME_NS):
            self._add(moment, is_key)
        if self._samples:
            self._attach_data()
            self._labeller.finish()
            self._describe()
            self._report_omissions()
        return len(self._samples)

    def link_lights_to_map(self) -> None:
        for way, instance in self._labeller.heads.items():
            own = instance["token"]
            row = {"token": token(own, "way"), "instance_token": own, "primitive_id": str(way)}
            self._tables["traffic_light"].add(row)

    def _add(self, moment: Moment, is_key: bool) -> None:
        recorded, scan = self._recorded, moment.get(self._recorded.main_lidar)
        self._met.update(moment.keys() & recorded.lidars.keys())
        cameras = (name for name in recorded.cameras if name in moment)
        data = {name: self._add_picture(moment[name], is_key) for name in cameras}
        if scan:
            points = self._add_scan(moment, scan, is_key)
            if is_key:
                self._labeller.add(moment, self._add_sample(scan), data, points)

    def _add_sample(self, scan: Reading) -> str:
        microseconds = scan.labels["stamp_ns"] // 1000
        own = token(self._token, "sample", microseconds)
        self._samples.append({"token": own, "timestamp": microseconds, "scene_token": self._token})
        self._tables["sample"].chain(0, self._samples[-1])
        self._attach_data()
        return own

    def _attach_data(self) -> None:
        """A sweep belongs to the next sample, since the devkit interpolates its boxes from that."""
        sample = {"sample_token": self._samples[-1]["token"]}
        for channel, row in self._waiting:
            self._tables["sample_data"].chain(channel, row | sample)
        self._waiting.clear()

    def _add_scan(self, moment: Moment, main: Reading, is_key: bool) -> Floats:
        """All LiDARs' points as one cloud in `base_link`. It returns them as (n, 3) in the map."""
        scans = [moment[name] for name in self._recorded.lidars if name in moment]
        self._joined.update(scan.sensor for scan in scans)
        points, ego = np.concatenate([scan.points_at(main) for scan in scans]), main.ego
        columns = [
            (points - ego.position) @ ego.rotation,
            np.concatenate([scan.table("cloud")["intensity"] for scan in scans]),
            np.full(len(points), _NO_RING),
        ]
        if not self._files[self._scan_channel]:
            lens: Row = {"camera_intrinsic": [], "camera_distortion": []}
            self._calibrate(self._scan_channel, "lidar", placement(Pose.identity()) | lens)
        fields = {"fileformat": "pcd.bin", "width": 0, "height": 0}
        row = self._add_data(main, self._scan_channel, is_key, fields)
        np.column_stack(columns).astype("<f4").tofile(self._folder / row["filename"])
        return points

    def _add_picture(self, picture: Reading, is_key: bool) -> str:
        channel, image = self._channels[picture.sensor], picture.picture()
        if not self._files[channel]:
            self._calibrate(channel, "camera", placement(picture.mount) | self._lens(picture))
            report_age(picture)
        fields = {"fileformat": "jpg", "width": image.width, "height": image.height}
        row = self._add_data(picture, channel, is_key, fields)
        image.save(self._folder / row["filename"], quality=JPEG_QUALITY)
        return str(row["token"])

    def _lens(self, picture: Reading) -> Row:
        info = picture.message("camera_info")
        if info.distortion_model == "equidistant":
            raise self._recorded.lacks(
                f"lens that T4 can describe for the fisheye {picture.sensor}",
                f"--set sensors.{picture.sensor}.labels=false to leave that one out",
            )
        matrix = info.k.reshape(3, 3).tolist()
        return {"camera_intrinsic": matrix, "camera_distortion": info.d.tolist()}

    def _calibrate(self, channel: str, modality: str, fields: Row) -> None:
        (self._folder / "data" / channel).mkdir(parents=True)
        sensor = {"token": token(channel), "channel": channel, "modality": modality}
        self._tables["sensor"].add(sensor)
        row = {"token": token(self._token, channel), "sensor_token": token(channel)}
        self._tables["calibrated_sensor"].add(row | fields)

    def _add_data(self, reading: Reading, channel: str, is_key: bool, fields: Row) -> Row:
        microseconds = reading.labels["stamp_ns"] // 1000
        own = {"token": token(self._token, channel, microseconds), "timestamp": microseconds}
        self._tables["ego_pose"].add(own | placement(reading.ego))
        row = own | {
            "ego_pose_token": own["token"],
            "calibrated_sensor_token": token(self._token, channel),
            "filename": f"data/{channel}/{self._files[channel]:05}.{fields['fileformat']}",
            "is_key_frame": is_key,
            "is_valid": True,
        }
        self._files[channel] += 1
        self._waiting.append((channel, row | fields))
        return row

    def _describe(self) -> None:
        recorded, log = self._recorded, token(self._token, "log")
        conditions, seconds = conditions_of(recorded.settings), self._samples[0]["timestamp"] / 1e6
        began = datetime.datetime.fromtimestamp(seconds, datetime.timezone.utc)
        rows: dict[str, Row] = {
            "log": {
                "token": log,
                "logfile": "input_bag",
                "vehicle": "awsim_py",
                "data_captured": f"{began:%Y-%m-%d-%H-%M-%S}",
                "location": conditions["map"],
            },
            "map": {"token": token(log), "log_tokens": [log], "category": "", "filename": ""},
            "scene": {
                "token": self._token,
                "name": f"{recorded.name}_{self._token}",
                "description": ", ".join(conditions.values()),
                "log_token": log,
                "nbr_samples": len(self._samples),
                "first_sample_token": self._samples[0]["token"],
                "last_sample_token": self._samples[-1]["token"],
            },
        }
        for table, row in rows.items():
            self._tables[table].add(row)

    def _report_omissions(self) -> None:
        recorded = self._recorded
        cause = f"as {recorded.main_lidar} has no scan at their stamps to join them to"
        for name, count in self._met.items():
            report_readings(name, self._joined[name], count, cause)
        sensors = recorded.settings["sensors"]
        exported = [*recorded.lidars, *recorded.cameras]
        exported += [name for name in sensors if sensors[name]["kind"] in _LEFT_TO_THE_BAG]
        report_sensors(recorded, dict.fromkeys(exported, ("rgb", "instance")))
