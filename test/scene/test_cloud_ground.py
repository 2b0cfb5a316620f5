"""The ground of a world that is made from a point cloud."""

import numpy as np
import pytest
from networks import roads

from awsim_py.core.labels import Label
from awsim_py.maps.reader import load_map
from awsim_py.scene.settings import WorldSettings
from awsim_py.scene.world import World

EAST = 81_000.0
"""As far out as MGRS coordinates go."""
SHAPES = {
    "plane": lambda x, y: 0 * x,
    "slope": lambda x, y: 0.08 * x + 0.25 * y,
    "hillside": lambda x, y: 0.45 * y,
    "swell": lambda x, y: 0.5 * np.sin(y / 6) * np.cos(x / 9),
}


def world_from(points, height):
    path = roads([(EAST + x, 0, height(x, 0)) for x in (-40, 40)])
    header = "FIELDS x y z\nSIZE 8 8 8\nTYPE F F F\nCOUNT 1 1 1\n"
    header += f"WIDTH {len(points)}\nHEIGHT 1\nPOINTS {len(points)}\nDATA binary\n"
    path.with_name("pointcloud_map.pcd").write_bytes(
        header.encode() + (points + np.array([EAST, 0, 0])).tobytes()
    )
    return World(load_map(path), WorldSettings(source="pointcloud").beside(path))


def sampled(height, per_m2, noise_m):
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-30, 30, (2, 3600 * per_m2))
    return np.column_stack([x, y, height(x, y) + rng.normal(0, noise_m, len(x))])


def from_above(world, x, y):
    hits = world.cast_rays(np.column_stack([EAST + x, y, 0 * x + 50]), (0, 0, -1))
    return 50 - hits.distances, hits.labels


@pytest.mark.slow
@pytest.mark.parametrize(("per_m2", "noise_m"), [(25, 0.05), (4, 0.03)])
@pytest.mark.parametrize("shape", SHAPES)
def test_noisy_ground_is_one_smooth_surface_at_its_true_height(shape, per_m2, noise_m):
    height = SHAPES[shape]
    world = world_from(sampled(height, per_m2, noise_m), height)
    x, y = np.random.default_rng(1).uniform((-27, 4), (27, 27), (4000, 2)).T
    y[::2] *= -1
    found, labels = from_above(world, x, y)
    errors = found - height(x, y)
    assert (labels == Label.TERRAIN).all()
    assert np.abs(errors).max() < 0.05
    assert errors.std() < 0.01
    assert abs(errors.mean()) < 0.003
    assert not (world.scenery.mesh.faces["label"] == Label.STRUCTURE).any()
    assert np.isin(from_above(world, x, y / 16)[1], (Label.ROAD, Label.MARKING)).all()


def test_a_building_and_stray_reflections_leave_the_ground_level():
    points = sampled(SHAPES["plane"], 25, 0.02)
    is_roof = (np.abs(points[:, 0]) < 9) & (np.abs(points[:, 1] - 18) < 6)
    points[is_roof, 2] += 4
    points[::997, 2] -= 2
    x, z = (axis.ravel() for axis in np.meshgrid(np.arange(-9, 9, 0.2), np.arange(0, 4, 0.2)))
    world = world_from(np.vstack([points, np.column_stack([x, 0 * x + 12, z])]), SHAPES["plane"])
    x = np.linspace(-8, 8, 200)
    for y in (2.0, 6.0, 11.5, -15.0):
        assert from_above(world, x, 0 * x + y)[0] == pytest.approx(0, abs=0.04)
    roof, labels = from_above(world, x, 0 * x + 18)
    assert np.median(roof) == pytest.approx(4, abs=0.03)
    assert np.mean(labels == Label.STRUCTURE) > 0.9
    wall = world.cast_rays(np.column_stack([EAST + x, 0 * x, 0 * x + 0.5]), (0, 1, 0))
    assert wall.distances == pytest.approx(12, abs=0.05)
