"""An extract's roads, placed on a plane. Points in plan are complex numbers, x + iy in metres."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import shapely

from awsim_py.core.errors import InputError
from awsim_py.maps.lanelet2.osm import OsmDocument, Tags, Way, number
from awsim_py.maps.lanelet2.placement import MAX_EXTENT_M
from awsim_py.maps.lanelet2.sizes import MAX_BOUND_M, MAX_TOTAL_M
from awsim_py.maps.notes import Notes
from awsim_py.maps.osm.road_types import ROAD_TYPES
from awsim_py.maps.projector import MapOrigin, Projector

LONGEST_TUNNEL_M = 200.0
_NOT_THROUGH = ("driveway", "parking_aisle", "drive-through", "emergency_access")
_ON_FOOT = ("footway", "path", "pedestrian", "steps")


class Extract:
    """`notes` takes what is repaired, and `ignored` what is left unused."""

    def __init__(self, document: OsmDocument, notes: Notes, ignored: Notes) -> None:
        self.document, self.notes, self.ignored = document, notes, ignored
        self._spare_ids = itertools.count(min([0, *document.nodes, *document.ways]) - 1, -1)
        drivable = [way for _, way in sorted(document.ways.items()) if self._is_road(way)]
        places = {
            key: (node.latitude, node.longitude)
            for key, node in document.nodes.items()
            if abs(node.latitude) <= 90 and abs(node.longitude) <= 180
        }
        on_roads = [places[node] for way in drivable for node in way.nodes if node in places]
        self.origin = _middle(on_roads or [(0.0, 0.0)])
        self.projector = Projector(projector_type="TransverseMercator", map_origin=self.origin)
        geodetic = np.array([(*place, 0.0) for place in places.values()]).reshape(-1, 3)
        plan = self.projector.to_map(geodetic).clip(-1e9, 1e9).tolist()
        self.points = {key: complex(x, y) for key, (x, y, _) in zip(places, plan, strict=True)}
        self.roads = [piece for way in drivable for piece in self._road_pieces(way)]
        self._check_size()

    def roads_by_node(self) -> dict[int, list[Way]]:
        found = defaultdict(list)
        for way in self.roads:
            for node in dict.fromkeys(way.nodes):
                found[node].append(way)
        return found

    def tags_of(self, node: int) -> Tags:
        return self.document.nodes[node].tags if node in self.document.nodes else {}

    def add_node(self, point: complex) -> int:
        self.points[node := next(self._spare_ids)] = point
        return node

    def line(self, nodes: Iterable[int]) -> shapely.LineString:
        return shapely.LineString([xy(self.points[node]) for node in nodes])

    def pieces(self, way: Way) -> Iterator[Way]:
        """The stretches of a way between the nodes that the extract was cut off from."""
        for is_there, run in itertools.groupby(way.nodes, self.points.__contains__):
            nodes = tuple(node for node, _ in itertools.groupby(run))
            if is_there and len(nodes) > 1:
                yield way._replace(nodes=nodes)

    def paths(self) -> Iterator[Way]:
        """The ways for pedestrians that lie on the ground."""
        for _, way in sorted(self.document.ways.items()):
            if way.tags.get("highway") in _ON_FOOT:
                if layer(way.tags) or "yes" in (way.tags.get("area"), way.tags.get("indoor")):
                    self.ignored.add("Squares, and paths indoors or off the ground", way.id)
                else:
                    yield from self.pieces(way)

    def _is_road(self, way: Way) -> bool:
        tags, kind = way.tags, way.tags.get("highway")
        if kind is None or kind in _ON_FOOT:
            return False
        rights = (tags.get(key) for key in ("motorcar", "motor_vehicle", "vehicle", "access"))
        if kind not in ROAD_TYPES:
            self.ignored.add(f"Ways tagged highway={kind}", way.id)
        elif tags.get("service") in _NOT_THROUGH or tags.get("area") == "yes":
            self.ignored.add("Driveways, parking aisles and paved areas", way.id)
        elif next(filter(None, rights), "") == "no":
            self.ignored.add("Roads that are closed to cars", way.id)
        else:
            return True
        return False

    def _road_pieces(self, way: Way) -> list[Way]:
        pieces = list(self.pieces(way))
        if not all(node in self.points for node in way.nodes):
            self.notes.add("Roads were cut off at nodes that the extract lacks, in ways", way.id)
        length = sum(self.line(piece.nodes).length for piece in pieces)
        if way.tags.get("tunnel") == "yes" and length > LONGEST_TUNNEL_M:
            self.ignored.add(f"Tunnels longer than {LONGEST_TUNNEL_M:.0f} m", way.id)
            return []
        return pieces[:1] + [piece._replace(id=next(self._spare_ids)) for piece in pieces[1:]]

    def _check_size(self) -> None:
        name, total = self.document.name, 0.0
        if not self.roads:
            raise InputError(
                f"{name}: holds no lanelets, and no OpenStreetMap road that a car may use. Give a "
                "Lanelet2 map, or an extract with highway=* ways and their nodes."
            )
        for way in self.roads:
            if not all(abs(self.points[node]) < MAX_EXTENT_M for node in way.nodes):
                raise InputError(
                    f"{name}: way {way.id} reaches beyond the limit of {MAX_EXTENT_M // 1000} km "
                    "from the middle of the map. Correct its nodes, or take a smaller extract."
                )
            if (length := self.line(way.nodes).length) > MAX_BOUND_M:
                raise InputError(
                    f"{name}: way {way.id} is {length / 1000:,.0f} km long, beyond the limit of "
                    f"{MAX_BOUND_M // 1000} km. Check its nodes' coordinates, or split it."
                )
            total += 2 * length
        if total > MAX_TOTAL_M:
            raise InputError(
                f"{name}: its roads add up to more than the limit of {MAX_TOTAL_M // 2000:,} km. "
                "Take a smaller extract."
            )


def layer(tags: Tags) -> float:
    """Which of two ways that cross lies above the other."""
    if math.isfinite(stated := number(tags.get("layer"))):
        return stated
    is_tunnel = tags.get("tunnel", "no") not in ("no", "building_passage")
    return float(tags.get("bridge", "no") != "no") - is_tunnel


def xy(point: Any) -> tuple[float, float]:
    return point.real, point.imag


def _middle(places: list[tuple[float, float]]) -> MapOrigin:
    """A median that is one of the values, which also suits a map across the 180th meridian."""
    latitude, longitude = np.sort(places, axis=0)[len(places) // 2].round(3).tolist()
    return MapOrigin(latitude=latitude, longitude=longitude)
