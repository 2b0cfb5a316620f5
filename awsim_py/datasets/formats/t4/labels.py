"""A T4 dataset's 3D and 2D annotations, and the tables of the names that they use."""

import base64
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.datasets.formats.nuscenes.boxes import Annotations, Box, boxes_of
from awsim_py.datasets.formats.nuscenes.classes import attributes_of
from awsim_py.datasets.formats.nuscenes.tables import Row, Table, token
from awsim_py.datasets.formats.objects_2d import (
    Object2d,
    actor_name,
    counted,
    light_state,
    objects_in,
)
from awsim_py.datasets.formats.reading import Moment, Recorded

REACH_M = 125.0
"""Autoware's detectors are scored up to 121 m."""

_VISIBILITIES = {"full": 0.9, "most": 0.5, "partial": 0.1, "none": 0.0}
"""The least share that each stands for."""


class Labeller:
    def __init__(self, recorded: Recorded, scene: str, tables: Mapping[str, Table]) -> None:
        self._recorded, self._scene, self._tables = recorded, scene, tables
        self._boxes = Annotations(scene, tables)
        self._names: dict[str, set[str]] = {"category": set(), "attribute": set()}
        self.heads: dict[int, Row] = {}
        """The `instance` of each signal head so far, by its way in the map."""
        self._sightings = Counter[int]()

    def add(self, moment: Moment, sample: str, data: Mapping[str, str], points: Floats) -> None:
        """`data` has each camera's `sample_data` token, and `points` is the scan in the map."""
        scan, cameras = moment[self._recorded.main_lidar], self._recorded.cameras
        shown = {name: objects_in(moment[name]) for name in cameras}
        everything = [each for objects in shown.values() for each in objects]
        boxes = self._boxes_of(moment, [each.entry for each in everything if not each.is_light])
        for box in boxes:
            self._add_box(box._replace(lidar_points=box.count(points)), sample)
        boxed = {box.entry["id"] for box in boxes}
        for name, objects in shown.items():
            for each in objects:
                # A picture may be a tick later than its scan, and have an actor that is new.
                if each.is_light or each.entry["id"] in boxed:
                    self._add_object(each, data[name])
        self._boxes.end_all_but({entry["id"] for entry in scan.labels["objects"]})
        labelled = [(_category(box.entry), box.entry) for box in boxes]
        self._recorded.census.add([scan, *(moment[name] for name in cameras)], labelled)
        for name, objects in shown.items():
            lights = [counted(light_state(each.entry), each) for each in objects if each.is_light]
            self._recorded.census.add([moment[name]], lights)

    def finish(self) -> None:
        self._boxes.end_all_but(set())
        for way, row in self.heads.items():
            self._tables["instance"].add(row | {"nbr_annotations": self._sightings[way]})
        for table, names in self._names.items():
            for name in sorted(names):
                self._tables[table].add({"token": token(name), "name": name, "description": ""})
        for level in _VISIBILITIES:
            row = {"token": token(level), "level": level, "description": ""}
            self._tables["visibility"].add(row)

    def _boxes_of(self, moment: Moment, seen: Sequence[dict[str, Any]]) -> list[Box]:
        """An actor that a picture shows has one at any distance, as it must be an instance."""
        place, ids = moment[self._recorded.main_lidar].ego.position, {row["id"] for row in seen}
        reach_m = max([REACH_M, *(np.linalg.norm(row["centre"] - place) + 1 for row in seen)])
        return [
            box
            for box in boxes_of(self._recorded, moment, float(reach_m))
            if box.entry["id"] in ids or np.linalg.norm(box.entry["centre"] - place) <= REACH_M
        ]

    def _add_box(self, box: Box, sample: str) -> None:
        level = next(level for level, least in _VISIBILITIES.items() if box.visible >= least)
        fields = {
            "attribute_tokens": self._attributes(box.entry),
            "visibility_token": token(level),
            "velocity": box.entry["velocity"],
            "acceleration": None,
        }
        instance = {
            "category_token": self._named("category", _category(box.entry)),
            "instance_name": f"{self._recorded.name}::{box.entry['id']}",
        }
        self._boxes.add(box, sample, fields, instance)

    def _add_object(self, shown: Object2d, data: str) -> None:
        entry, mask = shown.entry, shown.mask
        if shown.is_light:
            instance, category, attributes = self._head(shown), light_state(entry), []
        else:
            instance = token(self._scene, "instance", entry["id"])
            category, attributes = _category(entry), self._attributes(entry)
        row = {
            "token": token(data, instance),
            "sample_data_token": data,
            "instance_token": instance,
            "category_token": self._named("category", category),
            "attribute_tokens": attributes,
            "bbox": shown.corners,
            "mask": mask and mask | {"counts": base64.b64encode(mask["counts"].encode()).decode()},
        }
        self._tables["object_ann"].add(row)

    def _head(self, shown: Object2d) -> str:
        """The token of its instance, whose category stays while what it shows changes."""
        way, own = shown.entry["id"], token(self._scene, "head", shown.entry["id"])
        self._sightings[way] += 1
        self.heads[way] = {
            "token": own,
            "category_token": self._named("category", shown.name),
            "instance_name": f"{self._recorded.name}::light_{way}",
            "first_annotation_token": "",
            "last_annotation_token": "",
        }
        return own

    def _attributes(self, entry: dict[str, Any]) -> list[str]:
        """T4 has nuScenes', as `vehicle_state.parked` for `vehicle.parked`."""
        names = (name.replace(".", "_state.") for name in attributes_of(entry))
        return [self._named("attribute", name) for name in names]

    def _named(self, table: str, name: str) -> str:
        self._names[table].add(name)
        return token(name)


def _category(entry: dict[str, Any]) -> str:
    """Of an actor."""
    if entry["class"] != "obstacle":
        return actor_name(entry)
    return f"movable_object.{'traffic_cone' if entry['kind'] == 'cone' else 'pushable_pullable'}"
