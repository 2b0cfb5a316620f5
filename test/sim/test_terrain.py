import math

import numpy as np
import pytest
from harness import drive, simulate
from rigs import read
from scipy.spatial.transform import Rotation

from awsim_py.scene.terrain import Terrain
from awsim_py.scene.terrain_settings import TerrainSettings
from awsim_py.vehicle.command import Command


def on_terrain(**options):
    return simulate("terrain", **{"kit": "robot"} | options)


@pytest.mark.slow
def test_the_defaults_and_the_seed_decide_hills_and_obstacles():
    counts = set()
    for seed in range(30):
        terrain = Terrain(TerrainSettings(), seed)
        static, loose = terrain.obstacles
        counts.add(len(static))
        assert (10 <= len(static) <= 50, len(loose)) == (True, len(static) // 2)
        assert (
            np.abs(np.vstack([static, loose])[:, :2]).T + np.r_[static[:, 2], loose[:, 2]]
        ).max() <= 95
    assert len(counts) > 10
    ground = terrain.mesh().triangles[: 2 * 255**2].reshape(-1, 3)
    assert ground[:, :2].min(axis=0) == pytest.approx([-100, -100]) == -ground[:, :2].max(axis=0)
    assert 0 < ground[:, 2].min() < ground[:, 2].max() - 5 < 15
    assert np.array_equal(Terrain(TerrainSettings(), 29).mesh().triangles, terrain.mesh().triangles)


def test_more_octaves_add_finer_detail():
    line = np.column_stack([np.linspace(-90, 90, 200), np.zeros(200)])
    one, four = (
        np.diff(Terrain(TerrainSettings(octaves=n), 0).height(line), 2).std() for n in (1, 4)
    )
    assert four > 2 * one


def test_each_part_can_be_switched_off():
    simulation = on_terrain(
        terrain={"hills": False, "static_obstacles": False, "dynamic_obstacles": False}
    )
    assert (
        len(simulation.snapshot.actors),
        simulation.world.scenery.mesh.triangles[:, :, 2].max(),
    ) == (0, pytest.approx(1.2))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_no_body_falls_through_the_terrain_or_leaves_it(seed):
    simulation = on_terrain(
        world__seed=seed, ego__driver="commands", terrain__samples=256 if seed < 4 else 128
    )
    start, terrain = simulation.snapshot.actors, simulation.world.terrain
    for now in drive(simulation, 8)[::20]:
        up = Rotation.from_euler("xyz", now.actors["rpy"].copy()).as_matrix()[:, :, 2]
        centres = now.actors["position"] + up * now.actors["size"][:, 2:] / 2
        assert (
            centres[:, 2] - terrain.height(centres[:, :2]) > 0.4 * now.actors["size"][:, 2]
        ).all()
        assert np.abs(centres[:, :2]).max() < 100
    assert np.linalg.norm(now.actors["position"] - start["position"], axis=1).max() > 1


@pytest.mark.slow
@pytest.mark.parametrize(("kit", "seed"), [("robot", 0), ("robot", 1), ("awsim", 2)])
def test_the_autopilot_wanders_and_avoids_obstacles(kit, seed):
    crowded = {
        "size_m": 90,
        "height_m": 7,
        "samples": 96,
        "obstacles": 40 if kit == "robot" else 12,
        "dynamic_obstacles": False,
    }
    simulation = on_terrain(kit=kit, world__seed=seed, terrain=crowded)
    places = np.array([now.ego.pose.position for now in drive(simulation, 120)])
    assert not simulation.collisions
    for half in np.split(places, 2):
        assert np.linalg.norm(np.diff(half, axis=0), axis=1).sum() > 30
    assert np.ptp(places[:, :2], axis=0).max() > 25
    assert np.abs(places[:, 2] - simulation.world.terrain.height(places[:, :2])).max() < 0.2


def test_a_twist_takes_over_from_the_autopilot():
    simulation = on_terrain(terrain__dynamic_obstacles=False)
    assert drive(simulation, 3)[-1].ego.velocity[0] > 0.3
    assert drive(simulation, 3, Command(twist=(0.0, 0.0)))[-1].ego.velocity[0] == 0


@pytest.mark.slow
def test_a_regenerated_terrain_is_that_of_its_seed_for_every_sensor():
    simulation = on_terrain(terrain__samples=64)
    fresh = on_terrain(terrain__samples=64, world__seed=5)
    sensors = {
        name: simulation.settings.build_sensor(name, simulation.world)
        for name in ("laser_scan", "camera")
    }
    before = sensors["camera"].read(drive(simulation, 1))["depth"]
    old_ids = simulation.snapshot.actors["id"]
    simulation.subsystems.regenerate(5)
    now, expected = simulation.step(), fresh.step()
    assert (now.tick, math.dist(now.ego.pose.position, expected.ego.pose.position) < 1e-3) == (
        101,
        True,
    )
    assert now.actors["id"].min() > old_ids.max()
    depth = sensors["camera"].read([now])["depth"]
    assert (
        np.isclose(depth, read(fresh, "camera")["depth"], rtol=0.01).mean()
        > 0.99
        > np.isclose(depth, before, rtol=0.01).mean()
    )
    assert (
        np.isclose(
            sensors["laser_scan"].read([now]).ranges, read(fresh, "laser_scan").ranges, atol=0.05
        ).mean()
        > 0.98
    )
