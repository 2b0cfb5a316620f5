"""Runs jobs in a few lasting processes, which keep the maps that they have loaded."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from typing import Protocol

from awsim_py.core.cores import share_cores_among
from awsim_py.datasets.batch.worker import end_with
from awsim_py.sweeps.results import Result
from awsim_py.sweeps.running import Job

ATTEMPTS = 3

Runner = Callable[[Job], Result]


class Workers(Protocol):
    at_once: int
    """How many jobs to hand over before one has ended."""

    def submit(self, job: Job) -> Future[Result]:
        """The future has an exception only if its worker was lost."""

    def close(self) -> None: ...


class ThisProcess:
    at_once = 1

    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    def submit(self, job: Job) -> Future[Result]:
        done = Future[Result]()
        done.set_result(self._runner(job))
        return done

    def close(self) -> None:
        pass


class Processes:
    """They are forked, so that none has to import the simulator again."""

    def __init__(self, runner: Runner, count: int) -> None:
        self.at_once = 2 * count  # So that none waits for its next job.
        self._runner, self._count = runner, count
        self._pool = self._new_pool()

    def submit(self, job: Job) -> Future[Result]:
        try:
            return self._pool.submit(self._runner, job)
        except BrokenProcessPool:
            self._pool.shutdown()
            self._pool = self._new_pool()
            return self._pool.submit(self._runner, job)

    def close(self) -> None:
        """After an interruption, a job that still runs is not waited for."""
        for worker in multiprocessing.active_children():
            worker.kill()
        self._pool.shutdown(cancel_futures=True)

    def _new_pool(self) -> ProcessPoolExecutor:
        context = multiprocessing.get_context("fork")
        return ProcessPoolExecutor(self._count, context, _become_worker, (os.getpid(), self._count))


def run_jobs(jobs: Iterable[Job], workers: Workers) -> Iterator[tuple[Job, Result]]:
    """In the order in which they end."""
    waiting, lost = iter(jobs), list[Job]()
    running = dict[Future[Result], Job]()
    while True:
        for job in islice(waiting, workers.at_once - len(running)):
            running[workers.submit(job)] = job
        if not running:
            break
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            job = running.pop(future)
            if future.exception():
                lost.append(job)
            else:
                yield job, future.result()
    # A process that dies takes the whole pool's jobs along. Alone, each has only itself to blame.
    for job in lost:
        yield job, _alone(job, workers)


def _alone(job: Job, workers: Workers) -> Result:
    for _ in range(ATTEMPTS - 1):
        future = workers.submit(job)
        if not (error := future.exception()):
            return future.result()
    cause = str(error).strip().rpartition("\n")[2]
    return Result("error", f"Its worker was lost {ATTEMPTS} times: {cause}")


def _become_worker(parent: int, count: int) -> None:
    """Ctrl-C reaches all of a terminal's processes, and only the parent is to act on it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    end_with(parent)
    share_cores_among(count)
