"""The world from one eye: what takes the scenery, and each piece of an actor, into its frame."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Records
from awsim_py.scene.render.surfaces import SCENERY, Look

TRANSFORM = np.dtype(
    [("matrix", "f4", (3, 3)), ("pivot", "f4", 3), ("shift", "f4", 3), ("turn", "f4", (3, 3))]
)
"""A point p is seen at matrix @ (p - pivot) + shift. A pivot near the eye keeps float32 fine.
`turn` takes a normal to the map's axes: it is the piece's rotation, without its scale."""

OUTLINE = np.dtype([("left", "f4"), ("right", "f4"), ("top", "f4"), ("bottom", "f4")])
"""The lowest and highest x, then y, of the directions in which a piece lies."""


class View(NamedTuple):
    pieces: Records
    """PLACED rows, or others that have its `to_world`, `low` and `high`."""
    transforms: Records
    """A TRANSFORM for each piece, and a last one, at SCENERY."""
    outlines: Records
    """An OUTLINE for each piece, once `raster.outline_pieces` has filled them."""
    look: Look


def view_from(axes: Floats, eye: Floats, pieces: Records, look: Look) -> View:
    """`axes` has the view's right, down and forward as rows."""
    transforms, pivot = np.zeros(len(pieces) + 1, TRANSFORM), eye.astype(np.float32)
    seen = axes @ (pieces["to_world"] - np.outer(eye, (0, 0, 0, 1)))
    transforms["matrix"][:SCENERY], transforms["shift"][:SCENERY] = seen[..., :3], seen[..., 3]
    scaled = pieces["to_world"][..., :3]
    scales = np.sqrt(np.einsum("pij,pij->pj", scaled, scaled))
    transforms["turn"][:SCENERY] = scaled / np.maximum(scales, 1e-12)[:, None]
    transforms[SCENERY] = axes, pivot, axes @ (pivot - eye), np.eye(3)
    return View(pieces, transforms, np.empty(len(pieces), OUTLINE), look)
