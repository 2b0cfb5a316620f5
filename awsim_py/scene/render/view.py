"""The world from one eye: what takes the scenery, and each piece of an actor, into its frame."""

import math
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Record, Records
from awsim_py.jit.decorators import subroutine
from awsim_py.jit.references import by_reference
from awsim_py.scene.render.surfaces import SCENERY, Look

TRANSFORM = np.dtype(
    [("matrix", "f4", (3, 3)), ("pivot", "f4", 3), ("shift", "f4", 3), ("turn", "f4", (3, 3))]
)
"""A point p is seen at matrix @ (p - pivot) + shift. A pivot near the eye keeps float32 fine.
`turn` takes a normal to the map's axes: it is the piece's rotation, without its scale."""

OUTLINE = np.dtype([("left", "f4"), ("right", "f4"), ("top", "f4"), ("bottom", "f4")])
"""The lowest and highest x, then y, of the directions in which a piece lies."""

_UNTURNED = np.eye(3)


@by_reference
class View(NamedTuple):
    pieces: Records
    """PLACED rows, or others that have its `to_world`, `low` and `high`."""
    axes: Floats
    """(3, 4) rows: its right, down and forward, each followed by the eye's place along that."""
    transforms: Records
    """A TRANSFORM for each piece, and a last one, at SCENERY."""
    outlines: Records
    """An OUTLINE for each piece. `raster.outline_pieces` fills in these and their transforms."""
    look: Look


def view_from(axes: Floats, eye: Floats, pieces: Records, look: Look) -> View:
    """`axes` has the view's right, down and forward as rows."""
    transforms, pivot = np.zeros(len(pieces) + 1, TRANSFORM), eye.astype(np.float32)
    transforms[SCENERY] = axes, pivot, axes @ (pivot - eye), _UNTURNED
    placed = np.empty((3, 4))
    placed[:, :3], placed[:, 3] = axes, axes @ eye
    return View(pieces, placed, transforms, np.empty(len(pieces), OUTLINE), look)


@subroutine
def set_transform(transform: Record, axes: Floats, to_world: Floats) -> None:
    """`axes` is as in `View`, and `to_world` a piece's."""
    for column in range(3):
        x, y, z = to_world[0, column], to_world[1, column], to_world[2, column]
        scale = 1 / max(math.sqrt(x * x + y * y + z * z), 1e-12)
        for row in range(3):
            transform["matrix"][row, column] = (
                axes[row, 0] * x + axes[row, 1] * y + axes[row, 2] * z
            )
            transform["turn"][row, column] = to_world[row, column] * scale
    x, y, z = to_world[0, 3], to_world[1, 3], to_world[2, 3]
    for row in range(3):
        along = axes[row, 0] * x + axes[row, 1] * y + axes[row, 2] * z
        transform["shift"][row] = along - axes[row, 3]
