"""The makers' packets, as NumPy records. A *unit* is one echo, and a *block* has one azimuth."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from awsim_py.core.arrays import Ints, Records
from awsim_py.core.clock import NANOSECONDS

YEAR_2000_S = 946_684_800

_UNIT = [("distance", "<u2"), ("reflectivity", "u1")]
_FLAG, _NEXT_BANK = 0xEEFF, -0x1100
_LASERS_A_BANK = 32
_HOUR_US = 3600 * 10**6
_HESAI = 0x42


class Constants(NamedTuple):
    """What all of a sensor's packets have alike."""

    product: int
    returns: int
    """How many echoes a ray has room for."""
    rpm: int
    first_lasers: Ints
    """(blocks in use,) the laser of each one's first unit."""


class Format(NamedTuple):
    layout: np.dtype[Any]
    """It has `blocks`, with their `azimuth` in 0.01° and their `units`, and `return_mode`."""
    label: Callable[[Records, Constants], None]
    stamp: Callable[[Records, Ints, int], None]
    """It takes a turn's packets, their times in ns, and how many packets came before."""
    message: str
    """The type of the scan that Nebula replays."""
    topic: str
    """Nebula's name for it."""
    zero_deg: float
    """Its azimuth 0, clockwise from x, in the frame of the driver's cloud."""
    stamps_last_column: bool
    """A packet's stamp is that of its last column, and not of its first."""
    turns_while_firing: bool
    """Decoders add the head's turn since a block began to each unit's azimuth."""


def _label_velodyne(packets: Records, constants: Constants) -> None:
    banks = constants.first_lasers // _LASERS_A_BANK
    packets["blocks"]["flag"][:, : len(banks)] = _FLAG + _NEXT_BANK * banks
    packets["product"] = constants.product


def _stamp_velodyne(packets: Records, times_ns: Ints, _before: int) -> None:
    packets["microseconds"] = times_ns // 1000 % _HOUR_US


def _label_pandar_40(packets: Records, constants: Constants) -> None:
    packets["blocks"]["flag"], packets["rpm"], packets["factory"] = _FLAG, constants.rpm, _HESAI


def _stamp_pandar_40(packets: Records, times_ns: Ints, _before: int) -> None:
    """Its years count from 2000, so an earlier time does too."""
    is_early = times_ns[0] < YEAR_2000_S * NANOSECONDS
    _stamp_date(packets, times_ns + is_early * YEAR_2000_S * NANOSECONDS, 2000)


def _label_pandar_xt(packets: Records, constants: Constants) -> None:
    blocks, lasers = packets["blocks"]["units"].shape[1:]
    packets["start"], packets["version"] = (0xEE, 0xFF), (6, 1)
    packets["laser_count"], packets["block_count"], packets["unit_mm"] = lasers, blocks, 4
    packets["first_block_is_last"], packets["returns"] = constants.returns > 1, constants.returns
    packets["has_sequence"], packets["rpm"], packets["factory"] = True, constants.rpm, _HESAI


def _stamp_pandar_xt(packets: Records, times_ns: Ints, before: int) -> None:
    _stamp_date(packets, times_ns, 1900)
    packets["sequence"] = (before + np.arange(len(packets))) % 2**32


def _stamp_date(packets: Records, times_ns: Ints, first_year: int) -> None:
    seconds, packets["microseconds"] = np.divmod(times_ns // 1000, 10**6)
    for second in range(seconds[0], seconds[-1] + 1):
        year, *rest = time.gmtime(second)[:6]
        packets["date"][seconds == second] = year - first_year, *rest


VELODYNE = Format(
    layout=np.dtype(
        [
            ("blocks", [("flag", "<u2"), ("azimuth", "<u2"), ("units", _UNIT, 32)], 12),
            ("microseconds", "<u4"),  # past the hour
            ("return_mode", "u1"),
            ("product", "u1"),
        ]
    ),
    label=_label_velodyne,
    stamp=_stamp_velodyne,
    message="velodyne_msgs/msg/VelodyneScan",
    topic="velodyne_packets",
    zero_deg=0.0,
    stamps_last_column=False,
    turns_while_firing=True,
)

PANDAR_40 = Format(
    layout=np.dtype(
        [
            ("blocks", [("flag", "<u2"), ("azimuth", "<u2"), ("units", _UNIT, 40)], 10),
            ("reserved", "u1", 8),
            ("rpm", "<u2"),
            ("microseconds", "<u4"),
            ("return_mode", "u1"),
            ("factory", "u1"),
            ("date", "u1", 6),  # UTC, from the year to the second
        ]
    ),
    label=_label_pandar_40,
    stamp=_stamp_pandar_40,
    message="pandar_msgs/msg/PandarScan",
    topic="pandar_packets",
    zero_deg=-90.0,
    stamps_last_column=True,
    turns_while_firing=False,
)

PANDAR_XT = PANDAR_40._replace(
    layout=np.dtype(
        [
            ("start", "u1", 2),
            ("version", "u1", 2),
            ("reserved_in_header", "u1", 2),
            ("laser_count", "u1"),
            ("block_count", "u1"),
            ("first_block_is_last", "u1"),
            ("unit_mm", "u1"),
            ("returns", "u1"),
            ("has_sequence", "u1"),
            ("blocks", [("azimuth", "<u2"), ("units", [*_UNIT, ("reserved", "u1")], 32)], 8),
            ("reserved", "u1", 10),
            ("return_mode", "u1"),
            ("rpm", "<u2"),
            ("date", "u1", 6),
            ("microseconds", "<u4"),
            ("factory", "u1"),
            ("sequence", "<u4"),
        ]
    ),
    label=_label_pandar_xt,
    stamp=_stamp_pandar_xt,
)
