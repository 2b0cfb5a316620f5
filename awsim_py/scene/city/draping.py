"""Lays flat shapes exactly on the road."""

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.jit.decorators import kernel
from awsim_py.maps.network import LEVEL_GAP_M
from awsim_py.maps.surface import RoadSurface

PAINT_HEIGHT_M = 0.0005
LINE_WIDTHS_M = {"line_thin": 0.15, "line_thick": 0.3, "stop_line": 0.45}


def draped(quads: Floats, surface: RoadSurface) -> Floats:
    """Triangles that lie exactly on the road: (n, 4, 3) quadrilaterals, cut where it bends."""
    rows, under = surface.overlaps(shapely.convex_hull(shapely.multipoints(quads[:, :, :2])))
    road = surface.triangles[under]
    on_level = np.abs(road[:, :, 2].mean(axis=1) - quads[rows, :, 2].mean(axis=1)) < LEVEL_GAP_M / 2
    rows, road = rows[on_level], road[on_level]
    low, high = np.full(len(quads), np.inf), np.full(len(quads), -np.inf)
    np.minimum.at(low, rows, road[:, :, 2].min(axis=1))
    np.maximum.at(high, rows, road[:, :, 2].max(axis=1))
    is_level = np.isfinite(low) & (high - low < PAINT_HEIGHT_M / 2)
    is_level[is_level] = shapely.intersects(
        surface.outline, shapely.points(quads[is_level, :, :2])
    ).all(axis=1)
    whole = quads[is_level]
    whole[:, :, 2] = high[is_level, None]
    cut = ~is_level[rows]
    pieces = _clipped(quads[rows[cut]] - road[cut, :1], road[cut] - road[cut, :1], road[cut, 0])
    return np.concatenate([whole[:, :3], whole[:, [0, 2, 3]], pieces])


@kernel
def _clipped(quads: Floats, triangles: Floats, origins: Floats) -> Floats:
    """The part of each quadrilateral over its triangle, in that triangle's plane (Sutherland and
    Hodgman). Both are measured from their row of `origins`, the triangle's first corner."""
    pieces, count = np.empty((8 * len(quads), 3, 3)), 0
    outline, kept = np.empty((32, 2)), np.empty((32, 2))
    for row in range(len(quads)):
        u, v = triangles[row, 1], triangles[row, 2]
        area, corners = u[0] * v[1] - u[1] * v[0], 4
        outline[:4] = quads[row, :, :2]
        for side in range(3):
            a, b, before, corners = triangles[row, side], triangles[row, (side + 1) % 3], corners, 0
            for corner in range(before):
                p, q = outline[corner], outline[(corner + 1) % before]
                here = area * ((b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0]))
                there = area * ((b[0] - a[0]) * (q[1] - a[1]) - (b[1] - a[1]) * (q[0] - a[0]))
                for share in (0.0, here / (here - there)):
                    if (here >= 0) if share == 0 else (here > 0) != (there > 0) and 0 < share < 1:
                        kept[corners, 0] = p[0] + share * (q[0] - p[0])
                        kept[corners, 1] = p[1] + share * (q[1] - p[1])
                        corners += 1
            outline, kept = kept, outline
        for second in range(1, min(corners - 1, 9)):
            for place, corner in enumerate((0, second, second + 1)):
                x, y = outline[corner]
                z = (u[2] * (x * v[1] - y * v[0]) + v[2] * (y * u[0] - x * u[1])) / area
                for axis, value in enumerate((x, y, z)):
                    pieces[count, place, axis] = origins[row, axis] + value
            count += 1
    return pieces[:count]
