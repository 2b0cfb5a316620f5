"""What `export`, `recover` and `batch` do. None of them loads ROS in this process."""

import logging
import os
from pathlib import Path

from rich.progress import track

from awsim_py.cli.console import messages
from awsim_py.cli.process import stop_on_signals
from awsim_py.core.errors import SetupError
from awsim_py.datasets.batch.cluster import Cluster, check_address
from awsim_py.datasets.batch.episode import run_episode
from awsim_py.datasets.batch.plan import read_plan
from awsim_py.datasets.batch.scheduler import Batch, Runner
from awsim_py.datasets.folders import staged
from awsim_py.datasets.formats.exporter import EXPORTERS
from awsim_py.datasets.formats.reading import Recorded
from awsim_py.datasets.recording import bag
from awsim_py.datasets.recording.recovery import recover
from awsim_py.datasets.recording.summary import Summary

logger = logging.getLogger(__name__)


def export_dataset(recording: Path, layout: str, folder: Path) -> None:
    exporter, recorded = EXPORTERS.find(layout, "--format")(), Recorded(recording)
    exporter.check(recorded)
    with staged(folder) as scratch:
        count = exporter.export(recorded, scratch)
    logger.info("Exported %s %s to %s.", count, exporter.unit, folder)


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
    batch, usual = Batch(episodes, folder), len(os.sched_getaffinity(0))
    runner: Runner = run_episode
    if ray_address and batch.left:
        cluster = Cluster(ray_address)
        runner, usual = cluster.run_episode, cluster.cpus
    done, failed, stop = len(episodes) - len(batch.left), 0, stop_on_signals()
    logger.info("%d of %d episodes are done already.", done, len(episodes))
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
