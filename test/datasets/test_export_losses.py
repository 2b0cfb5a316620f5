"""An export keeps every reading that its format has a place for, and names the rest."""

import json
from collections import Counter

import numpy as np
import pytest
from tiny import done, parked

from awsim_py.datasets.formats.pairing import pair

LIDAR = {"kind": "lidar", "frame_id": "mast", "pattern": {"channels": 8, "step_deg": 1}}
CAMERA = {"kind": "camera", "frame_id": "eye", "width": 32, "height": 24}
FRAMES = {"mast": {"z": 2}, "eye": {"z": 2, "roll_rad": -np.pi / 2, "yaw_rad": -np.pi / 2}}


def recorded(folder, sensors, **changes):
    config = parked(folder, frames=FRAMES, sensors=sensors, **changes)
    done("record", "--config", config, "--out", folder / "bag")
    return folder / "bag"


def exported(bag, layout, folder):
    return done("export", bag, "--format", layout, "--out", folder)


def table(folder, name):
    return json.loads((folder / f"v1.0-mini/{name}.json").read_text())


@pytest.fixture(scope="module")
def namesakes(tmp_path_factory):
    lidars = {name: LIDAR | {"topic": f"/{name}"} for name in ("top", "lidar_top", "top_2")}
    cameras = {name: CAMERA | {"namespace": f"/{name}"} for name in ("front", "camera_front")}
    cameras["front"]["outputs"] = ["rgb", "depth"]
    others = {"imu": {"kind": "imu"}, "plain": LIDAR | {"topic": "/plain", "labels": False}}
    return recorded(tmp_path_factory.mktemp("namesakes"), lidars | cameras | others, duration=0.3)


@pytest.mark.slow
def test_sensors_with_like_names_get_channels_of_their_own(namesakes, tmp_path):
    log = exported(namesakes, "nuscenes", tmp_path)
    files = [row["filename"] for row in table(tmp_path, "sample_data")]
    channels = ["LIDAR_TOP", "LIDAR_TOP_2", "LIDAR_TOP_3", "CAM_FRONT", "CAM_FRONT_2"]
    assert Counter(name.split("/")[1] for name in set(files)) == dict.fromkeys(channels, 3)
    assert all((tmp_path / name).is_file() for name in files)
    assert len(table(tmp_path, "calibrated_sensor")) == 5
    assert "top is the channel LIDAR_TOP_3" in log
    assert "not in this export: front's depth, imu, plain (it has no labels)." in log


@pytest.mark.slow
def test_kitti_names_the_sensors_and_readings_that_it_leaves_out(namesakes, tmp_path):
    log = exported(namesakes, "kitti", tmp_path)
    assert "not in this export: top, top_2, front's depth, camera_front, imu, plain" in log
    # The first sweep starts before any picture, and the last picture is taken after them all.
    assert "lidar_top: 1 of its 3 readings are left out" in log
    assert "front: 1 of its 3 readings are left out" in log


@pytest.fixture(scope="module")
def at_7_hz(tmp_path_factory):
    """The ego drives off behind a truck that goes 10 m/s, so a mix of times would show."""
    sensors = {"lidar_top": LIDAR | {"output_hz": 7}, "camera": CAMERA | {"output_hz": 7}}
    actors = {
        "truck": {"kind": "truck", "at": {"x": 22, "y": 0}, "speed": 10, "size": [6, 2, 3]},
    }
    options = {"duration": 2, "scenario": {"actors": actors}, "ego": {"driver": "autopilot"}}
    return recorded(tmp_path_factory.mktemp("odd"), sensors, **options)


@pytest.mark.slow
def test_at_7_hz_kitti_has_a_frame_for_each_scan_at_its_pictures_time(at_7_hz, tmp_path):
    assert "left out" not in exported(at_7_hz, "kitti", tmp_path)
    seconds = np.ceil(np.arange(1, 15) * 100 / 7 - 1e-6) / 100
    assert np.loadtxt(tmp_path / "sequences/00/times.txt") == pytest.approx(seconds - seconds[0])
    driven = np.loadtxt(tmp_path / "poses/00.txt")[:, 11]
    assert driven[-1] > 0.5
    gaps = []
    for number in range(14):
        points = np.fromfile(tmp_path / f"training/velodyne/{number:06d}.bin", "<f4")
        ids = np.fromfile(tmp_path / f"sequences/00/labels/{number:06d}.label", "<u4") >> 16
        gaps.append(points.reshape(-1, 4)[ids > 0, 0].min())
    # From the sensor, 10 m along the road, to the truck's back, which starts at 19 m.
    assert gaps == pytest.approx(9 + 10 * seconds - driven, abs=0.05)


@pytest.mark.slow
def test_at_7_hz_nuscenes_has_a_key_frame_every_fourth_scan(at_7_hz, tmp_path):
    exported(at_7_hz, "nuscenes", tmp_path)
    assert [row["timestamp"] // 10_000 for row in table(tmp_path, "sample")] == [14, 71, 128, 185]
    rows = table(tmp_path, "sample_data")
    assert len(rows) == 28
    keys = Counter(row["sample_token"] for row in rows if row["is_key_frame"])
    assert list(keys.values()) == [2] * 4


@pytest.mark.parametrize(
    ("scans", "pictures", "sweep", "pairs"),
    [
        ([0, 10, 20], [10, 20, 30], 10, {10: 10, 20: 20}),
        ([0, 14, 28, 43], [15, 29, 43, 58], 15, {15: 0, 29: 14, 43: 28, 58: 43}),
        ([0, 10, 20, 30, 40], [15, 29, 43], 10, {15: 10, 29: 20, 43: 40}),
        ([0, 10, 20], [4, 7, 10, 14, 17, 20], 10, {10: 10, 20: 20}),
        ([0], [10], 10, {10: 0}),
        ([0, 10], [50], 10, {}),
    ],
)
def test_scans_and_pictures_pair_up_once_each(scans, pictures, sweep, pairs):
    assert pair(scans, pictures, sweep) == pairs
