"""The lines along lanes: those that the map names, and those that its untyped bounds imply."""

from collections.abc import Iterator

import numpy as np

from awsim_py.core.arrays import Bools, Floats
from awsim_py.maps import polyline
from awsim_py.maps.network import Line, RoadNetwork, Strip, Turn
from awsim_py.scene.city.carriageway import Carriageway
from awsim_py.scene.city.draping import LINE_WIDTHS_M
from awsim_py.scene.city.region import Region
from awsim_py.scene.city.trace import as_complex
from awsim_py.scene.shapes import ribbon

Paint = tuple[Floats, bool]
"""(n, 4, 3) quadrilaterals, and whether they are yellow."""

_PIECE_M = 1.5
_DASHES = {Region.JAPAN: (3, 7), Region.EUROPE: (2, 6), Region.NORTH_AMERICA: (2, 8)}
"""So many pieces are painted, of so many."""
_PROBE_M, _EDGE_INSET_M = 0.6, 0.3
_TWO_LANES_M, _PATH_M = 5.5, 2.4
_THIN_M = LINE_WIDTHS_M["line_thin"]


class LaneLines:
    def __init__(self, network: RoadNetwork, road: Carriageway, region: Region) -> None:
        self._network, self._road, self._region = network, road, region
        self._lanes = {lane.strip: lane for lane in network.lanes}
        self._two_way = {lane.id for lane in network.lanes if lane.reverse}
        self._is_lane = np.array([strip in self._lanes for strip in network.roadway])
        self._is_american = region is Region.NORTH_AMERICA

    def __iter__(self) -> Iterator[Paint]:
        painted = set()
        for number, strip in enumerate(self._network.roadway):
            is_open_road = self._is_open_road(number, strip)
            for bound, side in ((strip.left, 1), (strip.right, -1)):
                if bound.type in LINE_WIDTHS_M and bound.id not in painted:
                    painted.add(bound.id)
                    yield from self._named(number, bound, side)
                elif not bound.type and is_open_road:
                    yield from self._implied(number, bound, side)
            is_untyped = not strip.left.type and not strip.right.type
            is_wide = 2 * strip.half_widths.min() > _TWO_LANES_M
            if is_open_road and is_untyped and is_wide and strip.id in self._two_way:
                points = polyline.resampled(strip.centre, _PIECE_M)
                is_free = self._road.under((points[1:] + points[:-1]) / 2, number) < 0
                yield self._stroke(points, is_free, "dashed"), self._is_american

    def _is_open_road(self, number: int, strip: Strip) -> bool:
        lane = self._lanes.get(strip)
        if lane is None or 2 * np.median(strip.half_widths) < _PATH_M:
            return False
        return bool(self._road.shared_parts[number] < (0.5 if lane.turn == Turn.STRAIGHT else 0.1))

    def _named(self, number: int, line: Line, side: int) -> Iterator[Paint]:
        """A subtype such as `solid_dashed` is two lines, the left one first."""
        points, width = polyline.resampled(line.points, _PIECE_M), LINE_WIDTHS_M[line.type]
        styles = line.subtype.replace("-", "_").split("_")[:2]
        styles = styles if set(styles) <= {"solid", "dashed"} else ["solid"]
        is_yellow = self._is_american and self._is_lane[number]
        is_yellow = is_yellow and (self._beyond(number, points, side)[1] < -0.8).mean() > 0.5
        styles *= 2 if is_yellow and styles == ["solid"] else 1
        everywhere = np.ones(len(points) - 1, bool)
        for style, aside in zip(styles, (0.9, -0.9) if styles[1:] else (0,), strict=True):
            yield self._stroke(points, everywhere, style, aside * width, width), bool(is_yellow)

    def _implied(self, number: int, bound: Line, side: int) -> Iterator[Paint]:
        points = polyline.resampled(bound.points, _PIECE_M)
        beyond, agreement = self._beyond(number, points, side)
        is_free = self._beyond(number, points, -side)[0] < 0
        # Of two lanes that would both paint a line, the first does.
        is_ours = is_free & (beyond > number) & self._is_lane[beyond]
        has_more_lanes = (self._other_side(number, side) > 0.8).mean() > 0.5
        yield self._stroke(points, is_ours & (agreement > 0.8), "dashed"), False
        is_centre = is_ours & (agreement < -0.8)
        for aside in (0.9 * _THIN_M, -0.9 * _THIN_M) if has_more_lanes else (0,):
            style = "solid" if has_more_lanes else "dashed"
            yield self._stroke(points, is_centre, style, aside), self._is_american
        has_shoulder = (beyond >= 0) & ~self._is_lane[beyond]
        yield self._stroke(points, is_free & has_shoulder, "solid"), False
        if has_more_lanes or self._region is Region.JAPAN:
            edge = self._stroke(points, is_free & (beyond < 0), "solid", -side * _EDGE_INSET_M)
            yield edge, self._is_american and side == 1

    def _other_side(self, number: int, side: int) -> Floats:
        strip = self._network.roadway[number]
        points = polyline.resampled((strip.right if side == 1 else strip.left).points, 6.0)
        return self._beyond(number, points, -side)[1]

    def _beyond(self, number: int, points: Floats, side: int) -> tuple[Floats, Floats]:
        """Beside each piece of a line: the strip, or -1, and the cosine of the angle to it."""
        left = polyline.left_normals(points)[1:]
        found = self._road.under((points[1:] + points[:-1]) / 2 + side * _PROBE_M * left, number)
        agreement = (self._road.headings[found] * 1j / as_complex(left)).real
        return np.where(found < 0, -1, self._road.owners[found]), agreement * (found >= 0)

    def _stroke(
        self, points: Floats, where: Bools, style: str, aside: float = 0.0, width: float = _THIN_M
    ) -> Floats:
        if not where.any():
            return np.empty((0, 4, 3))
        left = polyline.left_normals(points)
        pieces = ribbon(points + (aside + width / 2) * left, points + (aside - width / 2) * left)
        if style == "dashed":
            # Counted along the line's direction from the map's middle, so that dashes keep their
            # rhythm from one lanelet to the next, and two bounds in one place have the same ones.
            forward = -1j * as_complex(left[len(left) // 2])
            sign = 1 if (forward * np.exp(0.3j)).real > 0 else -1
            start = (as_complex(pieces[0].mean(axis=0) - self._network.origin) / forward).real
            painted, period = _DASHES[self._region]
            steps = np.floor(sign * (start / _PIECE_M + np.arange(len(pieces))))
            where = where & (steps % period < painted)
        return np.asarray(pieces[where])
