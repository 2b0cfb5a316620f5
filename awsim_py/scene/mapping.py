"""A point cloud map of the static world, as a survey car would see it."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.randomness import random_stream
from awsim_py.jit.simd import LANES
from awsim_py.maps import polyline
from awsim_py.scene.rays.packet_tracer import PacketTracer
from awsim_py.scene.rays.packets import DIRECTION, ORIGIN, bundle
from awsim_py.scene.world import World

VOXEL_M, TILE_M = 0.2, 20
_SPACING_M, _HEIGHT_M, _REACH_M = 6.0, 2.0, 100.0
_SCANS_PER_BATCH = 48

Tiles = dict[tuple[int, int], Floats]
"""(n, 3) float32 map points, by the map x and y of each tile's lowest corner."""


def viewpoints(world: World) -> Floats:
    """(n, 3) map points above the lanes, or all over a terrain."""
    if terrain := world.terrain:
        along = np.arange(-terrain.half_m + 5, terrain.half_m, 2 * _SPACING_M)
        plan = np.stack(np.meshgrid(along, along), -1).reshape(-1, 2)
        points = np.column_stack([plan, terrain.height(plan)])
    else:
        points = np.concatenate(
            [polyline.resampled(lane.strip.centre, _SPACING_M) for lane in world.network.lanes]
        )
    cells = points // (_SPACING_M, _SPACING_M, 2)
    return np.asarray(points[np.unique(cells, axis=0, return_index=True)[1]] + (0, 0, _HEIGHT_M))


def scans(world: World, places: Floats) -> Iterator[Floats]:
    """(n, 3) map points from each place."""
    # Four beams by four columns to a packet. Beams are closest just under the horizon.
    elevations = np.radians(np.sinh(np.linspace(-3.1, 3.3, 64)) * 4 - 1.5).reshape(-1, 1, 4, 1)
    azimuths = np.linspace(0, 2 * np.pi, 640, endpoint=False).reshape(1, -1, 1, 4)
    tracer = PacketTracer(world.scenery.mesh.triangles, world.scenery.tree)
    origin = world.network.origin
    rays = bundle(np.zeros(3), np.zeros((elevations.size * azimuths.size, 3)), _REACH_M)
    directions = rays[:, DIRECTION : DIRECTION + 3]
    shifts = random_stream(0, "mapping").random((len(places), 2))
    for place, (turn, tilt) in zip(places, shifts, strict=True):
        up, around = elevations * (0.9 + 0.2 * tilt), azimuths + turn
        rays[:, ORIGIN : ORIGIN + 3] = (place - origin)[:, None]
        axes = np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up) + 0 * around
        for axis, values in enumerate(axes):
            directions[:, axis] = values.reshape(-1, LANES)
        distances, _ = tracer.trace(rays)
        hit = np.isfinite(distances)
        start, distances = origin + rays[0, ORIGIN : ORIGIN + 3, 0], distances[hit]
        yield np.column_stack([start[k] + directions[:, k][hit] * distances for k in range(3)])


def survey(world: World) -> Tiles:
    """One point of the surface in each voxel that can be seen."""
    places, pieces = viewpoints(world), defaultdict(list)
    places = places[np.lexsort((places[:, :2] // (3 * TILE_M)).T)]
    for batch in np.array_split(places, len(places) // _SCANS_PER_BATCH + 1):
        points = _thinned(
            np.concatenate([np.empty((0, 3)), *scans(world, batch)]).astype(np.float32)
        )
        corners = (points[:, :2] // TILE_M).astype(int) * TILE_M
        order = np.lexsort(corners.T)
        starts = np.flatnonzero(np.diff(corners[order], axis=0, prepend=np.inf).any(axis=1))
        for start, part in zip(starts, np.split(points[order], starts[1:]), strict=False):
            pieces[int(corners[order[start], 0]), int(corners[order[start], 1])].append(part)
    return {corner: _thinned(np.concatenate(pieces.pop(corner))) for corner in sorted(pieces)}


def _thinned(points: Floats) -> Floats:
    cells = np.floor(points.astype(float) / VOXEL_M).astype(np.int64)
    keys = (cells[:, 0] << 42) + (cells[:, 1] << 21) + cells[:, 2]
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=keys[order[:1]] - 1))
    return np.asarray(points[np.sort(np.minimum.reduceat(order, starts))])
