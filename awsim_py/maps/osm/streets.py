"""SUMO's edges as smooth streets. Points in plan are complex numbers, x + iy in metres."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from awsim_py.core.arrays import Floats
from awsim_py.maps import polyline
from awsim_py.maps.lanelet2.osm import Side
from awsim_py.maps.osm.netconvert import Edge

Plan = NDArray[np.complexfloating[Any, Any]]

SHORTEST_M = 1.0
_SPACING_M = 1.0
_INNER_RADIUS_M = 2.5
_SMOOTHING_S = 0.6
"""Corners are rounded over the distance that is driven in this time, each way."""
_NODE_TURN_RAD, _NODE_SPACING_M = 0.03, 25.0


class Street:
    """A line along the inner side of its roads' lanes: the centre line, if it has two roads.

    Only the part between the stations `ends` is used. The rest is left to the junctions.
    """

    def __init__(self, axis: Floats) -> None:
        self.axis, self._along, self._yaws = axis, polyline.stations(axis), polyline.headings(axis)
        self.ends = [0.0, float(self._along[-1])]
        self.roads: list[Road] = []

    @property
    def length(self) -> float:
        return self.ends[1] - self.ends[0]

    def frames(self, stations: Any) -> tuple[Plan, Plan, Floats]:
        """Its points, unit directions and heights at these stations."""
        x, y, z, yaw = (np.interp(stations, self._along, c) for c in (*self.axis.T, self._yaws))
        return x + 1j * y, np.exp(1j * yaw), z

    def node_stations(self) -> Floats:
        """Its ends, and more where it bends or its slope changes."""
        slopes = np.gradient(self.axis[:, 2]) / np.gradient(self._along)
        turned = (np.abs(np.diff(self._yaws)) + 4 * np.abs(np.diff(slopes))).cumsum()
        progress = turned / _NODE_TURN_RAD + self._along[1:] / _NODE_SPACING_M
        changes = np.flatnonzero(np.diff(progress.astype(int), prepend=0))
        inner = self._along[np.union1d(changes, changes + 1)]
        start, end = self.ends
        return np.array([start, *inner[(inner > start + 0.3) & (inner < end - 0.3)], end])


@dataclass(eq=False)
class Road:
    """One direction of a street. Distances are along that direction, and offsets to its left."""

    edge: Edge
    street: Street
    is_reversed: bool
    offsets: Floats
    """(lanes + 1,) m, of the bounds from the kerb inwards. The last is 0."""
    lanelets: list[int] = field(default_factory=list)

    def frame(self, distance: float) -> tuple[complex, complex, float]:
        """The point of the axis, the unit direction and the height."""
        start, end = self.street.ends
        station = end - distance if self.is_reversed else start + distance
        point, direction, height = self.street.frames(station)
        return complex(point), complex(-direction if self.is_reversed else direction), float(height)

    def distance_at(self, station: float) -> float:
        start, end = self.street.ends
        return end - station if self.is_reversed else station - start

    def across(self, distance: float, offsets: Any, ahead: float = 0.0, up: float = 0.0) -> Floats:
        """(n, 3) points, moved straight on by `ahead`."""
        point, direction, height = self.frame(distance)
        return lifted(point + direction * (ahead + 1j * np.asarray(offsets)), height + up)

    def bounds(self) -> list[Floats]:
        """(n, 3) points for each of `offsets`."""
        sense = -1 if self.is_reversed else 1
        points, directions, heights = self.street.frames(self.street.node_stations()[::sense])
        return [lifted(points + 1j * sense * directions * aside, heights) for aside in self.offsets]

    def shorten(self, at_end: bool, metres: float) -> None:
        which = int(at_end != self.is_reversed)
        self.street.ends[which] += -metres if which else metres


def lifted(plan: Plan, heights: Floats | float) -> Floats:
    return np.column_stack(np.broadcast_arrays(plan.real, plan.imag, heights))


def lay_roads(edges: list[Edge], side: Side) -> dict[Edge, Road]:
    """Edges that run along each other in opposite directions share a street."""
    between: dict[tuple[str, str], list[Edge]] = defaultdict(list)
    for edge in edges:
        between[edge.start, edge.end].append(edge)
    kerbward, roads = 1 if side == "left" else -1, dict[Edge, Road]()
    for edge in edges:
        if edge in roads:
            continue
        others = [e for e in between[edge.end, edge.start] if e is not edge and e not in roads]
        both = [edge, *[other for other in others if _is_opposite(edge, other)][:1]]
        street = Street(_axis(both, kerbward))
        if len(both) == 2:
            end, start = (polyline.project(street.axis, p)[0] for p in both[1].inner_lane[[0, -1]])
            street.ends = [start, end] if end - start > SHORTEST_M else street.ends
        for own in both:
            offsets = kerbward * np.cumsum([0, *own.widths[::-1]])[::-1]
            roads[own] = Road(own, street, own is not edge, offsets)
            street.roads.append(roads[own])
    return roads


def _is_opposite(one: Edge, other: Edge) -> bool:
    halfway = polyline.stations(other.inner_lane)[-1:] / 2
    apart = polyline.project(one.inner_lane, polyline.at_stations(other.inner_lane, halfway)[0])[1]
    return one.ways == other.ways and abs(apart) < one.widths[-1] + other.widths[-1]


def _axis(edges: list[Edge], kerbward: int) -> Floats:
    """Surveyed corners are rounded, and sharp ones until the inner kerb no longer folds over."""
    edge, tightest = edges[0], max(sum(own.widths) for own in edges) + _INNER_RADIUS_M
    points = polyline.resampled(edge.inner_lane, _SPACING_M)
    if polyline.stations(points)[-1] < 0.01:
        points = points[0] + np.array([(0, 0, 0), (0.01, 0, 0)])
    reach = min(math.ceil(max(edge.speed * _SMOOTHING_S, 4)), len(points) // 4)
    points = polyline.smoothed(points, reach) if reach else points
    for _ in range(60 if len(points) > 4 else 0):
        points = polyline.resampled(points, _SPACING_M)
        is_sharp = np.abs(np.gradient(polyline.headings(points))) > _SPACING_M / tightest
        if not is_sharp.any():
            break
        share = np.convolve(np.pad(is_sharp, 6), np.hanning(13), "valid").clip(max=1)
        points = points + share[:, None] * (polyline.smoothed(points, 3) - points)
    return points - kerbward * edge.widths[-1] / 2 * polyline.left_normals(points)
