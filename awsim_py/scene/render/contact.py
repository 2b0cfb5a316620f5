"""Ambient occlusion: the soft shadow beneath each actor, which needs no sun."""

from typing import TYPE_CHECKING

import numpy as np

from awsim_py.core.actors import DRIVES
from awsim_py.core.arrays import Record, Records
from awsim_py.core.geometry import rotations_from_rpy
from awsim_py.jit.decorators import inlined, subroutine
from awsim_py.jit.simd import LANES, fused, greater, load, magnitude, splat, sqrt, store
from awsim_py.jit.vectors import dot, minus
from awsim_py.scene.render import raster
from awsim_py.scene.render.colours import share_of
from awsim_py.scene.render.tile import HEIGHT, WIDTH, Tile, pixels_within
from awsim_py.scene.render.view import View

if TYPE_CHECKING:  # So that a change to it compiles no kernel again.
    from awsim_py.scene.figures import Figures

FOOTPRINT = np.dtype(
    [
        ("to_world", "f8", (3, 4)),  # a rigid frame under the actor's middle
        ("low", "f4", 3),  # the box of all that it darkens
        ("high", "f4", 3),
        ("fading", "f4"),  # m over which it fades towards the box's sides
        ("darkness", "f4"),  # in its middle
    ],
    align=True,
)

_REACH_M = 0.4
"""Above and below the actor's underside."""


def footprints(figures: "Figures") -> Records:
    """A FOOTPRINT for each figure. It follows a vehicle's pitch, but nobody's lean or tumble."""
    rotations, sizes = figures.rotations[0], figures.actors["size"]
    x, y, z = rotations[:, :, 0].T
    pitches = -np.arcsin(z.clip(-1, 1)) * DRIVES[figures.actors["kind"]]
    frames = rotations_from_rpy(np.column_stack([0 * x, pitches, np.arctan2(y, x)]))
    halves = (np.abs(frames.swapaxes(1, 2) @ rotations) @ sizes[..., None])[..., 0] / 2
    middles = figures.positions[0] + rotations[:, :, 2] * sizes[:, 2:] / 2
    breadths = sizes[:, :2].min(axis=1)
    rows = np.zeros(len(sizes), FOOTPRINT)
    rows["to_world"] = np.dstack([frames, middles - frames[:, :, 2] * halves[:, 2:]])
    rows["fading"] = (0.55 * breadths).clip(0.3, 1.0)
    rows["high"][:, :2] = halves[:, :2] + 0.6 * rows["fading"][:, None]
    rows["high"][:, 2] = _REACH_M
    rows["low"], rows["darkness"] = -rows["high"], (0.25 + 0.45 * breadths).clip(0.4, 0.93)
    return rows


@subroutine
def occlude(tile: Tile, view: View) -> None:
    """Fill a drawn tile's `openness`. The view's pieces are FOOTPRINT rows, with their outlines."""
    x, y = tile.frames[0]["x"], tile.frames[0]["y"]
    for at in range(0, HEIGHT * WIDTH, LANES):
        store(tile.openness, at, splat(1.0))
    for number in range(len(view.pieces)):
        outline = view.outlines[number]
        if not raster.overlaps(outline, x["low"], x["high"], y["low"], y["high"]):
            continue
        footprint, transform = view.pieces[number], view.transforms[number]
        if raster.shows(tile, transform, footprint["low"], footprint["high"]):
            first, last = pixels_within(x, outline["left"], outline["right"], WIDTH)
            top, bottom = pixels_within(y, outline["top"], outline["bottom"], HEIGHT)
            for row in range(top, bottom):
                for column in range(first & -LANES, last, LANES):
                    _darken(tile, row * WIDTH + column, footprint, transform)


@inlined
def _darken(tile: Tile, at: int, footprint: Record, transform: Record) -> None:
    depth, axes = 1 / load(tile.nearness, at), transform["matrix"]
    point = minus((load(tile.xs, at) * depth, load(tile.ys, at) * depth, depth), transform["shift"])
    high, per_metre = footprint["high"], np.float32(1) / footprint["fading"]
    along = greater(fused(magnitude(dot(point, axes[:, 0])) - high[0], per_metre, 1), 0)
    aside = greater(fused(magnitude(dot(point, axes[:, 1])) - high[1], per_metre, 1), 0)
    near = share_of(1 - sqrt(along * along + aside * aside))
    level = share_of((_REACH_M - magnitude(dot(point, axes[:, 2]))) * (1.25 / _REACH_M))
    hidden = near * near * (3 - near * 2) * level * footprint["darkness"]
    store(tile.openness, at, load(tile.openness, at) * (1 - hidden))
