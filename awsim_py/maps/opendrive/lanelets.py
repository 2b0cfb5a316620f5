"""Writes pieces as lanelets that share their bounds and nodes."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.maps.lanelet2.builder import MapBuilder
from awsim_py.maps.lanelet2.lanelets import SOURCE_ROAD
from awsim_py.maps.lanelet2.tags import KMH
from awsim_py.maps.notes import Notes
from awsim_py.maps.opendrive.joints import Joints
from awsim_py.maps.opendrive.pieces import Corner, Piece
from awsim_py.maps.opendrive.speeds import speed_limit
from awsim_py.maps.opendrive.tagging import bound_tags, lanelet_tags, usual_speed

_UNNOTICED_M = 0.03
_BEND_LENGTH = 4.0
"""Metres along a bound for each metre that its end is moved."""
_SHORTEST_BEND_M, _LONGEST_BEND_M = 2.0, 12.0


class LaneletWriter:
    def __init__(self, builder: MapBuilder, joints: Joints, notes: Notes) -> None:
        self._builder, self._joints, self._notes = builder, joints, notes
        self._nodes: dict[Corner, int] = {}
        self._ways: dict[tuple[object, ...], int] = {}

    def write(self, piece: Piece) -> int:
        low, high = self._bound(piece, 0), self._bound(piece, 1)
        s = _middle(piece)
        tags = lanelet_tags(piece.road, s, piece.subtype, piece.lane.two_way)
        if piece.is_driven:
            tags["speed_limit"] = f"{self._speed(piece) / KMH:.6g}"
        tags |= {SOURCE_ROAD: piece.road.id, "opendrive:lane": str(piece.span_at(s).key.lane)}
        left, right = (high, low) if piece.lane.forward else (low, high)
        return self._builder.lanelet(left, right, **tags)

    def _speed(self, piece: Piece) -> float:
        """A lane through a junction that states no limit has the lowest of those that it joins."""
        if limit := _stated_speed(piece):
            return limit
        joined = [*piece.predecessors, *piece.successors] if piece.road.junction else []
        if limits := [limit for limit in map(_stated_speed, joined) if limit]:
            return min(limits)
        usual = min(usual_speed(each.road, _middle(each)) for each in joined or [piece])
        self._notes.add(f"Roads without a speed limit got {usual / KMH:.0f} km/h", piece.road.id)
        return usual

    def _bound(self, piece: Piece, side: int) -> int:
        edge = piece.edges[side]
        ends = [self._joints.node(piece, side, at_end) for at_end in (False, True)]
        for corner, point in ends:
            if corner not in self._nodes:
                self._nodes[corner] = self._builder.node(point)
        first, last = (self._nodes[corner] for corner, _ in ends)
        if (key := (edge.path, first, last)) not in self._ways:
            points = _between(piece, edge.points, [point for _, point in ends])
            s = _middle(piece)
            _, section, number, _ = edge.path[piece.spans.index(piece.span_at(s))]
            tags = bound_tags(piece.road, piece.road.sections[section], number, s)
            # The inner bound of a turn on the spot is one point.
            nodes = [first, *map(self._builder.node, points[1:-1] if first != last else ()), last]
            self._ways[key] = self._builder.way(nodes, **tags)
        return self._ways[key]


def _middle(piece: Piece) -> float:
    return piece.spans[0].s_from + piece.length / 2


def _stated_speed(piece: Piece) -> float | None:
    _, section, lane = piece.span_at(s := _middle(piece)).key
    return speed_limit(piece.road, piece.road.sections[section].lanes[lane], s)


def _between(piece: Piece, points: Floats, ends: Sequence[Floats]) -> Floats:
    """The edge, bent smoothly to start and end at the given points."""
    s, shifts = piece.s, [ends[0] - points[0], ends[1] - points[-1]]
    distances = [math.hypot(*shift) for shift in shifts]
    if max(distances) > _UNNOTICED_M:
        s = np.union1d(s, np.linspace(s[0], s[-1], math.ceil(piece.length) + 1))
        s = s[np.r_[True, (np.diff(s[:-1]) > 0.1) & (s[1:-1] < s[-1] - 0.1), True]]
        points = np.column_stack([np.interp(s, piece.s, axis) for axis in points.T])
        for at_end, (shift, distance) in enumerate(zip(shifts, distances, strict=True)):
            reach = min(max(_BEND_LENGTH * distance, _SHORTEST_BEND_M), _LONGEST_BEND_M)
            reach = max(reach, _taper_length(piece, at_end) if distance > 1 else 0)
            nearness = (1 - np.abs(s - s[-at_end]) / min(reach, piece.length)).clip(0)
            points = points + np.outer(nearness**2 * (3 - 2 * nearness), shift)
    return _without_folds(points, piece.road.surface.line.over(s)[1]) if len(s) > 2 else points


def _taper_length(piece: Piece, at_end: int) -> float:
    """How far from one end the lane has its full width. A bend over that far keeps it as wide."""
    full = piece.s[piece.widths >= 0.98 * piece.widths.max()]
    return float(np.abs(full - piece.s[-at_end]).min())


def _without_folds(points: Floats, tangents: Floats) -> Floats:
    """An edge runs backwards inside a bend that is tighter than the edge is far from the line."""
    plan = points[:, 0] + 1j * points[:, 1]
    if ((np.diff(plan) / tangents[1:]).real > 0).all():
        return points
    segments = shapely.linestrings(np.stack([points[:-1], points[1:]], axis=1))
    rows, others = shapely.STRtree(segments).query(segments, "crosses")
    if len(rows):
        # The parts before and after the fold cross, and the edge turns there.
        row = rows.min()
        other = others[rows == row].max()
        corner = shapely.get_coordinates(segments[row] & segments[other], include_z=True)
        points = np.vstack([points[: row + 1], corner[:1], points[other + 1 :]])
        tangents = np.r_[tangents[: row + 2], tangents[other + 1 :]]
        plan = points[:, 0] + 1j * points[:, 1]
    kept = [0]
    for row in range(1, len(plan) - 1):
        steps = (plan[row] - plan[kept[-1]], plan[row] - plan[row - 1])
        if all((step / tangents[row]).real > 0 for step in steps):
            kept.append(row)
    while kept[1:] and ((plan[-1] - plan[kept[-1]]) / tangents[kept[-1]]).real <= 0:
        kept.pop()
    return points[[*kept, -1]]
