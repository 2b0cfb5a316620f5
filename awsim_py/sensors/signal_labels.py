"""The traffic lights in one picture, as plain values. docs/coco.md describes each key."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.geometry import Pose
from awsim_py.core.labels import Label
from awsim_py.core.snapshot import Aspect, Snapshot
from awsim_py.scene.built_heads import BuiltHead, Lamp
from awsim_py.scene.mesh import LAMPS_PER_LIGHT
from awsim_py.scene.render.lens import Lens
from awsim_py.scene.render.stage import lit_lamps
from awsim_py.sensors.masks import run_lengths, window

RANGE_M = 200.0
"""As far as Autoware looks for lights."""

_MARGIN_M = 0.03
"""For the rounding of depths."""
_LENS_M = 0.005
"""A point this near to the lenses' plane is on it, and not on the housing behind."""
_WIDEST_RAD = math.radians(70)
"""From further aside, a lens is a sliver under its visor."""


class Sighting(NamedTuple):
    """A head whose housing is in the field of view, hidden or not."""

    head: BuiltHead
    box: list[int]
    """The left, top, right and bottom pixel that it can reach."""
    nearest_m: float
    """The least depth that it can have."""


class SignalLabeller:
    def __init__(self, heads: Sequence[BuiltHead], lens: Lens) -> None:
        self._heads, self._lens = heads, lens
        self._corners = np.reshape([_corners(head) for head in heads], (-1, 8, 3))

    def in_view(self, camera: Pose) -> list[Sighting]:
        """`camera` is the optical frame in the map."""
        lens, corners = self._lens, (self._corners - camera.position) @ camera.rotation
        near = np.flatnonzero(np.linalg.norm(corners.mean(axis=1), axis=1) < RANGE_M)
        pixels = lens.project(corners[near].reshape(-1, 3)).reshape(-1, 8, 2)
        # A corner that the lens does not reach is NaN, which these two pass over.
        low = np.floor(np.fmin.reduce(pixels, axis=1)).clip(0)
        high = np.ceil(np.fmax.reduce(pixels, axis=1)).clip(max=(lens.width - 1, lens.height - 1))
        is_inside = (low <= high).all(axis=1)
        boxes = np.hstack([low, high])[is_inside].astype(int).tolist()
        return [
            Sighting(self._heads[number], box, float(corners[number, :, 2].min()))
            for number, box in zip(near[is_inside], boxes, strict=True)
        ]

    def labels(
        self, camera: Pose, sightings: list[Sighting], now: Snapshot, depth: Floats, classes: Ints
    ) -> list[dict[str, Any]]:
        """Of those that have a pixel in the picture whose (height, width) layers these are."""
        is_lit, entries = lit_lamps(now, is_dark=False), []
        for head, box, nearest_m in sightings:
            eye = head.pose.inverse @ camera
            pixels, points = self._pixels_on(head, eye, box, depth, classes)
            if len(pixels):
                lit = [lamp for lamp in head.lamps if is_lit[lamp.number]]
                aspect = now.aspects[head.lamps[0].number // LAMPS_PER_LIGHT]
                covered = (depth[window(box)] < nearest_m - _MARGIN_M).mean()
                entries.append(
                    {
                        "id": head.id,
                        "light": head.light,
                        "kind": "vehicle" if head.is_for_vehicles else "pedestrian",
                        "centre": head.pose.position.round(3).tolist(),
                        **_shown(lit),
                        "flashing": bool(aspect & int(Aspect.FLASHING)),
                        "readable": _faces(eye) and _all_seen(lit, points),
                        **_outline(pixels),
                        "visible_fraction": round(1 - float(covered), 3),
                    }
                )
        return entries

    def _pixels_on(
        self, head: BuiltHead, eye: Pose, box: list[int], depth: Floats, classes: Ints
    ) -> tuple[Ints, Floats]:
        """(n, 2) columns and rows, and the (n, 3) points that they show in the head's frame."""
        pixels = np.argwhere(classes[window(box)] == Label.TRAFFIC_LIGHT)[:, ::-1] + box[:2]
        if not len(pixels):
            return pixels, np.zeros((0, 3))
        columns, rows = pixels.T
        rays = self._lens.unproject(columns.astype(float), rows.astype(float))[0]
        points = (rays * (depth[rows, columns] / rays[2])).T @ eye.rotation.T + eye.position
        is_own = (points > head.extent[0] - _MARGIN_M) & (points < head.extent[1] + _MARGIN_M)
        return pixels[is_own.all(axis=1)], points[is_own.all(axis=1)]


def _corners(head: BuiltHead) -> Floats:
    """(8, 3) in the map."""
    own = np.array(list(itertools.product(*head.extent.T)))
    return np.asarray(own @ head.pose.rotation.T + head.pose.position)


def _shown(lit: Sequence[Lamp]) -> dict[str, list[str]]:
    """A green arrow is not a green light. An arrow of another colour counts as both."""
    return {
        "colours": [lamp.colour for lamp in lit if lamp.colour != "green" or not lamp.arrow],
        "arrows": [lamp.arrow for lamp in lit if lamp.arrow],
    }


def _faces(eye: Pose) -> bool:
    """`eye` is the camera in the head's frame."""
    return bool(eye.position[0] > math.cos(_WIDEST_RAD) * np.linalg.norm(eye.position))


def _all_seen(lamps: Iterable[Lamp], points: Floats) -> bool:
    """Whether each lens has one of the head's (n, 3) points. Visors hide them from the side."""
    flat = points[np.abs(points[:, 0]) < _LENS_M, 1:]
    return all(
        ((flat > lamp.extent[0]) & (flat < lamp.extent[1])).all(axis=1).any() for lamp in lamps
    )


def _outline(pixels: Ints) -> dict[str, Any]:
    """Of (n, 2) columns and rows."""
    low, high = pixels.min(axis=0), pixels.max(axis=0)
    mask = np.zeros(high - low + 1, bool)
    mask[tuple((pixels - low).T)] = True
    box = [*low.tolist(), *high.tolist()]
    return {"visible_box": box, "pixels": len(pixels), "mask": run_lengths(mask.T)}
