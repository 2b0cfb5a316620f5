"""What a plan can draw for each episode."""

import json

import numpy as np
import pytest
from harness import drive, read_bag, simulate
from networks import crossroads
from tiny import done, parked

from awsim_py.core.errors import InputError
from awsim_py.core.geometry import rotation_from_rpy
from awsim_py.core.schema import parse_yaml, validate
from awsim_py.datasets.batch.plan import read_plan
from awsim_py.settings.load import load_settings
from awsim_py.settings.root import Settings

BARE = {f"world__{part}": False for part in ("buildings", "trees", "furniture")}


def planned(folder, text):
    (folder / "plan.yaml").write_text(f"duration: 1\n{text}")
    episodes = read_plan(folder / "plan.yaml")
    return [validate(Settings, parse_yaml(episode.settings_yaml, "")) for episode in episodes]


def test_a_plan_of_the_release_draws_what_it_drew(tmp_path):
    text = "maps: [town]\nweather: [clear, fog]\nseeds: {low: 1, high: 1}\n"
    found = planned(tmp_path, text + "time_of_day: {low: 6, high: 22}\nnpcs: {low: 20, high: 40}")
    assert [(each.time_of_day, each.traffic.npcs) for each in found] == [(15.06, 26), (9.53, 33)]


@pytest.mark.slow
def test_draws_vary_the_episodes_without_multiplying_them(tmp_path):
    text = """
seeds: {low: 1, high: 12}
starts: Random
routes: random
world_seeds: {low: 0, high: 1000}
regions: {One_Of: [japan, europe]}
weather: {one_of: [clear, {fog_visibility_m: {low: 50, high: 200}}]}
mixes: {car: 10, bus: {low: 0, high: 1}}
skip_standstill: true
"""
    found = planned(tmp_path, text)
    assert [each.seed for each in found] == [*range(1, 13)]
    assert {(each.ego.start, each.ego.destination) for each in found} == {("random", "random")}
    assert len({each.world.seed for each in found}) > 5
    assert {each.world.region for each in found} == {"japan", "europe"}
    fogs = {each.weather.fog_visibility_m for each in found} - {None}
    assert 1 < len(fogs) < 12
    assert all(50 <= metres <= 200 for metres in fogs)
    assert len({each.traffic.mix["bus"] for each in found}) == 12
    assert all(each.traffic.mix["car"] == 10 and each.skip_standstill for each in found)
    assert (
        planned(tmp_path, text.replace("high: 12", "high: 13").replace("Random", "RANDOM"))[:12]
        == found
    )


def test_a_mount_moves_along_the_vehicles_axes_and_takes_its_children_along(tmp_path):
    text = "mounts: {camera: {x: 0.5, pitch_deg: 10}, sensor_kit_base_link: {z: -0.25}}"
    (moved,), usual = planned(tmp_path, text), load_settings()
    for name, shift, pitch_deg in (
        ("camera", (0.5, 0, -0.25), 10),
        ("lidar_top", (0, 0, -0.25), 0),
    ):
        before, after = (each.mount(each.sensors[name].frame_id) for each in (usual, moved))
        assert after.position - before.position == pytest.approx(shift, abs=1e-5)
        turn = rotation_from_rpy(0, np.radians(pitch_deg), 0)
        assert after.rotation == pytest.approx(turn @ before.rotation, abs=1e-5)


def test_the_plan_wins_over_a_scenarios_file(tmp_path):
    for name in ("a", "b"):
        (tmp_path / f"{name}.yaml").write_text(f"duration: 9\nseed: 5\nscenario: {{name: {name}}}")
    found = planned(tmp_path, "scenarios: [a.yaml, b.yaml]\nseeds: 2")
    assert [(each.scenario.name, each.seed, each.duration) for each in found] == [
        ("a", 2, 1),
        ("b", 2, 1),
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("mounts: {lidar_tpo: {z: 1}}", "lidar_top"),
        ("mounts: {pose: {z: 1}}", "frame of its own"),
        ("mounts: {camera: {yaw: 1}}", "mounts.camera.yaw.*yaw_deg"),
        ("mounts: {camera: 1}", "mounts.camera"),
        ("mounts: high", "each sensor's offset"),
        ("mounts: {camera: {z: {low: 1}}}", "mounts.camera.z.high"),
        ("mixes: {car: {low: 1, high: 2, samples: 3}}", "mixes.car.samples"),
        ("regions: {one_of: []}", "regions.one_of"),
        ("regions: [mars]", "europe"),
        ("starts: [anywhere]", "random, a lanelet id"),
        ("scenarios: [missing.yaml]", "missing.yaml"),
        ("routes: random\nsettings: {ego.driver: commands}", "it is for the autopilot"),
    ],
)
def test_a_bad_draw_is_refused_with_its_cause(text, words, tmp_path):
    with pytest.raises(InputError, match=f"plan.yaml: .*{words}"):
        planned(tmp_path, text)


@pytest.mark.slow
def test_the_seed_draws_a_start_in_a_lane_and_a_destination_that_is_reached():
    path, options = crossroads(True, arm=50.0), BARE | {"kit": "none", "ego__start": "random"}
    starts = [simulate(path, seed=seed, **options).snapshot.ego.pose for seed in (0, 1, 2, 3, 0)]
    places = [tuple(pose.position) for pose in starts]
    assert places[0] == places[-1]
    assert len(set(places)) > 2
    for pose in starts:
        # It keeps left of the street's middle, and makes for the junction.
        along, left, _ = pose.position @ pose.rotation
        assert along < 0
        assert left == pytest.approx(1.75, abs=0.3)
    simulation = simulate(path, seed=1, ego__destination="random", **options)
    goal = simulation.subsystems.mode.traffic.navigation.goal.position
    end = drive(simulation, 25)[-1].ego
    assert np.linalg.norm(goal - starts[1].position) > 15
    assert np.linalg.norm(goal - end.pose.position) < 2
    assert end.velocity[0] == pytest.approx(0, abs=0.01)


@pytest.mark.slow
def test_a_batch_skips_the_standstill_and_keeps_a_scenario_that_fails(tmp_path):
    lidar = {"kind": "lidar", "frame_id": "mast", "topic": "/scan", "pattern": {"step_deg": 10}}
    parked(
        tmp_path,
        ego={"driver": "autopilot", "wait_s": 1},
        scenario={"goal": {"x": 50, "y": 0}},
        frames={"mast": {"z": 2}},
        sensors={"lidar": lidar, "pose": {"kind": "pose", "topic": "/pose", "output_hz": 10}},
    )
    plan = tmp_path / "plan.yaml"
    plan.write_text("duration: 2\nscenarios: parked.yaml\nskip_standstill: true")
    done("batch", plan, "--out", tmp_path / "out")
    (row,) = json.loads((tmp_path / "out/manifest.json").read_text())["episodes"]
    assert (row["status"], row["verdict"]) == ("done", "fail")
    bag = read_bag(tmp_path / "out" / row["name"])
    assert len(bag["/pose"]) == 20
    assert 1e9 < min(bag["/scan"]) < 1.6e9
    assert max(bag["/scan"]) == 2e9
    summary = json.loads((tmp_path / "out" / row["name"] / "summary.json").read_text())
    assert summary["messages"]["/scan"] == dict.fromkeys(("count", "expected"), len(bag["/scan"]))
