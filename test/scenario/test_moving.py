"""Requests that move and remove any actor, on a crossing whose eastbound lanes have y > 0."""

import math

import numpy as np
import pytest
from harness import drive, give, simulate
from networks import crossroads, network_of, roads

from awsim_py import Command, Gear
from awsim_py.core.actors import ActorKind, are_parked
from awsim_py.core.snapshot import Aspect, Lamps
from awsim_py.scenario.requests import Move, MoveEgo, Remove, SetSignal, Spawn

SIGNALS = crossroads(True, "signals")
COAST = Command(gear=Gear.NEUTRAL)


def crossing(**options):
    given = {"ego__driver": "commands", "ego__start": "-100,1.75,0", "world__buildings": False}
    return simulate(SIGNALS, **given | options)


def at(x, y, yaw_deg=0, z=None):
    return {"x": x, "y": y, "z": z, "yaw_deg": yaw_deg}


def test_one_that_stays_climbs_a_slope_and_goes_on_beyond_the_road():
    slope = roads([(0, 0, 0), (100, 0, 10)])
    simulation = simulate(slope, ego__driver="commands", world__buildings=False)
    assert not give(simulation, Spawn, at=at(30, 0), speed=100, stays=True)
    (car,) = drive(simulation, 0.5)[-1].actors
    x = 30 + 50 * math.cos(math.atan(0.1))
    assert car["position"] == pytest.approx((x, 0, x / 10), abs=0.03)
    assert car["rpy"][1] == pytest.approx(-math.atan(0.1), abs=0.005)
    (car,) = drive(simulation, 2.5)[-1].actors
    assert (car["position"][0], car["speed"]) == (pytest.approx(330, abs=3), 100)


def test_a_moved_actor_keeps_its_speed_and_yaw_rate():
    simulation = crossing()
    assert not give(simulation, Spawn, name="a", at=at(-90, 1.75), speed=5)
    values = {"yaw_rate": math.pi / 2, "indicator": "left"}
    assert not give(simulation, Move, actor="a", to=at(0, 0), **values)
    (car,) = drive(simulation, 1)[-1].actors
    radius = 5 / (math.pi / 2)
    assert car["position"][:2] == pytest.approx((radius, radius), abs=0.01)
    assert (car["rpy"][2], car["lamps"]) == (pytest.approx(math.pi / 2), Lamps.LEFT)


def test_exact_places_hold_in_the_air_and_within_one_another():
    simulation, exact = crossing(), {"roll_rad": 0.1, "pitch_rad": 0.2}
    for name in "ab":
        place = at(500, 0, 90, z=7)
        assert not give(simulation, Spawn, name=name, kind="box", at=place, exact=exact)
    for actor in drive(simulation, 0.2)[-1].actors:
        assert actor["position"].tolist() == [500, 0, 7]
        assert actor["rpy"] == pytest.approx((0.1, 0.2, math.pi / 2))
    assert "needs x, y, z" in give(simulation, Move, actor="a", to=at(0, 0), exact={})


def test_a_loose_body_is_moved_and_stays_loose():
    simulation = crossing()
    assert not give(simulation, Spawn, name="a", kind="box", at=at(-90, 1.75))
    assert not give(simulation, Move, actor="a", to=at(-50, 1.75), speed=2)
    (box,) = drive(simulation, 1)[-1].actors
    assert -50 < box["position"][0] < -49
    assert box["speed"] == pytest.approx(0, abs=0.01)


def test_the_ego_is_moved_with_a_speed_and_on_every_tick():
    simulation = crossing()
    assert not give(simulation, MoveEgo, to=at(-60, 1.75), speed=10)
    ego = drive(simulation, 1, COAST)[-1].ego
    assert ego.pose.position[:2] == pytest.approx((-50, 1.75), abs=0.05)
    for x in np.arange(-50, -49, 0.05):
        assert not give(simulation, MoveEgo, to=at(x, 1.75, z=0), exact={}, speed=5)
        now = simulation.step(COAST).ego
        assert now.pose.position == pytest.approx((x + 0.05, 1.75, 0), abs=0.002)
        assert (now.velocity[0], now.placements) == (pytest.approx(5, abs=0.01), ego.placements)


@pytest.mark.slow
def test_any_of_the_traffic_is_removed_or_taken_over():
    x, y, _ = network_of(None).lanes[0].strip.centre[0]
    walker = {"points": [(x, y + 8), (x, y - 8)]}
    counts = {"traffic__npcs": 4, "traffic__pedestrians": 2, "traffic__parked": 1}
    simulation = simulate(None, traffic__scripted_pedestrians=[walker], **counts)
    first = drive(simulation, 1)[-1].actors
    assert are_parked(first).sum() == 1
    taken, *others = first["id"].tolist()
    assert "from any lane" in give(simulation, Move, actor=taken, to=at(9000, 0))
    assert not give(simulation, Move, actor=taken, to=at(x, y), speed=0)
    for number in others:
        assert not give(simulation, Remove, id=number)
    assert simulation.snapshot.actors["id"].tolist() == [taken]
    assert "has left" in give(simulation, Remove, id=others[0])
    actors = drive(simulation, 3)[-1].actors
    assert len(actors) == 1 + 4
    assert not set(actors["id"]) & set(others)
    assert ActorKind.PEDESTRIAN not in actors["kind"]
    (own,) = actors[actors["id"] == taken]
    assert (own["position"][0], own["size"].tolist()) == (x, first["size"][0].tolist())


def test_a_light_goes_back_to_its_plan():
    simulation = crossing()
    planned = [now.aspects[0] for now in drive(simulation, 2)]
    simulation.reset()
    light = simulation.world.network.traffic_lights[0].id
    assert not give(simulation, SetSignal, light=light, aspect="amber+flashing")
    assert drive(simulation, 1)[-1].aspects[0] == Aspect.AMBER | Aspect.FLASHING
    assert not give(simulation, SetSignal, light=light, aspect=None)
    assert [now.aspects[0] for now in drive(simulation, 1)] == planned[100:]
