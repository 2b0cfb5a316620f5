"""Faults that show in the ROS graph: QoS that cannot match, and others who publish what is ours."""

import time
from collections.abc import Iterable, Iterator

import rclpy
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from tf2_msgs.msg import TFMessage

from awsim_py.ros.session import ros_context
from awsim_py.ros.streams import Message, Topic

_ANY_PUBLISHER = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
_LOOKS, _MOST_LOOKS, _LOOK_S = 5, 15, 0.8
_LISTENING_LOOKS = 4
_UNNAMED = "_NODE_NAME_UNKNOWN_"
_UNNAMED_LOOKS = 3
"""A node's name arrives a little after its topics, and from some other distributions never."""
_AUTOWARE_PARTS = ("control", "localization", "perception", "planning", "sensing")
_WITHOUT_TIME = ("transform_listener_impl", "managed_tf_listener_impl")
"""Helper nodes, which libraries make without parameters."""
_ODOMETRY = "/awsim/ground_truth/localization/kinematic_state"


def look_around(topics: Iterable[Topic]) -> Iterator[str]:
    """The faults that show within a few seconds, to a node of its own."""
    with ros_context([]):
        node = Node("doctor")
        watch = GraphWatch(node, topics)
        for look in range(_MOST_LOOKS):
            if look >= _LOOKS and not watch.is_listening:
                break
            until = time.monotonic() + _LOOK_S
            while time.monotonic() < until:
                rclpy.spin_once(node, timeout_sec=0.05)
            yield from watch.faults()
        node.destroy_node()


class GraphWatch:
    """Call `faults` now and then, from the thread that spins the node."""

    def __init__(self, node: Node, topics: Iterable[Topic]) -> None:
        self._node, self._topics = node, {topic.name: topic for topic in topics}
        self._suspects: list[str] = []
        self._subscriptions: list[object] = []
        self._poses: list[tuple[int, int, float]] = []
        self._transforms: list[tuple[int, int, float]] = []
        self._looks = self._unnamed_looks = 0
        self._clockless_looks: dict[str, int] = {}

    @property
    def is_listening(self) -> bool:
        """To /tf or for a node to take /clock, and it has yet to decide."""
        looks = self._clockless_looks.values()
        return bool(self._subscriptions) or any(count <= _UNNAMED_LOOKS for count in looks)

    def faults(self) -> Iterator[str]:
        found = list(self._faults())
        self._unnamed_looks = (self._unnamed_looks + 1) * any(_UNNAMED in fault for fault in found)
        yield from (
            fault
            for fault in found
            if _UNNAMED not in fault or self._unnamed_looks > _UNNAMED_LOOKS
        )

    def _faults(self) -> Iterator[str]:
        yield from self._mismatches()
        if "/clock" in self._topics:
            for name in self._strangers("/clock", "clock"):
                yield (
                    f"{name} publishes /clock too, so time will jump about. Stop it, use another "
                    "ROS_DOMAIN_ID, or follow it with clock.start=external."
                )
        yield from self._nodes_on_wall_time()
        if "/tf" in self._topics:
            yield from self._rival_transforms()

    def _mismatches(self) -> Iterator[str]:
        for name, topic in self._topics.items():
            for reader in self._node.get_subscriptions_info_by_topic(
                self._node.resolve_topic_name(name)
            ):
                qos, who = reader.qos_profile, f"{reader.node_name} will get nothing from {name}"
                if reader.topic_type != topic.type_name:
                    yield f"{who}: it expects {reader.topic_type}. Subscribe to {topic.type_name}."
                elif not topic.reliable and qos.reliability == ReliabilityPolicy.RELIABLE:
                    yield f"{who}: it asks for reliable QoS. Subscribe with best effort."
                elif not topic.latched and qos.durability == DurabilityPolicy.TRANSIENT_LOCAL:
                    yield f"{who}: it asks for transient local QoS. Subscribe with volatile."

    def _nodes_on_wall_time(self) -> Iterator[str]:
        """Autoware's nodes that do not take /clock. A new one gets a few looks to subscribe."""
        readers = self._node.get_subscriptions_info_by_topic("/clock")
        on_clock = {(reader.node_name, reader.node_namespace) for reader in readers}
        clockless = [
            f"{namespace}/{name}"
            for name, namespace in self._node.get_node_names_and_namespaces()
            if namespace.split("/")[1] in _AUTOWARE_PARTS
            and not name.startswith(_WITHOUT_TIME)
            and (name, namespace) not in on_clock
        ]
        self._clockless_looks = {name: self._clockless_looks.get(name, 0) + 1 for name in clockless}
        if found := [name for name in clockless if self._clockless_looks[name] > _UNNAMED_LOOKS]:
            yield (
                f"{min(found)} runs on the wall clock, so it will take the sensors' stamps for "
                "stale ones. Start Autoware with use_sim_time:=true."
            )

    def _strangers(self, topic: str, own_node: str) -> list[str]:
        names = [writer.node_name for writer in self._node.get_publishers_info_by_topic(topic)]
        if own_node in names:
            names.remove(own_node)
        return sorted(names)

    def _rival_transforms(self) -> Iterator[str]:
        """Others may publish other frames, so when one appears, /tf is read for a moment."""
        if self._subscriptions:
            self._looks += 1
            has_rival = self._looks > 1 and self._has_rival()
            if has_rival or self._looks >= _LISTENING_LOOKS:
                for subscription in self._subscriptions:
                    self._node.destroy_subscription(subscription)
                self._subscriptions = []
            if has_rival:
                self._suspects = self._strangers("/tf", "environment") or self._suspects
                yield (
                    f"One of {', '.join(self._suspects)} publishes a transform to base_link too. "
                    "Stop it, or run with --autoware so that the simulator publishes no TF."
                )
        elif (suspects := self._strangers("/tf", "environment")) != self._suspects:
            self._suspects, self._transforms, self._looks = suspects, [], 0
            self._poses.clear()
            if suspects:
                self._subscriptions = [
                    self._node.create_subscription(
                        Odometry, _ODOMETRY, self._on_odometry, _ANY_PUBLISHER
                    ),
                    self._node.create_subscription(
                        TFMessage, "/tf", self._on_transforms, _ANY_PUBLISHER
                    ),
                ]

    def _has_rival(self) -> bool:
        """One that is not ours differs from the odometry at its stamp, or is far off in time."""
        places = {(sec, nanosec): x for sec, nanosec, x in self._poses}
        first, last = min(places, default=(-99, 0))[0], max(places, default=(-99, 0))[0]
        return any(
            places.get((sec, nanosec), x) != x or not first - 10 < sec < last + 10
            for sec, nanosec, x in self._transforms
        )

    def _on_odometry(self, message: Message) -> None:
        stamp = message.header.stamp
        self._poses.append((stamp.sec, stamp.nanosec, message.pose.pose.position.x))

    def _on_transforms(self, message: Message) -> None:
        for transform in message.transforms:
            if transform.child_frame_id == "base_link":
                stamp = transform.header.stamp
                self._transforms.append(
                    (stamp.sec, stamp.nanosec, transform.transform.translation.x)
                )
