"""All that a reset makes anew, and what each request does to it."""

import logging
from collections.abc import Iterator

import numpy as np

from awsim_py.core.arrays import Record, Records
from awsim_py.core.errors import InputError
from awsim_py.core.schema import hint
from awsim_py.core.snapshot import Gear
from awsim_py.physics.contacts import Contacts
from awsim_py.scenario import requests
from awsim_py.scenario.placing import Placer, check_clear
from awsim_py.scenario.requests import Driver, Request
from awsim_py.scenario.scripted_actors import ScriptedActors
from awsim_py.scene.world import World
from awsim_py.settings.root import Settings
from awsim_py.sim.modes.base import Mode
from awsim_py.sim.modes.roads import RoadMode
from awsim_py.sim.modes.terrain import TerrainMode
from awsim_py.traffic.settings import parse_aspect
from awsim_py.traffic.traffic import Traffic
from awsim_py.traffic.vehicles.obstacles import Obstacle
from awsim_py.vehicle.autopilot import halt
from awsim_py.vehicle.command import Command
from awsim_py.vehicle.keyboard import Keyboard
from awsim_py.vehicle.slope import compensated

logger = logging.getLogger(__name__)


class State:
    def __init__(
        self, settings: Settings, world: World, ids: Iterator[int], earlier: Mode | None = None
    ) -> None:
        """`earlier` is the mode of the same map before a reset."""
        self._settings, self._ids, self._dt = settings, ids, settings.clock.step_ns / 1e9
        self.weather, self.silent = settings.weather.at(settings.time_of_day), frozenset[str]()
        self.automatic: Driver = "autopilot" if settings.has_autopilot else "commands"
        """Who drives when nobody does by hand."""
        self._keyboard: Keyboard | None = None
        self._is_handing_over = False
        survey = earlier.survey if isinstance(earlier, RoadMode) else None
        self._furnish(
            world,
            TerrainMode(settings, world, world.terrain)
            if world.terrain
            else RoadMode(settings, world, ids, survey),
        )

    @property
    def driver(self) -> Driver:
        return "manual" if self._keyboard else self.automatic

    @property
    def traffic(self) -> Traffic:
        if not isinstance(self.mode, RoadMode):
            raise InputError("The terrain has no traffic and no lights.")
        return self.mode.traffic

    def command(self, tick: int, given: Command) -> Command:
        """That of whoever drives."""
        if given.twist and self.world.terrain and self.driver == "autopilot":
            self._seat("commands")
        if self._keyboard:
            return self._keyboard.drive()
        if self.automatic == "autopilot":
            command = self.mode.autopilot(tick, self.contacts.actors)
            is_waiting = tick * self._dt <= self._settings.ego.wait_s
            return halt(self.mode.ego) if is_waiting else command
        # Commands start in P, which would stop a car that is handed over moving within a tick.
        self._is_handing_over &= (
            given.gear == Gear.PARK and not given.twist and bool(self.mode.ego.speed)
        )
        if self._is_handing_over:
            return halt(self.mode.ego)
        is_compensated = self._settings.compensates_slope
        return compensated(given, self.mode.ego) if is_compensated else given

    def obstacles(self) -> list[Obstacle]:
        """All but the ego that follows no traffic rules."""
        return [*map(_obstacle, self.contacts.actors), *self.scripted.obstacles()]

    def obey(self, request: Request, actors: Records) -> None:
        """`actors` is the present ACTOR rows. An InputError means that nothing has changed."""
        match request:
            case requests.Spawn():
                self.placer.spawn(request, self.mode.ego_box(), actors)
            case requests.Remove():
                self.placer.remove(request.name)
            case requests.ChangeSpeed():
                self.scripted.change_speed(request)
            case requests.ChangeLane():
                self.scripted.change_lane(request)
            case requests.CrossRoad():
                self.scripted.cross_road(request)
            case requests.SetNpcs():
                self.traffic.set_npcs(request.npcs, self.mode.ego.state.pose.position)
            case requests.SetSignal():
                self.traffic.signals.force(request.light, parse_aspect(request.aspect), "light")
            case requests.SetWeather():
                hour = self.weather.hour if request.time_of_day is None else request.time_of_day
                self.weather = (
                    request.weather.at(hour)
                    if request.weather
                    else self.weather._replace(hour=hour)
                )
            case requests.SwitchSensor():
                self.check_sensor(request.sensor, "sensor")
                self.silent = (
                    self.silent - {request.sensor} if request.on else self.silent | {request.sensor}
                )
            case requests.SetDriver():
                self._seat(request.driver or self.automatic)
            case requests.Press():
                self._seat(self.automatic if request.key == "c" else "manual")
                if self._keyboard:
                    self._keyboard.press(request.key)
            case requests.MoveEgo():
                self._move_ego(request, actors)
            case requests.SetGoal():
                self.mode.head_for(self.mode.locator.find(request.goal, "goal"))
            case requests.Regenerate():
                self.regenerate(self.world.settings.seed + 1)
            case _:
                raise TypeError(f"{request!r} is not for the state.")

    def check_sensor(self, name: str, key: str) -> None:
        # One that is off in the settings may run in a process of its own.
        if name not in (names := list(self._settings.sensors)):
            raise InputError(f"{key}: the kit has no sensor '{name}'. {hint(name, names)}")

    def regenerate(self, seed: int) -> None:
        """Go on in another terrain, from its start."""
        if self._settings.scenario:
            raise InputError("The terrain cannot be regenerated under a scenario.")
        world = self.world.with_seed(seed)
        if not world.terrain:
            raise InputError("Only --map terrain can be regenerated.")
        self._furnish(world, TerrainMode(self._settings, world, world.terrain, self.mode.ego))

    def _move_ego(self, request: requests.MoveEgo, actors: Records) -> None:
        mode, place = self.mode, self.mode.locator.find(request.to, "pose")
        box = mode.ego_box(place)
        check_clear(box, actors, "pose")
        mode.locator.check_room(box, mode.ego.vehicle.body[1, 2], mode.ego_labels, "pose")
        mode.move_ego(place)
        self._keyboard = self._keyboard and Keyboard(mode.ego, self._dt)

    def _furnish(self, world: World, mode: Mode) -> None:
        self.world, self.mode = world, mode
        self.contacts = Contacts(
            world, mode.ego.solid, mode.bodies, self._ids, self._dt, mode.ego_labels
        )
        if mode.bodies or not self._settings.has_autopilot:
            self.contacts.prepare()
        self.scripted = ScriptedActors(mode.locator, world.surface, self._dt)
        self.placer = Placer(mode.locator, self.scripted, self.contacts, self._ids)

    def _seat(self, driver: Driver) -> None:
        if driver != self.driver or driver == "autopilot":
            self.mode.use_autopilot(driver == "autopilot")
            self.contacts.ego_labels = self.mode.ego_labels
            self._is_handing_over = True
            logger.info("The driver is now: %s.", driver)
            self._keyboard = Keyboard(self.mode.ego, self._dt) if driver == "manual" else None
            self.automatic = self.automatic if self._keyboard else driver


def _obstacle(body: Record) -> Obstacle:
    """A body that has fallen over takes room for its height too."""
    size = body["size"][:2] if np.abs(body["rpy"][:2]).max() < 0.4 else [body["size"].max()] * 2
    return Obstacle(body["position"], body["rpy"][2], *size)
