"""Polylines: (n, 3) arrays of metres."""

import math

import numpy as np

from awsim_py.core.arrays import Floats


def stations(points: Floats) -> Floats:
    """(n,) distance along the line to each point."""
    return np.concatenate([[0.0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])


def at_stations(points: Floats, wanted: Floats) -> Floats:
    """The points at the given distances along the line."""
    along = stations(points)
    return np.column_stack([np.interp(wanted, along, column) for column in points.T])


def resampled(points: Floats, spacing: float) -> Floats:
    """At least two evenly spaced points, at most `spacing` apart, with the same ends."""
    length = stations(points)[-1]
    return at_stations(points, np.linspace(0, length, max(1, math.ceil(length / spacing)) + 1))


def densified(points: Floats, spacing: float) -> Floats:
    """The same line without repeated points, and with no segment longer than `spacing`."""
    along = np.unique(stations(points))
    pieces = np.ceil(np.diff(along) / spacing)
    counts = np.concatenate([[0], pieces.cumsum()])
    return at_stations(points, np.interp(np.arange(counts[-1] + 1), counts, along))


def smoothed(points: Floats, reach: int) -> Floats:
    """Evenly spaced points averaged over `reach` neighbours each way, with the same ends."""
    reach = min(reach, len(points) - 1)
    weights = np.hanning(2 * reach + 3)[1:-1]
    padded = np.pad(points - points[0], ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
    columns = [np.convolve(column, weights / weights.sum(), "valid") for column in padded.T]
    return np.asarray(np.column_stack(columns) + points[0])


def headings(points: Floats) -> Floats:
    """(n,) yaw of the line at each point, rad, without jumps of 2π."""
    tangent = np.gradient(points[:, :2], axis=0)
    return np.asarray(np.unwrap(np.arctan2(tangent[:, 1], tangent[:, 0])))


def left_normals(points: Floats) -> Floats:
    """(n, 3) level unit vectors that point to the left of the line."""
    yaw = headings(points)
    return np.column_stack([-np.sin(yaw), np.cos(yaw), np.zeros_like(yaw)])


def project(points: Floats, point: Floats) -> tuple[float, float]:
    """The station nearest to `point` in plan, and the distance to it, positive on the left."""
    start, segment = points[:-1, :2], np.diff(points[:, :2], axis=0)
    squared = np.maximum((segment**2).sum(axis=1), 1e-18)
    fraction = np.clip(((point[:2] - start) * segment).sum(axis=1) / squared, 0, 1)
    away = point[:2] - start - fraction[:, None] * segment
    distance = np.linalg.norm(away, axis=1)
    leftward = (segment[:, 0] * away[:, 1] - segment[:, 1] * away[:, 0]) / np.sqrt(squared)
    # At a corner two segments are equally near, and the one that faces the point knows its side.
    nearest = int(np.lexsort((-np.abs(leftward), distance.round(9)))[0])
    along = stations(points)
    station = along[nearest] + fraction[nearest] * (along[nearest + 1] - along[nearest])
    return float(station), math.copysign(distance[nearest], leftward[nearest])


def paired(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """The two bounds of a strip with points repeated, so that equal rows lie across from another.

    Each row advances the side that gives the shorter rung. Pairing by fraction of length instead
    would slant the rungs of a long winding lane, since its bounds differ in length at every bend.
    """
    lefts, rights = left[:, :2].tolist(), right[:, :2].tolist()
    rungs = [(0, 0)]
    i = j = 0
    for _ in range(len(lefts) + len(rights) - 2):
        via_left = math.dist(lefts[i + 1], rights[j]) if i + 1 < len(lefts) else math.inf
        via_right = math.dist(lefts[i], rights[j + 1]) if j + 1 < len(rights) else math.inf
        # The margin keeps rounding from choosing between equal diagonals.
        i, j = (i + 1, j) if via_left <= via_right + 1e-4 else (i, j + 1)
        rungs.append((i, j))
    rows = np.array(rungs if len(rungs) > 1 else rungs * 2)
    return left[rows[:, 0]], right[rows[:, 1]]
