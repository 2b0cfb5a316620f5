import sys

import pytest
from plugins import Installed, package

from awsim_py.core.errors import InputError, SetupError
from awsim_py.core.registry import Registry
from awsim_py.sensors.kinds import SENSOR_KINDS
from awsim_py.settings.load import load_settings

OURS = ["camera", "gnss", "imu", "laser_scan", "lidar", "pose", "radar", "vehicle_status"]
SONAR = """
from typing import Literal
from awsim_py.plugin import SensorSettings
class Unfinished(SensorSettings):
    kind: Literal["sonar"] = "sonar"
    output_hz: float = 5
    gain: float = 1
class Sonar(Unfinished):
    def build(self, site): ...
"""


def test_a_plugin_is_listed_at_once_and_imported_when_it_is_named(tmp_path):
    with Installed(package(tmp_path, "theirs", SONAR, sensors="sonar = theirs:Sonar")):
        assert "sonar" in SENSOR_KINDS
        assert SENSOR_KINDS.built_in == OURS
        load_settings(without=["sonar"])
        assert "theirs" not in sys.modules
        settings = load_settings(options={"sensors.a.Kind": "SONAR", "sensors.a.Gain": 3})
        assert (settings.sensors["a"].kind, settings.sensors["a"].gain) == ("sonar", 3)


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("import no_such_thing", "x = theirs:Sonar", "does not load: ModuleNotFoundError"),
        ("raise ValueError('one\\ntwo')", "x = theirs:Sonar", "ValueError: one$"),
        ("Sonar = 3", "x = theirs:Sonar", "subclass of awsim_py.plugin.SensorSettings"),
        (SONAR, "x = theirs:Missing", "no attribute 'Missing'"),
        (SONAR, "x = theirs:Unfinished", "should define build"),
        (SONAR, "x = theirs:Sonar", r'kind: Literal\["x"\]'),
        (SONAR, "x = theirs:Sonar\nx = others:Sonar", "both others:Sonar and theirs:Sonar"),
    ],
    ids=["import", "raises", "no class", "misnamed", "abstract", "other kind", "clash"],
)
def test_a_broken_plugin_gives_one_line_and_only_when_it_is_used(tmp_path, source, line, words):
    with Installed(package(tmp_path, "theirs", source, sensors=line)):
        assert load_settings(options={"sensors.imu.Gravity": False}).sensors["imu"].gravity is False
        assert "a" not in load_settings(None, {"sensors.a.kind": "x"}, ["x"]).enabled_sensors
        with pytest.raises(SetupError, match=words) as caught:
            load_settings(options={"sensors.a.kind": "x"})
    assert "\n" not in str(caught.value)


def test_an_unknown_kind_names_those_that_exist():
    with pytest.raises(InputError, match=f"Did you mean 'lidar'.*{', '.join(OURS)}.*plugin"):
        load_settings(options={"sensors.a.kind": "lidr"})
    with pytest.raises(InputError, match=r"sensors\.a\.kind: .* is unknown"):
        load_settings(options={"sensors.a.kind": ["imu"]})


def test_an_install_without_our_own_entry_points_says_to_run_make_setup():
    with pytest.raises(SetupError, match=r"out of date.*`make setup`"):
        list(Registry("awsim_py.added_since_the_install", object))


def test_an_older_install_that_comes_first_on_the_path_hides_none_of_ours(tmp_path):
    (package(tmp_path, "awsim_py", "") / "awsim_py.py").unlink()
    with Installed(tmp_path):
        assert SENSOR_KINDS.built_in == OURS
