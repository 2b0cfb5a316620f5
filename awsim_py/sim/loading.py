"""The world that settings name."""

from awsim_py.maps.reader import load_map, roadless_network
from awsim_py.scene.terrain import Terrain
from awsim_py.scene.world import World
from awsim_py.settings.root import Settings


def load_world(settings: Settings) -> World:
    if settings.is_terrain:
        terrain = Terrain(settings.terrain, settings.world.seed)
        return World(
            roadless_network("the terrain"), settings.world, settings.physics.meshes, terrain
        )
    network = load_map(settings.map, settings.traffic.driving_side)
    return World(network, settings.world.beside(settings.map), settings.physics.meshes)
