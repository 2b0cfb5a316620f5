"""Restores a rosbag2 that was cut off."""

import json
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from mcap.exceptions import McapError
from mcap.records import Message
from mcap.stream_reader import StreamReader

from awsim_py.core.errors import InputError
from awsim_py.datasets.recording.bag import (
    UNFINISHED_FILE,
    Channel,
    Destination,
    Write,
    mark_whole,
    open_bag,
)
from awsim_py.datasets.scratch import LOCK_FILE, scratch_folder


def recover(folder: Path, also: Write) -> int:
    """Make an unfinished bag whole, passing each message to `also`. Returns how many."""
    _check_unfinished(folder)
    try:
        with FileLock(folder / LOCK_FILE, timeout=0):
            _check_unfinished(folder)  # Its writer may have ended just now.
            return _rewrite(folder, also)
    except Timeout:
        raise InputError(
            f"{folder}: is still being written, so it is left as it is. Wait for that run to end, "
            "or stop it with Ctrl-C, which leaves a whole bag."
        ) from None


def _check_unfinished(folder: Path) -> None:
    if not (folder / UNFINISHED_FILE).is_file():
        state = "is whole already" if (folder / "metadata.yaml").exists() else "is no recording"
        raise InputError(f"{folder}: {state}, so there is nothing to recover.")


def _rewrite(folder: Path, also: Write) -> int:
    notes, count = json.loads((folder / UNFINISHED_FILE).read_bytes()), 0
    channels = [Channel(*fields) for fields in notes["channels"]]
    (file,) = folder.glob("*.mcap" if notes["storage"] == "mcap" else "*.db3")
    with scratch_folder(folder) as scratch:
        new = Destination(scratch / file.stem, notes["storage"], notes["compress"])
        with open_bag(new, channels, "") as write:
            for number, time_ns, data in _remains(file):
                for take in (write, also):
                    take(channels[number - 1].topic, time_ns, data)
                count += 1
        for name in (file.name, "metadata.yaml"):
            (new.folder / name).replace(folder / name)
    mark_whole(folder)
    return count


def _remains(file: Path) -> Iterator[Any]:
    """The channel number, time and data of each message up to the break."""
    if file.suffix == ".db3":
        with closing(sqlite3.connect(file)) as database:
            yield from database.execute(
                "SELECT topic_id, timestamp, data FROM messages ORDER BY id"
            )
        return
    with file.open("rb") as stream, suppress(McapError, struct.error):
        size = file.stat().st_size
        for record in StreamReader(_UpToLastRecord(stream, size), record_size_limit=None).records:  # type: ignore[arg-type]
            if isinstance(record, Message):
                yield record.channel_id, record.log_time, record.data


class _UpToLastRecord:
    """A file on which a short read is the end, so that half a chunk is never taken for a whole."""

    def __init__(self, stream: Any, size: int) -> None:
        self._stream, self._size = stream, size

    def read(self, length: int) -> bytes:
        return (
            bytes(self._stream.read(length)) if self._stream.tell() + length <= self._size else b""
        )
