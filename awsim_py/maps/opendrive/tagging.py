"""OpenDRIVE's lane types, road marks and speeds as Lanelet2's tags."""

from awsim_py.maps.lanelet2.osm import Tags
from awsim_py.maps.lanelet2.tags import KMH
from awsim_py.maps.opendrive.model import DRIVEN_TYPES, Road, Section
from awsim_py.maps.opendrive.speeds import in_force

ROAD, WALKWAY, RESTRICTED = "road", "walkway", "restricted"

_SUBTYPES = {
    **dict.fromkeys(("shoulder", "stop", "parking"), "road_shoulder"),
    **dict.fromkeys(("sidewalk", "walking", "shared"), WALKWAY),
    **dict.fromkeys(("bus", "taxi"), "bus_lane"),
    **dict.fromkeys(("restricted", "roadworks", "tram", *DRIVEN_TYPES), RESTRICTED),
    "biking": "bicycle_lane",
}
_UNPAVED = ("median", "rail")
_USERS = {
    ROAD: {"participant:vehicle": "yes"},
    WALKWAY: {"participant:pedestrian": "yes", "one_way": "no"},
    RESTRICTED: {"participant:vehicle": "no"},
}
_USUAL_KMH = {"motorway": 100, "rural": 80, "townexpressway": 80, "lowspeed": 30}
_STROKES = {"solid": "solid", "broken": "dashed"}
_EDGES = {
    "curb": {"type": "curbstone", "subtype": "high"},
    "grass": {"type": "road_border"},
    "edge": {"type": "road_border"},
    "none": {"type": "virtual"},
}
_LANE_CHANGES = {
    "both": {"lane_change": "yes"},
    "none": {"lane_change": "no"},
    "increase": {"lane_change:left": "yes", "lane_change:right": "no"},
    "decrease": {"lane_change:left": "no", "lane_change:right": "yes"},
}


def subtypes(section: Section) -> dict[int, str]:
    """Of each lane that becomes a lanelet.

    Borders and the like are paved where they lie inside of another lanelet, and left to the
    scenery where they are the verge. A two-way lane amid one-way lanes is only for turning.
    """
    ways = {lane.forward for lane in section.lanes.values() if lane.is_driven and not lane.two_way}
    found = {}
    for side in section.sides:
        is_inside = False
        for lane in reversed(side):
            if lane.is_driven and not (lane.two_way and len(ways) == 2):
                found[lane.id] = ROAD
            elif lane.type in _SUBTYPES or (is_inside and lane.type not in _UNPAVED):
                found[lane.id] = _SUBTYPES.get(lane.type, RESTRICTED)
            is_inside |= lane.id in found
    return found


def lanelet_tags(road: Road, s: float, subtype: str, two_way: bool) -> Tags:
    location = "nonurban" if _road_type(road, s) in ("motorway", "rural") else "urban"
    common = {"subtype": subtype, "location": location, "one_way": "no" if two_way else "yes"}
    return common | _USERS.get(subtype, {})


def usual_speed(road: Road, s: float) -> float:
    """m/s where the file states no limit."""
    return _USUAL_KMH.get(_road_type(road, s), 50) * KMH


def _road_type(road: Road, s: float) -> str:
    record = in_force(road.types, s)
    return record.type if record else ""


def bound_tags(road: Road, section: Section, edge: int, s: float) -> Tags:
    """Of the outer edge of the lane `edge`, as a way that runs towards greater s."""
    mark = in_force(section.lanes[edge].marks if edge else section.centre_marks, s)
    kind = mark.type if mark else "none"
    unmarked = "both" if kind == "none" and not road.junction else ""
    changes = _LANE_CHANGES.get((mark.lane_change if mark else "") or unmarked, {})
    if mark is None or kind in _EDGES:
        return _EDGES[kind] | changes
    strokes = [_STROKES.get(stroke, "dashed") for stroke in kind.split()[:2]]
    # A double line is named from the centre outwards, and in Lanelet2 from left to right.
    strokes = strokes[::-1] if edge > 0 else strokes
    subtype = "dashed" if "solid" not in strokes else "_".join(strokes)
    colour = {} if mark.colour in ("", "standard", "white") else {"color": mark.colour}
    line = "line_thick" if mark.is_bold else "line_thin"
    return {"type": line, "subtype": subtype} | colour | changes
