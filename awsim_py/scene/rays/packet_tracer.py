"""The tuned tracer for dense patterns: all rays of a packet walk the tree together.

The tree is widened to 16 branches a node. One vector test of the packet's bounds against all 16
picks the candidates, and one of its 16 rays against a candidate confirms it.
"""

from typing import Any, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.jit.decorators import inlined, kernel, lean_kernel
from awsim_py.jit.simd import (
    LANES,
    Vector,
    bits,
    fused,
    greater,
    largest,
    lesser,
    lowest_bit,
    magnitude,
    ramp,
    splat,
    store,
    where,
)
from awsim_py.jit.vectors import Triple, cross, dot, edge_normal, minus, times
from awsim_py.scene.rays.packets import DIRECTION, ORIGIN, REACH, Traced, row_of, triple_of
from awsim_py.scene.rays.tree import DEEPEST

_NOWHERE = 1e9
_LOW, _HIGH = 0, 3
"""Rows of a node's boxes."""
_FIRST, _COUNT = range(2)
"""Columns of a link."""

_Bound = tuple[Any, Any, Any, Any]


class _WideTree(NamedTuple):
    triangles: Floats
    boxes: Floats
    """(nodes, 6, LANES) the corners of the branches' boxes."""
    links: Ints
    """(nodes, LANES, 2) where each leads: to a first triangle and their count, or to another node
    and 0."""


class PacketTracer:
    def __init__(self, triangles: Floats, tree: Records) -> None:
        """`triangles` is (n, 3, 3) float32, in the order of the tree's NODE rows."""
        sizes = (tree["high"] - tree["low"]).sum(axis=1) * (tree["child"] != 0)
        self._tree = _WideTree(triangles, *_widened(tree, sizes))

    def trace(self, rays: Floats) -> Traced:
        shape = len(rays), LANES
        traced = Traced(np.empty(shape, np.float32), np.empty(shape, np.int32))
        _trace(self._tree, rays, traced, np.empty(DEEPEST * LANES, np.uint32))
        return traced


@kernel
def _widened(tree: Records, sizes: Floats) -> tuple[Floats, Ints]:
    """A `_WideTree`'s boxes and links. The largest branch is opened first; a leaf's size is 0."""
    groups = [[0]]
    for group in groups:
        while len(group) < LANES:
            widest = 0
            for slot in range(len(group)):
                widest = slot if sizes[group[slot]] > sizes[group[widest]] else widest
            if sizes[group[widest]] == 0:
                break
            child = int(tree[group.pop(widest)]["child"])
            group.extend([child, child + 1])
        groups.extend([[number] for number in group if tree[number]["child"]])
    boxes = np.full((len(groups), 6, LANES), _NOWHERE, np.float32)
    boxes[:, _HIGH:] = -_NOWHERE
    links, following = np.zeros((len(groups), LANES, 2), np.int32), 1
    for wide, group in enumerate(groups):
        for slot, number in enumerate(group):
            node = tree[number]
            boxes[wide, :_HIGH, slot], boxes[wide, _HIGH:, slot] = node["low"], node["high"]
            links[wide, slot] = (
                (following, 0) if node["child"] else (int(node["first"]), int(node["count"]))
            )
            following += node["child"] != 0
    return boxes, links


@lean_kernel
def _trace(tree: _WideTree, rays: Floats, traced: Traced, stack: Ints) -> None:
    triangles, boxes, links = tree
    for packet in range(len(rays)):
        origin, direction = triple_of(rays, packet, ORIGIN), triple_of(rays, packet, DIRECTION)
        inverse = reciprocal(direction)
        bounds = (
            *_bounds(origin[0], direction[0]),
            *_bounds(origin[1], direction[1]),
            *_bounds(origin[2], direction[2]),
        )
        # Triangles are measured from the first ray's origin, where float32 is finest.
        base = rays[packet, ORIGIN, 0], rays[packet, ORIGIN + 1, 0], rays[packet, ORIGIN + 2, 0]
        offset = minus(origin, base)
        moment = times(cross(offset, direction), 2)
        nearest, triangle = row_of(rays, packet, REACH), splat(-1)
        furthest = largest(nearest)
        waiting = _push_branches(boxes, np.uint32(0), bounds, furthest, stack, 0)
        while waiting:
            waiting -= 1
            node, slot = stack[waiting] >> np.uint32(4), stack[waiting] & np.uint32(15)
            box = boxes[node, :, slot]
            low = box[_LOW], box[_LOW + 1], box[_LOW + 2]
            high = box[_HIGH], box[_HIGH + 1], box[_HIGH + 2]
            enters, leaves = slab(low, high, origin, inverse, nearest)
            if not bits(enters <= leaves):
                continue
            first, count = links[node, slot, _FIRST], links[node, slot, _COUNT]
            if not count:
                waiting = _push_branches(boxes, np.uint32(first), bounds, furthest, stack, waiting)
                continue
            for number in range(first, first + count):
                corners = triangles[np.uint32(number)]
                a, b, c = minus(corners[0], base), minus(corners[1], base), minus(corners[2], base)
                u, v = _side(a, b, direction, moment), _side(b, c, direction, moment)
                w = _side(c, a, direction, moment)
                inside = (lesser(lesser(u, v), w) >= 0) | (greater(greater(u, v), w) <= 0)
                if bits(inside):
                    normal = cross(minus(b, a), minus(c, a))
                    distance = dot(normal, minus(a, offset)) / dot(normal, direction)
                    wins = inside & (distance > 0) & (distance < nearest)
                    nearest = where(wins, distance, nearest)
                    triangle = where(wins, number, triangle)
            furthest = largest(nearest)
        store(traced.distances, packet * LANES, where(triangle < 0, np.inf, nearest))
        store(traced.triangles, packet * LANES, greater(triangle, 0))


@inlined
def _bounds(origins: Vector, directions: Vector) -> tuple[_Bound, _Bound]:
    """On one axis, the packet must rise to a box's low side, and stay under its high side."""
    rising, falling = largest(directions), -largest(0 - directions)
    return _bound(largest(origins), rising, rising >= 0), _bound(
        -largest(0 - origins), falling, falling < 0
    )


@inlined
def _bound(origin: float, direction: float, is_entry: bool) -> _Bound:
    """The last two disarm it as an entry or as an exit, whichever it is not."""
    tiny, zero, endless = np.float32(1e-12), np.float32(0), np.float32(np.inf)
    inverse = np.float32(1) / (direction + (tiny if direction >= 0 else -tiny))
    return origin, inverse, zero if is_entry else -endless, endless if is_entry else zero


@inlined
def _push_branches(
    boxes: Floats, node: Any, bounds: tuple[_Bound, ...], furthest: float, stack: Ints, waiting: int
) -> int:
    """Those that the packet may enter, the nearest on top. Returns the stack's new height."""
    enters, leaves = splat(0.0), splat(furthest)
    for number in range(6):
        origin, inverse, as_entry, as_exit = bounds[number]
        away = row_of(boxes, node, number // 2 + number % 2 * _HIGH) - origin
        enters = greater(enters, fused(away, inverse, as_entry))
        leaves = lesser(leaves, fused(away, inverse, as_exit))
    is_hit = enters <= leaves + 1e-3
    enters, left = where(is_hit, enters, -1), bits(is_hit)
    while left:
        slot = lowest_bit(bits(enters == largest(enters)) if left & (left - 1) else left)
        enters, left = where(ramp() == slot, -1, enters), left & ~(1 << slot)
        stack[waiting] = node * LANES + slot
        waiting += 1
    return waiting


@inlined
def _side(a: Triple, b: Triple, direction: Triple, moment: Triple) -> Vector:
    """Plücker's test: its sign says on which side of an edge each ray passes."""
    normal, edge = edge_normal(a, b), minus(b, a)
    turning = fused(moment[0], edge[0], fused(moment[1], edge[1], moment[2] * edge[2]))
    return fused(
        direction[0],
        normal[0],
        fused(direction[1], normal[1], fused(direction[2], normal[2], turning)),
    )


@inlined
def reciprocal(direction: Triple) -> Triple:
    return _inverse(direction[0]), _inverse(direction[1]), _inverse(direction[2])


@inlined
def _inverse(values: Vector) -> Vector:
    return 1 / where(magnitude(values) < 1e-12, 1e-12, values)


@inlined
def slab(
    low: Triple, high: Triple, origin: Triple, inverse: Triple, reach: Vector
) -> tuple[Vector, Vector]:
    """Where rays enter and leave a box. They miss it if they would leave first."""
    enters, leaves = splat(0.0), reach
    for axis in range(3):
        one = (low[axis] - origin[axis]) * inverse[axis]
        other = (high[axis] - origin[axis]) * inverse[axis]
        enters, leaves = greater(enters, lesser(one, other)), lesser(leaves, greater(one, other))
    return enters, leaves
