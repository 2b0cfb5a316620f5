"""The simulator for programs that want arrays and no ROS."""

import dataclasses
import math
from collections import deque
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

from awsim_py.core.errors import InputError
from awsim_py.core.schema import hint
from awsim_py.core.snapshot import Snapshot
from awsim_py.settings.load import load_settings
from awsim_py.sim.simulation import Collision, Simulation, load_world
from awsim_py.vehicle.command import Command, checked


class Simulator:
    """Takes the keys of docs/settings.md: dotted ones in `settings`, and plain ones as keywords."""

    def __init__(
        self,
        settings: Mapping[str, Any] | None = None,
        /,
        *,
        config: str | Path | None = None,
        **keys: Any,
    ) -> None:
        self._settings = load_settings(
            Path(config) if config else None, {**(settings or {}), **keys}
        )
        self._world = load_world(self._settings)
        self.reset()

    def reset(self, seed: int | None = None) -> Snapshot:
        """Start again in the same world. The same seed and commands repeat the drive."""
        if seed is not None:
            self._settings = self._settings.model_copy(update={"seed": seed})
        self._simulation = Simulation(self._settings, self._world)
        resolved = self._simulation.settings
        self._sensors = {
            name: resolved.build_sensor(name, self._world) for name in resolved.enabled_sensors
        }
        span = max((sensor.span_ticks for sensor in self._sensors.values()), default=0)
        self._past = deque([self._simulation.snapshot], span + 1)
        self._command: Command | None = None
        self._owed_ticks = 0.0
        return self.snapshot

    @property
    def snapshot(self) -> Snapshot:
        """The true state: `time_ns`, `ego`, `actors` and `aspects`."""
        return self._past[-1]

    @property
    def sensors(self) -> list[str]:
        return list(self._sensors)

    @property
    def collisions(self) -> list[Collision]:
        """Each of the ego's since the last reset: its `time_s` since then, and `what` it hit."""
        return list(self._simulation.collisions)

    def step(self, command: Command | None = None, seconds: float | None = None) -> Snapshot:
        """Advance one tick, or `seconds`. A command holds until the next, or a reset.

        A command needs `ego.driver` to be `commands`. What `seconds` has beyond whole ticks is
        carried to the next call. `ego.collided` tells of a collision on any of the ticks.
        """
        command = self._command if command is None else self._accepted(command)
        ticks = 1 if seconds is None else self._ticks_for(seconds)
        self._command, earlier = command, len(self._simulation.collisions)
        for _ in range(ticks):
            self._past.append(self._simulation.step(command))
        now, collided = self._past[-1], len(self._simulation.collisions) > earlier
        if now.ego.collided != collided:
            ego = dataclasses.replace(now.ego, collided=collided)
            self._past[-1] = dataclasses.replace(now, ego=ego)
        return self.snapshot

    def read(self, name: str) -> dict[str, Any]:
        """A sensor's reading now, whatever its rate, as NumPy arrays and numbers by name."""
        if name not in self._sensors:
            raise InputError(f"There is no sensor '{name}'. {hint(name, self.sensors)}")
        sensor = self._sensors[name]
        return sensor.arrays(sensor.read(list(self._past)[-1 - sensor.span_ticks :]))

    def _accepted(self, command: Command) -> Command:
        command = checked(command)
        if self._settings.has_autopilot and not (self._settings.is_terrain and command.twist):
            raise InputError(
                "The autopilot is driving. Set ego.driver to commands to give your own."
            )
        return command

    def _ticks_for(self, seconds: float) -> int:
        """So that the time stays within half a tick of the sum of all that was asked for."""
        if not (isinstance(seconds, Real) and 0 <= seconds < math.inf):
            raise InputError(f"seconds: {seconds!r} is no duration. Give a number from 0 up.")
        owed = self._owed_ticks + float(seconds) * 1e9 / self._settings.clock.step_ns
        ticks = round(owed)
        self._owed_ticks = owed - ticks
        return ticks
