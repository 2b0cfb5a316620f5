"""The sizes of vehicles, and the few envelopes by which the roads are analysed."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.actors import ACTOR_CLASSES, Tier

_SIZE_SPREAD = 0.03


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

    def varied(self, rng: np.random.Generator) -> "Kind":
        """A few per cent larger or smaller, within its tier's envelope."""
        usual = np.array(self.size)
        largest = np.minimum(usual * (1 + _SIZE_SPREAD), ENVELOPES[self.tier][:3])
        length, width, height = rng.uniform(usual * (1 - _SIZE_SPREAD), largest).tolist()
        return self._replace(size=(length, width, height))


ENVELOPES = {
    Tier.CART: Envelope(1.5, 0.7, 1.3, 0.5),
    Tier.CAR: Envelope(4.7, 1.94, 1.82, 2.8),
    Tier.LARGE: Envelope(10.5, 2.5, 3.6, 7.0),
}

KINDS = {
    kind: Kind(row.size, row.tier, row.acceleration)
    for kind, row in ACTOR_CLASSES.items()
    if row.tier is not None
}
