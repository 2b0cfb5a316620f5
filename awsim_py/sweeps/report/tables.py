"""`results.csv`, a trace as CSV, and JUnit XML. Users' names and values stay text in each."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from lxml import etree

from awsim_py.core.errors import InputError
from awsim_py.datasets.folders import make
from awsim_py.scenario.outcome import Trace
from awsim_py.sweeps.metrics import HEADING, METRICS
from awsim_py.sweeps.options import Setup
from awsim_py.sweeps.results import Row
from awsim_py.sweeps.values import as_number

_TRACE_HEADER = ("t", "name", "x", "y", "z", "heading", "speed")
_OWN_COLUMNS = ("scenario", "verdict", *(metric.name for metric in METRICS), "reason")
_JUNIT_ELEMENTS = {"fail": "failure", "error": "error"}
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
"""What XML or UTF-8 cannot hold. A file's name may have any of it."""


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def parameter_columns(rows: Sequence[Row]) -> dict[str, str]:
    """Each varied parameter's heading, which is its name unless one of our columns has that."""
    names = dict.fromkeys(name for row in rows for name in row.variant.parameters)
    return {name: f"param:{name}" if name in _OWN_COLUMNS else name for name in names}


def results_csv(rows: Sequence[Row]) -> str:
    columns = parameter_columns(rows)
    lines = [[_OWN_COLUMNS[0], *columns.values(), *_OWN_COLUMNS[1:]]]
    for variant, result in rows:
        figures = (result.metrics.get(metric.name) for metric in METRICS)
        lines.append(
            [
                str(variant.source.path),
                *(variant.parameters.get(name, "") for name in columns),
                result.verdict,
                *("" if figure is None else f"{figure:.10g}" for figure in figures),
                result.reason,
            ]
        )
    return _csv(map(_inert, line) for line in lines)


def trace_csv(trace: Trace) -> str:
    states, names = trace.states.copy(), list(map(_inert, trace.names))
    states[..., HEADING] = np.arctan2(np.sin(states[..., HEADING]), np.cos(states[..., HEADING]))
    rows, entities = np.nonzero(np.isfinite(states).all(axis=2))
    times, numbers = trace.times[rows].round(6).tolist(), (states[rows, entities].round(6) + 0.0)
    lines = [
        (time, names[entity], *state)
        for time, entity, state in zip(times, entities, numbers.tolist(), strict=True)
    ]
    return _csv([_TRACE_HEADER, *lines])


def clear_trace(path: Path) -> None:
    """An earlier run's must not pass for this one's, and any other file is left alone."""
    make(path.parent)
    if path.exists() and not (path.is_file() and _is_trace(path)):
        raise InputError(f"{path}: exists already, and is no trace. Name another file.")
    path.unlink(missing_ok=True)


def _is_trace(path: Path) -> bool:
    with path.open("rb") as file:
        return file.readline(100) in (b"", _csv([_TRACE_HEADER]).encode())


def junit_xml(rows: Sequence[Row], setup: Setup) -> bytes:
    """A suite for each file, and a case for each variant. Times are in simulated seconds."""
    root = etree.Element("testsuites", _counts(rows))
    for path, group in groupby(rows, lambda row: row.variant.source.path):
        own, name = list(group), printable(str(path))
        suite = etree.SubElement(root, "testsuite", {"name": name} | _counts(own))
        for variant, result in own:
            case = etree.SubElement(
                suite,
                "testcase",
                classname=name,
                name=printable(" ".join([path.stem, *variant.words])),
                time=f"{result.metrics.get('duration_s', 0):.3f}",
            )
            if tag := _JUNIT_ELEMENTS.get(result.verdict):
                fault = etree.SubElement(case, tag, message=printable(result.reason))
                fault.text = printable(f"{result.reason}\nTo repeat it: {setup.command(variant)}")
    return bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True))


def _counts(rows: Sequence[Row]) -> dict[str, str]:
    verdicts = [row.result.verdict for row in rows]
    return {
        "tests": str(len(rows)),
        "failures": str(verdicts.count("fail")),
        "errors": str(verdicts.count("error")),
        "time": f"{sum(row.result.metrics.get('duration_s', 0) for row in rows):.3f}",
    }


def _inert(text: str) -> str:
    """A spreadsheet would work out a cell that begins like a formula."""
    is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and as_number(text) is None
    return printable(f"'{text}" if is_formula else text)


def _csv(lines: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue()
