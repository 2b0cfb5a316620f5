"""Runs one variant, and boils it down to a result that is small enough to send and to keep."""

import dataclasses
import functools
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from awsim_py.core.cache import digest_of
from awsim_py.core.errors import InputError, SetupError
from awsim_py.datasets.inputs import files_of, kit_files, sources
from awsim_py.scenario.formats.reading import Script, read_script
from awsim_py.scenario.outcome import Outcome
from awsim_py.settings.root import Settings
from awsim_py.sim.scenario_runs import network_of, run_scenario
from awsim_py.sweeps.metrics import drive_of, measure
from awsim_py.sweeps.options import Setup
from awsim_py.sweeps.report.replay import packed_replay
from awsim_py.sweeps.report.tables import trace_csv
from awsim_py.sweeps.results import Result
from awsim_py.sweeps.variants import Variant
from awsim_py.vehicle.drivers import DRIVERS


@dataclass(frozen=True)
class Job:
    number: int
    """Its row, from 1."""
    variant: Variant
    setup: Setup
    replays: Literal["none", "failures", "all"] = "none"
    trace: Path | None = None
    bag: Path | None = None


Player = Callable[[Settings, Job], Outcome]


def play_alone(settings: Settings, job: Job) -> Outcome:
    """With no sensors, scenery or ROS."""
    if _needs_a_stack(settings):
        raise InputError(
            f"{job.variant.source.scenario}: its settings leave the ego to a stack. Add --ego "
            "commands or --autoware to run it live, or --ego autopilot."
        )
    return run_scenario(settings)


def run_job(job: Job, play: Player = play_alone) -> Result:
    """Whatever goes wrong with one variant is its result, so that the others still run."""
    try:
        return _run(job, play)
    except (InputError, SetupError, OSError) as error:
        return Result("error", str(error), is_refused=isinstance(error, InputError))
    except Exception:
        return Result("error", f"The simulator failed. {traceback.format_exc()}".strip())


def script_of(settings: Settings) -> Script | None:
    """None for our own language."""
    scenario = settings.scenario
    if not (scenario and scenario.file):
        return None
    return read_script(scenario.file, scenario.parameters, scenario.packages)


def input_files(variant: Variant, settings: Settings) -> list[Path]:
    """All that decide how it goes."""
    values, script = settings.to_values(), script_of(settings)
    files = {variant.source.scenario, *kit_files(values), *(script.files if script else ())}
    return sorted(files | {file for named in sources(values) for file in files_of(*named)})


def file_digest(path: Path | str) -> str:
    """Empty if it cannot be read."""
    try:
        status = Path(path).stat()
        return _digest(Path(path), status.st_ctime_ns, status.st_size)
    except OSError:
        return ""


def _needs_a_stack(settings: Settings) -> bool:
    is_scripted = settings.scenario and settings.scenario.moves_ego
    return settings.autoware or (settings.driver == "commands" and not is_scripted)


def _run(job: Job, play: Player) -> Result:
    settings, is_kept = job.setup.settings(job.variant), job.replays != "none"
    inputs = input_files(job.variant, settings) if is_kept else []
    files = {str(path): file_digest(path) for path in inputs}
    outcome = play(settings, job)
    drive, network = drive_of(outcome), network_of(settings)
    driver, script = DRIVERS[settings.driver], script_of(settings)
    result = Result(
        "pass" if outcome.passed else "fail",
        outcome.reason,
        measure(outcome, drive, network),
        notes=list(script.notes) if script else [],
        trace_csv=trace_csv(outcome.trace) if job.trace else "",
        files=files,
        is_repeatable=driver.__module__.startswith("awsim_py.") and not _needs_a_stack(settings),
    )
    if job.replays == "all" or (is_kept and not outcome.passed):
        replay, roads = packed_replay(outcome, drive, network)
        return dataclasses.replace(result, replay=replay, roads=roads)
    return result


@functools.lru_cache(maxsize=4096)
def _digest(path: Path, _changed_ns: int, _size: int) -> str:
    return digest_of(path)
