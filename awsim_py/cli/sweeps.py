"""What `scenario` does. ROS, the recorder and Ray are imported only by a run that uses them."""

import dataclasses
import functools
import logging
from collections.abc import Sequence
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass
from pathlib import Path

from rich.progress import Progress

from awsim_py.cli.console import messages, prepare_ros, results
from awsim_py.cli.verdict import clear_junit
from awsim_py.core.cores import usable_cores
from awsim_py.core.errors import InputError
from awsim_py.core.quiet import errors_only
from awsim_py.datasets.folders import write_file
from awsim_py.sweeps.boundary import Search, plan_searches
from awsim_py.sweeps.checking import check
from awsim_py.sweeps.journal import PAGE_FILE, TABLE_FILE, Journal
from awsim_py.sweeps.metrics import METRICS
from awsim_py.sweeps.options import Setup
from awsim_py.sweeps.report.page import results_page
from awsim_py.sweeps.report.tables import junit_xml, printable, results_csv
from awsim_py.sweeps.results import Row, tally
from awsim_py.sweeps.running import Player, play_alone, run_job
from awsim_py.sweeps.sweep import Sweep
from awsim_py.sweeps.values import parse_params
from awsim_py.sweeps.variants import Variant, expand
from awsim_py.sweeps.workers import Processes, ThisProcess, Workers

_TALKATIVE = ("maps", "scenario", "settings", "sim", "traffic", "vehicle")
"""Among many runs, each one's events and collisions would drown the verdicts."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """The command's arguments, but for those that decide how a variant goes."""

    files: list[Path]
    params: list[str]
    searched: str | None
    only_checks: bool
    trace: Path | None
    junit: Path | None
    report: Path | None
    bag: Path | None
    has_viewer: bool
    workers: int | None
    ray_address: str | None
    ros_arguments: list[str]


def run_scenarios(request: Request, setup: Setup) -> int:
    """Returns the exit status."""
    is_live = setup.has_stack or request.has_viewer
    setup = dataclasses.replace(setup, has_sensors=is_live or bool(request.bag))
    _check_options(request, is_live)
    expansion = expand(request.files, parse_params(request.params, request.searched))
    variants, notes = expansion.variants, expansion.notes
    for note in notes:
        logger.info("%s", note)
    is_single = len(variants) == 1 and not request.searched
    if request.only_checks:
        with errors_only(*_TALKATIVE):
            return _check(variants, setup)
    if setup.options.get("autoware") and not is_single:
        raise InputError(
            "--autoware: Autoware must be started afresh for each variant, and this makes several. "
            "Give one file, with one value for each of its parameters."
        )
    refused = [variant for variant in variants if variant.source.refusal]
    searches = plan_searches(variants, request.searched) if request.searched else []
    with ExitStack() as stack, nullcontext() if is_single else errors_only(*_TALKATIVE):
        sweep = _open_sweep(request, setup, variants, is_single, stack)
        _run(sweep, refused if request.searched else variants)
        findings = _search(sweep, searches)
        ignored = dict.fromkeys(note for row in sweep.rows for note in row.result.notes)
        for note in ignored:
            logger.info("Note: %s", note)
        _write_reports(request, sweep, [*findings, *notes, *ignored])
    return _exit_status(sweep.rows, searches)


def _check_options(request: Request, is_live: bool) -> None:
    if request.ray_address and (is_live or request.bag):
        raise InputError(
            "--ray: a stack, --viewer and --record need this machine. Leave out one or the other."
        )
    if request.ros_arguments and not is_live:
        raise InputError("--ros-args: only a run with a stack or --viewer starts any nodes.")


def _check(variants: Sequence[Variant], setup: Setup) -> int:
    files = refused = 0
    for path, count, refusals, notes in check(variants, setup):
        files, refused = files + 1, refused + bool(refusals)
        amount = f" ({count:,} variants)" * (count > 1)
        lines = [f"{'refused' if refusals else 'ok':<7} {path}{amount}", *refusals]
        results.print(printable("\n  ".join([*lines, *(f"Note: {note}" for note in notes)])))
    results.print(f"{files - refused} of {files} files can be run.")
    return 2 if refused else 0


def _open_sweep(
    request: Request, setup: Setup, variants: Sequence[Variant], is_single: bool, stack: ExitStack
) -> Sweep:
    """A path that cannot be written shows now, and not after an hour's work."""
    journal = stack.enter_context(closing(Journal(request.report))) if request.report else None
    if request.junit:
        clear_junit(request.junit)

    @functools.cache
    def workers() -> Workers:
        return stack.enter_context(closing(_start_workers(request, setup, variants)))

    trace, bag = (path and path.absolute() for path in (request.trace, request.bag))
    return Sweep(setup, workers, journal, trace, bag, is_single)


def _start_workers(request: Request, setup: Setup, variants: Sequence[Variant]) -> Workers:
    if request.ray_address:
        from awsim_py.sweeps.cluster import RayWorkers

        return RayWorkers(request.ray_address, request.workers, variants, setup)
    play: Player = play_alone
    count = min(request.workers or usable_cores(), len(variants))
    if setup.has_stack or request.has_viewer:
        from awsim_py.cli.scenario_players import LivePlayer

        play, count = LivePlayer(request.ros_arguments, request.has_viewer), 1
    elif request.bag:
        from awsim_py.cli.scenario_players import play_into_bag

        prepare_ros()
        play = play_into_bag
    runner = functools.partial(run_job, play=play)
    return Processes(runner, count) if count > 1 else ThisProcess(runner)


def _run(sweep: Sweep, variants: Sequence[Variant]) -> None:
    # Without a thread of its own, since workers are forked meanwhile.
    has_bar = results.is_terminal and len(variants) > 1 and not sweep.setup.has_sensors
    with Progress(console=results, auto_refresh=False, transient=True, disable=not has_bar) as bar:
        task = bar.add_task("Variants", total=len(variants))
        try:
            for row in sweep.run(variants):
                bar.advance(task)
                _show(row, sweep.is_single)
        except KeyboardInterrupt:
            if sweep.journal:
                logger.info("The same command goes on with the variants that are left.")
            raise


def _show(row: Row, in_full: bool) -> None:
    variant, result = row
    is_told = result.verdict == "fail" or (result.verdict == "pass" and in_full)
    reason = f": {result.reason}" if is_told and result.reason else ""
    results.print(printable(f"{result.verdict:<5} {variant.label}{reason}"))
    if result.verdict == "error":
        messages.print(printable(f"error: {result.reason}"))
    for name, _, _ in METRICS if in_full else ():
        if name in result.metrics:
            results.print(f"  {name:<25} {result.metrics[name]:.4g}")


def _search(sweep: Sweep, searches: Sequence[Search]) -> list[str]:
    """All advance in step, so that the workers have as much as can be to share."""
    while tries := [(search, each) for search in searches for each in search.next_variants()]:
        _run(sweep, [variant for _, variant in tries])
        for (search, variant), row in zip(tries, sweep.rows[-len(tries) :], strict=True):
            search.note(variant, row.result.verdict)
    findings = [finding for search in searches for finding in search.findings()]
    for finding in findings:
        results.print(printable(finding))
    return findings


def _write_reports(request: Request, sweep: Sweep, notes: list[str]) -> None:
    if sweep.resumed:
        logger.info("%d of %d variants were done already.", sweep.resumed, len(sweep.rows))
    if len(sweep.rows) > 1:
        results.print(tally(sweep.rows))
    if request.junit:
        write_file(request.junit, junit_xml(sweep.rows, sweep.setup))
    if request.report and sweep.journal:
        write_file(request.report / TABLE_FILE, results_csv(sweep.rows))
        write_file(request.report / PAGE_FILE, results_page(sweep.rows, sweep.setup, notes))
        sweep.journal.conclude()
        logger.info("The report is %s.", request.report / PAGE_FILE)


def _exit_status(rows: Sequence[Row], searches: Sequence[Search]) -> int:
    """A search cannot but try values that fail, so what counts is whether it found a boundary."""
    verdicts = {row.result.verdict for row in rows}
    if any(row.result.is_refused for row in rows):
        return 2
    if searches:
        return int("error" in verdicts or not any(search.changes for search in searches))
    return int(verdicts != {"pass"})
