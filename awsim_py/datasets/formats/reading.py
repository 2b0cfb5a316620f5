"""Streams a recording as moments: the labelled readings that share a stamp."""

import copy
import functools
import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.rosbag2 import Reader, ReaderError

from awsim_py.core.cache import digest_of
from awsim_py.core.errors import InputError
from awsim_py.core.schema import read_yaml_mapping
from awsim_py.datasets.formats.census import Census
from awsim_py.datasets.formats.foreign_bags import DISORDER_NS, readings_by_stamp, settings_of
from awsim_py.datasets.formats.rectifying import RectifiedReading, Rectifier, needs_rectifying
from awsim_py.datasets.frames import Reading, parts_by_topic, standard_types
from awsim_py.datasets.recording.bag import (
    FORMAT_VERSION,
    SETTINGS_FILE,
    UNFINISHED_FILE,
    check_recording,
)
from awsim_py.maps.network import RoadNetwork
from awsim_py.maps.reader import load_map, roadless_network
from awsim_py.settings.root import TERRAIN

Moment = dict[str, Reading]
"""By sensor."""


class Recorded:
    def __init__(self, folder: Path, name: str = "") -> None:
        self.folder, self.name = folder, name or episode_name(folder)
        self.census = Census()
        self._rectifiers: dict[str, Rectifier] | None = None
        if (folder / UNFINISHED_FILE).exists():
            raise InputError(
                f"{folder}: is unfinished. If nothing is recording to it, run `awsim_py recover` "
                "on it."
            )
        if not (folder / "metadata.yaml").is_file():
            check_recording(folder, "metadata.yaml")
        metadata = read_yaml_mapping(folder / "metadata.yaml").get(
            "rosbag2_bagfile_information", {}
        )
        version = (metadata.get("custom_data") or {}).get("awsim_py_format")
        self._is_foreign = version is None
        self.topics = {
            row["topic_metadata"]["name"]
            for row in metadata.get("topics_with_message_count", ())
            if row["message_count"]
        }
        self.broken = Counter[str]()
        """How many readings of each sensor lack a part, as far as the bag has been read."""
        if version not in (None, str(FORMAT_VERSION)):
            raise InputError(
                f"{folder}: has the format {version}, and we read {FORMAT_VERSION}. Update "
                "awsim_py."
            )
        if self._is_foreign:
            with self._reader() as reader:
                self.settings = settings_of(folder, reader)
        else:
            check_recording(folder)
            self.settings = read_yaml_mapping(folder / SETTINGS_FILE)
        self._parts = parts_by_topic(self.settings)
        labelled = {name: self.settings["sensors"][name] for name, _ in self._parts.values()}
        self.lidars = {
            name: sensor for name, sensor in labelled.items() if sensor["kind"] == "lidar"
        }
        self.cameras = {
            name: sensor for name, sensor in labelled.items() if "rgb" in sensor.get("outputs", ())
        }

    @property
    def digest(self) -> str:
        """Of its settings."""
        return digest_of(json.dumps(self.settings, sort_keys=True))

    @property
    def network(self) -> RoadNetwork:
        """The map, from where it was when this was recorded. An `InputError` if it has gone."""
        return network_at(self.settings["map"])

    @property
    def main_lidar(self) -> str:
        self.check_lidars()
        return "lidar_top" if "lidar_top" in self.lidars else next(iter(self.lidars))

    @property
    def box_margin_m(self) -> float:
        """Points lie on a box's faces, so it must grow by what their noise moves them."""
        noise_m = self.lidars[self.main_lidar]["range_noise_m"] * self.settings["noise"]
        return float(0.01 + 3 * noise_m)

    def rectified(self) -> "Recorded":
        """The same recording, in whose `moments` every camera is a pinhole."""
        twin = copy.copy(self)
        twin._rectifiers = {}
        return twin

    def check_lidars(self) -> None:
        """Refuse a recording that has no labelled scans to make `moments` of."""
        if not self.lidars:
            raise self.lacks(
                "labelled LiDAR", "a kit that has one, without `--without lidar` or labels: false"
            )
        for name, lidar in self.lidars.items():
            if lidar["distortion"] and lidar["layout"] not in ("xyzircaedt", "labelled"):
                raise self.lacks(
                    f"point times for {name}", f"--set sensors.{name}.layout=xyzircaedt"
                )

    def lacks(self, what: str, remedy: str) -> InputError:
        return InputError(f"{self.folder}: has no {what}. Record with {remedy}.")

    def pinhole(self, reading: Reading) -> Any:
        """A picture's CameraInfo. It refuses one that is distorted, and was not `rectified`."""
        info, key = reading.message("camera_info"), f"sensors.{reading.sensor}"
        if info.d.any() or info.distortion_model == "equidistant":
            raise self.lacks(
                f"undistorted pictures for {reading.sensor}",
                f"no {key}.distortion or {key}.calibration",
            )
        return info

    def moments(self, labels_only: bool = False) -> Iterator[Moment]:
        """In the order of their stamps. A scan is published up to a period after its stamp."""
        self.check_lidars()
        step_s = self.settings["clock"]["fixed_timestep"]
        patience_ns = (
            max(1 / lidar["output_hz"] for lidar in self.lidars.values()) + 2 * step_s
        ) * 1e9 + DISORDER_NS * self._is_foreign
        waiting: dict[int, Moment] = {}
        for time_ns, reading in self._readings(labels_only):
            waiting.setdefault(reading.labels["stamp_ns"], {})[reading.sensor] = self._seen(reading)
            for stamp_ns in sorted(waiting):
                if stamp_ns < time_ns - patience_ns:
                    yield waiting.pop(stamp_ns)
        yield from (waiting[stamp_ns] for stamp_ns in sorted(waiting))

    def pictures(self) -> Iterator[Reading]:
        """Of every camera, as they were recorded. It needs no LiDAR."""
        return (reading for _, reading in self._readings(False) if reading.sensor in self.cameras)

    def messages(self, *topics: str) -> Iterator[tuple[str, int, Any]]:
        """The topic, recorded time in ns and content of each message. No topics means all."""
        try:
            with AnyReader([self.folder], default_typestore=standard_types()) as reader:
                links = [link for link in reader.connections if not topics or link.topic in topics]
                if missing := sorted(set(topics) - {link.topic for link in links}):
                    raise self.lacks(f"topic {missing[0]}", "a sensor that publishes it")
                for link, time_ns, data in reader.messages(links):
                    yield link.topic, time_ns, reader.deserialize(data, link.msgtype)
        except (AnyReaderError, ReaderError) as error:
            raise InputError(f"{self.folder}: is damaged: {error}") from None

    def _seen(self, reading: Reading) -> Reading:
        if self._rectifiers is None or "camera_info" not in reading.parts:
            return reading
        if not needs_rectifying(info := reading.message("camera_info")):
            return reading
        if reading.sensor not in self._rectifiers:
            self._rectifiers[reading.sensor] = Rectifier(info)
        return RectifiedReading(reading, self._rectifiers[reading.sensor])

    def _readings(self, labels_only: bool) -> Iterator[tuple[int, Reading]]:
        # In a foreign bag, labels are no proof that their data is there too.
        takes_data = self._is_foreign or not labels_only
        wanted = {
            topic: (name, part)
            for topic, (name, part) in self._parts.items()
            if name in self.lidars | self.cameras and (part == "labels" or takes_data)
        }
        with self._reader() as reader:
            self.broken.clear()
            if self._is_foreign:
                yield from readings_by_stamp(self.folder, reader, wanted, self.broken)
            else:
                yield from _readings_by_time(reader, wanted, self.broken)

    @contextmanager
    def _reader(self) -> Iterator[Reader]:
        try:
            with Reader(self.folder) as reader:
                yield reader
        except ReaderError as error:
            raise InputError(f"{self.folder}: is damaged: {error}") from None


def episode_name(folder: Path) -> str:
    """The folder's name, made safe for other programs' lists of files."""
    return re.sub(r"[^\w-]+", "_", folder.resolve().name)[:60].strip("_-") or "episode"


@functools.lru_cache(maxsize=1)
def network_at(place: str | None) -> RoadNetwork:
    """By a recording's setting `map`."""
    if place == TERRAIN:
        return roadless_network("the terrain")
    return load_map(Path(place) if place else None)


def _readings_by_time(
    reader: Reader, wanted: dict[str, tuple[str, str]], broken: Counter[str]
) -> Iterator[tuple[int, Reading]]:
    current: dict[str, tuple[float, Reading]] = {}
    connections = [link for link in reader.connections if link.topic in wanted]
    names = [wanted[link.topic][0] for link in connections]
    for link, time_ns, data in reader.messages(connections):
        name, part = wanted[link.topic]
        if current.get(name, (math.nan,))[0] != time_ns:
            current[name] = time_ns, Reading(name)
        reading = current[name][1]
        reading.parts[part] = bytes(data)
        if len(reading.parts) == names.count(name):
            yield time_ns, current.pop(name)[1]
    # A recovered bag may end between a reading's labels and its data.
    broken.update(current.keys())
