"""What one picture shows, with the boxes and masks that COCO and T4 share."""

import logging
from typing import Any, NamedTuple

import numpy as np
from pycocotools import mask as coco_masks

from awsim_py.core.arrays import Bools
from awsim_py.datasets.frames import Reading
from awsim_py.sensors.masks import mask_of, window

JPEG_QUALITY = 92
ACTOR_NAMES = ("car", "truck", "bus", "motorcycle", "bicycle", "pedestrian", "obstacle")
LIGHT_NAMES = {"vehicle": "traffic_light", "pedestrian": "pedestrian_traffic_light"}
"""By a head's `kind`. They are the classes of Autoware's detector of lights."""

_ARROWS = {
    "up": "straight",
    "left": "left",
    "right": "right",
    "up_left": "leftdiagonal",
    "up_right": "rightdiagonal",
}
"""T4's word for each, in the order that its names have them."""

logger = logging.getLogger(__name__)


class Object2d(NamedTuple):
    entry: dict[str, Any]
    """One of the picture's `objects` or `traffic_lights`."""
    name: str
    """One of `ACTOR_NAMES` or `LIGHT_NAMES`."""
    mask: dict[str, Any] | None
    """COCO's compressed run lengths, of the whole picture. None if the recording lacks it."""

    @property
    def is_light(self) -> bool:
        return self.name in LIGHT_NAMES.values()

    @property
    def corners(self) -> list[int]:
        """Its least x and y, then its greatest, at the pixels' edges."""
        left, top, right, bottom = self.entry["visible_box"]
        return [left, top, right + 1, bottom + 1]


def objects_in(picture: Reading) -> list[Object2d]:
    """Every actor and signal head that has a pixel in it."""
    info, labels = picture.message("camera_info"), picture.labels
    named = [(entry, actor_name(entry)) for entry in labels["objects"] if entry["pixels"]]
    named += [(entry, LIGHT_NAMES[entry["kind"]]) for entry in labels.get("traffic_lights", ())]
    found = []
    for entry, name in named:
        crop = _crop(picture, entry)
        mask = None if crop is None else _encoded(crop, entry["visible_box"], info)
        found.append(Object2d(entry, name, mask))
    return found


def actor_name(entry: dict[str, Any]) -> str:
    return "car" if entry["class"] == "cart" else str(entry["class"])


def light_state(entry: dict[str, Any]) -> str:
    """What a head shows, as Autoware's classifiers name it, such as `red_straight_left`."""
    colours = entry["colours"] or ["green"] * bool(entry["arrows"])
    if not entry["readable"] or len(colours) != 1 or not _ARROWS.keys() >= {*entry["arrows"]}:
        state = "unknown"
    else:
        arrows = [word for arrow, word in _ARROWS.items() if arrow in entry["arrows"]]
        state = "_".join([colours[0].replace("amber", "yellow"), *arrows])
    return f"crosswalk_{state}" if entry["kind"] == "pedestrian" else state


def counted(name: str, shown: Object2d) -> tuple[str, dict[str, Any]]:
    """For the census, which takes whatever has a `kind` for an actor."""
    keys = ("id", "centre", "visible_box", "pixels") if shown.is_light else shown.entry
    return name, {key: shown.entry[key] for key in keys}


def report_age(picture: Reading) -> None:
    """Call it with one picture of each camera."""
    if "traffic_lights" not in picture.labels:
        lacks = "traffic lights" + " and no masks" * ("instance" not in picture.parts)
        logger.warning(
            "%s has no %s, as version 0.1.0 recorded it. To get them, record again with the "
            "recording's settings.yaml as --config.",
            *(picture.sensor, lacks),
        )


def _crop(picture: Reading, entry: dict[str, Any]) -> Bools | None:
    """The mask within its box. Version 0.1.0 left that to the instance image."""
    if "mask" in entry:
        return mask_of(entry["mask"], entry["visible_box"])
    if "instance" in picture.parts:
        return np.asarray(picture.pixels("instance")[window(entry["visible_box"])] == entry["id"])
    return None


def _encoded(crop: Bools, box: list[int], info: Any) -> dict[str, Any]:
    """Only the box's columns are looked at, since most objects are small."""
    (left, top, _, bottom), height = box, info.height
    columns = np.pad(crop, ((top, height - 1 - bottom), (0, 0))).ravel("F")
    changes = np.flatnonzero(np.diff(columns, prepend=False, append=False)) + left * height
    runs = np.trim_zeros(np.diff(changes, prepend=0, append=height * info.width), "b")
    size = [height, info.width]
    counts = coco_masks.frPyObjects({"size": size, "counts": runs.tolist()}, *size)["counts"]
    return {"size": size, "counts": counts.decode()}
