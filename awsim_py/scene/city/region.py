"""Whose customs a map's streets follow."""

from enum import Enum

import numpy as np
from scipy.spatial import cKDTree

from awsim_py.maps import polyline
from awsim_py.maps.network import LEVEL_GAP_M, RoadNetwork, Turn
from awsim_py.scene.city.trace import as_complex

_ONCOMING_M = 12.0
# South, north, west and east.
_JAPAN = ((24, 34, 122.9, 143), (32, 41.5, 129.6, 143), (41, 45.6, 139.3, 146))
_AMERICAS = ((-57, 75, -170, -30),)
_EAST_ASIA = ((18, 54, 97, 132), (5, 19, 117, 127))
_NOWHERE = ((-2, 2, -2, 2),)
"""Converters put maps that have no place about latitude and longitude 0."""


class Region(Enum):
    JAPAN = "japan"
    EUROPE = "europe"
    NORTH_AMERICA = "north_america"


def place_of(network: RoadNetwork) -> tuple[float, float] | None:
    """Its latitude and longitude, if it is anywhere."""
    if not network.projector.georeferenced:
        return None
    latitude, longitude, _ = network.projector.to_geodetic(network.origin[None])[0].tolist()
    return None if _is_in((latitude, longitude), _NOWHERE) else (latitude, longitude)


def region_of(network: RoadNetwork, setting: str = "auto") -> Region:
    """Other countries get the region whose signals and centre lines are most like their own."""
    if setting != "auto":
        return Region(setting)
    place, keeps_right = place_of(network), _keeps_right(network)
    is_in_china = place is not None and place[1] < 128.5 and place[0] > 29
    if place is None or (_is_in(place, _JAPAN) and not is_in_china):
        return Region.NORTH_AMERICA if keeps_right else Region.JAPAN
    has_yellow_lines = _is_in(place, _AMERICAS + _EAST_ASIA) and keeps_right is not False
    return Region.NORTH_AMERICA if has_yellow_lines else Region.EUROPE


def _is_in(place: tuple[float, float], boxes: tuple[tuple[float, ...], ...]) -> bool:
    return any(s <= place[0] <= n and w <= place[1] <= e for s, n, w, e in boxes)


def _keeps_right(network: RoadNetwork) -> bool | None:
    """By the side that the nearest oncoming lanes are on. None if there are none."""
    lanes = [lane for lane in network.lanes if lane.turn == Turn.STRAIGHT and not lane.reverse]
    if not lanes:
        return None
    points = np.concatenate([lane.strip.centre[::6] for lane in lanes])
    yaws = np.concatenate([polyline.headings(lane.strip.centre)[::6] for lane in lanes])
    distances, others = cKDTree(points).query(points, 24, distance_upper_bound=_ONCOMING_M)
    others = others.clip(max=len(points) - 1)
    offsets = points[others] - points[:, None]
    is_oncoming = np.isfinite(distances) & (np.cos(yaws[others] - yaws[:, None]) < -0.95)
    is_oncoming &= np.abs(offsets[..., 2]) < LEVEL_GAP_M
    leftward = (as_complex(offsets) * np.exp(-1j * yaws)[:, None]).imag
    sides = np.sign(leftward[np.arange(len(points)), is_oncoming.argmax(axis=1)])
    votes = sides[is_oncoming.any(axis=1)].sum()
    return bool(votes > 0) if votes else None
