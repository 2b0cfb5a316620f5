"""The `clock` node: the FixedUpdate loop. It alone reads the wall clock, to pace the ticks."""

import logging
import math
import threading
import time
from collections.abc import Callable

from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock

from awsim_py.clock import ClockSettings, Pacer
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
        self._publisher = self.create_publisher(CLOCK.type, CLOCK.name, CLOCK.qos)
        self.outlet = Outlet(CLOCK_STREAM, {CLOCK: self._publisher})
        self.followers = Followers()
        self.create_subscription(
            PROGRESS.type,
            PROGRESS.name,
            lambda message: self.followers.report(Progress.from_message(message)),
            PROGRESS.qos,
        )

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
            if delay := pacer.delay(now):
                stop.wait(delay)
            fixed_update()
            tick += 1
            self._wait_for_followers(tick, tick == last_tick, stop, idle)
            if now - reported_at > _REPORT_SLOWING_S:
                if pacer.lost_s > reported_loss:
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
                self._publisher.publish(
                    Clock(clock=Time(nanoseconds=tick * self._settings.step_ns).to_msg())
                )
