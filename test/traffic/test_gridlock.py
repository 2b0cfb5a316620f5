"""Traffic never locks: not on small roundabouts, nor between junctions that are close together."""

import itertools
import math

import numpy as np
import pytest
from judge import Judge
from networks import LOCAL, map_named, network_of, saved
from soak import frames_of, soak, soak_without_ego, traffic_on

from awsim_py.core.actors import Tier
from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.maps.surface import RoadSurface
from awsim_py.traffic.network.roads import Survey
from awsim_py.traffic.vehicles import gridlock

HEAVY = {"car": 5, "bus": 3, "truck": 2}


def crowded(name, lane_m_each):
    lane_m = sum(lane.strip.length for lane in network_of(map_named(name)).lanes)
    return {"npcs": int(lane_m / lane_m_each), "mix": HEAVY, "cyclists": 0, "parked": 0}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "lane_m_each"),
    [(f"roundabout-{seed}", 35) for seed in range(1, 11)]
    + [(f"tight-{seed}", 100) for seed in range(1, 9)],
)
def test_buses_and_trucks_lock_nothing(name, lane_m_each):
    judge, _ = soak_without_ego(name, 1, 6, **crowded(name, lane_m_each))
    assert judge.verdict() == {}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["roundabout-11", "roundabout-12", "roundabout-13", "tight-1"])
def test_nor_do_they_among_cyclists_and_parked_cars(name):
    counts = crowded(name, 45 if "roundabout" in name else 120) | {"cyclists": 4, "parked": 4}
    judge, _ = soak_without_ego(name, 2, 6, **counts)
    assert judge.verdict() == {}


@pytest.mark.slow
def test_the_autopilot_shares_a_roundabout_that_is_the_only_loop():
    judge, _ = soak("roundabout-7", 1, 4)
    assert judge.verdict() == {}


def test_a_bus_keeps_out_of_a_roundabout_that_only_cars_can_leave():
    network = network_of(map_named("roundabout-5"))
    survey = Survey(network, RoadSurface(network))
    radii = np.array([np.hypot(*lane.strip.centre[:, :2].T).max() for lane in network.lanes])
    on_ring = radii < radii.min() + 0.2
    assert survey.fit(Tier.CAR).lanes[on_ring].all()
    assert not survey.fit(Tier.LARGE).lanes[on_ring].any()


@pytest.mark.slow
def test_nobody_laps_a_roundabout():
    network, angles, swept = network_of(map_named("roundabout-7")), {}, []
    radius = min(np.hypot(*lane.strip.centre[:, :2].T).max() for lane in network.lanes)
    traffic = traffic_on(network, 1, npcs=12, pedestrians=0, parked=0)
    for snapshot in itertools.islice(frames_of(traffic, 300), 0, None, 5):
        for number, (x, y, _) in snapshot.actors[["id", "position"]]:
            if math.hypot(x, y) < radius + 1:
                angles.setdefault(number, []).append(math.atan2(y, x))
            elif number in angles:
                swept.append(np.ptp(np.unwrap(angles.pop(number))))
    assert 0.6 * math.tau < max(swept) < math.tau


def fed_ring(side, count):
    """Cars pour on to a ring with no way out, which is a roundabout if they drive on the right.

    Returns the judge, and how far each car on the ring went in the last 200 s.
    """
    writer, radius = MapWriter(LOCAL), 20

    def strip(centre, outward):
        bounds = (centre + aside * outward for aside in (-2, 2))
        ways = [writer.way(np.column_stack([b.real, b.imag, 0 * b.real])) for b in bounds]
        return writer.lanelet(*ways, subtype="road", speed_limit="30")

    feeder = strip(radius + 1j * np.linspace(-80, 0, 20), 1)
    for half in (0, math.pi):
        outward = np.exp(1j * np.linspace(half, half + math.pi, 40))
        strip(radius * outward, outward)
    network = network_of(saved(writer.to_xml()))
    routes = [{"lanelets": [feeder], "interval_s": 2, "count": count}]
    traffic = traffic_on(network, 1, npcs=0, pedestrians=0, routes=routes, driving_side=side)
    judge, before = Judge(network), {}
    for snapshot in frames_of(traffic, 600):
        judge.watch(snapshot)
        if snapshot.tick == 4000:
            before = dict(snapshot.actors[["id", "travelled"]].tolist())
    cars = snapshot.actors[np.hypot(*snapshot.actors["position"][:, :2].T) < radius + 0.1]
    return judge, np.array([car["travelled"] - before.get(car["id"], 0) for car in cars])


@pytest.mark.slow
def test_nobody_takes_the_last_room_on_a_roundabout(monkeypatch):
    monkeypatch.setattr(gridlock, "break_circles", lambda *_: None)
    judge, driven = fed_ring("right", 25)
    assert len(driven) >= 6
    assert driven.min() > 100
    assert judge.verdict().keys() <= {"stuck"}  # Those who find it full.


@pytest.mark.slow
def test_a_loop_that_has_filled_up_is_set_moving_again():
    judge, driven = fed_ring("left", 17)
    assert len(driven) == 17
    assert driven.min() > 20
    assert judge.verdict() == {}


@pytest.mark.slow
def test_a_vehicle_is_taken_off_when_nothing_else_helps(monkeypatch, caplog):
    monkeypatch.setattr(gridlock, "PUSH_S", math.inf)
    judge, _ = fed_ring("left", 25)
    assert "a vehicle has been taken off the road" in caplog.text
    assert "vanished" in judge.verdict()
    assert "overlap" not in judge.verdict()


@pytest.mark.slow
def test_a_bus_leaves_no_room_for_the_cars_that_queue_behind_it(monkeypatch):
    """On this map only buses take turns at one of the bends, and a crosswalk follows it."""
    monkeypatch.setattr(gridlock, "break_circles", lambda *_: None)
    judge, _ = soak_without_ego("tight-5", 1, 6, **crowded("tight-5", 70))
    assert judge.verdict() == {}
