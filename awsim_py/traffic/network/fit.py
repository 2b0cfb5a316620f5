"""Drives each envelope through every lane, to learn where it fits and what room it sweeps."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from awsim_py.core.arrays import Bools, Floats, Ints, Records
from awsim_py.core.cache import Arrays, cached_arrays
from awsim_py.jit.decorators import kernel
from awsim_py.maps.network import LEVEL_GAP_M
from awsim_py.maps.surface import DECK_DEPTH_M, RoadSurface
from awsim_py.traffic.network.graph import LaneGraph
from awsim_py.traffic.network.kinds import Envelope
from awsim_py.traffic.network.route import STEP, SUPPORTS, body_pose, point_at, wrapped
from awsim_py.traffic.network.routing import components

OVERHANG_M = 0.25
"""How far a body may reach past the edge of the road."""
_POSE_STEP_M = 0.5
_WIDE_M = 2.2
_WIDE_STRAY_M = 0.45
"""How far a wide body may reach into the next lane on a bend."""
_LEAST_LOOP = 40
"""Lengths of a vehicle."""
_OUTLINE = np.array(
    [(along, side) for along in (-0.5, -0.25, 0, 0.25, 0.5) for side in (-0.5, 0.5)]
)
_POSE = np.dtype([(name, "f8") for name in ("odometer", "x", "y", "yaw", "curvature", "stray")])


@dataclass(frozen=True)
class Fit:
    lanes: Bools
    edges: Bools
    reasons: dict[int, str]
    """Why each lane that was left out does not fit."""


class _CentreLines(NamedTuple):
    """The arrays of these names in `LaneGraph`."""

    lanes: Records
    points: Floats
    half_widths: Floats


def find_fit(graph: LaneGraph, surface: RoadSurface, envelope: Envelope, closed: Bools) -> Fit:
    """`closed` marks lanes that no vehicle uses, whatever its size."""
    digest = graph.digest_for(__name__, envelope, closed)
    found = cached_arrays("fits", digest, lambda: _find_fit(graph, surface, envelope, closed))
    reasons = dict(zip(found["left_out"].tolist(), found["reasons"].tolist(), strict=True))
    return Fit(found["lanes"], found["edges"], reasons)


def _find_fit(graph: LaneGraph, surface: RoadSurface, envelope: Envelope, closed: Bools) -> Arrays:
    reasons = dict.fromkeys(np.flatnonzero(closed).tolist(), "one-way use")
    is_wide = envelope.width > _WIDE_M
    least_width = envelope.width + (0.4 if is_wide else -0.1)
    for lane in range(len(graph.lanes)):
        if (
            2 * np.percentile(graph.half_widths[graph.samples(lane)], 75) < least_width
            and graph.lengths[lane] > 2
        ):
            reasons.setdefault(lane, "width")
    for lane in _low_lanes(graph, envelope):
        reasons.setdefault(lane, "headroom")

    road = surface.outline.buffer(OVERHANG_M)
    shapely.prepare(road)
    bad_edges = set()
    for route, poses in _sweeps(graph, envelope, graph.successors, np.zeros(len(graph.points))):
        failing = np.abs(poses["curvature"]) > 1 / envelope.turning_radius
        failing |= is_wide & (poses["stray"] > _WIDE_STRAY_M)
        if (doubtful := np.flatnonzero(poses["stray"] > OVERHANG_M / 2)).size:
            failing[doubtful] |= ~_on_road(road, poses[doubtful], envelope)
        for odometer in poses["odometer"][failing]:
            if seam := _seam_to_blame(graph, route, odometer, envelope.length / 2):
                bad_edges.add(seam)
            else:
                reasons.setdefault(int(route["lane"][route["start"] <= odometer][-1]), "curvature")

    _drop_traps(graph, reasons, bad_edges)
    while (
        closed_in := _closed_loops(graph, envelope, _open_edges(graph, reasons, bad_edges))
    ).size:
        reasons |= dict.fromkeys(closed_in.tolist(), "no way on")
        _drop_traps(graph, reasons, bad_edges)
    return {
        "lanes": ~np.isin(np.arange(len(graph.lanes)), list(reasons)),
        "edges": _open_edges(graph, reasons, bad_edges),
        "left_out": np.array(list(reasons), int),
        "reasons": np.array(list(reasons.values()), str),
    }


def swept_reach(graph: LaneGraph, envelope: Envelope, lanes: Bools, edges: Bools) -> Floats:
    """(samples,) radii such that a body lies within the discs of the samples under it."""
    digest = graph.digest_for(__name__, envelope, edges)
    found = cached_arrays("sweeps", digest, lambda: {"reach": _reach(graph, envelope, edges)})
    return np.where(lanes[graph.lane_of], found["reach"], 0.0)


def _reach(graph: LaneGraph, envelope: Envelope, edges: Bools) -> Floats:
    successors: list[list[int]] = [[] for _ in graph.lanes]
    for source, target in graph.edges[edges][["source", "target"]].tolist():
        successors[source].append(target)
    reach = np.full(len(graph.points), math.hypot(envelope.width, _POSE_STEP_M) / 2)
    for _ in _sweeps(graph, envelope, successors, reach):
        pass
    return reach


def _sweeps(
    graph: LaneGraph, envelope: Envelope, successors: list[list[int]], reach: Floats
) -> Iterator[tuple[Records, Records]]:
    """Each route that a body with its rear in some lane can lie on, and its poses there."""
    length, lines = envelope.length, _CentreLines(graph.lanes, graph.points, graph.half_widths)
    for lane, lane_length in enumerate(graph.lengths):
        for number, path in enumerate(graph.paths(lane, length + _POSE_STEP_M, successors)):
            ends = np.cumsum([graph.lengths[step] for step in path])
            route = np.zeros(len(path), STEP)
            route["lane"], route["start"][1:] = path, ends[:-1]
            # What lies wholly within the first lane is the same on every path.
            first = max(0.0, lane_length - length - _POSE_STEP_M) if number else 0.0
            rears = np.arange(
                first, min(lane_length + _POSE_STEP_M, ends[-1] - length), _POSE_STEP_M
            )
            poses = np.zeros(len(rears), _POSE)
            poses["odometer"] = rears + length / 2
            _sweep(lines, route, envelope, poses, reach)
            yield route, poses


@kernel
def _sweep(
    lines: _CentreLines, route: Records, envelope: Envelope, poses: Records, reach: Floats
) -> None:
    """Fill _POSE rows from their odometers, and widen each sample's `reach` to hold the body."""
    (lanes, points, half_widths), length, width = lines, envelope.length, envelope.width
    for number in range(len(poses)):
        pose, centre = poses[number], poses[number]["odometer"]
        x, y, _, _, yaw = body_pose(
            point_at(lanes, points, route, centre + SUPPORTS[0] * length),
            point_at(lanes, points, route, centre + SUPPORTS[1] * length),
            point_at(lanes, points, route, centre + SUPPORTS[2] * length),
            point_at(lanes, points, route, centre + SUPPORTS[3] * length),
        )
        pose["x"], pose["y"], pose["yaw"], pose["stray"] = x, y, yaw, -np.inf
        if number:
            pose["curvature"] = wrapped(yaw - poses[number - 1]["yaw"]) / _POSE_STEP_M
        cos, sin = math.cos(yaw), math.sin(yaw)
        for corner in range(len(_OUTLINE)):
            ahead, aside = _OUTLINE[corner, 0] * length, _OUTLINE[corner, 1] * width
            low = centre + max(ahead - 1.5, -length / 2)
            high = centre + min(ahead + 1.5, length / 2)
            at_x, at_y = x + ahead * cos - aside * sin, y + ahead * sin + aside * cos
            sample, distance = _nearest(lines, route, low, high, at_x, at_y)
            reach[sample] = max(reach[sample], distance)
            pose["stray"] = max(pose["stray"], distance - half_widths[sample])


@kernel
def _nearest(
    lines: _CentreLines, route: Records, low: float, high: float, x: float, y: float
) -> tuple[int, float]:
    """The sample between two odometer readings that is nearest to x, y, and its distance."""
    best, least, points = 0, np.inf, lines.points
    for step in route:
        lane = lines.lanes[step["lane"]]
        first = round(max((low - step["start"]) / lane["spacing"], 0))
        last = round(min((high - step["start"]) / lane["spacing"], lane["count"] - 1))
        for sample in range(lane["first"] + first, lane["first"] + last + 1):
            squared = (points[sample, 0] - x) ** 2 + (points[sample, 1] - y) ** 2
            if squared < least:
                best, least = sample, squared
    return best, math.sqrt(least)


def _on_road(road: shapely.Geometry, poses: Records, envelope: Envelope) -> Bools:
    ahead, aside = (_OUTLINE * (envelope.length, envelope.width)).T
    cos, sin = np.cos(poses["yaw"])[:, None], np.sin(poses["yaw"])[:, None]
    x = poses["x"][:, None] + ahead * cos - aside * sin
    y = poses["y"][:, None] + ahead * sin + aside * cos
    return np.asarray(shapely.contains_xy(road, x, y).all(axis=1))


def _seam_to_blame(
    graph: LaneGraph, route: Records, odometer: float, within: float
) -> tuple[int, int] | None:
    """A seam under the body, preferably at a fork or merge, so that the other branch stays open."""
    seams = []
    for source, (start, target, _) in zip(route["lane"].tolist(), route[1:].tolist(), strict=False):
        if abs(start - odometer) <= within + _POSE_STEP_M:
            plain = len(graph.successors[source]) == len(graph.predecessors[target]) == 1
            seams.append((plain, abs(start - odometer), (source, target)))
    return min(seams)[2] if seams else None


def _low_lanes(graph: LaneGraph, envelope: Envelope) -> Ints:
    points, found = graph.points, [np.empty(0, int)]
    raised = np.flatnonzero(points[:, 2] > points[:, 2].min() + LEVEL_GAP_M)[::2]
    near = graph.index.query_ball_point(
        points[raised, :2], graph.half_widths[raised] + envelope.width / 2
    )
    for above, samples in zip(raised, near, strict=True):
        rise = points[above, 2] - points[samples, 2]
        low = (rise > LEVEL_GAP_M) & (rise < envelope.height + DECK_DEPTH_M + 0.1)
        found.append(graph.lane_of[samples][low])
    return np.unique(np.concatenate(found))


def _open_edges(
    graph: LaneGraph, reasons: dict[int, str], bad_edges: set[tuple[int, int]]
) -> Bools:
    pairs = graph.edges[["source", "target"]].tolist()
    return np.array(
        [pair not in bad_edges and reasons.keys().isdisjoint(pair) for pair in pairs], bool
    )


def _closed_loops(graph: LaneGraph, envelope: Envelope, edges: Bools) -> Ints:
    """The lanes of short loops that have ways out, but none by `edges`.

    Whoever entered one would circle for ever, across everyone's way, until more had filled it.
    """
    sources, targets = graph.edges["source"], graph.edges["target"]
    loop = components(len(graph.lanes), sources[edges], targets[edges], "strong")
    leaves = loop[sources] != loop[targets]
    is_closed = np.isin(loop, loop[sources][edges & ~leaves]) & np.isin(loop, loop[sources][leaves])
    is_closed &= ~np.isin(loop, loop[sources][edges & leaves])
    is_short = np.bincount(loop, graph.lanes["length"])[loop] < _LEAST_LOOP * envelope.length
    return np.flatnonzero(is_closed & is_short)


def _drop_traps(graph: LaneGraph, reasons: dict[int, str], bad_edges: set[tuple[int, int]]) -> None:
    """A vehicle must never enter a lane from which it cannot go on, unless the road ends there."""
    suspects = list(range(len(graph.lanes)))
    while suspects:
        lane = suspects.pop()
        after = graph.successors[lane]
        if (
            after
            and lane not in reasons
            and all(a in reasons or (lane, a) in bad_edges for a in after)
        ):
            is_bend = any((lane, a) in bad_edges for a in after)
            reasons[lane] = "curvature" if is_bend else "no way on"
            suspects += graph.predecessors[lane]
