"""Ways along the lanes: going on from one to the next, routes, and how far apart two spots are."""

import heapq
import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from awsim_py.core.errors import InputError
from awsim_py.core.geometry import wrap_angle
from awsim_py.maps.opendrive.model import LaneSpan
from awsim_py.scenario.runtime.lanes import LaneEnd, LaneKey, Lanes, Spot

Changes = Literal["none", "open", "any"]
"""The lane changes that a way may have."""

_CHANGE_M: dict[Changes, float] = {"none": math.inf, "open": 10.0, "any": 0.01}
_MOST_LANES = 100_000
"""In one walk, which might otherwise circle lanes of no length."""


class Walk(NamedTuple):
    spot: Spot
    sign: int
    """-1 if s now runs the other way."""
    is_blocked: bool
    """It stopped short, at a dead end."""
    has_hopped: bool
    """It went on from a neighbouring lane, as its own ended or left the route."""


class Chart(NamedTuple):
    """Another lane as seen from ours: our s is `shift + sign * s`, and likewise for t."""

    shift: float = 0.0
    lateral: float = 0.0
    sign: int = 1
    lanes: int = 0
    """How many lanes over it is, in the direction of our t."""


class _Visit(NamedTuple):
    key: LaneKey
    forward: bool
    """Towards greater s."""
    has_moved_on: bool
    chart: Chart
    before: "_Visit | None"


def walk(lanes: Lanes, spot: Spot, ds: float, route: list[LaneKey]) -> Walk:
    """By a signed change of s. At forks it keeps to `route`, which it uses up, or goes straight."""
    key, s, offset = spot
    s, sign, has_hopped = s + ds, 1, False
    for _ in range(_MOST_LANES):
        low, high = lanes.span(key)
        if low <= s <= high:
            break
        at_end = s > high
        end = high if at_end else low
        way, is_hop = _way_on(lanes, key, at_end, route)
        if way is None:
            return Walk(Spot(key, end, offset), sign, True, has_hopped)
        turn, entry = 1 if at_end != way.at_end else -1, lanes.span(way.key)[way.at_end]
        if is_hop:
            here, there = lanes.frame(key, end, offset), lanes.frame(way.key, entry, 0.0)
            cos, sin = math.cos(there.heading), math.sin(there.heading)
            offset, has_hopped = turn * ((here.y - there.y) * cos - (here.x - there.x) * sin), True
        key, s, offset, sign = way.key, entry + turn * (s - end), turn * offset, sign * turn
    return Walk(Spot(key, s, offset), sign, False, has_hopped)


def route_between(lanes: Lanes, start: Spot, forward: bool, goal: Spot) -> list[LaneSpan]:
    """The shortest way, with lane changes only if there is none without."""
    for changes in ("none", "open"):
        for _, visit in _search(lanes, start.key, [forward], changes):
            is_behind = (visit.chart.shift + goal.s - start.s) * (1 if forward else -1) < -0.01
            if visit.key == goal.key and (visit.has_moved_on or not is_behind):
                return _spans(lanes, visit, start.s, goal.s)
    raise InputError(f"no lanes lead from {_words(start)} to {_words(goal)}.")


def along_route(spans: Sequence[LaneSpan], metres: float) -> tuple[LaneKey, float, bool]:
    """The lane and s that far along, and whether s grows there."""
    for span in spans:
        length = abs(span.s_to - span.s_from)
        if metres <= length + 1e-6 and (length or span is spans[-1]):
            forward = span.s_to >= span.s_from
            return span.key, span.s_from + (metres if forward else -metres), forward
        metres -= length
    raise InputError(f"it is {metres:.1f} m beyond the end of the route.")


def chart_between(lanes: Lanes, here: Spot, there: Spot, changes: Changes) -> Chart | None:
    """By the shorter of the ways ahead and back. None if no lanes join them."""
    query = here.key, there.key, changes
    if (charts := lanes.searches.get(query)) is None:
        charts = lanes.searches[query] = _charts(lanes, *query)
    if len(charts) < 2:
        return charts[0] if charts else None
    nearest: Chart = min(charts, key=lambda one: abs(one.shift + one.sign * there.s - here.s))
    return nearest


def _charts(lanes: Lanes, start: LaneKey, goal: LaneKey, changes: Changes) -> list[Chart]:
    slack = sum(high - low for low, high in map(lanes.span, (start, goal)))
    charts, furthest = [], math.inf
    for cost, visit in _search(lanes, start, [True, False], changes):
        if cost > furthest:
            break
        if visit.key == goal:
            charts.append(visit.chart)
            furthest = min(furthest, cost + slack)
    return list(dict.fromkeys(charts))


def _search(
    lanes: Lanes, start: LaneKey, directions: Sequence[bool], changes: Changes
) -> Iterator[tuple[float, _Visit]]:
    """Dijkstra's: each lane in each direction, with the metres of the lanes before it."""
    order, seen = itertools.count(), set()
    queue = [(0.0, next(order), _Visit(start, way, False, Chart(), None)) for way in directions]
    while queue:
        cost, _, visit = heapq.heappop(queue)
        if visit[:3] not in seen:
            seen.add(visit[:3])
            yield cost, visit
            for metres, after in _steps(lanes, visit, changes, len(directions) == 1):
                heapq.heappush(queue, (cost + metres, next(order), after))


def _steps(
    lanes: Lanes, visit: _Visit, changes: Changes, is_driven: bool
) -> Iterator[tuple[float, _Visit]]:
    """One that `is_driven` never turns into a lane against its traffic."""
    key, forward, _, (shift, lateral, sign, count), _ = visit
    for other in lanes.neighbours(key):
        if changes == "any" or (changes == "open" and other.is_open):
            across = lateral + sign * other.lateral
            chart = Chart(shift + sign * other.shift, across, sign, count + sign * other.side)
            yield _CHANGE_M[changes], visit._replace(key=other.key, chart=chart, before=visit)
    low, high = lanes.span(key)
    end = high if forward else low
    centre = lateral + sign * lanes.frame(key, end, 0.0).t
    for way in lanes.beyond(key, forward):
        if is_driven and _turns_against_traffic(lanes, key, forward, way):
            continue
        entry, turned = lanes.span(way.key)[way.at_end], sign if forward != way.at_end else -sign
        across = centre - turned * lanes.frame(way.key, entry, 0.0).t
        chart = Chart(shift + sign * end - turned * entry, across, turned, count)
        yield high - low, _Visit(way.key, not way.at_end, True, chart, visit)


def _turns_against_traffic(lanes: Lanes, key: LaneKey, at_end: bool, way: LaneEnd) -> bool:
    """Where there is a choice. Two-way lanes are entered from either end."""

    def is_against(end: LaneEnd) -> bool:
        return lanes.runs_forward(end.key) == end.at_end

    has_choice = not all(map(is_against, lanes.beyond(key, at_end)))
    return lanes.runs_forward(key) == at_end and is_against(way) and has_choice


def _spans(lanes: Lanes, last: _Visit, start_s: float, goal_s: float) -> list[LaneSpan]:
    """A lane that is changed from has no length."""
    visits = [last]
    while visits[-1].before:
        visits.append(visits[-1].before)
    spans, s = [], start_s
    for visit, after in itertools.pairwise(reversed(visits)):
        is_change = any(other.key == after.key for other in lanes.neighbours(visit.key))
        end = s if is_change else lanes.span(visit.key)[visit.forward]
        spans.append(LaneSpan(visit.key, s, end))
        s = s if is_change else lanes.span(after.key)[not after.forward]
    return [*spans, LaneSpan(last.key, s, goal_s)]


def _way_on(
    lanes: Lanes, key: LaneKey, at_end: bool, route: list[LaneKey]
) -> tuple[LaneEnd | None, bool]:
    """Also whether it goes on from a neighbour instead."""
    own = lanes.beyond(key, at_end)
    aside = [
        way
        for other in lanes.neighbours(key)
        if other.is_open
        for way in lanes.beyond(other.key, at_end)
    ]
    for at, wanted in enumerate(route):
        for ways in (own, aside):
            if fitting := [way for way in ways if way.key.road == wanted.road]:
                del route[:at]
                return min(fitting, key=lambda way: way.key != wanted), ways is aside
    if all(wanted.road == key.road for wanted in route):
        route.clear()  # It leaves the last road, which must not draw it back at a later fork.
    allowed = [way for way in own if not _turns_against_traffic(lanes, key, at_end, way)]
    return min(allowed or aside, key=lambda way: _bend(lanes, way.key), default=None), not own


def _bend(lanes: Lanes, key: LaneKey) -> float:
    first, last = (lanes.frame(key, s, 0.0).heading for s in lanes.span(key))
    return abs(wrap_angle(last - first))


def _words(spot: Spot) -> str:
    road, _, lane = spot.key
    return f"road {road}, lane {lane}" if lane else f"lanelet {road}"
