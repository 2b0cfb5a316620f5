"""A sweep from its poses to its points.

With the tuned tracer that is one kernel, which takes each flock of packets through every stage.
Its rays then never leave the CPU's cache, and Python's lock is free throughout.
"""

import functools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Records
from awsim_py.jit.decorators import lean_kernel
from awsim_py.jit.simd import LANES
from awsim_py.scene.figures import Figures
from awsim_py.scene.rays.caster import CastingRoom, RayCaster, Scene, cast_flock, casting_room
from awsim_py.scene.rays.moving import Placed, place
from awsim_py.scene.rays.packets import FLOCK, ROWS, Hits, aligned, empty_hits
from awsim_py.sensors.lidar.firing import Volley, aimed, fire
from awsim_py.sensors.lidar.points import (
    COUNT,
    Cloud,
    Recording,
    Report,
    empty_cloud,
    recording,
    report,
)

_PACKETS_A_THREAD = 3000
"""Fewer are not worth one, as neighbouring parts of a sweep overlap."""


class _Room(NamedTuple):
    rays: Floats
    hits: Hits
    """Each is (rays of a beam, FLOCK · LANES)."""
    casting: CastingRoom
    recording: Recording


def sweep(
    volley: Volley, caster: RayCaster, figures: Figures, rules: Report, threads: int | None = None
) -> Cloud:
    """The points, without the misses. They are the same for any number of `threads`."""
    cloud, packets, beam = empty_cloud(rules), len(volley.table), range(len(volley.asides))
    if caster.scene is None:
        casts = [caster.cast(aimed(volley, ray), figures) for ray in beam]
        hits = Hits(*(np.stack(rays).reshape(len(beam), -1) for rays in zip(*casts, strict=True)))
        kept = recording(rules, len(beam), cloud, 0)
        report(volley, rules, hits, kept, 0, packets)
        return _joined(cloud, [(0, kept.cursor[COUNT])])
    # Half of the cores are left to the other sensors and to the simulation.
    threads = threads or min(len(os.sched_getaffinity(0)) // 2, packets // _PACKETS_A_THREAD)
    part = functools.partial(_part, volley, caster.scene, place(figures), rules, cloud)
    if threads <= 1:
        return _joined(cloud, [part(0, packets)])
    cuts = [packets * number // threads // FLOCK * FLOCK for number in range(threads)]
    with ThreadPoolExecutor(threads, "sweep") as pool:
        return _joined(cloud, list(pool.map(part, cuts, [*cuts[1:], packets])))


def _part(
    volley: Volley, scene: Scene, placed: Placed, rules: Report, cloud: Cloud, first: int, last: int
) -> tuple[int, int]:
    """Record the rays that some packets settle. Returns the range of the cloud that they take."""
    rays, shots = len(volley.asides), rules.shots
    settled = int(shots.settled[first - 1]) if first else 0
    kept = recording(rules, rays, cloud, settled)
    start, hits = int(kept.cursor[COUNT]), empty_hits(rays, FLOCK * LANES)
    room = _Room(aligned(FLOCK, ROWS, LANES), hits, casting_room(placed), kept)
    begun = int(shots.furthest.searchsorted(settled)) // FLOCK * FLOCK
    _sweep(volley, scene, placed, rules, room, (begun, last))
    return start, int(kept.cursor[COUNT])


@lean_kernel
def _sweep(
    volley: Volley, scene: Scene, placed: Placed, rules: Report, room: _Room, span: tuple[int, int]
) -> None:
    distances, cosines, surfaces, instances = room.hits
    for first in range(span[0], span[1], FLOCK):
        rays = room.rays[: min(span[1] - first, FLOCK)]
        for ray in range(len(distances)):
            fire(volley, ray, first, rays)
            hits = Hits(distances[ray:], cosines[ray:], surfaces[ray:], instances[ray:])
            cast_flock(scene, rays, placed, room.casting, hits)
        report(volley, rules, room.hits, room.recording, first, first + len(rays))


def _joined(cloud: Cloud, ranges: list[tuple[int, int]]) -> Cloud:
    count = ranges[0][1]
    for start, end in ranges[1:]:
        for table in cloud:
            _bytes(table[count : count + end - start])[:] = _bytes(table[start:end])
        count += end - start
    return Cloud(cloud.points[:count], cloud.tags[:count])


def _bytes(records: Records) -> Records:
    """NumPy would copy records field by field."""
    return records.view(np.uint8)
