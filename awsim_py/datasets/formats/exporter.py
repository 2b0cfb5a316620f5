"""The formats that `export` can name: the entry points of the group `awsim_py.exporters`."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from awsim_py.core.registry import Registry

if TYPE_CHECKING:
    from awsim_py.datasets.formats.reading import Recorded


@dataclass(frozen=True)
class ExportedEpisode:
    name: str
    """No other episode of the dataset has it, and it is safe in a file's name."""
    split: str
    source: Path
    """The recording's folder."""
    folder: Path
    """What `export_episode` wrote."""
    count: int
    """What `export_episode` returned."""


class Exporter(ABC):
    """A dataset is made in two steps: `export_episode` for each recording, and then `finish`."""

    unit: ClassVar[str] = "frames"
    """What `export` counts."""
    stands_alone: ClassVar[bool] = True
    """Whether `export` alone makes the dataset, when it is of one recording and has no splits."""

    def check(self, recorded: "Recorded") -> None:  # noqa: B027 - it is optional
        """Raise `recorded.lacks(...)` to refuse a recording before any folder is made."""

    def check_splits(self, splits: Sequence[str]) -> None:  # noqa: B027 - it is optional
        """Raise an `InputError` to refuse the names of splits before any folder is made."""

    @abstractmethod
    def export(self, recorded: "Recorded", folder: Path) -> int:
        """Fill the empty `folder`, and return how many of `unit` it holds."""

    def export_episode(self, recorded: "Recorded", folder: Path) -> int:
        """As `export`, for one episode of several. One that holds nothing is left out.

        It runs in a process of its own, and its split is not known yet.
        """
        return self.export(recorded, folder)

    def finish(self, episodes: Sequence[ExportedEpisode], folder: Path) -> None:
        """Fill the empty `folder` with the dataset, by default as `SPLIT/EPISODE/`.

        It must leave the episodes' folders as they are, since it runs again if it is interrupted.
        """
        for episode in episodes:
            link_tree(episode.folder, folder / episode.split / episode.name)


def link_file(source: Path, target: Path) -> None:
    """A second name for a file, or a copy on a disk that has no hard links, such as exFAT."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except FileExistsError:
        raise
    except OSError:
        shutil.copyfile(source, target)


def link_tree(source: Path, target: Path) -> None:
    """`link_file` for all that a folder holds, if it exists. `target` may hold other files."""
    for path in source.rglob("*"):
        if path.is_dir():
            (target / path.relative_to(source)).mkdir(parents=True, exist_ok=True)
        else:
            link_file(path, target / path.relative_to(source))


EXPORTERS = Registry[Exporter]("awsim_py.exporters", Exporter)
