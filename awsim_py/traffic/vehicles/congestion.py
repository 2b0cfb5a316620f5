"""Drivers avoid jams. A uniform random choice of road would overload a map's narrowest place."""

import math

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.state import Stateful
from awsim_py.traffic.network.roads import Roads
from awsim_py.traffic.vehicles.fleet import Fleet

INTERVAL_S = 4.0
_MEMORY_S = 45.0
_SIGHT_M = 200.0
_SIGHT_LANES = 16
_TOLERATED_QUEUE = 3.0
"""Standing vehicles ahead that halve the odds of taking a road."""


class Congestion(Stateful):
    STATE = ("_usual_weights", "_queues")

    def __init__(self, roads: Roads) -> None:
        self._edges, self._usual_weights = roads.edges, roads.edges["weight"].copy()
        self._queues = np.zeros(len(roads.lanes))
        self._fading = np.exp(-roads.lanes["length"] / _SIGHT_M)
        self._with_successors = np.flatnonzero(np.ptp(roads.lanes["edges"], axis=1) > 0)
        self._first_edges = roads.lanes["edges"][self._with_successors, 0]
        self._targets = roads.edges["target"].astype(int)

    def set_odds(self, tier: int, weights: Floats) -> None:
        """(edges,) those of one tier where there is no jam."""
        self._usual_weights[:, tier] = self._edges["weight"][:, tier] = weights

    def update(self, fleet: Fleet) -> None:
        """Call it every INTERVAL_S. It changes the odds at every fork."""
        standing = np.flatnonzero(fleet.vehicles["alive"] & (fleet.vehicles["speed"] < 1))
        now = np.bincount(fleet.routes["lane"][standing, 0], minlength=len(self._queues))
        self._queues += (now - self._queues) * (1 - math.exp(-INTERVAL_S / _MEMORY_S))
        # Each lane's own queue, and those that cannot be avoided after it.
        ahead, beyond = self._queues, np.zeros(len(self._queues))
        for _ in range(_SIGHT_LANES):
            beyond[self._with_successors] = np.minimum.reduceat(
                ahead[self._targets], self._first_edges
            )
            ahead = self._queues + self._fading * beyond
        odds = 1 / (1 + (ahead[self._targets] / _TOLERATED_QUEUE) ** 2)
        self._edges["weight"] = self._usual_weights * odds[:, None]
