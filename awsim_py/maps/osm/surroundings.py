"""Writes what lies beside the roads: buildings and walkways."""

import math
import re
from collections.abc import Iterator

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.maps import polyline
from awsim_py.maps.lanelet2.osm import Tags, number
from awsim_py.maps.lanelet2.tags import BUILDING_HEIGHT, MAX_BUILDING_M
from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.maps.osm.extract import Extract, layer

STOREY_M = 3.0
FURTHEST_M = 500.0
"""From the nearest road. The world's ground ends some way beyond."""
_USUAL_STOREYS = {
    **dict.fromkeys(("garage", "garages", "shed", "hut", "kiosk", "bungalow", "service"), 1),
    **dict.fromkeys(("apartments", "office", "hotel", "hospital", "university"), 4),
}
_WALKWAY_M, _SHORTEST_WALKWAY_M, _BANK_M = 1.8, 4.0, 30.0


class Surroundings:
    def __init__(self, extract: Extract, writer: MapWriter, roads: list[shapely.Geometry]) -> None:
        self._extract, self._writer, self._roads = extract, writer, shapely.STRtree(roads)

    def write_buildings(self) -> None:
        for key, tags, shape in self._footprints():
            is_aloft = (
                number(tags.get("building:min_level")) > 0 or metres(tags.get("min_height")) > 0
            )
            is_under = tags.get("location") == "underground" or layer(tags) < 0
            if is_aloft or is_under or tags["building"] in ("roof", "carport", "bridge"):
                self._extract.ignored.add("Buildings that do not stand on the ground", key)
            elif shape.is_empty:
                self._extract.notes.add("Buildings without a closed outline were left out", key)
            elif not self._is_in_reach(shape):
                self._extract.ignored.add(f"Buildings over {FURTHEST_M:.0f} m from a road", key)
            else:
                own = {"type": "building", "area": "yes", BUILDING_HEIGHT: self._height(key, tags)}
                for part in _without_holes(shape):
                    self._writer.way(_on_ground(part.exterior)[:-1], **own)

    def write_walkways(self, off_level: list[shapely.Geometry]) -> None:
        """They end at the kerb, where crosswalks and the pavements take over, and before the banks
        round the points `off_level`, which would bury them."""
        banks = shapely.union_all(shapely.buffer(off_level, _BANK_M, quad_segs=2))
        for way in self._extract.paths():
            line = self._extract.line(way.nodes)
            if not self._is_in_reach(line):
                self._extract.ignored.add(f"Paths that go {FURTHEST_M:.0f} m from a road", way.id)
                continue
            near = self._roads.geometries[self._roads.query(line, "dwithin", _WALKWAY_M)]
            rest = line - shapely.union_all(near).buffer(_WALKWAY_M / 2 + 0.1) - banks
            for piece in shapely.get_parts(shapely.line_merge(rest)):
                if piece.length > _SHORTEST_WALKWAY_M:
                    self._walkway(_on_ground(piece.simplify(0.1)))

    def _walkway(self, corners: Floats) -> None:
        middle = polyline.smoothed(polyline.resampled(corners, 1.0), 2)
        turns = np.abs(np.gradient(polyline.headings(middle)))
        is_kept = (turns > 0.005) | np.isin(np.arange(len(middle)), (0, len(middle) - 1))
        aside = _WALKWAY_M / 2 * polyline.left_normals(middle)
        left, right = (
            self._writer.way(bound[is_kept], type="virtual")
            for bound in (middle + aside, middle - aside)
        )
        tags = {"subtype": "walkway", "one_way": "no", "participant:pedestrian": "yes"}
        self._writer.lanelet(left, right, **tags)

    def _is_in_reach(self, shape: shapely.Geometry) -> bool:
        corners = shapely.points(shapely.get_coordinates(shape))
        found = self._roads.query_nearest(corners, FURTHEST_M, all_matches=False)
        return bool(found.shape[1] == len(corners))

    def _footprints(self) -> Iterator[tuple[str, Tags, shapely.Geometry]]:
        document, outlines = self._extract.document, set[int]()
        for relation in document.relations_of_type("multipolygon"):
            if relation.tags.get("building", "no") != "no":
                outlines.update(outer := relation.refs("way", "outer", ""))
                shape = self._enclosed(outer) - self._enclosed(relation.refs("way", "inner"))
                yield f"relation {relation.id}", relation.tags, shape
        for key, way in sorted(document.ways.items()):
            if way.tags.get("building", "no") != "no" and key not in outlines:
                yield f"way {key}", way.tags, self._enclosed([key])

    def _enclosed(self, way_ids: list[int]) -> shapely.Geometry:
        extract, ways = self._extract, self._extract.document.ways
        pieces = [piece for key in way_ids if key in ways for piece in extract.pieces(ways[key])]
        lines = shapely.union_all([extract.line(piece.nodes) for piece in pieces])
        return shapely.union_all(shapely.get_parts(shapely.polygonize(shapely.get_parts(lines))))

    def _height(self, key: str, tags: Tags) -> str:
        roof = np.nan_to_num(number(tags.get("roof:levels")))
        stated = metres(tags.get("height")), (number(tags.get("building:levels")) + roof) * STOREY_M
        height = next((value for value in stated if 1 <= value <= MAX_BUILDING_M), None)
        if height is None:
            self._extract.notes.add("Buildings without a height or levels got a usual one", key)
        return f"{height or _USUAL_STOREYS.get(tags['building'], 2) * STOREY_M:.2f}"


def metres(text: str | None) -> float:
    """From `12`, `12.5 m`, `40 ft` or `40'6"`. NaN from anything else."""
    if feet := re.fullmatch(r"""([\d.,]+)\s*(?:'|ft|feet)\s*(?:(\d+)")?""", text or ""):
        return 0.3048 * (number(feet[1]) + number(feet[2] or "0") / 12)
    metric = re.fullmatch(r"([\d.,]+)\s*(?:m|met(?:er|re)s?)?", text or "")
    return number(metric[1]) if metric else math.nan


def _without_holes(shape: shapely.Geometry) -> Iterator[shapely.Polygon]:
    """A Lanelet2 polygon is one ring, so a building is cut in two through each courtyard."""
    for part in shapely.get_parts(shape):
        if part.area < 1:
            continue
        if not part.interiors:
            yield part
            continue
        west, south, east, north = shapely.buffer(part, 1).bounds
        cut = shapely.Polygon(part.interiors[0]).representative_point().x
        for low, high in ((west, cut), (cut, east)):
            yield from _without_holes(part & shapely.box(low, south, high, north))


def _on_ground(line: shapely.Geometry) -> Floats:
    return np.pad(shapely.get_coordinates(line), ((0, 0), (0, 1)))
