"""What a run of a scenario leaves: its verdict, and a trace to work out metrics from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from awsim_py.core.actors import ActorKind
from awsim_py.core.arrays import Bools, Floats
from awsim_py.scenario.storyboard.engine import Firing

__all__ = ["Collision", "Finding", "Firing", "Outcome", "Sighting", "Trace", "TraceBuilder"]

TRACE_PERIOD_S = 0.05


class Finding(NamedTuple):
    condition: str
    outcome: Literal["passed", "failed", "skipped"]
    detail: str = ""


class Collision(NamedTuple):
    time_s: float
    """Since the start."""
    what: str


@dataclass(frozen=True)
class Trace:
    """n rows of m entities: every 0.05 s, as a collision of the ego begins, and at the end."""

    times: Floats
    """(n,) s."""
    names: list[str]
    kinds: list[ActorKind]
    ego: int | None
    states: Floats
    """(n, m, 5) map x, y, z, heading and speed of each reference point. NaN while it is absent."""
    boxes: Floats
    """(m, 4) m: the centre ahead and to the left of that point, the length and the width."""
    jumps: Bools
    """(n, m) it has been put there since the row before, and has not driven there."""


@dataclass(frozen=True)
class Outcome:
    findings: list[Finding]
    events: list[Firing]
    collisions: list[Collision]
    """The ego's."""
    red_lights: int
    """How many the ego ran."""
    trace: Trace

    @property
    def passed(self) -> bool:
        return all(finding.outcome != "failed" for finding in self.findings)

    @property
    def reason(self) -> str:
        wanted = "passed" if self.passed else "failed"
        return " ".join(one.detail for one in self.findings if one.outcome == wanted and one.detail)


class Sighting(NamedTuple):
    """An entity in one row of a trace."""

    name: str
    kind: ActorKind
    box: tuple[float, float, float, float]
    state: tuple[float, float, float, float, float]
    placements: int
    """It goes up when the entity jumps."""


class TraceBuilder:
    def __init__(self, ego: int | str) -> None:
        """`ego` is the key of the ego's sightings."""
        self._ego = ego
        self._times: list[float] = []
        self._columns: dict[int | str, tuple[Sighting, list[int], list[tuple[float, ...]]]] = {}

    def add(self, time_s: float, sightings: Mapping[int | str, Sighting]) -> None:
        """A second row for the same time is left out."""
        if self._times and time_s <= self._times[-1]:
            return
        for key, seen in sightings.items():
            _, rows, values = self._columns.setdefault(key, (seen, [], []))
            rows.append(len(self._times))
            values.append((*seen.state, seen.placements))
        self._times.append(time_s)

    def build(self) -> Trace:
        table = np.full((len(self._times), len(self._columns), 6), np.nan)
        for column, (_, rows, values) in enumerate(self._columns.values()):
            table[rows, column] = values
        first = [seen for seen, _, _ in self._columns.values()]
        return Trace(
            times=np.array(self._times),
            names=[seen.name for seen in first],
            kinds=[seen.kind for seen in first],
            ego=list(self._columns).index(self._ego) if self._ego in self._columns else None,
            states=table[..., :5],
            boxes=np.reshape([seen.box for seen in first], (-1, 4)),
            jumps=np.diff(table[..., 5], axis=0, prepend=table[:1, :, 5]) > 0,
        )
