"""Keeps track of the sensors in other processes, so that the clock can wait for them."""

import logging
import threading

from awsim_py.ros.remote.internal import Progress

SILENCE_S = 5.0
"""A sensor is taken for dead after this much waiting with no report. Time for which this process
was itself stopped does not count."""

logger = logging.getLogger(__name__)


class Followers:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._reports: dict[tuple[str, int], tuple[Progress, float]] = {}
        self._dead_processes: set[int] = set()

    def report(self, progress: Progress) -> None:
        with self._changed:
            self._reports[progress.name, progress.process] = progress, 0.0
            if progress.leaving or progress.process in self._dead_processes:
                del self._reports[progress.name, progress.process]
            self._changed.notify()

    def forget(self, process: int) -> None:
        """For a process that is known to have ended."""
        with self._changed:
            self._dead_processes.add(process)
            self._reports = {
                key: value for key, value in self._reports.items() if key[1] != process
            }

    def processes(self) -> set[int]:
        with self._changed:
            return {process for _, process in self._reports}

    def readings(self) -> dict[str, int]:
        """How many each has published, by its name in the settings."""
        with self._changed:
            return {report.sensor: report.readings for report, _ in self._reports.values()}

    def behind(self, time_ns: int, timeout_s: float, finishing: bool = False) -> list[Progress]:
        """Those not near this time (or at it, when finishing) after waiting a while for them."""

        def late() -> list[Progress]:
            reports = (progress for progress, _ in self._reports.values())
            return [
                report
                for report in reports
                if report.done_ns + (0 if finishing else report.slack_ns) < time_ns
            ]

        with self._changed:
            if not self._changed.wait_for(lambda: not late(), timeout_s):
                for key, (progress, waited_s) in list(self._reports.items()):
                    self._reports[key] = progress, waited_s + timeout_s
                    if waited_s > SILENCE_S:
                        logger.error(
                            "The sensor %s has died or hangs. The simulation goes on without it.",
                            progress.name,
                        )
                        del self._reports[key]
            return late()
