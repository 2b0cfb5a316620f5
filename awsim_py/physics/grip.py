"""The friction between a tyre and what it stands on."""

import numpy as np
import shapely

from awsim_py.core.arrays import Floats, Records
from awsim_py.core.snapshot import Weather
from awsim_py.physics.settings import PhysicsSettings
from awsim_py.scene.materials import Material
from awsim_py.scene.weather import wetness

_WET, _SNOWY = 0.7, 0.45
"""Shares of the dry friction."""


class Grip:
    def __init__(self, settings: PhysicsSettings, ground_friction: float) -> None:
        self._dry = np.full(len(Material), settings.road_friction)
        self._dry[Material.GROUND] = ground_friction
        self._zones = [
            (shapely.Polygon(zone.outline), zone.friction)
            for zone in settings.slippery_zones.values()
        ]
        shapely.prepare([outline for outline, _ in self._zones])

    def by_material(self, weather: Weather) -> Floats:
        """(materials,)."""
        wet, snowy = 1 - (1 - _WET) * wetness(weather), 1 - (1 - _SNOWY) * min(weather.snow_mm_h, 1)
        return np.asarray(self._dry * min(wet, snowy))

    def apply_zones(self, patches: Records, origin: Floats) -> None:
        """Replace the `friction` of each row whose `point` lies in a zone."""
        for outline, friction in self._zones:
            places = patches["point"][:, :2] + origin[:2]
            patches["friction"][shapely.contains_xy(outline, places)] = friction
