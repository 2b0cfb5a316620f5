"""From a sweep's hits to its points, in firing order."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Ints, Records
from awsim_py.jit.decorators import lean_kernel
from awsim_py.jit.records import scatter_records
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

_NUMBER, _TIME, _CHANNEL, _SHOT_ROWS = range(4)
"""Rows of the shots' table."""
_TAKEN, COUNT = range(2)
"""Of a cursor: the next place to leave the ring, and where in the cloud it would go."""
_LOST = 255
"""The class of a point that is left out."""


class Shots(NamedTuple):
    """How a pattern's packets fall into firing order."""

    table: Ints
    """(packets, _SHOT_ROWS, LANES) int32: each ray's place in it, time stamp and channel."""
    settled: Ints
    """(packets,) how many of the first rays are in no later packet."""
    furthest: Ints
    """(packets,) the last ray that is in this packet or an earlier one."""
    window: int
    """A power of two. No ray comes so many places before its turn."""


class Report(NamedTuple):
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


class Recording(NamedTuple):
    """A cloud that is being filled. Echoes wait for their turn in a ring, which stays in cache."""

    cloud: Cloud
    ring: Cloud
    cursor: Ints
    room: Room


def shots_of(pattern: Pattern, period_ns: float) -> Shots:
    packets, times = pattern.packets, (pattern.rays["time"] * period_ns).round().astype(np.int64)
    table = aligned(len(packets), _SHOT_ROWS, LANES).view(np.int32)
    table[:] = np.stack([packets, times[packets], pattern.rays["channel"][packets]], axis=1)
    unseen = np.minimum.accumulate(packets.min(axis=1)[::-1])[::-1]
    furthest = np.maximum.accumulate(packets.max(axis=1))
    window = 2 ** int((furthest - unseen).max()).bit_length()
    return Shots(table, np.append(unseen[1:], len(times)), furthest, window)


def empty_cloud(rules: Report, rays: int | None = None) -> Cloud:
    """With a place for each return of so many rays, or else of the whole sweep."""
    places = (rays or rules.shots.settled[-1]) * rules.receiver.returns
    return Cloud(np.empty(places, XYZIRCAEDT), np.empty(places, TAG))


def recording(rules: Report, rays_of_a_beam: int, cloud: Cloud, first_ray: int) -> Recording:
    returns = rules.receiver.returns
    cursor, ring = np.array([first_ray * returns] * 2), empty_cloud(rules, rules.shots.window)
    return Recording(cloud, ring, cursor, echo_room(rays_of_a_beam, returns))


@lean_kernel
def report(
    volley: Volley, rules: Report, hits: Hits, kept: Recording, first: int, last: int
) -> None:
    """Record a range of packets. Their `hits` are each (rays of a beam, packets · LANES)."""
    (shots, settled, _, _), receiver, conditions, jitter = rules
    (cloud, ring, cursor, room), noise, choices = kept, volley.noise, kept.room.choices
    taken, count, wrap = np.uint64(cursor[_TAKEN]), np.uint64(cursor[COUNT]), len(ring.points) - 1
    for packet in range(first, last):
        fetch_packet(shots, packet + AHEAD, _SHOT_ROWS)
        fetch_packet(volley.table, packet + FLOCK, TABLE_ROWS)
        met = Met(hits, (packet - first) * LANES, packet)
        choose_echoes(met, conditions, receiver, noise, room)
        (x, y, z), azimuth, elevation = reported_aim(volley, packet, jitter)
        error = normals_of(noise, RANGE_DRAW, packet) * receiver.range_noise
        for choice in range(len(choices)):
            distance, time = row_of(choices, choice, RANGE) + error, row_of(shots, packet, _TIME)
            small = to_ints(row_of(choices, choice, INTENSITY) + 0.5) & 255
            small |= to_ints(row_of(choices, choice, RETURN_TYPE)) << 8
            small |= row_of(shots, packet, _CHANNEL) << 16
            places = (row_of(shots, packet, _NUMBER) * len(choices) + choice) & wrap
            xyz = x * distance, y * distance, z * distance
            scatter_records(ring.points, places, *xyz, small, azimuth, elevation, distance, time)
            is_kept = (distance > receiver.min_range) & (distance < receiver.max_range)
            label = where(is_kept, to_ints(row_of(choices, choice, LABEL)), _LOST)
            scatter_records(ring.tags, places, load(room.instances, choice * LANES), label)
        end = np.uint64(settled[packet] * len(choices))
        while taken < end:
            place, taken = taken & np.uint64(wrap), taken + np.uint64(1)
            is_there = ring.tags[place]["class_id"] != _LOST
            prefetch(cloud.points, count + np.uint64(AHEAD * LANES))
            cloud.points[count], cloud.tags[count] = ring.points[place], ring.tags[place]
            count += np.uint64(is_there)
    cursor[_TAKEN], cursor[COUNT] = taken, count
