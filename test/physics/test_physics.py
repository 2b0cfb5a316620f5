import math

import numpy as np
import pytest
import trimesh
from harness import drive, simulate
from networks import roads
from rigs import block, on_plain, read
from scenes import way

from awsim_py import InputError
from awsim_py.core.actors import ActorKind
from awsim_py.core.labels import Label
from awsim_py.core.snapshot import Gear
from awsim_py.vehicle.command import Command

G = 9.80665
AHEAD = Command(0, 3, Gear.DRIVE)


def track(past):
    return np.array([now.actors["position"][0] for now in past])


def fronts(past):
    return np.array([now.ego.pose.position[0] + 3.79 for now in past])


@pytest.mark.slow
@pytest.mark.parametrize("restitution", [0.3, 0.6, 0.9])
@pytest.mark.parametrize("drop", [1.0, 3.3])
def test_a_dropped_ball_rebounds_by_its_restitution(restitution, drop):
    ball = {"shape": "sphere", "position": [20, 20, drop], "restitution": restitution}
    heights = track(drive(on_plain(physics__bodies__ball=ball), 2.5))[:, 2]
    landing = round(100 * math.sqrt(2 * drop / G))
    assert heights[landing // 2 - 1] == pytest.approx(
        drop - G * (landing // 2 / 100) ** 2 / 2, abs=0.01
    )
    assert math.sqrt(heights[landing + 1 :].max() / drop) == pytest.approx(restitution, abs=0.04)
    assert heights.min() > -0.06


@pytest.mark.slow
@pytest.mark.parametrize("friction", [0.1, 0.25, 0.45, 0.8])
def test_a_box_on_a_ramp_slides_as_its_friction_says(friction):
    ramp = roads([(-100, 0, 40), (100, 0, -40)], width=40)
    box = {"position": [0, 10], "size": [1, 1, 0.4], "friction": friction}
    places = track(drive(on_plain(ramp, physics__bodies__box=box), 3))
    angle = math.atan(0.4)
    expected = max(G * (math.sin(angle) - friction * math.cos(angle)), 0) * 3**2 / 2
    assert math.dist(places[-1], (0, 10, 0)) == pytest.approx(expected, rel=0.04, abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("run_up", [6, 70])
@pytest.mark.parametrize(
    ("low", "high"),
    [((0, -20, 0), (0.05, 20, 5)), ((0, 0.3, 0), (0.15, 0.45, 5))],
    ids=["wall", "pole"],
)
def test_the_ego_cannot_drive_through_the_scenery(run_up, low, high, caplog):
    simulation = on_plain(world__meshes__thing=block(low, high), ego__start=f"{-run_up - 3.79},0,0")
    past = drive(simulation, 10, AHEAD)
    assert -0.02 < fronts(past).max() < 0.12
    assert fronts(past)[-1] == pytest.approx(0, abs=0.03)
    assert 1 <= sum(now.ego.collided for now in past) == len(simulation.collisions) <= 3
    assert "collided with scenery of the class building" in caplog.text
    assert fronts(drive(simulation, 3, Command(0, 2, Gear.REVERSE)))[-1] < -5


def test_a_near_miss_is_no_collision():
    simulation = on_plain(world__meshes__pole=block((50, 1.0, 0), (50.2, 1.2, 5)))
    assert fronts(drive(simulation, 7, AHEAD))[-1] > 60
    assert not simulation.collisions


def test_the_ego_runs_into_a_bus_and_not_through_it():
    path = roads([(-80, 0), (0, 0)], [(0, 0), (300, 0)])
    simulation = on_plain(
        path, ego__start="-30,0,0", traffic__routes=[way(path, (0, 0), (300, 0), "bus")]
    )
    past = drive(simulation, 12, AHEAD)
    gaps = track(past)[:, 0] - 10.5 / 2 - fronts(past)
    assert -0.1 < gaps.min() < 0.01
    assert {collision.what for collision in simulation.collisions} == {"bus 1"}
    assert past[-1].ego.velocity[0] == pytest.approx(past[-1].actors["speed"][0], abs=1)


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["box", "barrel", "cone", "sphere", "mesh"])
def test_each_shape_rests_is_seen_and_can_be_pushed(tmp_path, shape):
    body = {"shape": shape, "position": [9, 0]} | ({"size": [1.2] * 3} if shape != "mesh" else {})
    if shape == "mesh":
        trimesh.creation.cylinder(0.7, 1.2, sections=5).export(tmp_path / "drum.obj")
        body["mesh"] = {"file": tmp_path / "drum.obj"}
    simulation = on_plain(
        physics__bodies__thing=body,
        sensors__camera={"outputs": "semantic", "width": 160, "height": 90},
        sensors__scan={"kind": "laser_scan", "frame_id": "low"},
        frames__low={"z": 0.4},
    )
    rest = drive(simulation, 2)[-1]
    assert (rest.actors["kind"][0], rest.actors["speed"][0]) == (ActorKind[shape.upper()], 0)
    assert rest.actors["position"][0] == pytest.approx([9, 0, 0], abs=0.01)
    assert (read(simulation, "lidar_top").tags["instance_id"] == rest.actors["id"][0]).sum() > 10
    assert (read(simulation, "camera")["semantic"] == Label.OBSTACLE).sum() > 20
    assert read(simulation, "scan").ranges.min() == pytest.approx(8.5, abs=0.25)
    past = drive(simulation, 5, Command(0, 1.5, Gear.DRIVE))
    assert track(past)[-1, 0] > 11
    assert simulation.collisions[0].what == f"the {shape} 'thing'"


def test_momentum_is_shared_by_mass():
    crate = {"position": [40, 0], "size": [1.5, 3, 1.2], "mass_kg": 2100, "friction": 0.01}
    simulation = on_plain(physics__bodies__crate=crate)
    drive(simulation, 2, AHEAD)
    speed = drive(simulation, 1, Command(0, 0, Gear.DRIVE))[-1].ego.velocity[0]
    while not simulation.step(Command(0, 0, Gear.DRIVE)).ego.collided:
        assert simulation.snapshot.tick < 2000
    after = drive(simulation, 0.3, Command(0, 0, Gear.DRIVE))[-1]
    assert after.ego.velocity[0] + after.actors["speed"][0] == pytest.approx(speed, rel=0.03)
    assert after.ego.velocity[0] == pytest.approx(speed * (1 - 0.1) / 2, rel=0.1)


def test_mujoco_rests_while_nothing_is_near_or_moving():
    simulation = on_plain(
        physics__bodies={f"box{n}": {"position": [30 + 2 * n, 30]} for n in range(20)}
    )
    drive(simulation, 1)
    engine = simulation.subsystems.contacts.prepare()._data
    before = engine.time
    drive(simulation, 3, AHEAD)
    assert 0 < before == engine.time


def test_traffic_stops_for_a_loose_body():
    simulation = simulate(
        roads([(0, 0), (200, 0)]), physics__bodies__cone={"shape": "cone", "position": [80, 0]}
    )
    assert 70 < fronts(drive(simulation, 25)).max() < 79.5


def test_a_body_off_the_world_is_refused():
    with pytest.raises(InputError, match=r"physics.bodies.box.position: there is no ground"):
        on_plain(physics__bodies__box={"position": [90_000, 0]})
