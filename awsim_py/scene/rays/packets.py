"""The layout of rays: float32 arrays of (packets, ROWS, LANES)."""

from typing import NamedTuple, Protocol

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.jit.decorators import inlined
from awsim_py.jit.simd import (
    LANES,
    Vector,
    fused,
    load,
    prefetch,
    store,
)
from awsim_py.jit.streaming import aligned_array
from awsim_py.jit.vectors import Triple
from awsim_py.scene.rays.arithmetic import fused_dot

ROWS = 8
ORIGIN, DIRECTION, REACH, KNOT = 0, 3, 6, 7
"""Rows. An origin is in m from the world's origin, and a ray's time is in knots: see `Figures`."""
POSITION, MATRIX, POSE_COLUMNS = 0, 3, 12
"""Columns of *poses*, a float32 (knots, 12) table: a position, then the three rows of a matrix."""
FLOCK = 32
"""So many consecutive packets are culled together. Tracing is quickest if they point alike."""
AHEAD = 6
"""How many packets before its use memory is asked for. A scan is larger than the CPU's caches."""

FROM_ORIGINS = np.empty((0, LANES), np.float32)
"""The `starts` of rays that skip nothing."""


class Hits(NamedTuple):
    """Each is (packets, LANES). Where `distances` is inf, the other values mean nothing."""

    distances: Floats
    """m."""
    cosines: Floats
    """Of the angle between the ray and the surface's normal."""
    surfaces: Ints
    """Material + 256 · Label."""
    instances: Ints


class Traced(NamedTuple):
    """Each is (packets, LANES)."""

    distances: Floats
    """m, or inf where nothing is within reach."""
    triangles: Ints
    """int32. It is any one on a miss."""


class Tracer(Protocol):
    def trace(self, rays: Floats, starts: Floats = FROM_ORIGINS) -> Traced:
        """`starts` is (packets, LANES): how far each ray goes before it can hit anything."""


def aligned(*shape: int) -> Floats:
    """An empty float32 array in which no vector straddles two cache lines."""
    return aligned_array(np.empty, shape, np.float32)


def bundle(origin: Floats, directions: Floats, reach: float) -> Floats:
    """(n, 3) unit vectors from one (3,) point, at one instant. The last fills the last packet."""
    rays = np.zeros((-(-len(directions) // LANES) * LANES, ROWS), np.float32)
    rays[:, ORIGIN : ORIGIN + 3], rays[:, REACH] = origin, reach
    rays[:, DIRECTION : DIRECTION + 3] = directions[-1]
    rays[: len(directions), DIRECTION : DIRECTION + 3] = directions
    return rays.reshape(-1, LANES, ROWS).transpose(0, 2, 1).copy()


def empty_hits(*shape: int) -> Hits:
    distances, cosines, surfaces, instances = aligned(4, *shape)
    return Hits(distances, cosines, surfaces.view(np.int32), instances.view(np.int32))


@inlined
def row_of(packets: Floats, packet: int, row: int) -> Vector:
    return load(packets, (packet * packets.shape[1] + row) * LANES)


@inlined
def fetch_packet(packets: Floats, packet: int, rows: int) -> None:
    """Start bringing one into the cache. It need not exist."""
    for row in range(rows):
        prefetch(packets, (packet * rows + row) * LANES)


@inlined
def set_row(packets: Floats, packet: int, row: int, values: Vector) -> None:
    store(packets, (packet * packets.shape[1] + row) * LANES, values)


@inlined
def triple_of(rays: Floats, packet: int, row: int) -> Triple:
    return row_of(rays, packet, row), row_of(rays, packet, row + 1), row_of(rays, packet, row + 2)


@inlined
def middle_of(rays: Floats, packet: int, row: int) -> Triple:
    """Of one ray, which stands for its packet."""
    lane = LANES // 2
    return rays[packet, row, lane], rays[packet, row + 1, lane], rays[packet, row + 2, lane]


@inlined
def set_triple(rays: Floats, packet: int, row: int, values: Triple) -> None:
    set_row(rays, packet, row, values[0])
    set_row(rays, packet, row + 1, values[1])
    set_row(rays, packet, row + 2, values[2])


@inlined
def _between(knots: Floats, knot: int, column: int, share: Vector) -> Vector:
    """A column of a float32 (knots, n) table, `share` of the way from a knot to the next."""
    value = knots[knot, column]
    return fused(share, knots[min(knot + 1, len(knots) - 1), column] - value, value)


@inlined
def knot_before(times: Floats, packet: int, row: int, knots: int) -> int:
    """The one knot from which all of a packet's rays are reckoned."""
    return max(min(int(times[packet, row, LANES // 2]), knots - 2), 0)


@inlined
def _triple_between(knots: Floats, knot: int, column: int, share: Vector) -> Triple:
    return (
        _between(knots, knot, column, share),
        _between(knots, knot, column + 1, share),
        _between(knots, knot, column + 2, share),
    )


@inlined
def position_between(poses: Floats, knot: int, share: Vector) -> Triple:
    return _triple_between(poses, knot, POSITION, share)


@inlined
def turned_between(poses: Floats, knot: int, share: Vector, vector: Triple) -> Triple:
    """The vector times the matrix that lies `share` of the way from a knot to the next."""
    return (
        fused_dot(_triple_between(poses, knot, MATRIX, share), vector, 0),
        fused_dot(_triple_between(poses, knot, MATRIX + 3, share), vector, 0),
        fused_dot(_triple_between(poses, knot, MATRIX + 6, share), vector, 0),
    )
