"""An OpenStreetMap extract to the Lanelet2 elements that the reader takes."""

import json
from importlib.metadata import version

import numpy as np

from awsim_py.core.cache import Arrays, cached_arrays, digest_of, source_digest
from awsim_py.core.errors import InputError
from awsim_py.maps.lanelet2.osm import OsmDocument, Side, parse_osm
from awsim_py.maps.lanelet2.placement import place
from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.maps.notes import Notes
from awsim_py.maps.osm.extract import Extract
from awsim_py.maps.osm.junctions import lay_junctions
from awsim_py.maps.osm.lanes import LaneWriter
from awsim_py.maps.osm.netconvert import build_net, find_netconvert
from awsim_py.maps.osm.roundabouts import widen_roundabouts
from awsim_py.maps.osm.rules import Rules
from awsim_py.maps.osm.side import driving_side
from awsim_py.maps.osm.streets import lay_roads
from awsim_py.maps.osm.surroundings import Surroundings
from awsim_py.maps.projector import Projector
from awsim_py.maps.source import MapSource

ATTRIBUTION = (
    "Map data © OpenStreetMap contributors, under the Open Database License: "
    "https://www.openstreetmap.org/copyright"
)
_UNUSED_KEYS = {
    "Railways": ("railway",),
    "Water": ("waterway", "water"),
    "Land use and vegetation": ("landuse", "leisure", "natural"),
    "Walls and fences": ("barrier",),
    "Parts of buildings": ("building:part",),
}


def read_extract(document: OsmDocument, digest: str, side: Side | None, notes: Notes) -> MapSource:
    """`digest` is of its files. Without a `side`, traffic keeps to that of the place."""
    digest = digest_of(digest, str(side), _sumo_version(), source_digest(__name__))
    converted = cached_arrays("extracts", digest, lambda: _convert(document, side))
    facts = json.loads(str(converted["facts"]))
    for warning in facts["warnings"]:
        notes.add(warning)
    lanelet2 = parse_osm(bytes(converted["xml"]), document.name, notes)
    placed = place(lanelet2, Projector(**facts["projector"]), notes)
    return MapSource(
        placed,
        digest,
        ignored=tuple(facts["ignored"]),
        attribution=ATTRIBUTION,
        driving_side=facts["side"],
    )


def _sumo_version() -> str:
    find_netconvert()
    return version("eclipse-sumo")


def _convert(document: OsmDocument, side: Side | None) -> Arrays:
    extract = Extract(document, Notes(), Notes())
    side = side or driving_side(extract.origin.latitude, extract.origin.longitude)
    widen_roundabouts(extract)
    xml = _lanelet2_xml(extract, side)
    for what, keys in _UNUSED_KEYS.items():
        ways = [key for key, way in sorted(document.ways.items()) if way.tags.keys() & keys]
        extract.ignored.add_each(f"{what}, in ways", ways)
    facts = {
        "projector": extract.projector.model_dump(),
        "side": side,
        "warnings": extract.notes.warnings(),
        "ignored": extract.ignored.warnings(),
    }
    return {"xml": np.void(xml), "facts": np.array(json.dumps(facts))}


def _lanelet2_xml(extract: Extract, side: Side) -> bytes:
    net = build_net(extract, side)
    if not net.edges:
        raise InputError(f"{extract.document.name}: its roads have no length. Check their nodes.")
    roads = lay_roads(net.edges, side)
    junctions = lay_junctions(net, roads, extract.notes)
    writer = MapWriter(extract.projector)
    lanes = LaneWriter(writer, side)
    for road in roads.values():
        lanes.road(road)
    for junction in junctions.values():
        lanes.junction(junction)
    streets = list(dict.fromkeys(road.street for road in roads.values()))
    Rules(extract, writer, streets, lanes.movements).write(net, junctions)
    surroundings = Surroundings(extract, writer, lanes.outlines)
    surroundings.write_walkways(lanes.off_level)
    surroundings.write_buildings()
    return writer.to_xml()
