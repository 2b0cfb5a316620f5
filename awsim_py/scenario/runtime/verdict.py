"""Judges a scenario file: by its own verdict, or else by its stop trigger and collisions."""

from collections.abc import Sequence

from awsim_py.core.snapshot import Snapshot
from awsim_py.scenario.evaluator import Evaluator
from awsim_py.scenario.outcome import Finding
from awsim_py.scenario.runtime.player import Player
from awsim_py.scenario.settings import ScenarioSettings

_MOST_NAMED = 3


class FileEvaluator(Evaluator):
    STATE = ("runner", "goal", "_collision")
    runner: Player

    def __init__(self, scenario: ScenarioSettings, player: Player) -> None:
        self.scenario, self.runner, self.goal = scenario, player, None
        script = player.script
        is_only_traffic = (
            script.is_tier4 and scenario.moves_ego and not script.leaves_ego_to_autoware
        )
        judges_itself = script.can_succeed or (script.can_fail and is_only_traffic)
        self._minds_collisions = scenario.expect.no_collision and not judges_itself
        self._collision = ""

    @property
    def is_over(self) -> bool:
        return self.runner.is_over

    def watch(self, snapshot: Snapshot, run_s: float, hit: Sequence[str]) -> None:
        self.judge(hit, snapshot.ego.velocity[0])

    def judge(self, hit: Sequence[str], ego_speed: float = 0.0) -> None:
        """As `watch`, where there is no snapshot."""
        if self.is_over:
            return
        self.runner.decide(ego_speed)
        if self.is_over:  # No later tick will show what the last actions have put in its way.
            hit = [*hit, *self.runner.touching()]
        if hit and not self._collision:
            self._collision = f"At {self.runner.time_s:.2f} s the ego collided with {hit[0]}."

    def cut_short(self) -> None:
        """One that has not reached its end fails in any case."""

    def findings(self) -> list[Finding]:
        findings = [self._ending()]
        if self._minds_collisions:
            hit = self._collision
            findings.append(Finding("no_collision", "failed" if hit else "passed", hit))
        elif self._collision:
            findings[0] = findings[0]._replace(detail=f"{findings[0].detail} {self._collision}")
        return findings + [Finding("events", "failed", why) for why in self.runner.refusals[:1]]

    def _ending(self) -> Finding:
        player = self.runner
        if verdict := player.verdict:
            return Finding("verdict", "passed" if verdict.passes else "failed", verdict.reason)
        if player.engine.is_complete:
            words = f"At {player.time_s:.2f} s it reached its stop trigger"
            if player.script.can_succeed:
                return Finding("verdict", "failed", f"{words}, but no exitSuccess.")
            return Finding("completed", "passed", f"{words}.{self._unfired()}")
        if not player.has_begun:
            return Finding("completed", "failed", "It never began, as the ego never moved.")
        words = f"The run was stopped at {player.time_s:.2f} s, before the scenario's end."
        return Finding("completed", "skipped" if player.refusals else "failed", words)

    def _unfired(self) -> str:
        """A pass may mean only that the danger never came."""
        engine = self.runner.engine
        fired = {firing.name for firing in engine.firings}
        events = (one.name for one in engine.storyboard.elements if one.kind == "event")
        names = [f"'{name}'" for name in dict.fromkeys(events) if name not in fired]
        more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
        return f" Never fired: {', '.join(names[:_MOST_NAMED])}{more}." if names else ""
