"""The point layouts, and a scan in each of them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from awsim_py.core.arrays import Ints, Records
from awsim_py.core.snapshot import Past
from awsim_py.jit.decorators import lean_kernel

Layout = Literal["xyzircaedt", "xyzirc", "pcl24", "labelled"]

_POINT = [
    ("x", "<f4"),  # m, sensor frame at the point's own time
    ("y", "<f4"),
    ("z", "<f4"),
    ("intensity", "u1"),
    ("return_type", "u1"),
    ("channel", "<u2"),
    ("azimuth", "<f4"),  # rad, clockwise from x
    ("elevation", "<f4"),  # rad, up
    ("distance", "<f4"),
    ("time_stamp", "<u4"),  # ns after the header's stamp
]
_TAG = [("instance_id", "<u4"), ("class_id", "u1")]

XYZIRCAEDT = np.dtype(_POINT)
XYZIRC = np.dtype(_POINT[:6])
TAG = np.dtype(_TAG, align=True)
LABELLED = np.dtype([*_POINT, *_TAG], align=True)
PCL24 = np.dtype(
    {
        "names": ["x", "y", "z", "intensity", "channel"],
        "formats": ["<f4", "<f4", "<f4", "<f4", "<u2"],
        "offsets": [0, 4, 8, 16, 20],
        "itemsize": 24,
    }
)


class Packets(NamedTuple):
    """A sweep as its device would send it."""

    data: Ints
    """(n, bytes) uint8."""
    times_ns: Ints
    """(n,) the simulated time of each one's stamp."""


@dataclass(frozen=True)
class Scan:
    points: Records
    """XYZIRCAEDT, in time order, without the misses."""
    tags: Records
    """A TAG for each."""
    knots: Past
    """The snapshots of its sweep."""
    packets: Packets | None = None

    def packed(self, layout: Layout) -> Records:
        if layout == "xyzircaedt":
            return self.points
        if layout == "pcl24":
            packed = np.zeros(len(self.points), PCL24)
            _to_pcl24(self.points, packed)
            return packed
        words = self.points.view(np.uint64).reshape(-1, 4)
        if layout == "xyzirc":
            return words[:, :2].copy().view(XYZIRC).ravel()
        return np.column_stack([words, self.tags.view(np.uint64)]).view(LABELLED).ravel()


@lean_kernel
def _to_pcl24(points: Records, packed: Records) -> None:
    for row, point in enumerate(points):
        out = packed[row]
        out["x"], out["y"], out["z"] = point["x"], point["y"], point["z"]
        out["intensity"], out["channel"] = point["intensity"], point["channel"]
