"""Generated files that are kept between runs."""

import atexit
import functools
import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

Arrays = dict[str, Any]

_ROOM_BYTES = 2 * 2**30
"""For each kind of arrays. Beyond it, those unused for longest go."""

_STAND_IN = "_AWSIM_PY_CACHE_STAND_IN"
"""It passes that folder on to child processes."""

logger = logging.getLogger(__name__)


def cache_directory() -> Path:
    """`$XDG_CACHE_HOME/awsim_py`, by default `~/.cache/awsim_py`. It is always safe to delete."""
    return user_cache_path("awsim_py")


@functools.cache
def writable_cache() -> Path:
    """For files that must be on disk: the cache or, if that is read-only, a folder for this run."""
    with suppress(OSError):
        cache_directory().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache_directory()).close()
        return cache_directory()
    if _STAND_IN not in os.environ:
        os.environ[_STAND_IN] = folder = tempfile.mkdtemp(prefix="awsim_py-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(os.environ[_STAND_IN])


def digest_of(*parts: bytes | str | Path) -> str:
    """A path stands for its file's content."""
    digest = hashlib.sha256()
    for part in parts:
        own = hashlib.sha256()
        if isinstance(part, Path):
            with part.open("rb") as file:  # A point cloud may be larger than the memory.
                while block := file.read(2**20):
                    own.update(block)
        else:
            own.update(part.encode() if isinstance(part, str) else part)
        digest.update(own.digest())
    return digest.hexdigest()


@functools.cache
def source_digest(*patterns: str) -> str:
    """Of our own files, by glob patterns within the package."""
    return digest_of(
        *(file for pattern in patterns for file in sorted(Path(__file__).parent.glob(pattern)))
    )


def cached_arrays(kind: str, digest: str, build: Callable[[], Arrays]) -> Arrays:
    """What `build` returns. A cache that is damaged is rebuilt, and a read-only one bypassed."""
    path = cache_directory() / kind / f"{digest[:32]}.npz"
    # A damaged zip or array header can raise anything.
    with suppress(Exception), path.open("rb") as file:
        arrays = dict(np.load(file, allow_pickle=False))
        with suppress(OSError):
            path.touch()
        return arrays
    arrays = build()
    try:
        _store(path, arrays)
    except OSError as error:
        logger.debug("%s was not cached: %s", path, error)
    return arrays


def _store(path: Path, arrays: Arrays) -> None:
    if any(np.asarray(array).dtype.hasobject for array in arrays.values()):
        raise TypeError("NumPy would pickle an array of objects.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        np.savez(Path(scratch, path.name), **arrays)
        Path(scratch, path.name).replace(path)
    used = 0
    for file in sorted(path.parent.glob("*.npz"), key=lambda file: -file.stat().st_mtime):
        used += file.stat().st_size
        if used > _ROOM_BYTES and file != path:
            file.unlink()
