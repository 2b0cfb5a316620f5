"""The simulation: a map and settings in, one `Snapshot` per tick out. It knows nothing of ROS."""

import logging
import math

from awsim_py.errors import InputError
from awsim_py.maps.reader import load_map
from awsim_py.scene.world import World
from awsim_py.settings.root import Settings
from awsim_py.snapshot import Snapshot
from awsim_py.traffic.kinds import Envelope
from awsim_py.traffic.obstacles import Obstacle
from awsim_py.traffic.roads import Survey
from awsim_py.traffic.start import find_start
from awsim_py.traffic.traffic import Traffic
from awsim_py.vehicle.autopilot import Autopilot
from awsim_py.vehicle.command import Command
from awsim_py.vehicle.ego import Ego
from awsim_py.vehicle.settings import CART, VehicleSettings

ASTRAY_M = 0.6
"""Beyond this from its path, others no longer trust the autopilot to be where it says it is."""

logger = logging.getLogger(__name__)


def load_world(settings: Settings) -> World:
    return World(load_map(settings.map), settings.world.beside(settings.map))


class Simulation:
    def __init__(self, settings: Settings, world: World) -> None:
        survey = Survey(world.network, world.surface)
        vehicle = self.vehicle = _choose_vehicle(settings, survey)
        ego = settings.ego.model_copy(update={"vehicle": vehicle})
        self.settings, self.world = settings.model_copy(update={"ego": ego}), world
        self.weather = settings.weather.at(settings.time_of_day)
        start = self._start = find_start(survey, settings.ego.start)
        guided = None if settings.autoware else Envelope(vehicle.length, vehicle.width, 0.0, 0.0)
        self.traffic = Traffic(survey, settings.traffic, settings.clock, settings.seed, guided)
        self._ego = Ego(world, vehicle, start.position, start.yaw)
        self._autopilot = Autopilot(vehicle, self.traffic) if guided else None
        if guided and not self._enter_traffic():
            raise InputError(
                "ego.start: the autopilot has no room to set off there. Start elsewhere."
            )
        if guided and not start.is_in_lane:
            logger.warning(
                "ego.start is off its lane or against it. The autopilot makes straight for it."
            )
        self.traffic.populate([self._ego_box()])
        self.snapshot = self._observe(tick=0)

    def step(self, command: Command | None = None) -> Snapshot:
        """Advance one tick. `command` drives the ego unless the autopilot does."""
        tick, dt = self.snapshot.tick + 1, self.settings.clock.step_ns / 1e9
        if self._autopilot:
            command = self._autopilot.drive(self._ego, dt)
        self._ego.step(command or Command(), dt)
        if self._autopilot and self._autopilot.at_dead_end and self.traffic.is_deciding(tick):
            self._restart(command or Command())
        self.snapshot = self._observe(tick)
        return self.snapshot

    def _observe(self, tick: int) -> Snapshot:
        traffic, ego = self.traffic, self._ego.state
        if traffic.is_deciding(tick):
            keeps_rules = self._autopilot and self._autopilot.offset < ASTRAY_M
            traffic.decide(tick, ego.pose.position, [] if keeps_rules else [self._ego_box()])
        time_ns = tick * self.settings.clock.step_ns
        aspects = traffic.signals.mapped_aspects
        return Snapshot(tick, time_ns, ego, traffic.actors(tick), aspects, self.weather)

    def _restart(self, command: Command) -> None:
        start = self._start
        may_restart = self.settings.ego.at_dead_end == "restart"
        is_elsewhere = (
            math.dist(start.position, self._ego.state.pose.position) > self.vehicle.length
        )
        if may_restart and is_elsewhere and self._enter_traffic():
            self._ego.place(start.position, start.yaw, command)
            logger.warning(
                "At %.1f s the road ended, so the ego is back at its start. "
                "Set ego.at_dead_end to stop if it must never jump.",
                self.snapshot.time_ns / 1e9,
            )

    def _enter_traffic(self) -> bool:
        start = self._start
        return self.traffic.place_ego(start.lane, start.station + self.vehicle.centre_offset)

    def _ego_box(self) -> Obstacle:
        pose, vehicle = self._ego.state.pose, self.vehicle
        centre = pose.position + pose.rotation[:, 0] * vehicle.centre_offset
        return Obstacle(
            centre, pose.yaw, vehicle.length, vehicle.width, self._ego.speed, is_ego=True
        )


def _choose_vehicle(settings: Settings, survey: Survey) -> VehicleSettings:
    if settings.ego.vehicle or settings.autoware or survey.suits_cars:
        return settings.ego.vehicle or VehicleSettings()
    logger.warning(
        "The map is too tight for a car, so the ego is a cart. Set ego.vehicle to choose."
    )
    return CART
