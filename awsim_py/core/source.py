"""The one way out of a simulation: live nodes, the recorder and the API all watch a source."""

from collections import deque
from collections.abc import Callable

from awsim_py.core.snapshot import Past, Snapshot

Watcher = Callable[[Snapshot], None]


class SnapshotSource:
    """Gives each tick's snapshot to its watchers, and keeps as many as they look back."""

    def __init__(self) -> None:
        self._watchers: list[Watcher] = []
        self._past: deque[Snapshot] = deque(maxlen=1)

    def watch(self, watcher: Watcher) -> None:
        """Watchers are called in the order in which they came, on the simulation's thread."""
        self._watchers.append(watcher)

    def unwatch(self, watcher: Watcher) -> None:
        self._watchers.remove(watcher)

    def keep(self, span_ticks: int) -> None:
        """From now on `past` reaches back at least this far."""
        self._past = deque(self._past, max(span_ticks + 1, self._past.maxlen or 0))

    def publish(self, snapshot: Snapshot) -> None:
        """One that does not follow the last, as after a reset, starts a new past."""
        if self._past and snapshot.tick != self._past[-1].tick + 1:
            self._past.clear()
        self._past.append(snapshot)
        for watcher in self._watchers:
            watcher(snapshot)

    def past(self, span_ticks: int) -> Past:
        """The latest snapshot and those of `span_ticks` before it, or as many as there are."""
        return [self._past[index] for index in range(-min(span_ticks + 1, len(self._past)), 0)]
