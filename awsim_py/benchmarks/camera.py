"""A whole 1080p frame, with depth and ids, beside a bare Open3D cast of the same pixels."""

from dataclasses import dataclass

import numpy as np

from awsim_py.benchmarks.timing import busy_town, cpu_seconds, moments
from awsim_py.sensors.camera import LAYERS, Camera

CASES = {"day": 10.5, "night": 22.0}
QUALITIES = ("fast", "standard")
STRETCHES, APART_S, FRAMES = 8, 5.0, 10
"""Each stretch is a second of consecutive frames, so redrawn shadow maps count as they occur."""


@dataclass(frozen=True)
class Figure:
    """Times are the mean CPU seconds of a frame."""

    frame_s: float
    open3d_s: float


def measure(hour: float) -> dict[str, Figure]:
    """By quality. They take turns on the same snapshots."""
    simulation = busy_town({"sensors.camera.outputs": list(LAYERS), "time_of_day": hour})
    world = simulation.world
    camera = simulation.settings.build_sensor("camera", world)
    assert isinstance(camera, Camera)
    cameras = {
        quality: camera.settings.model_copy(update={"quality": quality}).build(camera.site)
        for quality in QUALITIES
    }
    lens, period = camera.lens, camera.site.gate.period_ticks
    rows, columns = np.indices((lens.height, lens.width)).reshape(2, -1)
    directions = np.column_stack(
        [(columns - lens.cx) / lens.fx, (rows - lens.cy) / lens.fy, 0 * rows + 1]
    )
    rays, peers = np.empty((len(directions), 6), np.float32), []
    ours: dict[str, list[float]] = {quality: [] for quality in QUALITIES}
    for past in moments(simulation, STRETCHES, APART_S):
        for quality, each in cameras.items():
            frames = [each.read([now]) for now in past[-1 - FRAMES * period :: period]]
            frames.pop(0)["rgb"]
            while frames:
                ours[quality].append(cpu_seconds(frames.pop(0).__getitem__, "rgb"))
        pose = camera.site.pose(past[-1 - FRAMES * period // 2])
        rays[:, :3] = pose.position - world.network.origin
        rays[:, 3:] = directions @ pose.rotation.T
        peers.append(cpu_seconds(world.static_scene.cast_rays, rays))
    peer = float(np.mean(peers))
    return {quality: Figure(float(np.mean(times)), peer) for quality, times in ours.items()}
