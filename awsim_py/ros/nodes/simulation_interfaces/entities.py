"""The ego and the actors as the standard's entities, and the filters that choose among them."""

import re
from dataclasses import dataclass

import numpy as np
import shapely
from geometry_msgs import msg as geometry
from rclpy.time import Time
from simulation_interfaces.msg import Bounds, EntityCategory, EntityInfo, EntityState, Result

from awsim_py.core.actors import ACTOR_CLASSES, ActorKind, Behaviour
from awsim_py.core.arrays import Floats, Record
from awsim_py.core.errors import InputError
from awsim_py.core.geometry import BOX_CORNERS, Pose, rotation_from_rpy
from awsim_py.core.given_poses import read_vector
from awsim_py.ros.messages.common import MAP, header, orientation, point, vector
from awsim_py.ros.nodes.simulation_interfaces.calls import CallError
from awsim_py.ros.streams import Message
from awsim_py.sim.simulation import Simulation

EGO = "ego"
UNNAMED = "awsim/"
"""How the names begin that are made up of a kind and an id."""

_PLACER_NAME = re.compile(r"placed \d+")
"""An actor gets one when it is moved out of the traffic, but its entity must keep its name."""
_CATEGORIES = {
    Behaviour.DRIVES: EntityCategory.CATEGORY_DYNAMIC_OBJECT,
    Behaviour.WALKS: EntityCategory.CATEGORY_HUMAN,
    Behaviour.LOOSE: EntityCategory.CATEGORY_OBJECT,
}


@dataclass(frozen=True)
class Entity:
    id: int | None
    """The actor's. The ego has none."""
    kind: str
    category: int
    time_ns: int
    pose: Pose
    """Of `base_link`, or of the centre of an actor's underside, in the map."""
    box: Floats
    """(2, 3) m: its lowest and highest corner, along its own axes."""
    motion: Floats
    """(4, 3) its linear and angular velocity, and then acceleration, along the map's axes."""

    def state(self) -> Message:
        velocity, spin, acceleration, spin_change = map(vector, self.motion)
        return EntityState(
            header=header(Time(nanoseconds=self.time_ns).to_msg(), MAP),
            pose=geometry.Pose(
                position=point(self.pose.position), orientation=orientation(self.pose.rotation)
            ),
            twist=geometry.Twist(linear=velocity, angular=spin),
            acceleration=geometry.Accel(linear=acceleration, angular=spin_change),
        )

    def info(self) -> Message:
        return EntityInfo(
            category=EntityCategory(category=self.category),
            description=f"Actor {self.id}" if self.id else "The vehicle with the sensors",
            tags=[self.kind],
        )


def entities_of(simulation: Simulation) -> dict[str, Entity]:
    """By name, as they are now."""
    now, parts = simulation.snapshot, simulation.subsystems
    named = parts.ids.named | (parts.playback.numbers if parts.playback else {})
    names = {
        number: name
        for name, number in named.items()
        if name != EGO and not _PLACER_NAME.fullmatch(name)
    }
    ego, category = now.ego, EntityCategory.CATEGORY_ROBOT
    own = np.array([ego.velocity, ego.angular_velocity, ego.acceleration, ego.angular_acceleration])
    body, motion = simulation.vehicle.body, own @ ego.pose.rotation.T
    entities = {EGO: Entity(None, EGO, category, now.time_ns, ego.pose, body, motion)}
    for row in now.actors:
        actor = _actor(row, now.time_ns)
        entities[names.get(int(row["id"]), f"{UNNAMED}{actor.kind}_{actor.id}")] = actor
    return entities


def _actor(row: Record, time_ns: int) -> Entity:
    kind, turn = ActorKind(row["kind"]), rotation_from_rpy(*row["rpy"])
    motion = np.zeros((4, 3))
    motion[0], motion[1, 2] = turn @ (row["speed"], *row["drift"]), row["yaw_rate"]
    motion[2] = turn @ (row["acceleration"], row["speed"] * row["yaw_rate"], 0.0)
    category, pose = _CATEGORIES[ACTOR_CLASSES[kind].behaviour], Pose(row["position"], turn)
    box = box_of(row["size"])
    return Entity(int(row["id"]), kind.name.lower(), category, time_ns, pose, box, motion)


def box_of(size: Floats) -> Floats:
    """An actor's `Entity.box`."""
    return np.asarray(np.array([[-0.5, -0.5, 0.0], [0.5, 0.5, 1.0]]) * size)


def bounds_of(box: Floats) -> Message:
    """The standard has the upper corner first."""
    return Bounds(type=Bounds.TYPE_BOX, points=[vector(box[1]), vector(box[0])])


def chosen(entities: dict[str, Entity], filters: Message) -> dict[str, Entity]:
    """Those that pass an `EntityFilters`."""
    try:
        pattern = re.compile(_without_posix_classes(filters.filter))
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"filter: it is no regular expression: {error}.") from None
    categories, tags = {one.category for one in filters.categories}, set(filters.tags.tags)
    needs_all = filters.tags.filter_mode == filters.tags.FILTER_MODE_ALL
    return {
        name: entity
        for name, entity in entities.items()
        if _overlaps(entity, filters.bounds)
        and pattern.search(name)
        and (not categories or entity.category in categories)
        and (not tags or (tags == {entity.kind} if needs_all else entity.kind in tags))
    }


def _without_posix_classes(pattern: str) -> str:
    """The standard's expressions are POSIX's, whose named classes Python lacks."""
    classes = {
        "alnum": "A-Za-z0-9", "alpha": "A-Za-z", "digit": "0-9", "lower": "a-z", "upper": "A-Z",
        "space": r"\s", "xdigit": "0-9A-Fa-f",
    }  # fmt: skip
    return re.sub(r"\[:(\w+):\]", lambda found: classes.get(found[1], found[0]), pattern)


def _overlaps(entity: Entity, bounds: Message) -> bool:
    if bounds.type == Bounds.TYPE_EMPTY:
        return True
    if bounds.type not in (Bounds.TYPE_BOX, Bounds.TYPE_SPHERE):
        raise CallError(Result.RESULT_FEATURE_UNSUPPORTED, "bounds: give a box or a sphere.")
    if len(bounds.points) != 2:
        raise InputError("bounds: a box or a sphere has two points.")
    first, second = (read_vector(one, "bounds") for one in bounds.points)
    pose, box = entity.pose, entity.box
    if bounds.type == Bounds.TYPE_SPHERE:
        centre = (first - pose.position) @ pose.rotation
        return bool(np.linalg.norm(centre - centre.clip(*box)) <= second[0])
    corners = np.where(BOX_CORNERS > 0, box[1], box[0]) @ pose.rotation.T + pose.position
    low, high = np.minimum(first, second), np.maximum(first, second)
    outline = shapely.multipoints(corners[:, :2]).convex_hull
    is_level = corners[:, 2].min() <= high[2] and corners[:, 2].max() >= low[2]
    return bool(is_level and outline.intersects(shapely.box(*low[:2], *high[:2])))
