"""Messages filled in as bytes, read back by rclpy."""

import numpy as np
import pytest
from autoware_perception_msgs.msg import TrackedObjects
from autoware_sensing_msgs.msg import RadarClassification, RadarObject, RadarObjects
from builtin_interfaces.msg import Time
from harness import drive, simulate, xyz, xyzw
from networks import crossroads
from rclpy.serialization import deserialize_message
from scipy.spatial.transform import Rotation
from visualization_msgs.msg import Marker, MarkerArray

from awsim_py.core.snapshot import ACTOR
from awsim_py.ros.messages.columns import ColumnWriter
from awsim_py.ros.messages.common import box_poses, point
from awsim_py.ros.messages.ground_truth import tracked_objects
from awsim_py.ros.messages.markers import actor_markers


@pytest.mark.parametrize(("npcs", "pedestrians"), [(0, 0), (1, 0), (6, 3)])
def test_every_actor_reads_back_from_the_objects_and_the_markers(npcs, pedestrians):
    simulation = simulate(crossroads(True), traffic__npcs=npcs, traffic__pedestrians=pedestrians)
    snapshot, stamp = drive(simulation, 2)[-1], Time(sec=7, nanosec=999_999_999)
    objects = deserialize_message(tracked_objects(snapshot, stamp), TrackedObjects)
    first, *markers = deserialize_message(actor_markers(snapshot, stamp), MarkerArray).markers
    assert (objects.header.stamp, objects.header.frame_id) == (stamp, "map")
    assert (first.action, len(markers)) == (Marker.DELETEALL, npcs + pedestrians)
    assert [row.classification[0].label for row in objects.objects].count(7) == pedestrians
    for actor, row, marker in zip(snapshot.actors, objects.objects, markers, strict=True):
        assert int.from_bytes(bytes(row.object_id.uuid), "big") == marker.id == actor["id"]
        assert (marker.header.stamp, marker.ns, marker.type) == (stamp, "actors", Marker.CUBE)
        assert marker.pose == row.kinematics.pose_with_covariance.pose
        assert marker.scale == row.shape.dimensions
        assert xyz(marker.scale) == pytest.approx(actor["size"])
        turn = Rotation.from_quat(xyzw(marker.pose.orientation))
        floor = xyz(marker.pose.position) - turn.apply((0, 0, marker.scale.z / 2))
        assert floor == pytest.approx(actor["position"])
        yaw = actor["rpy"][2]
        assert turn.apply((1, 0, 0))[:2] == pytest.approx([np.cos(yaw), np.sin(yaw)], abs=1e-3)
        assert row.kinematics.twist_with_covariance.twist.linear.x == actor["speed"]
        assert row.kinematics.is_stationary == (actor["speed"] < 0.01)


def test_the_middle_of_a_tilted_box_lies_along_its_own_z_axis():
    actors = np.zeros(1, ACTOR)
    actors["position"], actors["rpy"], actors["size"] = (1, 2, 3), (0.3, -0.5, 2.0), (4, 2, 1.5)
    middle = actors["position"][0] + Rotation.from_euler("xyz", actors["rpy"][0]).apply(
        (0, 0, 0.75)
    )
    assert box_poses(actors)[0, :3] == pytest.approx(middle)


@pytest.mark.parametrize("count", [0, 1, 2, 5])
@pytest.mark.parametrize("frame", ["", "a", "four", "seven__"])
def test_columns_give_the_message_that_rclpy_would(count, frame):
    """The length of `frame_id` decides the padding within the first item."""
    rows = np.arange(count * 3.0).reshape(-1, 3)
    columns = {"position": rows, "age": np.arange(count), "classifications.label": 7}
    data = ColumnWriter(RadarObjects, frame, "objects", columns).write(Time(sec=4), columns)
    wanted = RadarObjects()
    wanted.header.frame_id, wanted.header.stamp.sec = frame, 4
    for age, row in enumerate(rows):
        classes = [RadarClassification(label=7)]
        wanted.objects.append(RadarObject(age=age, position=point(row), classifications=classes))
    assert deserialize_message(data, RadarObjects) == wanted


@pytest.mark.parametrize(
    ("field", "columns", "words"),
    [
        ("header", {"age": [1]}, "only the one list after a header"),
        ("objects", {"agee": [1]}, "'objects.agee' should name numbers of one type"),
        ("objects", {"age": [1, 2], "size": [[1, 2, 3]] * 3}, "numbers for each item"),
    ],
)
def test_faulty_columns_are_named(field, columns, words):
    with pytest.raises(ValueError, match=words):
        ColumnWriter(RadarObjects, "a", field, columns).write(Time(), columns)
