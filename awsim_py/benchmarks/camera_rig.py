"""nuScenes' six cameras at 10 Hz and `quality: fast`, beside the tick. The peer is real time."""

import time
from contextlib import closing, nullcontext
from dataclasses import dataclass
from typing import Any

from awsim_py.benchmarks.timing import busy_town
from awsim_py.ros.messages.sensors import sensor_stream
from awsim_py.ros.pipeline import Outlet, Pipeline
from awsim_py.ros.streams import Topic
from awsim_py.settings.load import load_settings

_KIT, _SETTLING_S, _SECONDS = "nuscenes", 2.0, 30.0


@dataclass(frozen=True)
class Figure:
    real_time_factor: float
    cpu_s: float
    """For each simulated second, as are the next two."""
    images: float
    megabytes: float


def measure(labels: bool, seconds: float = _SECONDS) -> Figure:
    """At full speed, on the threads of a run. Every message is serialised, but none is sent."""
    sensors = load_settings(options={"kit": _KIT}).sensors
    names = [name for name, sensor in sensors.items() if sensor.kind == "camera"]
    options: dict[str, Any] = {
        f"sensors.{name}.{key}": value
        for name in names
        for key, value in {"quality": "fast", "output_hz": 10, "labels": labels}.items()
    }
    simulation, sizes = busy_town({"kit": _KIT} | options), list[tuple[str, int]]()
    settings = simulation.settings

    def note(topic: Topic, _time_ns: int, data: bytes) -> None:
        sizes.append((topic.type.__name__, len(data)))

    def drive(duration_s: float) -> None:
        sizes.clear()
        for _ in range(settings.clock.ticks(duration_s)):
            simulation.step()
        pipeline.flush()

    outlets = [
        Outlet(sensor_stream(settings.build_sensor(name, simulation.world))) for name in names
    ]
    with closing(Pipeline(simulation.source, outlets, nullcontext(note))) as pipeline:
        drive(_SETTLING_S)
        started, cpu_before = time.monotonic(), time.process_time()
        drive(seconds)
        wall_s, cpu_s = time.monotonic() - started, time.process_time() - cpu_before
    images = sum(kind == "Image" for kind, _ in sizes)
    megabytes = sum(size for _, size in sizes) / 1e6
    return Figure(seconds / wall_s, cpu_s / seconds, images / seconds, megabytes / seconds)
