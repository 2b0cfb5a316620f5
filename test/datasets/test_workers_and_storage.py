"""A recording's worker processes, and its MCAP files as two other libraries read them."""

import os
import signal
import struct
from contextlib import closing, nullcontext

import numpy as np
import psutil
import pytest
from harness import drive, simulate
from mcap.opcode import Opcode
from mcap.reader import make_reader
from networks import crossroads
from rosbags.rosbag2 import Reader
from std_msgs.msg import String

from awsim_py.core.errors import InputError, SetupError
from awsim_py.datasets.recording.bag import Channel, Destination, open_bag
from awsim_py.datasets.recording.workers import read_in_workers
from awsim_py.ros.catalogue import CLOCK_STREAM, sensor_streams
from awsim_py.ros.pipeline import Outlet, Pipeline, warm_up
from awsim_py.ros.streams import Stream, Topic, every_tick

SENSORS = {
    "sparse": {"kind": "lidar", "tracer": "open3d", "topic": "/sparse", "output_hz": 20},
    "dense": {"kind": "lidar", "topic": "/dense", "labelled_topic": "/labelled"},
    "radar": {"kind": "radar"},
}


def run_through_workers(simulation, streams, count, messages):
    names = [stream.name for stream in streams]
    bag = nullcontext(lambda topic, time_ns, data: messages.append((topic.name, time_ns, data)))
    with (
        read_in_workers([CLOCK_STREAM, *streams], names, count) as forked,
        closing(Pipeline(simulation.source, map(Outlet, forked), bag)),
    ):
        drive(simulation, 0.4)


@pytest.mark.slow
def test_any_number_of_workers_gives_the_same_bytes_in_the_same_order():
    options = {"kit": "none", "sensors": SENSORS, "noise": True, "traffic__npcs": 6}
    one, three = [], []
    first, second = (simulate(crossroads(True), **options) for _ in range(2))
    streams = sensor_streams(first.settings, first.world)
    warm_up(streams, first.snapshot)
    run_through_workers(first, streams, 0, one)
    run_through_workers(second, streams, 3, three)
    assert {topic.name for stream in streams for topic in stream.outputs} < {row[0] for row in one}
    assert one == three


def refuse():
    raise InputError("It is refused.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGKILL), SetupError, "sensors.probe: the process"),
        (refuse, InputError, "It is refused"),
        (lambda: 1 / 0, RuntimeError, "ZeroDivisionError"),
    ],
)
def test_a_worker_outlives_ctrl_c_and_its_failure_ends_the_bag_without_a_hole(fault, error, words):
    def read(past):
        os.kill(os.getpid(), signal.SIGINT)
        return fault() if past[-1].tick == 15 else b"data"

    stream = Stream("probe", every_tick, {Topic("/probe", String): lambda data, _: data}, read)
    simulation, messages = simulate(crossroads(True)), []
    before = set(psutil.Process().children())
    with pytest.raises(error, match=words):
        run_through_workers(simulation, [stream], 2, messages)
    times = [time_ns for topic, time_ns, _ in messages if topic == "/probe"]
    assert times == [tick * 10**7 for tick in range(1, 15)]
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("count", [0, 300])
def test_the_indices_of_an_mcap_file_lead_to_its_messages(tmp_path, compress, count):
    rng, topics = np.random.default_rng(0), ["/one", "/two", "/silent"]
    sizes = rng.choice([1, 50, 2**14, 50_000, 2**20], count, p=[0.4, 0.4, 0.1, 0.09, 0.01])
    messages = [(topics[at % 2], 1000 + at, rng.bytes(size)) for at, size in enumerate(sizes)]
    channels = [
        Channel(topic, "std_msgs/msg/String", "string data\n", "RIHS01_0", 1, True, False)
        for topic in topics
    ]
    with open_bag(Destination(tmp_path / "bag", "mcap", compress), channels, "") as write:
        for message in messages:
            write(*message)
    with Reader(tmp_path / "bag") as reader:
        found = reader.messages(start=1100, stop=1250)
        assert [(link.topic, at, bytes(data)) for link, at, data in found] == messages[100:250]
    with (tmp_path / "bag/bag.mcap").open("rb") as file:
        reader = make_reader(file)
        summary, found = reader.get_summary(), reader.iter_messages(["/two"])
        assert [(one.topic, row.log_time, row.data) for _, one, row in found] == messages[1::2]
        assert [note.name for note in reader.iter_metadata()] == ["rosbag2"]
        for index in summary.chunk_indexes:
            for channel, offset in index.message_index_offsets.items():
                file.seek(offset)
                opcode, _, named = struct.unpack("<BQH", file.read(11))
                assert (opcode, named) == (Opcode.MESSAGE_INDEX, channel)
    totals = summary.statistics
    assert totals.channel_message_counts == {1: count // 2, 2: count // 2, 3: 0}
    assert totals.chunk_count == len(summary.chunk_indexes) > bool(count)
    assert (totals.message_start_time, totals.message_end_time) == (
        (1000, 1299) if count else (0, 0)
    )
