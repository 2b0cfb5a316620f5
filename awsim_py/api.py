"""The simulator for programs that want arrays and no ROS."""

import dataclasses
import math
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import awsim_py
from awsim_py.core.actors import ActorKind
from awsim_py.core.errors import InputError
from awsim_py.core.schema import hint, validate
from awsim_py.core.snapshot import Aspect, Snapshot
from awsim_py.core.state import State
from awsim_py.scenario import requests
from awsim_py.scenario.outcome import Collision
from awsim_py.settings.load import load_settings
from awsim_py.sim.amending import amended
from awsim_py.sim.loading import load_world
from awsim_py.sim.road_map import RoadMap
from awsim_py.sim.saved_states import StateFormat, damaged
from awsim_py.sim.simulation import Simulation
from awsim_py.vehicle.command import Command, checked
from awsim_py.vehicle.drivers import DRIVERS
from awsim_py.vehicle.settings import VehicleSettings

EGO = "ego"
_SAME_LEVEL_M = 10.0
"""What is moved no further than this stays on its own level."""


class Simulator:
    """Takes the keys of docs/settings.md: dotted ones in `settings`, and plain ones as keywords.

    Positions are in the map frame, in metres and radians. A call that raises InputError has
    changed nothing.
    """

    _command: Command | None

    def __init__(
        self,
        settings: Mapping[str, Any] | None = None,
        /,
        *,
        config: str | Path | None = None,
        **keys: Any,
    ) -> None:
        given = load_settings(Path(config) if config else None, as_options(settings, keys))
        simulation = Simulation(given, load_world(given))
        self._open: Simulation | None = simulation
        self._settings = resolved = simulation.settings
        self._takes_commands = DRIVERS[resolved.driver].takes_commands
        self._sensors = {
            name: resolved.build_sensor(name, simulation.world) for name in resolved.enabled_sensors
        }
        self._span_ticks = max((one.span_ticks for one in self._sensors.values()), default=0)
        simulation.source.keep(self._span_ticks)
        self._map = RoadMap(simulation.world.network, simulation.subsystems.mode.survey)
        self._format = StateFormat(resolved, simulation.world.network, awsim_py.__version__)
        self._begin()

    def __enter__(self) -> "Simulator":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of the world and the sensors. `snapshot`, `collisions` and `map` stay."""
        self._last_collisions = self.collisions
        self._open, self._sensors = None, {}

    def reset(self, seed: int | None = None) -> Snapshot:
        """Start again in the same world. The same seed and commands repeat the drive."""
        self._simulation.reset(validate(requests.Reset, {"seed": seed}).seed)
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
        return list(self._open.collisions if self._open else self._last_collisions)

    @property
    def map(self) -> RoadMap:
        """Its lanes, routes and signals."""
        return self._map

    @property
    def vehicle(self) -> VehicleSettings:
        """The ego's size and limits."""
        return self._settings.ego.vehicle or VehicleSettings()

    @property
    def signals(self) -> dict[int, Aspect]:
        """What each traffic light shows now, by its id."""
        aspects = self.snapshot.aspects.tolist()
        return {signal.id: Aspect(aspects[signal.index]) for signal in self._map.signals}

    def step(self, command: Command | None = None, seconds: float | None = None) -> Snapshot:
        """Advance one tick, or `seconds`. A command holds until the next, or a reset.

        A command needs `ego.driver` to be `commands`. What `seconds` has beyond whole ticks is
        carried to the next call. `ego.collided` tells of a collision on any of the ticks.
        """
        simulation = self._simulation
        command = self._command if command is None else self._accepted(command)
        ticks = 1 if seconds is None else self._ticks_for(seconds)
        self._command, earlier = command, len(simulation.collisions)
        for _ in range(ticks):
            simulation.advance(command)
        return self._show(collided=len(simulation.collisions) > earlier)

    def read(self, name: str) -> dict[str, Any]:
        """A sensor's reading now, whatever its rate, as NumPy arrays and numbers by name."""
        source = self._simulation.source
        if not isinstance(name, str) or name not in self._sensors:
            raise InputError(f"There is no sensor '{name}'. {hint(str(name), self.sensors)}")
        sensor = self._sensors[name]
        return sensor.arrays(sensor.measure(source.past(sensor.span_ticks)))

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

    def spawn(
        self,
        kind: str | ActorKind,
        x: float,
        y: float,
        yaw: float = 0.0,
        speed: float = 0.0,
        *,
        z: float | None = None,
        size: Sequence[float] | None = None,
        name: str | None = None,
    ) -> int:
        """Put an actor's centre on the ground there. It keeps its speed and heading.

        `z` only chooses between roads that pass over one another. Returns the actor's id.
        """
        ids = self._simulation.subsystems.ids
        if name in (EGO, *ids.named):
            raise InputError(f"name: '{name}' is taken. Choose another, or remove that actor.")
        kind = kind.name.lower() if isinstance(kind, ActorKind) else kind
        values = {"kind": kind, "speed": speed, "size": size, "name": name, "stays": True}
        self._ask(requests.Spawn, at=_place(x, y, yaw, z), **values)
        return ids.last

    def move(
        self,
        actor: int | str,
        x: float | None = None,
        y: float | None = None,
        yaw: float | None = None,
        speed: float | None = None,
        *,
        z: float | None = None,
    ) -> None:
        """Put any actor elsewhere, by its id or name, or the ego's `base_link` with `"ego"`.

        Whatever is left out stays as it is.
        """
        position, now_yaw, now_speed = self._motion_of(actor)
        x, y = position[0] if x is None else x, position[1] if y is None else y
        place = _place(x, y, now_yaw if yaw is None else yaw, z)
        if z is None and math.dist((place["x"], place["y"]), position[:2]) < _SAME_LEVEL_M:
            place["z"] = position[2]
        values = {"to": place, "speed": now_speed if speed is None else speed}
        if actor == EGO:
            self._ask(requests.MoveEgo, **values)
        else:
            self._ask(requests.Move, actor=self._id_of(actor), **values)

    def remove(self, actor: int | str) -> None:
        """Any actor, by its id or name. The traffic replaces its own vehicles, out of sight."""
        self._ask(requests.Remove, id=self._id_of(actor))

    def set_signal(self, signal: int, aspect: str | Aspect | None) -> None:
        """The light with this id shows `aspect` from now on or, with None, follows its plan."""
        if isinstance(aspect, Aspect):
            aspect = "+".join(name for name, part in Aspect.__members__.items() if part in aspect)
        self._ask(requests.SetSignal, light=signal, aspect=aspect)

    def set_weather(
        self,
        weather: str | Mapping[str, float] | None = None,
        time_of_day: float | str | None = None,
    ) -> None:
        """Each takes what the setting of that name does. One that is left out stays as it is."""
        self._ask(requests.SetWeather, weather=weather, time_of_day=time_of_day)

    def save(self) -> bytes:
        """All that decides how the run goes on, and what its sensors read."""
        return self._format.write(self._state())

    def restore(self, state: bytes) -> Snapshot:
        """Go to a state from `save`, of any simulator with this version, map and settings."""
        before, wanted = self._state(), self._format.read(state)
        try:
            self._restore(wanted)
        except Exception as error:  # Only one whose checksum was forged gets this far.
            self._restore(before)
            raise damaged() from error
        return self.snapshot

    @property
    def _simulation(self) -> Simulation:
        if not self._open:
            raise InputError("This Simulator has been closed. Make another.")
        return self._open

    def _begin(self) -> None:
        self._snapshot, self._owed_ticks = self._simulation.snapshot, 0.0
        self._command = None

    def _show(self, collided: bool) -> Snapshot:
        now = self._simulation.snapshot
        if now.ego.collided != collided:
            now = dataclasses.replace(now, ego=dataclasses.replace(now.ego, collided=collided))
        self._snapshot = now
        return now

    def _state(self) -> State:
        past = self._simulation.source.past(self._span_ticks)
        return {
            "simulation": self._simulation.state(),
            "past": [snapshot.to_bytes() for snapshot in past],
            "command": self._command,
            "owed_ticks": self._owed_ticks,
            "collided": self.snapshot.ego.collided,
        }

    def _restore(self, state: State) -> None:
        self._simulation.restore(state["simulation"])
        for data in state["past"]:
            self._simulation.source.publish(Snapshot.from_bytes(data))
        self._command, self._owed_ticks = state["command"], state["owed_ticks"]
        self._show(state["collided"])

    def _ask(self, request: type[requests.Request], /, **values: Any) -> None:
        simulation = self._simulation
        try:
            simulation.handle(validate(request, values))
        except InputError as error:
            raise InputError(_in_our_words(str(error))) from None
        for snapshot in amended(simulation.source.past(self._span_ticks), simulation.snapshot):
            simulation.source.publish(snapshot)
        self._show(self.snapshot.ego.collided)

    def _id_of(self, actor: int | str) -> int:
        named = self._simulation.subsystems.ids.named
        number = named.get(actor) if isinstance(actor, str) else actor
        is_id = isinstance(number, int | np.integer) and not isinstance(number, bool)
        if number is None or not is_id or number not in self.snapshot.actors["id"].tolist():
            raise InputError(
                f"There is no actor {actor!r}. Give an id from snapshot.actors, or a name that "
                "spawn was given."
            )
        return int(number)

    def _motion_of(self, actor: int | str) -> tuple[list[float], float, float]:
        """Its position, yaw and speed."""
        actors, ego = self.snapshot.actors, self.snapshot.ego
        if isinstance(actor, str) and actor == EGO:
            return ego.pose.position.tolist(), ego.pose.yaw, float(ego.velocity[0])
        (row,) = actors[actors["id"] == self._id_of(actor)]
        return row["position"].tolist(), float(row["rpy"][2]), float(row["speed"])

    def _accepted(self, command: Command) -> Command:
        command = checked(command)
        driver = self._settings.driver
        takes_over = driver == "autopilot" and self._settings.is_terrain and command.twist
        if not (self._takes_commands or takes_over):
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


def as_options(settings: Mapping[str, Any] | None, keys: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(settings, Mapping | None):
        raise InputError(
            f"{settings!r} is no dictionary of settings. Give a file as config=, or a map as map=."
        )
    return {**(settings or {}), **keys}


def _place(x: float, y: float, yaw: float, z: float | None) -> dict[str, Any]:
    for name, value in (("x", x), ("y", y), ("yaw", yaw)):
        if not (isinstance(value, Real) and math.isfinite(value)):
            raise InputError(f"{name}: {value!r} is not accepted: it should be a finite number.")
    return {"x": float(x), "y": float(y), "z": z, "yaw_deg": math.degrees(yaw)}


def _in_our_words(message: str) -> str:
    """A request's keys as the arguments are called here."""
    message = re.sub(r"^(at|to|pose):", "x, y:", re.sub(r"^(at|to)\.", "", message))
    return re.sub(r"^light:", "signal:", message)
