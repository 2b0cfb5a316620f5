"""Our own language, a section of the settings, as a storyboard whose actions are requests."""

import logging
import math
from dataclasses import dataclass

from awsim_py.core.arrays import Floats
from awsim_py.core.ids import ActorIds
from awsim_py.core.snapshot import Snapshot
from awsim_py.scenario.places import Locator
from awsim_py.scenario.requests import ChangeSpeed, Request, SwitchSensor
from awsim_py.scenario.runner import Runner
from awsim_py.scenario.settings import EGO, Event, FailSensor, ScenarioSettings, Trigger
from awsim_py.scenario.storyboard.elements import Action, Activation, Storyboard, Test

logger = logging.getLogger(__name__)


class NativeRunner(Runner):
    STATE = (*Runner.STATE, "_began_s")
    _snapshot: Snapshot

    def __init__(
        self, scenario: ScenarioSettings, locator: Locator, ids: ActorIds, ego_centre_m: float
    ) -> None:
        """The ego's centre is this far ahead of `base_link`."""
        super().__init__(_storyboard(scenario, locator), scenario.begins != "at_once")
        self._scenario, self._ids, self._ego_centre_m = scenario, ids, ego_centre_m
        self._began_s = 0.0

    @property
    def unfired(self) -> list[int]:
        """The numbers of those events."""
        events = (one for one in self.engine.storyboard.elements if one.kind == "event")
        return [at for at, event in enumerate(events) if not self.engine.has_run(event.number)]

    def watch(self, snapshot: Snapshot, run_s: float) -> None:
        """Call it after every tick, from tick 0. `run_s` is that tick's time."""
        if self._begins_now(snapshot.ego.velocity[0]):
            self._set_actors_going(run_s)
        if self.has_begun:
            self._snapshot, self.time_s = snapshot, run_s - self._began_s
            self.engine.step(self)

    def is_busy(self, action: int) -> bool:
        return False

    def cancel(self, action: int) -> None:
        """Every action is done once its requests are made."""

    def centre_of(self, name: str) -> Floats:
        """(3,) in the map frame. An actor that has left is infinitely far away."""
        pose, actors = self._snapshot.ego.pose, self._snapshot.actors
        if name == EGO:
            return pose.position + self._ego_centre_m * pose.rotation[:, 0]
        found: Floats = actors["position"][actors["id"] == self._ids.named.get(name)]
        return found[0] if len(found) else pose.position + math.inf

    def _set_actors_going(self, run_s: float) -> None:
        self._began_s = run_s
        for name, actor in self._scenario.actors.items():
            if actor.speed and self._scenario.begins != "at_once":
                self.request(ChangeSpeed(actor=name, speed=actor.speed), f"scenario.actors.{name}")


@dataclass(frozen=True)
class _After(Test):
    time_s: float

    def holds(self, player: NativeRunner) -> bool:
        return player.time_s + 1e-9 >= self.time_s


@dataclass(frozen=True)
class _Near(Test):
    actor: str
    place: Floats | None
    """None is the ego's centre."""
    within_m: float

    def holds(self, player: NativeRunner) -> bool:
        place = player.centre_of(EGO) if self.place is None else self.place
        return math.dist(player.centre_of(self.actor), place) <= self.within_m


@dataclass(frozen=True)
class _Requests(Action):
    number: int
    event: Event

    def start(self, player: NativeRunner, activation: Activation) -> None:
        logger.info("At %.2f s the scenario's event %d fires.", player.time_s, self.number)
        source = f"scenario.events.{self.number}"
        for action in self.event.do:
            for deed in action.deeds:
                if isinstance(deed, Request):
                    player.request(deed, source, action.delay_s)
                    continue
                assert isinstance(deed, FailSensor)
                player.request(SwitchSensor(sensor=deed.sensor, on=False), source, action.delay_s)
                if deed.duration_s:
                    mended = SwitchSensor(sensor=deed.sensor, on=True)
                    player.request(mended, source, action.delay_s + deed.duration_s)


def _storyboard(scenario: ScenarioSettings, locator: Locator) -> Storyboard:
    """One maneuver, whose events run side by side."""
    storyboard = Storyboard()
    parent = storyboard.root
    for kind in ("story", "act", "maneuverGroup", "maneuver"):
        parent = storyboard.add(parent, kind, scenario.name)
    for number, given in enumerate(scenario.events):
        event = storyboard.add(parent, "event", f"event {number}")
        tests = _tests(given.when, locator, f"scenario.events.{number}.when.reaches")
        event.start = (tuple(map(storyboard.condition, tests)),)
        storyboard.add(event, "action", event.name).action = _Requests(number, given)
    return storyboard


def _tests(when: Trigger, locator: Locator, key: str) -> list[Test]:
    tests: list[Test] = [] if when.time_s is None else [_After(when.time_s)]
    if near := when.near_ego:
        tests.append(_Near(near.actor, None, near.within_m))
    if reaches := when.reaches:
        place = locator.find(reaches.place, key).position
        tests.append(_Near(reaches.actor, place, reaches.within_m))
    return tests
