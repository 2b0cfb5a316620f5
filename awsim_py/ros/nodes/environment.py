"""The `environment` node: it owns the simulation, and publishes all that is not a sensor's."""

import itertools
import logging
from collections import deque
from importlib.util import find_spec
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from std_msgs.msg import String, UInt8MultiArray
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage

from awsim_py.ros.catalogue import environment_streams
from awsim_py.ros.graph import GraphWatch
from awsim_py.ros.internal import SETTINGS, SNAPSHOT
from awsim_py.ros.messages.common import with_data
from awsim_py.ros.messages.transforms import TF, TF_STATIC
from awsim_py.ros.pipeline import Outlet
from awsim_py.ros.streams import Message, Topic
from awsim_py.settings.root import Settings
from awsim_py.simulation import Simulation, load_world
from awsim_py.snapshot import Snapshot
from awsim_py.vehicle.command import Command

_LOOK_S = 2.0

logger = logging.getLogger(__name__)


class EnvironmentNode(Node):
    def __init__(self, settings: Settings) -> None:
        super().__init__("environment")
        self.simulation = Simulation(settings, load_world(settings))
        self._publisher(SETTINGS).publish(String(data=self.simulation.settings.to_yaml()))
        self._snapshots = self._publisher(SNAPSHOT)
        self.outlets = [
            Outlet(stream, {topic: self._publisher(topic) for topic in stream.outputs})
            for stream in environment_streams(self.simulation)
        ]
        self._regenerations: deque[int] = deque()
        self._seeds = itertools.count(settings.world.seed + 1)
        if settings.is_terrain:
            self.create_service(Trigger, "/awsim/regenerate_terrain", self._on_regenerate)

    def watch_graph(self, topics: list[Topic]) -> None:
        """Warn, once each, of the faults that `doctor` would find there."""
        watch, warned = GraphWatch(self, topics), set()

        def look() -> None:
            for fault in watch.faults():
                if fault not in warned:
                    warned.add(fault)
                    logger.warning("%s", fault)

        self.create_timer(_LOOK_S, look, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def step(self, command: Command) -> Snapshot:
        while self._regenerations:
            self.simulation.regenerate(self._regenerations.popleft())
        snapshot = self.simulation.step(command)
        self.share_snapshot()
        return snapshot

    def share_snapshot(self) -> None:
        if self._snapshots.get_subscription_count():
            self._snapshots.publish(
                with_data(UInt8MultiArray(), self.simulation.snapshot.to_bytes())
            )

    def _on_regenerate(self, _request: Message, response: Message) -> Message:
        self._regenerations.append(seed := next(self._seeds))
        response.success, response.message = True, f"world.seed is now {seed}."
        return response

    def _publisher(self, topic: Topic) -> Any:
        if topic in (TF, TF_STATIC) and find_spec("tf2_ros"):
            return _Broadcaster(self, topic)
        return self.create_publisher(topic.type, topic.name, topic.qos)


class _Broadcaster:
    """One of tf2_ros's broadcasters, with a publisher's methods."""

    def __init__(self, node: Node, topic: Topic) -> None:
        import tf2_ros  # noqa: PLC0415 - there is no wheel of it

        kind = tf2_ros.StaticTransformBroadcaster if topic.latched else tf2_ros.TransformBroadcaster
        self._broadcaster = kind(node)

    def publish(self, message: Message) -> None:
        if isinstance(message, bytes):
            message = deserialize_message(message, TFMessage)
        self._broadcaster.sendTransform(message.transforms)

    def get_subscription_count(self) -> int:
        return int(self._broadcaster.pub_tf.get_subscription_count())
