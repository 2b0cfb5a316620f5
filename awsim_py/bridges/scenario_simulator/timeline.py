"""Turns the times of a scenario's frames into ticks, and gives each tick its stamp."""

from typing import NamedTuple

from awsim_py.bridges.scenario_simulator.wire import Message
from awsim_py.core.clock import GATE_SLACK_NS, NANOSECONDS
from awsim_py.core.errors import InputError

_LONGEST_FRAME_S = 60
_LATEST_S = 2**31 - 2 * _LONGEST_FRAME_S
"""A ROS stamp ends at 2³¹ s."""


class Moment(NamedTuple):
    """The end of a tick."""

    stamp_ns: int
    early_s: float
    """Simulated seconds from then until the frame's own time."""


class Timeline:
    """A frame has a simulated time, which sets the ticks, and a ROS time, which sets the stamps.

    The two run apart where the ROS time is the wall clock's.
    """

    def __init__(self, first: Message, step_ns: int) -> None:
        """`first` and each frame have a `time_s` and a `ros_time`."""
        self._step_ns = step_ns
        self._frame_ns, self._ros_ns = _times(first)
        self._tick_ns = self._frame_ns

    def advance(self, frame: Message) -> list[Moment]:
        """The present tick, and then each that ends by the frame's time."""
        frame_ns, ros_ns = _times(frame)
        length_ns = frame_ns - self._frame_ns
        if not 0 <= length_ns <= _LONGEST_FRAME_S * NANOSECONDS:
            raise InputError(
                f"The time {frame.time_s:g} s does not follow {self._frame_ns / 1e9:g} s. It may "
                f"stand, or advance by up to {_LONGEST_FRAME_S} s."
            )
        if ros_ns <= self._ros_ns:  # Stamps must go on, even for a client that gives none.
            ros_ns = self._ros_ns + length_ns
        rate = min((ros_ns - self._ros_ns) / length_ns, 1.0) if length_ns else 1.0
        ticks = range(self._tick_ns, frame_ns + GATE_SLACK_NS + 1, self._step_ns)
        self._frame_ns, self._ros_ns, self._tick_ns = frame_ns, ros_ns, ticks[-1]
        return [
            Moment(max(ros_ns - round((frame_ns - ns) * rate), 0), (frame_ns - ns) / NANOSECONDS)
            for ns in ticks
        ]


def _times(frame: Message) -> tuple[int, int]:
    """Its simulated time and its ROS time, in ns."""
    ros_ns = frame.ros_time.sec * NANOSECONDS + frame.ros_time.nanosec
    if not (abs(frame.time_s) < _LATEST_S and 0 <= ros_ns < _LATEST_S * NANOSECONDS):
        raise InputError(
            f"The time {frame.time_s:g} s or the ROS time {ros_ns / 1e9:g} s is out of range."
        )
    return round(frame.time_s * NANOSECONDS), ros_ns
