"""The real Autoware Core drives, and localises in a replayed bag."""

import itertools
import json
import math
import re
from statistics import median

import pytest
from harness import CLOUD, ODOMETRY, awsim_py, read_bag, stamp_ns, xyz
from nav_msgs.msg import Odometry
from needs import needs
from networks import map_named
from rosgraph_msgs.msg import Clock
from tiny import done

from awsim_py.ros.setup.stacks import profile_arguments

pytestmark = needs("autoware_core", "autoware_awsim_sensor_kit_description", "ros2bag")
ESTIMATE = "/localization/kinematic_state"
DRIVE_S = 1500


@pytest.mark.parametrize(
    ("name", "lockstep_period_s"), [("town", None), ("carma_town01", None), ("kashiwanoha", 0.03)]
)
def test_one_command_gives_a_drive_of_300_m(ros2, request, tmp_path, name, lockstep_period_s):
    config = tmp_path / "clock.yaml"
    config.write_text(json.dumps({"clock": {"lockstep_period_s": lockstep_period_s}}))
    if name != "town":
        request.getfixturevalue("shared")
    output = ros2.run(
        *("launch", "awsim_py", "autoware.launch.py", "stack:=core", "goal:=auto", "rviz:=false"),
        *([f"map:={map_named(name)}"] if name != "town" else []),
        *("npcs:=0", "pedestrians:=0", f"config:={config}"),
        seconds=DRIVE_S,
    )
    assert "The ego reached its goal." in output
    assert float(re.search(r"Distance: (\S+) m", output)[1]) >= 300
    assert float(re.search(r"Worst localisation error: (\S+) m", output)[1]) < 0.3
    assert "Collisions: 0" in output
    assert "Lockstep: no command came" not in output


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
