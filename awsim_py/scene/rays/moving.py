"""Rays against actors. Open3D has no instances, so each ray is moved to the actor's model.

All models stand in one *showroom* scene, model k at x = k · SPACING. A ray is moved by where the
actor is at that ray's own time, which is what skews a moving car in a scan.
"""

from typing import Any, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.jit.decorators import inlined, lean_kernel
from awsim_py.jit.simd import (
    LANES,
    Vector,
    bits,
    greater,
    largest,
    lesser,
    load,
    lowest_bit,
    splat,
    sqrt,
    store,
    where,
)
from awsim_py.jit.vectors import Triple, minus, plus, times
from awsim_py.scene.figures import Figures
from awsim_py.scene.rays.arithmetic import fused_dot, inverse_of, magnitudes, smallest
from awsim_py.scene.rays.packets import (
    DIRECTION,
    FLOCK,
    KNOT,
    MATRIX,
    ORIGIN,
    POSE_COLUMNS,
    POSITION,
    REACH,
    ROWS,
    aligned,
    knot_before,
    middle_of,
    position_between,
    row_of,
    set_row,
    set_triple,
    triple_of,
    turned_between,
)

SPACING = 2.0

_LOW, _HIGH = (-0.502, -0.502, -0.002), (0.502, 0.502, 1.002)
_SLACK_M = 0.02
"""For the curve of a figure's path between knots."""

PAIR = np.dtype([("figure", "i8"), ("packet", "i8")])


class Moved(NamedTuple):
    rays: Floats
    """Packets in the showroom. They reach to the far side of their model's box."""
    starts: Floats
    """(packets, LANES) m to its near side."""
    pairs: Records
    """PAIR rows: what each stands for."""


class Placed(NamedTuple):
    """Figures as the kernels read them."""

    poses: Floats
    """(blocks, knots, POSE_COLUMNS, LANES), a figure to a lane. A matrix takes a map vector into
    the unit box, which keeps distances along rays."""
    models: Ints
    actors: Records


class _Cone(NamedTuple):
    """Bounds of some packets."""

    origin: Triple
    spread: Any
    """m from it to the furthest origin."""
    middle: Triple
    """Of the box round their directions, and `half` is half its size."""
    half: Triple
    far: Any
    """m that the longest ray goes."""
    times: tuple[Any, Any]
    """The earliest and the latest, in knots."""


def place(figures: Figures) -> Placed:
    knots, count = figures.positions.shape[:2]
    poses = np.zeros((-(-count // LANES), knots, POSE_COLUMNS, LANES), np.float32)
    _place(figures.actors, figures.positions, figures.rotations, poses)
    return Placed(poses, figures.models, figures.actors)


def room_to_move(packets: int) -> Moved:
    return Moved(aligned(packets, ROWS, LANES), aligned(packets, LANES), np.empty(packets, PAIR))


def moved_rays(rays: Floats, distances: Floats, placed: Placed) -> Moved:
    """What `move` makes, in as much room as that needs."""
    moved = room_to_move(len(rays))
    needed = move(rays, distances, placed, moved)
    if needed > len(rays):
        move(rays, distances, placed, moved := room_to_move(needed))
    return Moved(*(table[:needed] for table in moved))


@lean_kernel
def _place(actors: Records, positions: Floats, rotations: Floats, poses: Floats) -> None:
    for figure in range(len(actors)):
        size, block, lane = actors[figure]["size"], figure // LANES, figure % LANES
        for knot in range(len(positions)):
            for axis in range(3):
                poses[block, knot, axis, lane] = positions[knot, figure, axis]
                for row in range(3):
                    turned = rotations[knot, figure, axis, row]
                    poses[block, knot, MATRIX + 3 * row + axis, lane] = turned / size[row]


@lean_kernel
def move(rays: Floats, distances: Floats, placed: Placed, moved: Moved) -> int:
    """Fill `moved` with the packets that enter a figure's box, each moved to that figure's model.

    `distances` is where the static world stops each ray. Returns how many rows `moved` needs.
    """
    count: Any = np.int64(0)
    for first in range(0, len(rays), FLOCK):
        last = min(first + FLOCK, len(rays))
        cone = _cone(rays, distances, first, last)
        for block in range(len(placed.poses)):
            present = (1 << min(len(placed.models) - block * LANES, LANES)) - 1
            left = bits(_may_enter(cone, placed.poses[block])) & present
            while left:
                figure, left = block * LANES + lowest_bit(left), left & (left - 1)
                for packet in range(first, last):
                    reach = _reach(rays, distances, packet)
                    count += _move_packet(rays, packet, reach, placed, figure, moved, count)
    return int(count)


@inlined
def _reach(rays: Floats, distances: Floats, packet: int) -> Vector:
    return lesser(load(distances, packet * LANES), row_of(rays, packet, REACH))


@inlined
def _cone(rays: Floats, distances: Floats, first: int, last: int) -> _Cone:
    origin, zero = middle_of(rays, (first + last) // 2, ORIGIN), splat(0.0)
    least = most = triple_of(rays, first, DIRECTION)
    far, spread, earliest, latest = zero, zero, splat(np.inf), zero
    for packet in range(first, last):
        apart = minus(triple_of(rays, packet, ORIGIN), origin)
        (x, y, z), time = triple_of(rays, packet, DIRECTION), row_of(rays, packet, KNOT)
        least = lesser(least[0], x), lesser(least[1], y), lesser(least[2], z)
        most = greater(most[0], x), greater(most[1], y), greater(most[2], z)
        far = greater(far, _reach(rays, distances, packet))
        spread = greater(spread, fused_dot(apart, apart, 0))
        earliest, latest = lesser(earliest, time), greater(latest, time)
    low = smallest(least[0]), smallest(least[1]), smallest(least[2])
    high = largest(most[0]), largest(most[1]), largest(most[2])
    middle, half = times(plus(low, high), 0.5), times(minus(high, low), 0.5)
    span = smallest(earliest), largest(latest)
    return _Cone(origin, np.sqrt(largest(spread)), middle, half, largest(far), span)


@inlined
def _may_enter(cone: _Cone, poses: Floats) -> Vector:
    """For each figure of a block, whether any of a cone's rays may enter its box."""
    enters, leaves, (earliest, latest) = splat(0.0), splat(cone.far), cone.times
    for axis in range(3):
        least_start, most_start = splat(np.inf), splat(-np.inf)
        least_step, most_step = splat(np.inf), splat(-np.inf)
        for knot in range(int(earliest), int(latest) + 2):
            time = min(max(np.float32(knot), earliest), latest)
            row = _triple_at(poses, time, MATRIX + 3 * axis)
            start = fused_dot(row, minus(cone.origin, _triple_at(poses, time, POSITION)), 0)
            step, scale = fused_dot(row, cone.middle, 0), sqrt(fused_dot(row, row, 0))
            spread, slope = (
                scale * (cone.spread + _SLACK_M),
                fused_dot(magnitudes(row), cone.half, scale * 1e-4),
            )
            least_start, most_start = (
                lesser(least_start, start - spread),
                greater(most_start, start + spread),
            )
            least_step, most_step = (
                lesser(least_step, step - slope),
                greater(most_step, step + slope),
            )
        # A ray must rise to the box's low side, and stay under its high side.
        rises = (_LOW[axis] - most_start) * inverse_of(most_step)
        sinks = (_HIGH[axis] - least_start) * inverse_of(least_step)
        enters = greater(enters, where(most_step < 0, 0.0, rises))
        enters = greater(enters, where(least_step < 0, sinks, 0.0))
        leaves = lesser(leaves, where(most_step < 0, rises, np.inf))
        leaves = lesser(leaves, where(least_step < 0, np.inf, sinks))
    return enters <= leaves


@inlined
def _triple_at(poses: Floats, time: Any, column: int) -> Triple:
    """Of a block of figures. After the last knot they go on as they went."""
    knot = max(min(int(time), len(poses) - 2), 0)
    before, after = (
        triple_of(poses, knot, column),
        triple_of(poses, min(knot + 1, len(poses) - 1), column),
    )
    share = time - knot
    return (
        before[0] + (after[0] - before[0]) * share,
        before[1] + (after[1] - before[1]) * share,
        before[2] + (after[2] - before[2]) * share,
    )


@inlined
def _move_packet(
    rays: Floats, packet: int, reach: Vector, placed: Placed, figure: int, moved: Moved, row: int
) -> bool:
    """Whether it enters the figure's box."""
    poses = placed.poses[figure // LANES, :, :, figure % LANES]
    knot = knot_before(rays, packet, KNOT, len(poses))
    share = row_of(rays, packet, KNOT) - knot
    away = minus(triple_of(rays, packet, ORIGIN), position_between(poses, knot, share))
    origin = turned_between(poses, knot, share, away)
    direction = turned_between(poses, knot, share, triple_of(rays, packet, DIRECTION))
    enters, leaves = splat(0.0), reach
    for axis in range(3):
        inverse = inverse_of(direction[axis])
        one, other = (_LOW[axis] - origin[axis]) * inverse, (_HIGH[axis] - origin[axis]) * inverse
        enters, leaves = greater(enters, lesser(one, other)), lesser(leaves, greater(one, other))
    is_entered = bits(enters < leaves) != 0
    if is_entered and row < len(moved.rays):
        place = placed.models[figure] * SPACING
        set_triple(moved.rays, row, ORIGIN, (origin[0] + place, origin[1], origin[2]))
        set_triple(moved.rays, row, DIRECTION, direction)
        set_row(moved.rays, row, REACH, where(enters < leaves, leaves, -1))
        store(moved.starts, row * LANES, lesser(enters, reach))
        moved.pairs[row]["figure"], moved.pairs[row]["packet"] = figure, packet
    return bool(is_entered)
