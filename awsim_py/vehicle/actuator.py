"""Dead time, then a first-order lag, with limits on the value and its rate."""

import math
from collections import deque

from awsim_py.core.state import Stateful


class Actuator(Stateful):
    STATE = ("coming",)

    def __init__(
        self, dead_time_s: float, time_constant_s: float, limit: float, rate_limit: float, dt: float
    ) -> None:
        self._limit, self._most_change = limit, rate_limit * dt
        self._gain = 1 - math.exp(-dt / time_constant_s) if time_constant_s else 1.0
        self.coming = deque([0.0] * (round(dead_time_s / dt) + 1), round(dead_time_s / dt) + 1)
        """Its value now, and on each tick of the dead time."""

    @property
    def value(self) -> float:
        return self.coming[0]

    def step(self, command: float) -> None:
        last = self.coming[-1]
        change = min(max(self._gain * (command - last), -self._most_change), self._most_change)
        self.coming.append(min(max(last + change, -self._limit), self._limit))

    def command_for(self, value: float) -> float:
        """The command that gives this value as soon as the dead time is over."""
        return self.coming[-1] + (value - self.coming[-1]) / self._gain

    def reset(self) -> None:
        self.coming.extend([0.0] * len(self.coming))
