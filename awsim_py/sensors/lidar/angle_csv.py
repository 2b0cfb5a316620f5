"""Beam angles from Hesai's CSV, which has a header and ids, and RoboSense's, which has neither."""

import csv
import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from awsim_py.core.errors import InputError
from awsim_py.core.schema import read_bytes
from awsim_py.sensors.lidar.device_files import BeamTable

_HEADINGS = (r"laser|chann|\bid\b", r"elevation|vert", r"azimuth|horiz")


class _Layout(NamedTuple):
    maker: str
    first_line: int
    delimiter: str
    width: int
    columns: list[int | None]
    """Those of the id, the elevation and the azimuth."""


def read_angle_csv(path: Path) -> BeamTable:
    try:
        lines = read_bytes(path).decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8 CSV.") from None
    if max(map(len, lines), default=0) > csv.field_size_limit() or any("\0" in x for x in lines):
        raise InputError(f"{path}: is no table of beams. Save it as UTF-8 CSV.")
    # Hesai's own files may have a version line before the header, and a checksum after the table.
    # A title or a comment above the header may use its words too, so a plain line is preferred.
    headers = [found for at, line in enumerate(lines) if (found := _headed(at, line))]
    headers.sort(key=lambda found: "#" in lines[found.first_line - 1][:2])
    layout = headers[0] if headers else _bare(path, lines)
    rows: list[list[float]] = []
    for number, line in enumerate(lines[layout.first_line :], layout.first_line + 1):
        cells = _cells(line, layout.delimiter)
        if not any(cells) or re.fullmatch(r"#.*|[0-9a-fA-F]{64}", cells[0]):
            continue
        try:
            row = [
                unstated if column is None else float(cells[column].replace(",", "."))
                for column, unstated in zip(layout.columns, (len(rows), 0, 0), strict=True)
            ]
        except (ValueError, IndexError):
            row = [math.nan]
        if not all(map(math.isfinite, row)) or any(cells[layout.width :]):
            raise InputError(
                f"{path}, line {number}: '{line}' is not one beam's angles in the table's "
                f"{layout.width} columns. Correct it."
            )
        rows.append(row)
    return BeamTable(layout.maker, np.reshape(rows, (-1, 3)))


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]


def _headed(at: int, line: str) -> _Layout | None:
    delimiter = max(",;\t", key=line.count)
    names = _cells(line.lower(), delimiter)
    found = [[n for n, name in enumerate(names) if re.search(word, name)] for word in _HEADINGS]
    columns = [matches[0] if len(matches) == 1 else None for matches in found]
    if None in columns[1:] or len(set(columns)) < 3 or (columns[0] is None and len(names) > 2):
        return None
    maker = "Hesai" if "elevation" in line.lower() and columns[0] is not None else "RoboSense"
    return _Layout(maker, at + 1, delimiter, len(names), columns)


def _bare(path: Path, lines: list[str]) -> _Layout:
    """RoboSense's angle.csv: each line has an elevation, and perhaps an azimuth."""
    numeric = {
        at: line for at, line in enumerate(lines) if re.match(r'[\s"]*[-+\u2212]?\.?\d', line)
    }
    first, text = min(numeric, default=0), "\n".join(numeric.values())
    delimiter = next((mark for mark in ";\t" if mark in text), ",")
    width = len(list(filter(None, _cells(numeric.get(first, ""), delimiter))))
    starts = [_cells(line, delimiter)[0] for line in numeric.values()]
    is_numbered = width == 2 and starts in (
        [str(at + base) for at in range(len(starts))] for base in (0, 1)
    )
    if width not in (1, 2) or is_numbered:
        raise InputError(
            f"{path}: needs Hesai's header line 'Laser id,Elevation,Azimuth', or RoboSense's lines "
            "of an elevation and an azimuth. Correct it."
        )
    if width == 2 and not re.search(r"[.;\t]|,\W*-", text) and re.search(r",\s*0*[1-9]", text):
        raise InputError(
            f"{path}: its commas may be decimal ones, or may part two angles. Write decimals with "
            "a point."
        )
    return _Layout("RoboSense", first, delimiter, width, [None, 0, 1 if width == 2 else None])
