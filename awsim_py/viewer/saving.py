"""The recordings and scenario files that the page asks for. The page never chooses a path."""

import itertools
import logging
import shlex
import time
from pathlib import Path
from typing import Any

from awsim_py.core.errors import InputError, SetupError
from awsim_py.core.schema import dump_yaml
from awsim_py.datasets.folders import write_file
from awsim_py.datasets.recording.bag import Destination
from awsim_py.datasets.recording.recorder import Recorder
from awsim_py.ros.live import LiveRun
from awsim_py.viewer.staging import staged_settings

logger = logging.getLogger(__name__)


class Saving:
    """Call its methods between ticks. `shown` is for any thread."""

    def __init__(self, live: LiveRun, bag: Destination | None) -> None:
        """`bag` is one that the run is recording already."""
        self._live, self._is_recording = live, bag is not None
        self._folder, self._command = bag.folder.absolute() if bag else None, ""

    def shown(self) -> dict[str, Any]:
        folder = str(self._folder or "")
        return {"is_recording": self._is_recording, "folder": folder, "command": self._command}

    def start_recording(self) -> None:
        if self._is_recording:
            raise InputError("it is recording already.")
        bag = Destination(_free_path("recording"))
        try:
            self._live.record(lambda simulation, streams: Recorder(bag, simulation, streams).open())
        except (SetupError, OSError) as error:
            raise InputError(str(error)) from None
        self._folder, self._is_recording = bag.folder, True
        logger.info("Recording to %s.", bag.folder)

    def stop_recording(self) -> None:
        self._live.record(None)
        self._is_recording = False

    def save_scenario(self) -> None:
        path = _free_path("staged", ".yaml")
        text = dump_yaml(staged_settings(self._live.simulation, path.stem))
        try:
            write_file(path, text)
        except OSError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None
        self._command = shlex.join(["awsim_py", "scenario", str(path), "--viewer"])
        logger.info("Saved what is staged to %s.", path)


def _free_path(stem: str, suffix: str = "") -> Path:
    """In the working folder, named after the time."""
    stem += time.strftime("_%Y-%m-%d_%H-%M-%S")
    names = (f"{stem}{f'_{count}' * (count > 1)}{suffix}" for count in itertools.count(1))
    return next(path for name in names if not (path := Path.cwd() / name).exists())
