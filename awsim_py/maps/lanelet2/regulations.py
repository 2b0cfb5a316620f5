"""Regulatory elements: traffic lights, stop signs and rights of way."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.maps import polyline
from awsim_py.maps.lanelet2.lanelets import Lanelet, line
from awsim_py.maps.lanelet2.osm import Relation, Way, number
from awsim_py.maps.lanelet2.placement import PlacedMap
from awsim_py.maps.lanelet2.stop_signs import STOP_CODES, Approaches, by_stop_line
from awsim_py.maps.network import (
    LEVEL_GAP_M,
    Bulb,
    Lane,
    Line,
    RightOfWay,
    SignalHead,
    StopSign,
    TrafficLight,
)
from awsim_py.maps.notes import Notes

DEFAULT_HEAD_HEIGHT_M = 0.45


class Regulations:
    """Reads the elements, with lanelet ids turned into indices of `lanes` and `crosswalks`."""

    def __init__(
        self,
        placed: PlacedMap,
        lanelets: list[Lanelet],
        lanes: tuple[Lane, ...],
        crosswalks: list[Lanelet],
        notes: Notes,
    ) -> None:
        self._placed, self._lanes, self._notes = placed, lanes, notes
        self._elements = placed.document.relations_of_type("regulatory_element")
        self._lanes_citing, self._crosswalks_citing = _citing(lanelets), _citing(crosswalks)
        self._lanes_of = defaultdict(list)
        for index, lane in enumerate(lanes):
            self._lanes_of[lane.id].append(index)
        cited = self._lanes_citing.keys() | self._crosswalks_citing.keys()
        notes.add_each(
            "Lanelets cite regulatory elements that do not exist",
            sorted(cited - placed.document.relations.keys()),
        )

    def traffic_lights(self) -> tuple[TrafficLight, ...]:
        return tuple(map(self._traffic_light, self._of_subtype("traffic_light")))

    def stop_signs(self, lights: tuple[TrafficLight, ...]) -> tuple[StopSign, ...]:
        found = [stop for e in self._of_subtype("traffic_sign") for stop in self._signposted(e)]
        found += [stop for e in self._of_subtype("all_way_stop") for stop in self._all_way(e)]
        # At a traffic light, the signs of a right of way count only while the light is off.
        lit = {lane for light in lights for lane in light.lanes}
        ruled = lit | {after for lane in lit for after in self._lanes[lane].successors}
        ruled |= {index for index, lane in enumerate(self._lanes) if lit & {*lane.successors}}
        obeyed = {sign.id for stop in found if stop.lanes for sign in stop.signs}
        for element in self._of_subtype("right_of_way"):
            ruled |= {lane for stop in found for lane in stop.lanes}
            found += self._yielding(element, ruled, obeyed)
        cited = {ref for element in self._elements for ref in element.refs("way", "refers")}
        self._notes.add_each(
            "Stop signs that no regulatory element refers to stop nobody",
            sorted(
                way.id
                for way in self._placed.document.ways.values()
                if way.tags.get("type") == "traffic_sign"
                and way.tags.get("subtype") in STOP_CODES
                and way.id not in cited
            ),
        )
        return tuple(found)

    def rights_of_way(self) -> tuple[RightOfWay, ...]:
        return tuple(
            RightOfWay(
                element.id,
                priority=self._member_lanes(element, "right_of_way"),
                yielding=self._member_lanes(element, "yield"),
                stop_line=self._stop_line(element),
            )
            for element in self._of_subtype("right_of_way")
        )

    def _signposted(self, element: Relation) -> list[StopSign]:
        signs, lines = self._lines(element, "refers"), self._lines(element, "ref_line")
        if not STOP_CODES & {element.tags.get("sign_type"), *(sign.subtype for sign in signs)}:
            return []
        lanes = self._lanes_citing[element.id]
        if len(lines) < 2:
            return [StopSign(element.id, signs, self._stop_line(element), tuple(lanes))]
        approaches = Approaches(self._lanes, lanes)
        own_lines = {lane: approaches.line_of(lane, lines) for lane in lanes}
        return by_stop_line(element.id, own_lines, signs, self._lanes)

    def _all_way(self, element: Relation) -> list[StopSign]:
        """Its stop lines, if it has any, are listed in the order of its lanelets."""
        lines = self._lines(element, "ref_line")
        own_lines = {
            lane: lines[position] if position < len(lines) else None
            for position, ref in enumerate(element.refs("relation", "yield"))
            for lane in self._lanes_of[ref]
        }
        signs = [sign for sign in self._lines(element, "refers") if sign.subtype in STOP_CODES]
        return by_stop_line(element.id, own_lines, signs, self._lanes)

    def _yielding(self, element: Relation, ruled: set[int], obeyed: set[int]) -> list[StopSign]:
        """Of a right of way, less the lanes and the signs that other elements have dealt with."""
        approaches = Approaches(self._lanes, self._member_lanes(element, "yield"))
        stopped = {
            lane: sign
            for lane, sign in approaches.stopped_by(self._lines(element, "refers")).items()
            if lane not in ruled and sign.id not in obeyed
        }
        lines = self._lines(element, "ref_line")
        own_lines = {lane: approaches.line_of(lane, lines) for lane in stopped}
        signs = list(dict.fromkeys(stopped.values()))
        return by_stop_line(element.id, own_lines, signs, self._lanes) if stopped else []

    def _of_subtype(self, subtype: str) -> list[Relation]:
        return [element for element in self._elements if element.tags.get("subtype") == subtype]

    def _member_lanes(self, element: Relation, role: str) -> tuple[int, ...]:
        return tuple(lane for ref in element.refs("relation", role) for lane in self._lanes_of[ref])

    def _lines(self, element: Relation, role: str) -> tuple[Line, ...]:
        return tuple(
            line(self._placed, way) for way in self._placed.ways(element.refs("way", role))
        )

    def _stop_line(self, element: Relation) -> Line | None:
        return next(iter(self._lines(element, "ref_line")), None)

    def _traffic_light(self, element: Relation) -> TrafficLight:
        housings = self._placed.ways(element.refs("way", "refers"))
        bulb_ways = self._placed.ways(element.refs("way", "light_bulbs"))
        heads = tuple(self._head(housing, housings, bulb_ways) for housing in housings)
        lanes = tuple(self._lanes_citing[element.id])
        crosswalks = tuple(self._crosswalks_citing[element.id])
        stop_line = self._stop_line(element)
        if stop_line and not lanes and not crosswalks:
            lanes = self._lanes_that_cross(stop_line, heads)
            self._notes.add(
                "Traffic lights that no lanelet cites govern the lanes across their stop line",
                element.id,
            )
        if lanes and stop_line is None:
            self._notes.add("Traffic lights have no stop line", element.id)
        if not any(head.bulbs for head in heads):
            self._notes.add("Traffic lights have no bulbs", element.id)
        if not lanes and not crosswalks:
            self._notes.add("Traffic lights belong to no lane or crosswalk", element.id)
        return self._at_road_height(TrafficLight(element.id, heads, stop_line, lanes, crosswalks))

    @cached_property
    def _centre_lines(self) -> shapely.STRtree:
        return shapely.STRtree([shapely.LineString(lane.strip.centre) for lane in self._lanes])

    def _lanes_that_cross(self, stop_line: Line, heads: tuple[SignalHead, ...]) -> tuple[int, ...]:
        """The lanes across the line. If they run both ways, those that run towards the heads."""
        crossing = shapely.LineString(stop_line.points[[0, -1]])
        middle = stop_line.points.mean(axis=0)
        towards_heads = sum((head.base.points[0] - middle for head in heads), np.zeros(3))
        crossed = sorted(self._centre_lines.query(crossing, "dwithin", distance=0.05).tolist())
        rises = {index: abs(self._nearest(index, middle)[0][2] - middle[2]) for index in crossed}
        facing = {
            index: self._nearest(index, middle)[1]
            for index in crossed
            if rises[index] < min(rises.values()) + LEVEL_GAP_M
        }
        best = max(facing.values(), key=towards_heads.dot, default=np.zeros(3))
        return tuple(index for index, forward in facing.items() if forward @ best > 0.5)

    def _nearest(self, lane: int, point: Floats) -> tuple[Floats, Floats]:
        """The lane's point that is nearest in plan, and its level direction there."""
        centre = self._lanes[lane].strip.centre
        nearest = np.linalg.norm((centre - point)[:, :2], axis=1).argmin()
        yaw = polyline.headings(centre)[nearest]
        return centre[nearest], np.array([np.cos(yaw), np.sin(yaw), 0.0])

    def _at_road_height(self, light: TrafficLight) -> TrafficLight:
        """Lights that were added to a hilly map in a 2D editor are measured from height 0."""
        if light.stop_line is None or not light.lanes:
            return light
        middle = light.stop_line.points.mean(axis=0)
        road = self._nearest(light.lanes[0], middle)[0]
        if abs(road[2] - middle[2]) < 1 or np.linalg.norm((road - middle)[:2]) > 10:
            return light
        self._notes.add("Traffic lights were moved to their road's height", light.id)
        up = np.array([0, 0, road[2] - middle[2]])
        heads = tuple(
            SignalHead(
                replace(head.base, points=head.base.points + up),
                head.height,
                tuple(replace(bulb, position=bulb.position + up) for bulb in head.bulbs),
            )
            for head in light.heads
        )
        return replace(
            light,
            heads=heads,
            stop_line=replace(light.stop_line, points=light.stop_line.points + up),
        )

    def _head(self, housing: Way, housings: list[Way], bulb_ways: list[Way]) -> SignalHead:
        nodes = self._placed.document.nodes
        bulbs = tuple(
            Bulb(self._placed.positions[node], colour, nodes[node].tags.get("arrow", ""))
            for way in bulb_ways
            if self._housing_of(way, housings) is housing
            for node in way.nodes
            if (colour := nodes[node].tags.get("color"))
        )
        height = number(housing.tags.get("height"))
        base = line(self._placed, housing)
        return SignalHead(base, height if height > 0 else DEFAULT_HEAD_HEIGHT_M, bulbs)

    def _housing_of(self, bulbs: Way, housings: list[Way]) -> Way:
        """The housing that the bulbs name, else the nearest."""
        middle = self._placed.points(bulbs).mean(axis=0)
        return min(
            housings,
            key=lambda housing: (
                str(housing.id) != bulbs.tags.get("traffic_light_id"),
                ((self._placed.points(housing).mean(axis=0) - middle) ** 2).sum(),
            ),
        )


def _citing(lanelets: list[Lanelet]) -> defaultdict[int, list[int]]:
    """For each regulatory element, the indices of the lanelets that cite it."""
    citing = defaultdict(list)
    for index, lanelet in enumerate(lanelets):
        for ref in dict.fromkeys(lanelet.relation.refs("relation", "regulatory_element")):
            citing[ref].append(index)
    return citing
