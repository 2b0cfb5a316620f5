"""A stack's drive to a goal, measured against the truth."""

import math
from collections import deque
from collections.abc import Callable

from awsim_py.core.arrays import Floats
from awsim_py.core.snapshot import Snapshot
from awsim_py.scenario.red_lights import RedLights
from awsim_py.traffic.network.start import Start

_AT_GOAL_M, _SETTLED_S, _STUCK_S = 3.0, 2.0, 180.0
_SETTLED_M, _STUCK_M = 0.05, 2.0
"""It may stir by this much. A car that pushes against a kerb is never quite still."""
_KEPT_TICKS = 2000
"""An estimate that is older than this has no truth to be compared with."""


class Trip:
    """Other threads call `begin`, `abandon` and `estimate`. The simulation's calls `watch`."""

    def __init__(self, goal: Start, lights: RedLights) -> None:
        self.goal, self._lights = goal, lights
        self.ends_at_goal = True
        """Not so under a storyboard, which may have more to say once the ego has arrived."""
        self.on_engaged: Callable[[], None] = lambda: None
        """Called on another thread, when the stack has taken over."""
        self.on_minimum_risk: Callable[[tuple[str, str]], None] | None = None
        """Likewise, with the state and the behaviour of the stack's minimum risk manoeuvre."""
        self.has_begun = self.has_arrived = False
        self.failure = ""
        self.distance_m = self.duration_s = 0.0
        self.collisions = self.red_lights = 0
        self.worst_error_m: float | None = None
        """In x and y, between the stack's pose and the true one of the same stamp."""
        self._truth: dict[int, Floats] = {}
        self._estimates: deque[tuple[int, float, float]] = deque()
        self._latest: Snapshot | None = None
        self._stays: dict[float, tuple[float, Floats]] = {}

    @property
    def is_over(self) -> bool:
        return (self.has_arrived and self.ends_at_goal) or bool(self.failure)

    def begin(self) -> None:
        self.has_begun = True

    def abandon(self, reason: str) -> None:
        self.failure = reason

    def estimate(self, time_ns: int, x: float, y: float) -> None:
        if self.has_begun:
            self._estimates.append((time_ns, x, y))

    def watch(self, snapshot: Snapshot) -> None:
        """Call it after every tick."""
        before, self._latest = self._latest, snapshot
        position = snapshot.ego.pose.position
        self.collisions += snapshot.ego.collided
        self.red_lights += self._lights.watch(snapshot) is not None
        if before is None or not self.has_begun or self.has_arrived or self.failure:
            return
        self.duration_s += (snapshot.time_ns - before.time_ns) / 1e9
        if before.ego.placements == snapshot.ego.placements:
            self.distance_m += math.dist(before.ego.pose.position, position)
        self._compare(snapshot)
        has_settled = self._stayed_s(position, _SETTLED_M) >= _SETTLED_S
        self.has_arrived = has_settled and self._to_goal_m() <= _AT_GOAL_M
        if self._stayed_s(position, _STUCK_M) >= _STUCK_S:
            self.abandon(f"The ego has not moved for {_STUCK_S:g} s.")

    def report(self) -> list[str]:
        error = "unknown" if self.worst_error_m is None else f"{self.worst_error_m:.3f} m"
        reason = self.failure or "The run ended first."
        return [
            "The ego reached its goal."
            if self.has_arrived
            else f"The ego is {self._to_goal_m():.1f} m from its goal. {reason}",
            f"  Distance: {self.distance_m:.1f} m in {self.duration_s:.1f} s",
            f"  Worst localisation error: {error}",
            f"  Collisions: {self.collisions}",
            f"  Red lights run: {self.red_lights}",
        ]

    def _stayed_s(self, position: Floats, within_m: float) -> float:
        since_s, place = self._stays.setdefault(within_m, (self.duration_s, position))
        if math.dist(place, position) <= within_m:
            return self.duration_s - since_s
        self._stays[within_m] = self.duration_s, position
        return 0.0

    def _compare(self, snapshot: Snapshot) -> None:
        self._truth[snapshot.time_ns] = snapshot.ego.pose.position[:2]
        if len(self._truth) > _KEPT_TICKS:
            del self._truth[next(iter(self._truth))]
        while self._estimates and self._estimates[0][0] <= snapshot.time_ns:
            time_ns, *place = self._estimates.popleft()
            if time_ns in self._truth:
                error = math.dist(self._truth[time_ns], place)
                self.worst_error_m = max(self.worst_error_m or 0.0, error)

    def _to_goal_m(self) -> float:
        latest = self._latest
        return math.dist(latest.ego.pose.position, self.goal.position) if latest else math.nan
