"""Plays a storyboard beside a simulation: it watches the snapshots, and makes requests."""

from collections.abc import Callable
from typing import ClassVar

from awsim_py.core.state import Stateful
from awsim_py.scenario.requests import Request, attempt
from awsim_py.scenario.storyboard.elements import Storyboard
from awsim_py.scenario.storyboard.engine import Firing, StoryboardEngine

MOVING = 0.1
"""m/s. An ego that is faster has set off."""


class Runner(Stateful):
    """What all languages share. Each has its own subclass, which is its storyboard's player."""

    STATE: ClassVar[tuple[str, ...]] = (
        "engine", "refusals", "time_s", "has_begun", "_may_begin", "_due",
    )  # fmt: skip

    def __init__(self, storyboard: Storyboard, waits: bool) -> None:
        """If it `waits`, it begins when the ego first moves."""
        self.engine = StoryboardEngine(storyboard)
        self.refusals: list[str] = []
        self.time_s = 0.0
        """Since the scenario began."""
        self.has_begun, self._may_begin = False, not waits
        self._due: list[tuple[float, Request, str]] = []

    @property
    def events(self) -> list[Firing]:
        """Those that have fired, in that order."""
        return self.engine.firings

    @property
    def is_waiting(self) -> bool:
        """For the ego to move."""
        return not (self.has_begun or self._may_begin)

    def begin(self) -> None:
        """Wait no longer for the ego to move. Any thread may call it."""
        self._may_begin = True

    def request(self, request: Request, source: str, delay_s: float = 0.0) -> None:
        self._due.append((self.time_s + delay_s, request, source))

    def act(self, handle: Callable[[Request], None]) -> None:
        """Make the requests that were due at the storyboard's last step."""
        for due in [due for due in self._due if due[0] <= self.time_s + 1e-9]:
            self._due.remove(due)
            _, request, source = due
            if reason := attempt(handle, request, source):
                self.refusals.append(f"{source} was refused: {reason}")

    def _begins_now(self, ego_speed: float) -> bool:
        begins = not self.has_begun and (self._may_begin or abs(ego_speed) >= MOVING)
        self.has_begun |= begins
        return begins
