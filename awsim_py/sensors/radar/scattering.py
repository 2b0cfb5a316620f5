"""What each ray that hits something sends back: a *scatterer*.

    rcs = area · reflectivity · facing
    snr = budget · rcs · gain · exp(-2 · extinction · range) / range⁴

`area` is the ray's share of its patch, across the ray at that range. `facing` falls with the angle
of incidence, and `gain` is the antenna's, out and back.
"""

import math
from typing import NamedTuple

import numpy as np

from awsim_py.core.actors import DRIVES, LEANS, WALKS
from awsim_py.core.arrays import Record, Records
from awsim_py.core.labels import NO_INSTANCE, Label
from awsim_py.core.snapshot import Weather
from awsim_py.jit.decorators import lean_kernel, subroutine
from awsim_py.jit.simd import LANES
from awsim_py.jit.vectors import dot, minus, plus, times
from awsim_py.scene.materials import PAINTED, Material
from awsim_py.scene.rays.packets import Hits
from awsim_py.sensors.radar.aiming import STATIC, Coverage, Targets, Vector3, turned, turned_back

SCATTERER = np.dtype(
    [
        ("range", "f8"),  # m
        ("azimuth", "f8"),  # rad, anticlockwise
        ("elevation", "f8"),  # rad, up
        ("range_rate", "f8"),  # m/s, positive when receding
        ("ground_range_rate", "f8"),  # the same without the radar's own motion
        ("rcs", "f8"),  # m²
        ("snr", "f8"),  # its mean power over the noise's
        ("target", "i8"),  # a row of `Targets`, or STATIC
        ("instance_id", "u4"),
        ("class_id", "u1"),
        ("is_ghost", "?"),
    ],
    align=True,
)

_METAL = 10.0
_BY_MATERIAL = {
    # On anything but a person, cloth and the like stand for paints.
    **dict.fromkeys((*PAINTED, Material.METAL, Material.CHROME, Material.SIGN), _METAL),
    # There is metal behind a vehicle's bumpers, lamps, tyres and windows.
    Material.PLASTIC: 5.0,
    Material.BULB: 5.0,
    Material.RUBBER: 2.0,
    Material.GLASS: 2.0,
    Material.WALL: 1.5,
    Material.CONCRETE: 1.5,
    Material.ROOF: 1.0,
    Material.WOOD: 0.5,
    Material.FOLIAGE: 0.3,
    Material.GROUND: 0.3,
    Material.PAVEMENT: 0.1,
    Material.ASPHALT: 0.002,
    Material.PAINT: 0.002,
}
_REFLECTIVITY = np.array([_BY_MATERIAL[material] for material in Material])
"""(materials,) m² of RCS for each m² that is met head-on."""
_PERSON_REFLECTIVITY = 0.35
"""From any side."""
_IS_PERSON = np.isin(np.arange(len(Label)), (Label.PEDESTRIAN, Label.CYCLIST, Label.MOTORCYCLIST))
_IS_OF_WHEELS = np.isin(np.arange(len(Material)), (Material.RUBBER, Material.METAL))
_DIFFUSE = 0.15
"""The share of `facing` that falls as the cosine. The rest is a lobe round the normal."""
_EDGE_LOSS = math.log(16)
"""The antenna's, at the edge of the view. It halves the range there."""
_FAINTEST_SNR = 0.3
"""Dozens of weaker scatterers would have to share a cell for it to be detected."""

_BOUNCE, _ROUGH_SINE = 0.2, 0.35
"""The share of power that a road mirrors at grazing incidence, and where that has fallen to 1/e."""
_HIP, _SHOULDER, _STRIDE = 0.53, 0.82, 0.735
"""In a person's heights."""
_LEFT_SWING = 0.8
"""The share of a stride at which the left foot is quickest."""


class Receiver(NamedTuple):
    coverage: Coverage
    budget: float
    """m²: the SNR of 1 m² at 1 m on the boresight."""
    extinction: float
    """1/m."""
    velocity: Vector3
    """m/s, of the radar over the ground, in its own axes."""
    micro_doppler: bool
    ghosts: bool


class Rays(NamedTuple):
    patches: Records
    aims: Records
    hits: Hits


def extinction(weather: Weather) -> float:
    """1/m at 77 GHz. docs/radar.md has the laws."""
    fog_g_m3 = (24 / weather.fog_visibility_m) ** 1.54
    db_km = 3 * fog_g_m3 + 1.13 * weather.rain_mm_h**0.72 + 0.4 * weather.snow_mm_h
    return float(db_km * math.log(10) / 10 / 1000)


@lean_kernel
def scatter(rays: Rays, targets: Targets, receiver: Receiver, scatterers: Records) -> int:
    """Fill `scatterers`, which has room for two a ray, and return how many there are."""
    (patches, aims, hits), count = rays, 0
    for packet, patch in enumerate(patches):
        target = patch["target"]
        instance = NO_INSTANCE if target == STATIC else targets.actors[target]["id"]
        for lane in range(LANES):
            distance, ray = hits.distances[packet, lane], aims[packet, lane]
            is_own = hits.instances[packet, lane] == instance
            if not (is_own and receiver.coverage.min_range < distance < np.inf):
                continue
            surface, found = hits.surfaces[packet, lane], scatterers[count]
            direction = ray["direction"][0], ray["direction"][1], ray["direction"][2]
            level = math.sqrt(1 - direction[2] ** 2)
            area = patch["width"] * patch["height"] / LANES * level * distance**2
            found["range"], found["azimuth"] = distance, ray["azimuth"]
            found["elevation"], found["is_ghost"] = ray["elevation"], False
            found["rcs"] = area * _reflectivity(surface, hits.cosines[packet, lane])
            found["snr"] = _snr(found, receiver)
            if found["snr"] < _FAINTEST_SNR:
                continue
            found["target"], found["instance_id"] = target, instance
            found["class_id"], found["ground_range_rate"] = surface >> 8, 0
            found["range_rate"] = -dot(direction, receiver.velocity)
            count += 1
            if target != STATIC:
                count += _on_target(scatterers[count - 1 :], direction, surface, targets, receiver)
    return count


@subroutine
def _reflectivity(surface: int, cosine: float) -> float:
    """Times `facing`."""
    if _IS_PERSON[surface >> 8]:
        return _PERSON_REFLECTIVITY
    return float(_REFLECTIVITY[surface & 255] * (_DIFFUSE * cosine + (1 - _DIFFUSE) * cosine**8))


@subroutine
def _snr(scatterer: Record, receiver: Receiver) -> float:
    coverage, distance = receiver.coverage, scatterer["range"]
    aside, up = scatterer["azimuth"] / coverage.azimuth, scatterer["elevation"] / coverage.elevation
    loss = _EDGE_LOSS * (aside**2 + up**2) + 2 * receiver.extinction * distance
    return float(receiver.budget * scatterer["rcs"] * math.exp(-loss) / distance**4)


@subroutine
def _on_target(
    rows: Records, direction: Vector3, surface: int, targets: Targets, receiver: Receiver
) -> int:
    """Give the first row its actor's motion. Returns 1 if the second is then its ghost, else 0."""
    found, ghost = rows[0], rows[1]
    target = found["target"]
    actor, rotation = targets.actors[target], targets.rotations[target]
    point = times(direction, found["range"])
    own = turned_back(rotation, minus(point, targets.positions[target]))
    forward = actor["speed"] * (_pace(actor, own, surface) if receiver.micro_doppler else 1.0)
    spin, drift = actor["yaw_rate"], actor["drift"]
    velocity = turned(rotation, (forward - spin * own[1], drift[0] + spin * own[0], 1.0 * drift[1]))
    found["ground_range_rate"] = dot(direction, velocity)
    found["range_rate"] += found["ground_range_rate"]
    if not receiver.ghosts:
        return 0

    # The echo goes straight out, and comes back off the ground that the actor stands on.
    up = rotation[0, 2], rotation[1, 2], rotation[2, 2]
    height = -dot(up, targets.positions[target])
    image = plus(point, times(up, -2 * own[2]))
    distance = math.sqrt(dot(image, image))
    arrival, sine = times(image, 1 / distance), (height + own[2]) / distance
    rows[1] = found
    ghost["range"], ghost["is_ghost"] = (found["range"] + distance) / 2, True
    ghost["azimuth"], ghost["elevation"] = math.atan2(image[1], image[0]), math.asin(arrival[2])
    ghost["rcs"] *= _BOUNCE * math.exp(-((sine / _ROUGH_SINE) ** 2))
    ghost["snr"] = _snr(ghost, receiver)
    mirrored = dot(arrival, plus(velocity, times(up, -2 * dot(up, velocity))))
    ghost["ground_range_rate"] = (found["ground_range_rate"] + mirrored) / 2
    ghost["range_rate"] = (found["range_rate"] + mirrored - dot(arrival, receiver.velocity)) / 2
    is_in_view = abs(ghost["elevation"]) < receiver.coverage.elevation
    return int(height > 0 and is_in_view and ghost["snr"] > _FAINTEST_SNR)


@subroutine
def _pace(actor: Record, own: Vector3, surface: int) -> float:
    """How many times its actor's speed a point has, which is at `own` in the actor's frame."""
    kind, width, height = actor["kind"], actor["size"][1], actor["size"][2]
    aside, up = own[1] / width, own[2] / height
    if WALKS[kind]:
        phase = actor["travelled"] / (_STRIDE * height) - _LEFT_SWING
        swing = math.cos(2 * math.pi * phase) * math.copysign(1, aside)
        if abs(aside) > 0.36 and up < _SHOULDER:  # An arm swings against the leg below it.
            return float(1 - swing * (_SHOULDER - up) / _SHOULDER)
        return float(1 + swing * max(1 - up / _HIP, 0))
    # A rolling wheel stands still at the road, and has twice the speed at its top.
    radius = 0.5 if height > 2.5 else 0.33
    is_at_wheels = own[2] < 2 * radius and (LEANS[kind] or abs(aside) > 0.35)
    is_wheel = DRIVES[kind] and is_at_wheels and _IS_OF_WHEELS[surface & 255]
    return own[2] / radius if is_wheel else 1.0
