"""A recording's map, weather and light in a word each, for counting and choosing episodes."""

from pathlib import Path
from typing import Any

_WEATHERS = {"rain_mm_h": "rain", "snow_mm_h": "snow", "fog_visibility_m": "fog"}
_SUNRISE_H, _SUNSET_H = 6, 18


def map_name(place: str | None) -> str:
    """By a recording's setting `map`. Autoware's maps are told apart by their folders."""
    path = Path(place or "town")
    return path.parent.name if path.stem == "lanelet2_map" else path.name


def conditions_of(settings: dict[str, Any]) -> dict[str, str]:
    """As the drive began."""
    weather = [word for key, word in _WEATHERS.items() if settings["weather"].get(key)]
    return {
        "map": map_name(settings["map"]),
        "weather": " and ".join(weather) or "clear",
        "light": "day" if _SUNRISE_H <= settings["time_of_day"] <= _SUNSET_H else "night",
    }
