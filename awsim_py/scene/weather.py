"""The weather's settings, and how much light it takes out of the air. Sources: docs/sensors.md."""

import math
import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from awsim_py.core.schema import Frozen, hint
from awsim_py.core.snapshot import Weather

PRESETS: dict[str, dict[str, float]] = {
    "clear": {},
    "fog": {"fog_visibility_m": 80.0},
    "rain": {"rain_mm_h": 12.0},
    "snow": {"snow_mm_h": 2.0},
}

_PER_M_FROM_DB_PER_KM = math.log(10) / 10 / 1000


def _hours(time: Any) -> Any:
    match = re.fullmatch(r"(\d\d?):([0-5]\d)", str(time))
    return int(match[1]) + int(match[2]) / 60 if match else time


Hour = Annotated[float, Field(ge=0, le=24), BeforeValidator(_hours)]
"""Or HH:MM."""


class WeatherSettings(Frozen):
    fog_visibility_m: float | None = Field(default=None, ge=5)
    """The meteorological optical range. Unset: no fog."""
    rain_mm_h: float = Field(default=0.0, ge=0, le=200)
    snow_mm_h: float = Field(default=0.0, ge=0, le=20)
    """As melted water."""

    @model_validator(mode="wrap")
    @classmethod
    def _from_preset(cls, values: Any, handler: Any) -> Any:
        return handler(spelt_out(values))

    def at(self, hour: float) -> Weather:
        return Weather(self.fog_visibility_m or math.inf, self.rain_mm_h, self.snow_mm_h, hour)


def spelt_out(weather: Any) -> Any:
    """A preset's name as all of its keys. Anything else stays as it is."""
    if not isinstance(weather, str):
        return weather
    if weather.lower() not in PRESETS:
        raise ValueError(f"it is no preset. {hint(weather, list(PRESETS))[:-1]}")
    return WeatherSettings().model_dump() | PRESETS[weather.lower()]


def preset_of(weather: Weather) -> str:
    """Its name, or `custom`."""
    names = (
        name for name in PRESETS if WeatherSettings(**PRESETS[name]).at(weather.hour) == weather
    )
    return next(names, "custom")


def extinction(weather: Weather) -> float:
    """1/m, for visible and near infrared light: exp(-extinction · metres) of it gets through."""
    fog = math.log(20) / weather.fog_visibility_m
    rain_db_km = 1.076 * weather.rain_mm_h**0.67
    snow_db_km = (5.42e-5 * 905 + 5.4958776) * weather.snow_mm_h**1.38
    return float(fog + (rain_db_km + snow_db_km) * _PER_M_FROM_DB_PER_KM)


def wetness(weather: Weather) -> float:
    """Of the roads, from 0 to 1."""
    return min((weather.rain_mm_h + weather.snow_mm_h) / 2, 1.0)
