"""A GNSS antenna: its position in the map and on the globe."""

import logging
import math
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

import numpy as np
from pydantic import Field

from awsim_py.core.arrays import Floats
from awsim_py.core.errors import InputError
from awsim_py.core.labels import Label
from awsim_py.core.randomness import Wander
from awsim_py.core.schema import Frozen, TopicName
from awsim_py.core.snapshot import Past
from awsim_py.maps.projector import MapOrigin, Projector
from awsim_py.scene.rays.packets import bundle
from awsim_py.scene.world import World
from awsim_py.sensors.base import Sensor, SensorSettings, Site
from awsim_py.sensors.publication import Converter

logger = logging.getLogger(__name__)


class Fix(IntEnum):
    """Values as in sensor_msgs/NavSatStatus."""

    NONE = -1
    STANDALONE = 0
    RTK = 2


_SIGMAS_M = {Fix.RTK: (0.02, 0.04), Fix.STANDALONE: (1.5, 3.0)}
_LEAST_SKY = {Fix.RTK: 0.5, Fix.STANDALONE: 0.15}
_HIDES_SKY = (
    Label.ROAD,
    Label.PAVEMENT,
    Label.TERRAIN,
    Label.BUILDING,
    Label.BRIDGE,
    Label.STRUCTURE,
)


def _sky_directions(count: int = 128, mask_deg: float = 15.0) -> Floats:
    """(count, 3), evenly over the sky above a receiver's elevation mask."""
    heights = np.linspace(math.sin(math.radians(mask_deg)), 1, 2 * count + 1)[1::2]
    angles, level = np.arange(count) * math.pi * (3 - math.sqrt(5)), np.sqrt(1 - heights**2)
    return np.column_stack([level * np.cos(angles), level * np.sin(angles), heights])


_SKY = _sky_directions()


@dataclass(frozen=True)
class GnssReading:
    fix: Fix
    position: Floats
    """(3,) m, map frame; NaN with no fix."""
    geodetic: Floats | None
    """Latitude °, longitude ° and m above the WGS 84 ellipsoid; None with no georeference."""
    variances: Floats
    """(3,) m²: east, north, up."""


class Origin(Frozen):
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)


class GnssSettings(SensorSettings):
    kind: Literal["gnss"] = "gnss"
    output_hz: float = Field(default=1.0, gt=0)
    output: Literal["pose", "fix", "both"] | None = None
    """Unset: `pose` beside Autoware or on a map with no georeference, else `both`."""
    namespace: TopicName = "/sensing/gnss"
    grade: Literal["rtk", "standalone"] = "rtk"
    horizontal_noise_m: float | None = Field(default=None, ge=0, le=10_000)
    """Standard deviation of the whole error, east and north each. Unset: 0.02 or 1.5, by grade."""
    vertical_noise_m: float | None = Field(default=None, ge=0, le=10_000)
    """Unset: 0.04 or 3, by grade."""
    wander_share: float = Field(default=0.5, ge=0, le=1)
    """The share of the variance that wanders slowly. The rest is white."""
    wander_time_s: float = Field(default=30.0, ge=1, le=1e6)
    latency_s: float = Field(default=0.0, ge=0, le=10)
    """From a measurement, whose time is the stamp, to its publication."""
    sky_blockage: bool = False
    """Buildings and bridges worsen the accuracy and the fix."""
    origin: Origin | None = None
    """Where the origin of a map with no georeference lies. Its x is then east and its y north."""
    geoid_height_m: float | None = Field(default=None, ge=-10_000, le=10_000)
    """Added to map z to give the altitude. An EGM2008 map needs it."""

    def build(self, site: Site) -> "Gnss":
        return Gnss(self, site)


class Gnss(Sensor[GnssSettings, GnssReading]):
    def __init__(self, settings: GnssSettings, site: Site) -> None:
        super().__init__(settings, site)
        self._projector = self._choose_projector()
        can_fix = self._projector.georeferenced
        # Autoware's gnss_poser turns a fix into the same pose topic, so it gets only one of them.
        self.output = settings.output or ("both" if can_fix and not site.autoware else "pose")
        needs_geoid = self._projector.vertical_datum == "EGM2008" and self.output != "pose"
        if needs_geoid and settings.geoid_height_m is None:
            logger.warning(
                "The map's heights are EGM2008, but a fix's altitude is above the ellipsoid. "
                "Set sensors.%s.geoid_height_m to the geoid's height there.",
                site.name,
            )
        self.span_ticks = self.lag_ticks = round(settings.latency_s * 1e9 / site.clock.step_ns)
        self._best = Fix[settings.grade.upper()]
        given = settings.horizontal_noise_m, settings.vertical_noise_m
        self._sigmas = [
            usual if sigma is None else sigma
            for sigma, usual in zip(given, _SIGMAS_M[self._best], strict=True)
        ]
        memory = math.exp(-site.clock.step_ns / 1e9 / settings.wander_time_s)
        self._wander = Wander(site.seed, f"sensors/{site.name}/wander", 3, memory)
        self._wander_scale = math.sqrt(settings.wander_share * (1 - memory**2))

    def fires(self, tick: int) -> bool:
        return super().fires(tick - self.lag_ticks)

    def messages(self) -> Converter:
        return Converter("gnss", "gnss_outputs")

    def read(self, past: Past) -> GnssReading:
        settings, then = self.settings, past[max(len(past) - 1 - self.lag_ticks, 0)]
        antenna = self.site.pose(then).position
        sky = _open_sky(self.site.world_at(then), antenna) if settings.sky_blockage else 1.0
        fixes = (fix for fix, least in _LEAST_SKY.items() if sky >= least and fix <= self._best)
        fix = next(fixes, Fix.NONE)
        if fix == Fix.NONE:
            return GnssReading(fix, np.full(3, np.nan), np.full(3, np.nan), np.zeros(3))
        usual = self._sigmas if fix == self._best else np.maximum(self._sigmas, _SIGMAS_M[fix])
        sigmas = np.take(usual, [0, 0, 1]) / sky * self.site.noise
        white = math.sqrt(1 - settings.wander_share) * self.site.random(then).standard_normal(3)
        position = antenna + sigmas * (white + self._wander_scale * self._wander.at(then.tick))
        geodetic = None
        if self._projector.georeferenced:
            geodetic = self._projector.to_geodetic(position[None])[0]
            geodetic[2] += settings.geoid_height_m or 0.0
        return GnssReading(fix, position, geodetic, sigmas**2)

    def _choose_projector(self) -> Projector:
        network = self.site.world.network
        origin = self.settings.origin
        key = f"sensors.{self.site.name}"
        if origin and network.projector.georeferenced:
            raise InputError(
                f"{key}.origin: {network.name} has its own georeference "
                f"({network.projector.describe()}). Remove this setting."
            )
        if origin:
            return Projector(
                projector_type="TransverseMercator",
                map_origin=MapOrigin(**origin.model_dump()),
                scale_factor=1.0,
            )
        if self.settings.output in ("fix", "both") and not network.projector.georeferenced:
            raise InputError(
                f"{key}.output: {network.name} has no georeference, so there can be no fix. "
                f"Use pose, or set {key}.origin.latitude and longitude."
            )
        return network.projector


def _open_sky(world: World, antenna: Floats) -> float:
    hits = world.ray_caster.cast(bundle(antenna - world.network.origin, _SKY, 500.0))
    is_hidden = np.isfinite(hits.distances) & np.isin(hits.surfaces >> 8, _HIDES_SKY)
    return 1 - float(is_hidden.mean())
