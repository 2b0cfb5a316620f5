"""Where a road is cut into lanelets.

A lanelet has one limit and one marking on each side, and shares a whole bound with its neighbour,
so all of a road's lanes are cut at the same places. The start of a section is no reason by itself:
some editors write sections that are millimetres long.
"""

import math
from bisect import bisect_left, insort
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from awsim_py.maps.opendrive.model import LaneEnd, LaneKey, Road
from awsim_py.maps.opendrive.sampling import edges_within, even_stations
from awsim_py.maps.opendrive.speeds import is_speed_sign, speed_limit
from awsim_py.maps.opendrive.tagging import ROAD, bound_tags
from awsim_py.maps.opendrive.topology import Contacts

LONGEST_M = 200.0
_SHORTEST_M = 3.0
"""A change of marking or limit that is nearer to another cut takes effect at that one."""
_SEAM_M = 0.1
_USABLE_WIDTH_M, _TIP_WIDTH_M = 2.6, 1.0

Subtypes = Sequence[dict[int, str]]
"""For each section of a road, the subtype of each lane that becomes a lanelet."""


def continuation(road: Road, kinds: Subtypes, contacts: Contacts, key: LaneKey) -> int | None:
    """The lane of the next section that simply carries this one on, if there is one."""
    own = LaneEnd(key, True)
    others = contacts.get(own, ())
    if len(others) != 1 or len(contacts[others[0]]) != 1:
        return None
    (name, index, number), at_end = others[0]
    if (name, index, at_end) != (road.id, key.section + 1, False):
        return None
    before, after = road.sections[key.section], road.sections[index]
    lane, other = before.lanes[key.lane], after.lanes[number]
    is_alike = kinds[index].get(number) == kinds[key.section][key.lane]
    is_alike &= (lane.forward, lane.two_way) == (other.forward, other.two_way)
    ending = sorted(road.edges(before, key.lane, max(before.end - 1e-4, before.s)))
    starting = sorted(road.edges(after, number, min(after.s + 1e-4, after.end)))
    return number if is_alike and math.dist(ending, starting) < _SEAM_M else None


def find_cuts(road: Road, kinds: Subtypes, contacts: Contacts) -> list[float]:
    """Sorted s, with both ends. In a junction, a lane is one lanelet for as long as it can be."""
    cuts = [0.0, road.length]
    if not road.junction:
        for index in range(1, len(road.sections)):
            if not _is_seamless(road, kinds, contacts, index):
                insort(cuts, road.sections[index].s)
        for s in (*_tapers(road, kinds), *_changes(road, kinds)):
            after = bisect_left(cuts, s)
            if 0 < after < len(cuts) and min(s - cuts[after - 1], cuts[after] - s) > _SHORTEST_M:
                cuts.insert(after, s)
    # Lanelet2 cannot route round a lanelet that follows itself.
    is_ring = road.successor is not None and road.successor[:2] == ("road", road.id)
    evenly = [0.0]
    for start, end in pairwise(cuts):
        count = max(math.ceil((end - start) / LONGEST_M), 1 + is_ring)
        evenly += [*(start + (end - start) * part / count for part in range(1, count)), end]
    return evenly


def _driven(kinds: Subtypes, index: int) -> list[int]:
    return sorted(lane for lane, subtype in kinds[index].items() if subtype == ROAD)


def _is_seamless(road: Road, kinds: Subtypes, contacts: Contacts, index: int) -> bool:
    keys = (LaneKey(road.id, index - 1, lane) for lane in _driven(kinds, index - 1))
    return [continuation(road, kinds, contacts, key) for key in keys] == _driven(kinds, index)


def _changes(road: Road, kinds: Subtypes) -> Iterator[float]:
    """Where the marking or the limit of a driven lane changes."""

    def rules(s: float) -> list[object]:
        section = road.sections[index := road.section_at(s)]
        return [
            (
                speed_limit(road, section.lanes[lane], s),
                *(bound_tags(road, section, edge, s) for edge in (section.inner[lane], lane)),
            )
            for lane in _driven(kinds, index)
        ]

    places = {record.s for record in road.types}
    places |= {sign.placement.s for sign in road.signals if is_speed_sign(sign)}
    for section in road.sections:
        places |= {section.s, *(mark.s for mark in section.centre_marks)}
        for lane in section.lanes.values():
            places |= {*(mark.s for mark in lane.marks), *(limit.s for limit in lane.speeds)}
    # One place in each metre is enough, since cuts are further apart than that.
    for s in sorted({round(s): s for s in sorted(places)}.values()):
        if _SHORTEST_M < s < road.length - _SHORTEST_M and rules(s - 1.1) != rules(s + 0.1):
            yield s


def _tapers(road: Road, kinds: Subtypes) -> Iterator[float]:
    """Where a lane that grows from nothing is wide enough to change into."""
    for index, section in enumerate(road.sections):
        for number in _driven(kinds, index):
            lane = section.lanes[number]
            start = section.s + 1e-4 if lane.forward else section.end - 1e-4
            inner, outer = road.edges(section, number, start)
            if abs(outer - inner) < _TIP_WIDTH_M and not (
                lane.predecessors if lane.forward else lane.successors
            ):
                s = even_stations(section)
                edges = edges_within(road, section, s)
                usable = s[np.abs(edges[number] - edges[section.inner[number]]) > _USABLE_WIDTH_M]
                if len(usable):
                    yield float(usable[0 if lane.forward else -1])
