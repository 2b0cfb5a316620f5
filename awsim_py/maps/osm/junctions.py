"""Curves for SUMO's connections, with room enough to steer through them.

SUMO's own are drawn for vehicles that are points on a line: many have corners, or no length.
"""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.maps.network import Turn
from awsim_py.maps.notes import Notes
from awsim_py.maps.osm.netconvert import Connection, Edge, Net
from awsim_py.maps.osm.streets import SHORTEST_M, Plan, Road, lifted

FAST = 22.0
"""m/s. On a faster road, lanes part and merge without a stop."""
_TURN_RADIUS_M, _STRAIGHT_RADIUS_M, _LEAST_RADIUS_M = 5.0, 12.0, 2.8
_SIDEWAYS = 2.5
"""m/s², where a road only runs on."""
_STEP_M, _STEPS, _STEPS_RUNNING_ON = 1.5, 5, 20
_STEPS_AT_RAMPS, _KEPT_AT_RAMPS_M = 50, 10.0
_LEAST_LENGTH_M, _STUB_M, _PARTED_M = 2.0, 5.0, 15.0
_HANDLES = np.array(list(itertools.product((1.0, 0.7, 1.4, 0.4, 1.9), repeat=2)))
"""Lengths of a Bézier curve's two handles, as multiples of those that make a circular arc."""


@dataclass(eq=False)
class Bundle:
    """Connections that run side by side from one road to another, from the kerb inwards."""

    source: Road
    target: Road
    connections: list[Connection]
    runs_on: bool
    """True where the road only changes, or parts or merges at speed."""

    @property
    def turn(self) -> Turn:
        angle = np.angle(self.target.frame(0)[1] / self.source.frame(self.source.street.length)[1])
        return Turn.STRAIGHT if self.connections[0].is_straight else Turn.by(float(angle))

    @property
    def wanted_radius(self) -> float:
        if not self.connections[0].is_straight:
            return _TURN_RADIUS_M
        speed = min(self.source.edge.speed, self.target.edge.speed)
        return max(_STRAIGHT_RADIUS_M, self.runs_on * speed**2 / _SIDEWAYS)

    @property
    def is_drivable(self) -> bool:
        return self.curve()[1] >= _LEAST_RADIUS_M

    def bounds(self) -> list[Floats]:
        """(n, 3) points for each bound of its lanelets."""
        plan, _ = self.curve()
        source, target = self.source.frame(self.source.street.length), self.target.frame(0)
        length = abs(target[0] - source[0])
        every = 1 if length > 8 else 2 if length > 3 else 4
        heights = np.linspace(source[2], target[2], plan.shape[1])
        return [lifted(bound, heights)[::every] for bound in plan]

    def curve(self) -> tuple[Plan, float]:
        """(bounds, n) points, and the least radius of a lane's middle. It is 0 if too short."""
        start, leaving, _ = self.source.frame(self.source.street.length)
        end, arriving, _ = self.target.frame(0)
        first, count = self.connections[0], len(self.connections) + 1
        before = self.source.offsets[first.source_lane :][:count]
        after = self.target.offsets[first.target_lane :][:count]
        # It follows the innermost bound, so that oncoming lanes get the same centre line.
        start, end = start + 1j * leaving * before[-1], end + 1j * arriving * after[-1]
        reach = abs(end - start) / 3 / math.cos(np.angle(arriving / leaving) / 4) ** 2
        out, back = (_HANDLES * reach * np.array([leaving, arriving])).T[:, :, None]
        t = np.linspace(0, 1, 17)
        u, middle = 1 - t, end - back - start - out
        inner = start + 3 * u**2 * t * out + 3 * u * t**2 * (middle + out) + t**3 * (end - start)
        lefts = 1j * np.exp(1j * np.angle(u**2 * out + 2 * u * t * middle + t**2 * back))
        lefts[:, [0, -1]] = 1j * leaving, 1j * arriving
        aside = np.outer(before - before[-1], u) + np.outer(after - after[-1], t)
        bounds = inner[:, None] + lefts[:, None] * aside
        steps = np.diff(bounds[:, 1:] + bounds[:, :-1]) / 2
        turns = np.abs(np.angle(steps[..., 1:] * steps[..., :-1].conj()))
        lengths = (np.abs(steps[..., 1:]) + np.abs(steps[..., :-1])) / 2
        radii = (lengths / np.maximum(turns, 1e-9)).min(axis=(1, 2))
        radii *= ((steps[..., 0] / leaving).real > 0).all(axis=1)
        best = 0 if radii[0] > min(self.wanted_radius, 0.8 * radii.max()) else radii.argmax()
        is_short = np.abs(steps[best]).sum(axis=1).min() < _LEAST_LENGTH_M
        return bounds[best], float(
            min(radii[best], _TURN_RADIUS_M - 1) if is_short else radii[best]
        )


@dataclass(eq=False)
class Junction:
    is_crossroads: bool
    """False where just two streets meet."""
    bundles: list[Bundle] = field(default_factory=list)


def lay_junctions(net: Net, roads: dict[Edge, Road], notes: Notes) -> dict[str, Junction]:
    """It shortens the roads where the junctions need their room."""
    streets = dict.fromkeys(road.street for road in roads.values())
    arms = Counter(
        node
        for street in streets
        for node in (street.roads[0].edge.start, street.roads[0].edge.end)
    )
    junctions = {node: Junction(count > 2) for node, count in arms.items()}
    _uncross(net.connections, roads)
    for connections in _side_by_side([*net.connections, *_tapers(net.connections)]):
        first, junction = connections[0], junctions[connections[0].source.end]
        is_fast = min(first.source.speed, first.target.speed) > FAST
        runs_on = (is_fast or not junction.is_crossroads) and not first.has_signal
        bundle = Bundle(roads[first.source], roads[first.target], connections, runs_on)
        junction.bundles.append(bundle)
    for junction in junctions.values():
        if junction.is_crossroads and not any(
            b.connections[0].has_signal for b in junction.bundles
        ):
            _part_ramps(junction)
    _make_room([bundle for junction in junctions.values() for bundle in junction.bundles])
    _replace_tight_turns(junctions, notes)
    return junctions


def _replace_tight_turns(junctions: dict[str, Junction], notes: Notes) -> None:
    tight = [b for each in junctions.values() for b in each.bundles if not b.is_drivable]
    for bundle in tight:
        junctions[bundle.source.edge.end].bundles.remove(bundle)
    for bundle in tight:
        shortcuts = [each for each in _shortcuts(bundle, junctions) if each.is_drivable]
        for shortcut in shortcuts:
            junctions[shortcut.source.edge.end].bundles.append(shortcut)
        if not shortcuts:
            ways = (min(road.edge.ways, default=0) for road in (bundle.source, bundle.target))
            notes.add("Turns too tight for a car were left out, from way", "{} to {}".format(*ways))


def _shortcuts(tight: Bundle, junctions: dict[str, Junction]) -> Iterator[Bundle]:
    """The same turn, begun before a very short road or ended beyond one."""
    source, target, pairs = tight.source, tight.target, []
    if source.street.length < _STUB_M:
        pairs += [(b, tight) for b in junctions[source.edge.start].bundles if b.target is source]
    if target.street.length < _STUB_M:
        pairs += [(tight, b) for b in junctions[target.edge.end].bundles if b.source is target]
    for first, second in pairs:
        for one, other in itertools.product(first.connections, second.connections):
            is_u_turn = first.source.street is second.target.street
            if one.target_lane == other.source_lane and not is_u_turn:
                both = replace(
                    one, target=other.target, target_lane=other.target_lane, is_straight=False
                )
                yield Bundle(first.source, second.target, [both], runs_on=False)


def _uncross(connections: list[Connection], roads: dict[Edge, Road]) -> None:
    """netconvert may mistake which of two roads that part slowly lies on the kerb's side."""
    leaving = defaultdict(list)
    for connection in connections:
        leaving[connection.source].append(connection)

    def from_kerb(connection: Connection) -> tuple[float, int]:
        source, target = roads[connection.source], roads[connection.target]
        start, leaving, _ = source.frame(source.street.length)
        point, heading, _ = target.frame(min(target.street.length, _PARTED_M))
        way = (
            point + 0.5j * heading * target.offsets[0] - start - 0.5j * leaving * source.offsets[0]
        )
        return -np.sign(source.offsets[0]) * float(np.angle(way / leaving)), connection.target_lane

    for own in leaving.values():
        lanes = sorted(connection.source_lane for connection in own)
        for connection, lane in zip(sorted(own, key=from_kerb), lanes, strict=True):
            connection.source_lane = lane


def _tapers(connections: list[Connection]) -> list[Connection]:
    """SUMO lets a lane just end or begin. Here it merges into the next lane, or parts from it."""
    leaving, entering = defaultdict(list), defaultdict(list)
    for connection in connections:
        leaving[connection.source].append(connection)
        entering[connection.target].append(connection)
    added = []
    for by_edge, key in ((leaving, "source_lane"), (entering, "target_lane")):
        for edge, known in by_edge.items():
            for lane in sorted({*range(len(edge.widths))} - {getattr(c, key) for c in known}):
                ranks = [(abs(getattr(c, key) - lane), not c.is_straight) for c in known]
                model = known[ranks.index(min(ranks))]
                added.append(taper := replace(model, yields_to=[*model.yields_to]))
                setattr(taper, key, lane)
                if by_edge is leaving:
                    taper.yields_to.append(model)
    return added


def _side_by_side(connections: list[Connection]) -> list[list[Connection]]:
    runs: dict[tuple[Edge, Edge, int], list[list[Connection]]] = defaultdict(list)
    for each in sorted(connections, key=lambda connection: connection.source_lane):
        own = runs[each.source, each.target, each.target_lane - each.source_lane]
        if own and own[-1][-1].source_lane + 1 == each.source_lane:
            own[-1].append(each)
        else:
            own.append([each])
    return [run for own in runs.values() for run in own]


def _part_ramps(junction: Junction) -> None:
    """A ramp is mapped up to the middle of the main road. Both are cut back to where they part."""
    sources = list(dict.fromkeys(bundle.source for bundle in junction.bundles))
    targets = list(dict.fromkeys(bundle.target for bundle in junction.bundles))
    for roads, at_end in ((sources, True), (targets, False)):
        for pair in itertools.combinations(roads, 2):
            for _ in range(_STEPS_AT_RAMPS):
                if min(road.street.length for road in pair) < _KEPT_AT_RAMPS_M:
                    break
                if not _lie_on_each_other(*pair, at_end):
                    break
                for road in pair:
                    road.shorten(at_end, _STEP_M)


def _lie_on_each_other(one: Road, other: Road, at_end: bool) -> bool:
    point, direction, _ = one.frame(at_end * one.street.length)
    beside, heading, _ = other.frame(at_end * other.street.length)
    theirs = ((beside + 1j * heading * other.offsets - point) / direction).imag
    shared = min(one.offsets.max(), theirs.max()) - max(one.offsets.min(), theirs.min())
    return bool((heading / direction).real > 0.9 and shared > 0.3)


def _make_room(bundles: list[Bundle]) -> None:
    """Step by step, so that the junctions at the two ends of a short street share it."""
    for step in range(_STEPS_RUNNING_ON):
        bundles = [
            bundle
            for bundle in bundles
            if (step < _STEPS or bundle.runs_on) and bundle.curve()[1] < bundle.wanted_radius
        ]
        ends = {
            (road.street, at_end != road.is_reversed): (road, at_end)
            for bundle in bundles
            for road, at_end in ((bundle.source, True), (bundle.target, False))
        }
        for road, at_end in ends.values():
            spare = max(road.street.length - SHORTEST_M, 0)
            road.shorten(at_end, min(_STEP_M, spare / 2))
