"""`map export`: the folder that Autoware needs for the simulated world."""

import logging
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock

from awsim_py.core.arrays import Floats
from awsim_py.core.cache import digest_of, is_sealed, seal, source_digest, writable_cache
from awsim_py.datasets.folders import ATTRIBUTION_FILE, staged, write_file
from awsim_py.maps.lanelet2.export import autoware_osm, projector_yaml
from awsim_py.maps.reader import MAP_FILE, PROJECTOR_FILE, load_placed
from awsim_py.scene.mapping import TILE_M, survey
from awsim_py.scene.rays.open3d_tracer import open3d
from awsim_py.scene.settings import POINT_CLOUD_FILE
from awsim_py.scene.world import World
from awsim_py.settings.root import Settings

_KEPT_IN_CACHE = 12
_READ_BY_AUTOWARE = ("*.osm", "*.yaml", "*/*.yaml", "*/*.pcd")
_METADATA, _CORE_METADATA = "pointcloud_map_metadata.yaml", "pointcloud_map/metadata.yaml"
"""Where the full Autoware and Core look for the list of tiles."""

logger = logging.getLogger(__name__)


def export_map(settings: Settings, world: World, folder: Path, tiled: bool) -> None:
    with staged(folder) as scratch:
        _write(settings, world, scratch, tiled)


def folder_for_autoware(settings: Settings, world: World) -> Path:
    """An export in the cache, made if need be; or the user's own folder, if that is the world."""
    cloud = world.settings.pointcloud
    if cloud and cloud.name == POINT_CLOUD_FILE and (cloud.parent / MAP_FILE).is_file():
        return _readable_by_core(cloud.parent) if settings.stack == "core" else cloud.parent
    sources = map(source_digest, (survey.__module__, autoware_osm.__module__))
    digest = digest_of(world.scenery.digest, Path(__file__), *sources)
    folder = writable_cache() / "maps" / digest[:16]
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        if not is_sealed(folder, _READ_BY_AUTOWARE):
            shutil.rmtree(folder, ignore_errors=True)
            export_map(settings, world, folder, tiled=True)
            seal(folder, _READ_BY_AUTOWARE)
        folder.touch()
        exports = sorted(folder.parent.glob("[0-9a-f]*"), key=lambda path: -path.stat().st_mtime)
        for old in exports[_KEPT_IN_CACHE:]:
            shutil.rmtree(old, ignore_errors=True)
    return folder


def _readable_by_core(own: Path) -> Path:
    """The user's folder is never written to, so links to it stand in if it lacks Core's file."""
    if not (own / _METADATA).exists() or (own / _CORE_METADATA).exists():
        return own
    folder = writable_cache() / "linked_maps" / digest_of(str(own))[:16]
    links = {entry.name: entry for entry in own.iterdir() if entry.name != "pointcloud_map"}
    for name, target in (links | {_CORE_METADATA: own / _METADATA}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            (folder / name).symlink_to(target)
    return folder


def _write(settings: Settings, world: World, folder: Path, tiled: bool) -> None:
    network, credit = world.network, world.network.attribution
    (folder / PROJECTOR_FILE).write_text(projector_yaml(network.projector))
    if credit:
        write_file(folder / ATTRIBUTION_FILE, credit + "\n")
    if not world.terrain:
        xml, left_out = autoware_osm(
            load_placed(settings.map, settings.traffic.driving_side),
            network.lanes,
            attribution=credit,
            driving_side=network.driving_side,
        )
        (folder / MAP_FILE).write_bytes(xml)
        if left_out:
            logger.warning(
                "%d relations that Autoware's loader would refuse were left out, first %s.",
                len(left_out),
                ", ".join(map(str, left_out[:5])),
            )
    logger.info("Scanning the world for a point cloud map.")
    tiles = survey(world)
    if tiled:
        (folder / POINT_CLOUD_FILE).mkdir()
        lines = [f"x_resolution: {TILE_M}", f"y_resolution: {TILE_M}"]
        for (x, y), points in tiles.items():
            _write_cloud(folder / POINT_CLOUD_FILE / f"tile_{x}_{y}.pcd", [points], credit)
            lines.append(f"tile_{x}_{y}.pcd: [{x}, {y}]")
        for file in (folder / _METADATA, folder / _CORE_METADATA):
            file.parent.mkdir(exist_ok=True)
            file.write_text("\n".join([*lines, ""]))
    else:
        _write_cloud(folder / POINT_CLOUD_FILE, list(tiles.values()), credit)
    _write_mesh(folder / "world.ply", world)


def _write_cloud(path: Path, parts: list[Floats], credit: str) -> None:
    """Part by part: Open3D would hold a town's cloud in memory three times over."""
    count = sum(map(len, parts))
    header = (
        "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\n"
        f"WIDTH {count}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {count}\nDATA binary\n"
    )
    comment = f"# {credit}\n" if credit else ""
    with path.open("wb") as file:
        file.writelines([(comment + header).encode(), *(part.data for part in parts)])


def _write_mesh(path: Path, world: World) -> None:
    """With double coordinates, as float32 steps are 8 mm at the far side of an MGRS square."""
    library, mesh = open3d(), world.scenery.mesh
    vertices = library.utility.Vector3dVector(mesh.triangles.reshape(-1, 3) + world.network.origin)
    corners = library.utility.Vector3iVector(
        np.arange(3 * len(mesh), dtype=np.int32).reshape(-1, 3)
    )
    out = library.geometry.TriangleMesh(vertices, corners)
    out.vertex_colors = library.utility.Vector3dVector(mesh.faces["colour"].repeat(3, axis=0) / 255)
    if not library.io.write_triangle_mesh(str(path), out):
        raise OSError(f"{path} could not be written. Check the disk's free space.")
