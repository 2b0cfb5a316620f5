"""A wheel or a pad, from sensor_msgs/Joy, as requests."""

import logging
import math
import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Joy

from awsim_py.ros.streams import Message
from awsim_py.scenario.requests import Errand, Hold, Press
from awsim_py.settings.control import JoySettings
from awsim_py.sim.simulation import Simulation
from awsim_py.vehicle.drivers import MANUAL
from awsim_py.vehicle.keys import Key

_PEDAL_PLAY = 0.05
"""The share of a pedal's travel that does nothing, so that noise never takes the car over."""
_SILENCE_S = 0.5
"""`joy_node` repeats itself ten times within this, unless its device has been unplugged."""
_CROSS_KEYS: tuple[tuple[Key, Key], ...] = (("n", "p"), ("d", "r"))
"""Left and right, then up and down."""

logger = logging.getLogger(__name__)


class Layout(NamedTuple):
    """As ROS's `joy_node` reports a device on Linux. Left and up are positive."""

    steering_axis: int
    throttle_axis: int
    brake_axis: int
    pedal_at_rest: int
    cross_axes: tuple[int, int]
    buttons: dict[int, Key]


LAYOUTS = {
    "g29": Layout(0, 2, 3, -1, (4, 5), {5: "1", 4: "2", 8: "3", 0: "4", 9: "c"}),
    "xbox": Layout(0, 5, 2, 1, (6, 7), {4: "1", 5: "2", 3: "3", 0: "4", 7: "c"}),
    "xbox_bluetooth": Layout(0, 4, 5, 1, (6, 7), {6: "1", 7: "2", 4: "3", 0: "4", 11: "c"}),
}


class Joystick:
    def __init__(self, settings: JoySettings, simulation: Simulation) -> None:
        assert settings.device
        own = settings.model_dump(include=set(Layout._fields), exclude_none=True)
        self._layout = LAYOUTS[settings.device]._replace(**own)
        self._topic, self._simulation = settings.topic, simulation
        self._held: list[Key] = []
        self._moved_axes: set[int] = set()
        self._last, self._heard_at, self._has_warned = Hold(), 0.0, False

    def listen(self, node: Node) -> None:
        node.create_subscription(Joy, self._topic, self.take, qos_profile_sensor_data)
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        node.create_timer(_SILENCE_S, self.check_silence, clock=steady)

    def take(self, message: Message) -> None:
        layout, axes = self._layout, message.axes
        needed = max(layout.steering_axis, layout.throttle_axis, layout.brake_axis) + 1
        if len(axes) < needed or not all(map(math.isfinite, axes)):
            if not self._has_warned:
                logger.warning(
                    "%s is ignored unless it has %d finite axes. Check the setting joy.device.",
                    self._topic,
                    needed,
                )
            self._has_warned = True
            return
        held = self._keys(axes, message.buttons)
        for key in held:
            if key not in self._held:
                self._simulation.requests.put(Press(key=key), self._topic)
        self._held, self._heard_at = held, time.monotonic()
        throttle, brake = (
            self._pedal(axes, at) for at in (layout.throttle_axis, layout.brake_axis)
        )
        steering = min(max(axes[layout.steering_axis], -1.0), 1.0)
        self._hold(Hold(throttle=throttle, brake=brake, steering=steering))

    def _hold(self, hold: Hold) -> None:
        """An idle device keeps repeating itself, which must not overrule the keys."""
        if not hold == self._last == Hold():
            self._simulation.requests.put(Errand(work=partial(self._apply, hold)), self._topic)
        self._last = hold

    def _apply(self, hold: Hold) -> None:
        """A wheel stays where it was left, so steering alone must not take the car over.

        Who drives is known only between ticks, after the requests that came earlier.
        """
        if hold.throttle or hold.brake or self._simulation.subsystems.driving.name == MANUAL:
            self._simulation.handle(hold)

    def check_silence(self) -> None:
        if time.monotonic() > self._heard_at + _SILENCE_S:
            self._hold(Hold())
            self._moved_axes.clear()  # It may be plugged in again.

    def _keys(self, axes: Sequence[float], buttons: Sequence[int]) -> list[Key]:
        layout = self._layout
        keys = [key for at, key in layout.buttons.items() if at < len(buttons) and buttons[at]]
        for at, (positive, negative) in zip(layout.cross_axes, _CROSS_KEYS, strict=True):
            is_free = at not in (layout.steering_axis, layout.throttle_axis, layout.brake_axis)
            if is_free and at < len(axes) and abs(axes[at]) > 0.5:
                keys.append(positive if axes[at] > 0 else negative)
        return keys

    def _pedal(self, axes: Sequence[float], at: int) -> float:
        """From 0 to 1. A driver reports 0, which is half way down, until the pedal first moves."""
        if axes[at]:
            self._moved_axes.add(at)
        travel = (1 - axes[at] * self._layout.pedal_at_rest) / 2 if at in self._moved_axes else 0.0
        return min(max((travel - _PEDAL_PLAY) / (1 - _PEDAL_PLAY), 0.0), 1.0)
