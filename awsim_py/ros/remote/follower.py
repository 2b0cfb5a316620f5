"""A sensor in a process of its own: it builds the environment's world, and follows its clock."""

import logging
import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack

import numpy as np
import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.time import Time

from awsim_py.core.errors import SetupError
from awsim_py.core.geometry import Pose
from awsim_py.core.schema import parse_yaml, validate
from awsim_py.core.snapshot import ACTOR, ControlMode, EgoState, Gear, Lamps, Snapshot
from awsim_py.core.waiting import interruptible
from awsim_py.ros.catalogue import CLOCK
from awsim_py.ros.messages.sensors import sensor_stream
from awsim_py.ros.nodes.sensor import SensorNode
from awsim_py.ros.pipeline import Pipeline, warm_up
from awsim_py.ros.remote.internal import HEARTBEAT_S, PROGRESS, SETTINGS, SNAPSHOT, Progress
from awsim_py.ros.session import ros_context, spinning
from awsim_py.ros.streams import Message, Stream
from awsim_py.scene.world import World
from awsim_py.sensors.kinds import SENSOR_KINDS
from awsim_py.settings.root import Settings
from awsim_py.sim.simulation import load_world

LEAST_SLACK_S = 0.1
"""A fast sensor may lag this far, so that the clock need not hear from it on every tick."""

logger = logging.getLogger(__name__)


def run_sensor(
    kind: str,
    node_name: str,
    ros_arguments: Sequence[str],
    take_signals: Callable[[], threading.Event],
) -> None:
    """`take_signals` gives the event that Ctrl-C sets from then on, instead of raising."""
    with ros_context(ros_arguments), ExitStack() as ending:
        node = SensorNode(node_name)
        ending.callback(node.destroy_node)
        texts: list[str] = []
        node.create_subscription(
            SETTINGS.type, SETTINGS.name, lambda message: texts.append(message.data), SETTINGS.qos
        )
        logger.info("%s is waiting for an environment.", node.get_name())
        while not texts:
            rclpy.spin_once(node, timeout_sec=0.1)
        settings = validate(Settings, parse_yaml(texts[0], SETTINGS.name), SETTINGS.name)
        settings, name = _choose_sensor(settings, kind, [node.get_name(), node_name])
        settings = node.configure(settings, name)
        if settings.enabled_sensors:
            logger.info("%s has found its environment.", node.get_name())
            _Follower(node, settings, name, texts).run(take_signals())
        else:
            logger.warning("%s ends, since its parameter 'enabled' is false.", name)


def _choose_sensor(settings: Settings, kind: str, preferred: list[str]) -> tuple[Settings, str]:
    """The sensor that the node is named after, else the kit's first of its kind, else a new one."""
    of_kind = [name for name, sensor in settings.sensors.items() if sensor.kind == kind]
    name = next((name for name in (*preferred, *of_kind) if name in of_kind), preferred[0])
    sensor = settings.sensors[name] if of_kind else SENSOR_KINDS[kind].model_validate({})
    return settings.model_copy(
        update={"sensors": {name: sensor.model_copy(update={"enabled": True})}}
    ), name


def _ready_stream(settings: Settings, name: str) -> Stream:
    world = load_world(settings)
    stream = sensor_stream(settings.build_sensor(name, world))
    warm_up([stream], _blank(settings, world))
    return stream


def _blank(settings: Settings, world: World) -> Snapshot:
    """A parked ego, alone."""
    zero = np.zeros(3)
    ego = EgoState(
        Pose(world.network.origin, np.eye(3)),
        zero,
        zero,
        zero,
        zero,
        0.0,
        Gear.PARK,
        ControlMode.AUTONOMOUS,
        Lamps.NONE,
    )
    aspects = np.zeros(len(world.network.traffic_lights), np.uint8)
    weather = settings.weather.at(settings.time_of_day)
    return Snapshot(0, 0, ego, np.zeros(0, ACTOR), aspects, weather, settings.world.seed)


class _Follower:
    def __init__(
        self, node: SensorNode, settings: Settings, name: str, settings_texts: list[str]
    ) -> None:
        self._node = node
        self._step_ns = settings.clock.step_ns
        self._settings_texts = settings_texts
        gate = settings.gate(name)
        self._outlet = node.outlet(interruptible(lambda: _ready_stream(settings, name)))
        self._pipeline = Pipeline([self._outlet])
        self._slack = max(gate.period_ticks, settings.clock.ticks(LEAST_SLACK_S))
        self._arrived = threading.Condition()
        self._snapshots: deque[Snapshot] = deque()
        self._clock_ns = 0
        self._done_ns: int | None = None
        self._progress = node.create_publisher(PROGRESS.type, PROGRESS.name, PROGRESS.qos)
        node.create_subscription(SNAPSHOT.type, SNAPSHOT.name, self._on_snapshot, SNAPSHOT.qos)
        node.create_subscription(CLOCK.type, CLOCK.name, self._on_clock, CLOCK.qos)
        node.create_timer(HEARTBEAT_S, self._report, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def run(self, stop: threading.Event) -> None:
        with spinning([self._node], stop):
            while not stop.is_set():
                if len(set(self._settings_texts)) > 1:
                    raise SetupError(
                        "The environment came back with other settings. Restart this sensor."
                    )
                with self._arrived:
                    is_ready = self._arrived.wait_for(self._has_work, 0.1)
                if is_ready:
                    self._work(self._snapshots.popleft())
        self._report(leaving=True)
        self._progress.wait_for_all_acked(Duration(seconds=0.5))
        self._pipeline.close()

    def _has_work(self) -> bool:
        return bool(self._snapshots) and (
            self._snapshots[0].time_ns <= self._clock_ns or not self._snapshots[0].tick
        )

    def _work(self, snapshot: Snapshot) -> None:
        self._pipeline.feed(snapshot)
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
                    os.getpid(),
                    sum(self._pipeline.readings.values()),
                    self._done_ns,
                    self._clock_ns,
                    self._slack * self._step_ns,
                    leaving,
                ).to_message()
            )

    def _on_snapshot(self, message: Message) -> None:
        with self._arrived:
            self._snapshots.append(Snapshot.from_bytes(message.data.tobytes()))
            self._arrived.notify()

    def _on_clock(self, message: Message) -> None:
        with self._arrived:
            self._clock_ns = Time.from_msg(message.clock).nanoseconds
            self._arrived.notify()
