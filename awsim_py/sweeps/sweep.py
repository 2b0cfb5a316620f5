"""A sweep: it numbers its variants, runs those that are not done already, and keeps the results."""

import dataclasses
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from awsim_py.core.cache import digest_of, source_digest
from awsim_py.datasets.folders import write_file
from awsim_py.sweeps.journal import Journal
from awsim_py.sweeps.options import Setup
from awsim_py.sweeps.report.tables import clear_trace
from awsim_py.sweeps.results import Result, Row
from awsim_py.sweeps.running import Job, file_digest
from awsim_py.sweeps.variants import Variant
from awsim_py.sweeps.workers import Workers, run_jobs

_FEW = 200
"""Up to this many, the variants that pass get a replay too."""


@dataclass
class Sweep:
    setup: Setup
    workers: Callable[[], Workers]
    """It is not called if nothing is left to run."""
    journal: Journal | None = None
    trace: Path | None = None
    bag: Path | None = None
    is_single: bool = False
    """Its one variant has `trace` and `bag` to itself. Otherwise each gets a numbered one."""
    rows: list[Row] = field(default_factory=list)
    resumed: int = 0
    """How many of the rows are from the journal."""

    def run(self, variants: Sequence[Variant]) -> Iterator[Row]:
        """It adds their rows and yields them, in their order whichever ends first."""
        first, is_few = len(self.rows) + 1, len(self.rows) + len(variants) <= _FEW
        jobs = [self._job(number, each, is_few) for number, each in enumerate(variants, first)]
        ended, left = dict[int, Result](), []
        for job in jobs:
            if self.journal and (earlier := self.journal.find(_key(job))):
                ended[job.number], self.resumed = earlier, self.resumed + 1
                continue
            if job.trace:
                clear_trace(job.trace)
            if refusal := job.variant.source.refusal:
                ended[job.number] = Result("error", refusal, is_refused=True)
            else:
                left.append(job)
        endings = run_jobs(left, self.workers()) if left else iter(())
        for job in jobs:
            while job.number not in ended:
                done, result = next(endings)
                ended[done.number] = self._keep(done, result)
            self.rows.append(Row(job.variant, ended.pop(job.number)))
            yield self.rows[-1]

    def _job(self, number: int, variant: Variant, is_few: bool) -> Job:
        trace, bag = self.trace, self.bag
        if not self.is_single:
            trace = trace and trace.with_name(f"{trace.stem}-{number:04}{trace.suffix}")
            bag = bag and bag / f"{number:04}"
        if not self.journal:
            return Job(number, variant, self.setup, "none", trace, bag)
        return Job(number, variant, self.setup, "all" if is_few else "failures", trace, bag)

    def _keep(self, job: Job, result: Result) -> Result:
        written = [job.bag / "metadata.yaml"] if job.bag else []
        if job.trace and result.trace_csv:
            write_file(job.trace, result.trace_csv)
            written.append(job.trace)
        files = result.files | {str(path): file_digest(path) for path in written}
        # Most variants show the same roads.
        roads = sys.intern(result.roads)
        result = dataclasses.replace(result, trace_csv="", files=files, roads=roads)
        if self.journal:
            self.journal.note(_key(job), result)
        return result


def _key(job: Job) -> str:
    """All that decides its result apart from its files' content, the simulator's code included."""
    asked = [
        job.variant.source.scenario,
        job.variant.parameters,
        vars(job.setup),
        job.trace,
        job.bag,
    ]
    return digest_of(json.dumps(asked, default=str), source_digest(__name__))[:32]
