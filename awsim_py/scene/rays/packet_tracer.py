"""The tuned tracer for dense patterns: a flock of packets walks a tree of 16 branches a node.

Each packet's bounds are tested against all of a node's branches at once, and a branch keeps a bit
for each packet that may enter it. So the flock shares the sorting, the set-up and the cache misses,
and yet no packet goes where it could not go alone.
"""

from typing import Any, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.jit.decorators import inlined, lean_kernel
from awsim_py.jit.simd import (
    LANES,
    bits,
    greater,
    lane,
    lesser,
    load,
    lowest_bit,
    prefetch,
    ramp,
    reinterpret,
    splat,
    store,
    to_ints,
    where,
)
from awsim_py.scene.rays.flock import (
    BOUND_ROWS,
    FAR,
    Flock,
    bound,
    crossings,
    gather_flock,
    reaching,
    sides_of,
    turned_sides,
)
from awsim_py.scene.rays.leaves import LEAF_ROWS, Job, meet_leaf
from awsim_py.scene.rays.packets import (
    FLOCK,
    FROM_ORIGINS,
    REACH,
    Traced,
    aligned,
    fetch_packet,
    row_of,
)
from awsim_py.scene.rays.tree import DEEPEST
from awsim_py.scene.rays.wide_tree import (
    BOX_ROWS,
    COORDINATES,
    COUNT,
    FIRST,
    NO_LEAF,
    WideTree,
    widened,
)

_BRANCH = np.dtype([("first", "i4"), ("count", "i4"), ("members", "u4"), ("enters", "f4")])
"""One that waits: its link, a bit for each packet that may enter it, and where the first does."""


class TracingRoom(NamedTuple):
    """See `Job` for all but the stack of _BRANCH rows."""

    bounds: Floats
    leaf: Floats
    candidates: Ints
    stack: Records


def tracing_room() -> TracingRoom:
    floats = aligned(BOUND_ROWS * FLOCK + LEAF_ROWS * LANES)
    return TracingRoom(
        floats[: BOUND_ROWS * FLOCK],
        floats[BOUND_ROWS * FLOCK :],
        np.empty(FLOCK, np.int64),
        np.empty(DEEPEST * LANES, _BRANCH),
    )


class PacketTracer:
    def __init__(self, triangles: Floats, tree: Records) -> None:
        """`triangles` is (n, 3, 3) float32, in the order of the tree's NODE rows."""
        self.tree = widened(triangles, tree)

    def trace(self, rays: Floats, starts: Floats = FROM_ORIGINS) -> Traced:
        distances, triangles = aligned(2, len(rays), LANES)
        traced = Traced(distances, triangles.view(np.int32))
        trace(self.tree, rays, starts, traced, tracing_room())
        return traced


@lean_kernel
def trace(tree: WideTree, rays: Floats, starts: Floats, traced: Traced, room: TracingRoom) -> None:
    """Fill `traced`, as `Tracer.trace` does."""
    job = Job(rays, starts, traced, room.bounds, room.leaf, room.candidates)
    (distances, triangles), stack = traced, room.stack
    first: Any = np.int64(0)  # With a literal, numba would compile what takes it twice.
    while first < len(rays):
        flock = gather_flock(rays, job.starts, first, job.bounds)
        for packet in range(first, first + flock.size):
            store(distances, packet * LANES, row_of(rays, packet, REACH))
            store(triangles, packet * LANES, splat(-1))
        waiting: Any = np.int64(1)
        root = stack[0]
        root["first"], root["count"] = 0, NO_LEAF
        root["members"], root["enters"] = (1 << flock.size) - 1, 0
        while waiting:
            waiting -= 1
            branch = stack[np.uint64(waiting)]
            members = branch["members"] & reaching(job.bounds, branch["enters"])
            if not members:
                continue
            if branch["count"] == NO_LEAF:
                waiting = _push(tree, branch["first"], flock, members, job.bounds, stack, waiting)
            else:
                meet_leaf(tree.corners, branch["first"], branch["count"], flock, members, job)
        for at in range(first * LANES, (first + flock.size) * LANES, LANES):
            triangle = load(triangles, at)
            store(distances, at, where(triangle < 0, np.inf, load(distances, at)))
            store(triangles, at, greater(triangle, 0))
        first += flock.size


@inlined
def _push(
    tree: WideTree,
    node: int,
    flock: Flock,
    members: int,
    bounds: Floats,
    stack: Records,
    waiting: int,
) -> int:
    """The branches that a member may enter, the nearest on top. Returns the stack's new height."""
    fetch_packet(tree.links, node, 2)
    (firsts, lasts), entrants, soonest = sides_of(flock, tree.boxes, node), splat(0), splat(np.inf)
    for is_regular in (True, False):
        left = members & (flock.regular if is_regular else ~flock.regular)
        while left:
            member, bit = lowest_bit(left), left & -left
            enters, leaves = splat(flock.near), splat(bound(bounds, FAR, member))
            for axis in range(3):
                first_at, last_at = crossings(bounds, member, axis, firsts[axis], lasts[axis])
                if is_regular:
                    enters, leaves = greater(enters, first_at), lesser(leaves, last_at)
                else:
                    leaves_first, enters_last = turned_sides(flock, bounds, member, axis)
                    if leaves_first:
                        leaves = lesser(leaves, first_at)
                    else:
                        enters = greater(enters, first_at)
                    if enters_last:
                        enters = greater(enters, last_at)
                    else:
                        leaves = lesser(leaves, last_at)
            is_hit = enters <= leaves
            entrants = where(is_hit, entrants | bit, entrants)
            soonest = where(is_hit, lesser(soonest, enters), soonest)
            left ^= bit

    # With its slot in its last bits, no two have the same key. Those with greater keys lie below.
    keys = reinterpret(greater(soonest, 0)) & -LANES | to_ints(ramp())
    entered = left = bits(~(entrants == 0))
    while left:
        slot, left = lowest_bit(left), left & (left - 1)
        branch = stack[np.uint64(waiting + _ones(bits(keys > lane(keys, slot)) & entered))]
        link = np.uint64(node * LANES + slot)
        first, count = tree.links[link, FIRST], tree.links[link, COUNT]
        branch["first"], branch["count"] = first, count
        branch["members"], branch["enters"] = lane(entrants, slot), lane(soonest, slot)
        if count == NO_LEAF:
            fetch_packet(tree.boxes, first, BOX_ROWS)
        else:
            for row in range(COORDINATES):
                prefetch(tree.corners, first * COORDINATES + row * LANES)
    return waiting + _ones(entered)


@inlined
def _ones(number: int) -> int:
    """LLVM makes one instruction of this."""
    count = 0
    while number:
        number, count = number & (number - 1), count + 1
    return count
