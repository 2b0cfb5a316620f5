"""How long a map takes to read, and how that grows with an OpenDRIVE map's size."""

import copy
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from lxml import etree

from awsim_py.benchmarks.timing import cpu_seconds
from awsim_py.maps.lanelet2.files import find_osm_file, is_opendrive
from awsim_py.maps.reader import load_map

COPIES = 10
_APART_M = 10_000
_OWN_IDS = ("road", "junction", "signal", "signalReference", "controller")
_REFERENCES = ["junction", "elementId", "incomingRoad", "connectingRoad", "linkedRoad"]
_REFERENCES += ["signalId", "roadId", "high", "low"]


@dataclass(frozen=True)
class Reading:
    name: str
    lane_km: float
    cpu_s: float
    copies_cpu_s: float | None
    """For `COPIES` of an OpenDRIVE map in one file."""


def measure(path: Path | None) -> Reading:
    network = load_map(path)  # The imports are not timed.
    lane_km = sum(lane.strip.length for lane in network.lanes) / 1000
    once, many = min(cpu_seconds(load_map, path) for _ in range(3)), None
    if path and is_opendrive(source := find_osm_file(path)):
        with TemporaryDirectory() as folder:
            (file := Path(folder) / "copies.xodr").write_bytes(side_by_side(source, COPIES))
            many = cpu_seconds(load_map, file)
    return Reading(network.name, lane_km, once, many)


def side_by_side(path: Path, copies: int) -> bytes:
    """An OpenDRIVE file with that many copies of another's roads, each with ids of its own."""
    root = etree.parse(path, etree.XMLParser(recover=True, resolve_entities=False)).getroot()
    originals = list(root.iterchildren("{*}road", "{*}junction", "{*}controller"))
    for number in range(1, copies):
        for clone in map(copy.deepcopy, originals):
            root.append(clone)
            for element in clone.iter(etree.Element):
                tag = etree.QName(element).localname
                for key in (*_REFERENCES, "id") if tag in _OWN_IDS else _REFERENCES:
                    if element.get(key, "-1") != "-1":
                        element.set(key, f"{element.get(key)}/{number}")
                if tag in ("geometry", "positionInertial"):
                    element.set("x", str(float(element.get("x")) + number * _APART_M))
    return bytes(etree.tostring(root))
