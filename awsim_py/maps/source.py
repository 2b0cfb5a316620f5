"""What each map format hands to the reader: Lanelet2 elements, and what Lanelet2 cannot say."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from awsim_py.maps.lanelet2.osm import Side
from awsim_py.maps.lanelet2.placement import PlacedMap
from awsim_py.maps.network import Lane

if TYPE_CHECKING:
    from awsim_py.maps.opendrive.coordinates import RoadCoordinates


@dataclass(frozen=True)
class MapSource:
    placed: PlacedMap
    digest: str
    """Of the files and, for a converted map, of the code that converted them."""
    ignored: tuple[str, ...] = ()
    attribution: str = ""
    driving_side: Side | None = None
    road_coordinates: "Callable[[Sequence[Lane]], RoadCoordinates] | None" = None
    """It is called with the lanes that were read from `placed`."""
