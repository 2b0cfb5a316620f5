"""Metrics against answers that are worked out on paper. Each box is 4 m by 2 m."""

import math

import numpy as np
import pytest
import shapely
from networks import roads

from awsim_py.core.actors import ActorKind
from awsim_py.maps.reader import load_map
from awsim_py.scenario.outcome import Trace
from awsim_py.sweeps.boxes import Boxes, clearances, times_to_contact
from awsim_py.sweeps.metrics import Drive

T = np.arange(81) / 20


def entity(x=0.0, y=0.0, heading=0.0, speed=0.0, z=0.0):
    return np.column_stack(np.broadcast_arrays(x, y, z, heading, speed, T)[:5])


def drive(*entities, collided_s=math.inf, jumps_at=()):
    """The first is the ego. Each box's centre is 1 m ahead of its reference point."""
    count = len(entities)
    jumps = np.zeros((len(T), count), bool)
    jumps[list(jumps_at), 0] = True
    trace = Trace(
        times=T,
        names=list("abc"[:count]),
        kinds=[ActorKind.CAR] * count,
        ego=0,
        states=np.stack(entities, axis=1),
        boxes=np.tile([1.0, 0.0, 4.0, 2.0], (count, 1)),
        jumps=jumps,
    )
    return Drive(trace, 0, collided_s)


def test_behind_a_slower_car():
    found = drive(entity(20 * T, speed=20), entity(54 + 10 * T, 1.9, speed=10))
    gap = 50 - 10 * T
    assert found.clearances.min(axis=1) == pytest.approx(gap)
    assert found.ttc == pytest.approx(gap / 10)
    assert found.headway == pytest.approx(gap / 20)


def test_an_oncoming_car_in_the_next_lane_is_near_but_on_no_collision_course():
    found = drive(entity(10 * T, speed=10), entity(50 - 10 * T, 3.5, math.pi, 10))
    assert found.clearances.min() == pytest.approx(1.5)
    assert found.ttc.min() == found.headway.min() == math.inf


@pytest.mark.parametrize(("y", "ttc_s"), [(-25, 2.6), (-60, math.inf), (-10, math.inf)])
def test_a_crossing_car_is_met_only_if_both_are_there_at_once(y, ttc_s):
    # The ego's box is across x = 29 to 31 from 2.6 s to 3.2 s, and the other's across y = ±1
    # from (-4 - y) / 10 to (2 - y) / 10.
    found = drive(entity(10 * T, speed=10), entity(30, y + 10 * T, math.pi / 2, 10))
    assert found.ttc[0] == pytest.approx(ttc_s)


def test_cars_that_are_absent_or_on_a_bridge_do_not_count():
    late = entity(np.where(T >= 1, 64, np.nan))
    found = drive(entity(10 * T, speed=10), entity(20, z=8), late)
    assert found.clearances[T < 1, 2].min() == math.inf
    assert (found.clearances.min(), found.ttc.min()) == pytest.approx((20, 2))


def test_boxes_at_any_angle_agree_with_shapely():
    random = np.random.default_rng(0)
    one, other = (
        Boxes.about(random.uniform(-6, 6, (300, 2)), random.uniform(-4, 4, 300), [1, 0.3], size)
        for size in ([5, 2], [8, 0.5])
    )
    velocities, fixed = random.normal(0, 3, (300, 2)), shapely.polygons(one.corners)

    def apart_at(seconds):
        moved = other.corners + (velocities * seconds[:, None])[:, None]
        return shapely.distance(fixed, shapely.polygons(moved))

    assert clearances(one, other) == pytest.approx(apart_at(np.zeros(300)))
    ttc = times_to_contact(one, other, velocities)
    meets = np.isfinite(ttc)
    assert 30 < (meets & (ttc > 0)).sum() < 270
    assert apart_at(np.where(meets, ttc, 0))[meets].max() < 1e-9
    assert apart_at(np.where(meets, ttc - 1e-4, 0))[meets & (ttc > 0)].min() > 0
    swept = np.concatenate([other.corners, other.corners + 1e4 * velocities[:, None]], axis=1)
    assert (
        shapely.intersects(fixed, shapely.convex_hull(shapely.multipoints(swept))) == meets
    ).all()


def test_impact_speed_is_relative_and_from_before_the_blow():
    # Braking from 20 m/s at 4 m/s², it gains 22 m on a car at 5 m/s in 2 s, and is stopped dead.
    ego = entity(20 * T - 2 * T**2, speed=np.where(T < 2, 20 - 4 * T, 0))
    found = drive(ego, entity(26 + 5 * T, speed=5), collided_s=2.0)
    assert found.impact_speed() == pytest.approx(7)
    assert np.nanmax(np.abs(found.acceleration)) == pytest.approx(4)
    assert drive(ego, entity(500), collided_s=2.0).impact_speed() == pytest.approx(12)


def test_acceleration_and_jerk_of_a_wave():
    found = drive(entity(speed=10 + 3 * np.sin(2 * T)))
    assert np.nanmax(np.abs(found.acceleration)) == pytest.approx(6, rel=0.005)
    assert np.nanmax(np.abs(found.jerk)) == pytest.approx(12, rel=0.005)


def test_lateral_acceleration_on_a_circle_through_the_west():
    heading = np.angle(np.exp(1j * (2.5 + 0.4 * T)))
    assert drive(entity(heading=heading, speed=10)).lateral_acceleration[1:-1] == pytest.approx(4)


def test_being_put_somewhere_is_no_acceleration():
    found = drive(entity(speed=np.where(T < 2, 10, 0), heading=1.0 * (T >= 2)), jumps_at=[40])
    rates = np.r_[found.acceleration, found.jerk, found.lateral_acceleration]
    assert np.nanmax(np.abs(rates)) == 0


@pytest.mark.parametrize(
    ("left_m", "departures"),
    [(0.7 * np.sin(math.pi * T), 0), (1.0 * np.sin(math.pi * T), 4), (2 * T, 1)],
)
def test_a_side_over_the_lanes_edge_is_a_departure(left_m, departures):
    network = load_map(roads([(0, 0), (50, 0)], [(50, 0), (200, 0)]))
    assert drive(entity(10 + 20 * T, left_m, speed=20)).lane_departures(network) == departures


@pytest.mark.parametrize(("beside", "departures"), [([0, 200], 0), ([200, 0], 1)])
def test_a_lane_change_is_no_departure_unless_into_oncoming_traffic(beside, departures):
    network = load_map(roads([(0, 0), (200, 0)], [(x, 3.5) for x in beside]))
    assert drive(entity(10 + 20 * T, 3.5 * T / 4, speed=20)).lane_departures(network) == departures
