"""Plays a scenario: it watches the snapshots, and makes requests when a trigger fires."""

import logging
import math
from collections.abc import Callable

from awsim_py.core.arrays import Floats
from awsim_py.core.ids import ActorIds
from awsim_py.core.schema import Frozen
from awsim_py.core.snapshot import Snapshot
from awsim_py.core.state import Stateful
from awsim_py.scenario.places import Locator
from awsim_py.scenario.requests import ChangeSpeed, Request, SwitchSensor, attempt
from awsim_py.scenario.settings import EGO, Event, FailSensor, ScenarioSettings, Trigger

_MOVING = 0.1
"""m/s."""

logger = logging.getLogger(__name__)


class Runner(Stateful):
    STATE = ("unfired", "refusals", "time_s", "_due", "_began_s")

    def __init__(
        self,
        scenario: ScenarioSettings,
        locator: Locator,
        ids: ActorIds,
        ego_centre_m: float,
    ) -> None:
        """The ego's centre is this far ahead of `base_link`."""
        self._scenario, self._ids = scenario, ids
        self._ego_centre_m = ego_centre_m
        self._places = {
            reaches: locator.find(reaches.place, f"scenario.events.{number}.when.reaches").position
            for number, event in enumerate(scenario.events)
            if (reaches := event.when.reaches)
        }
        self.unfired = dict(enumerate(scenario.events))
        self._due: list[tuple[float, Request, str]] = []
        self.refusals: list[str] = []
        self._began_s: float | None = None
        self.time_s = 0.0
        """Since the scenario began."""

    @property
    def has_begun(self) -> bool:
        return self._began_s is not None

    def watch(self, snapshot: Snapshot, run_s: float) -> None:
        """Call it after every tick, from tick 0. `run_s` is that tick's time."""
        if self._began_s is None:
            if self._scenario.begins != "at_once" and abs(snapshot.ego.velocity[0]) < _MOVING:
                return
            self._begin(run_s)
        self.time_s = run_s - (self._began_s or 0.0)
        for number, event in list(self.unfired.items()):
            if self._holds(event.when, snapshot):
                self._fire(number, self.unfired.pop(number))

    def act(self, handle: Callable[[Request], None]) -> None:
        """Make the requests that were due at the last `watch`."""
        for due in [due for due in self._due if due[0] <= self.time_s + 1e-9]:
            self._due.remove(due)
            _, request, source = due
            if reason := attempt(handle, request, source):
                self.refusals.append(f"{source} was refused: {reason}")

    def _begin(self, run_s: float) -> None:
        self._began_s = run_s
        for name, actor in self._scenario.actors.items():
            if actor.speed and self._scenario.begins != "at_once":
                request = ChangeSpeed(actor=name, speed=actor.speed)
                self._due.append((0.0, request, f"scenario.actors.{name}"))

    def _fire(self, number: int, event: Event) -> None:
        logger.info("At %.2f s the scenario's event %d fires.", self.time_s, number)
        for action in event.do:
            for deed in action.deeds:
                for after_s, request in _as_requests(deed):
                    due_s = self.time_s + action.delay_s + after_s
                    self._due.append((due_s, request, f"scenario.events.{number}"))

    def _holds(self, trigger: Trigger, snapshot: Snapshot) -> bool:
        if self.time_s + 1e-9 < (trigger.time_s or 0):
            return False
        near, reaches = trigger.near_ego, trigger.reaches
        if near and self._apart(near.actor, self._ego(snapshot), snapshot) > near.within_m:
            return False
        return (
            not reaches
            or self._apart(reaches.actor, self._places[reaches], snapshot) <= reaches.within_m
        )

    def _ego(self, snapshot: Snapshot) -> Floats:
        pose = snapshot.ego.pose
        return pose.position + self._ego_centre_m * pose.rotation[:, 0]

    def _apart(self, name: str, point: Floats, snapshot: Snapshot) -> float:
        if name == EGO:
            return math.dist(self._ego(snapshot), point)
        found = snapshot.actors["position"][snapshot.actors["id"] == self._ids.named.get(name)]
        return math.dist(found[0], point) if len(found) else math.inf


def _as_requests(deed: Frozen) -> list[tuple[float, Request]]:
    """Each with its delay in seconds."""
    if isinstance(deed, Request):
        return [(0.0, deed)]
    assert isinstance(deed, FailSensor)
    off, on = (SwitchSensor(sensor=deed.sensor, on=state) for state in (False, True))
    return [(0.0, off), (deed.duration_s, on)] if deed.duration_s else [(0.0, off)]
