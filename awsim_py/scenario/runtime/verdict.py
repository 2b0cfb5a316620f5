"""Judges a scenario file: by its own verdict, or else by its stop trigger and collisions."""

from collections.abc import Sequence

from awsim_py.core.snapshot import Snapshot
from awsim_py.scenario.evaluator import Evaluator
from awsim_py.scenario.outcome import Finding
from awsim_py.scenario.runtime.player import Player
from awsim_py.scenario.settings import ScenarioSettings


class FileEvaluator(Evaluator):
    STATE = ("runner", "goal", "_collision")
    runner: Player

    def __init__(self, scenario: ScenarioSettings, player: Player) -> None:
        self.scenario, self.runner, self.goal = scenario, player, None
        script = player.script
        has_ego = script.leaves_ego_to_autoware or not (script.is_tier4 and scenario.moves_ego)
        self._minds_collisions = has_ego and scenario.expect.no_collision and not script.can_succeed
        self._collision = ""

    @property
    def is_over(self) -> bool:
        return self.runner.is_over

    def watch(self, snapshot: Snapshot, run_s: float, hit: Sequence[str]) -> None:
        self.judge(hit, snapshot.ego.velocity[0])

    def judge(self, hit: Sequence[str], ego_speed: float = 0.0) -> None:
        """As `watch`, where there is no snapshot."""
        if hit and not (self._collision or self.is_over):
            self._collision = f"At {self.runner.time_s:.2f} s the ego collided with {hit[0]}."
        self.runner.decide(ego_speed)

    def cut_short(self) -> None:
        """One that has not reached its end fails in any case."""

    def findings(self) -> list[Finding]:
        findings = [self._ending()]
        if self._minds_collisions:
            hit = self._collision
            findings.append(Finding("no_collision", "failed" if hit else "passed", hit))
        return findings + [Finding("events", "failed", why) for why in self.runner.refusals[:1]]

    def _ending(self) -> Finding:
        player = self.runner
        if verdict := player.verdict:
            return Finding("verdict", "passed" if verdict.passes else "failed", verdict.reason)
        if player.engine.is_complete:
            words = f"At {player.time_s:.2f} s it reached its stop trigger"
            if player.script.can_succeed:
                return Finding("verdict", "failed", f"{words}, but no exitSuccess.")
            return Finding("completed", "passed", f"{words}.")
        if not player.has_begun:
            return Finding("completed", "failed", "It never began, as the ego never moved.")
        words = f"The run was stopped at {player.time_s:.2f} s, before the scenario's end."
        return Finding("completed", "skipped" if player.refusals else "failed", words)
