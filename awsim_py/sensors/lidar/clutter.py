"""Echoes from the air itself: fog, raindrops and snowflakes. Sources: docs/sensors.md.

An echo's *power* is reflectivity · transmission² / range², with reflectivity from 0 to 1.
"""

import math

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.snapshot import Weather
from awsim_py.scene.weather import extinction

_NEAREST_M, _FURTHEST_M = 1.0, 20.0
_APERTURE_M = 0.01
_SMALLEST_MM = 0.5
_PULSE_M = 3.0
"""Half the length of a 20 ns pulse: the depth of fog that answers as one echo."""
_FLAKE_PER_DROP = 0.1 ** (-1 / 3)
"""A flake's diameter over that of its melted drop, at a tenth of water's density."""


def sample_clutter(
    weather: Weather, divergence: float, max_range: float, count: int, rng: np.random.Generator
) -> Floats:
    """(count, 2) float32 range and power of the strongest echo in each of as many open beams."""
    echoes = [(np.arange(count), np.full(count, np.inf), np.zeros(count))]
    if math.isfinite(weather.fog_visibility_m):
        ranges = 1 / rng.uniform(1 / _FURTHEST_M, 1 / 1.5, count)
        reflectivity = math.pi * 0.046 / weather.fog_visibility_m * _PULSE_M
        # A receiver is built to ignore a diffuse glow close by, so its response is flat there.
        power = reflectivity * rng.exponential(1, count) / np.maximum(ranges, max_range / 5) ** 2
        echoes.append((np.arange(count), ranges, power))
    if rain := weather.rain_mm_h:
        echoes.append(_particles(8000, 4.1 * rain**-0.21, 1, 0.02, divergence, count, rng))
    if snow := weather.snow_mm_h:
        sizes = 7600 * snow**-0.87, 2.55 * snow**-0.48
        echoes.append(_particles(*sizes, _FLAKE_PER_DROP, 0.018, divergence, count, rng))
    beams, ranges, power = map(np.concatenate, zip(*echoes, strict=True))
    power *= np.exp(-2 * extinction(weather) * np.minimum(ranges, _FURTHEST_M))
    strongest = np.lexsort((power, beams))[np.bincount(beams).cumsum() - 1]
    return np.asarray(np.column_stack([ranges, power])[strongest], np.float32)


def _particles(
    intercept: float,
    slope: float,
    swelling: float,
    reflectivity: float,
    divergence: float,
    count: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats, Floats]:
    """Beams, ranges and powers, for intercept · exp(-slope · D) particles per m³ and mm of D."""
    reach = _FURTHEST_M / 2
    spread = min(max(divergence, 1e-4), 0.005)
    near, far = (_APERTURE_M + spread * distance for distance in (_NEAREST_M, reach))
    volume = math.pi / 12 * (far**3 - near**3) / spread
    density = intercept / slope * math.exp(-slope * _SMALLEST_MM)
    beams = np.arange(count).repeat(rng.poisson(density * volume, count))
    widths = np.cbrt(rng.uniform(near**3, far**3, len(beams)))
    ranges = (widths - _APERTURE_M) / spread
    diameters = swelling * (_SMALLEST_MM + rng.exponential(1 / slope, len(beams))) / 1000
    return beams, ranges, reflectivity * np.minimum(diameters / widths, 1) ** 2 / ranges**2
