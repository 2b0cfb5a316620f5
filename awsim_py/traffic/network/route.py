"""Positions along a route: a row of lanes, each starting at a reading of the vehicle's odometer."""

import math

import numpy as np

from awsim_py.core.arrays import Floats, Records
from awsim_py.jit.decorators import subroutine

STEP = np.dtype([("start", "f8"), ("lane", "i4"), ("speed", "f4")], align=True)
"""A lane of a route, and the speed at which to enter it."""

# A body rests on two pairs of route points, placed so that on a bend it overhangs the centre
# line equally inside and out. Pairs, not points, keep its heading smooth over kinks.
SUPPORTS = (-0.42, -0.26, 0.26, 0.42)

Point = tuple[float, float, float]
BodyPose = tuple[float, float, float, float, float]
"""x, y, z in m, then pitch and yaw in rad."""
POSE_PITCH, POSE_YAW, POSE_COLUMNS = 3, 4, 5


@subroutine
def step_at(route: Records, odometer: float) -> int:
    step = 0
    while step + 1 < len(route) and route[step + 1]["start"] <= odometer:
        step += 1
    return step


@subroutine
def point_at(lanes: Records, points: Floats, route: Records, odometer: float) -> Point:
    """Beyond either end, the route carries straight on."""
    step = route[step_at(route, odometer)]
    lane = lanes[step["lane"]]
    along = (odometer - step["start"]) / lane["spacing"]
    whole = int(min(max(along, 0), lane["count"] - 2))
    here, part = lane["first"] + whole, along - whole
    return (
        points[here, 0] + part * (points[here + 1, 0] - points[here, 0]),
        points[here, 1] + part * (points[here + 1, 1] - points[here, 1]),
        points[here, 2] + part * (points[here + 1, 2] - points[here, 2]),
    )


@subroutine
def body_pose(a: Point, b: Point, c: Point, d: Point) -> BodyPose:
    """From the route points at SUPPORTS."""
    dx, dy, dz = c[0] + d[0] - a[0] - b[0], c[1] + d[1] - a[1] - b[1], c[2] + d[2] - a[2] - b[2]
    return (
        (a[0] + b[0] + c[0] + d[0]) / 4,
        (a[1] + b[1] + c[1] + d[1]) / 4,
        (a[2] + b[2] + c[2] + d[2]) / 4,
        -math.atan2(dz, math.sqrt(dx * dx + dy * dy)),
        math.atan2(dy, dx),
    )


@subroutine
def wrapped(angle: float) -> float:
    return (angle + math.pi) % (2 * math.pi) - math.pi
