"""The ego's surroundings from above, with its heading up: as channels, or as a picture."""

import cmath
import math
from collections.abc import Iterator

import numpy as np
import shapely
from PIL import Image, ImageDraw

from awsim_py.core.actors import DRIVES, WALKS
from awsim_py.core.arrays import Floats, Ints
from awsim_py.gym.course import Course, Situation
from awsim_py.gym.state_vector import on_level
from awsim_py.maps import polyline
from awsim_py.sim.road_map import RoadMap
from awsim_py.vehicle.settings import VehicleSettings

_COLOURS = {
    "road": (70, 74, 82),
    "route": (52, 112, 178),
    "lane_edges": (190, 192, 196),
    "stop_lines": (235, 64, 52),
    "vehicles": (245, 178, 52),
    "pedestrians": (240, 110, 200),
    "obstacles": (165, 120, 80),
    "ego": (80, 220, 120),
}
CHANNELS = tuple(_COLOURS)
_GROUND = (28, 38, 32)
_EGO_FROM_TOP = 0.75
_ROUTE_WIDTH_M, _STOP_LINE_M = 2.0, (0.8, 3.5)
_PIECE = 20
"""Points of a lane's edge that are drawn, or left out, together."""
_CORNERS = np.array([1, 1, -1, -1]) / 2, np.array([1j, -1j, -1j, 1j]) / 2


class BirdsEye:
    def __init__(
        self, road_map: RoadMap, vehicle: VehicleSettings, pixels: int, metres: float
    ) -> None:
        """It is a square of `pixels` and `metres` a side."""
        self._outline, self._vehicle = road_map.outline, vehicle
        self._pixels, self._scale = pixels, pixels / metres
        self._reach_m = metres * math.hypot(0.5, _EGO_FROM_TOP) + 8
        self._edges = list(_lane_edges(road_map))
        self._middles = np.array([edge[len(edge) // 2] for edge in self._edges], complex)
        self._here = self._turn = 0j

    def channels(self, now: Situation, course: Course) -> Ints:
        """(pixels, pixels, CHANNELS) uint8: 255 where there is such a thing, else 0."""
        return np.dstack([np.asarray(layer) for layer in self._layers(now, course).values()])

    def picture(self, now: Situation, course: Course) -> Ints:
        """(pixels, pixels, 3) uint8 RGB."""
        picture = Image.new("RGB", (self._pixels,) * 2, _GROUND)
        for name, layer in self._layers(now, course).items():
            picture.paste(_COLOURS[name], mask=layer)
        return np.array(picture)

    def _layers(self, now: Situation, course: Course) -> dict[str, Image.Image]:
        pose, vehicle = now.snapshot.ego.pose, self._vehicle
        self._here, self._turn = complex(*pose.position[:2]), cmath.rect(self._scale, -pose.yaw)
        layers = {name: Image.new("L", (self._pixels,) * 2) for name in CHANNELS}
        pens = {name: ImageDraw.Draw(layer) for name, layer in layers.items()}
        self._draw_road(pens["road"])
        for row in np.flatnonzero(np.abs(self._middles - self._here) < self._reach_m).tolist():
            pens["lane_edges"].line(self._placed(self._edges[row]), 255)
        self._draw_route(pens["route"], now, course)
        for stop in course.stops:
            if stop.order(now.snapshot) != "go":
                row = course.row_at(stop.station)
                self._draw_box(
                    pens["stop_lines"], course.plan[row], course.yaws[row], *_STOP_LINE_M
                )
        for actor in on_level(now.snapshot.actors, pose.position, self._reach_m):
            kind, middle = actor["kind"], complex(*actor["position"][:2])
            name = "vehicles" if DRIVES[kind] else "pedestrians" if WALKS[kind] else "obstacles"
            self._draw_box(pens[name], middle, actor["rpy"][2], *actor["size"][:2])
        middle = self._here + cmath.rect(vehicle.centre_offset, pose.yaw)
        self._draw_box(pens["ego"], middle, pose.yaw, vehicle.length, vehicle.width)
        return layers

    def _draw_road(self, pen: ImageDraw.ImageDraw) -> None:
        x, y, reach = self._here.real, self._here.imag, self._reach_m
        near = shapely.clip_by_rect(self._outline, x - reach, y - reach, x + reach, y + reach)
        parts = [part for part in shapely.get_parts(near) if part.geom_type == "Polygon"]
        # The widest come first, since another road may lie within a hole of one.
        for part in sorted(parts, key=lambda part: -part.envelope.area):
            for number, ring in enumerate(shapely.get_rings(part)):
                plan = shapely.get_coordinates(ring).view(complex).ravel()
                pen.polygon(self._placed(plan), 0 if number else 255)

    def _draw_route(self, pen: ImageDraw.ImageDraw, now: Situation, course: Course) -> None:
        first, last = (course.row_at(now.progress + ahead) for ahead in (0, 2 * self._reach_m))
        rows = np.r_[first:last:2, last]
        aside = 0.5j * _ROUTE_WIDTH_M * np.exp(1j * course.yaws[rows])
        left, right = course.plan[rows] + aside, course.plan[rows] - aside
        # In pieces, since a polygon that crossed itself would have a hole there.
        for start in range(0, len(rows) - 1, _PIECE):
            piece = slice(start, start + _PIECE + 1)
            pen.polygon(self._placed(np.r_[left[piece], right[piece][::-1]]), 255)

    def _draw_box(
        self, pen: ImageDraw.ImageDraw, middle: complex, yaw: float, length: float, width: float
    ) -> None:
        corners = (length * _CORNERS[0] + width * _CORNERS[1]) * cmath.rect(1, yaw)
        pen.polygon(self._placed(middle + corners), 255)

    def _placed(self, plan: Floats) -> list[float]:
        """Column, row, column, row and so on, for (n,) complex points of the map."""
        own = (plan - self._here) * self._turn
        pixels = self._pixels * complex(0.5, _EGO_FROM_TOP) - 1j * own.conj()
        return list(pixels.view(float).tolist())


def _lane_edges(road_map: RoadMap) -> Iterator[Floats]:
    """(n,) complex pieces. Those of turns would only clutter the junctions."""
    for lane in road_map.lanes:
        if lane.turn == "straight":
            half = polyline.left_normals(lane.centre) * lane.widths[:, None] / 2
            for edge in (lane.centre + half, lane.centre - half):
                plan = edge[:, 0] + 1j * edge[:, 1]
                yield from (plan[at : at + _PIECE + 1] for at in range(0, len(plan) - 1, _PIECE))
