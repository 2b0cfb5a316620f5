"""A device's own beam angles, and the preset that supplies its range and timing."""

import dataclasses
import logging
from pathlib import Path

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.sensors.lidar.angle_csv import read_angle_csv
from awsim_py.sensors.lidar.device_files import BeamTable, read_ouster, read_velodyne
from awsim_py.sensors.lidar.pattern import MOST_BEAMS, Beams, Pattern
from awsim_py.sensors.lidar.presets import PRESETS

_READERS = {
    ".yaml": read_velodyne,
    ".yml": read_velodyne,
    ".csv": read_angle_csv,
    ".json": read_ouster,
}
_RINGS_GO_UPWARDS = ("Velodyne", "RoboSense")
"""These makers' drivers sort the beams. The others' keep the file's order."""
_SAME_DEVICE_DEG = 1.5
"""Units of one device differ by less than this in their lowest and highest beams."""

logger = logging.getLogger(__name__)


def read_calibration(path: Path, model: str | None, max_range_m: float | None = None) -> Pattern:
    """All but the angles is `model`'s, or else that of the maker's most similar preset.

    The log says where the range comes from, unless `max_range_m` gives it.
    """
    table = _read(path)
    elevations, azimuths = _checked_angles(path, table.rows)
    device = _most_like(table, elevations)
    is_known = bool(table.product_line) or not _unlikeness(device, elevations)[0]
    base = PRESETS[model or device].pattern
    if not max_range_m:
        _report_range(path, device, is_known, model)

    numbers = np.arange(len(elevations))
    is_sorted = table.maker in _RINGS_GO_UPWARDS
    channels = np.argsort(np.argsort(elevations, kind="stable")) if is_sorted else numbers
    delays = np.sort(base.beams.delays)[numbers * len(base.beams.delays) // len(numbers)]
    pattern = dataclasses.replace(
        base,
        beams=Beams(elevations, azimuths, channels, delays),
        columns=table.columns or base.columns,
        max_range=max_range_m or base.max_range,
    )
    return _windowed(pattern, *table.window) if table.window else pattern


def model_like(path: Path) -> str:
    """The maker's preset that is most like a calibration."""
    table = _read(path)
    return _most_like(table, _checked_angles(path, table.rows)[0])


def _read(path: Path) -> BeamTable:
    if path.suffix.lower() not in _READERS:
        raise InputError(
            f"{path}: is no LiDAR calibration. "
            "Give Velodyne's .yaml, Hesai's or RoboSense's .csv, or Ouster's .json."
        )
    return _READERS[path.suffix.lower()](path)


def _most_like(table: BeamTable, elevations: Floats) -> str:
    family = [name for name in PRESETS if name.startswith(table.product_line or table.maker)]
    return min(family, key=lambda name: _unlikeness(name, elevations))


def _checked_angles(path: Path, rows: Floats) -> tuple[Floats, Floats]:
    """Elevations and azimuths, in the order of the beams' ids."""
    if not 0 < len(rows) <= MOST_BEAMS:
        raise InputError(f"{path}: has {len(rows)} beams. It should have 1 to {MOST_BEAMS}.")
    ids, elevations, azimuths = rows[np.argsort(rows[:, 0])].T
    if (np.diff(ids) == 0).any():
        raise InputError(f"{path}: laser {ids[np.diff(ids).argmin()]:g} is listed twice. Keep one.")
    if np.abs(elevations).max() > 90:
        raise InputError(f"{path}: an elevation is beyond 90°. Check the file's units and columns.")
    if np.abs(azimuths).max() > 360:
        raise InputError(f"{path}: an azimuth is beyond 360°. Check the file's units and columns.")
    return elevations, azimuths


def _unlikeness(model: str, elevations: Floats) -> tuple[bool, float]:
    """Whether these are another device's beams, and how unlike the model's in angles and number."""
    known, shares = PRESETS[model].pattern.beams.elevations, np.linspace(0, 1, 17)
    gaps = np.abs(np.quantile(known, shares) - np.quantile(elevations, shares))
    is_same = len(known) == len(elevations) and gaps[[0, -1]].max() < _SAME_DEVICE_DEG
    return not is_same, float(gaps.mean() + abs(np.log2(len(known) / len(elevations))))


def _report_range(path: Path, device: str, is_known: bool, model: str | None) -> None:
    reach, own = PRESETS[model or device].range_m[1], PRESETS[device].range_m[1]
    if model and is_known and reach != own:
        logger.warning(
            "%s: the range is the %g m of its model, %s, but these are the beams of %s, with %g m. "
            "Correct model, or set max_range_m.",
            *(path, reach, model, device, own),
        )
    elif model or is_known:
        logger.info("%s: the range is %g m, as for %s.", path, reach, model or device)
    else:
        logger.warning(
            "%s: no known device has these beams. The range of %g m is a guess, from %s. Set "
            "max_range_m or model.",
            *(path, reach, device),
        )


def _windowed(pattern: Pattern, first: int, last: int) -> Pattern:
    """Only these columns of a turn that starts behind the sensor. They may pass its end."""
    count = (last - first) % pattern.columns + 1
    start, share = 180 - 360 * first / pattern.columns, count / pattern.columns
    return dataclasses.replace(
        pattern, columns=count, azimuths_deg=(start - 360 * share, start), duty=share
    )
