"""For a controller that knows nothing of slopes: the pedal that gives its acceleration on one."""

from dataclasses import replace

from awsim_py.core.geometry import GRAVITY
from awsim_py.vehicle.command import Command
from awsim_py.vehicle.ego import Ego

_ROLLING = 0.1
"""m/s. Slower than this, a brake stays a brake and a push a push, or it could not stop or go."""


def compensated(command: Command, ego: Ego) -> Command:
    direction = command.gear.direction
    climb = direction * GRAVITY * ego.grade
    if direction * ego.speed < _ROLLING:
        climb = max(climb, 0.0) if command.acceleration > 0 else min(climb, 0.0)
    return replace(command, acceleration=command.acceleration + climb)
