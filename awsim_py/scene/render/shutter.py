"""Supersampling, motion blur and a rolling shutter, each as a mean of several renders."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from awsim_py.core.arrays import Floats
from awsim_py.core.geometry import YAW, Pose, rotations_from_rpy
from awsim_py.core.snapshot import Snapshot

_PLASTIC = 1.324717957244746
"""Its powers spread any number of samples evenly over a pixel."""
_EXPOSURE_STEPS, _READOUT_STEPS = 8, 32


class Take(NamedTuple):
    """One render."""

    after_s: float
    """The stamp, which is the middle of the middle row's exposure."""
    shift: tuple[float, float]
    """Of each ray, in pixels."""
    shares: Floats
    """As in `Layers`."""


def takes(height: int, samples: int, exposure_s: float, readout_s: float) -> list[Take]:
    """In the order of time. Between two instants, a row fades from the one to the other."""
    step = max(exposure_s / max(_EXPOSURE_STEPS, samples), readout_s / _READOUT_STEPS)
    times, weights = np.zeros(samples), np.ones((samples, height))
    if step > 1e-9:
        window = max(exposure_s, step)
        count = math.ceil((readout_s + window) / step - 1e-6)
        repeats = math.ceil(samples * step / window - 1e-6)
        times = ((np.arange(count) - (count - 1) / 2) * step).repeat(repeats)
        row_times = ((np.arange(height) + 0.5) / height - 0.5) * readout_s
        weights = ((window + step) / 2 - np.abs(times[:, None] - row_times)).clip(0, step) / step
    shares = (weights / np.maximum(weights.cumsum(axis=0), 1e-30)).astype(np.float32)
    return [
        Take(float(time), _shift(number if samples > 1 else 0), shares[number])
        for number, time in enumerate(times)
        if shares[number].any()
    ]


def _shift(number: int) -> tuple[float, float]:
    return (0.5 + number / _PLASTIC) % 1 - 0.5, (0.5 + number / _PLASTIC**2) % 1 - 0.5


def carried_on(now: Snapshot, seconds: float) -> Snapshot:
    """With everything moved at its present velocity, which suits a few hundredths of a second."""
    ego, actors = now.ego, now.actors.copy()
    turn = Rotation.from_rotvec(ego.angular_velocity * seconds).as_matrix()
    velocities = np.column_stack([actors["speed"], actors["drift"]])[..., None]
    actors["position"] += (rotations_from_rpy(actors["rpy"]) @ velocities)[..., 0] * seconds
    actors["rpy"][:, YAW] += actors["yaw_rate"] * seconds
    actors["travelled"] += actors["speed"] * seconds
    moved = dataclasses.replace(ego, pose=ego.pose @ Pose(ego.velocity * seconds, turn))
    return dataclasses.replace(now, ego=moved, actors=actors)
