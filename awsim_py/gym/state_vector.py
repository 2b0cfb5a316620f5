"""The `state` observation: one vector, in which each number is scaled and kept within ±1."""

import cmath
import itertools
import math

import numpy as np

from awsim_py.core.arrays import Floats, Records
from awsim_py.gym.course import Course, Situation
from awsim_py.maps.network import LEVEL_GAP_M
from awsim_py.vehicle.settings import VehicleSettings

SIGHT_M, TOP_SPEED = 50.0, 40.0
AHEAD_M = np.array([2.5, 5, 7.5, 10, 15, 20, 30, 50])
NEAREST = 8
_STEEPEST = 0.1
_MARGIN_M = 0.3

_SCALES: dict[str, list[float]] = {
    "speed": [TOP_SPEED],
    "yaw_rate": [2],
    "steering_angle": [1.5],
    "pedal": [10],
    "offset": [5],
    "heading_error": [math.pi],
    "speed_limit": [TOP_SPEED],
    "to_goal": [SIGHT_M],
    "to_stop_line": [SIGHT_M],
    "order": [1, 1, 1],
    "gap": [SIGHT_M],
    "leader_speed": [TOP_SPEED],
    "route": [SIGHT_M, SIGHT_M] * len(AHEAD_M),
    "actors": [1, SIGHT_M, SIGHT_M, 1, 1, TOP_SPEED, 20, 5] * NEAREST,
}
SCALES = np.concatenate(list(_SCALES.values()))
FIELDS = {
    name: slice(end - len(scales), end)
    for (name, scales), end in zip(
        _SCALES.items(), itertools.accumulate(map(len, _SCALES.values())), strict=True
    )
}
"""Where each part is in the vector."""


def state_vector(now: Situation, course: Course, vehicle: VehicleSettings) -> Floats:
    ego, state = now.snapshot.ego, np.zeros(len(SCALES))
    here, to_own = complex(*ego.pose.position[:2]), cmath.rect(1, -ego.pose.yaw)
    actors = on_level(now.snapshot.actors, ego.pose.position, SIGHT_M)
    places = actors["position"][:, 0] + 1j * actors["position"][:, 1]
    state[: FIELDS["route"].start] = (
        now.speed,
        ego.angular_velocity[2],
        ego.steering_angle,
        ego.pedal,
        now.offset,
        now.heading_error,
        now.speed_limit,
        now.route.length - now.progress,
        now.to_stop_line,
        *(now.order == order for order in ("red", "amber", "stop_sign")),
        *_leader(now, course, actors, places, vehicle.width),
    )

    # Beyond its end the route goes straight on, so that its last point never swings round the car.
    stations = now.progress + AHEAD_M
    rows = np.minimum(stations / course.spacing, len(course.plan) - 1).astype(int)
    beyond = (stations - rows * course.spacing) * np.exp(1j * course.yaws[rows])
    state[FIELDS["route"]] = ((course.plan[rows] + beyond - here) * to_own).view(float)

    table = state[FIELDS["actors"]].reshape(NEAREST, -1)[: len(actors)]
    nearest, seen = actors[:NEAREST], (places[:NEAREST] - here) * to_own
    headings = np.exp(1j * nearest["rpy"][:, 2]) * to_own
    table[:, 0], table[:, 1], table[:, 2] = 1, seen.real, seen.imag
    table[:, 3], table[:, 4], table[:, 5] = headings.real, headings.imag, nearest["speed"]
    table[:, 6:] = nearest["size"][:, :2]
    return np.asarray(np.minimum(np.maximum(state / SCALES, -1), 1), np.float32)


def on_level(actors: Records, position: Floats, reach_m: float) -> Records:
    """The ACTOR rows within reach, nearest first, without those on a road above or below."""
    x, y, z = (actors["position"] - position).T
    away = np.hypot(x, y)
    (rows,) = ((away < reach_m) & (np.abs(z) < LEVEL_GAP_M + _STEEPEST * away)).nonzero()
    return np.asarray(actors.take(rows[away[rows].argsort()]))


def _leader(
    now: Situation, course: Course, actors: Records, places: Floats, width: float
) -> tuple[float, float]:
    """m from the ego's front to the first box in its way on the route, and that one's m/s along."""
    if not len(actors):
        return SIGHT_M, 0.0
    front = now.progress + course.front_m
    first, last = course.row_at(front), course.row_at(front + SIGHT_M)
    yaws, halves = actors["rpy"][:, 2], actors["size"] / 2
    seen = (course.plan[first : last + 1, None] - places) * np.exp(-1j * yaws)
    ahead = np.maximum(np.abs(seen.real) - halves[:, 0], 0)
    aside = np.maximum(np.abs(seen.imag) - halves[:, 1], 0)
    reach = width / 2 + _MARGIN_M
    rows, met = (ahead * ahead + aside * aside < reach * reach).nonzero()
    if not len(rows):
        return SIGHT_M, 0.0
    row, actor = first + rows[0], met[0]
    gap = row * course.spacing - front + math.hypot(ahead[rows[0], actor], aside[rows[0], actor])
    return gap, actors["speed"][actor] * math.cos(yaws[actor] - course.yaws[row])
