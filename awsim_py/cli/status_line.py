"""The progress of a run or a recording."""

import time

from rich.live import Live
from rich.text import Text

from awsim_py.cli.console import results
from awsim_py.core.snapshot import Snapshot


class StatusLine(Live):
    """Rewritten in place on a terminal; in a log, a line every few seconds."""

    def __init__(self, duration: float | None, step_s: float) -> None:
        super().__init__(console=results, auto_refresh=False)
        self._step_s = step_s
        self._goal = f" of {duration:g}" if duration else ""
        self._interval_s = 0.5 if results.is_terminal else 5.0
        self._since: tuple[float, float] | None = None
        self._due = 0.0
        self._latest: Snapshot | None = None
        self._ticks, self._ticked_at = 0, 0.0

    def on_tick(self, snapshot: Snapshot) -> None:
        if not snapshot.tick:  # A start or a reset takes no time.
            return
        now = time.monotonic()
        self._latest, self._ticks, self._ticked_at = snapshot, self._ticks + 1, now
        if self._since is None:
            self._since = (now, self._ticks * self._step_s)
            self._due = now + min(self._interval_s, 1.0)
        elif now >= self._due:
            self._show()

    def stop(self) -> None:
        self._show()
        super().stop()

    def _show(self) -> None:
        # The last line comes after the shutdown, which must not count against the factor.
        snapshot, now = self._latest, self._ticked_at
        if snapshot is None or self._since is None or self._ticks * self._step_s == self._since[1]:
            return
        seconds = self._ticks * self._step_s
        factor = (seconds - self._since[1]) / (now - self._since[0])
        vehicles, walkers, cyclists, parked = snapshot.head_count()
        line = (
            f"time {seconds:.1f}{self._goal} s | real-time factor {factor:.2f} | "
            f"speed {snapshot.ego.velocity[0] * 3.6:.1f} km/h | "
            f"NPCs {vehicles} | pedestrians {walkers}"
        )
        line += f" | cyclists {cyclists}" * bool(cyclists) + f" | parked {parked}" * bool(parked)
        self._since, self._due = (now, seconds), now + self._interval_s
        if results.is_terminal:
            self.update(Text(line), refresh=True)
        else:
            results.print(line)
