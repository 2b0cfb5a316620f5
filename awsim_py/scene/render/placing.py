"""Puts each piece of the actors' models in its place."""

import math
from typing import TYPE_CHECKING, NamedTuple

from awsim_py.core.arrays import Floats, Ints, Record, Records
from awsim_py.jit.decorators import inlined, lean_kernel
from awsim_py.jit.vectors import Triple, dot

if TYPE_CHECKING:  # So that a change to it compiles no kernel again.
    from awsim_py.scene.figures import Figures


class Parts(NamedTuple):
    """The pieces of all models. The first two are as in `Models`."""

    first_piece: Ints
    pieces: Records
    blanks: Records
    """A PLACED row for each piece, with its box and its triangles."""


@lean_kernel
def place_pieces(
    figures: "Figures", parts: Parts, lit: Ints, paints: Ints, placed: Records
) -> None:
    """Fill PLACED rows for the first knot. `lit` and `paints` have a row for each figure."""
    count = 0
    for figure in range(len(figures.actors)):
        actor, model = figures.actors[figure], figures.models[figure]
        rotation, position = figures.rotations[0, figure], figures.positions[0, figure]
        for row in range(parts.first_piece[model], parts.first_piece[model + 1]):
            placed[count] = parts.blanks[row]
            out, count = placed[count], count + 1
            out["instance"], out["lit"] = actor["id"], lit[figure]
            for paint in range(paints.shape[1]):
                for channel in range(3):
                    out["paints"][paint, channel] = paints[figure, paint, channel]
            _pose(out["to_world"], parts.pieces[row], actor, rotation, position)


@inlined
def _pose(out: Floats, piece: Record, actor: Record, rotation: Floats, position: Floats) -> None:
    """A wheel is rolled and steered about its hub."""
    size, own = actor["size"], piece["size"]
    hub = piece["hub"][0] * size[0], piece["hub"][1] * size[1], piece["hub"][2] * size[2]
    rolled = actor["travelled"] / max(hub[2], 0.01) if hub[2] > 0 else 0.0
    steered = math.atan(0.6 * size[0] * actor["yaw_rate"] / max(actor["speed"], 0.5))
    spin = pitched_and_yawed(rolled, min(max(steered, -piece["lock"]), piece["lock"]))
    # A wheel turns before it is stretched to its actor's size, or it would wobble.
    stretch = size[0] / own[0], size[1] / own[1], size[2] / own[2]
    for row in range(3):
        x, y, z = rotation[row, 0], rotation[row, 1], rotation[row, 2]
        stretched = x * stretch[0], y * stretch[1], z * stretch[2]
        out[row, 3] = position[row] + dot((x, y, z), hub)
        for column in range(3):
            turned = dot(stretched, spin[column]) / max(stretch[column], 1e-9)
            out[row, column] = turned * size[column]
            out[row, 3] -= turned * hub[column]


@inlined
def pitched_and_yawed(pitch: float, yaw: float) -> tuple[Triple, Triple, Triple]:
    """The columns of Rz(yaw) Ry(pitch)."""
    sp, cp, sy, cy = math.sin(pitch), math.cos(pitch), math.sin(yaw), math.cos(yaw)
    return (cy * cp, sy * cp, -sp), (-sy, cy, 0.0), (cy * sp, sy * sp, cp)
