"""A distorted camera's readings as a pinhole's, for the formats that have no place for a lens.

As in ROS's image_proc, the pinhole is the one that the CameraInfo's R and P describe.
"""

import dataclasses
import functools
import itertools
from typing import Any

import numpy as np
from PIL import Image
from scipy.ndimage import binary_erosion

from awsim_py.core.arrays import Bools, Floats, Ints
from awsim_py.core.geometry import Pose
from awsim_py.datasets.frames import Reading, box_corners
from awsim_py.scene.render.lens import Lens
from awsim_py.sensors.masks import mask_of

_CELL_PX = 16
"""Pillow warps a picture in cells. Within one this small, a lens bends by under 0.1 pixels."""
_NEAREST_M = 0.3
_PIXEL_CORNERS = np.array([(-0.5, -0.5), (0.5, -0.5), (-0.5, 0.5), (0.5, 0.5)])


def needs_rectifying(info: Any) -> bool:
    is_turned = not np.allclose(info.r, np.eye(3).ravel())
    return bool(info.d.any() or info.distortion_model == "equidistant" or is_turned)


class Rectifier:
    """For one camera."""

    def __init__(self, info: Any) -> None:
        fx, skew, cx, _, fy, cy = info.k[:6].tolist()
        self._size = info.width, info.height
        self._lens = Lens(*self._size, fx, fy, cx, cy, (*info.d,), info.distortion_model, skew)
        self.turn, self._matrix = info.r.reshape(3, 3), info.p.reshape(3, 4)[:, :3]
        self.info = dataclasses.replace(
            info,
            distortion_model="plumb_bob",
            d=np.zeros(5),
            k=self._matrix.ravel(),
            r=np.eye(3).ravel(),
        )

    def warp(self, picture: Image.Image, resample: Image.Resampling) -> Image.Image:
        """What the lens did not see is black."""
        return picture.transform(self._size, Image.Transform.MESH, self._cells, resample)

    def relabel(self, entry: dict[str, Any], camera: Pose) -> dict[str, Any]:
        """One object with its boxes in the new picture. `camera` is the pinhole's pose."""
        if not entry["box"]:
            return entry
        corners = (box_corners(entry) - camera.position) @ camera.rotation
        corners[:, 2] = corners[:, 2].clip(_NEAREST_M)
        outer = _bounds(self._projected(corners))
        # A bent outline's rectangle is loose. The 3D box and the seen pixels tighten it.
        whole = _overlap(self._moved(entry["box"], None), outer)
        seen = entry["visible_box"] and self._moved(entry["visible_box"], entry.get("mask"))
        if entry["visible_box"]:
            whole = np.where(np.equal(entry["box"], entry["visible_box"]), seen, whole)
        frame = np.array([0, 0, *self._size]) - 0.5
        visible_box = _pixels(_overlap(seen, frame)) if entry["visible_box"] else None
        return {key: value for key, value in entry.items() if key != "mask"} | {
            "box": _pixels(_overlap(whole, frame)) or visible_box,
            "visible_box": visible_box,
            "hidden": not visible_box,
            "pixels": entry["pixels"] if visible_box else 0,
            "truncation": round(1 - _area(_overlap(outer, frame)) / _area(outer), 3),
        }

    @functools.cached_property
    def _cells(self) -> list[tuple[tuple[int, int, int, int], tuple[float, ...]]]:
        """Each cell of the new picture, and its corners in the old. Pillow's pixel 0 is at 0.5."""
        xs, ys = ([*range(0, side, _CELL_PX), side] for side in self._size)
        grid = np.stack(np.meshgrid(xs, ys, indexing="ij"), axis=-1).reshape(-1, 2) - 0.5
        rays = np.insert(grid, 2, 1, axis=1) @ np.linalg.inv(self._matrix).T @ self.turn
        old = self._lens.project(rays).reshape(len(xs), len(ys), 2) + 0.5
        cells = []
        for i, j in itertools.product(range(len(xs) - 1), range(len(ys) - 1)):
            if np.isfinite(quad := old[[i, i, i + 1, i + 1], [j, j + 1, j + 1, j]]).all():
                cells.append(((xs[i], ys[j], xs[i + 1], ys[j + 1]), (*quad.ravel().tolist(),)))
        return cells

    def _moved(self, box: list[int], runs: list[int] | None) -> Floats:
        """(4,) the bounds in the new picture of a mask in the old, or of its whole box."""
        shape = box[3] - box[1] + 1, box[2] - box[0] + 1
        mask: Bools = mask_of(runs, box) if runs else np.ones(shape, bool)
        rim = np.argwhere(mask & ~binary_erosion(mask))[:, ::-1] + box[:2]
        rays, has_ray = self._lens.unproject(*(rim[:, None] + _PIXEL_CORNERS).reshape(-1, 2).T)
        rays = rays.T[has_ray] @ self.turn.T
        return _bounds(self._projected(rays[rays[:, 2] > 0]))

    def _projected(self, points: Floats) -> Floats:
        return np.asarray((points @ self._matrix.T)[:, :2] / points[:, 2:])


class RectifiedReading(Reading):
    def __init__(self, raw: Reading, rectifier: Rectifier) -> None:
        super().__init__(raw.sensor, raw.parts)
        self._raw, self._rectifier = raw, rectifier

    @property
    def mount(self) -> Pose:
        return self._raw.mount @ Pose(np.zeros(3), self._rectifier.turn.T)

    @functools.cached_property
    def labels(self) -> dict[str, Any]:
        """Without masks and traffic lights."""
        raw, camera = self._raw.labels, self._raw.ego @ self.mount
        objects = [self._rectifier.relabel(entry, camera) for entry in raw["objects"]]
        kept = {key: raw[key] for key in ("stamp_ns", "ego")}
        return kept | {"mount": self.mount.numbers, "objects": objects}

    def message(self, part: str) -> Any:
        return self._rectifier.info if part == "camera_info" else self._raw.message(part)

    def picture(self) -> Image.Image:
        return self._rectifier.warp(self._raw.picture(), Image.Resampling.BILINEAR)

    def pixels(self, part: str) -> Ints:
        ids = Image.fromarray(self._raw.pixels(part))
        return np.asarray(self._rectifier.warp(ids, Image.Resampling.NEAREST))


def _bounds(points: Floats) -> Floats:
    """(4,) left, top, right and bottom of (n, 2) points. Of none, they are inside out."""
    return np.append(points.min(axis=0, initial=np.inf), points.max(axis=0, initial=-np.inf))


def _overlap(one: Floats, other: Floats) -> Floats:
    return np.append(np.maximum(one[:2], other[:2]), np.minimum(one[2:], other[2:]))


def _area(bounds: Floats) -> float:
    return float((bounds[2:] - bounds[:2]).clip(0).prod())


def _pixels(bounds: Floats) -> list[int] | None:
    """The first and last column and row whose centres are within the bounds."""
    first, last = np.ceil(bounds[:2]), np.floor(bounds[2:])
    return [int(side) for side in (*first, *last)] if (first <= last).all() else None
