"""Recordings in KITTI's object and odometry layouts."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from awsim_py.core.actors import ACTOR_CLASSES
from awsim_py.core.arrays import Floats
from awsim_py.core.clock import ClockSettings, Gate
from awsim_py.core.errors import InputError
from awsim_py.core.geometry import Pose, rotation_from_rpy, wrap_angle
from awsim_py.datasets.formats.exporter import ExportedEpisode, Exporter, link_file, link_tree
from awsim_py.datasets.formats.omissions import report_readings, report_sensors
from awsim_py.datasets.formats.pairing import pair, stamp_of, stamps_by_sensor
from awsim_py.datasets.formats.png import write_png
from awsim_py.datasets.formats.reading import Moment, Recorded
from awsim_py.datasets.frames import Reading, box_corners

_TYPES = {kind.name.lower(): row.kitti for kind, row in ACTOR_CLASSES.items()}
_OBJECT, _SEQUENCE, _POSES = "training", "sequences/00", "poses/00.txt"


class KittiExporter(Exporter):
    def check(self, recorded: Recorded) -> None:
        recorded.check_lidars()
        if not recorded.cameras:
            raise recorded.lacks(
                "labelled RGB camera", "a kit that has one, without `--without camera`"
            )

    def check_splits(self, splits: Sequence[str]) -> None:
        if "trainval" in splits:
            raise InputError("--split: KITTI's trainval is train and val together. Rename yours.")

    def export(self, recorded: Recorded, folder: Path) -> int:
        if not (count := self.export_episode(recorded, folder)):
            raise recorded.lacks(
                "scan with pictures in its sweep", "a longer --duration, and equal output_hz"
            )
        _write_list(folder, "train", [range(count)])
        return count

    def export_episode(self, recorded: Recorded, folder: Path) -> int:
        lidar, cameras = recorded.main_lidar, _camera_pair(recorded.cameras)
        first, count, stamps = None, 0, stamps_by_sensor(recorded)
        for frame in _frames(recorded.rectified(), lidar, cameras, stamps):
            left = frame[cameras[0]]
            first = first or (left.labels["stamp_ns"], left.ego @ left.mount)
            _write_frame(recorded, frame, lidar, cameras, folder, f"{count:06d}")
            _append(folder / _POSES, _numbers(_matrix(first[1].inverse @ left.ego @ left.mount)))
            _append(
                folder / _SEQUENCE / "times.txt",
                f"{(left.labels['stamp_ns'] - first[0]) / 1e9:.6e}",
            )
            count += 1
        for name in (lidar, *cameras):
            other = "picture" if name == lidar else "scan"
            report_readings(name, count, len(stamps[name]), f"as no {other} goes with them")
        outputs = {lidar: [], cameras[-1]: ["rgb"]} | {cameras[0]: ["rgb", "semantic", "instance"]}
        report_sensors(recorded, outputs)
        return count

    def finish(self, episodes: Sequence[ExportedEpisode], folder: Path) -> None:
        # Converters open these lists whether or not they are used.
        lists: dict[str, list[range]] = {"train": [], "val": [], "test": []}
        counts = Counter[str]()
        _append(folder / "episodes.csv", "episode,split,sequence,first_frame,frames")
        for number, episode in enumerate(episodes):
            part = "testing" if episode.split == "test" else _OBJECT
            first, counts[part] = counts[part], counts[part] + episode.count
            for path in (episode.folder / _OBJECT).glob("*/*"):
                name = f"{first + int(path.stem):06d}{path.suffix}"
                link_file(path, folder / part / path.parent.name / name)
            link_tree(episode.folder / _SEQUENCE, folder / f"sequences/{number:02d}")
            link_file(episode.folder / _POSES, folder / f"poses/{number:02d}.txt")
            lists.setdefault(episode.split, []).append(range(first, counts[part]))
            row = f"{episode.name},{episode.split},{number:02d},{first:06d},{episode.count}"
            _append(folder / "episodes.csv", row)
        lists["trainval"] = sorted(lists["train"] + lists["val"], key=lambda frames: frames.start)
        for split, frames in lists.items():
            _write_list(folder, split, frames)


def _write_list(folder: Path, split: str, frames: Iterable[range]) -> None:
    with _made(folder / f"ImageSets/{split}.txt").open("w") as file:
        file.writelines(f"{number:06d}\n" for number in itertools.chain(*frames))


def _frames(
    recorded: Recorded, lidar: str, cameras: list[str], stamps: dict[str, list[int]]
) -> Iterator[Moment]:
    """Each has the cameras' pictures of one stamp, and the scan that goes with them."""
    clock = ClockSettings(**recorded.settings["clock"])
    sweep_ns = Gate(recorded.lidars[lidar]["output_hz"], clock).period_ticks * clock.step_ns
    pictures = sorted({*stamps[cameras[0]]} & {*stamps[cameras[-1]]})
    pairs = pair(stamps[lidar], pictures, sweep_ns)
    wanted, scans = set(pairs.values()), {}
    for moment in recorded.moments():
        stamp_ns = stamp_of(moment)
        if lidar in moment and stamp_ns in wanted:
            scans[stamp_ns] = moment[lidar]
        # A recovered bag may end between a reading's labels and its data.
        if (scan := scans.pop(pairs.get(stamp_ns, -1), None)) and {*cameras} <= moment.keys():
            yield moment | {lidar: scan}


def _camera_pair(cameras: dict[str, Any]) -> list[str]:
    """A stereo pair's left and right camera, or else the first alone."""
    by_frame = {camera["frame_id"]: name for name, camera in cameras.items()}
    for name, camera in cameras.items():
        if camera["stereo_left_frame"] in by_frame:
            return [by_frame[camera["stereo_left_frame"]], name]
    return ["camera" if "camera" in cameras else next(iter(cameras))]


def _write_frame(
    recorded: Recorded, moment: Moment, lidar: str, cameras: list[str], folder: Path, name: str
) -> None:
    def file(part: str, suffix: str) -> Path:
        return _made(folder / _OBJECT / part / f"{name}.{suffix}")

    scan, left = moment[lidar], moment[cameras[0]]
    # KITTI's Velodyne has x forward and z up, however ours is turned.
    velodyne = Pose(scan.mount.position, np.eye(3))
    in_map, tags = left.ego @ velodyne, scan.table("tags")
    points = (scan.points_at(left) - in_map.position) @ in_map.rotation
    np.column_stack([points, scan.table("cloud")["intensity"] / 255]).astype("<f4").tofile(
        file("velodyne", "bin")
    )
    (tags["instance_id"] << 16 | tags["class_id"]).astype("<u4").tofile(
        _made(folder / _SEQUENCE / f"labels/{name}.label")
    )
    shared = [file("velodyne", "bin")]
    for number, camera in enumerate(cameras, 2):
        shared.append(file(f"image_{number}", "png"))
        picture = moment[camera].picture()
        write_png(shared[-1], picture.size, 3, [np.asarray(picture)])
    for part, kind in (("semantic", np.uint8), ("instance", np.uint16)):
        if part in left.parts:
            Image.fromarray(left.pixels(part).astype(kind)).save(
                file(part, "png"), compress_level=1
            )
    for path in shared:
        link_file(path, folder / _SEQUENCE / path.parent.name / path.name)

    views = [
        recorded.pinhole(moment[camera]).k.reshape(3, 3)
        @ _matrix(moment[camera].mount.inverse @ left.mount)
        for camera in (cameras[0], cameras[-1])
    ]
    projections = {f"P{number}": views[number % 2] for number in range(4)}
    to_camera = _matrix(left.mount.inverse @ velodyne)
    rest = {
        "R0_rect": np.eye(3),
        "Tr_velo_to_cam": to_camera,
        "Tr_imu_to_velo": _matrix(velodyne.inverse),
    }
    for path, table in (
        (file("calib", "txt"), rest),
        (folder / _SEQUENCE / "calib.txt", {"Tr": to_camera}),
    ):
        path.write_text(
            "".join(f"{key}: {_numbers(value)}\n" for key, value in (projections | table).items())
        )
    seen = [entry for entry in left.labels["objects"] if not entry["hidden"]]
    recorded.census.add([left, scan], [(_type_of(entry), entry) for entry in seen])
    lines = (_label(entry, left, recorded.box_margin_m) for entry in seen)
    file("label_2", "txt").write_text("".join(f"{line}\n" for line in lines))


def _type_of(entry: dict[str, Any]) -> str:
    return _TYPES.get(entry["kind"], "Misc")


def _label(entry: dict[str, Any], picture: Reading, margin_m: float) -> str:
    """KITTI's boxes turn about the camera's y axis alone. This is the least such box round ours."""
    camera = picture.ego @ picture.mount
    forward = rotation_from_rpy(*entry["rpy"])[:, 0] @ camera.rotation
    yaw = math.atan2(-forward[2], forward[0])
    turn = rotation_from_rpy(0, yaw, 0)
    corners = (box_corners(entry) - camera.position) @ camera.rotation @ turn
    # It does not grow downward, where it would take in the road.
    low, high = corners.min(axis=0), corners.max(axis=0) + margin_m * np.array([1, 0, 1])
    low -= margin_m * np.array([1, 0.5, 1])
    length, height, width = high - low
    x, y, z = turn @ ((low + high) / 2 + (0, height / 2, 0))
    occlusion = int(entry["visible_fraction"] < 0.9) + int(entry["visible_fraction"] < 0.5)
    numbers = (
        wrap_angle(yaw - math.atan2(x, z)),
        *entry["box"],
        height,
        width,
        length,
        x,
        y,
        z,
        yaw,
    )
    geometry = " ".join(f"{number:.3f}" for number in numbers)
    return f"{_type_of(entry)} {entry['truncation']:.2f} {occlusion} {geometry}"


def _matrix(pose: Pose) -> Floats:
    return np.column_stack([pose.rotation, pose.position])


def _numbers(matrix: Floats) -> str:
    return " ".join(f"{number:.12e}" for number in matrix.flat)


def _made(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _append(path: Path, line: str) -> None:
    with _made(path).open("a") as file:
        file.write(f"{line}\n")
