"""Puts named actors into the world and takes them out: scripted actors, and loose bodies."""

import itertools
from collections.abc import Iterator
from typing import get_args

import numpy as np

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind
from awsim_py.core.arrays import Floats, Records
from awsim_py.core.errors import InputError
from awsim_py.core.schema import validate
from awsim_py.maps.network import LEVEL_GAP_M
from awsim_py.physics.contacts import Contacts
from awsim_py.physics.settings import BodySettings
from awsim_py.scenario.places import Locator
from awsim_py.scenario.requests import Obstacle, Spawn
from awsim_py.scenario.scripted_actors import ScriptedActors
from awsim_py.traffic.vehicles import obstacles


class Placer:
    def __init__(
        self, locator: Locator, scripted: ScriptedActors, contacts: Contacts, ids: Iterator[int]
    ) -> None:
        self._scripted, self._locator, self._contacts, self._ids = scripted, locator, contacts, ids
        self.ids: dict[str, int] = {}
        """Of those that requests have placed, by name."""
        self._unnamed = itertools.count(1)

    def spawn(
        self, request: Spawn, ego: obstacles.Obstacle, actors: Records, will_move: bool = False
    ) -> None:
        """`actors` is the ACTOR rows of all who are there. An obstacle at rest can be pushed."""
        name = request.name or f"placed {next(self._unnamed)}"
        start = self._locator.find(request.at, "at")
        size = np.array(request.size or ACTOR_CLASSES[ActorKind[request.kind.upper()]].size)
        box = obstacles.Obstacle(start.position, start.yaw, *size[:2])
        if box.outline.intersects(ego.outline) and _is_level(box, ego.position):
            raise InputError("at: the ego is there. Choose another place.")
        check_clear(box, actors[actors["id"] != self.ids.get(name, 0)], "at")
        number = self.ids.get(name) or next(self._ids)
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
        self.ids[name], self._contacts.names[number] = number, name

    def remove(self, name: str | None) -> None:
        if name is not None and name not in self.ids:
            raise InputError(f"No actor is called '{name}'.")
        for each in [name] if name else list(self.ids):
            self._scripted.remove(each)
            self._contacts.remove(self.ids.pop(each))


def check_clear(box: obstacles.Obstacle, actors: Records, key: str) -> None:
    reach = box.length + box.width + actors["size"][:, :2].sum(axis=1)
    for row in actors[np.linalg.norm(actors["position"] - box.position, axis=1) < reach]:
        other = obstacles.Obstacle(row["position"], row["rpy"][2], *row["size"][:2])
        if _is_level(box, other.position) and box.outline.intersects(other.outline):
            kind = ActorKind(row["kind"]).name.lower()
            raise InputError(f"{key}: {kind} {row['id']} is there. Choose another place.")


def _is_level(box: obstacles.Obstacle, point: Floats) -> bool:
    return bool(abs(box.position[2] - point[2]) < LEVEL_GAP_M)
