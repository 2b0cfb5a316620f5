"""Two-wheelers lean into a turn until gravity balances it."""

import math

from awsim_py.core.geometry import GRAVITY
from awsim_py.jit.decorators import subroutine

_MOST_LEAN = 0.6
_LAG_S = 0.3
"""It keeps a rider from twitching at each kink of a lane."""


@subroutine
def leaned(roll: float, speed: float, yaw_rate: float, elapsed_s: float) -> float:
    """The roll in rad after this time. It is negative in a left turn."""
    balanced = min(max(-math.atan(speed * yaw_rate / GRAVITY), -_MOST_LEAN), _MOST_LEAN)
    return roll + (balanced - roll) * elapsed_s / (_LAG_S + elapsed_s)
