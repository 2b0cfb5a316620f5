"""Everything that never moves, built once for each map and settings, and kept on disk."""

import logging
from dataclasses import dataclass

import numpy as np

from awsim_py.core.arrays import Floats, Records
from awsim_py.core.cache import Arrays, cached_arrays, digest_of, source_digest
from awsim_py.maps.network import RoadNetwork
from awsim_py.maps.surface import RoadSurface
from awsim_py.scene import point_cloud
from awsim_py.scene.city.city import city
from awsim_py.scene.city.version1.city import first_city
from awsim_py.scene.mesh import FACE, Mesh
from awsim_py.scene.rays.tree import NODE, build_tree
from awsim_py.scene.settings import WorldSettings
from awsim_py.scene.terrain import Terrain
from awsim_py.scene.textures import with_own_textures

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scenery:
    """Float32, about the network's origin."""

    mesh: Mesh
    tree: Records
    """NODE rows over `mesh`."""
    lamps: Floats
    """(n, 3) street lamps."""
    digest: str
    """Of all that it was built from."""

    @classmethod
    def of(cls, arrays: Arrays, digest: str) -> "Scenery":
        return cls(
            Mesh(arrays["triangles"], arrays["faces"]), arrays["tree"], arrays["lamps"], digest
        )


def terrain_scenery(terrain: Terrain, own: Mesh) -> Scenery:
    """It is quick to build, so it is not cached."""
    mesh = Mesh.joined([terrain.mesh(), own])
    return Scenery.of(
        _arranged(mesh, np.empty((0, 3)), np.zeros(3)), digest_of(mesh.triangles.tobytes())
    )


def load_scenery(
    network: RoadNetwork, surface: RoadSurface, settings: WorldSettings, own: Mesh
) -> Scenery:
    """`own` is the user's meshes, in the map frame."""
    digest = digest_of(
        network.digest,
        settings.model_dump_json(exclude={"pointcloud", "meshes", "models"}),
        own.triangles.tobytes(),
        own.faces.tobytes(),
        *(point_cloud.cloud_files(settings.pointcloud) if settings.pointcloud else ()),
        source_digest(__name__),
    )
    arrays = cached_arrays(
        "worlds", digest, lambda: _build(network, surface, settings, own), faces=FACE, tree=NODE
    )
    return Scenery.of(arrays, digest)


def _build(
    network: RoadNetwork, surface: RoadSurface, settings: WorldSettings, own: Mesh
) -> Arrays:
    logger.info("Building the world. Later runs load it from the cache.")
    build = first_city if settings.version == 1 else city
    parts, lamps = build(network, surface, settings)
    return _arranged(Mesh.joined([own, *parts]), lamps, network.origin)


def _arranged(mesh: Mesh, lamps: Floats, origin: Floats) -> Arrays:
    mesh = mesh.about(origin)
    mesh = with_own_textures(mesh[np.flatnonzero(mesh.normals.any(axis=1))])
    tree, order = build_tree(mesh.triangles)
    mesh, lamps = mesh[order], (lamps - origin).astype(np.float32)
    return {"triangles": mesh.triangles, "faces": mesh.faces, "tree": tree, "lamps": lamps}
