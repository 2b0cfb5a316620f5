"""Passing an obstacle or cyclists without a lane change: within the lane, or the oncoming one.

The whole swerve is planned before it begins, clear of all blocks and with room to stand at its end,
and it never changes. Only what it is level with stops counting as a leader. Cyclists whom it passes
must not get to where it returns before it does, so an estimate that was wrong costs only time.
"""

import math
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Record
from awsim_py.core.geometry import LENGTH, WIDTH
from awsim_py.jit.decorators import subroutine
from awsim_py.traffic.network.graph import LEFT, NONE, RIGHT
from awsim_py.traffic.network.roads import Roads
from awsim_py.traffic.vehicles import oncoming
from awsim_py.traffic.vehicles.fleet import (
    Fleet,
    dead_end,
    extend_route,
    register,
    route_of,
    shadow_of,
)
from awsim_py.traffic.vehicles.following import (
    HIDING,
    LINE_GAP_M,
    PASSABLE,
    desired_speed,
    find_leader,
    interaction,
)
from awsim_py.traffic.vehicles.lane_changes import consider_lane_change
from awsim_py.traffic.vehicles.passed import (
    Passed,
    cyclists_ahead,
    first_in_the_way,
    next_vehicle,
    obstacles_ahead,
)
from awsim_py.traffic.vehicles.swerving import (
    IS_BACK,
    IS_OUT,
    LEAVES,
    MOST_PASSED,
    RETURNS,
    pulling_out_m,
    sample_under,
)

CYCLIST_CLEARANCES_M = (1.5, 1.25, 1.0)
OBSTACLE_CLEARANCES_M = (0.8, 0.6, 0.45)
"""Between the boxes. The first that fits is kept."""
_SIDEWAYS = 0.3
"""m/s² in a swerve, over the 6 of `eased`."""
_PASSING_SPEED = 7.0
"""m/s past an obstacle, for one that is not faster already."""
_LEAST_GAIN = 1.5
"""m/s over a cyclist."""
_LONGEST_M, _LONGEST_S = 250.0, 16.0
_PAST_M = 2.5
_MOST_STRETCH = 0.25
"""The share by which a bend may make the way round a cyclist longer or shorter than the lane."""
_YIELDING_BRAKING = 1.5
_LEAN = 0.18
"""m that a rider leans for each m/s² in a bend."""
_TWO_WHEELS_M = 1.0
_CYCLIST_WIDTH_M = 0.64


class _Plan(NamedTuple):
    """What does not depend on how far aside the swerve goes."""

    passed: Passed
    speed: float
    returns: float
    free_until: float
    """The vehicle must be able to stand before this reading."""
    margin: float
    """m by which its body may stray from the path."""


@subroutine
def look_for_a_way_past(roads: Roads, fleet: Fleet, row: int) -> None:
    """A lane change, or else a swerve. Call it about once a second."""
    vehicle = fleet.vehicles[row]
    if vehicle["changing"] or vehicle["passing"] or vehicle["overtaken"]:
        return
    if vehicle["asking"]:
        vehicle["asking"] = fleet.vehicles[shadow_of(fleet, row)]["alive"] = False
    leader = find_leader(roads, fleet, row, -np.inf)
    is_detained = leader.kind == PASSABLE and vehicle["speed"] < 1
    vehicle["detained"] = vehicle["detained"] + 1 if is_detained else 0.0
    consider_lane_change(roads, fleet, row, leader)
    if leader.kind in (HIDING, PASSABLE) and not (vehicle["changing"] or vehicle["asking"]):
        _consider_passing(roads, fleet, row)


@subroutine
def _consider_passing(roads: Roads, fleet: Fleet, row: int) -> None:
    vehicle = fleet.vehicles[row]
    if vehicle["granted"] > vehicle["rear"]:
        return
    sight = vehicle["front"] + pulling_out_m(vehicle) + 6 + 3.5 * vehicle["speed"]
    obstacle = first_in_the_way(fleet, row, -np.inf)
    if obstacle < min(sight, vehicle["goal"]):
        extend_route(roads, fleet, row, vehicle["front"] + _LONGEST_M)
        if next_vehicle(roads, fleet, row, -np.inf, obstacle)[0] == NONE:
            _try_passing(roads, fleet, row, obstacles_ahead(fleet, row, obstacle))
    elif not vehicle["cycling"]:
        for most in (MOST_PASSED, 1):
            passed = cyclists_ahead(roads, fleet, row, sight, most)
            if not passed.cyclists:
                return
            extend_route(roads, fleet, row, vehicle["front"] + _LONGEST_M)
            if _try_passing(roads, fleet, row, passed) or passed.cyclists == 1:
                return


@subroutine
def _try_passing(roads: Roads, fleet: Fleet, row: int, passed: Passed) -> bool:
    vehicle, route = fleet.vehicles[row], route_of(fleet, row)
    length = vehicle["size"][LENGTH]
    speed = min(desired_speed(roads, fleet, row), vehicle["pace"])
    if not passed.speed:
        speed = min(speed, max(vehicle["speed"], _PASSING_SPEED))
    returns = passed.front + length / 2 + _lead_m(vehicle, passed, speed)
    free_until = min(
        oncoming.first_block(roads, route, vehicle["tier"], vehicle["rear"]),
        first_in_the_way(fleet, row, passed.front) - pulling_out_m(vehicle),
        dead_end(roads, fleet, row),
        vehicle["route_end"],
        vehicle["front"] + _LONGEST_M,
    )
    if not returns + length < free_until:
        return False
    left, right, bend = passed.left, passed.right, 0.0
    for number in range(int(2 * (returns - passed.rear)) + 1):
        side = roads.sides[sample_under(roads, route, passed.rear + number / 2)[0]]
        bend = max(bend, side["bend"])
        if passed.cyclists:
            left = max(left, side["cycling"] + _CYCLIST_WIDTH_M / 2)
            right = min(right, side["cycling"] - _CYCLIST_WIDTH_M / 2)
    margin = 0.02 * length + bend * length**2 / 10 + (0.15 if vehicle["guided"] else 0.0)
    if vehicle["size"][WIDTH] < _TWO_WHEELS_M:
        margin += _LEAN * bend * speed**2
    plan = _Plan(passed, speed, returns, free_until, margin)
    half = vehicle["size"][WIDTH] / 2 + margin + _LEAN * bend * passed.speed**2
    asked = 0.0
    for clearance in CYCLIST_CLEARANCES_M if passed.speed else OBSTACLE_CLEARANCES_M:
        for sign in (roads.offside, -roads.offside):
            shift = (left if sign > 0 else right) + sign * (clearance + half)
            if sign * shift < 0 and not vehicle["cycling"]:
                shift = 0.0
            for is_brisk in (True, False):
                outcome = _try_swerve(roads, fleet, row, plan, shift, is_brisk)
                if outcome == oncoming.FREE:
                    _begin(fleet, row)
                    return True
                if outcome == oncoming.BUSY and not asked:
                    asked = shift
    if asked and not passed.speed and vehicle["detained"] >= oncoming.PATIENCE_S:
        for is_brisk in (True, False):
            if _try_swerve(roads, fleet, row, plan, asked, is_brisk) == oncoming.BUSY:
                oncoming.ask(fleet, row)
                vehicle["side"] = LEFT if asked > 0 else RIGHT
                return True
    return False


@subroutine
def _lead_m(vehicle: Record, passed: Passed, speed: float) -> float:
    """How far they get until the vehicle is past, with room for them to stop; inf if too far."""
    if not passed.speed:
        return 0.0
    gain = 0.95 * speed - passed.speed
    if gain < _LEAST_GAIN:
        return np.inf
    lacking = max(0.95 * speed - vehicle["speed"], 0.0)
    behind = passed.front + _PAST_M - vehicle["rear"] + lacking**2 / vehicle["power"]
    if behind / gain > _LONGEST_S:
        return np.inf
    return float(passed.speed * behind / gain + _yielding_m(passed.speed) + 1)


@subroutine
def _yielding_m(speed: float) -> float:
    return speed**2 / (2 * _YIELDING_BRAKING) + 2


@subroutine
def _try_swerve(
    roads: Roads, fleet: Fleet, row: int, plan: _Plan, shift: float, is_brisk: bool
) -> int:
    """Write the swerve into the vehicle. Unless it `is_brisk`, it is as short as can be."""
    vehicle, passed = fleet.vehicles[row], plan.passed
    length, swerve = vehicle["size"][LENGTH], vehicle["swerve"]
    aside = abs(shift)
    if vehicle["cycling"]:
        aside += abs(
            roads.sides[sample_under(roads, route_of(fleet, row), passed.rear)[0]]["cycling"]
        )
    seconds = math.sqrt(aside / _SIDEWAYS)
    shortest = max((pulling_out_m(vehicle) - 4) * min(seconds / 2.7, 1.0), 2.5 * aside)
    easy = max(1.3 * shortest, plan.speed * seconds)
    # Cyclists ride on, so the swerve may be complete a little beyond where they are now.
    is_out = passed.rear - (1.5 if passed.cyclists else 0.0)
    is_out += min(max(vehicle["front"] + easy - is_out, 0.0), 0.6 * passed.speed)
    leaves = max(vehicle["front"], is_out - easy)
    is_back = plan.returns + (easy if is_brisk else shortest)
    swerve[LEAVES], swerve[IS_OUT] = leaves, is_out
    swerve[RETURNS], swerve[IS_BACK] = plan.returns, is_back
    speed_out = plan.speed if not aside else min(plan.speed, (is_out - leaves) / seconds)
    speed_back = plan.speed if not aside else min(plan.speed, (is_back - plan.returns) / seconds)
    vehicle["swerve_speeds"][0], vehicle["swerve_speeds"][1] = speed_out, speed_back
    vehicle["shift"], end = shift, is_back + length + 3
    if (
        is_out - leaves < shortest
        or end > plan.free_until
        or vehicle["speed"] > min(speed_out, speed_back) + 1
        or (passed.speed and speed_back < plan.speed - 0.01)
    ):
        return oncoming.BARRED
    vehicle["passing"] = True
    is_riding = passed.speed and not passed.cyclists  # It is not yet where it will be passed.
    obstacle = first_in_the_way(fleet, row, passed.front if is_riding else -np.inf)
    vehicle["passing"] = False
    if obstacle < end:
        return oncoming.BARRED
    needed = abs(shift) + vehicle["size"][WIDTH] / 2 + plan.margin
    # A cyclist at the edge of its lane would be passed too closely from the next.
    needed_within = needed + (1.0 if vehicle["cycling"] and shift * roads.offside > 0 else 0.0)
    own, borrowed, bend = _room(roads, fleet, row, LEFT if shift > 0 else RIGHT)
    if passed.speed and abs(shift) * bend > _MOST_STRETCH:
        return oncoming.BARRED
    if not aside or needed_within <= own:
        fleet.vehicles[shadow_of(fleet, row)]["alive"] = False
        return oncoming.FREE
    if shift * roads.offside < 0 or needed > borrowed or _is_crowded(roads, fleet, row, end):
        return oncoming.BARRED
    duration = (is_out - vehicle["front"]) / speed_out + (end - is_out) / speed_back
    duration += max(speed_back - vehicle["speed"], 0.0) / (2 * vehicle["power"])
    outcome = oncoming.try_to_hold(roads, fleet, row, vehicle["front"] - 1, is_back + 3, duration)
    if outcome == oncoming.FREE:
        shadow = fleet.vehicles[shadow_of(fleet, row)]
        oncoming.stand(shadow)
        shadow["asking"] = False
        register(fleet, shadow_of(fleet, row))
    return outcome


@subroutine
def _room(roads: Roads, fleet: Fleet, row: int, side: int) -> tuple[float, float, float]:
    """The least along the swerve: to that side in its own lanes, and with the oncoming ones.

    Then its tightest bend, in 1/m.
    """
    swerve, route = fleet.vehicles[row]["swerve"], route_of(fleet, row)
    own = borrowed = np.inf
    odometer, bend = swerve[LEAVES], 0.0
    while odometer < swerve[IS_BACK]:
        sides = roads.sides[sample_under(roads, route, odometer)[0]]
        own, borrowed = min(own, sides["room"][side]), min(borrowed, sides["borrowed"])
        odometer, bend = odometer + 0.5, max(bend, sides["bend"])
    return own, borrowed, bend


@subroutine
def _is_crowded(roads: Roads, fleet: Fleet, row: int, end: float) -> bool:
    """Could anyone whom it does not pass stop it before `end`, in the oncoming lane?"""
    vehicle, after = fleet.vehicles[row], -np.inf
    while True:
        other, shift = next_vehicle(roads, fleet, row, after, end)
        if other == NONE:
            return False
        after, is_passed = fleet.vehicles[other]["rear"] + shift, False
        for slot in range(MOST_PASSED):
            is_passed = is_passed or vehicle["passed"][slot] == other
        if not is_passed:
            return True


@subroutine
def _begin(fleet: Fleet, row: int) -> None:
    vehicle = fleet.vehicles[row]
    vehicle["passing"], vehicle["detained"] = True, 0.0
    _hold_back_cyclists(fleet, vehicle)


@subroutine
def go_on_passing(fleet: Fleet, row: int) -> None:
    """Call it for a vehicle that passes or asks, at each decision before anyone drives."""
    vehicle, spare = fleet.vehicles[row], shadow_of(fleet, row)
    if vehicle["passing"] and vehicle["rear"] > vehicle["swerve"][IS_BACK]:
        vehicle["passing"] = fleet.vehicles[spare]["alive"] = False
    if vehicle["passing"]:
        _hold_back_cyclists(fleet, vehicle)
    if fleet.vehicles[spare]["alive"]:
        register(fleet, spare)


@subroutine
def _hold_back_cyclists(fleet: Fleet, vehicle: Record) -> None:
    for slot in range(MOST_PASSED):
        if vehicle["passed"][slot] == NONE:
            continue
        cyclist, shift = fleet.vehicles[vehicle["passed"][slot]], vehicle["passed_shifts"][slot]
        is_there = cyclist["alive"] and cyclist["cycling"]
        if not is_there or vehicle["rear"] > cyclist["front"] + shift + _PAST_M:
            vehicle["passed"][slot] = NONE
            continue
        limit = vehicle["swerve"][RETURNS] - vehicle["size"][LENGTH] / 2 - shift
        cyclist["yields_at"] = min(limit, cyclist["yields_at"]) if cyclist["overtaken"] else limit
        cyclist["overtaken"] = True


@subroutine
def let_pass(cyclist: Record) -> float:
    """The braking of one that is `overtaken`. It claims nothing until the other is ahead."""
    cyclist["overtaken"], cyclist["held"] = False, True
    gap = cyclist["yields_at"] - cyclist["front"]
    if gap > _yielding_m(cyclist["speed"]):
        return 0.0
    return interaction(cyclist, gap, 0.0, LINE_GAP_M)
