"""The shapes in which a speed or a lateral offset goes from one value to another."""

import math
from typing import Literal, NamedTuple

Shape = Literal["step", "linear", "cubic", "sinusoidal"]
Dimension = Literal["time", "distance", "rate"]

PEAK_RATE: dict[Shape, float] = {"step": 0, "linear": 1, "cubic": 1.5, "sinusoidal": math.pi / 2}
"""For a change of 1 in a time of 1."""
PEAK_ACCELERATION: dict[Shape, float] = {
    "step": 0, "linear": 6, "cubic": 6, "sinusoidal": math.pi**2 / 2,
}  # fmt: skip
"""The same for its second derivative. A line has none, and takes as long as a cubic."""
_STIFFNESS = 0.4
"""1/m: a spring pulls with this share of the allowed acceleration for each metre."""


class Dynamics(NamedTuple):
    shape: Shape
    dimension: Dimension
    value: float

    def extent(self, change: float) -> float:
        """The seconds, or for a distance the metres, that a change takes. A rate is the peak's."""
        if self.shape == "step":
            return 0.0
        if self.dimension != "rate":
            return abs(self.value)
        if abs(change) < 1e-9:
            return 0.0
        return PEAK_RATE[self.shape] * abs(change / self.value) if self.value else math.inf


def eased(shape: Shape, share: float) -> float:
    """How much of the change has been made after this share of its extent."""
    if share >= 1 or shape == "step":
        return 1.0
    if shape == "sinusoidal":
        return (1 - math.cos(math.pi * share)) / 2
    return share * share * (3 - 2 * share) if shape == "cubic" else share


def spring(error: float, speed: float, most_acceleration: float) -> float:
    """m/s² that close an error without overshoot. `speed` is that at which it is closing."""
    stiffness = _STIFFNESS * most_acceleration
    return stiffness * error - 2 * math.sqrt(stiffness) * speed


def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
