"""Raindrops and snowflakes in front of the lens, drawn over the finished picture."""

import functools

import numpy as np

from awsim_py.core.arrays import Floats, Ints, Records, finite_rows
from awsim_py.core.geometry import Pose
from awsim_py.core.randomness import random_stream
from awsim_py.core.snapshot import Snapshot
from awsim_py.jit.decorators import lean_kernel
from awsim_py.scene.render.lens import Lens

_CELL_M = 16.0
"""The air repeats after this distance. Particles further off count as haze."""
_EXPOSURE_S = 1 / 50
_NEAREST_M = 0.7
_BAND_ROWS = 64
# Particles in a cell at 1 mm/h, their diameter in m, and their velocity in m/s.
_RAIN, _SNOW = (5000, 0.002, (0.5, 0.2, -7.0)), (22_000, 0.012, (0.4, 0.2, -1.2))

_STREAK = np.dtype(
    [
        ("start", "f8", 2),  # column and row
        ("move", "f8", 2),  # pixels, during the exposure
        ("depth", "f8"),  # m
        ("diameter", "f8"),  # pixels
    ]
)


def draw_precipitation(
    colour: Ints, depth: Floats, camera: Pose, lens: Lens, now: Snapshot, brightness: float
) -> None:
    weather, ego = now.weather, now.ego
    for rate, (count, size, velocity) in ((weather.rain_mm_h, _RAIN), (weather.snow_mm_h, _SNOW)):
        if not rate:
            continue
        starts = _particles(int(count * rate**0.6), size)
        # A fisheye sees a little behind itself.
        middle = camera.position + camera.rotation[:, 2] * _CELL_M / (3 if lens.is_fisheye else 2)
        places = (
            starts + np.multiply(velocity, now.time_ns / 1e9) - middle
        ) % _CELL_M - _CELL_M / 2
        seen = (places + middle - camera.position) @ camera.rotation
        streak = (velocity - ego.pose.rotation @ ego.velocity) @ camera.rotation * _EXPOSURE_S
        _draw(colour, depth, seen, streak, size, lens, 255 * brightness)


@functools.lru_cache(maxsize=2)
def _particles(count: int, size: float) -> Floats:
    """(count, 3) m, within a cell."""
    return random_stream(0, f"precipitation/{size}").random((count, 3)) * _CELL_M


def _draw(
    colour: Ints,
    depth: Floats,
    particles: Floats,
    streak: Floats,
    size: float,
    lens: Lens,
    shade: float,
) -> None:
    """`particles` is (n, 3), and `streak` (3,) their motion, in metres in the optical frame."""
    pixels = lens.project(particles)
    columns, rows = pixels.T
    is_in = (columns >= 0) & (columns < lens.width) & (rows >= 0) & (rows < lens.height)
    starts, pixels = particles[is_in], pixels[is_in]
    ends = starts + streak
    near, far = (
        np.linalg.norm(at, axis=1) if lens.is_fisheye else at[:, 2] for at in (starts, ends)
    )
    streaks = np.empty(len(starts), _STREAK)
    streaks["start"], streaks["move"] = pixels, lens.project(ends) - pixels
    streaks["depth"], streaks["diameter"] = np.abs(starts[:, 2]), lens.fx * size / near
    is_drawn = (np.minimum(near, far) >= _NEAREST_M) & finite_rows(streaks["move"])
    # In this order, each streak finds most of its pixels in the CPU's cache.
    order = np.argsort(pixels[:, 1] // _BAND_ROWS * lens.width + pixels[:, 0])
    _streaks(colour, depth, streaks[order[is_drawn[order]]], shade)


@lean_kernel
def _streaks(colour: Ints, depth: Floats, streaks: Records, shade: float) -> None:
    height, width = depth.shape
    for streak in streaks:
        (x, y), (dx, dy) = streak["start"], streak["move"]
        z, diameter = streak["depth"], streak["diameter"]
        side = max(int(diameter), 1)
        steps = int(max(abs(dx), abs(dy)) / side) + 1
        opacity = min(diameter, 1) * max(0.85 / steps**0.3, 0.25)
        for step in range(steps):
            left, top = int(x + dx * step / steps), int(y + dy * step / steps)
            for row in range(max(top, 0), min(top + side, height)):
                for column in range(max(left, 0), min(left + side, width)):
                    if z < abs(depth[row, column]):
                        for channel in range(3):
                            level = colour[row, column, channel]
                            colour[row, column, channel] += int(opacity * max(shade - level, 0))
