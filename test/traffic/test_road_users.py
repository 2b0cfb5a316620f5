"""The mix of vehicles, and how two-wheelers lean."""

import math

import numpy as np
import pytest
from harness import drive, give, simulate
from networks import roads
from scenes import Scene, both_sides, way

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind
from awsim_py.scenario import requests


def bend(to_left):
    """60 m of straight, and half a circle with a radius of 20 m."""
    angles, side = np.linspace(0, math.pi, 80), 1 if to_left else -1
    circle = np.column_stack([60 + 20 * np.sin(angles), side * (20 - 20 * np.cos(angles))])
    return roads([(0, 0), (59, 0), *circle])


def test_the_usual_mix_has_every_body_in_sizes_that_vary_a_little():
    actors = simulate(roads([(0, 0), (6000, 0)]), traffic__npcs=200).snapshot.actors
    names = {ActorKind(kind).name.lower() for kind in actors["kind"]}
    assert names >= {"car", "suv", "estate", "coupe", "kei", "pickup", "motorcycle", "bus"}
    usual = np.array([ACTOR_CLASSES[kind].size for kind in actors["kind"]])
    assert np.abs(actors["size"] / usual - 1).max() == pytest.approx(0.03, abs=0.002)
    assert (actors["size"][usual[:, 0] < 5] <= (4.7, 1.94, 1.82)).all()
    assert len(np.unique(actors["size"][:, 0])) == len(actors)


@both_sides
def test_a_motorcycle_leans_into_a_bend_and_a_car_does_not(keep_left):
    path = bend(keep_left)
    scene = Scene(path, [way(path, (0, 0), (0, 0), kind) for kind in ("motorcycle", "car")], 18)
    rider = scene.of(1)[scene.of(1)["position"][:, 0].argmax()]
    lean = math.atan(rider["speed"] ** 2 / 20 / 9.81)
    assert rider["rpy"][0] == pytest.approx(-lean if keep_left else lean, rel=0.15)
    assert not scene.of(2)["rpy"][:, 0].any()


def test_a_scripted_bicycle_leans_too():
    simulation = simulate(bend(True), autoware=True, ego__start="5,0,0")
    assert not give(simulation, requests.Spawn, kind="bicycle", at={"x": 55, "y": 0}, speed=8)
    (rider,) = drive(simulation, 4)[-1].actors
    assert rider["rpy"][0] == pytest.approx(-math.atan(8**2 / 20 / 9.81), rel=0.1)
