"""The actors and the ego as a sensor sees them: unit models, posed over a stretch of time."""

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.core.labels import NO_INSTANCE
from awsim_py.core.snapshot import ACTOR, Snapshot
from awsim_py.jit.decorators import lean_kernel, subroutine
from awsim_py.jit.vectors import Triple, minus

if TYPE_CHECKING:  # So that a change to it compiles no kernel again.
    from awsim_py.scene.models.catalogue import Models


class Figures(NamedTuple):
    """The ego, if it is shown, is the last. A *knot* is one of some evenly spaced instants."""

    actors: Records
    """(n,) ACTOR at the first knot."""
    models: Ints
    """(n,)."""
    positions: Floats
    """(knots, n, 3) m from the world's origin."""
    rotations: Floats
    """(knots, n, 3, 3)."""


def pose_figures(
    knots: Sequence[Snapshot],
    models: "Models",
    origin: Floats,
    reach: float,
    ego_body: Floats | None,
    detail: float | None = None,
) -> Figures:
    """Those within `reach` of the ego at the first knot. One that then leaves stays where it was.

    `ego_body` is (2, 3): the lowest and highest corner of the ego's box in `base_link`.
    `detail` is a camera's pixels per radian, or less for coarser models. Rays leave it unset.
    """
    first, tables = knots[0], [np.ascontiguousarray(knot.actors) for knot in knots]
    # Straight from their buffers, since `joined_records` would copy them twice.
    everyone = np.frombuffer(bytearray().join(cast("list[bytes]", tables)), ACTOR)
    ends = np.array([0, *itertools.accumulate(map(len, tables))])
    rows, distances = np.empty(len(tables[0]), np.int64), np.zeros(len(tables[0]) + 1)
    count = _near(everyone, (*first.ego.pose.position.tolist(), float(reach)), rows, distances)
    actors = np.zeros(count + (ego_body is not None), ACTOR)
    shape, distances = (len(knots), len(actors), 3), distances[: len(actors)]
    figures = Figures(actors, rows, np.empty(shape), np.empty((*shape, 3)))
    _follow(everyone, ends, rows[:count], origin, figures)
    numbers = models.numbers(actors, distances, detail)
    if ego_body is not None:
        ego, ((x0, y0, z0), (x1, y1, z1)) = actors[-1], ego_body.tolist()
        ego["id"], ego["size"] = NO_INSTANCE, (x1 - x0, y1 - y0, z1 - z0)
        ego["lamps"] = first.ego.lamps
        ego["speed"], ego["yaw_rate"] = first.ego.velocity[0], first.ego.angular_velocity[2]
        numbers[-1] = models.ego if detail is None else models.ego_in_pictures
        positions, rotations = ego_track(knots)
        underside = rotations @ ((x0 + x1) / 2, (y0 + y1) / 2, z0)
        figures.positions[:, -1], figures.rotations[:, -1] = (
            positions + underside - origin,
            rotations,
        )
    return figures._replace(models=numbers)


def ego_track(knots: Sequence[Snapshot]) -> tuple[Floats, Floats]:
    """Of `base_link` in the map: (knots, 3) positions and (knots, 3, 3) rotations."""
    poses = [knot.ego.pose for knot in knots]
    return np.array([pose.position for pose in poses]), np.array([pose.rotation for pose in poses])


@lean_kernel
def _near(actors: Records, ball: tuple[float, ...], rows: Ints, distances: Floats) -> int:
    """List those of the first actors that may reach into a ball: x, y, z and radius."""
    count = 0
    for row in range(len(rows)):
        x, y, z = minus(actors[row]["position"], ball)
        distance = math.sqrt(x * x + y * y + z * z)
        if distance < ball[3] + actors[row]["size"][0] + 10:
            rows[count], distances[count], count = row, distance, count + 1
    return count


@lean_kernel
def _follow(everyone: Records, ends: Ints, rows: Ints, origin: Floats, figures: Figures) -> None:
    """Fill in the figures of some rows of the first knot. `ends` parts `everyone` into knots."""
    actors, _, positions, rotations = figures
    for figure in range(len(rows)):
        found, row = rows[figure], rows[figure]
        actors[figure] = everyone[found]
        for knot in range(len(positions)):
            count = ends[knot + 1] - ends[knot]
            for step in range(count):  # Outwards from where it last was: 0, -1, 1, -2 and so on.
                tried = (row + (step // 2 ^ -(step % 2))) % count
                if everyone[ends[knot] + tried]["id"] == actors[figure]["id"]:
                    found, row = ends[knot] + tried, tried
                    break
            axes = axes_of(everyone[found]["rpy"])
            for axis in range(3):
                positions[knot, figure, axis] = everyone[found]["position"][axis] - origin[axis]
                for column in range(3):
                    rotations[knot, figure, axis, column] = axes[column][axis]


@subroutine
def axes_of(rpy: Floats) -> tuple[Triple, Triple, Triple]:
    """The columns of `rotation_from_rpy`."""
    sr, sp, sy = math.sin(rpy[0]), math.sin(rpy[1]), math.sin(rpy[2])
    cr, cp, cy = math.cos(rpy[0]), math.cos(rpy[1]), math.cos(rpy[2])
    return (
        (cy * cp, sy * cp, -sp),
        (cy * sp * sr - sy * cr, sy * sp * sr + cy * cr, cp * sr),
        (cy * sp * cr + sy * sr, sy * sp * cr - cy * sr, cp * cr),
    )
