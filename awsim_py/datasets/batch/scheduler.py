"""Many recordings. An episode's folder appears only when whole, which is all resuming needs."""

import dataclasses
import json
import logging
import queue
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from awsim_py.core.errors import InputError
from awsim_py.datasets.batch.earlier_batches import named_by_settings_alone
from awsim_py.datasets.batch.episode import MACHINE_FILE, EpisodeError, WorkerLostError
from awsim_py.datasets.batch.naming import check_unchanged
from awsim_py.datasets.batch.plan import Episode
from awsim_py.datasets.folders import check_free, make, write_file
from awsim_py.datasets.recording.bag import FORMAT_VERSION
from awsim_py.datasets.scratch import LOCK_FILE

MANIFEST_FILE = "manifest.json"
ATTEMPTS = 3

Runner = Callable[[Episode, Path], Path]

logger = logging.getLogger(__name__)


class Batch:
    def __init__(self, episodes: Sequence[Episode], folder: Path) -> None:
        self._folder, self._scratch = folder, folder / "unfinished"
        if not _is_batch(folder):
            check_free(folder)
        make(folder)
        self._lock = FileLock(folder / LOCK_FILE, timeout=0)
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(
                f"{folder}: another batch is writing there. Wait for it to end."
            ) from None
        shutil.rmtree(self._scratch, ignore_errors=True)
        earlier = named_by_settings_alone(folder)
        episodes = [
            episode
            if (folder / episode.name).exists()
            else dataclasses.replace(episode, name=earlier.get(episode.name, episode.name))
            for episode in episodes
        ]
        self._rows = {episode.name: self._row(episode) for episode in episodes}
        self.left = [
            episode for episode in episodes if self._rows[episode.name]["status"] != "done"
        ]
        self._save()
        if self.left and self._rows.keys() & set(earlier.values()):
            logger.warning(
                "The episodes that version 0.1.0 recorded here are kept. Those that are left get "
                "the same city only if the plan sets world.version to 1."
            )
        recorded = {path.parent.name for path in folder.glob(f"*/{MACHINE_FILE}")}
        if others := sorted(recorded - self._rows.keys()):
            logger.info(
                "%d episodes of other settings or input files are kept, but not in the manifest. "
                "The first is %s.",
                len(others),
                others[0],
            )

    def run(self, runner: Runner, workers: int, stop: threading.Event) -> Iterator[bool]:
        """Yields whether each episode that was left went well, as it ends."""
        jobs = queue.SimpleQueue[Episode | None]()
        results = queue.SimpleQueue[tuple[Episode, dict[str, Any]]]()
        for job in [*self.left, *[None] * workers]:
            jobs.put(job)

        def work() -> None:
            while (episode := jobs.get()) and not stop.is_set():
                results.put((episode, self._attempt(runner, episode)))

        make(self._scratch)
        for _ in range(workers):
            # Daemons, since an episode's process ends with this one.
            threading.Thread(target=work, daemon=True).start()
        for _ in self.left:
            while results.empty():
                if stop.wait(0.1) and results.empty():
                    return
            episode, outcome = results.get()
            self._rows[episode.name] = self._row(episode) | outcome
            self._save()
            yield "error" not in outcome
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _attempt(self, runner: Runner, episode: Episode) -> dict[str, Any]:
        for attempt in range(1, ATTEMPTS + 1):
            try:
                with tempfile.TemporaryDirectory(dir=self._scratch) as scratch:
                    check_unchanged(episode.inputs)
                    recording = runner(episode, Path(scratch))
                    check_unchanged(episode.inputs)
                    recording.rename(self._folder / episode.name)
                return {"attempts": attempt}
            except WorkerLostError as error:
                cause = str(error)
                logger.warning(
                    "%s: %s, on attempt %d of %d.", episode.name, cause, attempt, ATTEMPTS
                )
            except (EpisodeError, InputError, OSError) as error:
                cause = str(error)
                break
        logger.error("%s failed: %s", episode.name, cause)
        return {"attempts": attempt, "status": "failed", "error": cause}

    def _row(self, episode: Episode) -> dict[str, Any]:
        machine = self._folder / episode.name / MACHINE_FILE
        done = {"status": "done", **json.loads(machine.read_bytes())} if machine.exists() else {}
        return {"name": episode.name, **episode.values, "status": "waiting"} | done

    def _save(self) -> None:
        manifest = {"format": FORMAT_VERSION, "episodes": list(self._rows.values())}
        write_file(self._folder / MANIFEST_FILE, json.dumps(manifest, indent=1, default=str) + "\n")


def _is_batch(folder: Path) -> bool:
    """Another program's manifest does not make it one. Ours, killed before its first, is one."""
    with suppress(OSError, ValueError, TypeError):
        return {"format", "episodes"} <= set(json.loads((folder / MANIFEST_FILE).read_bytes()))
    names = {path.name for path in folder.glob("*")}
    return names - {f".{MANIFEST_FILE}.part"} == {LOCK_FILE}
