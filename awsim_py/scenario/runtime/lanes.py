"""The lanes that entities keep to, whichever kind of map they come from.

s runs along a lane and t to its left, as in OpenDRIVE. Traffic may go towards smaller s. Each
lanelet is a road with a single lane, whose s is along its centre line.
"""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from awsim_py.maps.network import RoadNetwork
from awsim_py.maps.opendrive.model import LaneEnd, LaneKey

__all__ = ["Frame", "LaneEnd", "LaneKey", "Lanes", "Neighbour", "Spot"]


class Spot(NamedTuple):
    key: LaneKey
    s: float
    offset: float
    """From the lane's centre, in the direction of t."""


class Frame(NamedTuple):
    """A spot in the map frame. The angles are the road's, towards greater s."""

    x: float
    y: float
    z: float
    heading: float
    pitch: float
    roll: float
    t: float
    stretch: float
    """Metres for each unit of s at this t: more on the outside of a bend."""


class Neighbour(NamedTuple):
    key: LaneKey
    shift: float
    """Added to its s, this gives our own."""
    lateral: float
    """The same for t."""
    side: int
    """1 in the direction of t, else -1."""
    is_open: bool
    """Traffic may change to it."""


class Lanes(ABC):
    """Whatever is not there raises an InputError."""

    is_flat: bool

    def __init__(self, network: RoadNetwork) -> None:
        self.network = network
        self.searches: dict[Any, Any] = {}
        """What `routing` has found, which holds for every run on this map."""

    @abstractmethod
    def on_lane(self, road: str, lane: str, s: float, offset: float) -> Spot: ...

    @abstractmethod
    def on_road(self, road: str, s: float, t: float) -> Spot: ...

    @abstractmethod
    def locate(
        self, x: float, y: float, z: float | None, heading: float | None, near: Spot | None
    ) -> Spot:
        """On the nearest lane. Where lanes overlap, the last three choose among them."""

    @abstractmethod
    def frame(self, key: LaneKey, s: float, offset: float) -> Frame: ...

    @abstractmethod
    def span(self, key: LaneKey) -> tuple[float, float]:
        """Its least and greatest s."""

    @abstractmethod
    def width(self, key: LaneKey, s: float) -> float: ...

    @abstractmethod
    def speed_limit(self, key: LaneKey, s: float) -> float | None: ...

    @abstractmethod
    def runs_forward(self, key: LaneKey) -> bool:
        """Whether its traffic goes towards greater s."""

    @abstractmethod
    def is_for_vehicles(self, key: LaneKey) -> bool: ...

    @abstractmethod
    def beyond(self, key: LaneKey, at_end: bool) -> tuple[LaneEnd, ...]:
        """The ends of the lanes that touch one end of this one."""

    @abstractmethod
    def neighbours(self, key: LaneKey) -> tuple[Neighbour, ...]: ...

    @abstractmethod
    def beside(self, key: LaneKey, count: int) -> LaneKey:
        """That many lanes over in the direction of t."""

    @abstractmethod
    def named(self, lane: str, near: Spot) -> LaneKey:
        """The lane with this id, for one who is at `near`."""

    @abstractmethod
    def abreast(self, spot: Spot, key: LaneKey) -> Spot:
        """The same point, as an offset from another lane that runs beside it."""

    @abstractmethod
    def lights(self, signal: str) -> tuple[int, ...]:
        """The ids of the network's traffic lights that show this signal."""

    def is_within(self, spot: Spot, margin: float = 0.0) -> bool:
        low, high = self.span(spot.key)
        reach = self.width(spot.key, spot.s) / 2 + margin
        return low - 0.01 <= spot.s <= high + 0.01 and abs(spot.offset) <= reach
