"""The vehicles' state, their routes, and the lists that say who is on which lane.

Distances along a vehicle's route are readings of its odometer. Of `2n` rows, row `n + r` is the
*shadow* of row `r`: it holds the old lane during a lane change, and the oncoming one while passing.
"""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Record, Records
from awsim_py.core.geometry import LENGTH
from awsim_py.jit.decorators import slicing_subroutine, subroutine
from awsim_py.jit.prefetching import offset_of
from awsim_py.jit.references import by_reference
from awsim_py.traffic.network.graph import AT_END, NONE
from awsim_py.traffic.network.roads import Roads
from awsim_py.traffic.network.route import (
    STEP,
    SUPPORTS,
    BodyPose,
    Point,
    body_pose,
    point_at,
)
from awsim_py.traffic.vehicles.swerving import IS_BACK, MOST_PASSED, eased, swerved_point

_MOST_ROUTE_STEPS = 192
_LONGEST_ROUTE_M = 1500.0
_LAP_LANES, _LAP_ODDS = 24, 1e-6
CLAIMS = 8
STORAGE_M = 45.0
"""How far beyond a junction a vehicle looks for room."""

VEHICLE = np.dtype(
    [
        ("alive", "?"),
        ("guided", "?"),  # the autopilot's row, which follows the real ego instead of moving itself
        ("changing", "?"),  # lanes
        ("held", "?"),  # by a light or a stop sign
        ("ready", "?"),  # at its gate, with room beyond the run
        ("pushing", "?"),  # it may enter its run with no room beyond: see `gridlock`
        ("cycling", "?"),
        ("passing", "?"),  # in a swerve
        ("asking", "?"),  # to be let into another lane: see `oncoming`
        ("overtaken", "?"),  # a cyclist whom someone is passing
        ("tier", "i4"),
        ("choices", "i4"),  # its column of odds: its tier, or CYCLING
        ("steps", "i4"),  # in its route
        ("script", "i4"),  # its next lane in `Fleet.scripts`, or NONE
        ("odometer", "f8"),  # at its centre
        ("front", "f8"),
        ("rear", "f8"),
        ("speed", "f8"),
        ("acceleration", "f8"),
        ("granted", "f8"),  # the end of its last claim
        ("gate", "f8"),  # the start of the next run of blocks, which it has not claimed; or inf
        ("run_end", "f8"),
        ("halt", "f8"),  # where its front will wait unless something changes; or inf
        ("route_end", "f8"),
        ("clear_until", "f8"),  # with no gate: it would find none if it looked up to here
        ("size", "f8", 3),
        ("power", "f8"),  # m/s² from rest
        ("haste", "f8"),  # its share of the allowed speed
        ("pace", "f8"),  # m/s that it never exceeds
        ("waited", "f8"),  # s at the gate while free to ask
        ("queued", "f8"),  # s spent standing since its last claim, for whatever reason
        ("stood", "f8"),  # s at a standstill at the gate
        ("random", "u8"),
        ("side", "i4"),  # of its lane change: LEFT or RIGHT
        ("spawner", "i4"),  # or NONE for random traffic
        ("claims", "i4"),
        ("claim_start", "f8", CLAIMS),
        ("claim_end", "f8", CLAIMS),
        ("ticket", "i8", CLAIMS),  # in a zone, the lower ticket goes first
        ("still", "f8"),  # s for which its odometer has stayed near `still_at`
        ("still_at", "f8"),
        ("change_start", "f8"),
        ("change_end", "f8"),
        ("goal", "f8"),  # where the autopilot is to stop, or inf
        ("detained", "f8"),  # s behind an obstacle that may be passed
        ("yields_at", "f8"),  # where it must wait while it is overtaken
        ("shift", "f8"),  # see `swerving`
        ("swerve", "f8", 4),
        ("swerve_speeds", "f8", 2),  # the most on the way out, and from then on
        ("passed", "i4", MOST_PASSED),  # the rows of the cyclists whom it passes, or NONE
        ("passed_shifts", "f8", MOST_PASSED),  # its odometer less each one's, at one place
    ],
    align=True,
)
BUSY_BYTES = offset_of(VEHICLE, "claim_start")
"""The fields before this offset are read at every decision, and the others seldom."""

ENTRY = np.dtype([("offset", "f8"), ("row", "i4"), ("next", "i4")], align=True)
"""A vehicle that is on a lane or soon will be. `offset` is its odometer at the lane's start."""

BLOCKAGE = np.dtype(
    [
        ("start", "f8"),
        ("end", "f8"),
        ("speed", "f8"),  # along the lane
        ("yaw", "f8"),
        ("lane", "i4"),
        ("next", "i4"),
        ("expected", "?"),  # not there yet, but on its way
        ("is_ego", "?"),
        ("aside", "?"),  # it is near the lane, but clear of all who keep to its middle
        ("bars_cyclists", "?"),
        ("passable", "?"),  # it has stood for long, or is a cyclist
        ("edges", "f4", 2),  # m to the left of the lane's middle: its left and its right one
        ("leeway", "f4"),  # m of the widest way past it without a lane change
    ],
    align=True,
)
"""A stretch of lane taken by something that does not follow the rules."""

CROSSING = np.dtype(
    [
        ("refused", "f8"),  # s for which it has been wanted since a pedestrian last set out
        ("walkers", "i4"),
        ("wanted", "?"),  # a pedestrian waits who has the right to go
        ("claimed", "?"),  # by a vehicle
        ("overdue", "?"),  # a vehicle has waited long for it, so no more pedestrians set out
    ],
    align=True,
)

CROSSING_PATIENCE_S = 20.0
"""Pedestrians who have been refused for this long go before overdue vehicles too."""

ENTRY_COUNT, LAST_TICKET = 0, 1


@by_reference
class Fleet(NamedTuple):
    vehicles: Records
    routes: Records
    """(rows, steps) STEP."""
    entries: Records
    first_entry: Ints
    """(lanes,) the head of each lane's list, or NONE."""
    blockages: Records
    first_blockage: Ints
    crossings: Records
    scripts: Ints
    """The lanes of each route spawner, each list ended by NONE."""
    aspects: Ints
    changes_at: Floats
    counters: Ints


def new_fleet(
    roads: Roads, capacity: int, scripts: Ints, aspects: Ints, changes_at: Floats
) -> Fleet:
    crossings = int(roads.crossings["crossing"].max(initial=NONE)) + 1
    steps = _route_steps(roads)
    return Fleet(
        vehicles=np.zeros(2 * capacity, VEHICLE),
        routes=np.zeros((2 * capacity, steps), STEP),
        entries=np.zeros(4 * capacity * steps, ENTRY),
        first_entry=np.full(len(roads.lanes), NONE, np.int32),
        blockages=np.zeros(0, BLOCKAGE),
        first_blockage=np.full(len(roads.lanes), NONE, np.int32),
        crossings=np.zeros(crossings, CROSSING),
        scripts=scripts,
        aspects=aspects,
        changes_at=changes_at,
        counters=np.zeros(2, np.int64),
    )


def enlarged(fleet: Fleet, capacity: int) -> Fleet:
    """With more rows, and the same vehicles in the same ones."""
    held, steps = len(fleet.vehicles) // 2, fleet.routes.shape[1]
    vehicles, routes = np.zeros(2 * capacity, VEHICLE), np.zeros((2 * capacity, steps), STEP)
    rows, entries = np.r_[:held, capacity : capacity + held], np.zeros(4 * capacity * steps, ENTRY)
    vehicles[rows], routes[rows] = fleet.vehicles, fleet.routes
    entries[: len(fleet.entries)] = fleet.entries
    entries["row"][: len(fleet.entries)] = rows[fleet.entries["row"]]
    return fleet._replace(vehicles=vehicles, routes=routes, entries=entries)


def _route_steps(roads: Roads) -> int:
    """How many lanes a route can hold on this map. Short rows keep a large fleet in the cache."""
    lengths = roads.lanes["length"]
    longest_m = _LONGEST_ROUTE_M + lengths[roads.lanes["single_track"]].sum() / 2
    shortest = lengths  # of the routes from each lane that have `steps` lanes
    for steps in range(1, _MOST_ROUTE_STEPS - 2):
        if shortest.min() > longest_m:
            return steps + 2
        onward = np.full(len(lengths), np.inf)
        np.minimum.at(onward, roads.edges["source"], shortest[roads.edges["target"]])
        shortest = lengths + onward
    return _MOST_ROUTE_STEPS


@subroutine
def uniform(owner: Record) -> float:
    """The next number from 0 to 1 in a row's own stream (a 64-bit linear congruential one)."""
    owner["random"] = owner["random"] * np.uint64(6364136223846793005) + np.uint64(
        1442695040888963407
    )
    return float(owner["random"] >> np.uint64(11)) / 2.0**53


@slicing_subroutine
def route_of(fleet: Fleet, row: int) -> Records:
    return fleet.routes[row, : fleet.vehicles[row]["steps"]]


@subroutine
def shadow_of(fleet: Fleet, row: int) -> int:
    return row + len(fleet.vehicles) // 2


@subroutine
def move_to(vehicle: Record, odometer: float) -> None:
    vehicle["odometer"] = odometer
    vehicle["front"] = odometer + vehicle["size"][LENGTH] / 2
    vehicle["rear"] = odometer - vehicle["size"][LENGTH] / 2


@subroutine
def start_route(roads: Roads, fleet: Fleet, row: int, lane: int, lane_start: float) -> None:
    vehicle, step = fleet.vehicles[row], fleet.routes[row, 0]
    step["lane"], step["start"], step["speed"] = lane, lane_start, np.inf
    vehicle["steps"], vehicle["route_end"] = 1, lane_start + roads.lanes[lane]["length"]
    vehicle["claims"], vehicle["granted"] = 0, -np.inf
    vehicle["gate"] = vehicle["run_end"] = vehicle["halt"] = np.inf


@subroutine
def extend_route(roads: Roads, fleet: Fleet, row: int, until: float) -> None:
    """Choose lanes until the route reaches `until`, a dead end or its greatest length."""
    vehicle = fleet.vehicles[row]
    while vehicle["route_end"] < until and vehicle["steps"] < fleet.routes.shape[1]:
        first, last = roads.lanes[fleet.routes[row, vehicle["steps"] - 1]["lane"]]["edges"]
        if first == last:
            return
        edge = roads.edges[first + _choose(roads, fleet, row, roads.edges[first:last])]
        step = fleet.routes[row, vehicle["steps"]]
        step["lane"] = edge["target"]
        step["start"] = vehicle["route_end"]
        step["speed"] = edge["speed"]
        vehicle["steps"] += 1
        vehicle["route_end"] += roads.lanes[edge["target"]]["length"]


@subroutine
def _choose(roads: Roads, fleet: Fleet, row: int, edges: Records) -> int:
    vehicle = fleet.vehicles[row]
    if vehicle["script"] != NONE:
        wanted = fleet.scripts[vehicle["script"]]
        vehicle["script"] = NONE if wanted == NONE else vehicle["script"] + 1
        for choice in range(len(edges)):
            if edges[choice]["target"] == wanted:
                return choice
    chosen, total = 0, 0.0
    for choice in range(len(edges)):
        weight = edges[choice]["weight"][vehicle["choices"]]
        if len(edges) > 1 and _starts_a_lap(roads, fleet, row, edges[choice]["target"]):
            weight *= _LAP_ODDS
        total += weight
        if uniform(vehicle) * total < weight:
            chosen = choice
    return chosen


@subroutine
def _starts_a_lap(roads: Roads, fleet: Fleet, row: int, lane: int) -> bool:
    """Does the lane lead back on to the route, with no way out before?

    A vehicle that laps a small loop comes up behind those who wait for it. The autopilot seeks
    loops, so only roundabouts count for it. It shuns some exits, so it looks all the way round.
    """
    vehicle, covered = fleet.vehicles[row], 0.0
    if vehicle["guided"] and not roads.lanes[lane]["roundabout"]:
        return False
    for _ in range(_LAP_LANES):
        for step in route_of(fleet, row):
            if step["lane"] == lane:
                return True
        first, last = roads.lanes[lane]["edges"]
        covered, ways = covered + roads.lanes[lane]["length"], 0
        for edge in roads.edges[first:last]:
            if edge["weight"][vehicle["tier"]] > 0:
                lane, ways = edge["target"], ways + 1
        if ways != 1 or (covered > STORAGE_M and not vehicle["guided"]):
            break
    return False


@subroutine
def dead_end(roads: Roads, fleet: Fleet, row: int) -> float:
    """Where the route runs out of road, or inf."""
    vehicle = fleet.vehicles[row]
    lane = roads.lanes[fleet.routes[row, vehicle["steps"] - 1]["lane"]]
    first, last = lane["edges"]
    return float(vehicle["route_end"] - lane["ragged"][AT_END] if first == last else np.inf)


@subroutine
def drop_passed_lanes(fleet: Fleet, row: int) -> None:
    vehicle, route = fleet.vehicles[row], fleet.routes[row]
    while vehicle["steps"] > 1 and route[1]["start"] < vehicle["rear"] - 1.0:
        vehicle["steps"] -= 1
        for step in range(vehicle["steps"]):
            route[step] = route[step + 1]


@subroutine
def register(fleet: Fleet, row: int) -> None:
    """Enter the vehicle on each lane from its rear to as far ahead as others need to know."""
    vehicle = fleet.vehicles[row]
    horizon = max(vehicle["front"] + 25 + 9 * vehicle["speed"], vehicle["granted"] + STORAGE_M)
    if vehicle["gate"] < np.inf:
        horizon = max(horizon, vehicle["run_end"] + STORAGE_M)
    if vehicle["passing"]:
        horizon = max(horizon, vehicle["swerve"][IS_BACK] + STORAGE_M)
    for step in route_of(fleet, row):
        if step["start"] > horizon:
            break
        number = fleet.counters[ENTRY_COUNT]
        entry = fleet.entries[number]
        entry["offset"] = step["start"]
        entry["row"] = row
        entry["next"] = fleet.first_entry[step["lane"]]
        fleet.first_entry[step["lane"]] = number
        fleet.counters[ENTRY_COUNT] += 1


@subroutine
def is_other(fleet: Fleet, row: int, entry: Record) -> bool:
    """Is the entry neither this vehicle's nor its shadow's?"""
    return bool(entry["row"] != row and abs(entry["row"] - row) != len(fleet.vehicles) // 2)


@subroutine
def path_point(roads: Roads, fleet: Fleet, row: int, odometer: float) -> Point:
    """On the route or, during a lane change, on the way over to it."""
    vehicle = fleet.vehicles[row]
    x, y, z = swerved_point(roads, vehicle, route_of(fleet, row), odometer)
    if not vehicle["changing"] or odometer >= vehicle["change_end"]:
        return x, y, z
    left = 1 - eased(odometer, vehicle["change_start"], vehicle["change_end"])
    old = swerved_point(roads, vehicle, route_of(fleet, shadow_of(fleet, row)), odometer)
    return x + left * (old[0] - x), y + left * (old[1] - y), z + left * (old[2] - z)


@subroutine
def pose_at(roads: Roads, fleet: Fleet, row: int, odometer: float) -> BodyPose:
    vehicle = fleet.vehicles[row]
    length = vehicle["size"][LENGTH]
    if not (vehicle["changing"] or vehicle["cycling"] or vehicle["passing"]):
        # Nearly everyone comes this way, and a call that hands over all the arrays is slow.
        lanes, points, route = roads.lanes, roads.points, route_of(fleet, row)
        return body_pose(
            point_at(lanes, points, route, odometer + SUPPORTS[0] * length),
            point_at(lanes, points, route, odometer + SUPPORTS[1] * length),
            point_at(lanes, points, route, odometer + SUPPORTS[2] * length),
            point_at(lanes, points, route, odometer + SUPPORTS[3] * length),
        )
    return body_pose(
        path_point(roads, fleet, row, odometer + SUPPORTS[0] * length),
        path_point(roads, fleet, row, odometer + SUPPORTS[1] * length),
        path_point(roads, fleet, row, odometer + SUPPORTS[2] * length),
        path_point(roads, fleet, row, odometer + SUPPORTS[3] * length),
    )
