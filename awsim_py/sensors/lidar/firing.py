"""Aims each ray from where the sensor is at that ray's own time."""

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.jit.decorators import inlined, lean_kernel
from awsim_py.jit.simd import Vector, load, sqrt, where
from awsim_py.jit.vectors import Triple, dot, times
from awsim_py.scene.rays.packets import (
    DIRECTION,
    KNOT,
    ORIGIN,
    REACH,
    knot_before,
    row_of,
    set_row,
    set_triple,
    triple_between,
)
from awsim_py.sensors.lidar.pattern import Pattern

X, AZIMUTH, ELEVATION, AIM_ROWS = 0, 3, 4, 5
"""Rows of an *aim*: the unit vector and angles that a ray's point will have."""

_COS_AZIMUTH, _SIN_AZIMUTH, _COS_ELEVATION, _SIN_ELEVATION, _AZIMUTH, _ELEVATION, _TIME = range(7)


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
    table: Floats,
    poses: Floats,
    normals: Floats,
    draws: Ints,
    jitter: tuple[float, float],
    aside: tuple[float, float],
    reach: float,
    rays: Floats,
    aims: Floats,
) -> None:
    """Fill `rays` and `aims`.

    `poses` is (knots, 12) float32: the sensor's position, then the rows of its rotation. Each
    packet takes its noise from `normals`, at its column of `draws`. `jitter` scales that noise for
    the ray and for its aim. `aside` turns the ray alone, in azimuth and elevation.
    """
    for packet in range(len(table)):
        across, up = load(normals, draws[0, packet]), load(normals, draws[1, packet])
        set_triple(aims, packet, X, _turned(table, packet, across * jitter[1], up * jitter[1]))
        azimuth = row_of(table, packet, _AZIMUTH) + across * jitter[1]
        wrap = where(azimuth > np.pi, -2 * np.pi, where(azimuth < -np.pi, 2 * np.pi, 0.0))
        set_row(aims, packet, AZIMUTH, azimuth + wrap)
        set_row(aims, packet, ELEVATION, row_of(table, packet, _ELEVATION) + up * jitter[1])

        own = _turned(table, packet, across * jitter[0] + aside[0], up * jitter[0] + aside[1])
        knot, time = knot_before(table, packet, _TIME, len(poses)), row_of(table, packet, _TIME)
        share = time - knot
        direction = (
            dot(triple_between(poses, knot, 3, share), own),
            dot(triple_between(poses, knot, 6, share), own),
            dot(triple_between(poses, knot, 9, share), own),
        )
        set_triple(rays, packet, ORIGIN, triple_between(poses, knot, 0, share))
        set_triple(rays, packet, DIRECTION, times(direction, 1 / sqrt(dot(direction, direction))))
        set_row(rays, packet, REACH, time * 0 + reach)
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
