"""What kind of neighbourhood each place is."""

from enum import IntEnum

import numpy as np
import shapely
from scipy.spatial import cKDTree

from awsim_py.core.arrays import Bools, Floats, Ints
from awsim_py.maps.network import RoadNetwork
from awsim_py.scene.city.land import Land
from awsim_py.scene.city.region import Region, place_of
from awsim_py.scene.city.verges import Verges

_WAVES = 6
_CLOSE_M, _PATH_M = 35.0, 2.3
_TROPICS_DEG = 28.0


class District(IntEnum):
    PARK = 0
    HOUSES = 1
    STREETS = 2
    CENTRE = 3


class Districts:
    """Methods take (n, 2 or 3) map points. `mapped` is the network without its onward roads."""

    def __init__(self, land: Land, mapped: RoadNetwork, region: Region, verges: Verges) -> None:
        self.land, self.region, self.levels = land, region, verges.levels
        place = place_of(mapped)
        self.is_tropical = place is not None and abs(place[0]) < _TROPICS_DEG
        self._lanes = cKDTree(np.concatenate([s.centre[::8, :2] for s in mapped.roadway]))
        self._widths = np.concatenate([2 * s.half_widths[::8] for s in mapped.roadway])
        self.parks = shapely.union_all([*land.mapped("vegetation"), verges.islands])
        shapely.prepare(self.parks)

    def kinds(self, points: Floats) -> Ints:
        """Of District. Paths that are too narrow for a car lead through a park."""
        kinds = np.digitize(self.field("districts", points, 330.0), (-1.5, -0.6, 0.85))
        nearest = self._lanes.query(points[:, :2], 4)[1].clip(max=len(self._widths) - 1)
        return np.where(self._widths[nearest].max(axis=1) < _PATH_M, District.PARK, kinds)

    def has_avenue(self, points: Floats) -> Bools:
        """Do the buildings stand back behind a row of trees?"""
        return self.field("avenues", points, 170.0) > 0

    def is_close(self, points: Floats) -> Bools:
        """To the map's own roads. What is not can do with less detail."""
        return np.asarray(self._lanes.query(points[:, :2])[0] < _CLOSE_M)

    def field(self, name: str, points: Floats, wavelength_m: float) -> Floats:
        """(n,) smooth and about standard normal. It depends on the seed and the place alone."""
        rng = self.land.random(name)
        turns = (np.arange(_WAVES) + rng.random(_WAVES)) * np.pi / _WAVES
        numbers = 2 * np.pi / wavelength_m * rng.uniform(0.6, 1.5, _WAVES)
        phases = points[:, :2] @ (numbers * np.array([np.cos(turns), np.sin(turns)]))
        waves = np.sin(phases + rng.uniform(0, 2 * np.pi, _WAVES))
        return np.asarray(waves.sum(axis=1) * np.sqrt(2 / _WAVES))
