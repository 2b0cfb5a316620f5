"""The actors' meshes. Each fills a unit box: x and y within ±0.5, z from 0 to 1."""

from collections.abc import Mapping, Sequence

import numpy as np

from awsim_py.core.actors import WALKS, ActorKind
from awsim_py.core.arrays import Floats, Ints, Records, joined_records
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.models.building import EGO, PIECE, load_models
from awsim_py.scene.models.lofting import Level
from awsim_py.scene.models.looks import CHILD_M, LOOKS, dealt

_LEAST_PX = (20.0, 64.0)
"""The heights in a picture from which an actor has the middle level, and the near one."""
_LEAST_PERSON_PX = 28.0
"""A person has the near level sooner, since few sides make thin limbs thinner still."""
_RAYS_DETAIL = 400.0
"""It stands for a LiDAR's rays per radian, so a car has the middle level within 30 m."""
_LIKE_A_CAR = (ActorKind.SUV, ActorKind.ESTATE, ActorKind.COUPE, ActorKind.KEI)
_FINEST_FOR_RAYS = np.where(WALKS, Level.FAR, Level.MIDDLE)
"""(kinds,). People have so many poses that finer ones would double the showroom."""


class Models:
    """A *model* is one pose of one variant of a kind, at one level of detail. It has *pieces*."""

    def __init__(self, replacements: Mapping[ActorKind, Mesh], props: Sequence[Mesh] = ()) -> None:
        """Unit meshes: `replacements` to use in place of ours, and `props` for the kind MESH."""
        ours, own = load_models(), [*replacements.values(), *props]
        self.mesh, variants = Mesh(ours["triangles"], ours["faces"]), ours["variants"]
        added = np.zeros(len(own), PIECE)
        added["count"], added["size"] = list(map(len, own)), 1
        added["first"] = len(self.mesh) + added["count"].cumsum() - added["count"]
        if own:
            self.mesh = Mesh.joined([self.mesh, *own]).about(np.zeros(3))
        self.pieces = joined_records([ours["pieces"], added], PIECE)
        self.first_piece = np.cumsum([0, *ours["piece_counts"], *[1] * len(own)])
        """(models + 1,)."""
        first_own = len(ours["piece_counts"])
        self._first_prop = first_own + len(replacements)
        self._replaced = np.full(len(ActorKind), -1)
        """(kinds,) the user's model, if there is one."""
        for number, kind in enumerate(replacements, first_own):
            self._replaced[kind] = number
        for kind in set(_LIKE_A_CAR) - set(replacements):
            self._replaced[kind] = self._replaced[ActorKind.CAR]

        ego = len(Level) * int(variants["first"][variants["kind"] == EGO][0])
        self.ego, self.ego_in_pictures = ego + Level.MIDDLE, ego + Level.NEAR
        self._variants = variants
        self._chosen = np.array([_choices(variants, kind) for kind in ActorKind])
        """(kinds, 2 for adults and children, LOOKS) rows of `_variants`."""

    def numbers(
        self, actors: Records, distances: Floats | float = 0.0, detail: float | None = None
    ) -> Ints:
        """(n,) the model that shows each ACTOR row now, from some metres away.

        `detail` is in pixels per radian. Without it, they are among those that rays meet.
        """
        kinds, heights = actors["kind"], actors["size"][:, 2]
        is_child = (heights < CHILD_M).astype(int)
        variants = self._variants[self._chosen[kinds, is_child, actors["id"] % LOOKS]]
        cycles = actors["travelled"] / (variants["cycle"] * np.maximum(heights, 0.01))
        frames = (cycles * variants["frames"]).astype(int) % np.maximum(variants["frames"], 1)
        is_moving = (np.abs(actors["speed"]) > 0.05) & (variants["frames"] > 0)
        pixels = heights * (_RAYS_DETAIL if detail is None else detail) / np.maximum(distances, 0.1)
        levels = np.searchsorted(_LEAST_PX, pixels)
        if detail is None:
            levels = np.minimum(levels, _FINEST_FOR_RAYS[kinds])
        else:
            levels[WALKS[kinds] & (pixels >= _LEAST_PERSON_PX)] = Level.NEAR
        poses = variants["first"] + is_moving * (1 + frames)
        return self._or_the_users(poses * len(Level) + levels, actors)

    def _or_the_users(self, numbers: Ints, actors: Records) -> Ints:
        kinds = actors["kind"]
        numbers = np.where(self._replaced[kinds] < 0, numbers, self._replaced[kinds])
        return np.where(kinds == ActorKind.MESH, self._first_prop + actors["model"], numbers)

    def mesh_of(self, model: int) -> Mesh:
        return self.mesh[self._rows_of(model)]

    def side_by_side(self, spacing: float) -> Mesh:
        """Each model that rays meet, moved along x by its number times `spacing`."""
        numbers = [self.ego]
        for kind, _, first, frames, _ in self._variants.tolist():
            if kind != EGO and self._replaced[kind] < 0:
                poses, levels = range(first, first + frames + 1), range(_FINEST_FOR_RAYS[kind] + 1)
                numbers += [pose * len(Level) + level for pose in poses for level in levels]
        numbers += sorted(set(self._replaced.tolist()) - {-1})
        numbers += range(self._first_prop, len(self.first_piece) - 1)
        rows = list(map(self._rows_of, numbers))
        mesh = self.mesh[np.concatenate(rows)]
        mesh.triangles[:, :, 0] += spacing * np.repeat(numbers, list(map(len, rows)))[:, None]
        return mesh

    def _rows_of(self, model: int) -> Ints:
        pieces = self.pieces[self.first_piece[model] : self.first_piece[model + 1]]
        spans = pieces[["first", "count"]].tolist()
        return np.concatenate([np.arange(first, first + count) for first, count in spans])


def _choices(variants: Records, kind: ActorKind) -> list[Ints]:
    """The variant for each look, of an adult and of a child."""
    own = variants["kind"] == kind
    adults, children = (np.flatnonzero(own & (variants["is_child"] == age)) for age in (0, 1))
    groups = adults, children if len(children) else adults
    return [rows[dealt([1] * len(rows), 64)] for rows in groups]
