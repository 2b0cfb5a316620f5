"""Paint on the road: lines, crossings, arrows and words, as the region has them."""

from collections.abc import Iterator

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.core.labels import Label
from awsim_py.maps import polyline
from awsim_py.maps.network import LEVEL_GAP_M, RoadNetwork, Strip, Turn
from awsim_py.scene.city.approaches import Spot, give_ways, spot_on, station_of
from awsim_py.scene.city.carriageway import NO_STRIP, Carriageway
from awsim_py.scene.city.draping import LINE_WIDTHS_M, PAINT_HEIGHT_M, draped
from awsim_py.scene.city.lane_lines import LaneLines
from awsim_py.scene.city.region import Region
from awsim_py.scene.city.trace import as_complex
from awsim_py.scene.materials import Material
from awsim_py.scene.mesh import Mesh
from awsim_py.scene.painting.brushes import glyph
from awsim_py.scene.shapes import UP, ribbon

YELLOW = (240, 190, 52)
_STRIPES_M = {Region.JAPAN: 0.45, Region.EUROPE: 0.5, Region.NORTH_AMERICA: 0.65}
_ARROW_WIDTHS = {Region.JAPAN: 1.0, Region.EUROPE: 0.85, Region.NORTH_AMERICA: 1.35}
_ARROW_BEFORE_M = 19.0
# Quadrilaterals of metres ahead and to the left. A triangle repeats a corner.
_SHAFT = [[(0, -0.08), (2.2, -0.08), (2.2, 0.08), (0, 0.08)]]
_STRAIGHT = [
    [(2.2, -0.08), (3.3, -0.08), (3.3, 0.08), (2.2, 0.08)],
    [(3.3, -0.3), (5, 0), (5, 0), (3.3, 0.3)],
]
_LEFT = [
    [(1.6, 0.08), (2.2, 0.08), (2.8, 0.48), (2.2, 0.48)],
    [(1.5, 0.48), (3.5, 0.48), (2.8, 0.85), (2.8, 0.85)],
]
_HEADS = {Turn.STRAIGHT: _STRAIGHT, Turn.LEFT: _LEFT, Turn.RIGHT: np.multiply(_LEFT, (1, -1))}


def markings(network: RoadNetwork, road: Carriageway, region: Region) -> Mesh:
    lines = list(LaneLines(network, road, region))
    plain, yellow = (
        _off_crosswalks([quads for quads, is_yellow in lines if is_yellow == wanted], network)
        for wanted in (False, True)
    )
    white = [plain]
    white += [
        _band(line.points, LINE_WIDTHS_M.get(line.type, LINE_WIDTHS_M["stop_line"]))
        for line in network.stop_lines
        if line.type in LINE_WIDTHS_M or not line.type
    ]
    white += [_zebra(crosswalk, region) for crosswalk in network.crosswalks]
    white += [_give_way(spot, region) for spot in give_ways(network)]
    white += [*_arrows(network, road, region), *_stop_words(network, region)]
    parts = []
    for quads, colour in ((np.concatenate(white), None), (yellow, YELLOW)):
        paint = draped(quads, road.surface)
        parts.append(Mesh.of(paint + PAINT_HEIGHT_M * UP, Material.PAINT, Label.MARKING, colour))
    return Mesh.joined(parts)


def _off_crosswalks(lines: list[Floats], network: RoadNetwork) -> Floats:
    """(n, 4, 3): the pieces of lines that reach onto no crosswalk of their own level."""
    pieces, crossed = (
        np.concatenate([np.empty((0, 4, 3)), *quads])
        for quads in (lines, [ribbon(*crosswalk.rungs) for crosswalk in network.crosswalks])
    )
    middles = pieces.mean(axis=1)
    # A piece that only touches a crosswalk stays.
    shrunk = 0.95 * pieces + 0.05 * middles[:, None]
    ours, theirs = (shapely.convex_hull(shapely.linestrings(each)) for each in (shrunk, crossed))
    piece, part = shapely.STRtree(theirs).query(ours, "intersects")
    is_level = np.abs(middles[piece, 2] - crossed[part, :, 2].mean(axis=1)) < LEVEL_GAP_M
    return np.delete(pieces, piece[is_level], axis=0)


def _band(line: Floats, width: float) -> Floats:
    points = polyline.resampled(line, 1.5)
    half = polyline.left_normals(points) * width / 2
    return ribbon(points + half, points - half)


def _zebra(crosswalk: Strip, region: Region) -> Floats:
    """North America's is a ladder: it has a line along each side."""
    count = max(2, round(crosswalk.length / _STRIPES_M[region]))
    sides = (crosswalk.left.points, crosswalk.right.points)
    left, right = (
        polyline.at_stations(points, np.linspace(0, polyline.stations(points)[-1], count))
        for points in sides
    )
    rails = [_band(points, 0.2) for points in sides if region is Region.NORTH_AMERICA]
    return np.concatenate([ribbon(left, right)[::2], *rails])


def _laid(quads: Floats, spot: Spot) -> Floats:
    """From (n, 4, 2) metres ahead of a spot and to its left."""
    return np.asarray(spot.point + quads @ np.array([spot.ahead, spot.left]))


def _give_way(spot: Spot, region: Region) -> Floats:
    """A row of teeth that point at the driver, or in Japan a broken line."""
    tooth = [(0, -0.25), (0, 0.25), (-0.7, 0), (-0.7, 0)]
    dash = [(0, -0.25), (0, 0.25), (-0.3, 0.25), (-0.3, -0.25)]
    count = max(int(2 * spot.half_width / 0.75), 1)
    places = np.outer(0.75 * (np.arange(count) - (count - 1) / 2), (0, 1))
    return _laid(places[:, None] + (dash if region is Region.JAPAN else tooth), spot)


def _arrows(network: RoadNetwork, road: Carriageway, region: Region) -> Iterator[Floats]:
    """Before a junction, on lanes that have a signal or another lane beside them."""
    signalled = {lane for light in network.traffic_lights for lane in light.lanes}
    two_way = {lane.id for lane in network.lanes if lane.reverse}
    for index, lane in enumerate(network.lanes):
        turns = {network.lanes[after].turn for after in lane.successors}
        is_one_of_several = lane.left_neighbour is not None or lane.right_neighbour is not None
        is_wanted = (is_one_of_several and any(turns)) or (turns and index in signalled)
        has_room = lane.strip.length > _ARROW_BEFORE_M and lane.id not in two_way
        if is_wanted and has_room and lane.turn == Turn.STRAIGHT and len(turns) < len(Turn):
            quads = np.concatenate([_SHAFT, *(_HEADS[turn] for turn in sorted(turns))])
            spot = spot_on(lane.strip, lane.strip.length - _ARROW_BEFORE_M)
            if not road.is_shared[road.under(spot.point[None], NO_STRIP)[0]]:
                yield _laid(quads * (1, _ARROW_WIDTHS[region]), spot)


def _stop_words(network: RoadNetwork, region: Region) -> Iterator[Floats]:
    """Japan's characters follow each other down the lane, and other letters stand side by side."""
    if region is Region.JAPAN:
        letters = [(glyph(one), (-2 - 2.7 * k, 0.55), (2.2, 1.1)) for k, one in enumerate("止まれ")]
    else:
        letters = [(glyph(one), (-2, 1.1 - 0.6 * k), (2.4, 0.4)) for k, one in enumerate("STOP")]
    quads = []
    for strokes, corner, size in letters:
        for stroke in strokes:
            points = corner - stroke[:, ::-1] * size
            steps = as_complex(np.diff(points, axis=0))
            across = 1j * steps / np.abs(steps)
            half = np.column_stack([0.14 * across.real, 0.06 * across.imag])
            starts, ends = points[:-1], points[1:]
            quads.append(np.stack([starts + half, ends + half, ends - half, starts - half], axis=1))
    word = np.concatenate(quads)
    for stop in network.stop_signs:
        for strip in (network.lanes[lane].strip for lane in stop.lanes):
            station = stop.stop_line and station_of(strip, stop.stop_line)
            if station and station > -word[..., 0].min():
                yield _laid(word, spot_on(strip, station))
