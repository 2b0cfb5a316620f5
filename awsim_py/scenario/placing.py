"""Puts named actors into the world and takes them out: scripted actors, and loose bodies."""

from collections.abc import Callable
from typing import get_args

import numpy as np

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind
from awsim_py.core.arrays import Floats, Records
from awsim_py.core.errors import InputError
from awsim_py.core.ids import ActorIds
from awsim_py.core.schema import validate
from awsim_py.core.snapshot import Snapshot
from awsim_py.core.state import Stateful
from awsim_py.maps.network import LEVEL_GAP_M
from awsim_py.physics.contacts import Contacts
from awsim_py.physics.settings import BodySettings
from awsim_py.scenario.places import Locator
from awsim_py.scenario.requests import Obstacle, Remove, Request, Spawn
from awsim_py.scenario.scripted_actors import ScriptedActors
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
            case Remove():
                self.remove(request.name)

    def spawn(self, request: Spawn, actors: Records | None = None, will_move: bool = False) -> None:
        """It must be clear of the ACTOR rows `actors`, by default those of the scripted ones.

        An obstacle at rest can be pushed.
        """
        self._unnamed += not request.name
        name, named, ego = (
            request.name or f"placed {self._unnamed}",
            self.ids.named,
            self._ego_box(),
        )
        actors = self._scripted.rows if actors is None else actors
        start = self._locator.find(request.at, "at")
        size = np.array(request.size or ACTOR_CLASSES[ActorKind[request.kind.upper()]].size)
        box = obstacles.Obstacle(start.position, start.yaw, *size[:2])
        if box.outline.intersects(ego.outline) and _is_level(box, ego.position):
            raise InputError("at: the ego is there. Choose another place.")
        check_clear(box, actors[actors["id"] != named.get(name, 0)], "at")
        number = named.get(name) or next(self.ids)
        if request.kind in get_args(Obstacle) and not (
            will_move or request.speed or request.route or request.path
        ):
            (position,) = self._locator.laid(start.position[None]).tolist()
            values = {"shape": request.kind, "position": position, "size": size.tolist()}
            body = validate(BodySettings, values | {"yaw_deg": float(np.degrees(start.yaw))})
            self._contacts.put(name, body, number)
            self._scripted.remove(name)
        else:
            self._scripted.add(name, request, start, size, number)
            self._contacts.remove(number)
        named[name] = number

    def remove(self, name: str | None) -> None:
        if name is not None and name not in self.ids.named:
            raise InputError(f"No actor is called '{name}'.")
        for each in [name] if name else list(self.ids.named):
            self._scripted.remove(each)
            self._contacts.remove(self.ids.named.pop(each))


def check_clear(box: obstacles.Obstacle, actors: Records, key: str) -> None:
    reach = box.length + box.width + actors["size"][:, :2].sum(axis=1)
    for row in actors[np.linalg.norm(actors["position"] - box.position, axis=1) < reach]:
        other = obstacles.Obstacle(row["position"], row["rpy"][2], *row["size"][:2])
        if _is_level(box, other.position) and box.outline.intersects(other.outline):
            kind = ActorKind(row["kind"]).name.lower()
            raise InputError(f"{key}: {kind} {row['id']} is there. Choose another place.")


def _is_level(box: obstacles.Obstacle, point: Floats) -> bool:
    return bool(abs(box.position[2] - point[2]) < LEVEL_GAP_M)
