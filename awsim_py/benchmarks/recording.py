"""How fast `record` is, and whether its memory grows. The peer is real time."""

import os
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from awsim_py.benchmarks.timing import busy_town, memory_mb
from awsim_py.core.snapshot import Snapshot
from awsim_py.datasets.recording.bag import Destination
from awsim_py.datasets.recording.recorder import Recording

MINUTES = 10


@dataclass(frozen=True)
class Figure:
    real_time_factor: float
    cores: float
    """That it kept busy."""
    first_minute_mb: float
    """Resident memory then, with what its workers do not share."""
    last_minute_mb: float


def measure() -> Figure:
    """The bag takes about 10 GB in the temporary folder."""
    simulation = busy_town({"sensors.camera.enabled": False})
    recording, minute = Recording(simulation), simulation.settings.clock.ticks(60)
    megabytes = []

    def on_tick(snapshot: Snapshot) -> None:
        if snapshot.tick % minute == 0:
            workers = sum(child.memory_full_info().uss for child in psutil.Process().children())
            megabytes.append(memory_mb(os.getpid(), "VmRSS") + workers / 1e6)

    simulation.source.watch(on_tick)
    with tempfile.TemporaryDirectory() as folder:
        started, cpu_before = time.monotonic(), _cpu_seconds()
        recording.write(Destination(Path(folder, "bag")), MINUTES * minute, threading.Event())
        seconds, cpu_seconds = time.monotonic() - started, _cpu_seconds() - cpu_before
    return Figure(MINUTES * 60 / seconds, cpu_seconds / seconds, megabytes[0], megabytes[-1])


def _cpu_seconds() -> float:
    """Of this process, and of those of its children that have ended."""
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system
