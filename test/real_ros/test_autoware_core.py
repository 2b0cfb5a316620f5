"""The real Autoware Core drives, and localises in a replayed bag."""

import itertools
import json
import math
import re
from pathlib import Path
from statistics import median

import pytest
from harness import CLOUD, DEADLINE_S, ODOMETRY, awsim_py, read_bag, stamp_ns, xyz
from nav_msgs.msg import Odometry
from needs import needs
from networks import map_named
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock
from tiny import done
from xosc_files import act, by_value, command, event, saved, scenario, start

from awsim_py.ros.setup.stacks import profile_arguments

pytestmark = needs("autoware_core", "autoware_awsim_sensor_kit_description", "ros2bag")
ESTIMATE = "/localization/kinematic_state"
DRIVE_S = 1500
EMPTY_ROADS = ("goal:=auto", "npcs:=0", "pedestrians:=0")


def drive(ros2, *arguments):
    """The output of a launch that ends well, with no collision and the localiser on track."""
    launch = ("launch", "awsim_py", "autoware.launch.py", "stack:=core", "rviz:=false")
    output = ros2.run(*launch, *arguments, seconds=DRIVE_S)
    print(re.search(r"The ego (reached|is).*(\n.*){4}", output)[0])
    assert float(re.search(r"Worst localisation error: (\S+) m", output)[1]) < 0.3
    assert "Collisions: 0" in output
    return output


def distance_m(output):
    return float(re.search(r"Distance: (\S+) m", output)[1])


@pytest.mark.parametrize(
    ("name", "lockstep_period_s"), [("town", None), ("carma_town01", None), ("kashiwanoha", 0.03)]
)
def test_one_command_gives_a_drive_of_300_m(ros2, request, tmp_path, name, lockstep_period_s):
    config = tmp_path / "clock.yaml"
    config.write_text(json.dumps({"clock": {"lockstep_period_s": lockstep_period_s}}))
    if name != "town":
        request.getfixturevalue("shared")
    place = [f"map:={map_named(name)}"] if name != "town" else []
    output = drive(ros2, *place, *EMPTY_ROADS, f"config:={config}")
    assert "The ego reached its goal." in output
    assert distance_m(output) >= 300
    assert "Lockstep: no command came" not in output


def test_core_drives_on_a_map_that_was_converted_from_opendrive(ros2, shared):
    output = drive(ros2, f"map:={shared / 'opendrive/Town01.xodr'}", *EMPTY_ROADS, "processes:=one")
    assert "The ego reached its goal." in output
    assert distance_m(output) >= 300


def test_core_drives_among_the_towns_traffic(ros2, tmp_path):
    (tmp_path / "light.yaml").write_text("sensors: {camera: {enabled: false}}")
    output = drive(
        ros2,
        *("goal:=auto", "processes:=one"),
        *(f"config:={tmp_path / 'light.yaml'}", f"record:={tmp_path / 'bag'}"),
    )
    assert "The ego reached its goal." in output
    assert distance_m(output) >= 300
    assert json.loads((tmp_path / "bag/summary.json").read_bytes())["actors_by_class"]["car"] > 20


def test_core_passes_tier4s_sample_scenario(ros2, shared, tmp_path, monkeypatch):
    """Its map and its catalog are found as in a user's workspace, through the ament index."""
    tier4, share = shared / "scenarios/tier4", tmp_path / "workspace/share"
    (index := share / "ament_index/resource_index/packages").mkdir(parents=True)
    for package in ("map/kashiwanoha_map", "openscenario/openscenario_experimental_catalog"):
        (share / Path(package).name).symlink_to(tier4 / package)
        (index / Path(package).name).touch()
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(share.parent), prepend=":")
    file = tier4 / "test_runner/scenario_test_runner/scenario/sample.yaml"
    output = drive(ros2, f"scenario:={file}", "processes:=one")
    assert "exitSuccess" in output
    assert "Nobody publishes /api/fail_safe/mrm_state" in output
    assert distance_m(output) >= 50


def test_a_scenario_hears_of_a_minimum_risk_manoeuvre(processes, listener):
    """Core makes none, so the test reports one as the full Autoware's API would."""
    from autoware_adapi_v1_msgs.msg import MrmState  # noqa: PLC0415

    name = "Ego.currentMinimumRiskManeuverState.behavior"
    stops = by_value("UserDefinedValue", name=name, rule="equalTo", value="COMFORTABLE_STOP")
    ending = act(event("it", command("exitSuccess"), when=stops))
    file = saved(scenario(ending, seconds=150, Ego=start(0, 10)))
    options = ("--autoware", "--kit=none", "--set=scenario.begins=at_once")
    run = processes.start("awsim_py", "scenario", file, *options)
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    reports = listener.node.create_publisher(MrmState, "/api/fail_safe/mrm_state", latched)
    reports.publish(MrmState(state=MrmState.MRM_OPERATING, behavior=MrmState.EMERGENCY_STOP))
    listener.listen("/clock", Clock)
    listener.hear("/clock", 300)
    assert run.poll() is None, processes.output(run)
    reports.publish(MrmState(state=MrmState.MRM_OPERATING, behavior=MrmState.COMFORTABLE_STOP))
    assert run.wait(DEADLINE_S) == 0, processes.output(run)


def test_cores_localiser_tracks_a_bag_that_rosbag2_plays(ros2, listener, tmp_path):
    from autoware_adapi_v1_msgs.srv import InitializeLocalization  # noqa: PLC0415
    from rosbag2_interfaces.srv import Pause, Resume  # noqa: PLC0415

    bag = tmp_path / "bag"
    done("record", "--stack=core", "--without=camera", "--duration=45", "--out", bag)
    ros2.start_ros2(
        *("launch", "autoware_core", "autoware_core.launch.xml", "use_sim_time:=true"),
        f"map_path:={awsim_py('map', 'export').stdout.strip()}",
        *(f"{name}:={value}" for name, value in profile_arguments("awsim", "core").items()),
        *(f"launch_{part}:=false" for part in ("perception", "planning", "control")),
    )
    listener.listen("/clock", Clock)
    listener.listen(ESTIMATE, Odometry)
    listener.until(lambda: listener.node.count_subscribers(CLOUD), "Core")
    player = ros2.start_ros2("bag", "play", bag, "--rate=0.7", "--disable-keyboard-controls")
    listener.until(lambda: stamp_ns(listener.hear("/clock", 1)[0]) > 7 * 10**9, "a standstill")
    listener.call(("/rosbag2_player/pause", Pause), Pause.Request())
    service = ("/api/localization/initialize", InitializeLocalization)
    status = listener.call(service, InitializeLocalization.Request()).status
    assert status.success, status.message
    listener.call(("/rosbag2_player/resume", Resume), Resume.Request())
    listener.until(lambda: player.poll() is not None, "the bag's end")

    truth = {ns: xyz(true.pose.pose.position)[:2] for ns, true in read_bag(bag)[ODOMETRY].items()}
    errors = {
        stamp_ns(heard): math.dist(xyz(heard.pose.pose.position)[:2], truth[stamp_ns(heard)])
        for heard in listener.heard[ESTIMATE]
        if stamp_ns(heard) >= 10 * 10**9
    }
    metres = sum(itertools.starmap(math.dist, itertools.pairwise(truth.values())))
    worst, usual = max(errors.values()), median(errors.values())
    print(f"Worst error {worst:.3f} m, median {usual:.3f} m, over {metres:.0f} m.")
    assert (metres > 100, max(errors) > 44 * 10**9) == (True, True)
    assert worst < 0.3
