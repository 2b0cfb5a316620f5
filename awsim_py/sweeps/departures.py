"""Counts how often a vehicle strays over the edge of its lane."""

import numpy as np
import shapely

from awsim_py.core.arrays import Bools, Floats
from awsim_py.maps import polyline
from awsim_py.maps.network import RoadNetwork
from awsim_py.sweeps.boxes import Boxes

_MARGIN_M = 0.05
"""It closes the cracks between lanes that follow each other."""


class LaneAreas:
    def __init__(self, network: RoadNetwork) -> None:
        self._strips = [lane.strip for lane in network.lanes]
        self._strips += [link.strip for link in network.links if link.strip]
        self._rings = [np.r_[each.left.points, each.right.points[::-1]] for each in self._strips]
        self._index = shapely.STRtree([shapely.linestrings(ring).envelope for ring in self._rings])
        self._areas: dict[int, shapely.Geometry] = {}

    def departures(self, boxes: Boxes) -> int:
        """How often a side of the vehicle leaves the lanes that its centre drives along.

        A lane change is therefore none, unless it is into oncoming traffic.
        """
        sides = boxes.centres[:, None] + boxes.axes[:, None, 1] * [[1], [-1]] * boxes.halves[1]
        is_inside = np.zeros(sides.shape[:2], bool)
        for lane in self._index.query(shapely.multipoints(boxes.centres), "intersects").tolist():
            if self._is_driven_along(lane, boxes):
                is_inside |= self._holds(lane, sides)
        is_in_lane = is_inside[:, 0] & is_inside[:, 1]
        return int((is_in_lane[:-1] & ~is_in_lane[1:]).sum())

    def _is_driven_along(self, lane: int, boxes: Boxes) -> bool:
        moments = np.flatnonzero(self._holds(lane, boxes.centres))
        if not moments.size:
            return False
        middle, bound = moments[len(moments) // 2], self._strips[lane].left.points
        station, _ = polyline.project(bound, boxes.centres[middle])
        behind, ahead = polyline.at_stations(bound, station + np.array([-0.5, 0.5]))
        return bool((ahead - behind)[:2] @ boxes.axes[middle, 0] > 0)

    def _holds(self, lane: int, points: Floats) -> Bools:
        if lane not in self._areas:
            area = shapely.make_valid(shapely.Polygon(self._rings[lane][:, :2]))
            self._areas[lane] = area.buffer(_MARGIN_M, quad_segs=1)
            shapely.prepare(self._areas[lane])
        return np.asarray(shapely.contains_xy(self._areas[lane], points[..., 0], points[..., 1]))
