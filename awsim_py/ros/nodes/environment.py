"""The `environment` node: it owns the simulation, and publishes all that is not a sensor's."""

from importlib.util import find_spec
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String, UInt8MultiArray

from awsim_py.ros.catalogue import environment_streams
from awsim_py.ros.internal import SETTINGS, SNAPSHOT
from awsim_py.ros.messages.common import with_data
from awsim_py.ros.messages.transforms import TF, TF_STATIC
from awsim_py.ros.pipeline import Outlet
from awsim_py.ros.streams import Message, Topic
from awsim_py.settings.root import Settings
from awsim_py.simulation import Simulation, load_world
from awsim_py.snapshot import Snapshot
from awsim_py.vehicle.command import Command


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

    def step(self, command: Command) -> Snapshot:
        snapshot = self.simulation.step(command)
        self.share_snapshot()
        return snapshot

    def share_snapshot(self) -> None:
        if self._snapshots.get_subscription_count():
            self._snapshots.publish(
                with_data(UInt8MultiArray(), self.simulation.snapshot.to_bytes())
            )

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
        self._broadcaster.sendTransform(message.transforms)

    def get_subscription_count(self) -> int:
        return int(self._broadcaster.pub_tf.get_subscription_count())
