"""Episodes exported side by side. One that is done has a receipt, which is all resuming needs."""

import ctypes
import json
import logging
import multiprocessing
import os
import shutil
import signal
from collections.abc import Generator, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from logging.handlers import BufferingHandler
from pathlib import Path

from awsim_py.core.errors import SetupError
from awsim_py.datasets.export.samples import draw_sample
from awsim_py.datasets.export.sources import Source
from awsim_py.datasets.folders import write_file
from awsim_py.datasets.formats.exporter import Exporter
from awsim_py.datasets.formats.reading import Recorded

RECEIPT_FILE, DATA_FOLDER, SAMPLE_FILE = "receipt.json", "data", "sample.jpg"

_PR_SET_PDEATHSIG = 1
_MOST_NOTES = 10_000


def export_all(
    exporter: Exporter, jobs: Mapping[Path, Source], workers: int
) -> Generator[None, None, None]:
    """Each source into its folder. It yields as each is done, and stops at the first error."""
    if not jobs:
        return
    # A fork has the exporter and its libraries loaded already.
    context, others = multiprocessing.get_context("fork"), {*multiprocessing.active_children()}
    with ProcessPoolExecutor(min(workers, len(jobs)), context, _prepare, (os.getpid(),)) as pool:
        try:
            futures = [pool.submit(_export, exporter, jobs[folder], folder) for folder in jobs]
            for future in as_completed(futures):
                yield future.result()
        except BrokenProcessPool:
            raise SetupError(
                "A worker was killed, perhaps for lack of memory. The same command goes on from "
                "here, and --workers sets how many there are."
            ) from None
        except BaseException:
            for worker in {*multiprocessing.active_children()} - others:
                worker.kill()
            raise


def _prepare(parent: int) -> None:
    """A worker ends with its parent, and leaves Ctrl-C to it."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _export(exporter: Exporter, source: Source, folder: Path) -> None:
    # The parent says each thing once, however many episodes say it.
    logger, notes = logging.getLogger("awsim_py"), BufferingHandler(_MOST_NOTES)
    logger.handlers, logger.propagate = [notes], False
    shutil.rmtree(folder, ignore_errors=True)
    (folder / DATA_FOLDER).mkdir(parents=True)
    recorded = Recorded(source.folder, source.name)
    count, census = exporter.export_episode(recorded, folder / DATA_FOLDER), recorded.census
    if census.sample[0]:
        draw_sample(*census.sample).save(folder / SAMPLE_FILE, quality=85)
    receipt = {
        "count": count,
        "classes": census.classes,
        "distances": census.bands,
        "notes": [(note.levelno, note.getMessage()) for note in notes.buffer],
    }
    write_file(folder / RECEIPT_FILE, json.dumps(receipt))
