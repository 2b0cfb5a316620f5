"""What a radar gives for one frame."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Records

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
_AS_THEY_ARE = [name for name in DETECTION.names or () if name not in ("x", "y", "z", "rcs", "snr")]


class RadarReading(NamedTuple):
    detections: Records
    """DETECTION rows, the nearest first."""
    objects: Records
    """OBJECT rows."""
    tick: int


def as_detections(found: Records, most: int) -> Records:
    """From SCATTERER rows. If there are too many, those with the least RCS are left out."""
    if len(found) > most:
        found = found.take(np.argsort(-found["rcs"], kind="stable")[:most])
    found = found.take(np.argsort(found["range"], kind="stable"))
    detections = np.zeros(len(found), DETECTION)
    for name in _AS_THEY_ARE:
        detections[name] = found[name]
    for name in ("rcs", "snr"):
        detections[name] = 10 * np.log10(found[name])
    distance, azimuth, elevation = (detections[name] for name in ("range", "azimuth", "elevation"))
    level = distance * np.cos(elevation)
    detections["x"], detections["y"] = level * np.cos(azimuth), level * np.sin(azimuth)
    detections["z"] = distance * np.sin(elevation)
    return detections
