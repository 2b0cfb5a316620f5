"""From what each beam hit to the points that the device reports.

    power = reflectivity · facing · exp(-2 · extinction · range) / range²

`facing` falls with the angle of incidence. An echo is lost if its power, times speckle, is below
the receiver's threshold. A wide beam is several rays, and those at about one range make one echo.
"""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Record, Records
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

FIRST, LAST, STRONGEST, DUAL = range(4)

SHOT = np.dtype([("slot", "i4"), ("time", "u4"), ("channel", "i4")])
"""A ray in firing order. Its slot is its place in the packets."""

_SEPARATION_M = 1.0
"""Echoes nearer together than this merge."""
_EGO, _WEATHER = int(Label.EGO), int(Label.WEATHER)
_RANGE, _POWER, _INTENSITY, _RAY = range(4)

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


@lean_kernel
def illuminate(
    hits: Hits,
    reflectivity: Floats,
    receiver: Receiver,
    blocked: Floats,
    pools: Floats,
    draws: Ints,
    powers: Floats,
    intensities: Floats,
) -> None:
    """Fill the last two for one ray of each beam. A ray that gives no echo has no power.

    `blocked` is each beam's chance of being masked. `pools` holds normal, then uniform numbers.
    """
    for packet in range(len(powers)):
        at = packet * LANES
        distance, surface = load(hits.distances, at), load(hits.surfaces, at)
        own, cosine = gather(reflectivity, surface & 255), lesser(load(hits.cosines, at), 1)
        facing = where(own > 100, cosine * 0.25 + 0.75, sqrt(cosine) * 0.9 + 0.1)
        fading = exponential(lesser(distance, 1e4) * (-2 * receiver.extinction))
        intensity = own * facing * fading
        speckle = exponential(load(pools, draws[2, packet]) * receiver.speckle)
        power = where(distance < np.inf, intensity * speckle / (distance * distance * 100), 0.0)
        is_unreported = (distance < receiver.min_range) | (
            surface >> 8 == (-1 if receiver.reports_ego else _EGO)
        )
        is_masked = load(pools, pools.shape[1] + draws[3, packet]) < load(blocked, at)
        store(powers, at, where(is_masked, -1.0, where(is_unreported, 0.0, power)))
        store(intensities, at, intensity)


@lean_kernel
def report(
    shots: Records,
    aims: Floats,
    hits: Hits,
    powers: Floats,
    intensities: Floats,
    clutter: Floats,
    receiver: Receiver,
    normals: Floats,
    draws: Ints,
    echoes: Floats,
    points: Records,
    tags: Records,
) -> int:
    """Fill `points` and `tags`, and return how many there are.

    `hits`, `powers` and `intensities` are (rays of a beam, slots), the middle ray first. `clutter`
    is empty in clear air. `echoes` is (rays of a beam + 1, 4) of scratch.
    """
    count = np.uint64(0)
    is_plain = len(powers) == 1 and len(clutter) == 0
    plain_type = _ONLY if receiver.mode == DUAL else _SINGLE[receiver.mode]
    for shot in shots:
        slot = np.uint64(shot["slot"])
        packet, lane = slot >> np.uint64(4), slot & np.uint64(15)
        noise = normals[np.uint64(draws[4, packet]) + lane] * np.float32(receiver.range_noise)
        if is_plain:
            distance = hits.distances[0, slot] + noise
            _write(points[count], shot, aims, distance, intensities[0, slot], plain_type)
            tags[count]["class_id"] = hits.surfaces[0, slot] >> 8
            tags[count]["instance_id"] = hits.instances[0, slot]
            is_in_range = (distance > receiver.min_range) & (distance < receiver.max_range)
            count += np.uint64((powers[0, slot] > receiver.threshold) & is_in_range)
            continue
        if powers[0, slot] < 0:
            continue
        found = _gather_echoes(hits, powers, intensities, slot, receiver, echoes)
        if len(clutter):
            air = clutter[np.uint64(draws[5, packet]) + lane]
            if air[1] > receiver.threshold and air[0] < hits.distances[0, slot] - _SEPARATION_M:
                echo = echoes[found]
                echo[_RANGE], echo[_POWER], echo[_RAY] = air[0], air[1], -1
                echo[_INTENSITY] = 100 * air[1] * air[0] ** 2
                found += 1
        for choice, return_type in _choose(echoes, found, receiver.mode):
            distance = echoes[max(choice, 0), _RANGE] + noise
            if choice >= 0 and receiver.min_range < distance < receiver.max_range:
                echo, tag = echoes[choice], tags[count]
                _write(points[count], shot, aims, distance, echo[_INTENSITY], return_type)
                ray = int(echo[_RAY])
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
    hits: Hits,
    powers: Floats,
    intensities: Floats,
    slot: np.uint64,
    receiver: Receiver,
    echoes: Floats,
) -> int:
    """Fill rows of `echoes` with those above the threshold. Each has the range of its first ray."""
    rays, found = len(powers), 0
    for ray in range(rays):
        if powers[ray, slot] <= 0:
            continue
        distance = hits.distances[ray, slot]
        # A slanting surface stretches one echo over more than the separation.
        stretch = distance * receiver.divergence / max(hits.cosines[ray, slot], 0.01)
        same = 0
        while same < found and abs(echoes[same, _RANGE] - distance) > _SEPARATION_M + stretch:
            same += 1
        echo = echoes[same]
        if same == found:
            echo[_RANGE], echo[_POWER], echo[_INTENSITY], echo[_RAY] = distance, 0, 0, ray
            found += 1
        echo[_POWER] += powers[ray, slot] / rays
        echo[_INTENSITY] += intensities[ray, slot] / rays
    kept = 0
    for number in range(found):
        if echoes[number, _POWER] > receiver.threshold:
            for column in range(4):
                echoes[kept, column] = echoes[number, column]
            kept += 1
    return kept


@subroutine
def _choose(echoes: Floats, found: int, mode: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """Two rows of `echoes`, or -1, each with its return type.

    A dual return is the strongest and the last, or the two strongest if those are one.
    """
    if found == 0:
        return (-1, 0), (-1, 0)
    first = last = strongest = 0
    for number in range(found):
        first = number if echoes[number, _RANGE] < echoes[first, _RANGE] else first
        last = number if echoes[number, _RANGE] > echoes[last, _RANGE] else last
        strongest = number if echoes[number, _POWER] > echoes[strongest, _POWER] else strongest
    if mode != DUAL:
        return ((first, last, strongest)[mode], _SINGLE[mode]), (-1, 0)
    if found == 1:
        return (0, _ONLY), (-1, 0)
    if strongest != last:
        return (strongest, _STRONGEST_FIRST), (last, _WEAK_LAST)
    second = first
    for number in range(found):
        if number != last and echoes[number, _POWER] > echoes[second, _POWER]:
            second = number
    return (second, _WEAK_FIRST), (last, _STRONGEST_LAST)
