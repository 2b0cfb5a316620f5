"""Tiny OpenStreetMap extracts, drawn in metres east and north of a place."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
from lxml import etree
from pyproj import Geod

from awsim_py.maps.reader import load_map

BERLIN, TOKYO = (52.52, 13.4), (35.68, 139.76)


class Sketch:
    """Equal points are one node. In a tag's name, write `__` for a colon."""

    def __init__(self, place=BERLIN):
        self.place, self.root = place, etree.Element("osm", version="0.6")
        self._ids, self._nodes = itertools.count(1), {}

    def geodetic(self, x, y):
        azimuth, distance = np.degrees(np.arctan2(x, y)), np.hypot(x, y)
        longitude, latitude, _ = Geod(ellps="WGS84").fwd(*self.place[::-1], azimuth, distance)
        return latitude, longitude

    def node(self, point, **tags):
        if point not in self._nodes:
            lat, lon = (f"{degrees:.8f}" for degrees in self.geodetic(*point))
            self._nodes[point] = self._add("node", {}, lat=lat, lon=lon)
        return self._tag(self._nodes[point], tags).get("id")

    def way(self, *points, **tags):
        refs = [self.node(point) for point in points]
        way = self._add("way", tags)
        way[:0] = [etree.Element("nd", ref=ref) for ref in refs]
        return way.get("id")

    def road(self, *points, highway="secondary", **tags):
        return self.way(*points, highway=highway, **tags)

    def box(self, west, south, east, north, **tags):
        corners = (west, south), (east, south), (east, north), (west, north)
        return self.way(*corners, corners[0], **tags)

    def relation(self, *members, **tags):
        self._add("relation", tags)[:0] = [
            etree.Element("member", type=kind, ref=ref, role=role) for kind, ref, role in members
        ]

    def xml(self):
        self.root[:] = sorted(self.root, key=lambda e: ("node", "way", "relation").index(e.tag))
        return etree.tostring(self.root, pretty_print=True)

    def save(self, folder):
        (path := Path(folder, "extract.osm")).write_bytes(self.xml())
        return path

    def load(self, side=None):
        with tempfile.TemporaryDirectory() as folder:
            return load_map(self.save(folder), side)

    def on_map(self, network, x, y):
        """(2,) map coordinates."""
        return network.projector.to_map(np.array([(*self.geodetic(x, y), 0.0)]))[0, :2]

    def lane_at(self, network, x, y):
        point = self.on_map(network, x, y)
        return min(network.lanes, key=lambda lane: distance_to(lane.strip, point))

    def _add(self, kind, tags, **attributes):
        element = etree.SubElement(self.root, kind, id=str(next(self._ids)), **attributes)
        return self._tag(element, tags)

    def _tag(self, element, tags):
        for key, value in tags.items():
            etree.SubElement(element, "tag", k=key.replace("__", ":"), v=str(value))
        return element


def distance_to(strip, point):
    return np.linalg.norm(strip.centre[:, :2] - point, axis=1).min()


def crossing_streets(place=BERLIN):
    """A main road from west to east, and a residential one across it."""
    sketch = Sketch(place)
    sketch.road((-80, 0), (-12, 0), (0, 0), (80, 0))
    sketch.road((0, -80), (0, -12), (0, 0), (0, 80), highway="residential")
    return sketch
