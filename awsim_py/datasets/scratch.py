"""Folders for unfinished work, which a later run clears if their process was killed."""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

PREFIX = "unfinished-"
LOCK_FILE = ".lock"
"""The kernel frees its lock when the process ends, however it does."""

_MARK_FILE = ".awsim_py-scratch"

logger = logging.getLogger(__name__)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """An empty folder under `parent`, which is removed when the block ends."""
    clear_abandoned(parent)
    folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent))
    with FileLock(folder / LOCK_FILE):
        try:
            # Only once it is locked, so that nobody takes a new folder for an abandoned one.
            (folder / _MARK_FILE).touch()
            (work := folder / "work").mkdir()
            yield work
        finally:
            _remove(folder)


def clear_abandoned(parent: Path) -> None:
    """A name proves nothing: a folder goes only if it has our mark, and nobody holds its lock."""
    for folder in parent.glob(f"{PREFIX}*"):
        with suppress(OSError):  # A lock that is held is a TimeoutError.
            is_ours = folder.lstat().st_uid == os.getuid() and not folder.is_symlink()
            if is_ours and (folder / _MARK_FILE).is_file():
                with FileLock(folder / LOCK_FILE, timeout=0):
                    _remove(folder)
                logger.info("Removed %s, which a killed run had left.", folder)


def _remove(folder: Path) -> None:
    """The mark goes last, since this takes a while and may be killed too."""
    shutil.rmtree(folder / "work", ignore_errors=True)
    shutil.rmtree(folder, ignore_errors=True)
