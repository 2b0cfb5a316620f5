"""Autoware's side of the wire: another DDS, with type definitions of its own."""

import signal
import time

import pytest
from cyclonedds.builtin import BuiltinDataReader, BuiltinTopicDcpsPublication
from cyclonedds.core import Policy, Qos
from cyclonedds.domain import DomainParticipant
from cyclonedds.idl import make_idl_struct
from cyclonedds.idl.types import array, float32, float64, int32, sequence, uint8, uint32
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from harness import CLOUD, IMU, wait_until
from networks import roads


def message(ros_name, /, **fields):
    package, name = ros_name.split("/")
    return make_idl_struct(name, f"{package}::msg::dds_::{name}_", fields)


Time = message("builtin_interfaces/Time", sec=int32, nanosec=uint32)
Header = message("std_msgs/Header", stamp=Time, frame_id=str)
Vector = message("geometry_msgs/Vector3", x=float64, y=float64, z=float64)
Clock = message("rosgraph_msgs/Clock", clock=Time)
Field = message("sensor_msgs/PointField", name=str, offset=uint32, datatype=uint8, count=uint32)
Cloud = message(
    "sensor_msgs/PointCloud2",
    header=Header,
    height=uint32,
    width=uint32,
    fields=sequence[Field],
    is_bigendian=bool,
    point_step=uint32,
    row_step=uint32,
    data=sequence[uint8],
    is_dense=bool,
)
Imu = message(
    "sensor_msgs/Imu",
    header=Header,
    orientation=array[float64, 13],
    angular_velocity=Vector,
    rate_covariance=array[float64, 9],
    linear_acceleration=Vector,
    force_covariance=array[float64, 9],
)
GnssPose = message(
    "geometry_msgs/PoseWithCovarianceStamped",
    header=Header,
    position=Vector,
    rest=array[float64, 40],
)
Velocity = message(
    "autoware_vehicle_msgs/VelocityReport",
    header=Header,
    longitudinal=float32,
    lateral=float32,
    heading_rate=float32,
)
Steering = message("autoware_vehicle_msgs/SteeringReport", stamp=Time, angle=float32)
Lateral = message(
    "autoware_control_msgs/Lateral",
    stamp=Time,
    control_time=Time,
    angle=float32,
    rate=float32,
    has_rate=bool,
)
Longitudinal = message(
    "autoware_control_msgs/Longitudinal",
    stamp=Time,
    control_time=Time,
    velocity=float32,
    acceleration=float32,
    jerk=float32,
    has_acceleration=bool,
    has_jerk=bool,
)
Control = message(
    "autoware_control_msgs/Control",
    stamp=Time,
    control_time=Time,
    lateral=Lateral,
    longitudinal=Longitudinal,
)


def byte_message(name):
    return message(f"autoware_vehicle_msgs/{name}", stamp=Time, value=uint8)


RELIABLE = Policy.Reliability.Reliable(max_blocking_time=10**9)
SUBSCRIPTIONS = {
    "clock": ("/clock", Clock, Policy.Reliability.BestEffort, 1),
    "cloud": (CLOUD, Cloud, Policy.Reliability.BestEffort, 5),
    "imu": (IMU, Imu, RELIABLE, 1),
    "gnss": ("/sensing/gnss/pose_with_covariance", GnssPose, RELIABLE, 1),
    "velocity": ("/vehicle/status/velocity_status", Velocity, RELIABLE, 10),
    "steering": ("/vehicle/status/steering_status", Steering, RELIABLE, 1),
    "gear": ("/vehicle/status/gear_status", byte_message("GearReport"), RELIABLE, 1),
    "mode": ("/vehicle/status/control_mode", byte_message("ControlModeReport"), RELIABLE, 1),
    "indicators": (
        "/vehicle/status/turn_indicators_status",
        byte_message("TurnIndicatorsReport"),
        RELIABLE,
        1,
    ),
    "hazard": (
        "/vehicle/status/hazard_lights_status",
        byte_message("HazardLightsReport"),
        RELIABLE,
        1,
    ),
}
COMMANDS = {
    "control": Control,
    "gear": byte_message("GearCommand"),
    "turn_indicators": byte_message("TurnIndicatorsCommand"),
    "hazard_lights": byte_message("HazardLightsCommand"),
}
ZERO = Time(0, 0)


class Client:
    def __init__(self, domain):
        self.participant = participant = DomainParticipant(domain)
        self.seen = {name: [] for name in SUBSCRIPTIONS}
        self._readers = {
            name: DataReader(
                participant,
                Topic(participant, f"rt{topic}", kind),
                Qos(reliability, Policy.History.KeepLast(depth)),
            )
            for name, (topic, kind, reliability, depth) in SUBSCRIPTIONS.items()
        }
        latched = Qos(RELIABLE, Policy.Durability.TransientLocal, Policy.History.KeepLast(1))
        self._writers = {
            name: DataWriter(
                participant, Topic(participant, f"rt/control/command/{name}_cmd", kind), latched
            )
            for name, kind in COMMANDS.items()
        }
        self.commands = {}

    def control(self, angle, acceleration):
        self.commands["control"] = Control(
            ZERO,
            ZERO,
            Lateral(ZERO, ZERO, angle, 0, False),
            Longitudinal(ZERO, ZERO, 0, acceleration, 0, True, False),
        )

    def send(self, name, value):
        self.commands[name] = COMMANDS[name](ZERO, value)

    def until(self, name, condition):
        """Like Autoware, it repeats its commands meanwhile."""

        def poll():
            for command, value in self.commands.items():
                self._writers[command].write(value)
            for topic, reader in self._readers.items():
                self.seen[topic] += [
                    sample for sample in reader.take(20) if sample.sample_info.valid_data
                ]
            time.sleep(0.02)

        wait_until(lambda: self.seen[name] and condition(self.seen[name][-1]), name, poll)
        return self.seen[name][-1]


def test_autoware_receives_the_sensors_and_drives_the_car(processes, domain):
    client = Client(domain)
    plain = roads([(-200, 0), (200, 0)], width=200)
    simulator = processes.start(
        "awsim_py",
        "run",
        "--autoware",
        "--map",
        plain,
        "--start",
        "0,0,0",
        "--npcs",
        0,
        "--without",
        "camera",
    )
    first = {name: client.until(name, lambda _: True) for name in SUBSCRIPTIONS}
    assert (first["gear"].value, first["mode"].value, first["velocity"].longitudinal) == (22, 1, 0)
    assert (first["cloud"].point_step, len(first["cloud"].data)) == (32, 32 * first["cloud"].width)
    assert (first["gnss"].header.frame_id, first["gnss"].position.x) == (
        "map",
        pytest.approx(0.8, abs=0.15),
    )
    assert (first["imu"].header.frame_id, first["imu"].linear_acceleration.z) == (
        "tamagawa/imu_link",
        pytest.approx(-9.8, abs=0.1),
    )

    client.send("gear", 2)
    client.send("turn_indicators", 2)
    client.control(0, 2)
    client.until("velocity", lambda report: report.longitudinal > 3)
    client.control(0.2, 0)
    client.until("steering", lambda report: report.angle > 0.199)
    client.until("velocity", lambda report: report.heading_rate > 0.2)
    client.until("imu", lambda imu: imu.angular_velocity.z < -0.2)
    client.until("gnss", lambda pose: pose.position.y > 1)
    assert (client.seen["gear"][-1].value, client.seen["indicators"][-1].value) == (2, 2)

    client.control(0, -1.5)
    client.send("hazard_lights", 2)
    stopped_at = client.until("velocity", lambda report: report.longitudinal == 0).header.stamp.sec
    client.until("clock", lambda clock: clock.clock.sec > stopped_at + 1)
    assert (
        min(report.longitudinal for report in client.seen["velocity"])
        == client.seen["velocity"][-1].longitudinal
        == 0
    )
    assert (client.seen["hazard"][-1].value, client.seen["indicators"][-1].value) == (2, 1)

    published = {
        sample.topic_name
        for sample in BuiltinDataReader(client.participant, BuiltinTopicDcpsPublication).take(500)
    }
    assert "rt/clock" in published
    assert not [
        name
        for name in published
        if name.startswith(("rt/tf", "rt/map", "rt/localization", "rt/awsim/markers"))
    ]
    processes.finish(simulator, signal.SIGINT)
