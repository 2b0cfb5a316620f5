"""What a LiDAR's packets add to its scan, and whether a VLS-128's all arrive over UDP in time."""

import socket
import subprocess
import sys
import time
from dataclasses import dataclass

import numpy as np
import psutil

from awsim_py.benchmarks.timing import busy_town, cpu_seconds, moments
from awsim_py.core.errors import SetupError
from awsim_py.core.snapshot import Past
from awsim_py.ros.messages.sensors import sensor_stream
from awsim_py.ros.pipeline import serialised
from awsim_py.ros.streams import Stream
from awsim_py.sensors.lidar.packets.devices import DEVICES

SCANS, APART_S = 20, 0.5
LIVE_S = 30

_TURN_PACKETS, _TURNS_A_SECOND = 625, 10
_BUFFER_BYTES = 5_400_000
"""What Nebula asks for."""


@dataclass(frozen=True)
class Cost:
    """The median CPU seconds of a scan with all of its messages."""

    plain_s: float
    with_packets_s: float


@dataclass(frozen=True)
class Delivery:
    sent: int
    received: int
    real_time_factor: float
    cpu_s: float
    """The simulator's, for each simulated second."""


def measure_costs() -> dict[str, Cost]:
    """For each model, in single return."""
    lidars = {
        f"{model}_{packets}": {
            "kind": "lidar",
            "frame_id": "velodyne_top",
            "model": model,
            "packets": packets,
        }
        for model in DEVICES
        for packets in ("none", "topic")
    }
    simulation = busy_town({"sensors": lidars, "clock.start": "now"})
    sensors = [simulation.settings.build_sensor(name, simulation.world) for name in lidars]
    streams = list(map(sensor_stream, sensors))

    def scan(stream: Stream, past: Past) -> None:
        serialised(stream, stream.read(past))

    times = []
    for number, past in enumerate(moments(simulation, SCANS + 2, APART_S)):
        # The second of a pair finds the caches warm, so they take turns.
        order = np.arange(len(streams)) ^ number % 2
        times.append(np.array([cpu_seconds(scan, streams[row], past) for row in order])[order])
    medians = np.median(times[2:], axis=0).reshape(-1, 2).tolist()
    return {model: Cost(*pair) for model, pair in zip(DEVICES, medians, strict=True)}


def measure_delivery(seconds: int = LIVE_S) -> Delivery:
    """Of `run` in a process of its own, to a socket of this one."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver:
        receiver.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(0.5)
        address = f"127.0.0.1:{receiver.getsockname()[1]}"
        lidar = f"{{model: VelodyneVLS128, packets: udp, packets_address: '{address}'}}"
        options = ["--npcs=100", "--pedestrians=30", "--without=camera", f"--duration={seconds}"]
        command = [sys.executable, "-m", "awsim_py", "run", *options]
        with subprocess.Popen(
            [*command, f"--set=sensors.lidar_top={lidar}"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            arrivals, cpu_s = _receive(receiver, process)
    if process.returncode or len(arrivals) < 2:
        raise SetupError(f"The benchmark's `run` ended with status {process.returncode}.")
    sent = seconds * _TURNS_A_SECOND * _TURN_PACKETS
    return Delivery(sent, len(arrivals), seconds / (arrivals[-1] - arrivals[0]), cpu_s / seconds)


def _receive(
    receiver: socket.socket, process: subprocess.Popen[bytes]
) -> tuple[list[float], float]:
    """When each packet came, and the process's CPU seconds from the first to the last turn."""
    arrivals: list[float] = []
    used, watched = list[float](), psutil.Process(process.pid)
    while True:
        try:
            receiver.recv(2048)
        except TimeoutError:
            if process.poll() is None:
                continue
            return arrivals, used[-1] - used[0] if used else 0.0
        if len(arrivals) % _TURN_PACKETS == 0:
            used.append(sum(watched.cpu_times()[:2]))
        arrivals.append(time.monotonic())
