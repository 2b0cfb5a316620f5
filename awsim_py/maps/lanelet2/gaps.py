"""Finds lanes that a map's author meant to join, but that share no nodes."""

import math

import numpy as np
from scipy.spatial import cKDTree

from awsim_py.core.geometry import rotation_from_rpy, wrap_angle
from awsim_py.maps import polyline
from awsim_py.maps.network import Lane, Line, Link, Strip
from awsim_py.maps.notes import Notes

MAX_GAP_M = 8.0
MAX_OVERLAP_M = 0.3
MAX_KINK_RAD = math.radians(35)


def link_gaps(lanes: tuple[Lane, ...], notes: Notes) -> tuple[Link, ...]:
    starts = cKDTree([lane.strip.centre[0] for lane in lanes])
    links = []
    for source, lane in enumerate(lanes):
        if lane.successors:
            continue
        near = sorted(starts.query_ball_point(lane.strip.centre[-1], MAX_GAP_M))
        gaps = {target: _gap(lane.strip, lanes[target].strip) for target in near}
        shortest = min(gaps.values(), default=math.inf)
        for target, gap in gaps.items():
            if gap < shortest + 0.3:
                strip = _across(lane.strip, lanes[target].strip) if gap > 0.15 else None
                links.append(Link(source, target, strip))
                notes.add(
                    "Dead ends just short of another lane carry traffic on to it, though Autoware "
                    "cannot route there",
                    f"{lane.id} to {lanes[target].id}",
                )
    return tuple(links)


def _gap(source: Strip, target: Strip) -> float:
    """Metres straight ahead from one strip's end to the other's start; inf if not in line."""
    yaw = float(polyline.headings(source.centre)[-1])
    kink = abs(wrap_angle(float(polyline.headings(target.centre)[0]) - yaw))
    ahead, aside, up = (target.centre[0] - source.centre[-1]) @ rotation_from_rpy(0, 0, yaw)
    slack = 0.3 + 0.3 * max(ahead, 0)
    in_line = ahead > -MAX_OVERLAP_M and abs(aside) < slack and abs(up) < slack / 2
    is_too_short_to_loop = source is target and source.length < MAX_GAP_M
    return (
        float(ahead) if in_line and kink < MAX_KINK_RAD and not is_too_short_to_loop else math.inf
    )


def _across(source: Strip, target: Strip) -> Strip:
    left, right = (
        Line(0, "virtual", "", np.array([end.points[-1], start.points[0]]))
        for end, start in ((source.left, target.left), (source.right, target.right))
    )
    return Strip(source.id, source.subtype, left, right)
