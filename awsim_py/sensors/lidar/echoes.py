"""From what each beam hit to the points that the device reports.

    power = reflectivity · facing · exp(-2 · extinction · range) / range²

`facing` falls with the angle of incidence. An echo is lost if its power, times speckle, is below
the receiver's threshold. A wide beam is several rays, and those at about one range make one echo.
"""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Record, Records
from awsim_py.core.labels import Label
from awsim_py.jit.decorators import inlined, lean_kernel, subroutine
from awsim_py.jit.simd import (
    LANES,
    exponential,
    gather,
    lesser,
    load,
    sqrt,
    store,
    where,
)
from awsim_py.scene.rays.packets import Hits
from awsim_py.sensors.lidar.firing import AIM_ROWS, AZIMUTH, ELEVATION, X
from awsim_py.sensors.lidar.noise import (
    BLOCKAGE_DRAW,
    CLUTTER_DRAW,
    RANGE_DRAW,
    SPECKLE_DRAW,
    Noise,
)

FIRST, LAST, STRONGEST, DUAL = range(4)

SHOT = np.dtype([("slot", "i4"), ("time", "u4"), ("channel", "i4")])
"""A ray in firing order. Its slot is its place in the packets."""

ECHO = np.dtype([("range", "f4"), ("power", "f4"), ("intensity", "f4"), ("ray", "i4")])
"""`ray` is the first of the beam's rays to have a part in it, or -1 for the air."""

_SEPARATION_M = 1.0
"""Echoes nearer together than this merge."""
_EGO, _WEATHER = int(Label.EGO), int(Label.WEATHER)
_MIDDLE = 0
"""The first ray of a beam."""

# Autoware's return types. It has none for a first return.
_SINGLE = (0, 2, 1)
_STRONGEST_FIRST, _STRONGEST_LAST, _WEAK_FIRST, _WEAK_LAST, _ONLY = 3, 4, 5, 6, 7


class Receiver(NamedTuple):
    mode: int
    threshold: float
    extinction: float
    """1/m."""
    speckle: float
    """Standard deviation of the logarithm of an echo's power."""
    range_noise: float
    min_range: float
    max_range: float
    divergence: float
    """rad, the beam's greater width."""
    reports_ego: bool


class Light(NamedTuple):
    """What comes back along each ray, in float32 arrays that are shaped as its `Hits`."""

    powers: Floats
    """0 where the ray gives no echo, and -1 where its beam is masked."""
    intensities: Floats


class Sweep(NamedTuple):
    """Every beam of a scan, and what it met."""

    shots: Records
    """SHOT rows."""
    aims: Floats
    """Those of `firing.fire`, flattened."""
    hits: Hits
    """(rays of a beam, slots), as is `light`."""
    light: Light
    clutter: Floats
    """A pool from `sample_clutter`. It is empty in clear air."""


@lean_kernel
def illuminate(
    hits: Hits,
    reflectivity: Floats,
    receiver: Receiver,
    blocked: Floats,
    noise: Noise,
    light: Light,
) -> None:
    """Fill `light` for one ray of each beam. `blocked` is each beam's chance of being masked."""
    (normals, uniforms, draws), (powers, intensities) = noise, light
    for packet in range(len(powers)):
        at = packet * LANES
        distance, surface = load(hits.distances, at), load(hits.surfaces, at)
        own, cosine = gather(reflectivity, surface & 255), lesser(load(hits.cosines, at), 1)
        facing = where(own > 100, cosine * 0.25 + 0.75, sqrt(cosine) * 0.9 + 0.1)
        fading = exponential(lesser(distance, 1e4) * (-2 * receiver.extinction))
        intensity = own * facing * fading
        speckle = exponential(load(normals, draws[SPECKLE_DRAW, packet]) * receiver.speckle)
        power = where(distance < np.inf, intensity * speckle / (distance * distance * 100), 0.0)
        is_unreported = (distance < receiver.min_range) | (
            surface >> 8 == (-1 if receiver.reports_ego else _EGO)
        )
        is_masked = load(uniforms, draws[BLOCKAGE_DRAW, packet]) < load(blocked, at)
        store(powers, at, where(is_masked, -1.0, where(is_unreported, 0.0, power)))
        store(intensities, at, intensity)


@lean_kernel
def report(
    sweep: Sweep, receiver: Receiver, noise: Noise, echoes: Records, points: Records, tags: Records
) -> int:
    """Fill `points` and `tags`, and return how many there are.

    `echoes` is scratch: an ECHO row for each ray of a beam, and one more.
    """
    shots, aims, hits, (powers, intensities), clutter = sweep
    count = np.uint64(0)
    is_plain = len(powers) == 1 and len(clutter) == 0
    plain_type = _ONLY if receiver.mode == DUAL else _SINGLE[receiver.mode]
    for shot in shots:
        slot = np.uint64(shot["slot"])
        packet, lane = slot >> np.uint64(4), slot & np.uint64(15)
        normal = noise.normals[np.uint64(noise.draws[RANGE_DRAW, packet]) + lane]
        error = normal * np.float32(receiver.range_noise)
        if is_plain:
            distance = hits.distances[_MIDDLE, slot] + error
            _write(points[count], shot, aims, distance, intensities[_MIDDLE, slot], plain_type)
            tags[count]["class_id"] = hits.surfaces[_MIDDLE, slot] >> 8
            tags[count]["instance_id"] = hits.instances[_MIDDLE, slot]
            is_in_range = (distance > receiver.min_range) & (distance < receiver.max_range)
            count += np.uint64((powers[_MIDDLE, slot] > receiver.threshold) & is_in_range)
            continue
        if powers[_MIDDLE, slot] < 0:
            continue
        found = _gather_echoes(hits, sweep.light, slot, receiver, echoes)
        if len(clutter):
            distance, power = clutter[np.uint64(noise.draws[CLUTTER_DRAW, packet]) + lane]
            is_in_front = distance < hits.distances[_MIDDLE, slot] - _SEPARATION_M
            if power > receiver.threshold and is_in_front:
                echo = echoes[found]
                echo["range"], echo["power"], echo["ray"] = distance, power, -1
                echo["intensity"] = 100 * power * distance**2
                found += 1
        for choice, return_type in _choose(echoes, found, receiver.mode):
            distance = echoes[max(choice, 0)]["range"] + error
            if choice >= 0 and receiver.min_range < distance < receiver.max_range:
                echo, tag = echoes[choice], tags[count]
                _write(points[count], shot, aims, distance, echo["intensity"], return_type)
                ray = echo["ray"]
                tag["class_id"] = _WEATHER if ray < 0 else hits.surfaces[ray, slot] >> 8
                tag["instance_id"] = 0 if ray < 0 else hits.instances[ray, slot]
                count += np.uint64(1)
    return int(count)


@inlined
def _write(
    point: Record, shot: Record, aims: Floats, distance: float, intensity: float, return_type: int
) -> None:
    at = np.uint64((shot["slot"] >> 4) * (AIM_ROWS * LANES) + (shot["slot"] & 15))
    point["x"] = aims[at + np.uint64(X * LANES)] * distance
    point["y"] = aims[at + np.uint64((X + 1) * LANES)] * distance
    point["z"] = aims[at + np.uint64((X + 2) * LANES)] * distance
    point["azimuth"] = aims[at + np.uint64(AZIMUTH * LANES)]
    point["elevation"] = aims[at + np.uint64(ELEVATION * LANES)]
    point["intensity"], point["return_type"] = np.int32(intensity + np.float32(0.5)), return_type
    point["channel"] = shot["channel"]
    point["distance"] = distance
    point["time_stamp"] = shot["time"]


@subroutine
def _gather_echoes(
    hits: Hits, light: Light, slot: np.uint64, receiver: Receiver, echoes: Records
) -> int:
    """Fill rows of `echoes` with those above the threshold. Each has the range of its first ray."""
    powers, intensities = light
    rays, found = len(powers), 0
    for ray in range(rays):
        if powers[ray, slot] <= 0:
            continue
        distance = hits.distances[ray, slot]
        # A slanting surface stretches one echo over more than the separation.
        stretch = distance * receiver.divergence / max(hits.cosines[ray, slot], 0.01)
        same = 0
        while same < found and abs(echoes[same]["range"] - distance) > _SEPARATION_M + stretch:
            same += 1
        echo = echoes[same]
        if same == found:
            echo["range"], echo["power"], echo["intensity"], echo["ray"] = distance, 0, 0, ray
            found += 1
        echo["power"] += powers[ray, slot] / rays
        echo["intensity"] += intensities[ray, slot] / rays
    kept = 0
    for number in range(found):
        if echoes[number]["power"] > receiver.threshold:
            echoes[kept] = echoes[number]
            kept += 1
    return kept


@subroutine
def _choose(echoes: Records, found: int, mode: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """Two rows of `echoes`, or -1, each with its return type.

    A dual return is the strongest and the last, or the two strongest if those are one.
    """
    if found == 0:
        return (-1, 0), (-1, 0)
    first = last = strongest = 0
    for number in range(found):
        first = number if echoes[number]["range"] < echoes[first]["range"] else first
        last = number if echoes[number]["range"] > echoes[last]["range"] else last
        strongest = number if echoes[number]["power"] > echoes[strongest]["power"] else strongest
    if mode != DUAL:
        return ((first, last, strongest)[mode], _SINGLE[mode]), (-1, 0)
    if found == 1:
        return (0, _ONLY), (-1, 0)
    if strongest != last:
        return (strongest, _STRONGEST_FIRST), (last, _WEAK_LAST)
    second = first
    for number in range(found):
        if number != last and echoes[number]["power"] > echoes[second]["power"]:
            second = number
    return (second, _WEAK_FIRST), (last, _STRONGEST_LAST)
