import json
import struct

import numpy as np
import pytest
from harness import read_bag
from networks import ROOT
from scipy.spatial.transform import Rotation
from tiny import done, parked

from awsim_py import InputError
from awsim_py.datasets.formats.nuscenes import NuScenesExporter
from awsim_py.datasets.formats.pcap import PcapExporter
from awsim_py.datasets.formats.reading import Recorded

pytestmark = pytest.mark.slow

RADAR_POINT = np.dtype("f4, f4, f4, i1, i2, f4, f4, f4, f4, f4" + ", i1" * 8)


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    """A car 20 m ahead drives away at 4 m/s. One radar looks at it, and one at nothing."""
    folder = tmp_path_factory.mktemp("radar")
    lidar = {"kind": "lidar", "frame_id": "roof", "packets": "topic"}
    car = {"kind": "car", "at": {"x": 30, "y": 0}, "speed": 4}
    config = parked(
        folder,
        duration=0.8,
        scenario={"actors": {"lead": car}},
        frames={
            "roof": {"z": 2.2},
            "nose": {"x": 3.8, "z": 0.5, "yaw_rad": 0.3},
            "tail": {"x": -1, "z": 2, "pitch_rad": -1},
        },
        sensors={
            "lidar_top": lidar,
            "xt": lidar
            | {"model": "HesaiPandarXT32", "topic": "/xt/points", "labels": False}
            | {"packets": "udp", "packets_address": "127.0.0.1:2370"},
            "radar_front": {"kind": "radar", "frame_id": "nose", "output_hz": 13},
            "radar_up": {"kind": "radar", "frame_id": "tail"},
        },
    )
    done("record", "--config", config, "--out", folder / "drive")
    return folder / "drive"


def test_nuscenes_has_each_radars_nearest_frame_and_counts_its_points(drive, tmp_path):
    NuScenesExporter().export(Recorded(drive), tmp_path)
    names = ("sample", "sample_data", "sample_annotation", "ego_pose", "calibrated_sensor")
    samples, data, boxes, poses, mounts = (
        {row["token"]: row for row in json.loads((tmp_path / f"v1.0-mini/{name}.json").read_text())}
        for name in names
    )

    def points_of(row):
        header, _, content = (tmp_path / row["filename"]).read_bytes().partition(b"DATA binary\n")
        assert b"\nSIZE 4 4 4 1 2 4 4 4 4 4 1 1 1 1 1 1 1 1\nTYPE F F F I I F F F F F I I" in header
        return np.frombuffer(content[:-1], RADAR_POINT)

    def turn(row):
        return Rotation.from_quat(np.roll(row["rotation"], -1))

    front = [row for row in data.values() if "/RADAR_FRONT/" in row["filename"]]
    keys = [row for row in front if row["is_key_frame"]]
    assert len(front) == 10
    assert [(samples[row["sample_token"]]["timestamp"], row["timestamp"]) for row in keys] == [
        (0, 80_000),
        (500_000, 470_000),
    ]
    for row in keys:
        points = points_of(row)
        moving = points[points["f3"] == 0]
        xyz = np.column_stack([moving[f"f{axis}"] for axis in range(3)])
        for frame in (mounts[row["calibrated_sensor_token"]], poses[row["ego_pose_token"]]):
            xyz = turn(frame).apply(xyz) + frame["translation"]
        (box,) = (box for box in boxes.values() if box["sample_token"] == row["sample_token"])
        within = np.abs(turn(box).inv().apply(xyz - box["translation"]))
        half = np.array(box["size"])[[1, 0, 2]] / 2
        assert (within < half + 0.35).all()
        assert box["num_radar_pts"] == (within <= half).all(axis=1).sum() > 0
        assert np.hypot(moving["f8"], moving["f9"]) == pytest.approx(4, abs=0.02)
        # The devkit reads only these states.
        assert {(point["f11"], point["f14"]) for point in points} == {(3, 0)}
    empty = next(row for row in data.values() if "/RADAR_UP/" in row["filename"])
    assert np.isnan(points_of(empty)["f0"]).tolist() == [True]


def test_a_capture_has_each_recorded_packet_in_a_sound_frame(drive, tmp_path):
    assert PcapExporter().export(Recorded(drive), tmp_path) == 8 * (75 + 250)
    assert {path.name for path in tmp_path.iterdir()} == {"lidar_top.pcap", "xt.pcap", "xt.csv"}
    assert (tmp_path / "xt.csv").read_text().splitlines()[32] == "32,-16.000000,0.000000"
    scans = read_bag(drive)["/xt/pandar_packets"].values()
    rows = np.fromfile(tmp_path / "xt.pcap", np.uint8, offset=24).reshape(-1, 16 + 42 + 1080)
    assert (rows[:, 58:] == [one.data[:1080] for scan in scans for one in scan.packets]).all()
    assert sum(struct.unpack(">10H", rows[0, 30:50].tobytes())) % 0xFFFF == 0
    assert struct.unpack(">3H", rows[0, 50:56].tobytes()) == (2368, 2370, 1088)

    library = pytest.importorskip("velodyne_decoder")
    clouds = [cloud for _, cloud in library.read_pcap(tmp_path / "lidar_top.pcap")]
    recorded = read_bag(drive)["/sensing/lidar/top/pointcloud_raw_ex"].values()
    assert sum(map(len, clouds)) == sum(cloud.width for cloud in recorded) > 0


def test_a_recording_without_packets_is_refused():
    with pytest.raises(InputError, match=r"has no LiDAR packets.*packets=topic"):
        PcapExporter().check(Recorded(ROOT / "test/released/format_1"))
