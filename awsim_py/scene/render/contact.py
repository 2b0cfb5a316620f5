"""Ambient occlusion: the soft shadow beneath each actor, which needs no sun."""

import math
from typing import TYPE_CHECKING

import numpy as np

from awsim_py.core.actors import DRIVES
from awsim_py.core.arrays import Bools, Record, Records
from awsim_py.jit.decorators import inlined, lean_kernel, subroutine
from awsim_py.jit.simd import LANES, fused, greater, load, magnitude, splat, sqrt, store
from awsim_py.jit.vectors import dot, minus
from awsim_py.scene.render import raster
from awsim_py.scene.render.colours import share_of
from awsim_py.scene.render.placing import pitched_and_yawed
from awsim_py.scene.render.tile import HEIGHT, WIDTH, Tile, directions, pixels_within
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

_UP = 2
_REACH_M = 0.4
"""Above and below the actor's underside."""


def footprints(figures: "Figures") -> Records:
    """A FOOTPRINT for each figure. It follows a vehicle's pitch, but nobody's lean or tumble."""
    rows = np.empty(len(figures.actors), FOOTPRINT)
    _fill_footprints(figures, DRIVES, rows)
    return rows


@lean_kernel
def _fill_footprints(figures: "Figures", drives: Bools, rows: Records) -> None:
    for number in range(len(rows)):
        actor, turn, row = figures.actors[number], figures.rotations[0, number], rows[number]
        size, out, high = actor["size"], row["to_world"], row["high"]
        pitch = -math.asin(min(max(turn[2, 0], -1.0), 1.0)) * drives[actor["kind"]]
        axes, breadth = (
            pitched_and_yawed(pitch, math.atan2(turn[1, 0], turn[0, 0])),
            min(size[0], size[1]),
        )
        row["fading"] = min(max(0.55 * breadth, 0.3), 1.0)
        row["darkness"] = min(max(0.25 + 0.45 * breadth, 0.4), 0.93)
        for axis in range(3):
            half = 0.0
            for side in range(3):
                half += (
                    abs(dot(axes[axis], (turn[0, side], turn[1, side], turn[2, side])))
                    * size[side]
                    / 2
                )
                out[side, axis] = axes[axis][side]
            high[axis] = _REACH_M if axis == _UP else half + 0.6 * row["fading"]
            row["low"][axis] = -high[axis]
        for axis in range(3):
            middle = figures.positions[0, number, axis] + turn[axis, _UP] * size[_UP] / 2
            out[axis, 3] = middle - axes[_UP][axis] * half


@subroutine
def occlude(tile: Tile, view: View) -> None:
    """Fill a drawn tile's `openness`. The view's pieces are FOOTPRINT rows, with their outlines."""
    frame = tile.frames[0]
    x, y, frame["is_occluded"] = frame["x"], frame["y"], False
    for number in range(len(view.pieces)):
        outline = view.outlines[number]
        if not raster.overlaps(outline, x["low"], x["high"], y["low"], y["high"]):
            continue
        footprint, transform = view.pieces[number], view.transforms[number]
        if raster.shows(tile, transform, footprint["low"], footprint["high"]):
            if not frame["is_occluded"]:
                frame["is_occluded"] = True
                for at in range(0, HEIGHT * WIDTH, LANES):
                    store(tile.openness, at, splat(1.0))
            first, last = pixels_within(x, outline["left"], outline["right"])
            top, bottom = pixels_within(y, outline["top"], outline["bottom"])
            for column in range(first & -LANES, last, LANES):
                for row in range(top, bottom):
                    _darken(tile, column * HEIGHT + row * LANES, footprint, transform)


@inlined
def _darken(tile: Tile, at: int, footprint: Record, transform: Record) -> None:
    depth, axes = 1 / load(tile.nearness, at), transform["matrix"]
    x, y = directions(tile, at)
    point = minus((x * depth, y * depth, depth), transform["shift"])
    high, per_metre = footprint["high"], np.float32(1) / footprint["fading"]
    along = greater(fused(magnitude(dot(point, axes[:, 0])) - high[0], per_metre, 1), 0)
    aside = greater(fused(magnitude(dot(point, axes[:, 1])) - high[1], per_metre, 1), 0)
    near = share_of(1 - sqrt(along * along + aside * aside))
    level = share_of((_REACH_M - magnitude(dot(point, axes[:, 2]))) * (1.25 / _REACH_M))
    hidden = near * near * (3 - near * 2) * level * footprint["darkness"]
    store(tile.openness, at, load(tile.openness, at) * (1 - hidden))
