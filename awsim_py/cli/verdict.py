"""The end of a scenario: its findings in the log and as JUnit XML, and the exit status."""

import logging
import sys
from pathlib import Path

from awsim_py.core.errors import InputError
from awsim_py.datasets.folders import make, write_file
from awsim_py.datasets.junit import junit_xml
from awsim_py.scenario.evaluator import Evaluator
from awsim_py.settings.root import Settings

logger = logging.getLogger(__name__)


def clear_report(settings: Settings) -> None:
    if path := settings.scenario and settings.scenario.junit:
        clear_junit(path)


def clear_junit(path: Path) -> None:
    """An earlier run's must not pass for this one's, and a bad path should show at the start."""
    make(path.parent)
    if path.exists() and not (path.is_file() and _is_report(path.read_bytes())):
        raise InputError(f"{path}: exists already, and is no JUnit report. Name another file.")
    path.unlink(missing_ok=True)


def announce(evaluator: Evaluator | None, is_cut_short: bool) -> None:
    """Exits with 1 if the scenario failed."""
    if evaluator is None:
        return
    if is_cut_short:
        evaluator.cut_short()
    if evaluator.scenario.junit:
        write_file(evaluator.scenario.junit, junit_xml(evaluator))
    findings = evaluator.findings()
    for finding in findings:
        logger.info("  %s: %s. %s", *finding)
    has_failed = any(finding.outcome == "failed" for finding in findings)
    logger.info(
        "The scenario '%s' %s.", evaluator.scenario.name, "failed" if has_failed else "passed"
    )
    if has_failed:
        sys.exit(1)


def _is_report(content: bytes) -> bool:
    return not content or b"<testsuite" in content
