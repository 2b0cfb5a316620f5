"""Terrain that follows the roads' height, and stays under all of them."""

import numpy as np
from scipy.interpolate import LinearNDInterpolator
from scipy.spatial import Delaunay, cKDTree

from awsim_py.arrays import Floats
from awsim_py.maps.surface import RoadSurface
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh

BELOW_ROAD_M = 0.05
_FINE_CELL_M, _FINE_CELLS = 5.0, 3
_COARSE_CELL_M, _COARSE_CELLS = 25.0, 9


class Ground:
    """Two grids around the roads, so that its size follows their length and not their extent."""

    def __init__(self, surface: RoadSurface, origin: Floats) -> None:
        self._origin = origin
        road = surface.points - origin
        grids = _grid(road, _FINE_CELL_M, _FINE_CELLS), _grid(road, _COARSE_CELL_M, _COARSE_CELLS)
        self._plan = Delaunay(np.unique(np.concatenate(grids), axis=0))
        self._heights = _blend(_grounded(road), self._plan.points) - BELOW_ROAD_M
        self._sink_under(np.concatenate([road, surface.triangles.mean(axis=1) - origin]))

    def height(self, plan: Floats) -> Floats:
        """(n,) map z at (n, 2) map points."""
        local = LinearNDInterpolator(self._plan, self._heights)(plan - self._origin[:2])
        return np.asarray(local + self._origin[2])

    def mesh(self) -> Mesh:
        triangles = np.column_stack([self._plan.points, self._heights])[self._plan.simplices]
        near_roads = np.ptp(triangles[:, :, :2], axis=1).max(axis=1) < 1.5 * _COARSE_CELL_M
        return Mesh.of(triangles[near_roads] + self._origin, Material.GROUND)

    def _sink_under(self, road: Floats) -> None:
        ground = LinearNDInterpolator(self._plan, self._heights)(road[:, :2])
        excess = ground - (road[:, 2] - BELOW_ROAD_M)
        sink = np.zeros_like(self._heights)
        np.maximum.at(
            sink, self._plan.simplices[self._plan.find_simplex(road[:, :2])], excess[:, None]
        )
        self._heights = self._heights - sink


def _grid(road: Floats, cell_m: float, reach: int) -> Floats:
    """(n, 2) grid points within `reach` cells of the road."""
    cells = np.unique((road[:, :2] / cell_m).round(), axis=0)
    steps = np.arange(-reach, reach + 1)
    for axis in np.eye(2):
        cells = np.unique((cells[:, None] + np.outer(steps, axis)).reshape(-1, 2), axis=0)
    return np.asarray(cells * cell_m)


def _grounded(road: Floats) -> Floats:
    """Road points, thinned, less those of bridges: too high above another road for a bank."""
    road = road[np.unique((road / (3, 3, 1)).round(), axis=0, return_index=True)[1]]
    one, other = cKDTree(road[:, :2]).query_pairs(20, output_type="ndarray").T
    rise = road[one, 2] - road[other, 2]
    steep = np.abs(rise) > 1 + 0.45 * np.linalg.norm(road[one, :2] - road[other, :2], axis=1)
    return np.delete(road, np.where(rise > 0, one, other)[steep], axis=0)


def _blend(road: Floats, plan: Floats) -> Floats:
    """Inverse-distance weighted height of the nearest road points."""
    distance, nearest = cKDTree(road[:, :2]).query(plan, k=list(range(1, min(len(road), 32) + 1)))
    weights = (distance + 0.5) ** -4
    return np.asarray((weights * road[nearest, 2]).sum(axis=1) / weights.sum(axis=1))
