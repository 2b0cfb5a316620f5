import re
import subprocess
import sys

import numpy as np
import pytest
from networks import ROOT, crossroads, roads
from xosc_files import CROSSROADS, saved, scenario, start

from awsim_py import ActorKind, Aspect, Command, Gear, Simulator
from awsim_py.core.errors import InputError


@pytest.mark.slow
def test_the_readmes_example_runs_without_ros():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    check = "import sys; assert not {'rclpy', 'std_msgs'} & sys.modules.keys()"
    result = subprocess.run(
        [sys.executable, "-c", example + check], capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    assert "(1080, 1920, 3)" in result.stdout


@pytest.mark.slow
def test_a_reset_repeats_a_commanded_drive():
    settings = {"ego.driver": "commands", "traffic.npcs": 5, "sensors.camera.width": 64}
    simulator = Simulator(settings | {"sensors.camera.height": 48}, map=crossroads(True))

    def drive(seed=None):
        simulator.reset(seed)
        simulator.step(Command(acceleration=1.0, gear=Gear.DRIVE), seconds=2)
        return {name: simulator.read(name) for name in simulator.sensors}

    first = drive()
    assert simulator.snapshot.time_ns == 2 * 10**9
    assert simulator.snapshot.ego.velocity[0] == pytest.approx(1.8, abs=0.25)
    assert first["camera"]["rgb"].shape == (48, 64, 3)
    np.testing.assert_equal(drive(), first)
    assert not np.array_equal(drive(seed=99)["lidar_top"]["xyz"], first["lidar_top"]["xyz"])
    with pytest.raises(InputError, match="lidar_top"):
        simulator.read("lidar")
    with pytest.raises(InputError, match="NaN"):
        simulator.step(Command(acceleration=np.nan))


GO = Command(acceleration=2.0, gear=Gear.DRIVE)


@pytest.fixture(scope="module")
def behind_a_car():
    return Simulator(
        map=roads([(0, 0), (60, 0)]),
        ego={"driver": "commands", "start": [10, 0, 0]},
        traffic={"npcs": 0, "pedestrians": 0},
        world={"buildings": False, "trees": False, "furniture": False},
        scenario={"actors": {"parked": {"kind": "car", "at": {"x": 20, "y": 0}}}},
    )


@pytest.fixture
def simulator(behind_a_car):
    behind_a_car.reset()
    return behind_a_car


@pytest.mark.parametrize("rate", [7, 30, 250])
def test_steps_of_any_length_add_up(simulator, rate):
    times = [simulator.step(seconds=1 / rate).time_ns / 1e9 for _ in range(rate)]
    assert times == pytest.approx(np.arange(1, rate + 1) / rate, abs=0.00501)
    assert times[-1] == 1


def test_a_step_of_no_time_takes_none(simulator):
    assert simulator.step(seconds=0).time_ns == 0
    for seconds in (-1, np.nan, np.inf, "1"):
        with pytest.raises(InputError, match="is no duration"):
            simulator.step(seconds=seconds)


def test_a_long_step_reports_the_collision_within_it(simulator):
    assert not simulator.step(GO, seconds=1).ego.collided
    assert simulator.step(seconds=2).ego.collided
    # The bumpers are 20 - 2.25 - (10 + 3.8) m apart, which takes 2 s at 2 m/s², after a lag.
    assert simulator.collisions == [(pytest.approx(2.15, abs=0.15), "the car 'parked'")]
    assert not simulator.step(seconds=0.1).ego.collided
    simulator.reset()
    assert simulator.collisions == []


def test_a_command_holds_until_a_reset(simulator):
    before, after = simulator.step(GO, seconds=1).ego, simulator.step(seconds=0.5).ego
    assert after.gear is Gear.DRIVE
    assert after.velocity[0] - before.velocity[0] == pytest.approx(1, abs=0.05)
    simulator.reset()
    assert simulator.step(seconds=1).ego.gear is Gear.PARK


@pytest.mark.parametrize("gear", ["drive", "DRIVE", 2, np.uint8(2)])
def test_a_gear_by_its_name_or_number(simulator, gear):
    ego = simulator.step(Command(acceleration=2.0, gear=gear), seconds=1).ego
    assert ego.gear is Gear.DRIVE
    assert ego.velocity[0] > 1


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (Command(gear=77), "gear: 77 does not exist.*Gear.DRIVE"),
        (Command(gear="fast"), "gear: 'fast' does not exist"),
        (Command(mode=3), "mode: 3 does not exist"),
        (Command(indicator="up"), "indicator: 'up' does not exist"),
        (Command(twist=(1.0,)), "two for a twist"),
        (0.5, "is no Command"),
    ],
)
def test_a_bad_command_is_refused_and_changes_nothing(simulator, command, message):
    simulator.step(GO)
    with pytest.raises(InputError, match=message):
        simulator.step(command)
    assert (simulator.step().tick, simulator.snapshot.ego.gear) == (2, Gear.DRIVE)


@pytest.mark.slow
def test_rays_meet_the_parked_car_the_road_and_the_sky(simulator):
    hits = simulator.cast_rays(
        [(15, 0, 0.5), (15, 0, 3), (15, 0, 3)], [(2, 0, 0), (0, 0, -1), (0, 0, 1)]
    )
    # The car is 4.5 m long about x = 20, and its bumper is a little within its box.
    assert hits["distance"] == pytest.approx([2.75, 3, np.inf], abs=0.12)
    assert hits["instance_id"].tolist() == [simulator.snapshot.actors["id"][0], 0, 0]


def row_of(simulator, number):
    actors = simulator.snapshot.actors
    return actors[actors["id"] == number][0]


def test_a_spawned_actor_keeps_its_speed_and_heading_until_it_is_moved(simulator):
    van = simulator.spawn(ActorKind.VAN, x=40, y=0, yaw=0.1, speed=3, size=(5, 2, 2.5))
    simulator.step(seconds=2)
    row = row_of(simulator, van)
    assert row["position"][:2] == pytest.approx((40 + 6 * np.cos(0.1), 6 * np.sin(0.1)), abs=0.01)
    assert (row["kind"], row["size"].tolist()) == (ActorKind.VAN, [5, 2, 2.5])
    simulator.move(row["id"], y=0, yaw=np.pi)
    simulator.step(seconds=1)
    assert row_of(simulator, van)["position"][:2] == pytest.approx((42.97, 0), abs=0.01)
    simulator.remove(van)
    simulator.remove("parked")
    assert not len(simulator.snapshot.actors)


def test_the_ego_is_moved_with_a_speed(simulator):
    simulator.move("ego", x=30, speed=4)
    ego = simulator.step(Command(gear=Gear.DRIVE), seconds=1).ego
    assert ego.pose.position[:2] == pytest.approx((34, 0), abs=0.03)


@pytest.mark.slow
def test_the_next_scan_shows_what_was_just_spawned_or_removed(simulator):
    simulator.step(seconds=0.3)
    bus = simulator.spawn("bus", x=35, y=0)
    simulator.remove("parked")
    assert set(simulator.read("lidar_top")["instance_id"].tolist()) == {0, bus}


def test_the_weather_and_the_hour_are_set_apart(simulator):
    simulator.set_weather({"rain_mm_h": 3}, "06:30")
    simulator.set_weather("fog")
    assert simulator.snapshot.weather == (80, 0, 0, 6.5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda s: s.spawn("tank", x=40, y=0), "kind: 'tank'"),
        (lambda s: s.spawn("car", x=21, y=0), "x, y: car 1 is there"),
        (lambda s: s.spawn("car", x=40, y=500), "x, y: 40, 500 is 500 m from any lane"),
        (lambda s: s.spawn("car", x=40, y=0, yaw=np.nan), "yaw: nan"),
        (lambda s: s.spawn("car", x=40, y=0, name="parked"), "'parked' is taken"),
        (lambda s: s.move(77, x=40), "no actor 77"),
        (lambda s: s.move("ego", x=20), "car 1 is there"),
        (lambda s: s.move(1, speed=1e3), "speed: 1000"),
        (lambda s: s.remove(None), "no actor None"),
        (lambda s: s.set_signal(5, "red"), "signal: .* has no traffic light 5"),
        (lambda s: s.set_weather("hail"), "no preset"),
        (lambda s: s.reset(-1), "seed: -1"),
        (lambda s: s.reset(1.5), "seed: 1.5"),
        (lambda s: s.reset(True), "seed: True"),
    ],
)
def test_a_bad_call_is_refused_and_changes_nothing(simulator, call, message):
    before = simulator.step().to_bytes()
    with pytest.raises(InputError, match=message):
        call(simulator)
    assert simulator.snapshot.to_bytes() == before
    assert simulator.spawn("car", x=40, y=0) == 2


@pytest.mark.slow
def test_an_ego_that_a_scenario_file_moves_cannot_be_moved():
    file = saved(scenario(roads=CROSSROADS, Ego=start(50, 8, road_id="W")))
    simulator = Simulator({"world.buildings": False}, config=file, kit="none")
    with pytest.raises(InputError, match="ego is moved by the scenario file"):
        simulator.move("ego", speed=1)


@pytest.mark.slow
def test_a_signal_is_set_and_a_closed_simulator_says_so():
    with Simulator(map=crossroads(True, "signals"), kit="none") as simulator:
        light = simulator.map.signals[1].id
        for aspect in (Aspect.RED | Aspect.RIGHT_ARROW, Aspect.DARK):
            simulator.set_signal(light, aspect)
            assert simulator.signals[light] == simulator.step(seconds=1).aspects[1] == aspect
        simulator.reset(np.int64(3))
    assert (simulator.snapshot.seed, simulator.collisions) == (3, [])
    with pytest.raises(InputError, match="closed"):
        simulator.step()


@pytest.mark.slow
def test_the_example_branches_with_no_ray_caster_renderer_or_ros():
    script = f"""
import runpy, sys
runpy.run_path({str(ROOT / "examples/branching.py")!r})
assert not {{"rclpy", "open3d", "awsim_py.scene.render.atlas_building"}} & sys.modules.keys()
"""
    result = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    outcomes = [line.partition(": ")[2] for line in result.stdout.splitlines()]
    assert outcomes[0].startswith("hits the pedestrian 'child'")
    assert outcomes[-1].startswith("stops")
