"""Bags as `ros2 bag record` leaves them: wall-clock times, disorder, gaps and no settings file."""

import random

import pytest
from harness import CLOUD, awsim_py
from rosbags.rosbag2 import Reader, Writer
from rosbags.typesys import Stores, get_typestore
from tiny import done, parked

pytestmark = pytest.mark.slow

SETTINGS, TAGS = "/awsim/internal/settings", "/awsim/labels/lidar_top/points"
TYPES = get_typestore(Stores.ROS2_HUMBLE)


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    sensors = {"lidar_top": {"distortion": False}, "camera": {"width": 64, "height": 36}}
    config = parked(folder, kit="awsim", duration=0.5, sensors=sensors)
    done("record", "--config", config, "--out", folder / "bag")
    return folder / "bag"


def recorded_again(own, folder, keeps=lambda topic, time_ns: True):
    with Reader(own) as reader, Writer(folder, version=8) as writer:
        rows = [(link.topic, link.msgtype, *rest) for link, *rest in reader.messages()]
        text = TYPES.types["std_msgs/msg/String"]((own / "settings.yaml").read_text())
        rows.append((SETTINGS, text.__msgtype__, 0, TYPES.serialize_cdr(text, text.__msgtype__)))
        links, delays = {}, random.Random(0)
        for topic, kind, time_ns, data in rows:
            if kind in TYPES.types and keeps(topic, time_ns):
                links[topic] = links.get(topic) or writer.add_connection(
                    topic, kind, typestore=TYPES
                )
                writer.write(links[topic], 10**18 + time_ns + delays.randrange(15 * 10**7), data)
    return folder


def files(folder):
    return {
        str(file.relative_to(folder)): file.read_bytes()
        for file in folder.rglob("*")
        if file.is_file()
    }


def test_it_gives_the_same_dataset_as_our_own_bag(own, tmp_path):
    done("export", own, "--format=kitti", "--out", tmp_path / "wanted")
    foreign = recorded_again(own, tmp_path / "bag")
    done("export", foreign, "--format=kitti", "--out", tmp_path / "got")
    assert files(tmp_path / "got") == files(tmp_path / "wanted")
    assert len(list((tmp_path / "got").rglob("velodyne/*.bin"))) >= 5


def test_a_lost_cloud_costs_its_scan_and_is_named(own, tmp_path):
    foreign = recorded_again(own, tmp_path / "bag", lambda *row: row != (CLOUD, 3 * 10**8))
    log = done("export", foreign, "--format=nuscenes", "--out", tmp_path / "out")
    assert "lidar_top: 1 readings are left out, as the bag lacks a part" in log
    assert len(list((tmp_path / "out").glob("*/LIDAR_TOP/*"))) == 4


@pytest.mark.parametrize("missing", [SETTINGS, TAGS])
def test_a_topic_that_it_lacks_is_named(own, tmp_path, missing):
    foreign = recorded_again(own, tmp_path / "bag", lambda topic, _: topic != missing)
    result = awsim_py("export", foreign, "--format=nuscenes", "--out", tmp_path / "out")
    assert (result.returncode, missing in result.stderr) == (2, True), result.stderr
    assert not list(tmp_path.glob("out/*"))
