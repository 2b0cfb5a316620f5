"""Rays against actors. Open3D has no instances, so each ray is moved to the actor's model.

All models stand in one *showroom* scene, model k at x = k · SPACING. A ray is moved by where the
actor is at that ray's own time, which is what skews a moving car in a scan.
"""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Records
from awsim_py.jit.decorators import inlined, kernel, lean_kernel
from awsim_py.jit.simd import (
    LANES,
    Vector,
    bits,
    greater,
    largest,
    lesser,
    load,
    lowest_bit,
    sqrt,
    where,
)
from awsim_py.jit.vectors import Triple, dot, minus, plus, times
from awsim_py.scene.figures import Figures
from awsim_py.scene.rays.packet_tracer import reciprocal, slab
from awsim_py.scene.rays.packets import (
    DIRECTION,
    KNOT,
    ORIGIN,
    REACH,
    ROWS,
    knot_before,
    position_between,
    row_of,
    set_row,
    set_triple,
    triple_of,
    turned_between,
)

SPACING = 2.0
HEAD_START = KNOT
"""The row of a moved ray that says how many metres it skipped to get to the model's box."""

_LOW, _HIGH = (-0.502, -0.502, -0.002), (0.502, 0.502, 1.002)
_FAR, _SPREAD, _SLOPE, _CONE_ROWS = range(REACH, REACH + 4)
"""Rows of the cones, after the ORIGIN and DIRECTION of a ray."""
_RADIUS = 3
"""The column of a sphere that follows its centre."""

PAIR = np.dtype([("figure", "i8"), ("packet", "i8")])


class Moved(NamedTuple):
    rays: Floats
    """Packets in the showroom."""
    pairs: Records
    """PAIR rows: what each stands for."""


def move_rays(rays: Floats, distances: Floats, figures: Figures) -> Moved:
    """The packets that may hit a figure, each moved to that figure's model.

    `distances` is where the static world stops each ray.
    """
    sizes, knots = figures.actors["size"], len(figures.positions)
    centres = figures.positions + figures.rotations[..., 2] * sizes[:, 2:] / 2
    middle = centres[knots // 2]
    radii = np.linalg.norm(sizes, axis=1) / 2 + np.linalg.norm(centres - middle, axis=2).max(axis=0)
    pairs = _pairs_in_reach(_cones(rays, distances), np.column_stack([middle, radii + 0.05]))

    # Rows of `to_model` take a map vector into the unit box, which keeps distances along rays.
    to_model = figures.rotations.transpose(0, 1, 3, 2) / sizes[:, :, None]
    poses = np.dstack([figures.positions, to_model.reshape(knots, len(sizes), 9)])
    poses = np.ascontiguousarray(poses.transpose(1, 0, 2), np.float32)
    moved = np.empty((len(pairs), ROWS, LANES), np.float32)
    count = _move(rays, distances, poses, figures.models * SPACING, pairs, moved)
    return Moved(moved[:count], pairs[:count])


@kernel
def _cones(rays: Floats, distances: Floats) -> Floats:
    """(_CONE_ROWS, packets padded): each one's first ray, and how far the rest reach and stray."""
    cones = np.full((_CONE_ROWS, len(rays) + LANES), np.nan, np.float32)
    for packet in range(len(rays)):
        first = rays[packet, :, 0]
        for row in range(REACH):
            cones[row, packet] = first[row]
        apart = minus(triple_of(rays, packet, ORIGIN), first[ORIGIN:])
        askew = minus(triple_of(rays, packet, DIRECTION), first[DIRECTION:])
        cones[_FAR, packet] = largest(_reach(rays, distances, packet))
        cones[_SPREAD, packet] = np.sqrt(largest(dot(apart, apart)))
        cones[_SLOPE, packet] = np.sqrt(largest(dot(askew, askew)))
    return cones


@inlined
def _reach(rays: Floats, distances: Floats, packet: int) -> Vector:
    return lesser(load(distances, packet * LANES), row_of(rays, packet, REACH))


@inlined
def _cone_triple(cones: Floats, row: int, at: int) -> Triple:
    width = cones.shape[1]
    at += row * width
    return load(cones, at), load(cones, at + width), load(cones, at + 2 * width)


@kernel
def _pairs_in_reach(cones: Floats, spheres: Floats) -> Records:
    """PAIR rows of a figure, by its row of (n, 4) `spheres`, and a packet that may enter that."""
    width = cones.shape[1]
    touched = np.empty((len(spheres), (width - 1) // LANES), np.int64)
    count = 0
    for block in range(touched.shape[1]):
        at = block * LANES
        origin, axis = _cone_triple(cones, ORIGIN, at), _cone_triple(cones, DIRECTION, at)
        far, spread = load(cones, _FAR * width + at), load(cones, _SPREAD * width + at)
        slope = load(cones, _SLOPE * width + at)
        for number, sphere in enumerate(spheres):
            centre, radius = minus(sphere, origin), sphere[_RADIUS] + spread
            distance, along = sqrt(dot(centre, centre)), greater(dot(centre, axis), 0)
            allowed = radius + slope * (distance + radius)
            is_near = distance * distance - along * along < allowed * allowed
            touched[number, block] = bits(is_near & (distance - radius < far))
            count += LANES * (touched[number, block] != 0)
    pairs, count = np.empty(count, PAIR), 0
    for number in range(len(spheres)):
        for block in range(touched.shape[1]):
            left = touched[number, block]
            while left:
                pair = pairs[count]
                pair["figure"], pair["packet"] = number, block * LANES + lowest_bit(left)
                left, count = left & (left - 1), count + 1
    return pairs[:count]


@lean_kernel
def _move(
    rays: Floats, distances: Floats, poses: Floats, places: Floats, pairs: Records, moved: Floats
) -> int:
    """Keeps at the front of `pairs` those that enter their box, and returns how many."""
    count = 0
    for pair in pairs:
        figure, packet = pair["figure"], pair["packet"]
        knot = knot_before(rays, packet, KNOT, poses.shape[1])
        share, pose = row_of(rays, packet, KNOT) - knot, poses[figure]
        away = minus(triple_of(rays, packet, ORIGIN), position_between(pose, knot, share))
        origin = turned_between(pose, knot, share, away)
        direction = turned_between(pose, knot, share, triple_of(rays, packet, DIRECTION))
        reach = _reach(rays, distances, packet)
        enters, leaves = slab(_LOW, _HIGH, origin, reciprocal(direction), reach)
        if bits(enters <= leaves):
            enters = lesser(enters, reach)
            start = plus(origin, times(direction, enters))
            set_triple(moved, count, ORIGIN, (start[0] + places[figure], start[1], start[2]))
            set_triple(moved, count, DIRECTION, direction)
            set_row(moved, count, REACH, where(enters < leaves, leaves - enters, -1))
            set_row(moved, count, HEAD_START, enters)
            pairs[count]["figure"], pairs[count]["packet"] = figure, packet
            count += 1
    return count
