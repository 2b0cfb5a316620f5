import math

import numpy as np
import pytest
from harness import drive, simulate
from networks import SHARED_MAPS, map_named, roads

from awsim_py.snapshot import ControlMode, Gear, Lamps, Snapshot
from awsim_py.vehicle.command import Command


def on_road(slope=0.0, **options):
    path = roads([(-200, 0, -200 * slope), (200, 0, 200 * slope)], width=60)
    return simulate(path, autoware=True, ego__start="0,0,0", **options)


def test_it_waits_in_park_and_reports_exact_rest():
    ego = drive(on_road(0.15), 1, Command(acceleration=2))[-1].ego
    assert (ego.gear, ego.mode) == (Gear.PARK, ControlMode.AUTONOMOUS)
    assert not np.any([ego.velocity, ego.angular_velocity, ego.acceleration])
    assert ego.pose.position == pytest.approx([0, 0, 0], abs=1e-3)


@pytest.mark.parametrize(("gear", "sign"), [(Gear.DRIVE, 1), (Gear.REVERSE, -1), (Gear.NEUTRAL, 0)])
def test_acceleration_acts_along_the_gear_and_brakes_never_reverse(gear, sign):
    simulation = on_road()
    ego = drive(simulation, 3, Command(acceleration=2, gear=gear))[-1].ego
    assert (ego.velocity[0], ego.pose.position[0]) == pytest.approx((6 * sign, 9 * sign), abs=1e-3)
    braking = drive(simulation, 6, Command(acceleration=-1.5, gear=gear))
    assert min(sign * snapshot.ego.velocity[0] for snapshot in braking) == 0
    assert braking[-1].ego.pose.position[0] == pytest.approx(21 * sign, abs=0.01)


def test_steering_left_drives_the_bicycle_models_circle():
    simulation = on_road()
    drive(simulation, 1, Command(steering_angle=0.3))
    radius = 2.79 / math.tan(0.3)
    for snapshot in drive(simulation, 8, Command(0.3, 1.0, Gear.DRIVE)):
        assert math.dist(snapshot.ego.pose.position[:2], (0, radius)) == pytest.approx(
            radius, abs=1e-3
        )
    assert simulation.snapshot.ego.angular_velocity[2] == pytest.approx(8 / radius, rel=1e-3)


def test_it_climbs_with_the_road_against_gravity_and_holds_there():
    simulation = on_road(0.1)
    ego = drive(simulation, 5, Command(acceleration=2, gear=Gear.DRIVE))[-1].ego
    assert ego.velocity[0] == pytest.approx(5 * (2 - 9.80665 * 0.1 / math.hypot(1, 0.1)), abs=0.01)
    assert ego.pose.position[2] == pytest.approx(0.1 * ego.pose.position[0], abs=0.005)
    assert ego.pose.rotation[2, 0] / ego.pose.rotation[0, 0] == pytest.approx(0.1, abs=1e-3)
    xs = [
        snapshot.ego.pose.position[0]
        for snapshot in drive(simulation, 8, Command(0, -1.5, Gear.DRIVE))
    ]
    assert xs == sorted(xs)
    assert xs[-1] == xs[-300]


def test_hazard_lights_override_the_indicator():
    assert on_road().step(Command(indicator=Lamps.LEFT, hazard=True)).ego.lamps == Lamps.HAZARD


def test_a_snapshot_survives_the_trip_to_another_process():
    snapshot = drive(simulate(None, traffic__npcs=5, traffic__pedestrians=3), 2)[-1]
    copy = Snapshot.from_bytes(snapshot.to_bytes())
    assert np.array_equal(copy.actors, snapshot.actors)
    assert np.array_equal(copy.aspects, snapshot.aspects)
    assert repr(copy.ego) == repr(snapshot.ego)


@pytest.mark.parametrize("name", ["town", *SHARED_MAPS])
def test_the_autopilot_keeps_driving_smoothly_on_the_road(name):
    simulation = simulate(map_named(name), clock__fixed_timestep=0.02, sensors__pose__enabled=False)
    egos = [snapshot.ego for snapshot in drive(simulation, 120)]
    positions, speeds = (
        np.array([ego.pose.position for ego in egos]),
        np.array([ego.velocity[0] for ego in egos]),
    )
    assert speeds[:3000].sum() * 0.02 > 40
    assert speeds[3000:].sum() * 0.02 > 40
    assert np.abs(np.diff(speeds)).max() / 0.02 < 3.5
    assert np.abs(speeds * [ego.angular_velocity[2] for ego in egos]).max() < 4
    assert (
        np.percentile(
            np.abs(simulation.world.surface.height_under(positions) - positions[:, 2]), 99
        )
        < 0.15
    )


@pytest.mark.parametrize(("choice", "jumps"), [("restart", 1), ("stop", 0)])
def test_where_the_road_ends(choice, jumps):
    simulation = simulate(roads([(0, 0), (100, 0)]), ego__at_dead_end=choice)
    xs = np.array([snapshot.ego.pose.position[0] for snapshot in drive(simulation, 30)])
    assert 93 < xs.max() < 100 - 3.79
    assert (np.diff(xs) < -1).sum() == jumps
