"""Finds vehicles that wait for each other in a circle, and gets them moving again.

Tickets rule out such a circle in the zones, but not one of full roads, each waiting for room on
the next. The longer a circle has stood, the stronger the remedy:

1. Its vehicles give back what they have claimed and not used, and choose their way again.
2. One of them enters its junction with no room beyond. That frees its place for the next, and the
   gap goes round the circle until it is where that vehicle needs it.
3. Vehicles of route spawners leave their routes.
4. The vehicle furthest from the ego is taken off the road.
"""

import logging

import numpy as np

from awsim_py.core.arrays import Bools, Floats, Ints, Record, Records
from awsim_py.jit.decorators import lean_kernel, subroutine
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.network.roads import Roads
from awsim_py.traffic.network.route import step_at
from awsim_py.traffic.network.routing import components
from awsim_py.traffic.vehicles.claims import claim_at, is_rival, zones_of
from awsim_py.traffic.vehicles.fleet import STORAGE_M, Fleet, is_other, route_of, shadow_of
from awsim_py.traffic.vehicles.room import has_room, waiting_ahead

REROUTE_S, PUSH_S, LEAVE_ROUTE_S, REMOVE_S = 20.0, 28.0, 60.0, 120.0
"""For how long every vehicle of a circle must have stood."""
STARVED_S = 80.0
"""After this long one pushes in, circle or not, if those who leave it no room keep moving."""
_MOVED_M = 1.0
_CLOSE_M = 5.0
_WAITS_PER_ROW = 16

logger = logging.getLogger(__name__)


def break_circles(
    roads: Roads, fleet: Fleet, motions: Records, ego_position: Floats, interval_s: float
) -> None:
    """Call it every `interval_s`, just before a decision."""
    vehicles = fleet.vehicles
    waits = np.empty((_WAITS_PER_ROW * len(motions), 2), np.int64)
    can_push = np.zeros(len(motions), bool)
    waits = waits[: _find_waits(roads, fleet, interval_s, waits, can_push)]
    is_starved = can_push & (vehicles["still"][: len(motions)] >= STARVED_S)
    is_starved[waits[:, 0]] = False
    vehicles["pushing"][np.flatnonzero(is_starved)] = True
    if not len(waits):
        return
    circle_of = components(len(motions), waits[:, 0], waits[:, 1], "strong")
    for circle in np.flatnonzero(np.bincount(circle_of) > 1):
        rows = np.flatnonzero(circle_of == circle)
        stood_s = vehicles["still"][rows].min()
        if stood_s >= REMOVE_S:
            _remove_one(fleet, motions, rows[~vehicles["guided"][rows]], ego_position)
            continue
        if stood_s >= LEAVE_ROUTE_S:
            vehicles["script"][rows] = NONE
        pushers = rows[can_push[rows] & ~vehicles["pushing"][rows]]
        if stood_s >= PUSH_S and pushers.size:
            vehicles["pushing"][pushers[vehicles["still"][pushers].argmax()]] = True
        is_free = (vehicles["spawner"][rows] == NONE) | (stood_s >= LEAVE_ROUTE_S)
        for row in rows[is_free & ~vehicles["pushing"][rows] & ~vehicles["changing"][rows]]:
            _think_again(roads, fleet, row)


def _think_again(roads: Roads, fleet: Fleet, row: int) -> None:
    """End its claims and its route at its front. The next decision finds it a new run."""
    vehicle = fleet.vehicles[row]
    front = vehicle["front"]
    if (slot := claim_at(vehicle, front)) != NONE:
        vehicle["claim_end"][slot] = front
        vehicle["claims"] = kept = slot + int(vehicle["claim_start"][slot] < front)
        vehicle["granted"] = vehicle["claim_end"][kept - 1] if kept else -np.inf
    last = step_at(fleet.routes[row, : vehicle["steps"]], front)
    step = fleet.routes[row, last]
    vehicle["steps"], vehicle["gate"], vehicle["clear_until"] = last + 1, np.inf, -np.inf
    vehicle["route_end"] = step["start"] + roads.lanes[step["lane"]]["length"]


def _remove_one(fleet: Fleet, motions: Records, rows: Ints, ego_position: Floats) -> None:
    row = int(rows[np.linalg.norm(motions["end"][rows, :3] - ego_position, axis=1).argmax()])
    logger.warning(
        "The traffic near x %.0f, y %.0f had no room left to move, so a vehicle has been taken "
        "off the road. Lower traffic.npcs if that must never happen.",
        *motions["end"][row, :2],
    )
    fleet.vehicles["alive"][[row, shadow_of(fleet, row)]], motions["id"][row] = False, 0


@lean_kernel
def _find_waits(roads: Roads, fleet: Fleet, interval_s: float, waits: Ints, can_push: Bools) -> int:
    """Fill rows of `waits` with a long-standing vehicle and one that it waits for; count them."""
    for row in range(len(can_push)):
        vehicle = fleet.vehicles[row]
        vehicle["still"] += interval_s
        if not vehicle["alive"] or abs(vehicle["odometer"] - vehicle["still_at"]) > _MOVED_M:
            vehicle["still"], vehicle["still_at"] = 0.0, vehicle["odometer"]
            vehicle["pushing"] = False
    count = 0
    for row in range(len(can_push)):
        vehicle = fleet.vehicles[row]
        if vehicle["still"] < REROUTE_S or vehicle["speed"] > 0.1:
            continue
        wanted, reach = vehicle["granted"], max(vehicle["granted"], vehicle["front"] + _CLOSE_M)
        if vehicle["gate"] - vehicle["front"] < _CLOSE_M:
            wanted = reach = vehicle["run_end"]
            if not has_room(roads, fleet, row):
                reach += STORAGE_M
                can_push[row] = waiting_ahead(roads, fleet, row, wanted) == np.inf
        count = _add_those_ahead(roads, fleet, row, reach, waits, count)
        count = _add_rivals(roads, fleet, row, wanted, waits, count)
    return count


@subroutine
def _add_those_ahead(
    roads: Roads, fleet: Fleet, row: int, reach: float, waits: Ints, count: int
) -> int:
    """Those who are on the route up to `reach`, or have claimed their way on to it.

    Where this vehicle has a claim too, the tickets tell who waits: see `_add_rivals`.
    """
    vehicle = fleet.vehicles[row]
    for step in route_of(fleet, row):
        is_claimed = step["start"] < vehicle["granted"]
        number = fleet.first_entry[step["lane"]] if step["start"] < reach else NONE
        while number != NONE:
            entry = fleet.entries[number]
            number = entry["next"]
            other, shift = fleet.vehicles[entry["row"]], step["start"] - entry["offset"]
            holds_until = other["front"] if is_claimed else max(other["front"], other["granted"])
            is_on_lane = (
                holds_until > entry["offset"]
                and other["rear"] < entry["offset"] + roads.lanes[step["lane"]]["length"]
            )
            is_ahead = vehicle["odometer"] < other["odometer"] + shift
            if is_on_lane and is_ahead and other["rear"] + shift < reach:
                count = _add(fleet, row, entry, waits, count)
    return count


@subroutine
def _add_rivals(
    roads: Roads, fleet: Fleet, row: int, wanted: float, waits: Ints, count: int
) -> int:
    """Those who go first in the zones up to `wanted`."""
    vehicle = fleet.vehicles[row]
    for step in route_of(fleet, row):
        for zone in zones_of(roads, step, vehicle):
            start = zone["start"] + step["start"]
            if start >= wanted or zone["end"] + step["start"] < vehicle["front"]:
                continue
            slot, number = claim_at(vehicle, start), fleet.first_entry[zone["other_lane"]]
            while number != NONE:
                entry = fleet.entries[number]
                number = entry["next"]
                other = fleet.vehicles[entry["row"]]
                other_slot = claim_at(other, zone["other_start"] + entry["offset"])
                goes_first = other_slot != NONE and (
                    vehicle["granted"] < wanted
                    or other["ticket"][other_slot] < vehicle["ticket"][slot]
                )
                if goes_first and is_rival(fleet, row, zone, entry):
                    count = _add(fleet, row, entry, waits, count)
    return count


@subroutine
def _add(fleet: Fleet, row: int, entry: Record, waits: Ints, count: int) -> int:
    other = entry["row"] % (len(fleet.vehicles) // 2)  # A shadow stands for its vehicle.
    if fleet.vehicles[other]["still"] < REROUTE_S or not is_other(fleet, row, entry):
        return count
    earlier = count - 1
    while earlier >= 0 and waits[earlier, 0] == row:
        if waits[earlier, 1] == other:
            return count
        earlier -= 1
    if count - earlier > _WAITS_PER_ROW:
        return count
    waits[count, 0], waits[count, 1] = row, other
    return count + 1
