import numpy as np
import pytest
from networks import SHARED_MAPS, map_named, roads

from awsim_py.maps import polyline
from awsim_py.maps.reader import load_map
from awsim_py.scene.materials import Material
from awsim_py.scene.world import World, WorldSettings
from awsim_py.snapshot import ACTOR, ActorKind

DOWN = np.array([[0.0, 0.0, -1.0]])


@pytest.mark.parametrize("name", ["town", *SHARED_MAPS])
def test_lanes_are_paved_and_nothing_stands_on_them(name):
    world = World(load_map(map_named(name)), WorldSettings())
    spots = np.concatenate(
        [
            (
                strip.centre
                + side * strip.half_widths[:, None] * polyline.left_normals(strip.centre)
            )[2:-2]
            for strip in world.network.roadway
            for side in (-0.5, 0, 0.5)
        ]
    )
    centres = np.concatenate([strip.centre[2:-2] for strip in world.network.roadway])
    assert np.nanpercentile(np.abs(world.surface.height_under(centres) - centres[:, 2]), 99) < 0.15
    spots[:, 2] = world.surface.height_under(spots)
    spots = spots[np.isfinite(spots[:, 2])]
    rays = np.hstack(
        [spots - world.network.origin + (0, 0, 1.9), np.tile(DOWN, (len(spots), 1))],
        dtype=np.float32,
    )
    distances, triangles = world.ray_caster.static.cast(rays)
    assert np.isin(world.mesh.materials[triangles], (Material.ASPHALT, Material.PAINT)).all()
    assert np.percentile(np.abs(distances - 1.9), 99) < 0.02
    # A ray from inside a building would see the road too, so look up for a roof as well.
    rays[:, 5] = 1
    distances, triangles = world.ray_caster.static.cast(rays)
    assert not (np.isfinite(distances) & (world.mesh.materials[triangles] == Material.WALL)).any()


def test_kerbs_and_ground_follow_a_slope():
    world = World(load_map(roads([(0, 0, 10), (200, 0, 30)])), WorldSettings(buildings=False))
    nobody = np.zeros(0, ACTOR)
    for y, material, height, tolerance in [
        (0, Material.ASPHALT, 20, 1e-3),
        (2.5, Material.PAVEMENT, 20.15, 1e-3),
        (-9, Material.GROUND, 19.9, 0.2),
    ]:
        hits = world.ray_caster.cast(np.array([100, y, 25.0]), DOWN, nobody, 50)
        assert (hits.materials[0], 25 - hits.distances[0]) == (
            material,
            pytest.approx(height, abs=tolerance),
        )


def test_rays_hit_the_nearest_actor_in_its_own_pose():
    world = World(load_map(roads([(0, 0), (200, 0)])), WorldSettings(buildings=False))
    actors = np.zeros(2, ACTOR)
    actors["id"], actors["kind"], actors["size"] = (8, 9), ActorKind.BUS, (10, 2.5, 3)
    actors["position"], actors["rpy"][:, 2] = [(60, 0, 0), (30, 0, 0)], np.pi / 2
    hits = world.ray_caster.cast(
        np.array([10, 0, 1.0]), np.array([[1.0, 0, 0], [-1.0, 0, 0]]), actors, 100
    )
    assert hits.distances == pytest.approx([20 - 1.25, np.inf], abs=1e-4)
    assert (hits.actor_ids[0], hits.cosines[0]) == (9, pytest.approx(1))


def test_the_world_follows_its_own_seed():
    network = load_map(roads([(0, 0), (200, 0)]))
    first, again, other = (
        World(network, WorldSettings(seed=seed)).mesh.triangles for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
