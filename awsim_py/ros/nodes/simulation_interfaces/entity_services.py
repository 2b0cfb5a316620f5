"""The services that list, spawn, move and delete entities. Each fills in its response."""

import itertools
import re
import threading
from typing import get_args

import numpy as np
from simulation_interfaces import msg, srv
from simulation_interfaces.msg import Result

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind, VehicleName
from awsim_py.core.errors import InputError
from awsim_py.core.geometry import Pose
from awsim_py.core.given_poses import as_place, read_pose, read_vector, roll_and_pitch
from awsim_py.core.schema import hint, validate
from awsim_py.ros.messages.common import MAP
from awsim_py.ros.nodes.simulation_interfaces.calls import CallError, carry_out
from awsim_py.ros.nodes.simulation_interfaces.entities import (
    UNNAMED,
    Entity,
    bounds_of,
    box_of,
    chosen,
    entities_of,
)
from awsim_py.ros.streams import Message
from awsim_py.scenario.requests import Move, MoveEgo, Obstacle, Remove, Spawn
from awsim_py.sim.simulation import Simulation

SCHEME = "awsim://"
_KINDS = [*get_args(VehicleName), "pedestrian", *get_args(Obstacle)]
_NAME = re.compile(r"[\w./-]{1,150}")
_NAMESPACE = re.compile(r"/?([A-Za-z_]\w*(/[A-Za-z_]\w*)*)?", re.ASCII)
_SPAWNING = srv.SpawnEntity.Response
_INVALID_POSE = 101
"""Of `SetEntityState`."""


class EntityServices:
    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._naming = simulation, threading.Lock()
        self._spawned: dict[str, Spawn] = {}

    def spawned(self) -> list[Spawn]:
        """What made each of those that were spawned here, and are still there."""
        named = self._simulation.subsystems.ids.named
        return [request for name, request in self._spawned.copy().items() if name in named]

    def get_entities(self, call: Message, response: Message) -> None:
        response.entities = list(chosen(entities_of(self._simulation), call.filters))

    def get_entities_states(self, call: Message, response: Message) -> None:
        entities = chosen(entities_of(self._simulation), call.filters)
        response.entities = list(entities)
        response.states = [entity.state() for entity in entities.values()]

    def get_entity_state(self, call: Message, response: Message) -> None:
        response.state = self._find(call.entity).state()

    def get_entity_info(self, call: Message, response: Message) -> None:
        response.info = self._find(call.entity).info()

    def get_entity_bounds(self, call: Message, response: Message) -> None:
        response.bounds = bounds_of(self._find(call.entity).box)

    def get_spawnables(self, _call: Message, response: Message) -> None:
        for kind in _KINDS:
            box = box_of(np.array(ACTOR_CLASSES[ActorKind[kind.upper()]].size))
            spawnable = msg.Spawnable(description=kind, spawn_bounds=bounds_of(box))
            _resource(spawnable).uri = SCHEME + kind
            response.spawnables.append(spawnable)

    def spawn_entity(self, call: Message, response: Message) -> None:
        kind, given = _kind_of(_resource(call)), call.initial_pose
        if not _NAMESPACE.fullmatch(call.entity_namespace):
            raise CallError(_SPAWNING.NAMESPACE_INVALID, "entity_namespace: it is no ROS name.")
        try:
            pose = self._frame(given.header.frame_id) @ read_pose(given.pose, "initial_pose")
            request = validate(Spawn, {"kind": kind, "at": as_place(pose), "stays": True})
        except InputError as error:
            raise CallError(_SPAWNING.INVALID_POSE, str(error)) from None
        with self._naming:
            name = self._free_name(call.name, kind, call.allow_renaming)
            request = request.model_copy(update={"name": name})
            carry_out(self._simulation, request, _SPAWNING.INVALID_POSE)
            self._spawned[name], response.entity_name = request, name

    def set_entity_state(self, call: Message, _response: Message) -> None:
        """Version 1 of the standard always sets both the pose and the twist."""
        entity, state = self._find(call.entity), call.state
        sets_pose, sets_twist = (getattr(call, flag, True) for flag in ("set_pose", "set_twist"))
        try:
            frame = self._frame(state.header.frame_id)
            pose = frame @ read_pose(state.pose, "pose") if sets_pose else entity.pose
        except InputError as error:
            raise CallError(_INVALID_POSE, str(error)) from None
        if sets_twist:
            linear, angular = (
                frame.rotation @ read_vector(part, "twist")
                for part in (state.twist.linear, state.twist.angular)
            )
            speed, yaw_rate = linear @ pose.rotation[:, 0], angular[2]
        else:
            speed, yaw_rate = entity.motion[0] @ entity.pose.rotation[:, 0], entity.motion[1, 2]
        values = {"to": as_place(pose), "speed": float(speed), "yaw_rate": float(yaw_rate)}
        if entity.id:
            carry_out(
                self._simulation, validate(Move, values | {"actor": entity.id}), _INVALID_POSE
            )
            return
        if not sets_pose:
            values["exact"] = dict(
                zip(("roll_rad", "pitch_rad"), roll_and_pitch(pose), strict=True)
            )
        carry_out(self._simulation, validate(MoveEgo, values), _INVALID_POSE)

    def delete_entity(self, call: Message, _response: Message) -> None:
        if not (number := self._find(call.entity).id):
            raise InputError("The ego cannot be deleted.")
        carry_out(self._simulation, Remove(id=number))

    def _find(self, name: str) -> Entity:
        if name not in (entities := entities_of(self._simulation)):
            raise CallError(Result.RESULT_NOT_FOUND, f"No entity is called '{name}'.")
        return entities[name]

    def _frame(self, name: str) -> Pose:
        if name in ("", "world", MAP):
            return Pose.identity()
        if name == "base_link":
            return self._simulation.snapshot.ego.pose
        if name not in (entities := entities_of(self._simulation)):
            raise InputError(f"There is no frame '{name}'. Give map, base_link or an entity.")
        return entities[name].pose

    def _free_name(self, wanted: str, kind: str, may_rename: bool) -> str:
        taken, name = entities_of(self._simulation), wanted or kind * may_rename
        if name in taken and not may_rename:
            raise CallError(_SPAWNING.NAME_NOT_UNIQUE, f"name: '{name}' is taken.")
        if not _NAME.fullmatch(name) or name.startswith(UNNAMED):
            raise CallError(
                _SPAWNING.NAME_INVALID,
                f"name: give up to 150 letters, digits and _ . / - that do not start {UNNAMED}",
            )
        names = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(1)))
        return next(one for one in names if one not in taken)


def _resource(message: Message) -> Message:
    """What has its `uri`: itself in version 1 of the standard, and a part of it in version 2."""
    return getattr(message, "entity_resource", message)


def _kind_of(resource: Message) -> str:
    if not (resource.uri or resource.resource_string):
        raise CallError(_SPAWNING.NO_RESOURCE, f"uri: it is empty. Give one such as {SCHEME}car.")
    kind = resource.uri.lower().removeprefix(SCHEME)
    if kind not in _KINDS:
        raise CallError(
            _SPAWNING.MISSING_ASSETS if SCHEME in resource.uri else _SPAWNING.UNSUPPORTED_FORMAT,
            f"uri: only {SCHEME}KIND can be spawned. {hint(kind, _KINDS)}",
        )
    return str(kind)
