"""One decision for every random pedestrian: walk on, step aside, wait or turn back."""

import math
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Bools, Ints, Record, Records
from awsim_py.core.geometry import LENGTH, WIDTH
from awsim_py.jit.decorators import lean_kernel, subroutine
from awsim_py.traffic.network.footpaths import MAX_SLACK_M, Footpaths
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.network.route import POSE_COLUMNS, POSE_YAW, wrapped
from awsim_py.traffic.vehicles.fleet import CROSSING_PATIENCE_S, uniform

WALKER = np.dtype(
    [
        ("pace", "f8"),  # m/s
        ("delayed", "f8"),  # s since it last got anywhere
        ("random", "u8"),
        ("source", "i4"),  # nodes
        ("target", "i4"),
        ("crossing", "i4"),  # that it is on, or NONE
        ("waiting", "?"),  # at a kerb
    ],
    align=True,
)

DISC = np.dtype([("x", "f8"), ("y", "f8"), ("radius", "f8")])
"""Part of an obstacle, in metres in the map frame."""

PERSONAL_SPACE_M = 0.98
"""The most that two people keep between their centres. It lets their boxes turn freely."""
TURN_RATE = 2 * math.pi
"""rad/s."""
_KEEP_SIDE_M = 0.49
_GIVE_UP_S, _GIVE_UP_WAITING_S = 3.0, 100.0
_SIDESTEPS = (0.0, -0.5, -1.0, -1.5, 0.5, 1.0, 1.5)
"""rad, tried in this order, so that two who meet both step to their right."""


class Street(NamedTuple):
    """What pedestrians heed, apart from each other."""

    crossings: Records
    """CROSSING rows, which they share with the vehicles."""
    may_walk: Bools
    """For each crosswalk, whether its signal lets them set out."""
    obstacles: Records
    """DISC rows."""


@lean_kernel
def walk(
    paths: Footpaths, street: Street, walkers: Records, motions: Records, interval_s: float
) -> None:
    """`motions` starts with the walkers' rows."""
    nodes, neighbours = paths.nodes, paths.neighbours
    crossings, may_walk, obstacles = street
    for crossing in crossings:
        # With someone on it, all who were waiting have set out.
        refused = crossing["refused"] + interval_s * crossing["wanted"]
        crossing["refused"], crossing["wanted"] = 0.0 if crossing["walkers"] else refused, False
    for row in range(len(walkers)):
        walker, motion = walkers[row], motions[row]
        for axis in range(POSE_COLUMNS):
            motion["start"][axis] = motion["end"][axis]
        motion["travelled"] += motion["distance"]
        motion["speed"] = motion["distance"] = 0.0
        _pass_node(nodes, neighbours, walker, motion, crossings)
        walker["delayed"] += interval_s
        is_waiting = not _may_go(nodes[walker["target"]], walker, crossings, may_walk)
        walker["waiting"] = is_waiting
        if not is_waiting:
            _step(nodes, walker, motions, row, obstacles, interval_s)
        behind = nodes[walker["source"]]
        if behind["crossing"] != NONE and motion["speed"] == 0:
            _ask_for_room(walkers, motions, row)
            if behind["crosswalk"] != NONE and not may_walk[behind["crosswalk"]]:
                continue  # Turning back would be crossing against the light.
        if walker["delayed"] > (
            _GIVE_UP_WAITING_S if is_waiting else _GIVE_UP_S + 2 * uniform(walker)
        ):
            if is_waiting:
                walker["target"] = _onward(
                    nodes[walker["source"]], neighbours, walker, walker["target"]
                )
            else:
                walker["source"], walker["target"] = walker["target"], walker["source"]
            walker["delayed"] = 0.0


@subroutine
def _ask_for_room(walkers: Records, motions: Records, row: int) -> None:
    """Those who wait at the kerb walk off, rather than keep someone standing in the road."""
    here = motions[row]["end"]
    for other in range(len(walkers)):
        at = motions[other]["end"]
        distance = math.hypot(at[0] - here[0], at[1] - here[1])
        if walkers[other]["waiting"] and distance < 2 * PERSONAL_SPACE_M:
            walkers[other]["delayed"] = _GIVE_UP_WAITING_S


@subroutine
def _along(nodes: Records, walker: Record, x: float, y: float) -> tuple[float, float, float]:
    """A point's metres along the walker's link, its distance from it, and the link's length."""
    source, target = nodes[walker["source"]]["point"], nodes[walker["target"]]["point"]
    dx, dy = target[0] - source[0], target[1] - source[1]
    length = max(math.hypot(dx, dy), 1e-6)
    along = ((x - source[0]) * dx + (y - source[1]) * dy) / length
    share = min(max(along / length, 0.0), 1.0)
    return along, math.hypot(x - source[0] - share * dx, y - source[1] - share * dy), length


@subroutine
def _pass_node(
    nodes: Records, neighbours: Ints, walker: Record, motion: Record, crossings: Records
) -> None:
    along, _, length = _along(nodes, walker, motion["end"][0], motion["end"][1])
    reached = nodes[walker["target"]]
    if along < length - 0.15 or (
        reached["crossing"] != NONE and reached["crossing"] != walker["crossing"]
    ):
        return
    if reached["crossing"] == NONE and walker["crossing"] != NONE:
        crossings[walker["crossing"]]["walkers"] -= 1
        walker["crossing"] = NONE
    walker["source"], walker["target"] = (
        walker["target"],
        _onward(reached, neighbours, walker, walker["source"]),
    )
    walker["delayed"] = 0.0


@subroutine
def _onward(node: Record, neighbours: Ints, walker: Record, but_not: int) -> int:
    chosen, choices = but_not, 0
    first, last = node["links"]
    for neighbour in neighbours[first:last]:
        if neighbour != but_not:
            choices += 1
            if uniform(walker) * choices < 1:
                chosen = neighbour
    return chosen


@subroutine
def _may_go(target: Record, walker: Record, crossings: Records, may_walk: Bools) -> bool:
    if target["crossing"] == NONE or target["crossing"] == walker["crossing"]:
        return True
    if target["crosswalk"] != NONE and not may_walk[target["crosswalk"]]:
        return False
    crossing = crossings[target["crossing"]]
    if crossing["claimed"] or (crossing["overdue"] and crossing["refused"] < CROSSING_PATIENCE_S):
        crossing["wanted"] = True
        return False
    crossing["walkers"] += 1
    walker["crossing"], walker["delayed"] = target["crossing"], 0.0
    return True


@subroutine
def _step(
    nodes: Records,
    walker: Record,
    motions: Records,
    row: int,
    obstacles: Records,
    interval_s: float,
) -> None:
    motion, source, target = motions[row], nodes[walker["source"]], nodes[walker["target"]]
    x, y = motion["end"][0], motion["end"][1]
    on_crossing = walker["crossing"] != NONE
    slack = MAX_SLACK_M if on_crossing else min(source["slack"], target["slack"])
    heading = math.atan2(
        target["point"][1] - source["point"][1], target["point"][0] - source["point"][0]
    )
    aside = min(_KEEP_SIDE_M, slack - 0.06)
    goal_x = target["point"][0] + 0.3 * math.cos(heading) + aside * math.sin(heading)
    goal_y = target["point"][1] + 0.3 * math.sin(heading) - aside * math.cos(heading)
    speed = walker["pace"] * (1.2 if on_crossing else 1.0)
    if on_crossing and target["crossing"] == NONE and walker["delayed"] > _GIVE_UP_S:
        slack += PERSONAL_SPACE_M  # Go round whoever stands at the kerb, since the traffic waits.
    _, astray, _ = _along(nodes, walker, x, y)
    allowed = max(slack, astray)
    for sidestep in _SIDESTEPS:
        yaw = math.atan2(goal_y - y, goal_x - x) + sidestep
        to_x, to_y = x + speed * interval_s * math.cos(yaw), y + speed * interval_s * math.sin(yaw)
        along, away, length = _along(nodes, walker, to_x, to_y)
        if away <= allowed and _is_clear(motions, row, obstacles, to_x, to_y):
            share = min(max(along / length, 0.0), 1.0)
            height = source["point"][2] + share * (target["point"][2] - source["point"][2])
            motion["end"][0], motion["end"][1] = to_x, to_y
            motion["end"][2] += min(max(height - motion["end"][2], -0.08), 0.08)
            turn_towards(motion, yaw, interval_s)
            motion["speed"], motion["distance"] = speed, speed * interval_s
            return


@subroutine
def turn_towards(motion: Record, yaw: float, interval_s: float) -> None:
    turn = min(
        max(wrapped(yaw - motion["end"][POSE_YAW]), -TURN_RATE * interval_s), TURN_RATE * interval_s
    )
    motion["end"][POSE_YAW] = wrapped(motion["end"][POSE_YAW] + turn)


@subroutine
def _radius(motion: Record) -> float:
    return math.hypot(motion["size"][LENGTH], motion["size"][WIDTH]) / 2 + 0.005


@subroutine
def _is_clear(motions: Records, row: int, obstacles: Records, x: float, y: float) -> bool:
    """Stepping away from something that is already too near is always allowed."""
    now = motions[row]["end"]
    for other in range(len(motions)):
        at = motions[other]["end"]
        squared = (at[0] - x) ** 2 + (at[1] - y) ** 2
        is_near = squared < PERSONAL_SPACE_M**2 and other != row and abs(at[2] - now[2]) < 2
        is_near = is_near and squared < (_radius(motions[row]) + _radius(motions[other])) ** 2
        if is_near and squared < (at[0] - now[0]) ** 2 + (at[1] - now[1]) ** 2:
            return False
    for obstacle in obstacles:
        distance = math.hypot(obstacle["x"] - x, obstacle["y"] - y)
        if distance < min(
            obstacle["radius"] + _radius(motions[row]),
            math.hypot(obstacle["x"] - now[0], obstacle["y"] - now[1]),
        ):
            return False
    return True
