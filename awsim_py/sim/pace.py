"""How a live run has been told to go. It is no part of the state, so a reset keeps it."""

from collections.abc import Callable
from dataclasses import dataclass

from awsim_py.core.clock import TimeScale
from awsim_py.scenario import requests
from awsim_py.vehicle.command import Command

Tick = Callable[[Command | None], None]
"""Advances the run once. A command given here takes the place of the one from ROS."""
TimeSource = Callable[[Tick, float], None]
"""Waits up to so many seconds for another program, and takes the ticks that it asks for."""


@dataclass
class Pace:
    time_scale: TimeScale
    paused: bool = False
    steps: int = 0
    """Ticks still to take while paused."""
    time_source: TimeSource | None = None
    """It takes the place of the wall clock."""

    def handle(self, request: requests.Pause | requests.Step | requests.SetTimeScale) -> None:
        match request:
            case requests.Pause():
                self.paused, self.steps = request.paused, 0
            case requests.Step():
                self.paused, self.steps = True, self.steps + request.ticks
            case requests.SetTimeScale():
                self.time_scale = request.time_scale
