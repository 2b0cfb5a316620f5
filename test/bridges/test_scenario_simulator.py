"""scenario_simulator_v2's calls, over a real socket on a free port."""

import math
import re
from contextlib import closing

import numpy as np
import pytest
import zmq
from harness import DEADLINE_S, ODOMETRY, awsim_py, simulate, stamp_ns, xyz
from nav_msgs.msg import Odometry
from networks import crossroads
from rclpy.qos import QoSProfile
from rosgraph_msgs.msg import Clock

from awsim_py import Command, Gear
from awsim_py.bridges.scenario_simulator.server import Server
from awsim_py.bridges.scenario_simulator.timeline import Timeline
from awsim_py.bridges.scenario_simulator.wire import Request, Response
from awsim_py.core.actors import ActorKind
from awsim_py.core.errors import InputError
from awsim_py.core.snapshot import Aspect

pytestmark = pytest.mark.slow

EPOCH_S = 1_700_000_000
RECORDED = (
    "3a360a30120208032201612a1a120b12091900000000000000401a0b0a09090000000000000840320b0a0909"
    "000000000000f03f10011801"
)


def pose(x, y, yaw=0.0):
    turn = {"z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}
    return {"position": {"x": x, "y": y}, "orientation": turn}


def body(name, length=4.0, width=2.0, height=1.5, ahead=0.0):
    size = {"x": length, "y": width, "z": height}
    return {"name": name, "box": {"centre": {"x": ahead, "z": height / 2}, "size": size}}


def status(name, x, y, yaw=0.0, speed=0.0, **more):
    motion = {"twist": {"linear": {"x": speed}}}
    return {"name": name, "pose": pose(x, y, yaw), "motion": motion, **more}


def times(time_s, ros_s=None):
    sec, nanosec = divmod(EPOCH_S * 10**9 + round((ros_s or time_s) * 1e9), 10**9)
    return {"time_s": time_s, "ros_time": {"sec": sec, "nanosec": nanosec}}


class Client:
    def __init__(self, address, serve=lambda: None):
        self._socket, self._serve = zmq.Context.instance().socket(zmq.REQ), serve
        self._socket.rcvtimeo, self._socket.linger = DEADLINE_S * 1000, 0
        self._socket.connect(address)
        self.close = self._socket.close

    def send(self, *parts):
        self._socket.send_multipart(parts)
        self._serve()
        response = Response.FromString(self._socket.recv())
        return getattr(response, response.WhichOneof("call"))

    def call(self, **call):
        answer = self.send(Request(**call).SerializeToString())
        assert answer.result.success, answer.result.description
        return answer

    def begin(self):
        self.call(initialize=times(0.0))
        self.call(spawn_vehicle={"body": body("ego"), "is_ego": True, "pose": pose(-100, 1.75)})

    def frame(self, time_s, *entities, has_started=True, **flags):
        answer = self.call(
            update_entities={"entities": entities, "has_started": has_started, **flags}
        )
        self.call(update_frame=times(time_s))
        return answer.entities


@pytest.fixture(scope="module")
def simulation():
    return simulate(crossroads(True, "signals"), ego__driver="commands")


@pytest.fixture
def client(simulation):
    def tick(instead):
        simulation.advance(instead or client.command)

    with closing(Server(0, network=False)) as server:
        client = Client(server.address, lambda: server.serve(simulation, tick, DEADLINE_S))
        client.command = Command()
        with closing(client):
            yield client


def test_it_listens_on_loopback_and_names_a_port_that_is_taken():
    with closing(Server(0, network=False)) as server:
        port = int(re.fullmatch(r"tcp://127\.0\.0\.1:(\d+)", server.address)[1])
        with pytest.raises(InputError, match=f"scenario_simulator.port: {port} cannot be used"):
            Server(port, network=False)


def test_with_network_it_listens_on_every_address():
    with closing(Server(0, network=True)) as server:
        assert server.address.startswith("tcp://0.0.0.0:")


def test_bytes_from_its_own_generated_code_are_read_as_they_were_meant():
    entities = Request.FromString(bytes.fromhex(RECORDED)).update_entities
    (entity,) = entities.entities
    assert entities.has_started
    assert entities.overwrites_ego
    assert (entity.name, entity.subtype.value, entity.pose.position.x) == ("a", 3, 1)
    assert (entity.motion.twist.angular.z, entity.motion.acceleration.linear.x) == (2, 3)


def test_the_lidar_sees_a_moving_bus_where_the_scenario_put_it(client, simulation):
    lidar = simulation.settings.build_sensor("lidar_top", simulation.world)
    simulation.source.keep(lidar.span_ticks)
    client.begin()
    client.call(attach_lidar={})
    client.call(spawn_vehicle={"body": body("bus", 10, 2.5, 3, ahead=3), "pose": pose(-80, 1.75)})
    for time_s in np.arange(10) / 30:
        client.frame(time_s, status("bus", -80 + 2 * time_s, 1.75, speed=2, subtype={"value": 3}))
    now = simulation.snapshot
    (bus,) = now.actors
    assert (now.time_ns, bus["kind"]) == (EPOCH_S * 10**9 + 300_000_000, ActorKind.BUS)
    assert bus["position"] == pytest.approx([-80 + 0.6 + 3, 1.75, 0])
    scan = lidar.arrays(lidar.measure(simulation.source.past(lidar.span_ticks)))
    mount = now.ego.pose @ simulation.settings.mount("velodyne_top")
    points = scan["xyz"][scan["instance_id"] == bus["id"]] @ mount.rotation.T + mount.position
    # Its rear is 2 m behind its origin, and moves 0.2 m during the sweep.
    assert -81.6 - 0.02 < points[:, 0].min() < -81.4 + 0.1
    client.call(despawn={"name": "bus"})
    assert not len(simulation.snapshot.actors)


def test_entities_stand_until_the_scenario_starts_and_a_new_one_clears_them(client, simulation):
    client.begin()
    client.call(spawn_pedestrian={"body": body("bob", 0.8, 0.6, 1.8), "pose": pose(-90, 5)})
    client.call(spawn_object={"body": body("cone"), "asset": "cone", "pose": pose(-80, 5)})
    client.frame(0.025, status("bob", -90, 6, 1.0, speed=5), has_started=False)
    bob, cone = simulation.snapshot.actors
    assert [*bob["position"], bob["rpy"][2], bob["speed"]] == pytest.approx([-90, 6, 0, 1, 0])
    assert (bob["kind"], cone["kind"]) == (ActorKind.PEDESTRIAN, ActorKind.CONE)
    client.begin()
    assert not len(simulation.snapshot.actors)


def test_the_ego_has_our_dynamics_unless_the_scenario_overwrites_it(client, simulation):
    client.begin()
    client.command = Command(acceleration=1.0, gear=Gear.DRIVE)
    client.frame(2.0, status("ego", 0, 0))
    (ego,) = client.frame(2.0, status("ego", 0, 0))
    # The pedal's dead time and lag take 0.2 s together.
    assert ego.motion.twist.linear.x == pytest.approx(1.8, abs=0.1)
    assert xyz(ego.pose.position) == pytest.approx([-100 + 1.8**2 / 2, 1.75, 0], abs=0.1)
    (ego,) = client.frame(2.1, status("ego", -50, 1.75, speed=8), overwrites_ego=True)
    assert ego.pose.position.x == -50
    assert simulation.snapshot.ego.pose.position == pytest.approx([-50, 1.75, 0], abs=0.01)
    assert simulation.snapshot.ego.velocity[0] == pytest.approx(8, abs=0.05)


def test_a_respawn_moves_the_ego_though_no_frame_follows_it(client):
    client.begin()
    client.call(update_entities={"entities": [status("ego", -50, 1.75)], "overwrites_ego": True})
    for time_s in (0.1, 0.2):
        (ego,) = client.frame(time_s, status("ego", 0, 0))
        assert xyz(ego.pose.position) == pytest.approx([-50, 1.75, 0], abs=0.01)


def test_signals_are_dark_but_for_what_it_lights(client, simulation):
    client.begin()
    light = simulation.world.network.traffic_lights[1].id
    red, arrow, unlit = {"status": 1}, {"colour": 2, "shape": 2, "status": 1}, {"colour": 1}
    heads = [{"lights": [light], "bulbs": [red, unlit]}, {"lights": [light, -5], "bulbs": [arrow]}]
    client.call(update_signals={"heads": heads})
    client.frame(30.0)
    assert simulation.snapshot.aspects.tolist() == [0, Aspect.RED | Aspect.RIGHT_ARROW] + [0] * 6


def test_a_malformed_request_fails_and_changes_nothing(client, simulation):
    early = client.send(Request(update_frame=times(1.0)).SerializeToString())
    assert "InitializeRequest must come first" in early.result.description
    client.begin()
    client.call(spawn_vehicle={"body": body("car"), "pose": pose(-80, 1.75)})
    client.frame(0.1)
    before, moved = simulation.snapshot.to_bytes(), status("car", -70, 1.75)
    calls = [
        {"initialize": {"time_s": math.nan}},
        {"update_frame": times(0.05)},
        {"update_frame": times(1e6)},
        {"update_step_time": {"step_s": -1}},
        {"despawn": {"name": "nobody"}},
        {"spawn_vehicle": {"body": body("car"), "pose": pose(0, 0)}},
        {"spawn_vehicle": {"body": body("rival"), "is_ego": True, "pose": pose(0, 0)}},
        {"spawn_object": {"body": body("unturned")}},
        {"spawn_object": {"body": body("a\nb"), "pose": pose(0, 0)}},
        {"spawn_object": {"body": body("inverted", -1), "pose": pose(0, 0)}},
        {"update_entities": {"entities": [moved, status("nobody", 0, 0)]}},
        {"update_entities": {"entities": [moved, status("car", math.inf, 0)]}},
    ]
    sound = Request(update_frame=times(0.2)).SerializeToString()
    junk = [[b""], [b"\xff\xff"], [sound[:-1]], [b"\x62\x00"], [sound, b"more"]]
    for parts in junk + [[Request(**call).SerializeToString()] for call in calls]:
        result = client.send(*parts).result
        assert (result.success, bool(result.description)) == (False, True), parts
    assert simulation.snapshot.to_bytes() == before
    client.frame(0.2)
    assert simulation.snapshot.actors["position"][:, 0].tolist() == [-80]


@pytest.mark.parametrize(
    ("ros_s", "stamps_ms"), [(0.025, [10, 20]), (1.025, [1010, 1020]), (0.005, [2, 4])]
)
def test_stamps_keep_to_a_ros_time_that_runs_at_another_rate(ros_s, stamps_ms):
    timeline = Timeline(Request(initialize=times(0.0)).initialize, 10**7)
    _, *ticks = timeline.advance(Request(update_frame=times(0.025, ros_s)).update_frame)
    assert [(tick.stamp_ns - EPOCH_S * 10**9) / 1e6 for tick in ticks] == stamps_ms


def test_the_command_takes_its_time_from_it_and_leaves_the_clock_to_it(processes, listener):
    options = ["--map", crossroads(True, "signals"), "--kit=none", "--duration=4"]
    run = processes.start(
        "awsim_py", "run", "--scenario-simulator", "--set=scenario_simulator.port=0", *options
    )
    listener.node.create_publisher(Clock, "/clock", 1)
    listener.listen("/clock", Clock)
    listener.listen(ODOMETRY, Odometry, QoSProfile(depth=1000))
    address = listener.until(lambda: re.search(r"tcp://\S+", processes.output(run)), "its port")
    odometry, frames = listener.heard[ODOMETRY], iter(range(1, 400))
    with closing(Client(address[0])) as client:
        client.begin()
        # Until the two have discovered each other.
        while not (odometry and stamp_ns(odometry[-1]) > EPOCH_S * 10**9):
            client.frame(time_s := next(frames) / 100)
            listener.pause(0.5)
        assert stamp_ns(odometry[-1]) <= EPOCH_S * 10**9 + round(time_s * 1e9)
        assert odometry[-1].pose.pose.position.x == pytest.approx(-100, abs=0.01)
        client.frame(50.0)
    assert "publishes /clock too" not in processes.finish(run)
    listener.pause(1)
    assert max(map(stamp_ns, odometry)) <= (EPOCH_S + 4) * 10**9
    # Before that discovery, it may have taken itself for the only publisher.
    assert all(stamp_ns(one) < (EPOCH_S + time_s + 1) * 1e9 for one in listener.heard["/clock"])


def test_what_would_also_keep_the_time_is_refused():
    result = awsim_py("run", "--scenario-simulator", "--set=clock.lockstep_period_s=0.1")
    assert result.returncode == 2
    assert "Leave out clock.lockstep_period_s" in result.stderr
