"""Refuses a map beyond the limits of docs/limits.md, before anything is sampled along it."""

import functools
import math
from collections import Counter
from typing import NamedTuple

from awsim_py.core.errors import InputError
from awsim_py.maps.lanelet2.osm import Relation
from awsim_py.maps.lanelet2.placement import PlacedMap

MOST_LANELETS = 100_000
MOST_BOUND_NODES = 4_000_000
MOST_STACKED = 64
MAX_TOTAL_M = 5_000_000
MAX_BOUND_M = 50_000
MAX_WIDTH_M = 500

_Point = list[float]


class _Size(NamedTuple):
    length: float
    nodes: int
    ends: tuple[_Point, ...]


def check_sizes(placed: PlacedMap) -> None:
    name, lanelets = placed.document.name, placed.document.relations_of_type("lanelet")
    if len(lanelets) > MOST_LANELETS:
        raise InputError(
            f"{name}: has {len(lanelets):,} lanelets, beyond the limit of {MOST_LANELETS:,}. "
            "Cut the map down."
        )

    @functools.cache
    def size_of(way_id: int) -> _Size:
        way = placed.document.ways.get(way_id)
        found = map(placed.positions.get, way.nodes if way else ())
        points = [point.tolist() for point in found if point is not None]
        length = sum(map(math.dist, points, points[1:]))
        return _Size(length, len(points), (*points[:1], *points[-1:]))

    total_m, nodes = 0.0, 0
    stacks = Counter[tuple[int, ...]]()
    for lanelet in lanelets:
        left, right = (
            _joined([size_of(way) for way in dict.fromkeys(lanelet.refs("way", role))])
            for role in ("left", "right")
        )
        total_m, nodes = total_m + max(left.length, right.length), nodes + left.nodes + right.nodes
        if left.nodes and right.nodes:
            _check_lanelet(name, lanelet, left, right)
            # Each of the lanes that meet at a place is compared with all the others.
            for place in {tuple(map(round, end)) for end in left.ends}:
                stacks[place] += 1
                if stacks[place] > MOST_STACKED:
                    raise InputError(
                        f"{name}: more than the limit of {MOST_STACKED} lanelets meet at an end "
                        f"of lanelet {lanelet.id}. Remove the copies, or check the coordinates."
                    )
        if total_m > MAX_TOTAL_M or nodes > MOST_BOUND_NODES:
            raise InputError(
                f"{name}: its lanelets add up to more than the limit of {MAX_TOTAL_M // 1000:,} "
                f"km or {MOST_BOUND_NODES:,} nodes. Cut the map down."
            )
    for way in placed.document.ways.values():
        if way.tags.get("type") == "stop_line" and size_of(way.id).length > MAX_WIDTH_M:
            raise InputError(
                f"{name}: the stop line {way.id} is longer than the limit of {MAX_WIDTH_M} m. "
                "Check its nodes' coordinates."
            )


def _joined(ways: list[_Size]) -> _Size:
    if len(ways) == 1:
        return ways[0]
    ends = tuple(end for way in ways for end in way.ends)
    return _Size(sum(way.length for way in ways), sum(way.nodes for way in ways), ends)


def _check_lanelet(name: str, lanelet: Relation, left: _Size, right: _Size) -> None:
    if (length := max(left.length, right.length)) > MAX_BOUND_M:
        raise InputError(
            f"{name}: lanelet {lanelet.id} is {length / 1000:,.0f} km long, beyond the limit of "
            f"{MAX_BOUND_M // 1000} km. Check its nodes' coordinates, or split it."
        )
    width = min(math.dist(one, other) for one in left.ends for other in right.ends)
    if width > MAX_WIDTH_M:
        raise InputError(
            f"{name}: lanelet {lanelet.id} is {width:,.0f} m wide, beyond the limit of "
            f"{MAX_WIDTH_M} m. Check which ways are its bounds, and their coordinates."
        )
