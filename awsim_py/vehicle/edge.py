"""Stops the ego where the ground ends, since beyond that it would fall for ever."""

import logging
import math

import numpy as np

from awsim_py.core.arrays import Floats, Records
from awsim_py.core.state import Stateful
from awsim_py.physics.probes import ANY_LABEL, Solids, ground_under

_ABOVE_M = 0.6
"""Ground this far above a wheel still carries it."""
_SAME_PLACE_M = 5.0

logger = logging.getLogger(__name__)


class Edge(Stateful):
    STATE = ("_inside", "_logged_at")

    def __init__(self, scenery: Solids, origin: Floats, wheels: Floats, rigid: Records) -> None:
        """`wheels` is (4, 3) m in the body's axes, and `rigid` the RIGID row where it starts."""
        self._scenery, self._origin, self._wheels = scenery, origin, wheels
        self._inside = rigid.copy()
        self._logged_at = np.full(3, np.inf)

    def holds_back(self, rigid: Records, patches: Records) -> bool:
        """If two wheels have nothing under them, put it back by one tick, at rest.

        A single one rides on the PATCH beside it, so that the car can brush the edge without
        tipping over. It may still drop from a bridge to the ground.
        """
        heights = patches["point"][:, 2].tolist()
        beyond = self._wheels_over_nothing(rigid, heights) if -math.inf in heights else []
        if len(beyond) < 2:
            for wheel in beyond:
                patches[wheel] = patches[wheel ^ 1]
            self._inside[0] = rigid[0]
            return False
        rigid[0] = self._inside[0]
        rigid["velocity"] = rigid["spin"] = 0.0
        position = rigid["position"][0] + self._origin
        if math.dist(position, self._logged_at) > _SAME_PLACE_M:
            self._logged_at = position
            logger.warning(
                "The ego has stopped at the edge of the world, near x %.0f, y %.0f: there is no "
                "ground beyond it.",
                *position[:2],
            )
        return True

    def _wheels_over_nothing(self, rigid: Records, heights: list[float]) -> list[int]:
        wheels = rigid["position"][0] + self._wheels @ rigid["rotation"][0].T
        return [
            wheel
            for wheel, (x, y, z) in enumerate(wheels.tolist())
            if heights[wheel] == -math.inf
            and ground_under(self._scenery, x, y, z + _ABOVE_M, -math.inf, ANY_LABEL)[1] < 0
        ]
