"""Short soaks, and proof that the judge sees what it is meant to."""

import numpy as np
import pytest
from harness import simulate
from judge import Judge
from networks import SHARED_MAPS, crossroads
from soak import soak

from awsim_py.core.actors import ActorKind
from awsim_py.core.snapshot import ACTOR, Aspect, Snapshot


@pytest.mark.slow
@pytest.mark.parametrize("name", ["town", *SHARED_MAPS, "random-1", "random-2", "random-3"])
def test_a_short_soak_has_no_fault(name):
    judge, vehicles = soak(name, seed=1, minutes=3.5)
    assert judge.verdict() == {}
    assert judge.metres > 100 * vehicles


def actor(number, x, y, speed=0.0, kind=ActorKind.CAR):
    size = (0.5, 0.5, 1.7) if kind == ActorKind.PEDESTRIAN else (4, 2, 1.5)
    return (number, (x, y, 0), (0, 0, 0), size, speed, 0, 0, 0, 0, kind, 0, 0)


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
    ],
)
def test_the_judge_finds_each_kind_of_fault(fault, frames, actors_at):
    simulation = simulate(crossroads(True, "signals"), ego__start="80,1.75,0")
    judge, start = Judge(simulation.world.network, simulation.vehicle), simulation.snapshot
    for frame in range(frames):
        red = np.full_like(start.aspects, Aspect.RED)
        judge.watch(Snapshot(frame, 0, start.ego, np.array(actors_at(frame / 10), ACTOR), red))
    assert list(judge.verdict()) == [fault]
