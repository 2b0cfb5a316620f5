"""A flock against the triangles of one leaf.

The triangles are set up once, a lane each. One vector test of a packet's bounds against them all
picks the candidates, and one of its 16 rays against a candidate finds the hits.
"""

from typing import Any, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.jit.decorators import inlined
from awsim_py.jit.simd import (
    LANES,
    Vector,
    bits,
    greater,
    largest,
    lesser,
    load,
    lowest_bit,
    magnitude,
    store,
    where,
)
from awsim_py.jit.vectors import Triple, cross, edge_normal, minus, times
from awsim_py.scene.rays.arithmetic import element, fused_dot, magnitudes
from awsim_py.scene.rays.flock import FAR, HALF, MIDDLE, Flock, bound, start_of
from awsim_py.scene.rays.packets import DIRECTION, FLOCK, ORIGIN, Traced, triple_of
from awsim_py.scene.rays.wide_tree import COORDINATES

_EDGE_ROWS, _NORMAL, _DEPTH, LEAF_ROWS = 6, 18, 21, 22
"""Rows of a leaf that is set up. Each of three edges has its normal and then itself."""


class Job(NamedTuple):
    """What is to be traced, and the room to do it in."""

    rays: Floats
    starts: Floats
    traced: Traced
    """The nearest hits so far. A ray that has none has its reach, and the triangle -1."""
    bounds: Floats
    leaf: Floats
    """Flat (LEAF_ROWS, LANES)."""
    candidates: Ints
    """(FLOCK,) a bit for each triangle of the leaf that a member may hit."""


@inlined
def meet_leaf(
    corners: Floats, first: int, count: int, flock: Flock, members: int, job: Job
) -> None:
    """`members` has a bit for each packet that may enter the leaf."""
    at, bounds, leaf = first * COORDINATES, job.bounds, job.leaf
    a = minus(_corner(corners, at, count), flock.base)
    b = minus(_corner(corners, at + 3 * count, count), flock.base)
    c = minus(_corner(corners, at + 6 * count, count), flock.base)
    normal = cross(minus(b, a), minus(c, a))
    depth = fused_dot(normal, a, 0)
    _keep(leaf, _NORMAL, normal)
    store(leaf, _DEPTH * LANES, depth)

    # Turned to face away, a triangle is hit by the rays that have all its edges on their plus side.
    sign, sway = where(depth < 0, -1.0, 1.0), flock.radius * flock.longest * np.float32(2)
    one, one_slack = _set_up_edge(leaf, 0, a, b, sign, sway)
    two, two_slack = _set_up_edge(leaf, _EDGE_ROWS, b, c, sign, sway)
    three, three_slack = _set_up_edge(leaf, 2 * _EDGE_ROWS, c, a, sign, sway)
    gap = magnitude(depth) - _length(normal) * (flock.radius + np.float32(1e-3))
    facing, edge_on, present = times(normal, sign), bits(gap < 0), (1 << count) - 1

    hopeful = np.int64(0)
    while members:
        member, members = lowest_bit(members), members & (members - 1)
        middle, half = _bound_triple(bounds, MIDDLE, member), _bound_triple(bounds, HALF, member)
        least = lesser(_most(one, middle, half, one_slack), _most(two, middle, half, two_slack))
        is_inside = lesser(least, _most(three, middle, half, three_slack)) >= 0
        is_near = gap <= _most(facing, middle, half, 0) * bound(bounds, FAR, member)
        triangles = (bits(is_inside & is_near) | edge_on) & present
        job.candidates[np.uint64(member)] = triangles
        hopeful |= (triangles != 0) << member
    while hopeful:
        member, hopeful = lowest_bit(hopeful), hopeful & (hopeful - 1)
        _hit(flock, member, first, element(job.candidates, member), job)


@inlined
def _hit(flock: Flock, member: int, first: int, triangles: int, job: Job) -> None:
    """`triangles` has a bit for each one of the leaf that this packet is to be tried on."""
    packet, leaf, (distances, numbers) = flock.first + member, job.leaf, job.traced
    back = minus(flock.base, triple_of(job.rays, packet, ORIGIN))
    direction, start = triple_of(job.rays, packet, DIRECTION), start_of(job.starts, packet)
    moment = times(cross(direction, back), 2)
    nearest, triangle = load(distances, packet * LANES), load(numbers, packet * LANES)
    while triangles:
        lane, triangles = lowest_bit(triangles), triangles & (triangles - 1)
        u = _side(leaf, 0, lane, direction, moment)
        v = _side(leaf, _EDGE_ROWS, lane, direction, moment)
        w = _side(leaf, 2 * _EDGE_ROWS, lane, direction, moment)
        inside = (lesser(lesser(u, v), w) >= 0) | (greater(greater(u, v), w) <= 0)
        normal, depth = _kept(leaf, _NORMAL, lane), element(leaf, _DEPTH * LANES + lane)
        distance = fused_dot(normal, back, depth) / fused_dot(normal, direction, 0)
        wins = inside & (distance > start) & (distance < nearest)
        nearest, triangle = where(wins, distance, nearest), where(wins, first + lane, triangle)
    store(distances, packet * LANES, nearest)
    store(numbers, packet * LANES, triangle)
    job.bounds[np.uint64(FAR * FLOCK + member)] = largest(nearest)


@inlined
def _set_up_edge(
    leaf: Floats, row: int, a: Triple, b: Triple, sign: Vector, sway: float
) -> tuple[Triple, Vector]:
    """Returns its turned normal, and the most that the spread of the origins adds to `_side`."""
    normal, edge = edge_normal(a, b), minus(b, a)
    _keep(leaf, row, normal)
    _keep(leaf, row + 3, edge)
    return times(normal, sign), _length(edge) * sway


@inlined
def _side(leaf: Floats, row: int, lane: int, direction: Triple, moment: Triple) -> Vector:
    """Plücker's test: its sign says on which side of an edge each ray passes."""
    turning = fused_dot(moment, _kept(leaf, row + 3, lane), 0)
    return fused_dot(direction, _kept(leaf, row, lane), turning)


@inlined
def _most(normal: Triple, middle: Triple, half: Triple, more: Any) -> Vector:
    """The greatest product of a normal and a direction in a box, plus `more`."""
    return fused_dot(normal, middle, fused_dot(magnitudes(normal), half, more))


@inlined
def _length(vector: Triple) -> Vector:
    """Or somewhat more."""
    return magnitude(vector[0]) + magnitude(vector[1]) + magnitude(vector[2])


@inlined
def _corner(corners: Floats, at: int, count: int) -> Triple:
    return load(corners, at), load(corners, at + count), load(corners, at + 2 * count)


@inlined
def _bound_triple(bounds: Floats, row: int, member: int) -> Triple:
    return (
        bound(bounds, row, member),
        bound(bounds, row + 1, member),
        bound(bounds, row + 2, member),
    )


@inlined
def _keep(leaf: Floats, row: int, values: Triple) -> None:
    store(leaf, row * LANES, values[0])
    store(leaf, (row + 1) * LANES, values[1])
    store(leaf, (row + 2) * LANES, values[2])


@inlined
def _kept(leaf: Floats, row: int, lane: int) -> Triple:
    at = row * LANES + lane
    return element(leaf, at), element(leaf, at + LANES), element(leaf, at + 2 * LANES)
