"""The static world. Each part is built on first use, so a process pays only for what it needs."""

from functools import cached_property

from pydantic import Field

from awsim_py.maps.network import RoadNetwork
from awsim_py.maps.surface import RoadSurface
from awsim_py.randomness import random_stream
from awsim_py.scene.buildings import buildings
from awsim_py.scene.furniture import Furniture
from awsim_py.scene.ground import Ground
from awsim_py.scene.markings import markings
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.raycast import MeshScene, RayCaster
from awsim_py.scene.roadside import find_kerbs, pavements
from awsim_py.schema import Frozen


class WorldSettings(Frozen):
    seed: int = Field(default=0, ge=0)
    """Chooses the buildings. It is apart from `seed`, so one world serves every traffic seed."""
    buildings: bool = True


class World:
    """Meshes are float32 about `network.origin`."""

    def __init__(self, network: RoadNetwork, settings: WorldSettings) -> None:
        self.network = network
        self.surface = RoadSurface(network)
        self._settings = settings

    @cached_property
    def mesh(self) -> Mesh:
        network, surface = self.network, self.surface
        ground = Ground(surface, network.origin)
        kerbs = find_kerbs(network, surface)
        parts = [
            Mesh.of(surface.triangles, Material.ASPHALT),
            markings(network, surface),
            pavements(network, surface, kerbs, ground),
            ground.mesh(),
            Furniture(network, surface, kerbs, ground).mesh(),
        ]
        if self._settings.buildings:
            rng = random_stream(self._settings.seed, "buildings")
            parts.append(buildings(network, surface, kerbs, ground, rng))
        return Mesh.joined(parts).about(network.origin)

    @cached_property
    def ray_caster(self) -> RayCaster:
        return RayCaster(self.mesh, self.network.origin)

    @cached_property
    def road_scene(self) -> MeshScene:
        """The road surface alone, for wheels to stand on."""
        return MeshScene(
            Mesh.of(self.surface.triangles, Material.ASPHALT).about(self.network.origin)
        )
