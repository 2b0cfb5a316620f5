"""How a live run has been told to go. It is no part of the state, so a reset keeps it."""

from dataclasses import dataclass

from awsim_py.core.clock import TimeScale
from awsim_py.scenario import requests


@dataclass
class Pace:
    time_scale: TimeScale
    paused: bool = False
    steps: int = 0
    """Ticks still to take while paused."""

    def handle(self, request: requests.Pause | requests.Step | requests.SetTimeScale) -> None:
        match request:
            case requests.Pause():
                self.paused, self.steps = request.paused, 0
            case requests.Step():
                self.paused, self.steps = True, self.steps + request.ticks
            case requests.SetTimeScale():
                self.time_scale = request.time_scale
