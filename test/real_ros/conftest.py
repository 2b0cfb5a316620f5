"""Tests that need a sourced ROS, and some Autoware too. `make test-ros` runs them in turn."""

import os
import signal
import subprocess
from contextlib import suppress

import pytest
from harness import DEADLINE_S, Processes


class Ros2(Processes):
    """Runs the `ros2` command with the colcon-built package sourced."""

    def __init__(self, folder, prefix):
        super().__init__(folder)
        self._sourcing = ("-c", f'. "{prefix.parent}/local_setup.sh" && exec ros2 "$@"', "ros2")

    def start_ros2(self, *arguments, **options):
        return self.start("/bin/sh", *self._sourcing, *arguments, start_new_session=True, **options)

    def run(self, *arguments, seconds=DEADLINE_S):
        """Its output. It must succeed."""
        process = self.start_ros2(*arguments, stdin=subprocess.DEVNULL)
        assert process.wait(seconds) == 0, self.output(process)
        return self.output(process)

    def kill_all(self):
        """With the nodes that `ros2 launch` has started."""
        for process in self._logs:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        super().kill_all()


@pytest.fixture
def ros2(colcon_install, domain, tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "log"))
    (tmp_path / "ros2").mkdir()
    started = Ros2(tmp_path / "ros2", colcon_install)
    yield started
    started.kill_all()
