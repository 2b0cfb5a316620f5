"""Conflict zones: stretches of two lanes on which two vehicles could touch.

Crossings, merges, forks and two-way lanes are all found the same way, from swept discs in 3D.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from awsim_py.core.actors import Tier
from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.core.cache import Arrays, cached_arrays
from awsim_py.jit.decorators import kernel
from awsim_py.maps.network import LEVEL_GAP_M
from awsim_py.traffic.network.graph import LaneGraph, row_ranges
from awsim_py.traffic.network.routing import components

ZONE = np.dtype(
    [
        ("start", "f8"),  # stations on `lane`
        ("end", "f8"),
        ("other_start", "f8"),
        ("other_end", "f8"),
        ("lane", "i4"),
        ("tier", "i4"),
        ("other_lane", "i4"),
        ("other_tier", "i4"),
        # Rows of `limits`, one per sample of the other lane: the station that a vehicle's front
        # must not pass while it gives way to one whose rear is at that sample.
        ("limits", "i4", 2),
        ("alignment", "f4"),  # cosine of the angle between the lanes
        ("yields", "?"),
    ],
    align=True,
)

CLEARANCE_M = 0.15
PADDING_M = 0.3
"""Covers the distance from a bumper to the nearest sample."""
_CLUSTER_SAMPLES = 4
_IN_LINE_M = 8.0
_NEARBY = np.dtype([("lane", "i8"), ("other", "i8"), ("offset", "f8")])


class _Discs(NamedTuple):
    """Around each sample: the largest and the smallest radius that any tier sweeps, in metres."""

    points: Floats
    widest: Floats
    narrowest: Floats


def find_zones(graph: LaneGraph, reaches: Mapping[Tier, Floats]) -> tuple[Records, Floats]:
    """ZONE rows sorted by lane, tier and start, and the limits that they refer to."""
    digest = graph.digest_for(__name__, list(reaches), *reaches.values())
    found = cached_arrays("zones", digest, lambda: _find(graph, reaches), zones=ZONE)
    return found["zones"], found["limits"]


def _find(graph: LaneGraph, reaches: Mapping[Tier, Floats]) -> Arrays:
    nearby = _in_line(graph)
    ranges = row_ranges(nearby["lane"], len(graph.lanes))
    radii = list(reaches.values())
    discs = _Discs(graph.points, np.max(radii, axis=0), np.min(radii, axis=0))
    # One search with the widest discs finds the candidates for every pair of tiers.
    found = _close_pairs(discs, graph.lane_of, graph.stations, nearby, ranges)
    own, other, along = found[:, 0].astype(int), found[:, 1].astype(int), found[:, 2]
    apart = np.linalg.norm(graph.points[own, :2] - graph.points[other, :2], axis=1)
    all_zones, all_limits = [np.empty(0, ZONE)], [np.empty(0)]
    for tier, reach in reaches.items():
        for other_tier, other_reach in reaches.items():
            touching = reach[own] + other_reach[other] + CLEARANCE_M
            keep = (apart < touching) & (along > _following_m(touching))
            keep &= (reach[own] > 0) & (other_reach[other] > 0)
            if keep.any() and not tier == other_tier == Tier.EGO:
                zones, limits = _zones(graph, own[keep], other[keep])
                zones["tier"], zones["other_tier"] = tier, other_tier
                zones["limits"] += sum(map(len, all_limits))
                all_zones.append(zones)
                all_limits.append(limits)
    zones = np.concatenate(all_zones).astype(ZONE)
    order = np.lexsort((zones["start"], zones["tier"], zones["lane"]))
    return {"zones": zones[order], "limits": np.concatenate(all_limits)}


@kernel
def _following_m(touching_m: Any) -> Any:
    """Samples this close along one path are kept apart by car following, not by a zone."""
    return 1.5 * touching_m + 0.5


def _in_line(graph: LaneGraph) -> Records:
    """For each lane, those just before and after it, and the station at which each starts."""
    rows = []
    for lane, length in enumerate(graph.lengths):
        rows.append((lane, lane, 0.0))
        for other, gap in graph.downstream([lane], _IN_LINE_M).items():
            rows += [(lane, other, length + gap), (other, lane, -length - gap)]
    return np.array(sorted(rows), _NEARBY)


@kernel
def _close_pairs(
    discs: _Discs, lane_of: Ints, stations: Floats, nearby: Records, ranges: Ints
) -> Floats:
    """(n, 3): two samples whose discs meet, and the distance between them along a shared path."""
    points, widest, narrowest = discs
    cell = 2 * widest.max() + CLEARANCE_M
    columns = ((points[:, 0] - points[:, 0].min()) / cell).astype(np.int64)
    rows = ((points[:, 1] - points[:, 1].min()) / cell).astype(np.int64) + 1
    stride = rows.max() + 2
    keys = columns * stride + rows
    order = np.argsort(keys)
    sorted_keys = keys[order]
    pairs = [(0.0, 0.0, 0.0)]  # numba cannot make an array of an empty list
    for own in range(len(points)):
        first, last = ranges[lane_of[own]]
        in_line = nearby[first:last]
        for key in range(keys[own] - stride, keys[own] + stride + 1, stride):
            for other in order[
                np.searchsorted(sorted_keys, key - 1) : np.searchsorted(sorted_keys, key + 2)
            ]:
                apart = math.sqrt(
                    (points[own, 0] - points[other, 0]) ** 2
                    + (points[own, 1] - points[other, 1]) ** 2
                )
                if (
                    apart >= widest[own] + widest[other] + CLEARANCE_M
                    or abs(points[own, 2] - points[other, 2]) > LEVEL_GAP_M
                ):
                    continue
                along = np.inf
                for entry in in_line:
                    if entry["other"] == lane_of[other]:
                        along = min(along, abs(entry["offset"] + stations[other] - stations[own]))
                if along > _following_m(max(apart, narrowest[own] + narrowest[other])):
                    pairs.append((float(own), float(other), along))
    return np.array(pairs)[1:]


def _zones(graph: LaneGraph, own: Ints, other: Ints) -> tuple[Records, Floats]:
    zone_of = _clusters(graph, own, other)
    order = np.argsort(zone_of, kind="stable")
    own, other, zone_of = own[order], other[order], zone_of[order]
    firsts = row_ranges(zone_of, zone_of[-1] + 1)[:, 0]
    zones = np.zeros(len(firsts), ZONE)
    for prefix, samples in (("", own), ("other_", other)):
        zones[f"{prefix}lane"] = graph.lane_of[samples[firsts]]
        zones[f"{prefix}start"] = np.minimum.reduceat(graph.stations[samples], firsts) - PADDING_M
        zones[f"{prefix}end"] = np.maximum.reduceat(graph.stations[samples], firsts) + PADDING_M
    cosines = np.cos(graph.yaws[own] - graph.yaws[other])
    zones["alignment"] = np.bincount(zone_of, cosines) / np.bincount(zone_of)

    lowest = np.minimum.reduceat(other, firsts)
    counts = np.maximum.reduceat(other, firsts) - lowest + 1
    zones["limits"] = np.column_stack([counts.cumsum() - counts, counts.cumsum()])
    limits = np.full(counts.sum(), np.inf)
    np.minimum.at(
        limits,
        zones["limits"][zone_of, 0] + other - lowest[zone_of],
        graph.stations[own] - PADDING_M,
    )
    # The other vehicle has yet to pass all its later samples. The offset keeps zones apart.
    offset = np.repeat(np.arange(len(zones)), counts) * (graph.lanes["length"].max() + 1)
    return zones, np.minimum.accumulate((limits + offset)[::-1])[::-1] - offset


def _clusters(graph: LaneGraph, own: Ints, other: Ints) -> Ints:
    """Numbers the connected patches of sample pairs. Two lanes may meet more than once."""
    own_cell, other_cell = (
        sample // _CLUSTER_SAMPLES + 2 * graph.lane_of[sample] for sample in (own, other)
    )
    stride = int(other_cell.max()) + 2
    cells, cell_of = np.unique(own_cell * stride + other_cell, return_inverse=True)
    wanted = cells[:, None] + (1, stride - 1, stride, stride + 1)
    found = np.minimum(np.searchsorted(cells, wanted), len(cells) - 1)
    sources, column = np.nonzero(cells[found] == wanted)
    return components(len(cells), sources, found[sources, column])[cell_of]
