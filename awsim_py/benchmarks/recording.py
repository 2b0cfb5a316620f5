"""How fast `record` is, and whether its memory grows. The peer is real time."""

import os
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from awsim_py.benchmarks.timing import busy_town, memory_mb
from awsim_py.core.snapshot import Snapshot
from awsim_py.datasets.recording.bag import Destination
from awsim_py.datasets.recording.recorder import Recording

MINUTES = 10


@dataclass(frozen=True)
class Figure:
    real_time_factor: float
    first_minute_mb: float
    """Resident memory then."""
    last_minute_mb: float


def measure() -> Figure:
    """The bag takes about 10 GB in the temporary folder."""
    simulation = busy_town({"sensors.camera.enabled": False})
    recording, minute = Recording(simulation), simulation.settings.clock.ticks(60)
    megabytes = []

    def on_tick(snapshot: Snapshot) -> None:
        if snapshot.tick % minute == 0:
            megabytes.append(memory_mb(os.getpid(), "VmRSS"))

    simulation.source.watch(on_tick)
    with tempfile.TemporaryDirectory() as folder:
        started = time.monotonic()
        recording.write(Destination(Path(folder, "bag")), MINUTES * minute, threading.Event())
        return Figure(MINUTES * 60 / (time.monotonic() - started), megabytes[0], megabytes[-1])
