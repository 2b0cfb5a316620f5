"""The built-in town: a plan of streets, placed in Tokyo, with traffic on the left.

An avenue with two lanes each way runs west to east through the middle. One north-south street
crosses it on a bridge, and a hill stands in the north-east.
"""

import itertools

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.cache import cached_arrays, source_digest
from awsim_py.maps.drawing.streets import Control, Point, Street, StreetPlan
from awsim_py.maps.projector import Projector

PROJECTOR = Projector(projector_type="MGRS", mgrs_grid="54SUE")

_OFFSET = (81_400.0, 50_100.0)
_GROUND_M = 40.0
_CROSS_STREETS = (0.0, 120.0, 320.0, 440.0)
_BRIDGE_X = 220.0
_SOUTH, _AVENUE, _NORTH = -130.0, 0.0, 130.0
_HILL_TOP, _HILL_RADIUS_M, _HILL_HEIGHT_M = (400.0, 160.0), 150.0, 8.0


def lanelet2_xml() -> bytes:
    drawn = cached_arrays("town", source_digest(__name__), lambda: {"xml": np.void(_draw())})
    return bytes(drawn["xml"])


def _draw() -> bytes:
    streets = [Street((_BRIDGE_X, _SOUTH), (_BRIDGE_X, _NORTH), bridge_m=6.5)]
    for west, east in itertools.pairwise(_CROSS_STREETS):
        streets.append(Street((west, _AVENUE), (east, _AVENUE), lanes=2, speed_kmh=50, rank=2))
    for y in (_SOUTH, _NORTH):
        for west, east in itertools.pairwise(sorted([*_CROSS_STREETS, _BRIDGE_X])):
            streets.append(Street((west, y), (east, y), rank=1))
    for x in _CROSS_STREETS:
        streets += [Street((x, _AVENUE), (x, y), speed_kmh=30) for y in (_SOUTH, _NORTH)]

    controls: dict[Point, Control] = {(x, _AVENUE): "signals" for x in _CROSS_STREETS}
    controls |= {(x, _SOUTH): "priority" for x in _CROSS_STREETS[1:3]}
    controls |= {(_CROSS_STREETS[1], _NORTH): "none"}
    return StreetPlan(PROJECTOR, terrain=_terrain, offset=_OFFSET).draw(streets, controls)


def _terrain(points: Floats) -> Floats:
    away = np.minimum(np.linalg.norm(points - _HILL_TOP, axis=1) / _HILL_RADIUS_M, 1)
    return np.asarray(_GROUND_M + _HILL_HEIGHT_M * np.cos(away * np.pi / 2) ** 2)
