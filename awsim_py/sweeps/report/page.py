"""A sweep's results as one page that loads nothing. Its scripts draw it from the data in it."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from html import escape
from pathlib import Path
from string import Template
from typing import Any

from awsim_py.sweeps.metrics import METRICS
from awsim_py.sweeps.options import Setup
from awsim_py.sweeps.report.tables import parameter_columns, printable
from awsim_py.sweeps.results import Row, tally

REPLAY_BYTES = 20 * 10**6
"""For all replays together, which is room for some ten thousand."""

_SCRIPTS = ("common.js", "table.js", "heat_map.js", "replay.js", "page.js")


class _Numbered(dict[str, int]):
    """Gives each text a number, so that one that many rows have is in the page once."""

    def __missing__(self, text: str) -> int:
        return self.setdefault(text, len(self))


def results_page(rows: Sequence[Row], setup: Setup, notes: Sequence[str]) -> str:
    columns, scenarios, reasons, roads = parameter_columns(rows), *(_Numbered() for _ in range(3))
    replayed = _with_room_for_replays(rows)
    lines = []
    for number, (variant, result) in enumerate(rows):
        details: dict[str, Any] = {}
        if result.verdict != "pass" or result.replay:
            details["command"] = setup.command(variant)
        if number in replayed:
            details |= {"replay": result.replay, "roads": roads[result.roads]}
        lines.append(
            [
                scenarios[str(variant.source.path)],
                [variant.parameters.get(name) for name in columns],
                result.verdict,
                [_figure(result.metrics.get(metric.name)) for metric in METRICS],
                reasons[result.reason],
                details,
            ]
        )
    if left_out := sum(bool(row.result.replay) for row in rows) - len(replayed):
        notes = [*notes, f"To keep this page small, {left_out:,} replays are left out."]
    data = {
        "parameters": list(columns.values()),
        "metrics": [
            {"name": name, "meaning": meaning, "isLowBad": is_low_bad}
            for name, meaning, is_low_bad in METRICS
        ],
        "scenarios": _shortened(list(scenarios)),
        "reasons": list(reasons),
        "roads": list(roads),
        "rows": lines,
    }
    return Template(_text_of("page.html")).substitute(
        summary=tally(rows),
        notes="".join(f"<li>{escape(printable(note))}</li>" for note in notes),
        # With no < in it, nothing of the user's can end its element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        style=_text_of("page.css"),
        script="\n".join(map(_text_of, _SCRIPTS)),
    )


def _with_room_for_replays(rows: Sequence[Row]) -> set[int]:
    """The numbers of those rows, failures first."""
    room, chosen, roads = REPLAY_BYTES, set(), set()
    for number, (_, result) in sorted(enumerate(rows), key=lambda x: x[1].result.verdict == "pass"):
        size = len(result.replay) + (result.roads not in roads) * len(result.roads)
        if result.replay and size <= room:
            room -= size
            chosen.add(number)
            roads.add(result.roads)
    return chosen


def _shortened(paths: list[str]) -> list[str]:
    """Their files' names, where those tell them apart."""
    names = [Path(path).name or path for path in paths]
    counts = Counter(names)
    return [name if counts[name] == 1 else path for name, path in zip(names, paths, strict=True)]


def _figure(value: float | None) -> float | str | None:
    """JSON has no infinity."""
    return value if value is None or math.isfinite(value) else "inf"


def _text_of(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")
