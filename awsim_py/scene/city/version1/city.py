"""The static world of release 0.1.0."""

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.maps.network import RoadNetwork
from awsim_py.maps.surface import RoadSurface
from awsim_py.scene import point_cloud
from awsim_py.scene.city.bridges import bridges
from awsim_py.scene.city.ground import Ground
from awsim_py.scene.city.land import Land
from awsim_py.scene.city.mounting import Mounting
from awsim_py.scene.city.roadside import find_kerbs, pavements
from awsim_py.scene.city.version1.buildings import buildings
from awsim_py.scene.city.version1.furniture import furniture
from awsim_py.scene.city.version1.greenery import greenery
from awsim_py.scene.city.version1.markings import markings
from awsim_py.scene.city.version1.signs import Signs
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.settings import WorldSettings


def first_city(
    network: RoadNetwork, surface: RoadSurface, settings: WorldSettings
) -> tuple[list[Mesh], Floats]:
    """Its parts, and the (n, 3) positions of its lamps."""
    ground, parts, lamps = Ground(surface, network.origin), [], np.empty((0, 3))
    if settings.roads:
        parts += [
            Mesh.of(surface.triangles, Material.ASPHALT, Label.ROAD),
            markings(network, surface),
        ]
    if settings.pointcloud:
        points = point_cloud.read_beside_roads(settings.pointcloud, surface)
        ground.sink_under(point_cloud.lowest_points(points))
        parts += [point_cloud.cloud_surfaces(points, surface), ground.mesh()]
    elif settings.source == "generated":
        kerbs = find_kerbs(network.roadway, surface)
        land = Land(network, surface, ground, kerbs, settings.seed)
        parts += [ground.mesh(), pavements(network, surface, kerbs, ground), bridges(land)]
        if settings.furniture:
            street_furniture, lamps = furniture(land)
            parts.append(street_furniture)
        parts += [buildings(land)] if settings.buildings else []
        parts += [greenery(land)] if settings.trees else []
    mounting = Mounting(network, surface, ground, has_poles=not settings.pointcloud)
    return [*parts, Signs(mounting).mesh()], lamps
