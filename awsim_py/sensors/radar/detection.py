"""From scatterers to detections: resolution cells, the threshold, noise and false alarms.

A cell's echo fluctuates as in Swerling's first case, so with the receiver's noise

    probability of detection = exp(-THRESHOLD / (1 + snr))
"""

import math
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.jit.decorators import kernel
from awsim_py.sensors.radar.aiming import STATIC
from awsim_py.sensors.radar.scattering import SCATTERER, Receiver

THRESHOLD = math.log(1e6)
"""In powers of the noise, which alone passes it in one cell of a million."""
EVEN_ODDS_SNR = THRESHOLD / math.log(2) - 1
"""A cell with this SNR is detected half the time."""

_ERROR_FLOOR = 0.02
"""In resolutions: the error of however strong an echo."""
_WIDEST_BEAM = math.radians(6)
"""A radar that cannot part two echoes in elevation still measures one's as with this beam."""
_FALSE_RATE_M_S = 30.0


class Resolution(NamedTuple):
    """Scatterers that differ by less in all four are one detection. The units are SCATTERER's."""

    range: float
    azimuth: float
    elevation: float
    range_rate: float


@kernel
def resolve(scatterers: Records, order: Ints, resolution: Resolution) -> Records:
    """SCATTERER rows, one for each cell: its first in `order`, with the power of all of them."""
    cells, count, bins = np.empty(len(order), SCATTERER), 0, 3
    for scatterer in scatterers:
        bins = max(bins, int(scatterer["range"] / resolution.range) + 3)
    # Each bin of range has a linked list of its cells, so few are compared.
    latest, earlier = np.full(bins, -1), np.empty(len(order), np.int64)
    for row in order:
        scatterer, same = scatterers[row], -1
        own = int(scatterer["range"] / resolution.range) + 1
        for near in range(own - 1, own + 2):
            number = latest[near]
            while number >= 0:
                cell = cells[number]
                if (
                    abs(cell["azimuth"] - scatterer["azimuth"]) < resolution.azimuth
                    and abs(cell["range"] - scatterer["range"]) < resolution.range
                    and abs(cell["elevation"] - scatterer["elevation"]) < resolution.elevation
                    and abs(cell["range_rate"] - scatterer["range_rate"]) < resolution.range_rate
                    and (same < 0 or number < same)
                ):
                    same = number
                number = earlier[number]
        if same < 0:
            cells[count] = scatterer
            earlier[count], latest[own] = latest[own], count
            count += 1
        else:
            cells[same]["rcs"] += scatterer["rcs"]
            cells[same]["snr"] += scatterer["snr"]
    return cells[:count]


@kernel
def measured(cells: Records, resolution: Resolution, fading: Floats, errors: Floats) -> Records:
    """The cells whose power passes the threshold this time, each with its errors.

    `fading` is (n,) standard exponentials, and `errors` is (n, 4) standard normals.
    """
    passed, count = np.empty(len(cells), SCATTERER), 0
    for row, cell in enumerate(cells):
        power = (1 + cell["snr"]) * fading[row]
        if power <= THRESHOLD:
            continue
        passed[count] = cell
        found, spread = passed[count], _ERROR_FLOOR + 1 / math.sqrt(2 * power)
        found["rcs"], found["snr"] = cell["rcs"] * power / cell["snr"], power
        found["range"] = abs(cell["range"] + errors[row, 0] * spread * resolution.range)
        found["azimuth"] += errors[row, 1] * spread * resolution.azimuth
        found["elevation"] += errors[row, 2] * spread * min(resolution.elevation, _WIDEST_BEAM)
        rate_error = errors[row, 3] * spread * resolution.range_rate
        found["range_rate"] += rate_error
        found["ground_range_rate"] += rate_error
        count += 1
    return passed[:count]


def false_alarms(mean_count: float, receiver: Receiver, rng: np.random.Generator) -> Records:
    """SCATTERER rows of noise that has passed the threshold, anywhere in the view."""
    coverage, rows = receiver.coverage, []
    for along, aside, up, speed, excess in rng.random((rng.poisson(mean_count), 5)).tolist():
        distance = coverage.min_range + (1 - along) * (coverage.max_range - coverage.min_range)
        azimuth, elevation = (2 * aside - 1) * coverage.azimuth, (2 * up - 1) * coverage.elevation
        rate, power = (2 * speed - 1) * _FALSE_RATE_M_S, THRESHOLD - math.log(1 - excess)
        x, y, z = receiver.velocity
        closing = (x * math.cos(azimuth) + y * math.sin(azimuth)) * math.cos(elevation)
        rates = rate, rate + closing + z * math.sin(elevation)
        rcs = power * distance**4 / receiver.budget
        rows.append((distance, azimuth, elevation, *rates, rcs, power, STATIC, 0, 0, False))
    return np.array(rows, SCATTERER)
