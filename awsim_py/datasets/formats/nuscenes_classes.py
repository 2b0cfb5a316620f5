"""Our classes as nuScenes' categories and attributes."""

from typing import Any

import numpy as np

from awsim_py.core.actors import ACTOR_CLASSES
from awsim_py.core.labels import Label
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
    "pedestrian.standing pedestrian.moving vehicle.stopped vehicle.moving vehicle.parked "
    "cycle.with_rider"
)


def category_of(entry: dict[str, Any]) -> str:
    """Of one of a reading's labelled objects."""
    label = Label[entry["class"].upper()]
    is_child = label == Label.PEDESTRIAN and entry["size"][2] < CHILD_M
    return CHILD if is_child else _CATEGORY_OF[label]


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
