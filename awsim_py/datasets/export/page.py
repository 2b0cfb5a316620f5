"""A dataset's page, which loads nothing. All text passes through `escape`."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

from awsim_py.datasets.formats.census import BAND_M, BANDS
from awsim_py.datasets.recording.page import html_figure, html_page, html_table

Row = dict[str, Any]

_MOST_SAMPLES = 6
_BANDS = [f"{band * BAND_M} to {(band + 1) * BAND_M} m" for band in range(BANDS - 1)]
_BANDS += [f"Over {(BANDS - 1) * BAND_M} m"]
_CONDITIONS = ("weather", "light", "map")


def dataset_page(name: str, index: Row, samples: Mapping[str, Path]) -> str:
    """`index` is that of `dataset.json`. `samples` has each episode's picture, if it exists."""
    rows, unit = index["episodes"], index["unit"].capitalize()

    def totals(row: Row) -> Row:
        return {"Episodes": 1, unit: row["count"], "Labels": sum(row["classes"].values())}

    facts = [("Format", index["format"]), ("Made by", f"awsim_py {index['awsim_py']}")]
    facts += [("Map data", text) for text in index["attribution"]]
    sections = {"": html_table((), facts), "Splits": _counts("", rows, totals, has_bars=False)}
    if any(row["classes"] for row in rows):
        sections["Labels by class"] = _counts("Class", rows, lambda row: row["classes"], True)
        sections["Labels by distance"] = _counts(
            "From the ego", rows, lambda row: dict(zip(_BANDS, row["distances"], strict=True))
        )
    for key in _CONDITIONS:
        sections[f"{unit} by {key}"] = _counts(
            key.capitalize(), rows, lambda row, key=key: {row[key]: row["count"]}, True
        )
    figures = [
        html_figure(
            samples[row["name"]].read_bytes(),
            f"{row['name']}: " + ", ".join(row[key] for key in ("split", *_CONDITIONS)),
        )
        for row in _varied([row for row in rows if samples[row["name"]].exists()])
    ]
    sections["Sample frames"] = "".join(figures) or "None."
    columns = ("name", "split", *_CONDITIONS, "seed")
    sections["Episodes"] = html_table(
        [*map(str.capitalize, columns), unit],
        ([*(row[key] for key in columns), row["count"]] for row in rows),
    )
    return html_page(name, sections)


def _counts(
    heading: str,
    rows: Sequence[Row],
    count: Callable[..., Mapping[str, int]],
    most_first: bool = False,
    has_bars: bool = True,
) -> str:
    """A table of what `count` gives for the episodes, added up for each split."""
    sums = defaultdict[str, Counter[str]](Counter)
    for row in rows:
        for key, number in count(row).items():
            sums[key][row["split"]] += number or 0
    splits, most = sorted({row["split"] for row in rows}), max(map(Counter.total, sums.values()))
    lines = ["".join(f"<th>{escape(text)}</th>" for text in (heading, *splits, "All"))]
    for key in sorted(sums, key=lambda key: -sums[key].total() * most_first):
        numbers = [*(sums[key][split] for split in splits), sums[key].total()]
        cells = [escape(key), *(f"{number:,}" for number in numbers)]
        cells += [f'<meter max="{most}" value="{numbers[-1]}"></meter>'] * has_bars
        lines.append("".join(f"<td>{cell}</td>" for cell in cells))
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _varied(rows: Sequence[Row]) -> Iterable[Row]:
    """A few episodes, taken in turn from each mix of split and conditions."""
    groups = defaultdict[tuple[str, ...], list[Row]](list)
    for row in rows:
        groups[tuple(row[key] for key in ("split", *_CONDITIONS))].append(row)
    keys = sorted(groups)
    spread = keys[:: max(len(keys) // _MOST_SAMPLES, 1)]
    in_turn = itertools.chain(*itertools.zip_longest(*(groups[key] for key in spread)))
    return itertools.islice(filter(None, in_turn), _MOST_SAMPLES)
