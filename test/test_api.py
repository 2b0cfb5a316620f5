import re
import subprocess
import sys

import numpy as np
import pytest
from networks import ROOT, crossroads

from awsim_py import Command, Gear, Simulator
from awsim_py.errors import InputError


def test_the_readmes_example_runs_without_ros():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    check = "import sys; assert not {'rclpy', 'std_msgs'} & sys.modules.keys()"
    result = subprocess.run(
        [sys.executable, "-c", example + check], capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    assert "(1080, 1920, 3)" in result.stdout


def test_a_reset_repeats_a_commanded_drive():
    settings = {"ego.driver": "commands", "traffic.npcs": 5, "sensors.camera.width": 64}
    simulator = Simulator(settings | {"sensors.camera.height": 48}, map=crossroads(True))

    def drive(seed=None):
        simulator.reset(seed)
        simulator.step(Command(acceleration=1.0, gear=Gear.DRIVE), seconds=2)
        return {name: simulator.read(name) for name in simulator.sensors}

    first = drive()
    assert simulator.snapshot.time_ns == 2 * 10**9
    assert simulator.snapshot.ego.velocity[0] == pytest.approx(1.8, abs=0.25)
    assert first["camera"]["rgb"].shape == (48, 64, 3)
    np.testing.assert_equal(drive(), first)
    assert not np.array_equal(drive(seed=99)["lidar_top"]["xyz"], first["lidar_top"]["xyz"])
    with pytest.raises(InputError, match="lidar_top"):
        simulator.read("lidar")
    with pytest.raises(InputError, match="NaN"):
        simulator.step(Command(acceleration=np.nan))
