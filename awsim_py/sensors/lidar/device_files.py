"""Beam angles from Velodyne's YAML and Ouster's JSON."""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import Field

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.core.schema import Foreign, read_json, read_yaml_mapping, validate

_OUSTER_SECTIONS = (
    "beam_intrinsics",
    "config_params",
    "data_format",
    "lidar_data_format",
    "sensor_info",
)


class BeamTable(NamedTuple):
    maker: str
    rows: Floats
    """(beams, 3) ids, elevations and clockwise azimuths in degrees."""
    product_line: str | None = None
    """How the names of its presets start, if the file says."""
    columns: int | None = None
    """In a whole turn."""
    window: tuple[int, int] | None = None
    """The first and last column that it sends."""


class _Laser(Foreign):
    laser_id: int = Field(ge=-(2**31), lt=2**31)
    vert_correction: float
    rot_correction: float = 0.0


class _Velodyne(Foreign):
    lasers: list[_Laser]
    num_lasers: int | None = None


def read_velodyne(path: Path) -> BeamTable:
    file = validate(_Velodyne, read_yaml_mapping(path), str(path))
    if file.num_lasers not in (None, len(file.lasers)):
        raise InputError(
            f"{path}: num_lasers is {file.num_lasers}, but it lists {len(file.lasers)}. Correct it."
        )
    rows = [
        (laser.laser_id, math.degrees(laser.vert_correction), -math.degrees(laser.rot_correction))
        for laser in file.lasers
    ]
    return BeamTable("Velodyne", np.reshape(rows, (-1, 3)))


class _Ouster(Foreign):
    beam_altitude_angles: list[float]
    beam_azimuth_angles: list[float]
    prod_line: str = ""
    lidar_mode: str = ""
    columns_per_frame: int | None = Field(default=None, ge=1, le=9999)
    column_window: tuple[int, int] | None = None


def read_ouster(path: Path) -> BeamTable:
    values = read_json(path)
    flat = dict(values) if isinstance(values, dict) else {}
    for key, section in list(flat.items()):
        if key.lower() in _OUSTER_SECTIONS and isinstance(section, dict):
            flat |= section
    file = validate(_Ouster, flat, str(path))
    if len(file.beam_altitude_angles) != len(file.beam_azimuth_angles):
        raise InputError(f"{path}: its altitudes and azimuths differ in number. Correct it.")
    angles = np.column_stack([file.beam_altitude_angles, file.beam_azimuth_angles])
    product = re.match(r"os-?([012]|dome)(?:-(\d{1,3})|$)", file.prod_line.strip().lower())
    # Early firmware lists 64 beams for any device, with zeros for those that it lacks.
    if product and product[2] and angles.any(axis=1).sum() == int(product[2]):
        angles = angles[angles.any(axis=1)]
    mode = re.match(r"([1-9]\d{1,3})x", file.lidar_mode.strip().lower())
    columns = int(mode[1]) if mode else file.columns_per_frame
    if file.column_window and not all(0 <= end < (columns or 0) for end in file.column_window):
        raise InputError(
            f"{path}: column_window should lie within the columns of lidar_mode. Correct it."
        )
    return BeamTable(
        "Ouster",
        np.column_stack([range(len(angles)), angles]),
        f"OusterOS{product[1].title()}" if product else None,
        columns,
        file.column_window,
    )
