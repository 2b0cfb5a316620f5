"""Clicks, previews and held keys, without a browser."""

import itertools
import json
import struct

import numpy as np
import pytest
import yaml
from harness import drive, give, simulate
from networks import crossroads

from awsim_py.core.errors import InputError
from awsim_py.core.labels import Label
from awsim_py.core.schema import dump_yaml
from awsim_py.scenario import requests
from awsim_py.settings.load import load_settings
from awsim_py.sim.simulation import Simulation
from awsim_py.viewer.guidance import Guide
from awsim_py.viewer.notices import Notices
from awsim_py.viewer.playback import Playback
from awsim_py.viewer.previews import Previews
from awsim_py.viewer.staging import Click, request_for, staged_settings
from awsim_py.viewer.view import Hit, Look, Shot
from awsim_py.viewer.wire import as_text

pytestmark = pytest.mark.slow


def on_street(**options):
    return simulate(crossroads(True), ego__start=(-80, 1.75, 0), **options)


def click(simulation, hit, **values):
    simulation.handle(request_for(Click(across=0, down=0, **values), hit, simulation))


def road(x, y):
    return Hit(np.array([x, y, 0.0]), Label.ROAD, 0)


def test_a_click_meets_what_open3d_does_and_a_wall_refuses_it():
    simulation = on_street()
    look = Look(width=161, height=91)
    shot = Shot(simulation.world, simulation.vehicle, simulation.snapshot, look, look.pixels)
    hits = [shot.pick(*at) for at in itertools.product(np.linspace(0, 1, 9), (0.1, 0.2, 0.3, 0.9))]
    walls = [hit for hit in hits if hit.label == Label.BUILDING]
    roads = [hit for hit in hits if hit.label == Label.ROAD]
    assert walls
    assert roads
    ways = np.array([hit.point for hit in walls + roads]) - shot.camera.position
    cast = simulation.world.cast_rays(shot.camera.position, ways)
    assert cast.distances == pytest.approx(np.linalg.norm(ways, axis=1), rel=0.002)
    for tool in ("place", "ego", "goal"):
        with pytest.raises(InputError, match="that is a building"):
            click(simulation, walls[0], tool=tool)
    assert not len(simulation.snapshot.actors)


def test_refusals_reach_the_page_without_keys_or_coordinates():
    simulation = on_street()
    notices = Notices(simulation)
    give(simulation, requests.Spawn, at={"x": -79, "y": 1.75})
    give(simulation, requests.MoveEgo, to={"x": -500, "y": 0})
    give(simulation, requests.SetGoal, goal={"x": -100, "y": 1.75})
    assert [notice.text.removeprefix("A test was refused: ") for notice in notices.after(0)] == [
        "the ego is there. Choose another place.",
        "that place is 395 m from any lane. Choose a place nearer a road.",
        "no road leads there from where the ego is. Choose another.",
    ]


def test_the_route_turns_to_the_goal_and_shrinks_as_the_ego_drives():
    simulation = on_street()
    guide = Guide(simulation)
    assert guide.guidance() is None
    click(simulation, road(-1.75, 40), tool="goal")
    route = guide.guidance().route
    assert route[[0, -1], :2] == pytest.approx(np.array([(-80, 1.75), (-1.75, 40)]), abs=0.5)
    assert np.abs(route[:, :2]).min(axis=1).max() < 8
    drive(simulation, 4)
    here = simulation.snapshot.ego.pose.position
    assert np.linalg.norm(guide.guidance().route[0] - here) < 1.1 < here[0] + 80


@pytest.mark.parametrize("is_terrain", [False, True])
def test_what_is_saved_starts_as_things_stood(tmp_path, is_terrain):
    simulation = simulate("terrain") if is_terrain else on_street()
    if is_terrain:
        give(simulation, requests.Regenerate)
    x, y, _ = simulation.snapshot.ego.pose.position
    click(simulation, road(x + 9, y), tool="place", kind="pedestrian", speed_km_h=3.6, turn_deg=90)
    click(simulation, road(x + 6, y), tool="place", kind="cone", speed_km_h=50)
    give(simulation, requests.SetWeather, weather={"rain_mm_h": 3}, time_of_day=19.5)
    (tmp_path / "staged.yaml").write_text(dump_yaml(staged_settings(simulation, "staged")))

    actors = yaml.safe_load((tmp_path / "staged.yaml").read_text())["scenario"]["actors"]
    assert [(one["kind"], one.get("speed")) for one in actors.values()] == [
        ("pedestrian", 1.0),
        ("cone", None),
    ]
    assert actors["placed 1"]["at"]["yaw_deg"] == 90
    settings = load_settings(tmp_path / "staged.yaml")
    before, after = simulation.snapshot, Simulation(settings, simulation.world).snapshot
    assert (settings.world.seed, after.weather) == (before.world_seed, before.weather)
    assert after.ego.pose.position == pytest.approx(before.ego.pose.position, abs=0.02)
    assert after.actors["position"] == pytest.approx(before.actors["position"], abs=0.02)


@pytest.mark.parametrize("kit", ["awsim", "robot"])
def test_every_sensor_has_a_preview_and_those_with_labels_name_the_bus(kit):
    more = {"sensors__radar": {"kind": "radar"}, "sensors__camera__outputs": "rgb,depth,semantic"}
    simulation = on_street(kit=kit, **(more if kit == "awsim" else {}))
    click(simulation, road(-60, 1.75), tool="place", kind="bus")
    previews, sensors = Previews(simulation.settings, simulation.world), simulation.settings.sensors
    assert {name for name, _ in previews.choices.values()} == set(sensors)
    for choice, (name, _) in previews.choices.items():
        message = previews.message(choice, simulation.snapshot)
        if isinstance(message, str):
            assert json.loads(message)["rows"].keys() - {name}, message
            continue
        (length,) = struct.unpack_from("<I", message)
        texts = [text for *_, text in json.loads(message[4 : 4 + length])["texts"]]
        assert texts == ([] if sensors[name].kind == "laser_scan" else ["bus 1"]), choice


def test_a_scenario_that_waits_for_the_ego_says_so():
    simulation = on_street(scenario={"begins": "when_ego_moves", "goal": {"x": -40, "y": 1.75}})
    playback = Playback(simulation, can_repeat=True)
    shown = json.loads(as_text("state", playback.shown()))
    assert (shown["is_waiting"], shown["has_begun"]) == (True, False)
    drive(simulation, 1)
    shown = json.loads(as_text("state", playback.shown()))
    assert (shown["is_waiting"], shown["has_begun"]) == (False, True)


def test_a_held_brake_stays_on_while_the_wheel_turns_and_steering_does_not_undo_a_stop():
    simulation = on_street()
    drive(simulation, 5)
    give(simulation, requests.Hold)
    assert simulation.subsystems.driving.name == "autopilot"
    give(simulation, requests.Hold, brake=0.5)
    give(simulation, requests.Hold, brake=0.5, steering=0.1)
    ego = drive(simulation, 1.5)[-1].ego
    assert (ego.pedal, ego.steering_angle > 0) == (pytest.approx(-2, abs=0.01), True)
    give(simulation, requests.Hold)
    assert drive(simulation, 1)[-1].ego.pedal == pytest.approx(0, abs=0.01)
    give(simulation, requests.Press, key="space")
    give(simulation, requests.Hold, steering=-0.1)
    assert drive(simulation, 2)[-1].ego.velocity[0] == 0
