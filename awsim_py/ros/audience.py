"""A node that subscribes to every topic of a simulator, as a recorder would, and counts."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile

from awsim_py.ros.session import ros_context

_NO_STREAMS = ("/awsim/internal/", "/awsim/rays/", "/rosout", "/parameter_events")
_STAMP = struct.Struct("<4xiI")
_DEPTH, _IMAGE_DEPTH = 200, 10


class Audience:
    """It takes messages as bytes with no executor, which would cost a core at these rates."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._subscriptions: dict[str, Any] = {}
        self.types: dict[str, str] = {}
        self.arrivals: dict[str, list[tuple[int, int]]] = defaultdict(list)
        """For the clock, clouds and images: each one's stamp and wall-clock arrival, in ns."""

    def subscribe(self) -> None:
        """To whatever has appeared since the last call."""
        for topic, (type_name, *_) in self._node.get_topic_names_and_types():
            if topic in self.types or topic.startswith(_NO_STREAMS) or "/_action/" in topic:
                continue
            for publisher in self._node.get_publishers_info_by_topic(topic)[:1]:
                package, _, name = type_name.split("/")
                qos = QoSProfile(
                    depth=_IMAGE_DEPTH if name == "Image" else _DEPTH,
                    reliability=publisher.qos_profile.reliability,
                    durability=publisher.qos_profile.durability,
                )
                kind, self.types[topic] = getattr(import_module(f"{package}.msg"), name), name
                self._subscriptions[topic] = self._node.create_subscription(
                    kind, topic, id, qos, raw=True
                )

    def take(self) -> None:
        for topic, subscription in self._subscriptions.items():
            is_noted = self.types[topic] in ("Clock", "PointCloud2", "Image")
            with subscription.handle:
                while taken := subscription.handle.take_message(subscription.msg_type, True):
                    if is_noted:
                        sec, nanosec = _STAMP.unpack_from(taken[0])
                        self.arrivals[topic].append(
                            (sec * 10**9 + nanosec, taken[1]["received_timestamp"])
                        )


@contextmanager
def audience() -> Iterator[Audience]:
    with ros_context([]):
        node = Node("audience")
        try:
            yield Audience(node)
        finally:
            node.destroy_node()
