"""The real Autoware Core drives, and localises in a replayed bag."""

import math
import os
import re

import pytest
from harness import CLOUD, ODOMETRY, read_bag, stamp_ns
from nav_msgs.msg import Odometry
from needs import needs
from networks import map_named
from tiny import done

pytestmark = needs("autoware_core", "autoware_awsim_sensor_kit_description", "ros2bag")
ESTIMATE = "/localization/kinematic_state"
TIME_SCALE = os.environ.get("AWSIM_PY_TEST_TIME_SCALE", "0.5")
"""Two cores cannot run Core and the simulator in real time."""
DRIVE_S = 1500


@pytest.mark.parametrize("name", ["town", "kashiwanoha", "carma_town01"])
def test_one_command_gives_a_drive_of_300_m(ros2, request, name):
    if name != "town":
        request.getfixturevalue("shared")
    output = ros2.run(
        *("launch", "awsim_py", "autoware.launch.py", "stack:=core", "goal:=auto", "rviz:=false"),
        *([f"map:={map_named(name)}"] if name != "town" else []),
        *("npcs:=0", "pedestrians:=0", f"time_scale:={TIME_SCALE}"),
        seconds=DRIVE_S,
    )
    assert "The ego reached its goal." in output
    assert float(re.search(r"Distance: (\S+) m", output)[1]) >= 300
    assert float(re.search(r"Worst localisation error: (\S+) m", output)[1]) < 0.3
    assert "Collisions: 0" in output
