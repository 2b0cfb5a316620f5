"""Writes a rosbag2."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from rosbags.interfaces import (
    Nodetype,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from awsim_py import __version__
from awsim_py.errors import InputError
from awsim_py.ros.definitions import definition
from awsim_py.ros.pipeline import Sink
from awsim_py.ros.streams import Topic
from awsim_py.settings.root import Settings

FORMAT_VERSION = 1
SETTINGS_FILE = "settings.yaml"

# Version 9 writes QoS in a form that Humble cannot read. Jazzy reads both.
_ROSBAG2_VERSION: Literal[8] = 8
_FOR_EVER = QosTime(9223372036, 854775807)


def check_unused(folder: Path) -> None:
    """An empty folder counts as unused, so that `mktemp -d` works."""
    if folder.is_symlink() or (folder.exists() and (not folder.is_dir() or any(folder.iterdir()))):
        raise InputError(f"{folder}: exists already, and is never overwritten. Name a new folder.")
    if folder.is_mount() or folder.resolve() == Path.cwd():
        raise InputError(f"{folder}: a bag is a folder of its own. Try {folder / 'drive'}.")


@contextmanager
def open_bag(folder: Path, storage: str, settings: Settings, topics: list[Topic]) -> Iterator[Sink]:
    """The bag is closed properly however the block ends."""
    check_unused(folder)
    if storage == "sqlite3" and set(str(folder)) & set("?#%"):
        raise InputError(f"{folder}: SQLite misreads ?, # and % in a path. Name another folder.")
    try:
        if folder.exists():
            folder.rmdir()
        writer = Writer(
            folder, version=_ROSBAG2_VERSION, storage_plugin=StoragePlugin[storage.upper()]
        )
        writer.open()
    except OSError as error:
        raise InputError(
            f"{folder}: cannot be made: {error.strerror}. Name another folder."
        ) from None
    try:
        (folder / SETTINGS_FILE).write_text(settings.to_yaml(), "utf-8")
        writer.set_custom_data("awsim_py_format", str(FORMAT_VERSION))
        writer.set_custom_data("awsim_py_version", __version__)
        types = get_typestore(Stores.EMPTY)
        connections = {}
        for topic in topics:
            _register(types, topic.type_name)
            connections[topic] = writer.add_connection(
                topic.name, topic.type_name, typestore=types, offered_qos_profiles=[_qos(topic)]
            )
        yield lambda topic, time_ns, data: writer.write(connections[topic], time_ns, data)
    finally:
        writer.close()


def _register(types: Typestore, type_name: str) -> None:
    if type_name not in types.fielddefs:
        found = get_types_from_msg(definition(type_name), type_name)
        for _, field in found[type_name][1]:
            element = field[1][0] if field[0] in (Nodetype.ARRAY, Nodetype.SEQUENCE) else field
            if element[0] == Nodetype.NAME:
                _register(types, str(element[1]))
        types.register(found)


def _qos(topic: Topic) -> Qos:
    return Qos(
        history=QosHistory.KEEP_LAST,
        depth=topic.depth,
        reliability=QosReliability.RELIABLE if topic.reliable else QosReliability.BEST_EFFORT,
        durability=QosDurability.TRANSIENT_LOCAL if topic.latched else QosDurability.VOLATILE,
        deadline=_FOR_EVER,
        lifespan=_FOR_EVER,
        liveliness=QosLiveliness.AUTOMATIC,
        liveliness_lease_duration=_FOR_EVER,
        avoid_ros_namespace_conventions=False,
    )
