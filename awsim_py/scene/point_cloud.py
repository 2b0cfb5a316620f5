"""The map's own point cloud as surfaces: flat patches, as large as the points allow."""

from pathlib import Path

import numpy as np
import shapely
from scipy.spatial import cKDTree

from awsim_py.core.arrays import Bools, Floats, Ints, finite_rows
from awsim_py.core.errors import InputError
from awsim_py.core.labels import Label
from awsim_py.maps.surface import RoadSurface
from awsim_py.scene.imported.pcd import read_pcd
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh

REACH_M = 100.0
"""Points further from a road are left out."""
HEADROOM_M = 4.2
"""Points over a road up to this height are the ghosts of traffic."""

_VOXEL_M = 0.1
_CELLS_M = (3.2, 1.6, 0.8, 0.4)
_FLAT_M = 0.03
_TILE_M = 16 * _CELLS_M[0]
_QUAD = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def cloud_files(path: Path) -> list[Path]:
    files = sorted(path.glob("[!.]*.[pP][cC][dD]")) if path.is_dir() else [path] * path.is_file()
    if not files:
        raise InputError(f"{path}: no PCD file is there. Set world.pointcloud to the map's cloud.")
    return files


def read_cloud(path: Path) -> Floats:
    """(n, 3) m."""
    points = read_pcd(path)
    return points[finite_rows(points)]


def read_beside_roads(path: Path, surface: RoadSurface) -> Floats:
    """(n, 3) m, thinned, and without the roads themselves or what stood on them."""
    roads, kept = cKDTree(surface.points[:, :2]), []
    for file in cloud_files(path):
        points = read_cloud(file)
        cells, cell_of = groups(points[:, :2], 10.0)
        points = points[
            np.isfinite(roads.query(points[cells, :2], distance_upper_bound=REACH_M)[0])[cell_of]
        ]
        points = points[groups(points, _VOXEL_M)[0]]
        kept.append(points[~_over_road(points, surface)])
    points = np.concatenate(kept)
    if not len(points):
        raise InputError(
            f"{path}: has no point beside the roads, within {REACH_M:g} m. The cloud and the "
            "Lanelet2 map should be in the same coordinates: check map_projector_info.yaml."
        )
    return points


def cloud_surfaces(points: Floats, surface: RoadSurface) -> Mesh:
    tile_of = groups(points[:, :2], _TILE_M)[1]
    tiles = np.split(points[np.argsort(tile_of, kind="stable")], np.bincount(tile_of).cumsum()[:-1])
    quads = np.concatenate([np.empty((0, 4, 3)), *map(_patches, tiles)])
    samples = np.concatenate([quads, quads.mean(axis=1, keepdims=True)], axis=1)
    quads = quads[~_over_road(samples.reshape(-1, 3), surface, 0.2).reshape(-1, 5).any(axis=1)]
    mesh = Mesh.of(quads, Material.CONCRETE, Label.STRUCTURE)
    middles = mesh.triangles.mean(axis=1)
    is_low = middles[:, 2] < surface.nearest_height(middles[:, :2]) + 0.5
    is_ground = is_low & (np.abs(mesh.normals[:, 2]) > 0.9)
    return Mesh.joined(
        [mesh[~is_ground], Mesh.of(mesh.triangles[is_ground], Material.PAVEMENT, Label.TERRAIN)]
    )


def lowest_points(points: Floats) -> Floats:
    """One for each 2 m square."""
    points = points[np.argsort(points[:, 2], kind="stable")]
    return points[groups(points[:, :2], 2.0)[0]]


def groups(points: Floats, cell_m: float) -> tuple[Ints, Ints]:
    """The first point of each occupied cell, and each point's cell."""
    if not len(points):
        return np.zeros(0, int), np.zeros(0, int)
    cells = (np.clip(points, -1e7, 1e7) // cell_m).astype(np.int64)
    cells -= cells.min(axis=0)
    keys = cells @ np.cumprod([1, *(cells.max(axis=0)[:-1] + 1)])
    _, firsts, cell_of = np.unique(keys, return_index=True, return_inverse=True)
    return firsts, cell_of


def _over_road(points: Floats, surface: RoadSurface, lowest_m: float = -1.0) -> Bools:
    """Is each within a road's headroom, on any level?"""
    over = np.flatnonzero(shapely.contains_xy(surface.outline, points[:, :2]))
    found = np.zeros(len(points), bool)
    for rows in np.array_split(over, len(over) // 200_000 + 1):
        hit, under = surface.overlaps(shapely.points(points[rows, :2]))
        above = points[rows[hit], 2] - surface.triangles[under, :, 2].mean(axis=1)
        found[rows[hit[(above > lowest_m) & (above < HEADROOM_M)]]] = True
    return found


def _patches(points: Floats) -> Floats:
    """(n, 4, 3). A cell whose points fill one plane is a patch; any other is cut into eight."""
    quads = [np.empty((0, 4, 3))]
    for cell_m in _CELLS_M:
        if not len(points):
            break
        _, cell_of = groups(points, cell_m)
        order = np.argsort(cell_of, kind="stable")
        points, cell_of, counts = points[order], cell_of[order], np.bincount(cell_of)
        starts = counts.cumsum() - counts
        centres = np.add.reduceat(points, starts) / counts[:, None]
        offsets = points - centres[cell_of]
        spread = (
            np.add.reduceat(offsets[:, :, None] * offsets[:, None], starts) / counts[:, None, None]
        )
        axes = _plane_axes(spread, counts)
        local = np.einsum("nij,nj->ni", axes[cell_of], offsets)
        low, high = np.minimum.reduceat(local, starts), np.maximum.reduceat(local, starts)
        # Points are about this far apart, so a patch reaches half as far beyond the outermost.
        size = (high - low)[:, :2]
        margin = np.clip(0.6 * np.sqrt(size.prod(axis=1) / counts), 0.11, 0.2)[:, None]
        if cell_m == _CELLS_M[-1]:
            accepted = np.ones(len(counts), bool)
        else:
            quarters = ((local - low[cell_of])[:, :2] / (size + 1e-6)[cell_of] * 3).astype(int)
            filled = np.bincount(np.unique(cell_of * 9 + quarters @ (1, 3)) // 9)
            is_flat = np.maximum(high[:, 2], -low[:, 2]) < 3 * _FLAT_M
            accepted = is_flat & (filled == 9) & (size.prod(axis=1) / counts < 0.12)
        corners = (low[:, :2] - margin)[:, None] + _QUAD * (size + 2 * margin)[:, None]
        quads.append((centres[:, None] + corners @ axes[:, :2])[accepted])
        points = points[~accepted[cell_of]]
    return np.concatenate(quads)


def _plane_axes(spread: Floats, counts: Ints) -> Floats:
    """(n, 3, 3) rows: two unit vectors in each cell's plane, along the grid; its normal."""
    variances, vectors = np.linalg.eigh(spread)
    normals = vectors[:, :, 0]
    # Points in a line, or too few, do not fix a plane. An upright patch through them is seen best.
    is_thin = (counts < 4) | (variances[:, 1] < _FLAT_M**2)
    upright = np.cross(vectors[is_thin, :, 2], (0, 0, 1)) + np.array([1e-3, 1e-3, 0])
    normals[is_thin] = upright / np.linalg.norm(upright, axis=1, keepdims=True)
    across = np.cross(np.where(np.abs(normals[:, 2:]) > 0.7, (0, 1, 0), (0, 0, 1)), normals)
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    return np.stack([across, np.cross(normals, across), normals], axis=1)
