"""Output folders, which are never overwritten and never look finished before they are."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from awsim_py.core.errors import InputError
from awsim_py.datasets.scratch import PREFIX, clear_abandoned, scratch_folder

ATTRIBUTION_FILE = "ATTRIBUTION.txt"
"""The credit that a map's licence asks for, in each folder that is made from such a map."""


def credits_in(folders: Iterable[Path]) -> list[str]:
    """Each once."""
    files = (folder / ATTRIBUTION_FILE for folder in folders)
    return sorted({file.read_text("utf-8").strip() for file in files if file.is_file()})


def check_free(folder: Path) -> None:
    """An empty folder counts as free, so that `mktemp -d` works. So does a killed export's."""
    clear_abandoned(folder)
    names = [entry.name for entry in folder.glob("*")]
    if names and all(name.startswith(PREFIX) for name in names):
        raise InputError(
            f"{folder}: holds {names[0]}, which is in use or may be yours. Name a new folder, or "
            "remove that one if nothing is writing to it."
        )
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
    with scratch_folder(folder) as scratch:
        yield scratch
        for entry in sorted(scratch.iterdir()):
            entry.rename(folder / entry.name)


def write_file(path: Path, content: bytes | str) -> None:
    """It appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".{path.name}.part")
    part.write_bytes(content.encode() if isinstance(content, str) else content)
    part.replace(path)
