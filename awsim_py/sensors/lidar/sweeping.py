"""A sweep from its poses to its points.

With the tuned tracer that is one kernel, which takes each flock of packets through every stage.
Its rays then never leave the CPU's cache, and Python's lock is free throughout.
"""

import functools
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Records
from awsim_py.core.cores import threads_for_a_sensor
from awsim_py.jit.decorators import lean_kernel
from awsim_py.jit.simd import LANES
from awsim_py.scene.figures import Figures
from awsim_py.scene.rays.caster import CastingRoom, RayCaster, Scene, cast_flock, casting_room
from awsim_py.scene.rays.moving import Placed, place
from awsim_py.scene.rays.packets import FLOCK, ROWS, Hits, aligned, empty_hits
from awsim_py.sensors.lidar.firing import Volley, aimed, fire
from awsim_py.sensors.lidar.points import (
    Cloud,
    Packing,
    Rules,
    pack,
    packed,
    start_packing,
)

_PACKETS_A_THREAD = 3000
"""Fewer are not worth one, as neighbouring parts of a sweep overlap."""


class _Room(NamedTuple):
    rays: Floats
    hits: Hits
    """Each is (rays of a beam, FLOCK · LANES)."""
    casting: CastingRoom
    packing: Packing


def sweep(volley: Volley, caster: RayCaster, figures: Figures, rules: Rules) -> Cloud:
    """The points, without the misses. They are the same for any number of threads."""
    packets, beam = len(volley.table), range(len(volley.asides))
    if caster.scene is None:
        casts = [caster.cast(aimed(volley, ray), figures) for ray in beam]
        hits = Hits(*(np.stack(rays).reshape(len(beam), -1) for rays in zip(*casts, strict=True)))
        packing = start_packing(rules, len(beam), 0, packets)
        pack(volley, rules, hits, packing, 0, packets)
        return packed(packing)
    threads = threads_for_a_sensor(packets // _PACKETS_A_THREAD)
    part = functools.partial(_part, volley, caster.scene, place(figures), rules)
    if threads == 1:
        return part(0, packets)
    cuts = [packets * number // threads // FLOCK * FLOCK for number in range(threads)]
    with ThreadPoolExecutor(threads, "sweep") as pool:
        points, tags = zip(*pool.map(part, cuts, [*cuts[1:], packets]), strict=True)
    return Cloud(_joined(points), _joined(tags))


def _part(
    volley: Volley, scene: Scene, placed: Placed, rules: Rules, first: int, last: int
) -> Cloud:
    """The points of the rays whose turn comes in a range of packets."""
    rays = len(volley.asides)
    packing = start_packing(rules, rays, first, last)
    hits = empty_hits(rays, FLOCK * LANES)
    room = _Room(aligned(FLOCK, ROWS, LANES), hits, casting_room(placed), packing)
    begun = max(first - rules.shots.window, 0) // FLOCK * FLOCK
    _sweep(volley, scene, placed, rules, room, (begun, last))
    return packed(packing)


@lean_kernel
def _sweep(
    volley: Volley, scene: Scene, placed: Placed, rules: Rules, room: _Room, span: tuple[int, int]
) -> None:
    distances, cosines, surfaces, instances = room.hits
    for first in range(span[0], span[1], FLOCK):
        rays = room.rays[: min(span[1] - first, FLOCK)]
        for ray in range(len(distances)):
            fire(volley, ray, first, rays)
            hits = Hits(distances[ray:], cosines[ray:], surfaces[ray:], instances[ray:])
            cast_flock(scene, rays, placed, room.casting, hits)
        pack(volley, rules, room.hits, room.packing, first, first + len(rays))


def _joined(parts: tuple[Records, ...]) -> Records:
    """As bytes, since NumPy would copy records field by field."""
    return np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)
