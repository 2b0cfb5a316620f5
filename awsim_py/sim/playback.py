"""The entities of a scenario file within a simulation, and the ego's part among them."""

import math
import struct
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from awsim_py.core.arrays import Records
from awsim_py.core.errors import InputError
from awsim_py.core.geometry import Pose, rotation_from_rpy
from awsim_py.core.snapshot import ACTOR, Aspect, Gear, Lamps
from awsim_py.core.state import Stateful
from awsim_py.scenario.runtime.entities import Entity, Placement
from awsim_py.scenario.runtime.moving import own_spot, set_pose
from awsim_py.scenario.runtime.values import Environment
from awsim_py.scenario.runtime.verdict import FileEvaluator
from awsim_py.scenario.scripted_actors import as_obstacles
from awsim_py.sim.conditions import Conditions
from awsim_py.sim.modes.roads import RoadMode
from awsim_py.traffic.network.start import Start, start_at
from awsim_py.traffic.vehicles.obstacles import Obstacle
from awsim_py.vehicle.command import Command

_AT_GOAL_M, _STANDING = 2.0, 0.01
_THINNEST_M = 0.02
_NOBODY = np.zeros(0, ACTOR)
_ROW = struct.Struct("<q 13d 2f 2h i")
"""ACTOR's layout. NumPy takes several times as long to fill one row."""


def pose_of(entity: Entity) -> Pose:
    rotation = rotation_from_rpy(entity.roll, entity.pitch, entity.heading)
    return Pose(np.array([entity.x, entity.y, entity.z]), rotation)


class Playback(Stateful):
    """Sensors and the traffic see the entities, but nothing is ever pushed by one."""

    STATE = ("numbers", "_environment", "_aspects", "_placements", "_goals")

    def __init__(
        self,
        evaluator: FileEvaluator,
        mode: RoadMode,
        conditions: Conditions,
        ids: Iterator[int],
        has_autopilot: bool,
    ) -> None:
        self._evaluator, self.player = evaluator, evaluator.runner
        self._mode, self._conditions, self._has_autopilot = mode, conditions, has_autopilot
        names = (name for name in self.player.entities if name != self.player.script.ego)
        self.numbers = dict(zip(names, ids, strict=False))
        """The actor id of each entity but the ego."""
        self._environment, self._aspects = Environment(), b""
        self._goals: list[Placement] = []
        ego = self.player.ego
        self._placements = ego.placements if ego else 0
        if ego and ego.is_present:
            self._set_ego_off(ego)
        self.act()

    @property
    def carries_ego(self) -> bool:
        """The scenario moves it on this tick, and no driver."""
        ego = self.player.ego
        return not (ego and ego.is_driven) or ego.path_motion is not None

    def act(self) -> None:
        """Pass on to the simulation what the storyboard has changed since the last tick."""
        player, ego = self.player, self.player.ego
        if player.environment != self._environment:
            self._show_environment(player.environment)
        if (aspects := player.signals.aspects.tobytes()) != self._aspects:
            self._aspects, lights = aspects, self._mode.world.network.traffic_lights
            for light, aspect in zip(lights, aspects, strict=False):
                self._mode.traffic.signals.force(light.id, Aspect(aspect), "scenario.file")
        if not (ego and ego.is_driven and ego.is_present):
            return
        if ego.placements != self._placements and not ego.path_motion:
            self._placements = ego.placements
            self._mode.move_ego(self._start_at(ego))
            self._mode.ego.set_motion(self._mode.ego.status.pose, ego.speed)
        try:
            self._instruct_driver(ego)
        except InputError as error:
            if not player.tick:
                raise InputError(f"{player.script.files[0]}: {error}") from None
            player.refusals.append(f"At {player.time_s:.2f} s, {error}")

    def step(self) -> bool:
        """Move the entities through one tick. Returns whether the ego's was among them."""
        carries_ego = self.carries_ego
        self.player.move()
        return carries_ego

    def limited(self, command: Command) -> Command:
        """To the performance that the file gives the ego."""
        limits = self.player.entities[self.player.script.ego].body.limits
        most = limits.acceleration if abs(self._mode.ego.speed) < limits.speed else 0.0
        pedal = min(max(command.acceleration, -limits.deceleration), most)
        return command if pedal == command.acceleration else replace(command, acceleration=pedal)

    def carry_ego(self) -> None:
        """Put it where its entity is."""
        entity, ego = self.player.ego, self._mode.ego
        if not (entity and entity.is_present):
            return
        self._mode.leave_traffic()
        speed = 0.0 if self.player.is_waiting else entity.speed
        has_jumped, self._placements = entity.placements != self._placements, entity.placements
        ego.set_motion(pose_of(entity), speed, entity.yaw_rate, entity.acceleration, has_jumped)
        bend = entity.yaw_rate / speed if abs(speed) > _STANDING else 0.0
        ego.status = replace(
            ego.status,
            steering_angle=math.atan(bend * ego.vehicle.wheel_base),
            gear=Gear.REVERSE if speed < 0 else Gear.DRIVE,
            lamps=Lamps(_lamps(entity) & ~Lamps.BRAKE | Lamps.BRAKE * (entity.acceleration < -0.5)),
            collided=False,
        )

    def follow_ego(self) -> None:
        """Bring its entity to where its driver has taken it."""
        player, status = self.player, self._mode.ego.status
        entity = player.entities[player.script.ego]
        (x, y, z), turn = status.pose.position.tolist(), status.pose.rotation.tolist()
        metres, heading = math.hypot(x - entity.x, y - entity.y), entity.heading
        angles = math.atan2(turn[1][0], turn[0][0]), -math.asin(turn[2][0]), math.asin(turn[2][1])
        set_pose(entity, x, y, z, *angles)
        speed, entity.lamps = float(status.velocity[0]), int(status.lamps)
        entity.speed = speed if abs(speed) > _STANDING else 0.0
        if player.has_begun:
            player.note_motion(entity, min(metres, abs(entity.speed) * player.dt * 2), heading)
            entity.acceleration = float(status.acceleration[0])

    def rows(self, for_traffic: bool = False, after: Records = _NOBODY) -> Records:
        """The ACTOR rows `after`, then those of the entities that sensors or the traffic see."""
        player, rows = self.player, bytearray(after.tobytes())
        for name, number in self.numbers.items():
            entity = player.entities[name]
            heeded = entity.shows_to_traffic and player.is_in_way(entity) if for_traffic else True
            if entity.is_present and heeded and (for_traffic or entity.shows_to_sensors):
                rows += _row(number, entity, not player.is_waiting)
        return np.frombuffer(rows, ACTOR)

    def obstacles(self) -> Iterator[Obstacle]:
        yield from as_obstacles(self.rows(for_traffic=True))

    def renumber(self, by: int) -> None:
        self.numbers = {name: number + by for name, number in self.numbers.items()}

    def _set_ego_off(self, entity: Entity) -> None:
        """One that has a driver and is waited for starts at rest."""
        if not entity.is_driven:
            self.carry_ego()
            return
        if self._has_autopilot and min(entity.speed, entity.wanted_speed or 0.0) < 0:
            raise InputError(
                f"{self.player.script.files[0]}: the ego reverses, which the autopilot cannot. "
                "Use --ego scenario, or a driver of your own."
            )
        if entity.speed and not self.player.is_waiting:
            self._mode.ego.set_motion(self._mode.ego.status.pose, entity.speed)
        self.follow_ego()
        entity.last_speed = entity.speed

    def _instruct_driver(self, ego: Entity) -> None:
        """TIER IV's ego keeps to the limits and waits at its goal. Others have the file's speed."""
        player, mode, is_tier4 = self.player, self._mode, self.player.script.is_tier4
        if ego.goals and mode.traffic.is_deciding(player.tick):
            self._tick_off_goals(ego)
        if ego.goals != self._goals:
            self._goals = list(ego.goals)
            self._evaluator.goal = self._start_at(ego.goals[-1]) if ego.goals else None
            if self._has_autopilot and ego.goals:
                mode.head_for(self._start_at(ego.goals[0]))
            elif self._has_autopilot:
                mode.traffic.navigate(None)
        wanted = math.inf if is_tier4 or ego.wanted_speed is None else ego.wanted_speed
        most = min(ego.body.limits.speed, ego.behaviour.limits.speed if ego.behaviour else math.inf)
        mode.cruise = min(wanted, most) if ego.goals or not is_tier4 else 0.0
        mode.ignores_limits = math.isfinite(wanted)
        mode.stops_at_goal = is_tier4 and len(ego.goals) == 1

    def _tick_off_goals(self, ego: Entity) -> None:
        player, goal = self.player, ego.goals[0]
        if len(ego.goals) > 1 or (self._has_autopilot and not player.script.is_tier4):
            if own_spot(player, ego).key.road == player.located(goal).key.road:
                del ego.goals[0]
        elif not ego.speed and math.hypot(goal.x - ego.x, goal.y - ego.y) < _AT_GOAL_M:
            ego.goals, ego.arrived_s = [], player.time_s

    def _start_at(self, place: Entity | Placement) -> Start:
        has_heading = isinstance(place, Entity) or place.has_heading or place.spot
        heading, graph = place.heading if has_heading else None, self._mode.survey.graph
        return start_at(graph, place.x, place.y, heading, "the ego's place", place.z)

    def _show_environment(self, now: Environment) -> None:
        self._environment, changes = now, {}
        bounds = {
            "hour": (0, 24), "fog_visibility_m": (5, math.inf), "rain_mm_h": (0, 200),
            "snow_mm_h": (0, 20),
        }  # fmt: skip
        for name, (least, most) in bounds.items():
            if (value := getattr(now, name)) is not None:
                changes[name] = min(max(value, least), most)
        self._conditions.weather = self._conditions.weather._replace(**changes)
        if now.friction is not None:
            self._mode.ego.grip_scale = max(now.friction, 0.01)


def _lamps(entity: Entity) -> int:
    is_braking = entity.acceleration * entity.speed < -0.1 or abs(entity.speed) < 0.1
    return (entity.lamps | int(Lamps.BRAKE) * is_braking) * (entity.body.type == "vehicle")


def _row(number: int, entity: Entity, is_going: bool) -> bytes:
    """A box that the file centres on the ground stands on it."""
    box, cos, sin = entity.box, math.cos(entity.heading), math.sin(entity.heading)
    rise = max(box.z - box.height / 2, 0.0) - box.x * math.sin(entity.pitch)
    position = (
        entity.x + box.x * cos - box.y * sin,
        entity.y + box.x * sin + box.y * cos,
        entity.z + rise,
    )
    size = max(box.length, _THINNEST_M), max(box.width, _THINNEST_M), max(box.height, _THINNEST_M)
    speed = entity.speed * is_going
    return _ROW.pack(
        number,
        *position,
        *(entity.roll, entity.pitch, math.remainder(entity.heading, math.tau)),
        *size,
        speed * math.cos(entity.slip),
        entity.acceleration,
        entity.yaw_rate,
        entity.travelled,
        *(speed * math.sin(entity.slip) + entity.yaw_rate * box.x, 0.0),
        entity.body.kind,
        0,
        _lamps(entity),
    )
