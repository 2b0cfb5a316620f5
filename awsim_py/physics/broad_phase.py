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
from awsim_py.physics.probes import ANY_LABEL, PAVED, Convex, Solids, find_planes
from awsim_py.physics.rigid import Solid

FLOOR = 0.7
"""The ego scrapes, rather than hits, a surface whose normal rises more steeply than this."""
_AT_REST, _RESTING_S = 0.01, 0.4
"""A body whose every point has been slower than this many m/s for this long falls asleep."""


SHAPE = np.dtype(
    [
        ("first", "i8"),  # its hull is the corners from this one
        ("last", "i8"),  # up to, and without, this one
        ("rounding", "f8"),  # m by which its hull is grown
        ("radius", "f8"),  # m, of a sphere about its centre that holds it
    ]
)


def pack_shapes(solids: Sequence[Solid]) -> tuple[Records, Floats]:
    """A SHAPE row for each, and the (n, 3) corners of their hulls."""
    shapes, hulls = np.zeros(len(solids), SHAPE), [solid.hull for solid in solids]
    shapes["last"] = np.cumsum([len(hull) for hull in hulls])
    shapes["first"][1:] = shapes["last"][:-1]
    shapes["rounding"] = [solid.radius for solid in solids]
    shapes["radius"] = shapes["rounding"] + [np.linalg.norm(hull, axis=1).max() for hull in hulls]
    return shapes, np.concatenate(hulls)


class Bodies(NamedTuple):
    """The ego and the loose bodies."""

    shapes: Records
    """With `corners`, from `pack_shapes`."""
    corners: Floats
    states: Records
    """RIGID."""
    resting: Floats
    """s for which each has hardly moved."""
    planes: Records
    """(bodies, PLANES) PLANE."""
    origin: Floats
    """(3,) m: the point of the map from which they are measured."""


@kernel
def survey(
    scenery: Solids, bodies: Bodies, vehicles: Records, ego_labels: int, dt: float, elapsed_s: float
) -> tuple[bool, Ints]:
    """Wake the bodies that something nears, and lay the planes of those that are awake.

    `vehicles` is the traffic's ACTOR rows, as they were `elapsed_s` ago. Returns whether MuJoCo is
    needed, and the rows of the vehicles that are near a body.
    """
    shapes, corners, states, resting, planes, origin = bodies
    is_needed, rows = False, [0][:0]
    ego, ego_hull = states[EGO], corners[shapes[EGO]["first"] : shapes[EGO]["last"]]
    # On its wheels, the ego must not run into the edge of a lanelet that lies above its own.
    if ego["rotation"][2, 2] > FLOOR:
        ego_labels &= ~PAVED
    for row, state in enumerate(states):
        shape, radius = shapes[row], shapes[row]["radius"]
        reach = math.sqrt(dot(state["velocity"], state["velocity"])) * dt + 0.05
        for number, vehicle in enumerate(vehicles):
            ahead, size = reach + abs(vehicle["speed"]) * (dt + elapsed_s), vehicle["size"]
            away = minus(minus(vehicle["position"], origin), state["position"])
            is_level = -size[HEIGHT] - radius < away[2] < radius
            if is_level and math.hypot(away[0], away[1]) < radius + size[LENGTH] + ahead:
                hull = corners[shape["first"] : shape["last"]]
                if _gap(state, hull, shape["rounding"], away, vehicle["rpy"][YAW], size) < ahead:
                    resting[row], is_needed = 0.0, True
                    if number not in rows and len(rows) < STAND_INS:
                        rows.append(number)
        if row != EGO:
            away, side = minus(state["position"], ego["position"]), 2 * radius
            ahead = reach + math.sqrt(dot(ego["velocity"], ego["velocity"])) * dt
            apart = shapes[EGO]["radius"] + side + ahead
            is_stirring = ahead > 0.05 and dot(away, away) < apart**2
            if is_stirring and _gap(ego, ego_hull, 0.0, away, 0.0, (side, side, side)) < ahead:
                resting[row] = 0.0
        if row == EGO or resting[row] < _RESTING_S:
            hull, travel = corners[shape["first"] : shape["last"]], state["velocity"] * dt
            body = Convex(state["position"], state["rotation"], hull, shape["rounding"], travel)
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
def count_rest(states: Records, shapes: Records, resting: Floats, dt: float) -> None:
    """Add `dt` to the rest of each slow body, and stop those that fall asleep."""
    for row in range(1, len(states)):
        velocity, spin = states[row]["velocity"], states[row]["spin"]
        is_slow = (
            math.sqrt(dot(velocity, velocity)) + shapes[row]["radius"] * math.sqrt(dot(spin, spin))
            < _AT_REST
        )
        resting[row] = resting[row] + dt if is_slow else 0.0
        if resting[row] >= _RESTING_S:
            velocity[:] = spin[:] = 0.0
