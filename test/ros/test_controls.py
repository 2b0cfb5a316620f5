"""Steering a live run over DDS. One simulator serves all of these, with a reset between."""

import math
import signal
import time

import numpy as np
import pytest
from autoware_control_msgs.msg import Control
from autoware_perception_msgs.msg import TrackedObjects
from autoware_simulation_msgs.msg import SimulatedObject
from autoware_vehicle_msgs.msg import GearCommand
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Pose, PoseArray, PoseStamped, PoseWithCovarianceStamped
from harness import IMU, OBJECTS, ODOMETRY, Processes, next_domain, plain, stamp_ns, xyz
from listening import listening
from lxml import etree
from nav_msgs.msg import Odometry
from networks import ROOT, crossroads
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, Imu, PointCloud2
from std_msgs.msg import Float32, String
from std_srvs.srv import Trigger
from tier4_simulation_msgs.msg import DummyObject
from visualization_msgs.msg import MarkerArray

pytestmark = pytest.mark.slow

PLUGINS = "/awsim/awsim_rviz_plugins"
HITS = "/awsim/rays/hits"
DUMMY = "/simulation/dummy_perception_publisher/object_info"
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
RELIABLE = QoSProfile(depth=2000)


class Remote:
    def __init__(self, listener, output):
        self.listener, self.output, self.heard = listener, output, listener.heard

    def set(self, **values):
        parameters = [
            Parameter(name, value=value).to_parameter_msg() for name, value in values.items()
        ]
        service = ("/environment/set_parameters", SetParameters)
        return "".join(
            result.reason
            for result in self.listener.call(
                service, SetParameters.Request(parameters=parameters)
            ).results
        )

    def get(self, name):
        service = ("/environment/get_parameters", GetParameters)
        return self.listener.call(service, GetParameters.Request(names=[name])).values[0]

    def call(self, name):
        reply = self.listener.call((f"/awsim/{name}", Trigger), Trigger.Request())
        assert reply.success, reply.message
        return round(float(reply.message.split()[3]) * 1e9)

    def step(self, ticks):
        """The ego and the objects after them."""
        self.set(step_ticks=ticks)
        time_ns = self.call("step")
        for topic in (ODOMETRY, OBJECTS):
            self.listener.until(
                lambda topic=topic: (
                    self.heard[topic]
                    and stamp_ns(self.heard[topic][-1])
                    > time_ns - 10**7 * (1 if topic == ODOMETRY else 10)
                ),
                topic,
            )
        return self.heard[ODOMETRY][-1], self.heard[OBJECTS][-1].objects

    def send(self, topic, message, qos=RELIABLE):
        self.listener.send(topic, message, qos)
        # Its answer comes after that of whatever its node had been sent before.
        for _ in range(2):
            self.set(paused=True)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, listening(next_domain(patch)) as listener:
        processes = Processes(tmp_path_factory.mktemp("controls"))
        options = [
            "--map",
            crossroads(True, "signals"),
            "--start=-100,1.75,0",
            "--npcs",
            0,
            "--pedestrians",
            0,
        ]
        options += [
            "--without",
            "lidar",
            "--set",
            "sensors.camera.width=64",
            "--set",
            "sensors.camera.height=36",
        ]
        simulator = processes.start(
            "awsim_py", "run", *options, "--ros-args", "-p", "environment:paused:=true"
        )
        for topic, kind in ((ODOMETRY, Odometry), (OBJECTS, TrackedObjects), (IMU, Imu)):
            listener.listen(topic, kind, RELIABLE)
        listener.listen("/clock", Clock)
        try:
            assert stamp_ns(listener.hear("/clock", 3)[-1]) == 0
            listener.until(
                lambda: all(map(listener.node.count_publishers, listener.heard)), "the topics"
            )
            yield Remote(listener, lambda: processes.output(simulator))
            processes.finish(simulator, signal.SIGINT)
        finally:
            processes.kill_all()


@pytest.fixture
def remote(running):
    running.set(paused=True, time_scale=1)
    running.call("reset")
    return running


def posed(message, x, y, yaw_deg=0.0, frame="map"):
    pose = (
        message.initial_state.pose_covariance if hasattr(message, "initial_state") else message.pose
    )
    pose, message.header.frame_id = getattr(pose, "pose", pose), frame
    pose.position.x, pose.position.y, pose.position.z = float(x), float(y), 77.0
    pose.orientation.z = math.sin(math.radians(yaw_deg) / 2)
    pose.orientation.w = math.cos(math.radians(yaw_deg) / 2)
    return message


def place(tracked):
    return xyz(tracked.kinematics.pose_with_covariance.pose.position)


@pytest.mark.parametrize("topic", ["/initialpose", f"{PLUGINS}/pose_teleport/pose_with_covariance"])
def test_a_pose_moves_the_ego_on_to_the_road(remote, topic):
    remote.send(topic, posed(PoseWithCovarianceStamped(), -1.75, -80, 90))
    pose = remote.step(10)[0].pose.pose
    assert xyz(pose.position) == pytest.approx((-1.75, -80, 0), abs=0.01)
    assert (pose.orientation.z, pose.orientation.w) == pytest.approx((0.5**0.5, 0.5**0.5), abs=1e-3)


@pytest.mark.parametrize(
    ("topic", "message", "words"),
    [
        (
            "/initialpose",
            posed(PoseWithCovarianceStamped(), math.nan, 0),
            "to.x: nan is not accepted",
        ),
        (
            "/initialpose",
            posed(PoseWithCovarianceStamped(), -50, 0, math.nan),
            "yaw_deg: nan is not",
        ),
        ("/initialpose", posed(PoseWithCovarianceStamped(), 400, 400), "from any lane"),
        (
            "/initialpose",
            posed(PoseWithCovarianceStamped(), -50, 0, frame="odom"),
            "the frame 'odom'",
        ),
        ("/goal_pose", posed(PoseStamped(), -400, 400), "from any lane"),
        (DUMMY, posed(DummyObject(), 0, math.inf), "at.y: inf is not accepted"),
        (
            f"{PLUGINS}/npc_spawner/pose_with_covariance",
            posed(PoseWithCovarianceStamped(), 0, 999),
            "from any lane",
        ),
    ],
)
def test_nan_or_a_pose_off_the_map_is_refused_and_changes_nothing(remote, topic, message, words):
    usual, logged = remote.step(30)[0], len(remote.output())
    remote.call("reset")
    remote.send(topic, message)
    remote.listener.until(lambda: "was refused" in remote.output()[logged:], "the refusal")
    assert words in remote.output()[logged:]
    ego, objects = remote.step(30)
    assert (plain(ego.pose), objects) == (plain(usual.pose), [])


def test_a_goal_routes_the_autopilot(remote):
    remote.send("/initialpose", posed(PoseWithCovarianceStamped(), -22, 1.75))
    remote.send("/goal_pose", posed(PoseStamped(), 1.75, -25, -90))
    ego, _ = remote.step(1500)
    assert xyz(ego.pose.pose.position) == pytest.approx((1.75, -25, 0), abs=1)


@pytest.mark.parametrize("kind", [SimulatedObject, DummyObject])
def test_autowares_buttons_add_move_and_delete_objects(remote, kind):
    def dummy(number, action, label=0, x=0.0, speed=0.0):
        message = posed(kind(action=action), x, -1.75, 180)
        message.id.uuid[0], message.classification.label = number, label
        message.initial_state.twist_covariance.twist.linear.x = speed
        message.shape.dimensions.x = 1.0
        message.shape.dimensions.y = 1.2
        message.shape.dimensions.z = 2.0
        remote.send(DUMMY, message)

    dummy(1, DummyObject.ADD, label=7, x=-50, speed=2.0)
    dummy(2, DummyObject.ADD, label=3, x=-30)
    dummy(3, DummyObject.ADD, label=0, x=40)
    _, objects = remote.step(100)
    assert [tracked.classification[0].label for tracked in objects] == [7, 3, 0]
    assert np.array(list(map(place, objects))) == pytest.approx(
        np.array([(x, -1.75, 1) for x in (-52, -30, 40)]), abs=0.02
    )
    dummy(2, DummyObject.MODIFY, label=3, x=-35)
    dummy(1, DummyObject.DELETE)
    _, (bus, _) = remote.step(10)
    assert (plain(bus.object_id), place(bus)[0]) == (
        plain(objects[1].object_id),
        pytest.approx(-35),
    )
    dummy(4, DummyObject.ADD, label=5, x=-60)
    dummy(5, DummyObject.ADD, label=6, x=-70)
    assert sorted(tracked.classification[0].label for tracked in remote.step(10)[1]) == [0, 3, 5, 6]
    dummy(0, DummyObject.DELETEALL)
    assert remote.step(10)[1] == []


def test_awsims_plugin_spawns_what_it_has_chosen(remote):
    spawner = f"{PLUGINS}/npc_spawner"
    remote.listener.listen(f"{spawner}/npc_name_list", String, LATCHED)
    assert "Bus" in remote.listener.hear(f"{spawner}/npc_name_list", 1)[0].data.split(",")
    remote.send(f"{spawner}/npc_name", String(data="Bus"), LATCHED)
    remote.send(f"{spawner}/npc_velocity", Float32(data=18.0))
    remote.send(f"{spawner}/pose_with_covariance", posed(PoseWithCovarianceStamped(), 40, 1.75))
    _, (bus,) = remote.step(100)
    assert (bus.classification[0].label, place(bus)[0]) == (3, pytest.approx(45, abs=0.02))
    remote.call("remove_actors")
    assert remote.step(10)[1] == []


def test_the_parameters_are_live(remote):
    listener, image = remote.listener, "/sensing/camera/traffic_light/image_raw"
    listener.listen(image, Image)
    assert remote.set(npcs=5, step_ticks=1, time_scale="max", paused=False) == ""
    listener.until(lambda: len(listener.hear(OBJECTS, 1)[0].objects) == 5, "the vehicles")
    day = np.mean(listener.hear(image, 1)[0].data)
    assert remote.set(paused=True, time_of_day="01:30", weather="FOG") == ""
    dusk_ns, started = remote.call("step"), time.monotonic()
    remote.set(time_scale=0.25, paused=False)
    listener.until(lambda: stamp_ns(listener.heard[image][-1]) > dusk_ns + 3e8, "the night")
    assert np.mean(listener.heard[image][-1].data) < day / 2
    assert (remote.call("step") - dusk_ns) / 1e9 <= 0.25 * (time.monotonic() - started) + 0.03
    listener.until(lambda: remote.get("time_of_day").double_value == 1.5, "the true value")
    assert remote.get("weather").string_value == "fog"
    for name, value in [
        ("time_scale", math.nan),
        ("npcs", -1),
        ("weather", "hail"),
        ("step_ticks", 0),
    ]:
        assert "is not accepted" in remote.set(**{name: value})
    assert "cannot be deleted" in remote.set(weather=None)
    assert remote.get("time_scale").double_value == 0.25


def test_a_reset_and_the_same_commands_repeat_the_run_and_time_goes_on(remote):
    def run():
        start_ns = remote.call("reset")
        remote.set(driver="commands", npcs=6)
        remote.send("/control/command/gear_cmd", GearCommand(command=GearCommand.DRIVE))
        command = Control()
        command.longitudinal.acceleration, command.lateral.steering_tire_angle = 1.5, 0.02
        remote.send("/control/command/control_cmd", command)
        remote.listener.pause(0.3)
        ego, objects = remote.step(200)
        remote.listener.until(
            lambda: stamp_ns(remote.heard[IMU][-1]) == start_ns + 2 * 10**9, "the IMU"
        )
        forces = [
            plain(imu.linear_acceleration) for imu in remote.heard[IMU] if stamp_ns(imu) > start_ns
        ]
        assert (ego.twist.twist.linear.x > 2, len(forces), len(objects)) == (True, 60, 6)
        return plain(ego.pose), [plain(tracked.kinematics) for tracked in objects], forces

    assert run() == run()
    assert np.diff(list(map(stamp_ns, remote.heard["/clock"]))).min() >= 0


def test_diagnostics_and_signal_markers(remote):
    listener = remote.listener
    listener.listen("/diagnostics", DiagnosticArray)
    listener.listen("/awsim/markers/signals", MarkerArray)
    listener.hear("/awsim/markers/signals", 1)
    remote.set(time_scale=0.5, paused=False)
    statuses = {
        status.name: {pair.key: pair.value for pair in status.values}
        for status in listener.hear("/diagnostics", 6)[-1].status
    }
    factor = float(statuses["awsim_py: clock"]["real_time_factor"])
    assert 0 < factor < 0.6
    assert float(statuses["awsim_py: imu"]["rate_hz"]) == pytest.approx(30 * factor, abs=1)
    assert statuses["awsim_py: gnss"] == {"rate_hz": "0.00", "output_hz": "1"}
    (dots,) = listener.heard["/awsim/markers/signals"][-1].markers
    on_line = [
        colour
        for point, colour in zip(dots.points, dots.colors, strict=True)
        if abs(point.x + 20.5) < 0.1
    ]
    across = [
        colour
        for point, colour in zip(dots.points, dots.colors, strict=True)
        if abs(point.y + 20.5) < 0.1
    ]
    assert len(on_line) == len(across) == 8
    assert any(colour.r > 0.9 and colour.g < 0.2 for colour in (on_line[0], across[0]))


def test_a_stack_that_does_not_brake_fails_a_shipped_scenario(processes, listener, tmp_path):
    options = [
        "--config",
        ROOT / "config/scenarios/hard_braking.yaml",
        "--junit",
        tmp_path / "result.xml",
    ]
    options += ["--autoware", "--without", "lidar,camera", "--time-scale", "max"]
    simulator, command = processes.start("awsim_py", "run", *options), Control()
    command.longitudinal.acceleration = 1.5
    listener.send("/control/command/control_cmd", command, RELIABLE)
    listener.send("/control/command/gear_cmd", GearCommand(command=GearCommand.DRIVE), RELIABLE)
    listener.until(lambda: simulator.poll() is not None, "the scenario's end")
    assert simulator.returncode == 1
    assert "Traceback" not in processes.output(simulator)
    (failure,) = etree.parse(tmp_path / "result.xml").xpath(
        "//testcase[@name='no_collision']/failure"
    )
    assert "the van 'leader'" in failure.get("message")


@pytest.mark.parametrize(("frame", "x"), [("map", -90.0), ("base_link", 10.0)])
def test_the_environment_answers_rays_in_the_frame_of_the_query(remote, frame, x):
    if HITS not in remote.heard:
        remote.listener.listen(HITS, PointCloud2, RELIABLE)
        remote.listener.until(lambda: remote.listener.node.count_publishers(HITS), HITS)
    query = PoseArray(poses=[Pose(), Pose()])
    query.header.frame_id, query.header.stamp.sec = frame, int(abs(x))
    for pose, down in zip(query.poses, (1, -1), strict=True):
        pose.position.x, pose.position.y, pose.position.z = x, 1.0, 4.0
        pose.orientation.y, pose.orientation.w = down * 0.5**0.5, 0.5**0.5

    def answer():
        remote.send("/awsim/rays/query", query)
        return next((cloud for cloud in remote.heard[HITS] if cloud.header == query.header), None)

    cloud = remote.listener.until(answer, "the hits")
    assert [field.name for field in cloud.fields[:4]] == ["x", "y", "z", "distance"]
    ground, sky = np.frombuffer(cloud.data, "<f4").reshape(2, -1)[:, :4]
    assert ground == pytest.approx((x, 1, 0, 4), abs=0.02)
    assert (np.isnan(sky[:3]).all(), sky[3]) == (True, np.inf)
