"""The ways to play a variant with its sensors: live on ROS 2 topics, or into a bag."""

import math
import signal
import threading
from dataclasses import dataclass

from awsim_py.cli.autoware import with_scenario_goal
from awsim_py.cli.simulate import drive_live
from awsim_py.core.schema import validate
from awsim_py.datasets.folders import make
from awsim_py.datasets.recording.bag import Destination
from awsim_py.datasets.scratch import scratch_folder
from awsim_py.scenario.outcome import Outcome
from awsim_py.settings.root import Settings
from awsim_py.sim.loading import load_world
from awsim_py.sim.scenario_runs import LONGEST_S
from awsim_py.sim.simulation import Simulation
from awsim_py.sim.tracing import Tracer
from awsim_py.sweeps.running import Job


@dataclass
class LivePlayer:
    """Each variant's time begins after the last one's, since subscribers cannot forget it."""

    ros_arguments: list[str]
    has_viewer: bool
    _next_start_s: int = 0

    def __call__(self, settings: Settings, job: Job) -> Outcome:
        settings, tracers = with_scenario_goal(_bounded(settings)), []
        if isinstance(start := settings.clock.start, int) and start < self._next_start_s:
            clock = settings.clock.model_copy(update={"start": self._next_start_s})
            settings = settings.model_copy(update={"clock": clock})
        handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
        simulation, _, was_stopped = drive_live(
            settings,
            self.ros_arguments,
            "one",
            Destination(job.bag) if job.bag else None,
            network=False,
            viewer=self.has_viewer,
            on_ready=lambda simulation: tracers.append(Tracer(simulation)),
        )
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if was_stopped:  # It ends the whole sweep, and not only this run.
            signal.raise_signal(signal.SIGINT)
        self._next_start_s = math.ceil(simulation.snapshot.time_ns / 1e9) + 1
        return tracers[0].outcome()


def play_into_bag(settings: Settings, job: Job) -> Outcome:
    """Call `prepare_ros` first. The bag appears only when whole, so a sweep can go on."""
    from awsim_py.datasets.recording.recorder import Recording

    assert job.bag
    Destination(job.bag).check()
    make(job.bag.parent)
    settings = _bounded(settings)
    simulation = Simulation(settings, load_world(settings))
    tracer, ticks = Tracer(simulation), settings.clock.ticks(settings.duration or LONGEST_S)
    with scratch_folder(job.bag.parent) as scratch:
        recording = Recording(simulation, workers=0)  # The variants have a core each.
        recording.write(Destination(scratch / job.bag.name), ticks, threading.Event())
        (scratch / job.bag.name).replace(job.bag)
    return tracer.outcome()


def _bounded(settings: Settings) -> Settings:
    return validate(Settings, dict(settings) | {"duration": settings.duration or LONGEST_S})
