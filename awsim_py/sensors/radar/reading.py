"""What a radar gives for one frame."""

import math
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Ints, Records
from awsim_py.jit.decorators import lean_kernel

DETECTION = np.dtype(
    [
        ("x", "<f4"),  # m, in the radar's frame
        ("y", "<f4"),
        ("z", "<f4"),
        ("range", "<f4"),
        ("azimuth", "<f4"),  # rad, anticlockwise from x
        ("elevation", "<f4"),  # rad, up
        ("range_rate", "<f4"),  # m/s, positive when receding
        ("ground_range_rate", "<f4"),  # the same without the radar's own motion
        ("rcs", "<f4"),  # dBsm
        ("snr", "<f4"),  # dB
        ("instance_id", "<u4"),
        ("class_id", "u1"),  # Label. A false alarm has SKY
        ("is_ghost", "u1"),
    ],
    align=True,
)


class RadarReading(NamedTuple):
    detections: Records
    """DETECTION rows, the nearest first."""
    objects: Records
    """OBJECT rows."""
    tick: int


def as_detections(found: Records, most: int) -> Records:
    """From SCATTERER rows. If there are too many, those with the least RCS are left out."""
    rows = np.argsort(found["range"])
    if len(rows) > most:
        rows = rows[np.sort(np.argsort(-found["rcs"][rows])[:most])]
    detections = np.zeros(len(rows), DETECTION)
    _convert(found, rows, detections)
    return detections


@lean_kernel
def _convert(found: Records, rows: Ints, detections: Records) -> None:
    for number, row in enumerate(rows):
        cell, out = found[row], detections[number]
        distance, azimuth, elevation = cell["range"], cell["azimuth"], cell["elevation"]
        level = distance * math.cos(elevation)
        out["x"], out["y"] = level * math.cos(azimuth), level * math.sin(azimuth)
        out["z"] = distance * math.sin(elevation)
        out["range"], out["azimuth"], out["elevation"] = distance, azimuth, elevation
        out["range_rate"], out["ground_range_rate"] = cell["range_rate"], cell["ground_range_rate"]
        out["rcs"], out["snr"] = 10 * math.log10(cell["rcs"]), 10 * math.log10(cell["snr"])
        out["instance_id"], out["class_id"] = cell["instance_id"], cell["class_id"]
        out["is_ghost"] = cell["is_ghost"]
