"""The static world along a map's roads."""

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.maps.network import RoadNetwork
from awsim_py.maps.surface import RoadSurface
from awsim_py.scene import point_cloud
from awsim_py.scene.city import horizon
from awsim_py.scene.city.bridges import bridges
from awsim_py.scene.city.carriageway import Carriageway
from awsim_py.scene.city.districts import Districts
from awsim_py.scene.city.furniture import furniture
from awsim_py.scene.city.greenery import Greenery
from awsim_py.scene.city.ground import Ground
from awsim_py.scene.city.land import Land
from awsim_py.scene.city.markings import markings
from awsim_py.scene.city.mounting import Mounting
from awsim_py.scene.city.onward import with_onward_roads
from awsim_py.scene.city.plots import Plots
from awsim_py.scene.city.region import region_of
from awsim_py.scene.city.signals import signals
from awsim_py.scene.city.signs import stop_signs
from awsim_py.scene.city.verges import Verges
from awsim_py.scene.cloud_ground import bare_ground, smooth_ground
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.settings import WorldSettings


def city(
    mapped: RoadNetwork, surface: RoadSurface, settings: WorldSettings
) -> tuple[list[Mesh], Floats]:
    """Its parts, and the (n, 3) positions of its lamps."""
    network, far_ends, region = mapped, np.empty((0, 2)), region_of(mapped, settings.region)
    if settings.source == "generated":
        network, far_ends = with_onward_roads(mapped, surface)
        surface = RoadSurface(network) if len(network.lanes) > len(mapped.lanes) else surface
    ground, lamps = Ground(surface, mapped.origin), np.empty((0, 3))
    mounting = Mounting(mapped, surface, ground, has_poles=not settings.pointcloud)
    mounted = Mesh.joined([signals(mounting, region), stop_signs(mounting, region)])
    parts = [mounted]
    if settings.roads:
        road = Carriageway(network, surface)
        parts += [road.asphalt(settings.seed), markings(network, road, region)]
    if settings.pointcloud:
        points = point_cloud.read_beside_roads(settings.pointcloud, surface)
        floor, standing = smooth_ground(points, surface)
        ground.sink_under(point_cloud.lowest_points(points))
        ground.sink_under(point_cloud.lowest_points(floor.triangles.reshape(-1, 3)))
        beneath = bare_ground(ground.mesh().triangles)  # It shows where the cloud has gaps.
        parts += [floor, beneath, point_cloud.cloud_surfaces(standing, surface)]
    elif settings.source == "generated":
        verges = Verges(network, surface, ground, far_ends)
        land = Land(network, surface, ground, verges.kerbs, settings.seed)
        districts = Districts(land, mapped, region, verges)
        built, lamps = _on_land(districts, verges, mounted, settings)
        parts += [*built, ground.mesh()]
    return parts, lamps


def _on_land(
    districts: Districts, verges: Verges, mounted: Mesh, settings: WorldSettings
) -> tuple[list[Mesh], Floats]:
    """Each part takes the land that those before it have left."""
    land, plots, lamps = districts.land, Plots(districts), np.empty((0, 3))
    posts = np.unique(mounted.triangles[:, 0].round(), axis=0)
    land.take(shapely.buffer(shapely.points(posts[:, :2]), 0.7, quad_segs=1), None)
    land.take(np.array(verges.car_parks, object), None)
    parts = [bridges(land)]
    if settings.buildings:
        parts += [plots.build(), horizon.skyline(districts)]
    if settings.furniture:
        street_furniture, lamps = furniture(districts)
        parts.append(street_furniture)
    if settings.trees:
        parts.append(Greenery(districts, posts).plant())
        parts += [horizon.copses(districts), horizon.hills(districts)]
    return [*parts, verges.mesh(districts.region, plots.forecourts)], lamps
