"""The actors and the ego as a sensor sees them: unit models, posed over a stretch of time."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.core.geometry import rotations_from_rpy
from awsim_py.core.labels import NO_INSTANCE
from awsim_py.core.snapshot import ACTOR, Snapshot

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
    first = knots[0]
    away = np.linalg.norm(first.actors["position"] - first.ego.pose.position, axis=1)
    rows = np.flatnonzero(away < reach + first.actors["size"][:, 0] + 10)
    count = len(rows)
    actors = np.zeros(count + (ego_body is not None), ACTOR)
    actors[:count] = first.actors[rows]
    positions, rpy = (np.tile(actors[field], (len(knots), 1, 1)) for field in ("position", "rpy"))
    for knot, snapshot in enumerate(knots[1:], 1):
        if np.array_equal(snapshot.actors["id"], first.actors["id"]):
            known, found = np.arange(count), rows
        else:
            ids = actors["id"][:count], snapshot.actors["id"]
            _, known, found = np.intersect1d(*ids, assume_unique=True, return_indices=True)
        positions[knot:, known] = snapshot.actors["position"][found]
        rpy[knot:, known] = snapshot.actors["rpy"][found]
    distances = np.zeros(len(actors))
    distances[:count] = away[rows]
    numbers, rotations = models.numbers(actors, distances, detail), rotations_from_rpy(rpy)
    if ego_body is not None:
        ego, underside = actors[-1], (*ego_body.mean(axis=0)[:2], ego_body[0, 2])
        ego["id"] = NO_INSTANCE
        ego["size"] = np.ptp(ego_body, axis=0)
        ego["lamps"] = first.ego.lamps
        ego["speed"], ego["yaw_rate"] = first.ego.velocity[0], first.ego.angular_velocity[2]
        numbers[-1] = models.ego if detail is None else models.ego_in_pictures
        rotations[:, -1] = [knot.ego.pose.rotation for knot in knots]
        positions[:, -1] = [knot.ego.pose.position for knot in knots] + rotations[:, -1] @ underside
    return Figures(actors, numbers, positions - origin, rotations)
