"""Turns what the ego touches on each tick into a list of collisions."""

import logging
import math

from awsim_py.core.state import Stateful
from awsim_py.scenario.outcome import Collision

__all__ = ["Collision", "CollisionLog"]

_APART_S = 0.5
"""Touching the same thing again within this time is the same collision."""

logger = logging.getLogger(__name__)


class CollisionLog(Stateful):
    STATE = ("entries", "_touched_at")

    def __init__(self) -> None:
        self.entries: list[Collision] = []
        self._touched_at: dict[str, float] = {}

    def note(self, time_s: float, touching: list[str]) -> list[str]:
        """Returns what the ego has begun to touch."""
        if not touching:
            return []
        before = self._touched_at
        hit = [what for what in touching if time_s - before.get(what, -math.inf) > _APART_S]
        for what in hit:
            self.entries.append(Collision(time_s, what))
            logger.warning("At %.2f s the ego collided with %s.", time_s, what)
        before.update(dict.fromkeys(touching, time_s))
        return hit
