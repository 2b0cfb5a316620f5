"""The environment: follow a route through traffic."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces
from pydantic import Field

from awsim_py.api import EGO, Simulator, as_options
from awsim_py.core.errors import InputError
from awsim_py.core.quiet import errors_only
from awsim_py.core.schema import Frozen, hint, validate
from awsim_py.core.snapshot import Gear
from awsim_py.gym.birds_eye import CHANNELS, BirdsEye
from awsim_py.gym.course import Course, Situation
from awsim_py.gym.readings import MOST_POINTS, Readings
from awsim_py.gym.rules import Ending, Reward, default_ending, default_reward
from awsim_py.gym.state_vector import SCALES, on_level, state_vector
from awsim_py.settings.load import load_settings
from awsim_py.settings.root import Settings
from awsim_py.sim.road_map import Route
from awsim_py.vehicle.command import Command
from awsim_py.vehicle.drivers import DRIVERS
from awsim_py.vehicle.settings import CART

MOST_ACCELERATION = 4.0
"""m/s², for an action of ±1."""
TICK_S = 0.05
_BUILT_IN = ("state", "birds_eye")
_PICTURE = 512, 80.0
"""The pixels and the metres of a side of `rgb_array`."""
_SHORT_ROUTE_M, _TRIES = 30.0, 8
_ROOM_M = 12.0
"""Is cleared around a start that is given."""


class _Arguments(Frozen):
    step_s: float = Field(ge=0.001, le=10)
    route_m: float = Field(ge=10, le=1e5)
    birds_eye_pixels: int = Field(ge=8, le=2048)
    birds_eye_m: float = Field(ge=5, le=500)
    points: dict[str, Annotated[int, Field(ge=1, le=10**7)]]
    render_mode: Literal["rgb_array"] | None


class _ResetOptions(Frozen):
    start: tuple[float, float, float] | None = None
    goal: Annotated[tuple[float, ...], Field(min_length=2, max_length=3)] | None = None


class DriveEnv(gymnasium.Env[Any, Any]):
    """See docs/gymnasium.md. `settings`, `config` and `keys` are as for `Simulator`."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012 - as in the base
    situation: Situation

    def __init__(
        self,
        *,
        npcs: int | None = None,
        observation: str | Sequence[str] = "state",
        reward: Reward = default_reward,
        ending: Ending = default_ending,
        step_s: float = 0.1,
        route_m: float = 250.0,
        birds_eye_pixels: int = 96,
        birds_eye_m: float = 48.0,
        points: Mapping[str, int] | None = None,
        render_mode: str | None = None,
        settings: Mapping[str, Any] | None = None,
        config: str | Path | None = None,
        **keys: Any,
    ) -> None:
        values = {"step_s": step_s, "route_m": route_m, "points": points or {}}
        values |= {"birds_eye_pixels": birds_eye_pixels, "birds_eye_m": birds_eye_m}
        self._given = validate(_Arguments, values | {"render_mode": render_mode})
        if not (callable(reward) and callable(ending)):
            raise InputError("reward and ending should be functions. See docs/gymnasium.md.")
        self._reward, self._ending, self.render_mode = reward, ending, self._given.render_mode
        self.metadata = self.metadata | {"render_fps": 1 / self._given.step_s}

        options = as_options(settings, keys) | ({} if npcs is None else {"traffic.npcs": npcs})
        wanted = load_settings(Path(config) if config else None, options, without=["all"])
        names = _observed(observation, wanted)
        _check_known("points", self._given.points, list(wanted.sensors))
        options |= _fitted(wanted, names, self._given.step_s)
        self.simulator = Simulator(options, config=config)
        if not (wanted.ego.vehicle or self.simulator.map.suits_cars):
            self.simulator = Simulator(options | {"ego.vehicle": CART.model_dump()}, config=config)

        self._observers = {name: self._observer(name, wanted) for name in names}
        parts = {name: space for name, (space, _) in self._observers.items()}
        self._only = observation if isinstance(observation, str) else None
        self.observation_space = parts[self._only] if self._only else spaces.Dict(parts)
        self.action_space = spaces.Box(-1, 1, (2,), np.float32)
        self._found_course: Course | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """`options` may have a `start` as (x, y, yaw), and a `goal` as (x, y) or (x, y, yaw)."""
        wanted = validate(_ResetOptions, options or {}, prefix="options.")
        super().reset(seed=seed)
        self._found_course, simulator = None, self.simulator
        for _ in range(_TRIES):  # A start that is drawn may be just before the end of the map.
            with errors_only("traffic"):  # A small map would be said to be full at each reset.
                simulator.reset(int(self.np_random.integers(2**63)))
            route = self._route(wanted)
            if (
                wanted.start
                or wanted.goal
                or route.length > min(_SHORT_ROUTE_M, self._given.route_m / 2)
            ):
                break
        self._found_course = Course(simulator.map, route, simulator.vehicle)
        self.situation = self._course.follow(simulator.snapshot, 0.0)
        return self._observe(), self._info(None)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        course, (steering, pedal) = self._course, _checked(action)
        angle = steering * self.simulator.vehicle.max_steer_angle_rad
        command = Command(angle, pedal * MOST_ACCELERATION, Gear.DRIVE)
        before = self.simulator.snapshot.time_ns
        with errors_only("sim.collisions"):  # The ending tells of them.
            snapshot = self.simulator.step(command, self._given.step_s)
        self.situation = now = course.follow(snapshot, (snapshot.time_ns - before) / 1e9)
        ending = self._ending(now) or None
        reward = float(self._reward(now, ending))
        return self._observe(), reward, ending is not None, False, self._info(ending)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        course = self._course
        return self._picture.picture(self.situation, course)

    def close(self) -> None:
        self.simulator.close()

    @property
    def _course(self) -> Course:
        if self._found_course is None:
            raise gymnasium.error.ResetNeeded("Call reset() first.")
        return self._found_course

    @cached_property
    def _picture(self) -> BirdsEye:
        return BirdsEye(self.simulator.map, self.simulator.vehicle, *_PICTURE)

    def _observer(
        self, name: str, settings: Settings
    ) -> tuple[spaces.Space[Any], Callable[[], Any]]:
        simulator, given = self.simulator, self._given
        if name == "state":
            space = spaces.Box(-1, 1, SCALES.shape, np.float32)
            return space, lambda: state_vector(self.situation, self._course, simulator.vehicle)
        if name == "birds_eye":
            pixels = given.birds_eye_pixels
            view = BirdsEye(simulator.map, simulator.vehicle, pixels, given.birds_eye_m)
            raster = spaces.Box(0, 255, (pixels, pixels, len(CHANNELS)), np.uint8)
            return raster, lambda: view.channels(self.situation, self._course)
        points = given.points.get(name) or MOST_POINTS.get(settings.sensors[name].kind)
        readings = Readings(name, simulator.read(name), points)
        return readings.space, lambda: readings.observation(simulator.read(name))

    def _observe(self) -> Any:
        parts = {name: observe() for name, (_, observe) in self._observers.items()}
        return parts[self._only] if self._only else parts

    def _info(self, ending: str | None) -> dict[str, Any]:
        now = self.situation
        return {
            "ending": str(ending or ""),
            "progress_m": now.progress,
            "route_m": now.route.length,
            "ran_red_light": now.ran_red_light,
        }

    def _route(self, wanted: _ResetOptions) -> Route:
        simulator = self.simulator
        if wanted.start:
            self._start_at(*wanted.start)
        pose = simulator.snapshot.ego.pose
        x, y, z = pose.position.tolist()
        here = simulator.map.nearest_lane(x, y, pose.yaw, z)
        if wanted.goal:
            return simulator.map.route(here, wanted.goal)
        return simulator.map.random_route(here, self._given.route_m, self.np_random)

    def _start_at(self, x: float, y: float, yaw: float) -> None:
        simulator = self.simulator
        height = simulator.map.nearest_lane(x, y, yaw).lane.centre[:, 2].mean()
        for actor in on_level(simulator.snapshot.actors, np.array([x, y, height]), _ROOM_M):
            simulator.remove(actor["id"])
        simulator.move(EGO, x, y, yaw, 0.0)


def _observed(observation: str | Sequence[str], settings: Settings) -> list[str]:
    is_list = isinstance(observation, list | tuple) and observation
    names = [str(name) for name in (observation if is_list else [observation])]
    _check_known("observation", names, [*_BUILT_IN, *settings.sensors])
    return names


def _check_known(key: str, names: Iterable[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{key}: there is no '{name}'. {hint(name, known)}")


def _fitted(wanted: Settings, observed: list[str], step_s: float) -> dict[str, Any]:
    """The settings that the environment needs, where the user has left them open."""
    if wanted.is_terrain:
        raise InputError("map: the terrain has no lanes for a route to follow. Give a road map.")
    if not DRIVERS[driver := wanted.ego.driver or "commands"].takes_commands:
        raise InputError(f"ego.driver: '{driver}' would not heed the actions. Leave it unset.")
    options: dict[str, Any] = {"ego.driver": driver}
    if wanted.ego.start is None and not wanted.scenario:
        options["ego.start"] = "random"
    tick_s = wanted.clock.fixed_timestep
    if "fixed_timestep" not in wanted.clock.model_fields_set:
        tick_s = options["clock.fixed_timestep"] = step_s / math.ceil(step_s / TICK_S - 1e-9)
    for name, sensor in wanted.sensors.items():
        options[f"sensors.{name}.enabled"] = name in observed
        options[f"sensors.{name}.output_hz"] = min(sensor.output_hz, 1 / tick_s)
    return options


def _checked(action: Any) -> list[float]:
    try:
        values = np.asarray(action, float).reshape(2).tolist()
    except (TypeError, ValueError):
        values = [math.nan]
    if any(map(math.isnan, values)):
        raise InputError(f"action: {action!r} should be two numbers, the steering and the pedal.")
    return [min(max(value, -1.0), 1.0) for value in values]
