import itertools
import signal

import numpy as np
import pytest
from harness import (
    CLOUD,
    IMAGE,
    IMU,
    OBJECTS,
    ODOMETRY,
    SMALL_CAMERA,
    awsim_py,
    payloads,
    read_bag,
    record,
    stamp_ns,
    wait_until,
    xyz,
    xyzw,
)
from mcap.reader import make_reader
from networks import SHARED_MAPS, crossroads, map_named
from ruamel.yaml import YAML
from scipy.spatial.transform import Rotation

from awsim_py.maps.reader import load_map
from awsim_py.maps.surface import RoadSurface

pytestmark = pytest.mark.slow

RATES = (1, 7, 10, 30, 100)
STILL_SCANS = ("--set", "sensors.lidar_top.distortion=false")


@pytest.fixture(scope="module")
def scene():
    return (
        "--map",
        crossroads(True, "signals"),
        "--set=traffic={cyclists: 2, parked: 0}",
        "--npcs",
        16,
        "--pedestrians",
        4,
        "--duration",
        2,
        *STILL_SCANS,
        *SMALL_CAMERA,
    )


@pytest.fixture(scope="module")
def bag(tmp_path_factory, scene):
    folder = tmp_path_factory.mktemp("é bags") / "drive"
    record(folder, *scene, "--workers", 3)
    return folder


def cloud_in_map(topics, time_ns):
    """Through the recorded TF alone. It is of a scan without distortion."""
    cloud = topics[CLOUD][time_ns]
    points = cloud.data.view(np.float32).reshape(-1, 8)[:, :3].astype(float)
    frame = cloud.header.frame_id
    transforms = [
        *next(iter(topics["/tf_static"].values())).transforms,
        *topics["/tf"][time_ns].transforms,
    ]
    by_child = {transform.child_frame_id: transform for transform in transforms}
    while frame != "map":
        transform, frame = by_child[frame].transform, by_child[frame].header.frame_id
        points = Rotation.from_quat(xyzw(transform.rotation)).apply(points) + xyz(
            transform.translation
        )
    return points


@pytest.mark.parametrize("name", SHARED_MAPS)
def test_on_every_real_map_the_ego_is_on_the_road_and_the_lidar_sees_it(tmp_path, name):
    topics = record(
        tmp_path / "bag",
        "--map",
        map_named(name),
        "--duration",
        1,
        "--npcs",
        0,
        "--pedestrians",
        0,
        *STILL_SCANS,
        *SMALL_CAMERA,
    )
    surface = RoadSurface(load_map(map_named(name)))
    ego = xyz(topics[ODOMETRY][10**9].pose.pose.position)
    assert surface.height_under(ego[None])[0] == pytest.approx(ego[2], abs=0.05)
    points = cloud_in_map(topics, 10**9)
    errors = points[:, 2] - surface.height_under(points)
    assert np.isfinite(errors).sum() > 50
    assert np.nanmedian(np.abs(errors)) < 0.02


def test_topics_frames_and_layouts_are_awsims(bag):
    topics = read_bag(bag)
    counts = {
        "/clock": 200,
        ODOMETRY: 200,
        "/awsim/ground_truth/vehicle/pose": 200,
        CLOUD: 20,
        IMAGE: 20,
        OBJECTS: 20,
        IMU: 60,
        "/sensing/gnss/pose_with_covariance": 2,
    }
    counts |= {
        f"/vehicle/status/{name}": 60
        for name in (
            "velocity_status",
            "steering_status",
            "gear_status",
            "control_mode",
            "turn_indicators_status",
            "hazard_lights_status",
        )
    }
    assert {topic: len(topics[topic]) for topic in counts} == counts
    cloud, short = topics[CLOUD][10**9], topics[CLOUD.removesuffix("_ex")][10**9]
    assert [(field.name, field.offset, field.datatype) for field in cloud.fields] == [
        ("x", 0, 7), ("y", 4, 7), ("z", 8, 7), ("intensity", 12, 2), ("return_type", 13, 2),
        ("channel", 14, 4), ("azimuth", 16, 7), ("elevation", 20, 7), ("distance", 24, 7),
        ("time_stamp", 28, 6),
    ]  # fmt: skip
    assert (cloud.header.frame_id, cloud.height, cloud.point_step, short.point_step) == (
        "velodyne_top",
        1,
        32,
        24,
    )
    assert len(cloud.data) == 32 * cloud.width == 32 * short.width
    image, info = topics[IMAGE][10**9], topics[IMAGE.replace("image_raw", "camera_info")][10**9]
    assert (image.encoding, image.header, len(image.data)) == ("bgr8", info.header, 160 * 90 * 3)
    assert info.k == pytest.approx([80, 0, 79.5, 0, 80, 44.5, 0, 0, 1])
    assert len(topics["/awsim/ground_truth/traffic_signals"][10**9].traffic_light_groups) == 8


def test_tracked_boxes_hold_the_lidars_points_on_actors(bag):
    topics = read_bag(bag)
    points, objects = cloud_in_map(topics, 10**9), topics[OBJECTS][10**9].objects
    assert len({tracked.object_id.uuid.tobytes() for tracked in objects}) == 22
    in_a_box = np.zeros(len(points), bool)
    for tracked in objects:
        pose = tracked.kinematics.pose_with_covariance.pose
        local = Rotation.from_quat(xyzw(pose.orientation)).inv().apply(points - xyz(pose.position))
        in_a_box |= (np.abs(local) < xyz(tracked.shape.dimensions) / 2 + 0.15).all(axis=1)
    above_road = (
        (np.abs(points[:, :2]).min(axis=1) < 3.2)
        & (np.abs(points[:, :2]).max(axis=1) < 104)
        & (points[:, 2] > 0.3)
        & (points[:, 2] < 4)
    )
    assert above_road.sum() > 10
    assert in_a_box[above_road].all()


def test_metadata_has_what_humble_and_jazzy_read(bag):
    yaml = YAML(typ="safe")
    metadata = yaml.load(bag / "metadata.yaml")["rosbag2_bagfile_information"]
    assert (
        metadata["version"],
        metadata["storage_identifier"],
        metadata["relative_file_paths"],
    ) == (8, "mcap", ["drive.mcap"])
    assert metadata["custom_data"]["awsim_py_format"] == "1"
    # Humble takes QoS only as text with numbers in it.
    qos = {
        entry["topic_metadata"]["name"]: yaml.load(entry["topic_metadata"]["offered_qos_profiles"])[
            0
        ]
        for entry in metadata["topics_with_message_count"]
    }
    found = [
        tuple(qos[topic][key] for key in ("reliability", "durability", "depth"))
        for topic in (CLOUD, IMU, "/tf_static")
    ]
    assert found == [(2, 2, 5), (1, 2, 1000), (1, 1, 1)]
    with (bag / "drive.mcap").open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        assert sum(1 for _ in reader.iter_messages()) == metadata["message_count"]


def test_the_seed_decides_the_payloads(bag, scene, tmp_path):
    first = payloads(read_bag(bag))
    again = "--config", bag / "settings.yaml", "--storage", "sqlite3", "--workers", 0
    assert payloads(record(tmp_path / "same", *again)) == first
    other = payloads(record(tmp_path / "other", *scene, "--seed", 1))
    assert all(other[topic] != first[topic] for topic in (CLOUD, IMU, OBJECTS))
    fewer = payloads(record(tmp_path / "fewer", *scene, "--without", "camera,lidar"))
    assert (CLOUD in fewer, fewer[IMU], fewer[OBJECTS]) == (False, first[IMU], first[OBJECTS])


@pytest.mark.parametrize(
    ("gate", "expected"), [("exact", RATES), ("awsim", (1, 100 / 15, 10, 25, 100))]
)
def test_rates_over_a_minute(tmp_path, gate, expected):
    sensors = [
        f"--set=sensors.at{hz}={{kind: imu, output_hz: {hz}, topic: /at{hz}}}" for hz in RATES
    ]
    topics = record(
        tmp_path / "bag",
        "--map",
        crossroads(True),
        "--npcs=0",
        "--duration",
        60,
        "--without",
        "camera,lidar,pose,vehicle_status",
        f"--set=clock.gate={gate}",
        *sensors,
    )
    for hz, real_hz in zip(RATES, expected, strict=True):
        stamps = list(map(stamp_ns, topics[f"/at{hz}"].values()))
        assert abs(len(stamps) - 60 * real_hz) <= 1
        assert all(before < after for before, after in itertools.pairwise(stamps))


def test_it_never_overwrites(bag):
    before = {file: file.stat().st_mtime_ns for file in bag.iterdir()}
    result = awsim_py("record", "--out", bag, "--duration", 1)
    assert (result.returncode, "exists already" in result.stderr) == (2, True)
    assert {file: file.stat().st_mtime_ns for file in bag.iterdir()} == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_recording_is_a_whole_bag(processes, tmp_path, scene, number):
    process = processes.start(
        "awsim_py", "record", "--out", tmp_path / "bag", *scene, "--duration", 3600
    )
    wait_until(lambda: "real-time factor" in processes.output(process), "progress")
    assert "Stopped early" in processes.finish(process, number)
    topics = read_bag(tmp_path / "bag")
    assert len(topics[CLOUD]) == len(topics["/clock"]) // 10 > 0
