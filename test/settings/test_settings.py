import json
import re
import runpy

import pytest
from harness import awsim_py
from networks import ROOT

from awsim_py import InputError
from awsim_py.datasets.batch.plan import read_plan
from awsim_py.sensors.camera_info import read_camera_info
from awsim_py.sensors.imu import read_kalibr
from awsim_py.settings.load import load_settings, parse_assignment


def load(tmp_path, text, **options):
    (tmp_path / "my settings.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings(tmp_path / "my settings.yaml", options)


def test_options_win_over_the_file_and_the_file_over_the_kit(tmp_path):
    settings = load(
        tmp_path, "seed: 1\nmap: maps/a\nsensors: {imu: {output_hz: 50}}\ntraffic:\n", seed=2
    )
    assert (settings.seed, settings.map) == (2, tmp_path / "maps" / "a")
    assert (settings.sensors["imu"].output_hz, settings.sensors["imu"].frame_id) == (
        50,
        "tamagawa/imu_link",
    )


@pytest.mark.parametrize("value", ["10", "10.0", "1e1", "'10'"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_numbers_and_encodings_as_people_save_them(tmp_path, value, encoding):
    text = f"# é\r\nsensors:\r\n  imu:\r\n    output_hz: {value}\r\n".encode(encoding)
    assert load(tmp_path, text).sensors["imu"].output_hz == 10.0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sed: 1", "sed: unknown setting. Did you mean 'seed'"),
        ("sensors: {imu: {outputhz: 1}}", "sensors.imu.outputhz: .*'output_hz'"),
        ("sensors: {lidar: {output_hz: 1}}", "sensors.lidar: .*'lidar_top'"),
        ("sensors: {imu: {output_hz: true}}", "sensors.imu.output_hz: True"),
        ("sensors: {imu: {output_hz: .nan}}", "sensors.imu.output_hz: nan"),
        (
            "sensors: {imu: {output_hz: 200}}",
            "sensors.imu.output_hz: .*clock.fixed_timestep to 0.005",
        ),
        ("sensors: {imu: {frame_id: nowhere}}", "sensors.imu.frame_id: there is no frame"),
        ("frames: {a: {parent: b}, b: {parent: a}}", "frames.a.parent: .*loop"),
        ("clock: {gate: fast}", "clock.gate: .*'exact' or 'awsim'"),
        ("clock: 3", "clock: .*section"),
        ("ego: {start: '1,2'}", "ego.start: .*X,Y,YAW_DEG"),
        ("traffic: {signals: {forced: {5: gren}}}", "Did you mean 'green'"),
        ("seed: 1\nseed: 2", "line 2.*duplicate"),
        ("ego: {<<: {start: 1}, driver: commands, driver: autopilot}", "line 1.*duplicate"),
        ("duration: 1,5", "duration: .*not a comma"),
        ("frames: {a: {x: 1,5}}", "frames.a.5: .*not a comma"),
        ("noise: !!bool perhaps", "not valid YAML"),
        ("- 1", "no settings"),
    ],
)
def test_bad_settings_name_the_file_key_and_remedy(tmp_path, text, message):
    with pytest.raises(InputError, match=f"my settings.yaml.*{message}"):
        load(tmp_path, text)


def test_resolved_settings_read_back_the_same(tmp_path):
    given = dict(
        map(
            parse_assignment,
            ["ego.start=1,2,90", "traffic.signals.forced.7=red", "clock.time_scale=max"],
        )
    )
    settings = load_settings(ROOT / "config" / "settings.yaml", given, without=["gnss"])
    assert list(settings.enabled_sensors) == [
        "lidar_top",
        "imu",
        "camera",
        "pose",
        "vehicle_status",
        "rear_imu",
    ]
    assert load(tmp_path, settings.to_yaml()) == settings


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--map", "[red]nowhere"], "[red]nowhere: no such map"),
        (["--map", ROOT / "README.md"], "README.md: holds no XML"),
        (["--config", "none.yaml"], "none.yaml: cannot be read"),
        (["--map=~nobody_here/town"], "no such map"),
        (["--ros-args", "-p", "output_hz:=5"], "record starts no nodes"),
        (["--set", "traffic.scripted_pedestrians=[{points: [[0, 0], [1, 1]]}]"], "from any road"),
        (["--npcs", "-1"], "traffic.npcs"),
        (["--without", "sonar"], "'sonar' is no sensor kind"),
        (["--start", "5"], "has no lanelet 5"),
        (["--start", "0,0,0"], "m from any lane"),
        (["--set", "sensors.pose.topic=/clock"], "/clock is already in use"),
    ],
)
def test_bad_input_gets_status_2_and_one_message(tmp_path, arguments, message):
    result = awsim_py("record", "--duration", 1, "--out", tmp_path / "bag", *arguments)
    assert result.returncode == 2
    assert message in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert not (tmp_path / "bag").exists()


@pytest.mark.slow
def test_map_info(shared):
    report = json.loads(
        awsim_py("map", "info", shared / "maps" / "multistorey_car_park", "--json").stdout
    )
    assert [
        report[key] for key in ("directed_lanes", "successor_edges", "traffic_lights", "projector")
    ] == [236, 256, 0, "MGRS"]
    assert any("one-node bound" in warning for warning in report["warnings"])
    assert report["lanes_left_out"]["large"]["headroom"]
    assert not report["lanes_left_out"]["cart"]


def test_the_settings_page_is_current():
    page = runpy.run_path(str(ROOT / "scripts" / "settings_page.py"))["page"]()
    assert page == (ROOT / "docs" / "settings.md").read_text()


def test_saved_settings_keep_a_long_path_with_spaces_on_one_line():
    path = "/" + "my maps/" * 20 + "town"
    assert load_settings(options={"map": path}).to_yaml().startswith(f"map: {path}\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"seed": 1, "seed": 2}', "'seed' is a duplicate key"),
        ('{"seed": 1, "Seed": 2}', "Seed: .*duplicate key"),
        ('{"TimeScale": 1, "timeScale": 2}', "timescale is a duplicate key"),
        ('{"TimeScale": 1, "MaxVehicleCont": 2}', "Did you mean 'maxvehiclecount'"),
        ('{"TimeScale": 1 // fast\n}', "line 1 .*JSON has no comments"),
    ],
)
def test_bad_json_names_the_cause(tmp_path, text, message):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(InputError, match=f"a.json: .*{message}"):
        load_settings(tmp_path / "a.json")


def test_keys_in_json_may_have_any_case_and_names_keep_theirs(tmp_path):
    values = {"Kit": "robot", "Sensors": {"Rear": {"Kind": "imu", "Output_Hz": 1e2}}}
    (tmp_path / "é.json").write_text(json.dumps(values), encoding="utf-8-sig")
    settings = load_settings(tmp_path / "é.json")
    assert (settings.kit, settings.sensors["Rear"].output_hz) == ("robot", 100)


def test_keys_in_yaml_may_have_any_case(tmp_path):
    text = "MAP: a\nKit: awsim_labs\nSensors: {imu: {Output_Hz: 50}}\nEgo: {Start: 7}"
    assert load(tmp_path, text) == load(tmp_path, text.lower())


def test_keys_of_a_plan_may_have_any_case(tmp_path):
    (tmp_path / "plan.yaml").write_text("Duration: 1\nSEEDS: {Low: 3, High: 4}")
    assert [episode.values["seeds"] for episode in read_plan(tmp_path / "plan.yaml")] == [3, 4]


@pytest.mark.parametrize(
    ("read", "file", "key"),
    [
        (read_camera_info, "camera/traffic_light_camera.yaml", "distortion_coefficients"),
        (read_kalibr, "imu/zed_mini_kalibr_result_imu.yaml", "gyroscope_random_walk"),
    ],
)
def test_a_calibration_may_have_any_case_but_no_slip(shared, tmp_path, read, file, key):
    text, saved = (shared / file).read_text(), tmp_path / "é unit.yaml"
    saved.write_text(re.sub(r"\w+:|plumb_bob", lambda match: match[0].upper(), text))
    assert read(saved) == read(shared / file)
    saved.write_text(text.replace(key, key[:-1]))
    with pytest.raises(InputError, match=f"unit.yaml: {key[:-1]}: .*Did you mean '{key}'"):
        read(saved)
