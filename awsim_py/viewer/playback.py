"""A scenario in the cockpit: it waits for Start, and stays on its verdict."""

import logging
import math
import threading
from typing import Any

from awsim_py.scenario.requests import Pause, Reset
from awsim_py.settings.root import Settings
from awsim_py.sim.simulation import Simulation
from awsim_py.sim.tracing import Tracer
from awsim_py.sweeps.metrics import METRICS, drive_of, measure

_LOOK_S = 0.02
_MOST_EVENTS = 100

logger = logging.getLogger(__name__)


def has_story(settings: Settings) -> bool:
    """`--junit` alone makes a scenario too, in which there is nothing to wait for."""
    scenario = settings.scenario
    return bool(
        scenario
        and (scenario.file or scenario.start or scenario.goal or scenario.actors or scenario.events)
    )


class Playback:
    """Make it before the first tick."""

    def __init__(self, simulation: Simulation, can_repeat: bool) -> None:
        self._simulation, self._can_repeat = simulation, can_repeat
        self._tracer, self._is_finished = Tracer(simulation), False
        self._verdict: dict[str, Any] | None = None
        simulation.handle(Pause())

    def shown(self) -> dict[str, Any]:
        simulation, evaluator = self._simulation, self._simulation.evaluator
        assert evaluator
        return {
            "name": evaluator.scenario.name,
            "is_waiting": simulation.pace.paused and not simulation.snapshot.tick,
            "has_begun": evaluator.runner.has_begun,
            "time_s": evaluator.runner.time_s,
            "events": evaluator.runner.events[-_MOST_EVENTS:],
            "verdict": self._verdict,
            "can_repeat": self._can_repeat,
        }

    def run_again(self) -> None:
        """Call it between ticks."""
        self._simulation.handle(Reset())
        self._simulation.handle(Pause(paused=False))

    def finish(self) -> None:
        self._is_finished = self._verdict is not None

    def goes_again(self, stop: threading.Event) -> bool:
        """Show the verdict until the run is reset, which gives True, or finished or stopped."""
        simulation, last_tick = self._simulation, self._simulation.snapshot.tick
        self._verdict = self._judged()
        logger.info("The cockpit shows the verdict. Press Finish there, or Ctrl-C here, to go on.")
        while simulation.snapshot.tick >= last_tick:
            if self._is_finished or stop.wait(_LOOK_S):
                return False
            simulation.carry_out_requests()
        self._verdict = None
        return True

    def _judged(self) -> dict[str, Any]:
        outcome = self._tracer.outcome()
        found = measure(outcome, drive_of(outcome), self._simulation.world.network)
        metrics = [
            (name, f"{found[name]:.4g}" if math.isfinite(found[name]) else "none", meaning)
            for name, meaning, _ in METRICS
            if name in found
        ]
        return {"passed": outcome.passed, "findings": outcome.findings, "metrics": metrics}
