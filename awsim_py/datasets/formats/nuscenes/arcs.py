"""A lane's centre line as the arcs and straight lines of the map expansion's `arcline_path_3`."""

import cmath
import math
from collections.abc import Iterator

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.datasets.formats.nuscenes.tables import Row

_TOLERANCE_M = 0.05
_STRAIGHT_RAD = 1e-4
_STRAIGHT_RADIUS_M = 999.999


def arcs_along(points: Floats) -> Iterator[Row]:
    """Few of them, end to end, through evenly spaced (n, 2) points."""
    places, middle = points[:, 0] + 1j * points[:, 1], len(points) // 2
    start, chord = complex(places[0]), complex(places[-1] - places[0])
    # On a circle, the chords to and from any point between the ends differ by half of the turn.
    turn = 2 * cmath.phase((places[-1] - places[middle]) * np.conj(places[middle] - start))
    turn = turn if len(points) > 2 and abs(turn) > _STRAIGHT_RAD else 0.0
    heading = cmath.phase(chord) - turn / 2
    local = (places - start) * cmath.exp(-1j * heading)
    radius = abs(chord) / (2 * math.sin(turn / 2)) if turn else 0.0
    errors = np.abs(local - 1j * radius) - abs(radius) if turn else local.imag
    if len(points) > 2 and (np.abs(errors).max() > _TOLERANCE_M or abs(turn) > math.pi):
        yield from arcs_along(points[: middle + 1])
        yield from arcs_along(points[middle:])
    elif chord:
        yield {
            "start_pose": [*points[0].tolist(), math.remainder(heading, math.tau)],
            "end_pose": [*points[-1].tolist(), math.remainder(heading + turn, math.tau)],
            "shape": "RSR" if turn < 0 else "LSL",
            "radius": abs(radius) or _STRAIGHT_RADIUS_M,
            "segment_length": [radius * turn, 0.0, 0.0] if turn else [0.0, abs(chord), 0.0],
        }
