import os
import signal
from pathlib import Path

import numpy as np
import pytest
from autoware_vehicle_msgs.msg import ControlModeReport, VelocityReport
from autoware_vehicle_msgs.srv import ControlModeCommand
from geometry_msgs.msg import PoseStamped
from harness import (
    CLOUD,
    DEADLINE_S,
    IMAGE,
    IMU,
    SMALL_CAMERA,
    Processes,
    awsim_py,
    lasting_domain,
    payloads,
    plain,
    read_bag,
    record,
    stamp_ns,
    wait_until,
)
from listening import listening
from networks import ROOT, crossroads
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from ruamel.yaml import YAML
from sensor_msgs.msg import Image, Imu, LaserScan, PointCloud2
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

# For each kind: its node's name, a topic, its type, and its rate in config/sensors.param.yaml.
SENSORS = {
    "lidar": ("lidar_top", CLOUD, PointCloud2, 5),
    "laser_scan": ("laser_scan", "/scan", LaserScan, 25),
    "imu": ("imu", IMU, Imu, 50),
    "gnss": ("gnss", "/sensing/gnss/pose", PoseStamped, 5),
    "camera": ("camera", IMAGE, Image, 10),
    "pose": ("pose", "/awsim/ground_truth/vehicle/pose", PoseStamped, 20),
    "vehicle_status": ("vehicle_status", "/vehicle/status/velocity_status", VelocityReport, 50),
}
PARAMETERS = ROOT / "config" / "sensors.param.yaml"


@pytest.fixture(scope="module")
def scene():
    return ("--map", crossroads(True, "signals"), "--npcs", 6, "--pedestrians", 4, *SMALL_CAMERA)


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, scene):
    return payloads(record(tmp_path_factory.mktemp("recorded") / "bag", *scene, "--duration", 4))


def period_s(messages):
    return np.diff(list(map(stamp_ns, messages))).min() / 1e9


def children(process):
    return list(
        map(int, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split())
    )


@pytest.mark.parametrize("mode", ["one", "many"])
def test_live_payloads_equal_the_recorded_ones(
    processes, listener, tmp_path, scene, recorded, mode
):
    for _, topic, kind, _ in SENSORS.values():
        if topic in recorded:
            listener.listen(topic, kind)
    simulator = processes.start(
        "awsim_py",
        "run",
        *scene,
        "--duration",
        4,
        "--processes",
        mode,
        "--record",
        tmp_path / "bag",
    )
    listener.until(lambda: simulator.poll() is not None, "the run's end")
    assert "real-time factor" in processes.finish(simulator)
    listener.pause(0.5)
    assert payloads(read_bag(tmp_path / "bag")) == recorded
    for topic, messages in listener.heard.items():
        assert len(messages) >= len(recorded[topic]) / 2, topic
        # A scan is stamped at the start of its sweep, and recorded at the end.
        delay_ns = 10**8 * (topic == CLOUD)
        for message in messages:
            assert plain(message) == recorded[topic][stamp_ns(message) + delay_ns], topic


@pytest.fixture(scope="module")
def shared_environment(tmp_path_factory, scene):
    """With its domain. Sensors come and go without changing it, so one serves every kind."""
    started = Processes(tmp_path_factory.mktemp("environment"))
    with pytest.MonkeyPatch.context() as patch:
        number = lasting_domain(patch)
        environment = started.start("environment_node", *scene)
    try:
        yield environment, number
        assert "error" not in started.finish(environment, signal.SIGINT)
    finally:
        started.kill_all()


@pytest.fixture
def beside_it(shared_environment, processes, monkeypatch):
    """The environment, and a listener of this test's own."""
    environment, number = shared_environment
    monkeypatch.setenv("ROS_DOMAIN_ID", str(number))
    with listening(number) as listener:
        yield environment, listener
    environment.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("kind", SENSORS)
def test_a_sensor_alone_takes_parameters_and_follows_the_clock(processes, beside_it, kind):
    (name, topic, message_type, file_hz), (environment, listener) = SENSORS[kind], beside_it
    listener.listen("/moved", message_type)
    listener.listen("/clock", Clock)
    listener.listen(topic, message_type)
    sensors = [
        processes.start(
            f"{kind}_node",
            "--ros-args",
            "-p",
            "output_hz:=20",
            "-r",
            f"{topic}:=/moved",
            "-r",
            "__node:=other",
        ),
        processes.start(f"{kind}_node", "--ros-args", "--params-file", PARAMETERS),
    ]
    assert period_s(listener.hear("/moved", 8)) == pytest.approx(1 / 20)
    assert period_s(listener.hear(topic, 8)) == pytest.approx(1 / file_hz)
    assert kind != "camera" or listener.heard[topic][-1].width == 640
    reply = listener.call(
        (f"/{name}/get_parameters", GetParameters), GetParameters.Request(names=["kind"])
    )
    assert reply.values[0].string_value == kind

    # Each topic is discovered by itself, so the clock's may not have been heard yet.
    listener.hear("/clock", 1)
    environment.send_signal(signal.SIGSTOP)
    listener.until(lambda: listener.is_silent("/moved"), "silence")
    # It may finish what it had yet to do, but never goes beyond the last time.
    assert stamp_ns(listener.heard["/moved"][-1]) <= stamp_ns(listener.heard["/clock"][-1])
    environment.send_signal(signal.SIGCONT)
    listener.hear("/moved", 2)
    for process in sensors:
        assert "error" not in processes.finish(process, signal.SIGINT)


def test_the_clock_waits_for_a_stalled_sensor_and_goes_on_without_a_dead_one(
    processes, listener, scene
):
    listener.listen("/clock", Clock)
    listener.listen(IMU, Imu)
    simulator = processes.start(
        "awsim_py",
        "run",
        *scene,
        "--processes",
        "many",
        "--without",
        "lidar,camera,gnss,vehicle_status",
    )
    listener.hear(IMU, 5)
    imu, pose = children(simulator)
    os.kill(imu, signal.SIGSTOP)
    listener.pause(1.5)
    assert stamp_ns(listener.heard["/clock"][-1]) - stamp_ns(listener.heard[IMU][-1]) < 0.2e9
    os.kill(imu, signal.SIGKILL)
    listener.hear("/clock", 50)
    assert "The sensor imu has died" in processes.output(simulator)
    simulator.kill()
    state = Path(f"/proc/{pose}/stat")
    wait_until(lambda: not state.exists() or ") Z" in state.read_text(), "the orphan's end")


def test_every_rviz_display_gets_messages_with_its_own_qos(processes, listener, scene):
    listener.listen("/tf", TFMessage, QoSProfile(depth=100))
    radar = "--set=sensors.radar_front.kind=radar"
    simulator = processes.start("awsim_py", "run", *scene, radar)
    assert listener.hear("/tf", 20)[0].transforms[0].child_frame_id == "base_link"
    # Late, as rviz2 would be, so that latching is tested too.
    listener.listen(
        "/tf_static", TFMessage, QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    )
    assert len(listener.hear("/tf_static", 1)[0].transforms) == 7
    view = YAML(typ="safe").load(ROOT / "config" / "awsim_py.rviz")["Visualization Manager"]
    kinds = {kind.__name__: kind for kind in (MarkerArray, PointCloud2, Image)}
    assert (len(view["Displays"]), view["Views"]["Current"]["Target Frame"]) == (6, "base_link")
    for display in view["Displays"]:
        topic = {
            key: str(value).upper().replace(" ", "_") for key, value in display["Topic"].items()
        }
        qos = QoSProfile(
            depth=int(topic["Depth"]),
            reliability=ReliabilityPolicy[topic["Reliability Policy"]],
            durability=DurabilityPolicy[topic["Durability Policy"]],
        )
        listener.listen(display["Topic"]["Value"], kinds[display["Class"].split("/")[1]], qos)
        listener.hear(display["Topic"]["Value"], 1)
    nodes = {"clock", "environment", "vehicle_input", *(name for name, *_ in SENSORS.values())}
    assert nodes - {"laser_scan"} <= set(listener.node.get_node_names())
    processes.finish(simulator, signal.SIGTERM)


def test_both_control_mode_services(processes, listener, scene):
    listener.listen("/vehicle/status/control_mode", ControlModeReport)
    simulator = processes.start(
        "awsim_py", "run", *scene, "--autoware", "--without", "lidar,camera", "--time-scale", 2
    )
    for service, mode, accepted, reported in [
        ("/control", 4, True, 4),
        ("/input", 1, True, 1),
        ("/control", 2, False, 1),
    ]:
        reply = listener.call(
            (f"{service}/control_mode_request", ControlModeCommand),
            ControlModeCommand.Request(mode=mode),
        )
        assert reply.success == accepted
        listener.pause(0.2)
        assert listener.hear("/vehicle/status/control_mode", 3)[-1].mode == reported
    processes.finish(simulator, signal.SIGINT)


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("imu:output_hx:=3", "Did you mean 'output_hz'"),
        ("imu:output_hz:=500", "clock.fixed_timestep"),
        ("nonsense", "--ros-args"),
    ],
)
def test_bad_ros_parameters_get_status_2(domain, argument, message):
    result = awsim_py("run", "--duration", 1, "--ros-args", "-p", argument)
    assert result.returncode == 2
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_time_waits_for_sensors_that_others_start_and_each_loads_only_what_it_needs(
    processes, listener, scene, monkeypatch
):
    listener.listen(IMU, Imu, QoSProfile(depth=100))
    left_out = "lidar,camera,gnss,pose,vehicle_status"
    simulator = processes.start(
        "awsim_py", "run", *scene, "--processes=external", "--without", left_out
    )
    stranger = processes.start("sensor_node", "--ros-args", "-r", "__node:=imo")
    assert stranger.wait(DEADLINE_S) == 2
    assert "Did you mean 'imu'" in processes.output(stranger)
    assert "real-time factor" not in processes.output(simulator)

    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imu = processes.start("sensor_node", "--ros-args", "-r", "__node:=imu")
    listener.hear(IMU, 3)
    request = GetParameters.Request(names=["use_sim_time"])
    assert listener.call(("/imu/get_parameters", GetParameters), request).values[0].bool_value
    off = SetParameters.Request(
        parameters=[Parameter("use_sim_time", value=False).to_parameter_msg()]
    )
    assert not listener.call(("/imu/set_parameters", SetParameters), off).results[0].successful
    listener.hear(IMU, 3)
    imported = {
        line.split("|")[-1].strip() for line in processes.finish(imu, signal.SIGINT).splitlines()
    }
    assert "awsim_py.ros.remote.follower" in imported
    assert not imported & {
        "numba",
        "open3d",
        "scipy",
        "awsim_py.scene.world",
        "awsim_py.maps.reader",
    }
    processes.finish(simulator, signal.SIGINT)


def test_a_node_serves_its_sensor_under_any_name_or_adds_a_new_one(processes, listener, scene):
    listener.listen("/second", Imu)
    left_out = "lidar,camera,gnss,pose,vehicle_status"
    simulator = processes.start(
        "awsim_py", "run", *scene, "--processes=external", "--without", left_out
    )
    renamed = processes.start("imu_node", "--ros-args", "-r", "__node:=other")
    added = processes.start(
        "sensor_node", "--ros-args", "-r", "__node:=rear", "-p", "kind:=imu", "-p", "topic:=/second"
    )
    assert listener.hear("/second", 3)[0].header.frame_id == "base_link"
    for process in (added, renamed, simulator):
        processes.finish(process, signal.SIGINT)
