"""The ego's inputs. Autoware and the autopilot drive through the same ones."""

import math
from dataclasses import dataclass, replace
from enum import Enum
from numbers import Integral
from typing import Any, TypeVar

from awsim_py.core.errors import InputError
from awsim_py.core.snapshot import ControlMode, Gear, Lamps

Choice = TypeVar("Choice", bound=Enum)


@dataclass(frozen=True)
class Command:
    """The defaults are the state at start: parked, and ready for Autoware."""

    steering_angle: float = 0.0
    """rad at the virtual front tyre, positive to the left."""
    acceleration: float = 0.0
    """m/s² along the selected gear; negative brakes."""
    gear: Gear = Gear.PARK
    indicator: Lamps = Lamps.NONE
    hazard: bool = False
    mode: ControlMode = ControlMode.AUTONOMOUS
    twist: tuple[float, float] | None = None
    """m/s and rad/s to follow, in place of the steering, the acceleration and the gear."""


def checked(command: Command) -> Command:
    """A program's own command, with names and plain numbers turned into the members they mean."""
    if not isinstance(command, Command):
        raise InputError(f"{command!r} is no Command. Give a time as step(seconds=...).")
    try:
        steering, acceleration = float(command.steering_angle), float(command.acceleration)
        speed, rate = map(float, (0, 0) if command.twist is None else command.twist)
    except (TypeError, ValueError):
        raise InputError(
            f"{command} needs a number for steering_angle and acceleration, and two for a twist."
        ) from None
    if not all(map(math.isfinite, (steering, acceleration, speed, rate))):
        raise InputError(f"{command} has NaN or infinity in it.")
    return replace(
        command,
        steering_angle=steering,
        acceleration=acceleration,
        gear=_member(Gear, command.gear, "gear"),
        indicator=_member(Lamps, command.indicator, "indicator"),
        mode=_member(ControlMode, command.mode, "mode"),
        twist=None if command.twist is None else (speed, rate),
    )


def _member(choices: type[Choice], value: Any, key: str) -> Choice:
    if isinstance(value, choices):
        return value
    is_number = isinstance(value, Integral) and not isinstance(value, Enum | bool)
    for name, member in choices.__members__.items():
        if member.value == value if is_number else name == str(value).upper():
            return member
    names = ", ".join(f"{choices.__name__}.{name}" for name in choices.__members__)
    raise InputError(f"{key}: {value!r} does not exist. Give one of {names}.")
