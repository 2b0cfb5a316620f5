"""Lane changes by MOBIL (Kesting, Treiber and Helbing, 2007).

A vehicle changes when its own gain in acceleration, less POLITENESS times the new follower's loss,
exceeds THRESHOLD, and nobody has to brake harder than SAFE_BRAKING. It does so only clear of all
blocks, and its shadow holds the old lane until it is across.
"""

import math

import numpy as np

from awsim_py.core.arrays import Record
from awsim_py.core.geometry import LENGTH, WIDTH
from awsim_py.jit.decorators import subroutine
from awsim_py.traffic.network.graph import LEFT, NONE, RIGHT
from awsim_py.traffic.network.roads import Roads
from awsim_py.traffic.network.route import (
    SUPPORTS,
    point_at,
    step_at,
)
from awsim_py.traffic.vehicles import oncoming
from awsim_py.traffic.vehicles.claims import asking_distance, find_run
from awsim_py.traffic.vehicles.fleet import (
    Fleet,
    dead_end,
    is_other,
    register,
    route_of,
    shadow_of,
    start_route,
)
from awsim_py.traffic.vehicles.following import (
    OBSTACLE,
    PASSABLE,
    STANDSTILL_GAP_M,
    Leader,
    bars,
    changing_gap,
    find_leader,
    has_claimed_up_to,
    interaction,
    leaders_braking,
)
from awsim_py.traffic.vehicles.room import first_obstacle
from awsim_py.traffic.vehicles.swerving import IS_BACK

POLITENESS = 0.3
THRESHOLD = 0.2
SAFE_BRAKING = 1.5
DURATION_S = 3.5
_SHORTEST_M = 11.5
_SIGHT_M = 120.0
_WORTHWHILE_M = 30.0
"""Of road left after a change, unless the vehicle has no other way on."""
_CREEPING, _CREPT_M = 3.5, 55.0
"""m/s, and m before a junction, for an autopilot that must yet get in behind an obstacle."""
_LIKING_BIAS = 1.0


@subroutine
def consider_lane_change(roads: Roads, fleet: Fleet, row: int, leader: Leader) -> None:
    vehicle, route = fleet.vehicles[row], route_of(fleet, row)
    if vehicle["guided"]:
        vehicle["pace"] = np.inf
    lane = roads.lanes[route[step_at(route, vehicle["odometer"])]["lane"]]
    if max(lane["neighbours"][LEFT], lane["neighbours"][RIGHT]) == NONE:
        return
    is_blocked = leader.kind == PASSABLE and leader.speed < 1 and leader.rear < vehicle["goal"]
    if vehicle["granted"] > vehicle["rear"] or (vehicle["spawner"] != NONE and not is_blocked):
        return
    length = vehicle["size"][LENGTH]
    start = vehicle["odometer"] + SUPPORTS[3] * length
    end = start + max(DURATION_S * vehicle["speed"], 2.6 * length, _SHORTEST_M)
    if is_blocked:
        hurried = start + max(0.75 * (end - start), 2 * length)
        end = max(min(end, leader.rear - 1.1), hurried)
    if leader.rear + leader.speed * DURATION_S / 2 < end + 1:
        return
    braking = interaction(vehicle, leader.rear - vehicle["front"], leader.speed, leader.gap)
    # What has only just stopped may be about to go on.
    if not is_blocked and (vehicle["cycling"] or (leader.kind == OBSTACLE and leader.speed < 1)):
        braking = 0.0
    refused, column = NONE, vehicle["choices"]
    for side in range(2):
        target = lane["neighbours"][side]
        if target == NONE or not roads.lanes[target]["usable"][column]:
            continue
        bias = _LIKING_BIAS * (_liking(roads.lanes[target], column) - _liking(lane, column))
        bias = max(bias, 0.0) if is_blocked else bias
        if bias > 0 and vehicle["guided"] and fleet.first_blockage[target] != NONE:
            _slow_for_change(vehicle)
        if bias < 0 or braking + bias <= THRESHOLD or not _try_route(roads, fleet, row, side, end):
            continue
        if braking + bias - _cost(roads, fleet, row, is_blocked) > THRESHOLD:
            vehicle["changing"], vehicle["side"], vehicle["script"] = True, side, NONE
            vehicle["change_start"], vehicle["change_end"] = start, end
            _swap_routes(roads, fleet, row)
            return
        refused = side
    is_impatient = refused != NONE and vehicle["detained"] >= oncoming.PATIENCE_S
    if is_impatient and _try_route(roads, fleet, row, refused, end):
        vehicle["side"] = refused
        oncoming.ask(fleet, row)


@subroutine
def _liking(lane: Record, column: int) -> int:
    return int(np.int64(lane["liking"][column]))


@subroutine
def _slow_for_change(vehicle: Record) -> None:
    """Between parked cars and the junction, there is room only for a short one."""
    room = vehicle["gate"] - vehicle["front"]
    if room > 2 * _SHORTEST_M:
        vehicle["pace"] = math.sqrt(_CREEPING**2 + 2 * SAFE_BRAKING * max(room - _CREPT_M, 0.0))


@subroutine
def _try_route(roads: Roads, fleet: Fleet, row: int, side: int, end: float) -> bool:
    """Put the shadow on the neighbouring lane, and see whether the change would be possible."""
    vehicle, route, spare = fleet.vehicles[row], route_of(fleet, row), shadow_of(fleet, row)
    clear_until = end + vehicle["size"][LENGTH] + asking_distance(vehicle["speed"]) / 2
    if min(vehicle["gate"], dead_end(roads, fleet, row)) < end + vehicle["size"][LENGTH] + 3:
        return False
    for step in route:
        is_under = (
            step["start"] < end
            and step["start"] + roads.lanes[step["lane"]]["length"] > vehicle["rear"]
        )
        if is_under and roads.lanes[step["lane"]]["neighbours"][side] == NONE:
            return False
    step = route[step_at(route, vehicle["rear"])]
    target = roads.lanes[step["lane"]]["neighbours"][side]
    share = (vehicle["rear"] - step["start"]) / roads.lanes[step["lane"]]["length"]
    fleet.vehicles[spare] = vehicle
    shadow = fleet.vehicles[spare]
    # Entries of an earlier request may still lead to it.
    shadow["alive"], shadow["asking"], shadow["script"] = False, True, NONE
    start_route(
        roads, fleet, spare, target, vehicle["rear"] - share * roads.lanes[target]["length"]
    )
    lead, _ = _abreast(roads, fleet, row, vehicle["rear"])
    start_route(roads, fleet, spare, target, fleet.routes[spare, 0]["start"] + lead)
    if fleet.routes[spare, 0]["start"] > vehicle["rear"] + 0.5:
        return False
    # Look for blocks from the rear on, since the body would land on any beside it.
    shadow["front"] = vehicle["rear"]
    find_run(roads, fleet, spare)
    shadow["front"] = vehicle["front"]
    worthwhile = 0.0 if vehicle["detained"] else _WORTHWHILE_M
    if min(shadow["gate"], dead_end(roads, fleet, spare) - worthwhile) < clear_until:
        return False
    # Nobody changes into a blocked lane, but to get further and with room to change back.
    obstacle = first_obstacle(fleet, spare)
    needed = max(end + vehicle["size"][LENGTH] + changing_gap(vehicle), first_obstacle(fleet, row))
    if obstacle < min(needed + 3, shadow["gate"], end + _SIGHT_M, vehicle["goal"]):
        return False
    for odometer in (vehicle["odometer"], (vehicle["odometer"] + end) / 2, end):
        lead, apart = _abreast(roads, fleet, row, odometer)
        if abs(lead) > 0.8 or not vehicle["size"][WIDTH] < apart < 5.5:
            return False
    return True


@subroutine
def _abreast(roads: Roads, fleet: Fleet, row: int, odometer: float) -> tuple[float, float]:
    """How far the shadow's route is ahead of the vehicle's at one reading, and how far aside."""
    x, y, _ = point_at(roads.lanes, roads.points, route_of(fleet, row), odometer)
    on_x, on_y, _ = point_at(roads.lanes, roads.points, route_of(fleet, row), odometer + 1)
    other_x, other_y, _ = point_at(
        roads.lanes, roads.points, route_of(fleet, shadow_of(fleet, row)), odometer
    )
    yaw = math.atan2(on_y - y, on_x - x)
    cos, sin = math.cos(yaw), math.sin(yaw)
    return (other_x - x) * cos + (other_y - y) * sin, abs((other_y - y) * cos - (other_x - x) * sin)


@subroutine
def _cost(roads: Roads, fleet: Fleet, row: int, is_blocked: bool) -> float:
    """The braking that the shadow's lane would cause, or inf if it is not safe."""
    spare = shadow_of(fleet, row)
    rear, shadow = find_leader(roads, fleet, spare, -np.inf).rear, fleet.vehicles[spare]
    own = leaders_braking(roads, fleet, spare, np.inf, np.inf)
    others = follower_braking(fleet, spare, False)
    if rear - shadow["front"] < STANDSTILL_GAP_M or max(own, others) > SAFE_BRAKING:
        return np.inf
    return 0.0 if is_blocked and shadow["speed"] < 1 else own + POLITENESS * others


@subroutine
def follower_braking(fleet: Fleet, row: int, within_claims: bool) -> float:
    """The most that anyone behind would brake if this row appeared; inf if that cannot be."""
    vehicle, braking = fleet.vehicles[row], 0.0
    for step in route_of(fleet, row):
        if step["start"] > vehicle["front"]:
            break
        number = fleet.first_entry[step["lane"]]
        while number != NONE:
            entry = fleet.entries[number]
            number = entry["next"]
            other, shift = fleet.vehicles[entry["row"]], step["start"] - entry["offset"]
            if other["odometer"] + shift <= vehicle["odometer"] and is_other(fleet, row, entry):
                gap = vehicle["rear"] - other["front"] - shift
                # Getting in front of a claim would upset the order of tickets.
                is_claimed = has_claimed_up_to(other, vehicle["rear"] - shift) and not within_claims
                is_in_swerve = other["passing"] and (
                    other["swerve"][IS_BACK] + other["size"][LENGTH] + 3 > vehicle["rear"] - shift
                )
                if gap < 0 or is_claimed or is_in_swerve:
                    return np.inf
                # One that has stopped halfway through a change can only go on after this one.
                if vehicle["detained"] and other["changing"] and other["speed"] < 0.1:
                    continue
                if gap < STANDSTILL_GAP_M:
                    return np.inf
                braking = max(braking, interaction(other, gap, vehicle["speed"], STANDSTILL_GAP_M))
        number = fleet.first_blockage[step["lane"]]
        while number != NONE:
            blockage = fleet.blockages[number]
            number = blockage["next"]
            is_near = (
                blockage["end"] + step["start"] > vehicle["rear"] - 5
                and blockage["start"] + step["start"] < vehicle["front"]
            )
            is_own = blockage["is_ego"] and vehicle["guided"]
            if is_near and (bars(blockage, vehicle) or (blockage["expected"] and not is_own)):
                return np.inf
    return braking


@subroutine
def _swap_routes(roads: Roads, fleet: Fleet, row: int) -> None:
    spare = shadow_of(fleet, row)
    vehicle, shadow = fleet.vehicles[row], fleet.vehicles[spare]
    # Both rows have the same body, so this decision's entries may stay under either of them.
    register(fleet, spare)
    for number in range(max(vehicle["steps"], shadow["steps"])):
        one, other = fleet.routes[row, number], fleet.routes[spare, number]
        one["lane"], other["lane"] = other["lane"], one["lane"]
        one["start"], other["start"] = other["start"], one["start"]
        one["speed"], other["speed"] = other["speed"], one["speed"]
    vehicle["steps"], shadow["steps"] = shadow["steps"], vehicle["steps"]
    vehicle["route_end"], shadow["route_end"] = shadow["route_end"], vehicle["route_end"]
    vehicle["claims"], vehicle["granted"], vehicle["random"] = 0, -np.inf, shadow["random"]
    find_run(roads, fleet, row)
    shadow["alive"], shadow["held"], shadow["gate"] = True, True, np.inf
    shadow["asking"] = False
