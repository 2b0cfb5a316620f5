"""How far aside from the middle of its lanes a vehicle is: on a bicycle, or while it passes.

A *swerve* is four readings of the odometer. The path moves aside by `shift` between the first two,
and back between the last two. Distances aside are in metres, and positive to the left.
"""

import math

from awsim_py.core.arrays import Record, Records
from awsim_py.core.geometry import LENGTH, WIDTH
from awsim_py.jit.decorators import subroutine
from awsim_py.traffic.network.graph import LEFT, RIGHT
from awsim_py.traffic.network.roads import Roads
from awsim_py.traffic.network.route import Point, point_at, step_at

LEAVES, IS_OUT, RETURNS, IS_BACK = range(4)
"""Columns of a vehicle's `swerve`."""
MOST_PASSED = 4
"""Cyclists in one swerve."""
_BRUSHING_M = 0.25
_SAMPLING_M = 0.6
_INDICATED_M = 0.3


@subroutine
def sample_under(roads: Roads, route: Records, odometer: float) -> tuple[int, float]:
    """The sample before a reading, and the share of the way from it to the next."""
    step = route[step_at(route, odometer)]
    lane = roads.lanes[step["lane"]]
    along = min(max((odometer - step["start"]) / lane["spacing"], 0.0), lane["count"] - 1.0001)
    return lane["first"] + int(along), along - int(along)


@subroutine
def eased(odometer: float, start: float, end: float) -> float:
    """From 0 to 1, level at both ends."""
    done = min(max((odometer - start) / max(end - start, 1e-6), 0.0), 1.0)
    return done * done * (3 - 2 * done)


@subroutine
def swerved_point(roads: Roads, vehicle: Record, route: Records, odometer: float) -> Point:
    x, y, z = point_at(roads.lanes, roads.points, route, odometer)
    if not (vehicle["cycling"] or vehicle["passing"]):
        return x, y, z
    aside = 0.0
    if vehicle["cycling"]:
        sample, part = sample_under(roads, route, odometer)
        aside = (1 - part) * roads.sides[sample]["cycling"]
        aside += part * roads.sides[sample + 1]["cycling"]
    if vehicle["passing"]:
        swerve = vehicle["swerve"]
        out = eased(odometer, swerve[LEAVES], swerve[IS_OUT])
        out -= eased(odometer, swerve[RETURNS], swerve[IS_BACK])
        aside += out * (vehicle["shift"] - aside)
    behind = point_at(roads.lanes, roads.points, route, odometer - 1.0)
    ahead = point_at(roads.lanes, roads.points, route, odometer + 1.0)
    dx, dy = ahead[0] - behind[0], ahead[1] - behind[1]
    aside /= max(math.sqrt(dx * dx + dy * dy), 0.1)
    return x - aside * dy, y + aside * dx, z


@subroutine
def pulling_out_m(vehicle: Record) -> float:
    """The room in which it can swerve with ease from a standstill."""
    return float(max(vehicle["size"][LENGTH] + 6.5, 2 * vehicle["size"][LENGTH] + 2))


@subroutine
def is_passing(vehicle: Record, row: int) -> bool:
    """Has it yet to get past the cyclist in this row?"""
    if vehicle["passing"]:
        for slot in range(MOST_PASSED):
            if vehicle["passed"][slot] == row:
                return True
    return False


@subroutine
def is_level(vehicle: Record, start: float, end: float) -> bool:
    """Is the path fully aside all along this stretch?"""
    swerve = vehicle["swerve"]
    return bool(start > swerve[IS_OUT] - _SAMPLING_M and end < swerve[RETURNS])


@subroutine
def brushes(vehicle: Record, blockage: Record, is_out: bool) -> bool:
    """Would the swerve touch it? Unless it `is_out`, the vehicle is anywhere on its way there."""
    shift, half = vehicle["shift"], vehicle["size"][WIDTH] / 2 + _BRUSHING_M
    other = shift if is_out else 0.0
    return bool(
        blockage["edges"][LEFT] > min(shift, other) - half
        and blockage["edges"][RIGHT] < max(shift, other) + half
    )


@subroutine
def top_speed(vehicle: Record) -> float:
    if not vehicle["passing"]:
        return float(vehicle["pace"])
    is_out = vehicle["odometer"] > vehicle["swerve"][IS_OUT]
    return float(vehicle["swerve_speeds"][1 if is_out else 0])


@subroutine
def indicated_side(vehicle: Record, otherwise: int) -> int:
    """LEFT or RIGHT for a lane change or a swerve."""
    if vehicle["changing"] or vehicle["asking"]:
        return int(vehicle["side"])
    if vehicle["passing"] and abs(vehicle["shift"]) > _INDICATED_M:
        outwards = LEFT if vehicle["shift"] > 0 else RIGHT
        if vehicle["front"] < vehicle["swerve"][IS_OUT]:
            return outwards
        if vehicle["front"] + vehicle["speed"] > vehicle["swerve"][RETURNS]:
            return LEFT + RIGHT - outwards
    return otherwise
