"""How long the drawing thread rests, so that it takes only the time that the run can spare."""

from typing import NamedTuple

_USABLE = 0.75
"""Of the machine's cores, for this process. The rest is for the browser and the subscribers."""
_LEAST_SHARE, _MOST_SHARE = 0.2, 0.9
_LONGEST_REST_S = 1.0
_MEMORY_S = 1.0


class Times(NamedTuple):
    """s, each from its own zero."""

    wall: float
    thread: float
    """The drawing thread's CPU time."""
    process: float


class Rests:
    def __init__(self, cores: int, now: Times) -> None:
        self._cores, self._last, self._others = cores, now, 0.0

    def after(self, began: Times, ended: Times) -> float:
        """s to rest after a piece of work."""
        wall, own, process = (now - then for now, then in zip(ended, self._last, strict=True))
        # The cores that the run itself takes, as a mean, since its sensors work in bursts.
        self._others += (process - own - self._others * wall) / max(wall, _MEMORY_S)
        self._last, work_s = ended, max(ended.wall - began.wall, 1e-6)
        spare = min(_USABLE * self._cores - self._others, _MOST_SHARE)
        # Work that had to wait for a core shows that other programs need them.
        share = max(spare * min((ended.thread - began.thread) / work_s, 1), _LEAST_SHARE)
        return min(work_s * (1 / share - 1), _LONGEST_REST_S)
