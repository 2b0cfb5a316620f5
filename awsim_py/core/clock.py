"""The fixed step, the OutputHz gate, and pacing against a wall clock that the caller reads."""

import math
from fractions import Fraction
from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator

from awsim_py.core.errors import InputError
from awsim_py.core.schema import Frozen

NANOSECONDS = 1_000_000_000
GATE_SLACK_NS = 10_000
MAX_CATCH_UP_S = 1 / 3


def _positive_or_max(value: Any) -> float | str:
    if str(value).lower() == "max":
        return "max"
    try:
        scale = float(str(value))
    except ValueError:
        scale = math.nan
    if not 0 < scale < math.inf:
        raise ValueError("it should be a number above 0, or max")
    return scale


TimeScale = Annotated[float | Literal["max"], PlainValidator(_positive_or_max)]


class ClockSettings(Frozen):
    fixed_timestep: float = Field(default=0.01, ge=0.0001, le=0.1)
    """Seconds per tick."""
    gate: Literal["exact", "awsim"] = "exact"
    """`exact` keeps each sensor's long-run rate; `awsim` drops the timer's remainder."""
    time_scale: TimeScale = 1.0
    """Simulated seconds per second in a live run, or `max`."""
    start: Annotated[int, Field(ge=0, le=2 * 10**9)] | Literal["now", "external"] = 0
    """The first time in seconds. `now` is the wall clock's; `external` follows a `/clock`."""
    lockstep_period_s: float | None = Field(default=None, gt=0, le=10)
    """The controller's period. Time then waits for each of its commands."""
    lockstep_timeout_s: float = Field(default=10.0, gt=0)
    """Of wall-clock time, for one command."""

    @property
    def step_ns(self) -> int:
        return round(self.fixed_timestep * NANOSECONDS)

    def ticks(self, seconds: float) -> int:
        """How many ticks make up a duration: at least one."""
        return max(1, round(seconds * NANOSECONDS / self.step_ns))


class Gate:
    """Says on which ticks a sensor fires, from the tick number alone.

    A timer gains one step per tick and fires on reaching 1/Hz - 10 µs. The `exact` gate then takes
    one period off the timer; the `awsim` gate zeroes it, which rounds the period up to whole ticks.
    """

    def __init__(self, output_hz: float, clock: ClockSettings, key: str = "output_hz") -> None:
        self._step_ns = clock.step_ns
        self._period_ns = NANOSECONDS / Fraction(str(output_hz))
        if self._period_ns < self._step_ns - GATE_SLACK_NS:
            raise InputError(
                f"{key}: {output_hz:g} Hz is above the step rate of {1 / clock.fixed_timestep:g} "
                f"Hz. Lower it, or set clock.fixed_timestep to {1 / output_hz:.6g} or less."
            )
        self.period_ticks = max(1, math.ceil((self._period_ns - GATE_SLACK_NS) / self._step_ns))
        if clock.gate == "awsim" or self._period_ns < self._step_ns:
            self._period_ns = Fraction(self.period_ticks * self._step_ns)
        self._numerator, self._denominator = self._period_ns.as_integer_ratio()

    @classmethod
    def at_most(cls, output_hz: float, clock: ClockSettings) -> "Gate":
        """A gate at this rate, or on every tick if the step is too long for it."""
        return cls(min(output_hz, 1 / clock.fixed_timestep), clock)

    @property
    def real_hz(self) -> float:
        return float(NANOSECONDS / self._period_ns)

    @property
    def period_s(self) -> float:
        return 1 / self.real_hz

    def fires(self, tick: int) -> bool:
        return tick > 0 and self._fired_by(tick) > self._fired_by(tick - 1)

    def _fired_by(self, tick: int) -> int:
        timer_ns = tick * self._step_ns + GATE_SLACK_NS
        return timer_ns * self._denominator // self._numerator


class Pacer:
    """Says how long to wait before each tick. Ticks are never skipped: time slows instead."""

    def __init__(self, step_s: float, now: float) -> None:
        self._step_s, self._due = step_s, now
        self.lost_s = 0.0
        """Wall-clock seconds that were given up instead of caught up."""

    def restart(self, now: float) -> None:
        """After a pause, which is not time to catch up."""
        self._due = now

    def is_early(self, now: float, time_scale: TimeScale) -> bool:
        return time_scale != "max" and now < self._due + self._step_s / time_scale

    def delay(self, now: float, time_scale: TimeScale) -> float:
        """Seconds from `now` until the next tick is due. Call it once per tick."""
        if time_scale == "max":
            self.restart(now)
            return 0.0
        self._due += self._step_s / time_scale
        beyond_catching_up = max(0.0, now - self._due - MAX_CATCH_UP_S)
        self._due += beyond_catching_up
        self.lost_s += beyond_catching_up
        return max(0.0, self._due - now)
