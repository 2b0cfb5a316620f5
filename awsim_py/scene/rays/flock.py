"""A *flock* is some consecutive packets from about one place, which walk the tree together.

Each of its packets is bounded by a box round its directions, and all by a ball round their origins.
"""

from typing import Any, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.jit.decorators import inlined
from awsim_py.jit.simd import (
    LANES,
    Vector,
    bits,
    greater,
    largest,
    lesser,
    load,
    splat,
    store,
    where,
)
from awsim_py.jit.vectors import Triple, minus
from awsim_py.scene.rays.arithmetic import element, fused_dot, inverse_of, smallest
from awsim_py.scene.rays.packets import (
    DIRECTION,
    FLOCK,
    ORIGIN,
    REACH,
    middle_of,
    row_of,
    triple_of,
)
from awsim_py.scene.rays.wide_tree import HIGH, LOW

_FIRST_SIDE, _LAST_SIDE, MIDDLE, HALF, FAR, BOUND_ROWS = 0, 3, 6, 9, 12, 13
"""Rows of the flat (BOUND_ROWS, FLOCK) *bounds*. For each axis, they are the inverses of the
directions that meet a box's first side soonest and its last side latest, and the middle and half
the size of the directions' box. How far its rays still go follows."""

_APART = 0.25
"""A packet that starts further than this from the first begins another flock."""
_ROUNDING = 2e-6


class Flock(NamedTuple):
    first: int
    size: int
    base: Triple
    """The ball's centre. Triangles are measured from it, where float32 is finest."""
    radius: Any
    longest: Any
    """No direction is longer: those of moved rays are not unit vectors."""
    near: Any
    """No ray starts sooner."""
    falls: tuple[bool, bool, bool]
    """Along each axis, for the middle packet."""
    regular: int
    """A bit for each packet whose rays all fall and rise as `falls` says."""


@inlined
def gather_flock(rays: Floats, starts: Floats, first: int, bounds: Floats) -> Flock:
    """The one that begins with a packet. Fills `bounds`."""
    size, leader = 1, middle_of(rays, first, ORIGIN)
    while size < FLOCK and first + size < len(rays):
        x, y, z = minus(middle_of(rays, first + size, ORIGIN), leader)
        if x * x + y * y + z * z > _APART**2:
            break
        size += 1
    base = middle_of(rays, first + size // 2, ORIGIN)
    spread, speed, near, far = splat(0.0), splat(0.0), splat(np.inf), splat(0.0)
    for member in range(size):
        packet = first + member
        offset = minus(triple_of(rays, packet, ORIGIN), base)
        direction, reach = triple_of(rays, packet, DIRECTION), row_of(rays, packet, REACH)
        spread = greater(spread, fused_dot(offset, offset, 0))
        speed, far = greater(speed, fused_dot(direction, direction, 0)), greater(far, reach)
        near = lesser(near, where(reach > 0, start_of(starts, packet), np.inf))
        for axis in range(3):
            own = np.uint64(axis * FLOCK + member)
            bounds[own + np.uint64(MIDDLE * FLOCK)] = largest(direction[axis])
            bounds[own + np.uint64(HALF * FLOCK)] = largest(0 - direction[axis])
    radius, longest = np.sqrt(largest(spread)), np.sqrt(largest(speed))
    x, y, z = middle_of(rays, first + size // 2, DIRECTION)
    falls, irregular = (x < 0, y < 0, z < 0), 0
    for block in range(0, FLOCK, LANES):
        store(bounds, FAR * FLOCK + block, splat(largest(far)))
        for axis in range(3):
            at = axis * FLOCK + block
            most = load(bounds, MIDDLE * FLOCK + at) + longest * _ROUNDING
            least = 0 - load(bounds, HALF * FLOCK + at) - longest * _ROUNDING
            store(bounds, MIDDLE * FLOCK + at, (most + least) * 0.5)
            store(bounds, HALF * FLOCK + at, (most - least) * 0.5)
            # A packet must rise to a box's low side, and stay under its high side.
            inverses = inverse_of(most), inverse_of(least)
            store(bounds, _FIRST_SIDE * FLOCK + at, inverses[int(falls[axis])])
            store(bounds, _LAST_SIDE * FLOCK + at, inverses[1 - int(falls[axis])])
            irregular |= bits(most >= 0 if falls[axis] else least < 0) << block
    return Flock(first, size, base, radius, longest, smallest(near), falls, ~irregular)


@inlined
def sides_of(flock: Flock, boxes: Floats, node: int) -> tuple[Triple, Triple]:
    """Of a node's boxes, grown by the ball: those that regular packets enter by, and leave by."""
    x, y, z = (
        _sides(flock, boxes, node, 0),
        _sides(flock, boxes, node, 1),
        _sides(flock, boxes, node, 2),
    )
    return (x[0], y[0], z[0]), (x[1], y[1], z[1])


@inlined
def _sides(flock: Flock, boxes: Floats, node: int, axis: int) -> tuple[Vector, Vector]:
    low = row_of(boxes, node, LOW + axis) - flock.base[axis] - flock.radius
    high = row_of(boxes, node, HIGH + axis) - flock.base[axis] + flock.radius
    return (high, low) if flock.falls[axis] else (low, high)


@inlined
def crossings(
    bounds: Floats, member: int, axis: int, first: Vector, last: Vector
) -> tuple[Vector, Vector]:
    """Where a packet meets the planes of two sides."""
    first_at = first * bound(bounds, _FIRST_SIDE + axis, member)
    return first_at, last * bound(bounds, _LAST_SIDE + axis, member)


@inlined
def turned_sides(flock: Flock, bounds: Floats, member: int, axis: int) -> tuple[bool, bool]:
    """For any packet: whether it leaves by the first side, and whether it enters by the last."""
    leaves_first = (bound(bounds, _FIRST_SIDE + axis, member) < 0) != flock.falls[axis]
    return leaves_first, (bound(bounds, _LAST_SIDE + axis, member) < 0) != flock.falls[axis]


@inlined
def bound(bounds: Floats, row: int, member: int) -> Any:
    return element(bounds, row * FLOCK + member)


@inlined
def reaching(bounds: Floats, distance: float) -> int:
    """A bit for each packet with a ray that gets so far."""
    at = FAR * FLOCK
    lower, upper = load(bounds, at) >= distance, load(bounds, at + LANES) >= distance
    return int(bits(lower) | bits(upper) << LANES)


@inlined
def start_of(starts: Floats, packet: int) -> Vector:
    return load(starts, packet * LANES) if len(starts) else splat(0.0)
