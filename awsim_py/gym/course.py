"""Follows the ego along its route. Points in plan are complex numbers: x + iy in the map frame."""

import cmath
import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import shapely

from awsim_py.core.arrays import Floats
from awsim_py.core.geometry import wrap_angle
from awsim_py.core.snapshot import Aspect, Snapshot
from awsim_py.maps import polyline
from awsim_py.maps.network import Turn
from awsim_py.sim.road_map import RoadMap, Route
from awsim_py.traffic.vehicles.obeying import ARROW_FOR
from awsim_py.vehicle.settings import VehicleSettings

Order = Literal["go", "amber", "red", "stop_sign"]

_ARRIVED_M = 1.0
_THROUGH_M = 35.0
"""This far beyond a stop line it is clear which way the route turns."""
_SEARCH_M = 3.0
"""Only so much further than the ego has moved, since a route may cross itself."""


@dataclass(frozen=True)
class Situation:
    """Where a step has left the ego. Distances are in metres, and of `base_link` unless said."""

    snapshot: Snapshot
    route: Route
    seconds: float
    """That the step took."""
    progress: float
    """Along the route."""
    advance: float
    """Along the route in this step."""
    offset: float
    """To the left of the route."""
    heading_error: float
    """rad to the left of the route's heading."""
    speed: float
    speed_limit: float
    to_stop_line: float
    """From its front to the route's next one, or infinity."""
    order: Order
    """What that line's light or sign tells it."""
    ran_red_light: bool
    """In this step."""
    is_on_road: bool
    """The middle of its body is."""
    has_arrived: bool


class Stop(NamedTuple):
    station: float
    """m along the route."""
    light: int | None
    """An index into `Snapshot.aspects`, or None for a stop sign."""
    arrow: int
    """The Aspect that lets the route's turn go."""

    def order(self, now: Snapshot) -> Order:
        if self.light is None:
            return "stop_sign"
        aspect = Aspect(int(now.aspects[self.light]))
        if aspect & (Aspect.GREEN | self.arrow):
            return "go"
        if aspect & Aspect.FLASHING:
            return "stop_sign" if aspect & Aspect.RED else "go"
        return "red" if aspect & Aspect.RED else "amber" if aspect & Aspect.AMBER else "go"


class Course:
    def __init__(self, road_map: RoadMap, route: Route, vehicle: VehicleSettings) -> None:
        self.route, self._outline, self._centre_m = route, road_map.outline, vehicle.centre_offset
        self.front_m = vehicle.length - vehicle.rear_overhang
        self.plan = route.points[:, 0] + 1j * route.points[:, 1]
        self.spacing = max(route.length, 1e-6) / (len(self.plan) - 1)
        self.yaws: Floats = polyline.headings(route.points)
        self._limits = [road_map.lanes[lane].speed_limit for lane in route.point_lanes.tolist()]
        lights = {signal.id: signal.index for signal in road_map.signals}
        self.stops = [
            Stop(station, None if signal is None else lights[signal], self._arrow_at(station))
            for station, signal in sorted(route.stops, key=lambda stop: stop[0])
            if station > self.front_m
        ]
        """Those that are still ahead."""
        self._progress, self._here = 0.0, complex(self.plan[0])

    def row_at(self, station: float) -> int:
        return min(max(round(station / self.spacing), 0), len(self.plan) - 1)

    def follow(self, now: Snapshot, seconds: float) -> Situation:
        """Call it after the reset and after each step."""
        (x, y, _), yaw = now.ego.pose.position.tolist(), now.ego.pose.yaw
        here, before = complex(x, y), self._progress
        reach = abs(here - self._here) + _SEARCH_M
        first, last = self.row_at(before - reach), self.row_at(before + reach)
        row = first + int(np.abs(self.plan[first : last + 1] - here).argmin())
        heading = float(self.yaws[row])
        away = (here - complex(self.plan[row])) * cmath.rect(1, -heading)
        self._progress, self._here = row * self.spacing + away.real, here

        front, ran_red_light = self._progress + self.front_m, False
        while self.stops and self.stops[0].station < front:
            ran_red_light |= self.stops.pop(0).order(now) == "red"
        centre = here + cmath.rect(self._centre_m, yaw)
        return Situation(
            snapshot=now,
            route=self.route,
            seconds=seconds,
            progress=self._progress,
            advance=self._progress - before,
            offset=away.imag,
            heading_error=wrap_angle(yaw - heading),
            speed=float(now.ego.velocity[0]),
            speed_limit=self._limits[row],
            to_stop_line=self.stops[0].station - front if self.stops else math.inf,
            order=self.stops[0].order(now) if self.stops else "go",
            ran_red_light=ran_red_light,
            is_on_road=bool(shapely.intersects_xy(self._outline, centre.real, centre.imag)),
            has_arrived=front > self.route.length - _ARRIVED_M,
        )

    def _arrow_at(self, station: float) -> int:
        turn = self.yaws[self.row_at(station + _THROUGH_M)] - self.yaws[self.row_at(station)]
        return int(ARROW_FOR[Turn.by(turn)])
