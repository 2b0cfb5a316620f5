"""The open terrain, with its loose obstacles and its wandering autopilot."""

import math

import numpy as np

from awsim_py.core.actors import ActorKind
from awsim_py.core.arrays import Floats, Records
from awsim_py.core.errors import InputError
from awsim_py.core.randomness import random_stream
from awsim_py.physics.settings import BodySettings
from awsim_py.scenario.place_settings import Place
from awsim_py.scenario.places import Locator
from awsim_py.scene.terrain import SHAPES, Terrain
from awsim_py.scene.world import World
from awsim_py.settings.root import Settings
from awsim_py.sim.modes.base import Goal, Mode, new_ego
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.network.start import Start
from awsim_py.traffic.traffic import DECISION_INTERVAL_S
from awsim_py.vehicle.command import Command
from awsim_py.vehicle.ego import Ego
from awsim_py.vehicle.settings import VehicleSettings
from awsim_py.vehicle.wanderer import Wanderer


class TerrainMode(Mode):
    STATE = ("ego", "_command", "_wanderer")

    def __init__(self, settings: Settings, world: World, ego: Ego | None = None) -> None:
        """`ego` is one to carry over from an earlier terrain."""
        terrain = world.terrain
        assert terrain
        self.world, self.locator = world, Locator(world, None)
        self.ego = ego or new_ego(settings, world, settings.ego.vehicle or VehicleSettings())
        self.ego.enter(world)
        self.move_ego(self._start(settings, terrain))
        self.bodies = _loose_obstacles(terrain) | settings.physics.bodies
        self._clock, self._command = settings.clock, Command()
        self._wanderer = Wanderer(self.ego, terrain, random_stream(settings.seed, "wanderer"))

    def use_autopilot(self, is_on: bool) -> None:
        self._command = Command()
        if is_on:
            self._wanderer.leave_goal()

    def autopilot(self, tick: int, bodies: Records) -> Command:
        if (tick - 1) % self._clock.ticks(DECISION_INTERVAL_S) == 0:
            loose = np.column_stack(
                [bodies["position"][:, :2], bodies["size"].max(axis=1, initial=0)]
            )
            self._command = self._wanderer.drive(tick * self._clock.step_ns / 1e9, loose)
        return self._command

    def move_ego(self, to: Start) -> None:
        self.ego.place(to.position, to.yaw, Command())

    def head_for(self, goal: Start) -> None:
        self._wanderer.destination = goal.position[:2]

    @property
    def goal(self) -> Goal | None:
        if (plan := self._wanderer.destination) is None:
            return None
        place = Start(np.append(plan, self.world.standing_height(plan)), 0.0, NONE, 0.0, False)
        return Goal(place, self._wanderer.has_arrived())

    def _start(self, settings: Settings, terrain: Terrain) -> Start:
        if settings.scenario_start:
            return self.locator.find(settings.scenario_start, "scenario.start")
        start = settings.ego.start or (*terrain.start, 0.0)
        if isinstance(start, int | str):
            raise InputError("ego.start: the terrain has no lanelets. Give X,Y,YAW_DEG.")
        place = Place.model_construct(x=start[0], y=start[1], yaw_deg=start[2])
        return self.locator.find(place, "ego.start")


def _loose_obstacles(terrain: Terrain) -> dict[str, BodySettings]:
    settings, rng, bodies = terrain.settings, random_stream(terrain.seed, "terrain/loose"), {}
    for number, (x, y, radius) in enumerate(terrain.obstacles[1].tolist(), 1):
        kind, heading = SHAPES[rng.integers(len(SHAPES))], rng.uniform(0, 2 * np.pi)
        velocity: Floats = rng.uniform(0, settings.top_speed) * np.array(
            [np.cos(heading), np.sin(heading), 0]
        )
        bodies[f"obstacle {number}"] = BodySettings.model_validate(
            {
                "shape": kind.name.lower(),
                "position": (x, y),
                "size": [radius * (2**0.5 if kind == ActorKind.BOX else 2)] * 3,
                "yaw_deg": math.degrees(heading),
                "velocity": velocity.tolist(),
                "friction": settings.friction,
                "restitution": settings.restitution,
            }
        )
    return bodies
