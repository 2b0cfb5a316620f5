"""Driving by AWSIM's keys. Terminals report no release, so a `press` lasts a moment, and repeats.

A browser knows what is held down, and says so with `hold`.
"""

import math
from dataclasses import replace

from awsim_py.core.snapshot import ControlMode, Gear, Lamps
from awsim_py.core.state import Stateful
from awsim_py.vehicle.command import Command
from awsim_py.vehicle.dynamics import STANDSTILL
from awsim_py.vehicle.ego import HOLD, Ego
from awsim_py.vehicle.keys import Key

HELP = (
    "↑ throttle, ↓ brake, ← → steer, space stop, D R N P gears, 1 2 indicators, 3 hazard, "
    "4 lamps off, C hand back"
)

_PRESS_S = 0.6
"""Longer than the usual wait before a held key repeats."""
_PEDALS = {"up": 2.0, "down": -4.0, "space": -7.0}
"""m/s²."""
_GEARS = {"d": Gear.DRIVE, "r": Gear.REVERSE, "n": Gear.NEUTRAL, "p": Gear.PARK}
_INDICATORS = {"1": Lamps.LEFT, "2": Lamps.RIGHT, "3": Lamps.NONE, "4": Lamps.NONE}
_SIDEWAYS = 4.0
"""m/s² at the most lock that the keys give."""
_NOTCHES = 6
_CENTRING_S, _TURNING_S = 0.4, 0.7
"""For the wheel to come back from full lock, and to get there under a key that is held."""


class Keyboard(Stateful):
    """It takes over in the ego's present gear, and brakes to a stop unless a key says otherwise."""

    STATE = ("_command", "_pedal", "_pedal_s", "_lock", "_lock_s", "_held_pedal", "_held_lock")

    def __init__(self, ego: Ego, dt: float) -> None:
        self._ego, self._dt = ego, dt
        self._command = Command(gear=ego.status.gear, mode=ControlMode.MANUAL)
        self._pedal, self._pedal_s, self._lock, self._lock_s = HOLD, math.inf, 0.0, 0.0
        self._held_pedal = self._held_lock = 0.0

    def press(self, key: Key) -> None:
        if key in _PEDALS:
            self._pedal, self._pedal_s = _PEDALS[key], math.inf if key == "space" else _PRESS_S
        elif key in _GEARS:
            self._command = replace(self._command, gear=_GEARS[key])
        elif key in _INDICATORS:
            self._command = replace(self._command, indicator=_INDICATORS[key], hazard=key == "3")
        else:
            side = 1 if key == "left" else -1
            self._lock = side * min(max(side * self._lock, 0) + 1 / _NOTCHES, 1)
            self._lock_s = _PRESS_S
        if self._pedal == HOLD and not self._held_pedal:
            self._pedal_s = 0.0

    def hold(self, throttle: float, brake: float, steering: float) -> None:
        """Shares of the most. The brake wins over the throttle, which takes the car out of P."""
        pedal = _PEDALS["down"] * brake or _PEDALS["up"] * throttle
        if pedal != self._held_pedal or self._pedal == HOLD:  # Steering does not undo a Space.
            self._pedal, self._pedal_s = pedal, math.inf if pedal else 0.0
        self._held_pedal, self._held_lock = pedal, steering
        if pedal > 0 and self._command.gear == Gear.PARK:
            self._command = replace(self._command, gear=Gear.DRIVE)

    def drive(self) -> Command:
        """Call it once a tick."""
        vehicle, speed = self._ego.vehicle, self._ego.speed
        self._pedal_s, self._lock_s = self._pedal_s - self._dt, self._lock_s - self._dt
        if self._lock_s < 0:
            away = self._held_lock - self._lock
            turn = self._dt / (_CENTRING_S if away * self._lock < 0 else _TURNING_S)
            self._lock += min(max(away, -turn), turn)
        most = min(
            math.atan2(_SIDEWAYS * vehicle.wheel_base, speed**2), vehicle.max_steer_angle_rad
        )
        idle = HOLD if abs(speed) < STANDSTILL else 0.0
        return replace(
            self._command,
            steering_angle=self._lock * most,
            acceleration=self._pedal if self._pedal_s > 0 else idle,
        )
