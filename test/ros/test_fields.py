import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message

from awsim_py.ros.messages.fields import fill, message_type


def sent(type_name, **fields):
    kind = message_type(type_name)
    return deserialize_message(serialize_message(fill(kind(), fields)), kind)


def test_numbers_and_arrays_take_the_type_of_their_field():
    imu = sent("sensor_msgs/Imu", orientation={"z": 1}, orientation_covariance=np.eye(3, dtype=int))
    assert (imu.orientation.z, list(imu.orientation_covariance)) == (1, list(np.eye(3).flat))
    scan = sent("sensor_msgs/msg/LaserScan", ranges=np.array([1.5, np.inf]), range_max=np.int8(9))
    assert (list(scan.ranges), scan.range_max) == ([1.5, np.inf], 9)
    assert list(sent("sensor_msgs/Image", data=b"\x01\x02", width=np.int64(2)).data) == [1, 2]


def test_lists_hold_messages_and_text():
    status = {"name": "a", "level": 2, "values": [{"key": "k", "value": "v"}]}
    (found,) = sent("diagnostic_msgs/DiagnosticArray", status=[status]).status
    assert (found.name, found.level, found.values[0].value) == ("a", b"\x02", "v")
    assert sent("sensor_msgs/JointState", name=("a", "b")).name == ["a", "b"]


@pytest.mark.parametrize(
    ("type_name", "fields", "words"),
    [
        ("Range", {}, "such as 'sensor_msgs/msg/Range'"),
        ("no_msgs/Range", {}, "source its package, no_msgs"),
        ("sensor_msgs/Rang", {}, "Did you mean 'Range'"),
        ("sensor_msgs/Range", {"rang": 1}, "no field 'rang'. Did you mean 'range'"),
        ("sensor_msgs/Range", {"range": None}, "range: None does not suit its type, float"),
        ("sensor_msgs/Range", {"radiation_type": 256}, "256 does not suit"),
        ("sensor_msgs/Range", {"radiation_type": 0.5}, "0.5 does not suit"),
        ("sensor_msgs/Imu", {"orientation": [0, 0, 0, 1]}, "orientation should be a dictionary"),
        ("sensor_msgs/Imu", {"orientation_covariance": [1, 2]}, r"double\[9\]"),
        ("sensor_msgs/JointState", {"name": "wheel"}, "'wheel' does not suit"),
        ("geometry_msgs/Polygon", {"points": [{"x": "far"}]}, r"points\.0\.x: 'far'"),
    ],
)
def test_a_fault_is_named(type_name, fields, words):
    with pytest.raises(ValueError, match=words):
        sent(type_name, **fields)
