"""The sensors' own processes, which the environment either starts or waits for."""

import logging
import signal
import subprocess
import sys
import time
from collections.abc import Sequence

from awsim_py.ros.remote.followers import Followers
from awsim_py.settings.root import Settings

_EXIT_S, _REMIND_S = 2.0, 20.0

logger = logging.getLogger(__name__)


class LaunchedSensors:
    """Others start them, as `ros2 launch` does, so they are known only by their reports."""

    def __init__(self, settings: Settings, followers: Followers) -> None:
        self._names, self._followers = set(settings.enabled_sensors), followers
        self._reminded_at = time.monotonic()

    def are_ready(self) -> bool:
        missing = self._names - set(self._followers.readings())
        if missing and time.monotonic() > self._reminded_at + _REMIND_S:
            self._reminded_at = time.monotonic()
            logger.info(
                "Time waits for the nodes of these sensors: %s.", ", ".join(sorted(missing))
            )
        return not missing

    def check(self) -> None:
        """Whoever started them sees them end. The clock notices their silence."""


class SensorProcesses:
    def __init__(self, settings: Settings, arguments: Sequence[str], followers: Followers) -> None:
        self._followers = followers
        self._running = {
            name: subprocess.Popen(
                [sys.executable, "-m", "awsim_py.cli.entry", sensor.kind, name, *arguments],
                # Each ends when this pipe closes, so not even SIGKILL leaves one behind. In a
                # session of its own, it does not get the terminal's Ctrl-C as well.
                stdin=subprocess.PIPE,
                start_new_session=True,
            )
            for name, sensor in settings.enabled_sensors.items()
        }

    def are_ready(self) -> bool:
        return {process.pid for process in self._running.values()} <= self._followers.processes()

    def check(self) -> None:
        for name, process in list(self._running.items()):
            if (status := process.poll()) is not None:
                cause = signal.Signals(-status).name if status < 0 else f"exit status {status}"
                logger.error(
                    "The sensor %s has died (%s). The simulation goes on without it.", name, cause
                )
                self._followers.forget(self._running.pop(name).pid)

    def close(self) -> None:
        for process in self._running.values():
            process.terminate()
        deadline = time.monotonic() + _EXIT_S
        for process in self._running.values():
            try:
                process.wait(max(deadline - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
