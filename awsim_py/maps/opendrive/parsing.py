"""An OpenDRIVE file, of version 1.4 to 1.8, to a `RoadModel`."""

import math
from typing import Any

from awsim_py.core.errors import InputError
from awsim_py.maps.lanelet2.placement import MAX_COORDINATE_M, MAX_EXTENT_M
from awsim_py.maps.lanelet2.sizes import MAX_TOTAL_M, MOST_BOUND_NODES, MOST_LANELETS
from awsim_py.maps.notes import Notes
from awsim_py.maps.opendrive import curves
from awsim_py.maps.opendrive.elements import (
    Element,
    ElementError,
    child,
    children,
    cubics,
    integer,
    real,
    speed_of,
    tag_of,
    text,
    word,
)
from awsim_py.maps.opendrive.model import (
    Connection,
    Controller,
    GeoReference,
    Junction,
    Link,
    Road,
    RoadModel,
    RoadType,
    Surface,
)
from awsim_py.maps.opendrive.roadside import (
    MOST_ON_A_ROAD,
    parse_objects,
    parse_placement,
    parse_signal,
)
from awsim_py.maps.opendrive.sections import parse_sections
from awsim_py.maps.opendrive.speeds import with_referred_signs
from awsim_py.maps.xml_stream import XmlFormat, top_elements

MAX_TURNS = 20
"""Of one arc or spiral."""
_OPENDRIVE = XmlFormat(
    "OpenDRIVE", ("header", "road", "junction", "controller", "station"), "an OpenDRIVE file"
)
_SHAPES = ("line", "arc", "spiral", "poly3", "paramPoly3")
_CONTACTS = {"start": False, "end": True}
_SHORTEST_M = 1e-6
_UNUSED = {
    ("lateralProfile", "shape"): "The cross-section's <shape> is not applied on the roads",
    ("lateralProfile", "crossfall"): "<crossfall> is not applied on the roads",
    ("lateralProfile", "crossSectionSurface"): "<crossSectionSurface> is not applied on the roads",
    ("surface", "CRG"): "OpenCRG surfaces are not applied on the roads",
    ("objects", "tunnel"): "Tunnels are not built over the roads",
    ("railroad", "switch"): "Railway switches are not used on the roads",
}


def parse_opendrive(xml: bytes, name: str, notes: Notes, ignored: Notes | None = None) -> RoadModel:
    """`notes` takes what was repaired, and `ignored` what the model has no place for."""
    parser = _Parser(notes, ignored or Notes())
    for element in top_elements(xml, _OPENDRIVE, name, notes):
        try:
            parser.read(element)
        except ElementError as error:
            which = f"{tag_of(element)} {text(element, 'id')}".strip()
            raise InputError(f"{name}: {which}, {error}.") from None
    if not parser.roads:
        raise InputError(f"{name}: holds no <road>. Give an OpenDRIVE file with roads.")
    roads = with_referred_signs(parser.roads)
    return RoadModel(name, roads, parser.junctions, parser.controllers, parser.reference)


class _Parser:
    def __init__(self, notes: Notes, ignored: Notes) -> None:
        self._notes, self._ignored = notes, ignored
        self.roads: dict[str, Road] = {}
        self.junctions: dict[str, Junction] = {}
        self.controllers: dict[str, Controller] = {}
        self.reference = GeoReference("", (0, 0, 0), 0)
        self._metres, self._knots, self._objects = 0.0, 0, 0

    def read(self, element: Element) -> None:
        kind, name = tag_of(element), text(element, "id")
        if kind == "header":
            self._header(element)
        elif kind == "station":
            self._ignored.add("Stations are not built", name)
        elif kind == "controller":
            signals = dict.fromkeys(text(x, "signalId") for x in children(element, "control"))
            self.controllers[name] = Controller(name, text(element, "name"), tuple(signals))
        else:
            table: dict[str, Any] = self.roads if kind == "road" else self.junctions
            if not name or name in table:
                raise ElementError(element, "needs an id of its own. Give it one")
            table[name] = self._road(element) if kind == "road" else self._junction(element)

    def _header(self, header: Element) -> None:
        version = text(header, "revMajor"), text(header, "revMinor")
        if version not in [("1", minor) for minor in "45678"]:
            self._notes.add("The file is read as OpenDRIVE 1.4 to 1.8, though its version differs.")
        projection, offset = child(header, "geoReference"), child(header, "offset")
        x, y, z, heading = (
            0.0 if offset is None else real(offset, key, 0) for key in ("x", "y", "z", "hdg")
        )
        words = [] if projection is None else "".join(projection.itertext()).split()
        self.reference = GeoReference(" ".join(words), (x, y, z), heading)

    def _road(self, element: Element) -> Road:
        name, junction = text(element, "id"), text(element, "junction")
        geometries = self._geometries(element)
        drawn = max(geometry.s + geometry.knots[-1].s for geometry in geometries)
        length = real(element, "length", drawn)
        if abs(length - drawn) > 0.1 or length < 0:
            self._notes.add("Roads whose length is not their geometry's got the latter", name)
            length = drawn
        surface = Surface(
            curves.ReferenceLine(geometries),
            cubics(children(element, "elevationProfile", "elevation")),
            cubics(children(element, "lateralProfile", "superelevation")),
        )
        left_hand = word(element, "rule") == "lht"
        types = (
            RoadType(real(each, "s", 0), word(each, "type"), speed_of(child(each, "speed")))
            for each in children(element, "type")
        )
        road = Road(
            id=name,
            length=length,
            junction=None if junction in ("", "-1") else junction,
            left_hand=left_hand,
            surface=surface,
            lane_offset=cubics(children(element, "lanes", "laneOffset")),
            sections=parse_sections(element, length, left_hand),
            predecessor=self._link(element, "predecessor"),
            successor=self._link(element, "successor"),
            types=tuple(sorted(types, key=lambda each: each.s)),
            signals=tuple(map(parse_signal, children(element, "signals", "signal"))),
            references=tuple(map(parse_placement, children(element, "signals", "signalReference"))),
            objects=parse_objects(element, surface, self._ignored),
        )
        if len(road.signals) + len(road.references) > MOST_ON_A_ROAD:
            raise ElementError(element, f"has more than the limit of {MOST_ON_A_ROAD:,} signals")
        self._objects += len(road.objects) + len(road.signals) + len(road.references)
        if self._objects > MOST_LANELETS:
            raise ElementError(
                element, f"brings the map beyond the limit of {MOST_LANELETS:,} signals and objects"
            )
        self._note_unused(element, road)
        return road

    def _note_unused(self, element: Element, road: Road) -> None:
        for path, sentence in _UNUSED.items():
            if child(element, *path) is not None:
                self._ignored.add(sentence, road.id)
        if road.surface.superelevation and any(
            word(lane, "level") == "true" for lane in element.iter("{*}lane")
        ):
            self._ignored.add("Lanes marked as level lean with the rest of the roads", road.id)

    def _geometries(self, road: Element) -> list[curves.Geometry]:
        geometries = []
        for element in children(road, "planView", "geometry"):
            s, x, y, length = (real(element, key) for key in ("s", "x", "y", "length"))
            if not (length >= 0 and -_SHORTEST_M <= s <= MAX_EXTENT_M - length):
                raise ElementError(
                    element,
                    f"runs from s={s:g} for {length:g} m, not within the limit of 0 to "
                    f"{MAX_EXTENT_M // 1000} km. Correct it",
                )
            if max(abs(x), abs(y)) > MAX_COORDINATE_M:
                raise ElementError(
                    element,
                    f"lies beyond the limit of {MAX_COORDINATE_M // 1000:,} km from the origin. "
                    "Correct its x and y",
                )
            knots = _knots(element, max(length, _SHORTEST_M))
            geometries.append(curves.Geometry(s, complex(x, y), real(element, "hdg"), knots))
            self._metres, self._knots = self._metres + length, self._knots + len(knots)
            if self._metres > MAX_TOTAL_M or self._knots > MOST_BOUND_NODES:
                raise ElementError(
                    element,
                    f"brings the roads beyond the limit of {MAX_TOTAL_M // 1000:,} km or "
                    f"{MOST_BOUND_NODES:,} nodes. Cut the map down",
                )
        if not geometries:
            raise ElementError(road, "has no <geometry>. Add its <planView>")
        return geometries

    def _link(self, road: Element, role: str) -> Link | None:
        link = child(road, "link", role)
        if link is None or not (other := text(link, "elementId")):
            return None
        if text(link, "elementS"):
            self._ignored.add("Links into the middle of a road are not driven", text(road, "id"))
            return None
        if word(link, "elementType") == "junction":
            return Link("junction", other, None)
        return Link("road", other, _CONTACTS.get(word(link, "contactPoint")))

    def _junction(self, element: Element) -> Junction:
        name, is_virtual = text(element, "id"), word(element, "type") == "virtual"
        if is_virtual:
            self._ignored.add("The connections of virtual junctions are not driven", name)
        if child(element, "crossPath") is not None:
            self._ignored.add("A <crossPath> is a walkway without priority in the junctions", name)
        connections = tuple(
            Connection(
                text(each, "incomingRoad"),
                text(each, "connectingRoad") or text(each, "linkedRoad"),
                _CONTACTS.get(word(each, "contactPoint")),
                tuple((integer(x, "from"), integer(x, "to")) for x in children(each, "laneLink")),
            )
            for each in children(element, "connection")
            if not is_virtual
        )
        priorities = ((text(x, "high"), text(x, "low")) for x in children(element, "priority"))
        return Junction(name, connections, tuple(priorities))


def _knots(geometry: Element, length: float) -> list[curves.Knot]:
    shape = next(geometry.iterchildren(*("{*}" + tag for tag in _SHAPES)), None)
    if shape is None:
        raise ElementError(geometry, f"holds none of {', '.join(_SHAPES)}. Add its shape")
    kind = tag_of(shape)
    if kind == "poly3":
        return curves.graph_knots(length, [real(shape, key, 0) for key in "abcd"])
    if kind == "paramPoly3":
        cubic = [complex(real(shape, key + "U", 0), real(shape, key + "V", 0)) for key in "abcd"]
        end = length if word(shape, "pRange") == "arclength" else 1.0
        return curves.polynomial_knots(length, cubic, end)
    keys = ("curvStart", "curvEnd") if kind == "spiral" else ("curvature", "curvature")
    start, end = (0.0 if kind == "line" else real(shape, key) for key in keys)
    if max(abs(start), abs(end)) * length > MAX_TURNS * math.tau:
        raise ElementError(
            shape, f"winds beyond the limit of {MAX_TURNS} full turns. Check its curvature"
        )
    return curves.spiral_knots(length, start, end)
