"""Raindrops and snowflakes in front of the lens, drawn over the finished picture."""

import numpy as np

from awsim_py.arrays import Floats, Ints, lean_kernel
from awsim_py.geometry import Pose
from awsim_py.randomness import random_stream
from awsim_py.scene.render.lens import Lens
from awsim_py.snapshot import Snapshot

_CELL_M = 16.0
"""The air repeats after this distance. Particles further off count as haze."""
_EXPOSURE_S = 1 / 50
# Particles in a cell at 1 mm/h, their diameter in m, and their velocity in m/s.
_RAIN, _SNOW = (5000, 0.002, (0.5, 0.2, -7.0)), (22_000, 0.012, (0.4, 0.2, -1.2))


def draw_precipitation(
    colour: Ints, depth: Floats, camera: Pose, lens: Lens, now: Snapshot, brightness: float
) -> None:
    weather, ego = now.weather, now.ego
    for rate, (count, size, velocity) in ((weather.rain_mm_h, _RAIN), (weather.snow_mm_h, _SNOW)):
        starts = (
            random_stream(0, f"precipitation/{size}").random((int(count * rate**0.6), 3)) * _CELL_M
        )
        middle = camera.position + camera.rotation[:, 2] * _CELL_M / 2
        places = (
            starts + np.multiply(velocity, now.time_ns / 1e9) - middle
        ) % _CELL_M - _CELL_M / 2
        seen = (places + middle - camera.position) @ camera.rotation
        streak = (velocity - ego.pose.rotation @ ego.velocity) @ camera.rotation * _EXPOSURE_S
        _streaks(colour, depth, seen, streak, size, lens, 255 * brightness)


@lean_kernel
def _streaks(
    colour: Ints,
    depth: Floats,
    particles: Floats,
    streak: Floats,
    size: float,
    lens: Lens,
    shade: float,
) -> None:
    for particle in particles:
        z, end_z = particle[2], particle[2] + streak[2]
        if min(z, end_z) < 0.7:
            continue
        x, y = lens.fx * particle[0] / z + lens.cx, lens.fy * particle[1] / z + lens.cy
        if not (0 <= x < lens.width and 0 <= y < lens.height):
            continue
        dx = lens.fx * (particle[0] + streak[0]) / end_z + lens.cx - x
        dy = lens.fy * (particle[1] + streak[1]) / end_z + lens.cy - y
        diameter = lens.fx * size / z
        side = max(int(diameter), 1)
        steps = int(max(abs(dx), abs(dy)) / side) + 1
        opacity = min(diameter, 1) * max(0.85 / steps**0.3, 0.25)
        for step in range(steps):
            left, top = int(x + dx * step / steps), int(y + dy * step / steps)
            for row in range(max(top, 0), min(top + side, lens.height)):
                for column in range(max(left, 0), min(left + side, lens.width)):
                    if z < depth[row, column]:
                        pixel = colour[row, column]
                        for channel in range(3):
                            pixel[channel] += int(opacity * max(shade - pixel[channel], 0))
