"""Runs SUMO's netconvert on an extract's roads, and reads the network that it builds."""

import importlib.util
import re
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from lxml import etree

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.maps import polyline
from awsim_py.maps.lanelet2.osm import Relation, Side, Tags, Way, number
from awsim_py.maps.lanelet2.tags import KMH
from awsim_py.maps.osm.extract import Extract, xy
from awsim_py.maps.osm.heights import with_heights
from awsim_py.maps.osm.road_types import ROAD_TYPES, RoadType

MOST_LANES = 16
_LONGEST_S = 900
_JUNCTION_M, _STUB_M = 45.0, 1.0
_OPTIONS = """
    --osm-files roads.osm --type-files types.xml --output-file net.xml --precision 4
    --xml-validation never --offset.disable-normalization --output.original-names
    --osm.elevation --osm.turn-lanes --geometry.remove --geometry.max-grade.fix false
    --junctions.join --default.junctions.radius 5 --rectangular-lane-cut --no-turnarounds
    --tls.guess-signals --tls.guess-signals.dist 30 --tls.guess-signals.slack 1
"""
"""Without validation it looks for no schema, and so never reaches for the network."""
_WAY_KEYS = re.compile(
    r"highway|oneway|junction|placement|(lanes|maxspeed|turn:lanes)(:forward|:backward)?"
)
_COMPLAINTS = {
    r"turn sign information .* edge '?-?(\d+)": "Turn lanes with no such turns ahead, in ways",
    r"Ignoring restriction relation '(\d+)": "Turn restrictions that lack a road, in relations",
    r"Value of key '(?:lanes|maxspeed).* edge '(\d+)": "Unreadable lanes or speed limits, in ways",
}


@dataclass(frozen=True, eq=False)
class Edge:
    """One direction of a road between two junctions. Its lanes count from the kerb."""

    start: str
    end: str
    type: RoadType
    ways: frozenset[int]
    widths: tuple[float, ...]
    speed: float
    """m/s."""
    inner_lane: Floats
    """(n, 3) m, map frame: the middle of the lane that is furthest from the kerb."""


@dataclass(eq=False)
class Connection:
    """From a lane to another, across a junction."""

    source: Edge
    source_lane: int
    target: Edge
    target_lane: int
    is_straight: bool
    has_signal: bool
    yields_to: list["Connection"] = field(default_factory=list)


@dataclass(frozen=True)
class Net:
    edges: list[Edge]
    connections: list[Connection]
    junction_of: dict[int, str]
    """By node of the extract. Nodes that lie close together are joined into one junction."""


def find_netconvert() -> Path:
    """Importing `sumo` would point PROJ, and with it pyproj, at SUMO's own data."""
    package = importlib.util.find_spec("sumo")
    if package is None or package.origin is None:
        raise ModuleNotFoundError(name="sumo")
    return Path(package.origin).parent / "bin" / "netconvert"


def build_net(extract: Extract, side: Side) -> Net:
    """Where turn lanes leave a road with no way in, it is built again without them."""
    roads, heights = with_heights(extract)
    net = _build(extract, roads, heights, side)
    entered = {connection.target for connection in net.connections}
    cut_off = {(edge.start, edge.end) for edge in net.edges if edge not in entered}
    junctions = {start for start, _ in cut_off}
    before = [e for e in net.edges if e.end in junctions and (e.end, e.start) not in cut_off]
    approaches = {way for edge in before for way in edge.ways}
    suspects = [w.id for w in roads if w.id in approaches and w.tags != _without_turns(w).tags]
    if not suspects:
        return net
    extract.ignored.add("Turn lanes that would cut a road off, in ways", *suspects)
    return _build(
        extract, [_without_turns(w) if w.id in suspects else w for w in roads], heights, side
    )


def _without_turns(way: Way) -> Way:
    return way._replace(tags={k: v for k, v in way.tags.items() if not k.startswith("turn:")})


def _build(extract: Extract, roads: list[Way], heights: dict[int, float], side: Side) -> Net:
    program, origin = find_netconvert(), extract.origin
    numbers: dict[tuple[str, int], str] = defaultdict(lambda: str(len(numbers) + 1))
    projection = (
        f"+proj=tmerc +lat_0={origin.latitude} +lon_0={origin.longitude} +ellps=WGS84 "
        f"+k={extract.projector.scale_factor}"
    )
    command = [str(program), *_OPTIONS.split(), "--proj", projection]
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "roads.osm").write_bytes(_roads_xml(extract, roads, heights, numbers))
        Path(scratch, "types.xml").write_bytes(_types_xml())
        log = _run(command + ["--lefthand"] * (side == "left"), scratch, extract.document.name)
        root = etree.parse(Path(scratch, "net.xml")).getroot()
    ids = {text: original for (_, original), text in numbers.items()}
    for pattern, complaint in _COMPLAINTS.items():
        extract.ignored.add_each(complaint, [ids[text] for text in re.findall(pattern, log)])
    return _read_net(root, ids)


def _run(command: list[str], folder: str, name: str) -> str:
    environment = {"SUMO_HOME": str(Path(command[0]).parents[1]), "LC_ALL": "C"}
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            capture_output=True,
            timeout=_LONGEST_S,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise InputError(
            f"{name}: netconvert did not finish in {_LONGEST_S} s. Take a smaller extract."
        ) from None
    log = done.stderr.decode(errors="replace")
    if done.returncode:
        cause = next(iter(re.findall(r"Error: (.*)", log)), log.strip().rpartition("\n")[2])
        raise InputError(
            f"{name}: netconvert cannot build its roads ({cause.rstrip('.')}; status "
            f"{done.returncode}). Correct the data, or take another extract."
        )
    return log


def _types_xml() -> bytes:
    root = etree.Element("types")
    for name, kind in ROAD_TYPES.items():
        values = {
            "id": f"highway.{name}",
            "priority": kind.rank,
            "speed": kind.speed_kmh * KMH,
            "numLanes": kind.lanes,
            "width": kind.lane_width,
            "oneway": int(kind.is_one_way),
        }
        etree.SubElement(root, "type", {key: str(value) for key, value in values.items()})
    return bytes(etree.tostring(root))


def _roads_xml(
    extract: Extract, roads: list[Way], heights: dict[int, float], ids: dict[tuple[str, int], str]
) -> bytes:
    """Only what bears on the lanes. `ids` gives positive ones, as netconvert needs."""
    root = etree.Element("osm", version="0.6")

    def add(kind: str, key: int, tags: Tags, **attributes: str) -> Any:
        element = etree.SubElement(root, kind, id=ids[kind, key], **attributes)
        element.extend(etree.Element("tag", k=k, v=v) for k, v in sorted(tags.items()))
        return element

    nodes = list(dict.fromkeys(node for way in roads for node in way.nodes))
    places = extract.projector.to_geodetic(np.array([(*xy(extract.points[n]), 0) for n in nodes]))
    signals = _signals(extract, nodes)
    for node, (latitude, longitude, _) in zip(nodes, places, strict=True):
        tags = {"ele": f"{heights.get(node, 0):.3f}"}
        if node in signals:
            tags["highway"] = "traffic_signals"
        add("node", node, tags, lat=f"{latitude:.10f}", lon=f"{longitude:.10f}")
    for way in roads:
        element = add("way", way.id, _way_tags(extract, way))
        element[:0] = [etree.Element("nd", ref=ids["node", node]) for node in way.nodes]
    for relation in extract.document.relations_of_type("restriction"):
        if rule := _restriction(extract, relation, ids):
            add("relation", relation.id, {"type": "restriction", "restriction": rule})[:0] = [
                etree.Element("member", type=kind, ref=ids[kind, ref], role=role)
                for kind, ref, role in relation.members
            ]
    return bytes(etree.tostring(root, pretty_print=True))


def _signals(extract: Extract, nodes: list[int]) -> set[int]:
    """Less those of crosswalks that belong to the signals of a junction."""
    found = {node for node in nodes if has_signal(extract.tags_of(node))}
    main = {node for node in found if extract.tags_of(node).get("highway") == "traffic_signals"}
    places = np.array([extract.points[node] for node in main])
    return main | {n for n in found if (np.abs(places - extract.points[n]) > _JUNCTION_M).all()}


def has_signal(tags: Tags) -> bool:
    is_rarely_red = tags.get("traffic_signals") in ("emergency", "blinker", "ramp_meter")
    named = "traffic_signals" in (tags.get("highway"), tags.get("crossing"))
    return (named or tags.get("crossing:signals") == "yes") and not is_rarely_red


def _way_tags(extract: Extract, way: Way) -> Tags:
    tags = {key: value for key, value in way.tags.items() if _WAY_KEYS.fullmatch(key)}
    for key, value in list(tags.items()):
        if key.startswith("maxspeed") and ":" in value:  # such as DE:urban
            tags[key] = value[:2].upper() + value[2:]
        elif key.startswith("lanes") and not (
            value.isdecimal() and 0 < number(value) <= MOST_LANES
        ):
            extract.notes.add("Odd numbers of lanes gave way to the usual one, in ways", way.id)
            del tags[key]
    if tags.get("junction") == "circular":
        tags.setdefault("oneway", "yes")
    return tags


def _restriction(extract: Extract, relation: Relation, ids: dict[tuple[str, int], str]) -> str:
    rule = relation.tags.get("restriction:motorcar", relation.tags.get("restriction", ""))
    # netconvert would take any rule that begins with `no_` for a ban.
    if not rule or rule.endswith("_on_red") or "motorcar" in relation.tags.get("except", ""):
        why = "that hold only at times or for others than cars"
    elif relation.refs("way", "via"):
        why = "that lead through a way"
    elif any((member.type, member.ref) not in ids for member in relation.members):
        why = "that lack a road"
    else:
        return rule
    extract.ignored.add(f"Turn restrictions {why}, in relations", relation.id)
    return ""


def _read_net(root: Any, ids: dict[str, int]) -> Net:
    on_rings = set(" ".join(root.xpath("roundabout/@edges")).split())
    edges = {
        element.get("id"): _edge(element, ids, element.get("id") in on_rings)
        for element in root.iterfind("edge")
        if element.get("function") is None
    }
    leaving: dict[str, list[Connection]] = defaultdict(list)
    connections = []
    for element in root.iterfind("connection"):
        if element.get("from") in edges:
            connection = Connection(
                edges[element.get("from")],
                int(element.get("fromLane")),
                edges[element.get("to")],
                int(element.get("toLane")),
                is_straight=element.get("dir") == "s",
                has_signal=element.get("tl") is not None,
            )
            leaving[f"{element.get('from')}_{connection.source_lane}"].append(connection)
            connections.append(connection)
    junction_of: dict[int, str] = {}
    for junction in root.iterfind("junction"):
        if junction.get("type") == "internal":
            continue
        joined = _original_ids(junction, ids) or [ids.get(junction.get("id"), 0)]
        junction_of |= dict.fromkeys(joined, junction.get("id"))
        links = [link for lane in junction.get("incLanes").split() for link in leaving[lane]]
        # A row for each link, with a digit for each link from the right: 1 if it must yield to it.
        for link, request in zip(links, junction.iterfind("request"), strict=False):
            row = zip(links, request.get("response")[::-1], strict=True)
            link.yields_to = [other for other, digit in row if digit == "1"]
    return Net(list(edges.values()), connections, junction_of)


def _edge(element: Any, ids: dict[str, int], is_on_ring: bool) -> Edge:
    lanes = element.findall("lane")
    inner_lane = _shape(lanes[-1])
    if is_on_ring and element.get("shape") and polyline.stations(inner_lane)[-1] < _STUB_M:
        inner_lane = _centred(inner_lane, _shape(element))
    return Edge(
        element.get("from"),
        element.get("to"),
        ROAD_TYPES[element.get("type").removeprefix("highway.")],
        frozenset(_original_ids(lanes[0], ids)),
        tuple(float(lane.get("width", 3.2)) for lane in lanes),
        float(lanes[0].get("speed")),
        inner_lane,
    )


def _shape(element: Any) -> Floats:
    corners = element.get("shape").split()
    return np.array([[*map(float, text.split(",")), 0.0][:3] for text in corners])


def _centred(stub: Floats, whole: Floats) -> Floats:
    """Where two junctions overlap, netconvert leaves a stub anywhere along the road between."""
    halfway = polyline.stations(whole)[-1] / 2
    points = polyline.at_stations(whole, halfway + np.array([-_STUB_M, _STUB_M]) / 2)
    return points + polyline.project(whole, stub[0])[1] * polyline.left_normals(points)


def _original_ids(element: Any, ids: dict[str, int]) -> list[int]:
    texts = " ".join(element.xpath("param[@key='origId']/@value")).split()
    return [ids[text] for text in texts if text in ids]
