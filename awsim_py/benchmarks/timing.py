"""What the benchmarks share."""

import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from awsim_py.core.snapshot import Past
from awsim_py.settings.load import load_settings
from awsim_py.sim.loading import load_world
from awsim_py.sim.simulation import Simulation

_SETTLING_S = 5.0


def busy_town(options: Mapping[str, Any]) -> Simulation:
    """The built-in town with 100 vehicles and 30 pedestrians."""
    settings = load_settings(options={"traffic.npcs": 100, "traffic.pedestrians": 30, **options})
    return Simulation(settings, load_world(settings))


def moments(simulation: Simulation, count: int, apart_s: float) -> Iterator[Past]:
    """The snapshots between `count` moments of the autopilot's drive."""
    clock = simulation.settings.clock
    for _ in range(clock.ticks(_SETTLING_S)):
        simulation.step()
    for _ in range(count):
        yield [simulation.snapshot, *(simulation.step() for _ in range(clock.ticks(apart_s)))]


def cpu_seconds(work: Callable[..., Any], *arguments: Any) -> float:
    """Of all of this process's threads."""
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def memory_mb(process: int, field: str) -> float:
    """`VmRSS` is what is resident now, and `VmHWM` the most that has been."""
    return (
        int(Path(f"/proc/{process}/status").read_text().partition(f"{field}:")[2].split()[0])
        * 1024
        / 1e6
    )
