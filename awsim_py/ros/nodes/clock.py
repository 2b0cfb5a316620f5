"""The `clock` node: the FixedUpdate loop. It alone reads the wall clock, to pace the ticks."""

import logging
import math
import threading
import time
from typing import Any, Protocol

from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from awsim_py.core.clock import NANOSECONDS, ClockSettings, Pacer
from awsim_py.ros.catalogue import CLOCK, CLOCK_STREAM
from awsim_py.ros.pipeline import Outlet
from awsim_py.ros.remote.followers import Followers
from awsim_py.ros.remote.internal import HEARTBEAT_S, PROGRESS, Progress
from awsim_py.ros.streams import Message
from awsim_py.sim.pace import Pace, TimeSource
from awsim_py.vehicle.command import Command

_REPORT_SLOWING_S, _NOTICEABLE_S = 10.0, 0.1
_LONGEST_WAIT_S = 0.02
"""Requests are looked at this often."""

logger = logging.getLogger(__name__)


class Loop(Protocol):
    def between_ticks(self) -> bool:
        """False ends the run."""

    def fixed_update(self, instead: Command | None = None) -> int:
        """Returns the new time in ns. `instead` takes the place of the command from ROS."""

    def idle(self) -> None:
        """While time stands still."""


class ClockNode(Node):
    def __init__(self, settings: ClockSettings) -> None:
        super().__init__("clock")
        self._settings = settings
        self._now_ns, self._outside_ns, self._outside_changed = 0, -1, threading.Condition()
        self.outlets = []
        if settings.start == "external":
            self.create_subscription(CLOCK.type, CLOCK.name, self._on_outside_time, CLOCK.qos)
        else:
            publisher = self.create_publisher(CLOCK.type, CLOCK.name, CLOCK.qos)
            self.outlets.append(Outlet(CLOCK_STREAM, {CLOCK: publisher}))
        self.followers = Followers()
        self.create_subscription(
            PROGRESS.type,
            PROGRESS.name,
            lambda message: self.followers.report(Progress.from_message(message)),
            PROGRESS.qos,
        )

    def choose_start(self, stop: threading.Event) -> int:
        """The time of tick 0 in ns. Call it when all is ready to run."""
        start = self._settings.start
        if start == "external":
            logger.info("Waiting for another node's /clock.")
            while not (stop.is_set() or self._outside_reaches(0)):
                pass
            self._now_ns = max(self._outside_ns, 0)
        else:
            self._now_ns = (
                time.time_ns() // 10**6 * 10**6 if start == "now" else start * NANOSECONDS
            )
        return self._now_ns

    def run(self, loop: Loop, pace: Pace, duration: float | None, stop: threading.Event) -> None:
        step_ns = self._settings.step_ns
        end_ns = self._now_ns + self._settings.ticks(duration) * step_ns if duration else math.inf
        self._pacer = Pacer(self._settings.fixed_timestep, time.monotonic())
        self._reported_at, self._reported_loss = time.monotonic(), 0.0
        if pace.time_source:
            self._follow(pace.time_source, loop, pace, duration, stop)
            return
        while self._now_ns < end_ns and not stop.is_set() and loop.between_ticks():
            is_stepping = pace.paused
            if pace.paused and not pace.steps:
                self._stand_still(loop, stop)
            elif self._is_due(pace, stop):
                loop.fixed_update()
                self._now_ns += step_ns
                pace.steps -= is_stepping
                self._wait_for_followers(loop, stop, finishing=False)
                self._report_slowing()
        self._wait_for_followers(loop, stop, finishing=True)

    def give_way(self) -> None:
        """From now on, publish `/clock` only while no other node does."""
        for outlet in self.outlets:
            outlet.publishers[CLOCK] = _UnlessRivalled(self, outlet.publishers[CLOCK])

    def _follow(
        self,
        source: TimeSource,
        loop: Loop,
        pace: Pace,
        duration: float | None,
        stop: threading.Event,
    ) -> None:
        """During a pause, the other program is kept waiting."""
        ticks_left = self._settings.ticks(duration) if duration else math.inf

        def tick(instead: Command | None) -> None:
            nonlocal ticks_left
            if ticks_left > 0 and not stop.is_set():  # One request may ask for thousands.
                self._now_ns = loop.fixed_update(instead)
                pace.steps, ticks_left = max(pace.steps - 1, 0), ticks_left - 1

        while ticks_left > 0 and not stop.is_set() and loop.between_ticks():
            if pace.paused and not pace.steps:
                self._stand_still(loop, stop)
            else:
                source(tick, _LONGEST_WAIT_S)

    def _is_due(self, pace: Pace, stop: threading.Event) -> bool:
        """It waits a short while for the next tick's time."""
        if self._settings.start == "external":
            return self._outside_reaches(self._now_ns + self._settings.step_ns)
        scale = "max" if pace.paused else pace.time_scale
        if self._pacer.is_early(time.monotonic() + _LONGEST_WAIT_S, scale):
            stop.wait(_LONGEST_WAIT_S)
            return False
        if delay := self._pacer.delay(time.monotonic(), scale):
            time.sleep(delay)
        return True

    def _stand_still(self, loop: Loop, stop: threading.Event) -> None:
        loop.idle()
        self.repeat_time()
        stop.wait(_LONGEST_WAIT_S)
        self._pacer.restart(time.monotonic())

    def _report_slowing(self) -> None:
        now, lost_s = time.monotonic(), self._pacer.lost_s
        if now - self._reported_at > _REPORT_SLOWING_S:
            if (
                lost_s - self._reported_loss >= _NOTICEABLE_S
                and not self._settings.lockstep_period_s
            ):
                logger.warning(
                    "The machine fell behind, so simulated time slowed: "
                    "%.1f of the last %.0f s were lost.",
                    lost_s - self._reported_loss,
                    now - self._reported_at,
                )
            self._reported_at, self._reported_loss = now, lost_s

    def _wait_for_followers(self, loop: Loop, stop: threading.Event, finishing: bool) -> None:
        while not stop.is_set() and (
            late := self.followers.behind(self._now_ns, 2 * HEARTBEAT_S, finishing)
        ):
            loop.idle()
            if any(report.done_ns >= report.clock_ns for report in late):
                self.repeat_time()

    def repeat_time(self) -> None:
        """`/clock` is best effort and not latched, so a node may wait for a time it never got."""
        for outlet in self.outlets:
            outlet.publishers[CLOCK].publish(Clock(clock=Time(nanoseconds=self._now_ns).to_msg()))

    def _outside_reaches(self, time_ns: int) -> bool:
        with self._outside_changed:
            return self._outside_changed.wait_for(
                lambda: self._outside_ns >= time_ns, _LONGEST_WAIT_S
            )

    def _on_outside_time(self, message: Clock) -> None:
        time_ns = Time.from_msg(message.clock).nanoseconds
        if time_ns < self._outside_ns:
            logger.warning("/clock went back. The simulation waits until it has caught up.")
        with self._outside_changed:
            self._outside_ns = time_ns
            self._outside_changed.notify()


class _UnlessRivalled:
    """A publisher that is silent while its topic has another."""

    def __init__(self, node: Node, publisher: Any) -> None:
        self._node, self._publisher = node, publisher
        self.get_subscription_count = publisher.get_subscription_count

    def publish(self, message: Message) -> None:
        if self._node.count_publishers(self._publisher.topic_name) <= 1:
            self._publisher.publish(message)
