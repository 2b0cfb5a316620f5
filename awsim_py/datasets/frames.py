"""A recording's labelled scans and pictures, put together from their messages. It needs no ROS."""

import functools
import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from PIL import Image
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

from awsim_py.core.arrays import Floats, Ints, Records
from awsim_py.core.geometry import BOX_CORNERS, Pose, rotation_from_rpy
from awsim_py.sensors.annotations import LABELS_NAMESPACE

LABELLED_KINDS = ("lidar", "camera")

_TYPES = {
    "labels": "std_msgs/msg/String",
    "settings": "std_msgs/msg/String",
    "cloud": "sensor_msgs/msg/PointCloud2",
    "tags": "sensor_msgs/msg/PointCloud2",
    "camera_info": "sensor_msgs/msg/CameraInfo",
}
_FIELD_TYPES = {2: "u1", 4: "<u2", 6: "<u4", 7: "<f4"}


def parts_by_topic(settings: dict[str, Any]) -> dict[str, tuple[str, str]]:
    """The sensor and part of each topic of a labelled LiDAR or camera."""
    parts: dict[str, tuple[str, str]] = {}
    for name, sensor in settings["sensors"].items():
        if sensor["enabled"] and sensor["kind"] in LABELLED_KINDS and sensor.get("labels"):
            own = {"labels": f"{LABELS_NAMESPACE}/{name}/objects"}
            if sensor["kind"] == "lidar":
                own |= {"cloud": sensor["topic"], "tags": f"{LABELS_NAMESPACE}/{name}/points"}
            else:
                own |= {
                    part: f"{sensor['namespace']}/{part}"
                    for part in ("camera_info", "semantic", "instance")
                    if part in ("camera_info", *sensor["outputs"])
                }
                own["rgb"] = f"{sensor['namespace']}/image_raw"
            parts |= {topic: (name, part) for part, topic in own.items()}
    return parts


@functools.cache
def standard_types() -> Any:
    return get_typestore(Stores.ROS2_HUMBLE)


def pose_of(numbers: Floats | list[float]) -> Pose:
    """From x, y, z and a quaternion."""
    return Pose(np.array(numbers[:3]), Rotation.from_quat(numbers[3:]).as_matrix())


def cloud_points(cloud: Any) -> Records:
    """Of a PointCloud2."""
    columns = [
        (column.name, _FIELD_TYPES[column.datatype], column.offset) for column in cloud.fields
    ]
    layout = dict(zip(("names", "formats", "offsets"), zip(*columns, strict=True), strict=True))
    return np.frombuffer(cloud.data, np.dtype(layout | {"itemsize": cloud.point_step}))  # type: ignore[call-overload]


def box_corners(entry: dict[str, Any]) -> Floats:
    """(8, 3) in the map, of a labelled object."""
    return np.asarray(
        entry["centre"] + (BOX_CORNERS * entry["size"]) @ rotation_from_rpy(*entry["rpy"]).T
    )


def _box_pose(entry: dict[str, Any]) -> Pose:
    return Pose(np.array(entry["centre"]), rotation_from_rpy(*entry["rpy"]))


@dataclass
class Reading:
    """The serialised messages that one sensor published on one tick, by part."""

    sensor: str
    parts: dict[str, bytes] = field(default_factory=dict)

    def message(self, part: str) -> Any:
        return standard_types().deserialize_cdr(
            self.parts[part], _TYPES.get(part, "sensor_msgs/msg/Image")
        )

    @functools.cached_property
    def labels(self) -> dict[str, Any]:
        return dict(json.loads(self.message("labels").data))

    @property
    def ego(self) -> Pose:
        """At the stamp."""
        return pose_of(self.labels["ego"][0][1:])

    @property
    def mount(self) -> Pose:
        return pose_of(self.labels["mount"])

    def pixels(self, part: str) -> Ints:
        """(height, width) of `semantic` or `instance`."""
        image = self.message(part)
        return np.asarray(
            image.data.view("<i4" if part == "instance" else "u1").reshape(
                image.height, image.width
            )
        )

    def picture(self) -> Image.Image:
        image = self.message("rgb")
        return Image.frombytes(
            "RGB", (image.width, image.height), image.data.tobytes(), "raw", "BGR"
        )

    def table(self, part: str) -> Records:
        """The points of `cloud` or `tags`."""
        return cloud_points(self.message(part))

    def points_at_stamp(self) -> Floats:
        """(n, 3) in the map: each point where what it hit was at the stamp, as the boxes are."""
        cloud, mount, knots = self.table("cloud"), self.mount, np.array(self.labels["ego"])
        times = cloud["time_stamp"] / 1e9 if len(knots) > 1 else np.zeros(len(cloud))
        points = (
            np.column_stack([cloud[axis] for axis in "xyz"]) @ mount.rotation.T + mount.position
        )
        poses = [pose_of(knot[1:]) for knot in knots]
        ends = [*np.searchsorted(times, knots[1:-1, 0]), len(times)]
        for number, rows in enumerate(map(slice, [0, *ends], ends)):
            before, after = (
                points[rows] @ pose.rotation.T + pose.position
                for pose in (poses * 2)[number : number + 2]
            )
            share = (times[rows, None] - knots[number, 0]) / (knots[1, 0] if len(knots) > 1 else 1)
            points[rows] = before + share * (after - before)
        instances = self.table("tags")["instance_id"]
        on_actors = np.flatnonzero(instances)
        for entry in self.labels["objects"]:
            if entry["points"]:
                rows = on_actors[instances[on_actors] == entry["id"]]
                away = points[rows] - entry["centre"] - np.outer(times[rows], entry["velocity"])
                turned_back = Rotation.from_rotvec(
                    np.outer(times[rows], (0, 0, -entry["yaw_rate"]))
                )
                points[rows] = entry["centre"] + turned_back.apply(away)
        return np.asarray(points)

    def points_at(self, other: "Reading") -> Floats:
        """As `points_at_stamp`, but at the stamp of `other`: actors' points go with their boxes."""
        points = self.points_at_stamp()
        if other.labels["stamp_ns"] != self.labels["stamp_ns"]:
            instances = self.table("tags")["instance_id"]
            boxes = {entry["id"]: _box_pose(entry) for entry in other.labels["objects"]}
            for entry in self.labels["objects"]:
                if entry["points"] and entry["id"] in boxes:
                    move, rows = (
                        boxes[entry["id"]] @ _box_pose(entry).inverse,
                        instances == entry["id"],
                    )
                    points[rows] = points[rows] @ move.rotation.T + move.position
        return points
