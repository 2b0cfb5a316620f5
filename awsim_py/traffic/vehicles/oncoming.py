"""A vehicle that passes through the oncoming lane holds that stretch of it.

Its shadow stands there as one long vehicle, so oncoming traffic stops for it as for any other. One
that has been detained for long *asks* first: its shadow then stops only those who can stop gently,
until the stretch is empty.
"""

import math

import numpy as np

from awsim_py.core.actors import Tier
from awsim_py.core.arrays import Record, Records
from awsim_py.jit.decorators import subroutine
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.network.roads import Roads
from awsim_py.traffic.vehicles.fleet import (
    Fleet,
    extend_route,
    is_other,
    route_of,
    shadow_of,
    start_route,
)
from awsim_py.traffic.vehicles.following import has_claimed_up_to
from awsim_py.traffic.vehicles.swerving import IS_BACK, sample_under

PATIENCE_S = 8.0
"""For how long a vehicle stands behind an obstacle before it asks to be let out."""
FREE, BUSY, BARRED = range(3)
_ASKED_M = 3.0
"""Those who are asked stop this much earlier than they will have to."""
_GENTLE_BRAKING = 1.5
_SPARE_S = 3.0
_CAR = int(Tier.CAR)


@subroutine
def first_block(roads: Roads, route: Records, tier: int, after: float) -> float:
    """The start of the first block of this tier, or of cars, that ends after a reading; or inf."""
    nearest = np.inf
    for step in route:
        for each in (np.int64(tier), np.int64(_CAR)):
            first, last = roads.lanes[step["lane"]]["blocks"][each]
            for block in roads.blocks[first:last]:
                if block["end"] + step["start"] > after:
                    nearest = min(nearest, block["start"] + step["start"])
    return nearest


@subroutine
def ask(fleet: Fleet, row: int) -> None:
    """Stand the shadow where it has been put, as a request."""
    vehicle, shadow = fleet.vehicles[row], fleet.vehicles[shadow_of(fleet, row)]
    stand(shadow)
    shadow["rear"] -= _ASKED_M
    vehicle["asking"] = shadow["asking"] = True


@subroutine
def stand(shadow: Record) -> None:
    shadow["alive"] = shadow["held"] = True
    shadow["cycling"] = shadow["passing"] = shadow["ready"] = False
    shadow["speed"], shadow["gate"], shadow["halt"] = 0.0, np.inf, np.inf


@subroutine
def try_to_hold(
    roads: Roads, fleet: Fleet, row: int, start: float, end: float, seconds: float
) -> int:
    """Put the shadow opposite this stretch of the route. Is that FREE for so long?

    Each sample of the stretch has an oncoming one. The shadow's odometer is the negative of the
    vehicle's, so that this decision's entries still fit it.
    """
    vehicle, route, spare = fleet.vehicles[row], route_of(fleet, row), shadow_of(fleet, row)
    near = roads.sides[sample_under(roads, route, start)[0]]["oncoming"]
    far = roads.sides[sample_under(roads, route, end)[0]]["oncoming"]
    if near == NONE or far == NONE:
        return BARRED
    fleet.vehicles[spare] = vehicle
    shadow = fleet.vehicles[spare]
    shadow["script"], shadow["asking"], shadow["passing"] = NONE, True, False
    shadow["alive"] = False
    shadow["rear"], shadow["front"], shadow["odometer"] = -end, -start, -(start + end) / 2
    start_route(roads, fleet, spare, roads.sides[far]["lane"], -end - _station(roads, far))
    extend_route(roads, fleet, spare, -start + 0.3 * (end - start))
    front = np.inf
    for step in route_of(fleet, spare):
        if step["lane"] == roads.sides[near]["lane"]:
            front = min(front, step["start"] + _station(roads, near))
    if not -end < front < first_block(roads, route_of(fleet, spare), vehicle["tier"], -end):
        return BARRED
    shadow["front"] = front
    if _has_obstacle(fleet, spare):
        return BARRED
    if _is_obstacle_coming(roads, fleet, far, vehicle["guided"], seconds + _SPARE_S):
        return BUSY
    is_patient = vehicle["detained"] < PATIENCE_S
    return BUSY if _is_vehicle_coming(roads, fleet, spare, seconds * is_patient) else FREE


@subroutine
def _station(roads: Roads, sample: int) -> float:
    lane = roads.lanes[roads.sides[sample]["lane"]]
    return float((sample - lane["first"]) * lane["spacing"])


@subroutine
def _has_obstacle(fleet: Fleet, spare: int) -> bool:
    """One that is there, or about to be. Asking would not help."""
    shadow = fleet.vehicles[spare]
    for step in route_of(fleet, spare):
        number = fleet.first_blockage[step["lane"]]
        while number != NONE:
            blockage = fleet.blockages[number]
            number = blockage["next"]
            if (
                not (blockage["aside"] or (blockage["is_ego"] and shadow["guided"]))
                and blockage["end"] + step["start"] > shadow["rear"]
                and blockage["start"] + step["start"] < shadow["front"]
            ):
                return True
    return False


@subroutine
def _is_obstacle_coming(roads: Roads, fleet: Fleet, far: int, is_ego: bool, seconds: float) -> bool:
    """What follows no rules will not stop for the shadow, so it must be too far away."""
    for blockage in fleet.blockages:
        is_own = blockage["is_ego"] and is_ego
        if blockage["speed"] > 0.5 and not (blockage["expected"] or blockage["aside"] or is_own):
            lane = roads.lanes[blockage["lane"]]
            sample = lane["first"] + int(blockage["end"] / lane["spacing"])
            dx = roads.points[far, 0] - roads.points[sample, 0]
            dy = roads.points[far, 1] - roads.points[sample, 1]
            ahead = dx * math.cos(blockage["yaw"]) + dy * math.sin(blockage["yaw"])
            if 0.7 * math.hypot(dx, dy) < ahead < blockage["speed"] * seconds:
                return True
    return False


@subroutine
def _is_vehicle_coming(roads: Roads, fleet: Fleet, spare: int, seconds: float) -> bool:
    """One that is in the stretch, could not stop gently before it, or would get there in time."""
    shadow = fleet.vehicles[spare]
    for step in route_of(fleet, spare):
        cruising = roads.speeds[roads.lanes[step["lane"]]["first"]]
        number = fleet.first_entry[step["lane"]] if step["start"] < shadow["front"] else NONE
        while number != NONE:
            entry = fleet.entries[number]
            number = entry["next"]
            other, shift = fleet.vehicles[entry["row"]], step["start"] - entry["offset"]
            if other["rear"] + shift > shadow["front"] or not is_other(fleet, spare, entry):
                continue
            gap = shadow["rear"] - other["front"] - shift - 1.0
            if (
                other["speed"] ** 2 > 2 * _GENTLE_BRAKING * gap
                or gap < seconds * max(other["speed"], min(cruising, other["pace"]) / 2)
                or has_claimed_up_to(other, shadow["rear"] - shift)
                or (other["passing"] and other["swerve"][IS_BACK] + shift > shadow["rear"] - 15)
            ):
                return True
    return False
