"""Car following by the Intelligent Driver Model, as IDM+ (Schakel, van Arem and Netten, 2010).

    acceleration = power · min(1 - (speed / desired)⁴, 1 - (wanted_gap / gap)²)
    wanted_gap = standstill_gap + speed · HEADWAY_S + speed · closing / (2 √(power · BRAKING))

The first IDM subtracts both terms, so a queue leaves a green slowly and never reaches the limit.
Either overreacts when a gap shrinks at once, as at an amber light, so braking beyond FIRM_BRAKING
is cut back to what it takes to stop in time.
"""

import math
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Record
from awsim_py.jit.decorators import subroutine
from awsim_py.traffic.network.graph import LEFT, NONE, RIGHT
from awsim_py.traffic.network.roads import Roads
from awsim_py.traffic.network.routing import PLANNED_BRAKING
from awsim_py.traffic.vehicles.fleet import Fleet, is_other, route_of

HEADWAY_S = 1.1
STANDSTILL_GAP_M = 2.0
LINE_GAP_M = 0.8
PASSING_GAP_M = 16.0
"""Kept from an obstacle that can be passed, to leave room for pulling out."""
BRAKING = 2.0
FIRM_BRAKING = 2.5
AMBER_BRAKING = 3.0
EMERGENCY_BRAKING = 8.0
_BRISK_FROM = 6.0
"""m/s. A higher desired speed is closed on in the same time, not in one that grows with it."""


@subroutine
def interaction(vehicle: Record, gap: float, leader_speed: float, standstill_gap: float) -> float:
    """The IDM's (wanted_gap / gap)² as m/s² of braking, limited as the module describes."""
    speed, power = vehicle["speed"], vehicle["power"]
    dynamic = speed * HEADWAY_S + speed * (speed - leader_speed) / (2 * math.sqrt(power * BRAKING))
    braking = power * ((standstill_gap + max(dynamic, 0.0)) / max(gap, 0.01)) ** 2
    room = gap - min(standstill_gap, 1.0) / 2 + leader_speed**2 / (2 * AMBER_BRAKING)
    needed = speed**2 / (2 * max(room, 0.02))
    return float(min(braking, power + max(FIRM_BRAKING, 1.1 * needed)))


@subroutine
def acceleration(vehicle: Record, desired_speed: float, braking: float) -> float:
    """`braking` is the greatest `interaction` with anything ahead."""
    power = vehicle["power"]
    free = max(power * (1 - (vehicle["speed"] / desired_speed) ** 4), -FIRM_BRAKING)
    if free > 0:
        free = min(free * max(desired_speed / _BRISK_FROM, 1.0), power)
    return float(max(min(free, power - braking), -EMERGENCY_BRAKING))


@subroutine
def can_stop(vehicle: Record, at: float, braking: float) -> bool:
    room = at - vehicle["front"] - min(0.3, vehicle["speed"] / 4)
    return bool(vehicle["speed"] ** 2 <= 2 * braking * room)


@subroutine
def desired_speed(roads: Roads, fleet: Fleet, row: int) -> float:
    """The lowest speed that the limits and bends under and ahead of the vehicle call for."""
    vehicle = fleet.vehicles[row]
    here, soon = vehicle["odometer"], vehicle["front"] + vehicle["speed"]
    speed = np.inf
    for step in route_of(fleet, row):
        lane = roads.lanes[step["lane"]]
        slack = 2 * PLANNED_BRAKING * max(step["start"] - soon, 0.0)
        if slack > speed * speed:
            break
        if step["start"] > vehicle["rear"]:
            speed = min(speed, math.sqrt(step["speed"] ** 2 + slack))
        for odometer in (here, soon):
            along = (odometer - step["start"]) / lane["spacing"]
            if 0 <= along < lane["count"]:
                speed = min(speed, roads.speeds[lane["first"] + int(along)])
    return float(min(speed, roads.top_speed) * vehicle["haste"])


class Leader(NamedTuple):
    """Whatever is next on a route."""

    rear: float
    """A reading of the follower's odometer, or inf if the way is clear."""
    speed: float
    gap: float
    """m behind it at which to stop."""


@subroutine
def find_leader(roads: Roads, fleet: Fleet, row: int) -> Leader:
    vehicle = fleet.vehicles[row]
    rear, speed, gap = np.inf, 0.0, STANDSTILL_GAP_M
    sight = vehicle["front"] + 30 + vehicle["speed"] * (3 + vehicle["speed"] / 3)
    for step in route_of(fleet, row):
        if step["start"] > min(sight, rear):
            break
        lane = roads.lanes[step["lane"]]
        number = fleet.first_entry[step["lane"]]
        while number != NONE:
            entry = fleet.entries[number]
            number = entry["next"]
            other, shift = fleet.vehicles[entry["row"]], step["start"] - entry["offset"]
            is_on_lane = (
                other["front"] > entry["offset"]
                and other["rear"] < entry["offset"] + lane["length"]
            )
            is_ahead = other["odometer"] + shift > vehicle["odometer"]
            if (
                is_on_lane
                and is_ahead
                and other["rear"] + shift < rear
                and is_other(fleet, row, entry)
            ):
                rear, speed, gap = other["rear"] + shift, other["speed"], STANDSTILL_GAP_M
        number = fleet.first_blockage[step["lane"]]
        while number != NONE:
            blockage = fleet.blockages[number]
            number = blockage["next"]
            is_ahead = blockage["end"] + step["start"] > vehicle["front"]
            if is_ahead and blockage["start"] + step["start"] < rear and bars(blockage, vehicle):
                rear, speed = blockage["start"] + step["start"], max(blockage["speed"], 0.0)
                can_pass = max(lane["neighbours"][LEFT], lane["neighbours"][RIGHT]) != NONE
                may_stay = speed < 1 or blockage["is_ego"]
                gap = PASSING_GAP_M if can_pass and may_stay else STANDSTILL_GAP_M
    return Leader(rear, speed, gap)


@subroutine
def bars(blockage: Record, vehicle: Record) -> bool:
    return not blockage["expected"] and not (blockage["is_ego"] and vehicle["guided"])
