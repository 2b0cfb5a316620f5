"""TIER IV's dialect: its YAML, its modifiers and substitutions, and how its vehicles drive."""

import math

import networks
import pytest
from xosc_files import Run, saved, settings_of

from awsim_py.core.errors import InputError
from awsim_py.maps.reader import load_map
from awsim_py.scenario.formats.documents import declarations
from awsim_py.scenario.formats.errors import Refusals
from awsim_py.settings.scenario_files import scenario_settings
from awsim_py.sim.scenario_runs import check_scenario, run_scenario

MAP = networks.roads([(0, 0), (50, 0)], [(50, 0), (200, 0)])
"""Its speed limit is 10 m/s."""
FIRST, SECOND = (lane.id for lane in load_map(MAP).lanes)
CAR = """{name: car, vehicleCategory: car, Performance: {maxSpeed: 50, maxAcceleration: INF,
  maxDeceleration: INF}, BoundingBox: {Center: {x: 1.5, y: 0, z: 1},
  Dimensions: {length: 5, width: 2, height: 2}}}""".replace("\n", "")
EXPECTED_TO_FAIL = ("failure_", "empty", "parameter.yaml")
NEEDS_AUTOWARE = (
    "UserDefinedValueCondition", "FaultInjection", "ConfidenceSet", "RequestToCooperate",
    "allow_goal_modification", "execution_time_test", "duplicated-parameter",
)  # fmt: skip


def place(s, lanelet=FIRST):
    return f"Position: {{LanePosition: {{roadId: '', laneId: '{lanelet}', s: {s}}}}}"


def tier4(properties="", ego_does="", other_s=190, success="", head="", map_path=MAP):
    success = success or "SimulationTimeCondition: {rule: greaterThan, value: 10}"
    return saved(
        f"""{head}
OpenSCENARIO:
  FileHeader: {{revMajor: 0, revMinor: 0}}
  ParameterDeclarations:
    ParameterDeclaration: [{{name: package, parameterType: string, value: roads}}]
  CatalogLocations: ''
  RoadNetwork:
    LogicFile:
      filepath: {map_path}
  Entities:
    ScenarioObject:
      - name: Ego
        Vehicle: &car {CAR}
        ObjectController: {{Controller: {{name: '', Properties: {{Property: [{properties}]}}}}}}
      - {{name: Other, Vehicle: *car}}
  Storyboard:
    Init:
      Actions:
        Private:
          - entityRef: Ego
            PrivateAction: [TeleportAction: {{{place(10)}}}, {ego_does}]
          - entityRef: Other
            PrivateAction:
              - TeleportAction: {{{place(other_s)}}}
              - ControllerAction: {{AssignControllerAction: {{Controller: {{name: '',
                  Properties: {{Property: [{{name: maxSpeed, value: 0}}]}}}}}}}}
    Story:
      - Act:
          - ManeuverGroup:
              - Maneuver:
                  - Event:
                      - Action: [UserDefinedAction: {{CustomCommandAction: {{type: exitSuccess}}}}]
                        StartTrigger:
                          ConditionGroup: [Condition: [ByValueCondition: {{{success}}}]]
    StopTrigger:
      ConditionGroup: []
""",
        "scenario.yaml",
    )


def test_a_vehicle_speeds_up_to_the_limit_and_s_runs_on_into_the_next_lanelet():
    """At 3 m/s², 10 m/s takes 50/3 m."""
    run = Run(tier4())
    assert (run.at(2).speed, run.at(10).x) == pytest.approx((6, 110 - 50 / 3), abs=0.01)
    assert (run.at(0, "Other").x, run.outcome.passed) == (pytest.approx(190), True)


@pytest.mark.parametrize("is_blind", [False, True])
def test_it_stops_behind_another_unless_it_is_blind(is_blind):
    run = Run(tier4(f"{{name: isBlind, value: {is_blind}}}", other_s=50))
    assert bool(run.outcome.collisions) == is_blind
    assert is_blind or (run.at(10).speed == 0 and 2 < 45 - run.at(10).x < 5)


@pytest.mark.parametrize(("command", "passes"), [("':'", False), ("exitFailure", True)])
def test_a_collision_fails_a_file_that_has_no_verdict_of_its_own(command, passes):
    path = tier4("{name: isBlind, value: true}", other_s=20)
    time = "SimulationTimeCondition: {rule: greaterThan, value: 3}"
    text = path.read_text().replace("exitSuccess", command)
    path.write_text(
        text.replace("Group: []", f"Group: [Condition: [ByValueCondition: {{{time}}}]]")
    )
    outcome = Run(path).outcome
    assert (len(outcome.collisions), outcome.passed) == (1, passes)


@pytest.mark.parametrize(
    "listed", ["[{name: S, list: [5]}]", "{Modifier: []}", "{ScenarioModifier: [{name: S}]}"]
)
def test_faulty_modifiers_are_refused_with_their_line(listed):
    with pytest.raises(InputError, match=r"line 1: ScenarioModifiers?: "):
        declarations(tier4(head=f"ScenarioModifiers: {listed}"))


def test_modifiers_replace_text_longest_name_first():
    head = """ScenarioModifiers:
  ScenarioModifier:
    - {name: PLACE, list: [100, 120]}
    - {name: PLACE_2, start: 0.1, step: 0.1, stop: 0.3}"""
    path = tier4(head=head, other_s="'${PLACE + PLACE_2}'")
    assert declarations(path).modifiers == {
        "PLACE": ["100", "120"],
        "PLACE_2": ["0.1", "0.2", "0.3"],
    }
    assert Run(path, None, {"PLACE_2": "0.3"}, duration=0.1).at(0, "Other").x == pytest.approx(
        100.3
    )


@pytest.mark.parametrize("words", ["find-pkg-share", "ros2 pkg prefix --share"])
def test_a_package_is_given_or_found_in_the_ament_index(words, tmp_path, monkeypatch):
    path = tier4(map_path=f"$({words} $(var package))")
    assert scenario_settings(path, packages={"roads": MAP.parent}).map == MAP.parent
    with pytest.raises(InputError, match="Give --package roads=FOLDER"):
        scenario_settings(path)
    (index := tmp_path / "share/ament_index/resource_index/packages").mkdir(parents=True)
    (index / "roads").touch()
    (tmp_path / "share" / "roads").symlink_to(MAP.parent)
    monkeypatch.setenv("AMENT_PREFIX_PATH", f"/nowhere:{tmp_path}")
    assert scenario_settings(path).map == tmp_path / "share" / "roads"


@pytest.mark.slow
def test_the_autopilot_stands_in_for_autoware_and_reports_its_arrival():
    goal = f"RoutingAction: {{AcquirePositionAction: {{{place(10, SECOND)}}}}}"
    arrived = (
        "UserDefinedValueCondition: {name: Ego.currentState, rule: equalTo, value: ARRIVED_GOAL}"
    )
    run = Run(
        tier4("{name: isEgo, value: true}, {name: maxSpeed, value: 5}", goal, success=arrived)
    )
    assert run.outcome.passed
    assert math.dist(run.at(run.end_s)[:2], (60, 0)) < 1
    assert run.trace.states[:, run.trace.ego, 4].max() == pytest.approx(5, abs=0.1)


def test_a_stack_is_not_tested_without_the_faults_that_the_file_asks_for():
    path = tier4("{name: isEgo, value: true}, {name: detectedObjectPublishingDelay, value: 3}")
    with pytest.raises(Refusals, match="line 14: Property: detectedObjectPublishingDelay"):
        check_scenario(settings_of(path, "commands"))


@pytest.mark.slow
def test_their_own_samples_give_the_verdicts_that_they_expect(shared):
    """Those that the autopilot drives take seconds each, so `all-in-one` stands for them."""
    root = shared / "scenarios" / "tier4"
    packages = {folder.name: folder for folder in root.glob("*/*")}
    verdicts, expected = {}, {}
    for path in sorted(set(root.glob("*/*/scenario/**/*.yaml")) - set(root.glob("**/catalog/*/*"))):
        if any(words in path.name for words in NEEDS_AUTOWARE):
            with pytest.raises(Refusals):
                scenario_settings(path, packages=packages)
            continue
        settings = scenario_settings(path, None, packages, None, {"kit": "none", "duration": 190})
        if settings.scenario.moves_ego or path.stem == "all-in-one":
            verdicts[path.name] = run_scenario(settings).passed
            expected[path.name] = not path.name.startswith(EXPECTED_TO_FAIL)
    assert len(verdicts) > 30
    assert verdicts == expected
