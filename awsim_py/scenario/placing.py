"""Puts actors into the world, moves them and takes them out."""

import itertools
import math
from collections.abc import Callable
from typing import get_args

import numpy as np

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind
from awsim_py.core.arrays import Floats, Records
from awsim_py.core.errors import InputError
from awsim_py.core.geometry import Pose, rotation_from_rpy
from awsim_py.core.ids import ActorIds
from awsim_py.core.schema import hint, validate
from awsim_py.core.snapshot import Snapshot
from awsim_py.core.state import Stateful
from awsim_py.maps.network import LEVEL_GAP_M
from awsim_py.physics.contacts import Contacts
from awsim_py.physics.settings import BodySettings
from awsim_py.scenario.place_settings import Place
from awsim_py.scenario.places import Locator
from awsim_py.scenario.requests import Move, Obstacle, Remove, Request, Spawn
from awsim_py.scenario.scripted_actors import ScriptedActors
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.network.start import Start
from awsim_py.traffic.vehicles import obstacles


class Placer(Stateful):
    STATE = ("_unnamed",)

    def __init__(
        self,
        locator: Locator,
        scripted: ScriptedActors,
        contacts: Contacts,
        ids: ActorIds,
        ego_box: Callable[[], obstacles.Obstacle],
    ) -> None:
        self._scripted, self._locator, self._contacts = scripted, locator, contacts
        self.ids, self._ego_box, self._unnamed = ids, ego_box, 0

    def handle(self, request: Request, now: Snapshot) -> None:
        match request:
            case Spawn():
                self.spawn(request, now.actors)
            case Move():
                self.move(request, now.actors)
            case Remove(id=int(number)):
                self._remove_any(number, now.actors)
            case Remove():
                self.remove(request.name)

    def spawn(self, request: Spawn, actors: Records | None = None, will_move: bool = False) -> None:
        """It must be clear of the ACTOR rows `actors`, by default those of the scripted ones.

        An obstacle at rest can be pushed.
        """
        name, named = request.name or self._free_name(), self.ids.named
        actors = self._scripted.rows if actors is None else actors
        size = np.array(request.size or ACTOR_CLASSES[ActorKind[request.kind.upper()]].size)
        if request.exact:
            start = exactly_at(request.at)
        else:
            start, ego = self._locator.find(request.at, "at"), self._ego_box()
            box = obstacles.Obstacle(start.position, start.yaw, *size[:2])
            if box.outline.intersects(ego.outline) and _is_level(box, ego.position):
                raise InputError("at: the ego is there. Choose another place.")
            check_clear(box, actors[actors["id"] != named.get(name, 0)], "at")
        number = named.get(name) or self.ids.last + 1
        if request.kind in get_args(Obstacle) and not (
            will_move or request.speed or request.route or request.path or request.exact
        ):
            (position,) = self._locator.laid(start.position[None]).tolist()
            values = {"shape": request.kind, "position": position, "size": size.tolist()}
            body = validate(BodySettings, values | {"yaw_deg": float(np.degrees(start.yaw))})
            self._contacts.put(name, body, number)
            self._scripted.remove(name)
        else:
            self._scripted.add(name, request, start, size, number)
            self._contacts.remove(number)
        # Only now, so that a refusal uses up neither an id nor a name.
        named[name], self.ids.last = number, max(number, self.ids.last)
        self._unnamed += not request.name

    def move(self, request: Move, actors: Records) -> None:
        """`actors` is everyone's ACTOR rows."""
        row = self._row_of(request.actor, actors)
        number, tilt = int(row["id"][0]), request.exact
        start = exactly_at(request.to) if tilt else self._locator.find(request.to, "to")
        if number in self._contacts.actors["id"]:
            position = start.position if tilt else self._locator.laid(start.position[None])[0]
            rpy = (tilt.roll_rad, tilt.pitch_rad, start.yaw) if tilt else (0.0, 0.0, start.yaw)
            speed = float(row["speed"][0]) if request.speed is None else request.speed
            pose = Pose(position, rotation_from_rpy(*rpy))
            self._contacts.move(number, pose, speed, request.yaw_rate)
        elif name := self.ids.name_of(number):
            self._scripted.move(name, request, start, row)
        else:
            # The mode has just taken it out of the traffic.
            self._scripted.move(name := self._free_name(), request, start, row)
            self.ids.named[name] = number
            self._unnamed += 1

    def remove(self, name: str | None) -> None:
        if name is not None and name not in self.ids.named:
            raise InputError(f"No actor is called '{name}'.")
        for each in [name] if name else list(self.ids.named):
            self._scripted.remove(each)
            self._contacts.remove(self.ids.named.pop(each))

    def _remove_any(self, number: int, actors: Records) -> None:
        if name := self.ids.name_of(number):
            self.remove(name)
        else:
            self._row_of(number, actors)
            self._contacts.remove(number)

    def _row_of(self, actor: int | str, actors: Records) -> Records:
        """(1,) ACTOR."""
        named = self.ids.named
        if isinstance(actor, str) and actor not in named:
            advice = hint(actor, list(named)) if named else ""
            raise InputError(f"No actor is called '{actor}'. {advice}".rstrip())
        row = actors[actors["id"] == (named[actor] if isinstance(actor, str) else actor)]
        if not len(row):
            raise InputError(f"There is no actor {actor!r}, or it has left.")
        return np.asarray(row)

    def _free_name(self) -> str:
        names = (f"placed {number}" for number in itertools.count(self._unnamed + 1))
        return next(name for name in names if name not in self.ids.named)


def exactly_at(place: Place) -> Start:
    """For one with x, y, z and a yaw, whatever is there."""
    assert place.yaw_deg is not None
    position = np.array([place.x, place.y, place.z], float)
    return Start(position, math.radians(place.yaw_deg), NONE, 0.0, False)


def check_clear(box: obstacles.Obstacle, actors: Records, key: str) -> None:
    reach = box.length + box.width + actors["size"][:, :2].sum(axis=1)
    for row in actors[np.linalg.norm(actors["position"] - box.position, axis=1) < reach]:
        other = obstacles.Obstacle(row["position"], row["rpy"][2], *row["size"][:2])
        if _is_level(box, other.position) and box.outline.intersects(other.outline):
            kind = ActorKind(row["kind"]).name.lower()
            raise InputError(f"{key}: {kind} {row['id']} is there. Choose another place.")


def _is_level(box: obstacles.Obstacle, point: Floats) -> bool:
    return bool(abs(box.position[2] - point[2]) < LEVEL_GAP_M)
