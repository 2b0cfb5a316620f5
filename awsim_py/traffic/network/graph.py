"""The lanes as flat arrays.

A *sample* is a point of a centre line, and a *station* is a distance along one.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import cKDTree

from awsim_py.core.actors import Tier
from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.cache import digest_of, source_digest
from awsim_py.core.errors import InputError
from awsim_py.maps import polyline
from awsim_py.maps.network import Lane, RoadNetwork, Turn

NONE = -1
TIERS = len(Tier)
CYCLING = TIERS
"""The column after the tiers' in `usable`, `liking` and `weight`."""
MOST_PATHS = 10_000
_BLEND_SAMPLES = 12
AT_START, AT_END = range(2)
"""Columns of a lane's `ragged`."""
LEFT, RIGHT = range(2)
"""Columns of its `neighbours`."""

LANE = np.dtype(
    [
        ("length", "f8"),
        ("spacing", "f8"),  # m between samples
        ("ragged", "f8", 2),  # m of no full width at its start and end, where the map ends there
        ("first", "i4"),  # its first sample
        ("count", "i4"),
        ("turn", "i4"),
        ("single_track", "?"),  # see `two_way`
        ("roundabout", "?"),  # part of its ring
        ("neighbours", "i4", 2),  # left and right, where a vehicle may change to them, else NONE
        ("usable", "u1", TIERS + 1),  # the odds of appearing there
        ("liking", "u1", TIERS + 1),  # more where a vehicle can drive on for ever, or to its goal
        # Each pair is a range of rows in the array of that name in `Roads`.
        ("edges", "i4", 2),
        ("controls", "i4", 2),
        ("crossings", "i4", 2),
        ("zones", "i4", (TIERS, 2)),
        ("blocks", "i4", (TIERS, 2)),
    ],
    align=True,
)

EDGE = np.dtype(
    [
        ("source", "i4"),
        ("target", "i4"),
        ("speed", "f4"),  # m/s at which the seam may be passed
        ("weight", "f4", TIERS + 1),  # the odds that a vehicle takes it
    ],
    align=True,
)


def row_ranges(sorted_keys: Ints, key_count: int) -> Ints:
    """(key_count, 2) first and one-past-last row of each key."""
    bounds = np.searchsorted(sorted_keys, np.arange(key_count + 1))
    return np.column_stack([bounds[:-1], bounds[1:]])


class LaneGraph:
    """The network's lanes under their own indices, followed by one for each gap that is bridged."""

    def __init__(self, network: RoadNetwork, reshaped: Sequence[Lane] = ()) -> None:
        """`reshaped` replaces the `sources` of an earlier graph of the same network."""
        self.network = network
        self.sources = list(network.lanes)
        self.successors = [list(lane.successors) for lane in network.lanes]
        for link in network.links:
            self.successors[link.source].append(len(self.sources) if link.strip else link.target)
            if link.strip:
                limit = network.lanes[link.source].speed_limit
                self.sources.append(
                    Lane(link.strip, False, limit, Turn.STRAIGHT, (), None, None, False, False)
                )
                self.successors.append([link.target])
        self.sources = list(reshaped or self.sources)
        self.predecessors: list[list[int]] = [[] for _ in self.sources]
        pairs = [(lane, after) for lane, row in enumerate(self.successors) for after in row]
        for lane, after in pairs:
            self.predecessors[after].append(lane)

        strips = [lane.strip for lane in self.sources]
        self.lengths = [strip.length for strip in strips]
        self.lanes = np.zeros(len(strips), LANE)
        self.lanes["length"] = self.lengths
        self.lanes["count"] = counts = np.array([len(strip.centre) for strip in strips])
        self.lanes["first"] = counts.cumsum() - counts
        self.lanes["spacing"] = np.maximum(self.lanes["length"] / (counts - 1), 1e-6)
        self.lanes["turn"] = [lane.turn for lane in self.sources]
        self.lanes["neighbours"] = [_changes(lane) for lane in self.sources]
        self.edges = np.zeros(len(pairs), EDGE)
        self.edges["source"], self.edges["target"] = np.reshape(pairs, (-1, 2)).T
        self.lanes["edges"] = row_ranges(self.edges["source"], len(strips))

        self.points: Floats = np.concatenate([strip.centre for strip in strips])
        """(samples, 3) m, map frame."""
        self.yaws: Floats = np.concatenate([polyline.headings(strip.centre) for strip in strips])
        self.half_widths: Floats = np.concatenate([strip.half_widths for strip in strips])
        self.lane_of: Ints = np.repeat(np.arange(len(strips)), counts)
        along = np.arange(len(self.points)) - self.lanes["first"][self.lane_of]
        self.stations: Floats = along * self.lanes["spacing"][self.lane_of]
        self._tidy_ends()

    def _tidy_ends(self) -> None:
        for link in self.network.links:
            if link.strip is None:
                points = self.points[self.samples(link.source)]
                ramp = np.linspace(0, 1, min(len(points), _BLEND_SAMPLES))[:, None]
                points[-len(ramp) :] += ramp * (
                    self.points[self.samples(link.target)][0] - points[-1]
                )
        for lane, source in enumerate(self.sources):
            for end, joined in ((0, self.predecessors[lane]), (-1, self.successors[lane])):
                if not joined:
                    left, right = (
                        bound.points[end] for bound in (source.strip.left, source.strip.right)
                    )
                    stations = [
                        polyline.project(source.strip.centre, corner)[0] for corner in (left, right)
                    ]
                    self.lanes["ragged"][lane, end] = (
                        self.lengths[lane] - min(stations) if end else max(stations)
                    )

    @cached_property
    def index(self) -> cKDTree:
        """Of the samples, in plan."""
        return cKDTree(self.points[:, :2])

    @cached_property
    def twins(self) -> Ints:
        """(lanes,) the other direction of each two-way lane, else NONE."""
        second = np.flatnonzero([lane.reverse for lane in self.sources])
        twins = np.full(len(self.sources), NONE)
        twins[second], twins[second - 1] = second - 1, second
        return twins

    def digest_for(self, module: str, *inputs: ArrayLike) -> str:
        """Under which to cache what a module works out from this graph and these inputs."""
        parts = (np.asarray(part).tobytes() for part in (self.points, *inputs))
        return digest_of(self.network.digest, source_digest(module), *parts)

    def samples(self, lane: int) -> slice:
        first = int(self.lanes["first"][lane])
        return slice(first, first + int(self.lanes["count"][lane]))

    def sample_at(self, lanes: Ints, stations: Floats) -> Ints:
        rows = self.lanes[lanes]
        along = np.clip(np.round(stations / rows["spacing"]), 0, rows["count"] - 1)
        return np.asarray(rows["first"] + along.astype(int))

    def yaw_at(self, lane: int, station: float) -> float:
        return float(self.yaws[self.sample_at(np.array(lane), np.array(station))])

    def lanes_of_lanelet(self, lanelet: int, key: str) -> list[int]:
        """One lane, or two for a two-way lanelet. `key` is the setting that names it."""
        lanes = [index for index, lane in enumerate(self.network.lanes) if lane.id == lanelet]
        if not lanes:
            raise InputError(
                f"{key}: {self.network.name} has no lanelet {lanelet} that vehicles may use. "
                f"Give the id of a road lanelet, such as {self.network.lanes[0].id}."
            )
        return lanes

    def downstream(self, lanes: Iterable[int], reach_m: float) -> dict[int, float]:
        """The lanes that start within `reach_m` of the end of any of `lanes`, and how far."""
        found: dict[int, float] = {}
        queue = sorted((0.0, after) for lane in lanes for after in self.successors[lane])
        while queue:
            distance, lane = heapq.heappop(queue)
            if lane not in found and distance <= reach_m:
                found[lane] = distance
                for after in self.successors[lane]:
                    heapq.heappush(queue, (distance + self.lengths[lane], after))
        return found

    def paths(
        self, lane: int, beyond_m: float, successors: Sequence[list[int]]
    ) -> Iterator[list[int]]:
        """Every way on from `lane`, each going `beyond_m` past its end or to a dead end."""
        unfinished, count = [([lane], 0.0)], 0
        while unfinished:
            path, covered = unfinished.pop()
            if covered >= beyond_m or not successors[path[-1]]:
                if (count := count + 1) > MOST_PATHS:
                    raise InputError(
                        f"{self.network.name}: the ways on from lanelet {self.sources[lane].id} "
                        f"are beyond the limit of {MOST_PATHS:,}. Remove the duplicated lanelets "
                        "after it."
                    )
                yield path
            else:
                # The floor on a lane's length ends the search in loops of zero-length lanes.
                unfinished += [
                    ([*path, after], covered + max(self.lengths[after], 0.3))
                    for after in successors[path[-1]]
                ]


def _changes(lane: Lane) -> tuple[int, int]:
    left = lane.left_neighbour if lane.may_change_left else None
    right = lane.right_neighbour if lane.may_change_right else None
    return NONE if left is None else left, NONE if right is None else right
