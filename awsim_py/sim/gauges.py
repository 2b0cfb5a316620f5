"""How fast a live run really goes, against a wall clock that the caller reads."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

from awsim_py.sim.simulation import Simulation

Readings = Callable[[], Mapping[str, int]]
"""Gives how many each sensor has published so far."""

_WINDOW_S = 4.0


class Rate(NamedTuple):
    hz: float
    """Readings per second of the wall clock."""
    wanted_hz: float
    """Per simulated second."""
    is_on: bool


class Speeds(NamedTuple):
    real_time_factor: float
    sensors: dict[str, Rate]


class Gauges:
    """One is for one thread. Its figures are over the last few seconds."""

    def __init__(self, simulation: Simulation, readings: Readings) -> None:
        self._simulation, self._readings, settings = simulation, readings, simulation.settings
        self._wanted = {name: settings.gate(name).real_hz for name in settings.enabled_sensors}
        self._samples: deque[tuple[float, int, dict[str, int]]] = deque()

    def read(self, now: float) -> Speeds:
        snapshot, counts = self._simulation.snapshot, dict(self._readings())
        self._samples.append((now, snapshot.time_ns, counts))
        while len(self._samples) > 2 and now - self._samples[0][0] > _WINDOW_S:
            self._samples.popleft()
        then, then_ns, before = self._samples[0]
        seconds = max(now - then, 1e-9)
        rates = {
            name: Rate(
                (counts.get(name, 0) - before.get(name, 0)) / seconds,
                hz,
                name not in snapshot.silent,
            )
            for name, hz in self._wanted.items()
        }
        return Speeds((snapshot.time_ns - then_ns) / 1e9 / seconds, rates)
