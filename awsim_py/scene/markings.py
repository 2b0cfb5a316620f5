"""Paint on the road: lane lines, stop lines and zebra crossings."""

import numpy as np

from awsim_py.arrays import Bools, Floats, finite_rows
from awsim_py.maps import polyline
from awsim_py.maps.network import Line, RoadNetwork, Strip
from awsim_py.maps.surface import RoadSurface
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh, ribbon

PAINT_HEIGHT_M = 0.004
_LINE_WIDTHS_M = {"line_thin": 0.15, "line_thick": 0.3, "stop_line": 0.45}
_PIECE_M = 1.5
_STRIPE_M = 0.45


def markings(network: RoadNetwork, surface: RoadSurface) -> Mesh:
    bounds = {line.id: line for strip in network.roadway for line in (strip.left, strip.right)}
    lines = [
        line for line in (*bounds.values(), *network.stop_lines) if line.type in _LINE_WIDTHS_M
    ]
    painted, _ = _draped([_painted_line(line) for line in lines], surface)
    stripes, on_road = _draped([_zebra(strip) for strip in network.crosswalks], surface)
    return Mesh.of(np.concatenate([painted, stripes[on_road]]), Material.PAINT)


def _draped(parts: list[Floats], surface: RoadSurface) -> tuple[Floats, Bools]:
    """(n, 4, 3) quadrilaterals laid on the road, and whether each lies wholly on it."""
    quads = np.concatenate([np.empty((0, 4, 3)), *parts])
    road = surface.height_under(quads.reshape(-1, 3)).reshape(-1, 4)
    quads[:, :, 2] = np.where(np.isnan(road), quads[:, :, 2], road) + PAINT_HEIGHT_M
    return quads, finite_rows(road)


def _painted_line(line: Line) -> Floats:
    points = polyline.resampled(line.points, _PIECE_M)
    half_width = polyline.left_normals(points) * _LINE_WIDTHS_M[line.type] / 2
    quads = ribbon(points + half_width, points - half_width)
    return quads[np.arange(len(quads)) % 5 < 2] if line.subtype == "dashed" else quads


def _zebra(crosswalk: Strip) -> Floats:
    count = max(2, round(crosswalk.length / _STRIPE_M))
    left, right = (
        polyline.at_stations(points, np.linspace(0, polyline.stations(points)[-1], count))
        for points in (crosswalk.left.points, crosswalk.right.points)
    )
    return ribbon(left, right)[::2]
