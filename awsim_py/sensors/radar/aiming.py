"""Where a radar's rays go. A *patch* is a rectangle of directions, sampled by one packet of rays.

A fixed fan of patches samples the static world. Each actor in view gets patches of its own, so it
is sampled as well at 200 m as at 20 m, and never slips between two rays.

A radar's *pose* is (4, 3): the rows of its rotation, then its position from the world's origin.
"""

import math
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Records
from awsim_py.jit.decorators import kernel, lean_kernel, subroutine
from awsim_py.jit.simd import LANES
from awsim_py.jit.vectors import minus
from awsim_py.scene.figures import axes_of
from awsim_py.scene.rays.packets import DIRECTION, KNOT, ORIGIN, REACH

Vector3 = tuple[float, float, float]

STATIC = -1
"""The `target` of a patch of the fan."""

PATCH = np.dtype(
    [
        ("azimuth", "f8"),  # rad, anticlockwise: the lower edge, as is the next
        ("elevation", "f8"),
        ("width", "f8"),  # rad
        ("height", "f8"),
        ("reach", "f8"),  # m
        ("target", "i8"),  # a row of `Targets`
    ]
)
AIM = np.dtype([("azimuth", "f8"), ("elevation", "f8"), ("direction", "f8", 3)])
"""One ray in the radar's frame."""

_FAN_ROW = math.radians(8)
_PATCH_WIDTH = math.radians(2)
_MOST_PATCHES = 6
"""Of one actor."""
_LATTICE_STEP = 7
"""Ray k of a patch is in column k and row 7k, so that no two share an azimuth or an elevation."""


class Targets(NamedTuple):
    """The actors, in the radar's frame."""

    actors: Records
    """(n,) ACTOR."""
    positions: Floats
    """(n, 3) m, of the middle of each box's underside."""
    rotations: Floats
    """(n, 3, 3)."""


class Coverage(NamedTuple):
    azimuth: float
    """rad, to either side, as is the next."""
    elevation: float
    min_range: float
    max_range: float


def fan(coverage: Coverage, rays: int) -> Records:
    """PATCH rows that tile the view with about that many rays."""
    rows = max(round(2 * coverage.elevation / _FAN_ROW), 1)
    columns = max(round(rays / LANES / rows), 1)
    patches = np.zeros((columns, rows), PATCH)
    patches["width"], patches["height"] = (
        2 * coverage.azimuth / columns,
        2 * coverage.elevation / rows,
    )
    patches["azimuth"] = np.arange(columns)[:, None] * patches["width"] - coverage.azimuth
    patches["elevation"] = np.arange(rows) * patches["height"] - coverage.elevation
    patches["target"], patches["reach"] = STATIC, coverage.max_range
    return patches.ravel()


@kernel
def in_view(
    actors: Records, pose: Floats, origin: Floats, coverage: Coverage
) -> tuple[Targets, Floats, Floats, Floats]:
    """The actors that may reach into the coverage.

    Then come their distances in m, and their positions and rotations about the world's `origin`.
    """
    kept, distances, count = np.empty_like(actors), np.empty(len(actors)), 0
    places, turns = np.empty((2, len(actors), 3)), np.empty((2, len(actors), 3, 3))
    for actor in actors:
        place = minus(actor["position"], origin)
        x, y, z = own = turned_back(pose, minus(place, pose[3]))
        size, distance = actor["size"], math.sqrt(x * x + y * y + z * z)
        radius = math.sqrt(size[0] ** 2 / 4 + size[1] ** 2 / 4 + size[2] ** 2)
        outside = abs(y) * math.cos(coverage.azimuth) - x * math.sin(coverage.azimuth)
        if outside > radius or distance - radius > coverage.max_range:
            continue
        kept[count], distances[count] = actor, distance
        for column, axis in enumerate(axes_of(actor["rpy"])):
            seen = turned_back(pose, axis)
            places[0, count, column], places[1, count, column] = own[column], place[column]
            for row in range(3):
                turns[0, count, row, column], turns[1, count, row, column] = seen[row], axis[row]
        count += 1
    targets = Targets(kept[:count], places[0][:count], turns[0][:count])
    return targets, distances[:count], places[1][:count], turns[1][:count]


@kernel
def with_targets(fan: Records, targets: Targets, coverage: Coverage) -> Records:
    """The fan's PATCH rows, then those that cover what is in view of each target's box."""
    patches, count = np.empty(len(fan) + _MOST_PATCHES * len(targets.actors), PATCH), len(fan)
    for row in range(count):
        patches[row] = fan[row]
    for target, actor in enumerate(targets.actors):
        position, rotation = targets.positions[target], targets.rotations[target]
        right, left, low, high, furthest = _outline(position, rotation, actor["size"])
        right, left = max(right, -coverage.azimuth), min(left, coverage.azimuth)
        low, high = max(low, -coverage.elevation), min(high, coverage.elevation)
        if right >= left or low >= high:
            continue
        columns = min(math.ceil((left - right) / _PATCH_WIDTH), _MOST_PATCHES)
        for column in range(columns):
            patch = patches[count + column]
            patch["width"], patch["height"] = (left - right) / columns, high - low
            patch["azimuth"], patch["elevation"] = right + column * patch["width"], low
            patch["target"], patch["reach"] = target, min(furthest, coverage.max_range)
        count += columns
    return patches[:count]


@subroutine
def _outline(
    position: Floats, rotation: Floats, size: Floats
) -> tuple[float, float, float, float, float]:
    """A box's least and greatest azimuth and elevation, and how far away it ends."""
    middle = math.atan2(position[1], position[0])
    right, left, bottom, top, furthest = np.inf, -np.inf, np.inf, -np.inf, 0.0
    for corner in range(8):
        own = ((corner & 1) - 0.5) * size[0], (corner >> 1 & 1) * size[1] - size[1] / 2
        x, y, z = turned(rotation, (own[0], own[1], (corner >> 2) * size[2]))
        x, y, z = x + position[0], y + position[1], z + position[2]
        aside = math.atan2(position[0] * y - position[1] * x, position[0] * x + position[1] * y)
        right, left = min(right, middle + aside), max(left, middle + aside)
        bottom, top, furthest = min(bottom, z), max(top, z), max(furthest, math.hypot(x, y))
    along, across, _ = turned_back(rotation, (position[0], position[1], position[2]))
    nearest = math.hypot(max(abs(along) - size[0] / 2, 0), max(abs(across) - size[1] / 2, 0))
    low = math.atan2(bottom, nearest if bottom < 0 else furthest)
    high = math.atan2(top, nearest if top > 0 else furthest)
    return right, left, low, high, math.hypot(furthest, max(top, -bottom))


@lean_kernel
def aim(patches: Records, shift: Floats, pose: Floats, rays: Floats, aims: Records) -> None:
    """Fill a packet of `rays`, and a row of the (patches, LANES) `aims`, for each patch.

    `shift` is (2,) from 0 to 1, and moves all rays within their patches.
    """
    for packet, patch in enumerate(patches):
        for lane in range(LANES):
            across, up = lane / LANES + shift[0], lane * _LATTICE_STEP / LANES + shift[1]
            azimuth = patch["azimuth"] + patch["width"] * (across - int(across))
            elevation = patch["elevation"] + patch["height"] * (up - int(up))
            level = math.cos(elevation)
            own = level * math.cos(azimuth), level * math.sin(azimuth), math.sin(elevation)
            ray, direction = aims[packet, lane], turned(pose, own)
            ray["azimuth"], ray["elevation"] = azimuth, elevation
            for axis in range(3):
                ray["direction"][axis] = own[axis]
                rays[packet, ORIGIN + axis, lane] = pose[3, axis]
                rays[packet, DIRECTION + axis, lane] = direction[axis]
            rays[packet, REACH, lane], rays[packet, KNOT, lane] = patch["reach"], 0


@subroutine
def turned(rotation: Floats, vector: Vector3) -> Vector3:
    x, y, z = vector
    return (
        rotation[0, 0] * x + rotation[0, 1] * y + rotation[0, 2] * z,
        rotation[1, 0] * x + rotation[1, 1] * y + rotation[1, 2] * z,
        rotation[2, 0] * x + rotation[2, 1] * y + rotation[2, 2] * z,
    )


@subroutine
def turned_back(rotation: Floats, vector: Vector3) -> Vector3:
    x, y, z = vector
    return (
        rotation[0, 0] * x + rotation[1, 0] * y + rotation[2, 0] * z,
        rotation[0, 1] * x + rotation[1, 1] * y + rotation[2, 1] * z,
        rotation[0, 2] * x + rotation[1, 2] * y + rotation[2, 2] * z,
    )
