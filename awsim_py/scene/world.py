"""The world that sensors see. Each part is made on first use, as not every process needs it."""

from functools import cached_property

import numpy as np

from awsim_py.maps.network import RoadNetwork
from awsim_py.maps.surface import RoadSurface
from awsim_py.scene.labels import Label
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.mesh_files import MeshReader
from awsim_py.scene.models import Models
from awsim_py.scene.rays.caster import RayCaster, Showroom
from awsim_py.scene.rays.open3d_tracer import Open3dTracer
from awsim_py.scene.rays.packet_tracer import PacketTracer
from awsim_py.scene.render.stage import Stage
from awsim_py.scene.scenery import Scenery, load_scenery
from awsim_py.scene.settings import WorldSettings
from awsim_py.scene.textures import generate_textures
from awsim_py.scene.vehicles import DESIGNS
from awsim_py.snapshot import ActorKind


class World:
    """Meshes are float32 about `network.origin`."""

    def __init__(self, network: RoadNetwork, settings: WorldSettings) -> None:
        self.network, self.settings = network, settings
        self.surface = RoadSurface(network)
        self._reader = reader = MeshReader()
        self._own = Mesh.joined(
            reader.placed(mesh, self.surface) for mesh in settings.meshes.values()
        )
        self._own_models = {}
        for name, file in settings.models.items():
            kind = ActorKind[name.upper()]
            label = DESIGNS[kind].label if kind in DESIGNS else Label.PEDESTRIAN
            self._own_models[kind] = reader.model(file, label)

    @cached_property
    def scenery(self) -> Scenery:
        return load_scenery(self.network, self.surface, self.settings, self._own)

    @cached_property
    def models(self) -> Models:
        return Models(self._own_models)

    @cached_property
    def static_scene(self) -> Open3dTracer:
        return Open3dTracer(self.scenery.mesh.triangles)

    @cached_property
    def road_scene(self) -> Open3dTracer:
        """The road surface alone, for wheels to stand on."""
        return Open3dTracer((self.surface.triangles - self.network.origin).astype(np.float32))

    @cached_property
    def ray_caster(self) -> RayCaster:
        moving = self._showroom.mesh
        return RayCaster(
            self.scenery.mesh, self.static_scene, moving, Open3dTracer(moving.triangles)
        )

    def ray_caster_of(self, labels: frozenset[Label]) -> RayCaster:
        """One that sees through every other class."""
        static, moving = (
            mesh[np.isin(mesh.faces["label"], list(labels))]
            for mesh in (self.scenery.mesh, self._showroom.mesh)
        )
        return RayCaster(
            static, Open3dTracer(static.triangles), moving, Open3dTracer(moving.triangles)
        )

    @cached_property
    def packet_caster(self) -> RayCaster:
        """It gives what `ray_caster` does, and is far quicker for dense patterns."""
        static, moving = (
            (scene.mesh, PacketTracer(scene.mesh.triangles, scene.tree))
            for scene in (self.scenery, self._showroom)
        )
        return RayCaster(*static, *moving)

    @cached_property
    def stage(self) -> Stage:
        """What all cameras share."""
        images = [*generate_textures(self.settings.seed), *self._reader.images]
        return Stage(self.scenery, self.models, images, self.network)

    @cached_property
    def _showroom(self) -> Showroom:
        return Showroom(self.models)
