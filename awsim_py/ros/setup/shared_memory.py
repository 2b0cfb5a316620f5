"""Clears the shared memory that killed Fast DDS participants leave: 64 MB each, with our profile.

It goes by the rule of `fastdds shm clean`, which the wheels lack. Beside each segment and port is
a file that its owner keeps locked, and the kernel frees that lock when the owner ends.
"""

import fcntl
import os
import re
from contextlib import ExitStack, suppress
from pathlib import Path

_SEGMENT_LOCK = re.compile(r"fast(dds|rtps)_[0-9a-f]{16}_el")
_PORT = re.compile(r"fast(dds|rtps)_port\d+")


def clear_abandoned(folder: Path = Path("/dev/shm")) -> None:
    for lock in _named(folder, _SEGMENT_LOCK):
        _clear(lock.with_name(lock.name.removesuffix("_el")))
    # Senders use a port without a lock, so ports go only when no participant is left at all.
    for port in _named(folder, _PORT):
        if not _named(folder, _SEGMENT_LOCK):
            _clear(port)


def _named(folder: Path, pattern: re.Pattern[str]) -> list[Path]:
    return [path for path in folder.glob("fast*") if pattern.fullmatch(path.name)]


def _clear(memory: Path) -> None:
    """A segment is made after its lock is taken. While it is missing, its owner may be starting."""
    with suppress(OSError), ExitStack() as held:
        if memory.lstat().st_uid == os.getuid():
            locks = list(memory.parent.glob(f"{memory.name}_[es]l"))
            for lock in locks:
                fcntl.flock(held.enter_context(lock.open("rb")), fcntl.LOCK_EX | fcntl.LOCK_NB)
            for path in (memory, memory.with_name(f"sem.{memory.name}_mutex"), *locks):
                path.unlink(missing_ok=True)
