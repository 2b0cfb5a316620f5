"""The sizes of vehicles, and the few envelopes by which the roads are analysed."""

from enum import IntEnum
from typing import NamedTuple

from awsim_py.core.snapshot import USUAL_SIZES, ActorKind


class Tier(IntEnum):
    """Vehicles of one tier fit the same lanes and conflict at the same places."""

    CART = 0
    CAR = 1
    LARGE = 2
    EGO = 3


class Envelope(NamedTuple):
    """Metres."""

    length: float
    width: float
    height: float
    turning_radius: float


class Kind(NamedTuple):
    size: tuple[float, float, float]
    """m: length, width, height."""
    tier: Tier
    acceleration: float
    """m/s² from rest."""


ENVELOPES = {
    Tier.CART: Envelope(1.5, 0.7, 1.3, 0.5),
    Tier.CAR: Envelope(4.7, 1.94, 1.82, 2.8),
    Tier.LARGE: Envelope(10.5, 2.5, 3.6, 7.0),
}

KINDS = {
    kind: Kind(USUAL_SIZES[kind], tier, acceleration)
    for kind, tier, acceleration in [
        (ActorKind.CAR, Tier.CAR, 1.8),
        (ActorKind.HATCHBACK, Tier.CAR, 1.7),
        (ActorKind.TAXI, Tier.CAR, 1.9),
        (ActorKind.VAN, Tier.CAR, 1.5),
        (ActorKind.TRUCK, Tier.LARGE, 1.0),
        (ActorKind.BUS, Tier.LARGE, 1.1),
        (ActorKind.CART, Tier.CART, 1.2),
    ]
}
