"""Loose bodies: from their settings to their shapes and first states, and on to ACTOR rows."""

import math
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import ConvexHull

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind
from awsim_py.core.arrays import Floats, Records
from awsim_py.core.errors import InputError
from awsim_py.core.geometry import HEIGHT, PITCH, ROLL, YAW, rotation_from_rpy
from awsim_py.core.snapshot import ACTOR
from awsim_py.jit.decorators import lean_kernel
from awsim_py.jit.vectors import dot
from awsim_py.physics.probes import ANY_LABEL, Solids, ground_under
from awsim_py.physics.rigid import RIGID, Solid
from awsim_py.physics.settings import BodySettings

if TYPE_CHECKING:  # So that a change to it compiles no kernel again.
    from awsim_py.scene.world import World

_KG_PER_M3 = 60.0
_MOST_CORNERS = 64


def new_body(
    name: str, settings: BodySettings, world: "World", number: int
) -> tuple[Solid, Records, Records]:
    """Its shape, its RIGID row, and its ACTOR row with the id `number`."""
    actor, kind = np.zeros(1, ACTOR), ActorKind[settings.shape.upper()]
    actor["id"], actor["kind"] = number, kind
    if settings.mesh:
        actor["model"], own_size = world.props[settings.mesh]
    actor["size"] = size = np.array(
        settings.size or (own_size if settings.mesh else ACTOR_CLASSES[kind].size)
    )
    models = world.models
    corners = models.mesh_of(models.numbers(actor)[0]).triangles.reshape(-1, 3)
    hull = np.zeros((1, 3)) if settings.shape == "sphere" else _hull((corners - (0, 0, 0.5)) * size)
    mass = settings.mass_kg or _KG_PER_M3 * float(size.prod())
    solid = Solid(name, kind, size, hull, mass, settings.friction, settings.restitution)

    state = np.zeros(1, RIGID)
    underside, rotation = _stance(name, settings, world, size)
    state["position"], state["rotation"] = underside + rotation[:, 2] * size[2] / 2, rotation
    state["velocity"] = settings.velocity
    return solid, state, actor


def _hull(points: Floats) -> Floats:
    corners = points[ConvexHull(points).vertices]
    if len(corners) <= _MOST_CORNERS:
        return np.ascontiguousarray(corners)
    directions = np.random.default_rng(0).standard_normal((_MOST_CORNERS - 6, 3))
    return np.asarray(
        corners[
            np.unique((corners @ np.vstack([directions, np.eye(3), -np.eye(3)]).T).argmax(axis=0))
        ]
    )


def _stance(
    name: str, settings: BodySettings, world: "World", size: Floats
) -> tuple[Floats, Floats]:
    """The middle of its underside, and its rotation. On the ground, it lies along the slope."""
    origin = world.network.origin
    solids = Solids.of(world.scenery)
    yaw = math.radians(settings.yaw_deg)
    plan = np.array(settings.position[:2])
    x, y = plan - origin[:2]
    top = world.standing_height(plan) + 1 - origin[2]
    if ground_under(solids, x, y, np.inf, -np.inf, ANY_LABEL)[1] < 0:
        raise InputError(
            f"physics.bodies.{name}.position: there is no ground there. Give map x and y."
        )
    if len(settings.position) == 3:
        return settings.position - origin, rotation_from_rpy(0, 0, yaw)
    offsets = (
        np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)])
        * size[:2]
        / 2
        @ rotation_from_rpy(0, 0, yaw)[:2, :2].T
    )
    middle, front, back, left, right = (
        ground_under(solids, x + dx, y + dy, top, -np.inf, ANY_LABEL)[0] for dx, dy in offsets
    )
    if not np.isfinite([middle, front, back, left, right]).all():
        return np.array(
            [x, y, ground_under(solids, x, y, np.inf, -np.inf, ANY_LABEL)[0]]
        ), rotation_from_rpy(0, 0, yaw)
    pitch = math.atan2(back - front, size[0])
    rotation = rotation_from_rpy(math.atan2((left - right) * math.cos(pitch), size[1]), pitch, yaw)
    return np.array([x, y, max(middle, (front + back) / 2, (left + right) / 2)]), rotation


@lean_kernel
def update_actors(states: Records, origin: Floats, actors: Records) -> None:
    """Bring ACTOR rows up to date from their RIGID ones."""
    for state, actor in zip(states, actors):  # noqa: B905 - numba has no `strict`
        turn = state["rotation"]
        for axis in range(3):
            actor["position"][axis] = (
                origin[axis] + state["position"][axis] - turn[axis, 2] * actor["size"][HEIGHT] / 2
            )
        yaw = math.atan2(turn[1, 0], turn[0, 0])
        cos, sin = math.cos(yaw), math.sin(yaw)
        # Roll is taken from what is left after the yaw, which holds at any pitch.
        actor["rpy"][ROLL] = math.atan2(
            sin * turn[0, 2] - cos * turn[1, 2], cos * turn[1, 1] - sin * turn[0, 1]
        )
        actor["rpy"][PITCH] = math.atan2(-turn[2, 0], cos * turn[0, 0] + sin * turn[1, 0])
        actor["rpy"][YAW] = yaw
        actor["speed"], actor["yaw_rate"] = dot(turn[:, 0], state["velocity"]), state["spin"][2]
        for axis in range(2):
            actor["drift"][axis] = dot(turn[:, 1 + axis], state["velocity"])
