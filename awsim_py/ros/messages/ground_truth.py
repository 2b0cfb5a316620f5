"""The true state of the ego, the actors and the signals."""

import math

import numpy as np
from autoware_perception_msgs import msg as perception
from builtin_interfaces.msg import Time
from nav_msgs.msg import Odometry

from awsim_py.arrays import Record
from awsim_py.maps.network import RoadNetwork, TrafficLight
from awsim_py.ros.messages.common import MAP, box_centre, header, pose, vector
from awsim_py.ros.streams import Message
from awsim_py.settings.root import BASE_LINK
from awsim_py.snapshot import ActorKind, Aspect, Snapshot

_CLASS, _ELEMENT = perception.ObjectClassification, perception.TrafficLightElement
_LABELS = {
    ActorKind.TRUCK: _CLASS.TRUCK,
    ActorKind.BUS: _CLASS.BUS,
    ActorKind.PEDESTRIAN: _CLASS.PEDESTRIAN,
} | {kind: _CLASS.UNKNOWN for kind in ActorKind if kind > ActorKind.PEDESTRIAN}
_BULBS = {
    Aspect.RED: (_ELEMENT.RED, _ELEMENT.CIRCLE),
    Aspect.AMBER: (_ELEMENT.AMBER, _ELEMENT.CIRCLE),
    Aspect.GREEN: (_ELEMENT.GREEN, _ELEMENT.CIRCLE),
    Aspect.LEFT_ARROW: (_ELEMENT.GREEN, _ELEMENT.LEFT_ARROW),
    Aspect.UP_ARROW: (_ELEMENT.GREEN, _ELEMENT.UP_ARROW),
    Aspect.RIGHT_ARROW: (_ELEMENT.GREEN, _ELEMENT.RIGHT_ARROW),
}


def odometry(snapshot: Snapshot, stamp: Time) -> Message:
    message = Odometry(header=header(stamp, MAP), child_frame_id=BASE_LINK)
    message.pose.pose = pose(snapshot.ego.pose)
    message.twist.twist.linear = vector(snapshot.ego.velocity)
    message.twist.twist.angular = vector(snapshot.ego.angular_velocity)
    return message


def tracked_objects(snapshot: Snapshot, stamp: Time) -> Message:
    return perception.TrackedObjects(
        header=header(stamp, MAP), objects=list(map(_tracked, snapshot.actors))
    )


def _tracked(actor: Record) -> Message:
    """The UUID is the actor's id as a big-endian number."""
    message = perception.TrackedObject(existence_probability=1.0)
    message.object_id.uuid = np.frombuffer(int(actor["id"]).to_bytes(16, "big"), np.uint8)
    message.classification = [_CLASS(label=_LABELS.get(actor["kind"], _CLASS.CAR), probability=1.0)]
    message.shape.type, message.shape.dimensions = (
        perception.Shape.BOUNDING_BOX,
        vector(actor["size"]),
    )
    motion = message.kinematics
    motion.pose_with_covariance.pose = box_centre(actor)
    velocity = actor["speed"], *actor["drift"]
    motion.twist_with_covariance.twist.linear = vector(velocity)
    motion.twist_with_covariance.twist.angular.z = float(actor["yaw_rate"])
    motion.acceleration_with_covariance.accel.linear.x = float(actor["acceleration"])
    motion.orientation_availability, motion.is_stationary = (
        motion.AVAILABLE,
        math.hypot(*velocity) < 0.01,
    )
    return message


class SignalGroups:
    """One group per regulatory element, with its lit bulbs, for the lights within `range_m`."""

    def __init__(self, network: RoadNetwork, range_m: float = np.inf) -> None:
        self._ids, self._range_m = [light.id for light in network.traffic_lights], range_m
        self._places = np.reshape(
            [_place(network, light) for light in network.traffic_lights], (-1, 3)
        )

    def __call__(self, snapshot: Snapshot, stamp: Time) -> Message:
        away = np.linalg.norm((self._places - snapshot.ego.pose.position)[:, :2], axis=1)
        groups = [
            perception.TrafficLightGroup(
                traffic_light_group_id=self._ids[index],
                elements=_elements(Aspect(int(snapshot.aspects[index]))),
            )
            for index in np.flatnonzero(away <= self._range_m)
        ]
        return perception.TrafficLightGroupArray(stamp=stamp, traffic_light_groups=groups)


def _place(network: RoadNetwork, light: TrafficLight) -> list[float]:
    lines = [head.base for head in light.heads] + ([light.stop_line] if light.stop_line else [])
    points = [line.points[0] for line in lines] + [
        network.lanes[lane].strip.centre[-1] for lane in light.lanes
    ]
    return list(points[0]) if points else [np.inf] * 3


def _elements(aspect: Aspect) -> list[Message]:
    status = _ELEMENT.FLASHING if aspect & Aspect.FLASHING else _ELEMENT.SOLID_ON
    return [
        _ELEMENT(color=colour, shape=shape, status=status, confidence=1.0)
        for bulb, (colour, shape) in _BULBS.items()
        if aspect & bulb
    ]
