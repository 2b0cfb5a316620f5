"""What rays hit: the static world, or an actor in front of it."""

from typing import TYPE_CHECKING

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.jit.decorators import inlined, lean_kernel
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
    to_ints,
    where,
)
from awsim_py.jit.vectors import Triple, dot
from awsim_py.scene.figures import Figures
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.rays.moving import HEAD_START, SPACING, Moved, move_rays
from awsim_py.scene.rays.packets import DIRECTION, Hits, Traced, Tracer, row_of, triple_of
from awsim_py.scene.rays.tree import build_tree

if TYPE_CHECKING:  # So that a change to it compiles no kernel again.
    from awsim_py.scene.models.catalogue import Models

_CODE, _SURFACE_COLUMNS = 3, 4
"""Columns of a table of surfaces, after the normal."""


class Showroom:
    """The models that rays meet, side by side, in the order of their own tree."""

    def __init__(self, models: "Models") -> None:
        mesh = models.side_by_side(SPACING)
        self.tree, order = build_tree(mesh.triangles)
        self.mesh = mesh[order]


class RayCaster:
    def __init__(self, world: Mesh, static: Tracer, showroom: Mesh, moving: Tracer) -> None:
        """Each tracer is one of the mesh before it."""
        self._static, self._moving = static, moving
        self._static_surfaces, self._moving_surfaces = _surfaces(world), _surfaces(showroom)

    def cast(self, rays: Floats, figures: Figures | None = None) -> Hits:
        distances, triangles = self._static.trace(rays)
        hits = Hits(distances, *(np.empty(distances.shape, kind) for kind in ("f4", "i4", "i4")))
        _describe(rays, triangles, self._static_surfaces, hits)
        if figures is not None and len(figures.actors):
            moved = move_rays(rays, distances, figures)
            if len(moved.rays):
                traced = self._moving.trace(moved.rays)
                _overlay(moved, traced, self._moving_surfaces, figures.actors, hits)
        return hits


def _surfaces(mesh: Mesh) -> Floats:
    """(triangles + 1, 4) float32: the normal, and the code that `Hits.surfaces` has."""
    table = np.zeros((len(mesh) + 1, _SURFACE_COLUMNS), np.float32)
    table[:-1, :_CODE] = mesh.normals
    table[:-1, _CODE] = mesh.faces["material"] + 256.0 * mesh.faces["label"]
    return table


@inlined
def _look_up(surfaces: Floats, triangles: Vector) -> tuple[Triple, Vector]:
    at = triangles * _SURFACE_COLUMNS
    normal = gather(surfaces, at), gather(surfaces, at + 1), gather(surfaces, at + 2)
    return normal, to_ints(gather(surfaces, at + _CODE))


@lean_kernel
def _describe(rays: Floats, triangles: Ints, surfaces: Floats, hits: Hits) -> None:
    for packet in range(len(rays)):
        at = packet * LANES
        normal, code = _look_up(surfaces, load(triangles, at))
        store(hits.cosines, at, magnitude(dot(normal, triple_of(rays, packet, DIRECTION))))
        store(hits.surfaces, at, code)
        store(hits.instances, at, splat(0))


@lean_kernel
def _overlay(moved: Moved, traced: Traced, surfaces: Floats, actors: Records, hits: Hits) -> None:
    """Put each hit on one of the figures' ACTOR rows in place of a further one."""
    for number, pair in enumerate(moved.pairs):
        actor, at = actors[pair["figure"]], pair["packet"] * LANES
        distance = load(traced.distances, number * LANES) + row_of(moved.rays, number, HEAD_START)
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
