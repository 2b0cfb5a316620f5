"""When a vehicle may claim the run at its gate: right of way and pedestrians."""

import math

from awsim_py.core.arrays import Record
from awsim_py.core.geometry import LENGTH
from awsim_py.jit.decorators import subroutine
from awsim_py.traffic.network.conflicts import PADDING_M
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.network.roads import Roads
from awsim_py.traffic.network.route import POSE_YAW
from awsim_py.traffic.vehicles.claims import PARALLEL, is_rival, waits_in, zones_of
from awsim_py.traffic.vehicles.fleet import (
    CROSSING_PATIENCE_S,
    Fleet,
    pose_at,
    route_of,
)
from awsim_py.traffic.vehicles.room import PATIENCE_S, SLOW

QUEUE_PATIENCE_S = 60.0
"""The same for one that has missed a whole green in the queue, or only one would go per green."""
COURTESY_S = 3.0
"""How long it waits for a vehicle with priority that is itself standing."""
GAP_S = 1.2
_CONVOY_SPEED, _CONVOY_S = 8.0, 30.0
"""A convoy is open for as long as its single track takes at this many m/s, up to this long."""


@subroutine
def _is_overdue(vehicle: Record) -> bool:
    return bool(vehicle["waited"] >= PATIENCE_S or vehicle["queued"] >= QUEUE_PATIENCE_S)


@subroutine
def seconds_to(vehicle: Record, odometer: float, cruising: float) -> float:
    """Until its front gets there, if it speeds up towards `cruising`."""
    distance = max(odometer - vehicle["front"], 0.0)
    speed = vehicle["speed"]
    rate = 0.75 * vehicle["power"]
    speeding_up = (math.sqrt(speed * speed + 2 * rate * distance) - speed) / rate
    return float(max(speeding_up, distance / max(speed, cruising)))


@subroutine
def zones_are_free(roads: Roads, fleet: Fleet, row: int, must_be_empty: bool) -> bool:
    """Would claiming now keep nobody with priority waiting, nor this vehicle inside the run?"""
    vehicle = fleet.vehicles[row]
    for step in route_of(fleet, row):
        if step["start"] - PADDING_M > vehicle["run_end"]:
            break
        for zone in zones_of(roads, step, vehicle):
            if (
                zone["end"] + step["start"] < vehicle["gate"]
                or zone["start"] + step["start"] >= vehicle["run_end"]
            ):
                continue
            number = fleet.first_entry[zone["other_lane"]]
            while number != NONE:
                entry = fleet.entries[number]
                number = entry["next"]
                if is_rival(fleet, row, zone, entry):
                    other = fleet.vehicles[entry["row"]]
                    has_claim = other["granted"] > zone["other_start"] + entry["offset"]
                    if has_claim and (must_be_empty or waits_in(zone, entry, other)):
                        return False
                    if _is_head_on(roads, zone) and (has_claim or _has_turn(other, vehicle)):
                        return False
                    if not _is_overdue(vehicle) and _must_wait(
                        roads, vehicle, zone, step, other, entry
                    ):
                        return False
    return True


@subroutine
def _is_head_on(roads: Roads, zone: Record) -> bool:
    """On a single track. To claim there and then wait would let only one pass from each end."""
    own, other = roads.lanes[zone["lane"]], roads.lanes[zone["other_lane"]]
    return bool(own["single_track"] and other["single_track"] and zone["alignment"] < -PARALLEL)


@subroutine
def _has_turn(other: Record, vehicle: Record) -> bool:
    """A convoy is closed to those who come much later than the first at the other end did.

    The longer a change of direction takes, the more vehicles must share it.
    """
    convoy_s = max((vehicle["run_end"] - vehicle["gate"]) / _CONVOY_SPEED, PATIENCE_S)
    return bool(other["ready"] and other["queued"] > vehicle["queued"] + min(convoy_s, _CONVOY_S))


@subroutine
def _must_wait(
    roads: Roads, vehicle: Record, zone: Record, step: Record, other: Record, entry: Record
) -> bool:
    cruising = roads.speeds[roads.lanes[zone["lane"]]["first"]]
    other_cruising = roads.speeds[roads.lanes[zone["other_lane"]]["first"]]
    other_start = zone["other_start"] + entry["offset"]
    if other["granted"] > other_start:
        cleared = zone["other_end"] + entry["offset"] + other["size"][LENGTH]
        other_clears = seconds_to(
            other,
            other_start + other["size"][LENGTH] if zone["alignment"] > PARALLEL else cleared,
            other_cruising,
        )
        return other_clears > seconds_to(vehicle, zone["start"] + step["start"], cruising) + GAP_S
    if not zone["yields"] or other["held"]:
        return False
    if other["speed"] < SLOW:
        return bool(
            vehicle["waited"] < COURTESY_S
            and other["gate"] - other["front"] < 4
            and other["run_end"] > other_start
        )
    clears = seconds_to(vehicle, zone["end"] + step["start"] + vehicle["size"][LENGTH], cruising)
    return seconds_to(other, other_start, other_cruising) < clears + GAP_S


@subroutine
def crosses_expected_path(roads: Roads, fleet: Fleet, row: int) -> bool:
    """Is something that follows no rules about to enter the run from another direction?"""
    vehicle = fleet.vehicles[row]
    for step in route_of(fleet, row):
        number = fleet.first_blockage[step["lane"]] if step["start"] < vehicle["run_end"] else NONE
        while number != NONE:
            blockage = fleet.blockages[number]
            number = blockage["next"]
            in_run = (
                blockage["end"] + step["start"] > vehicle["gate"]
                and blockage["start"] + step["start"] < vehicle["run_end"]
            )
            if in_run and blockage["expected"] and not (blockage["is_ego"] and vehicle["guided"]):
                yaw = pose_at(roads, fleet, row, vehicle["odometer"])[POSE_YAW]
                if math.cos(blockage["yaw"] - yaw) < 0.85:
                    return True
    return False


@subroutine
def crossings_are_free(roads: Roads, fleet: Fleet, row: int) -> bool:
    vehicle, free = fleet.vehicles[row], True
    is_overdue = _is_overdue(vehicle)
    for step in route_of(fleet, row):
        first, last = roads.lanes[step["lane"]]["crossings"]
        for zone in roads.crossings[first:last]:
            if (
                zone["end"] + step["start"] >= vehicle["gate"]
                and zone["start"] + step["start"] < vehicle["run_end"]
            ):
                crossing = fleet.crossings[zone["crossing"]]
                crossing["overdue"] = crossing["overdue"] or is_overdue
                goes_first = is_overdue and crossing["refused"] < CROSSING_PATIENCE_S
                free = free and not crossing["walkers"] and (goes_first or not crossing["wanted"])
    return free


@subroutine
def mark_claimed_crossings(roads: Roads, fleet: Fleet, row: int) -> None:
    vehicle = fleet.vehicles[row]
    for step in route_of(fleet, row):
        if step["start"] > vehicle["granted"]:
            break
        first, last = roads.lanes[step["lane"]]["crossings"]
        for zone in roads.crossings[first:last]:
            if (
                zone["end"] + step["start"] > vehicle["rear"]
                and zone["start"] + step["start"] < vehicle["granted"]
            ):
                fleet.crossings[zone["crossing"]]["claimed"] = True
