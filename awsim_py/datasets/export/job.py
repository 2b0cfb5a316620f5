"""An export from start to end: sources, then episodes, then the dataset and its page."""

import json
import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from awsim_py import __version__
from awsim_py.core.cache import digest_of
from awsim_py.core.errors import InputError
from awsim_py.datasets.export.page import dataset_page
from awsim_py.datasets.export.sources import Source
from awsim_py.datasets.export.splits import Splitter
from awsim_py.datasets.export.workers import DATA_FOLDER, RECEIPT_FILE, SAMPLE_FILE, export_all
from awsim_py.datasets.export.workshop import INDEX_FILE, Workshop
from awsim_py.datasets.folders import ATTRIBUTION_FILE, credits_in, staged, write_file
from awsim_py.datasets.formats.exporter import ExportedEpisode, Exporter
from awsim_py.datasets.formats.reading import Recorded

PAGE_FILE = "index.html"

Progress = Callable[[Iterator[None], int], Iterable[None]]
"""It passes on a step for each episode, and is told how many there are."""

logger = logging.getLogger(__name__)


def export_alone(exporter: Exporter, recording: Path, out: Path) -> int:
    """One recording, with no splits and no page."""
    exporter.check(recorded := Recorded(recording))
    with staged(out) as scratch:
        count = exporter.export(recorded, scratch)
        _credit([recording], scratch)
    return count


def splits_of(dataset: Path) -> dict[str, str]:
    """Of an earlier export, by `Source.key`."""
    try:
        rows = json.loads((dataset / INDEX_FILE).read_bytes())["episodes"]
        return {row["key"]: row["split"] for row in rows}
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{dataset}: has no {INDEX_FILE} that `export` wrote. Give a dataset that has splits."
        ) from None


class Export:
    def __init__(
        self, layout: str, exporter: Exporter, sources: Sequence[Source], splitter: Splitter
    ) -> None:
        self._layout, self._exporter, self._splitter = layout, exporter, splitter
        self._sources = sources
        exporter.check_splits(sorted(set(splitter.assign(sources).values())))

    def run(self, out: Path, workers: int, progress: Progress) -> list[ExportedEpisode]:
        workshop = Workshop(out)
        with workshop.open():
            made_by = f"{__version__}/{self._layout}"
            jobs = {
                workshop.episodes / digest_of(made_by, source.fingerprint)[:24]: source
                for source in self._sources
            }
            left = {key: jobs[key] for key in jobs if not (key / RECEIPT_FILE).exists()}
            if len(left) < len(jobs):
                logger.info("%d of %d episodes are done already.", len(jobs) - len(left), len(jobs))
            with closing(export_all(self._exporter, left, workers)) as steps:
                for _ in progress(steps, len(left)):
                    pass
            rows = self._rows(jobs)
            episodes = [
                ExportedEpisode(
                    row["name"], row["split"], jobs[key].folder, key / DATA_FOLDER, row["count"]
                )
                for key, row in rows.items()
            ]
            with workshop.assembly() as folder:
                self._exporter.finish(episodes, folder)
                credits = _credit([episode.source for episode in episodes], folder)
                self._describe(rows, credits, out.resolve().name, folder)
        return episodes

    def _rows(self, jobs: dict[Path, Source]) -> dict[Path, dict[str, Any]]:
        """For the index, of the episodes that hold something. It logs what the workers said."""
        receipts, notes = {}, defaultdict[tuple[int, str], list[str]](list)
        for folder, source in jobs.items():
            receipt = json.loads((folder / RECEIPT_FILE).read_bytes())
            for level, text in receipt.pop("notes"):
                notes[level, text].append(source.name)
            if receipt["count"] == 0:
                text = f"Left out, as there are no {self._exporter.unit}."
                notes[logging.WARNING, text].append(source.name)
            else:
                receipts[folder] = receipt
        for (level, text), names in notes.items():
            others = f" and {len(names) - 1} more" if len(names) > 1 else ""
            logger.log(level, "%s%s: %s", names[0], others, text)
        if not receipts:
            raise InputError(
                f"No episode has any {self._exporter.unit}. Record for longer, and give the LiDAR "
                "and the cameras an equal output_hz."
            )
        splits = self._splitter.assign([jobs[folder] for folder in receipts])
        return {
            folder: {"name": source.name, "key": source.key}
            | {"split": splits[source.name], "seed": source.seed}
            | source.conditions
            | receipts[folder]
            for folder, source in jobs.items()
            if folder in receipts
        }

    def _describe(
        self, rows: dict[Path, dict[str, Any]], credits: list[str], name: str, folder: Path
    ) -> None:
        index = {
            "format": self._layout,
            "unit": self._exporter.unit,
            "awsim_py": __version__,
            "split_seed": self._splitter.seed,
            "splits": Counter(row["split"] for row in rows.values()),
            "attribution": credits,
            "episodes": list(rows.values()),
        }
        samples = {row["name"]: key / SAMPLE_FILE for key, row in rows.items()}
        write_file(folder / PAGE_FILE, dataset_page(name, index, samples))
        write_file(folder / INDEX_FILE, json.dumps(index, indent=1) + "\n")


def _credit(recordings: Iterable[Path], folder: Path) -> list[str]:
    """Write and return what the licences of the recordings' maps ask for."""
    if texts := credits_in(recordings):
        write_file(folder / ATTRIBUTION_FILE, "".join(f"{text}\n" for text in texts))
    return texts
