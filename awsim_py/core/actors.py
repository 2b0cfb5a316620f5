"""The classes of actor: one table of their sizes, models, behaviour and labels.

To add a class, give it the next number in `ActorKind` and a row in `ACTOR_CLASSES`.
"""

from enum import Enum, IntEnum, auto
from typing import Literal, NamedTuple

import numpy as np

from awsim_py.core.arrays import Bools, Records
from awsim_py.core.labels import Label


class ActorKind(IntEnum):
    """The numbers are in snapshots, so they never change. Their order means nothing."""

    CAR = 0
    HATCHBACK = 1
    TAXI = 2
    VAN = 3
    TRUCK = 4
    BUS = 5
    CART = 6
    PEDESTRIAN = 7
    BOX = 8
    BARREL = 9
    CONE = 10
    SPHERE = 11
    MESH = 12
    SUV = 13
    ESTATE = 14
    COUPE = 15
    KEI = 16
    PICKUP = 17
    MOTORCYCLE = 18
    BICYCLE = 19


class Behaviour(Enum):
    DRIVES = auto()
    """It follows lanes, pitches with the road and has lamps."""
    WALKS = auto()
    LOOSE = auto()
    """It lies where it is until something pushes it."""


class Tier(IntEnum):
    """Vehicles of one tier fit the same lanes and conflict at the same places."""

    CART = 0
    CAR = 1
    LARGE = 2
    EGO = 3


class ActorClass(NamedTuple):
    size: tuple[float, float, float]
    """m: the usual length, width and height."""
    model: str
    """Its shape's name in `scene/models/`."""
    behaviour: Behaviour
    label: Label
    """In semantic images and labelled clouds."""
    autoware: str
    """The name of a label of autoware_perception_msgs/ObjectClassification."""
    nuscenes: str
    kitti: str
    tier: Tier | None = None
    """Of one that drives."""
    acceleration: float = 0.0
    """m/s² from rest, in traffic."""


_CAR = ActorClass(
    (4.5, 1.82, 1.48), "saloon", Behaviour.DRIVES, Label.CAR, "CAR", "vehicle.car", "Car",
    Tier.CAR, 1.8,
)  # fmt: skip
_BOX = ActorClass(
    (0.6, 0.6, 0.6), "box", Behaviour.LOOSE, Label.OBSTACLE, "UNKNOWN",
    "movable_object.pushable_pullable", "Misc",
)  # fmt: skip

ACTOR_CLASSES = {
    ActorKind.CAR: _CAR,
    ActorKind.HATCHBACK: _CAR._replace(
        size=(4.02, 1.78, 1.54), model="hatchback", acceleration=1.7
    ),
    ActorKind.TAXI: _CAR._replace(size=(4.64, 1.8, 1.56), model="taxi", acceleration=1.9),
    ActorKind.VAN: _CAR._replace(
        size=(4.7, 1.94, 1.82), model="van", kitti="Van", acceleration=1.5
    ),
    ActorKind.TRUCK: ActorClass(
        (9.2, 2.5, 3.6), "truck", Behaviour.DRIVES, Label.TRUCK, "TRUCK", "vehicle.truck", "Truck",
        Tier.LARGE, 1.0,
    ),
    ActorKind.BUS: ActorClass(
        (10.5, 2.5, 3.2), "bus", Behaviour.DRIVES, Label.BUS, "BUS", "vehicle.bus.rigid", "Misc",
        Tier.LARGE, 1.1,
    ),
    ActorKind.CART: ActorClass(
        (1.5, 0.7, 1.3), "cart", Behaviour.DRIVES, Label.CART, "CAR", "vehicle.car", "Misc",
        Tier.CART, 1.2,
    ),
    # Its length is that of a step, from heel to toe.
    ActorKind.PEDESTRIAN: ActorClass(
        (0.75, 0.6, 1.7), "person", Behaviour.WALKS, Label.PEDESTRIAN, "PEDESTRIAN",
        "human.pedestrian.adult", "Pedestrian",
    ),
    ActorKind.BOX: _BOX,
    ActorKind.BARREL: _BOX._replace(size=(0.6, 0.6, 0.9), model="barrel"),
    ActorKind.CONE: _BOX._replace(size=(0.4, 0.4, 0.7), model="cone"),
    ActorKind.SPHERE: _BOX._replace(size=(0.5, 0.5, 0.5), model="sphere"),
    # Each has the size and the shape of its own file.
    ActorKind.MESH: _BOX,
    ActorKind.SUV: _CAR._replace(size=(4.6, 1.88, 1.7), model="suv"),
    ActorKind.ESTATE: _CAR._replace(size=(4.68, 1.82, 1.5), model="estate"),
    ActorKind.COUPE: _CAR._replace(size=(4.4, 1.82, 1.33), model="coupe", acceleration=2.1),
    ActorKind.KEI: _CAR._replace(size=(3.4, 1.48, 1.62), model="kei", acceleration=1.5),
    ActorKind.PICKUP: ActorClass(
        (4.7, 1.8, 1.78), "pickup", Behaviour.DRIVES, Label.TRUCK, "TRUCK", "vehicle.truck",
        "Truck", Tier.CAR, 1.6,
    ),
    # The box of either holds its rider too.
    ActorKind.MOTORCYCLE: ActorClass(
        (2.1, 0.8, 1.55), "motorcycle", Behaviour.DRIVES, Label.MOTORCYCLE, "MOTORCYCLE",
        "vehicle.motorcycle", "Misc", Tier.CAR, 2.4,
    ),
    ActorKind.BICYCLE: ActorClass(
        (1.75, 0.6, 1.75), "bicycle", Behaviour.DRIVES, Label.BICYCLE, "BICYCLE",
        "vehicle.bicycle", "Cyclist", Tier.CAR, 0.9,
    ),
}  # fmt: skip

VehicleName = Literal[
    "car",
    "hatchback",
    "taxi",
    "van",
    "truck",
    "bus",
    "cart",
    "suv",
    "estate",
    "coupe",
    "kei",
    "pickup",
    "motorcycle",
    "bicycle",
]
"""Those that drive, as settings name them. A test holds it to the table."""

DRIVES = np.array([ACTOR_CLASSES[kind].behaviour == Behaviour.DRIVES for kind in ActorKind])
"""(kinds,) by ActorKind, so that it can be indexed with the `kind` of many ACTOR rows."""
WALKS = np.array([ACTOR_CLASSES[kind].behaviour == Behaviour.WALKS for kind in ActorKind])
LEANS = np.array([kind in (ActorKind.MOTORCYCLE, ActorKind.BICYCLE) for kind in ActorKind])


def are_parked(actors: Records) -> Bools:
    """(n,) of ACTOR rows. Any other vehicle that stands shows its brake lamps."""
    return np.asarray(DRIVES[actors["kind"]] & (actors["speed"] == 0) & (actors["lamps"] == 0))
