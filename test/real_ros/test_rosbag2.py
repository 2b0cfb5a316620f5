"""The real rosbag2 on our bags, and `export` on its."""

import re
import signal

import pytest
from harness import CLOUD, IMU, plain, read_bag, stamp_ns
from needs import needs
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from sensor_msgs.msg import Imu, PointCloud2
from tiny import done, parked

pytestmark = needs("ros2bag", "rosbag2_storage_mcap")
SENSORS = {"camera": {"width": 160, "height": 90}}


@pytest.fixture(
    scope="module", params=[["--storage=mcap"], ["--compress"], ["--storage=sqlite3"]], ids=str
)
def bag(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    config = parked(folder, kit="awsim", duration=1, sensors=SENSORS)
    done("record", "--config", config, "--out", folder / "bag", *request.param)
    return folder / "bag"


def counts(ros2, bag):
    rows = re.findall(r"Topic: (\S+) \| Type: \S+ \| Count: (\d+)", ros2.run("bag", "info", bag))
    return {topic: int(count) for topic, count in rows if int(count)}


def test_info_counts_every_message(ros2, bag):
    assert counts(ros2, bag) == {topic: len(messages) for topic, messages in read_bag(bag).items()}


def test_play_gives_the_messages_with_their_qos(ros2, bag, listener):
    listener.listen(IMU, Imu, 1000)
    listener.listen(CLOUD, PointCloud2)
    player = ros2.start_ros2("bag", "play", bag, "--loop", "--disable-keyboard-controls")
    recorded = read_bag(bag)
    for topic in (IMU, CLOUD):
        by_stamp = {stamp_ns(message): message for message in recorded[topic].values()}
        for heard in listener.hear(topic, 5):
            assert plain(heard) == plain(by_stamp[stamp_ns(heard)])
    for topic, reliability, durability in (
        (CLOUD, ReliabilityPolicy.BEST_EFFORT, DurabilityPolicy.VOLATILE),
        (IMU, ReliabilityPolicy.RELIABLE, DurabilityPolicy.VOLATILE),
        ("/tf_static", ReliabilityPolicy.RELIABLE, DurabilityPolicy.TRANSIENT_LOCAL),
    ):
        (offer,) = listener.node.get_publishers_info_by_topic(topic)
        qos = offer.qos_profile
        assert (qos.reliability, qos.durability) == (reliability, durability)
    assert "Ignoring a topic" not in ros2.output(player)


def test_convert_keeps_every_message_and_the_result_exports(ros2, bag, tmp_path):
    other = "sqlite3" if list(bag.glob("*.mcap")) else "mcap"
    (tmp_path / "to.yaml").write_text(
        f"output_bags: [{{uri: {tmp_path / 'other'}, storage_id: {other}, all: true, "
        "all_topics: true}]"
    )
    ros2.run("bag", "convert", "-i", bag, "-o", tmp_path / "to.yaml")
    assert counts(ros2, tmp_path / "other") == counts(ros2, bag)
    (tmp_path / "other/settings.yaml").write_bytes((bag / "settings.yaml").read_bytes())
    assert "9 frames" in done(
        "export", tmp_path / "other", "--format=kitti", "--out", tmp_path / "o"
    )


@pytest.mark.parametrize("storage", ["sqlite3", "mcap"])
def test_export_takes_a_bag_of_ros2_bag_record(ros2, processes, listener, tmp_path, storage):
    config = parked(tmp_path, kit="awsim", duration=None, sensors=SENSORS)
    simulator = processes.start("awsim_py", "run", "--config", config)
    recorder = ros2.start_ros2("bag", "record", "-a", "-s", storage, "-o", tmp_path / "bag")
    listener.listen(IMU, Imu)
    last = ("/awsim/labels/camera/objects", "/awsim/labels/lidar_top/points", "image_raw", CLOUD)
    listener.until(lambda: all(topic in ros2.output(recorder) for topic in last), "the recorder")
    listener.hear(IMU, 90)
    ros2.finish(recorder, signal.SIGINT)
    processes.finish(simulator, signal.SIGINT)
    log = done("export", tmp_path / "bag", "--format=nuscenes", "--out", tmp_path / "out")
    assert int(re.search(r"Exported (\d+) samples", log)[1]) >= 4
