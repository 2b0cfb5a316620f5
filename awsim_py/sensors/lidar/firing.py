"""Aims each ray from where the sensor is at that ray's own time."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.jit.decorators import inlined, lean_kernel
from awsim_py.jit.simd import Vector, load, sqrt, where
from awsim_py.jit.vectors import Triple, dot, times
from awsim_py.scene.rays.packets import (
    DIRECTION,
    KNOT,
    ORIGIN,
    REACH,
    knot_before,
    position_between,
    row_of,
    set_row,
    set_triple,
    turned_between,
)
from awsim_py.sensors.lidar.noise import AZIMUTH_DRAW, ELEVATION_DRAW, Noise
from awsim_py.sensors.lidar.pattern import Pattern

X, AZIMUTH, ELEVATION, AIM_ROWS = 0, 3, 4, 5
"""Rows of an *aim*: the unit vector and angles that a ray's point will have."""

_COS_AZIMUTH, _SIN_AZIMUTH, _COS_ELEVATION, _SIN_ELEVATION, _AZIMUTH, _ELEVATION, _TIME = range(7)


class Beam(NamedTuple):
    """How one ray of each beam departs from the pattern. Angles are in rad."""

    ray_jitter: float
    """Standard deviation of the ray's angles."""
    aim_jitter: float
    """That of the angles which its point reports."""
    azimuth: float
    """From the beam's middle, as is the next. They turn the ray, and not its aim."""
    elevation: float
    reach: float
    """m."""


def firing_table(pattern: Pattern, knots_per_period: float) -> Floats:
    """(packets, 7, LANES) float32."""
    azimuth, elevation, time = (
        pattern.rays[name][pattern.packets] for name in ("azimuth", "elevation", "time")
    )
    rows = [np.cos(azimuth), np.sin(azimuth), np.cos(elevation), np.sin(elevation)]
    rows += [(azimuth + np.pi) % (2 * np.pi) - np.pi, elevation, time * knots_per_period]
    return np.stack(rows, axis=1).astype(np.float32)


@lean_kernel
def fire(
    table: Floats, poses: Floats, noise: Noise, beam: Beam, rays: Floats, aims: Floats
) -> None:
    """Fill `rays` and `aims`.

    `poses` is (knots, 12) float32: the sensor's position, then the rows of its rotation.
    """
    for packet in range(len(table)):
        across = load(noise.normals, noise.draws[AZIMUTH_DRAW, packet])
        up = load(noise.normals, noise.draws[ELEVATION_DRAW, packet])
        aim_across, aim_up = across * beam.aim_jitter, up * beam.aim_jitter
        set_triple(aims, packet, X, _turned(table, packet, aim_across, aim_up))
        azimuth = row_of(table, packet, _AZIMUTH) + aim_across
        wrap = where(azimuth > np.pi, -2 * np.pi, where(azimuth < -np.pi, 2 * np.pi, 0.0))
        set_row(aims, packet, AZIMUTH, azimuth + wrap)
        set_row(aims, packet, ELEVATION, row_of(table, packet, _ELEVATION) + aim_up)

        ray_across, ray_up = across * beam.ray_jitter, up * beam.ray_jitter
        own = _turned(table, packet, ray_across + beam.azimuth, ray_up + beam.elevation)
        knot, time = knot_before(table, packet, _TIME, len(poses)), row_of(table, packet, _TIME)
        share = time - knot
        direction = turned_between(poses, knot, share, own)
        set_triple(rays, packet, ORIGIN, position_between(poses, knot, share))
        set_triple(rays, packet, DIRECTION, times(direction, 1 / sqrt(dot(direction, direction))))
        set_row(rays, packet, REACH, time * 0 + beam.reach)
        set_row(rays, packet, KNOT, time)


@inlined
def _turned(table: Floats, packet: int, across: Vector, up: Vector) -> Triple:
    """Unit vectors in the sensor's frame, after small turns in azimuth and elevation."""
    cos, sin = _added(table, packet, _COS_AZIMUTH, across)
    level, rise = _added(table, packet, _COS_ELEVATION, up)
    return level * cos, 0 - level * sin, rise


@inlined
def _added(table: Floats, packet: int, row: int, angle: Vector) -> tuple[Vector, Vector]:
    cos, sin = row_of(table, packet, row), row_of(table, packet, row + 1)
    shrink = 1 - angle * angle * 0.5
    return cos * shrink - sin * angle, sin * shrink + cos * angle
