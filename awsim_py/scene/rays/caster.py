"""What rays hit: the static world, or an actor in front of it."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.jit.decorators import inlined, lean_kernel, slicing_subroutine
from awsim_py.jit.simd import (
    LANES,
    Vector,
    bits,
    gather,
    load,
    magnitude,
    splat,
    sqrt,
    store,
    to_floats,
    where,
)
from awsim_py.jit.vectors import Triple, dot
from awsim_py.scene.figures import Figures
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.rays.moving import SPACING, Moved, Placed, move, moved_rays, place, room_to_move
from awsim_py.scene.rays.packet_tracer import PacketTracer, TracingRoom, trace, tracing_room
from awsim_py.scene.rays.packets import (
    DIRECTION,
    FLOCK,
    Hits,
    Traced,
    Tracer,
    aligned,
    empty_hits,
    triple_of,
)
from awsim_py.scene.rays.tree import build_tree
from awsim_py.scene.rays.wide_tree import WideTree

if TYPE_CHECKING:  # So that a change to it compiles no kernel again.
    from awsim_py.scene.models.catalogue import Models

_UNIT = 2**15 - 1
"""A normal's length in a table of surfaces, and what is added to each of its parts there."""


class Showroom:
    """The models that rays meet, side by side, in the order of their own tree."""

    def __init__(self, models: "Models") -> None:
        mesh = models.side_by_side(SPACING)
        self.tree, order = build_tree(mesh.triangles)
        self.mesh = mesh[order]


class Scene(NamedTuple):
    """The tuned tracer's trees, each with its table of surfaces."""

    static: WideTree
    static_surfaces: Ints
    moving: WideTree
    moving_surfaces: Ints


class CastingRoom(NamedTuple):
    tracing: TracingRoom
    moved: Moved
    traced: Traced


class RayCaster:
    def __init__(self, world: Mesh, static: Tracer, showroom: Mesh, moving: Tracer) -> None:
        """Each tracer is one of the mesh before it."""
        self._static, self._moving = static, moving
        self._static_surfaces, self._moving_surfaces = _surfaces(world), _surfaces(showroom)
        self.scene = None
        """For `cast_flock`, if the tracers are the tuned one."""
        if isinstance(static, PacketTracer) and isinstance(moving, PacketTracer):
            self.scene = Scene(
                static.tree, self._static_surfaces, moving.tree, self._moving_surfaces
            )

    def cast(self, rays: Floats, figures: Figures | None = None) -> Hits:
        distances, triangles = self._static.trace(rays)
        hits = empty_hits(*distances.shape)._replace(distances=distances)
        _describe(rays, triangles, self._static_surfaces, hits)
        if figures is not None and len(figures.actors):
            moved = moved_rays(rays, distances, place(figures))
            if len(moved.rays):
                traced = self._moving.trace(moved.rays, moved.starts)
                _overlay(moved, traced, self._moving_surfaces, figures.actors, hits)
        return hits


def casting_room(placed: Placed) -> CastingRoom:
    """Enough for a flock whose every packet meets every figure."""
    most = FLOCK * max(len(placed.actors), 1)
    traced = Traced(aligned(most, LANES), aligned(most, LANES).view(np.int32))
    return CastingRoom(tracing_room(), room_to_move(most), traced)


@slicing_subroutine
def cast_flock(scene: Scene, rays: Floats, placed: Placed, room: CastingRoom, hits: Hits) -> None:
    """`RayCaster.cast` for kernels, and for at most FLOCK packets."""
    (tracing, spare, traced), count = room, 0
    job = scene.static, rays, spare.starts[:0], Traced(hits.distances, traced.triangles)
    while True:  # With two calls, the tracer would be compiled twice.
        trace(job[0], job[1], job[2], job[3], tracing)
        if count:
            break
        _describe(rays, traced.triangles, scene.static_surfaces, hits)
        count = move(rays, hits.distances, placed, spare)
        if not count:
            break
        job = scene.moving, spare.rays[:count], spare.starts, traced
    moved = Moved(spare.rays, spare.starts, spare.pairs[:count])
    _overlay(moved, traced, scene.moving_surfaces, placed.actors, hits)


def _surfaces(mesh: Mesh) -> Ints:
    """(triangles + 1, 2) int32. Their four halves are the normal, then `Hits.surfaces`' code."""
    table = np.zeros((len(mesh) + 1, 4), np.uint16)
    table[:-1, :3] = mesh.normals * _UNIT + (_UNIT + 0.5)
    table[:-1, 3] = mesh.faces["material"] + 256.0 * mesh.faces["label"]
    return table.view(np.int32)


@inlined
def _look_up(surfaces: Ints, triangles: Vector) -> tuple[Triple, Vector]:
    one, other = gather(surfaces, triangles * 2), gather(surfaces, triangles * 2 + 1)
    return (_part(one & 0xFFFF), _part(one >> 16), _part(other & 0xFFFF)), other >> 16


@inlined
def _part(half: Vector) -> Vector:
    return to_floats(half - _UNIT) * (1 / _UNIT)


@lean_kernel
def _describe(rays: Floats, triangles: Ints, surfaces: Ints, hits: Hits) -> None:
    for packet in range(len(rays)):
        at = packet * LANES
        normal, code = _look_up(surfaces, load(triangles, at))
        store(hits.cosines, at, magnitude(dot(normal, triple_of(rays, packet, DIRECTION))))
        store(hits.surfaces, at, code)
        store(hits.instances, at, splat(0))


@lean_kernel
def _overlay(moved: Moved, traced: Traced, surfaces: Ints, actors: Records, hits: Hits) -> None:
    """Put each hit on one of the figures' ACTOR rows in place of a further one."""
    for number, pair in enumerate(moved.pairs):
        actor, at = actors[pair["figure"]], pair["packet"] * LANES
        distance = load(traced.distances, number * LANES)
        wins = distance < load(hits.distances, at)
        if bits(wins):
            normal, code = _look_up(surfaces, load(traced.triangles, number * LANES))
            size = actor["size"]
            stretched = normal[0] / size[0], normal[1] / size[1], normal[2] / size[2]
            facing = magnitude(dot(normal, triple_of(moved.rays, number, DIRECTION)))
            _replace(hits.distances, at, wins, distance)
            _replace(hits.cosines, at, wins, facing / sqrt(dot(stretched, stretched)))
            _replace(hits.surfaces, at, wins, code)
            _replace(hits.instances, at, wins, splat(actor["id"]))


@inlined
def _replace(array: Floats, at: int, mask: Vector, values: Vector) -> None:
    store(array, at, where(mask, values, load(array, at)))
