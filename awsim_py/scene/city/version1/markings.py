"""Paint on the road: lane lines, stop lines and zebra crossings."""

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.maps import polyline
from awsim_py.maps.network import Line, RoadNetwork, Strip
from awsim_py.maps.surface import RoadSurface
from awsim_py.scene.city.draping import LINE_WIDTHS_M, PAINT_HEIGHT_M, draped
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.shapes import UP, ribbon

_PIECE_M = 1.5
_STRIPE_M = 0.45


def markings(network: RoadNetwork, surface: RoadSurface) -> Mesh:
    bounds = {line.id: line for strip in network.roadway for line in (strip.left, strip.right)}
    lines = [line for line in (*bounds.values(), *network.stop_lines) if line.type in LINE_WIDTHS_M]
    quads = np.concatenate(
        [np.empty((0, 4, 3)), *map(_painted_line, lines), *map(_zebra, network.crosswalks)]
    )
    return Mesh.of(draped(quads, surface) + PAINT_HEIGHT_M * UP, Material.PAINT, Label.MARKING)


def _painted_line(line: Line) -> Floats:
    """A subtype such as `solid_dashed` is two lines, the left one first."""
    points, width = polyline.resampled(line.points, _PIECE_M), LINE_WIDTHS_M[line.type]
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
