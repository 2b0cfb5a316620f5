import math

import numpy as np
import pytest
from harness import drive, simulate
from networks import SHARED_MAPS, map_named, roads
from rigs import on_plain

from awsim_py.core.snapshot import ControlMode, Gear, Lamps, Snapshot
from awsim_py.vehicle.command import Command

G = 9.80665
PROMPT = {"acceleration_dead_time_s": 0, "acceleration_time_constant_s": 0}


def on_road(slope=0.0, **options):
    path = roads([(-200, 0, -200 * slope), (200, 0, 200 * slope)], width=60)
    return on_plain(path, **{"ego__vehicle": PROMPT} | options)


def moving(simulation, speed):
    """Straight ahead, with the springs settled."""
    drive(simulation, speed / 2, Command(0, 2, Gear.DRIVE))
    drive(simulation, 1.5, Command(0, 0, Gear.DRIVE))
    return simulation


def column(past, read):
    return np.array([read(now.ego) for now in past])


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", [Command(acceleration=2), Command(0.3, -1.5, Gear.DRIVE), Command(gear=Gear.REVERSE)]
)
def test_parked_or_held_for_a_minute_on_a_slope_it_reports_exact_rest(command):
    simulation = on_road(0.15, ego__start="0,0,30")
    past = [simulation.snapshot, *drive(simulation, 60, command)]
    assert (past[0].ego.gear, past[0].ego.mode) == (Gear.PARK, ControlMode.AUTONOMOUS)
    assert not column(
        past, lambda ego: [ego.velocity, ego.angular_velocity, ego.acceleration]
    ).any()
    assert np.abs(column(past, lambda ego: ego.pose.position)).max() < 1e-3
    assert past[-1].ego.pose.rotation[:, 2] == pytest.approx(
        np.array([-0.15, 0, 1]) / math.hypot(1, 0.15), abs=1e-3
    )


@pytest.mark.parametrize(("gear", "sign"), [(Gear.DRIVE, 1), (Gear.REVERSE, -1), (Gear.NEUTRAL, 0)])
def test_acceleration_acts_along_the_gear_and_brakes_never_reverse(gear, sign):
    simulation = on_road()
    ego = drive(simulation, 3, Command(acceleration=2, gear=gear))[-1].ego
    assert (ego.velocity[0], ego.pose.position[0]) == pytest.approx((6 * sign, 9 * sign), abs=0.02)
    braking = drive(simulation, 6, Command(acceleration=-1.5, gear=gear))
    assert min(sign * snapshot.ego.velocity[0] for snapshot in braking) == 0
    assert braking[-1].ego.pose.position[0] == pytest.approx(21 * sign, abs=0.03)
    assert not column(braking[420:], lambda ego: [*ego.velocity[:2], ego.angular_velocity[2]]).any()


def test_park_stops_it_at_once():
    assert not moving(on_road(), 5).step(Command()).ego.velocity[0]


@pytest.mark.parametrize(("speed", "steering"), [(2, 0.3), (10, 0.08), (20, 0.025)])
def test_steady_cornering_has_the_bicycle_models_understeer(speed, steering):
    ego = drive(
        moving(on_plain(ego__start="-200,-20,0"), speed), 5, Command(steering, 0, Gear.DRIVE)
    )[-1].ego
    # Tyres that give 16 and 20 times their load per radian, at the front and at the rear.
    wheel_base = 2.79 + (1 / 16 - 1 / 20) * ego.velocity[0] ** 2 / G
    assert ego.angular_velocity[2] == pytest.approx(
        ego.velocity[0] * math.tan(steering) / wheel_base, rel=0.01
    )
    assert ego.velocity[0] == pytest.approx(speed, rel=0.05)
    # It leans out of the bend: its left side rises.
    assert speed < 5 or 0.005 < ego.pose.rotation[2, 1] < 0.06


def test_it_corners_no_harder_than_friction_allows():
    simulation = moving(on_plain(physics__road_friction=0.3), 15)
    sideways = column(
        drive(simulation, 4, Command(0.3, 0, Gear.DRIVE)),
        lambda ego: ego.velocity[0] * ego.angular_velocity[2],
    )
    assert sideways[-100:].mean() == pytest.approx(0.3 * G, rel=0.15)


ICE = {"outline": [(50, -50), (300, -50), (300, 50), (50, 50)], "friction": 0.2}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "friction"),
    [
        ({}, 0.9),
        ({"physics__road_friction": 0.4}, 0.4),
        ({"weather": "rain"}, 0.63),
        ({"physics__slippery_zones__ice": ICE}, 0.2),
    ],
)
def test_braking_distance_is_speed_squared_over_twice_the_friction(options, friction):
    simulation = moving(on_plain(ego__vehicle=PROMPT | {"max_acceleration": 30}, **options), 15)
    start = simulation.snapshot.ego
    past = drive(simulation, 9, Command(0, -30, Gear.DRIVE))
    distance = past[-1].ego.pose.position[0] - start.pose.position[0]
    assert distance == pytest.approx(start.velocity[0] ** 2 / (2 * friction * G), rel=0.02)
    assert past[100].ego.pose.rotation[2, 0] < -0.001  # the nose dives


def test_steps_are_flat_through_the_dead_time_and_at_63_percent_a_time_constant_later():
    past = drive(on_plain(), 2, Command(0.2, 1, Gear.DRIVE))
    steering = column(past, lambda ego: ego.steering_angle)
    assert not steering[:24].any()
    assert (steering[24] > 0, steering[24 + 27 - 1]) == (
        True,
        pytest.approx(0.2 * (1 - 1 / math.e)),
    )
    speeds = column(past, lambda ego: ego.velocity[0])
    assert not speeds[:10].any()
    assert speeds[-1] == pytest.approx(2 - 0.1 - 0.1, rel=0.01)
    assert past[19].ego.pedal == pytest.approx(1 - 1 / math.e)


def test_steering_and_acceleration_are_limited():
    past = drive(on_plain(ego__vehicle__max_steer_rate_rad_s=0.5), 3, Command(9, 99, Gear.NEUTRAL))
    steering = column(past, lambda ego: ego.steering_angle)
    assert (np.diff(steering).max(), steering.max(), past[-1].ego.pedal) == pytest.approx(
        (0.005, 0.7, 7)
    )


def test_it_climbs_with_the_road_against_gravity_and_holds_there():
    simulation = on_road(0.1)
    ego = drive(simulation, 5, Command(acceleration=2, gear=Gear.DRIVE))[-1].ego
    assert ego.velocity[0] == pytest.approx(5 * (2 - G * 0.1 / math.hypot(1, 0.1)), abs=0.02)
    assert ego.pose.position[2] == pytest.approx(0.1 * ego.pose.position[0], abs=0.01)
    assert ego.pose.rotation[2, 0] / ego.pose.rotation[0, 0] == pytest.approx(0.1, abs=0.01)
    xs = column(
        drive(simulation, 8, Command(0, -1.5, Gear.DRIVE)), lambda ego: ego.pose.position[0]
    )
    assert xs[-1] > xs.max() - 1e-3
    assert xs[-1] == xs[-200]


def test_it_climbs_a_kerb():
    simulation = on_plain(roads([(-50, 0), (50, 0)]), ego__start="0,0,15")
    past = drive(simulation, 5.8, Command(0, 0.9, Gear.DRIVE))
    assert past[-1].ego.pose.position[1] > 2.2
    assert column(past, lambda ego: ego.pose.position[2]).max() == pytest.approx(0.15, abs=0.03)
    assert not simulation.collisions


def test_the_racing_kart_turns_on_its_own_wheel_base(shared):
    simulation = on_plain(ego__vehicle_info=shared / "kits/racing_kart/vehicle_info.param.yaml")
    ego = drive(moving(simulation, 2), 4, Command(0.9, 0, Gear.DRIVE))[-1].ego
    assert ego.velocity[0] / ego.angular_velocity[2] == pytest.approx(
        1.087 / math.tan(0.64), rel=0.03
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kit", "twist"),
    [("robot", (0.0, 1.0)), ("robot", (-0.8, 0.4)), ("awsim", (3.0, 0.3)), ("awsim", (-2.0, 0.2))],
)
def test_it_follows_a_twist_and_stops(kit, twist):
    simulation = simulate(
        roads([(-99, 0), (99, 0)], width=99), kit=kit, ego__driver="commands", ego__start="0,0,0"
    )
    ego = drive(simulation, 6, Command(twist=twist))[-1].ego
    assert (ego.velocity[0], ego.angular_velocity[2]) == pytest.approx(twist, abs=0.02)
    assert not drive(simulation, 4, Command(twist=(0.0, 0.0)))[-1].ego.velocity.any()


def test_hazard_lights_override_the_indicator():
    assert on_road().step(Command(indicator=Lamps.LEFT, hazard=True)).ego.lamps == Lamps.HAZARD


@pytest.mark.slow
def test_a_snapshot_survives_the_trip_to_another_process():
    snapshot = drive(simulate(None, traffic__npcs=5, traffic__pedestrians=3), 2)[-1]
    copy = Snapshot.from_bytes(snapshot.to_bytes())
    assert np.array_equal(copy.actors, snapshot.actors)
    assert np.array_equal(copy.aspects, snapshot.aspects)
    assert repr(copy.ego) == repr(snapshot.ego)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["town", *SHARED_MAPS])
def test_the_autopilot_keeps_driving_smoothly_on_the_road(name):
    simulation = simulate(map_named(name), clock__fixed_timestep=0.02, sensors__pose__enabled=False)
    egos = [snapshot.ego for snapshot in drive(simulation, 120)]
    positions = np.array([ego.pose.position for ego in egos])
    speeds = np.array([ego.velocity[0] for ego in egos])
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


@pytest.mark.slow
@pytest.mark.parametrize(("choice", "jumps"), [("restart", 1), ("stop", 0)])
def test_where_the_road_ends(choice, jumps):
    simulation = simulate(roads([(0, 0), (100, 0)]), ego__at_dead_end=choice)
    xs = np.array([snapshot.ego.pose.position[0] for snapshot in drive(simulation, 30)])
    assert 93 < xs.max() < 100 - 3.79
    assert (np.diff(xs) < -1).sum() == jumps


def test_a_lanelet_that_crosses_half_a_metre_higher_is_no_ledge():
    path = roads([(-100, 0, 0), (200, 0, 0)], [(60, -40, 0.5), (100, 40, 0.5)])
    simulation = moving(simulate(path, ego__driver="commands", ego__start="0,0,0"), 10)
    past = drive(simulation, 7, Command(0, 0, Gear.DRIVE))
    assert past[-1].ego.pose.position[0] > 100
    assert column(past, lambda ego: ego.pose.rotation[2, 2]).min() > math.cos(0.05)
