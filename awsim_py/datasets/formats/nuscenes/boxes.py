"""A key frame's 3D boxes, and the tables `sample_annotation` and `instance` that hold them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.core.geometry import Pose, rotation_from_rpy
from awsim_py.datasets.formats.nuscenes.tables import Row, Table, placement, token
from awsim_py.datasets.formats.reading import Moment, Recorded

ANNOTATED_M = 80.0


class Box(NamedTuple):
    entry: dict[str, Any]
    """The object in the main LiDAR's labels."""
    pose: Pose
    """In the map."""
    size: Floats
    """(3,) m: length, width and height."""
    lidar_points: int
    visible: float
    """The share of it that the cameras see, of what they would with nothing in front."""

    def count(self, points: Floats) -> int:
        """How many of (n, 3) points in the map are in it."""
        near = points[np.abs(points[:, 0] - self.pose.position[0]) < self.size.max()]
        within = np.abs((near - self.pose.position) @ self.pose.rotation) <= self.size / 2
        return int(within.all(axis=1).sum())


def boxes_of(recorded: Recorded, moment: Moment, reach_m: float = ANNOTATED_M) -> Iterator[Box]:
    """Of the actors within reach at a key frame."""
    scan, margin = moment[recorded.main_lidar], recorded.box_margin_m
    seen, whole = Counter[int](), dict[int, float]()
    for entry in (entry for name in recorded.cameras for entry in moment[name].labels["objects"]):
        seen[entry["id"]] += entry["pixels"]
        unhidden = entry["pixels"] / max(entry["visible_fraction"], 1e-3)
        whole[entry["id"]] = whole.get(entry["id"], 0) + unhidden
    points, place = scan.points_at_stamp(), scan.ego.position
    for entry in scan.labels["objects"]:
        if np.linalg.norm(entry["centre"] - place) <= reach_m:
            turn = rotation_from_rpy(*entry["rpy"])
            # It is raised, not grown, so that it takes in none of the road under it.
            pose = Pose(entry["centre"] + turn[:, 2] * margin / 2, turn)
            size = entry["size"] + margin * np.array([2, 2, 0])
            visible = seen[entry["id"]] / max(whole.get(entry["id"], 0), 1)
            box = Box(entry, pose, size, 0, visible)
            yield box._replace(lidar_points=box.count(points))


class Annotations:
    """It chains each actor's boxes, and writes the actor's `instance` once it has gone."""

    def __init__(self, scene: str, tables: Mapping[str, Table]) -> None:
        self._scene = scene
        self._boxes, self._instances = tables["sample_annotation"], tables["instance"]
        self._open: dict[int, Row] = {}

    def add(self, box: Box, sample: str, fields: Row, instance_fields: Row) -> None:
        """The fields are those in which dialects differ: attributes, visibility and category."""
        number = box.entry["id"]
        own, instance = token(sample, number), token(self._scene, "instance", number)
        row = {
            "token": own,
            "sample_token": sample,
            "instance_token": instance,
            "size": box.size[[1, 0, 2]].tolist(),
            "num_lidar_pts": box.lidar_points,
            "num_radar_pts": 0,
        }
        self._boxes.chain(number, row | placement(box.pose) | fields)
        first = {"token": instance, "first_annotation_token": own, "nbr_annotations": 0}
        known = self._open.setdefault(number, first | instance_fields)
        known |= {"nbr_annotations": known["nbr_annotations"] + 1, "last_annotation_token": own}

    def end_all_but(self, present: set[int]) -> None:
        for number in sorted(self._open.keys() - present):
            self._instances.add(self._open.pop(number))
            self._boxes.add(self._boxes.ends.pop(number))
