import numpy as np
import pytest

from awsim_py.scene.rays.open3d_tracer import Open3dTracer
from awsim_py.scene.rays.packet_tracer import PacketTracer
from awsim_py.scene.rays.packets import bundle
from awsim_py.scene.rays.tree import build_tree


def tracers(triangles):
    tree, order = build_tree(triangles.astype(np.float32))
    ordered = triangles[order].astype(np.float32)
    return PacketTracer(ordered, tree), Open3dTracer(ordered)


@pytest.mark.parametrize(
    ("spread_m", "spread_rad"), [(0, 0.01), (0.08, 0.001), (0.05, 2), (5, 0.1)]
)
def test_the_tuned_tracer_finds_what_open3d_does_however_rays_scatter(spread_m, spread_rad):
    rng = np.random.default_rng(0)
    sizes = 10 ** rng.uniform(-1.5, 0.3, (5000, 1, 1))
    soup = rng.uniform(-20, 20, (5000, 1, 3)) + sizes * rng.normal(size=(5000, 3, 3))
    # Some packets straddle an axis, and the last flock is not full.
    middles = np.r_[np.eye(3), -np.eye(3), rng.normal(size=(494, 3))].repeat(16, axis=0)
    directions = middles + spread_rad * rng.normal(size=middles.shape)
    directions /= np.linalg.norm(directions, axis=1)[:, None]
    rays = bundle(spread_m * rng.normal(size=middles.shape), directions, 22)
    ours, reference = tracers(soup)
    for starts in [(), (rng.uniform(5, 10, (500, 16)).astype(np.float32),)]:
        found, expected = ours.trace(rays, *starts), reference.trace(rays, *starts)
        is_hit = np.isfinite(expected.distances)
        assert 0.1 < is_hit.mean() < 0.9
        np.testing.assert_allclose(found.distances, expected.distances, atol=0.002)
        assert np.array_equal(found.triangles[is_hit], expected.triangles[is_hit])


def test_no_ray_slips_between_triangles_or_hits_an_empty_world():
    corners = np.mgrid[-8:8, -8:8, :1].reshape(3, -1, 1).transpose(1, 2, 0)
    halves = [(0, 0, 0), (1, 0, 0), (1, 1, 0)], [(0, 0, 0), (1, 1, 0), (0, 1, 0)]
    floor = np.concatenate([corners + half for half in halves])
    # Every ray is aimed at a corner, or at the middle of an edge.
    aims = np.mgrid[-7:7:0.5, -7:7:0.5, -2:-1].reshape(3, -1).T
    lengths = np.linalg.norm(aims, axis=1)
    rays = bundle(np.array([0, 0, 2]), aims / lengths[:, None], 100)
    assert tracers(floor)[0].trace(rays).distances.ravel() == pytest.approx(lengths, abs=1e-4)
    assert np.isinf(tracers(floor[:0])[0].trace(rays).distances).all()
