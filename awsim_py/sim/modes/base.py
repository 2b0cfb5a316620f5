"""What a road map and the terrain have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Ints, Records
from awsim_py.core.errors import InputError
from awsim_py.core.geometry import Pose, rotation_from_rpy
from awsim_py.core.snapshot import ACTOR, Snapshot
from awsim_py.core.state import Stateful
from awsim_py.physics.grip import Grip
from awsim_py.physics.probes import ANY_LABEL
from awsim_py.physics.settings import BodySettings
from awsim_py.scenario import requests
from awsim_py.scenario.places import Locator
from awsim_py.scenario.placing import check_clear, exactly_at
from awsim_py.scenario.requests import Request
from awsim_py.scene.world import World
from awsim_py.settings.root import Settings
from awsim_py.traffic.network.roads import Survey
from awsim_py.traffic.network.start import Start
from awsim_py.traffic.settings import parse_aspect
from awsim_py.traffic.traffic import Traffic
from awsim_py.traffic.vehicles.obstacles import Obstacle
from awsim_py.vehicle.command import Command
from awsim_py.vehicle.ego import Ego
from awsim_py.vehicle.settings import VehicleSettings

_JUMP_M = 5.0
"""Further than the ego drives in a tick."""


class Goal(NamedTuple):
    place: Start
    is_reached: bool


def new_ego(settings: Settings, world: World, vehicle: VehicleSettings) -> Ego:
    grip = Grip(settings.physics, settings.terrain.friction)
    return Ego(world, vehicle, grip, settings.clock.step_ns / 1e9)


class Mode(Stateful, ABC):
    world: World
    ego: Ego
    locator: Locator
    bodies: dict[str, BodySettings]
    """The loose ones that are there from the start."""
    ego_labels = ANY_LABEL
    """The mask of the scenery that the ego's body meets."""
    survey: Survey | None = None

    @abstractmethod
    def use_autopilot(self, is_on: bool) -> None: ...

    @abstractmethod
    def autopilot(self, tick: int, bodies: Records) -> Command:
        """Call it once for each tick while it is on."""

    @abstractmethod
    def move_ego(self, to: Start) -> None: ...

    @abstractmethod
    def head_for(self, goal: Start) -> None:
        """The autopilot drives there and stays, once it is on."""

    @property
    @abstractmethod
    def goal(self) -> Goal | None:
        """The autopilot's."""

    @property
    def traffic(self) -> Traffic:
        raise InputError("The terrain has no traffic and no lights.")

    @property
    def aspects(self) -> Ints:
        """As `Snapshot.aspects`."""
        return np.zeros(0, np.uint8)

    def actors(self, tick: int) -> Records:
        """The traffic's ACTOR rows."""
        return np.zeros(0, ACTOR)

    def populate(self, obstacles: Iterable[Obstacle]) -> None:
        """Spread the first traffic, clear of the obstacles."""

    def step_signals(self, tick: int) -> None:
        """Call it on each tick, before `step_traffic`."""

    def step_traffic(self, tick: int, obstacles: Iterable[Obstacle]) -> None:
        """Call it on each tick from 0. `obstacles` is all but the ego that follows no rules."""

    def renumber(self, by: int) -> None:
        """Raise the traffic's ids."""

    def handle(self, request: Request, now: Snapshot) -> None:
        match request:
            case requests.SetNpcs():
                placed = now.actors[~np.isin(now.actors["id"], self.actors(now.tick)["id"])]
                self.traffic.set_npcs(request.npcs, now.ego.pose.position, list(placed["position"]))
            case requests.SetSignal(aspect=str(aspect)):
                self.traffic.signals.force(request.light, parse_aspect(aspect), "light")
            case requests.SetSignal():
                self.traffic.signals.release(request.light, "light")
            case requests.Remove(id=int(number)) if number in self.actors(now.tick)["id"]:
                self.traffic.remove(number)
            case requests.Move(actor=int(number)) if number in self.actors(now.tick)["id"]:
                if not request.exact:  # It must stay in the traffic if the place is refused.
                    self.locator.find(request.to, "to")
                self.traffic.remove(number)
            case requests.SetGoal():
                self.head_for(self.locator.find(request.goal, "goal"))
            case requests.MoveEgo(exact=requests.Tilt() as tilt):
                place = exactly_at(request.to)
                rotation = rotation_from_rpy(tilt.roll_rad, tilt.pitch_rad, place.yaw)
                self.set_ego_motion(Pose(place.position, rotation), request.speed, request.yaw_rate)
            case requests.MoveEgo():
                place = self.locator.find(request.to, "pose")
                box = self.ego_box(place)
                check_clear(box, now.actors, "pose")
                self.locator.check_room(box, self.ego.vehicle.body[1, 2], self.ego_labels, "pose")
                self.move_ego(place)
                if request.speed or request.yaw_rate:
                    self.ego.set_motion(self.ego.status.pose, request.speed, request.yaw_rate)

    def set_ego_motion(self, pose: Pose, speed: float, yaw_rate: float) -> None:
        """As `Ego.set_motion`. The autopilot finds its way again after a jump."""
        away = math.dist(pose.position, self.ego.status.pose.position)
        self.ego.set_motion(pose, speed, yaw_rate, placed=away > _JUMP_M)

    def ego_box(self, at: Start | None = None) -> Obstacle:
        """Where it is, or where it would be."""
        pose, vehicle = self.ego.status.pose, self.ego.vehicle
        position, yaw = (at.position, at.yaw) if at else (pose.position, pose.yaw)
        ahead = rotation_from_rpy(0, 0, yaw)[:, 0] if at else pose.rotation[:, 0]
        centre = position + ahead * vehicle.centre_offset
        return Obstacle(centre, yaw, vehicle.length, vehicle.width, self.ego.speed, is_ego=True)
