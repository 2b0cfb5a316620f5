"""Ray casting with Open3D: one scene for the static world, and a small one per actor model."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from awsim_py.arrays import Floats, Ints, Records, kernel
from awsim_py.errors import SetupError
from awsim_py.geometry import rotations_from_rpy
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.models import model
from awsim_py.snapshot import ActorKind

NO_ACTOR = 0
"""Actor ids start at 1."""


@dataclass(frozen=True)
class Hits:
    """One row per ray. Where `distances` is inf, the other values mean nothing."""

    distances: Floats
    """(n,) m."""
    cosines: Floats
    """(n,) of the angle between the ray and the surface's normal."""
    materials: Ints
    actor_ids: Ints


@functools.cache
def _open3d() -> Any:
    """Imported late: it takes seconds, and most sensor processes never cast a ray."""
    try:
        import open3d  # noqa: PLC0415
    except (ImportError, OSError) as error:
        raise SetupError(
            f"Open3D does not load: {error}. Install its system libraries: "
            "sudo apt-get install libusb-1.0-0 libegl1 libgl1 libx11-6"
        ) from None
    return open3d


class MeshScene:
    """An Open3D raycasting scene of one mesh."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh
        self._tensor = _open3d().core.Tensor.from_numpy
        # One thread, so that ties between overlapping triangles fall the same way every run.
        self._scene = _open3d().t.geometry.RaycastingScene(nthreads=1)
        vertices = np.ascontiguousarray(mesh.triangles.reshape(-1, 3), np.float32)
        corners = np.arange(len(vertices), dtype=np.uint32).reshape(-1, 3)
        self._scene.add_triangles(self._tensor(vertices), self._tensor(corners))
        self.cast(np.ones((1, 6), np.float32))  # builds the scene now, not in the first scan

    def cast(self, rays: Floats) -> tuple[Floats, Ints]:
        """(n, 6) float32 origins and directions, to distances and triangles (0 on a miss)."""
        result = self._scene.cast_rays(self._tensor(rays), nthreads=1)
        distances = result["t_hit"].numpy()
        return distances, np.where(np.isfinite(distances), result["primitive_ids"].numpy(), 0)

    def distances(self, rays: Floats) -> Floats:
        """As `cast`, for a caller that needs no more."""
        return np.asarray(self._scene.cast_rays(self._tensor(rays), nthreads=1)["t_hit"].numpy())

    @functools.cached_property
    def normals(self) -> Floats:
        """(triangles, 3), not of unit length."""
        first, second, third = self.mesh.triangles.transpose(1, 0, 2)
        return np.cross(second - first, third - first)


class RayCaster:
    """Open3D has no instances, so rays that reach an actor's box are moved into its model."""

    def __init__(self, mesh: Mesh, origin: Floats) -> None:
        self._origin = origin
        self.static = MeshScene(mesh)
        self._models = {kind: MeshScene(model(kind)) for kind in ActorKind}

    def cast(self, start: Floats, directions: Floats, actors: Records, reach: float) -> Hits:
        """Rays from a (3,) map point along (n, 3) unit vectors, among the ACTOR rows."""
        rays = np.empty((len(directions), 6), np.float32)
        rays[:, :3], rays[:, 3:] = start - self._origin, directions
        distances, triangles = self.static.cast(rays)
        normals = self.static.normals[triangles]
        materials = self.static.mesh.materials[triangles]
        actor_ids = np.full(len(rays), NO_ACTOR)

        away = np.linalg.norm(actors["position"] - start, axis=1)
        actors = actors[away < reach + actors["size"][:, 0]]
        # Rows of `to_model` take a map vector into the unit box, which keeps distances along rays.
        to_model = rotations_from_rpy(actors["rpy"]).transpose(0, 2, 1) / actors["size"][:, :, None]
        starts = np.einsum("aij,aj->ai", to_model, start - actors["position"])
        owners, rows = _rays_near(
            actors["position"] - start, actors["size"].copy(), rays, distances
        )
        for kind in np.unique(actors["kind"][owners]):
            owner, row = (column[actors["kind"][owners] == kind] for column in (owners, rows))
            turned = np.einsum("rij,rj->ri", to_model[owner], directions[row])
            scene = self._models[kind]
            found, faces = scene.cast(np.hstack([starts[owner], turned], dtype=np.float32))
            np.minimum.at(distances, row, found)
            won = np.isfinite(found) & (found == distances[row])
            owner, row, faces = owner[won], row[won], faces[won]
            normals[row] = np.einsum("rij,ri->rj", to_model[owner], scene.normals[faces])
            materials[row], actor_ids[row] = scene.mesh.materials[faces], actors["id"][owner]

        lengths = np.maximum(np.linalg.norm(normals, axis=1), 1e-12)
        cosines = np.abs(np.einsum("ri,ri->r", normals, rays[:, 3:])) / lengths
        return Hits(np.where(distances <= reach, distances, np.inf), cosines, materials, actor_ids)


@kernel
def _rays_near(offsets: Floats, sizes: Floats, rays: Floats, limits: Floats) -> tuple[Ints, Ints]:
    """Pairs of an actor and a ray that enters its bounding sphere before hitting anything else."""
    owners, rows = [], []
    for actor in range(len(offsets)):
        x, y, z = offsets[actor, 0], offsets[actor, 1], offsets[actor, 2] + sizes[actor, 2] / 2
        radius = 0.5 * np.sqrt((sizes[actor] ** 2).sum()) + 0.2 * sizes[actor, 2]
        distance = np.sqrt(x * x + y * y + z * z)
        least = np.sqrt(distance**2 - radius**2) if distance > radius else -np.inf
        for row in range(len(rays)):
            along = x * rays[row, 3] + y * rays[row, 4] + z * rays[row, 5]
            if along >= least and limits[row] > distance - radius:
                owners.append(actor)
                rows.append(row)
    return np.array(owners), np.array(rows)
