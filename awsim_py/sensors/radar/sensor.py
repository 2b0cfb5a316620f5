"""A radar's settings, and one frame as named stages. docs/radar.md describes the model."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from awsim_py.core.arrays import Floats, Records, joined_records
from awsim_py.core.geometry import Pose
from awsim_py.core.randomness import Wander
from awsim_py.core.schema import TopicName
from awsim_py.core.snapshot import Past, Snapshot
from awsim_py.jit.simd import LANES
from awsim_py.scene.figures import Figures
from awsim_py.scene.rays.packets import ROWS
from awsim_py.sensors.base import Sensor, SensorSettings, Site
from awsim_py.sensors.publication import Publication
from awsim_py.sensors.radar import aiming, detection, objects, scattering
from awsim_py.sensors.radar.presets import PRESETS, ModelName, Specification
from awsim_py.sensors.radar.publications import publications
from awsim_py.sensors.radar.reading import RadarReading, as_detections

_REFERENCE_RCS_M2 = 10.0
_LOWEST_M = 0.03
"""Above `base_link`, which the tyres' give can put a little under the road."""
_UNSHIFTED = np.full(2, 0.5 / LANES)
_DRIFTS, _DRIFT_S = 32, 1.0
"""How many objects have errors of their own, and how long those last."""


def place_of(name: str) -> str:
    """What tells a radar of this name from the others, as a part of a topic."""
    place = "front" if name == "radar" else name.removeprefix("radar_")
    return place if place[:1].isalpha() else name


class RadarSettings(SensorSettings):
    kind: Literal["radar"] = "radar"
    output_hz: float = Field(default=20.0, gt=0)
    model: ModelName = "long_range"
    """A [preset](radar.md#presets). It gives each key from `azimuth_fov_deg` on that is unset."""
    namespace: TopicName | None = None
    """Of its topics. Unset: `/sensing/radar/left` for `radar_left`, and `…/front` for `radar`."""
    objects: Literal["autoware", "tracks", "none"] = "autoware"
    """Tracked objects as `RadarObjects` with `RadarInfo`, or as `RadarTracks`."""
    false_alarms: float = Field(default=1.0, ge=0, le=1000)
    """The mean number in a frame."""
    micro_doppler: bool | None = None
    """Wheels and limbs have speeds of their own. Unset: as `noise`."""
    ghosts: bool | None = None
    """Actors' echoes also come back off the road. Unset: as `noise`."""
    azimuth_fov_deg: float | None = Field(default=None, ge=1, le=180)
    """The whole width of its view, about the x axis."""
    elevation_fov_deg: float | None = Field(default=None, ge=1, le=120)
    min_range_m: float | None = Field(default=None, ge=0.01)
    max_range_m: float | None = Field(default=None, gt=0, le=2000)
    reference_range_m: float | None = Field(default=None, ge=1, le=10_000)
    """Where 10 dBsm straight ahead is detected half the time."""
    range_resolution_m: float | None = Field(default=None, ge=0.01, le=100)
    """Echoes that differ by less than all four resolutions are one detection."""
    azimuth_resolution_deg: float | None = Field(default=None, gt=0, le=180)
    elevation_resolution_deg: float | None = Field(default=None, gt=0, le=180)
    range_rate_resolution_m_s: float | None = Field(default=None, gt=0, le=100)
    max_detections: int | None = Field(default=None, ge=1, le=100_000)
    """Beyond it, those with the least RCS are left out."""
    rays: int | None = Field(default=None, ge=16, le=200_000)
    """How many sample the static world. Each actor in view gets 16 to 96 more."""

    @model_validator(mode="after")
    def _ranges_in_order(self) -> "RadarSettings":
        if self.specification.min_range_m >= (furthest := self.specification.max_range_m):
            raise ValueError(f"min_range_m: it should be below the range of {furthest:g} m.")
        return self

    @property
    def specification(self) -> Specification:
        given = {key: getattr(self, key) for key in Specification._fields}
        return PRESETS[self.model]._replace(**{key: given[key] for key in given if given[key]})

    def namespace_of(self, name: str) -> str:
        return self.namespace or f"/sensing/radar/{place_of(name)}"

    def build(self, site: Site) -> "Radar":
        return Radar(self, site)


class Radar(Sensor[RadarSettings, RadarReading]):
    def __init__(self, settings: RadarSettings, site: Site) -> None:
        super().__init__(settings, site)
        self._specification = given = settings.specification
        self._coverage = aiming.Coverage(
            math.radians(given.azimuth_fov_deg / 2),
            math.radians(given.elevation_fov_deg / 2),
            given.min_range_m,
            given.max_range_m,
        )
        lifted = np.maximum(site.mount.position, (-np.inf, -np.inf, _LOWEST_M))
        self._antenna = Pose(lifted, site.mount.rotation)
        self._fan = aiming.fan(self._coverage, given.rays)
        self._resolution = detection.Resolution(
            given.range_resolution_m,
            math.radians(given.azimuth_resolution_deg),
            math.radians(given.elevation_resolution_deg),
            given.range_rate_resolution_m_s,
        )
        memory = math.exp(-site.clock.fixed_timestep / _DRIFT_S)
        key = f"sensors/{site.name}/objects"
        self._drift = Wander(site.seed, key, _DRIFTS * objects.ERRORS, memory)
        self._drift_scale = math.sqrt(1 - memory**2) * site.noise

    def messages(self) -> list[Publication[RadarReading]]:
        second, period = self.site.clock.ticks(1), self.site.gate.period_ticks
        return publications(
            self.settings.namespace_of(self.site.name),
            self.settings.objects,
            self._specification,
            is_info_due=lambda tick: (tick - 1) % second < period,
        )

    def read(self, past: Past) -> RadarReading:
        now = past[-1]
        rng, receiver = self.site.random(now), self._receiver(now)
        targets, rays = self._cast(now, rng.random(2) if self.site.noise else _UNSHIFTED)
        scatterers = np.empty(2 * rays.aims.size + 1, scattering.SCATTERER)
        scatterers = scatterers[: scattering.scatter(rays, targets, receiver, scatterers)]
        cells = self._resolve(scatterers, rng)
        found = self._detect(cells, receiver, rng)
        errors = self._drift.at(now.tick).reshape(_DRIFTS, -1) * self._drift_scale
        tracked = objects.track(targets, cells, found, self._resolution, errors)
        return RadarReading(
            as_detections(found, self._specification.max_detections), tracked, now.tick
        )

    def arrays(self, reading: RadarReading) -> dict[str, Any]:
        found = reading.detections
        fields = {field: found[field] for field in found.dtype.names or ()}
        xyz = np.column_stack([fields.pop(axis) for axis in "xyz"])
        return fields | {"is_ghost": found["is_ghost"] > 0, "xyz": xyz, "objects": reading.objects}

    def _receiver(self, now: Snapshot) -> scattering.Receiver:
        settings, mount, noise = self.settings, self.site.mount, self.site.noise
        (p, q, r), (x, y, z) = now.ego.angular_velocity.tolist(), mount.position.tolist()
        velocity = np.add(now.ego.velocity, (q * z - r * y, r * x - p * z, p * y - q * x))
        reach = self._specification.reference_range_m
        return scattering.Receiver(
            coverage=self._coverage,
            budget=detection.EVEN_ODDS_SNR * reach**4 / _REFERENCE_RCS_M2,
            extinction=scattering.extinction(now.weather),
            velocity=tuple((velocity @ mount.rotation).tolist()),
            micro_doppler=noise if settings.micro_doppler is None else settings.micro_doppler,
            ghosts=noise if settings.ghosts is None else settings.ghosts,
        )

    def _cast(self, now: Snapshot, shift: Floats) -> tuple[aiming.Targets, scattering.Rays]:
        """The ego is left out, as a radar looks through the bumper that it sits behind."""
        world, antenna = self.site.world_at(now), now.ego.pose @ self._antenna
        origin, pose = world.network.origin, np.empty((4, 3))
        pose[:3], pose[3] = antenna.rotation, antenna.position - origin
        targets, distances, positions, rotations = aiming.in_view(
            now.actors, pose, origin, self._coverage
        )
        models = world.models.numbers(targets.actors, distances)
        figures = Figures(targets.actors, models, positions[None], rotations[None])
        patches = aiming.with_targets(self._fan, targets, self._coverage)
        packets = np.empty((len(patches), ROWS, LANES), np.float32)
        aims = np.empty((len(patches), LANES), aiming.AIM)
        aiming.aim(patches, shift, pose, packets, aims)
        return targets, scattering.Rays(patches, aims, world.packet_caster.cast(packets, figures))

    def _resolve(self, scatterers: Records, rng: np.random.Generator) -> Records:
        """A cell lies at its strongest scatterer. As they fluctuate, it wanders among them."""
        fading = rng.standard_exponential(len(scatterers)) if self.site.noise else 1.0
        order = np.argsort(-scatterers["snr"] * fading)
        return detection.resolve(scatterers, order, self._resolution)

    def _detect(
        self, cells: Records, receiver: scattering.Receiver, rng: np.random.Generator
    ) -> Records:
        if not self.site.noise:
            return cells[cells["snr"] >= detection.EVEN_ODDS_SNR]
        draws = rng.standard_exponential(len(cells)), rng.standard_normal((len(cells), 4))
        found = detection.measured(cells, self._resolution, *draws)
        alarms = detection.false_alarms(self.settings.false_alarms, receiver, rng)
        return joined_records([found, alarms], scattering.SCATTERER)
