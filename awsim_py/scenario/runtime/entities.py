"""A scenario file's vehicles, pedestrians and objects. Metres, seconds and radians."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from awsim_py.core.actors import ActorKind
from awsim_py.scenario.runtime.lanes import Frame, LaneKey, Spot

if TYPE_CHECKING:
    from awsim_py.scenario.runtime.player import Player

NO_ACTION = -1
"""The number of an action that is no part of the storyboard, such as one of `Init`."""
STILL = 1e-3
"""m/s."""

EntityType = Literal["vehicle", "pedestrian", "miscellaneous"]


class Box(NamedTuple):
    """In an entity's own axes, from its reference point."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    length: float = 0.0
    width: float = 0.0
    height: float = 0.0


class Limits(NamedTuple):
    speed: float = math.inf
    acceleration: float = math.inf
    deceleration: float = math.inf
    acceleration_rate: float = math.inf
    deceleration_rate: float = math.inf


class Axles(NamedTuple):
    wheel_base: float
    track: float
    wheel_radius: float
    most_steering: float


class Body(NamedTuple):
    """What an entity is, as against what it does."""

    name: str
    type: EntityType
    kind: ActorKind
    box: Box
    limits: Limits = Limits()
    axles: Axles | None = None
    hitch: float = 0.0
    """How far ahead of the reference point a trailer is attached."""
    coupler: float = 0.0
    """The same for where it is towed from."""
    trailer: str = ""
    """The entity that it tows from the start."""

    @property
    def phrase(self) -> str:
        noun = "object" if self.type == "miscellaneous" else self.kind.name.lower()
        return f"the {noun} '{self.name}'"


class Placement(NamedTuple):
    """A position of the file, as it is now in the map frame."""

    x: float
    y: float
    z: float
    heading: float
    pitch: float = 0.0
    roll: float = 0.0
    spot: Spot | None = None
    """If it was given by a lane or a road."""
    has_heading: bool = False
    """The file states which way it faces."""
    has_height: bool = False
    """The file states a height, so it need not be on the road."""
    box: Box = Box()


@dataclass
class SpeedMotion(ABC):
    """What an action does to an entity's speed, for as long as it lasts."""

    action: int

    @abstractmethod
    def step(self, player: "Player", entity: "Entity") -> bool:
        """Set the speed for the end of this tick. Returns whether the action is done."""


@dataclass
class PathMotion(ABC):
    """Where an action takes an entity, which would otherwise keep to its lane."""

    action: int

    @abstractmethod
    def step(self, player: "Player", entity: "Entity", metres: float) -> bool:
        """Move it that far forwards. Returns whether the action is done."""

    @property
    def sets_speed(self) -> bool:
        return False


@dataclass
class Behaviour:
    """How an entity of TIER IV's drives when no action tells it anything."""

    limits: Limits
    is_blind: bool = False
    clear_until: float = math.inf
    """The distance travelled at which it must be down to `leader_speed`."""
    leader_speed: float = 0.0


@dataclass
class Entity:
    body: Body
    box: Box
    is_present: bool = False
    is_driven: bool = False
    """It is the ego, and a driver has it. Actions then only tell the driver what is wanted."""
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    heading: float = 0.0
    pitch: float = 0.0
    roll: float = 0.0
    speed: float = 0.0
    """Negative when it reverses."""
    slip: float = 0.0
    """From its heading to the way that it moves."""
    last_speed: float = 0.0
    """At the end of the last tick."""
    acceleration: float = 0.0
    yaw_rate: float = 0.0
    travelled: float = 0.0
    placements: int = 0
    still_s: float = 0.0
    """How long it has stood."""
    dead_end_s: float | None = None
    """When it reached the end of its road, if it is there."""
    off_road_s: float | None = None
    """Likewise when it left the road. It is kept only if a condition asks."""
    spot: Spot | None = None
    """Where it last was on the lanes."""
    is_located: bool = False
    """`spot` is where it is now."""
    frame: Frame | None = None
    """That of `spot`, while it keeps to a lane. Otherwise it goes straight ahead."""
    along: int = 1
    """-1 if it faces towards smaller s."""
    route: list[LaneKey] = field(default_factory=list)
    lap: tuple[LaneKey, ...] = ()
    """A closed route, which it takes again and again."""
    goals: list[Placement] = field(default_factory=list)
    """What is left of the places that its driver is to go through."""
    arrived_s: float | None = None
    wanted_speed: float | None = None
    """The last that an action asked for."""
    behaviour: Behaviour | None = None
    speed_motion: SpeedMotion | None = None
    path_motion: PathMotion | None = None
    trailer: str = ""
    is_towed: bool = False
    lamps: int = 0
    shows_to_sensors: bool = True
    shows_to_traffic: bool = True

    @property
    def name(self) -> str:
        return self.body.name

    @property
    def velocity(self) -> tuple[float, float]:
        """Along the map's x and y."""
        course = self.heading + self.slip
        return self.speed * math.cos(course), self.speed * math.sin(course)


Located = Entity | Placement
