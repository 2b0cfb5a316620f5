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
from awsim_py.core.geometry import LENGTH, WIDTH
from awsim_py.jit.decorators import subroutine
from awsim_py.traffic.network.graph import LEFT, NONE, RIGHT
from awsim_py.traffic.network.roads import Roads
from awsim_py.traffic.network.routing import PLANNED_BRAKING
from awsim_py.traffic.vehicles.fleet import Fleet, is_other, route_of
from awsim_py.traffic.vehicles.swerving import (
    IS_BACK,
    IS_OUT,
    LEAVES,
    RETURNS,
    brushes,
    is_level,
    is_passing,
    pulling_out_m,
)

HEADWAY_S = 1.1
STANDSTILL_GAP_M = 2.0
LINE_GAP_M = 0.8
_CYCLIST_GAP_M = 4.0
"""Kept in addition from one who rides, to leave room for pulling out."""
_LONG_M = 5.5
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


STAYING, HIDING, OBSTACLE, PASSABLE = range(4)
"""Kinds of leader. One that is HIDING may leave the way, or be passed, with something beyond it."""


class Leader(NamedTuple):
    """Whatever is next on a route."""

    rear: float
    """A reading of the follower's odometer, or inf if the way is clear."""
    speed: float
    gap: float
    """m behind it at which to stop."""
    kind: int


@subroutine
def leaders_braking(roads: Roads, fleet: Fleet, row: int, until: float, most_gap: float) -> float:
    """The greatest `interaction` with the leader and those that it hides, up to a reading."""
    vehicle, braking, after, is_queueing = fleet.vehicles[row], 0.0, -np.inf, False
    while True:
        rear, speed, gap, kind = find_leader(roads, fleet, row, after)
        if rear >= until or (is_queueing and kind == OBSTACLE):
            return braking
        distance, gap = rear - vehicle["front"], min(gap, most_gap)
        own = interaction(vehicle, distance, speed, gap)
        if gap > STANDSTILL_GAP_M and speed < 1:
            # The IDM would overshoot so long a gap, unless it ends at something to stop for.
            early = interaction(vehicle, distance - gap + STANDSTILL_GAP_M, 0.0, STANDSTILL_GAP_M)
            own = max(own, min(early, vehicle["power"] + AMBER_BRAKING))
        braking, after = max(braking, own), rear + 0.01
        if kind == STAYING and _looks_past_a_queue(fleet, row):
            is_queueing = True
        elif kind != HIDING:
            return braking


@subroutine
def _looks_past_a_queue(fleet: Fleet, row: int) -> bool:
    """Right behind a short vehicle that waits to pass something, a long one could not pull out."""
    if fleet.vehicles[row]["size"][LENGTH] < _LONG_M:
        return False
    for step in route_of(fleet, row):  # noqa: SIM110 - numba has no `any` of a generator
        if fleet.first_blockage[step["lane"]] != NONE:
            return True
    return False


@subroutine
def find_leader(roads: Roads, fleet: Fleet, row: int, after: float) -> Leader:
    """The first whose rear is beyond a reading."""
    vehicle, shadows = fleet.vehicles[row], len(fleet.vehicles) // 2
    rear, speed, gap, kind = np.inf, 0.0, STANDSTILL_GAP_M, STAYING
    sight = vehicle["front"] + 30 + vehicle["speed"] * (3 + vehicle["speed"] / 3)
    for step in route_of(fleet, row):
        if step["start"] > min(sight, rear):
            break
        lane = roads.lanes[step["lane"]]
        number = fleet.first_entry[step["lane"]]
        while number > NONE:
            entry = fleet.entries[number]
            number = entry["next"]
            other, shift = fleet.vehicles[entry["row"]], step["start"] - entry["offset"]
            # One branch, since the processor cannot predict these.
            is_nearer = (
                (other["front"] > entry["offset"])
                & (other["rear"] < entry["offset"] + lane["length"])
                & (other["odometer"] + shift > vehicle["odometer"])
                & (other["rear"] + shift > after)
                & (other["rear"] + shift < rear)
            )
            if (
                is_nearer
                and is_other(fleet, row, entry)
                and _is_heeded(vehicle, other, row, entry["row"], shadows, other["rear"] + shift)
            ):
                rear, speed, gap = other["rear"] + shift, other["speed"], STANDSTILL_GAP_M
                is_hiding = other["passing"] or other["cycling"] or entry["row"] >= shadows
                kind = HIDING if is_hiding else STAYING
                if other["cycling"] and not vehicle["cycling"]:
                    gap += min(speed, _CYCLIST_GAP_M)
        number = fleet.first_blockage[step["lane"]]
        while number > NONE:
            blockage = fleet.blockages[number]
            number = blockage["next"]
            start = _obstacle_rear(blockage, vehicle, step["start"])
            if after < start < rear:
                rear, speed = start, max(blockage["speed"], 0.0)
                gap = _gap_behind(blockage, vehicle, lane, start)
                kind = PASSABLE if blockage["passable"] else OBSTACLE
    return Leader(rear, speed, gap, kind)


@subroutine
def _is_heeded(
    vehicle: Record, other: Record, row: int, other_row: int, shadows: int, rear: float
) -> bool:
    """`shadows` is the first row of one."""
    if other["asking"] and other_row >= shadows:
        return can_stop(vehicle, rear, FIRM_BRAKING) and not has_claimed_up_to(vehicle, rear)
    if vehicle["passing"] and is_passing(vehicle, other_row):
        return bool(rear < vehicle["swerve"][IS_OUT] + 1)
    return not (vehicle["cycling"] and is_passing(other, row))


@subroutine
def has_claimed_up_to(vehicle: Record, odometer: float) -> bool:
    """Does it need the road up to there, to get out of a run that it has claimed?"""
    return bool(vehicle["granted"] + vehicle["size"][LENGTH] + 3 > odometer)


@subroutine
def _obstacle_rear(blockage: Record, vehicle: Record, lane_start: float) -> float:
    """Where to take it to be, or inf if it is not in the way."""
    start, end = blockage["start"] + lane_start, blockage["end"] + lane_start
    if is_in_the_way(blockage, vehicle, lane_start):
        return float(start)
    sets_off = vehicle["passing"] and blockage["speed"] > 0.5 and not blockage["passable"]
    if sets_off and bars(blockage, vehicle) and start + end > 2 * vehicle["front"]:
        # It is no longer to be passed, so the vehicle drops back behind it.
        gently = vehicle["front"] + STANDSTILL_GAP_M + vehicle["speed"] ** 2 / (2 * FIRM_BRAKING)
        return float(max(start, min(gently, vehicle["swerve"][RETURNS])))
    return np.inf


@subroutine
def _gap_behind(blockage: Record, vehicle: Record, lane: Record, start: float) -> float:
    """Anything may stop for good, so there is always room to pull out, if that could help."""
    room = 0.0
    if max(lane["neighbours"][LEFT], lane["neighbours"][RIGHT]) != NONE:
        room = changing_gap(vehicle)
    elif blockage["leeway"] > vehicle["size"][WIDTH] + 0.45:
        room = pulling_out_m(vehicle)
    room -= HEADWAY_S * max(blockage["speed"], 0.0)
    # But not at the price of standing in a junction or a swerve, or short of a goal.
    room = min(room, start - vehicle["granted"] - vehicle["size"][LENGTH] - 0.5)
    if vehicle["passing"] and start > vehicle["swerve"][IS_BACK]:
        room = min(room, start - vehicle["swerve"][IS_BACK] - vehicle["size"][LENGTH] - 1.0)
    return float(max(room if start < vehicle["goal"] else 0.0, STANDSTILL_GAP_M))


@subroutine
def changing_gap(vehicle: Record) -> float:
    """Kept from an obstacle, to leave room for a lane change."""
    return float(max(16.0, 2.6 * vehicle["size"][LENGTH] + 3))


@subroutine
def is_in_the_way(blockage: Record, vehicle: Record, lane_start: float) -> bool:
    """Ahead of the vehicle, and on its path with any swerve."""
    start, end = blockage["start"] + lane_start, blockage["end"] + lane_start
    if end <= vehicle["front"] or not _is_there(blockage, vehicle):
        return False
    if (
        not vehicle["passing"]
        or end < vehicle["swerve"][LEAVES]
        or start > vehicle["swerve"][IS_BACK]
    ):
        return bars(blockage, vehicle)
    is_out = is_level(vehicle, start, end)
    return brushes(vehicle, blockage, is_out) or (not is_out and bars(blockage, vehicle))


@subroutine
def bars(blockage: Record, vehicle: Record) -> bool:
    """Would it stop a vehicle that does not swerve?"""
    is_met = not blockage["aside"]
    if vehicle["cycling"]:
        is_met = blockage["bars_cyclists"] or (is_met and vehicle["changing"])
    return is_met and _is_there(blockage, vehicle)


@subroutine
def _is_there(blockage: Record, vehicle: Record) -> bool:
    return not blockage["expected"] and not (blockage["is_ego"] and vehicle["guided"])
