"""A bounding volume hierarchy over triangles, split by the surface area heuristic."""

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.jit.decorators import kernel, subroutine

NODE = np.dtype(
    [
        ("low", "<f4", 3),
        ("high", "<f4", 3),
        ("first", "<i4"),  # its triangles
        ("count", "<i4"),
        ("child", "<i4"),  # the first of two, which is the lower along `axis`; 0 in a leaf
        ("axis", "<i4"),
    ]
)
DEEPEST = 96
"""More than any tree's depth: below half of it, nodes are cut in the middle."""

_LEAF_TRIANGLES = 4
_BINS = 12
_PADDING_M = 0.001
_HIGH, _COUNT, _BIN_COLUMNS = 3, 6, 7
"""A box is its lowest corner, then its highest. A bin is a box, then how many boxes it holds."""


def build_tree(triangles: Floats) -> tuple[Records, Ints]:
    """NODE rows, the root first, and the order in which they expect the (n, 3, 3) triangles."""
    boxes = np.hstack([triangles.min(axis=1) - _PADDING_M, triangles.max(axis=1) + _PADDING_M])
    nodes, order = np.zeros(2 * len(boxes) + 1, NODE), np.arange(len(boxes))
    return nodes[: _build(boxes.astype(np.float32), order, nodes)].copy(), order


@kernel
def _build(boxes: Floats, order: Ints, nodes: Records) -> int:
    """Sorts (n, 6) `boxes` and `order` together. Returns the number of nodes."""
    bins, costs = np.empty((_BINS + 1, _BIN_COLUMNS), np.float32), np.empty(_BINS, np.float32)
    nodes[0]["count"], used = len(boxes), 1
    waiting = [(0, 0)]
    while waiting:
        number, depth = waiting.pop()
        node, whole = nodes[number], bins[_BINS]
        first, last = node["first"], node["first"] + node["count"]
        _empty(whole)
        for row in range(first, last):
            _grow(whole, boxes[row], 1)
        for axis in range(3):
            node["low"][axis], node["high"][axis] = whole[axis], whole[_HIGH + axis]
        if node["count"] > _LEAF_TRIANGLES:
            node["axis"], lower = _split(boxes[first:last], order[first:last], bins, costs)
            if lower == 0 or lower == node["count"] or depth > DEEPEST // 2:
                lower = node["count"] // 2
            node["child"] = used
            nodes[used]["first"], nodes[used]["count"] = first, lower
            nodes[used + 1]["first"], nodes[used + 1]["count"] = first + lower, last - first - lower
            waiting.append((used + 1, depth + 1))
            waiting.append((used, depth + 1))
            used += 2
    return used


@subroutine
def _split(boxes: Floats, order: Ints, bins: Floats, costs: Floats) -> tuple[int, int]:
    """Move the boxes below the cheapest cut to the front. Returns its axis, and their number."""
    best, best_axis, cut = np.inf, 0, np.inf
    whole = bins[_BINS]
    for axis in range(3):
        low, high = np.inf, -np.inf
        for box in boxes:
            low, high = (
                min(low, box[axis] + box[_HIGH + axis]),
                max(high, box[axis] + box[_HIGH + axis]),
            )
        width = (high - low) / _BINS + 1e-6
        for number in range(_BINS):
            _empty(bins[number])
        for box in boxes:
            _grow(bins[min(int((box[axis] + box[_HIGH + axis] - low) / width), _BINS - 1)], box, 1)
        _empty(whole)
        for number in range(_BINS - 1, 0, -1):
            _grow(whole, bins[number], bins[number, _COUNT])
            costs[number] = _cost(whole)
        _empty(whole)
        for number in range(1, _BINS):
            _grow(whole, bins[number - 1], bins[number - 1, _COUNT])
            if _cost(whole) + costs[number] < best:
                best, best_axis, cut = _cost(whole) + costs[number], axis, low + number * width
    lower = 0
    for row in range(len(boxes)):
        if boxes[row, best_axis] + boxes[row, _HIGH + best_axis] < cut:
            order[row], order[lower] = order[lower], order[row]
            for column in range(boxes.shape[1]):
                boxes[row, column], boxes[lower, column] = boxes[lower, column], boxes[row, column]
            lower += 1
    return best_axis, lower


@subroutine
def _empty(bin_: Floats) -> None:
    for axis in range(3):
        bin_[axis], bin_[_HIGH + axis] = np.inf, -np.inf
    bin_[_COUNT] = 0


@subroutine
def _grow(bin_: Floats, box: Floats, count: float) -> None:
    for axis in range(3):
        bin_[axis], bin_[_HIGH + axis] = (
            min(bin_[axis], box[axis]),
            max(bin_[_HIGH + axis], box[_HIGH + axis]),
        )
    bin_[_COUNT] += count


@subroutine
def _cost(bin_: Floats) -> float:
    x, y, z = bin_[_HIGH] - bin_[0], bin_[_HIGH + 1] - bin_[1], bin_[_HIGH + 2] - bin_[2]
    return float((x * y + y * z + z * x) * bin_[_COUNT]) if bin_[_COUNT] else np.inf
