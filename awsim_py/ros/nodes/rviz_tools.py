"""What rviz2's tools publish, as requests: ROS's own, Autoware's and AWSIM's."""

import math
from functools import partial
from typing import Any

from autoware_perception_msgs.msg import ObjectClassification
from autoware_simulation_msgs.msg import SimulatedObject
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_msgs.msg import Float32, String
from tier4_simulation_msgs import msg as simulation_messages

from awsim_py.ros.messages.common import MAP
from awsim_py.ros.streams import Message, Topic
from awsim_py.scenario.requests import (
    MoveEgo,
    Remove,
    Request,
    RequestQueue,
    SetGoal,
    Spawn,
    refusal,
)
from awsim_py.settings.root import Settings

DUMMY_OBJECTS = "/simulation/dummy_perception_publisher/object_info"
_PLUGINS = "/awsim/awsim_rviz_plugins"
_SPAWNER = f"{_PLUGINS}/npc_spawner"
_DEPTH, _LOOK_S = 10, 0.5
_DUMMY_TYPES = {
    Topic(DUMMY_OBJECTS, kind).type_name: kind
    for kind in (getattr(simulation_messages, "DummyObject", None), SimulatedObject)
    if kind
}
"""The older first, where it is still installed. Their fields and their actions' numbers agree."""

_PLUGIN_KINDS = {
    "Hatchback": "hatchback",
    "SmallCar": "car",
    "Taxi": "taxi",
    "Van": "van",
    "Truck": "truck",
    "Bus": "bus",
    "Pedestrian": "pedestrian",
    "Motorcycle": "motorcycle",
    "Bicycle": "bicycle",
}
_OTHER_NAMES = {"truck_2t": "truck", "humanelegant": "pedestrian", "smallcar": "car"}
_DUMMY_KINDS = {
    ObjectClassification.CAR: "car",
    ObjectClassification.TRUCK: "truck",
    ObjectClassification.TRAILER: "truck",
    ObjectClassification.BUS: "bus",
    ObjectClassification.MOTORCYCLE: "motorcycle",
    ObjectClassification.BICYCLE: "bicycle",
    ObjectClassification.PEDESTRIAN: "pedestrian",
}


class RvizTools:
    def __init__(self, node: Node, requests: RequestQueue, settings: Settings) -> None:
        self._node, self._requests, self._kind, self._speed = node, requests, "hatchback", 10 / 3.6
        teleports = [f"{_PLUGINS}/pose_teleport/pose_with_covariance"]
        wanted = settings.ego.teleport_on_initialpose
        if not settings.autoware if wanted is None else wanted:
            teleports.append("/initialpose")
        for topic in teleports:
            node.create_subscription(
                PoseWithCovarianceStamped, topic, partial(self._on_teleport, topic), _DEPTH
            )
        node.create_subscription(PoseStamped, "/goal_pose", self._on_goal, _DEPTH)
        # The plugin may have said these before the simulator started, or may not latch them.
        for latched in (True, False):
            qos = Topic("", String, latched=latched).qos
            node.create_subscription(String, f"{_SPAWNER}/npc_name", self._on_name, qos)
            node.create_subscription(Float32, f"{_SPAWNER}/npc_velocity", self._on_velocity, qos)
        node.create_subscription(
            PoseWithCovarianceStamped, f"{_SPAWNER}/pose_with_covariance", self._on_npc, _DEPTH
        )
        names = Topic(f"{_SPAWNER}/npc_name_list", String, latched=True)
        node.create_publisher(String, names.name, names.qos).publish(
            String(data=",".join(_PLUGIN_KINDS))
        )
        self._take_dummies(next(iter(_DUMMY_TYPES.values())))
        node.create_timer(
            _LOOK_S, self._match_dummy_type, clock=Clock(clock_type=ClockType.STEADY_TIME)
        )

    def _take_dummies(self, kind: type) -> None:
        self._dummies = self._node.create_subscription(kind, DUMMY_OBJECTS, self._on_dummy, _DEPTH)

    def _match_dummy_type(self) -> None:
        """A process can take a topic in one type only, so it follows whoever publishes."""
        publishers = self._node.get_publishers_info_by_topic(self._dummies.topic_name)
        offered = [
            _DUMMY_TYPES[one.topic_type] for one in publishers if one.topic_type in _DUMMY_TYPES
        ]
        if offered and self._dummies.msg_type not in offered:
            self._node.destroy_subscription(self._dummies)
            self._take_dummies(offered[0])

    def _on_teleport(self, topic: str, message: Message) -> None:
        self._ask(topic, message, MoveEgo, to=_place(message.pose.pose))

    def _on_goal(self, message: Message) -> None:
        self._ask("/goal_pose", message, SetGoal, goal=_place(message.pose))

    def _on_name(self, message: Message) -> None:
        self._kind = _OTHER_NAMES.get(message.data.lower(), message.data.lower())

    def _on_velocity(self, message: Message) -> None:
        if math.isfinite(message.data):
            self._speed = message.data / 3.6
        else:
            refusal(f"{_SPAWNER}/npc_velocity", "it should be a finite number of km/h.")

    def _on_npc(self, message: Message) -> None:
        self._spawn(_SPAWNER, message, message.pose.pose, self._speed, kind=self._kind)

    def _on_dummy(self, message: Message) -> None:
        name = f"dummy {bytes(message.id.uuid).hex()}"
        if message.action in (SimulatedObject.DELETE, SimulatedObject.DELETE_ALL):
            self._requests.put(
                Remove(name=name if message.action == message.DELETE else None), DUMMY_OBJECTS
            )
            return
        state, box = message.initial_state, message.shape.dimensions
        size = (box.x, box.y, box.z)
        self._spawn(
            DUMMY_OBJECTS,
            message,
            state.pose_covariance.pose,
            state.twist_covariance.twist.linear.x,
            kind=_DUMMY_KINDS.get(message.classification.label, "box"),
            size=size if all(size) else None,
            name=name,
        )

    def _spawn(
        self, topic: str, message: Message, pose: Message, speed: float, **values: Any
    ) -> None:
        place = _place(pose)
        place["yaw_deg"] += 180 * (speed < 0)
        self._ask(topic, message, Spawn, at=place, speed=abs(speed), goes_straight=True, **values)

    def _ask(self, topic: str, message: Message, request: type[Request], /, **values: Any) -> None:
        if message.header.frame_id in (MAP, ""):
            self._requests.ask(topic, request, **values)
        else:
            refusal(
                topic,
                f"it is in the frame '{message.header.frame_id}'. Set the fixed frame to {MAP}.",
            )


def _place(pose: Message) -> dict[str, float]:
    """A click has no useful height. A NaN there still shows that the pose is broken."""
    at, q = pose.position, pose.orientation
    yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z)
    place = {"x": at.x, "y": at.y, "yaw_deg": math.degrees(yaw)}
    return place if math.isfinite(at.z) else place | {"z": at.z}
