"""The true state of the ego, the actors and the signals."""

import functools
import math
import struct
from collections.abc import Callable

import numpy as np
from autoware_perception_msgs import msg as perception
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Pose, PoseStamped
from nav_msgs.msg import Odometry

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind
from awsim_py.core.geometry import rotation_from_rpy
from awsim_py.core.snapshot import Aspect, Snapshot
from awsim_py.maps.network import RoadNetwork, TrafficLight
from awsim_py.ros.messages.cdr_template import ENCAPSULATION_BYTES, TEMPLATES_KEPT, CdrTemplate
from awsim_py.ros.messages.common import MAP, box_poses, header, orientation, point
from awsim_py.ros.streams import Message
from awsim_py.settings.root import BASE_LINK
from awsim_py.traffic.network.start import Start

_CLASS, _ELEMENT = perception.ObjectClassification, perception.TrafficLightElement
_LABELS = np.array([getattr(_CLASS, ACTOR_CLASSES[kind].autoware) for kind in sorted(ActorKind)])
_COUNT_AT = ENCAPSULATION_BYTES + 8
"""Where the number of signal groups is: after the stamp."""
_BULBS = {
    Aspect.RED: (_ELEMENT.RED, _ELEMENT.CIRCLE),
    Aspect.AMBER: (_ELEMENT.AMBER, _ELEMENT.CIRCLE),
    Aspect.GREEN: (_ELEMENT.GREEN, _ELEMENT.CIRCLE),
    Aspect.LEFT_ARROW: (_ELEMENT.GREEN, _ELEMENT.LEFT_ARROW),
    Aspect.UP_ARROW: (_ELEMENT.GREEN, _ELEMENT.UP_ARROW),
    Aspect.RIGHT_ARROW: (_ELEMENT.GREEN, _ELEMENT.RIGHT_ARROW),
}


def odometry(snapshot: Snapshot, stamp: Time) -> bytes:
    ego = snapshot.ego
    return _odometry()(
        stamp, *ego.pose.numbers, *ego.velocity.tolist(), *ego.angular_velocity.tolist()
    )


@functools.cache
def _odometry() -> Callable[..., bytes]:
    blank = Odometry(header=header(Time(), MAP), child_frame_id=BASE_LINK)
    return CdrTemplate(blank).packer("pose.pose", "twist.twist")


def goal_pose(goal: Start, _snapshot: Snapshot, stamp: Time) -> Message:
    turn = orientation(rotation_from_rpy(0, 0, goal.yaw))
    return PoseStamped(
        header=header(stamp, MAP), pose=Pose(position=point(goal.position), orientation=turn)
    )


def tracked_objects(snapshot: Snapshot, stamp: Time) -> bytes:
    """A UUID is the actor's id as a big-endian number."""
    actors = snapshot.actors
    velocities = np.column_stack([actors["speed"], actors["drift"]])
    uuids = np.zeros((len(actors), 2), ">u8")
    uuids[:, 1] = actors["id"]
    values = {
        "uuid": uuids.view(np.uint8),
        "label": _LABELS[actors["kind"]],
        "dimensions": actors["size"],
        "pose": box_poses(actors),
        "twist.linear": velocities,
        "twist.angular.z": actors["yaw_rate"],
        "accel.linear.x": actors["acceleration"],
        "is_stationary": np.einsum("ij,ij->i", velocities, velocities) < 0.01**2,
    }
    return _tracked(len(actors)).fill(stamp, values)


@functools.lru_cache(TEMPLATES_KEPT)
def _tracked(count: int) -> CdrTemplate:
    blank = perception.TrackedObject(existence_probability=1.0)
    blank.classification, blank.shape.type = [_CLASS(probability=1.0)], blank.shape.BOUNDING_BOX
    blank.kinematics.orientation_availability = blank.kinematics.AVAILABLE
    return CdrTemplate(
        perception.TrackedObjects(header=header(Time(), MAP), objects=[blank] * count)
    )


class SignalGroups:
    """One group per regulatory element, with its lit bulbs, for the lights within `range_m`."""

    def __init__(self, network: RoadNetwork, range_m: float = np.inf) -> None:
        lights = network.traffic_lights
        self._ids, self._range_m = [light.id for light in lights], range_m
        self._places = [tuple(map(float, _place(network, light)[:2])) for light in lights]
        self._head = CdrTemplate(perception.TrafficLightGroupArray()).packer()

    def __call__(self, snapshot: Snapshot, stamp: Time) -> bytes:
        lights = zip(self._ids, snapshot.aspects.tolist(), self._places, strict=True)
        here = snapshot.ego.pose.position[:2].tolist()
        groups = [
            _group(number, aspect)
            for number, aspect, place in lights
            if math.dist(place, here) <= self._range_m
        ]
        data = bytearray(self._head(stamp)[:_COUNT_AT]) + struct.pack("I", len(groups))
        for group in groups:
            data += bytes((ENCAPSULATION_BYTES - len(data)) % 8) + group
        return bytes(data)


@functools.cache
def _group(number: int, aspect: int) -> bytes:
    """Serialised. It begins with an id of 8 bytes, so it is the same at any place in a list."""
    elements = _elements(Aspect(aspect))
    group = perception.TrafficLightGroup(traffic_light_group_id=number, elements=elements)
    return CdrTemplate(group).content[ENCAPSULATION_BYTES:].tobytes()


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
