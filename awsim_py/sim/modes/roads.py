"""A road map with its traffic, of which the autopilot is a part."""

import logging
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress

from awsim_py.core.arrays import Ints, Records
from awsim_py.core.errors import InputError
from awsim_py.core.geometry import Pose
from awsim_py.core.labels import Label
from awsim_py.core.state import State
from awsim_py.physics.probes import ANY_LABEL
from awsim_py.scenario.places import Locator
from awsim_py.scene.world import World
from awsim_py.settings.root import Settings
from awsim_py.sim.modes.base import Goal, Mode, new_ego
from awsim_py.sim.modes.itinerary import choose_start, head_for_destination
from awsim_py.traffic.kerbside import Surroundings
from awsim_py.traffic.network.kinds import Envelope
from awsim_py.traffic.network.roads import Survey
from awsim_py.traffic.network.start import Start, start_at
from awsim_py.traffic.traffic import Traffic
from awsim_py.traffic.vehicles.navigation import Navigation
from awsim_py.traffic.vehicles.obstacles import Obstacle
from awsim_py.vehicle.autopilot import Autopilot, halt
from awsim_py.vehicle.command import Command
from awsim_py.vehicle.settings import CART, VehicleSettings

ASTRAY_M = 0.6
"""Beyond this from its path, others no longer trust the autopilot to be where it says it is."""
_PROMPT_STEERING = {"steer_dead_time_s": 0.0, "steer_time_constant_s": 0.05}
"""AWSIM's, for which Core's pure pursuit is tuned. With the usual lag it weaves off the road."""

logger = logging.getLogger(__name__)


class RoadMode(Mode):
    STATE = (
        "ego", "traffic", "start", "ego_labels", "_has_arrived", "cruise", "ignores_limits",
        "stops_at_goal",
    )  # fmt: skip
    survey: Survey

    def __init__(
        self,
        settings: Settings,
        world: World,
        ids: Iterator[int],
        survey: Survey | None = None,
        pose: Pose | None = None,
    ) -> None:
        """`survey` is an earlier one of the same map, and `pose` where a scenario's file starts."""
        side = settings.traffic.driving_side
        self.survey = survey = survey or Survey(world.network, world.surface, side)
        self._settings, self.world, self.locator = settings, world, Locator(world, survey.graph)
        vehicle, is_guided = _choose_vehicle(settings, survey), settings.has_autopilot
        start = self.start = self._first_place(pose)
        self.cruise, self.ignores_limits, self.stops_at_goal = math.inf, False, True
        """What a scenario asks of the autopilot. The first is a speed, which it does not exceed."""
        self._envelope = Envelope(vehicle.length, vehicle.width, 0.0, 0.0)
        guided = self._envelope if is_guided else None
        # Autoware Core passes nothing, and a scenario's actors heed nobody.
        around = Surroundings(self.locator.footing, settings.autoware or bool(settings.scenario))
        self._traffic = Traffic(
            survey, settings.traffic, settings.clock, settings.seed, guided, ids, around
        )
        self.bodies, self.ego = settings.physics.bodies, new_ego(settings, world, vehicle)
        # Many lanes are tighter than a car can keep to, so the autopilot may brush their sides.
        solid = [
            Label.BUILDING,
            Label.OBSTACLE,
            *[Label.STRUCTURE] * (not world.settings.pointcloud),
        ]
        self._guided_labels = sum(1 << label for label in solid)
        self._autopilot: Autopilot | None = None
        """It is there only while the ego has its row in the traffic."""
        self._has_arrived = False
        self._keep_to_road(is_guided)
        self.ego.place(start.position, start.yaw, Command())
        if is_guided and not self._enter_traffic(start) and pose is None:
            raise InputError(
                "ego.start: the autopilot has no room to set off there. Start elsewhere."
            )
        if is_guided and not start.is_in_lane:
            logger.warning(
                "ego.start is off its lane or against it. The autopilot makes straight for it."
            )
        head_for_destination(self, survey, settings)

    def use_autopilot(self, is_on: bool) -> None:
        if is_on:
            self._where_ego_is()
            self.traffic.admit_ego(self._envelope)
        if is_on and self._has_arrived:
            self.traffic.navigate(None)
        self._has_arrived &= not is_on
        self._keep_to_road(is_on)
        if not is_on:
            self.leave_traffic()

    def autopilot(self, tick: int, bodies: Records) -> Command:
        if self.traffic.is_deciding(tick) and not self._has_arrived:
            self._take_stock(tick)
        if self._autopilot is None:
            return halt(self.ego)
        if self.ignores_limits and self.traffic.is_deciding(tick):
            self.traffic.hasten_ego(self.cruise)
        return self._autopilot.drive(self.cruise, self.stops_at_goal)

    def move_ego(self, to: Start) -> None:
        self.leave_traffic()
        self.ego.place(to.position, to.yaw, Command())

    def set_ego_motion(self, pose: Pose, speed: float, yaw_rate: float) -> None:
        if math.dist(pose.position, self.ego.status.pose.position) > ASTRAY_M:
            self.leave_traffic()
        super().set_ego_motion(pose, speed, yaw_rate)

    def leave_traffic(self) -> None:
        """The autopilot enters it again wherever it next finds the ego."""
        self.traffic.remove_ego()
        self._autopilot = None

    def head_for(self, goal: Start) -> None:
        navigation = Navigation(self.survey, goal)
        if not goal.is_in_lane:
            raise InputError("goal: it is off the lanes or against them. Point it along a lane.")
        if not navigation.leads_from(self._where_ego_is(), abs(self.ego.speed)):
            raise InputError("goal: no road leads there from where the ego is. Choose another.")
        self.traffic.navigate(navigation)
        self._has_arrived = False

    @property
    def goal(self) -> Goal | None:
        navigation = self.traffic.navigation
        return Goal(navigation.goal, self._has_arrived) if navigation else None

    @property
    def traffic(self) -> Traffic:
        return self._traffic

    @property
    def aspects(self) -> Ints:
        return self.traffic.signals.mapped_aspects

    def actors(self, tick: int) -> Records:
        return self.traffic.actors(tick)

    def populate(self, obstacles: Iterable[Obstacle]) -> None:
        self.traffic.populate([self.ego_box(), *obstacles])

    def step_signals(self, tick: int) -> None:
        self.traffic.step_signals(tick)

    def step_traffic(self, tick: int, obstacles: Iterable[Obstacle]) -> None:
        if self.traffic.is_deciding(tick):
            in_the_way = list(obstacles)
            if not (self._autopilot and self._autopilot.offset < ASTRAY_M):
                in_the_way.append(self.ego_box())
            self.traffic.decide(tick, self.ego.status.pose.position, in_the_way)

    def renumber(self, by: int) -> None:
        self.traffic.renumber(by)

    def state(self) -> State:
        return super().state() | {"autopilot": self._autopilot and self._autopilot.state()}

    def restore(self, state: State) -> None:
        super().restore(state)
        self._autopilot = state["autopilot"] and self._new_autopilot()
        if self._autopilot:
            self._autopilot.restore(state["autopilot"])

    def _first_place(self, pose: Pose | None) -> Start:
        settings = self._settings
        if settings.scenario_start:
            return self.locator.find(settings.scenario_start, "scenario.start")
        if pose is None or settings.ego.start is not None:
            return choose_start(self.survey, settings)
        x, y, z = pose.position
        return start_at(self.survey.graph, x, y, pose.yaw, "the ego's start", z)

    def _new_autopilot(self) -> Autopilot:
        return Autopilot(self.ego, self.traffic, self._settings.clock.step_ns / 1e9)

    def _take_stock(self, tick: int) -> None:
        if self.ego.status.pose.rotation[2, 2] < 0.3:
            x, y, _ = self.ego.status.pose.position
            if self._restart():
                logger.warning(
                    "The ego overturned near x %.0f, y %.0f, so it is back at its start. Check the "
                    "map's heights there.",
                    x,
                    y,
                )
        elif not self._autopilot:
            with suppress(InputError):  # It has rolled too far from the lanes, and stays there.
                _ = self.ego.speed > -0.1 and self._enter_traffic(self._where_ego_is(), True)
        elif self._autopilot.at_goal or (self._autopilot.at_dead_end and self.traffic.navigation):
            logger.info(
                "The autopilot has stopped %s.",
                "at its goal" if self._autopilot.at_goal else "at the road's end",
            )
            self._has_arrived = True
            self.leave_traffic()
        elif self._autopilot.at_dead_end and self._may_restart() and self._restart():
            logger.warning(
                "At %.1f s the road ended, so the ego is back at its start. "
                "Set ego.at_dead_end to stop if it must never jump.",
                tick * self._settings.clock.step_ns / 1e9,
            )

    def _may_restart(self) -> bool:
        away = math.dist(self.start.position, self.ego.status.pose.position)
        return self._settings.ego.at_dead_end == "restart" and away > self.ego.vehicle.length

    def _restart(self) -> bool:
        if has_room := self._enter_traffic(self.start):
            self.ego.place(self.start.position, self.start.yaw, Command())
        return has_room

    def _enter_traffic(self, at: Start, is_there: bool = False) -> bool:
        station = at.station + self.ego.vehicle.centre_offset
        if has_room := self.traffic.place_ego(at.lane, station, is_there):
            self._autopilot = self._autopilot or self._new_autopilot()
        return has_room

    def _keep_to_road(self, keeps: bool) -> None:
        self.ego.keeps_to_road, self.ego_labels = keeps, self._guided_labels if keeps else ANY_LABEL

    def _where_ego_is(self) -> Start:
        pose = self.ego.status.pose
        x, y, z = pose.position
        return start_at(self.survey.graph, x, y, pose.yaw, "the ego", z)


def _choose_vehicle(settings: Settings, survey: Survey) -> VehicleSettings:
    if settings.stack == "core" and not settings.has_autopilot:
        given = settings.ego.vehicle or VehicleSettings()
        return given.model_copy(update=_PROMPT_STEERING | given.model_dump(exclude_unset=True))
    if settings.ego.vehicle or not settings.has_autopilot or survey.suits_cars:
        return settings.ego.vehicle or VehicleSettings()
    logger.warning(
        "The map is too tight for a car, so the ego is a cart. Set ego.vehicle to choose."
    )
    return CART
