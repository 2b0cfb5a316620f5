"""The sun, the sky and the air at an hour and in a weather. Colours are linear, with white at 1."""

import functools
import math

import numpy as np

from awsim_py.core.arrays import Floats, Records
from awsim_py.core.snapshot import Weather
from awsim_py.scene.weather import extinction

LIGHT = np.dtype(
    [
        ("to_sun", "f4", 3),
        ("sun", "f4", 3),
        ("glare", "f4", 3),  # of the sun itself, in the sky and in mirrors
        ("ambient", "f4", 3),  # from the sky, on what faces up
        ("bounce", "f4", 3),  # from the ground, on what faces down
        ("skyline", "f4", 3),  # of the buildings and trees that shiny things mirror
        ("lamp", "f4", 3),  # of street lamps and headlamps
        ("window", "f4", 3),
        ("horizon", "f4", 3),
        ("zenith", "f4", 3),
        ("cloud", "f4", 3),
        ("cover", "f4"),  # of clouds, from 0 to 1
        ("extinction", "f4"),  # 1/m
        ("darkness", "f4"),  # above 0, the lamps are on
    ]
)

_HAZE = 1 / 2600
"""1/m, in clear air."""
_GROUND, _WALLS = np.array([0.2, 0.19, 0.16]), np.array([0.2, 0.2, 0.18])
"""Their usual albedos."""
_LAMP, _WINDOW = np.array([0.62, 0.53, 0.4]), np.array([0.8, 0.6, 0.34])
_ELEVATIONS_DEG = (-10, -3, 1, 8, 25)
_COLOURS = {
    "sun": [(0, 0, 0), (0, 0, 0), (0.8, 0.34, 0.11), (1.3, 0.9, 0.54), (1.45, 1.34, 1.14)],
    "ambient": [
        (0.016, 0.018, 0.027),
        (0.07, 0.07, 0.11),
        (0.2, 0.19, 0.24),
        (0.33, 0.35, 0.42),
        (0.43, 0.49, 0.6),
    ],
    "horizon": [
        (0.013, 0.012, 0.016),
        (0.16, 0.09, 0.1),
        (0.72, 0.42, 0.26),
        (0.72, 0.64, 0.56),
        (0.76, 0.87, 1.0),
    ],
    "zenith": [
        (0.0015, 0.0022, 0.006),
        (0.015, 0.025, 0.08),
        (0.07, 0.12, 0.3),
        (0.1, 0.22, 0.55),
        (0.15, 0.33, 0.76),
    ],
    "cloud": [
        (0.008, 0.009, 0.014),
        (0.1, 0.06, 0.08),
        (0.75, 0.42, 0.32),
        (0.9, 0.78, 0.68),
        (1.3, 1.3, 1.32),
    ],
}


def sun_direction(hour: float, latitude_deg: float) -> Floats:
    """(3,) east, north and up, at an equinox."""
    angle, latitude = (hour - 12) * math.pi / 12, math.radians(latitude_deg)
    noonward = math.cos(angle)
    return np.array(
        [-math.sin(angle), -math.sin(latitude) * noonward, math.cos(latitude) * noonward]
    )


@functools.lru_cache(maxsize=4)
def light_in(weather: Weather, latitude_deg: float) -> Records:
    """One LIGHT row, which callers share."""
    light = np.zeros(1, LIGHT)
    light["to_sun"] = to_sun = sun_direction(weather.hour, latitude_deg)
    elevation = math.degrees(math.asin(to_sun[2]))
    colours = {
        name: np.array(
            [np.interp(elevation, _ELEVATIONS_DEG, part) for part in zip(*table, strict=True)]
        )
        for name, table in _COLOURS.items()
    }
    falling = min(weather.rain_mm_h / 3 + weather.snow_mm_h, 1)
    overcast = max(falling, min(400 / weather.fog_visibility_m, 1))
    grey = (
        colours["horizon"].mean()
        * np.array([0.98, 1, 1.04])
        * (0.9 - 0.3 * min(weather.rain_mm_h / 10, 1))
    )
    dull = {
        "sun": 0,
        "ambient": 1.05 * grey,
        "horizon": grey,
        "zenith": 0.9 * grey,
        "cloud": 1.05 * grey,
    }
    for name, colour in colours.items():
        light[name] = colour + overcast * (dull[name] - colour)
    light["sun"] *= elevation > 0
    light["glare"] = light["sun"]
    if overcast == 1 and elevation > 0:
        # A dull sky is brightest overhead, which darkens the ground under a car or a bridge.
        light["to_sun"], light["sun"] = (0, 0, 1), 0.25 * light["ambient"]
        light["ambient"] *= 0.85
    light["cover"], light["extinction"] = 0.42 + 0.3 * overcast, _HAZE + extinction(weather)
    light["darkness"] = darkness = min(max((3 - elevation) / 7, 0), 1)
    light["lamp"], light["window"] = darkness * _LAMP, darkness * _WINDOW
    light["horizon"] += 0.025 * overcast * light["lamp"]  # Damp air glows above a town.
    # The lamps of a town light its ground and walls a little everywhere.
    daylight, town = light["ambient"], 0.1 * light["lamp"]
    light["bounce"] = _GROUND * (daylight + town + light["sun"] * max(light["to_sun"][0, 2], 0))
    light["skyline"] = _WALLS * (daylight + town + 0.3 * light["sun"])
    return light
