"""What the real Autoware needs of the simulator. The tests in real_ros/ run Autoware itself."""

import dataclasses
import math
import signal
import sys

import numpy as np
import pytest
from autoware_control_msgs.msg import Control
from autoware_vehicle_msgs.msg import GearCommand, GearReport
from geometry_msgs.msg import PoseWithCovarianceStamped
from harness import ODOMETRY, awsim_py, drive, record, simulate, stamp_ns
from lxml import etree
from nav_msgs.msg import Odometry
from networks import crossroads, roads
from rclpy.time import Time
from rclpy.utilities import get_rmw_implementation_identifier
from rigs import sensor
from rosgraph_msgs.msg import Clock

from awsim_py import Command, Gear, InputError
from awsim_py.cli.autoware import plan_trip
from awsim_py.datasets.map_folder import export_map, folder_for_autoware
from awsim_py.maps import town
from awsim_py.maps.network import Turn
from awsim_py.maps.reader import load_map
from awsim_py.ros.setup import autoware_faults
from awsim_py.ros.setup.stacks import installed_stacks
from awsim_py.scenario.requests import SetSignal
from awsim_py.settings.load import load_settings

ROAD = roads([(0, 0), (400, 0)])
LIGHT = ("--map", ROAD, "--start=10,0,0", "--npcs=0", "--pedestrians=0", "--without=camera,lidar")
CONTROL, GEAR = "/control/command/control_cmd", "/vehicle/status/gear_status"
TELEPORT = "/awsim/awsim_rviz_plugins/pose_teleport/pose_with_covariance"


def test_scans_for_core_have_no_motion_distortion_unless_it_is_asked_for():
    for options, is_swept in (
        ({"stack": "core"}, False),
        ({"stack": "full"}, True),
        ({"stack": "core", "sensors__lidar_top__distortion": True}, True),
    ):
        simulation = simulate(ROAD, **options)
        past = [simulation.step() for _ in range(20)]
        times = sensor(simulation, "lidar_top").read(past).points["time_stamp"]
        assert bool(times.any()) == is_swept


@pytest.mark.slow
def test_a_recording_for_autoware_begins_at_a_standstill_and_has_no_tf(tmp_path):
    topics = record(tmp_path / "bag", *LIGHT, "--stack=core", "--duration=13")
    travelled = {
        ns: odometry.pose.pose.position.x - 10 for ns, odometry in topics[ODOMETRY].items()
    }
    assert abs(travelled[10 * 10**9]) < 0.001
    assert travelled[13 * 10**9] > 3
    assert not {"/tf", "/tf_static"} & topics.keys()


@pytest.mark.parametrize("grade", [0.08, -0.08])
def test_for_core_the_commanded_acceleration_is_met_on_a_slope(grade):
    hill = roads([(0, 0, 0), (200, 0, 200 * grade)])
    simulation = simulate(hill, autoware=True, stack="core", ego__start="50,0,0")
    gentle, braking = (Command(acceleration=value, gear=Gear.DRIVE) for value in (0.25, -0.5))
    speeds = [drive(simulation, 4, gentle)[-1].ego.velocity[0] for _ in range(2)]
    assert speeds[1] - speeds[0] == pytest.approx(1.0, abs=0.1)
    stopped = drive(simulation, 8, braking)[-1].ego
    assert stopped.velocity[0] == 0
    assert drive(simulation, 2, braking)[-1].ego.pose.position == pytest.approx(
        stopped.pose.position, abs=1e-3
    )


def test_for_core_the_steering_answers_at_once_unless_a_lag_is_given():
    for options, angle in (
        ({"stack": "core"}, 0.2 * (1 - math.exp(-0.2 / 0.05))),
        ({"stack": "core", "ego__vehicle__steer_dead_time_s": 0.24}, 0),
        ({"stack": "full"}, 0),
    ):
        simulation = simulate(ROAD, autoware=True, **options)
        ego = drive(simulation, 0.2, Command(steering_angle=0.2, gear=Gear.DRIVE))[-1].ego
        assert ego.steering_angle == pytest.approx(angle, abs=0.005)


def test_core_finds_the_tiles_of_a_users_own_cloud_and_their_folder_is_left_alone(tmp_path):
    simulation = simulate(roads([(0, 0), (30, 0)]))
    export_map(simulation.settings, simulation.world, own := tmp_path / "own", tiled=True)
    (own / "pointcloud_map/metadata.yaml").unlink()
    before = sorted(own.rglob("*"))
    simulation = simulate(own, stack="core", world__source="pointcloud")
    folder = folder_for_autoware(simulation.settings, simulation.world)
    for name, original in (
        ("pointcloud_map/metadata.yaml", "pointcloud_map_metadata.yaml"),
        ("pointcloud_map.pcd", "pointcloud_map.pcd"),
        ("lanelet2_map.osm", "lanelet2_map.osm"),
    ):
        assert (folder / name).samefile(own / original)
    assert sorted(own.rglob("*")) == before


def test_with_core_the_first_command_selects_drive_and_old_stamps_do_not_stall_lockstep(
    processes, listener
):
    listener.listen("/clock", Clock)
    listener.listen(GEAR, GearReport)
    lockstep = "--set=clock={lockstep_period_s: 0.03, lockstep_timeout_s: 1000}"
    simulator = processes.start("awsim_py", "run", *LIGHT, "--stack=core", lockstep)

    def has_reached(time_ns):
        return listener.heard["/clock"] and stamp_ns(listener.heard["/clock"][-1]) == time_ns

    # As Core's controller: every 30 ms by /clock, with the stamp of a pose that is 20 ms old.
    for now_ns in range(0, 600 * 10**6, 30 * 10**6):
        listener.until(lambda now_ns=now_ns: has_reached(now_ns), f"the time {now_ns} ns")
        stamp = Time(nanoseconds=max(now_ns - 20 * 10**6, 0)).to_msg()
        listener.send(CONTROL, Control(stamp=stamp), 1)
    listener.until(lambda: listener.heard[GEAR], "a gear report")
    assert listener.heard[GEAR][-1].report == GearReport.DRIVE
    assert processes.finish(simulator, signal.SIGINT).count("sends no gear") == 1


def test_a_gear_that_core_does_send_is_obeyed(processes, listener):
    listener.listen(GEAR, GearReport)
    simulator = processes.start("awsim_py", "run", *LIGHT, "--stack=core")
    listener.send("/control/command/gear_cmd", GearCommand(command=GearCommand.PARK), 1)
    listener.send(CONTROL, Control(), 1)
    assert {report.report for report in listener.hear(GEAR, 20)} == {GearReport.PARK}
    processes.finish(simulator, signal.SIGINT)


@pytest.mark.parametrize("teleports", [None, True])
def test_beside_autoware_the_initial_pose_is_only_a_hint(processes, listener, teleports):
    def pose(x):
        message = PoseWithCovarianceStamped()
        message.header.frame_id, message.pose.pose.position.x = "map", x
        return message

    def wait_at(x):
        listener.until(
            lambda: abs(listener.hear(ODOMETRY, 1)[0].pose.pose.position.x - x) < 0.1, f"x = {x}"
        )

    listener.listen(ODOMETRY, Odometry)
    options = ["--set=ego.teleport_on_initialpose=true"] * bool(teleports)
    simulator = processes.start("awsim_py", "run", *LIGHT, "--autoware", *options)
    listener.send(TELEPORT, pose(50.0), 1)
    wait_at(50)
    if teleports:
        listener.send("/initialpose", pose(90.0), 1)
        wait_at(90)
    else:
        assert listener.node.count_subscribers("/initialpose") == 0
    processes.finish(simulator, signal.SIGINT)


def test_the_towns_junctions_are_as_autowares_planners_expect():
    network, root = load_map(None), etree.fromstring(town.lanelet2_xml())
    lanes = network.lanes
    areas = {str(area.id) for area in network.areas if area.kind == "intersection_area"}
    tagged = root.xpath("relation[tag/@k='turn_direction']")
    assert {one.find("tag[@k='intersection_area']").get("v") for one in tagged} == areas
    yielding = {rule.priority: set(rule.yielding) for rule in network.rights_of_way}
    assert {len(priority) for priority in yielding} == {1}
    for light in (light for light in network.traffic_lights if light.lanes):
        approaches = [lane for lane in light.lanes if set(lanes[lane].successors) & {*light.lanes}]
        movements = {after for lane in approaches for after in lanes[lane].successors}
        assert set(light.lanes) == {*approaches, *movements}
    # Eastwards on the avenue, into its middle junction.
    (inner,), (outer,) = ([lane for lane in lanes if lane.id == number] for number in (237, 238))
    (left,) = (lane for lane in outer.successors if lanes[lane].turn == Turn.LEFT)
    (right,) = (lane for lane in inner.successors if lanes[lane].turn == Turn.RIGHT)
    # The left turn ends in the northern street, as do the oncoming right turn and the cross street.
    merging = {
        number for number, lane in enumerate(lanes) if lane.successors == lanes[left].successors
    }
    assert yielding[left,] >= merging - {left}
    assert len(merging) == 3
    oncoming = {after for lane in lanes if lane.id in (498, 499) for after in lane.successors}
    assert yielding[right,]
    assert not yielding[right,] & oncoming


def test_the_towns_lights_keep_the_ids_that_scenarios_know():
    assert [light.id for light in load_map(None).traffic_lights][::9] == [2576, 2899, 3443, 3766]


@pytest.mark.parametrize(
    ("goal", "place"), [("auto", (360, 0, 0)), ("120,0.5,0", (120, 0.5, 0)), (None, (200, 0, 0))]
)
def test_a_goal_is_a_pose_the_middle_of_a_lanelet_or_350_m_ahead(goal, place):
    goal = goal or load_map(ROAD).lanes[0].id
    trip = plan_trip(simulate(ROAD, autoware=True, ego__start="10,0,0", ego__goal=goal))
    assert trip.goal.position == pytest.approx(place, abs=0.3)


def test_an_automatic_goal_needs_no_lane_change_and_is_in_no_junction():
    options = {"autoware": True, "ego__start": "-100,5.25,0", "ego__goal": "auto"}
    x, y, _ = plan_trip(simulate(crossroads(True, lanes=2), **options)).goal.position
    # Straight on in the same lane is the longest way: 6 m short of the road's end.
    assert (x, y) == pytest.approx((99, 5.25), abs=0.6)


def test_a_goal_that_cannot_serve_is_refused():
    with pytest.raises(InputError, match="Run with --autoware"):
        load_settings(options={"ego.goal": "auto"})
    with pytest.raises(InputError, match="auto, a lanelet id, or X,Y,YAW_DEG"):
        load_settings(options={"ego.goal": "home", "autoware": True})
    with pytest.raises(InputError, match="against them"):
        plan_trip(simulate(ROAD, autoware=True, ego__goal="100,0,180"))
    with pytest.raises(InputError, match="no road that suits a goal"):
        plan_trip(simulate(ROAD, autoware=True, ego__start="390,0,0", ego__goal="auto"))


@pytest.mark.slow
def test_a_trip_reports_its_distance_error_collisions_and_red_lights():
    simulation = simulate(
        crossroads(True, "signals"),
        autoware=True,
        ego__start="-40,1.75,0",
        ego__goal="30,1.75,0",
        physics__bodies={"cone": {"shape": "cone", "position": [-30, 2.3]}},
    )
    for light in simulation.world.network.traffic_lights:
        simulation.requests.put(SetSignal(light=light.id, aspect="red"), "the test")
    trip, positions = plan_trip(simulation), []
    trip.begin()
    while not trip.is_over:
        ego = simulation.snapshot.ego
        left_m = max(30 - ego.pose.position[0], 0)
        wanted, speed = min(6, math.sqrt(2 * left_m)), ego.velocity[0]
        acceleration = 3 * (wanted - speed) if left_m > 0.5 else -3
        trip.watch(simulation.step(Command(acceleration=acceleration, gear=Gear.DRIVE)))
        positions.append(simulation.snapshot.ego.pose.position)
        if len(positions) > 10:
            # It is 50 ms late, which is no error, and once 0.3 m ahead and 0.4 m to the left.
            x, y, _ = positions[-6] + np.array([0.3, 0.4, 0]) * (len(positions) == 500)
            trip.estimate(simulation.snapshot.time_ns - 50 * 10**6, x, y)
    assert trip.distance_m == pytest.approx(70, abs=1)
    assert trip.report()[0] == "The ego reached its goal."
    assert trip.report()[2:] == [
        "  Worst localisation error: 0.500 m",
        f"  Collisions: {len(simulation.collisions)}",
        "  Red lights run: 1",
    ]
    assert simulation.collisions


def test_a_trip_on_which_the_ego_never_moves_is_given_up():
    simulation = simulate(ROAD, autoware=True, ego__start="10,0,0", ego__goal="110,0,0")
    trip = plan_trip(simulation)
    trip.begin()
    for second in range(182):
        assert not trip.is_over
        trip.watch(dataclasses.replace(simulation.snapshot, time_ns=second * 10**9))
    assert trip.report()[0] == "The ego is 100.0 m from its goal. The ego has not moved for 180 s."


@pytest.mark.slow
@pytest.mark.skipif(bool(installed_stacks()), reason="it is about a machine without Autoware")
def test_without_autoware_a_goal_says_what_to_source():
    result = awsim_py("run", *LIGHT, "--goal=auto")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "autoware_adapi_v1_msgs, which is missing. Source Autoware" in result.stderr
    (stack, messages) = autoware_faults.workspace_faults("core")
    assert "package autoware_core" in stack
    assert "autoware_adapi_v1_msgs, autoware_control_msgs" in messages


WALL_CLOCK_NODE = """
import rclpy
from rclpy.parameter import Parameter
rclpy.init()
on_clock = [Parameter("use_sim_time", value=True)]
nodes = [
    rclpy.create_node("ekf", namespace="/localization"),
    rclpy.create_node("a_good_one", namespace="/control", parameter_overrides=on_clock),
]
print("ready", flush=True)
rclpy.spin(nodes[0])
"""


def test_doctor_names_autowares_wall_clock_domain_and_rmw(
    processes, listener, domain, tmp_path, monkeypatch
):
    program = tmp_path / "lib/autoware_ekf_localizer/ekf_node"
    program.parent.mkdir(parents=True)
    program.write_text(WALL_CLOCK_NODE)
    node = processes.start(sys.executable, program)
    listener.until(lambda: "ready" in processes.output(node), "the node")
    result = awsim_py("doctor", "--autoware", *LIGHT)
    assert result.returncode == 1
    assert "/localization/ekf runs on the wall clock" in result.stdout
    assert ("a_good_one" in result.stdout, "ekf_node" in result.stdout) == (False, False)

    rmw = get_rmw_implementation_identifier()
    monkeypatch.delenv("ROS_DOMAIN_ID")
    assert list(autoware_faults.process_faults("rmw_zenoh_cpp")) == [
        f"Autoware's ekf_node runs with ROS_DOMAIN_ID={domain}, and this shell has 0. "
        f"Run: export ROS_DOMAIN_ID={domain}",
        f"Autoware's ekf_node runs with RMW_IMPLEMENTATION={rmw}, and this shell has "
        f"rmw_zenoh_cpp. Run: export RMW_IMPLEMENTATION={rmw}",
    ]
