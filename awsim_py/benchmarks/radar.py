"""A radar's frame, with and without its messages, beside Open3D's bare cast of a VLP-16's rays."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from awsim_py.benchmarks.timing import busy_town, cpu_seconds, moments
from awsim_py.ros.messages.sensors import sensor_stream
from awsim_py.ros.pipeline import serialised
from awsim_py.scene.rays.open3d_tracer import unpacked
from awsim_py.sensors.lidar.firing import aimed
from awsim_py.sensors.lidar.sensor import Lidar
from awsim_py.sensors.radar.presets import PRESETS

FRAMES, APART_S = 60, 0.25


@dataclass(frozen=True)
class Figure:
    """Times are the median CPU seconds of a frame."""

    detections: int
    reading_s: float
    messages_s: float
    open3d_s: float


def measure() -> dict[str, Figure]:
    """For each preset, on the front bumper."""
    radars = {
        f"sensors.{model}": {"kind": "radar", "model": model, "frame_id": "bumper"}
        for model in PRESETS
    }
    simulation = busy_town({"frames.bumper": {"x": 3.8, "z": 0.5}, **radars})
    build, world = simulation.settings.build_sensor, simulation.world
    streams = {model: sensor_stream(build(model, world)) for model in PRESETS}
    lidar = build("lidar_top", world)
    assert isinstance(lidar, Lidar)
    rows: dict[str, list[tuple[float, ...]]] = {model: [] for model in PRESETS}
    order = deque(streams.items())
    for past in moments(simulation, FRAMES + 1, APART_S):
        rays = unpacked(aimed(lidar.volley(past[-1:])))
        open3d_s = cpu_seconds(world.static_scene.cast_rays, rays)
        order.rotate()  # The first finds the caches cold, so they take turns.
        for model, stream in order:
            reading_s, reading = cpu_seconds(stream.read, past), stream.read(past)
            messages_s = cpu_seconds(serialised, stream, reading)
            rows[model].append((len(reading.detections), reading_s, messages_s, open3d_s))
    medians = {model: np.median(table[1:], axis=0).tolist() for model, table in rows.items()}
    return {model: Figure(round(count), *times) for model, (count, *times) in medians.items()}
