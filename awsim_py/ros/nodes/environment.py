"""The `environment` node: it owns the lanes, the traffic and the Open3D raycasting scene, and
publishes all that is not a sensor's."""

import logging
import threading
import time
from importlib.util import find_spec
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from rclpy.time import Time
from std_msgs.msg import String, UInt8MultiArray
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from awsim_py.core.errors import SetupError
from awsim_py.core.snapshot import Snapshot
from awsim_py.core.waiting import interruptible
from awsim_py.ros.catalogue import environment_streams
from awsim_py.ros.graph import GraphWatch
from awsim_py.ros.messages.common import with_data
from awsim_py.ros.messages.diagnostics import DIAGNOSTICS, diagnostics
from awsim_py.ros.messages.transforms import TF, TF_STATIC
from awsim_py.ros.nodes.controls import Controls
from awsim_py.ros.nodes.ray_queries import RayQueries
from awsim_py.ros.nodes.rviz_tools import RvizTools
from awsim_py.ros.pipeline import Outlet
from awsim_py.ros.remote.internal import SETTINGS, SNAPSHOT
from awsim_py.ros.streams import Message, Topic
from awsim_py.settings.root import Settings
from awsim_py.sim.gauges import Gauges
from awsim_py.sim.loading import load_world
from awsim_py.sim.simulation import Simulation

_LOOK_S, _REPORT_S = 2.0, 1.0

logger = logging.getLogger(__name__)


class EnvironmentNode(Node):
    def __init__(self) -> None:
        super().__init__("environment")
        self._builder = threading.Thread(target=self._build_scene, name="raycasting scene")

    def load(self, settings: Settings) -> Simulation:
        """Read the lanes and spawn the traffic, and offer their topics and services."""
        self.simulation = simulation = interruptible(
            lambda: Simulation(settings, load_world(settings))
        )
        self._publisher(SETTINGS).publish(String(data=self.simulation.settings.to_yaml()))
        self._snapshots = self._publisher(SNAPSHOT)
        self.outlets = [
            Outlet(stream, {topic: self._publisher(topic) for topic in stream.outputs})
            for stream in environment_streams(self.simulation)
        ]
        self._controls = Controls(self, self.simulation)
        RvizTools(self, simulation.requests, simulation.settings)
        RayQueries(self, simulation)
        simulation.source.watch(self.share)
        return simulation

    def build_scene(self) -> None:
        """Begin to build Open3D's `RaycastingScene`, unless that has been done.

        It takes a second, most of it for the import, so it has a thread and holds up no start.
        """
        if self._builder.ident is None:
            self._builder.start()

    def destroy_node(self) -> None:
        if self._builder.is_alive():
            self._builder.join()
        super().destroy_node()

    def report(self, gauges: Gauges) -> None:
        """From now on, publish diagnostics and keep the parameters true."""
        publisher = self._publisher(DIAGNOSTICS)

        def report() -> None:
            speeds = gauges.read(time.monotonic())
            stamp = Time(nanoseconds=self.simulation.snapshot.time_ns)
            publisher.publish(diagnostics(speeds, self.simulation.pace, stamp.to_msg()))
            self._controls.mirror()

        self.create_timer(_REPORT_S, report, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def watch_graph(self, topics: list[Topic]) -> None:
        """Warn, once each, of the faults that `doctor` would find there."""
        watch, warned = GraphWatch(self, topics), set()

        def look() -> None:
            for fault in watch.faults():
                if fault not in warned:
                    warned.add(fault)
                    logger.warning("%s", fault)

        self.create_timer(_LOOK_S, look, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def show_standstill(self, latched_too: bool) -> None:
        """While paused, rviz2 should still see the map and what is placed, and a sensor that starts
        should get a snapshot. Nothing is recorded."""
        snapshot = self.simulation.snapshot
        self.share(self.simulation.source.past(0)[0])
        stamp = Time(nanoseconds=snapshot.time_ns).to_msg()
        for outlet in self.outlets:
            for topic, publisher in outlet.publishers.items():
                if latched_too if topic.latched else topic.type is MarkerArray:
                    publisher.publish(outlet.stream.outputs[topic](snapshot, stamp))

    def share(self, snapshot: Snapshot) -> None:
        """With the sensors in other processes."""
        if self._snapshots.get_subscription_count():
            self._snapshots.publish(with_data(UInt8MultiArray(), snapshot.to_bytes()))

    def _build_scene(self) -> None:
        try:
            _ = self.simulation.world.ray_caster
        except SetupError as error:
            logger.warning("Ray queries will fail. %s", error)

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
