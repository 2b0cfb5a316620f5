"""`awsim_py scenario`, on two cars whose every figure can be worked out on paper."""

import math
import re
import shlex
import subprocess
import sys

import pytest
from harness import CLOUD, read_bag
from lxml import etree
from networks import ROOT, crossroads, network_of
from sweeping import CLOSING, column, scenario, table
from typer.main import get_command

from awsim_py import InputError
from awsim_py.benchmarks.scenario import write_two_cars
from awsim_py.cli.main import app
from awsim_py.cli.options import settings_from
from awsim_py.core.schema import dump_yaml
from awsim_py.ros.setup import launching
from awsim_py.sweeps.journal import Journal

pytestmark = pytest.mark.slow


@pytest.fixture
def cars(tmp_path):
    return write_two_cars(tmp_path)


def test_a_sweep_has_a_row_and_a_case_for_each_variant(cars, tmp_path):
    out = ("--report", tmp_path / "out", "--junit", tmp_path / "out/junit.xml")
    assert scenario(cars, *CLOSING, "--param=Gap=15:35:10", *out) == 1
    rows = table(tmp_path / "out/results.csv")
    assert list(rows[0])[:9] == [
        *("scenario", "EgoSpeed", "Seconds", "Gap", "verdict"),
        *("collisions", "min_ttc_s", "min_clearance_m", "max_jerk"),
    ]
    assert [(row["Gap"], row["verdict"], row["collisions"]) for row in rows] == [
        ("15", "fail", "1"),
        ("25", "pass", "0"),
        ("35", "pass", "0"),
    ]
    assert column(rows, "min_clearance_m") == pytest.approx([0, 5, 15], abs=0.11)
    assert column(rows, "min_ttc_s") == pytest.approx([0, 0.5, 1.5], abs=0.011)
    assert column(rows, "min_headway_s") == pytest.approx([0, 0.25, 0.75], abs=0.011)
    assert [row["impact_speed"] for row in rows] == ["10", "", ""]
    assert column(rows, "max_jerk") == column(rows, "lane_departures") == [0, 0, 0]

    cases = etree.parse(tmp_path / "out/junit.xml").findall(".//testcase")
    assert [[child.tag for child in case] for case in cases] == [["failure"], [], []]
    _, _, *repeat = shlex.split(cases[0][0].text.rpartition("To repeat it: ")[2])
    assert scenario(*repeat, "--report", tmp_path / "again") == 1
    assert table(tmp_path / "again/results.csv") == rows[:1]


def test_a_trace_has_every_reference_point_twenty_times_a_second(cars, tmp_path):
    assert scenario(cars, *CLOSING, "--trace", tmp_path / "trace.csv") == 0
    assert (tmp_path / "trace.csv").read_text().startswith("t,name,x,y,z,heading,speed\n")
    rows = table(tmp_path / "trace.csv")
    for name, start, speed in (("Ego", 20, 20), ("Lead", 124.5, 10)):
        own = [row for row in rows if row["name"] == name]
        times = column(own, "t")
        assert times[:41] == pytest.approx([step / 20 for step in range(41)])
        assert column(own, "x") == pytest.approx([start + speed * t for t in times], abs=1e-3)
        assert {(row["y"], float(row["speed"])) for row in own} == {("-1.75", speed)}
    assert scenario(cars, *CLOSING, "--param=Gap=50,60", "--trace", tmp_path / "trace.csv") == 0
    assert column(table(tmp_path / "trace-0002.csv"), "x")[1] == 84.5


def test_a_run_that_is_cut_off_does_not_pass(cars, tmp_path):
    assert scenario(cars, "--duration=1", "--report", tmp_path / "out") == 1
    (row,) = table(tmp_path / "out/results.csv")
    assert (row["verdict"], row["duration_s"], float(row["min_ttc_s"])) == ("fail", "1", math.inf)


def test_a_bad_file_is_an_error_and_the_rest_run(cars, tmp_path, capsys):
    (tmp_path / "odd.xosc").write_text(cars.read_text().replace("SpeedAction>", "WarpAction>"))
    assert scenario(tmp_path, tmp_path / "absent.xosc", *CLOSING, "--report", tmp_path / "out") == 2
    rows = table(tmp_path / "out/results.csv")
    assert [row["verdict"] for row in rows] == ["error", "pass", "error"]
    assert re.search(r"odd.xosc, line \d+: WarpAction", capsys.readouterr().err)

    assert scenario(tmp_path, "--check", "--report", tmp_path / "checked") == 2
    printed = capsys.readouterr().out
    assert re.search(r"refused .*odd.xosc\n.*WarpAction", printed)
    assert re.search(r"ok .*two_cars.xosc", printed)
    assert not (tmp_path / "checked").exists()
    assert scenario(cars, "--check") == 0


def test_a_boundary_is_found_for_each_value_of_the_other_parameters(cars, capsys):
    search = ("--param=Gap=1:100", "--param=LeadSpeed=10,13.5", "--find-boundary=Gap")
    assert scenario(cars, *CLOSING, *search) == 0
    printed = capsys.readouterr().out
    found = re.findall(r"the boundary is at Gap=([\d.]+) \(fail at", printed)
    assert list(map(float, found)) == pytest.approx([20, 13], abs=0.11)
    assert len(re.findall("^(pass|fail) ", printed, re.MULTILINE)) <= 2 * (2 + 14)
    assert scenario(cars, *CLOSING, "--param=Gap=50,60,70", "--find-boundary=Gap") == 1
    assert "no boundary. The verdict is pass at all 3 values" in capsys.readouterr().out
    with pytest.raises(InputError, match="Add --param Gap=LOW:HIGH"):
        scenario(cars, "--find-boundary=Gap")


def test_only_what_is_new_or_edited_runs_again(cars, tmp_path, caplog):
    def resumed(*more):
        caplog.clear()
        scenario(cars, *CLOSING, "--report", tmp_path / "out", *more)
        return re.findall(r"(\d+ of \d+) variants were done already", caplog.text)

    caplog.set_level("INFO")
    assert resumed("--param=Gap=15,25") == []
    with (tmp_path / "out/.journal.jsonl").open("a") as journal:
        journal.write('["a line that was cut short", {"verd')
    assert resumed("--param=Gap=15,25,35") == ["2 of 3"]
    before = (tmp_path / "out/index.html").read_bytes()
    assert resumed("--param=Gap=15,25,35") == ["3 of 3"]
    assert (tmp_path / "out/index.html").read_bytes() == before
    assert resumed("--param=Gap=15,25", "--duration=9") == []
    for path, old, new in ((cars, "24.5 +", "34.5 +"), (tmp_path / "straight.xodr", "3.5", "3.6")):
        path.write_text(path.read_text().replace(old, new))
        assert resumed("--param=Gap=15,25") == []
    assert [row["verdict"] for row in table(tmp_path / "out/results.csv")] == ["pass", "pass"]


@pytest.mark.parametrize("option", ["--trace", "--junit", "--report"])
def test_a_file_of_the_users_is_never_replaced(cars, tmp_path, option):
    (mine := tmp_path / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="exists already"):
        scenario(cars, option, tmp_path if option == "--report" else mine)
    assert mine.read_text() == "mine"


def test_two_sweeps_cannot_share_a_folder(cars, tmp_path):
    first = Journal(tmp_path / "out")
    with pytest.raises(InputError, match="another sweep"):
        scenario(cars, "--report", tmp_path / "out")
    first.close()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--autoware", "--ego=autopilot"], "Autoware drives"),
        (["--autoware", "--param=Gap=50,60"], "afresh"),
        (["--viewer", "--ray=auto"], "need this machine"),
        (["--package=maps"], "NAME=DIR"),
    ],
)
def test_options_that_do_not_go_together(cars, options, cause):
    with pytest.raises(InputError, match=cause):
        scenario(cars, *options)


def test_our_own_language_counts_a_red_light(tmp_path):
    """The light turns red 1 m before the bumper, or while the autopilot can still stop."""
    crossing = crossroads(True, "signals")
    lights = {light.id: "green" for light in network_of(crossing).traffic_lights}
    red = [{"set_signal": {"light": light, "aspect": "red"}} for light in lights]
    near = {"reaches": {"place": {"x": -24.3, "y": 1.75}}}
    values = {
        "map": str(crossing),
        "traffic": {"npcs": 0, "pedestrians": 0, "signals": {"forced": lights}},
        "scenario": {"start": {"x": -60, "y": 1.75}, "events": [{"when": near, "do": red}]},
    }
    (path := tmp_path / "red.yaml").write_text(dump_yaml(values))
    within = "--param=scenario.events.0.when.reaches.within_m=1,25"
    assert scenario(path, within, "--duration=12", "--report", tmp_path / "out") == 1
    rows = table(tmp_path / "out/results.csv")
    assert [(row["verdict"], row["red_lights"]) for row in rows] == [("fail", "1"), ("pass", "0")]


def test_a_recording_has_the_sensors_and_the_same_results(cars, tmp_path):
    common = (cars, "--param=Seconds=0.3")
    assert scenario(*common, "--report", tmp_path / "lean") == 0
    sensors = ("--set=sensors.camera.enabled=false", "--record", tmp_path / "bag")
    assert scenario(*common, *sensors, "--report", tmp_path / "full") == 0
    assert table(tmp_path / "full/results.csv") == table(tmp_path / "lean/results.csv")
    assert len(read_bag(tmp_path / "bag")[CLOUD]) == 3
    assert scenario(*common, *sensors) == 2


LEAN = """
import sys
from awsim_py.cli.main import app
from awsim_py.scene import scenery
scenery.load_scenery = None  # To call it is an error.
for ego in ("--ego=scenario", "--ego=autopilot"):
    assert not app(["scenario", sys.argv[1], ego, "--param=Seconds=1"], standalone_mode=False)
print(*sys.modules)
"""


def test_without_a_stack_no_sensor_scenery_or_ros_is_loaded(cars):
    result = subprocess.run(
        [sys.executable, "-c", LEAN, cars], capture_output=True, text=True, check=False, cwd=ROOT
    )
    assert result.returncode == 0, result.stderr
    heavy = ["rclpy", "rosbags", "open3d", "websockets", "ray"]
    heavy += ["awsim_py.ros", "awsim_py.scene.render"]
    sensors = (f"awsim_py.sensors.{kind}" for kind in ("lidar", "camera", "gnss", "imu"))
    assert not {*heavy, *sensors} & set(result.stdout.split())


def test_a_launch_file_plays_a_scenario_on_its_own_map(cars):
    values = {name: default for name, (default, _) in launching.AUTOWARE_ARGUMENTS.items()}
    arguments = launching.run_arguments(values | {"scenario": str(cars), "autoware": "true"})
    context = get_command(app).commands["run"].make_context("run", arguments[1:])
    settings = settings_from(context.params)
    assert (settings.map, settings.scenario.file) == (cars.with_name("straight.xodr"), cars)
    assert (settings.driver, settings.scenario.begins) == ("commands", "when_ego_moves")
