"""Speed limits: a sign's, else the lane's, else the road's."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from awsim_py.maps.opendrive.elements import speed_in
from awsim_py.maps.opendrive.model import (
    Placement,
    Road,
    RoadLane,
    RoadMark,
    RoadType,
    Signal,
    SpeedLimit,
)

_LIMITS = {"274": "km/h", "274.1": "km/h", "r2-1": "mph"}
"""Germany's and the United States' codes, and the unit of a sign that states none."""
_LIMIT_ENDS = ("278", "282", "274.2")

_Record = TypeVar("_Record", RoadMark, RoadType, SpeedLimit)


def in_force(records: Sequence[_Record], s: float) -> _Record | None:
    """The last of the sorted records that has begun at s."""
    begun = bisect_right(records, s, key=lambda record: record.s)
    return records[begun - 1] if begun else None


def is_speed_sign(signal: Signal) -> bool:
    return not signal.dynamic and (signal.type in _LIMIT_ENDS or _signed(signal) is not None)


def applies_to(placement: Placement, lane: RoadLane) -> bool:
    faces = placement.orientation != ("-" if lane.forward else "+")
    return faces and (not placement.validity or names(placement, lane))


def names(placement: Placement, lane: RoadLane) -> bool:
    return any(low <= lane.id <= high for low, high in placement.validity)


def speed_limit(road: Road, lane: RoadLane, s: float) -> float | None:
    """m/s. A sign holds as far as the next, or the end of its road."""
    onward = 1 if lane.forward else -1
    passed = [
        sign
        for sign in road.signals
        if (s - sign.placement.s) * onward >= 0
        and is_speed_sign(sign)
        and _governs(sign, road, lane)
    ]
    sign = max(passed, key=lambda sign: sign.placement.s * onward, default=None)
    own, general = in_force(lane.speeds, s), in_force(road.types, s)
    limits = (_signed(sign) if sign else None, own and own.speed, general and general.speed)
    return next((limit for limit in limits if limit), None)


def with_referred_signs(roads: Mapping[str, Road]) -> dict[str, Road]:
    """A speed sign counts at each `<signalReference>` to it as if it stood there too."""
    signs = {x.id: x for road in roads.values() for x in road.signals if is_speed_sign(x)}
    found = {}
    for name, road in roads.items():
        copies = [
            replace(signs[x.signal], placement=x) for x in road.references if x.signal in signs
        ]
        found[name] = replace(road, signals=(*road.signals, *copies))
    return found


def _governs(sign: Signal, road: Road, lane: RoadLane) -> bool:
    """RoadRunner's orientation is often the wrong way round, so its signs go by their side."""
    if not sign.placement.is_blank:
        return applies_to(sign.placement, lane)
    beside = road.sections[road.section_at(sign.placement.s)].sides[sign.t > 0]
    return (lane.id > 0) == (sign.t > 0) or not any(each.is_driven for each in beside)


def _signed(sign: Signal) -> float | None:
    if sign.type not in _LIMITS:
        return None
    return speed_in(sign.value or 0, sign.unit or _LIMITS[sign.type])
