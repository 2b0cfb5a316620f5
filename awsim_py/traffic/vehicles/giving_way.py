"""When a vehicle may claim the run at its gate: room, right of way and pedestrians."""

import math

import numpy as np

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
    STORAGE_M,
    Fleet,
    is_other,
    pose_at,
    route_of,
)
from awsim_py.traffic.vehicles.following import STANDSTILL_GAP_M, bars

PATIENCE_S = 12.0
"""After this wait a vehicle takes its turn, and those with priority who can still stop let it."""
QUEUE_PATIENCE_S = 60.0
"""The same for one that has missed a whole green in the queue, or only one would go per green."""
COURTESY_S = 3.0
"""How long it waits for a vehicle with priority that is itself standing."""
GAP_S = 1.5
_SLOW = 1.0
_CONVOY_SPEED, _CONVOY_S = 8.0, 30.0
"""A convoy is open for as long as its single track takes at this many m/s, up to this long."""


@subroutine
def _is_overdue(vehicle: Record) -> bool:
    return bool(vehicle["waited"] >= PATIENCE_S or vehicle["queued"] >= QUEUE_PATIENCE_S)


@subroutine
def has_room(roads: Roads, fleet: Fleet, row: int) -> bool:
    """Can the vehicle get through the run and stand beyond it, whatever the others do?"""
    vehicle = fleet.vehicles[row]
    run_end = vehicle["run_end"]
    if waiting_ahead(roads, fleet, row, run_end) < np.inf:
        return False
    obstacle = _first_obstacle(fleet, row)
    if obstacle < run_end + vehicle["size"][LENGTH] + STANDSTILL_GAP_M:
        return False
    if vehicle["pushing"]:
        return True
    if _would_fill_ring(roads, fleet, row):
        return False
    storage_end = min(obstacle, _storage_end(roads, fleet, row))
    if storage_end > run_end + STORAGE_M:
        return True
    needed = vehicle["size"][LENGTH] + STANDSTILL_GAP_M
    for step in route_of(fleet, row):
        lane_end = step["start"] + roads.lanes[step["lane"]]["length"]
        number = (
            fleet.first_entry[step["lane"]]
            if lane_end > run_end and step["start"] < storage_end
            else NONE
        )
        while number != NONE:
            entry = fleet.entries[number]
            number = entry["next"]
            other, shift = fleet.vehicles[entry["row"]], step["start"] - entry["offset"]
            counted_at = max(other["rear"] + shift, run_end)
            # Room is left for a vehicle that has waited far longer, or a jam would never let it in.
            is_owed = other["waited"] > vehicle["waited"] + PATIENCE_S
            reaches = other["run_end"] + other["size"][LENGTH] if is_owed else other["halt"]
            is_coming = (
                reaches + shift > run_end + 0.01 and other["rear"] + shift < storage_end - 0.01
            )
            if is_coming and step["start"] <= counted_at < lane_end and is_other(fleet, row, entry):
                needed += other["size"][LENGTH] + STANDSTILL_GAP_M
    return bool(needed <= storage_end - run_end)


@subroutine
def _would_fill_ring(roads: Roads, fleet: Fleet, row: int) -> bool:
    """Is it about to join a queue on a roundabout? One that went all round could never move."""
    vehicle, is_entering = fleet.vehicles[row], False
    for step in route_of(fleet, row):
        lane = roads.lanes[step["lane"]]
        if step["start"] > vehicle["run_end"] + (STORAGE_M if is_entering else 0.0):
            break
        if not lane["roundabout"]:
            is_entering = step["start"] < vehicle["run_end"]
        elif is_entering and step["start"] + lane["length"] > vehicle["run_end"]:
            number = fleet.first_entry[step["lane"]]
            while number != NONE:
                entry = fleet.entries[number]
                number = entry["next"]
                other = fleet.vehicles[entry["row"]]
                halt = other["halt"] + step["start"] - entry["offset"]
                is_queuing = other["speed"] < 2 * _SLOW and _rests_on(roads, step, other, halt)
                if is_queuing and halt > vehicle["run_end"] and is_other(fleet, row, entry):
                    return True
    return False


@subroutine
def waiting_ahead(roads: Roads, fleet: Fleet, row: int, until: float) -> float:
    """Where on the route, up to `until`, a vehicle that comes before this one will halt; or inf."""
    vehicle = fleet.vehicles[row]
    for step in route_of(fleet, row):
        if step["start"] - PADDING_M > until:
            break
        number = fleet.first_entry[step["lane"]]
        while number != NONE:
            entry = fleet.entries[number]
            number = entry["next"]
            other, shift = fleet.vehicles[entry["row"]], step["start"] - entry["offset"]
            halt = other["halt"] + shift
            if not vehicle["front"] < halt <= until + 0.01 or not _rests_on(
                roads, step, other, halt
            ):
                continue
            if _comes_first(vehicle, other, shift, halt) and is_other(fleet, row, entry):
                return float(halt)
    return np.inf


@subroutine
def _rests_on(roads: Roads, step: Record, other: Record, halt: float) -> bool:
    lane_end = step["start"] + roads.lanes[step["lane"]]["length"]
    return bool(halt > step["start"] and halt - other["size"][LENGTH] - 1.0 < lane_end)


@subroutine
def _comes_first(vehicle: Record, other: Record, shift: float, halt: float) -> bool:
    """Of two vehicles bound for the same place. Where they still have to merge, tickets decide."""
    if other["odometer"] + shift > vehicle["odometer"]:
        return True
    # One whose claim ends short of this vehicle has joined the same lane behind it.
    if other["granted"] <= max(other["front"], vehicle["front"] - shift):
        return False
    if halt > vehicle["gate"] + 0.01:
        return True
    is_merging = vehicle["granted"] > vehicle["front"] and halt > vehicle["granted"] + 0.01
    return bool(
        is_merging
        and other["ticket"][other["claims"] - 1] < vehicle["ticket"][vehicle["claims"] - 1]
    )


@subroutine
def _storage_end(roads: Roads, fleet: Fleet, row: int) -> float:
    """The nearest point beyond the run at which another vehicle stands or will."""
    run_end, nearest = fleet.vehicles[row]["run_end"], np.inf
    for step in route_of(fleet, row):
        if step["start"] > run_end + STORAGE_M:
            break
        number = fleet.first_entry[step["lane"]]
        while number != NONE:
            entry = fleet.entries[number]
            number = entry["next"]
            if not is_other(fleet, row, entry):
                continue
            other, shift = fleet.vehicles[entry["row"]], step["start"] - entry["offset"]
            halt, front = other["halt"] + shift, other["front"] + shift
            if halt > run_end + 0.01 and _rests_on(roads, step, other, halt):
                nearest = min(nearest, halt)
            if other["speed"] < _SLOW and front > run_end and _rests_on(roads, step, other, front):
                nearest = min(nearest, other["rear"] + shift)
    return nearest


@subroutine
def _first_obstacle(fleet: Fleet, row: int) -> float:
    vehicle, nearest = fleet.vehicles[row], np.inf
    for step in route_of(fleet, row):
        number = fleet.first_blockage[step["lane"]]
        while number != NONE:
            blockage = fleet.blockages[number]
            number = blockage["next"]
            is_ahead = blockage["end"] + step["start"] > vehicle["front"]
            if is_ahead and blockage["speed"] < _SLOW and bars(blockage, vehicle):
                nearest = min(nearest, blockage["start"] + step["start"])
    return nearest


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
    if other["speed"] < _SLOW:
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
