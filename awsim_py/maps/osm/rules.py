"""Writes crosswalks, traffic lights, stop signs and rights of way."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import shapely

from awsim_py.maps import polyline
from awsim_py.maps.drawing.junctions import Movement, write_head, write_rights_of_way
from awsim_py.maps.lanelet2.osm import Tags
from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.maps.osm.extract import Extract, xy
from awsim_py.maps.osm.junctions import Junction
from awsim_py.maps.osm.netconvert import Connection, Net, has_signal
from awsim_py.maps.osm.streets import Road, Street

_CROSSWALK_M, _ONTO_PAVEMENT_M = 3.0, 1.2
_STOP_LINE_M, _BEFORE_CROSSWALK_M = 0.5, 1.5
_CROSSWALK_AT_JUNCTION_M, _SIGN_AT_JUNCTION_M = 12.0, 40.0
_QUEUE_M, _STUB_M = 30.0, 5.0
_FROM_STREET_M = 20.0
"""A node may lie this far from its street's end, within the junction."""
_SIGN_CODES = {"stop": "stop_sign", "give_way": "yield_sign"}


class Rules:
    def __init__(
        self,
        extract: Extract,
        writer: MapWriter,
        streets: list[Street],
        movements: dict[Connection, Movement],
    ) -> None:
        self._extract, self._writer, self._movements = extract, writer, movements
        self._streets, self._ways_at = streets, extract.roads_by_node()
        self._axes = shapely.STRtree([shapely.LineString(street.axis) for street in streets])
        self._crosswalks: dict[Street, dict[float, int]] = defaultdict(dict)
        """Lanelet ids by station."""
        self._signs: dict[Road, str] = {}
        self._lit_roads: set[Road] = set()
        self._lit_crosswalks: set[int] = set()

    def write(self, net: Net, junctions: dict[str, Junction]) -> None:
        for node in sorted(self._ways_at):
            tags = self._extract.tags_of(node)
            is_for_trains = tags.get("railway", "").endswith("level_crossing")
            if tags.get("highway") == "crossing" or ("crossing" in tags and not is_for_trains):
                self._crossing(node, tags)
            if tags.get("highway") in _SIGN_CODES:
                roads = list(self._signed_roads(node, tags, net, junctions))
                self._signs |= dict.fromkeys(roads, tags["highway"])
                if not roads:
                    self._extract.ignored.add("Signs at no junction, on nodes", node)
        self._lit_roads = _lit_roads(junctions)
        for junction in junctions.values():
            self._junction(junction)

    def _locate(self, node: int) -> tuple[Street, float, bool] | None:
        """The node's street, its station there, and whether its way runs along the axis."""
        points, ways = self._extract.points, self._ways_at[node]
        index = ways[0].nodes.index(node)
        around = ways[0].nodes[max(index - 1, 0) : index + 2]
        tangent = np.exp(1j * np.angle(points[around[-1]] - points[around[0]]))
        place, found = np.array(xy(points[node])), []
        for number in self._axes.query(shapely.Point(place), "dwithin", _FROM_STREET_M).tolist():
            street = self._streets[number]
            station, aside = polyline.project(street.axis, place)
            alignment = (street.frames(station)[1] / tangent).real
            if street.roads[0].edge.ways & {way.id for way in ways}:
                found.append((abs(aside), number, station, bool(alignment > 0)))
        if not found:
            return None
        _, number, station, is_along = min(found)
        return self._streets[number], station, is_along

    def _crossing(self, node: int, tags: Tags) -> None:
        is_bare = tags.get("crossing") in ("no", "unmarked", "informal")
        if (is_bare or tags.get("crossing:markings") == "no") and not has_signal(tags):
            self._extract.ignored.add("Crossings without markings, on nodes", node)
            return
        if (found := self._locate(node)) is None:
            self._extract.ignored.add("Crossings amid a junction, on nodes", node)
            return
        street, station, _ = found
        margin = min(_CROSSWALK_M, street.length) / 2
        station = min(max(station, street.ends[0] + margin), street.ends[1] - margin)
        if all(abs(station - other) > _CROSSWALK_M for other in self._crosswalks[street]):
            self._crosswalks[street][station] = self._crosswalk(street, station)

    def _crosswalk(self, street: Street, station: float) -> int:
        """With no regulatory element: the plain Lanelet2 library refuses Autoware's for it."""
        road = street.roads[0]
        left, right = (
            self._writer.way(
                road.across(road.distance_at(station), _kerbs(road, _ONTO_PAVEMENT_M), ahead),
                type="pedestrian_marking",
            )
            for ahead in (-_CROSSWALK_M / 2, _CROSSWALK_M / 2)
        )
        tags = {"subtype": "crosswalk", "one_way": "no", "participant:pedestrian": "yes"}
        return self._writer.lanelet(left, right, **tags)

    def _signed_roads(
        self, node: int, tags: Tags, net: Net, junctions: dict[str, Junction]
    ) -> Iterator[Road]:
        """A sign on a junction's own node is for all its roads, or for the minor ones."""
        ways = self._ways_at[node]
        arms = sum(2 - (node in (way.nodes[0], way.nodes[-1])) for way in ways)
        if arms > 2 and (junction := junctions.get(net.junction_of.get(node, ""))):
            is_for_all = tags["highway"] == "stop" and tags.get("stop") != "minor"
            for bundle in junction.bundles:
                crosses = self._movements[bundle.connections[0]].crosses_oncoming
                if is_for_all or (bundle.connections[0].yields_to and not crosses):
                    yield bundle.source
        elif found := self._locate(node):
            street, station, is_along = found
            facing = {"forward": is_along, "backward": not is_along}.get(tags.get("direction", ""))
            ahead = {
                road: street.length - road.distance_at(station)
                for road in street.roads
                if facing != road.is_reversed or len(street.roads) == 1
                if junctions[road.edge.end].is_crossroads
            }
            if ahead and min(ahead.values()) < _SIGN_AT_JUNCTION_M:
                yield min(ahead, key=ahead.__getitem__)

    def _junction(self, junction: Junction) -> None:
        approaches: dict[Road, list[Connection]] = defaultdict(list)
        for bundle in junction.bundles:
            approaches[bundle.source] += bundle.connections
        for road, connections in approaches.items():
            if road in self._lit_roads:
                self._light(road, junction, connections)
            elif road in self._signs:
                self._sign(road)
        movements = [self._movements[c] for own in approaches.values() for c in own]
        if self._lit_roads & approaches.keys():
            write_rights_of_way(self._writer, movements, has_signals=True)
            self._pedestrian_lights(junction)
        else:
            self._rights_of_way(approaches)

    def _rights_of_way(self, approaches: dict[Road, list[Connection]]) -> None:
        """SUMO's, which go by the kinds of road, unless a sign says otherwise."""
        is_signed = {c: road in self._signs for road, own in approaches.items() for c in own}

        def yields(one: Connection, other: Connection) -> bool:
            if is_signed[one] == is_signed[other]:
                return other in one.yields_to
            return is_signed[one] and self._movements[one].conflicts_with(self._movements[other])

        for own in is_signed:
            lanelet = self._movements[own].lanelet
            waiting = [("yield", self._movements[c].lanelet) for c in is_signed if yields(c, own)]
            if waiting:
                members = [("right_of_way", lanelet), *waiting]
                self._writer.regulation("right_of_way", members, [lanelet])

    def _crosswalks_at_end(self, road: Road) -> dict[float, int]:
        """Lanelet ids by their distance along the road."""
        found = {road.distance_at(s): each for s, each in self._crosswalks[road.street].items()}
        nearest = road.street.length - _CROSSWALK_AT_JUNCTION_M
        return {distance: each for distance, each in found.items() if distance > nearest}

    def _stop_distance(self, road: Road) -> float:
        gap, length = _CROSSWALK_M / 2 + _BEFORE_CROSSWALK_M, road.street.length
        wanted = min([length - _STOP_LINE_M, *(at - gap for at in self._crosswalks_at_end(road))])
        return max(wanted, min(_STOP_LINE_M, length / 2))

    def _stop_line(self, road: Road) -> int:
        ends = road.across(self._stop_distance(road), road.offsets[[0, -1]])
        return self._writer.way(ends, type="stop_line")

    def _sign(self, road: Road) -> None:
        beside = road.offsets[0] + math.copysign(0.95, road.offsets[0])
        base = road.across(self._stop_distance(road), [beside + 0.35, beside - 0.35], up=2.0)
        sign = self._writer.way(base, type="traffic_sign", subtype=_SIGN_CODES[self._signs[road]])
        members = [("refers", sign), ("ref_line", self._stop_line(road))]
        self._writer.regulation("traffic_sign", members, road.lanelets)

    def _light(self, road: Road, junction: Junction, connections: list[Connection]) -> None:
        """On the far side of the junction, where a car that waits at the line can see it."""
        end, direction, _ = road.frame(road.street.length)
        exits = [bundle.target.frame(0)[0] for bundle in junction.bundles if bundle.source is road]
        ahead = np.clip(max(((point - end) / direction).real for point in exits), 10, 30)
        middle = road.offsets[0] / 2
        base = road.across(road.street.length, [middle + 0.6, middle - 0.6], ahead, up=5.2)
        bulbs = base[0] + np.outer([1 / 6, 1 / 2, 5 / 6], base[1] - base[0]) + (0, 0, 0.225)
        colours = ("green", "yellow", "red")[:: 1 if middle > 0 else -1]
        members = write_head(self._writer, base, 0.45, bulbs, colours)
        # The stop line is on the approach, but Autoware looks for lights on junction lanelets too.
        lanelets = [*road.lanelets, *(self._movements[c].lanelet for c in connections)]
        members.append(("ref_line", self._stop_line(road)))
        self._writer.regulation("traffic_light", members, lanelets)

    def _pedestrian_lights(self, junction: Junction) -> None:
        """For the crosswalks on its approaches. Those on one-way exits follow an implied light."""
        for road in dict.fromkeys(bundle.source for bundle in junction.bundles):
            for distance, crosswalk in self._crosswalks_at_end(road).items():
                if crosswalk not in self._lit_crosswalks:
                    self._lit_crosswalks.add(crosswalk)
                    self._pedestrian_light(road, distance, crosswalk)

    def _pedestrian_light(self, road: Road, distance: float, crosswalk: int) -> None:
        members, beside = [], _CROSSWALK_M / 2 + 0.5
        for kerb, sense in zip(_kerbs(road, _ONTO_PAVEMENT_M + 0.4), (1, -1), strict=True):
            ends = [
                road.across(distance, [kerb], beside + sense * half, 2.5) for half in (0.2, -0.2)
            ]
            bulbs = np.mean(ends, axis=0) + np.outer([0.6, 0.2], (0, 0, 1))
            members += write_head(self._writer, np.vstack(ends), 0.8, bulbs, ("red", "green"))
        self._writer.regulation("traffic_light", members, [crosswalk])


def _lit_roads(junctions: dict[str, Junction]) -> set[Road]:
    """Where there is no room to wait at a light, one before it rules both places."""
    bundles = [bundle for junction in junctions.values() for bundle in junction.bundles]
    signalled = {bundle.source for bundle in bundles if bundle.connections[0].has_signal}
    feeders: dict[Road, set[Road]] = defaultdict(set)
    for bundle in bundles:
        feeders[bundle.target].add(bundle.source)

    def follows_light(road: Road, room: float) -> bool:
        room -= max(road.street.length, _CROSSWALK_M)
        return room > 0 and any(f in signalled or follows_light(f, room) for f in feeders[road])

    lit = set()
    for road in signalled:
        if not follows_light(road, _QUEUE_M):
            lit |= feeders[road] if road.street.length < _STUB_M and feeders[road] else {road}
    return {road for road in lit if not follows_light(road, _QUEUE_M)}


def _kerbs(road: Road, beyond: float) -> tuple[float, float]:
    """Offsets that lie beyond the right side of the road's street, and beyond the left."""
    sides = [0.0, *(own.offsets[0] * (1 if own is road else -1) for own in road.street.roads)]
    return min(sides) - beyond, max(sides) + beyond
