"""The kinds of `highway` that cars use, and what holds where their tags are silent."""

from typing import NamedTuple


class RoadType(NamedTuple):
    rank: int
    """The higher has the right of way."""
    speed_kmh: int
    lanes: int = 1
    """In each direction."""
    lane_width: float = 3.25
    is_one_way: bool = False
    is_marked: bool = True


ROAD_TYPES = {
    "motorway": RoadType(14, 100, 2, 3.5, is_one_way=True),
    "trunk": RoadType(13, 80, 2),
    "primary": RoadType(12, 50),
    "secondary": RoadType(11, 50),
    "tertiary": RoadType(10, 50),
    "motorway_link": RoadType(9, 60, 1, 3.5, is_one_way=True),
    "trunk_link": RoadType(8, 50),
    "primary_link": RoadType(7, 40),
    "secondary_link": RoadType(6, 40),
    "tertiary_link": RoadType(5, 40),
    "unclassified": RoadType(4, 40, 1, 3.0),
    "road": RoadType(4, 40, 1, 3.0),
    "residential": RoadType(3, 30, 1, 3.0, is_marked=False),
    "living_street": RoadType(2, 10, 1, 2.75, is_marked=False),
    "service": RoadType(1, 20, 1, 2.75, is_marked=False),
}
