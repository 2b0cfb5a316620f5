"""A map's lanes, routes and signals, as programs outside see them. All is in the map frame."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np
import shapely

from awsim_py.core.actors import Tier
from awsim_py.core.arrays import Floats, Ints
from awsim_py.core.errors import InputError
from awsim_py.maps import polyline
from awsim_py.maps.network import CENTRE_SPACING_M, RoadNetwork
from awsim_py.traffic.network.controls import STOP_SIGN, find_controls
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.network.roads import Survey
from awsim_py.traffic.network.start import FURTHEST_FROM_LANE_M, Start, start_at
from awsim_py.traffic.vehicles.navigation import Navigation

_LONGEST_ROUTE_M = 1e5


@dataclass(frozen=True, eq=False)
class Lane:
    """One direction of a lanelet. Lanes refer to each other by `index`."""

    index: int
    lanelet: int
    length: float
    speed_limit: float
    """m/s."""
    turn: str
    """`straight`, `left` or `right`."""
    successors: tuple[int, ...]
    predecessors: tuple[int, ...]
    left: int | None
    """The lane beside it that a vehicle may change to."""
    right: int | None
    centre: Floats = field(repr=False)
    """(n, 3) m, evenly spaced and at most 0.5 m apart."""
    widths: Floats = field(repr=False)
    """(n,) m."""


class LanePosition(NamedTuple):
    lane: Lane
    station: float
    """m along its centre."""
    offset: float
    """m to the left of its centre."""
    yaw: float
    """rad: the lane's heading there."""


class StopLine(NamedTuple):
    lane: int
    station: float
    """m along that lane. It may lie a little before or beyond it."""
    signal: int | None
    """The id of its traffic light, or None for a stop sign."""


@dataclass(frozen=True, eq=False)
class Signal:
    """A traffic light: all the heads that show one aspect."""

    id: int
    index: int
    """Its place in `Snapshot.aspects`."""
    stop_lines: tuple[StopLine, ...]
    """None for one that only pedestrians obey."""
    heads: Floats = field(repr=False)
    """(n, 3) m: the middle of each one's lower edge."""


@dataclass(frozen=True, eq=False)
class Route:
    lanes: tuple[Lane, ...]
    """Each follows the one before, or lies beside it where the route changes lanes."""
    points: Floats = field(repr=False)
    """(n, 3) m, evenly spaced and at most 0.5 m apart."""
    point_lanes: Ints = field(repr=False)
    """(n,) the index of the lane that each point is on."""
    length: float
    stops: tuple[tuple[float, int | None], ...]
    """m along the route of each stop line, and its `StopLine.signal`."""


class RoadMap:
    def __init__(self, network: RoadNetwork, survey: Survey | None) -> None:
        """The terrain has no `survey`, and no lanes."""
        self._network, self._found_survey = network, survey
        self.name, self.keeps_left = network.name, bool(survey and survey.keeps_left)

    @cached_property
    def lanes(self) -> tuple[Lane, ...]:
        count = len(self._survey.graph.lanes) if self._found_survey else 0
        return tuple(map(self._lane, range(count)))

    @cached_property
    def stop_lines(self) -> tuple[StopLine, ...]:
        controls = find_controls(self._survey.graph).tolist() if self._found_survey else []
        lights = self._network.traffic_lights
        return tuple(
            StopLine(lane, station, None if light == STOP_SIGN else lights[light].id)
            for station, lane, light in controls
        )

    @cached_property
    def signals(self) -> tuple[Signal, ...]:
        return tuple(
            Signal(
                light.id,
                index,
                tuple(line for line in self.stop_lines if line.signal == light.id),
                np.reshape([head.base.points.mean(axis=0) for head in light.heads], (-1, 3)),
            )
            for index, light in enumerate(self._network.traffic_lights)
        )

    @property
    def outline(self) -> shapely.Geometry:
        """All roads in plan."""
        return self._survey.surface.outline

    @property
    def suits_cars(self) -> bool:
        """Otherwise it is so tight that the traffic is made of carts."""
        return self._survey.suits_cars

    def nearest_lane(
        self, x: float, y: float, yaw: float | None = None, z: float | None = None
    ) -> LanePosition:
        """With a `yaw`, one that runs that way is preferred. `z` chooses between levels."""
        given = [x, y, *(value for value in (yaw, z) if value is not None)]
        if not all(isinstance(value, Real) and abs(float(value)) < 1e9 for value in given):
            raise InputError(f"{x!r}, {y!r}: x, y, yaw and z should be numbers below 1e9.")
        graph = self._survey.graph
        away, sample = graph.index.query((x, y))
        index = int(graph.lane_of[sample])
        if away < FURTHEST_FROM_LANE_M:
            index = start_at(graph, x, y, yaw, "x, y", z).lane
        station, offset = polyline.project(self.lanes[index].centre, np.array([x, y]))
        return LanePosition(self.lanes[index], station, offset, graph.yaw_at(index, station))

    def route(
        self, start: LanePosition | Sequence[float], goal: LanePosition | Sequence[float]
    ) -> Route:
        """The way that the autopilot would take. Each end is x and y, and perhaps a yaw."""
        first, last = self._on_lane(start, "start"), self._on_lane(goal, "goal")
        lanes = Navigation(self._survey, last).lanes_from(first)
        if not lanes:
            raise InputError("goal: no road leads there from the start. Choose another.")
        return self.route_along(lanes, first.station, last.station)

    def random_route(
        self, start: LanePosition | Sequence[float], metres: float, rng: np.random.Generator | int
    ) -> Route:
        """That long, unless every road ends sooner. It changes no lanes, and suits a car."""
        first, survey, rng = self._on_lane(start, "start"), self._survey, np.random.default_rng(rng)
        if not (isinstance(metres, Real) and 0 < metres <= _LONGEST_ROUTE_M):
            raise InputError(f"metres: give a length above 0, up to {_LONGEST_ROUTE_M:,.0f}.")
        graph, lanes, end = survey.graph, [first.lane], first.station + metres
        fits = survey.fit(Tier.CAR).edges
        while end > graph.lengths[lanes[-1]] and graph.successors[lanes[-1]]:
            end -= max(graph.lengths[lanes[-1]], CENTRE_SPACING_M)
            edges = slice(*graph.lanes["edges"][lanes[-1]])
            onward = graph.edges["target"][edges]
            merits = np.minimum(survey.merit[onward], max(end, 1.0)) * np.where(
                fits[edges], 1, 1e-6
            )
            lanes.append(int(rng.choice(onward[merits == merits.max()])))
        return self.route_along(lanes, first.station, end)

    def route_along(
        self, lanes: Sequence[Lane | int], start: float = 0.0, end: float = math.inf
    ) -> Route:
        """Through these lanes, from a station of the first to one of the last."""
        if not all(isinstance(value, Real) and not math.isnan(value) for value in (start, end)):
            raise InputError(f"start, end: {start!r}, {end!r} should be metres along a lane.")
        groups = self._abreast(lanes)
        lines, owners, stops, metres = list[Floats](), list[Ints](), [], 0.0
        for number, group in enumerate(groups):
            low = start / max(group[0].length, 1e-9) if number == 0 else 0.0
            high = end / max(group[-1].length, 1e-9) if number == len(groups) - 1 else 1.0
            low, high = np.clip([low, max(low, high)], 0, 1)
            line, on = _across(group, low, high)
            length = float(polyline.stations(line)[-1])
            stops += [
                (metres + length + stop.station - high * group[-1].length, stop.signal)
                for stop in self._stop_lines_on.get(group[-1].index, ())
            ]
            lines, owners, metres = [*lines, line], [*owners, on], metres + length
        line = np.concatenate(lines)
        points, along = polyline.resampled(line, CENTRE_SPACING_M), polyline.stations(line)
        rows = np.searchsorted(along[:-1], np.linspace(0, along[-1], len(points)))
        ahead = tuple((float(at), signal) for at, signal in stops if 0 <= at <= along[-1])
        passed = tuple(lane for group in groups for lane in group)
        return Route(passed, points, np.concatenate(owners)[rows], float(along[-1]), ahead)

    @property
    def _survey(self) -> Survey:
        if not self._found_survey:
            raise InputError("The terrain has no lanes.")
        return self._found_survey

    @cached_property
    def _stop_lines_on(self) -> dict[int, list[StopLine]]:
        lines: dict[int, list[StopLine]] = {}
        for line in self.stop_lines:
            lines.setdefault(line.lane, []).append(line)
        return lines

    def _lane(self, index: int) -> Lane:
        graph = self._survey.graph
        source, samples = graph.sources[index], graph.samples(index)
        left, right = (
            None if lane == NONE else lane for lane in graph.lanes["neighbours"][index].tolist()
        )
        return Lane(
            index=index,
            lanelet=source.id,
            length=graph.lengths[index],
            speed_limit=source.speed_limit,
            turn=source.turn.name.lower(),
            successors=tuple(graph.successors[index]),
            predecessors=tuple(graph.predecessors[index]),
            left=left,
            right=right,
            centre=graph.points[samples].copy(),
            widths=2 * graph.half_widths[samples],
        )

    def _on_lane(self, place: LanePosition | Sequence[float], key: str) -> Start:
        if not isinstance(place, LanePosition):
            values = np.array(place, object)
            if values.shape not in ((2,), (3,)):
                raise InputError(f"{key}: give (x, y), (x, y, yaw) or what nearest_lane returns.")
            place = self.nearest_lane(*values)
            if len(values) == 3 and abs(values[2]) > math.tau:
                raise InputError(
                    f"{key}: its third number is a yaw in radians, and {values[2]:g} is more than "
                    "a turn. For a height, give what nearest_lane(x, y, z=z) returns."
                )
        if abs(place.offset) > FURTHEST_FROM_LANE_M:
            raise InputError(
                f"{key}: it is {abs(place.offset):,.0f} m from any lane. Give map coordinates."
            )
        (position,) = polyline.at_stations(place.lane.centre, np.array([place.station]))
        return Start(position, place.yaw, place.lane.index, place.station)

    def _abreast(self, lanes: Sequence[Lane | int]) -> list[list[Lane]]:
        """The lanes in groups. Within one, the route changes from each to the next."""
        given = lanes if np.iterable(lanes) else ()
        indices = [lane.index if isinstance(lane, Lane) else lane for lane in given]
        if not indices or not all(index in range(len(self.lanes)) for index in indices):
            raise InputError(f"lanes: list one or more lanes, or indices below {len(self.lanes)}.")
        groups = [[self.lanes[int(indices[0])]]]
        for index in map(int, indices[1:]):
            before = groups[-1][-1]
            if index in before.successors:
                groups.append([self.lanes[index]])
            elif index in (before.left, before.right):
                groups[-1].append(self.lanes[index])
            else:
                raise InputError(f"lanes: {index} neither follows {before.index} nor is beside it.")
        return groups


def _across(lanes: list[Lane], low: float, high: float) -> tuple[Floats, Ints]:
    """(n, 3) from the first lane over to the last, and the (n,) lane of each point.

    `low` and `high` are shares of their lengths.
    """
    done = np.linspace(0, 1, len(lanes[0].centre))
    first, last = (
        polyline.at_stations(lane.centre, (low + done * (high - low)) * lane.length)
        for lane in (lanes[0], lanes[-1])
    )
    share = done * done * (3 - 2 * done)
    indices = np.array([lane.index for lane in lanes])
    return first + share[:, None] * (last - first), indices[
        np.rint(share * (len(lanes) - 1)).astype(int)
    ]
