"""Files and programs of the first release still open and run.

test/released/format_1 was recorded by that release, and is never made again. The rest are in
../shared/released.
"""

import json
import re
import runpy
import signal
import subprocess
import sys

import numpy as np
import pytest
import typer
from harness import CLOUD, DEADLINE_S, IMU, LOCKSTEP, play, read_bag, record, stamp_ns
from networks import ROOT, SHARED, crossroads
from tiny import done

from awsim_py.cli.main import app
from awsim_py.settings.load import load_settings
from awsim_py.sim.loading import load_world
from awsim_py.sim.simulation import Simulation

RELEASED = SHARED.parent / "released" / "d4b6108"


@pytest.fixture
def released():
    if not RELEASED.is_dir():
        pytest.skip("the files in ../shared/released are absent")
    return RELEASED


@pytest.fixture(params=["kept", "shared"])
def recording(request):
    if request.param == "kept":
        return ROOT / "test/released/format_1"
    return request.getfixturevalue("released") / "recording"


@pytest.mark.slow
def test_a_recording_exports_whole(recording, tmp_path):
    clouds = list(read_bag(recording)[CLOUD].values())
    sizes = [cloud.width * cloud.height for cloud in clouds]
    for layout in ("nuscenes", "kitti"):
        done("export", recording, "--format", layout, "--out", tmp_path / layout)
    rows = json.loads((tmp_path / "nuscenes/v1.0-mini/sample_data.json").read_text())
    scans = {row["timestamp"]: row["filename"] for row in rows if row["fileformat"] == "pcd"}
    files = [tmp_path / "nuscenes" / scans[stamp_ns(cloud) // 1000] for cloud in clouds]
    assert [file.stat().st_size / 20 for file in files] == sizes
    assert len(rows) == 2 * len(clouds)
    files = sorted(tmp_path.glob("kitti/training/velodyne/*"))
    assert [file.stat().st_size / 16 for file in files] == sizes[1:]


@pytest.mark.slow
def test_nuscenes_has_the_tokens_and_file_names_that_the_release_gave(tmp_path):
    done("export", ROOT / "test/released/format_1", "--format=nuscenes", "--out", tmp_path)
    (sample,) = json.loads((tmp_path / "v1.0-mini/sample.json").read_text())
    assert sample["token"] == "7397c3278d8318c69c8af6ac63b3b143"
    assert (tmp_path / "samples/CAM_FRONT/1b5f22b6__CAM_FRONT__100000.jpg").is_file()
    assert (tmp_path / "maps/0abe56e49417524dfb0bbb075caecdd5.png").is_file()


@pytest.mark.slow
def test_a_recordings_settings_record_again(recording, tmp_path):
    """Equal drives are promised only within a release, so the topics and times are compared."""
    again = record(tmp_path / "again", "--config", recording / "settings.yaml")
    for topic, messages in read_bag(recording).items():
        assert again[topic].keys() == messages.keys(), topic


def test_settings_load(released):
    small, example = (load_settings(released / f"{n}.yaml") for n in ("small", "example_settings"))
    assert (small.traffic.npcs, small.sensors["lidar_top"].pattern.channels) == (60, 8)
    assert (example.time_of_day, example.sensors["rear_imu"].output_hz) == (16.5, 100)


@pytest.mark.slow
def test_scenarios_pass(released):
    town, files = load_world(load_settings()), sorted(released.glob("scenarios/*.yaml"))
    assert len(files) == 4
    for file in files:
        findings = play(Simulation(load_settings(file), town))
        assert {finding.outcome for finding in findings.values()} == {"passed"}, file.name


def test_sensor_parameters_load(released, processes, tmp_path):
    scene = ("--map", crossroads(True), "--npcs=0", "--duration=0.2", "--record", tmp_path / "bag")
    parameters = ("--ros-args", "--params-file", released / "sensors.param.yaml")
    processes.finish(processes.start("awsim_py", "run", *scene, *parameters))
    topics = read_bag(tmp_path / "bag")
    assert (len(topics[IMU]), len(topics[CLOUD])) == (10, 1)
    assert load_settings(tmp_path / "bag/settings.yaml").sensors["camera"].width == 640


@pytest.mark.slow
def test_the_plan_runs(released, tmp_path):
    done("batch", released / "plan.yaml", "--out", tmp_path)
    rows = json.loads((tmp_path / "manifest.json").read_text())["episodes"]
    assert [(row["weather"], row["status"]) for row in rows] == [("clear", "done"), ("fog", "done")]
    assert all(len(read_bag(tmp_path / row["name"])[CLOUD]) == 5 for row in rows)


@pytest.mark.slow
def test_the_api_program_runs(released):
    command = [sys.executable, released / "api_program.py"]
    assert subprocess.check_output(command, text=True, timeout=DEADLINE_S) == "the API holds\n"


def test_the_example_stack_drives(released, processes, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    scene, trace = ("--map", crossroads(True, "signals", arm=70.0)), tmp_path / "trace.csv"
    done("map", "export", "--out", tmp_path / "map", *scene)
    options = ("--set=ego.driver=commands", "--without=camera,imu", "--start=-65,1.75,0")
    simulator = processes.start("awsim_py", "run", *scene, *options, *LOCKSTEP, "--npcs=0")
    program = released / "examples/closed_loop.py"
    stack = processes.start(
        sys.executable, program, tmp_path / "map", "--metres=10", "--trace", trace
    )
    assert "Arrived" in processes.finish(stack)
    processes.finish(simulator, signal.SIGINT)
    x, y = np.loadtxt(trace, delimiter=",")[-1, 1:3]
    assert x > -55.5
    assert y == pytest.approx(1.75, abs=0.3)


def test_flags_are_accepted(released):
    for line in (released / "flags.txt").read_text().splitlines():
        words, _, flags = line.partition(":")
        command = typer.main.get_command(app)
        for word in words.split():
            command = command.commands[word]
        known = {flag for option in command.params for flag in option.opts + option.secondary_opts}
        assert set(flags.split()) <= known | {"--help", "--ros-args"}, words


def keys_of(page):
    """By heading and key, the choices that a settings page lists."""
    return {
        (section.partition("\n")[0], key): set(re.findall(r"`(\w+)`", choices))
        for section in page.split("\n## ")[1:]
        for key, choices in re.findall(
            r"^\| `(\S+)` \|.*?(\((?:`\w+`(?:, )?)+\))? \|$", section, re.M
        )
    }


def test_settings_keys_and_their_choices_are_accepted(released):
    now = keys_of(runpy.run_path(str(ROOT / "scripts/settings_page.py"))["page"]())
    then = keys_of((released / "settings_keys.md").read_text())
    assert then["General", "clock.gate"] == {"exact", "awsim"}
    assert len(then) > 280
    assert not [key for key, choices in then.items() if key not in now or choices - now[key]]
