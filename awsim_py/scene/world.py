"""The world that sensors see. Each part is made on first use, as not every process needs it."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind
from awsim_py.core.arrays import Floats, Records
from awsim_py.core.errors import InputError
from awsim_py.core.geometry import rotations_from_rpy
from awsim_py.core.labels import NO_INSTANCE, Label
from awsim_py.core.ray_hits import RayHits
from awsim_py.jit.simd import LANES
from awsim_py.maps.network import RoadNetwork
from awsim_py.maps.surface import RoadSurface
from awsim_py.scene.figures import Figures
from awsim_py.scene.imported.mesh_files import MeshReader
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.models.catalogue import Models
from awsim_py.scene.rays.caster import RayCaster, Showroom
from awsim_py.scene.rays.open3d_tracer import Open3dTracer
from awsim_py.scene.rays.packet_tracer import PacketTracer
from awsim_py.scene.rays.packets import bundle
from awsim_py.scene.scenery import Scenery, load_scenery, terrain_scenery
from awsim_py.scene.settings import MeshFile, WorldSettings
from awsim_py.scene.terrain import Terrain

if TYPE_CHECKING:
    from awsim_py.scene.render.stage import Stage

_REACH_M = 1e6


class World:
    """Meshes are float32 about `network.origin`."""

    def __init__(
        self,
        network: RoadNetwork,
        settings: WorldSettings,
        props: Sequence[MeshFile] = (),
        terrain: Terrain | None = None,
    ) -> None:
        """`props` are the meshes of loose bodies. A `terrain` goes with an empty network."""
        self.network, self.settings, self.terrain = network, settings, terrain
        self.surface, self.fence_m = RoadSurface(network), terrain.half_m if terrain else None
        self._reader = reader = MeshReader()
        self._own = Mesh.joined(
            reader.placed(mesh, self.standing_height) for mesh in settings.meshes.values()
        )
        self._own_models, self._props, self.props = {}, [], {}
        """For each of `props`, its ACTOR `model` and its own size."""
        for name, file in settings.models.items():
            kind = ActorKind[name.upper()]
            self._own_models[kind], _ = reader.model(file, ACTOR_CLASSES[kind].label)
        for number, file in enumerate(props):
            mesh, size = reader.model(file, Label.OBSTACLE)
            self._props.append(mesh)
            self.props[file] = number, size
        self._others: dict[int, World] = {}
        self._masked_casters: dict[frozenset[Label], RayCaster] = {}

    def with_seed(self, seed: int) -> "World":
        """The same terrain settings with another seed. The latest few are kept, and shared."""
        if seed == self.settings.seed or not self.terrain:
            return self
        if (other := self._others.get(seed)) is None:
            settings = self.settings.model_copy(update={"seed": seed})
            terrain = Terrain(self.terrain.settings, seed)
            other = self._others[seed] = World(self.network, settings, list(self.props), terrain)
            other._others = self._others
            for old in list(self._others)[:-2]:
                self._others.pop(old, None)
        return other

    def standing_height(self, plan: Floats) -> float:
        """Of the terrain or the nearest road, at a (2,) map point."""
        return float(
            self.terrain.height(plan)
            if self.terrain
            else self.surface.nearest_height(plan[None])[0]
        )

    def cast_rays(
        self, origins: ArrayLike, directions: ArrayLike, actors: Records | None = None
    ) -> RayHits:
        """What each ray meets first on the Open3D scene: the static world, or one of `actors`.

        Origins and directions are (n, 3) in the map frame, or (3,) for one that all rays share.
        A direction may have any length. `actors` are ACTOR rows, as a snapshot has them.
        """
        starts, units = _checked_rays(origins, directions)
        count, origin, figures = len(starts), self.network.origin, None
        if not count:
            return RayHits(np.zeros(0), np.zeros(0, np.int32), np.zeros(0, np.int32))
        if actors is not None and len(actors):
            positions, rotations = actors["position"] - origin, rotations_from_rpy(actors["rpy"])
            figures = Figures(actors, self.models.numbers(actors), positions[None], rotations[None])
        starts = np.pad(starts - origin, ((0, -count % LANES), (0, 0)), "edge")
        hits = self.ray_caster.cast(bundle(starts, units, _REACH_M), figures)
        distances, instances, surfaces = (
            table.ravel()[:count] for table in (hits.distances, hits.instances, hits.surfaces)
        )
        is_hit = np.isfinite(distances)
        return RayHits(
            distances.astype(float),
            np.where(is_hit, instances, NO_INSTANCE),
            np.where(is_hit, surfaces >> 8, Label.SKY.value),
        )

    @cached_property
    def scenery(self) -> Scenery:
        if self.terrain:
            return terrain_scenery(self.terrain, self._own)
        return load_scenery(self.network, self.surface, self.settings, self._own)

    @cached_property
    def models(self) -> Models:
        return Models(self._own_models, self._props)

    @cached_property
    def static_scene(self) -> Open3dTracer:
        return Open3dTracer(self.scenery.mesh.triangles)

    @cached_property
    def ray_caster(self) -> RayCaster:
        moving = self._showroom.mesh
        return RayCaster(
            self.scenery.mesh, self.static_scene, moving, Open3dTracer(moving.triangles)
        )

    def ray_caster_of(self, labels: frozenset[Label]) -> RayCaster:
        """One that sees through every other class."""
        if labels not in self._masked_casters:
            meshes = [
                mesh[np.isin(mesh.faces["label"], list(labels))]
                for mesh in (self.scenery.mesh, self._showroom.mesh)
            ]
            static, moving = ((mesh, Open3dTracer(mesh.triangles)) for mesh in meshes)
            self._masked_casters[labels] = RayCaster(*static, *moving)
        return self._masked_casters[labels]

    @cached_property
    def packet_caster(self) -> RayCaster:
        """It gives what `ray_caster` does, and is far quicker for dense patterns."""
        static, moving = (
            (scene.mesh, PacketTracer(scene.mesh.triangles, scene.tree))
            for scene in (self.scenery, self._showroom)
        )
        return RayCaster(*static, *moving)

    @cached_property
    def stage(self) -> "Stage":
        """What all cameras share. A process without one never loads the renderer."""
        from awsim_py.scene.render.atlas_building import load_atlas  # noqa: PLC0415
        from awsim_py.scene.render.stage import Stage  # noqa: PLC0415

        atlas = load_atlas(self.settings.seed, self._reader.images)
        return Stage(self.scenery, self.models, atlas, self.network)

    @cached_property
    def _showroom(self) -> Showroom:
        return Showroom(self.models)


def _checked_rays(origins: ArrayLike, directions: ArrayLike) -> tuple[Floats, Floats]:
    """(n, 3) origins and unit directions."""
    try:
        starts, headings = (np.array(part, float, ndmin=2) for part in (origins, directions))
        if not starts.shape[1:] == headings.shape[1:] == (3,):
            raise ValueError
        starts, headings = np.broadcast_arrays(starts, headings)
    except (TypeError, ValueError):
        raise InputError(
            "rays: origins and directions should be (n, 3) numbers, as many of one as of the other."
        ) from None
    lengths = np.linalg.norm(headings, axis=1)
    is_good = (np.abs(starts) < 1e9).all(axis=1) & (lengths > 0) & (lengths < np.inf)
    if not is_good.all():
        raise InputError(
            f"rays: number {is_good.argmin()} needs an origin within 1e9 m, and a finite "
            "direction that is not zero."
        )
    return starts, headings / lengths[:, None]
