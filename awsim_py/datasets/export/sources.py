"""The episodes that the sources of `export` stand for."""

import json
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from awsim_py.core.cache import digest_of
from awsim_py.core.errors import InputError
from awsim_py.datasets.batch.scheduler import MANIFEST_FILE
from awsim_py.datasets.formats.conditions import conditions_of
from awsim_py.datasets.formats.exporter import Exporter
from awsim_py.datasets.formats.reading import Recorded

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    """A recording, without its settings, which are large when there are thousands."""

    folder: Path
    name: str
    drive: str
    """A digest of its folder's name, seed and conditions. No other source alters it."""
    key: str
    """`drive`, numbered among the sources that share that. Another dataset knows it by this."""
    seed: int
    map: str | None
    conditions: dict[str, str]
    fingerprint: str
    """It changes if the recording does."""


def is_batch(folder: Path) -> bool:
    return (folder / MANIFEST_FILE).is_file() and not (folder / "metadata.yaml").exists()


def find_sources(paths: Sequence[Path], exporter: Exporter) -> list[Source]:
    """Each recording once, by name. Of two with one name, the later gets a number."""
    folders = {folder.resolve(): folder for path in paths for folder in _recordings(path)}
    found: dict[str, Source] = {}
    alike = Counter[str]()
    for folder in folders.values():
        exporter.check(recorded := Recorded(folder))
        name, number = recorded.name, 1
        while name.casefold() in found:
            number += 1
            name = f"{recorded.name}-{number}"
        files = (file for file in sorted(folder.iterdir()) if file.is_file())
        stats = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        settings, conditions = recorded.settings, conditions_of(recorded.settings)
        drive = digest_of(recorded.name, str(settings["seed"]), *conditions.values())[:16]
        alike[drive] += 1
        key = f"{drive}-{alike[drive]}"
        found[name.casefold()] = Source(
            *(folder, name, drive, key, settings["seed"], settings["map"], conditions),
            fingerprint=digest_of(name, recorded.digest, repr(stats)),
        )
    return [found[name] for name in sorted(found)]


def _recordings(path: Path) -> Iterator[Path]:
    if not is_batch(path):
        yield path
        return
    try:
        rows = json.loads((path / MANIFEST_FILE).read_bytes())["episodes"]
        done = [path / row["name"] for row in rows if row["status"] == "done"]
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{path / MANIFEST_FILE}: is not as `awsim_py batch` writes it. Give the folder of a "
            "batch or of a recording."
        ) from None
    if not (present := [folder for folder in done if folder.exists()]):
        raise InputError(f"{path}: has no finished episode. Run its `awsim_py batch` again.")
    if len(present) < len(rows):
        logger.warning(
            "%s: %d of its %d episodes are left out, as they are unfinished or were removed.",
            *(path, len(rows) - len(present), len(rows)),
        )
    yield from present
