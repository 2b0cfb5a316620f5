"""What one swerve would have to pass: the obstacles ahead, or the cyclists."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Record
from awsim_py.core.geometry import LENGTH
from awsim_py.jit.decorators import subroutine
from awsim_py.traffic.network.graph import LEFT, NONE, RIGHT
from awsim_py.traffic.network.roads import Roads
from awsim_py.traffic.vehicles.fleet import Fleet, is_other, route_of
from awsim_py.traffic.vehicles.following import is_in_the_way
from awsim_py.traffic.vehicles.swerving import MOST_PASSED, is_passing, pulling_out_m

_GROUP_GAP_M = 35.0
_RIDING = 2.5
"""m/s. A slower cyclist is waiting for something."""


class Passed(NamedTuple):
    rear: float
    front: float
    """Readings of the passing vehicle's odometer. It is inf if they must not be passed."""
    speed: float
    """Of the fastest; 0 only if they stand."""
    left: float
    right: float
    """The edges of obstacles, in m to the left of the lane's middle."""
    cyclists: int
    """How many of the traffic's own."""


@subroutine
def first_in_the_way(fleet: Fleet, row: int, after: float) -> float:
    """The start of the first obstacle that starts beyond a reading and would stop it; or inf."""
    vehicle, nearest = fleet.vehicles[row], np.inf
    for step in route_of(fleet, row):
        number = fleet.first_blockage[step["lane"]]
        while number != NONE:
            blockage = fleet.blockages[number]
            number = blockage["next"]
            start = blockage["start"] + step["start"]
            if start > after and is_in_the_way(blockage, vehicle, step["start"]):
                nearest = min(nearest, start)
    return nearest


@subroutine
def obstacles_ahead(fleet: Fleet, row: int, rear: float) -> Passed:
    """From the first, which starts at `rear`, to where there is room to return and to leave."""
    vehicle = fleet.vehicles[row]
    _forget_cyclists(vehicle)
    room = 2 * pulling_out_m(vehicle) + 1.5 * vehicle["size"][LENGTH] + 2
    front, known, speed, left, right = rear, -np.inf, 0.0, -np.inf, np.inf
    while known < front:
        known = front
        for step in route_of(fleet, row):
            number = fleet.first_blockage[step["lane"]]
            while number != NONE:
                blockage = fleet.blockages[number]
                number = blockage["next"]
                is_near = blockage["start"] + step["start"] < known + room
                if not (is_near and is_in_the_way(blockage, vehicle, step["start"])):
                    continue
                if not blockage["passable"]:
                    return Passed(rear, np.inf, 0.0, left, right, 0)
                front = max(front, blockage["end"] + step["start"])
                speed = max(speed, blockage["speed"] if blockage["speed"] > 0.5 else 0.0)
                left = max(left, blockage["edges"][LEFT])
                right = min(right, blockage["edges"][RIGHT])
    return Passed(rear, front, speed, left, right, 0)


@subroutine
def cyclists_ahead(roads: Roads, fleet: Fleet, row: int, sight: float, most: int) -> Passed:
    """Up to `most` in a row, which it notes in the vehicle's `passed`.

    Whoever is between must be passing them too, or all three would wait for each other.
    """
    vehicle = fleet.vehicles[row]
    _forget_cyclists(vehicle)
    rear, front, speed, count, after, between = np.inf, -np.inf, 0.0, 0, -np.inf, NONE
    while count < most:
        until = front + _GROUP_GAP_M if count else sight
        found, shift = next_vehicle(roads, fleet, row, after, until)
        if found == NONE or found >= len(fleet.vehicles) // 2:
            break
        other = fleet.vehicles[found]
        after = other["rear"] + shift
        if other["passing"] and not other["cycling"]:
            between = found if between == NONE else between
            continue
        if not _is_riding(other) or not (
            between == NONE or is_passing(fleet.vehicles[between], found)
        ):
            break
        vehicle["passed"][count], vehicle["passed_shifts"][count] = found, shift
        rear, front = min(rear, after), other["front"] + shift
        cruising = roads.speeds[roads.lanes[fleet.routes[found, 0]["lane"]]["first"]]
        speed = max(speed, other["speed"], min(other["pace"], cruising))
        count += 1
    return Passed(rear, front, speed, -np.inf, np.inf, count)


@subroutine
def _forget_cyclists(vehicle: Record) -> None:
    for slot in range(MOST_PASSED):
        vehicle["passed"][slot] = NONE


@subroutine
def _is_riding(other: Record) -> bool:
    is_busy = other["passing"] or other["changing"] or other["granted"] > other["rear"]
    is_steady = other["speed"] > _RIDING and other["acceleration"] > -0.3
    return bool(other["cycling"] and is_steady and not is_busy)


@subroutine
def next_vehicle(
    roads: Roads, fleet: Fleet, row: int, after: float, until: float
) -> tuple[int, float]:
    """The row ahead whose rear is next between two readings, or NONE; and what makes its
    readings this vehicle's when it is added."""
    vehicle, found, found_shift = fleet.vehicles[row], NONE, 0.0
    for step in route_of(fleet, row):
        number = fleet.first_entry[step["lane"]] if step["start"] < until else NONE
        while number != NONE:
            entry = fleet.entries[number]
            number = entry["next"]
            other, shift = fleet.vehicles[entry["row"]], step["start"] - entry["offset"]
            if (
                other["front"] > entry["offset"]
                and other["rear"] < entry["offset"] + roads.lanes[step["lane"]]["length"]
                and other["odometer"] + shift > vehicle["odometer"]
                and after + 0.01 < other["rear"] + shift < until
                and is_other(fleet, row, entry)
            ):
                found, found_shift, until = entry["row"], shift, other["rear"] + shift
    return found, found_shift
