"""Parameters, variables, time and the environment: their conditions and actions."""

import logging
import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from awsim_py.scenario.storyboard.elements import Action, Activation, Test

if TYPE_CHECKING:
    from awsim_py.scenario.runtime.player import Player

Value = bool | int | float | str
Rule = Literal["equalTo", "notEqualTo", "greaterThan", "greaterOrEqual", "lessThan", "lessOrEqual"]

logger = logging.getLogger(__name__)


class Comparison(NamedTuple):
    rule: Rule
    value: float
    tolerance: float = 1e-6
    """Numbers that are this close are equal."""

    def holds(self, number: float) -> bool:
        """NaN, which stands for what cannot be measured, is only ever unequal."""
        rule, excess = self.rule, 0.0 if number == self.value else number - self.value
        if rule == "greaterThan":
            return excess > self.tolerance
        if rule == "lessThan":
            return excess < -self.tolerance
        if rule == "greaterOrEqual":
            return excess >= -self.tolerance
        if rule == "lessOrEqual":
            return excess <= self.tolerance
        return (abs(excess) <= self.tolerance) == (rule == "equalTo")


def compared(value: Value, rule: Rule, other: Value) -> bool:
    """Text that is a number on both sides is compared as one, and other text by its letters."""
    try:
        return Comparison(rule, float(other), 1e-9).holds(float(value))
    except ValueError:
        return Comparison(rule, 0.0).holds((str(value) > str(other)) - (str(value) < str(other)))


@dataclass
class Slot:
    """A parameter or a variable, and a value of its type. Both are set once all has been read."""

    number: int = -1
    """In `Player.values`."""
    value: Value = 0


@dataclass(frozen=True)
class HasValue(Test):
    slot: Slot
    rule: Rule

    def holds(self, player: "Player") -> bool:
        value, other = player.values[self.slot.number], self.slot.value
        if self.rule == "equalTo" and type(value) is bool:
            return value == other
        return compared(value, self.rule, other)


@dataclass(frozen=True)
class SetValue(Action):
    slot: Slot
    how: Literal["set", "add", "multiply"]

    def start(self, player: "Player", activation: Activation) -> None:
        old, new = player.values[self.slot.number], self.slot.value
        if self.how != "set":
            number = float(old) + float(new) if self.how == "add" else float(old) * float(new)
            new = int(number) if isinstance(old, int) and math.isfinite(number) else number
        player.values[self.slot.number] = new


@dataclass(frozen=True)
class TimeIs(Test):
    comparison: Comparison

    def holds(self, player: "Player") -> bool:
        return self.comparison.holds(player.time_s)


@dataclass
class Environment:
    """Whatever is None has not been set."""

    hour: float | None = None
    date_s: float | None = None
    """The local date and time, as seconds since 1970, at the scenario's time 0."""
    clock_runs: bool = False
    fog_visibility_m: float | None = None
    rain_mm_h: float | None = None
    snow_mm_h: float | None = None
    friction: float | None = None
    """A factor."""


@dataclass(frozen=True)
class SetEnvironment(Action):
    changes: Environment = field(default_factory=Environment)

    def start(self, player: "Player", activation: Activation) -> None:
        changes = {key: value for key, value in vars(self.changes).items() if value is not None}
        if self.changes.date_s is None:
            del changes["clock_runs"]
        else:
            changes["date_s"] -= player.time_s * self.changes.clock_runs
        player.environment = Environment(**vars(player.environment) | changes)


@dataclass(frozen=True)
class DateIs(Test):
    comparison: Comparison

    def holds(self, player: "Player") -> bool:
        now = player.environment
        if now.date_s is None:
            return False
        return self.comparison.holds(now.date_s + player.time_s * now.clock_runs)


@dataclass(frozen=True)
class Exit(Action):
    passes: bool

    def start(self, player: "Player", activation: Activation) -> None:
        player.exit(self.passes, activation.action)


@dataclass(frozen=True)
class Wait(Action):
    seconds: float = 0.0
    message: str = ""

    def start(self, player: "Player", activation: Activation) -> None:
        if self.message:
            logger.info("At %.2f s the scenario says: %s", player.time_s, self.message)
        player.last_for(activation.action, self.seconds)
