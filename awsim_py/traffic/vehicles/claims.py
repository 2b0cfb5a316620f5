"""Claims keep vehicles apart in conflict zones, and out of junctions that they cannot leave.

Blocks (zones, crossings and stop lines) with no room to wait between them form a *run*. A vehicle
waits at a run's *gate* until it has claimed all of it, and each claim takes the next ticket. In
every zone the lower ticket goes first. That order is total, so vehicles never wait for each other
in a circle there. Priority rules only decide when a vehicle asks: see `giving_way`.
"""

import numpy as np

from awsim_py.core.arrays import Record, Records
from awsim_py.core.geometry import LENGTH
from awsim_py.jit.decorators import slicing_subroutine, subroutine
from awsim_py.traffic.network.conflicts import PADDING_M
from awsim_py.traffic.network.controls import CONTROL_REACH_M
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.network.roads import Roads
from awsim_py.traffic.vehicles.fleet import (
    CLAIMS,
    LAST_TICKET,
    STORAGE_M,
    Fleet,
    extend_route,
    is_other,
    route_of,
)
from awsim_py.traffic.vehicles.following import BRAKING, LINE_GAP_M, interaction

LONGEST_RUN_M = 400.0
"""Single tracks do not count towards it: a claim that ended on one would meet another head-on."""
STOP_SHORT_M = 8.0
"""A stop line up to this far into a run is obeyed at the run's gate. One further in splits it."""
PARALLEL = 0.6
"""The least `alignment` at which the second vehicle can follow the first through a zone."""


@subroutine
def asking_distance(speed: float) -> float:
    """From here a vehicle that is refused can still stop gently."""
    return speed * speed / (2 * BRAKING) + 1.5 * speed + 6.0


@subroutine
def _sight(roads: Roads, vehicle: Record) -> float:
    """All vehicles look equally far, so none knows of a gate before the one ahead of it does."""
    beyond_claims = max(vehicle["front"], vehicle["granted"]) + STORAGE_M
    return float(max(vehicle["front"] + asking_distance(roads.top_speed) + 10, beyond_claims))


@subroutine
def watch_for_run(roads: Roads, fleet: Fleet, row: int) -> None:
    """`find_run` for a vehicle with no gate, unless nothing new can have come in sight."""
    vehicle = fleet.vehicles[row]
    vehicle["halt"] = np.inf
    if _sight(roads, vehicle) + 0.01 > vehicle["clear_until"]:
        find_run(roads, fleet, row)


@subroutine
def find_run(roads: Roads, fleet: Fleet, row: int) -> None:
    """Set `gate` and `run_end` to the next run beyond the claims, if one is in sight."""
    vehicle = fleet.vehicles[row]
    known, until = max(vehicle["front"], vehicle["granted"]), _sight(roads, vehicle)
    gate, end, number, longest = np.inf, -np.inf, 0, LONGEST_RUN_M
    unseen = np.inf
    while True:
        extend_route(roads, fleet, row, until + STORAGE_M)
        step = fleet.routes[row, min(number, vehicle["steps"] - 1)]
        if number == vehicle["steps"]:
            break
        if step["start"] > until + CONTROL_REACH_M:
            unseen = min(unseen, step["start"] - CONTROL_REACH_M)
            break
        lane = roads.lanes[step["lane"]]
        if lane["single_track"]:
            longest += lane["length"]
        first, last = lane["blocks"][vehicle["tier"]]
        for block in roads.blocks[first:last]:
            if block["start"] + step["start"] > until:  # They are in order.
                unseen = min(unseen, block["start"] + step["start"])
                break
            if block["end"] + step["start"] > known:
                gate = min(gate, max(block["start"] + step["start"], known))
                end = max(end, block["end"] + step["start"])
                until = min(end + vehicle["size"][LENGTH] + 2.5, gate + longest)
        number += 1
    is_cut_short = vehicle["steps"] == fleet.routes.shape[1]
    if is_cut_short and end > vehicle["route_end"] - vehicle["size"][LENGTH]:
        end = vehicle["route_end"] - vehicle["size"][LENGTH]
    vehicle["gate"], vehicle["run_end"] = gate, min(end, gate + longest)
    for step in route_of(fleet, row):
        first, last = roads.lanes[step["lane"]]["controls"]
        for control in roads.controls[first:last]:
            if control["station"] + step["start"] > gate + STOP_SHORT_M:
                vehicle["run_end"] = min(vehicle["run_end"], control["station"] + step["start"])
    vehicle["halt"] = gate
    vehicle["clear_until"] = (
        min(unseen, vehicle["route_end"] - STORAGE_M) if gate == np.inf else -np.inf
    )


@subroutine
def can_claim(vehicle: Record) -> bool:
    return bool(vehicle["claims"] < CLAIMS or vehicle["claim_end"][1] < vehicle["rear"])


@subroutine
def claim(roads: Roads, fleet: Fleet, row: int) -> None:
    """Take the run at the gate."""
    vehicle = fleet.vehicles[row]
    starts, ends, tickets = vehicle["claim_start"], vehicle["claim_end"], vehicle["ticket"]
    if vehicle["claims"] == CLAIMS:
        vehicle["claims"] -= 1
        for slot in range(CLAIMS - 1):
            starts[slot] = starts[slot + 1]
            ends[slot] = ends[slot + 1]
            tickets[slot] = tickets[slot + 1]
    fleet.counters[LAST_TICKET] += 1
    slot = vehicle["claims"]
    starts[slot] = vehicle["gate"]
    ends[slot] = vehicle["run_end"]
    tickets[slot] = fleet.counters[LAST_TICKET]
    vehicle["claims"], vehicle["granted"] = slot + 1, vehicle["run_end"]
    vehicle["waited"] = vehicle["queued"] = vehicle["stood"] = 0.0
    vehicle["ready"] = vehicle["pushing"] = False
    find_run(roads, fleet, row)


@subroutine
def claim_at(vehicle: Record, odometer: float) -> int:
    """The slot of the first claim that reaches beyond `odometer`, or NONE."""
    for slot in range(vehicle["claims"]):
        if vehicle["claim_end"][slot] > odometer:
            return slot
    return NONE


@subroutine
def release(roads: Roads, fleet: Fleet, row: int, slot: int) -> None:
    """Give back this claim and those after it."""
    vehicle = fleet.vehicles[row]
    vehicle["claims"] = slot
    vehicle["granted"] = vehicle["claim_end"][slot - 1] if slot else -np.inf
    find_run(roads, fleet, row)


@slicing_subroutine
def zones_of(roads: Roads, step: Record, vehicle: Record) -> Records:
    first, last = roads.lanes[step["lane"]]["zones"][vehicle["tier"]]
    return roads.zones[first:last]


@subroutine
def is_rival(fleet: Fleet, row: int, zone: Record, entry: Record) -> bool:
    """Is this a vehicle that the zone is about, and that has yet to leave it?"""
    other = fleet.vehicles[entry["row"]]
    has_left = other["rear"] > zone["other_end"] + entry["offset"]
    return bool(
        other["tier"] == zone["other_tier"] and not has_left and is_other(fleet, row, entry)
    )


@subroutine
def waits_in(zone: Record, entry: Record, other: Record) -> bool:
    """Will the other vehicle come to rest inside the zone?"""
    halt = other["halt"] - entry["offset"]
    return bool(
        zone["other_start"] + 0.01 < halt < zone["other_end"] + other["size"][LENGTH] + LINE_GAP_M
    )


@subroutine
def zone_braking(roads: Roads, fleet: Fleet, row: int) -> tuple[float, float]:
    """Braking for those who go first in the claimed zones, and where one of them will block it."""
    vehicle = fleet.vehicles[row]
    braking, blocked_at = 0.0, np.inf
    for step in route_of(fleet, row):
        if step["start"] - PADDING_M > vehicle["granted"]:
            break
        for zone in zones_of(roads, step, vehicle):
            number = fleet.first_entry[zone["other_lane"]]
            start = zone["start"] + step["start"]
            if (
                number == NONE
                or start >= vehicle["granted"]
                or zone["end"] + step["start"] < vehicle["rear"]
            ):
                continue
            ticket = vehicle["ticket"][claim_at(vehicle, start)]
            while number > NONE:
                entry = fleet.entries[number]
                number = entry["next"]
                other = fleet.vehicles[entry["row"]]
                if other["granted"] <= zone["other_start"] + entry["offset"] or not is_rival(
                    fleet, row, zone, entry
                ):
                    continue
                if other["ticket"][claim_at(other, zone["other_start"] + entry["offset"])] < ticket:
                    braking = max(
                        braking,
                        _giving_way(roads, vehicle, zone, step["start"], other, entry["offset"]),
                    )
                    if waits_in(zone, entry, other):
                        blocked_at = min(blocked_at, start)
    return braking, blocked_at


@subroutine
def _giving_way(
    roads: Roads, vehicle: Record, zone: Record, start: float, other: Record, offset: float
) -> float:
    into = other["rear"] - offset - zone["other_start"] - 2 * PADDING_M
    first, last = zone["limits"]
    sample = int(min(max(into, 0) / roads.lanes[zone["other_lane"]]["spacing"], last - first - 1))
    gap = roads.limits[first + sample] + start - vehicle["front"]
    braking = interaction(vehicle, gap, 0.0, LINE_GAP_M)
    if zone["alignment"] > PARALLEL:
        # The limit moves along with the other vehicle, so it can be followed like one.
        following = interaction(
            vehicle, gap + min(into, 0.0), other["speed"] * zone["alignment"], LINE_GAP_M
        )
        braking = min(braking, following)
    return braking
