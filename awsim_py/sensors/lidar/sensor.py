"""A LiDAR's settings, and one sweep as named stages."""

import dataclasses
import math
import posixpath
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import Field, field_validator, model_validator

from awsim_py.core.arrays import Floats
from awsim_py.core.randomness import random_stream
from awsim_py.core.schema import TopicName, hint
from awsim_py.core.snapshot import Past, Snapshot, Weather
from awsim_py.jit.simd import LANES
from awsim_py.scene.figures import ego_track, pose_figures
from awsim_py.scene.materials import REFLECTIVITY, Material
from awsim_py.scene.rays.caster import RayCaster
from awsim_py.scene.weather import extinction, wetness
from awsim_py.scene.world import World
from awsim_py.sensors.address import USUAL_ADDRESS, Address
from awsim_py.sensors.base import Sensor, SensorSettings, Site
from awsim_py.sensors.lidar import echoes, firing, points, sweeping
from awsim_py.sensors.lidar.choosing import encoder_of, pattern_of
from awsim_py.sensors.lidar.clutter import sample_clutter
from awsim_py.sensors.lidar.layouts import Layout, Scan
from awsim_py.sensors.lidar.nodding import NoddingPattern
from awsim_py.sensors.lidar.noise import POOL, Noise
from awsim_py.sensors.lidar.packets.devices import FASTEST_HZ, SLOWEST_HZ, device_for
from awsim_py.sensors.lidar.packets.encoder import Encoder
from awsim_py.sensors.lidar.packets.formats import Format
from awsim_py.sensors.lidar.pattern import Pattern
from awsim_py.sensors.lidar.presets import PRESETS, USUAL_MODEL
from awsim_py.sensors.lidar.settings import Blockage, UniformPattern
from awsim_py.sensors.publication import Converter

DENSE_RAYS = 10_000
_USUAL_DIVERGENCE_DEG = (0.172, 0.086)
_SPECKLE = 0.3
_ASIDES = 0.35 * np.array([(0, 0), (1, 1), (-1, 1), (-1, -1), (1, -1)])
"""The rays of a wide beam, in its widths."""
_ROADS = np.isin(range(len(REFLECTIVITY)), [Material.ASPHALT, Material.PAINT, Material.PAVEMENT])
_NONE = np.empty((0, LANES), np.float32)

_Width = Annotated[float, Field(ge=0, le=3)]


class LidarSettings(SensorSettings):
    kind: Literal["lidar"] = "lidar"
    output_hz: float = Field(default=10.0, ge=0.25)
    model: str | None = None
    """A [preset](sensors.md). Unset: `VelodyneVLP16`, or the one most like `calibration`."""
    calibration: Path | None = None
    """The device's own beam angles: Velodyne YAML, Hesai or RoboSense CSV, or Ouster JSON."""
    pattern: UniformPattern | None = None
    """Evenly spaced beams, in place of the model's."""
    min_range_m: float | None = Field(default=None, ge=0)
    """Unset: the model's."""
    max_range_m: float | None = Field(default=None, gt=0, le=10_000)
    """Unset: the model's."""
    topic: TopicName = "/sensing/lidar/top/pointcloud_raw_ex"
    layout: Layout = "xyzircaedt"
    pcl24_topic: TopicName | None = None
    """Where the same scan goes out in AWSIM's 24-byte layout, if anywhere."""
    labelled_topic: TopicName | None = None
    """Where it goes out with class and instance ids, if anywhere."""
    labels: bool = True
    """Boxes of every actor, and the class and id of each point: see [Datasets](datasets.md)."""
    distortion: bool = True
    """Each ray has its own time. False casts them all at the stamp, as AWSIM does by default."""
    range_noise_m: float = Field(default=0.02, ge=0, le=100)
    """Standard deviation."""
    angle_noise_rad: float = Field(default=0.001, ge=0, le=0.02)
    angle_noise_on: Literal["ray", "point"] = "ray"
    """`ray` moves points along the surfaces, as in AWSIM. `point` moves them off."""
    dropout: bool = True
    """Far, dark and slanting surfaces give no point."""
    returns: Literal["first", "last", "strongest", "dual"] = "strongest"
    beam_divergence_deg: tuple[_Width, _Width] | None = None
    """Width and height. Unset: a thin beam for `strongest`, else 0.172 by 0.086."""
    blockages: dict[str, Blockage] = Field(default_factory=dict, max_length=64)
    """Directions in which it is blind."""
    ego_body: Literal["blocks", "reflects", "absent"] = "blocks"
    """`blocks` gives no points on the ego, as after Autoware's crop box; `reflects` gives them."""
    tracer: Literal["auto", "open3d", "packets"] = "auto"
    """`auto` takes `packets`, the tuned one, from 10,000 rays."""
    packets: Literal["none", "topic", "udp"] = "none"
    """The device's own [packets](packets.md), as the scan that Nebula replays, or over UDP."""
    packets_address: str = USUAL_ADDRESS
    """Where `udp` sends, as HOST:PORT. Beyond loopback, it needs `--network`."""
    packets_topic: TopicName | None = None
    """Unset: `velodyne_packets` or `pandar_packets`, beside `topic`."""

    @field_validator("model")
    @classmethod
    def _known_model(cls, name: str | None) -> str | None:
        known = {preset.lower(): preset for preset in PRESETS}
        if name is not None and name.lower() not in known:
            raise ValueError(f"it is no preset. {hint(name, list(PRESETS))[:-1]}")
        return name and known[name.lower()]

    @model_validator(mode="after")
    def _one_source_of_angles(self) -> "LidarSettings":
        if self.pattern and self.calibration:
            raise ValueError("pattern: calibration gives the beams too. Keep one of them.")
        return self

    @field_validator("packets_address")
    @classmethod
    def _host_and_port(cls, address: str) -> str:
        Address.of(address)
        return address

    @model_validator(mode="after")
    def _device_has_packets(self) -> "LidarSettings":
        if self.packets == "none":
            return self
        if self.pattern:
            raise ValueError("packets: they hold a device's own beams. Leave out pattern.")
        if not SLOWEST_HZ <= self.output_hz <= FASTEST_HZ:
            raise ValueError(f"output_hz: with packets it is from {SLOWEST_HZ} to {FASTEST_HZ}.")
        if self.model or not self.calibration:
            device_for(self.model or USUAL_MODEL, self.returns)
        return self

    def scan_topic(self, format: Format) -> str:
        """Of its packets."""
        return self.packets_topic or posixpath.join(posixpath.dirname(self.topic), format.topic)

    def build(self, site: Site) -> "Lidar":
        return Lidar(self, site)


class _Firing(NamedTuple):
    table: Floats
    """That of `firing.firing_table`."""
    blocked: Floats
    """That of `echoes.Conditions`."""


class Lidar(Sensor[LidarSettings, Scan]):
    threads = 1

    def __init__(self, settings: LidarSettings, site: Site) -> None:
        super().__init__(settings, site)
        pattern = pattern_of(settings, site.name)
        self.encoder = None if settings.packets == "none" else encoder_of(settings, site, pattern)
        self.pattern = pattern = self.encoder.pattern if self.encoder else pattern
        self.span_ticks = self.lag_ticks = site.gate.period_ticks * settings.distortion
        self._fired = 0.0, self._firing_of(pattern)
        period_ns = site.gate.period_s * 1e9 * settings.distortion
        if self.encoder:  # It knows a point's ray by its time, to the nanosecond.
            period_ns = self.encoder.period_ns
        self._shots = points.shots_of(pattern, period_ns)

        sigma = settings.angle_noise_rad * site.noise
        # A packet holds no point's own angles, so only its ray can stray.
        self._ray_jitter = sigma if self.encoder or settings.angle_noise_on == "ray" else 0.0
        self._point_jitter = 0.0 if self.encoder else sigma

        is_thin = settings.returns == "strongest" and not settings.beam_divergence_deg
        self._divergence = np.radians(settings.beam_divergence_deg or _USUAL_DIVERGENCE_DEG)
        is_exact = is_thin or not self._divergence.any()
        self._asides = _ASIDES[: 1 if is_exact else None] * self._divergence
        rng = random_stream(site.seed, f"sensors/{site.name}/pools")
        normals = rng.standard_normal(POOL // 2)
        pools = [rng.permutation(np.r_[normals, -normals]), rng.random(POOL) * 0.999999]
        self._pools = pools[0].astype(np.float32), pools[1].astype(np.float32)
        self._key = int(rng.integers(2**62))
        self._in_weather: tuple[Weather, echoes.Receiver, Floats, Floats] | None = None

    def messages(self) -> Converter:
        return Converter("ranging", "lidar_outputs")

    def read(self, past: Past) -> Scan:
        settings, world = self.settings, self.site.world_at(past[-1])
        knots = _since_placed(past[-1 - self.span_ticks :])
        body = None if settings.ego_body == "absent" else self.site.body_beside_mount
        figures = pose_figures(
            knots, world.models, world.network.origin, self.pattern.max_range, body
        )
        rules = self._rules(knots[0].weather, self._firing(knots[-1]).blocked)
        scan = Scan(*sweeping.sweep(self.volley(knots), self.caster(world), figures, rules), knots)
        return self._with_packets(scan, self.encoder) if self.encoder else scan

    def arrays(self, reading: Scan) -> dict[str, Any]:
        points = reading.packed("labelled")
        fields = {field: points[field] for field in points.dtype.names or ()}
        if reading.packets:
            fields["packets"], fields["packet_times_ns"] = reading.packets
        return {"xyz": np.column_stack([fields.pop(axis) for axis in "xyz"])} | fields

    def volley(self, knots: Past) -> firing.Volley:
        mount, now = self.site.mount, knots[-1]
        positions, rotations = ego_track(knots)
        poses = np.empty((len(knots), 4, 3), np.float32)
        poses[:, 0] = positions - self.site.world.network.origin + rotations @ mount.position
        poses[:, 1:] = rotations @ mount.rotation
        return firing.Volley(
            table=self._firing(now).table,
            heights=self.encoder.heights if self.encoder else _NONE,
            poses=poses.reshape(len(knots), -1),
            asides=self._asides,
            jitter=self._ray_jitter,
            reach=float(self.pattern.max_range),
            # Keyed by the tick, so a skipped sweep shifts nothing.
            noise=Noise(*self._pools, (self._key + (now.tick << 24)) % 2**62),
        )

    def caster(self, world: World) -> RayCaster:
        is_dense = self.pattern.rays["time"].size >= DENSE_RAYS
        is_tuned = self.settings.tracer == "packets" or (
            self.settings.tracer == "auto" and is_dense
        )
        return world.packet_caster if is_tuned else world.ray_caster

    def _firing(self, now: Snapshot) -> _Firing:
        """Of the sweep that ends now."""
        if isinstance(self.pattern, NoddingPattern):
            sweeps = now.tick * self.site.clock.fixed_timestep * self.site.gate.real_hz
            if sweeps != self._fired[0]:
                self._fired = sweeps, self._firing_of(self.pattern.after(sweeps))
        return self._fired[1]

    def _firing_of(self, pattern: Pattern) -> _Firing:
        period_ns = self.site.gate.period_s * 1e9 * self.settings.distortion
        blocked = np.zeros(pattern.packets.shape, np.float32) if self.settings.blockages else _NONE
        for blockage in self.settings.blockages.values():
            shares = blockage.share * blockage.covers(pattern.rays)[pattern.packets]
            np.maximum(blocked, shares, out=blocked)
        return _Firing(firing.firing_table(pattern, period_ns / self.site.clock.step_ns), blocked)

    def _with_packets(self, scan: Scan, encoder: Encoder) -> Scan:
        packets = encoder.finish(scan.points, scan.knots[0].time_ns)
        if not self.settings.distortion:
            scan.points["time_stamp"] = 0
        return dataclasses.replace(scan, packets=packets)

    def _receiver(self, weather: Weather) -> echoes.Receiver:
        settings, pattern, noise = self.settings, self.pattern, self.site.noise
        fading = extinction(weather)
        # A 10% target, met head-on in clear air, is seen half the time at 0.7 of the range.
        threshold = 0.1 / (0.7 * pattern.max_range) ** 2
        return echoes.Receiver(
            mode=getattr(echoes, settings.returns.upper()),
            threshold=threshold if fading or (settings.dropout and noise) else 0.0,
            extinction=fading,
            speckle=_SPECKLE * noise,
            range_noise=settings.range_noise_m * noise,
            min_range=float(pattern.min_range),
            max_range=float(pattern.max_range),
            divergence=float(self._divergence.max()),
            reports_ego=settings.ego_body == "reflects",
        )

    def _rules(self, weather: Weather, blocked: Floats) -> points.Rules:
        if self._in_weather is None or self._in_weather[0] != weather:
            reflectivity = (REFLECTIVITY * (1 - 0.4 * wetness(weather) * _ROADS)).astype(np.float32)
            self._in_weather = (
                weather,
                self._receiver(weather),
                reflectivity,
                self._clutter(weather),
            )
        _, receiver, reflectivity, clutter = self._in_weather
        conditions = echoes.Conditions(reflectivity, blocked, clutter)
        return points.Rules(self._shots, receiver, conditions, self._point_jitter)

    def _clutter(self, weather: Weather) -> Floats:
        if not (self.site.noise and extinction(weather)):
            return np.empty((0, 2), np.float32)
        rng = random_stream(self.site.seed, f"sensors/{self.site.name}/clutter")
        divergence, reach = math.sqrt(self._divergence.prod()), self.pattern.max_range
        return sample_clutter(weather, divergence, reach, POOL, rng)


def _since_placed(knots: Past) -> Past:
    """A sweep during which the ego was put elsewhere is cast wholly from its new place."""
    if knots[0].ego.placements == knots[-1].ego.placements:
        return knots
    placed = next(knot for knot in knots if knot.ego.placements == knots[-1].ego.placements)
    return [
        dataclasses.replace(knot, ego=placed.ego) if knot.tick < placed.tick else knot
        for knot in knots
    ]
