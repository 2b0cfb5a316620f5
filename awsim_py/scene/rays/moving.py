"""Rays against actors. Open3D has no instances, so each ray is moved to the actor's model.

All models stand in one *showroom* scene, model k at x = k · SPACING. A ray is moved by where the
actor is at that ray's own time, which is what skews a moving car in a scan.
"""

import numpy as np

from awsim_py.core.arrays import Floats, Ints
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
from awsim_py.jit.vectors import dot, minus, plus, times
from awsim_py.scene.figures import Figures
from awsim_py.scene.rays.packet_tracer import reciprocal, slab
from awsim_py.scene.rays.packets import (
    DIRECTION,
    KNOT,
    ORIGIN,
    REACH,
    ROWS,
    knot_before,
    row_of,
    set_row,
    set_triple,
    triple_between,
    triple_of,
)

SPACING = 2.0
HEAD_START = KNOT
"""The row of a moved ray that says how many metres it skipped to get to the model's box."""

_LOW, _HIGH = (-0.502, -0.502, -0.002), (0.502, 0.502, 1.002)
_FAR, _SPREAD, _SLOPE = 6, 7, 8


def move_rays(rays: Floats, distances: Floats, figures: Figures) -> tuple[Floats, Ints]:
    """Packets in the showroom, and (packets, 2) which figure and packet each stands for.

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
    return moved[:count], pairs[:count]


@kernel
def _cones(rays: Floats, distances: Floats) -> Floats:
    """(9, packets padded): each one's first ray, and how far the others reach and stray from it."""
    cones = np.full((9, len(rays) + LANES), np.nan, np.float32)
    for packet in range(len(rays)):
        first = rays[packet, :, 0]
        for row in range(6):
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


@kernel
def _pairs_in_reach(cones: Floats, spheres: Floats) -> Ints:
    """(n, 2) a sphere, which is x, y, z and radius, and a packet that may enter it."""
    width = cones.shape[1]
    touched = np.empty((len(spheres), (width - 1) // LANES), np.int64)
    count = 0
    for block in range(touched.shape[1]):
        at = block * LANES
        origin = load(cones, at), load(cones, width + at), load(cones, 2 * width + at)
        axis = load(cones, 3 * width + at), load(cones, 4 * width + at), load(cones, 5 * width + at)
        far, spread = load(cones, _FAR * width + at), load(cones, _SPREAD * width + at)
        slope = load(cones, _SLOPE * width + at)
        for number, sphere in enumerate(spheres):
            centre, radius = minus(sphere, origin), sphere[3] + spread
            distance, along = sqrt(dot(centre, centre)), greater(dot(centre, axis), 0)
            allowed = radius + slope * (distance + radius)
            is_near = distance * distance - along * along < allowed * allowed
            touched[number, block] = bits(is_near & (distance - radius < far))
            count += LANES * (touched[number, block] != 0)
    pairs, count = np.empty((count, 2), np.int64), 0
    for number in range(len(spheres)):
        for block in range(touched.shape[1]):
            left = touched[number, block]
            while left:
                pairs[count, 0], pairs[count, 1] = number, block * LANES + lowest_bit(left)
                left, count = left & (left - 1), count + 1
    return pairs[:count]


@lean_kernel
def _move(
    rays: Floats, distances: Floats, poses: Floats, places: Floats, pairs: Ints, moved: Floats
) -> int:
    """Keeps at the front of `pairs` those that enter their box, and returns how many."""
    count = 0
    for pair in range(len(pairs)):
        figure, packet = pairs[pair, 0], pairs[pair, 1]
        knot = knot_before(rays, packet, KNOT, poses.shape[1])
        share, pose = row_of(rays, packet, KNOT) - knot, poses[figure]
        away = minus(triple_of(rays, packet, ORIGIN), triple_between(pose, knot, 0, share))
        x, y = triple_between(pose, knot, 3, share), triple_between(pose, knot, 6, share)
        z, heading = triple_between(pose, knot, 9, share), triple_of(rays, packet, DIRECTION)
        origin = dot(x, away), dot(y, away), dot(z, away)
        direction = dot(x, heading), dot(y, heading), dot(z, heading)
        reach = _reach(rays, distances, packet)
        enters, leaves = slab(_LOW, _HIGH, origin, reciprocal(direction), reach)
        if bits(enters <= leaves):
            enters = lesser(enters, reach)
            start = plus(origin, times(direction, enters))
            set_triple(moved, count, ORIGIN, (start[0] + places[figure], start[1], start[2]))
            set_triple(moved, count, DIRECTION, direction)
            set_row(moved, count, REACH, where(enters < leaves, leaves - enters, -1))
            set_row(moved, count, HEAD_START, enters)
            pairs[count, 0], pairs[count, 1] = figure, packet
            count += 1
    return count
