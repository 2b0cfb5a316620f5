"""Our classes as nuScenes' categories and attributes."""

from typing import Any

import numpy as np

from awsim_py.core.actors import ACTOR_CLASSES
from awsim_py.core.arrays import Ints
from awsim_py.core.labels import Label
from awsim_py.datasets.frames import Reading
from awsim_py.scene.models.looks import CHILD_M

CATEGORIES = """noise animal human.pedestrian.adult human.pedestrian.child
    human.pedestrian.construction_worker human.pedestrian.personal_mobility
    human.pedestrian.police_officer human.pedestrian.stroller human.pedestrian.wheelchair
    movable_object.barrier movable_object.debris movable_object.pushable_pullable
    movable_object.trafficcone static_object.bicycle_rack vehicle.bicycle vehicle.bus.bendy
    vehicle.bus.rigid vehicle.car vehicle.construction vehicle.emergency.ambulance
    vehicle.emergency.police vehicle.motorcycle vehicle.trailer vehicle.truck flat.driveable_surface
    flat.other flat.sidewalk flat.terrain static.manmade static.other static.vegetation
    vehicle.ego""".split()  # noqa: SIM905 - nuScenes' own, in the order of their lidarseg indices
_CATEGORY_OF = dict.fromkeys(Label, "static.manmade") | {
    Label.ROAD: "flat.driveable_surface",
    Label.MARKING: "flat.driveable_surface",
    Label.PAVEMENT: "flat.sidewalk",
    Label.TERRAIN: "flat.terrain",
    Label.VEGETATION: "static.vegetation",
    **{row.label: row.nuscenes for row in ACTOR_CLASSES.values()},
    Label.CYCLIST: "vehicle.bicycle",
    Label.MOTORCYCLIST: "vehicle.motorcycle",
    Label.EGO: "vehicle.ego",
    Label.WEATHER: "noise",
}
INDEX_OF = np.array([CATEGORIES.index(_CATEGORY_OF[label]) for label in Label], np.uint8)
CHILD = "human.pedestrian.child"
ATTRIBUTES = (
    *("pedestrian.standing", "pedestrian.moving", "pedestrian.sitting_lying_down"),
    *("vehicle.stopped", "vehicle.moving", "vehicle.parked"),
    *("cycle.with_rider", "cycle.without_rider"),
)
VISIBILITIES = {"v0-40": 0.4, "v40-60": 0.6, "v60-80": 0.8, "v80-100": np.inf}
"""Each level's upper end. Their tokens are their numbers, from 1."""


def category_of(entry: dict[str, Any]) -> str:
    """Of one of a reading's labelled objects."""
    label = Label[entry["class"].upper()]
    is_child = label == Label.PEDESTRIAN and entry["size"][2] < CHILD_M
    return CHILD if is_child else _CATEGORY_OF[label]


def lidarseg_of(scan: Reading) -> Ints:
    """(n,) uint8: the index of each point's category."""
    tags = scan.table("tags")
    children = [entry["id"] for entry in scan.labels["objects"] if category_of(entry) == CHILD]
    indices: Ints = INDEX_OF[tags["class_id"]]
    indices[np.isin(tags["instance_id"], children)] = CATEGORIES.index(CHILD)
    return indices


def visibility_of(share: float) -> str:
    return str(1 + np.searchsorted(list(VISIBILITIES.values()), share))


def attributes_of(entry: dict[str, Any]) -> list[str]:
    label, is_moving = Label[entry["class"].upper()], np.linalg.norm(entry["velocity"]) > 0.1
    if label == Label.OBSTACLE:
        return []
    if label in (Label.BICYCLE, Label.MOTORCYCLE):
        return ["cycle.with_rider"]
    if label == Label.PEDESTRIAN:
        return ["pedestrian.moving" if is_moving else "pedestrian.standing"]
    # A recording of version 0.1.0 does not have this key.
    if entry.get("parked"):
        return ["vehicle.parked"]
    return ["vehicle.moving" if is_moving else "vehicle.stopped"]
