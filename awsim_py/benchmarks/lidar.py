"""A whole scan beside a bare cast of the same rays on the static scene alone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from awsim_py.benchmarks.timing import busy_town, cpu_seconds, moments
from awsim_py.core.arrays import Floats
from awsim_py.scene.figures import pose_figures
from awsim_py.scene.rays.open3d_tracer import unpacked
from awsim_py.sensors.lidar.firing import aimed
from awsim_py.sensors.lidar.sensor import Lidar

CASES = (("VelodyneVLP16", "open3d"), ("VelodyneVLP16", "auto"), ("VelodyneVLS128", "auto"))
SCANS, APART_S = 30, 1.5


@dataclass(frozen=True)
class Figure:
    """Times are the median CPU seconds of a scan."""

    rays: int
    whole_scan_s: float
    open3d_s: float
    mitsuba_s: float | None
    agreement: float
    """The share of rays, among the actors, whose range is within 1 cm of Open3D's."""


def measure(model: str, tracer: str) -> Figure:
    simulation = busy_town({"sensors.lidar_top.model": model, "sensors.lidar_top.tracer": tracer})
    world = simulation.world
    lidar = simulation.settings.build_sensor("lidar_top", world)
    assert isinstance(lidar, Lidar)
    mitsuba, times, agreements = _mitsuba(world.scenery.mesh.triangles), [], []
    for past in moments(simulation, SCANS + 1, APART_S):
        knots = past[-1 - lidar.span_ticks :]
        packets = aimed(lidar.volley(knots))
        rays = unpacked(packets)
        times.append(
            [
                cpu_seconds(lidar.read, knots),
                cpu_seconds(world.static_scene.cast_rays, rays),
                cpu_seconds(mitsuba(rays)) if mitsuba else np.nan,
            ]
        )
        figures = pose_figures(
            knots, world.models, world.network.origin, np.inf, lidar.site.body_beside_mount
        )
        ours, reference = (
            caster.cast(packets, figures).distances
            for caster in (lidar.caster(world), world.ray_caster)
        )
        agreements.append(np.isclose(ours, reference, rtol=0, atol=0.01).mean())
    ours_s, open3d_s, mitsuba_s = np.median(times[1:], axis=0).tolist()
    rays_fired = lidar.pattern.rays["time"].size
    return Figure(
        rays_fired, ours_s, open3d_s, mitsuba_s if mitsuba else None, float(np.mean(agreements))
    )


def _mitsuba(triangles: Floats) -> Callable[[Floats], Callable[[], None]] | None:
    """If it is installed: what takes (n, 6) rays in, and returns their cast, ready to be timed."""
    try:
        import drjit  # noqa: PLC0415
        import mitsuba  # noqa: PLC0415

        mitsuba.set_variant("llvm_ad_rgb")
    except ImportError:
        return None
    drjit.set_thread_count(1)
    mesh = mitsuba.Mesh("world", 3 * len(triangles), len(triangles))
    parameters = mitsuba.traverse(mesh)
    parameters["vertex_positions"] = triangles.ravel()
    parameters["faces"] = np.arange(3 * len(triangles), dtype=np.uint32)
    parameters.update()
    scene = mitsuba.load_dict({"type": "scene", "world": mesh})

    def prepared(rays: Floats) -> Callable[[], None]:
        ray = mitsuba.Ray3f(
            mitsuba.Point3f(rays[:, :3].T.copy()), mitsuba.Vector3f(rays[:, 3:].T.copy())
        )
        drjit.eval(ray)
        drjit.sync_thread()

        def cast() -> None:
            hit = scene.ray_intersect_preliminary(ray, coherent=True)
            drjit.eval(hit.t, hit.prim_index)
            drjit.sync_thread()

        return cast

    return prepared
