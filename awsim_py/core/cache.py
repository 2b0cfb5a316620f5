"""Generated files that are kept between runs."""

import atexit
import functools
import hashlib
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

Arrays = dict[str, Any]

_ROOM_BYTES, _ROOM_FILES = 2 * 2**30, 1000
"""For each kind of arrays. Beyond them, those unused for longest go."""
_SEAL = "checksum"
_STAND_IN = "_AWSIM_PY_CACHE_STAND_IN"
"""It passes that folder on to child processes."""

_IMPORT = re.compile(r"^from (awsim_py[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)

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
def source_digest(module: str) -> str:
    """Of one of our modules, and of all of ours that it imports, directly or not."""
    found, waiting = set(), {module}
    while waiting:
        found |= waiting
        waiting = {other for name in waiting for other in _source(name)[1]} - found
    return digest_of(*(_source(name)[0] for name in sorted(found)))


@functools.cache
def _source(module: str) -> tuple[str, list[str]]:
    """Its digest, and what it imports. Parsing every file would add a second to each start."""
    file = _file_of(module)
    assert file
    text = file.read_text("utf-8")
    names = [
        name
        for package, words in _IMPORT.findall(text)
        for name in (package, *(f"{package}.{word}" for word in re.findall(r"\b[a-z]\w*", words)))
    ]
    return digest_of(text), [name for name in names if name != "awsim_py" and _file_of(name)]


@functools.cache
def _file_of(module: str) -> Path | None:
    path = Path(__file__).parents[2].joinpath(*module.split("."))
    return next(filter(Path.is_file, (path.with_suffix(".py"), path / "__init__.py")), None)


def cached_arrays(
    kind: str, digest: str, build: Callable[[], Arrays], **layouts: np.dtype[Any]
) -> Arrays:
    """What `build` returns. A cache that is damaged is rebuilt, and a read-only one bypassed.

    `layouts` has the type of each record array. A file forgets that one is aligned, and numba would
    then compile its kernels twice, and take milliseconds over each call to choose between them.
    """
    path = cache_directory() / kind / f"{digest[:32]}.npz"
    # A damaged zip or array header can raise anything.
    with suppress(Exception), path.open("rb") as file:
        arrays = dict(np.load(file, allow_pickle=False))
        arrays |= {name: arrays[name].view(layout) for name, layout in layouts.items()}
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
    used, files = 0, sorted(path.parent.glob("*.npz"), key=lambda file: -file.stat().st_mtime)
    for count, file in enumerate(files, 1):
        used += file.stat().st_size
        if (used > _ROOM_BYTES or count > _ROOM_FILES) and file != path:
            file.unlink()


def seal(folder: Path, patterns: Iterable[str]) -> None:
    """Note the content of the files that match, so that `is_sealed` sees any damage."""
    (folder / _SEAL).write_text(_checksum(folder, patterns))


def is_sealed(folder: Path, patterns: Iterable[str]) -> bool:
    with suppress(OSError):
        return (folder / _SEAL).read_bytes() == _checksum(folder, patterns).encode()
    return False


def _checksum(folder: Path, patterns: Iterable[str]) -> str:
    return digest_of(*(file for pattern in patterns for file in sorted(folder.glob(pattern))))
