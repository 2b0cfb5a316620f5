"""Output folders, which are never overwritten and never look finished before they are."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from awsim_py.errors import InputError


def check_free(folder: Path) -> None:
    """An empty folder counts as free, so that `mktemp -d` works."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: exists already, and is never overwritten. Name a new folder.")


def make(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot be made: {error.strerror}. Name another folder."
        ) from None


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """A place to write, whose content moves to `folder` only if the block ends well."""
    check_free(folder)
    make(folder)
    with tempfile.TemporaryDirectory(prefix="unfinished-", dir=folder) as scratch:
        yield Path(scratch)
        for entry in sorted(Path(scratch).iterdir()):
            entry.rename(folder / entry.name)


def write_file(path: Path, content: bytes | str) -> None:
    """It appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{path.name}.part")
    part.write_bytes(content.encode() if isinstance(content, str) else content)
    part.replace(path)
