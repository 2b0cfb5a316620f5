"""From a sweep's hits to its points, in firing order."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Ints, Records
from awsim_py.jit.decorators import inlined, lean_kernel
from awsim_py.jit.records import store_records
from awsim_py.jit.simd import LANES, load, prefetch, to_ints, where
from awsim_py.scene.rays.packets import AHEAD, FLOCK, Hits, aligned, fetch_packet, row_of
from awsim_py.sensors.lidar.echoes import (
    INTENSITY,
    LABEL,
    RANGE,
    RETURN_TYPE,
    Conditions,
    Met,
    Receiver,
    Room,
    choose_echoes,
    echo_room,
)
from awsim_py.sensors.lidar.firing import TABLE_ROWS, Volley, reported_aim
from awsim_py.sensors.lidar.layouts import TAG, XYZIRCAEDT
from awsim_py.sensors.lidar.noise import RANGE_DRAW, normals_of
from awsim_py.sensors.lidar.pattern import Pattern

_TIME, _CHANNEL, _SHOT_ROWS = range(3)
"""Rows of the shots' table."""
_TAKEN, _COUNT = range(2)
"""Of a cursor: the next ray to leave the ring, and the number of points so far."""
_LOST = 255
"""The class of a point that is left out."""


class Shots(NamedTuple):
    """How a pattern's packets fall into firing order."""

    table: Ints
    """(packets, _SHOT_ROWS, LANES) int32: each ray's time stamp and channel."""
    slots: Ints
    """(rays,) uint32: where each is among the packets' lanes."""
    settled: Ints
    """(packets + 1,) how many rays have had their turn before each."""
    window: int
    """A power of two. No ray waits so many packets for its turn."""


class Rules(NamedTuple):
    """How hits become points."""

    shots: Shots
    receiver: Receiver
    conditions: Conditions
    jitter: float
    """rad, the standard deviation of the angles that a point reports."""


class Cloud(NamedTuple):
    points: Records
    """XYZIRCAEDT rows."""
    tags: Records
    """A TAG for each."""


class Packing(NamedTuple):
    """A cloud that is being filled."""

    cloud: Cloud
    ring: Cloud
    """Where echoes wait for their turn: a window of packets for each return."""
    cursor: Ints
    room: Room


def shots_of(pattern: Pattern, period_ns: float) -> Shots:
    packets, times = pattern.packets, (pattern.rays["time"] * period_ns).round().astype(np.int64)
    table = aligned(len(packets), _SHOT_ROWS, LANES).view(np.int32)
    table[:] = np.stack([times[packets], pattern.rays["channel"][packets]], axis=1)
    slots = np.empty(len(times), np.uint32)
    slots[packets.ravel()] = np.arange(packets.size)
    own = slots // LANES
    turns = np.maximum.accumulate(own)
    settled = turns.searchsorted(np.arange(len(packets) + 1))
    return Shots(table, slots, settled, 2 ** int((turns - own).max() + FLOCK).bit_length())


def start_packing(rules: Rules, rays_of_a_beam: int, first: int, last: int) -> Packing:
    """For the rays whose turn comes in a range of packets."""
    returns, shots = rules.receiver.returns, rules.shots
    start, waiting = int(shots.settled[first]), shots.window * LANES * returns
    most = (int(shots.settled[last]) - start) * returns
    return Packing(
        Cloud(np.empty(most, XYZIRCAEDT), np.empty(most, TAG)),
        Cloud(
            np.frombuffer(aligned(waiting * XYZIRCAEDT.itemsize // 4), XYZIRCAEDT),
            np.empty(waiting, TAG),
        ),
        np.array([start, 0]),
        echo_room(rays_of_a_beam, returns),
    )


def packed(packing: Packing) -> Cloud:
    (points, tags), count = packing.cloud, packing.cursor[_COUNT]
    return Cloud(points[:count], tags[:count])


@lean_kernel
def pack(volley: Volley, rules: Rules, hits: Hits, packing: Packing, first: int, last: int) -> None:
    """Pack a range of packets. Their `hits` are each (rays of a beam, packets · LANES)."""
    (shots, slots, settled, window), receiver, conditions, jitter = rules
    ring, room, noise, choices = packing.ring, packing.room, volley.noise, packing.room.choices
    for packet in range(first, last):
        fetch_packet(shots, packet + AHEAD, _SHOT_ROWS)
        fetch_packet(volley.table, packet + FLOCK, TABLE_ROWS)
        met = Met(hits, (packet - first) * LANES, packet)
        choose_echoes(met, conditions, receiver, noise, room)
        (x, y, z), azimuth, elevation = reported_aim(volley, packet, jitter)
        error = normals_of(noise, RANGE_DRAW, packet) * receiver.range_noise
        for choice in range(len(choices)):
            distance, time = row_of(choices, choice, RANGE) + error, row_of(shots, packet, _TIME)
            # Three small fields share a word.
            small = to_ints(row_of(choices, choice, INTENSITY) + 0.5) & 255
            small |= to_ints(row_of(choices, choice, RETURN_TYPE)) << 8
            small |= row_of(shots, packet, _CHANNEL) << 16
            is_kept = (distance > receiver.min_range) & (distance < receiver.max_range)
            label = where(is_kept, to_ints(row_of(choices, choice, LABEL)), _LOST)
            at = (choice * window + (packet & (window - 1))) * LANES
            xyz = x * distance, y * distance, z * distance
            store_records(ring.points, at, *xyz, small, azimuth, elevation, distance, time)
            store_records(ring.tags, at, load(room.instances, choice * LANES), label)
        if packet + 1 == last or (packet + 1) % FLOCK == 0:
            _take(slots, settled[packet + 1], len(choices), packing)


@inlined
def _take(slots: Ints, end: int, returns: int, packing: Packing) -> None:
    """Move the points of the rays before `end` from the ring to the cloud."""
    cloud, ring, cursor, _ = packing
    size, count = np.uint64(len(ring.tags) // returns), np.uint64(cursor[_COUNT])
    for ray in range(cursor[_TAKEN], end):
        soon = slots[np.uint64(min(ray + 2 * LANES, len(slots) - 1))] & (size - np.uint64(1))
        prefetch(ring.points, soon)
        prefetch(cloud.points, count + np.uint64(AHEAD * LANES))
        at = slots[np.uint64(ray)] & (size - np.uint64(1))
        while at < np.uint64(len(ring.tags)):
            if ring.tags[at]["class_id"] != _LOST:
                cloud.points[count], cloud.tags[count] = ring.points[at], ring.tags[at]
                count += np.uint64(1)
            at += size
    cursor[_TAKEN], cursor[_COUNT] = max(cursor[_TAKEN], end), count
