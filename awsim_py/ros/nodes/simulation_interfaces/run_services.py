"""The services that play, pause, step, reset and end the run. Each fills in its response."""

import threading
import time
from collections.abc import Callable, Iterator

from simulation_interfaces.msg import Result, SimulationState
from simulation_interfaces.srv import ResetSimulation, SetSimulationState

from awsim_py.core.errors import InputError
from awsim_py.core.schema import validate
from awsim_py.core.snapshot import Snapshot
from awsim_py.ros.nodes.simulation_interfaces.calls import CallError, carry_out
from awsim_py.ros.streams import Message
from awsim_py.scenario.requests import Pause, Remove, Reset, Spawn, Step
from awsim_py.sim.simulation import Simulation

_LOOK_S, _LAST_REPLY_S = 0.002, 0.3
_SCOPES, _CHANGES = ResetSimulation.Request, SetSimulationState.Response


class RunServices:
    def __init__(
        self, simulation: Simulation, spawned: Callable[[], list[Spawn]], end: Callable[[], None]
    ) -> None:
        """`end` ends the run."""
        self._simulation, self._spawned, self._end = simulation, spawned, end
        self._ticks, self._stepping = 0, threading.Lock()
        self._stopped_at: int | None = None
        """The value of `_ticks`. The state is STOPPED until the next tick."""
        simulation.source.watch(self._count)

    def get_simulation_state(self, _call: Message, response: Message) -> None:
        response.state.state = self._state()

    def set_simulation_state(self, call: Message, _response: Message) -> None:
        wanted = call.state.state
        if wanted == self._state():
            raise CallError(_CHANGES.ALREADY_IN_TARGET_STATE, "It is in that state already.")
        if wanted > SimulationState.STATE_QUITTING:
            raise CallError(_CHANGES.INCORRECT_TRANSITION, f"The state {wanted} cannot be set.")
        carry_out(self._simulation, Pause(paused=wanted != SimulationState.STATE_PLAYING))
        self._stopped_at = None
        if wanted == SimulationState.STATE_STOPPED:
            carry_out(self._simulation, Reset())
            self._stopped_at = self._ticks
        elif wanted == SimulationState.STATE_QUITTING:
            threading.Timer(_LAST_REPLY_S, self._end).start()

    def reset_simulation(self, call: Message, _response: Message) -> None:
        both = _SCOPES.SCOPE_STATE | _SCOPES.SCOPE_SPAWNED
        scope = both if call.scope in (_SCOPES.SCOPE_DEFAULT, _SCOPES.SCOPE_ALL) else call.scope
        if scope & ~both:
            raise CallError(
                Result.RESULT_FEATURE_UNSUPPORTED,
                "scope: give STATE, SPAWNED or both. The time never goes back.",
            )
        kept = [] if scope & _SCOPES.SCOPE_SPAWNED else self._spawned()
        for request in (Reset() if scope & _SCOPES.SCOPE_STATE else Remove(), *kept):
            carry_out(self._simulation, request)

    def step_simulation(self, call: Message, _response: Message) -> None:
        self.step(call.steps, lambda _: None, lambda: False)

    def step(
        self, steps: int, on_step: Callable[[int], None], is_cancelled: Callable[[], bool]
    ) -> None:
        """It returns after the last. `on_step` is told how many have been taken."""
        if not self._simulation.pace.paused:
            raise InputError("The simulation is playing. Pause it first.")
        if not self._stepping.acquire(blocking=False):
            raise InputError("Another call is stepping.")
        done = 0
        try:
            for done in self._take(steps) if steps else ():
                on_step(done)
                if is_cancelled():
                    carry_out(self._simulation, Pause())
                    break
        finally:
            self._stepping.release()
        if done < steps:
            raise InputError(f"It was interrupted after {done} of {steps} steps.")

    def _take(self, steps: int) -> Iterator[int]:
        """Counts them as they are done, until someone else plays, pauses or ends the run."""
        simulation, first, told = self._simulation, self._ticks, 0
        carry_out(simulation, validate(Step, {"ticks": steps}))
        while told < steps:
            is_over = not simulation.pace.steps or simulation.requests.is_closed
            done = min(self._ticks - first, steps)
            yield from range(told + 1, done + 1)
            told = done
            if is_over:
                return
            time.sleep(_LOOK_S)

    def _state(self) -> int:
        if not self._simulation.pace.paused:
            return int(SimulationState.STATE_PLAYING)
        is_stopped = self._stopped_at == self._ticks
        return int(SimulationState.STATE_STOPPED if is_stopped else SimulationState.STATE_PAUSED)

    def _count(self, snapshot: Snapshot) -> None:
        self._ticks += bool(snapshot.tick)
