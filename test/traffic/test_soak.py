"""Short soaks, and proof that the judge sees what it is meant to."""

import numpy as np
import pytest
from harness import simulate
from judge import Judge
from networks import SHARED_MAPS, crossroads, network_of
from soak import soak

from awsim_py.core.actors import ActorKind
from awsim_py.core.snapshot import ACTOR, Aspect, Lamps, Snapshot


@pytest.mark.slow
@pytest.mark.parametrize("name", ["town", *SHARED_MAPS, "random-1", "random-2", "random-3"])
def test_a_short_soak_has_no_fault(name):
    judge, vehicles = soak(name, seed=1, minutes=3.5)
    assert judge.verdict() == {}
    assert judge.metres > 100 * vehicles


def actor(number, x, y, speed=0.0, kind=ActorKind.CAR, lamps=Lamps.BRAKE, roll=0.0):
    sizes = {ActorKind.PEDESTRIAN: (0.5, 0.5, 1.7), ActorKind.BICYCLE: (1.8, 0.6, 1.8)}
    size = sizes.get(kind, (4, 2, 1.5))
    return (number, (x, y, 0), (roll, 0, 0), size, speed, 0, 0, 0, 0, kind, 0, lamps)


def parked(number, x, y):
    return actor(number, x, y, lamps=Lamps.NONE)


def cyclist(number, x, y, speed=0.0, roll=0.0):
    return actor(number, x, y, speed, ActorKind.BICYCLE, Lamps.NONE, roll)


def judged(frames, actors_at):
    """All lights are red."""
    network = network_of(crossroads(True, "signals"))
    judge, red = Judge(network), np.full(len(network.traffic_lights), Aspect.RED, np.uint8)
    for frame in range(frames):
        judge.watch(Snapshot(frame, 0, None, np.array(actors_at(frame / 10), ACTOR), red))
    return judge


@pytest.mark.parametrize(
    ("fault", "frames", "actors_at"),
    [
        ("overlap", 2, lambda t: [actor(1, -60, 1.75), actor(2, -56.1, 1.75)]),
        (
            "pedestrian hit",
            2,
            lambda t: [actor(1, -60, 1.75), actor(2, -58, 1.75, kind=ActorKind.PEDESTRIAN)],
        ),
        ("off the road", 2, lambda t: [actor(1, -60, 3)]),
        ("red light", 20, lambda t: [actor(1, -30 + 10 * t, 1.75, 10)]),
        ("hard braking", 5, lambda t: [actor(1, -60 + 10 * t - 2.5 * t * t, 1.75, 10 - 5 * t)]),
        ("jump", 2, lambda t: [actor(1, -60 + 10 * t, 1.75)]),
        ("vanished", 5, lambda t: [actor(1, -60, 1.75)] * (t < 0.25)),
        ("stuck", 2000, lambda t: [actor(1, -60, 1.75)]),
        ("stuck", 2000, lambda t: [actor(1, -60, 2.4)]),
        ("stuck", 2000, lambda t: [parked(1, -60, 1.75)]),
        ("stuck", 2000, lambda t: [parked(1, -60, 2.4)] * (t > 1)),
        ("stuck", 2000, lambda t: [parked(1, -60 + 0.02 * min(t, 5), 2.4)]),
        ("stuck", 2000, lambda t: [cyclist(1, -60, 3)]),
        ("stuck", 2000, lambda t: [actor(1, -60, 5, kind=ActorKind.PEDESTRIAN)]),
        ("overlap", 2, lambda t: [parked(1, -60, 3.5), actor(2, -60, 1.75)]),
        ("overlap", 2, lambda t: [actor(1, -60, 1.5), cyclist(2, -60, 3.1, roll=0.3)]),
        ("red light", 40, lambda t: [cyclist(1, -30 + 5 * t, 3.1, 5)]),
    ],
)
def test_the_judge_finds_each_kind_of_fault(fault, frames, actors_at):
    assert list(judged(frames, actors_at).verdict()) == [fault]


def test_the_judge_watches_the_ego_too():
    simulation = simulate(crossroads(True, "signals"), ego__start="80,1.75,0")
    judge, start = Judge(simulation.world.network, simulation.vehicle), simulation.snapshot
    judge.watch(Snapshot(0, 0, start.ego, np.array([actor(1, 85, 1.75)], ACTOR), start.aspects))
    assert list(judge.verdict()) == ["overlap"]


def test_the_judge_lets_cars_park_and_cyclists_lean_away():
    assert judged(2000, lambda t: [parked(1, -60, 2.4), parked(2, -70, 9)]).verdict() == {}
    assert (
        judged(2, lambda t: [actor(1, -60, 1.5), cyclist(2, -60, 3.1, roll=-0.3)]).verdict() == {}
    )


def test_the_longest_wait_is_the_time_taken_over_ten_metres():
    judge = judged(
        1000, lambda t: [actor(1, -100 + 0.25 * (t - np.clip(t - 20, 0, 30)), 1.75, 0.25)]
    )
    assert judge.verdict() == {}
    assert judge.longest_wait_s == pytest.approx(10 / 0.25 + 30, abs=0.2)
