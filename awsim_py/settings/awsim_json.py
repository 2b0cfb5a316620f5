"""AWSIM's own JSON configuration files, as a layer of our settings."""

import logging
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from awsim_py.core.errors import InputError
from awsim_py.core.schema import (
    flattened,
    in_lower_case,
    merged,
    nested,
    read_json,
    refuse_misspelling,
    respelt,
)
from awsim_py.settings.root import Settings

_SAME = {
    "timescale": "clock.time_scale",
    "simulationconfiguration.timescale": "clock.time_scale",
    "randomtrafficseed": "seed",
    "maxvehiclecount": "traffic.npcs",
}
_POSITIONS = ("ego.position", "egopose.position", "egoconfiguration.egoposition")
_ANGLES = ("ego.eulerangles", "egopose.eulerangles", "egoconfiguration.egoeulerangles")
_SECTIONS = (
    "egopose",
    "egovehiclesettings",
    "logitechg29settings",
    "mapconfiguration",
    "simulationconfiguration",
    "egoconfiguration",
)
_OWN_KEYS = (*_SAME, *_POSITIONS, *_ANGLES, "timesource", *(f"{name}." for name in _SECTIONS))
"""How keys start that only AWSIM has."""
_WORDS = (
    "timescale",
    "timesource",
    "randomtrafficseed",
    "maxvehiclecount",
    "position",
    "eulerangles",
    "egoposition",
    "egoeulerangles",
    "timesourcetype",
    "usetraffic",
    "_maxsteertireangleinput",
)
"""Parts of keys in which a slip would otherwise lose a setting."""
_STARTS = {
    "unity": 0,
    "0": 0,
    "simulation": 0,
    "3": 0,
    "system": "now",
    "2": "now",
    "ros2": "now",
    "4": "now",
    "ss2": "external",
    "1": "external",
}

logger = logging.getLogger(__name__)


def read_awsim_json(path: Path) -> dict[str, Any]:
    """A JSON file that has none of AWSIM's keys holds our own settings."""
    values = read_json(path)
    if not isinstance(values, dict):
        raise InputError(f"{path}: holds no settings. Write them as a JSON object.")
    if not any(key.lower().startswith(_OWN_KEYS) for key, _ in flattened(values)):
        return dict(respelt(Settings, values, f"{path}: "))
    flat = in_lower_case(flattened(values), f"{path}: ")
    refuse_misspelling({word for key in flat for word in key.split(".")}, _WORDS, f"{path}: ")
    try:
        layer = merged(*(nested(*setting) for setting in _translated(flat)))
    except (TypeError, ValueError, KeyError, OverflowError) as error:
        raise InputError(
            f"{path}: a value is not one that AWSIM takes: {error}. Correct it."
        ) from None
    if flat:
        logger.warning(
            "%s: these have no counterpart here, and are ignored: %s.", path, ", ".join(flat)
        )
    return layer


def _translated(flat: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """It removes from `flat` what it uses."""
    for theirs, ours in _SAME.items():
        if theirs in flat:
            yield ours, flat.pop(theirs)
    for key in ("timesource", "timesourcetype"):
        if (source := flat.pop(key, None)) not in (None, ""):
            yield "clock.start", _STARTS[str(source).strip().lower().removesuffix(".0")]
    for position, angles in zip(_POSITIONS, _ANGLES, strict=True):
        if f"{position}.x" in flat:
            yield (
                "ego.start",
                [flat.pop(f"{position}.x"), flat.pop(f"{position}.y"), flat.pop(f"{angles}.z", 0)],
            )
            # The road decides the height and the tilt.
            for key in (f"{position}.z", f"{angles}.x", f"{angles}.y"):
                flat.pop(key, None)
    if str(flat.pop("simulationconfiguration.usetraffic", True)).lower() in ("false", "0"):
        yield "traffic", {"npcs": 0, "pedestrians": 0}
    if (degrees := flat.pop("egovehiclesettings._maxsteertireangleinput", None)) is not None:
        yield "ego.vehicle.max_steer_angle_rad", math.radians(degrees)
