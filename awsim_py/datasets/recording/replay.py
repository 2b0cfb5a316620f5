"""A recording's settings: they repeat the drive, need no kit's files, and write no report."""

import logging
from pathlib import Path
from typing import Any

from awsim_py.core.errors import InputError
from awsim_py.core.schema import (
    MOST_TEXT_BYTES,
    dump_yaml,
    flattened,
    merged,
    nested,
    read_bytes,
    read_yaml_mapping,
)
from awsim_py.datasets.inputs import path_settings
from awsim_py.datasets.recording.bag import SETTINGS_FILE, UNFINISHED_FILE
from awsim_py.settings.root import Settings

_HEADING = "# To repeat this drive, give this file to --config. The kit was: "
_DETACHED = {"kit": "none", "ego.vehicle_info": None, "scenario.junit": None}
"""What the first two supplied is in the settings already."""

logger = logging.getLogger(__name__)


def replayable(settings: Settings) -> tuple[str, dict[str, bytes]]:
    """The text of `settings.yaml`, and the calibration files that go beside it, by their paths."""
    values, files = settings.to_values(), {}
    for name, sensor in values["sensors"].items():
        given = sensor.get("calibration")
        if sensor["enabled"] and isinstance(given, str) and (path := Path(given)).is_file():
            # It keeps its name, which can tell the device's model.
            sensor["calibration"] = copy = f"calibrations/{name}/{path.name}"
            files[copy] = read_bytes(path)
    for section, key in path_settings(values):
        if "/../" in section[key] and key != "kit":  # The folder that it passes through may go.
            path = Path(section[key])
            section[key] = str(path.parent.resolve() / path.name)
    values = merged(values, *(nested(*option) for option in _detaching(values).items()))
    text = f"{_HEADING}{settings.kit!r}\n{dump_yaml(values)}"
    if len(text.encode()) > MOST_TEXT_BYTES:
        raise InputError(
            f"settings: written out, they pass the limit of {MOST_TEXT_BYTES // 10**6} MB, so the "
            "recording could not be read back. Shorten their longest list."
        )
    return text, files


def replay_options(config: Path | None) -> dict[str, Any]:
    """By dotted key, what does the same for a recording that version 0.1.0 made."""
    if not config or config.name != SETTINGS_FILE:
        return {}
    is_recorded = any(
        config.with_name(name).exists() for name in ("metadata.yaml", UNFINISHED_FILE)
    )
    if not is_recorded or _HEADING.encode() in read_bytes(config):
        return {}
    values = read_yaml_mapping(config)
    if options := _detaching(values):
        logger.info("%s: a replay leaves out its %s.", config, " and ".join(options))
    if "world.version" not in dict(flattened(values)):
        logger.info("%s: a replay has the world that was recorded, world.version 1.", config)
        options["world.version"] = 1
    return options


def _detaching(values: dict[str, Any]) -> dict[str, Any]:
    """A built-in kit has a bare name, where any other has a path."""
    return {
        key: _DETACHED[key]
        for key, value in flattened(values)
        if key in _DETACHED and value and (key != "kit" or "/" in str(value))
    }
