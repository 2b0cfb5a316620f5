"""The ego stops where the ground ends."""

import numpy as np
import pytest
from harness import drive, simulate
from networks import roads
from rigs import BARE, block

from awsim_py import Command, Gear

ROAD = roads([(0, 0), (10, 0)])


def on_floors(yaw_deg=0, **floors):
    """The ego is at the origin, on a floor that reaches 20 m from it."""
    floors = floors or {"floor": block((-20, -20, -1), (20, 20, 0), "terrain")}
    world = {"source": "meshes", "roads": False, "meshes": floors}
    return simulate(ROAD, world=world, ego={"driver": "commands", "start": f"0,0,{yaw_deg}"})


@pytest.mark.slow
@pytest.mark.parametrize("yaw_deg", [0, 30, 80])
@pytest.mark.parametrize("gear", [Gear.DRIVE, Gear.REVERSE])
def test_it_stops_at_the_edge_says_why_and_can_leave(caplog, gear, yaw_deg):
    simulation = on_floors(yaw_deg)
    past = drive(simulation, 10, Command(acceleration=2.0, gear=gear))
    assert min(now.ego.pose.position[2] for now in past) > -0.3
    assert np.abs(past[-1].ego.pose.position[:2]).max() == pytest.approx(19, abs=2.5)
    assert [now.ego.velocity[0] for now in past[-100:]] == [0] * 100
    assert caplog.text.count("stopped at the edge of the world") == 1
    back = Gear.REVERSE if gear == Gear.DRIVE else Gear.DRIVE
    away = drive(simulation, 4, Command(acceleration=2.0, gear=back))[-1].ego.pose.position
    assert np.abs(away[:2]).max() < 14
    assert away[2] == pytest.approx(0, abs=0.05)


def test_it_still_drops_to_ground_that_lies_lower(caplog):
    simulation = on_floors(
        deck=block((-20, -20, -1), (20, 20, 0), "terrain"),
        below=block((-99, -99, -5), (99, 99, -4), "terrain"),
    )
    ego = drive(simulation, 7, Command(acceleration=2.0, gear=Gear.DRIVE))[-1].ego
    assert ego.pose.position[2] < -2
    assert "edge of the world" not in caplog.text


def test_the_generated_ground_has_an_edge_too(caplog):
    simulation = simulate(ROAD, ego={"driver": "commands", "start": "0,0,0"}, **BARE)
    ego = drive(simulation, 30, Command(acceleration=5.0, gear=Gear.DRIVE))[-1].ego
    far_side = simulation.world.scenery.mesh.triangles[..., 0].max()
    assert ego.pose.position[[0, 2]] == pytest.approx((far_side, 0), abs=5)
    assert ego.velocity[0] == 0
    assert "stopped at the edge of the world" in caplog.text
