"""Terrain that follows the roads' height, and stays under all of them."""

from functools import cached_property

import numpy as np
import scipy  # Its parts load on first use, and a cached world needs no interpolation.
from scipy.spatial import Delaunay, cKDTree

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.maps.surface import RoadSurface
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh

BELOW_ROAD_M = 0.05
_GRIDS = ((5.0, 3), (25.0, 5), (150.0, 7))
"""The size of a cell in metres, and how many lie either side of a road."""


class _Triangulation(Delaunay):  # type: ignore[misc]
    @cached_property
    def transform(self) -> Floats:
        """SciPy's own calls LAPACK for each triangle, whose threads crawl on a busy machine."""
        corners = self.points[self.simplices]
        (a, c), (b, d) = (corners[:, :2] - corners[:, 2:]).transpose(1, 2, 0)
        area = a * d - b * c
        inverse = np.column_stack([d, -b, -c, a]) / np.where(area, area, np.nan)[:, None]
        return np.hstack([inverse, corners[:, 2]]).reshape(-1, 3, 2)


class Ground:
    """Grids around the roads, so that its size follows their length and not their extent."""

    def __init__(self, surface: RoadSurface, origin: Floats) -> None:
        self._origin = origin
        road = surface.points - origin
        grids = [grid_near(road, *grid) for grid in _GRIDS]
        self._plan = _Triangulation(np.unique(np.concatenate(grids), axis=0))
        self._heights = _blend(_grounded(road), self._plan.points) - BELOW_ROAD_M
        self.sink_under(np.concatenate([surface.points, surface.triangles.mean(axis=1)]))

    def height(self, plan: Floats) -> Floats:
        """(n,) map z at (n, 2) map points."""
        return np.asarray(self._local_height(plan - self._origin[:2]) + self._origin[2])

    def mesh(self) -> Mesh:
        triangles = np.column_stack([self._plan.points, self._heights])[self._plan.simplices]
        near_roads = np.ptp(triangles[:, :, :2], axis=1).max(axis=1) < 1.5 * _GRIDS[-1][0]
        return Mesh.of(triangles[near_roads] + self._origin, Material.GROUND, Label.TERRAIN)

    def sink_under(self, points: Floats) -> None:
        """Lower it wherever it would cover any of (n, 3) map points."""
        road = points - self._origin
        excess = self._local_height(road[:, :2]) - (road[:, 2] - BELOW_ROAD_M)
        sink = np.zeros_like(self._heights)
        np.maximum.at(
            sink, self._plan.simplices[self._plan.find_simplex(road[:, :2])], excess[:, None]
        )
        self._heights = self._heights - sink

    def _local_height(self, plan: Floats) -> Floats:
        return np.asarray(scipy.interpolate.LinearNDInterpolator(self._plan, self._heights)(plan))


def grid_near(road: Floats, cell_m: float, reach: int) -> Floats:
    """(n, 2) grid points within `reach` cells of the road."""
    x, y = (road[:, :2] / cell_m).round().T
    cells = np.unique(x + 1j * y)  # Complex numbers sort far quicker than rows do.
    steps = np.arange(-reach, reach + 1)
    for axis in (1, 1j):
        cells = np.unique(cells[:, None] + steps * axis)
    return np.column_stack([cells.real * cell_m, cells.imag * cell_m])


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
