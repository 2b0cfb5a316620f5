"""Buildings along the kerbs, clear of every road, path and other building."""

import math
from collections import defaultdict

import numpy as np
import shapely

from awsim_py.arrays import Floats
from awsim_py.maps.network import RoadNetwork
from awsim_py.maps.surface import PAVEMENT_WIDTH_M, RoadSurface, strip_triangles
from awsim_py.scene.ground import Ground
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh, box
from awsim_py.scene.roadside import Kerbs, spaced

_CLEARANCE_M = PAVEMENT_WIDTH_M + 0.8
_STOREY_M = 3.2
_CELL_M = 50.0
"""More than the distance at which two buildings' centres can collide."""
_WALLS = [(206, 196, 178), (176, 170, 164), (170, 112, 92), (222, 216, 206), (140, 150, 160)]


def buildings(
    network: RoadNetwork,
    surface: RoadSurface,
    kerbs: Kerbs,
    ground: Ground,
    rng: np.random.Generator,
) -> Mesh:
    plots = rng.permutation(spaced(kerbs, 4.0))
    outward = kerbs.outward[plots, 0]
    sizes = rng.uniform((8, 9), (18, 24), (len(plots), 2))
    setback = _CLEARANCE_M + 0.3 + rng.exponential(1.5, len(plots)) + sizes[:, 0] / 2
    centres = kerbs.ends[plots, 0] + outward * setback[:, None]
    along = outward[:, [1, 0, 2]] * (-1, 1, 0)
    signs = np.array([(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)])
    axes = np.stack([outward, along], axis=1) * sizes[:, :, None]
    corners = (centres[:, None] + signs @ axes)[:, :, :2]
    footprints = shapely.polygons(corners)

    free = ~surface.touches(shapely.buffer(footprints, _CLEARANCE_M, quad_segs=2))
    paths = strip_triangles([*network.walkways, *network.crosswalks])[:, :, :2]
    free[shapely.STRtree(shapely.polygons(paths)).query(footprints, "dwithin", distance=1.0)[0]] = (
        False
    )
    floors = ground.height(corners.reshape(-1, 2)).reshape(-1, 4)

    built = []
    standing: dict[tuple[int, int], list[shapely.Geometry]] = defaultdict(list)
    for plot in np.flatnonzero(free):
        x, y = (centres[plot, :2] // _CELL_M).astype(int)
        near = [other for i in (-1, 0, 1) for j in (-1, 0, 1) for other in standing[x + i, y + j]]
        if not near or not shapely.dwithin(footprints[plot], near, 1.5).any():
            standing[x, y].append(footprints[plot])
            yaw = math.atan2(outward[plot, 1], outward[plot, 0])
            built += _building(centres[plot], sizes[plot], yaw, floors[plot], rng)
    return Mesh.joined(built)


def _building(
    centre: Floats, size: Floats, yaw: float, floors: Floats, rng: np.random.Generator
) -> list[Mesh]:
    """`floors` is the ground's height at the four corners."""
    storeys = min(2 + int(rng.exponential(2.0)), 10)
    foot, entrance = floors.min() - 0.5, floors.max()
    height = entrance - foot + storeys * _STOREY_M + 0.6
    walls = box((centre[0], centre[1], foot), (size[0], size[1], height), yaw)[:5]

    # A band of windows per storey and side, just proud of the wall and short of its corners.
    band = box((centre[0], centre[1], entrance + 1.1), (size[0] + 0.06, size[1] + 0.06, 1.4), yaw)[
        :4
    ]
    middle = band.mean(axis=1, keepdims=True)
    band = middle + (band - middle) * (0.84, 0.84, 1)
    windows = np.concatenate([band + np.array([0, 0, k * _STOREY_M]) for k in range(storeys)])
    colour = _WALLS[rng.integers(len(_WALLS))]
    return [Mesh.of(walls, Material.WALL, colour), Mesh.of(windows, Material.GLASS)]
