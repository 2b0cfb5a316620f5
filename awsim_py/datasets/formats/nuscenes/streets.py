"""The part of a road network that a dataset's drives come near, as shapes in plan."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.maps.network import CAR_PARKS, LEVEL_GAP_M, Line, RoadNetwork, Strip

_SHARED_IN_A_JUNCTION = 0.15
"""Of a lane's area, with another lane."""
_SEAM_M = 0.05


class DrivenLane(NamedTuple):
    """Its (n, 3) lines run the way that it is driven."""

    id: int
    """Both directions of a two-way lanelet have the same."""
    left: Floats
    right: Floats
    centre: Floats
    outline: shapely.Polygon
    successors: tuple[int, ...]


def outline_of(points: Floats) -> shapely.Polygon:
    """The largest valid polygon within a ring, which may cross itself or have no area."""
    ring = shapely.Polygon(np.vstack([points, points[:1], points[:1]])[:, :2])
    return max(polygons_of(ring.buffer(0)), key=shapely.area, default=shapely.Polygon())


def between(left: Floats, right: Floats) -> shapely.Polygon:
    return outline_of(np.vstack([left, right[::-1]]))


def polygons_of(shape: shapely.Geometry) -> list[shapely.Polygon]:
    return [part for part in shapely.get_parts(shape) if part.area > 0]


def united(outlines: Iterable[shapely.Polygon]) -> list[shapely.Polygon]:
    """Without the slivers that are left where bounds almost meet."""
    grown = shapely.buffer(list(outlines), _SEAM_M, join_style="mitre")
    return polygons_of(shapely.union_all(grown).buffer(-_SEAM_M, join_style="mitre"))


class Streets:
    """What reaches into the `window` is kept whole."""

    def __init__(self, network: RoadNetwork, window: shapely.Polygon) -> None:
        self.network, self._window = network, window
        self.lanes = {
            index: lane
            for index, lane in enumerate(_driven_lanes(network))
            if window.intersects(lane.outline)
        }
        """By their indices in the network, after which come its links."""
        self.in_junctions = self._overlapping()
        self.roadway = self._strips(network.roadway)
        self.crosswalks = self._strips(network.crosswalks)
        self.walkways = self._strips(network.walkways)
        parks = (outline_of(area.outline) for area in network.areas if area.kind in CAR_PARKS)
        self.car_parks = list(filter(window.intersects, parks))

    @property
    def paved(self) -> list[shapely.Polygon]:
        return [*self.roadway, *self.crosswalks, *self.walkways, *self.car_parks]

    def has(self, line: Line) -> bool:
        return len(line.points) > 1 and self._window.intersects(shapely.LineString(line.points))

    def _strips(self, strips: Iterable[Strip]) -> list[shapely.Polygon]:
        outlines = (between(strip.left.points, strip.right.points) for strip in strips)
        return list(filter(self._window.intersects, outlines))

    def _overlapping(self) -> set[int]:
        """Not every format marks a junction's lanes, but in all of them those overlap."""
        indices, lanes = list(self.lanes), list(self.lanes.values())
        outlines, found = np.array([lane.outline for lane in lanes], object), set()
        for one, other in shapely.STRtree(outlines).query(outlines, "intersects").T:
            shared = outlines[one].intersection(outlines[other])
            is_much = shared.area > _SHARED_IN_A_JUNCTION * outlines[one].area
            if is_much and lanes[one].id != lanes[other].id:
                heights = [_height(lanes[each].centre, shared.centroid) for each in (one, other)]
                found |= {indices[one]} if np.ptp(heights) < LEVEL_GAP_M else set()
        return found


def _height(centre: Floats, place: shapely.Point) -> float:
    return float(centre[np.linalg.norm(centre[:, :2] - (place.x, place.y), axis=1).argmin(), 2])


def _driven_lanes(network: RoadNetwork) -> Iterator[DrivenLane]:
    rows = [(lane.strip, list(lane.successors)) for lane in network.lanes]
    for link in network.links:
        rows[link.source][1].append(len(rows) if link.strip else link.target)
        rows += [(link.strip, [link.target])] if link.strip else []
    for strip, successors in rows:
        left, right = strip.left.points, strip.right.points
        yield DrivenLane(strip.id, left, right, strip.centre, between(left, right), (*successors,))
