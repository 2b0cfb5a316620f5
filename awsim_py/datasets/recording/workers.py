"""Reads sensors in forked processes, which do not share Python's global lock with the tick.

A worker gets snapshots and gives back serialised messages. It suits only a sensor whose reading
follows from those snapshots alone, as each worker sees some of the readings and not the others.
"""

import itertools
import os
import queue
import signal
import traceback
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from multiprocessing import Pipe
from typing import Any

from awsim_py.core.errors import InputError, SetupError
from awsim_py.core.snapshot import Past, Snapshot
from awsim_py.ros.pipeline import serialised, stamp_of
from awsim_py.ros.streams import Outputs, Stream

_Messages = Sequence[bytes | None]


@contextmanager
def read_in_workers(
    streams: Sequence[Stream], names: Collection[str], count: int
) -> Iterator[Sequence[Stream]]:
    """The same streams, of which those with these names share `count` processes.

    Enter it before any file is opened or thread is started that a fork must not have.
    """
    if not (count and any(stream.name in names for stream in streams)):
        yield streams
        return
    workers, idle = list[_Worker](), queue.LifoQueue[_Worker]()

    def read(number: int, past: Past) -> _Messages:
        worker = idle.get()
        try:
            return worker.read(number, past)
        finally:
            idle.put(worker)

    def forked(number: int, stream: Stream) -> Stream:
        outputs: Outputs = {topic: partial(_pick, at) for at, topic in enumerate(stream.outputs)}
        return replace(stream, read=partial(read, number), outputs=outputs, threads=count)

    try:
        for _ in range(count):
            workers.append(_Worker(streams, workers))
            idle.put(workers[-1])
        yield [forked(at, each) if each.name in names else each for at, each in enumerate(streams)]
    finally:
        for worker in workers:
            worker.close()


def _pick(index: int, messages: _Messages, _stamp: Any) -> bytes | None:
    return messages[index]


class _Worker:
    """Its messages come back through a file in memory, as a pipe would take them in small parts."""

    def __init__(self, streams: Sequence[Stream], others: Sequence["_Worker"]) -> None:
        self._streams, self._file = streams, os.fdopen(os.memfd_create("reading"), "wb")
        self._pipe, far_end = Pipe()
        # Ctrl-C reaches all of a terminal's processes, and the last scans must still be read.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
        try:
            self._process = os.fork()
            if not self._process:
                try:
                    # Its pipe then ends with the parent, however that ends.
                    for worker in (self, *others):
                        worker._pipe.close()
                    self._pipe = far_end
                    self._serve()
                finally:
                    os._exit(0)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            far_end.close()

    def read(self, number: int, past: Past) -> _Messages:
        """The messages of the stream with this number, in the order of its outputs."""
        try:
            self._pipe.send((number, [snapshot.to_bytes() for snapshot in past]))
            answer = self._pipe.recv()
        except (EOFError, ConnectionError):
            raise SetupError(
                f"sensors.{self._streams[number].name}: the process that read it was killed, "
                "perhaps for lack of memory. With --workers 0 there is no such process."
            ) from None
        if isinstance(answer, Exception):
            raise answer
        places = zip(answer, itertools.accumulate(answer, initial=0), strict=False)
        return [os.pread(self._file.fileno(), size, at) if size else None for size, at in places]

    def close(self) -> None:
        self._pipe.close()
        self._file.close()
        with suppress(ChildProcessError):  # Where SIGCHLD is ignored, the system has done it.
            os.waitpid(self._process, 0)

    def _serve(self) -> None:
        while True:
            number, snapshots = self._pipe.recv()
            try:
                sizes = self._store(self._streams[number], snapshots)
            except (InputError, SetupError, OSError) as error:
                self._pipe.send(error)
            except Exception:
                self._pipe.send(RuntimeError(traceback.format_exc()))
            else:
                self._pipe.send(sizes)

    def _store(self, stream: Stream, snapshots: list[bytes]) -> list[int]:
        """Put a reading's messages into the file. Returns their sizes, with 0 for no message."""
        past = list(map(Snapshot.from_bytes, snapshots))
        messages = serialised(stream, stream.read(past), stamp_of(stream, past))
        self._file.seek(0)
        self._file.writelines(filter(None, messages))
        self._file.flush()
        return [len(message or b"") for message in messages]
