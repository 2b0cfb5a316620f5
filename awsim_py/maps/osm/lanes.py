"""Writes the lanelets of roads and junctions."""

import itertools
from collections.abc import Iterable

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.maps import polyline
from awsim_py.maps.drawing.junctions import Movement, write_area
from awsim_py.maps.lanelet2.osm import Side, Tags
from awsim_py.maps.lanelet2.tags import KMH
from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.maps.network import Turn
from awsim_py.maps.osm.extract import xy
from awsim_py.maps.osm.junctions import FAST, Bundle, Junction
from awsim_py.maps.osm.netconvert import Connection
from awsim_py.maps.osm.streets import Road

_VIRTUAL, _KERB = {"type": "virtual", "lane_change": "no"}, {"type": "road_border"}
_SOLID = {"type": "line_thin", "subtype": "solid"}
_CENTRE = {"type": "line_thin", "subtype": "dashed"}
_DASHED = _CENTRE | {"lane_change": "yes"}


class LaneWriter:
    def __init__(self, writer: MapWriter, side: Side) -> None:
        self._writer, self._keeps_left = writer, side == "left"
        self.movements: dict[Connection, Movement] = {}
        self.outlines: list[shapely.Geometry] = []
        """Of all that was written, in plan."""
        self.off_level: list[shapely.Geometry] = []
        """(x, y) points where a road is above or below the ground's usual level."""

    def road(self, road: Road) -> None:
        marks = [_marking(road, bound) for bound in range(len(road.offsets))]
        tags = {"osm_way": ";".join(map(str, sorted(road.edge.ways)))}
        road.lanelets = self._lanelets(road.bounds(), marks, road.edge.speed, tags)

    def junction(self, junction: Junction) -> None:
        own, corners = [], []
        for bundle in junction.bundles:
            bounds, turn = bundle.bounds(), bundle.turn
            speed = min(bundle.source.edge.speed, bundle.target.edge.speed)
            tags = {"turn_direction": turn.name.lower()} if junction.is_crossroads else {}
            lanelets = self._lanelets(bounds, _markings(bundle, junction), speed, tags)
            heading = np.array(xy(bundle.source.frame(bundle.source.street.length)[1]))
            crosses = turn == (Turn.RIGHT if self._keeps_left else Turn.LEFT)
            for index, connection in enumerate(bundle.connections):
                outline = _outline(*bounds[index : index + 2])
                own.append(Movement(lanelets[index], outline, heading, turn, crosses, 0))
                self.movements[connection] = own[-1]
            corners += bounds
        if own and junction.is_crossroads:
            hull = shapely.MultiPoint(np.concatenate(corners)).convex_hull.simplify(0.2)
            write_area(self._writer, own, np.array(hull.exterior.coords[:-1]))

    def _lanelets(
        self, bounds: list[Floats], marks: Iterable[Tags], speed: float, tags: Tags
    ) -> list[int]:
        """`bounds` are in order from the kerb."""
        self.outlines.append(_outline(bounds[0], bounds[-1]))
        samples = polyline.resampled(bounds[0], 5.0)
        self.off_level += list(shapely.points(samples[np.abs(samples[:, 2]) > 0.2, :2]))
        ways = [self._writer.way(line, **mark) for line, mark in zip(bounds, marks, strict=True)]
        tags = tags | {
            "subtype": "road",
            "location": "nonurban" if speed > FAST else "urban",
            "one_way": "yes",
            "speed_limit": f"{speed / KMH:.1f}".removesuffix(".0"),
        }
        pairs = (pair if self._keeps_left else pair[::-1] for pair in itertools.pairwise(ways))
        return [self._writer.lanelet(left, right, **tags) for left, right in pairs]


def _outline(one: Floats, other: Floats) -> shapely.Geometry:
    return shapely.make_valid(shapely.Polygon(np.vstack([one, other[::-1]])[:, :2]))


def _marking(road: Road, bound: int) -> Tags:
    lanes, roads = len(road.edge.widths), road.street.roads
    if 0 < bound < lanes:
        return _DASHED
    if bound == 0 or len(roads) == 1:
        return _SOLID if road.edge.type.is_marked else _KERB
    if any(len(own.edge.widths) > 1 for own in roads):
        return _SOLID
    return _CENTRE if road.edge.type.is_marked else _VIRTUAL


def _markings(bundle: Bundle, junction: Junction) -> list[Tags]:
    """A line runs on where it is the same at both ends, and no other road crosses."""
    first, count, marks = bundle.connections[0], len(bundle.connections), []
    for index in range(count + 1):
        before = _marking(bundle.source, first.source_lane + index)
        is_same = before == _marking(bundle.target, first.target_lane + index)
        is_between = 0 < index < count
        if junction.is_crossroads:
            marks.append(_DASHED if is_between and bundle.runs_on else _VIRTUAL)
        else:
            marks.append(before if is_same and (is_between or before != _DASHED) else _VIRTUAL)
    return marks
