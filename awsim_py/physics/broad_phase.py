"""The broad phase: what each body may touch in the next moment, and which bodies sleep."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.core.geometry import HEIGHT, LENGTH, WIDTH, YAW
from awsim_py.jit.decorators import kernel
from awsim_py.jit.vectors import Triple, dot, minus
from awsim_py.physics.engine import EGO, STAND_INS
from awsim_py.physics.probes import ANY_LABEL, Convex, Solids, find_planes
from awsim_py.physics.rigid import Solid

_AT_REST, _RESTING_S = 0.01, 0.4
"""A body whose every point has been slower than this many m/s for this long falls asleep."""


class Shapes(NamedTuple):
    """The convex shapes of the ego and the loose bodies, in metres."""

    corners: Floats
    """(n, 3) the hulls, one after another."""
    starts: Ints
    """(bodies + 1,) where each hull starts in `corners`."""
    roundings: Floats
    """(bodies,) by which each hull is grown."""
    radii: Floats
    """(bodies,) of a sphere about its centre that holds it."""

    @classmethod
    def of(cls, solids: Sequence[Solid]) -> "Shapes":
        hulls = [solid.hull for solid in solids]
        roundings = np.array([solid.radius for solid in solids])
        radii = roundings + [np.linalg.norm(hull, axis=1).max() for hull in hulls]
        return cls(np.concatenate(hulls), np.cumsum([0, *map(len, hulls)]), roundings, radii)


class Bodies(NamedTuple):
    """The ego and the loose bodies, a row for each."""

    shapes: Shapes
    states: Records
    """RIGID."""
    resting: Floats
    """s for which each has hardly moved."""
    planes: Records
    """(bodies, PLANES) PLANE."""


class Vehicles(NamedTuple):
    """The traffic, as it was `elapsed_s` ago."""

    actors: Records
    """ACTOR, in the map frame."""
    origin: Floats
    """(3,) m: the point of the map from which the bodies are measured."""
    elapsed_s: float


@kernel
def survey(
    scenery: Solids, bodies: Bodies, vehicles: Vehicles, ego_labels: int, dt: float
) -> tuple[bool, Ints]:
    """Wake the bodies that something nears, and lay the planes of those that are awake.

    Returns whether MuJoCo is needed, and the rows of the vehicles that are near a body.
    """
    (corners, starts, roundings, radii), states, resting, planes = bodies
    is_needed, rows = False, [0][:0]
    ego, ego_hull = states[EGO], corners[starts[EGO] : starts[EGO + 1]]
    for row, state in enumerate(states):
        reach = math.sqrt(dot(state["velocity"], state["velocity"])) * dt + 0.05
        for number, vehicle in enumerate(vehicles.actors):
            ahead, size = reach + abs(vehicle["speed"]) * (dt + vehicles.elapsed_s), vehicle["size"]
            away = minus(minus(vehicle["position"], vehicles.origin), state["position"])
            is_level = -size[HEIGHT] - radii[row] < away[2] < radii[row]
            if is_level and math.hypot(away[0], away[1]) < radii[row] + size[LENGTH] + ahead:
                hull = corners[starts[row] : starts[row + 1]]
                if _gap(state, hull, roundings[row], away, vehicle["rpy"][YAW], size) < ahead:
                    resting[row], is_needed = 0.0, True
                    if number not in rows and len(rows) < STAND_INS:
                        rows.append(number)
        if row != EGO:
            away, side = minus(state["position"], ego["position"]), 2 * radii[row]
            ahead = reach + math.sqrt(dot(ego["velocity"], ego["velocity"])) * dt
            is_stirring = ahead > 0.05 and dot(away, away) < (radii[EGO] + side + ahead) ** 2
            if is_stirring and _gap(ego, ego_hull, 0.0, away, 0.0, (side, side, side)) < ahead:
                resting[row] = 0.0
        if row == EGO or resting[row] < _RESTING_S:
            hull, travel = corners[starts[row] : starts[row + 1]], state["velocity"] * dt
            body = Convex(state["position"], state["rotation"], hull, roundings[row], travel)
            labels = ego_labels if row == EGO else ANY_LABEL
            is_needed |= find_planes(scenery, body, labels, planes[row]) or row != EGO
    return is_needed, np.array(rows)


@kernel
def _gap(
    state: Records, hull: Floats, rounding: float, away: Triple, yaw: float, size: Triple | Floats
) -> float:
    """In plan, no more than that between a body and an upright box whose middle is `away`."""
    gap, turn = -np.inf, state["rotation"]
    heading = math.atan2(turn[1, 0], turn[0, 0])
    for angle in (yaw, yaw + math.pi / 2, heading, heading + math.pi / 2):
        cos, sin = math.cos(angle), math.sin(angle)
        apart = away[0] * cos + away[1] * sin
        extent = (
            size[LENGTH] * abs(math.cos(angle - yaw)) + size[WIDTH] * abs(math.sin(angle - yaw))
        ) / 2
        own = -np.inf
        for corner in hull:
            own = max(
                own, np.sign(apart) * (cos * dot(turn[0], corner) + sin * dot(turn[1], corner))
            )
        gap = max(gap, abs(apart) - extent - own - rounding)
    return gap


@kernel
def count_rest(states: Records, radii: Floats, resting: Floats, dt: float) -> None:
    """Add `dt` to the rest of each slow body, and stop those that fall asleep."""
    for row in range(1, len(states)):
        velocity, spin = states[row]["velocity"], states[row]["spin"]
        is_slow = (
            math.sqrt(dot(velocity, velocity)) + radii[row] * math.sqrt(dot(spin, spin)) < _AT_REST
        )
        resting[row] = resting[row] + dt if is_slow else 0.0
        if resting[row] >= _RESTING_S:
            velocity[:] = spin[:] = 0.0
