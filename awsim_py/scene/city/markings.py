"""Paint on the road: lane lines, stop lines and zebra crossings."""

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.jit.decorators import kernel
from awsim_py.maps import polyline
from awsim_py.maps.network import LEVEL_GAP_M, Line, RoadNetwork, Strip
from awsim_py.maps.surface import RoadSurface
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.shapes import UP, ribbon

PAINT_HEIGHT_M = 0.0005
_LINE_WIDTHS_M = {"line_thin": 0.15, "line_thick": 0.3, "stop_line": 0.45}
_PIECE_M = 1.5
_STRIPE_M = 0.45


def markings(network: RoadNetwork, surface: RoadSurface) -> Mesh:
    bounds = {line.id: line for strip in network.roadway for line in (strip.left, strip.right)}
    lines = [
        line for line in (*bounds.values(), *network.stop_lines) if line.type in _LINE_WIDTHS_M
    ]
    quads = np.concatenate(
        [np.empty((0, 4, 3)), *map(_painted_line, lines), *map(_zebra, network.crosswalks)]
    )
    return Mesh.of(_draped(quads, surface) + PAINT_HEIGHT_M * UP, Material.PAINT, Label.MARKING)


def _painted_line(line: Line) -> Floats:
    """A subtype such as `solid_dashed` is two lines, the left one first."""
    points, width = polyline.resampled(line.points, _PIECE_M), _LINE_WIDTHS_M[line.type]
    left, strokes, quads = polyline.left_normals(points) * width, line.subtype.split("_")[:2], []
    if not set(strokes) <= {"solid", "dashed"}:
        strokes = ["solid"]
    for stroke, aside in zip(strokes, (0.9, -0.9) if strokes[1:] else (0,), strict=True):
        pieces = ribbon(points + (aside + 0.5) * left, points + (aside - 0.5) * left)
        quads.append(pieces[np.arange(len(pieces)) % 5 < 2] if stroke == "dashed" else pieces)
    return np.concatenate(quads)


def _zebra(crosswalk: Strip) -> Floats:
    count = max(2, round(crosswalk.length / _STRIPE_M))
    left, right = (
        polyline.at_stations(points, np.linspace(0, polyline.stations(points)[-1], count))
        for points in (crosswalk.left.points, crosswalk.right.points)
    )
    return ribbon(left, right)[::2]


def _draped(quads: Floats, surface: RoadSurface) -> Floats:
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
