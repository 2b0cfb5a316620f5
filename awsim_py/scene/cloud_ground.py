"""The ground in a point cloud, as one smooth surface that meets the roads."""

import numpy as np
import shapely
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree

from awsim_py.core.arrays import Bools, Floats, Ints
from awsim_py.core.labels import Label
from awsim_py.maps.network import LEVEL_GAP_M
from awsim_py.maps.surface import RoadSurface
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.point_cloud import groups

CELL_M = 1.5
_STEEPEST, _STEP_M = 0.6, 0.3
"""Ground rises no faster than this above the ground nearby, but for a step such as a kerb."""
_BANDS_M = (0.2, 0.15)
"""Each fit after the first takes the points that are this near to the one before."""
_GRASS_M = 0.25
"""Anything lower is part of the ground."""
_REACH_CELLS = 1.6
_LEAST_SPREAD_M = 0.15
"""Points that are closer to a line in plan, as at the foot of a wall, fix no ground."""
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_TOUCHING_M = 0.1


def smooth_ground(points: Floats, surface: RoadSurface) -> tuple[Mesh, Floats]:
    """The ground among (n, 3) map points, and the points that stand on it or elsewhere."""
    origin = np.append(points[0, :2] // CELL_M * CELL_M, points[0, 2])
    local = points - origin
    firsts, cell_of = groups(local[:, :2], CELL_M)
    cells = local[firsts, :2] // CELL_M
    order, counts = np.lexsort((local[:, 2], cell_of)), np.bincount(cell_of)
    # Not the very lowest, which may be a reflection.
    lows = local[order[counts.cumsum() - counts + np.minimum(counts // 10, 5)]]
    is_ground = _is_ground(lows, surface.points[::6] - origin)
    if not is_ground.any():
        return Mesh.joined([]), points

    grid = _Grid(cells, is_ground)
    chosen = is_ground[cell_of] & (np.abs(local[:, 2] - lows[cell_of, 2]) < _STEP_M)
    grid.fit(local[chosen], cell_of[chosen])
    columns = groups(local[:, :2], 0.2)[1]

    def measured() -> tuple[Floats, Bools]:
        """Each point's height over the ground, and whether it is in the foot of something."""
        above = local[:, 2] - grid.height(local[:, :2], cell_of)
        return above, (np.bincount(columns, (above > 2 * _GRASS_M) & (above < 1)) > 0)[columns]

    for band in _BANDS_M:
        above, is_foot = measured()
        chosen = (np.abs(above) < band) & ~is_foot
        grid.fit(local[chosen], cell_of[chosen])
    above, is_foot = measured()
    is_standing = ~(above < np.where(is_foot, 0.08, _GRASS_M))
    quads, normals = grid.quads()
    return _beside_roads(quads + origin, normals, surface), points[is_standing]


def bare_ground(shapes: Floats) -> Mesh:
    return Mesh.of(shapes, Material.CONCRETE, Label.TERRAIN, (156, 153, 146))


def _is_ground(lows: Floats, roads: Floats) -> Bools:
    """Of the (n, 3) low points of cells, those in a sheet that meets a road or mostly lies low.

    The middle of a wide roof lies as low as all that is near it, but its edges do not.
    """
    pairs = cKDTree(lows[:, :2]).query_pairs(2 * CELL_M, output_type="ndarray")
    apart = lows[pairs[:, 0]] - lows[pairs[:, 1]]
    pairs = pairs[np.abs(apart[:, 2]) < _STEP_M / 2 + _STEEPEST * np.hypot(*apart[:, :2].T)]
    links = coo_matrix((np.ones(len(pairs)), pairs.T), (len(lows), len(lows)))
    sheets = connected_components(links, directed=False)[1]
    known = np.concatenate([lows, roads])
    known = known[np.argsort(known[:, 2], kind="stable")]
    near, further, far = (
        _lies_low(lows, known[groups(known[:, :2], cell_m)[0]], slope)
        for cell_m, slope in ((CELL_M, _STEEPEST), (5.0, _STEEPEST), (15.0, _STEEPEST / 3))
    )
    is_low = np.bincount(sheets, near & further & far) > 0.7 * np.bincount(sheets)
    is_by_road = np.isfinite(
        cKDTree(roads * (1, 1, 2)).query(lows * (1, 1, 2), distance_upper_bound=3)[0]
    )
    return np.asarray(near & (is_low | (np.bincount(sheets, is_by_road) > 0))[sheets])


def _lies_low(points: Floats, others: Floats, slope: float) -> Bools:
    """Has each at most two of its nearest `others` steeply below it? Those may be reflections."""
    nearest = list(range(1, min(len(others), 20) + 1))
    distances, rows = cKDTree(others[:, :2]).query(points[:, :2], nearest)
    return np.asarray((points[:, 2:] - others[rows, 2] > _STEP_M + slope * distances).sum(1) < 3)


class _Grid:
    """Heights at the corners of cells, each from a plane through the points around it."""

    def __init__(self, cells: Floats, is_ground: Bools) -> None:
        """`cells` is (n, 2) whole numbers. The grid also spans the gaps of one cell among them."""
        steps = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
        near = (cells[is_ground, None] + steps).reshape(-1, 2)
        firsts, near_of = groups(near, 1.0)
        every = np.concatenate([cells, near[firsts[np.bincount(near_of) >= 4]]])
        firsts, self._square_of = groups(every, 1.0)
        self._squares = every[firsts]
        self._is_wanted = np.zeros(len(firsts), bool)
        self._is_wanted[
            self._square_of[np.append(is_ground, np.ones(len(every) - len(cells), bool))]
        ] = True
        corners = (self._squares[:, None] + _CORNERS).reshape(-1, 2)
        firsts, corner_of = groups(corners, 1.0)
        self._plan, self._corners = corners[firsts] * CELL_M, corner_of.reshape(-1, 4)
        self._weights = cKDTree(corners[firsts]).sparse_distance_matrix(
            cKDTree(cells + 0.5), _REACH_CELLS, output_type="coo_matrix"
        )
        self._weights.data = np.exp(-2 * self._weights.data**2)
        self._heights, self._slopes = np.zeros(len(firsts)), np.zeros((len(firsts), 2))

    def fit(self, points: Floats, cell_of: Ints) -> None:
        """By weighted least squares. A corner whose points fix no plane gets NaN."""

        def total(values: Floats | None) -> Floats:
            return np.asarray(self._weights @ np.bincount(cell_of, values, self._weights.shape[1]))

        weight, axes = np.maximum(total(None), 1e-9), points.T
        x, y, z = means = [total(axis) / weight for axis in axes]
        xx, xy, yy, xz, yz = (
            total(axes[one] * axes[other]) / weight - means[one] * means[other]
            for one, other in ((0, 0), (0, 1), (1, 1), (0, 2), (1, 2))
        )
        narrowest = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
        area = np.where(narrowest > _LEAST_SPREAD_M**2, xx * yy - xy**2, np.nan)
        self._slopes = np.column_stack([xz * yy - yz * xy, yz * xx - xz * xy]) / area[:, None]
        self._heights = z + ((self._plan - np.column_stack([x, y])) * self._slopes).sum(axis=1)
        self._heights[np.hypot(*self._slopes.T) > 2 * _STEEPEST] = np.nan

    def height(self, plan: Floats, cell_of: Ints) -> Floats:
        """(n,), or NaN where there is no ground."""
        squares = self._square_of[cell_of]
        heights = _bilinear(
            self._heights[self._corners[squares]], plan / CELL_M - self._squares[squares]
        )
        return np.where(self._is_wanted[squares], heights, np.nan)

    def quads(self) -> tuple[Floats, Floats]:
        """(n, 4, 3) corners and their normals."""
        corners = self._corners[self._is_wanted & np.isfinite(self._heights[self._corners]).all(1)]
        normals = np.column_stack([-self._slopes, np.ones(len(self._slopes))])
        return np.column_stack([self._plan, self._heights])[corners], normals[corners]


def _bilinear(corners: Floats, shares: Floats) -> Floats:
    """From (n, 4) values at the corners of cells, at (n, 2) shares of their sides."""
    (a, b, c, d), (x, y) = corners.T, shares.T
    return np.asarray((a + (b - a) * x) * (1 - y) + (d + (c - d) * x) * y)


def _beside_roads(quads: Floats, normals: Floats, surface: RoadSurface) -> Mesh:
    """Cells that reach a road are cut at its edge, and come to its height there."""
    squares = shapely.polygons(quads[..., :2])
    is_cut = shapely.dwithin(surface.outline, squares, _TOUCHING_M)
    middles = quads[is_cut].mean(axis=1)
    is_cut[is_cut] = surface.nearest_height(middles[:, :2]) - middles[:, 2] < LEVEL_GAP_M
    whole = bare_ground(quads[~is_cut])

    quads, rests = quads[is_cut], squares[is_cut]
    tile_of = groups(quads[:, 0, :2], 30.0)[1]
    for tile in np.unique(tile_of):
        own = rests[tile_of == tile]
        around = shapely.box(*shapely.total_bounds(own) + np.array([-1, -1, 1, 1]))
        rests[tile_of == tile] = shapely.difference(own, surface.outline.intersection(around))
    pieces, owners = shapely.get_parts(
        shapely.constrained_delaunay_triangles(rests), return_index=True
    )
    plan = shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3].reshape(-1, 2)
    cells = quads[owners.repeat(3)]
    heights = _bilinear(cells[..., 2], (plan - cells[:, 0, :2]) / CELL_M)
    is_at_road = shapely.dwithin(surface.outline, shapely.points(plan), _TOUCHING_M)
    heights[is_at_road] = surface.nearest_height(plan[is_at_road])
    edges = np.column_stack([plan, heights]).reshape(-1, 3, 3)
    cut = bare_ground(edges).with_normals(
        normals[is_cut].mean(axis=1)[owners, None].repeat(3, axis=1)
    )
    return Mesh.joined([whole.with_normals(normals[~is_cut]), cut])
