"""The boxes that a detector should find in a frame, from its semantic and instance images."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from awsim_py.benchmarks.perception.scoring import LEAST_HEIGHT_PX, LEAST_VISIBLE, Box, Truth
from awsim_py.core.arrays import Bools
from awsim_py.core.labels import Label
from awsim_py.sensors.camera import Camera, Frame

_NAMES = {
    Label.CAR: "car",
    Label.PEDESTRIAN: "person",
    Label.BUS: "bus",
    Label.TRUCK: "truck",
    Label.BICYCLE: "bicycle",
    Label.MOTORCYCLE: "motorcycle",
}
_RIDERS = (Label.CYCLIST, Label.MOTORCYCLIST)
_LEAST_FILL = 0.5
"""Of a traffic light's box. It has no outline of its own, so this stands for its visibility."""


def truths_in(camera: Camera, frame: Frame) -> list[Truth]:
    return [*_actors(camera, frame), *_traffic_lights(frame["semantic"] == Label.TRAFFIC_LIGHT)]


def _actors(camera: Camera, frame: Frame) -> Iterator[Truth]:
    """As in COCO, a box is round what is visible, and a rider is a person apart from the cycle."""
    for entry in camera.labels(frame)["objects"]:
        if entry["hidden"] or (label := Label[entry["class"].upper()]) not in _NAMES:
            continue
        left, top, right, bottom = map(int, entry["visible_box"])
        window = np.s_[top : bottom + 1, left : right + 1]
        is_own, labels = frame["instance"][window] == entry["id"], frame["semantic"][window]
        is_clear = entry["visible_fraction"] * (1 - entry["truncation"]) >= LEAST_VISIBLE
        if box := _box(is_own & (labels == label), left, top):
            yield Truth(_NAMES[label], box, is_clear and box[3] - box[1] >= LEAST_HEIGHT_PX)
        if box := _box(is_own & np.isin(labels, _RIDERS), left, top):
            yield Truth("person", box, False)


def _traffic_lights(mask: Bools) -> Iterator[Truth]:
    """Each connected patch is one, whether it is seen from the front, the side or behind."""
    patches, _ = ndimage.label(mask)
    for number, (rows, columns) in enumerate(ndimage.find_objects(patches), 1):
        is_whole = rows.start and columns.start and columns.stop < mask.shape[1]
        is_solid = (patches[rows, columns] == number).mean() >= _LEAST_FILL
        counts = bool(is_whole and is_solid and rows.stop - rows.start >= LEAST_HEIGHT_PX)
        yield Truth("traffic light", (columns.start, rows.start, columns.stop, rows.stop), counts)


def _box(mask: Bools, left: int, top: int) -> Box | None:
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    if not rows.size:
        return None
    return left + columns[0], top + rows[0], left + columns[-1] + 1, top + rows[-1] + 1
