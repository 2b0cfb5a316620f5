"""The `clock` node: the FixedUpdate loop. It alone reads the wall clock, to pace the ticks."""

import logging
import math
import threading
import time
from collections.abc import Callable

from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from awsim_py.clock import NANOSECONDS, ClockSettings, Pacer
from awsim_py.ros.catalogue import CLOCK, CLOCK_STREAM
from awsim_py.ros.followers import Followers
from awsim_py.ros.internal import HEARTBEAT_S, PROGRESS, Progress
from awsim_py.ros.pipeline import Outlet

_REPORT_SLOWING_S = 10.0

logger = logging.getLogger(__name__)


class ClockNode(Node):
    def __init__(self, settings: ClockSettings) -> None:
        super().__init__("clock")
        self._settings = settings
        self._start_ns, self._outside_ns, self._outside_changed = 0, -1, threading.Condition()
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
            self._wait_for_outside(0, stop)
            self._start_ns = max(self._outside_ns, 0)
        else:
            self._start_ns = (
                time.time_ns() // 10**6 * 10**6 if start == "now" else start * NANOSECONDS
            )
        return self._start_ns

    def run(
        self,
        fixed_update: Callable[[], None],
        duration: float | None,
        stop: threading.Event,
        idle: Callable[[], None],
    ) -> None:
        """Call `fixed_update` once per tick. `idle` is called while a sensor holds the clock up."""
        last_tick = self._settings.ticks(duration) if duration else math.inf
        pacer, tick = Pacer(self._settings, time.monotonic()), 0
        reported_at, reported_loss = time.monotonic(), 0.0
        while tick < last_tick and not stop.is_set():
            now = time.monotonic()
            if self._settings.start == "external":
                if not self._wait_for_outside(self._time_ns(tick + 1), stop):
                    break
            elif delay := pacer.delay(now):
                stop.wait(delay)
            fixed_update()
            tick += 1
            self._wait_for_followers(tick, tick == last_tick, stop, idle)
            if now - reported_at > _REPORT_SLOWING_S:
                if pacer.lost_s > reported_loss and not self._settings.lockstep_period_s:
                    logger.warning(
                        "The machine fell behind, so simulated time slowed: "
                        "%.1f of the last %.0f s were lost.",
                        pacer.lost_s - reported_loss,
                        now - reported_at,
                    )
                reported_at, reported_loss = now, pacer.lost_s

    def _wait_for_followers(
        self, tick: int, finishing: bool, stop: threading.Event, idle: Callable[[], None]
    ) -> None:
        while not stop.is_set() and (
            late := self.followers.behind(tick, 2 * HEARTBEAT_S, finishing)
        ):
            idle()
            # `/clock` is best effort, so a sensor may be waiting for a time that it never got.
            if any(report.done >= report.clock for report in late):
                for outlet in self.outlets:
                    outlet.publishers[CLOCK].publish(
                        Clock(clock=Time(nanoseconds=self._time_ns(tick)).to_msg())
                    )

    def _time_ns(self, tick: int) -> int:
        return self._start_ns + tick * self._settings.step_ns

    def _wait_for_outside(self, time_ns: int, stop: threading.Event) -> bool:
        with self._outside_changed:
            while self._outside_ns < time_ns and not stop.is_set():
                self._outside_changed.wait(0.1)
        return not stop.is_set()

    def _on_outside_time(self, message: Clock) -> None:
        time_ns = Time.from_msg(message.clock).nanoseconds
        if time_ns < self._outside_ns:
            logger.warning("/clock went back. The simulation waits until it has caught up.")
        with self._outside_changed:
            self._outside_ns = time_ns
            self._outside_changed.notify()
