"""Time, timeouts and `doctor`, beside other nodes."""

import itertools
import json
import signal
import sys
import time

import numpy as np
import open3d
import pytest
from autoware_control_msgs.msg import Control
from autoware_vehicle_msgs.msg import GearCommand
from geometry_msgs.msg import TransformStamped, Twist
from harness import CLOUD, IMU, ODOMETRY, awsim_py, read_bag, stamp_ns, wait_until
from nav_msgs.msg import Odometry
from networks import roads
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Imu, LaserScan, PointCloud2
from std_msgs.msg import Bool
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from tier4_vehicle_msgs.msg import ActuationStatusStamped

from awsim_py import InputError
from awsim_py.ros.setup import host
from awsim_py.settings.load import load_settings

LIGHT = (
    "--map",
    roads([(0, 0), (400, 0)]),
    "--npcs=0",
    "--pedestrians=0",
    "--without=camera,lidar",
)

DEAF = """
import rclpy, time
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Imu
rclpy.init()
node, heard = rclpy.create_node("deaf"), []
node.create_subscription(Imu, "{IMU}", heard.append, 1000)
node.create_subscription(Odometry, "{ODOMETRY}", heard.append, 1000)
while len(heard) < 20:
    rclpy.spin_once(node)
print("listening", flush=True)
time.sleep(999)
"""


def test_time_starts_from_the_wall_clock_in_every_process(processes, tmp_path):
    before = time.time()
    options = (
        "--set=clock.start=now",
        "--duration=0.5",
        "--record",
        tmp_path / "bag",
        "--processes=many",
    )
    processes.finish(
        processes.start("awsim_py", "run", *LIGHT, "--without=gnss,pose,vehicle_status", *options)
    )
    topics = read_bag(tmp_path / "bag")
    assert before < stamp_ns(next(iter(topics[IMU].values()))) / 1e9 < time.time()
    assert (len(topics[IMU]), set(np.diff(list(topics["/clock"])))) == (15, {10**7})


def test_it_follows_another_nodes_clock(processes, listener):
    listener.listen(ODOMETRY, Odometry, 200)
    clock = listener.node.create_publisher(Clock, "/clock", 1)
    simulator = processes.start("awsim_py", "run", *LIGHT, "--set=clock.start=external")

    def say(seconds):
        clock.publish(Clock(clock=Time(seconds=seconds).to_msg()))
        listener.pause(0.1)

    wait_until(lambda: "Waiting for another" in processes.output(simulator), "the start")
    listener.until(clock.get_subscription_count, "its subscription")
    heard, tenths = listener.heard[ODOMETRY], itertools.count(5001)
    for _ in range(15):
        say(500)
    assert not heard
    # It starts at the first time that it hears, however long discovery takes.
    listener.until(lambda: say(next(tenths) / 10) or heard, "time to run")
    end = next(tenths) // 10 + 1
    listener.until(lambda: say(end) or stamp_ns(heard[-1]) == end * 10**9, "time to catch up")
    assert stamp_ns(heard[0]) >= 500 * 10**9
    assert listener.is_silent(ODOMETRY)
    assert listener.node.count_publishers("/clock") == 1
    processes.finish(simulator, signal.SIGINT)


def test_a_stopped_subscriber_does_not_hold_up_time(processes, listener):
    listener.listen("/clock", Clock)
    simulator = processes.start(
        "awsim_py", "run", *LIGHT, "--time-scale=max", "--set=sensors.imu.output_hz=100"
    )
    deaf = processes.start(sys.executable, "-c", DEAF.format(IMU=IMU, ODOMETRY=ODOMETRY))
    listener.until(lambda: "listening" in processes.output(deaf), "the subscriber")
    deaf.send_signal(signal.SIGSTOP)
    # Three times what the reliable queue holds. A writer that blocked would take 0.1 s for each.
    until_ns = stamp_ns(listener.hear("/clock", 1)[0]) + 30 * 10**9
    listener.until(lambda: stamp_ns(listener.heard["/clock"][-1]) > until_ns, "time")
    processes.finish(simulator, signal.SIGINT)


def test_lockstep_gives_up_after_its_timeout(processes):
    lockstep = "--set=clock={lockstep_period_s: 0.1, lockstep_timeout_s: 0.5}"
    log = processes.finish(
        processes.start("awsim_py", "run", *LIGHT, "--autoware", lockstep, "--duration=1")
    )
    assert log.count("Lockstep: no command came within 0.5 s") == 1


def test_a_collision_goes_out_and_a_timeout_brakes(processes, listener):
    collision, pedals = "/awsim/ground_truth/on_collision", "/vehicle/status/actuation_status"
    for topic, kind in ((collision, Bool), (pedals, ActuationStatusStamped), (ODOMETRY, Odometry)):
        listener.listen(topic, kind, 10)
    options = (
        "--autoware",
        "--kit=awsim_labs",
        "--start=10,0,0",
        "--set=ego.command_timeout_s=0.5",
    )
    simulator = processes.start(
        "awsim_py",
        "run",
        *LIGHT,
        *options,
        "--set=physics.bodies.bin={shape: barrel, position: [17, 0]}",
    )
    gear = listener.node.create_publisher(GearCommand, "/control/command/gear_cmd", 1)
    control = listener.node.create_publisher(Control, "/control/command/control_cmd", 1)
    command = Control()
    command.longitudinal.acceleration = 1.24

    def hit():
        gear.publish(GearCommand(command=GearCommand.DRIVE))
        control.publish(command)
        return listener.heard[collision]

    assert listener.until(hit, "a collision")[0].data
    assert max(message.status.accel_status for message in listener.heard[pedals]) == pytest.approx(
        0.4, abs=0.01
    )
    listener.until(lambda: listener.heard[pedals][-1].status.brake_status > 0.4, "the brakes")
    listener.until(lambda: listener.heard[ODOMETRY][-1].twist.twist.linear.x == 0, "a stop")
    assert "collided with the barrel 'bin'" in processes.finish(simulator, signal.SIGINT)


def test_the_robot_takes_cmd_vel_and_its_terrain_is_regenerated(processes, listener):
    listener.listen(ODOMETRY, Odometry)
    listener.listen("/scan", LaserScan)
    simulator = processes.start(
        "awsim_py", "run", "--map=terrain", "--kit=robot", "--set=terrain.samples=64"
    )
    publisher, twist = listener.node.create_publisher(Twist, "/cmd_vel", 1), Twist()
    twist.angular.z = -1.0

    def spins():
        publisher.publish(twist)
        seen = listener.hear(ODOMETRY, 1)[0].twist.twist
        return seen.angular.z < -0.95 and abs(seen.linear.x) < 0.05

    listener.until(spins, "a turn on the spot")
    before = listener.heard[ODOMETRY][-1].pose.pose.position
    assert listener.call(("/awsim/regenerate_terrain", Trigger), Trigger.Request()).success
    listener.until(
        lambda: abs(listener.heard[ODOMETRY][-1].pose.pose.position.z - before.z) > 0.1,
        "new ground",
    )
    listener.hear("/scan", 3)
    processes.finish(simulator, signal.SIGINT)


def test_doctor_finds_nothing_wrong_beside_the_simulator_itself(processes, listener):
    listener.listen("/clock", Clock)
    listener.node.create_publisher(TFMessage, "/tf", 1)
    simulator = processes.start("awsim_py", "run", *LIGHT)
    listener.hear("/clock", 1)
    result = awsim_py("doctor", *LIGHT)
    assert (result.returncode, "FAULT" in result.stdout) == (0, False), (
        result.stdout + result.stderr
    )
    assert "warning" not in processes.finish(simulator, signal.SIGINT).replace(
        "warning: The machine fell", ""
    )


def test_doctor_and_run_name_other_nodes_faults_and_a_wrong_cloud(processes, listener):
    path = roads([(0, 0), (60, 0)])
    wrong = open3d.utility.Vector3dVector(np.random.default_rng(0).uniform(-50, 50, (500, 3)))
    open3d.io.write_point_cloud(
        str(path.with_name("pointcloud_map.pcd")), open3d.geometry.PointCloud(wrong)
    )
    listener.listen(CLOUD, PointCloud2, 5)
    listener.listen(IMU, Imu, 5)
    listener.node.create_publisher(Clock, "/clock", 1)
    publisher = listener.node.create_publisher(TFMessage, "/tf", 1)
    rival = TransformStamped(child_frame_id="base_link")
    rival.header.stamp.sec = 10**9
    graph = [
        "listener will get nothing from " + CLOUD,
        "listener publishes /clock too",
        "One of listener publishes a transform to base_link",
    ]

    def told(process, texts):
        publisher.publish(TFMessage(transforms=[rival]))
        return process.poll() is not None or all(
            text in processes.output(process) for text in texts
        )

    doctor = processes.start(
        "awsim_py", "doctor", "--map", path, "--set=clock.time_scale=500", "--without=camera"
    )
    listener.until(lambda: told(doctor, ["never"]), "its end")
    report = processes.output(doctor)
    assert doctor.returncode == 1
    assert [
        text
        for text in (*graph, "does not line up", "holds the sensors' rates at only")
        if text not in report
    ] == []
    assert IMU not in report
    simulator = processes.start("awsim_py", "run", "--map", path, "--without=camera")
    listener.until(lambda: told(simulator, graph), "warnings")
    processes.finish(simulator, signal.SIGINT)


def test_faults_of_the_machine_are_named_with_remedies(tmp_path, monkeypatch):
    monkeypatch.delenv("RMW_IMPLEMENTATION", raising=False)
    (tmp_path / "rmem_max").write_text("212992\n")
    (tmp_path / "flags").write_text("0x9\n")
    assert "sysctl -w net.core.rmem_max" in next(host.buffer_faults(tmp_path))
    assert "ip link set lo multicast on" in next(host.multicast_faults(tmp_path))
    (tmp_path / "rmem_max").write_text("2147483647\n")
    (tmp_path / "flags").write_text("0x1009\n")
    assert not [
        *host.buffer_faults(tmp_path),
        *host.multicast_faults(tmp_path),
        *host.setting_faults(True),
    ]
    for name, value in [
        ("ROS_DOMAIN_ID", "300"),
        ("RMW_IMPLEMENTATION", "rmw_zenoh_cpp"),
        ("CYCLONEDDS_URI", "file:///none.xml"),
    ]:
        monkeypatch.setenv(name, value)
        assert any(name in fault for fault in host.setting_faults(True))


POSE = {"x": 81381.73, "y": 49920.19, "z": 41.58}, {"x": 0, "y": 0, "z": 35}


@pytest.mark.parametrize(
    ("config", "npcs", "start", "ignored"),
    [
        (
            {
                "TimeScale": 0.5,
                "TimeSource": "system",
                "MaxVehicleCount": 7,
                "Ego": {"Position": POSE[0], "EulerAngles": POSE[1]},
            },
            7,
            "now",
            "",
        ),
        (
            {
                "TimeScale": 0.5,
                "TimeSourceType": 1,
                "EgoPose": {"Position": POSE[0], "EulerAngles": POSE[1]},
                "EgoVehicleSettings": {"_maxSteerTireAngleInput": 35},
                "LogitechG29Settings": {"_devicePath": "/dev/input/event0"},
            },
            None,
            "external",
            "_devicepath",
        ),
        (
            {
                "mapConfiguration": {"mapName": "Shinjuku"},
                "simulationConfiguration": {"useTraffic": False, "timeScale": 0.5},
                "egoConfiguration": {"egoPosition": POSE[0], "egoEulerAngles": POSE[1]},
            },
            0,
            0,
            "mapname",
        ),
    ],
)
def test_awsims_own_json_files(tmp_path, caplog, config, npcs, start, ignored):
    (tmp_path / "a.json").write_text(json.dumps(config, indent="\t"), "utf-8-sig")
    settings = load_settings(tmp_path / "a.json")
    assert (settings.clock.time_scale, settings.ego.start) == (0.5, (81381.73, 49920.19, 35))
    assert (
        settings.traffic.npcs,
        settings.clock.start,
        ignored in caplog.text,
        bool(caplog.text),
    ) == (npcs, start, True, bool(ignored))


def test_a_wrong_awsim_value_is_named(tmp_path):
    (tmp_path / "a.json").write_text('{"TimeSource": "sundial"}')
    with pytest.raises(InputError, match=r"a.json: .*sundial"):
        load_settings(tmp_path / "a.json")
