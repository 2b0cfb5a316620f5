"""The map again, in a form that Autoware's loader accepts and places where we do."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from lxml import etree

from awsim_py.core.schema import dump_yaml
from awsim_py.maps.lanelet2.lanelets import bound_of
from awsim_py.maps.lanelet2.osm import Member, Relation, Way
from awsim_py.maps.lanelet2.placement import PlacedMap
from awsim_py.maps.lanelet2.tags import KMH
from awsim_py.maps.network import Lane
from awsim_py.maps.projector import MapOrigin, Projector

_NEEDS = {
    "traffic_light": ("refers",),
    "traffic_sign": ("refers",),
    "speed_limit": (),
    "right_of_way": ("right_of_way", "yield"),
    "all_way_stop": ("yield",),
    "crosswalk": ("refers",),
    "road_marking": ("refers",),
    "detection_area": ("refers", "ref_line"),
    "no_stopping_area": ("refers",),
    "no_parking_area": ("refers",),
    "bus_stop_area": ("refers",),
    "speed_bump": ("refers",),
    "virtual_traffic_light": ("start_line", "end_line"),
    "roundabout": (),
}
"""The regulatory elements that the loader knows, and the roles without which it refuses the map."""
_PLACE_TAGS = ("local_x", "local_y", "ele", "mgrs_code")
_NOWHERE = Projector(
    projector_type="TransverseMercator",
    map_origin=MapOrigin(latitude=0, longitude=0),
    scale_factor=1,
)
"""Gives a Local map latitudes and longitudes, without which Lanelet2 and JOSM see one point."""


def projector_yaml(projector: Projector) -> str:
    values: dict[str, Any] = {"projector_type": projector.projector_type}
    if projector.projector_type == "Local":
        return dump_yaml(values)
    values["vertical_datum"] = projector.vertical_datum
    if projector.projector_type == "MGRS":
        values["mgrs_grid"] = projector.mgrs_grid
    elif projector.map_origin:
        values["map_origin"] = projector.map_origin.model_dump() | {"altitude": 0.0}
    if projector.projector_type == "TransverseMercator":
        values["scale_factor"] = projector.scale_factor
    return dump_yaml(values)


def autoware_osm(
    placed: PlacedMap, lanes: Iterable[Lane] = (), **facts: str | None
) -> tuple[bytes, list[int]]:
    """The XML, and the ids of the relations that had to be left out. `lanes` are the map's own.

    Those `facts` that have a value become attributes of the root.
    """
    document, by_id = placed.document, {lane.id: lane for lane in lanes}
    ways = {way.id: way for way in placed.ways(sorted(document.ways))}
    relations = _loadable(placed, ways)
    root = etree.Element("osm", generator="awsim_py")
    root.attrib.update({key: value for key, value in facts.items() if value})
    etree.SubElement(root, "MetaInfo", format_version="1", map_version="1")
    root.extend(_nodes(placed))
    for way in ways.values():
        element = etree.SubElement(root, "way", id=str(way.id))
        element.extend(etree.Element("nd", ref=str(node)) for node in way.nodes)
        _add_tags(element, way.tags)
    for relation in relations.values():
        element = etree.SubElement(root, "relation", id=str(relation.id))
        for member in relation.members:
            etree.SubElement(
                element, "member", type=member.type, ref=str(member.ref), role=member.role
            )
        lane = by_id.get(relation.id)
        _add_tags(element, _drivable(relation.tags, lane) if lane else relation.tags)
    xml = etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)
    return bytes(xml), sorted(document.relations.keys() - relations.keys())


def _drivable(tags: Mapping[str, str], lane: Lane) -> dict[str, str]:
    """Autoware routes only on the subtype `road`, and plans 0 km/h where it finds no limit."""
    is_road = tags.get("subtype", "").lower() in ("", "lane", "junction_road", "connector")
    limit = {"speed_limit": f"{lane.speed_limit / KMH:.6g}"}
    return dict(tags) | limit | ({"subtype": "road"} if is_road else {})


def _nodes(placed: PlacedMap) -> Iterator[Any]:
    points = np.array(list(placed.positions.values()))
    projector = placed.projector if placed.projector.georeferenced else _NOWHERE
    geodetic = projector.to_geodetic(points)
    is_local = placed.projector.projector_type == "Local"
    for node, (x, y, z), (latitude, longitude, height) in zip(
        placed.positions, points, geodetic, strict=True
    ):
        lat, lon = (
            f"{value:.12f}" if np.isfinite(value) else "" for value in (latitude, longitude)
        )
        element = etree.Element("node", id=str(node), lat=lat, lon=lon)
        tags = {
            key: value
            for key, value in placed.document.nodes[node].tags.items()
            if key not in _PLACE_TAGS
        }
        ele = z if is_local else height
        _add_tags(
            element, tags | {"local_x": f"{x:.4f}", "local_y": f"{y:.4f}", "ele": f"{ele:.4f}"}
        )
        yield element


def _loadable(placed: PlacedMap, ways: dict[int, Way]) -> dict[int, Relation]:
    """It adds to `ways` one for each bound that the file has in pieces."""
    relations = dict(sorted(placed.document.relations.items()))
    spare = max([*placed.document.nodes, *placed.document.ways, *relations]) + 1
    for relation in placed.document.relations_of_type("lanelet"):
        members = [member for member in relation.members if member.role not in ("left", "right")]
        for role in ("left", "right"):
            if bound := bound_of(placed, relation, role):
                if len(set(relation.refs("way", role))) > 1:
                    bound, spare = bound._replace(id=spare), spare + 1
                    ways[bound.id] = bound
                members.append(Member("way", bound.id, role))
        relations[relation.id] = relation._replace(members=tuple(members))
    while True:
        known: dict[str, Mapping[int, Any]] = {
            "node": placed.positions,
            "way": ways,
            "relation": relations,
        }
        trimmed = (
            relation._replace(
                members=tuple(m for m in relation.members if m.ref in known.get(m.type, ()))
            )
            for relation in relations.values()
        )
        kept = {relation.id: relation for relation in trimmed if _is_whole(relation)}
        if kept == relations:
            return kept
        relations = kept


def _is_whole(relation: Relation) -> bool:
    needs = {
        "lanelet": ("left", "right"),
        "multipolygon": ("outer",),
        "regulatory_element": _NEEDS.get(relation.tags.get("subtype", "")),
    }.get(relation.tags.get("type", ""))
    return needs is not None and {member.role for member in relation.members}.issuperset(needs)


def _add_tags(element: Any, tags: Mapping[str, str]) -> None:
    for key, value in tags.items():
        is_number = key in ("speed_limit", "height", "width")
        etree.SubElement(element, "tag", k=key, v=value.replace(",", ".") if is_number else value)
