"""Requests, on a small crossing that drives on the left: eastbound lanes have y > 0."""

import math

import numpy as np
import pytest
from harness import drive, give, simulate
from judge import Judge
from networks import crossroads

from awsim_py.core.actors import ActorKind
from awsim_py.core.snapshot import Aspect, ControlMode, Gear, Lamps, Snapshot
from awsim_py.scenario import requests
from awsim_py.scene.models.looks import LOOKS
from awsim_py.vehicle.command import Command

TWO_LANES, SIGNALS = crossroads(True, lanes=2), crossroads(True, "signals")
BARE = {"world__buildings": False, "world__trees": False}


def parked(path=TWO_LANES, **options):
    return simulate(
        path, **{"ego__driver": "commands", "ego__start": "-100,1.75,0"} | BARE | options
    )


def at(x, y, yaw_deg=None):
    return {"x": x, "y": y, "yaw_deg": yaw_deg}


def plan(snapshot):
    return snapshot.ego.pose.position[:2]


def test_a_placed_car_changes_speed_and_lane_as_it_is_told():
    simulation = parked()
    assert not give(simulation, requests.Spawn, name="a", at=at(-90, 5.25), speed=5)
    assert simulation.snapshot.actors["position"][0] == pytest.approx((-90, 5.25, 0), abs=0.01)
    assert not give(simulation, requests.ChangeSpeed, actor="a", speed=9, acceleration=2)
    (car,) = drive(simulation, 3)[-1].actors
    # 2 s at a mean of 7 m/s, then 1 s at 9.
    assert (car["position"][0], car["speed"]) == pytest.approx((-67, 9), abs=0.02)
    assert "no lane to its left" in give(simulation, requests.ChangeLane, actor="a", side="left")
    assert not give(simulation, requests.ChangeLane, actor="a", side="right", duration_s=2)
    rows = np.concatenate([now.actors for now in drive(simulation, 3)])
    assert rows["position"][[99, -1], 1] == pytest.approx((3.5, 1.75), abs=0.1)
    assert np.linalg.norm(np.diff(rows["position"], axis=0), axis=1) == pytest.approx(
        0.09, abs=0.004
    )
    assert (rows["lamps"][50], rows["lamps"][-1]) == (Lamps.RIGHT, Lamps.NONE)
    assert len(drive(simulation, 19)[-1].actors) == 0, "it leaves where the road ends"


def test_a_pedestrian_crosses_to_the_far_pavement_and_traffic_stops_for_it():
    simulation = parked(ego__driver="autopilot")
    give(simulation, requests.Spawn, name="p", kind="pedestrian", at=at(-60, 8))
    drive(simulation, 2)
    assert not give(simulation, requests.CrossRoad, actor="p", speed=1)
    frames = drive(simulation, 18)
    (walker,) = frames[-1].actors
    assert walker["position"] == pytest.approx((-60, -8, 0.15), abs=0.45)
    assert (walker["speed"], walker["position"][2]) == pytest.approx((0, 0.15), abs=0.02)
    in_lane = [now for now in frames if 0.5 < now.actors["position"][0, 1] < 3]
    assert max(plan(now)[0] for now in in_lane) < -64
    assert not simulation.collisions


def test_obstacles_are_loose_bodies_and_all_can_be_replaced_and_removed():
    simulation = parked()
    give(simulation, requests.Spawn, name="cone", kind="cone", at=at(-90, 1.75))
    give(simulation, requests.Spawn, name="bus", kind="bus", at=at(-40, 5.25))
    give(simulation, requests.Spawn, name="bus", kind="bus", at=at(-42, 5.25))
    last = drive(simulation, 4, Command(acceleration=1, gear=Gear.DRIVE))[-1]
    assert sorted(last.actors["id"]) == [1, 2]
    assert last.actors["position"][last.actors["kind"] == ActorKind.CONE][0, 0] > -89
    assert [collision.what for collision in simulation.collisions][:1] == ["the cone 'cone'"]
    give(simulation, requests.Remove, name="cone")
    assert simulation.step().actors["position"][:, 0] == pytest.approx([-42], abs=0.01)
    give(simulation, requests.Remove)
    assert len(simulation.step().actors) == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "values", "words"),
    [
        (requests.MoveEgo, {"to": at(math.nan, 0)}, "finite"),
        (requests.MoveEgo, {"to": at(500, 500)}, "from any lane"),
        (requests.MoveEgo, {"to": at(-62, 1.75)}, "car 1 is there"),
        (requests.MoveEgo, {"to": {"lanelet": 999_999}}, "no lanelet 999999"),
        (requests.SetGoal, {"goal": at(-100, -1.75, 180)}, "no road leads there"),
        (requests.SetGoal, {"goal": at(60, 20)}, "off the lanes"),
        (requests.Spawn, {"at": at(-98, 1.75)}, "the ego is there"),
        (requests.Spawn, {"at": at(-40, 1.75), "speed": math.inf}, "finite"),
        (requests.ChangeSpeed, {"actor": "frist", "speed": 1}, "Did you mean 'first'"),
        (requests.SetSignal, {"light": 3, "aspect": "red"}, "no traffic light 3"),
        (requests.SwitchSensor, {"sensor": "lidar", "on": False}, "Did you mean 'lidar_top'"),
        (requests.SetWeather, {"weather": "fgo"}, "Did you mean 'fog'"),
        (requests.Regenerate, {}, "Only --map terrain"),
    ],
)
def test_a_bad_request_is_refused_and_changes_nothing(kind, values, words, caplog):
    simulation = parked()
    give(simulation, requests.Spawn, name="first", at=at(-60, 1.75))
    before = simulation.snapshot.to_bytes()
    assert words in give(simulation, kind, **values)
    assert words in caplog.text
    assert simulation.snapshot.to_bytes() == before


@pytest.mark.slow
def test_the_ego_is_not_put_into_scenery():
    simulation = simulate("terrain", ego__driver="commands", terrain__dynamic_obstacles=False)
    for x, y, radius in simulation.world.terrain.obstacles[0][:5]:
        for place in (at(x, y, 0), at(x - radius / 2 - 3.5, y, 0)):
            assert "class obstacle is there" in give(simulation, requests.MoveEgo, to=place)


def test_a_car_that_is_handed_to_commands_brakes_and_a_goal_needs_room():
    simulation = parked(ego__driver="autopilot")
    x, y = plan(drive(simulation, 5)[-1])
    assert "no road leads there" in give(simulation, requests.SetGoal, goal=at(x + 4, y))
    give(simulation, requests.SetDriver, driver="commands")
    frames = drive(simulation, 4)
    assert min(now.ego.acceleration[0] for now in frames) == pytest.approx(-3, abs=0.5)
    assert (frames[-1].ego.gear, frames[-1].ego.velocity[0]) == (Gear.PARK, 0)


@pytest.mark.slow
def test_a_pose_snaps_to_the_road_under_a_bridge_unless_its_height_says_otherwise():
    simulation = simulate(None, ego__driver="commands")
    for place, height in [
        (at(81620, 50101.75, 0), 40),
        (at(81618.25, 50100, 90), 46.5),
        (at(81618.25, 50101.75) | {"z": 46}, 46.5),
    ]:
        assert not give(simulation, requests.MoveEgo, to=place)
        assert simulation.step().ego.pose.position[2] == pytest.approx(height, abs=0.06)
        assert not simulation.snapshot.ego.velocity.any()


@pytest.mark.slow
@pytest.mark.parametrize("goal", [(1.75, -60, -90), (-5.25, 60, 90), (-35, 5.25, 0)])
def test_the_autopilot_drives_to_a_goal_changing_lanes_if_it_must_and_stays(goal):
    simulation = parked(ego__driver="autopilot", ego__start="-103,1.75,0")
    assert not give(simulation, requests.SetGoal, goal=at(*goal))
    frames = drive(simulation, 40)
    assert plan(frames[-1]) == pytest.approx(goal[:2], abs=1.0)
    assert not any(now.ego.velocity.any() for now in frames[-200:])
    assert min(now.ego.acceleration[0] for now in frames) > -3


@pytest.mark.slow
def test_the_count_of_vehicles_and_the_driver_change_while_the_rest_drive_on():
    simulation = parked(SIGNALS, traffic__pedestrians=4)
    judge = Judge(simulation.world.network, simulation.vehicle)

    def vehicles_after(seconds):
        for now in drive(simulation, seconds)[9::10]:
            judge.watch(now)
        return set(now.actors["id"][now.actors["kind"] != ActorKind.PEDESTRIAN])

    give(simulation, requests.SetNpcs, npcs=4)
    few = vehicles_after(1)
    give(simulation, requests.SetNpcs, npcs=12)
    many = vehicles_after(1)
    assert (len(few), len(many), few < many) == (4, 12 + 1, True)  # and a cyclist
    vehicles_after(10)
    give(simulation, requests.SetDriver, driver="autopilot")
    vehicles_after(25)
    assert plan(simulation.snapshot)[0] > -60
    assert judge.verdict() == {}
    give(simulation, requests.SetNpcs, npcs=2)
    assert len(vehicles_after(1)) == 2


def test_keys_take_over_from_the_autopilot_and_hand_back():
    simulation = parked(ego__driver="autopilot")
    cruising = drive(simulation, 3)[-1].ego.velocity[0]
    for key in ("left", "3"):
        give(simulation, requests.Press, key=key)
    ego = drive(simulation, 0.6)[-1].ego
    assert (ego.mode, ego.gear, ego.lamps) == (ControlMode.MANUAL, Gear.DRIVE, Lamps.HAZARD)
    assert ego.steering_angle > 0.03
    assert ego.velocity[0] >= cruising
    give(simulation, requests.Press, key="space")
    assert not drive(simulation, 3)[-1].ego.velocity.any()
    give(simulation, requests.Press, key="c")
    last = drive(simulation, 6)[-1]
    assert (last.ego.mode, last.ego.velocity[0] > 4) == (ControlMode.AUTONOMOUS, True)
    assert plan(last)[1] == pytest.approx(1.75, abs=0.15)


def test_a_reset_and_the_same_requests_repeat_the_run_while_time_and_ids_go_on():
    simulation = parked(
        SIGNALS, ego__driver="autopilot", traffic__npcs=6, traffic__pedestrians=4, noise=True
    )
    imu = simulation.settings.build_sensor("imu", simulation.world)
    light = simulation.world.network.traffic_lights[0].id

    def run():
        frames = drive(simulation, 2)
        give(simulation, requests.Spawn, kind="barrel", at=at(-30, 8))
        give(simulation, requests.SetNpcs, npcs=9)
        give(simulation, requests.SetSignal, light=light, aspect="amber")
        give(simulation, requests.SetWeather, weather="rain")
        give(simulation, requests.SwitchSensor, sensor="gnss", on=False)
        give(simulation, requests.Press, key="up")
        return frames + drive(simulation, 3)

    def content(now):
        actors = now.actors.copy()
        actors["id"] %= LOOKS
        same = Snapshot(now.tick, 0, now.ego, actors, now.aspects, now.weather, 0, now.silent)
        return same.to_bytes(), imu.read([now]).specific_force.tobytes()

    first = run()
    give(simulation, requests.Reset)
    second = run()
    assert list(map(content, first)) == list(map(content, second))
    assert (first[-1].aspects[0], Snapshot.from_bytes(first[-1].to_bytes()).silent) == (
        Aspect.AMBER,
        {"gnss"},
    )
    assert second[0].time_ns - first[-1].time_ns == 10**7
    assert second[0].actors["id"].min() > first[-1].actors["id"].max()
    give(simulation, requests.Reset, seed=5)
    assert content(simulation.step()) != content(first[0])


@pytest.mark.slow
def test_the_robot_goes_to_a_goal_on_the_terrain():
    simulation = simulate("terrain", kit="robot", terrain__dynamic_obstacles=False)
    goal = np.add(plan(simulation.snapshot), (6, 5))
    assert not give(simulation, requests.SetGoal, goal=at(*goal))
    assert "within ±97 m" in give(simulation, requests.MoveEgo, to=at(99, 0))
    last = drive(simulation, 20)[-1]
    assert math.dist(plan(last), goal) < 2.1
    assert not last.ego.velocity.any()
