"""One decision for every vehicle, and the smooth motion between two decisions."""

import numpy as np

from awsim_py.core.actors import LEANS
from awsim_py.core.arrays import Ints, Record, Records
from awsim_py.core.geometry import LENGTH, PITCH, ROLL, YAW
from awsim_py.core.snapshot import Lamps
from awsim_py.jit.decorators import inlined, lean_kernel, subroutine
from awsim_py.jit.prefetching import offset_of, prefetch_line
from awsim_py.jit.simd import CACHE_LINE, prefetch
from awsim_py.traffic.network.conflicts import ZONE
from awsim_py.traffic.network.graph import AT_START, LANE, NONE
from awsim_py.traffic.network.roads import Roads
from awsim_py.traffic.network.route import (
    POSE_COLUMNS,
    POSE_PITCH,
    POSE_YAW,
    SUPPORTS,
    step_at,
    wrapped,
)
from awsim_py.traffic.vehicles import claims, following, giving_way, passing, swerving
from awsim_py.traffic.vehicles.fleet import (
    BUSY_BYTES,
    ENTRY_COUNT,
    Fleet,
    dead_end,
    drop_passed_lanes,
    move_to,
    pose_at,
    register,
    route_of,
    shadow_of,
    uniform,
)
from awsim_py.traffic.vehicles.following import LINE_GAP_M, interaction
from awsim_py.traffic.vehicles.lane_changes import follower_braking
from awsim_py.traffic.vehicles.leaning import leaned
from awsim_py.traffic.vehicles.obeying import next_turn, obey_controls
from awsim_py.traffic.vehicles.room import has_room, waiting_ahead

MOTION = np.dtype(
    [
        ("start", "f8", POSE_COLUMNS),  # BodyPose at the last decision
        ("end", "f8", POSE_COLUMNS),  # and at the next
        ("distance", "f8"),
        ("travelled", "f8"),  # before the last decision
        ("speed", "f8"),  # at the last decision
        ("acceleration", "f8"),
        ("size", "f8", 3),
        ("roll", "f4", 2),  # at the last decision and at the next
        ("id", "i8"),  # 0 in a row that holds nobody
        ("kind", "i4"),
        ("lamps", "i4"),
    ],
    align=True,
)

REROUTE_AFTER_S = 6.0
_LEFT, _RIGHT, _BRAKE = map(int, (Lamps.LEFT, Lamps.RIGHT, Lamps.BRAKE))
_CONTROLS_AT, _OTHER_LANE_AT = offset_of(LANE, "controls"), offset_of(ZONE, "other_lane")


@lean_kernel
def decide(
    roads: Roads, fleet: Fleet, motions: Records, order: Ints, time_s: float, interval_s: float
) -> int:
    """Bring every vehicle to where its last decision led, then plan the next `interval_s`.

    `order` has every row, with neighbours on the road together, as they read the same memory.
    Returns how many vehicles there are, without the autopilot's.
    """
    for lane in range(len(fleet.first_entry)):
        fleet.first_entry[lane] = NONE
    fleet.counters[ENTRY_COUNT] = 0
    for crossing in fleet.crossings:
        crossing["claimed"] = crossing["overdue"] = False
    for place, row in enumerate(order):
        _fetch_ahead(fleet, motions, order, place)
        if fleet.vehicles[row]["alive"]:
            _arrive(roads, fleet, row, motions[row], interval_s)
    count = 0
    for place, row in enumerate(order):
        # Each of these reads what the one before it fetched a few vehicles earlier.
        _fetch_ahead(fleet, motions, order, place)
        _fetch_lanes(roads, fleet, order[min(place + 5, len(order) - 1)])
        _fetch_road(roads, fleet, order[min(place + 2, len(order) - 1)], interval_s)
        vehicle = fleet.vehicles[row]
        if vehicle["alive"]:
            if uniform(vehicle) < interval_s:
                passing.look_for_a_way_past(roads, fleet, row)
            vehicle["acceleration"] = _drive(roads, fleet, row, time_s, interval_s)
            giving_way.mark_claimed_crossings(roads, fleet, row)
            _plan_motion(roads, fleet, row, motions[row], interval_s)
            count += not vehicle["guided"]
    return count


@subroutine
def _fetch_ahead(fleet: Fleet, motions: Records, order: Ints, place: int) -> None:
    row = order[min(place + 10, len(order) - 1)]
    for offset in range(0, BUSY_BYTES + CACHE_LINE, CACHE_LINE):
        prefetch_line(fleet.vehicles, row, offset)
    prefetch(motions, row)
    prefetch(fleet.routes, row * fleet.routes.shape[1])


@subroutine
def _fetch_lanes(roads: Roads, fleet: Fleet, row: int) -> None:
    for number in range(min(fleet.vehicles[row]["steps"], 3)):
        lane = fleet.routes[row, number]["lane"]
        prefetch_line(roads.lanes, lane, 0)
        prefetch_line(roads.lanes, lane, _CONTROLS_AT)
        prefetch_line(fleet.first_entry, lane, 0)


@subroutine
def _fetch_road(roads: Roads, fleet: Fleet, row: int, interval_s: float) -> None:
    """The samples that `desired_speed` and `pose_at` will read, and the zones of a claim."""
    vehicle, route = fleet.vehicles[row], route_of(fleet, row)
    if not vehicle["alive"]:
        return
    if vehicle["granted"] > vehicle["rear"]:
        for step in route[:2]:
            first, last = roads.lanes[step["lane"]]["zones"][vehicle["tier"]]
            for zone in range(first, last):
                prefetch_line(roads.zones, zone, _OTHER_LANE_AT)
    step = route[step_at(route, vehicle["odometer"])]
    lane = roads.lanes[step["lane"]]
    per_metre, speed = 1 / lane["spacing"], vehicle["speed"]
    here = lane["first"] + (vehicle["odometer"] - step["start"]) * per_metre
    length = vehicle["size"][LENGTH] * per_metre
    prefetch(roads.speeds, int(here))
    prefetch(roads.speeds, int(here + length / 2 + speed * per_metre))
    soon = here + speed * interval_s * per_metre
    for rear_of_pair, front_of_pair in (SUPPORTS[:2], SUPPORTS[2:]):
        prefetch_line(roads.points, 3 * int(soon + rear_of_pair * length), 0)
        prefetch_line(roads.points, 3 * int(soon + front_of_pair * length + 2) - 1, 0)


@subroutine
def _arrive(roads: Roads, fleet: Fleet, row: int, motion: Record, interval_s: float) -> None:
    vehicle, spare = fleet.vehicles[row], shadow_of(fleet, row)
    if not vehicle["guided"]:
        move_to(vehicle, vehicle["odometer"] + motion["distance"])
        vehicle["speed"] = max(motion["speed"] + motion["acceleration"] * interval_s, 0.0)
        reach = vehicle["front"] + vehicle["speed"] * interval_s
        is_on_last_lane = reach + 1 > fleet.routes[row, vehicle["steps"] - 1]["start"]
        if is_on_last_lane and reach > dead_end(roads, fleet, row):
            vehicle["alive"], motion["id"] = False, 0
            fleet.vehicles[spare]["alive"] = False
            return
    drop_passed_lanes(fleet, row)
    if vehicle["gate"] == np.inf:
        claims.watch_for_run(roads, fleet, row)
    register(fleet, row)
    if vehicle["changing"]:
        shadow = fleet.vehicles[spare]
        vehicle["changing"] = shadow["alive"] = vehicle["rear"] < vehicle["change_end"]
        move_to(shadow, vehicle["odometer"])
        shadow["speed"], shadow["halt"] = vehicle["speed"], np.inf
        if shadow["alive"]:
            register(fleet, spare)
    elif vehicle["passing"] or vehicle["asking"]:
        passing.go_on_passing(fleet, row)


@subroutine
def _drive(roads: Roads, fleet: Fleet, row: int, time_s: float, interval_s: float) -> float:
    vehicle = fleet.vehicles[row]
    stop_line = obey_controls(roads, fleet, row, time_s)
    yielding = passing.let_pass(vehicle) if vehicle["overtaken"] else 0.0
    if not vehicle["changing"] or vehicle["gate"] > vehicle["change_end"]:
        _ask_for_run(roads, fleet, row, interval_s)
    braking = 0.0
    if vehicle["granted"] > vehicle["rear"]:
        braking, blocked_at = claims.zone_braking(roads, fleet, row)
        # Someone who goes first has given back a claim, and now waits in the way of this one.
        blocked_at = min(blocked_at, waiting_ahead(roads, fleet, row, vehicle["granted"] - 0.1))
        slot = claims.claim_at(vehicle, blocked_at)
        if slot != NONE and following.can_stop(vehicle, vehicle["claim_start"][slot], 3.5):
            claims.release(roads, fleet, row, slot)
    vehicle["halt"] = halt = min(vehicle["gate"], stop_line)
    if vehicle["guided"]:
        halt = min(halt, dead_end(roads, fleet, row))
    if halt - vehicle["front"] < claims.asking_distance(vehicle["speed"]):
        braking = max(braking, interaction(vehicle, halt - vehicle["front"], 0.0, LINE_GAP_M))
    if vehicle["held"] and vehicle["speed"] < 0.1 and halt - vehicle["front"] < LINE_GAP_M + 0.2:
        # The IDM would creep towards the line for ever, and never make a full stop.
        braking = max(braking, vehicle["power"] + 1.0)
    braking = max(braking, yielding, following.leaders_braking(roads, fleet, row, np.inf, np.inf))
    if vehicle["changing"]:
        until, gap = vehicle["change_end"] + 1, following.STANDSTILL_GAP_M
        behind = following.leaders_braking(roads, fleet, shadow_of(fleet, row), until, gap)
        braking = max(braking, behind)
    desired = min(following.desired_speed(roads, fleet, row), swerving.top_speed(vehicle))
    return following.acceleration(vehicle, desired, braking)


@subroutine
def _ask_for_run(roads: Roads, fleet: Fleet, row: int, interval_s: float) -> None:
    vehicle = fleet.vehicles[row]
    distance = vehicle["gate"] - vehicle["front"]
    if vehicle["speed"] < 1:
        vehicle["queued"] += interval_s
    if distance > claims.asking_distance(vehicle["speed"]):
        return
    if distance < 3 and vehicle["speed"] < 0.1:
        vehicle["stood"] += interval_s
    if vehicle["held"] or not claims.can_claim(vehicle):
        return
    if distance < 5 and vehicle["speed"] < 1:
        vehicle["waited"] += interval_s
    vehicle["ready"] = has_room(roads, fleet, row)
    if not vehicle["ready"]:
        if (
            vehicle["waited"] > REROUTE_AFTER_S
            and vehicle["spawner"] == NONE
            and uniform(vehicle) < interval_s
        ):
            _reroute(roads, fleet, row)
    elif (
        giving_way.zones_are_free(roads, fleet, row, False)
        and not giving_way.crosses_expected_path(roads, fleet, row)
        and giving_way.crossings_are_free(roads, fleet, row)
    ):
        claims.claim(roads, fleet, row)


@subroutine
def _reroute(roads: Roads, fleet: Fleet, row: int) -> None:
    """Choose again, from the first fork that the vehicle has not yet reached or claimed."""
    vehicle = fleet.vehicles[row]
    last = step_at(route_of(fleet, row), max(vehicle["front"], vehicle["granted"]))
    step = fleet.routes[row, last]
    vehicle["steps"] = last + 1
    vehicle["route_end"] = step["start"] + roads.lanes[step["lane"]]["length"]
    claims.find_run(roads, fleet, row)


@lean_kernel
def reroute(roads: Roads, fleet: Fleet, row: int) -> None:
    _reroute(roads, fleet, row)


@subroutine
def _plan_motion(roads: Roads, fleet: Fleet, row: int, motion: Record, interval_s: float) -> None:
    vehicle = fleet.vehicles[row]
    speed = motion["speed"] = vehicle["speed"]
    acceleration = motion["acceleration"] = max(vehicle["acceleration"], -speed / interval_s)
    motion["travelled"] = vehicle["odometer"]
    motion["distance"] = (speed + acceleration * interval_s / 2) * interval_s
    pose = pose_at(roads, fleet, row, vehicle["odometer"] + motion["distance"])
    for axis in range(POSE_COLUMNS):
        motion["start"][axis], motion["end"][axis] = motion["end"][axis], pose[axis]
    if LEANS[motion["kind"]]:
        yaw_rate = wrapped(motion["end"][POSE_YAW] - motion["start"][POSE_YAW]) / interval_s
        motion["roll"][0] = motion["roll"][1]
        motion["roll"][1] = leaned(motion["roll"][0], speed, yaw_rate, interval_s)
    turn = next_turn(roads, fleet, row, vehicle["odometer"], vehicle["front"] + 15 + 2 * speed)
    side = swerving.indicated_side(vehicle, turn - 1)
    is_braking = acceleration < -0.5 or speed < 0.1
    motion["lamps"] = (0, _LEFT, _RIGHT)[side + 1] | (_BRAKE if is_braking else 0)


@lean_kernel
def try_to_enter(
    roads: Roads, fleet: Fleet, row: int, motion: Record, in_zones: bool, is_there: bool
) -> bool:
    """Bring a standing vehicle to life, if it is in nobody's way. Its route has been started.

    One that `is_there` already, as an obstacle, may be close to those ahead and behind.
    """
    return _try_to_enter(roads, fleet, row, motion, in_zones, is_there)


@subroutine
def _try_to_enter(
    roads: Roads, fleet: Fleet, row: int, motion: Record, in_zones: bool, is_there: bool
) -> bool:
    """Apart from its kernel, or numba would compile all that it shares with `decide` twice."""
    vehicle = fleet.vehicles[row]
    front = vehicle["front"]
    vehicle["front"] = vehicle["rear"]
    claims.find_run(roads, fleet, row)
    vehicle["front"] = front
    # One claim covers a whole single track. It can be joined, as then no rival may have a ticket.
    is_on_track = roads.lanes[fleet.routes[row, 0]["lane"]]["single_track"]
    leader = following.find_leader(roads, fleet, row, -np.inf)
    if not is_there and (
        follower_braking(fleet, row, is_on_track and vehicle["gate"] < front) > 1.0
        or leader.rear < front + (6.0 if vehicle["guided"] else max(leader.gap, 6.0))
    ):
        return False
    on_road = roads.lanes[fleet.routes[row, 0]["lane"]]["ragged"][AT_START] <= vehicle["rear"]
    if not vehicle["guided"] and not (on_road and front + 5 < dead_end(roads, fleet, row)):
        return False
    if vehicle["gate"] < front + LINE_GAP_M:
        is_free = giving_way.zones_are_free(roads, fleet, row, True) and has_room(roads, fleet, row)
        if not (in_zones and is_free and giving_way.crossings_are_free(roads, fleet, row)):
            return False
        claims.claim(roads, fleet, row)
        giving_way.mark_claimed_crossings(roads, fleet, row)
    vehicle["alive"] = True
    register(fleet, row)
    pose = pose_at(roads, fleet, row, vehicle["odometer"])
    for axis in range(POSE_COLUMNS):
        motion["start"][axis] = motion["end"][axis] = pose[axis]
    motion["distance"] = motion["speed"] = motion["acceleration"] = 0.0
    motion["roll"][0] = motion["roll"][1] = 0.0
    motion["lamps"] = _BRAKE
    return True


@lean_kernel
def write_actors(
    groups: tuple[Records, ...], elapsed_s: float, interval_s: float, actors: Records
) -> int:
    """Fill ACTOR rows for `elapsed_s` after the last decision. Returns how many there are."""
    count = 0
    for motions in groups:
        for motion in motions:
            if motion["id"]:
                _write_actor(motion, elapsed_s, interval_s, actors[count])
                count += 1
    return count


@inlined
def _write_actor(motion: Record, elapsed_s: float, interval_s: float, actor: Record) -> None:
    start, end = motion["start"], motion["end"]
    driven = (motion["speed"] + motion["acceleration"] * elapsed_s / 2) * elapsed_s
    share = driven / motion["distance"] if motion["distance"] > 1e-9 else elapsed_s / interval_s
    for axis in range(3):
        actor["position"][axis] = start[axis] + share * (end[axis] - start[axis])
        actor["size"][axis] = motion["size"][axis]
    turn = end[POSE_YAW] - start[POSE_YAW]
    turn = turn if abs(turn) < np.pi else wrapped(turn)
    actor["rpy"][ROLL] = motion["roll"][0] + share * (motion["roll"][1] - motion["roll"][0])
    actor["rpy"][PITCH] = start[POSE_PITCH] + share * (end[POSE_PITCH] - start[POSE_PITCH])
    actor["rpy"][YAW], actor["yaw_rate"] = start[POSE_YAW] + share * turn, turn / interval_s
    actor["speed"] = max(motion["speed"] + motion["acceleration"] * elapsed_s, 0.0)
    actor["acceleration"] = motion["acceleration"]
    actor["travelled"] = motion["travelled"] + share * motion["distance"]
    actor["drift"][0] = actor["drift"][1] = actor["model"] = 0
    actor["id"], actor["kind"], actor["lamps"] = motion["id"], motion["kind"], motion["lamps"]
