"""The actors that requests place. They do as they are told, and heed no rule and nobody."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from awsim_py.core.actors import DRIVES, LEANS, WALKS, ActorKind
from awsim_py.core.arrays import Floats, Record, Records, joined_records
from awsim_py.core.errors import InputError
from awsim_py.core.geometry import wrap_angle
from awsim_py.core.ids import renumber
from awsim_py.core.schema import hint
from awsim_py.core.snapshot import ACTOR, Lamps, Snapshot
from awsim_py.core.state import Stateful
from awsim_py.maps.network import Turn
from awsim_py.maps.surface import RoadSurface
from awsim_py.scenario import tracks
from awsim_py.scenario.places import Locator
from awsim_py.scenario.requests import (
    ChangeLane,
    ChangeSpeed,
    CrossRoad,
    Move,
    Request,
    Spawn,
    Tilt,
)
from awsim_py.scenario.tracks import Track
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.network.start import Start, start_at
from awsim_py.traffic.pedestrians.crowd import WARNING_S
from awsim_py.traffic.vehicles.leaning import leaned
from awsim_py.traffic.vehicles.obstacles import Obstacle

MOST_ACTORS = 200

_FORESIGHT_S = 8.0
"""They never give way, so others need time to clear a whole junction ahead of them."""
_SIGNALLING_M = 20.0
_WHEELS = 0.3
"""The share of its length by which an actor's wheels are before and behind its centre."""
_INDICATORS = {Turn.STRAIGHT: Lamps.NONE, Turn.LEFT: Lamps.LEFT, Turn.RIGHT: Lamps.RIGHT}


@dataclass
class _Actor:
    row: Records
    """(1,) ACTOR."""
    track: Track | None
    """Without one it keeps its heading, or its yaw rate."""
    speed: float
    wanted_speed: float
    rate: float = math.inf
    """m/s² towards the wanted speed."""
    station: float = 0.0
    indicator: Lamps = Lamps.NONE
    indicates_until: float = 0.0
    """A station."""
    keeps_to_ground: bool = True
    told_acceleration: float = 0.0
    """m/s² that whoever moves it has given. It is only reported."""


class ScriptedActors(Stateful):
    STATE = ("_actors", "rows")

    def __init__(self, locator: Locator, surface: RoadSurface, dt: float) -> None:
        self._locator, self._surface, self._dt = locator, surface, dt
        self._actors: dict[str, _Actor] = {}
        self.rows = np.zeros(0, ACTOR)
        """Their ACTOR rows."""

    def add(self, name: str, request: Spawn, start: Start, size: Floats, number: int) -> None:
        """`number` is its id."""
        if name not in self._actors and len(self._actors) >= MOST_ACTORS:
            raise InputError(f"{MOST_ACTORS} actors have been placed already. Remove some.")
        row = np.zeros(1, ACTOR)
        row["id"], row["kind"], row["size"] = number, ActorKind[request.kind.upper()], size
        track = None if request.stays or request.exact else self._track(request, start)
        actor = self._actors[name] = _Actor(row, track, request.speed, request.speed)
        if track:
            self._pose(actor, 0.0)
            row["yaw_rate"] = row["rpy"][0, 0] = 0.0
        else:
            self._put(actor, start, request.exact, 0.0)
        self._gather()

    def move(self, name: str, request: Move, start: Start, row: Records) -> None:
        """`row` is its (1,) ACTOR row until now. It need not have been one of these actors."""
        speed = float(row["speed"][0]) if request.speed is None else request.speed
        actor = self._actors[name] = _Actor(row.copy(), None, speed, speed)
        actor.indicator, actor.indicates_until = Lamps[request.indicator.upper()], math.inf
        actor.row["yaw_rate"] = request.yaw_rate
        self._put(actor, start, request.exact, request.acceleration)
        self._gather()

    def remove(self, name: str) -> None:
        self._actors.pop(name, None)
        self._gather()

    def handle(self, request: Request, now: Snapshot) -> None:
        match request:
            case ChangeSpeed():
                self._change_speed(request)
            case ChangeLane():
                self._change_lane(request)
            case CrossRoad():
                self._cross_road(request)

    def renumber(self, by: int) -> None:
        for actor in self._actors.values():
            renumber(actor.row, by)
        self._gather()

    def step(self) -> None:
        moving = [item for item in self._actors.items() if _is_moving(item[1])]
        for name, actor in moving:
            most = actor.rate * self._dt
            change = min(max(actor.wanted_speed - actor.speed, -most), most)
            metres = (actor.speed + change / 2) * self._dt
            actor.speed, actor.station = actor.speed + change, actor.station + metres
            actor.row["travelled"] += metres
            if not actor.track:
                self._go_on(actor, metres)
            elif actor.station >= actor.track.stations[-1]:
                actor.station, actor.speed, actor.wanted_speed = actor.track.stations[-1], 0.0, 0.0
                if actor.track.is_exit:
                    del self._actors[name]
            usual = actor.told_acceleration
            self._pose(actor, change / self._dt if actor.rate < math.inf else usual)
        if moving:
            self._gather()

    def obstacles(self) -> Iterator[Obstacle]:
        return as_obstacles(self.rows)

    def _put(self, actor: _Actor, start: Start, exact: Tilt | None, acceleration: float) -> None:
        roll, pitch = (exact.roll_rad, exact.pitch_rad) if exact else (0.0, 0.0)
        actor.row["position"], actor.row["rpy"] = start.position, (roll, pitch, start.yaw)
        actor.keeps_to_ground, actor.told_acceleration = not exact, acceleration
        self._pose(actor, acceleration)

    def _go_on(self, actor: _Actor, metres: float) -> None:
        """Without a track."""
        row = actor.row[0]
        _, pitch, yaw = row["rpy"]
        turn, level = row["yaw_rate"] * self._dt, math.cos(pitch)
        way = level * math.cos(yaw + turn / 2), level * math.sin(yaw + turn / 2), -math.sin(pitch)
        row["position"] += metres * np.array(way)
        row["rpy"][2] = wrap_angle(yaw + turn)

    def _change_speed(self, request: ChangeSpeed) -> None:
        actor = self._named(request.actor)
        actor.wanted_speed, actor.rate = request.speed, request.acceleration or math.inf
        actor.told_acceleration = 0.0

    def _change_lane(self, request: ChangeLane) -> None:
        actor, graph = self._named(request.actor), self._locator.graph
        lane, target = actor.track.lane_at(actor.station) if actor.track else NONE, None
        if graph and lane != NONE:
            source = graph.sources[lane]
            target = source.left_neighbour if request.side == "left" else source.right_neighbour
        if not graph or not actor.track or target is None:
            raise InputError(f"'{request.actor}' has no lane to its {request.side} to change to.")
        metres = max(request.duration_s * actor.speed, 2 * actor.row["size"][0, 0])
        (here,) = actor.track.at(np.array([actor.station]))
        new = tracks.along_lanes(graph, target, here)
        actor.track, actor.station = tracks.merging(actor.track, actor.station, new, metres), 0.0
        actor.indicator, actor.indicates_until = Lamps[request.side.upper()], metres

    def _cross_road(self, request: CrossRoad) -> None:
        actor, graph = self._named(request.actor), self._locator.graph
        if not graph:
            raise InputError("The terrain has no road to cross.")
        x, y, z = position = actor.row["position"][0].copy()
        near = start_at(graph, x, y, None, request.actor, z)
        here = Start(position, near.yaw, near.lane, near.station)
        actor.track, actor.station = tracks.across(self._locator, self._surface, here), 0.0
        actor.speed, actor.wanted_speed, actor.rate = max(actor.speed, 0), request.speed, math.inf

    def _named(self, name: str) -> _Actor:
        if name not in self._actors:
            advice = hint(name, list(self._actors)) if self._actors else ""
            raise InputError(f"No moving actor is called '{name}', or it has left. {advice}")
        return self._actors[name]

    def _track(self, request: Spawn, start: Start) -> Track:
        graph = self._locator.graph
        if request.path:
            return tracks.through(self._locator, start.position, request.path)
        if graph and (
            request.route or _follows_lane(request, start, graph.yaw_at(start.lane, start.station))
        ):
            track = tracks.along_lanes(graph, start.lane, start.position, request.route)
            return tracks.beside(track, start.position)
        if request.route:
            raise InputError("route: the terrain has no lanelets. Give a path.")
        return tracks.straight(self._locator, start)

    def _pose(self, actor: _Actor, acceleration: float) -> None:
        row = actor.row[0]
        if actor.track:
            self._pose_on_track(actor, actor.track)
        elif actor.keeps_to_ground:
            self._pose_on_ground(row)
        row["speed"], row["acceleration"] = actor.speed, acceleration
        is_braking = math.copysign(1, actor.speed) * acceleration < -0.5 or abs(actor.speed) < 0.1
        row["lamps"] = DRIVES[row["kind"]] * (self._indicator(actor) | Lamps.BRAKE * is_braking)

    def _pose_on_ground(self, row: Record) -> None:
        yaw, arm = row["rpy"][2], _WHEELS * row["size"][0]
        ahead = arm * np.array([math.cos(yaw), math.sin(yaw), 0.0])
        rear, front = (
            self._locator.laid(np.array([row["position"], row["position"] + way]))[1, 2]
            for way in (-ahead, ahead)
        )
        row["position"][2] = (rear + front) / 2
        row["rpy"][1] = math.atan2(rear - front, 2 * arm) * DRIVES[row["kind"]]

    def _pose_on_track(self, actor: _Actor, track: Track) -> None:
        row = actor.row[0]
        *position, pitch, yaw = track.pose(actor.station, row["size"][0])
        row["yaw_rate"] = wrap_angle(yaw - row["rpy"][2]) / self._dt * (actor.speed > 0)
        roll = 0.0
        if LEANS[row["kind"]] and actor.speed:
            roll = leaned(row["rpy"][0], actor.speed, row["yaw_rate"], self._dt)
        row["position"], row["rpy"] = position, (roll, pitch * DRIVES[row["kind"]], yaw)

    def _indicator(self, actor: _Actor) -> Lamps:
        if actor.station < actor.indicates_until:
            return actor.indicator
        if not actor.track:
            return Lamps.NONE
        for ahead in (0.0, _SIGNALLING_M):
            lane, graph = actor.track.lane_at(actor.station + ahead), self._locator.graph
            if graph and lane != NONE and graph.sources[lane].turn:
                return _INDICATORS[graph.sources[lane].turn]
        return Lamps.NONE

    def _gather(self) -> None:
        self.rows = joined_records((actor.row for actor in self._actors.values()), ACTOR)


def as_obstacles(rows: Records) -> Iterator[Obstacle]:
    """The ACTOR rows of those that heed nobody, as the traffic sees them."""
    for row in rows:
        length, width, _ = row["size"]
        kind = ActorKind(row["kind"])
        box = Obstacle(row["position"], row["rpy"][2], length, width, row["speed"], kind=kind)
        if WALKS[row["kind"]]:
            yield replace(box.swept(WARNING_S), speed=0.0)
        else:
            yield replace(box, foresight_s=_FORESIGHT_S)


def _is_moving(actor: _Actor) -> bool:
    is_turning = not actor.track and actor.row["yaw_rate"][0]
    return bool(actor.speed or actor.wanted_speed or actor.row["acceleration"][0] or is_turning)


def _follows_lane(request: Spawn, start: Start, lane_yaw: float) -> bool:
    is_vehicle = bool(DRIVES[ActorKind[request.kind.upper()]])
    is_along = start.is_in_lane and abs(wrap_angle(start.yaw - lane_yaw)) < 0.3
    return is_vehicle and is_along and not request.goes_straight
