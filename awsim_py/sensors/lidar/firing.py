"""Aims each ray from where the sensor is at that ray's own time."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.jit.decorators import inlined, lean_kernel
from awsim_py.jit.simd import LANES, Vector, load, splat, sqrt, where
from awsim_py.jit.vectors import Triple, dot, plus, times
from awsim_py.scene.rays.packets import (
    DIRECTION,
    KNOT,
    ORIGIN,
    REACH,
    ROWS,
    aligned,
    knot_before,
    position_between,
    row_of,
    set_row,
    set_triple,
    turned_between,
)
from awsim_py.sensors.lidar.noise import (
    AZIMUTH_DRAW,
    ELEVATION_DRAW,
    Noise,
    normals_of,
    place_in_pool,
)
from awsim_py.sensors.lidar.pattern import Pattern

_COS_AZIMUTH, _SIN_AZIMUTH, _COS_ELEVATION, _SIN_ELEVATION, _AZIMUTH, _ELEVATION, _TIME = range(7)
TABLE_ROWS = 7


class Volley(NamedTuple):
    """All that decides a sweep's rays."""

    table: Floats
    """That of `firing_table`."""
    heights: Floats
    """(packets, LANES) float32 m of each ray's laser above the sensor's origin, or empty for 0."""
    poses: Floats
    """(knots, POSE_COLUMNS) float32, of the sensor."""
    asides: Floats
    """(rays of a beam, 2) rad of azimuth and elevation from its middle. They turn no point."""
    jitter: float
    """rad, the standard deviation of a ray's angles."""
    reach: float
    """m."""
    noise: Noise


def firing_table(pattern: Pattern, knots_per_period: float) -> Floats:
    """(packets, TABLE_ROWS, LANES) float32."""
    azimuth, elevation, time = (
        pattern.rays[name][pattern.packets] for name in ("azimuth", "elevation", "time")
    )
    rows = [np.cos(azimuth), np.sin(azimuth), np.cos(elevation), np.sin(elevation)]
    rows += [(azimuth + np.pi) % (2 * np.pi) - np.pi, elevation, time * knots_per_period]
    return np.stack(rows, 1, aligned(len(time), TABLE_ROWS, LANES))


def aimed(volley: Volley, ray: int = 0) -> Floats:
    """All packets, for one ray of each beam."""
    rays = aligned(len(volley.table), ROWS, LANES)
    fire(volley, ray, 0, rays)
    return rays


@lean_kernel
def fire(volley: Volley, ray: int, first: int, rays: Floats) -> None:
    """Fill `rays` with the packets from `first` on, for one ray of each beam."""
    table, heights, poses, asides, jitter, reach, noise = volley
    for row in range(len(rays)):
        packet = first + row
        across = normals_of(noise, AZIMUTH_DRAW, packet) * jitter + asides[ray, 0]
        up = normals_of(noise, ELEVATION_DRAW, packet) * jitter + asides[ray, 1]
        own = _turned(table, packet, across, up)
        knot, time = knot_before(table, packet, _TIME, len(poses)), row_of(table, packet, _TIME)
        share = time - knot
        direction = turned_between(poses, knot, share, own)
        origin = position_between(poses, knot, share)
        if len(heights):
            lift = splat(0.0), splat(0.0), load(heights, packet * LANES)
            origin = plus(origin, turned_between(poses, knot, share, lift))
        set_triple(rays, row, ORIGIN, origin)
        set_triple(rays, row, DIRECTION, times(direction, 1 / sqrt(dot(direction, direction))))
        set_row(rays, row, REACH, splat(reach))
        set_row(rays, row, KNOT, time)


@inlined
def reported_aim(volley: Volley, packet: int, jitter: float) -> tuple[Triple, Vector, Vector]:
    """The unit vectors, azimuths and elevations that a packet's points have."""
    table, noise = volley.table, volley.noise
    across = load(noise.normals, place_in_pool(noise, AZIMUTH_DRAW, packet)) * jitter
    up = load(noise.normals, place_in_pool(noise, ELEVATION_DRAW, packet)) * jitter
    azimuth = row_of(table, packet, _AZIMUTH) + across
    wrap = where(azimuth > np.pi, -2 * np.pi, where(azimuth < -np.pi, 2 * np.pi, 0.0))
    return (
        _turned(table, packet, across, up),
        azimuth + wrap,
        row_of(table, packet, _ELEVATION) + up,
    )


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
