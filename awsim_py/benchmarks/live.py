"""`run` in a process of its own, with every topic subscribed from this one."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from awsim_py.benchmarks.timing import memory_mb
from awsim_py.core.errors import SetupError
from awsim_py.ros.audience import Audience, audience

LOADS = {
    "the default kit": ([], 300.0),
    "the default kit without its camera": (["--without=camera"], 60.0),
    "awsim_labs without its camera": (["--kit=awsim_labs", "--without=camera"], 60.0),
}
"""Options, and the seconds to measure."""
MEMORY_MINUTES = 60

_TRAFFIC = ("--npcs=100", "--pedestrians=30")
_SETTLING_S, _TAKE_S, _PERIOD_NS = 5.0, 0.05, 10**8


@dataclass(frozen=True)
class Figure:
    seconds: float
    first_scan_s: float
    """From the process's start, with whatever the caches hold."""
    real_time_factor: float
    cores: float
    """That the simulator's process uses."""
    topics: int
    arrived: float
    """The share of the clouds and images."""
    clock_gap_ms: float
    """99% of the wall-clock gaps in `/clock` are shorter."""
    peak_memory_mb: float


def measure(map_path: Path | None, options: Sequence[str], seconds: float) -> Figure:
    started = time.monotonic()
    with _running(map_path, options) as (process, heard):
        _listen(process, heard, lambda: "PointCloud2" in map(heard.types.get, heard.arrivals))
        first_scan_s = time.monotonic() - started
        _listen(process, heard, _after(_SETTLING_S))
        first, cpu_s = len(heard.arrivals["/clock"]), _cpu_s(process)
        _listen(process, heard, _after(seconds), subscribing=False)
        clock, cpu_s = np.array(heard.arrivals["/clock"][first:]), _cpu_s(process) - cpu_s
        _listen(process, heard, _after(1.0), subscribing=False)
        peak_mb = memory_mb(process.pid, "VmHWM")
    simulated_ns, wall_ns = clock[-1] - clock[0]
    due = np.arange(-(-clock[0, 0] // _PERIOD_NS), clock[-1, 0] // _PERIOD_NS + 1) * _PERIOD_NS
    large = [topic for topic, name in heard.types.items() if name in ("PointCloud2", "Image")]
    arrived = [np.isin(due, [stamp for stamp, _ in heard.arrivals[topic]]) for topic in large]
    return Figure(
        seconds=wall_ns / 1e9,
        first_scan_s=first_scan_s,
        real_time_factor=simulated_ns / wall_ns,
        cores=cpu_s / (wall_ns / 1e9),
        topics=len(heard.types),
        arrived=float(np.mean(arrived)),
        clock_gap_ms=float(np.percentile(np.diff(clock[:, 1]), 99)) / 1e6,
        peak_memory_mb=peak_mb,
    )


def measure_memory(map_path: Path | None) -> Iterator[tuple[float, float]]:
    """The resident and the peak MB after each simulated minute of the first load, at full speed."""
    with _running(map_path, ["--time-scale=max"]) as (process, heard):
        clock = heard.arrivals["/clock"]
        for end_ns in 60 * 10**9 * np.arange(1, MEMORY_MINUTES + 1):
            _listen(process, heard, lambda end_ns=end_ns: bool(clock) and clock[-1][0] >= end_ns)  # type: ignore[misc]
            yield memory_mb(process.pid, "VmRSS"), memory_mb(process.pid, "VmHWM")


@contextmanager
def _running(
    map_path: Path | None, options: Sequence[str]
) -> Iterator[tuple[subprocess.Popen[bytes], Audience]]:
    command = [sys.executable, "-m", "awsim_py", "run", *_TRAFFIC, *options]
    command += [f"--map={map_path}"] if map_path else []
    quiet = subprocess.DEVNULL
    with (
        audience() as heard,
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as process,
    ):
        try:
            yield process, heard
        finally:
            process.terminate()


def _listen(
    process: subprocess.Popen[bytes],
    heard: Audience,
    is_done: Callable[[], bool],
    subscribing: bool = True,
) -> None:
    while not is_done():
        if process.poll() is not None:
            raise SetupError(
                "The simulator ended early. Run `awsim_py run` on this map to see why."
            )
        time.sleep(_TAKE_S)
        if subscribing:
            heard.subscribe()
        heard.take()


def _after(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def _cpu_s(process: subprocess.Popen[bytes]) -> float:
    user, system = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
