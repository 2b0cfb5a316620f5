"""What a recording holds and its export does not."""

import logging
from collections.abc import Collection, Mapping

from awsim_py.datasets.formats.reading import Recorded
from awsim_py.datasets.frames import LABELLED_KINDS

logger = logging.getLogger(__name__)


def report_sensors(recorded: Recorded, exported: Mapping[str, Collection[str]]) -> None:
    """`exported` has each sensor that is in the dataset, with those of its outputs that are."""
    for name, count in recorded.broken.items():
        logger.warning(
            "%s: %d readings are left out, as the bag lacks a part of each.", name, count
        )
    left_out = []
    for name, sensor in recorded.settings["sensors"].items():
        if not sensor["enabled"]:
            continue
        if sensor["kind"] not in LABELLED_KINDS:
            left_out += [] if name in exported else [name]
        elif name in exported:
            outputs = [part for part in sensor.get("outputs", ()) if part not in exported[name]]
            left_out += [f"{name}'s {' and '.join(outputs)}"] if outputs else []
        elif sensor.get("labels") is False:
            left_out.append(f"{name} (it has no labels)")
        elif "rgb" not in sensor.get("outputs", ["rgb"]):
            left_out.append(f"{name} (it has no rgb output)")
        else:
            left_out.append(name)
    if left_out:
        logger.warning("Recorded, but not in this export: %s.", ", ".join(left_out))


def report_readings(sensor: str, kept: int, recorded: int, cause: str) -> None:
    if kept < recorded:
        logger.warning(
            "%s: %d of its %d readings are left out, %s.", sensor, recorded - kept, recorded, cause
        )
