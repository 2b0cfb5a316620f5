import pytest
from harness import IMU, awsim_py, play, read_bag, simulate
from lxml import etree
from networks import ROOT, crossroads

from awsim_py.core.errors import InputError
from awsim_py.core.snapshot import Aspect, Gear
from awsim_py.maps.reader import load_map
from awsim_py.scenario.requests import MoveEgo, Reset
from awsim_py.settings.load import load_settings
from awsim_py.sim.loading import load_world
from awsim_py.sim.simulation import Simulation
from awsim_py.vehicle.command import Command

SHIPPED = ROOT / "config" / "scenarios"
SIGNALS = crossroads(True, "signals")
WEST_LIGHT = load_map(SIGNALS).traffic_lights[0].id


@pytest.fixture(scope="module")
def town():
    return load_world(load_settings())


def on_the_crossing(**scenario):
    base = {"start": {"x": -60, "y": 1.75}, "goal": {"x": 40, "y": 1.75}}
    return simulate(
        SIGNALS, ego__driver="commands", world__buildings=False, scenario=base | scenario
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["cut_in", "hard_braking", "pedestrian_behind_bus", "unprotected_turn"]
)
def test_the_autopilot_passes_each_shipped_scenario(name, town):
    findings = play(Simulation(load_settings(SHIPPED / f"{name}.yaml"), town))
    assert {finding.outcome for finding in findings.values()} == {"passed"}
    assert findings.keys() >= {"goal", "no_collision", "no_red_light"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "hit"),
    [
        ("cut_in", "taxi 'cutter'"),
        ("hard_braking", "van 'leader'"),
        ("pedestrian_behind_bus", "pedestrian 'walker'"),
    ],
)
def test_a_driver_that_does_not_brake_fails(name, hit, town):
    settings = load_settings(SHIPPED / f"{name}.yaml", {"ego.driver": "commands"})
    findings = play(Simulation(settings, town), top_speed=13)
    assert (findings["no_collision"].outcome, findings["goal"].outcome) == ("failed", "skipped")
    assert hit in findings["no_collision"].detail


@pytest.mark.slow
@pytest.mark.parametrize(
    ("aspect", "outcome"),
    [
        ("red", "failed"),
        ("red+left_arrow", "failed"),
        ("red+up_arrow", "passed"),
        ("amber", "passed"),
    ],
)
def test_running_a_red_light_fails(aspect, outcome):
    events = [
        {"when": {"time_s": 0}, "do": [{"set_signal": {"light": WEST_LIGHT, "aspect": aspect}}]}
    ]
    simulation = on_the_crossing(events=events)
    assert play(simulation, top_speed=10)["no_red_light"].outcome == outcome
    if aspect == "red":
        # The stop line is 20.5 m before the centre, and the bumper 3.79 m ahead of base_link.
        assert simulation.snapshot.ego.pose.position[0] == pytest.approx(-24.29, abs=0.3)


def test_triggers_fire_when_they_should_and_a_late_ego_fails():
    amber = {"set_signal": {"light": WEST_LIGHT, "aspect": "amber+flashing"}}
    events = [
        {"when": {"reaches": {"place": {"x": -45, "y": 1.75}}}, "do": [amber | {"delay_s": 0.5}]},
        {
            "when": {"near_ego": {"actor": "a", "within_m": 30}, "time_s": 1},
            "do": [{"set_weather": {"weather": "fog"}}],
        },
        {"when": {"time_s": 99}, "do": [amber]},
    ]
    actors = {"a": {"at": {"x": -22, "y": -1.75}}}
    simulation = on_the_crossing(events=events, actors=actors, expect={"goal_within_s": 6})
    frames = []
    while not simulation.is_over:
        frames.append(simulation.step(Command(acceleration=1.5, gear=Gear.DRIVE)))
    centres = [now.ego.pose.position[0] + 1.345 for now in frames]
    foggy = next(index for index, now in enumerate(frames) if now.weather.fog_visibility_m == 80)
    assert centres[foggy] == pytest.approx(-22 - (30**2 - 3.5**2) ** 0.5, abs=0.12)
    flashing = next(index for index, now in enumerate(frames) if now.aspects[0] & Aspect.FLASHING)
    assert centres[flashing - 50] == pytest.approx(-47, abs=0.15)
    outcomes = {finding.condition: finding.outcome for finding in simulation.evaluator.findings()}
    assert (len(frames), outcomes["goal"], outcomes["events"]) == (600, "failed", "skipped")


def test_neither_a_jump_to_the_goal_nor_never_setting_off_passes():
    simulation = on_the_crossing()
    simulation.requests.put(MoveEgo(to={"x": 40, "y": 1.75}), "A test")
    assert play(simulation)["goal"].outcome == "failed"
    simulation = on_the_crossing(goal=None, begins="when_ego_moves")
    simulation.step()
    assert simulation.evaluator.findings()[0][:2] == ("completed", "failed")


def test_an_event_that_fires_just_before_a_reset_does_not_act_after_it():
    events = [{"when": {"time_s": 0.02}, "do": [{"change_speed": {"actor": "ball", "speed": 9}}]}]
    simulation = on_the_crossing(
        events=events, actors={"ball": {"kind": "sphere", "at": {"x": -30, "y": 1.75}}}
    )
    simulation.step()
    simulation.requests.put(Reset(), "A test")
    simulation.advance()
    assert [simulation.step().actors["speed"][0] for _ in range(3)] == [0, 0, 9]


def test_an_action_that_cannot_be_done_fails_the_scenario():
    events = [{"when": {"time_s": 0.1}, "do": [{"change_lane": {"actor": "a", "side": "left"}}]}]
    findings = play(on_the_crossing(events=events, actors={"a": {"at": {"x": -30, "y": 1.75}}}))
    assert findings["events"][1:] == (
        "failed",
        "scenario.events.0 was refused: 'a' has no lane to its left to change to.",
    )


@pytest.mark.parametrize(
    ("scenario", "words"),
    [
        ({"actors": {"a": {"at": {"lanelet": 1}}}}, "scenario.actors.a.at: .* no lanelet 1 "),
        ({"actors": {"a": {"at": {"x": 3}}}}, "scenario.actors.a.at: give a lanelet"),
        ({"actors": {"a": {"at": {"x": -59, "y": 2}}}}, "the ego is there"),
        ({"goal": {"x": 900, "y": 0}}, "scenario.goal: .* from any lane"),
        ({"events": [{"when": {}, "do": []}]}, "scenario.events.0.when: give it time_s"),
        (
            {"events": [{"when": {"time_s": 1}, "do": [{"cross_road": {"actor": "b"}}]}]},
            "'b' is not among",
        ),
        (
            {"events": [{"when": {"time_s": 1}, "do": [{"fail_sensor": {"sensor": "imuu"}}]}]},
            "Did you mean 'imu'",
        ),
    ],
)
def test_a_bad_scenario_is_refused_at_the_start(scenario, words):
    with pytest.raises(InputError, match=words):
        on_the_crossing(**scenario)


@pytest.mark.slow
def test_a_recorded_scenario_fails_a_sensor_and_writes_junit(tmp_path):
    config, report = tmp_path / "scenario.yaml", tmp_path / "reports" / "result.xml"
    config.write_text(f"""
        map: {SIGNALS}
        traffic: {{npcs: 0, pedestrians: 0}}
        scenario:
          name: "<IMU> & gap"
          start: {{x: -100, y: 1.75}}
          goal: {{x: -90, y: 1.75}}
          events:
            - when: {{time_s: 1}}
              do: [fail_sensor: {{sensor: imu, duration_s: 1}}]
    """)
    options = ("--config", config, "--without", "camera,lidar", "--duration", 30, "--junit", report)
    result = awsim_py("record", "--out", tmp_path / "bag", *options)
    assert result.returncode == 0, result.stderr
    (suite,) = etree.parse(report).getroot()
    assert [suite.get(key) for key in ("name", "tests", "failures")] == ["<IMU> & gap", "4", "0"]
    bag = read_bag(tmp_path / "bag")
    times = [time_ns / 1e9 for time_ns in bag[IMU]]
    assert [time for time in times if 0.99 < time < 2.05] == [1.0, 2.04]
    assert times[-1] < 10
    assert next(iter(bag["/awsim/scenario/goal"].values())).pose.position.x == -90
