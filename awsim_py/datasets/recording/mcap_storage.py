"""An MCAP storage for rosbags' writer, which hands large messages to the system without a copy.

rosbags' own copies each message five times, and holds Python's global lock while it does.
"""

import os
import struct
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import zstandard
from mcap import records
from mcap.data_stream import RecordBuilder
from mcap.opcode import Opcode
from mcap.writer import MCAP0_MAGIC
from rosbags.interfaces import Connection
from rosbags.rosbag2 import CompressionMode

from awsim_py import __version__

_CHUNK_BYTES = 2**20
_LARGE_BYTES = 2**14
"""Smaller messages are copied together, so that a chunk has few enough parts for one `writev`."""
_RELEASE_BYTES = 2**24
_METADATA = "rosbag2"

# Each record begins with its opcode and the length of the rest.
_RECORD = struct.Struct("<BQ")
_MESSAGE = struct.Struct("<BQ HIQQ")  # channel, sequence, time of logging, time of publication
_MESSAGE_INDEX = struct.Struct("<BQ HI")  # channel, length of the entries
_MESSAGE_OPCODE, _MESSAGE_FIELDS = int(Opcode.MESSAGE), _MESSAGE.size - _RECORD.size

_Part = bytes | bytearray | memoryview


class McapStorage:
    """It has the methods of rosbags' `StorageWriter`."""

    _parts: list[_Part]
    """Of the chunk that is open. `_small` follows them."""
    _small: bytearray
    _chunk_size: int
    _entries: defaultdict[int, list[int]]
    """For each channel, the time and then the place in the chunk of each message."""

    def __init__(self, folder: Path, compression: CompressionMode) -> None:
        self.path = folder / f"{folder.name}.mcap"
        self._file, self._size, self._released = self.path.open("xb", buffering=0), 0, 0
        self._zstd = zstandard.ZstdCompressor() if compression == CompressionMode.STORAGE else None
        self._schemas: dict[str, records.Schema] = {}
        self._channels: list[records.Channel] = []
        self._chunk_indices, self._chunk_count = bytearray(), 0
        self._counts, self._span_ns = Counter[int](), list[int]()
        self._new_chunk()
        header = records.Header(profile="ros2", library=f"awsim_py-{__version__}")
        self._append(MCAP0_MAGIC, _encoded(header))

    def add_msgtype(self, connection: Connection) -> None:
        name, text = connection.msgtype, connection.msgdef.data.encode()
        self._schemas[name] = records.Schema(
            id=len(self._schemas) + 1, name=name, encoding="ros2msg", data=text
        )
        self._add_record(self._schemas[name])

    def add_connection(self, connection: Connection, offered_qos_profiles: str) -> None:
        channel = records.Channel(
            id=connection.id,
            schema_id=self._schemas[connection.msgtype].id,
            topic=connection.topic,
            message_encoding="cdr",
            metadata={"offered_qos_profiles": offered_qos_profiles},
        )
        self._channels.append(channel)
        self._add_record(channel)

    def write(self, connection: Connection, time_ns: int, data: bytes | memoryview) -> None:
        channel, size = connection.id, len(data)
        self._entries[channel] += time_ns, self._chunk_size
        self._chunk_size += _MESSAGE.size + size
        self._small += _MESSAGE.pack(
            _MESSAGE_OPCODE, _MESSAGE_FIELDS + size, channel, 0, time_ns, time_ns
        )
        if size < _LARGE_BYTES:
            self._small += data
        else:
            self._parts += self._small, data
            self._small = bytearray()
        if self._chunk_size > _CHUNK_BYTES:
            self._close_chunk()

    def close(self, _version: int, metadata: str) -> None:
        if self._chunk_size:
            self._close_chunk()
        note = _encoded(records.Metadata(_METADATA, {"serialized_metadata": metadata}))
        note_index = records.MetadataIndex(offset=self._size, length=len(note), name=_METADATA)
        self._append(note, _encoded(records.DataEnd(data_section_crc=0)))
        groups = {
            Opcode.SCHEMA: _encoded(*self._schemas.values()),
            Opcode.CHANNEL: _encoded(*self._channels),
            Opcode.CHUNK_INDEX: bytes(self._chunk_indices),
            Opcode.METADATA_INDEX: _encoded(note_index),
            Opcode.STATISTICS: _encoded(self._statistics()),
        }
        start, offsets = self._size, []
        for opcode, group in groups.items():
            if group:
                offsets.append(records.SummaryOffset(opcode, self._size, len(group)))
                self._append(group)
        footer = records.Footer(summary_start=start, summary_offset_start=self._size, summary_crc=0)
        self._append(_encoded(*offsets, footer), MCAP0_MAGIC)
        self._file.close()

    def abort(self) -> None:
        self._file.close()

    def _new_chunk(self) -> None:
        self._parts, self._small, self._chunk_size = [], bytearray(), 0
        self._entries = defaultdict(list)

    def _add_record(self, record: records.McapRecord) -> None:
        data = _encoded(record)
        self._small += data
        self._chunk_size += len(data)

    def _close_chunk(self) -> None:
        parts, compression = [*self._parts, self._small], b"zstd" if self._zstd else b""
        if self._zstd:
            parts = [self._zstd.compress(b"".join(parts))]
        times = [time_ns for entries in self._entries.values() for time_ns in entries[::2]]
        first_ns, last_ns, stored = min(times, default=0), max(times, default=0), _length(parts)
        fields = struct.pack(
            f"<QQQII{len(compression)}sQ",
            *(first_ns, last_ns, self._chunk_size, 0, len(compression), compression, stored),
        )
        head = _RECORD.pack(Opcode.CHUNK, len(fields) + stored) + fields
        indices, offsets, end = bytearray(), {}, self._size + len(head) + stored
        for channel, entries in self._entries.items():
            offsets[channel], rows = end + len(indices), struct.pack(f"<{len(entries)}Q", *entries)
            length = _MESSAGE_INDEX.size - _RECORD.size + len(rows)
            indices += _MESSAGE_INDEX.pack(Opcode.MESSAGE_INDEX, length, channel, len(rows)) + rows
            self._counts[channel] += len(entries) // 2
        index = records.ChunkIndex(
            message_start_time=first_ns,
            message_end_time=last_ns,
            chunk_start_offset=self._size,
            chunk_length=end - self._size,
            message_index_offsets=offsets,
            message_index_length=len(indices),
            compression=compression.decode(),
            compressed_size=stored,
            uncompressed_size=self._chunk_size,
        )
        self._append(head, *parts, indices)
        self._chunk_indices += _encoded(index)
        self._chunk_count += 1
        if times:
            self._span_ns = [min([first_ns, *self._span_ns]), max([last_ns, *self._span_ns])]
        self._new_chunk()

    def _statistics(self) -> records.Statistics:
        first_ns, last_ns = self._span_ns or (0, 0)
        return records.Statistics(
            message_count=self._counts.total(),
            schema_count=len(self._schemas),
            channel_count=len(self._channels),
            attachment_count=0,
            metadata_count=1,
            chunk_count=self._chunk_count,
            message_start_time=first_ns,
            message_end_time=last_ns,
            channel_message_counts={each.id: self._counts[each.id] for each in self._channels},
        )

    def _append(self, *parts: _Part) -> None:
        file, size = self._file.fileno(), _length(parts)
        written = os.writev(file, parts)
        while written < size:  # On a full disk, it is this next write that raises the error.
            written += os.write(file, b"".join(parts)[written:])
        self._size += size
        if self._size > self._released + _RELEASE_BYTES:
            # It sends what is new on its way to the disk, and frees what has arrived there. A bag
            # would otherwise fill the system's cache, and fresh pages cost more than the copy.
            os.posix_fadvise(file, 0, 0, os.POSIX_FADV_DONTNEED)
            self._released = self._size


def _length(parts: Sequence[_Part]) -> int:
    return sum(map(len, parts))


def _encoded(*items: records.McapRecord) -> bytes:
    builder = RecordBuilder()
    for item in items:
        item.write(builder)
    return bytes(builder.end())  # type: ignore[no-untyped-call]
