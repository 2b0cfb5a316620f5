"""Where the ego drives, and who else is there: a road map with its traffic, or open terrain."""

import logging
import math
from collections.abc import Iterator

import numpy as np

from awsim_py.arrays import Floats, Ints, Records
from awsim_py.errors import InputError
from awsim_py.physics.grip import Grip
from awsim_py.physics.probes import ANY_LABEL
from awsim_py.physics.settings import BodySettings
from awsim_py.randomness import random_stream
from awsim_py.scene.labels import Label
from awsim_py.scene.terrain import SHAPES, Terrain
from awsim_py.scene.world import World
from awsim_py.settings.root import Settings
from awsim_py.snapshot import ACTOR, ActorKind
from awsim_py.traffic.kinds import Envelope
from awsim_py.traffic.obstacles import Obstacle
from awsim_py.traffic.roads import Survey
from awsim_py.traffic.start import find_start
from awsim_py.traffic.traffic import DECISION_INTERVAL_S, Traffic
from awsim_py.vehicle.autopilot import Autopilot
from awsim_py.vehicle.command import Command
from awsim_py.vehicle.ego import Ego
from awsim_py.vehicle.settings import CART, VehicleSettings
from awsim_py.vehicle.wanderer import Wanderer

ASTRAY_M = 0.6
"""Beyond this from its path, others no longer trust the autopilot to be where it says it is."""

logger = logging.getLogger(__name__)


def _new_ego(
    settings: Settings, world: World, vehicle: VehicleSettings, keeps_to_road: bool
) -> Ego:
    grip = Grip(settings.physics, settings.terrain.friction)
    return Ego(world, vehicle, grip, settings.clock.step_ns / 1e9, keeps_to_road)


class OnRoads:
    def __init__(self, settings: Settings, world: World, ids: Iterator[int]) -> None:
        self._settings, survey = settings, Survey(world.network, world.surface)
        vehicle, is_guided = _choose_vehicle(settings, survey), settings.has_autopilot
        start = self._start = find_start(survey, settings.ego.start)
        guided = Envelope(vehicle.length, vehicle.width, 0.0, 0.0) if is_guided else None
        self.traffic = Traffic(survey, settings.traffic, settings.clock, settings.seed, guided, ids)
        self.ego = _new_ego(settings, world, vehicle, keeps_to_road=is_guided)
        self.ego.place(start.position, start.yaw, Command())
        self._autopilot = (
            Autopilot(self.ego, self.traffic, settings.clock.step_ns / 1e9) if is_guided else None
        )
        if is_guided and not self._enter_traffic():
            raise InputError(
                "ego.start: the autopilot has no room to set off there. Start elsewhere."
            )
        if is_guided and not start.is_in_lane:
            logger.warning(
                "ego.start is off its lane or against it. The autopilot makes straight for it."
            )
        self.bodies = settings.physics.bodies
        # Many lanes are tighter than a car can keep to, so the autopilot may brush their sides.
        solid = [
            Label.BUILDING,
            Label.OBSTACLE,
            *[Label.STRUCTURE] * (not world.settings.pointcloud),
        ]
        self.ego_labels = sum(1 << label for label in solid) if is_guided else ANY_LABEL

    def drive(self, tick: int, given: Command, _bodies: Records) -> Command:
        if not self._autopilot:
            return given
        if self._autopilot.at_dead_end and self.traffic.is_deciding(tick):
            self._restart(tick)
        is_overturned = self.ego.state.pose.rotation[2, 2] < 0.3
        if is_overturned and self.traffic.is_deciding(tick) and self._enter_traffic():
            logger.warning(
                "The ego overturned near x %.0f, y %.0f, so it is back at its start. Check the "
                "map's heights there.",
                *self.ego.state.pose.position[:2],
            )
            self.ego.place(self._start.position, self._start.yaw, Command())
        return self._autopilot.drive()

    def others(self, tick: int, bodies: Records) -> tuple[Records, Ints]:
        """The traffic's ACTOR rows and the lights' aspects. Call it once for each tick from 0."""
        traffic = self.traffic
        if traffic.is_deciding(tick):
            obstacles = [_obstacle(body) for body in bodies]
            if tick == 0:
                traffic.populate([self._ego_box(), *obstacles])
            if not (self._autopilot and self._autopilot.offset < ASTRAY_M):
                obstacles.append(self._ego_box())
            traffic.decide(tick, self.ego.state.pose.position, obstacles)
        return traffic.actors(tick), traffic.signals.mapped_aspects

    def _restart(self, tick: int) -> None:
        start, may_restart = self._start, self._settings.ego.at_dead_end == "restart"
        is_elsewhere = (
            math.dist(start.position, self.ego.state.pose.position) > self.ego.vehicle.length
        )
        if may_restart and is_elsewhere and self._enter_traffic():
            self.ego.place(start.position, start.yaw, Command())
            logger.warning(
                "At %.1f s the road ended, so the ego is back at its start. "
                "Set ego.at_dead_end to stop if it must never jump.",
                tick * self._settings.clock.step_ns / 1e9,
            )

    def _enter_traffic(self) -> bool:
        return self.traffic.place_ego(
            self._start.lane, self._start.station + self.ego.vehicle.centre_offset
        )

    def _ego_box(self) -> Obstacle:
        pose, vehicle = self.ego.state.pose, self.ego.vehicle
        centre = pose.position + pose.rotation[:, 0] * vehicle.centre_offset
        return Obstacle(
            centre, pose.yaw, vehicle.length, vehicle.width, self.ego.speed, is_ego=True
        )


def _obstacle(body: Records) -> Obstacle:
    """A body that has fallen over takes room for its height too."""
    size = body["size"][:2] if np.abs(body["rpy"][:2]).max() < 0.4 else [body["size"].max()] * 2
    return Obstacle(body["position"], body["rpy"][2], *size)


def _choose_vehicle(settings: Settings, survey: Survey) -> VehicleSettings:
    if settings.ego.vehicle or not settings.has_autopilot or survey.suits_cars:
        return settings.ego.vehicle or VehicleSettings()
    logger.warning(
        "The map is too tight for a car, so the ego is a cart. Set ego.vehicle to choose."
    )
    return CART


class OffRoad:
    ego_labels = ANY_LABEL

    def __init__(
        self, settings: Settings, world: World, terrain: Terrain, ego: Ego | None = None
    ) -> None:
        """`ego` is one to carry over from an earlier terrain."""
        start = settings.ego.start or (*terrain.start, 0.0)
        if isinstance(start, int) or max(map(abs, start[:2])) > terrain.half_m - 3:
            raise InputError(
                f"ego.start: on the terrain, give X,Y,YAW_DEG within ±{terrain.half_m - 3:g} m."
            )
        self.ego = ego or _new_ego(
            settings, world, settings.ego.vehicle or VehicleSettings(), False
        )
        self.ego.enter(world)
        plan = np.array(start[:2])
        self.ego.place(np.append(plan, terrain.height(plan)), math.radians(start[2]), Command())
        self.bodies = _loose_obstacles(terrain) | settings.physics.bodies
        self._clock, self._command = settings.clock, Command()
        rng = random_stream(settings.seed, "wanderer")
        self._wanderer = Wanderer(self.ego, terrain, rng) if settings.has_autopilot else None

    def drive(self, tick: int, given: Command, bodies: Records) -> Command:
        if given.twist:
            self._wanderer = None
        if self._wanderer and (tick - 1) % self._clock.ticks(DECISION_INTERVAL_S) == 0:
            loose = np.column_stack(
                [bodies["position"][:, :2], bodies["size"].max(axis=1, initial=0)]
            )
            self._command = self._wanderer.drive(tick * self._clock.step_ns / 1e9, loose)
        return self._command if self._wanderer else given

    def others(self, _tick: int, _bodies: Records) -> tuple[Records, Ints]:
        return np.zeros(0, ACTOR), np.zeros(0, np.uint8)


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
