"""What `doctor` finds out without ROS. Each check yields faults, with their remedies."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from awsim_py.core.cores import usable_cores
from awsim_py.core.errors import SetupError
from awsim_py.maps.lanelet2.files import map_folder
from awsim_py.physics.engine import mujoco
from awsim_py.scene import mapping, point_cloud
from awsim_py.scene.rays.open3d_tracer import open3d
from awsim_py.scene.settings import POINT_CLOUD_FILE
from awsim_py.scene.world import World
from awsim_py.sim.simulation import Simulation

_NEAR_M, _SIGHT_M, _ENOUGH_SHARE = 0.5, 40.0, 0.6
_TRIAL_S = 1.0


def library_faults() -> Iterator[str]:
    for load in (open3d, mujoco):
        try:
            load()
        except SetupError as error:
            yield str(error)


def cloud_faults(map_path: Path | None, world: World) -> Iterator[str]:
    """Does the point cloud beside the map show what the LiDAR will see?"""
    cloud = map_path and map_folder(map_path) / POINT_CLOUD_FILE
    if not cloud or not cloud.exists() or world.terrain:
        return
    if (share := _matched_share(cloud, world)) >= _ENOUGH_SHARE:
        return
    remedy = (
        "Give Autoware the folder from `awsim_py map export`, or set world.source to pointcloud."
    )
    other = world.settings.model_copy(update={"version": 3 - world.settings.version})
    if _matched_share(cloud, World(world.network, other)) >= _ENOUGH_SHARE:
        remedy = (
            f"It was exported from another version of that world: set `world.version: "
            f"{other.version}`, or export the map again."
        )
    yield (
        f"{cloud} does not line up with the simulated world: it has {share:.0%} of what the "
        f"LiDAR sees. {remedy}"
    )


def _matched_share(cloud: Path, world: World) -> float:
    places = mapping.viewpoints(world)
    places = places[:: len(places) // 8 + 1]
    # Flat ground would match any cloud of the same roads, so only what stands on it counts.
    seen = np.concatenate(
        [
            points[
                (np.linalg.norm(points - place, axis=1) < _SIGHT_M)
                & (points[:, 2] > place[2] - 1.7)
            ]
            for place, points in zip(places, mapping.scans(world, places), strict=True)
        ]
    )[::7]
    is_matched = np.zeros(len(seen), bool)
    for file in point_cloud.cloud_files(cloud):
        index = cKDTree(point_cloud.read_cloud(file), balanced_tree=False, compact_nodes=False)
        is_matched |= np.isfinite(index.query(seen, distance_upper_bound=_NEAR_M)[0])
    return float(is_matched.mean()) if len(seen) else 1.0


def rate_faults(simulation: Simulation) -> Iterator[str]:
    """Times a simulated second of the world, and of each sensor."""
    settings = simulation.settings
    past = [simulation.step() for _ in range(settings.clock.ticks(_TRIAL_S))]
    started = time.process_time()
    past += [simulation.step() for _ in range(settings.clock.ticks(_TRIAL_S))]
    loads = {"the world": (time.process_time() - started) / _TRIAL_S}
    for name in settings.enabled_sensors:
        sensor, costs = settings.build_sensor(name, simulation.world), []
        for _ in range(4):
            started = time.process_time()
            sensor.arrays(sensor.read(past))
            costs.append(time.process_time() - started)
        loads[name] = min(costs) * sensor.site.gate.real_hz
    scale = 1.0 if settings.clock.time_scale == "max" else settings.clock.time_scale
    cores, heaviest = usable_cores(), max(loads, key=lambda name: loads[name])
    if (factor := min(1 / loads[heaviest], cores / sum(loads.values()))) < scale:
        yield (
            f"This machine holds the sensors' rates at only {factor:.2f} of real time. The "
            f"heaviest is {heaviest}, at {loads[heaviest]:.2f} of a core. Lower its output_hz or "
            "size, or use --time-scale."
        )
