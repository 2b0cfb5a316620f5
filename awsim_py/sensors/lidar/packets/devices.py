"""The devices that have packets: their lasers, in the packets' order, and when each fires."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.sensors.lidar.packets.formats import PANDAR_40, PANDAR_XT, VELODYNE, Format
from awsim_py.sensors.lidar.pattern import Beams
from awsim_py.sensors.lidar.presets import PRESETS

RETURN_MODES = {"first": 0x33, "strongest": 0x37, "last": 0x38, "dual": 0x39}
SLOWEST_HZ, FASTEST_HZ = 5, 20


class Device(NamedTuple):
    format: Format
    elevations: Floats
    """(lasers,) degrees, by design. Each Hesai unit has a calibration of its own too."""
    azimuths: Floats
    """(lasers,) degrees, clockwise from the block's."""
    firing_ns: Floats
    """(lasers,) after the time of their column."""
    column_ns: float
    """From one firing of all lasers to the next."""
    unit_m: float = 0.004
    product: int = 0
    focus_m: float = 0.0
    """Its beams cross this far from the axis, so those that point down start above the origin."""
    returns: tuple[str, ...] = ("strongest", "last", "dual")

    @property
    def beams(self) -> Beams:
        """With the channels that its driver gives: Velodyne's go upwards, and Hesai's by laser."""
        order = np.argsort(self.elevations if self.format is VELODYNE else -self.elevations)
        return Beams(self.elevations, self.azimuths, np.argsort(order), self.firing_ns)


_VLS_128_ELEVATIONS = (
    -11.742, -1.99, 3.4, -5.29, -0.78, 4.61, -4.08, 1.31,
    -6.5, -1.11, 4.28, -4.41, 0.1, 6.48, -3.2, 2.19,
    -3.86, 1.53, -9.244, -1.77, 2.74, -5.95, -0.56, 4.83,
    -2.98, 2.41, -6.28, -0.89, 3.62, -5.07, 0.32, 7.58,
    -0.34, 5.18, -3.64, 1.75, -25.0, -2.43, 2.96, -5.73,
    0.54, 9.7, -2.76, 2.63, -7.65, -1.55, 3.84, -4.85,
    3.18, -5.51, -0.12, 5.73, -4.3, 1.09, -16.042, -2.21,
    4.06, -4.63, 0.76, 15.0, -3.42, 1.97, -6.85, -1.33,
    -5.62, -0.23, 5.43, -3.53, 0.98, -19.582, -2.32, 3.07,
    -4.74, 0.65, 11.75, -2.65, 1.86, -7.15, -1.44, 3.95,
    -2.1, 3.29, -5.4, -0.01, 4.5, -4.19, 1.2, -13.565,
    -1.22, 4.17, -4.52, 0.87, 6.08, -3.31, 2.08, -6.65,
    1.42, -10.346, -1.88, 3.51, -6.06, -0.67, 4.72, -3.97,
    2.3, -6.39, -1.0, 4.39, -5.18, 0.21, 6.98, -3.09,
    4.98, -3.75, 1.64, -8.352, -2.54, 2.85, -5.84, -0.45,
    8.43, -2.87, 2.52, -6.17, -1.66, 3.73, -4.96, 0.43,
)  # fmt: skip
"""Each row is a group that fires at once."""
_PANDAR_40_EARLY_US = (
    42.22, 28.47, 16.04, 3.62, 45.49, 31.74, 47.46, 54.67, 20.62, 33.71,
    40.91, 8.19, 20.62, 27.16, 50.73, 8.19, 14.74, 36.98, 45.49, 52.7,
    23.89, 31.74, 38.95, 11.47, 18.65, 25.19, 48.76, 6.23, 12.77, 35.01,
    21.92, 9.5, 43.52, 29.77, 17.35, 4.92, 42.22, 28.47, 16.04, 3.62,
)  # fmt: skip
"""How long before its block's end each laser fires."""

_VLP_32, _PANDAR_40 = (PRESETS[name].pattern.beams for name in ("VelodyneVLP32C", "HesaiPandar40P"))
_LASERS = np.arange(128)

DEVICES = {
    "VelodyneVLP16": Device(
        VELODYNE,
        elevations=np.add.outer(np.arange(8) * 2.0, (-15, 1)).ravel(),
        azimuths=np.zeros(16),
        firing_ns=_LASERS[:16] * 2304,
        column_ns=55_296,
        unit_m=0.002,
        product=0x22,
        focus_m=0.04191,
    ),
    "VelodyneVLP32C": Device(
        VELODYNE,
        elevations=_VLP_32.elevations,
        azimuths=_VLP_32.azimuths,
        firing_ns=_LASERS[:32] // 2 * 2304,
        column_ns=55_296,
        product=0x28,
        focus_m=0.0424,
    ),
    "VelodyneVLS128": Device(
        VELODYNE,
        elevations=np.array(_VLS_128_ELEVATIONS),
        azimuths=PRESETS["VelodyneVLS128"].pattern.beams.azimuths,
        # It rests for two groups' time after the eighth.
        firing_ns=(_LASERS // 8 + _LASERS // 64 * 2) * 8000 / 3 - 7000,
        column_ns=160_000 / 3,
        product=0xA1,
        focus_m=0.05863,
    ),
    "HesaiPandar40P": Device(
        PANDAR_40,
        elevations=_PANDAR_40.elevations[::-1],
        azimuths=_PANDAR_40.azimuths[::-1],
        firing_ns=-28_580 - 1000 * np.array(_PANDAR_40_EARLY_US),
        column_ns=55_560,
    ),
    "HesaiPandarXT32": Device(
        PANDAR_XT,
        elevations=15.0 - _LASERS[:32],
        azimuths=np.zeros(32),
        firing_ns=6000 + _LASERS[:32] * 1512,
        column_ns=50_000,
        returns=tuple(RETURN_MODES),
    ),
}


def device_for(model: str, returns: str, prefix: str = "") -> Device:
    """`prefix` goes before the key that an error names."""
    if model not in DEVICES:
        raise InputError(
            f"{prefix}packets: {model} has none. These models have them: {', '.join(DEVICES)}."
        )
    if returns not in (device := DEVICES[model]).returns:
        raise InputError(
            f"{prefix}returns: {model}'s packets cannot hold '{returns}'. "
            f"Choose from {', '.join(device.returns)}."
        )
    return device
