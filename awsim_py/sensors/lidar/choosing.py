"""From a LiDAR's settings to its pattern, and to the encoder of its packets."""

import dataclasses
import logging
import math
from typing import TYPE_CHECKING

from awsim_py.core.errors import InputError
from awsim_py.sensors.base import Site
from awsim_py.sensors.lidar.calibration import model_like, read_calibration
from awsim_py.sensors.lidar.packets.devices import DEVICES, device_for
from awsim_py.sensors.lidar.packets.encoder import Encoder
from awsim_py.sensors.lidar.packets.formats import PANDAR_40, VELODYNE, YEAR_2000_S
from awsim_py.sensors.lidar.pattern import Pattern
from awsim_py.sensors.lidar.presets import PRESETS, USUAL_MODEL

if TYPE_CHECKING:
    from awsim_py.sensors.lidar.sensor import LidarSettings

logger = logging.getLogger(__name__)


def pattern_of(settings: "LidarSettings", name: str) -> Pattern:
    preset = PRESETS[settings.model or USUAL_MODEL]
    pattern = preset.pattern
    if settings.calibration:
        pattern = read_calibration(settings.calibration, settings.model, settings.max_range_m)
    elif settings.pattern:
        pattern = settings.pattern.pattern(pattern)
    elif settings.packets != "none":
        pattern = dataclasses.replace(pattern, beams=DEVICES[settings.model or USUAL_MODEL].beams)
    elif preset.approximate:
        logger.info(
            "%s: the beam table of %s is approximate. sensors.%s.calibration takes a real one.",
            name,
            settings.model,
            name,
        )
    nearest = pattern.min_range if settings.min_range_m is None else settings.min_range_m
    furthest = settings.max_range_m or pattern.max_range
    if nearest >= furthest:
        raise InputError(
            f"sensors.{name}.min_range_m: it should be below the range of {furthest:g} m."
        )
    return dataclasses.replace(pattern, min_range=nearest, max_range=furthest)


def encoder_of(settings: "LidarSettings", site: Site, like: Pattern) -> Encoder:
    key, calibration, clock = f"sensors.{site.name}.", settings.calibration, site.clock
    model = settings.model or (model_like(calibration) if calibration else USUAL_MODEL)
    device, beams = device_for(model, settings.returns, key), len(like.beams.channels)
    if beams != len(device.firing_ns):
        raise InputError(
            f"{key}calibration: it has {beams} beams, but {model}'s packets hold "
            f"{len(device.firing_ns)}. Correct model, or give that device's file."
        )
    period_ns = site.gate.period_ticks * clock.step_ns
    if not math.isclose(period_ns, site.gate.period_s * 1e9, rel_tol=1e-6):
        raise InputError(
            f"{key}output_hz: with packets, a turn takes a whole number of ticks. "
            f"Try {1e9 / period_ns:.9g}, or change clock.fixed_timestep."
        )
    if device.format is PANDAR_40 and isinstance(clock.start, int) and clock.start < YEAR_2000_S:
        logger.warning(
            "%s: %s's packets hold no year before 2000, so their times are 30 years ahead of "
            "/clock. Set clock.start to now.",
            *(site.name, model),
        )
    if device.format is not VELODYNE and not calibration:
        logger.info(
            "%s: its beams are %s's by design. Give it the driver's file as %scalibration.",
            *(site.name, model, key),
        )
    if calibration:  # The drivers' files have every beam start at the origin.
        device = device._replace(focus_m=0.0)
    return Encoder(device, like, settings.returns, period_ns)
