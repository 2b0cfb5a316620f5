"""A saved state holds all that decides how a run goes on, and a reset restores the first one."""

import numpy as np
import pytest
from harness import drive, give, simulate
from networks import ROOT, crossroads

from awsim_py import Command, Gear, Simulator
from awsim_py.scenario import requests
from awsim_py.settings.load import load_settings
from awsim_py.sim.loading import load_world
from awsim_py.sim.simulation import Simulation

SIGNALS = crossroads(True, "signals")
FORWARDS = Command(steering_angle=0.02, acceleration=1.0, gear=Gear.DRIVE)


def future(simulation, seconds, command=None):
    return [now.to_bytes() for now in drive(simulation, seconds, command)]


def assert_branches(simulation, other, seconds, command=None):
    """`other` has another seed and another past, so whatever a state leaves out shows."""
    state, now = simulation.state(), simulation.snapshot.to_bytes()
    expected, collisions = future(simulation, seconds, command), list(simulation.collisions)
    for each in (other, simulation, other):
        each.restore(state)
        assert each.snapshot.to_bytes() == now
        assert future(each, seconds, command) == expected
        assert each.collisions == collisions


def on_the_crossing(**options):
    return simulate(SIGNALS, world__buildings=False, ego__start="-90,1.75,0", **options)


@pytest.mark.slow
def test_traffic_that_was_steered_goes_on_alike_in_another_run():
    options = {"traffic__npcs": 6, "traffic__pedestrians": 6}
    simulation, other = on_the_crossing(**options), on_the_crossing(seed=9, **options)
    drive(other, 7)
    drive(simulation, 3.33)
    assert not give(simulation, requests.SetNpcs, npcs=14)
    assert not give(simulation, requests.SetWeather, weather="snow")
    assert not give(simulation, requests.SwitchSensor, sensor="gnss", on=False)
    assert not give(simulation, requests.SetGoal, goal={"x": 1.75, "y": -60})
    light = simulation.world.network.traffic_lights[1].id
    assert not give(simulation, requests.SetSignal, light=light, aspect="red")
    assert not give(
        simulation, requests.Spawn, kind="pedestrian", name="a", at={"x": 50, "y": 9}, speed=1
    )
    drive(simulation, 5.04)
    assert_branches(simulation, other, 25)


@pytest.mark.slow
def test_roads_that_were_laid_out_again_for_traffic_and_the_autopilot_are_restored():
    options = {"ego__driver": "commands", "traffic__pedestrians": 3}
    simulation, other = on_the_crossing(**options), on_the_crossing(seed=9, **options)
    first = future(simulation, 2, FORWARDS)
    assert not give(simulation, requests.SetNpcs, npcs=5)
    assert not give(simulation, requests.SetDriver, driver="autopilot")
    drive(simulation, 2)
    assert_branches(simulation, other, 6)
    simulation.reset()
    assert future(simulation, 2, FORWARDS) == first


def test_a_state_from_the_middle_of_a_collision_by_hand():
    simulation, other = (on_the_crossing(ego__driver="commands", seed=seed) for seed in (0, 9))
    for x in (-82, -80):
        assert not give(simulation, requests.Spawn, kind="barrel", at={"x": x, "y": 1.75})
    assert not give(simulation, requests.Press, key="d")
    while not simulation.collisions:
        assert not give(simulation, requests.Press, key="up")
        simulation.step()
    assert_branches(simulation, other, 2)


@pytest.mark.slow
def test_a_regenerated_terrain_is_restored_and_a_reset_goes_back_to_the_first():
    options = {"kit": "robot", "terrain__size_m": 60}
    simulation, other = simulate("terrain", **options), simulate("terrain", seed=9, **options)
    first = future(simulation, 2)
    assert not give(simulation, requests.Regenerate)
    drive(simulation, 1.05)
    assert_branches(simulation, other, 3)
    simulation.reset()
    assert future(simulation, 2) == first


@pytest.mark.slow
def test_a_scenario_gives_the_same_findings_from_the_middle():
    settings = load_settings(ROOT / "config/scenarios/cut_in.yaml", {"kit": "none"})
    world = load_world(settings)
    simulation, other = Simulation(settings, world), Simulation(settings, world)
    while len(simulation.evaluator.runner.unfired) == len(settings.scenario.events):
        simulation.step()
    assert_branches(simulation, other, 30)
    assert other.is_over
    assert other.evaluator.findings() == simulation.evaluator.findings()


@pytest.mark.slow
@pytest.mark.parametrize("changes", [{"seed": 4}, {"seed": 4, "npcs": 7}])
def test_a_reset_with_other_settings_equals_a_run_that_began_with_them(changes):
    simulation = on_the_crossing(traffic__pedestrians=4)
    fresh = on_the_crossing(traffic__pedestrians=4, seed=4, traffic__npcs=changes.get("npcs", 0))
    drive(simulation, 1)
    expected = future(fresh, 8)
    simulation.reset(**changes)
    assert future(simulation, 8) == expected
    simulation.reset()
    assert future(simulation, 8) == expected


def test_a_live_reset_gives_the_readings_of_the_apis_with_the_same_seed():
    simulator = Simulator({"traffic.npcs": 3, "world.buildings": False}, map=SIGNALS)
    simulation = simulate(SIGNALS, traffic__npcs=3, traffic__pedestrians=None, noise=True)
    sensors = {
        name: simulation.settings.build_sensor(name, simulation.world) for name in ("imu", "gnss")
    }
    drive(simulation, 1)
    assert not give(simulation, requests.Reset, seed=5)
    simulator.reset(5)
    past, now = drive(simulation, 3), simulator.step(seconds=3)
    assert np.array_equal(past[-1].actors["position"], now.actors["position"])
    assert np.array_equal(
        sensors["gnss"].measure(past).position, simulator.read("gnss")["position"]
    )
    force = sensors["imu"].measure(past).specific_force
    assert np.array_equal(force, simulator.read("imu")["specific_force"])
    assert not np.array_equal(force, sensors["imu"].read(past).specific_force)
