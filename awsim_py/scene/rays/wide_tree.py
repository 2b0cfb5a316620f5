"""The tree as the tuned tracer reads it: a vector holds a node's branches or a leaf's triangles."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.jit.decorators import lean_kernel
from awsim_py.jit.simd import LANES
from awsim_py.scene.rays.packets import aligned

LOW, HIGH, BOX_ROWS = 0, 3, 6
"""Rows of a node's boxes."""
FIRST, COUNT = range(2)
"""Columns of a link."""
NO_LEAF = -1
"""The count of a link to another node."""
COORDINATES = 9
"""Of a triangle."""

_NOWHERE = 1e9


class WideTree(NamedTuple):
    corners: Floats
    """Flat. A leaf starts at COORDINATES times its first triangle, and holds one coordinate of all
    its triangles after another."""
    boxes: Floats
    """(nodes, BOX_ROWS, LANES) the corners of the branches' boxes."""
    links: Ints
    """(nodes · LANES, 2) where each leads: to a first triangle and their count, or to another node
    and NO_LEAF."""


def widened(triangles: Floats, tree: Records) -> WideTree:
    """`triangles` is (n, 3, 3) float32, in the order of the tree's NODE rows."""
    most = int(np.count_nonzero(tree["count"] > LANES)) + 1
    wide = WideTree(
        np.zeros(triangles.size + LANES, np.float32),
        aligned(most, BOX_ROWS, LANES),
        np.zeros((most * LANES, 2), np.int32),
    )
    tops, branches = np.zeros(most, np.int64), np.empty(LANES, np.int64)
    nodes = _widen(triangles.reshape(-1, COORDINATES), tree, wide, tops, branches)
    return WideTree(wide.corners, wide.boxes[:nodes], wide.links[: nodes * LANES])


@lean_kernel
def _widen(triangles: Floats, tree: Records, wide: WideTree, tops: Ints, branches: Ints) -> int:
    """Returns the number of nodes. `tops` gets the row of `tree` that each stands for."""
    corners, boxes, links = wide
    number, nodes = 0, 1
    while number < nodes:
        branches[0], used = tops[number], 1
        while used < LANES:  # The largest branch is opened first.
            widest, most = -1, 0.0
            for slot in range(used):
                node, size = tree[branches[slot]], 0.0
                for axis in range(3):
                    size += node["high"][axis] - node["low"][axis]
                if node["count"] > LANES and size >= most:
                    widest, most = slot, size
            if widest < 0:
                break
            child = tree[branches[widest]]["child"]
            branches[widest], branches[used], used = child, child + 1, used + 1
        for slot in range(LANES):
            node, link = tree[branches[slot if slot < used else 0]], number * LANES + slot
            first, count = node["first"], node["count"] if slot < used else 0
            for axis in range(3):
                boxes[number, LOW + axis, slot] = node["low"][axis] if count else _NOWHERE
                boxes[number, HIGH + axis, slot] = node["high"][axis] if count else -_NOWHERE
            if count > LANES:
                links[link, FIRST], links[link, COUNT] = nodes, NO_LEAF
                tops[nodes], nodes = branches[slot], nodes + 1
                continue
            links[link, FIRST], links[link, COUNT] = first, count
            for lane in range(count):
                for row in range(COORDINATES):
                    corners[first * COORDINATES + row * count + lane] = triangles[first + lane, row]
        number += 1
    return nodes
