"""Groups traffic lights into junctions, and derives a signal plan for each."""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import shapely

from awsim_py.core.arrays import Floats, Records
from awsim_py.core.snapshot import ARROWS, Aspect, bulb_aspect
from awsim_py.maps.network import LEVEL_GAP_M
from awsim_py.traffic.network.graph import LaneGraph
from awsim_py.traffic.network.routing import components
from awsim_py.traffic.settings import SignalSettings

_JUNCTION_M = 45.0
"""How far beyond a stop line its junction can reach."""

Step = tuple[float, dict[int, Aspect]]
"""Seconds, and what each signal shows; those not named show red."""


@dataclass
class Signal:
    """A mapped light or, for a crosswalk in a signalled junction that has none, an implied one."""

    crosswalks: list[int] = field(default_factory=list)
    bulbs: Aspect = Aspect.DARK
    controller: str | None = None
    """Of an OpenDRIVE map. Lights with the same one are green together where that is safe."""
    heading: float = 0.0
    stop_points: list[Floats] = field(default_factory=list)
    paths: list[shapely.LineString] = field(default_factory=list)
    """From the stop line through the junction, or along the crosswalk. With heights."""
    through_paths: list[shapely.LineString] = field(default_factory=list)
    """Those that go straight on, and the first metres of those that turn."""

    @property
    def for_vehicles(self) -> bool:
        return bool(self.stop_points)


@dataclass
class Junction:
    signals: list[int]
    steps: list[Step]


def find_signals(graph: LaneGraph, controls: Records) -> list[Signal]:
    """The network's lights under their own indices, then one implied for each other crosswalk."""
    network = graph.network
    controllers = network.road_coordinates.light_controllers if network.road_coordinates else {}
    signals = []
    for light in network.traffic_lights:
        signal = Signal(list(light.crosswalks), controller=controllers.get(light.id))
        for bulb in (bulb for head in light.heads for bulb in head.bulbs):
            signal.bulbs |= bulb_aspect(bulb.colour, bulb.arrow)
        signals.append(signal)
    for station, lane, light in controls[controls["light"] >= 0].tolist():
        _add_approach(graph, signals[light], lane, station)
    lit = {
        crosswalk
        for signal in signals
        if not signal.for_vehicles
        for crosswalk in signal.crosswalks
    }
    signals += [Signal([index]) for index in range(len(network.crosswalks)) if index not in lit]
    for signal in signals:
        if not signal.for_vehicles:
            signal.paths = [
                shapely.LineString(network.crosswalks[c].centre) for c in signal.crosswalks
            ]
    return signals


def _add_approach(graph: LaneGraph, signal: Signal, lane: int, station: float) -> None:
    stop = int(graph.sample_at(np.array(lane), np.array(station)))
    signal.heading = float(graph.yaws[stop])
    signal.stop_points.append(graph.points[stop])
    for path in graph.paths(lane, _JUNCTION_M - graph.lengths[lane] + station, graph.successors):
        samples = np.concatenate([np.r_[graph.samples(step)] for step in path])
        samples = samples[np.flatnonzero(samples == stop)[0] :][: round(_JUNCTION_M / 0.5)]
        if len(samples) > 1:
            points = graph.points[samples]
            goes_straight = np.cos(graph.yaws[samples] - signal.heading).min() > math.cos(
                math.radians(40)
            )
            signal.paths.append(shapely.LineString(points))
            signal.through_paths.append(
                shapely.LineString(points if goes_straight else points[:16])
            )


def plan_junctions(
    signals: list[Signal], mapped: int, keep_left: bool, timing: SignalSettings
) -> list[Junction]:
    """Implied signals (those from index `mapped`) that no junction needs are in none."""
    owners = np.array([index for index, signal in enumerate(signals) for _ in signal.paths], int)
    paths = np.array([path for signal in signals for path in signal.paths], object)
    one, other = shapely.STRtree(paths).query(paths, "dwithin", distance=1.0)
    pairs = {
        (a, b)
        for a, b, i, j in zip(owners[one].tolist(), owners[other].tolist(), one, other, strict=True)
        if a < b
        and (signals[a].for_vehicles or signals[b].for_vehicles)
        and _same_level(paths[i], paths[j])
    }
    # Opposite approaches may never meet, but still share a junction.
    drivers = [index for index, signal in enumerate(signals) if signal.for_vehicles]
    stops = np.array([shapely.Point(signals[index].stop_points[0]) for index in drivers], object)
    for i, j in shapely.STRtree(stops).query(stops, "dwithin", distance=30.0).T:
        if abs(stops[i].z - stops[j].z) < LEVEL_GAP_M:
            pairs.add((drivers[i], drivers[j]))
    sources, targets = np.array(sorted(pairs), int).reshape(-1, 2).T
    members = defaultdict(list)
    for index, junction in enumerate(components(len(signals), sources, targets) if signals else ()):
        members[junction].append(index)
    across = Aspect.RIGHT_ARROW if keep_left else Aspect.LEFT_ARROW
    return [
        Junction(group, _steps(signals, _phases(signals, group), across, timing))
        for group in members.values()
        if group[0] < mapped
    ]


def _same_level(one: shapely.LineString, other: shapely.LineString) -> bool:
    ends = shapely.get_point(shapely.shortest_line(one, other), [0, 1])
    heights = [
        path.interpolate(path.project(end)).z for path, end in zip((one, other), ends, strict=True)
    ]
    return bool(abs(heights[0] - heights[1]) < LEVEL_GAP_M)


def _meet(these: list[shapely.LineString], those: list[shapely.LineString]) -> bool:
    return any(one.dwithin(other, 1.0) for one, other in itertools.product(these, those))


def _clash(one: Signal, other: Signal) -> bool:
    """May these two never be green together? Turning vehicles give way, so they do not count."""
    if not one.for_vehicles or not other.for_vehicles:
        walkers, drivers = sorted((one, other), key=lambda signal: signal.for_vehicles)
        return _meet(walkers.paths, drivers.through_paths)
    alignment = math.cos(one.heading - other.heading)
    if alignment > 0.94:
        return False
    if alignment < -0.8:
        return any(
            a.crosses(b) for a, b in itertools.product(one.through_paths, other.through_paths)
        )
    return _meet(one.paths, other.paths)


def _phases(signals: list[Signal], group: list[int]) -> list[list[int]]:
    """Greedy colouring, vehicles first. A lone phase gets an empty one to alternate with."""
    phases: list[list[int]] = []
    for index in sorted(
        group, key=lambda index: (not signals[index].for_vehicles, signals[index].controller or "")
    ):
        signal = signals[index]
        allowed = [phase for phase in phases if not any(_clash(signal, signals[i]) for i in phase)]
        # Among phases that would do, an approach joins its controller's, else its opposite's.
        allowed.sort(
            key=lambda phase: (
                all(signals[i].controller != signal.controller for i in phase),
                -max(abs(math.cos(signal.heading - signals[i].heading)) for i in phase),
            )
        )
        if allowed:
            allowed[0].append(index)
        else:
            phases.append([index])
    return phases if len(phases) > 1 else [*phases, []]


def _steps(
    signals: list[Signal], phases: list[list[int]], across: Aspect, timing: SignalSettings
) -> list[Step]:
    steps: list[Step] = []
    for phase in phases:
        drivers = [index for index in phase if signals[index].for_vehicles]
        walkers = [index for index in phase if not signals[index].for_vehicles]
        green = {index: _green(signals[index].bulbs) for index in drivers}
        steps += [
            (timing.walk_s, green | dict.fromkeys(walkers, Aspect.GREEN)),
            (
                timing.walk_flashing_s,
                green | dict.fromkeys(walkers, Aspect.GREEN | Aspect.FLASHING),
            ),
            (timing.walk_end_s, green),
        ]
        if drivers:
            steps.append((timing.amber_s, dict.fromkeys(drivers, Aspect.AMBER)))
        if timing.arrow_s and (
            turning := [index for index in drivers if signals[index].bulbs & across]
        ):
            steps.append((timing.arrow_s, dict.fromkeys(turning, Aspect.RED | across)))
            steps.append((timing.amber_s, dict.fromkeys(turning, Aspect.AMBER)))
        steps.append((timing.all_red_s, {}))
    return [step for step in steps if step[0] > 0]


def _green(bulbs: Aspect) -> Aspect:
    """A head with arrows and no round green shows its arrows."""
    return bulbs & ARROWS if bulbs & ARROWS and not bulbs & Aspect.GREEN else Aspect.GREEN
