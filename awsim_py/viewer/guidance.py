"""The ego's goal, and the route that is left to it."""

import math
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.core.geometry import Pose
from awsim_py.maps import polyline
from awsim_py.sim.modes.base import Goal
from awsim_py.sim.road_map import RoadMap
from awsim_py.sim.simulation import Simulation
from awsim_py.traffic.network.start import Start

_SPACING_M = 2.0
_ASTRAY_M = 5.0
_AHEAD = 25
"""Points of the route among which the ego is looked for, so that a loop is not cut short."""


class Guidance(NamedTuple):
    goal: Floats
    """(3,) in the map."""
    is_reached: bool
    route: Floats
    """(n, 3) evenly spaced. It is empty where there are no lanes, or where none leads there."""


def goal_of(simulation: Simulation) -> Goal | None:
    """The autopilot's, or else the scenario's."""
    wanted = simulation.evaluator and simulation.evaluator.goal
    return simulation.subsystems.mode.goal or (Goal(wanted, False) if wanted else None)


class Guide:
    """It keeps a route while the ego follows it, as the nearest lane in a junction may be any."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._map = RoadMap(simulation.world.network, simulation.subsystems.mode.survey)
        self._goal, self._planned_at = np.full(3, np.inf), np.full(3, np.inf)
        self._route = np.zeros((0, 3))

    def guidance(self) -> Guidance | None:
        if not (goal := goal_of(self._simulation)):
            return None
        pose, place = self._simulation.snapshot.ego.pose, goal.place
        away = np.linalg.norm(self._route[:_AHEAD] - pose.position, axis=1)
        is_new = not np.array_equal(place.position, self._goal)
        if goal.is_reached:
            self._route = self._route[:0]
        elif away.min(initial=np.inf) < _ASTRAY_M and not is_new:
            self._route = self._route[away.argmin() :]
        elif is_new or len(away) or math.dist(pose.position, self._planned_at) > _ASTRAY_M:
            self._goal, self._planned_at = place.position, pose.position
            self._route = self._planned(pose, place)
        return Guidance(place.position, goal.is_reached, self._route)

    def _planned(self, pose: Pose, goal: Start) -> Floats:
        with suppress(InputError):
            start, end = (
                self._map.nearest_lane(x, y, yaw, z)
                for (x, y, z), yaw in ((pose.position, pose.yaw), (goal.position, goal.yaw))
            )
            return polyline.resampled(self._map.route(start, end).points, _SPACING_M)
        return np.zeros((0, 3))
