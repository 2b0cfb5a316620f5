"""The folder in which a dataset is put together. It outlives an interrupted export."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from awsim_py.core.errors import InputError
from awsim_py.datasets.export.workers import RECEIPT_FILE
from awsim_py.datasets.folders import check_free, make, write_file
from awsim_py.datasets.scratch import LOCK_FILE, PREFIX

INDEX_FILE = "dataset.json"
"""It is the last to appear."""

_MARK_FILE, _MOVING_FILE = ".awsim_py-export", "moving"

logger = logging.getLogger(__name__)


class Workshop:
    def __init__(self, out: Path) -> None:
        self._out, self._folder = out, out / f"{PREFIX}export"
        self.episodes, self._dataset = self._folder / "episodes", self._folder / "dataset"

    @contextmanager
    def open(self) -> Iterator[None]:
        """For this process alone."""
        if not (self._folder / _MARK_FILE).is_file():
            check_free(self._out)
            make(self._folder)
            (self._folder / _MARK_FILE).touch()
        try:
            lock = FileLock(self._folder / LOCK_FILE, timeout=0).acquire()
        except Timeout:
            raise InputError(
                f"{self._out}: another export is writing there. Wait for it to end."
            ) from None
        with lock:
            self._take_back()
            if others := sorted({*self._out.iterdir()} - {self._folder}):
                raise InputError(
                    f"{self._out}: holds {others[0].name}, and is never overwritten. Move that "
                    "away to go on with the export that was begun there, or name a new folder."
                )
            try:
                yield
            except BaseException:
                self._leave()
                raise

    @contextmanager
    def assembly(self) -> Iterator[Path]:
        """An empty folder, whose content becomes the dataset if the block ends well."""
        shutil.rmtree(self._dataset, ignore_errors=True)
        self._dataset.mkdir()
        yield self._dataset
        entries = sorted(self._dataset.iterdir(), key=lambda entry: entry.name == INDEX_FILE)
        write_file(self._folder / _MOVING_FILE, "\n".join(entry.name for entry in entries))
        for entry in entries:
            entry.rename(self._out / entry.name)
        (self._folder / _MOVING_FILE).unlink()
        shutil.rmtree(self._folder)

    def _leave(self) -> None:
        if any(self.episodes.glob(f"*/{RECEIPT_FILE}")) or (self._folder / _MOVING_FILE).exists():
            logger.info("What is done is kept, and an export to %s goes on from there.", self._out)
        else:
            shutil.rmtree(self._folder, ignore_errors=True)

    def _take_back(self) -> None:
        """What an export that was killed in its last step had moved out already."""
        if (moving := self._folder / _MOVING_FILE).exists():
            for name in moving.read_text("utf-8").splitlines():
                if (self._out / name).exists() and not (self._dataset / name).exists():
                    (self._out / name).rename(self._dataset / name)
            moving.unlink()
