"""The actors' meshes. Each fills a unit box: x and y within ±0.5, z from 0 to 1."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind
from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.models import people, vehicles
from awsim_py.scene.models.props import prop

PIECE = np.dtype(
    [
        ("first", "i4"),  # its triangles
        ("count", "i4"),
        ("hub", "f8", 3),  # of a wheel, in the unit box; zero for a body
        ("steers", "?"),
    ],
    align=True,
)

_GAIT_FRAMES = 16


@dataclass(frozen=True)
class _Model:
    body: Mesh
    wheels: tuple[vehicles.Wheel, ...] = ()


class Models:
    """Model number k is ActorKind k; then come the ego, a pedestrian's strides, and props."""

    def __init__(self, replacements: Mapping[ActorKind, Mesh], props: Sequence[Mesh] = ()) -> None:
        """Unit meshes: `replacements` to use in place of ours, and `props` for the kind MESH."""
        ours = {kind: _vehicle(design) for kind, design in vehicles.DESIGNS.items()}
        ours[ActorKind.PEDESTRIAN] = _walker(0)
        ours |= {
            kind: _Model(prop(row.model)) for kind, row in ACTOR_CLASSES.items() if kind not in ours
        }
        models = [
            _Model(replacements[kind]) if kind in replacements else ours[kind] for kind in ActorKind
        ]
        self.ego = self.ego_in_pictures = len(models)
        self._walks = ActorKind.PEDESTRIAN not in replacements
        models += [_vehicle(vehicles.EGO_DESIGN), *map(_walker, range(_GAIT_FRAMES))]
        self._first_prop = len(models)
        models += map(_Model, props)

        parts = [
            part for model in models for part in ((model.body, (0, 0, 0), False), *model.wheels)
        ]
        self.mesh = Mesh.joined(part[0] for part in parts).about(np.zeros(3))
        counts = [len(part[0]) for part in parts]
        self.pieces = np.zeros(len(parts), PIECE)
        self.pieces["count"], self.pieces["first"] = counts, np.cumsum(counts) - counts
        self.pieces["hub"] = [part[1] for part in parts]
        self.pieces["steers"] = [part[2] for part in parts]
        self.first_piece = np.cumsum([0, *(1 + len(model.wheels) for model in models)])
        """(models + 1,)."""
        self.owners = np.repeat(np.arange(len(models)), np.diff(self.first_piece)).repeat(counts)
        """(triangles,) the model that each belongs to."""

    def mesh_of(self, model: int) -> Mesh:
        return self.mesh[np.flatnonzero(self.owners == model)]

    def side_by_side(self, spacing: float) -> Mesh:
        """Each model that rays meet, moved along x by its number times `spacing`."""
        triangles = self.mesh.triangles.copy()
        triangles[:, :, 0] += spacing * self.owners[:, None]
        return Mesh(triangles, self.mesh.faces)

    def numbers(
        self, actors: Records, distances: Floats | float = 0.0, detail: float | None = None
    ) -> Ints:
        """(n,) the model that shows each ACTOR row now."""
        frames = (actors["travelled"] / people.STRIDE_M * _GAIT_FRAMES).astype(int) % _GAIT_FRAMES
        walking = (actors["kind"] == ActorKind.PEDESTRIAN) & (actors["speed"] > 0.05) & self._walks
        numbers = np.where(walking, self.ego + 1 + frames, actors["kind"])
        return np.where(
            actors["kind"] == ActorKind.MESH, self._first_prop + actors["model"], numbers
        )


def _unit(mesh: Mesh, size: tuple[float, float, float]) -> Mesh:
    return Mesh(mesh.triangles / size, mesh.faces)


def _vehicle(design: vehicles.Design) -> _Model:
    wheels = (
        vehicles.Wheel(_unit(wheel.mesh, design.size), wheel.hub / design.size, wheel.steers)
        for wheel in vehicles.wheels(design)
    )
    return _Model(_unit(vehicles.body(design), design.size), tuple(wheels))


def _walker(frame: int) -> _Model:
    mesh = people.pedestrian(math.sin(math.tau * frame / _GAIT_FRAMES))
    return _Model(_unit(mesh, ACTOR_CLASSES[ActorKind.PEDESTRIAN].size))
