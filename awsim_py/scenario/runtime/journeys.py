"""Actions that say where an entity is to go: routes, goals and trajectories."""

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.scenario.runtime.cruising import cruising_speed
from awsim_py.scenario.runtime.entities import Entity, Placement
from awsim_py.scenario.runtime.following import FollowingPath, FollowingTimes
from awsim_py.scenario.runtime.lanes import LaneKey
from awsim_py.scenario.runtime.moving import check_present, own_spot, put
from awsim_py.scenario.runtime.paths import path_through, row_of
from awsim_py.scenario.runtime.positions import Position, Route, spans_through
from awsim_py.scenario.runtime.private import PrivateAction
from awsim_py.scenario.runtime.trajectories import Polyline, Trajectory

if TYPE_CHECKING:
    from awsim_py.scenario.runtime.player import Player

_WALKING_PACE = 1.0
"""m/s, for one that must get along a trajectory and has no speed to do it at."""
_FASTEST = 50.0
_LAPS = 200
"""Of a closed one of TIER IV's, whose first lap differs from the others."""


@dataclass(frozen=True)
class AssignRoute(PrivateAction):
    route: Route

    def start(self, player: "Player", entity: Entity, action: int) -> None:
        places = self._place(player, entity)
        keys = [span.key for span in self.route.spans(player)]
        entity.lap = tuple(keys) if self.route.is_closed else ()
        roads, here = [key.road for key in keys], own_spot(player, entity).key.road
        if here in roads:
            entity.route = keys[roads.index(here) :]
            return
        entity.route = keys
        with suppress(InputError):  # Other actions may yet bring it there.
            entity.route = _way_to(player, entity, places[0]) + keys

    def advise(self, player: "Player", entity: Entity, action: int) -> None:
        places = self._place(player, entity)
        roads = [span.key.road for span in self.route.spans(player)]
        here = own_spot(player, entity).key.road
        behind = set(roads[: roads.index(here) + 1] if here in roads else ())
        ahead = [one for one in places[:-1] if player.located(one).key.road not in behind]
        entity.goals, entity.arrived_s = [*ahead, places[-1]], None

    def _place(self, player: "Player", entity: Entity) -> list[Placement]:
        """One that is nowhere yet starts at the first."""
        places = [player.place(waypoint) for waypoint in self.route.waypoints]
        if not entity.is_present:
            put(player, entity, places[0])
        return places


@dataclass(frozen=True)
class AcquirePosition(PrivateAction):
    position: Position

    def start(self, player: "Player", entity: Entity, action: int) -> None:
        entity.route = _way_to(player, check_present(entity), player.place(self.position))
        entity.lap = ()

    def advise(self, player: "Player", entity: Entity, action: int) -> None:
        entity.goals, entity.arrived_s = [player.place(self.position)], None


class Timing(NamedTuple):
    is_absolute: bool
    scale: float
    offset: float


@dataclass(frozen=True)
class FollowTrajectory(PrivateAction):
    """The entity is put at the trajectory's start."""

    trajectory: Trajectory
    timing: Timing | None
    first_s: float

    def start(self, player: "Player", entity: Entity, action: int) -> None:
        path, closed = self.trajectory.path(player, entity), self.trajectory.is_closed
        if not 0 <= self.first_s <= path.length + 0.01:
            raise InputError(f"initialDistanceOffset is beyond its {path.length:.1f} m.")
        at, before = path.piece_at(path.stations, self.first_s), (entity.x, entity.y)
        if self.timing and path.times:
            piece, share = at if self.first_s else (0, 0.0)
            skipped = share * (path.times[piece + 1] - path.times[piece])
            skipped += path.times[piece] - path.times[0]
            origin_s = self.timing.offset + (0 if self.timing.is_absolute else player.time_s)
            origin_s -= skipped * self.timing.scale
            is_loop = closed and math.dist(path.poses[-2][:2], path.poses[-1][:2]) < 1e-6
            timed = FollowingTimes(action, path, 0.0, False, is_loop, origin_s, self.timing.scale)
            player.pace(entity, None)
            player.steer(entity, timed)
            time = (player.time_s - origin_s) / self.timing.scale
            if time >= path.times[0] or not entity.is_present:
                timed.stand_at(player, entity, max(time, path.times[0]))
                entity.speed *= time >= path.times[0]
        else:
            faces_back = math.cos(path.pose_in(*at, False)[3] - path.course_in(*at)) < -1e-6
            reverses = entity.speed < 0 or (faces_back and not entity.speed)
            player.steer(
                entity, motion := FollowingPath(action, path, self.first_s, reverses, closed)
            )
            motion.stand(player, entity, *at)
        entity.placements += math.dist(before, (entity.x, entity.y)) > 0.01
        entity.is_present = True

    def advise(self, player: "Player", entity: Entity, action: int) -> None:
        """The driver is to go to its end, by the lanes."""
        path = self.trajectory.path(player, entity)
        if player.is_setting_up:
            self.start(player, entity, action)
            player.steer(entity, None)
            entity.wanted_speed = entity.speed or entity.wanted_speed
        x, y, z = path.poses[-1][:3]
        end = Placement(x, y, z, path.course(path.length), has_heading=True)
        entity.goals, entity.arrived_s = [end], None


@dataclass(frozen=True)
class DriveThrough(PrivateAction):
    """TIER IV's way with a trajectory: from where the entity is, and in place of any driver.

    A relative time counts from the last vertex that had one.
    """

    polyline: Polyline
    timing: Timing | None

    def start(self, player: "Player", entity: Entity, action: int) -> None:
        here = Placement(check_present(entity).x, entity.y, entity.z, entity.heading)
        places = [player.place(vertex.position) for vertex in self.polyline.vertices]
        times = [vertex.time if self.timing else None for vertex in self.polyline.vertices]
        laps = _LAPS if self.polyline.is_closed else 1
        places, times = [here, *places * laps], [0.0, *times * laps]
        table = np.array([row_of(place._replace(has_heading=False), None) for place in places])
        stations = np.array(path_through(table, False).stations)
        if stations[-1] < 1e-3:
            player.steer(entity, None)
            return
        table[:, -1] = self._times(player, entity, stations, times)
        path = path_through(table, False)
        player.pace(entity, None)
        player.steer(entity, FollowingTimes(action, path, 0.0, False, False, player.time_s, 1.0))

    def _times(
        self, player: "Player", entity: Entity, stations: Floats, given: list[float | None]
    ) -> Floats:
        """None is sooner than the vehicle can make. After the last it goes at its usual speed."""
        times, last, timing = np.full(len(given), math.nan), 0, self.timing or Timing(False, 1, 0)
        times[0] = 0.0
        for at, time in enumerate(given):
            if at and time is not None:
                due = time * timing.scale + timing.offset
                due += -player.time_s if timing.is_absolute else times[last]
                least = (stations[at] - stations[last]) / min(entity.body.limits.speed, _FASTEST)
                times[at], last = max(due, times[last] + least), at
        if last < len(given) - 1:
            speed = max(cruising_speed(player, entity), abs(entity.speed), _WALKING_PACE)
            times[-1] = times[last] + (stations[-1] - stations[last]) / speed
        return times


def _way_to(player: "Player", entity: Entity, goal: Placement) -> list[LaneKey]:
    pose = entity.x, entity.y, entity.z, entity.heading, 0.0, 0.0
    here = Placement(*pose, own_spot(player, entity), has_heading=True)
    return [span.key for span in spans_through(player, [here, goal])]
