"""What a lanelet's tags mean: who may use it, which way, and how fast."""

import math
import re
from enum import Enum, auto

from awsim_py.maps.lanelet2.osm import Tags, number

BUILDING_HEIGHT, MAX_BUILDING_M = "building:height", 1000.0
KMH = 1 / 3.6
_SPEED_UNITS = {"": KMH, "km/h": KMH, "kmh": KMH, "kph": KMH, "mph": 0.44704, "m/s": 1, "mps": 1}

_VEHICLE_SUBTYPES = {"", "road", "highway", "play_street", "exit"}
_VEHICLE_SUBTYPES |= {"lane", "junction_road", "connector"}  # as map converters write them
_FOOT_SUBTYPES = {"walkway", "shared_walkway", "pedestrian_lane", "sidewalk", "stairs"}
_PAVED_SUBTYPES = {"road_shoulder", "bicycle_lane", "bus_lane", "emergency_lane", "rail"}


class Use(Enum):
    VEHICLES = auto()
    CROSSWALK = auto()
    WALKWAY = auto()
    OTHER = auto()
    UNKNOWN = auto()


def flag(text: str | None) -> bool | None:
    """A yes/no tag; None if it is absent or says neither."""
    if text in ("yes", "true", "1"):
        return True
    return False if text in ("no", "false", "0") else None


def use_of(tags: Tags) -> Use:
    """As in Lanelet2's traffic rules, `participant` tags overrule the subtype."""
    subtype = tags.get("subtype", "")
    if subtype == "crosswalk":
        return Use.CROSSWALK
    if subtype == "road_shoulder":
        return Use.OTHER
    if flag(tags.get("participant:vehicle", tags.get("participant:vehicle:car"))):
        return Use.VEHICLES
    if subtype in _FOOT_SUBTYPES or flag(tags.get("participant:pedestrian")):
        return Use.WALKWAY
    if subtype in _PAVED_SUBTYPES or any(key.startswith("participant:") for key in tags):
        return Use.OTHER
    return Use.VEHICLES if subtype in _VEHICLE_SUBTYPES else Use.UNKNOWN


def is_cycleway(tags: Tags) -> bool:
    """For bicycles, and neither for cars nor for pedestrians."""
    allowed = flag(tags.get("participant:bicycle"))
    is_named = tags.get("subtype") == "bicycle_lane"
    return use_of(tags) is Use.OTHER and (is_named if allowed is None else allowed)


def building_height(tags: Tags) -> float | None:
    height = number(tags.get(BUILDING_HEIGHT))
    return height if 0 < height <= MAX_BUILDING_M else None


def is_two_way(tags: Tags) -> bool:
    return flag(tags.get("one_way", tags.get("one_way:vehicle"))) is False


def speed(text: str | None) -> float | None:
    """m/s from a positive number with an optional unit; a bare number is km/h."""
    match = re.fullmatch(r"([\d.,e+]+)\s*([a-z/]*)", text or "")
    value = number(match[1]) * _SPEED_UNITS.get(match[2], math.nan) if match else math.nan
    return value if value > 0 else None


def sign_speed(code: str) -> float | None:
    """m/s from a sign's code, as Lanelet2 reads German signs, or from a plain speed."""
    if code in ("de274", "de274_1"):
        return 30 * KMH
    return speed(code.removeprefix("de274-"))


def default_speed(tags: Tags) -> float:
    """m/s for a lanelet that states no limit."""
    return {"highway": 100, "play_street": 7}.get(tags.get("subtype", ""), 50) * KMH


def crossable_towards(tags: Tags, side: str) -> bool:
    """May a vehicle cross this way towards its `left` or `right`, as the way is stored?"""
    for key in ("lane_change", f"lane_change:{side}"):
        if (allowed := flag(tags.get(key))) is not None:
            return allowed
    return _is_dashed_towards(tags, side)


def allows_overtaking_towards(tags: Tags, side: str) -> bool:
    """As a centre line: it is dashed, virtual or of no stated kind."""
    kind, subtype = tags.get("type", ""), tags.get("subtype", "")
    is_unmarked = kind == "virtual" or (not kind and subtype in ("", "dashed"))
    return is_unmarked or _is_dashed_towards(tags, side)


def _is_dashed_towards(tags: Tags, side: str) -> bool:
    half_dashed = "solid_dashed" if side == "left" else "dashed_solid"
    painted = tags.get("type") in ("line_thin", "line_thick")
    return painted and tags.get("subtype") in ("dashed", half_dashed)
