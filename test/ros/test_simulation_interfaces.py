"""The standard's services over DDS. One simulator serves most of these, with a reset between."""

import hashlib
import math
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion, Twist, Vector3
from harness import Processes, next_domain, simulate, stamp_ns, wait_until, xyz
from listening import listening
from networks import crossroads
from rclpy.action import ActionClient
from sensor_msgs.msg import Joy
from simulation_interfaces import msg, srv
from simulation_interfaces.action import SimulateSteps
from std_msgs.msg import Header

from awsim_py.ros.nodes.simulation_interfaces.entity_services import EntityServices
from awsim_py.ros.setup.generation import INTERFACES

pytestmark = pytest.mark.slow

UNSUPPORTED, OK, NOT_FOUND, FAILED = 0, 1, 2, 4
STOPPED, PLAYING, PAUSED, QUITTING = range(4)
WORLD = ("--start=-100,1.75,0", "--kit=none", "--npcs=2", "--pedestrians=0")


def pose(x, y, yaw=0.0):
    turn = Quaternion(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    return Pose(position=Point(x=float(x), y=float(y)), orientation=turn)


def vector(*values):
    return Vector3(**dict(zip("xyz", map(float, values), strict=False)))


def spawning(kind, name, uri, place, frame="", **more):
    """A request of either version."""
    placed = PoseStamped(header=Header(frame_id=frame), pose=place)
    request = kind(name=name, initial_pose=placed, **more)
    getattr(request, "entity_resource", request).uri = uri
    return request


class Remote:
    def __init__(self, listener, processes):
        self.listener = listener
        options = ["--map", crossroads(True, "signals"), *WORLD, "--set=joy.device=xbox"]
        self.process = processes.start("awsim_py", "run", *options)

    def call(self, name, /, code=OK, request=None, **values):
        kind = getattr(srv, name.title().replace("_", ""))
        response = self.listener.call((f"/{name}", kind), request or kind.Request(**values))
        if code is not None:
            assert response.result.result == code, response.result.error_message
        return response

    def set_state(self, state, code=OK):
        self.call("set_simulation_state", code, state=msg.SimulationState(state=state))

    def state_of(self, name):
        return self.call("get_entity_state", entity=name).state

    def spawn(self, name, uri, place, code=OK, **more):
        request = spawning(srv.SpawnEntity.Request, name, uri, place, **more)
        return self.call("spawn_entity", code, request).entity_name

    def move(self, name, place, velocity=(), code=OK):
        state = msg.EntityState(pose=place, twist=Twist(linear=vector(*velocity)))
        request = srv.SetEntityState.Request(entity=name, state=state)
        if hasattr(request, "set_pose"):
            request.set_pose = request.set_twist = True
        self.call("set_entity_state", code, request)

    def names(self, code=OK, **filters):
        return self.call("get_entities", code, filters=msg.EntityFilters(**filters)).entities

    def wait(self, future):
        self.listener.until(future.done, "the action")
        return future.result()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, listening(next_domain(patch)) as listener:
        processes = Processes(tmp_path_factory.mktemp("interfaces"))
        try:
            yield Remote(listener, processes)
        finally:
            processes.kill_all()


@pytest.fixture
def remote(running):
    running.set_state(PAUSED, code=None)
    running.call("reset_simulation")
    return running


def layout_digest(folder):
    """Of each definition's fields in their order, and its constants in any."""
    layouts = []
    for file in sorted((INTERFACES / "simulation_interfaces").glob("*/*.*")):
        text = re.sub(r"#.*", "", (folder / file.parent.name / file.name).read_text())
        for part in text.split("---"):
            lines = [re.findall(r"[^\s=]+|=", line) for line in part.splitlines() if line.strip()]
            fields = [line for line in lines if "=" not in line]
            layouts.append((file.name, fields, sorted(line for line in lines if "=" in line)))
    return hashlib.sha256(repr(layouts).encode()).hexdigest()[:16]


def test_the_layouts_are_the_standards():
    # The same function gives this for its releases 1.4.0 (Humble) and 1.5.1 (Jazzy).
    assert layout_digest(INTERFACES / "simulation_interfaces") == "4e9d693a9af296f4"


def test_it_advertises_the_features_and_the_services_that_are_tested_here(remote):
    features = remote.call("get_simulator_features", None).features.features
    assert list(features) == [0, 1, 4, 5, 6, 8, 10, 11, 12, 14, 20, *range(22, 27), 31, 32, 33, 50]
    called = set(re.findall(r'\.call\(\s*"(\w+)"', Path(__file__).read_text()))

    def offered():
        found = remote.listener.node.get_service_names_and_types()
        return {name[1:] for name, (kind,) in found if kind.startswith("simulation_interfaces/srv")}

    remote.listener.until(lambda: offered() >= called, "their discovery")
    assert offered() == called


def test_it_plays_pauses_steps_and_stops(remote):
    before = stamp_ns(remote.state_of("ego"))
    remote.call("step_simulation")
    remote.call("step_simulation", steps=199)
    assert stamp_ns(remote.state_of("ego")) == before + 2 * 10**9
    assert remote.state_of("ego").pose.position.x > -99
    remote.call("step_simulation", FAILED, steps=2**63)
    remote.set_state(PAUSED, code=101)
    remote.set_state(4, code=103)
    for state in (PLAYING, STOPPED, PAUSED):
        remote.set_state(state)
        assert remote.call("get_simulation_state").state.state == state
        if state == PLAYING:
            remote.call("step_simulation", FAILED)
    assert remote.state_of("ego").pose.position.x == pytest.approx(-100)


def test_the_action_reports_its_steps_and_can_be_cancelled(remote):
    action, told = ActionClient(remote.listener.node, SimulateSteps, "/simulate_steps"), []
    remote.listener.until(action.server_is_ready, "the action")
    before = stamp_ns(remote.state_of("ego"))
    goal = remote.wait(action.send_goal_async(SimulateSteps.Goal(steps=5)))
    assert remote.wait(goal.get_result_async()).result.result.result == OK
    assert stamp_ns(remote.state_of("ego")) == before + 5 * 10**7

    goal = remote.wait(action.send_goal_async(SimulateSteps.Goal(steps=10**6), told.append))
    feedback = remote.listener.until(lambda: told, "feedback")[0].feedback
    assert feedback.completed_steps + feedback.remaining_steps == 10**6
    remote.wait(goal.cancel_goal_async())
    ending = remote.wait(goal.get_result_async())
    assert (ending.status, ending.result.result.result) == (5, FAILED)  # CANCELED
    assert stamp_ns(remote.state_of("ego")) == stamp_ns(remote.state_of("ego"))
    action.destroy()


def test_an_entity_is_spawned_described_moved_and_deleted(remote):
    spawnables = remote.call("get_spawnables").spawnables
    assert "awsim://bus" in [getattr(one, "entity_resource", one).uri for one in spawnables]
    assert remote.spawn("", "awsim://bus", pose(12, 0), frame="ego", allow_renaming=True) == "bus"
    assert xyz(remote.state_of("bus").pose.position) == pytest.approx([-88, 1.75, 0], abs=0.01)
    info = remote.call("get_entity_info", entity="bus").info
    assert (info.category.category, info.tags) == (4, ["bus"])
    upper, lower = remote.call("get_entity_bounds", entity="bus").bounds.points
    assert [*xyz(upper), *xyz(lower)] == [5.25, 1.25, 3.2, -5.25, -1.25, 0]

    remote.move("bus", pose(1.75, 60, -math.pi / 2), velocity=(0, -3))
    remote.call("step_simulation", steps=100)
    only_bus = msg.EntityFilters(filter="^bus$")
    (state,) = remote.call("get_entities_states", filters=only_bus).states
    assert xyz(state.pose.position)[:2] == pytest.approx([1.75, 57])
    assert xyz(state.twist.linear) == pytest.approx([0, -3, 0], abs=0.01)
    remote.call("delete_entity", entity="bus")
    remote.call("delete_entity", NOT_FOUND, entity="bus")
    remote.call("delete_entity", FAILED, entity="ego")


def test_the_ego_and_the_traffic_can_be_moved_and_keep_their_names(remote):
    other = remote.names(filter="^awsim/[[:alpha:]]+_[[:digit:]]+$")[0]
    for name, x in ((other, -110), ("ego", -101)):
        remote.move(name, pose(x, 1.75))
        assert remote.state_of(name).pose.position.x == pytest.approx(x)
    remote.move("ego", pose(-110, 1.75), code=101)
    remote.move("ego", pose(math.nan, 0), code=101)


def test_filters_choose_by_name_category_tag_and_place(remote):
    remote.spawn("bob", "awsim://pedestrian", pose(-90, 1.75))
    remote.spawn("crate", "awsim://box", pose(-87, 1.75))
    assert remote.names(categories=[msg.EntityCategory(category=2)]) == ["bob"]
    assert remote.names(tags=msg.TagsFilter(tags=["box", "ego"])) == ["ego", "crate"]
    assert remote.names(tags=msg.TagsFilter(tags=["box", "ego"], filter_mode=1)) == []
    # The crate's near face is 0.7 m from this centre.
    for radius, names in ((0.65, []), (0.75, ["crate"])):
        sphere = msg.Bounds(type=3, points=[vector(-88, 1.75, 0.3), vector(radius)])
        assert remote.names(bounds=sphere) == names
    box = msg.Bounds(type=1, points=[vector(-89, 2, 1), vector(-97, 1, 0)])
    assert remote.names(bounds=box) == ["ego", "bob"]
    remote.names(UNSUPPORTED, bounds=msg.Bounds(type=2))
    remote.names(FAILED, filter="(")
    remote.names(FAILED, filter="(" * 5000)


def test_a_spawn_that_fails_has_the_standards_code(remote):
    free = pose(-90, 1.75)
    remote.spawn("ego", "awsim://car", free, code=101)
    remote.spawn("", "awsim://car", free, code=102)
    remote.spawn("a", "file:///robot.urdf", free, code=103)
    remote.spawn("a", "", free, code=104)
    remote.spawn("a", "awsim://car", free, code=105, entity_namespace="no name")
    remote.spawn("a", "awsim://tram", free, code=107)
    for place in (pose(-99, 1.75), pose(5000, 5000), Pose(orientation=Quaternion(w=0.0))):
        remote.spawn("a", "awsim://car", place, code=109)
    requests = [
        spawning(msg.SpawnEntity, "a", "awsim://cone", pose(x, 1.75), allow_renaming=True)
        for x in (-90, -88, -88)
    ]
    results = remote.call("spawn_entities", 150, spawn_requests=requests).results
    assert [(one.entity_name, one.result.result) for one in results] == [
        ("a", OK), ("a_1", OK), ("", 109),
    ]  # fmt: skip


def test_a_resets_scope_chooses_what_goes_back(remote):
    remote.spawn("van", "awsim://van", pose(-110, 1.75))
    remote.move("van", pose(-112, 1.75))
    remote.call("reset_simulation", scope=2)
    assert remote.state_of("van").pose.position.x == pytest.approx(-110)
    remote.move("ego", pose(-101, 1.75))
    remote.call("reset_simulation", scope=4)
    assert not remote.names(filter="^van$")
    assert remote.state_of("ego").pose.position.x == pytest.approx(-101)
    remote.call("reset_simulation", UNSUPPORTED, scope=1)


def test_a_pad_on_the_joy_topic_drives_the_ego(remote):
    pad = remote.listener.node.create_publisher(Joy, "/joy", 1)
    backwards = Joy(axes=[0.0, 0.0, 1.0, 0.0, 0.0, -1.0, 0.0, -1.0])
    remote.listener.until(pad.get_subscription_count, "its subscriber")

    def stepped(steps):
        """Time is stepped, so that a slow machine does not let the ego go further."""
        remote.call("step_simulation", steps=steps)
        return remote.state_of("ego")

    def reverses():
        pad.publish(backwards)
        return stepped(5).twist.linear.x < -0.5

    remote.listener.until(reverses, "reversing")
    # As if it had been unplugged with the throttle down.
    remote.listener.until(lambda: abs(stepped(2).acceleration.linear.x) < 0.2, "coasting")
    assert remote.state_of("ego").twist.linear.x < -0.4


def test_quitting_ends_the_run(listener, processes):
    own = Remote(listener, processes)
    own.set_state(QUITTING)
    processes.finish(own.process)


def test_a_package_of_an_unknown_version_costs_one_line(processes, tmp_path):
    (tmp_path / "simulation_interfaces").mkdir()
    (tmp_path / "simulation_interfaces/__init__.py").touch()
    paths = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    options = ["--map", crossroads(True, "signals"), *WORLD, "--duration=0.05"]
    run = processes.start("awsim_py", "run", *options, env=os.environ | {"PYTHONPATH": paths})
    assert processes.finish(run).count("services of simulation_interfaces are off") == 1


def test_the_flags_of_version_2_set_the_pose_or_the_twist_alone():
    simulation = simulate(crossroads(True, "signals"), kit="none", ego__start="-100,1.75,0")
    services = EntityServices(simulation)
    state = msg.EntityState(pose=pose(-50, 1.75), twist=Twist(linear=vector(3)))
    for sets_pose, x in ((False, -100), (True, -50)):
        call = SimpleNamespace(
            entity="ego", state=state, set_pose=sets_pose, set_twist=not sets_pose
        )
        with ThreadPoolExecutor(1) as thread:
            done = thread.submit(services.set_entity_state, call, None)
            wait_until(lambda done=done: simulation.carry_out_requests() or done.done(), "it")
        done.result()
        ego = simulation.snapshot.ego
        assert (ego.pose.position[0], ego.velocity[0]) == pytest.approx((x, 3), abs=0.01)
        state.twist.linear.x = 9.0
