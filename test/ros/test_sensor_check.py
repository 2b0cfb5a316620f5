from importlib import import_module

import pytest
from networks import ROOT, roads
from plugins import Installed, package

from awsim_py.plugin import InputError, check_sensor
from awsim_py.sensors.kinds import SENSOR_KINDS

SOURCE = (ROOT / "examples/plugin/awsim_py_altimeter.py").read_text()
SCENE = {
    "map": roads([(0, 0), (60, 0)]),
    "frames.mast.z": 2,
    "traffic": {"npcs": 0, "pedestrians": 0},
    "world": {"buildings": False, "trees": False, "furniture": False},
}
SMALL = {"camera": {"width": 32, "height": 24, "pixel_noise": 2}}


def check_altered(folder, old="", new="", name="altimeter"):
    assert old in SOURCE
    source = SOURCE.replace(old, new).replace("import math", "import math, random")
    with Installed(
        package(folder, "altered", source, sensors=f"{name} = altered:AltimeterSettings")
    ):
        check_sensor(import_module("altered").AltimeterSettings(frame_id="mast"), SCENE)


@pytest.mark.slow
@pytest.mark.parametrize("kind", SENSOR_KINDS.built_in)
def test_our_own_sensors_pass(kind):
    assert check_sensor(SENSOR_KINDS[kind](**SMALL.get(kind, {})), SCENE) is None


def test_the_example_passes_only_under_its_own_name(tmp_path):
    check_altered(tmp_path / "right")
    with pytest.raises(InputError, match="kind is 'altimeter', but no entry point has that name"):
        check_altered(tmp_path / "wrong", name="height")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("site.random(now).normal", "random.gauss", "does not repeat with the same seed"),
        ("if site.noise:", "if True:", "still random with noise: false"),
        ("= max(distance, 0.0)", "= self.sum = distance + getattr(self, 'sum', 0)", "earlier ones"),
        ("msg/Range", "msg/Height", "message type sensor_msgs/msg/Height is unknown"),
        ('"range": height', '"distance": height', "no field 'distance'"),
        ('f"/sensing/', 'f"sensing /', "full ROS name"),
        ("range_fields)]", "range_fields)] * 2", "/sensing/checked/range twice"),
        ("range_fields)]", "range_fields)][0]", "a list of Publication"),
        ("return Altimeter(self, site)", "pass", "should return a Sensor"),
    ],
)
def test_each_fault_gets_its_line(tmp_path, old, new, words):
    with pytest.raises(InputError, match=words) as caught:
        check_altered(tmp_path, old, new)
    assert "\n" not in str(caught.value)
