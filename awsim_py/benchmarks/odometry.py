"""KISS-ICP, as it comes, on a drive through the built-in town: is the data fit for odometry?"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from awsim_py.benchmarks.timing import busy_town

SECONDS, SEEDS = 60.0, (0, 1)


@dataclass(frozen=True)
class Figure:
    driven_m: float
    final_error_m: float
    worst_error_m: float


def measure(seed: int) -> Figure:
    from kiss_icp.config import load_config  # noqa: PLC0415 - only this benchmark needs it
    from kiss_icp.kiss_icp import KissICP  # noqa: PLC0415

    simulation = busy_town(
        {"sensors.lidar_top.model": "VelodyneVLP32C", "traffic.npcs": None, "seed": seed}
    )
    lidar = simulation.settings.build_sensor("lidar_top", simulation.world)
    odometry, poses, estimates = KissICP(load_config(None)), [], []
    for _ in range(round(SECONDS / lidar.site.gate.period_s)):
        past = [simulation.snapshot, *(simulation.step() for _ in range(lidar.span_ticks))]
        points = lidar.read(past).points
        times = points["time_stamp"] / 1e9 / lidar.site.gate.period_s
        odometry.register_frame(structured_to_unstructured(points[["x", "y", "z"]], float), times)
        # It moves each scan to the end of its sweep.
        poses.append(lidar.site.pose(past[-1]))
        estimates.append(odometry.last_pose[:3, 3].copy())
    truth = (np.array([pose.position for pose in poses]) - poses[0].position) @ poses[0].rotation
    errors = np.linalg.norm(np.array(estimates) - truth, axis=1)
    return Figure(
        float(np.linalg.norm(np.diff(truth, axis=0), axis=1).sum()), errors[-1], errors.max()
    )
