"""Widens roundabouts so small that drivers cut across them, which simulated ones cannot do."""

import math

import numpy as np
import shapely

from awsim_py.maps.lanelet2.osm import Way
from awsim_py.maps.osm.extract import Extract, xy

LEAST_RADIUS_M = 8.0
"""Of the middle of its lane."""


def widen_roundabouts(extract: Extract) -> None:
    rings = [way for way in extract.roads if way.tags.get("junction") == "roundabout"]
    node_at = {xy(extract.points[node]): node for way in rings for node in way.nodes}
    roads_at, swallowed = extract.roads_by_node(), set[int]()
    for island in shapely.get_parts(shapely.polygonize([extract.line(w.nodes) for w in rings])):
        if island.area >= math.pi * LEAST_RADIUS_M**2:
            continue
        ring = [node_at[corner] for corner in shapely.orient_polygons(island).exterior.coords[1:]]
        centre = complex(*island.centroid.coords[0])
        ways = {way.id: way for node in ring for way in roads_at[node]}.values()
        arms = [way for way in ways if way.tags.get("junction") != "roundabout"]
        _move_out(extract, ring, centre, arms)
        swallowed |= {
            node
            for way in arms
            for node in way.nodes[1:-1]
            if abs(extract.points[node] - centre) < LEAST_RADIUS_M + 1 and len(roads_at[node]) == 1
        }
        extract.notes.add(
            f"Roundabouts were widened to a radius of {LEAST_RADIUS_M:.0f} m, in ways",
            *(way.id for way in ways if way not in arms),
        )
    extract.roads = [
        way._replace(nodes=tuple(node for node in way.nodes if node not in swallowed))
        for way in extract.roads
    ]


def _move_out(extract: Extract, ring: list[int], centre: complex, arms: list[Way]) -> None:
    """`ring` runs anticlockwise. Each arm joins the new circle where it crossed it, if they then
    keep their order, and the nodes between follow."""
    bearings = np.unwrap(np.angle([extract.points[node] - centre for node in ring]))
    circle, shifts = shapely.Point(xy(centre)).buffer(LEAST_RADIUS_M).exterior, {}
    for way in arms:
        crossings = shapely.get_coordinates(extract.line(way.nodes) & circle) @ (1, 1j) - centre
        for node in set(way.nodes).intersection(ring) if len(crossings) else ():
            turns = np.angle(crossings * (extract.points[node] - centre).conjugate())
            shifts[bearings[ring.index(node)]] = min(turns, key=abs)
    if shifts:
        moved = bearings + np.interp(bearings, [*shifts], [*shifts.values()], period=math.tau)
        if (np.diff(moved, append=moved[0] + math.tau) > 0).all():
            bearings = moved
    for node, bearing in zip(ring, bearings, strict=True):
        extract.points[node] = complex(centre + LEAST_RADIUS_M * np.exp(1j * bearing))
