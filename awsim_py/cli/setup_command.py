"""`setup`: fills the cache in processes side by side, so that the first run is quick."""

import logging
import multiprocessing
import os
import sys
import time
from importlib import import_module
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import NamedTuple

from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

from awsim_py.cli.console import messages
from awsim_py.core.cores import usable_cores
from awsim_py.core.errors import SetupError


class _Job(NamedTuple):
    title: str
    module: str
    function: str


_FOR_A_RUN = (
    _Job("the town and the traffic's kernels", "cli.kernels", "traffic"),
    _Job("the message packages", "ros.bootstrap", "prepare"),
    _Job("the camera's kernels", "cli.kernels", "camera"),
    _Job("the LiDAR's kernels", "cli.kernels", "lidar"),
)
"""The longest come first."""
_OTHERS = _Job("the kernels of radars, packets, rain and night", "cli.kernels", "others")


def fill_cache(everything: bool) -> None:
    """Without `everything`, only what a run with the default settings needs."""
    waiting, running = [*_FOR_A_RUN, *[_OTHERS] * everything], dict[BaseProcess, _Job]()
    total, cores, began = len(waiting), usable_cores(), time.monotonic()
    messages.print("Generating and compiling. The first time takes a few minutes.")
    # It has no thread of its own, which could hold a lock during a fork.
    progress = Progress(
        SpinnerColumn(),
        TimeElapsedColumn(),
        "{task.description}",
        console=messages,
        auto_refresh=False,
        transient=True,
        disable=not messages.is_terminal,
    )
    line = progress.add_task("")
    try:
        with progress:
            while waiting or running:
                while waiting and len(running) < cores:
                    process = multiprocessing.get_context("fork").Process(
                        target=_do, args=waiting[:1]
                    )
                    process.start()
                    running[process] = waiting.pop(0)
                titles = "; ".join(job.title for job in running.values())
                progress.update(line, description=f"Preparing {titles}", refresh=True)
                wait([process.sentinel for process in running], timeout=0.2)
                for ended in [process for process in running if not process.is_alive()]:
                    title = running.pop(ended).title
                    if ended.exitcode:
                        raise SetupError(f"Preparing {title} failed. Any reason is above.")
                    done, seconds = total - len(waiting) - len(running), time.monotonic() - began
                    messages.print(f"  {done} of {total} after {seconds:.0f} s: {title}")
    finally:
        for left in running:
            left.terminate()


def _do(job: _Job) -> None:
    logging.getLogger("awsim_py").setLevel(logging.WARNING)
    try:
        getattr(import_module(f"awsim_py.{job.module}"), job.function)()
    except SetupError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        os._exit(1)
