"""The lanelets of a map as lanes, with s along the centre lines that Autoware's tools draw."""

import cmath
import math
from bisect import bisect_right
from collections import defaultdict
from functools import cached_property

import numpy as np
import scipy  # Its parts load on first use, and few runs need splines.
from scipy.spatial import cKDTree

from awsim_py.core.errors import InputError
from awsim_py.maps import polyline
from awsim_py.maps.network import RoadNetwork, Strip
from awsim_py.scenario.runtime.lanes import Frame, LaneEnd, LaneKey, Lanes, Neighbour, Spot

_RESOLUTION_M = 2.0
_NEAREST = 24


class _Centre:
    """A spline through the middles of the bounds, each of which is cut into equal pieces."""

    def __init__(self, strip: Strip) -> None:
        bounds = strip.left.points, strip.right.points
        lengths = [polyline.stations(bound * (1, 1, 0))[-1] for bound in bounds]
        shares = np.linspace(0, 1, max(math.ceil(max(lengths) / _RESOLUTION_M), 1) + 1)
        left, right = (polyline.at_stations(b, shares * polyline.stations(b)[-1]) for b in bounds)
        self.points = (left + right) / 2
        stations = polyline.stations(self.points * (1, 1, 0)) + 1e-9 * np.arange(len(shares))
        self.stations, self.length = stations.tolist(), float(stations[-1])
        self.heights = self.points[:, 2].tolist()
        self.widths = np.linalg.norm(left - right, axis=1).tolist()
        spline = scipy.interpolate.CubicSpline(
            stations, self.points[:, :2] @ (1, 1j), bc_type="natural"
        )
        self._rows = spline.c.T.tolist()

    def piece(self, s: float) -> int:
        return min(max(bisect_right(self.stations, s) - 1, 0), len(self._rows) - 1)

    def at(self, s: float) -> tuple[complex, complex, complex]:
        """The point and its first two derivatives. Beyond either end it carries straight on."""
        piece, within = self.piece(s), min(max(s, 0.0), self.length)
        (d, c, b, a), ds = self._rows[piece], within - self.stations[piece]
        tangent = b + ds * (2 * c + ds * 3 * d) or 1
        point = a + ds * (b + ds * (c + ds * d)) + (s - within) * tangent
        return point, tangent, 2 * c + 6 * d * ds

    def project(self, point: complex, s: float) -> tuple[float, float]:
        """Its s and t, by Newton's method from a first guess."""
        for _ in range(20):
            centre, tangent, bend = self.at(s)
            local = (point - centre) / tangent
            s += (step := local.real / max(1 - local.imag * (bend / tangent).imag, 0.3))
            if abs(step) < 1e-5:
                break
        return s, local.imag * abs(tangent)

    def nearest(self, point: complex) -> tuple[float, float]:
        guess = self.stations[np.abs(self.points[:, :2] @ (1, 1j) - point).argmin()]
        return self.project(point, guess)


class LaneletLanes(Lanes):
    def __init__(self, network: RoadNetwork) -> None:
        super().__init__(network)
        self._lanes = {_key(lane.id): lane for lane in network.lanes if not lane.reverse}
        others = (*network.other_strips, *network.crosswalks, *network.walkways)
        self._strips = {key: lane.strip for key, lane in self._lanes.items()}
        self._strips |= {_key(strip.id): strip for strip in others}
        self._shoulders = {_key(strip.id) for strip in network.other_strips}
        self._centres: dict[LaneKey, _Centre] = {}
        self._neighbours: dict[LaneKey, tuple[Neighbour, ...]] = {}
        self.is_flat = not any(strip.left.points[:, 2].any() for strip in self._strips.values())

    def on_lane(self, road: str, lane: str, s: float, offset: float) -> Spot:
        """The road is not used. s may be beyond the lanelet, as it is for TIER IV."""
        return Spot(self._known(lane), s, offset)

    def on_road(self, road: str, s: float, t: float) -> Spot:
        return Spot(self._known(road), s, t)

    def locate(
        self, x: float, y: float, z: float | None, heading: float | None, near: Spot | None
    ) -> Spot:
        point = complex(x, y)
        if near:
            spot = Spot(near.key, *self._centre(near.key).project(point, near.s))
            if self.is_within(spot):
                return spot
        tree, keys, stations = self._index
        rows = np.atleast_1d(tree.query((x, y), min(_NEAREST, len(keys)))[1]).tolist()
        guesses = {keys[row]: stations[row] for row in reversed(rows)}
        spots = [Spot(key, *self._centre(key).project(point, s)) for key, s in guesses.items()]
        return min(spots, key=lambda spot: self._misfit(spot, z, heading))

    def frame(self, key: LaneKey, s: float, offset: float) -> Frame:
        centre = self._centre(key)
        (middle, tangent, bend), piece = centre.at(s), centre.piece(s)
        heading, start = cmath.phase(tangent), centre.stations[piece]
        point = middle + 1j * cmath.rect(offset, heading)
        rise = centre.heights[piece + 1] - centre.heights[piece]
        slope = rise / (centre.stations[piece + 1] - start)
        z = centre.heights[piece] + slope * (min(max(s, 0.0), centre.length) - start)
        stretch = max(abs(tangent) - offset * (bend / tangent).imag, 0.1)
        return Frame(point.real, point.imag, z, heading, -math.atan(slope), 0.0, offset, stretch)

    def span(self, key: LaneKey) -> tuple[float, float]:
        return 0.0, self._centre(key).length

    def width(self, key: LaneKey, s: float) -> float:
        centre = self._centre(key)
        return float(centre.widths[centre.piece(s)])

    def speed_limit(self, key: LaneKey, s: float) -> float | None:
        return self._lanes[key].speed_limit if key in self._lanes else None

    def runs_forward(self, key: LaneKey) -> bool:
        return True

    def is_for_vehicles(self, key: LaneKey) -> bool:
        return key in self._lanes or key in self._shoulders

    def beyond(self, key: LaneKey, at_end: bool) -> tuple[LaneEnd, ...]:
        return tuple(self._contacts.get(LaneEnd(key, at_end), ()))

    def neighbours(self, key: LaneKey) -> tuple[Neighbour, ...]:
        """Those that share a bound and run the same way."""
        if key not in self._neighbours:
            strip = self._strips[key]
            sides = ((1, (strip.left.id, -1)), (-1, (strip.right.id, 1)))
            self._neighbours[key] = tuple(
                self._neighbour(key, self._by_bound[bound], side)
                for side, bound in sides
                if bound in self._by_bound
            )
        return self._neighbours[key]

    def beside(self, key: LaneKey, count: int) -> LaneKey:
        for _ in range(abs(count)):
            found = [one.key for one in self.neighbours(key) if one.side * count > 0]
            if not found:
                side = "left" if count > 0 else "right"
                raise InputError(f"lanelet {key.road} has no lane to its {side}.")
            key = found[0]
        return key

    def named(self, lane: str, near: Spot) -> LaneKey:
        return self._known(lane)

    def abreast(self, spot: Spot, key: LaneKey) -> Spot:
        return Spot(key, *self._centre(key).nearest(complex(*self.frame(*spot)[:2])))

    def lights(self, signal: str) -> tuple[int, ...]:
        """By the id of a regulatory element, or of the way of one of its heads."""
        ids = tuple(
            light.id
            for light in self.network.traffic_lights
            if signal in (str(light.id), *(str(head.base.id) for head in light.heads))
        )
        if not ids:
            raise InputError(f"{self.network.name} has no traffic light {signal}.")
        return ids

    def _known(self, lanelet: str) -> LaneKey:
        if (key := _key(lanelet.removesuffix(".0"))) not in self._strips:
            raise InputError(f"{self.network.name} has no lanelet {lanelet}.")
        return key

    def _centre(self, key: LaneKey) -> _Centre:
        if key not in self._centres:
            self._centres[key] = _Centre(self._strips[key])
        return self._centres[key]

    def _neighbour(self, key: LaneKey, other: LaneKey, side: int) -> Neighbour:
        """The two are lined up where the later of them starts."""
        own, its = self._centre(key), self._centre(other)
        shift, lateral = own.nearest(its.at(0.0)[0])
        if shift < 0:
            shift, lateral = (-value for value in its.nearest(own.at(0.0)[0]))
        lane = self._lanes.get(key)
        is_open = bool(lane and (lane.may_change_left if side > 0 else lane.may_change_right))
        return Neighbour(other, shift, lateral, side, is_open)

    def _misfit(self, spot: Spot, z: float | None, heading: float | None) -> float:
        """Roughly in metres. Being within the lanelet counts most."""
        frame, length = self.frame(*spot), self._centre(spot.key).length
        outside = max(abs(spot.offset) - self.width(spot.key, spot.s) / 2, -spot.s, spot.s - length)
        misfit = 10 * max(outside, 0) + 0.3 * abs(spot.offset) + 0.1 * (spot.key not in self._lanes)
        misfit += 0 if z is None else 10 * max(abs(frame.z - z) - 1.5, 0)
        return misfit + (0 if heading is None else math.acos(math.cos(heading - frame.heading)))

    @cached_property
    def _by_bound(self) -> dict[tuple[int, int], LaneKey]:
        """By the id of its left bound and 1, and of its right bound and -1."""
        return {
            bound: key
            for key, strip in self._strips.items()
            for bound in ((strip.left.id, 1), (strip.right.id, -1))
        }

    @cached_property
    def _contacts(self) -> dict[LaneEnd, list[LaneEnd]]:
        lanes = self.network.lanes
        joined = [(lane, lanes[after]) for lane in lanes for after in lane.successors]
        joined += [(lanes[link.source], lanes[link.target]) for link in self.network.links]
        pairs = [
            (LaneEnd(_key(one.id), not one.reverse), LaneEnd(_key(after.id), after.reverse))
            for one, after in joined
        ]
        starts = defaultdict(list)
        for key, strip in self._strips.items():
            starts[_corners(strip, 0)].append(key)
        pairs += [
            (LaneEnd(key, True), LaneEnd(after, False))
            for key, strip in self._strips.items()
            for after in starts[_corners(strip, -1)]
            if not (key in self._lanes or after in self._lanes)
        ]
        contacts: dict[LaneEnd, list[LaneEnd]] = defaultdict(list)
        for one, other in dict.fromkeys([*pairs, *(pair[::-1] for pair in pairs)]):
            contacts[one].append(other)
        return contacts

    @cached_property
    def _index(self) -> tuple[cKDTree, list[LaneKey], list[float]]:
        """Points about 2 m apart on all lanelets, with each one's lanelet and s."""
        lines = {key: strip.centre[::4] for key, strip in self._strips.items()}
        keys = [key for key, line in lines.items() for _ in line]
        stations = np.concatenate([polyline.stations(line) for line in lines.values()])
        return cKDTree(np.concatenate(list(lines.values()))[:, :2]), keys, stations.tolist()


def _key(lanelet: int | str) -> LaneKey:
    return LaneKey(str(lanelet), 0, 0)


def _corners(strip: Strip, end: int) -> tuple[float, ...]:
    return tuple(np.r_[strip.left.points[end], strip.right.points[end]].round(2).tolist())
