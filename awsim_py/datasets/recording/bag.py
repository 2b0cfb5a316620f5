"""Writes a rosbag2, in such a way that a kill leaves it recoverable."""

import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from filelock import FileLock
from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from awsim_py import __version__
from awsim_py.core.errors import InputError, SetupError
from awsim_py.datasets.folders import check_free, make, write_file
from awsim_py.datasets.recording.mcap_storage import McapStorage
from awsim_py.datasets.scratch import LOCK_FILE

FORMAT_VERSION = 1
SETTINGS_FILE = "settings.yaml"
UNFINISHED_FILE = "UNFINISHED"
"""It is there until the bag is closed, and holds what `recover` needs."""

# Version 9 writes QoS in a form that Humble cannot read. Jazzy reads both.
_ROSBAG2_VERSION: Literal[8] = 8
_FOR_EVER = QosTime(9223372036, 854775807)
_COMMIT_NS = 10**9

Write = Callable[[str, int, bytes], None]
"""Takes a topic's name, a time in ns and a serialised message."""


class Channel(NamedTuple):
    topic: str
    type: str
    definition: str
    digest: str
    depth: int
    reliable: bool
    latched: bool


class Destination(NamedTuple):
    folder: Path
    storage: str = "mcap"
    compress: bool = False

    def check(self) -> None:
        folder = self.folder
        check_free(folder)
        if folder.is_symlink() or folder.is_mount() or folder.resolve() == Path.cwd():
            raise InputError(f"{folder}: a bag is a folder of its own. Try {folder / 'drive'}.")
        if self.storage == "sqlite3" and set(str(folder)) & set("?#%"):
            raise InputError(
                f"{folder}: SQLite misreads ?, # and % in a path. Name another folder."
            )
        if self.storage == "sqlite3" and self.compress:
            raise InputError("--compress: it works on MCAP's chunks. Leave out --storage sqlite3.")


@contextmanager
def open_bag(
    destination: Destination, channels: Sequence[Channel], settings_yaml: str
) -> Iterator[Write]:
    """The bag is closed properly however the block ends, unless the disk refuses."""
    destination.check()
    folder, storage, compress = destination
    make(folder)
    folder.rmdir()
    writer = Writer(folder, version=_ROSBAG2_VERSION, storage_plugin=StoragePlugin[storage.upper()])
    writer.STORAGE_PLUGINS = {**Writer.STORAGE_PLUGINS, StoragePlugin.MCAP: McapStorage}
    if compress:
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    failures: list[SetupError] = []

    def guarded(work: Callable[..., Any], *arguments: Any) -> Any:
        """After one failure nothing more is written, so the file ends at a break and not a hole."""
        if not failures:
            try:
                return work(*arguments)
            except (OSError, sqlite3.Error) as error:
                failures.append(_disk_error(folder, error))
                with suppress(OSError, sqlite3.Error):
                    writer.abort()
        raise failures[0]

    lock = FileLock(folder / LOCK_FILE)  # It keeps `recover` away from a bag that is being written.

    def begin() -> Write:
        writer.open()
        lock.acquire()
        write_file(
            folder / UNFINISHED_FILE,
            json.dumps({"storage": storage, "compress": compress, "channels": channels}),
        )
        write_file(folder / SETTINGS_FILE, settings_yaml)
        return _appender(writer, channels)

    append = guarded(begin)
    try:
        yield partial(guarded, append)
    finally:
        try:
            guarded(writer.close)
            guarded(mark_whole, folder)
        finally:
            lock.release()


def mark_whole(folder: Path) -> None:
    """Call it with the folder's lock held."""
    for name in (UNFINISHED_FILE, LOCK_FILE):
        (folder / name).unlink(missing_ok=True)


def _disk_error(folder: Path, error: Exception) -> SetupError:
    return SetupError(
        f"{folder}: the recording stopped: {getattr(error, 'strerror', None) or error}. What was "
        f"written is kept. Make as much room again, then run `awsim_py recover` on that folder."
    )


def _appender(writer: Writer, channels: Sequence[Channel]) -> Write:
    writer.set_custom_data("awsim_py_format", str(FORMAT_VERSION))
    writer.set_custom_data("awsim_py_version", __version__)
    connections = {
        channel.topic: writer.add_connection(
            channel.topic,
            channel.type,
            msgdef=channel.definition,
            rihs01=channel.digest,
            offered_qos_profiles=[_qos(channel)],
        )
        for channel in channels
    }
    # rosbags would keep a whole recording in one transaction, which a kill would undo.
    database, committed_ns = getattr(writer.storage, "conn", None), 0
    if database:
        database.commit()
        database.execute("PRAGMA synchronous = OFF")

    def append(topic: str, time_ns: int, data: bytes) -> None:
        nonlocal committed_ns
        if database and time_ns > committed_ns + _COMMIT_NS:
            database.commit()
            committed_ns = time_ns
        writer.write(connections[topic], time_ns, data)

    return append


def check_recording(folder: Path, *files: str) -> None:
    if not all((folder / name).is_file() for name in (SETTINGS_FILE, *files)):
        raise InputError(
            f"{folder}: is no recording. Give the folder of `record` or `run --record`."
        )


def _qos(channel: Channel) -> Qos:
    return Qos(
        history=QosHistory.KEEP_LAST,
        depth=channel.depth,
        reliability=QosReliability.RELIABLE if channel.reliable else QosReliability.BEST_EFFORT,
        durability=QosDurability.TRANSIENT_LOCAL if channel.latched else QosDurability.VOLATILE,
        deadline=_FOR_EVER,
        lifespan=_FOR_EVER,
        liveliness=QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=_FOR_EVER,
        avoid_ros_namespace_conventions=False,
    )
