"""A report's folder, with a journal of the results so far, from which a sweep goes on."""

import dataclasses
import json
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from awsim_py.core.errors import InputError
from awsim_py.datasets.folders import make, write_file
from awsim_py.datasets.scratch import LOCK_FILE
from awsim_py.sweeps.results import Result
from awsim_py.sweeps.running import file_digest

TABLE_FILE, PAGE_FILE = "results.csv", "index.html"
JOURNAL_FILE = ".journal.jsonl"


class Journal:
    """It holds the folder's lock until it is closed."""

    def __init__(self, folder: Path) -> None:
        self._path, reports = folder / JOURNAL_FILE, [folder / TABLE_FILE, folder / PAGE_FILE]
        if not self._path.exists() and (taken := next(filter(Path.exists, reports), None)):
            raise InputError(
                f"{taken}: exists already, and is from no sweep. Give --report another folder."
            )
        make(folder)
        self._lock = FileLock(folder / LOCK_FILE, timeout=0)
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(
                f"{folder}: another sweep is writing there. Wait for it to end."
            ) from None
        self._file = self._path.open("a+b")
        self._file.seek(0)
        self._results = dict(_entries(self._file))
        self._file.write(b"\n")  # A sweep that was killed may have left half a line.
        for report in reports:  # An earlier sweep's must not pass for this one's.
            report.unlink(missing_ok=True)

    def find(self, key: str) -> Result | None:
        """What was noted under this key, if none of its files has changed since."""
        result = self._results.get(key)
        if result and all(file_digest(path) == was for path, was in result.files.items()):
            return result
        return None

    def note(self, key: str, result: Result) -> None:
        """An error is not kept, as its cause may be gone the next time."""
        if result.verdict != "error":
            self._results[key] = result
            self._file.write(_line(key, result))
            self._file.flush()

    def conclude(self) -> None:
        """The sweep is whole. A later one runs again what its files alone do not decide."""
        kept = [_line(key, result) for key, result in self._results.items() if result.is_repeatable]
        write_file(self._path, b"".join(kept))

    def close(self) -> None:
        self._file.close()
        self._lock.release()


def _line(key: str, result: Result) -> bytes:
    return json.dumps([key, vars(result)]).encode() + b"\n"


def _entries(lines: Iterable[bytes]) -> Iterable[tuple[str, Result]]:
    for line in lines:
        with suppress(ValueError, TypeError):
            key, values = json.loads(line)
            result = Result(**values)
            yield key, dataclasses.replace(result, roads=sys.intern(result.roads))
