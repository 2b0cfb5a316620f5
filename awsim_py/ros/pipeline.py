"""Feeds each tick's snapshot to the streams, and their messages to DDS, to a bag, or to both."""

import functools
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.serialization import serialize_message

from awsim_py.core.clock import NANOSECONDS
from awsim_py.core.snapshot import Past, Snapshot
from awsim_py.core.source import SnapshotSource
from awsim_py.ros.streams import Message, Stream, Topic, first_tick

Sink = Callable[[Topic, int, bytes], None]
"""Takes a topic, a time in ns and a serialised message."""

_Serialised = list[tuple[Topic, bytes]]
_Results = list[_Serialised | Future[_Serialised]]
_TICKS_A_WRITE, _WRITES_PENDING = 10, 3
"""Waking the writer's thread costs more than a tick's small messages do."""
_READINGS_BEHIND = 1
"""That a slow stream may have unfinished when it is due again."""


@dataclass(frozen=True, eq=False)
class Outlet:
    stream: Stream
    publishers: dict[Topic, Any] = field(default_factory=dict)
    """Empty for a stream that is only recorded."""
    send: Callable[[Any], None] | None = None
    """It takes every reading, for a way out that is not DDS."""


def warm_up(streams: Iterable[Stream], snapshot: Snapshot) -> None:
    """Compile and load what the first readings need, before the clock starts."""
    for stream in streams:
        reading = stream.read([snapshot])
        for convert in stream.outputs.values():
            convert(reading, Time())


def serialised(stream: Stream, reading: Any, stamp: Time | None = None) -> list[bytes | None]:
    """A reading's message for each topic, as a bag gets it."""
    messages = (convert(reading, stamp or Time()) for convert in stream.outputs.values())
    return [None if message is None else _as_bytes(message) for message in messages]


def stamp_of(stream: Stream, past: Past) -> Time:
    return _stamp(past[-1 - stream.lag_ticks].time_ns)


class Pipeline:
    """Slow streams have threads. The sink gets messages in the same order however they run."""

    def __init__(
        self,
        source: SnapshotSource,
        outlets: Iterable[Outlet],
        bag: AbstractContextManager[Sink] | None = None,
    ) -> None:
        self._source, self._outlets = source, list(outlets)
        self.readings = {outlet.stream.name: 0 for outlet in self._outlets}
        """How many each stream has given."""
        self._workers = {
            outlet: ThreadPoolExecutor(outlet.stream.threads, outlet.stream.name)
            for outlet in self._outlets
            if outlet.stream.threads
        }
        self._busy = {outlet: deque[Future[_Serialised]]() for outlet in self._workers}
        self._writer = ThreadPoolExecutor(1, "bag")
        self._writes: deque[Future[None]] = deque()
        self._pending = max([_WRITES_PENDING, *(each.stream.threads + 1 for each in self._workers)])
        self._unwritten: list[tuple[int, _Results]] = []
        # SQLite must be opened, written and closed on one thread.
        self._open = ExitStack()
        self._sink: Sink | None = None
        self._failed: Sink | None = None
        self.record(bag)
        source.keep(max((outlet.stream.span_ticks for outlet in self._outlets), default=0))
        source.watch(self._feed)

    def record(self, bag: AbstractContextManager[Sink] | None) -> None:
        """Close the bag that is open, if any, and go on with this one. Call it between ticks."""
        self.flush()
        self._sink, self._is_bag_new = None, True
        self._writer.submit(self._open.close).result()
        if bag:
            self._sink = self._writer.submit(self._open.enter_context, bag).result()

    def flush(self) -> None:
        self._hand_over()
        for busy in self._busy.values():
            while busy:
                busy.popleft().result()
        for write in self._writes:
            write.result()

    def close(self) -> None:
        self._hand_over()
        closed = self._writer.submit(self._open.close)
        for executor in (*self._workers.values(), self._writer):
            executor.shutdown()
        self.flush()
        closed.result()

    def _feed(self, snapshot: Snapshot) -> None:
        """Waits for a slow stream that is more than a period behind."""
        results: _Results = []
        if self._sink and self._is_bag_new and snapshot.tick:
            results += self._missed_latched(snapshot)
            self._is_bag_new = False
        for outlet in self._outlets:
            if not outlet.stream.is_due(snapshot):
                continue
            if not ((topics := self._wanted(outlet)) or outlet.send):
                continue
            span = outlet.stream.span_ticks
            if len(past := self._source.past(span)) > span:
                self.readings[outlet.stream.name] += 1
                is_slow = outlet in self._workers
                results.append((self._submit if is_slow else self._emit)(outlet, topics, past))
        if self._sink:
            self._unwritten.append((snapshot.time_ns, results))
        if len(self._unwritten) >= _TICKS_A_WRITE:
            self._hand_over()
            while self._writes and (self._writes[0].done() or len(self._writes) > self._pending):
                self._writes.popleft().result()

    def _missed_latched(self, snapshot: Snapshot) -> _Results:
        """A bag that begins late needs what went out once at the start, such as `/tf_static`."""
        return [
            self._emit(Outlet(stream), latched, [snapshot])
            for stream in (outlet.stream for outlet in self._outlets)
            if stream.fires is first_tick and not stream.is_due(snapshot)
            if (latched := [topic for topic in stream.outputs if topic.latched])
        ]

    def _hand_over(self) -> None:
        if self._sink and self._unwritten:
            self._writes.append(self._writer.submit(self._write, self._sink, self._unwritten))
            self._unwritten = []

    def _write(self, sink: Sink, ticks: list[tuple[int, _Results]]) -> None:
        """After a failure nothing more is written, so that the bag has no hole."""
        if sink is self._failed:
            return
        try:
            for time_ns, results in ticks:
                for result in results:
                    for topic, data in result.result() if isinstance(result, Future) else result:
                        sink(topic, time_ns, data)
        except Exception:
            self._failed = sink
            raise

    def _wanted(self, outlet: Outlet) -> list[Topic]:
        """What nobody listens to or records is not computed."""
        if self._sink:
            return list(outlet.stream.outputs)
        return [
            topic
            for topic, publisher in outlet.publishers.items()
            if topic.latched or publisher.get_subscription_count()
        ]

    def _submit(self, outlet: Outlet, topics: list[Topic], past: Past) -> Future[_Serialised]:
        busy = self._busy[outlet]
        # Nobody waits for what is only recorded, so all of its threads may have work in hand.
        behind = _READINGS_BEHIND if outlet.publishers else outlet.stream.threads
        while busy and (busy[0].done() or len(busy) > behind):
            busy.popleft().result()
        busy.append(self._workers[outlet].submit(self._emit, outlet, topics, past, list(busy)))
        return busy[-1]

    def _emit(
        self,
        outlet: Outlet,
        topics: list[Topic],
        past: Past,
        earlier: Sequence[Future[_Serialised]] = (),
    ) -> _Serialised:
        """Nothing is published before the `earlier` readings have been."""
        reading = outlet.stream.read(past)
        if outlet.send:
            outlet.send(reading)
        stamp = stamp_of(outlet.stream, past)
        recorded = []
        for topic in topics:
            message = outlet.stream.outputs[topic](reading, stamp)
            if message is None:
                continue
            if topic in outlet.publishers:
                if earlier:
                    wait(earlier)
                outlet.publishers[topic].publish(message)
            if self._sink:
                recorded.append((topic, _as_bytes(message)))
        return recorded


def _as_bytes(message: Message) -> bytes:
    return message if isinstance(message, bytes) else bytes(serialize_message(message))


@functools.lru_cache(4)
def _stamp(time_ns: int) -> Time:
    sec, nanosec = divmod(time_ns, NANOSECONDS)
    return Time(sec=sec, nanosec=nanosec)
