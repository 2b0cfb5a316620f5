"""Plays a scenario file. It needs only a map, so it runs alone or within a simulation alike."""

import math
from typing import NamedTuple

from awsim_py.core.errors import InputError
from awsim_py.core.geometry import wrap_angle
from awsim_py.maps.network import RoadNetwork
from awsim_py.scenario.formats.errors import Refusals
from awsim_py.scenario.outcome import Sighting
from awsim_py.scenario.runner import Runner
from awsim_py.scenario.runtime.cruising import cruise
from awsim_py.scenario.runtime.distances import encloses, touches
from awsim_py.scenario.runtime.entities import (
    NO_ACTION,
    STILL,
    Entity,
    PathMotion,
    Placement,
    SpeedMotion,
)
from awsim_py.scenario.runtime.lanelet_lanes import LaneletLanes
from awsim_py.scenario.runtime.lanes import Lanes, Spot
from awsim_py.scenario.runtime.lateral import merge
from awsim_py.scenario.runtime.moving import (
    AbsentError,
    check_present,
    go_on,
    join_lane,
    own_spot,
)
from awsim_py.scenario.runtime.opendrive_lanes import OpenDriveLanes
from awsim_py.scenario.runtime.positions import Position
from awsim_py.scenario.runtime.script import Cited, Script
from awsim_py.scenario.runtime.signals import Signals
from awsim_py.scenario.runtime.trailers import hitch, line_up, tow
from awsim_py.scenario.runtime.values import Environment
from awsim_py.scenario.storyboard.elements import Activation

_latest_lanes: list[Lanes] = []


class Verdict(NamedTuple):
    passes: bool
    reason: str


class Player(Runner):
    """A tick is `move`, and then `decide`. Actions and conditions call the rest."""

    STATE = (
        *Runner.STATE, "tick", "entities", "values", "environment", "signals", "verdict", "_timers",
    )  # fmt: skip

    def __init__(
        self,
        script: Script,
        network: RoadNetwork | None,
        step_ns: int,
        ego_is_driven: bool = False,
        waits: bool = False,
    ) -> None:
        """It carries out the file's `Init`. What does not fit the map is refused now."""
        super().__init__(script.storyboard, waits)
        self.script, self._step_ns, self.dt, self.tick = script, step_ns, step_ns / 1e9, 0
        self._lanes = _lanes_of(network) if network else None
        self.has_lanes = self._lanes is not None
        self.entities = {name: Entity(body, body.box) for name, body in script.bodies.items()}
        self.values, self.environment = list(script.values), Environment()
        self.signals = Signals(script.controllers, self._lanes)
        self.verdict: Verdict | None = None
        self.minimum_risk = "NORMAL", "NONE"
        """The state and the behaviour of Autoware's manoeuvre. Any thread may set it.
        It is Autoware's own, so a reset leaves it."""
        self._timers: dict[int, float] = {}
        """When each action ends that only takes time."""
        self._places: dict[Position, Placement] = {}
        self._spots: dict[Placement, Spot] = {}
        self.is_setting_up = True
        self._check()
        if self.ego:
            self.ego.is_driven = ego_is_driven
        self._set_up()
        self.is_setting_up = False

    @property
    def ego(self) -> Entity | None:
        return self.entities.get(self.script.ego)

    @property
    def lanes(self) -> Lanes:
        if self._lanes is None:
            raise InputError("it needs roads, and the file names no map. Give one with --map.")
        return self._lanes

    @property
    def is_over(self) -> bool:
        return bool(self.verdict or self.refusals) or self.engine.is_complete

    def move(self) -> None:
        """Take every entity to the end of the tick, but an ego that its driver moves."""
        if not self.has_begun:
            return
        self.tick += 1
        self.time_s = self.tick * self._step_ns / 1e9
        # Speeds first, so that each is chosen from where all were at the same moment.
        moving = [
            (entity, self._speed_up(entity))
            for entity in self.entities.values()
            if entity.is_present and not entity.is_towed
            if entity.path_motion or not entity.is_driven
        ]
        for entity, metres in moving:
            heading = entity.heading
            self.move_along(entity, metres)
            self.note_motion(entity, abs(metres), heading)

    def decide(self, ego_speed: float = 0.0) -> None:
        """Fire what is due at this time. The first call is for time 0."""
        self._begins_now(ego_speed)
        if not self.has_begun or self.is_over:
            return
        if self.script.controllers:
            self.signals.step(self.time_s)
        if self.script.watches_road_edges:
            self._watch_road_edges()
        try:
            self.engine.step(self)
        except InputError as error:
            self.refusals.append(f"At {self.time_s:.2f} s a condition had no answer: {error}")

    def note_motion(self, entity: Entity, metres: float, last_heading: float) -> None:
        """Work out what follows from this tick's move, and bring any trailer along."""
        entity.travelled += metres
        entity.acceleration = (entity.speed - entity.last_speed) / self.dt
        entity.last_speed = entity.speed
        entity.yaw_rate = wrap_angle(entity.heading - last_heading) / self.dt
        entity.still_s = entity.still_s + self.dt if metres < STILL * self.dt else 0.0
        if entity.trailer:
            trailer = self.entities[entity.trailer]
            heading = trailer.heading
            tow(entity, trailer)
            self.note_motion(trailer, metres, heading)

    def move_along(self, entity: Entity, metres: float) -> None:
        if motion := entity.path_motion:
            if motion.step(self, entity, metres):
                entity.path_motion = None
        elif (metres or entity.dead_end_s is not None) and go_on(self, entity, metres):
            entity.path_motion = merge(entity)

    def touching(self) -> list[str]:
        """What the ego is touching, in words. It does not touch a box that it is wholly within."""
        ego, touched = self.ego, []
        for other in self.entities.values():
            is_other = ego and ego.is_present and other is not ego and other.is_present
            if ego and is_other and touches(ego, other) and self.is_in_way(other):
                touched.append(other.body.phrase)
        return touched

    def is_in_way(self, other: Entity) -> bool:
        """For the ego. Its own trailer is not, nor an object that stands for the walls around."""
        ego = self.ego
        if ego is None or other.name == ego.trailer:
            return ego is None
        is_large = other.body.type == "miscellaneous" and other.box.width > 10 * ego.box.width
        return not (is_large and encloses(other, ego))

    def sightings(self) -> dict[int | str, Sighting]:
        return {
            name: Sighting(
                name,
                one.body.kind,
                (one.box.x, one.box.y, one.box.length, one.box.width),
                (one.x, one.y, one.z, wrap_angle(one.heading), one.speed),
                one.placements,
            )
            for name, one in self.entities.items()
            if one.is_present
        }

    def present(self, name: str) -> Entity:
        return check_present(self.entities[name])

    def place(self, position: Position) -> Placement:
        if (place := self._places.get(position)) is None:
            place = position.orientation.turned(position.find(self))
            if position.is_fixed:
                self._places[position] = place
        return place

    def located(self, place: Placement) -> Spot:
        if (spot := place.spot or self._spots.get(place)) is None:
            heading = place.heading if place.has_heading else None
            spot = self.lanes.locate(place.x, place.y, place.z, heading, None)
            if place in self._places.values():
                self._spots[place] = spot
        return spot

    def pace(self, entity: Entity, motion: SpeedMotion | None) -> None:
        """This has the entity's speed from now on. The action that had it is stopped."""
        if entity.path_motion and entity.path_motion.sets_speed:
            self.steer(entity, None)
        old, entity.speed_motion = entity.speed_motion, motion
        if old:
            self.engine.interrupt(old.action, self)

    def steer(self, entity: Entity, motion: PathMotion | None) -> None:
        """The same for its way."""
        old = entity.path_motion
        self._release(entity)
        entity.path_motion = motion
        if old:
            self.engine.interrupt(old.action, self)

    def last_for(self, action: int, seconds: float) -> None:
        if seconds:
            self._timers[action] = self.time_s + seconds - 1e-9

    def exit(self, passes: bool, action: int) -> None:
        """The first verdict stands."""
        cause = "in its Init"
        if action != NO_ACTION:
            event = self.script.storyboard.lineage(action)[1]
            cause = f"in the event '{event.name}'" if event.name else "in an event"
            if names := self.engine.causes.get(event.number):
                cause += f", on {' and '.join(map(repr, names))}"
        command = "exitSuccess" if passes else "exitFailure"
        reason = f"At {self.time_s:.2f} s it reached {command}, {cause}."
        self.verdict = self.verdict or Verdict(passes, reason)

    def is_busy(self, action: int) -> bool:
        for entity in self.entities.values():
            for motion in (entity.speed_motion, entity.path_motion):
                if motion and motion.action == action:
                    return True
        return self.time_s < self._timers.get(action, -math.inf)

    def cancel(self, action: int) -> None:
        self._timers.pop(action, None)
        for entity in self.entities.values():
            if entity.speed_motion and entity.speed_motion.action == action:
                entity.speed_motion, entity.wanted_speed = None, entity.speed
            if entity.path_motion and entity.path_motion.action == action:
                self._release(entity)

    def _release(self, entity: Entity) -> None:
        """It keeps to whichever lane it is on."""
        had_motion, entity.path_motion, entity.slip = entity.path_motion, None, 0.0
        if had_motion and entity.is_present and not entity.frame:
            join_lane(self, entity)

    def _speed_up(self, entity: Entity) -> float:
        """Returns the metres that it covers in this tick."""
        before, motion = entity.speed, entity.speed_motion
        if motion:
            if motion.step(self, entity):
                entity.speed_motion = None
        elif entity.behaviour and not (entity.path_motion and entity.path_motion.sets_speed):
            cruise(self, entity, entity.behaviour)
        return (before + entity.speed) / 2 * self.dt

    def _watch_road_edges(self) -> None:
        for entity in self.entities.values():
            spot = entity.is_present and own_spot(self, entity)
            if not spot or (self.lanes.is_within(spot) and self.lanes.is_for_vehicles(spot.key)):
                entity.off_road_s = None
            elif entity.off_road_s is None:
                entity.off_road_s = self.time_s

    def _check(self) -> None:
        reasons = []
        for where, check in self.script.checks:
            try:
                check(self)
            except InputError as error:
                reasons.append(f"{where}: {error}")
        if reasons:
            raise Refusals(reasons)

    def _set_up(self) -> None:
        for entity in self.entities.values():
            hitch(self, entity, entity.body.trailer)
        self.signals.step(0.0)
        pending = self.script.init
        while pending:
            # One that needs an entity which a later one places waits for it.
            waiting: list[tuple[Cited, AbsentError]] = []
            for action in pending:
                try:
                    action.start(self, Activation(NO_ACTION))
                except AbsentError as error:
                    waiting.append((action, error))
            if len(waiting) == len(pending):
                raise waiting[0][1]
            pending = [action for action, _ in waiting]
        for entity in self.entities.values():
            entity.last_speed = entity.speed
            if not entity.is_towed:
                line_up(self, entity)


def _lanes_of(network: RoadNetwork) -> Lanes:
    """Those of the latest map are kept, with all that has been worked out on them."""
    if not (_latest_lanes and _latest_lanes[0].network is network):
        coordinates = network.road_coordinates
        lanes = OpenDriveLanes(network, coordinates) if coordinates else LaneletLanes(network)
        _latest_lanes[:] = [lanes]
    return _latest_lanes[0]
