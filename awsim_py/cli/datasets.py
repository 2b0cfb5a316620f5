"""What `export`, `recover` and `batch` do. None of them loads ROS in this process."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.progress import track

from awsim_py.cli.console import messages
from awsim_py.cli.process import stop_on_signals
from awsim_py.core.cores import share_cores_among, usable_cores
from awsim_py.core.errors import SetupError
from awsim_py.datasets.batch.cluster import Cluster, check_address
from awsim_py.datasets.batch.episode import run_episode
from awsim_py.datasets.batch.plan import read_plan
from awsim_py.datasets.batch.scheduler import Batch, Runner
from awsim_py.datasets.export.job import PAGE_FILE, Export, export_alone, splits_of
from awsim_py.datasets.export.sources import find_sources, is_batch
from awsim_py.datasets.export.splits import Splitter, read_shares
from awsim_py.datasets.formats.exporter import EXPORTERS
from awsim_py.datasets.recording import bag
from awsim_py.datasets.recording.recovery import recover
from awsim_py.datasets.recording.summary import Summary

logger = logging.getLogger(__name__)


def splitter_of(
    shares: str | None, seed: int, held_out: Sequence[str], earlier: Path | None
) -> Splitter | None:
    """None if no option asks for splits."""
    if shares is None and not held_out and not earlier:
        return None
    kept = splits_of(earlier) if earlier else {}
    return Splitter(read_shares("train=100" if shares is None else shares), seed, held_out, kept)


def export_dataset(
    paths: Sequence[Path], layout: str, folder: Path, splitter: Splitter | None, workers: int | None
) -> None:
    exporter = EXPORTERS.find(layout, "--format")()
    if exporter.stands_alone and len(paths) == 1 and not (splitter or is_batch(paths[0])):
        count = export_alone(exporter, paths[0], folder)
        logger.info("Exported %s %s to %s.", count, exporter.unit, folder)
        return
    sources = find_sources(paths, exporter)
    job = Export(layout.lower(), exporter, sources, splitter or Splitter({"train": 1.0}))
    episodes = job.run(folder, workers or usable_cores(), _exporting)
    splits = sorted(Counter(episode.split for episode in episodes).items())
    logger.info(
        "Exported %s %s to %s. Episodes: %s. %s describes them.",
        *(sum(episode.count or 0 for episode in episodes), exporter.unit, folder),
        *(", ".join(f"{count} in {name}" for name, count in splits), folder / PAGE_FILE),
    )


def _exporting(steps: Iterator[None], count: int) -> Iterator[None]:
    if messages.is_terminal:
        # With no thread to refresh it, as the workers are forked from this process.
        yield from track(steps, "Episodes", count, auto_refresh=False, console=messages)
    else:
        for done, _ in enumerate(steps, 1):
            logger.info("%d of %d episodes are exported.", done, count)
            yield


def recover_bag(folder: Path) -> None:
    bag.check_recording(folder)
    summary = Summary((folder / bag.SETTINGS_FILE).read_text("utf-8"))
    count = recover(folder, summary.take)
    summary.save(folder)
    logger.info("Recovered %d messages in %s.", count, folder)


def run_batch(plan: Path, folder: Path, workers: int | None, ray_address: str | None) -> None:
    # A kit's folder would be described again for every episode.
    logging.getLogger("awsim_py.settings").setLevel(logging.WARNING)
    check_address(ray_address or "")
    episodes = read_plan(plan)
    batch, usual = Batch(episodes, folder), usable_cores()
    runner: Runner = run_episode
    if ray_address and batch.left:
        cluster = Cluster(ray_address)
        runner, usual = cluster.run_episode, cluster.cpus
    done, failed, stop = len(episodes) - len(batch.left), 0, stop_on_signals()
    logger.info("%d of %d episodes are done already.", done, len(episodes))
    share_cores_among(min(workers or usual, len(batch.left)))
    outcomes = batch.run(runner, workers or usual, stop)
    for went_well in track(
        outcomes, "Episodes", len(batch.left), console=messages, disable=not messages.is_terminal
    ):
        done, failed = done + went_well, failed + (not went_well)
        if not messages.is_terminal:
            logger.info("%d of %d episodes are done.", done, len(episodes))
    if done < len(episodes):
        raise SetupError(
            f"{len(episodes) - done} episodes are not done, of which {failed} failed. "
            "The same command goes on with them."
        )
    logger.info("All are in %s.", folder)
