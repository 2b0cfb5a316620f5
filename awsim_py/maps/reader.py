"""A map folder or file of any format to a `RoadNetwork`."""

import dataclasses
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from awsim_py.core.cache import digest_of, source_digest
from awsim_py.core.errors import InputError
from awsim_py.maps import town
from awsim_py.maps.lanelet2.files import (
    MAP_FILE,
    PROJECTOR_FILE,
    find_osm_file,
    find_projector_file,
    is_opendrive,
    osm_files,
)
from awsim_py.maps.lanelet2.gaps import link_gaps
from awsim_py.maps.lanelet2.lanelets import chained, line, read_lanelets
from awsim_py.maps.lanelet2.lanes import directed, link_lanes
from awsim_py.maps.lanelet2.osm import OsmDocument, Side, parse_osm
from awsim_py.maps.lanelet2.placement import PlacedMap, place
from awsim_py.maps.lanelet2.regulations import Regulations
from awsim_py.maps.lanelet2.sizes import check_sizes
from awsim_py.maps.lanelet2.tags import Use, building_height, flag, is_cycleway
from awsim_py.maps.lanelet2.tiles import joined
from awsim_py.maps.network import Area, Line, RoadNetwork, Strip
from awsim_py.maps.notes import Notes
from awsim_py.maps.osm.files import looks_like_extract, read_xml
from awsim_py.maps.projector import Projector, read_projector
from awsim_py.maps.source import MapSource

__all__ = [
    "MAP_FILE",
    "PROJECTOR_FILE",
    "find_osm_file",
    "find_projector_file",
    "load_map",
    "load_placed",
    "read_network",
    "roadless_network",
]


def load_map(path: Path | None, side: Side | None = None) -> RoadNetwork:
    """Read an Autoware map folder, divided or not, or a map file; None is the built-in town.

    `side` overrules the place's own in OpenStreetMap data, whose lanes are yet to be laid.
    """
    notes = Notes()
    with _collector_paused():
        return _network(_source(path, side, notes), notes)


def load_placed(path: Path | None, side: Side | None = None) -> PlacedMap:
    """The same map's Lanelet2 elements, placed as `load_map` places them."""
    return _source(path, side, Notes()).placed


def roadless_network(name: str) -> RoadNetwork:
    required = [
        field for field in dataclasses.fields(RoadNetwork) if field.default is dataclasses.MISSING
    ]
    nothing: list[Any] = [()] * (len(required) - 3)
    return RoadNetwork(name, "", Projector(projector_type="Local"), *nothing)


def read_network(xml: bytes, name: str, projector: Projector | None) -> RoadNetwork:
    notes = Notes()
    return _network(_lanelet2(parse_osm(xml, name, notes), digest_of(xml), projector, notes), notes)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """It would go over a large map's millions of elements again and again, and free none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _source(path: Path | None, side: Side | None, notes: Notes) -> MapSource:
    if path is None:
        xml = town.lanelet2_xml()
        document = parse_osm(xml, "the built-in town", notes)
        return _lanelet2(document, digest_of(xml), town.PROJECTOR, notes)
    source, digests = find_osm_file(path), []
    if is_opendrive(source):
        # A converter is imported late, so that it is no part of other maps' digests or start-up.
        from awsim_py.maps.opendrive.reader import read_opendrive  # noqa: PLC0415

        return read_opendrive(source, notes)

    def parse(file: Path) -> OsmDocument:
        xml = read_xml(file)
        digests.append(digest_of(xml))
        return parse_osm(xml, str(file), notes, looks_like_extract(xml))

    document = joined(map(parse, osm_files(source)), str(source))
    has_roads = any("highway" in way.tags for way in document.ways.values())
    if has_roads and not document.relations_of_type("lanelet"):
        from awsim_py.maps.osm.reader import read_extract  # noqa: PLC0415

        return read_extract(document, "".join(digests), side, notes)
    projector_file = find_projector_file(source)
    projector = read_projector(projector_file) if projector_file.exists() else None
    return _lanelet2(document, "".join(digests), projector, notes)


def _lanelet2(
    document: OsmDocument, digest: str, projector: Projector | None, notes: Notes
) -> MapSource:
    """`projector` is the one that the map declares."""
    if not document.relations_of_type("lanelet"):
        raise InputError(
            f"{document.name}: holds no lanelets, and no ways tagged highway. Give a Lanelet2 map, "
            "or an OpenStreetMap extract with roads."
        )
    return MapSource(
        place(document, projector, notes),
        digest_of(digest, repr(projector)),
        attribution=document.attribution,
        driving_side=document.driving_side,
    )


def _network(source: MapSource, notes: Notes) -> RoadNetwork:
    placed, name = source.placed, source.placed.document.name
    check_sizes(placed)
    lanelets = read_lanelets(placed, notes)
    driven = directed(lanelets)
    lanes = link_lanes(placed, driven, notes)
    if not any(lane.strip.length > 0 for lane in lanes):
        raise InputError(
            f"{name}: holds no lane that a vehicle may use. It needs a lanelet with a left and a "
            f"right bound and subtype=road. {' '.join(notes.warnings())}".strip()
        )

    def strips(*uses: Use) -> tuple[Strip, ...]:
        return tuple(lanelet.strip(placed) for lanelet in lanelets if lanelet.use in uses)

    crosswalks = [lanelet for lanelet in lanelets if lanelet.use is Use.CROSSWALK]
    regulations = Regulations(placed, driven, lanes, crosswalks, notes)
    lights = regulations.traffic_lights()
    stop_lines = {drawn.id: drawn for drawn in _lines(placed, "stop_line")}
    stop_lines |= {light.stop_line.id: light.stop_line for light in lights if light.stop_line}
    return RoadNetwork(
        name=name,
        digest=digest_of(source.digest, source_digest(__name__)),
        projector=placed.projector,
        lanes=lanes,
        links=link_gaps(lanes, notes),
        crosswalks=strips(Use.CROSSWALK),
        walkways=strips(Use.WALKWAY),
        other_strips=strips(Use.OTHER, Use.UNKNOWN),
        cycleways=tuple(each.strip(placed) for each in lanelets if is_cycleway(each.relation.tags)),
        parking_spaces=_lines(placed, "parking_space"),
        stop_lines=tuple(stop_lines.values()),
        traffic_lights=lights,
        stop_signs=regulations.stop_signs(lights),
        rights_of_way=regulations.rights_of_way(),
        areas=_areas(placed, notes),
        warnings=notes.warnings(),
        ignored=source.ignored,
        attribution=source.attribution,
        driving_side=source.driving_side,
        road_coordinates=source.road_coordinates(lanes) if source.road_coordinates else None,
    )


def _lines(placed: PlacedMap, kind: str) -> tuple[Line, ...]:
    ids = sorted(way.id for way in placed.document.ways.values() if way.tags.get("type") == kind)
    return tuple(line(placed, way) for way in placed.ways(ids))


def _areas(placed: PlacedMap, notes: Notes) -> tuple[Area, ...]:
    areas = []
    for relation in placed.document.relations_of_type("multipolygon"):
        outer = chained(placed.ways(relation.refs("way", "outer")))
        rings = [placed.points(ring) for ring in outer if len(ring.nodes) > 2]
        if not rings:
            notes.add("Areas without an outline were left out", relation.id)
        kind = relation.tags.get("subtype", "")
        areas += [Area(relation.id, kind, ring) for ring in rings]
    polygons = [way.id for way in placed.document.ways.values() if flag(way.tags.get("area"))]
    for way in placed.ways(sorted(polygons)):
        if len(way.nodes) > 2:
            kind, height = way.tags.get("type", ""), building_height(way.tags)
            areas.append(Area(way.id, kind, placed.points(way), height))
    return tuple(areas)
