"""Whether a vehicle has room beyond the run at its gate, and whether that room is another's."""

import numpy as np

from awsim_py.core.arrays import Record
from awsim_py.core.geometry import LENGTH
from awsim_py.jit.decorators import subroutine
from awsim_py.traffic.network.conflicts import PADDING_M
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.network.roads import Roads
from awsim_py.traffic.network.route import step_at
from awsim_py.traffic.vehicles.fleet import STORAGE_M, Fleet, is_other, route_of
from awsim_py.traffic.vehicles.following import STANDSTILL_GAP_M, bars

PATIENCE_S = 12.0
"""After this wait a vehicle takes its turn, and those with priority who can still stop let it."""
SLOW, _CRAWLING = 1.0, 2.5
_STARVED_S, _HOPELESS_S = 30.0, 240.0
"""Between these times in a queue, the room that its first vehicle needs is kept for it."""
_KEEPING_S = 45.0
"""Nobody keeps room for longer, since what the other waits for may be this vehicle's place."""


@subroutine
def has_room(roads: Roads, fleet: Fleet, row: int) -> bool:
    """Can the vehicle get through the run and stand beyond it, whatever the others do?"""
    vehicle = fleet.vehicles[row]
    run_end = vehicle["run_end"]
    if waiting_ahead(roads, fleet, row, run_end) < np.inf:
        return False
    obstacle = first_obstacle(fleet, row)
    if obstacle < run_end + vehicle["size"][LENGTH] + STANDSTILL_GAP_M:
        return False
    if vehicle["pushing"]:
        return True
    if _would_fill_ring(roads, fleet, row) or _is_kept(fleet, row):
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
            is_counted = is_coming and step["start"] <= counted_at < lane_end
            if is_counted and _may_come_first(fleet, row, entry, shift):
                needed += other["size"][LENGTH] + STANDSTILL_GAP_M
    return bool(needed <= storage_end - run_end)


@subroutine
def _may_come_first(fleet: Fleet, row: int, entry: Record, shift: float) -> bool:
    """Is it another vehicle, and not one that is behind this one on the same way?

    Cars behind a bus need not share its gate, so they can seem to be bound for the room beyond.
    """
    vehicle, route = fleet.vehicles[row], route_of(fleet, row)
    if not is_other(fleet, row, entry):
        return False
    if fleet.vehicles[entry["row"]]["odometer"] + shift > vehicle["odometer"]:
        return True
    here = route[step_at(route, vehicle["odometer"])]
    number = fleet.first_entry[here["lane"]]
    while number != NONE:
        passing = fleet.entries[number]
        number = passing["next"]
        if passing["row"] == entry["row"] and abs(here["start"] - passing["offset"] - shift) < 0.01:
            return False
    return True


@subroutine
def _is_kept(fleet: Fleet, row: int) -> bool:
    """Would it stand where one that has queued for longer needs to go?

    Cars would otherwise take each gap before it grew long enough for a bus, or before its green.
    """
    vehicle, route = fleet.vehicles[row], route_of(fleet, row)
    step = route[step_at(route, vehicle["run_end"] + vehicle["size"][LENGTH] / 2)]
    number = fleet.first_entry[step["lane"]] if vehicle["waited"] < _KEEPING_S else NONE
    while number != NONE:
        entry = fleet.entries[number]
        number = entry["next"]
        other, shift = fleet.vehicles[entry["row"]], step["start"] - entry["offset"]
        needs_until = other["run_end"] + other["size"][LENGTH] + STANDSTILL_GAP_M + shift
        if (
            other["waited"] >= PATIENCE_S
            and max(vehicle["queued"], _STARVED_S) < other["queued"] < _HOPELESS_S
            and other["front"] + shift < vehicle["run_end"] < needs_until
            and not _is_bound_for(fleet, entry["row"], route[step_at(route, vehicle["front"])])
        ):
            return True
    return False


@subroutine
def _is_bound_for(fleet: Fleet, row: int, step: Record) -> bool:
    number = fleet.first_entry[step["lane"]]
    while number != NONE and fleet.entries[number]["row"] != row:
        number = fleet.entries[number]["next"]
    return bool(number != NONE)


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
                if other["speed"] > _CRAWLING or not is_other(fleet, row, entry):
                    continue
                for reading in (other["front"], other["halt"]):
                    at = reading + step["start"] - entry["offset"]
                    if at > vehicle["run_end"] and _rests_on(roads, step, other, at):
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
            other, shift = fleet.vehicles[entry["row"]], step["start"] - entry["offset"]
            if not _may_come_first(fleet, row, entry, shift):
                continue
            halt, front = other["halt"] + shift, other["front"] + shift
            if halt > run_end + 0.01 and _rests_on(roads, step, other, halt):
                nearest = min(nearest, halt)
            if other["speed"] < SLOW and front > run_end and _rests_on(roads, step, other, front):
                nearest = min(nearest, other["rear"] + shift)
    return nearest


@subroutine
def first_obstacle(fleet: Fleet, row: int) -> float:
    vehicle, nearest = fleet.vehicles[row], np.inf
    for step in route_of(fleet, row):
        number = fleet.first_blockage[step["lane"]]
        while number != NONE:
            blockage = fleet.blockages[number]
            number = blockage["next"]
            is_ahead = blockage["end"] + step["start"] > vehicle["front"]
            if is_ahead and blockage["speed"] < SLOW and bars(blockage, vehicle):
                nearest = min(nearest, blockage["start"] + step["start"])
    return nearest
