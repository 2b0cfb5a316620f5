"""From what each beam hit to the echoes that the device reports.

    power = reflectivity · facing · exp(-2 · extinction · range) / range²

`facing` falls with the angle of incidence. An echo is lost if its power, times speckle, is below
the receiver's threshold. A wide beam is several rays, and those at about one range make one echo.
"""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.core.labels import Label
from awsim_py.jit.decorators import inlined, subroutine
from awsim_py.jit.simd import (
    LANES,
    exponential,
    gather,
    lesser,
    load,
    splat,
    sqrt,
    store,
    to_floats,
    where,
)
from awsim_py.scene.rays.packets import Hits, row_of, set_row
from awsim_py.sensors.lidar.noise import (
    BLOCKAGE_DRAW,
    CLUTTER_DRAW,
    SPECKLE_DRAW,
    Noise,
    normals_of,
    place_in_pool,
)

FIRST, LAST, STRONGEST, DUAL = range(4)

_POWER, _BRIGHTNESS, LIGHT_ROWS = range(3)
"""Rows of what comes back along a packet's rays. The power is 0 where a ray gives no echo, and -1
where its beam is masked."""
RANGE, INTENSITY, RETURN_TYPE, LABEL, CHOICE_ROWS = range(5)
"""Rows of the echoes that a packet's beams report. The range is inf where there is none."""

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

    @property
    def returns(self) -> int:
        """The most of one beam."""
        return 1 + (self.mode == DUAL)


class Met(NamedTuple):
    """What the beams of one packet met."""

    hits: Hits
    """Each has a row for each ray of a beam."""
    at: int
    """The packet's first column there."""
    packet: int


class Conditions(NamedTuple):
    reflectivity: Floats
    """float32, by material."""
    blocked: Floats
    """(packets, LANES) each beam's chance of being masked. It is empty if none has any."""
    clutter: Floats
    """A pool from `sample_clutter`. It is empty in clear air."""


class Room(NamedTuple):
    """For the work on one packet."""

    light: Floats
    """(rays of a beam, LIGHT_ROWS, LANES) float32."""
    echoes: Records
    """An ECHO row for each ray of a beam, and one more."""
    choices: Floats
    """(returns, CHOICE_ROWS, LANES) float32."""
    instances: Ints
    """(returns, LANES) int32: what each of those came from."""


def echo_room(rays_of_a_beam: int, returns: int) -> Room:
    return Room(
        np.empty((rays_of_a_beam, LIGHT_ROWS, LANES), np.float32),
        np.zeros(rays_of_a_beam + 1, ECHO),
        np.zeros((returns, CHOICE_ROWS, LANES), np.float32),
        np.zeros((returns, LANES), np.int32),
    )


@inlined
def choose_echoes(
    met: Met, conditions: Conditions, receiver: Receiver, noise: Noise, room: Room
) -> None:
    """Fill the room's `choices` and `instances`."""
    (hits, at, packet), light, choices = met, room.light, room.choices
    for ray in range(len(light)):
        _illuminate(met, conditions, receiver, noise, ray, light)
    for choice in range(len(choices)):
        set_row(choices, choice, RANGE, splat(np.inf))
    if len(light) > 1 or len(conditions.clutter):
        draw = place_in_pool(noise, CLUTTER_DRAW, packet)
        _choose_for_each_beam(met, conditions.clutter, receiver, draw, room)
        return
    is_seen = row_of(light, _MIDDLE, _POWER) > receiver.threshold
    return_type = _ONLY if receiver.mode == DUAL else _SINGLE[receiver.mode]
    set_row(choices, 0, RANGE, where(is_seen, load(hits.distances, at), np.inf))
    set_row(choices, 0, INTENSITY, row_of(light, _MIDDLE, _BRIGHTNESS))
    set_row(choices, 0, RETURN_TYPE, to_floats(splat(return_type)))
    set_row(choices, 0, LABEL, to_floats(load(hits.surfaces, at) >> 8))
    store(room.instances, 0, load(hits.instances, at))


@inlined
def _illuminate(
    met: Met, conditions: Conditions, receiver: Receiver, noise: Noise, ray: int, light: Floats
) -> None:
    hits, at, packet = met
    at += ray * hits.distances.shape[1]
    distance, surface = load(hits.distances, at), load(hits.surfaces, at)
    own, cosine = gather(conditions.reflectivity, surface & 255), lesser(load(hits.cosines, at), 1)
    facing = where(own > 100, cosine * 0.25 + 0.75, sqrt(cosine) * 0.9 + 0.1)
    fading = exponential(lesser(distance, 1e4) * (-2 * receiver.extinction))
    intensity = own * facing * fading
    speckle = exponential(normals_of(noise, SPECKLE_DRAW, packet) * receiver.speckle)
    power = where(distance < np.inf, intensity * speckle / (distance * distance * 100), 0.0)
    is_unreported = (distance < receiver.min_range) | (
        surface >> 8 == (-1 if receiver.reports_ego else _EGO)
    )
    power = where(is_unreported, 0.0, power)
    if len(conditions.blocked):
        chance = load(noise.uniforms, place_in_pool(noise, BLOCKAGE_DRAW, packet))
        power = where(chance < load(conditions.blocked, packet * LANES), -1.0, power)
    set_row(light, ray, _POWER, power)
    set_row(light, ray, _BRIGHTNESS, intensity)


@subroutine
def _choose_for_each_beam(
    met: Met, clutter: Floats, receiver: Receiver, draw: int, room: Room
) -> None:
    """For beams that can have several echoes. `draw` is the packet's place in the clutter."""
    (hits, at, _), (light, echoes, choices, instances) = met, room
    for lane in range(LANES):
        if light[_MIDDLE, _POWER, lane] < 0:
            continue
        slot = np.uint64(at + lane)
        found = _gather_echoes(hits, light, slot, receiver, echoes)
        if len(clutter):
            distance, power = clutter[draw + lane, 0], clutter[draw + lane, 1]
            is_in_front = distance < hits.distances[_MIDDLE, slot] - _SEPARATION_M
            if power > receiver.threshold and is_in_front:
                echo = echoes[found]
                echo["range"], echo["power"], echo["ray"] = distance, power, -1
                echo["intensity"] = 100 * power * distance * distance
                found += 1
        chosen = _choose(echoes, found, receiver.mode)
        for choice in range(len(choices)):
            number, return_type = chosen[choice]
            if number >= 0:
                echo, ray = echoes[number], echoes[number]["ray"]
                choices[choice, RANGE, lane] = echo["range"]
                choices[choice, INTENSITY, lane] = echo["intensity"]
                choices[choice, RETURN_TYPE, lane] = return_type
                choices[choice, LABEL, lane] = (
                    _WEATHER if ray < 0 else hits.surfaces[ray, slot] >> 8
                )
                instances[choice, lane] = 0 if ray < 0 else hits.instances[ray, slot]


@subroutine
def _gather_echoes(
    hits: Hits, light: Floats, slot: np.uint64, receiver: Receiver, echoes: Records
) -> int:
    """Fill rows of `echoes` with those above the threshold. Each has the range of its first ray."""
    rays, lane, found = len(light), slot % np.uint64(LANES), 0
    for ray in range(rays):
        if light[ray, _POWER, lane] <= 0:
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
        echo["power"] += light[ray, _POWER, lane] / rays
        echo["intensity"] += light[ray, _BRIGHTNESS, lane] / rays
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
