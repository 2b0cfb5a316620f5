"""The room beside the middle of each lane: for passing, and for the line that cyclists ride.

Zones keep vehicles apart only within their sweeps. Whoever leaves its sweep keeps to this room,
which no other lane's traffic, no pedestrian and no parked car has a part of.
"""

from functools import cached_property

import numpy as np
import shapely
from scipy.sparse import coo_matrix, csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import cKDTree

from awsim_py.core.actors import Tier
from awsim_py.core.arrays import Bools, Floats, Ints, Records
from awsim_py.core.cache import Arrays, cached_arrays
from awsim_py.maps import polyline
from awsim_py.maps.network import CENTRE_SPACING_M, LEVEL_GAP_M
from awsim_py.maps.surface import RoadSurface
from awsim_py.traffic.network.conflicts import CLEARANCE_M
from awsim_py.traffic.network.graph import AT_END, LEFT, NONE, RIGHT, LaneGraph
from awsim_py.traffic.network.roads import Layout

SIGNS = np.array([1.0, -1.0])
"""By LEFT and RIGHT."""
_MOTORWAY = 22.0
"""m/s."""
_FROM_KERB_M = 0.6
_CYCLIST_M = 0.5
"""From a cyclist's line to anything else."""
_WITHIN_SWEEP_M = 0.4
"""A cyclist this far aside is where a car could be."""
_MOST_DETOUR = 0.25
"""Nobody passes in a bend where the oncoming lane is longer or shorter by more than this share."""
_SLOPE = 0.08
_FURTHEST_M = 6.0
_CHUNK = 50_000


def motorways(graph: LaneGraph) -> Bools:
    """(lanes,)."""
    return np.array(
        [lane.strip.subtype == "highway" or lane.speed_limit > _MOTORWAY for lane in graph.sources]
    )


def covered(graph: LaneGraph, lanes: Ints, starts: Floats, ends: Floats) -> Bools:
    """(samples,) those on any of these stretches."""
    changes = np.zeros(len(graph.points) + 1, int)
    np.add.at(changes, graph.sample_at(lanes, starts), 1)
    np.add.at(changes, graph.sample_at(lanes, ends) + 1, -1)
    return changes.cumsum()[:-1] > 0


class Sides:
    """It works nothing out until it is needed. Distances aside are positive to the left."""

    def __init__(self, layout: Layout, surface: RoadSurface) -> None:
        self._layout, self._graph, self._surface = layout, layout.graph, surface
        self.kerb, self._offside = (LEFT, RIGHT) if layout.keep_left else (RIGHT, LEFT)

    @property
    def is_kerb_lane(self) -> Bools:
        """(lanes,) whether no lane of its direction runs between it and the kerb."""
        return self._mostly(~self._found["is_inner"])

    @property
    def has_cycleway(self) -> Bools:
        """(lanes,)."""
        return self._mostly(self._found["cycleway"] != 0)

    def fill(self, parked: Records, may_borrow: bool, has_cyclists: bool) -> None:
        """Write the roads' SIDE rows, clear of these discs, each with a `point` and a `radius`."""
        graph, found, sides = self._graph, self._found, self._layout.roads.sides
        free = np.minimum(found["free"], self._free(parked["point"], parked["radius"]))
        sides["lane"], sides["bend"] = graph.lane_of, self._bends
        sides["room"] = np.minimum(free, graph.half_widths[:, None])
        apart = np.linalg.norm(graph.points[found["oncoming"]] - graph.points, axis=1)
        is_open = may_borrow & (apart * self._bends < _MOST_DETOUR)
        oncoming = sides["oncoming"] = np.where(is_open, found["oncoming"], NONE)
        beyond = np.minimum(sides["room"][:, self.kerb], self._layout.reach + CLEARANCE_M)
        sides["borrowed"] = np.where(oncoming == NONE, 0.0, apart + beyond[oncoming])
        if has_cyclists:
            sides["cycling"] = self._cycling_line(free)

    def _mostly(self, holds: Bools) -> Bools:
        lanes = self._graph.lanes
        return np.asarray(2 * np.add.reduceat(holds.astype(int), lanes["first"]) > lanes["count"])

    @cached_property
    def _found(self) -> Arrays:
        nodes = self._layout.footpaths.nodes
        inputs = self._layout.reach, nodes["point"], nodes["slack"], self.kerb
        return cached_arrays("sides", self._graph.digest_for(__name__, *inputs), self._find)

    def _find(self) -> Arrays:
        graph, reach, nodes = self._graph, self._layout.reach, self._layout.footpaths.nodes
        index = cKDTree(graph.points)
        inner, alignment = self._beside(index, self.kerb)
        is_inner = (inner != NONE) & (alignment > 0.9)
        oncoming, alignment = self._beside(index, self._offside)
        is_marked = np.array([lane.may_overtake[self._offside] for lane in graph.sources])
        is_twin = graph.twins[graph.lane_of] == graph.lane_of[oncoming]
        oncoming[(alignment > -0.9) | ~(is_marked[graph.lane_of] | is_twin)] = NONE
        # One who comes off a crossing may step round those who wait there.
        walkers = nodes["slack"] + np.where(nodes["crossing"] == NONE, 0.5, 1.25)
        used = np.flatnonzero(reach > 0)[::2]
        free = np.minimum(
            self._free(graph.points[used], reach[used] + CLEARANCE_M, are_lanes=True),
            self._free(nodes["point"], walkers),
        )
        return {
            "is_inner": is_inner,
            "oncoming": oncoming,
            "free": free,
            "cycleway": self._cycleways(),
        }

    def _seen_from(self, samples: Ints | slice, points: Floats) -> tuple[Floats, Floats, Floats]:
        """m ahead of each sample, to its left, and above it."""
        x, y, z = (points - self._graph.points[samples]).T
        cos, sin = np.cos(self._graph.yaws[samples]), np.sin(self._graph.yaws[samples])
        return x * cos + y * sin, y * cos - x * sin, z

    def _aside(self, metres: Floats) -> Floats:
        """(samples, 3)."""
        yaws = self._graph.yaws
        left = np.column_stack([-np.sin(yaws), np.cos(yaws), 0 * yaws])
        return np.asarray(self._graph.points + metres[:, None] * left)

    def _beside(self, index: cKDTree, side: int) -> tuple[Ints, Floats]:
        """(samples,) the one of the lane that touches on that side, or NONE; and its alignment.

        Many maps do not share a bound between the two.
        """
        graph, halves = self._graph, self._graph.half_widths
        other = index.query(self._aside(SIGNS[side] * (halves + 1.5)))[1]
        ahead, left, above = self._seen_from(slice(None), graph.points[other])
        gap = SIGNS[side] * left - halves - halves[other]
        touches = (np.abs(ahead) < 1) & (np.abs(gap) < 0.6) & (np.abs(above) < 0.5)
        return np.where(touches, other, NONE), np.cos(graph.yaws[other] - graph.yaws)

    def _free(self, points: Floats, radii: Floats, are_lanes: bool = False) -> Floats:
        """(samples, 2) m to the left and to the right before any of these discs."""
        graph = self._graph
        free = np.full((len(graph.points), 2), _FURTHEST_M)
        if not len(points):
            return free
        widest = _FURTHEST_M if graph.network.cycleways else graph.half_widths.max()
        widest = min(widest, _FURTHEST_M)
        sight, index = widest + max(radii.max(), widest * are_lanes), cKDTree(points[:, :2])
        for first in range(0, len(graph.points), _CHUNK):
            own = cKDTree(graph.points[first : first + _CHUNK, :2])
            pairs = own.sparse_distance_matrix(index, sight, output_type="ndarray")
            samples, radius = pairs["i"] + first, radii[pairs["j"]]
            ahead, left, above = self._seen_from(samples, points[pairs["j"]])
            met = np.abs(above) < LEVEL_GAP_M
            if are_lanes:  # They share what is between them, and a lane is not in its own way.
                radius = np.maximum(radius, pairs["v"] / 2 + 0.05)
                met &= np.abs(left) > 0.35 * np.abs(ahead) + 0.3
            met &= np.abs(ahead) < radius
            room = np.abs(left[met]) - np.sqrt(radius[met] ** 2 - ahead[met] ** 2)
            np.minimum.at(free, (samples[met], np.where(left[met] > 0, LEFT, RIGHT)), room)
        return free

    def _cycleways(self) -> Floats:
        """(samples,) m to the middle of one that runs alongside, else 0."""
        graph, strips = self._graph, self._graph.network.cycleways
        found = np.zeros(len(graph.points))
        if not strips:
            return found
        points = np.concatenate([strip.centre for strip in strips])
        halves = np.concatenate([strip.half_widths for strip in strips])
        yaws = np.concatenate([polyline.headings(strip.centre) for strip in strips])
        for side in (self._offside, self.kerb):
            nearest = cKDTree(points).query(self._aside(SIGNS[side] * (graph.half_widths + 1)))[1]
            ahead, left, above = self._seen_from(slice(None), points[nearest])
            alignment, away = np.cos(yaws[nearest] - graph.yaws), SIGNS[side] * left
            gap = away - graph.half_widths - halves[nearest]
            middle = self._aside(SIGNS[side] * (graph.half_widths + gap / 2))
            runs = (np.abs(alignment) if side == self.kerb else alignment) > 0.9
            runs &= (np.abs(ahead) < 0.6) & (np.abs(above) < 0.5) & (away > 0)
            runs &= gap < (2.5 if side == self.kerb else 0.5)
            runs &= shapely.intersects_xy(self._surface.outline, *middle[:, :2].T)
            found[runs] = left[runs]
        return found

    @cached_property
    def _links(self) -> tuple[Ints, Ints, Floats]:
        """Each two samples that follow one another, and the m between them."""
        graph, lanes = self._graph, self._graph.lanes
        within = np.flatnonzero(np.diff(graph.lane_of) == 0)
        lasts = (lanes["first"] + lanes["count"] - 1)[graph.edges["source"]]
        return (
            np.r_[within, lasts],
            np.r_[within + 1, lanes["first"][graph.edges["target"]]],
            np.r_[lanes["spacing"][graph.lane_of[within]], np.full(len(lasts), 1e-6)],
        )

    @cached_property
    def _averaging(self) -> csr_matrix:
        one, other, _ = self._links
        own = np.arange(len(self._graph.points))
        rows, columns = np.r_[one, other, own], np.r_[other, one, own]
        return csr_matrix((1 / np.bincount(rows)[rows], (rows, columns)))

    def _smoothed(self, values: Floats) -> Floats:
        for _ in range(8):
            values = self._averaging @ values
        return values

    @cached_property
    def _bends(self) -> Floats:
        """(samples,) 1/m."""
        one, other, _ = self._links
        yaws, bends = self._graph.yaws, np.zeros(len(self._graph.points))
        turns = np.abs(np.angle(np.exp(1j * (yaws[other] - yaws[one]))))
        np.maximum.at(bends, one, turns / CENTRE_SPACING_M)
        return self._smoothed(bends)

    def _cycling_line(self, free: Floats) -> Floats:
        graph, zones = self._graph, self._layout.roads.zones
        cycleway, line = self._found["cycleway"], np.zeros(len(graph.points))
        zones = zones[zones["tier"] == Tier.CAR]
        in_zone = covered(graph, zones["lane"], zones["start"], zones["end"])
        # A lane that ends askew has no full width there.
        ends = np.flatnonzero(graph.lanes["ragged"][:, AT_END] > 1)
        lengths = graph.lanes["length"][ends]
        in_zone |= covered(graph, ends, lengths - graph.lanes["ragged"][ends, AT_END] - 2, lengths)
        # Far aside in a bend, a rider would cover much more or less than the lane's length.
        most = np.where(cycleway == 0, 0.04, 0.12) / np.maximum(self._bends, 1e-6) * ~in_zone
        by_kerb = (graph.half_widths - _FROM_KERB_M).clip(0) * self.is_kerb_lane[graph.lane_of]
        for side in (self.kerb, self._offside)[: 1 + (cycleway * SIGNS[self.kerb] < 0).any()]:
            wanted = np.where(cycleway == 0, by_kerb * (side == self.kerb), SIGNS[side] * cycleway)
            allowed = np.minimum(most, free[:, side] - _CYCLIST_M).clip(_WITHIN_SWEEP_M)
            line += SIGNS[side] * self._eased(np.minimum(wanted.clip(0), allowed))
        return line

    def _eased(self, limits: Floats) -> Floats:
        """The greatest values within the limits that change by no more than _SLOPE."""
        (one, other, metres), count = self._links, len(limits)
        costs = np.r_[_SLOPE * metres, _SLOPE * metres, limits + 1]
        ends = np.r_[one, other, np.full(count, count)], np.r_[other, one, np.arange(count)]
        found = dijkstra(coo_matrix((costs, ends), (count + 1, count + 1)), indices=count)
        return self._smoothed(found[:count] - 1)
