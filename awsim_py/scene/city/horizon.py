"""What lies beyond the streets: copses, a far skyline, and wooded hills."""

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.scene.city.designs import design
from awsim_py.scene.city.districts import District, Districts
from awsim_py.scene.city.ground import grid_near
from awsim_py.scene.city.parts import tinted
from awsim_py.scene.city.trees import far_tree
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.texture_names import Texture

_HILLS_M = (230.0, 760.0)
"""From the nearest road to where they start and end."""
_HILL_CELL_M, _HILL_HEIGHT_M = 60.0, 60.0
_CELL = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def copses(districts: Districts) -> Mesh:
    rng = districts.land.random("copses")
    sites = _around(districts, 13.0, (80.0, 125.0), rng)
    sites = sites[districts.field("copses", sites, 110.0) > 0.25]
    sites = sites[districts.land.take(shapely.points(sites[:, :2]), 3.0)]
    if not len(sites):
        return Mesh.joined([])
    sizes = rng.uniform((7, 7, 5.5), (11, 11, 10), (len(sites), 3))
    trees = far_tree(rng).copies(sites, rng.uniform(0, 2 * np.pi, len(sites)), sizes)
    return tinted(trees, rng.uniform(0.8, 1.15, (len(sites), 1)))


def skyline(districts: Districts) -> Mesh:
    rng = districts.land.random("skyline")
    sites = _around(districts, 40.0, (140.0, 250.0), rng)
    sites = sites[districts.field("skyline", sites, 600.0) + rng.normal(0, 0.5, len(sites)) > 0.8]
    sites = sites[~shapely.contains_xy(districts.land.surveyed, sites[:, :2])]
    kinds, parts = rng.integers(10, size=len(sites)), []
    for kind in np.unique(kinds):
        model, own = (
            design(District.CENTRE, districts.region, False, rng).mesh,
            sites[kinds == kind],
        )
        parts.append(model.copies(own, rng.uniform(0, 2 * np.pi, len(own)), 1.3))
    return Mesh.joined(parts)


def hills(districts: Districts) -> Mesh:
    roads = districts.levels.points[::20]
    cells = grid_near(roads, _HILL_CELL_M, int(_HILLS_M[1] // _HILL_CELL_M))
    quads = cells[:, None] + _HILL_CELL_M * _CELL
    plan, corners = np.unique(quads.reshape(-1, 2), axis=0, return_inverse=True)
    corners = corners.reshape(-1, 4)

    def rise(points: Floats) -> Floats:
        share = np.interp(districts.levels.distances(points), _HILLS_M, (0, np.pi))
        swell = 0.3 * districts.field("hills", points, 1100.0) + 0.1 * districts.field(
            "knolls", points, 260.0
        )
        return np.asarray(_HILL_HEIGHT_M * np.sin(share) ** 2 * np.maximum(0.7 + swell, 0.15))

    rises = rise(plan)
    slopes = [(rise(plan + 10 * step) - rises) / 10 for step in np.eye(2)]
    normals = np.column_stack([-slopes[0], -slopes[1], np.ones(len(plan))])
    points = np.column_stack([plan, districts.land.ground.height(plan) + rises - 1])
    corners = corners[(rises[corners] > 1).any(axis=1)]
    uv = (points[corners, :2] - points[corners[:, :1], :2] // 640 * 640) / 640
    mesh = Mesh.of(points[corners], Material.GROUND, Label.TERRAIN, (112, 146, 96))
    return mesh.textured(Texture.WOODS, uv).with_normals(normals[corners])


def _around(
    districts: Districts, spacing_m: float, band_m: tuple[float, float], rng: np.random.Generator
) -> Floats:
    """(n, 3) scattered points on the ground, whose distances from the roads are within a band."""
    plan = grid_near(districts.levels.points[::10], spacing_m, int(band_m[1] // spacing_m) + 1)
    plan += rng.uniform(-0.35, 0.35, plan.shape) * spacing_m
    distances = districts.levels.distances(plan)
    plan = plan[(distances > band_m[0]) & (distances < band_m[1])]
    return np.column_stack([plan, districts.land.ground.height(plan)])
