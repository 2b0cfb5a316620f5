"""A device's own beam angles, from Velodyne's YAML, Hesai's CSV or Ouster's JSON."""

import csv
import dataclasses
import math
import re
from pathlib import Path

import numpy as np
from pydantic import Field

from awsim_py.arrays import Floats
from awsim_py.errors import InputError
from awsim_py.schema import Foreign, read_bytes, read_json, read_yaml_mapping, validate
from awsim_py.sensors.lidar.pattern import MOST_BEAMS, Beams, Pattern
from awsim_py.sensors.lidar.presets import PRESETS


def read_calibration(path: Path, model: str | None) -> Pattern:
    """All but the angles is `model`'s, or else that of the maker's most similar preset."""
    readers = {".yaml": _velodyne, ".yml": _velodyne, ".csv": _hesai, ".json": _ouster}
    if path.suffix.lower() not in readers:
        raise InputError(
            f"{path}: is no LiDAR calibration. "
            "Give Velodyne's .yaml, Hesai's .csv or Ouster's .json."
        )
    maker, table, columns = readers[path.suffix.lower()](path)
    if not 0 < len(table) <= MOST_BEAMS:
        raise InputError(f"{path}: has {len(table)} beams. It should have 1 to {MOST_BEAMS}.")
    ids, elevations, azimuths = table[np.argsort(table[:, 0])].T
    if (np.diff(ids) == 0).any():
        raise InputError(f"{path}: laser {ids[np.diff(ids).argmin()]:g} is listed twice. Keep one.")
    if np.abs(elevations).max() > 90:
        raise InputError(f"{path}: an elevation is beyond 90°. Check the file's units and columns.")
    if np.abs(azimuths).max() > 360:
        raise InputError(f"{path}: an azimuth is beyond 360°. Check the file's units and columns.")

    def unlikeness(pattern: Pattern) -> tuple[int, float]:
        known = pattern.beams.elevations
        limits = abs(known.min() - elevations.min()) + abs(known.max() - elevations.max())
        return abs(len(known) - len(elevations)), limits

    names = [model] if model else [name for name in PRESETS if name.startswith(maker)]
    base = min((PRESETS[name].pattern for name in names), key=unlikeness)
    numbers = np.arange(len(ids))
    # Velodyne's drivers number rings upwards; the others' keep the file's order.
    channels = np.argsort(np.argsort(elevations, kind="stable")) if maker == "Velodyne" else numbers
    delays = np.sort(base.beams.delays)[numbers * len(base.beams.delays) // len(ids)]
    beams = Beams(elevations, azimuths, channels, delays)
    return dataclasses.replace(base, beams=beams, columns=columns or base.columns)


_Table = tuple[str, Floats, int | None]
"""The maker; (beams, 3) ids, elevations and clockwise azimuths in degrees; columns, if stated."""


class _Laser(Foreign):
    laser_id: int = Field(ge=-(2**31), lt=2**31)
    vert_correction: float
    rot_correction: float = 0.0


class _Velodyne(Foreign):
    lasers: list[_Laser]
    num_lasers: int | None = None


def _velodyne(path: Path) -> _Table:
    file = validate(_Velodyne, read_yaml_mapping(path), str(path))
    if file.num_lasers not in (None, len(file.lasers)):
        raise InputError(
            f"{path}: num_lasers is {file.num_lasers}, but it lists {len(file.lasers)}. Correct it."
        )
    rows = [
        (laser.laser_id, math.degrees(laser.vert_correction), -math.degrees(laser.rot_correction))
        for laser in file.lasers
    ]
    return "Velodyne", np.reshape(rows, (-1, 3)), None


class _Ouster(Foreign):
    beam_altitude_angles: list[float]
    beam_azimuth_angles: list[float]
    lidar_mode: str = ""


def _ouster(path: Path) -> _Table:
    values = read_json(path)
    flat = dict(values) if isinstance(values, dict) else {}
    for key, section in list(flat.items()):
        if key.lower() in ("beam_intrinsics", "config_params") and isinstance(section, dict):
            flat |= section
    file = validate(_Ouster, flat, str(path))
    angles = file.beam_altitude_angles, file.beam_azimuth_angles
    if len(angles[0]) != len(angles[1]):
        raise InputError(f"{path}: its altitudes and azimuths differ in number. Correct it.")
    mode = re.match(r"([1-9]\d{1,3})x", file.lidar_mode.lower())
    return (
        "Ouster",
        np.column_stack([range(len(angles[0])), *angles]),
        int(mode[1]) if mode else None,
    )


def _hesai_header(line: str) -> tuple[str, int, list[int]] | None:
    """The delimiter, the number of columns, and those of the id, the elevation and the azimuth."""
    if "elevation" not in line.lower():
        return None
    delimiter = max(",;\t", key=line.count)
    names = next(csv.reader([line.lower()], delimiter=delimiter))
    found = [
        [at for at, name in enumerate(names) if re.search(word, name)]
        for word in (r"laser|chann|\bid\b", "elevation", "azimuth")
    ]
    columns = [matches[0] for matches in found if len(matches) == 1]
    return (delimiter, len(names), columns) if len(set(columns)) == len(found) else None


def _hesai(path: Path) -> _Table:
    try:
        lines = read_bytes(path).decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8 CSV.") from None
    if max(map(len, lines), default=0) > csv.field_size_limit() or any("\0" in x for x in lines):
        raise InputError(f"{path}: is no table of beams. Save it as UTF-8 CSV.")
    # Hesai's own files may have a version line before the header, and a checksum after the table.
    # A title or a comment above the header may use its words too, so a plain line is preferred.
    headers = [(at, *found) for at, line in enumerate(lines) if (found := _hesai_header(line))]
    if not headers:
        raise InputError(f"{path}: needs the header line 'Laser id,Elevation,Azimuth'. Add it.")
    start, delimiter, width, wanted = min(headers, key=lambda found: "#" in lines[found[0]][:2])
    rows = []
    for number, line in enumerate(lines[start + 1 :], start + 2):
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]
        if not any(cells) or re.fullmatch(r"#.*|[0-9a-fA-F]{64}", cells[0]):
            continue
        try:
            row = [float(cells[column].replace(",", ".")) for column in wanted]
        except (ValueError, IndexError):
            row = [math.nan]
        if not all(map(math.isfinite, row)) or any(cells[width:]):
            raise InputError(
                f"{path}, line {number}: '{line}' is not an id, an elevation and an azimuth under "
                "their headings. Correct it."
            )
        rows.append(row)
    return "Hesai", np.reshape(rows, (-1, 3)), None
