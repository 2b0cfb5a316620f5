"""The paved surface that the lanelets add up to. Coordinates are float64 in the map frame."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy.spatial import cKDTree

from awsim_py.core.arrays import Bools, Floats, Ints
from awsim_py.maps import polyline
from awsim_py.maps.network import LEVEL_GAP_M, RoadNetwork, Strip

KERB_HEIGHT_M = 0.15
PAVEMENT_WIDTH_M = 2.4
DECK_DEPTH_M = 0.4
"""How far an elevated road reaches below its surface."""

_SLIVER_M = 1.0
"""Gaps between lanelets narrower than twice this are paved over."""
_ISLAND_M2 = 25.0

Shapes = NDArray[np.object_]


def strip_triangles(strips: Iterable[Strip]) -> Floats:
    """(n, 3 corners, 3) m."""
    pieces = [np.empty((0, 3, 3))]
    for strip in strips:
        left, right = strip.rungs
        left_moves = (left[1:] != left[:-1]).any(axis=1, keepdims=True)
        pieces.append(
            np.stack([left[:-1], right[:-1], np.where(left_moves, left[1:], right[1:])], 1)
        )
    triangles = np.concatenate(pieces)
    return triangles[np.abs(_plan_area(triangles)) > 1e-8]


def _plan_area(triangles: Floats) -> Floats:
    u, v = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
    return np.asarray((u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]) / 2)


class RoadSurface:
    def __init__(self, network: RoadNetwork) -> None:
        self._strips = network.roadway

    @cached_property
    def outline(self) -> shapely.Geometry:
        """All roads in plan, with the slivers and small holes between lanelets closed."""
        closed = self._lanelets_in_plan.buffer(_SLIVER_M, 4).buffer(-_SLIVER_M, 4)
        parts = [
            shapely.Polygon(
                part.exterior,
                [hole for hole in part.interiors if shapely.Polygon(hole).area > _ISLAND_M2],
            )
            for part in shapely.get_parts(closed)
        ]
        outline = shapely.union_all([*parts, self._lanelets_in_plan])
        shapely.prepare(outline)
        return outline

    @cached_property
    def triangles(self) -> Floats:
        """(n, 3 corners, 3) m: the lanelets and the paving between them."""
        gaps = shapely.get_parts(self.outline.difference(self._lanelets_in_plan))
        gaps = shapely.segmentize(gaps[shapely.area(gaps) > 0.01], 2.0)
        pieces = shapely.get_parts(shapely.constrained_delaunay_triangles(gaps))
        plan = shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3]
        infill = np.dstack([plan, self.nearest_height(plan.reshape(-1, 2)).reshape(-1, 3)])
        # A gap in plan may lie between roads on different levels, which must stay apart.
        size = np.ptp(plan, axis=1).max(axis=1, initial=0)
        level = np.ptp(infill[:, :, 2], axis=1) < np.minimum(0.05 + 0.15 * size, 0.6)
        level &= np.abs(_plan_area(infill)) > 1e-8
        return np.concatenate([strip_triangles(self._strips), infill[level]])

    @cached_property
    def points(self) -> Floats:
        """(n, 3) m: the bounds and centre of every strip, about twice a metre."""
        lines = [(strip.left.points, strip.centre, strip.right.points) for strip in self._strips]
        return np.concatenate([polyline.resampled(line, 0.5) for three in lines for line in three])

    def nearest_height(self, plan: Floats) -> Floats:
        """(n,) height of the road nearest to each of (n, 2) points."""
        return np.asarray(self.points[self._point_index.query(plan)[1], 2])

    def height_under(self, points: Floats) -> Floats:
        """(n,) height of the road at each of (n, 3) points, on its level; NaN off the road."""
        rows, hits = self.overlaps(shapely.points(points[:, :2]))
        corners = self.triangles[hits]
        normal = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        along = ((points[rows, :2] - corners[:, 0, :2]) * normal[:, :2]).sum(axis=1)
        found = corners[:, 0, 2] - along / normal[:, 2]
        on_level = np.abs(found - points[rows, 2]) < LEVEL_GAP_M / 2
        heights = np.full(len(points), np.nan)
        np.fmax.at(heights, rows[on_level], found[on_level])
        return heights

    def overlaps(self, shapes: Shapes) -> Ints:
        """(2, n) each shape and row of `triangles` that meet in plan."""
        return np.asarray(self._triangle_index.query(shapes, "intersects"))

    def touches(self, shapes: Shapes, heights: Floats | None = None) -> Bools:
        """Does each shape reach a road in plan? With `heights`, only roads on its level count."""
        rows, hits = self.overlaps(shapes)
        if heights is not None:
            rows = rows[
                np.abs(self.triangles[hits, :, 2].mean(axis=1) - heights[rows]) < LEVEL_GAP_M
            ]
        return np.isin(np.arange(len(shapes)), rows)

    @cached_property
    def _lanelets_in_plan(self) -> shapely.Geometry:
        rings = (np.concatenate([s.rungs[0], s.rungs[1][::-1]])[:, :2] for s in self._strips)
        polygons = [shapely.Polygon(ring) for ring in rings]
        return shapely.union_all(
            shapely.make_valid(polygons, method="structure", keep_collapsed=False)
        )

    @cached_property
    def _triangle_index(self) -> shapely.STRtree:
        return shapely.STRtree(shapely.polygons(self.triangles[:, :, :2]))

    @cached_property
    def _point_index(self) -> cKDTree:
        return cKDTree(self.points[:, :2])
