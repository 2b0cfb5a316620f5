"""A device's own beam angles, from Velodyne's YAML, Hesai's CSV or Ouster's JSON."""

import csv
import dataclasses
import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from awsim_py.arrays import Floats
from awsim_py.errors import InputError
from awsim_py.schema import read_bytes, read_yaml_mapping, validate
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


class _Laser(BaseModel, allow_inf_nan=False):
    laser_id: int
    vert_correction: float
    rot_correction: float = 0.0


class _Velodyne(BaseModel):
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


class _Ouster(BaseModel, allow_inf_nan=False):
    beam_altitude_angles: list[float]
    beam_azimuth_angles: list[float]
    lidar_mode: str = ""


def _ouster(path: Path) -> _Table:
    try:
        values: Any = json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}. Correct it.") from None
    flat = dict(values) if isinstance(values, dict) else {}
    for section in ("beam_intrinsics", "config_params"):
        flat |= flat[section] if isinstance(flat.get(section), dict) else {}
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


def _hesai(path: Path) -> _Table:
    try:
        lines = read_bytes(path).decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8 CSV.") from None
    # Hesai's own files may have a version line before the header, and a checksum after the table.
    start = next((at for at, line in enumerate(lines) if "elevation" in line.lower()), None)
    header = lines[start].lower() if start is not None else ""
    delimiter = max(",;\t", key=header.count)
    names = next(csv.reader([header], delimiter=delimiter), [])
    wanted = [
        [at for at, name in enumerate(names) if re.search(word, name)]
        for word in (r"laser|chann|\bid\b", "elevation", "azimuth")
    ]
    if start is None or any(len(found) != 1 for found in wanted):
        raise InputError(f"{path}: needs the header line 'Laser id,Elevation,Azimuth'. Add it.")
    rows = []
    for number, line in enumerate(lines[start + 1 :], start + 2):
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]
        if not any(cells) or re.fullmatch(r"#.*|[0-9a-fA-F]{64}", cells[0]):
            continue
        try:
            row = [float(cells[found[0]].replace(",", ".")) for found in wanted]
        except (ValueError, IndexError):
            row = [math.nan]
        if not all(map(math.isfinite, row)) or any(cells[len(names) :]):
            raise InputError(
                f"{path}, line {number}: '{line}' is not an id, an elevation and an azimuth under "
                "their headings. Correct it."
            )
        rows.append(row)
    return "Hesai", np.reshape(rows, (-1, 3)), None
