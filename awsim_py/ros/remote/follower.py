"""A sensor in a process of its own: it takes the environment's snapshots, timed by `/clock`."""

import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import TYPE_CHECKING, Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rosgraph_msgs.msg import Clock as ClockMessage

from awsim_py.core.errors import InputError, SetupError
from awsim_py.core.schema import hint, parse_yaml, validate
from awsim_py.core.snapshot import Snapshot
from awsim_py.core.source import SnapshotSource
from awsim_py.core.waiting import interruptible
from awsim_py.ros.messages.sensors import sensor_stream
from awsim_py.ros.nodes.sensor import SensorNode
from awsim_py.ros.nodes.udp import check_addresses
from awsim_py.ros.pipeline import Pipeline, warm_up
from awsim_py.ros.remote.direct import DirectReader
from awsim_py.ros.remote.internal import (
    HEARTBEAT_S,
    PROGRESS,
    SETTINGS,
    SNAPSHOT,
    Progress,
    snapshot_of,
)
from awsim_py.ros.session import ros_context, spinning
from awsim_py.ros.streams import Message, Topic
from awsim_py.settings.root import Settings

if TYPE_CHECKING:
    from awsim_py.scene.world import World

LEAST_SLACK_S = 0.1
"""A fast sensor may lag this far, so that the clock need not hear from it on every tick."""

logger = logging.getLogger(__name__)


def run_sensor(
    kind: str | None,
    node_name: str,
    ros_arguments: Sequence[str],
    take_signals: Callable[[], threading.Event],
    network: bool = False,
) -> None:
    """With no `kind`, it is the kit's sensor that the node is named after.

    `take_signals` gives the event that Ctrl-C sets from then on, instead of raising. `network` lets
    a LiDAR send its packets beyond loopback.
    """
    with ros_context(ros_arguments), ExitStack() as ending:
        node = SensorNode(node_name, follows_clock=True)
        ending.callback(node.destroy_node)
        logger.info("%s is waiting for an environment.", node.get_name())
        text = _first_message(node, SETTINGS).data
        values = parse_yaml(text, SETTINGS.name)
        names = [node.get_name(), node_name]
        name, sensor = _choose_sensor(values["sensors"], kind, node.given_kind, names)
        # The other sensors are left out, so that their code is not even imported.
        values["sensors"] = {name: sensor | {"enabled": True}}
        settings = node.configure(validate(Settings, values, SETTINGS.name), name)
        check_addresses(settings, network)
        if settings.enabled_sensors:
            logger.info("%s has found its environment.", node.get_name())
            _Follower(node, settings, name, text).run(take_signals())
        elif kind:
            logger.warning("%s ends, since its parameter 'enabled' is false.", name)
        else:  # A launch file would start it again and again.
            logger.info("%s is idle, since its parameter 'enabled' is false.", name)
            take_signals().wait()


def _first_message(node: SensorNode, topic: Topic, raw: bool = False) -> Message:
    heard: list[Message] = []
    subscription = node.create_subscription(
        topic.type, topic.name, heard.append, topic.qos, raw=raw
    )
    while not heard:
        rclpy.spin_once(node, timeout_sec=0.1)
    node.destroy_subscription(subscription)
    return heard[0]


def _choose_sensor(
    sensors: dict[str, Any], kind: str | None, given_kind: str | None, preferred: list[str]
) -> tuple[str, dict[str, Any]]:
    """The sensor that the node is named after, else the kit's first of its kind, else a new one.

    `kind` is the executable's, and `given_kind` the node's parameter.
    """
    if kind is None and preferred[0] not in sensors:
        if given_kind:
            return preferred[0], {"kind": given_kind}
        raise InputError(
            f"The kit has no sensor '{preferred[0]}'. {hint(preferred[0], list(sensors))} Name "
            "the node with --ros-args -r __node:=NAME, or add a sensor with -p kind:=KIND."
        )
    of_kind = [name for name, sensor in sensors.items() if kind in (None, sensor["kind"])]
    name = next((name for name in (*preferred, *of_kind) if name in of_kind), preferred[0])
    return name, sensors[name] if of_kind else {"kind": kind}


def _load_world(settings: Settings) -> "World":
    """Only a sensor that looks at the world reads the map, or imports what does."""
    from awsim_py.sim.loading import load_world  # noqa: PLC0415

    return load_world(settings)


class _Follower:
    def __init__(self, node: SensorNode, settings: Settings, name: str, settings_text: str) -> None:
        self._node, self._name, self._step_ns = node, name, settings.clock.step_ns
        self._slack = max(settings.gate(name).period_ticks, settings.clock.ticks(LEAST_SLACK_S))
        world = partial(_load_world, settings)
        stream = interruptible(lambda: sensor_stream(settings.build_sensor(name, world)))
        outlet = node.outlet(stream, settings)
        sample = snapshot_of(_first_message(node, SNAPSHOT, raw=True))
        interruptible(lambda: warm_up([stream], sample))
        self._source = SnapshotSource()
        self._pipeline = Pipeline(self._source, [outlet])
        self._snapshots: deque[Snapshot] = deque()
        self._clock_ns = 0
        self._done_ns: int | None = None
        self._progress = node.create_publisher(PROGRESS.type, PROGRESS.name, PROGRESS.qos)
        self._settings_text = settings_text
        node.create_subscription(SETTINGS.type, SETTINGS.name, self._on_settings, SETTINGS.qos)
        snapshots = node.create_subscription(
            SNAPSHOT.type,
            SNAPSHOT.name,
            lambda message: self._snapshots.append(snapshot_of(message)),
            SNAPSHOT.qos,
            raw=True,
        )
        # It is rclpy's own, which `use_sim_time` made, and it sets the node's clock.
        (clock,) = (each for each in node.subscriptions if each.msg_type is ClockMessage)
        self._reader = DirectReader(node, [snapshots, clock])
        node.create_timer(HEARTBEAT_S, self._report, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def run(self, stop: threading.Event) -> None:
        with spinning([self._node], stop), closing(self._reader):
            while not stop.is_set():
                self._reader.spin_once(0.1)
                self._clock_ns = self._node.get_clock().now().nanoseconds
                while self._has_work() and not stop.is_set():
                    self._work(self._snapshots.popleft())
        self._report(leaving=True)
        self._progress.wait_for_all_acked(Duration(seconds=0.5))
        self._pipeline.close()

    def _has_work(self) -> bool:
        return bool(self._snapshots) and (
            self._snapshots[0].time_ns <= self._clock_ns or not self._snapshots[0].tick
        )

    def _work(self, snapshot: Snapshot) -> None:
        if snapshot.tick and snapshot.time_ns == self._done_ns:
            return  # It is repeated during a pause, for sensors that start then.
        self._source.publish(snapshot)
        self._pipeline.flush()
        self._done_ns = snapshot.time_ns
        if snapshot.tick % max(self._slack // 2, 1) == 0:
            self._report()

    def _report(self, leaving: bool = False) -> None:
        if self._done_ns is not None:
            name = self._node.get_fully_qualified_name()
            self._progress.publish(
                Progress(
                    name,
                    self._name,
                    os.getpid(),
                    sum(self._pipeline.readings.values()),
                    self._done_ns,
                    self._clock_ns,
                    self._slack * self._step_ns,
                    leaving,
                ).to_message()
            )

    def _on_settings(self, message: Message) -> None:
        if message.data != self._settings_text:
            raise SetupError("The environment came back with other settings. Restart this sensor.")
