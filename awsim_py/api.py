"""The simulator for programs that want arrays and no ROS."""

import dataclasses
import math
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from awsim_py.core.errors import InputError
from awsim_py.core.schema import hint
from awsim_py.core.snapshot import Snapshot
from awsim_py.settings.load import load_settings
from awsim_py.sim.collisions import Collision
from awsim_py.sim.loading import load_world
from awsim_py.sim.simulation import Simulation
from awsim_py.vehicle.command import Command, checked
from awsim_py.vehicle.drivers import DRIVERS


class Simulator:
    """Takes the keys of docs/settings.md: dotted ones in `settings`, and plain ones as keywords."""

    _command: Command | None

    def __init__(
        self,
        settings: Mapping[str, Any] | None = None,
        /,
        *,
        config: str | Path | None = None,
        **keys: Any,
    ) -> None:
        given = load_settings(Path(config) if config else None, {**(settings or {}), **keys})
        self._simulation = simulation = Simulation(given, load_world(given))
        self._settings = resolved = simulation.settings
        self._sensors = {
            name: resolved.build_sensor(name, simulation.world) for name in resolved.enabled_sensors
        }
        simulation.source.keep(max((one.span_ticks for one in self._sensors.values()), default=0))
        self._begin()

    def reset(self, seed: int | None = None) -> Snapshot:
        """Start again in the same world. The same seed and commands repeat the drive."""
        self._simulation.reset(seed)
        self._begin()
        return self.snapshot

    @property
    def snapshot(self) -> Snapshot:
        """The true state: `time_ns`, `ego`, `actors` and `aspects`."""
        return self._snapshot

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
            self._simulation.step(command)
        now, collided = self._simulation.snapshot, len(self._simulation.collisions) > earlier
        if now.ego.collided != collided:
            now = dataclasses.replace(now, ego=dataclasses.replace(now.ego, collided=collided))
        self._snapshot = now
        return now

    def read(self, name: str) -> dict[str, Any]:
        """A sensor's reading now, whatever its rate, as NumPy arrays and numbers by name."""
        if name not in self._sensors:
            raise InputError(f"There is no sensor '{name}'. {hint(name, self.sensors)}")
        sensor = self._sensors[name]
        past = self._simulation.source.past(sensor.span_ticks)
        return sensor.arrays(sensor.measure(past))

    def cast_rays(self, origins: ArrayLike, directions: ArrayLike) -> dict[str, Any]:
        """(n, 3) rays in the map frame, against the world and every actor but the ego.

        Gives each one's `distance`, which is infinity for a miss, `instance_id` and `class_id`.
        """
        hits = self._simulation.world.cast_rays(origins, directions, self.snapshot.actors)
        return {
            "distance": hits.distances,
            "instance_id": hits.instance_ids,
            "class_id": hits.labels,
        }

    def _begin(self) -> None:
        self._snapshot, self._owed_ticks = self._simulation.snapshot, 0.0
        self._command = None

    def _accepted(self, command: Command) -> Command:
        command = checked(command)
        driver = self._settings.driver
        takes_over = driver == "autopilot" and self._settings.is_terrain and command.twist
        if not (DRIVERS[driver].takes_commands or takes_over):
            raise InputError(
                f"The {driver} is driving. Set ego.driver to commands to give your own."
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
