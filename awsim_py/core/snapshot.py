"""The state of one tick: all that a sensor needs, small enough to publish."""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import NamedTuple

import numpy as np

from awsim_py.core.actors import DRIVES, WALKS, ActorKind, are_parked
from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.core.geometry import Pose


class Gear(IntEnum):
    """Values as in autoware_vehicle_msgs."""

    NEUTRAL = 1
    DRIVE = 2
    REVERSE = 20
    PARK = 22

    @property
    def direction(self) -> int:
        """1 forwards, -1 backwards, and 0 where the pedal drives nothing."""
        return (self == Gear.DRIVE) - (self == Gear.REVERSE)


class ControlMode(IntEnum):
    """Values as in autoware_vehicle_msgs."""

    AUTONOMOUS = 1
    MANUAL = 4


class Lamps(IntFlag):
    """The lit lamps of a vehicle."""

    NONE = 0
    LEFT = 1
    RIGHT = 2
    BRAKE = 4
    HAZARD = 8


class Aspect(IntFlag):
    """What a traffic light shows. Arrows are green; FLASHING applies to all that is lit."""

    DARK = 0
    RED = 1
    AMBER = 2
    GREEN = 4
    LEFT_ARROW = 8
    UP_ARROW = 16
    RIGHT_ARROW = 32
    FLASHING = 64


ARROWS = Aspect.LEFT_ARROW | Aspect.UP_ARROW | Aspect.RIGHT_ARROW


def bulb_aspect(colour: str, arrow: str) -> Aspect:
    """The aspect that lights a bulb with a map's `color` and `arrow` tags."""
    if colour != "green":
        return Aspect.RED if colour == "red" else Aspect.AMBER
    if arrow.endswith(("left", "right")):
        return Aspect.LEFT_ARROW if arrow.endswith("left") else Aspect.RIGHT_ARROW
    return Aspect.UP_ARROW if arrow else Aspect.GREEN


ACTOR = np.dtype(
    [
        ("id", "<i8"),  # never reused within a run
        ("position", "<f8", 3),  # m, map frame: the centre of the box's underside
        ("rpy", "<f8", 3),  # rad, map frame
        ("size", "<f8", 3),  # m: length, width, height
        ("speed", "<f8"),  # m/s along the actor's x axis
        ("acceleration", "<f8"),  # m/s² along the actor's x axis
        ("yaw_rate", "<f8"),  # rad/s
        ("travelled", "<f8"),  # m, which turns wheels and swings legs
        ("drift", "<f4", 2),  # m/s along its y and z axes
        ("kind", "<i2"),  # ActorKind
        ("model", "<i2"),  # which of the user's meshes, for the kind MESH
        ("lamps", "<i4"),  # Lamps
    ]
)

# tick, time, actor count, light count, world seed; the ego's numbers; the weather
_HEADER = struct.Struct("<5q 5q2d 4d")


class HeadCount(NamedTuple):
    """As the traffic's settings count them, without the ego."""

    vehicles: int
    pedestrians: int
    cyclists: int
    parked: int


class Weather(NamedTuple):
    fog_visibility_m: float = math.inf
    rain_mm_h: float = 0.0
    snow_mm_h: float = 0.0
    hour: float = 12.0
    """Local solar time."""


@dataclass(frozen=True)
class EgoState:
    """The motion of `base_link`. Vectors are (3,) and in its own axes."""

    pose: Pose
    """In the map frame."""
    velocity: Floats
    """m/s."""
    acceleration: Floats
    """m/s² against the map, without gravity."""
    angular_velocity: Floats
    """rad/s."""
    angular_acceleration: Floats
    """rad/s²."""
    steering_angle: float
    """rad at the virtual front tyre, positive to the left."""
    gear: Gear
    mode: ControlMode
    lamps: Lamps
    placements: int = 0
    """Goes up each time that it is put somewhere instead of driving there."""
    pedal: float = 0.0
    """m/s² that the drive gives along the gear; negative from the brakes."""
    collided: bool = False
    """It began to touch something on this tick."""


@dataclass(frozen=True)
class Snapshot:
    tick: int
    """Since the start or the last reset, whereas `time_ns` never goes back."""
    time_ns: int
    ego: EgoState
    actors: Records
    """(n,) ACTOR: everyone but the ego."""
    aspects: Ints
    """(lights,) uint8 Aspect, in the order of `RoadNetwork.traffic_lights`."""
    weather: Weather = Weather()  # noqa: RUF009 - a tuple cannot change
    world_seed: int = 0
    """It changes when a terrain is regenerated."""
    silent: frozenset[str] = frozenset()
    """The sensors that have been switched off, or have failed."""
    seed: int | None = None
    """Of the traffic and the noise, which a reset can change. None stands for the settings'."""

    def __post_init__(self) -> None:
        # Sensors on several threads share one snapshot.
        self.actors.flags.writeable = False
        self.aspects.flags.writeable = False

    def head_count(self) -> HeadCount:
        kinds = self.actors["kind"]
        cyclists, parked = (
            int((kinds == ActorKind.BICYCLE).sum()),
            int(are_parked(self.actors).sum()),
        )
        vehicles = int(DRIVES[kinds].sum()) - cyclists - parked
        return HeadCount(vehicles, int(WALKS[kinds].sum()), cyclists, parked)

    def to_bytes(self) -> bytes:
        ego = self.ego
        counts = (self.tick, self.time_ns, len(self.actors), len(self.aspects), self.world_seed)
        numbers = (
            ego.gear,
            ego.mode,
            ego.lamps,
            ego.placements,
            ego.collided,
            ego.steering_angle,
            ego.pedal,
        )
        header = _HEADER.pack(*counts, *numbers, *self.weather)
        motion = (ego.velocity, ego.acceleration, ego.angular_velocity, ego.angular_acceleration)
        vectors = np.vstack([ego.pose.position, ego.pose.rotation, *motion])
        arrays = vectors.tobytes() + self.actors.tobytes() + self.aspects.tobytes()
        return header + arrays + " ".join([str(self.seed), *sorted(self.silent)]).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Snapshot":
        tick, time_ns, actor_count, light_count, world_seed, *numbers = _HEADER.unpack_from(data)
        gear, mode, lamps, placements, collided, steering, pedal, *weather = numbers
        vectors = np.frombuffer(data, np.float64, 24, _HEADER.size).reshape(8, 3).copy()
        actors_at = _HEADER.size + vectors.nbytes
        actors = np.frombuffer(data, ACTOR, actor_count, actors_at)
        aspects = np.frombuffer(data, np.uint8, light_count, actors_at + actors.nbytes)
        ego = EgoState(
            pose=Pose(vectors[0], vectors[1:4]),
            velocity=vectors[4],
            acceleration=vectors[5],
            angular_velocity=vectors[6],
            angular_acceleration=vectors[7],
            steering_angle=steering,
            gear=Gear(gear),
            mode=ControlMode(mode),
            lamps=Lamps(lamps),
            placements=placements,
            pedal=pedal,
            collided=bool(collided),
        )
        seed, *silent = data[actors_at + actors.nbytes + light_count :].decode().split()
        return cls(
            tick,
            time_ns,
            ego,
            actors,
            aspects,
            Weather(*weather),
            world_seed,
            frozenset(silent),
            None if seed == "None" else int(seed),
        )


Past = Sequence[Snapshot]
"""Snapshots of consecutive ticks, the present one last."""
