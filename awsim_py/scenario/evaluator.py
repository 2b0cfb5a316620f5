"""Judges a scenario by its pass conditions."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

from awsim_py.core.snapshot import Snapshot
from awsim_py.core.state import Stateful
from awsim_py.scenario.formats.native import NativeRunner
from awsim_py.scenario.outcome import Finding
from awsim_py.scenario.places import Locator
from awsim_py.scenario.red_lights import RedLights
from awsim_py.scenario.runner import Runner
from awsim_py.scenario.settings import ScenarioSettings
from awsim_py.traffic.network.start import Start

_JUMP_M = 10.0


class Evaluator(Stateful, ABC):
    scenario: ScenarioSettings
    runner: Runner
    goal: Start | None
    """Where the ego is to go now."""

    @property
    @abstractmethod
    def is_over(self) -> bool: ...

    @abstractmethod
    def watch(self, snapshot: Snapshot, run_s: float, hit: Sequence[str]) -> None:
        """Call it after every tick, from tick 0. `hit` names what the ego has begun to touch."""

    @abstractmethod
    def cut_short(self) -> None:
        """The run was stopped before its duration."""

    @abstractmethod
    def findings(self) -> list[Finding]:
        """As things stand. What has not been achieved by now has failed."""


class NativeEvaluator(Evaluator):
    """A scenario is over at its goal, at its time limit, or at the first fault."""

    STATE = ("runner", "_lights", "_faults", "_to_goal_m")
    runner: NativeRunner

    def __init__(
        self, scenario: ScenarioSettings, runner: NativeRunner, locator: Locator, front_m: float
    ) -> None:
        """The ego's front is `front_m` ahead of `base_link`."""
        self.scenario, self.runner, self._expect = scenario, runner, scenario.expect
        self.goal = locator.find(scenario.goal, "scenario.goal") if scenario.goal else None
        watches_lights = locator.graph and self._expect.no_red_light
        self._lights = (
            RedLights(locator.graph, front_m) if locator.graph and watches_lights else None
        )
        self._faults: dict[str, str] = {}
        self._to_goal_m = math.inf

    @property
    def is_over(self) -> bool:
        return bool(self._faults) or self._to_goal_m <= self._expect.goal_radius_m

    def watch(self, snapshot: Snapshot, run_s: float, hit: Sequence[str]) -> None:
        self.runner.watch(snapshot, run_s)
        time_s, expect = self.runner.time_s, self._expect
        if self.is_over:
            return
        if hit and expect.no_collision:
            self._faults["no_collision"] = f"At {time_s:.2f} s the ego collided with {hit[0]}."
        if self._lights and (light := self._lights.watch(snapshot)) is not None:
            self._faults["no_red_light"] = f"At {time_s:.2f} s the ego ran red light {light}."
        if refusals := self.runner.refusals:
            self._faults["events"] = refusals[0]
        if self.goal:
            before = self._to_goal_m
            self._to_goal_m = math.dist(snapshot.ego.pose.position, self.goal.position)
            if snapshot.tick and before - self._to_goal_m > _JUMP_M:
                self._faults["goal"] = (
                    f"At {time_s:.2f} s the ego was put nearer, instead of driving."
                )
            if not self.is_over and time_s + 1e-9 >= (expect.goal_within_s or math.inf):
                self._faults["goal"] = self._short_of_goal()

    def cut_short(self) -> None:
        if not self.is_over:
            self._faults["completed"] = f"The run was stopped at {self.runner.time_s:.2f} s."

    def findings(self) -> list[Finding]:
        is_wanted = {
            "completed": "completed" in self._faults or not self.runner.has_begun,
            "goal": bool(self.goal),
            "no_collision": self._expect.no_collision,
            "no_red_light": self._expect.no_red_light,
            "events": bool(self.scenario.events or "events" in self._faults),
        }
        return [self._finding(condition) for condition, wanted in is_wanted.items() if wanted]

    def _finding(self, condition: str) -> Finding:
        if condition in self._faults:
            return Finding(condition, "failed", self._faults[condition])
        if condition == "completed":
            return Finding(condition, "failed", "The scenario never began, as the ego never moved.")
        if condition == "goal" and self._to_goal_m > self._expect.goal_radius_m:
            return Finding(
                condition, "skipped" if self._faults else "failed", self._short_of_goal()
            )
        if condition == "goal":
            return Finding(condition, "passed", f"It was reached at {self.runner.time_s:.2f} s.")
        if condition == "events" and (unfired := self.runner.unfired):
            return Finding(condition, "skipped", f"These never fired: {str(unfired)[1:-1]}.")
        return Finding(condition, "passed")

    def _short_of_goal(self) -> str:
        return f"At {self.runner.time_s:.2f} s the ego was {self._to_goal_m:.1f} m from its goal."
