"""Commas and letter case as people type them."""

import json

import pytest
from harness import awsim_py
from tiny import done, parked

from awsim_py import InputError
from awsim_py.datasets.batch.plan import read_plan
from awsim_py.settings.load import load_settings, parse_assignment


def load(tmp_path, text, name="a.yaml", **options):
    (tmp_path / name).write_text(text)
    return load_settings(tmp_path / name, **options)


def cone_at(numbers):
    """Both YAML and JSON."""
    return '{"physics": {"bodies": {"cone": {"position": [' + numbers + "]}}}}"


@pytest.mark.parametrize(
    ("numbers", "named"),
    [
        ("81480,5, 50102", "81480,5"),
        ("30, 1,5", "1,5"),
        ("-30,5 , 1", "-30,5"),
        ("30,5,\n  1", "30,5"),
        ("30,5, 1,25", "30,5"),
        ("30,5, 1.5", "30,5"),
        ("81,480.5, 50102", "81,480.5"),
        ("81.480,5, 50102", "81.480,5"),
    ],
)
@pytest.mark.parametrize("name", ["a.yaml", "a.json"])
def test_a_decimal_comma_in_a_list_is_named(tmp_path, name, numbers, named):
    with pytest.raises(InputError, match=f"{name}: .*cone.position: '{named}' .*not a comma"):
        load(tmp_path, cone_at(numbers), name)


@pytest.mark.parametrize(
    ("numbers", "position"),
    [
        ("30,5,1", (30, 5, 1)),
        ("30, 5, 1", (30, 5, 1)),
        (" 30 , 5 ", (30, 5)),
        ("30,5", (30, 5)),
        ("30.5,1.5, 2", (30.5, 1.5, 2)),
        ("30,-5, 1", (30, -5, 1)),
    ],
)
@pytest.mark.parametrize("name", ["a.yaml", "a.json"])
def test_a_list_that_has_one_reading_is_taken(tmp_path, name, numbers, position):
    assert load(tmp_path, cone_at(numbers), name).physics.bodies["cone"].position == position


@pytest.mark.parametrize(
    "text",
    [
        "ego: {start: [81480,5, 50102]}",
        "ego:\n  start: 81480,5, 50102",
        "ego: {start: [81480,05,50102]}",
        "sensors: {camera: {distortion: [-0,3, 0, 0, 0]}}",
        "sensors: {lidar_top: {pattern: {elevations_deg: [-15,5, 15]}}}",
        "scenario: {actors: {a: {at: {x: 1, y: 2}, path: [[0, 0], [1,5, 2]]}}}",
        "frames: {a: {x: 1,5, y: 2,5}}",
        "traffic: {mix: {car: 0,7, bus: 1}}",
        "time_of_day: 6,5",
        "traffic:\n  npcs: 1,000",
    ],
)
def test_a_decimal_comma_elsewhere_is_named(tmp_path, text):
    with pytest.raises(InputError, match="not a comma"):
        load(tmp_path, text)


def test_a_decimal_comma_in_an_option_or_a_plan_is_named(tmp_path):
    for options in (dict([parse_assignment("ego.start=[30,5, 1]")]), {"ego.start": "30,5, 1"}):
        with pytest.raises(InputError, match=r"ego\.start: '30,5'"):
            load_settings(options=options)
    (tmp_path / "plan.yaml").write_text("duration: 1\ntime_of_day: [6, 7,5, 12]")
    with pytest.raises(InputError, match="time_of_day: '7,5'"):
        read_plan(tmp_path / "plan.yaml")


def test_whole_numbers_may_be_spaced_in_any_way(tmp_path):
    settings = load(tmp_path, "traffic: {routes: [{lanelets: [1,2, 3]}]}")
    assert settings.traffic.routes[0].lanelets == (1, 2, 3)
    assert load(tmp_path, settings.to_yaml()) == settings
    (tmp_path / "plan.yaml").write_text("duration: 1\nseeds: [1,2, 3]")
    assert [episode.values["seeds"] for episode in read_plan(tmp_path / "plan.yaml")] == [1, 2, 3]


def test_every_choice_may_have_any_case(tmp_path):
    text = """
        clock: {gate: AWSIM, start: Now, time_scale: MAX}
        weather: Fog
        world: {models: {Taxi: {file: a.obj, up: Y}}}
        traffic: {mix: {Bus: 1}, driving_side: Left}
        sensors:
          extra: {kind: LiDAR, returns: Dual}
          camera: {kind: Camera, outputs: [RGB, Depth]}
        scenario:
          actors: {a: {kind: Pedestrian, at: {x: 0, y: 0}}}
          events: [{when: {time_s: 1}, do: [change_lane: {actor: a, side: RIGHT}]}]
    """
    settings = load(tmp_path, text, without=["lidar"])
    assert settings == load(tmp_path, text.lower(), without=["lidar"])
    assert (settings.sensors["extra"].kind, settings.sensors["extra"].enabled) == ("lidar", False)
    assert settings.sensors["camera"].frame_id != "base_link"
    given = load_settings(options={"sensors.a.kind": "IMU", "world.models.Bus.file": "a.obj"})
    assert (given.sensors["a"].kind, list(given.world.models)) == ("imu", ["bus"])


def test_one_choice_in_two_cases_is_a_duplicate(tmp_path):
    with pytest.raises(InputError, match=r"world\.models\.CAR: .*duplicate"):
        load(tmp_path, "world: {models: {car: {file: a.obj}, CAR: {file: b.obj}}}")


def test_a_plan_may_have_any_case(tmp_path):
    text = "duration: 1\nmaps: [Town]\nweather: [RAIN]\nsettings: {Clock.Gate: AWSIM}"
    names = []
    for spelt in (text, text.lower()):
        (tmp_path / "plan.yaml").write_text(spelt)
        names += [episode.name for episode in read_plan(tmp_path / "plan.yaml")]
    assert names[0] == names[1]


@pytest.mark.slow
def test_the_choices_of_flags_may_have_any_case(tmp_path):
    done("record", "--config", parked(tmp_path), "--out", tmp_path / "bag", "--storage=SQLite3")
    assert (tmp_path / "bag/bag.db3").exists()
    assert "error: duration" in awsim_py("run", "--processes=MANY", "--duration=0").stderr


@pytest.mark.parametrize(("source", "start"), [("", 0), (4.0, "now"), ("SS2", "external")])
def test_awsims_time_source_as_files_give_it(tmp_path, source, start):
    values = {"TimeSource": source, "simulationConfiguration": {"useTraffic": "False"}}
    settings = load(tmp_path, json.dumps(values), "a.json")
    assert (settings.clock.start, settings.traffic.npcs) == (start, 0)


def test_a_no_break_space_is_named(tmp_path):
    (tmp_path / "a.yaml").write_text("# pasted\nseed:\xa01\nego:\n  start: 1\n", "utf-8")
    with pytest.raises(InputError, match="Line 2 has a no-break space"):
        load_settings(tmp_path / "a.yaml")


def test_built_in_names_and_the_keys_of_options_may_have_any_case(tmp_path):
    options = {"Kit": "AWSIM_Labs", "MAP": "Terrain", "sensors.a.Kind": "IMU"}
    settings = load_settings(options=options, without=["imu"])
    assert (settings.kit, settings.is_terrain) == ("awsim_labs", True)
    assert not settings.sensors["a"].enabled
    (tmp_path / "Robot").write_text("extends: AWSIM")
    assert load(tmp_path, "kit: Robot").sensors == load_settings().sensors
