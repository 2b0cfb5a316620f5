"""A scenario's entities, and the requests that put an actor or the ego where one is."""

import math
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np

from awsim_py.bridges.scenario_simulator.wire import Message
from awsim_py.core.actors import ACTOR_CLASSES, ActorKind, VehicleName
from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.core.geometry import Pose, rotation_from_rpy
from awsim_py.core.given_poses import as_place, read_pose, read_vector, roll_and_pitch
from awsim_py.core.schema import validate
from awsim_py.core.snapshot import ControlMode, EgoState, Gear
from awsim_py.scenario.requests import Move, MoveEgo, Obstacle, Spawn
from awsim_py.vehicle.command import Command

_ASSETS = {"car": get_args(VehicleName), "box": get_args(Obstacle)}
"""The kinds that an asset's name may choose in place of the usual one."""
_SUBTYPES = {2: "truck", 3: "bus", 4: "truck", 5: "motorcycle", 6: "bicycle"}
_SIDES_M = 0.02, 30.0
_MOST_RATES = np.array([100.0, 20.0, 100.0])
"""What a `Move` takes, in m/s, rad/s and m/s². A step in speed has a far greater acceleration."""
_STANDING = 0.1
"""m/s."""


@dataclass(frozen=True)
class Motion:
    """Of an entity's own origin, which for a vehicle is usually under its rear axle."""

    pose: Pose
    speed: float = 0.0
    yaw_rate: float = 0.0
    acceleration: float = 0.0

    @classmethod
    def read(cls, status: Message, has_started: bool) -> "Motion":
        """Until the scenario has started, an entity stands whatever its speed is said to be."""
        twist, key = status.motion.twist, f"The twist of '{status.name}'"
        rates = (
            read_vector(twist.linear, key)[0],
            read_vector(twist.angular, key)[2],
            read_vector(status.motion.acceleration.linear, f"The accel of '{status.name}'")[0],
        )
        pose = read_pose(status.pose, f"The pose of '{status.name}'")
        return cls(pose, *(np.clip(rates, -_MOST_RATES, _MOST_RATES) * has_started).tolist())

    def values(self, early_s: float, point: Floats) -> dict[str, Any]:
        """For a request that sets `point` off, so that it is in its place after `early_s`."""
        turn = self.yaw_rate * early_s
        (roll, pitch), yaw = roll_and_pitch(self.pose), self.pose.yaw
        chord = rotation_from_rpy(roll, pitch, yaw - turn / 2)[:, 0] * self.speed * early_s
        position = self.pose.position + self.pose.rotation @ point - chord
        return {
            "to": as_place(Pose(position, rotation_from_rpy(roll, pitch, yaw - turn))),
            "exact": {"roll_rad": roll, "pitch_rad": pitch},
            "speed": self.speed,
            "yaw_rate": self.yaw_rate,
        }

    def move_ego(self, early_s: float) -> MoveEgo:
        return validate(MoveEgo, self.values(early_s, np.zeros(3)))

    def coasting(self, wheel_base: float) -> Command:
        """What keeps the ego to this motion for a tick."""
        bend = self.yaw_rate / self.speed if abs(self.speed) > _STANDING else 0.0
        gear = Gear.REVERSE if self.speed < 0 else Gear.DRIVE
        return Command(math.atan(bend * wheel_base), gear=gear, mode=ControlMode.MANUAL)


@dataclass(frozen=True)
class Entity:
    """Any but the ego."""

    name: str
    kind: str
    size: Floats
    """(3,) m."""
    underside: Floats
    """(3,) m from its origin to the centre of its box's underside, along its own axes."""
    motion: Motion

    @classmethod
    def read(cls, spawn: Message, usual_kind: str) -> "Entity":
        name, asset = spawn.body.name, spawn.asset.lower()
        kind = asset if asset in _ASSETS.get(usual_kind, ()) else usual_kind
        key = f"The bounding box of '{name}'"
        size, centre = (
            read_vector(spawn.body.box.size, key),
            read_vector(spawn.body.box.centre, key),
        )
        if (size < 0).any():
            raise InputError(f"{key}: a side is negative.")
        underside = centre - (0, 0, size[2] / 2)
        size = size if size.any() else np.array(ACTOR_CLASSES[ActorKind[kind.upper()]].size)
        pose = read_pose(spawn.pose, f"The pose of '{name}'")
        return cls(name, kind, size.clip(*_SIDES_M), underside, Motion(pose))

    def updated(self, status: Message, has_started: bool) -> "Entity":
        """Only a status tells a bus from a car."""
        kind = _SUBTYPES.get(status.subtype.value, "car") if self.kind == "car" else self.kind
        return replace(self, kind=kind, motion=Motion.read(status, has_started))

    def spawn(self) -> Spawn:
        values = self.motion.values(0.0, self.underside)
        body = {"name": self.name, "kind": self.kind, "size": self.size.tolist()}
        return validate(Spawn, body | {"at": values["to"], "exact": values["exact"]})

    def move(self, early_s: float) -> Move:
        values = self.motion.values(early_s, self.underside)
        return validate(
            Move, values | {"actor": self.name, "acceleration": self.motion.acceleration}
        )


def write_ego(ego: EgoState, status: Message) -> None:
    """Into an `UpdatedEntity`."""
    position, turn = status.pose.position, status.pose.orientation
    position.x, position.y, position.z, turn.x, turn.y, turn.z, turn.w = ego.pose.numbers
    twist, change = status.motion.twist, status.motion.acceleration
    for vector, values in (
        (twist.linear, ego.velocity),
        (twist.angular, ego.angular_velocity),
        (change.linear, ego.acceleration),
        (change.angular, ego.angular_acceleration),
    ):
        vector.x, vector.y, vector.z = values.tolist()
