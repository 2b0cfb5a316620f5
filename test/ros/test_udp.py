import socket

import numpy as np
import pytest
from harness import DEADLINE_S, read_bag
from tiny import parked


@pytest.fixture
def receiver():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as own:
        own.bind(("127.0.0.1", 0))
        own.settimeout(DEADLINE_S)
        yield own


@pytest.mark.parametrize("where", ["one", "many"])
def test_a_live_run_sends_each_packet_that_it_records_once(processes, receiver, tmp_path, where):
    address = f"127.0.0.1:{receiver.getsockname()[1]}"
    lidar = {"kind": "lidar", "frame_id": "roof", "packets": "udp", "packets_address": address}
    # One turn, which the socket's buffer holds however late this process reads it.
    config = parked(tmp_path, duration=0.15, frames={"roof": {"z": 2.2}}, sensors={"top": lidar})
    options = ("--config", config, "--processes", where, "--record", tmp_path / "bag")
    processes.finish(processes.start("awsim_py", "run", *options))
    (scan,) = read_bag(tmp_path / "bag")["/sensing/lidar/top/velodyne_packets"].values()
    received = [np.frombuffer(receiver.recv(2048), np.uint8) for _ in range(75)]
    assert np.array_equal(received, [packet.data for packet in scan.packets])
    receiver.setblocking(False)
    with pytest.raises(BlockingIOError):
        receiver.recv(2048)
