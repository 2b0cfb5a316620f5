"""The lanes of an OpenDRIVE map, in its own coordinates."""

import cmath
import math

from awsim_py.core.errors import InputError
from awsim_py.maps.network import RoadNetwork
from awsim_py.maps.opendrive.coordinates import RoadCoordinates, RoadPosition
from awsim_py.maps.opendrive.model import RoadLane
from awsim_py.scenario.runtime.lanes import Frame, LaneEnd, LaneKey, Lanes, Neighbour, Spot

_BEYOND_END_M = 0.5
"""Files round a road's length."""


class OpenDriveLanes(Lanes):
    def __init__(self, network: RoadNetwork, coordinates: RoadCoordinates) -> None:
        super().__init__(network)
        self._coordinates, self._roads = coordinates, coordinates.roads
        profiles = (
            profile
            for road in self._roads.values()
            for profile in (road.surface.elevation, road.surface.superelevation)
        )
        self.is_flat = not any(any(row[1:]) for profile in profiles for row in profile.rows)

    def on_lane(self, road: str, lane: str, s: float, offset: float) -> Spot:
        self._check_on(road, s)
        return Spot(self._coordinates.lane_key(road, _lane_id(lane), s), s, offset)

    def on_road(self, road: str, s: float, t: float) -> Spot:
        self._check_on(road, s)
        lane = self._coordinates.lane_at(road, s, t)
        centre = self._coordinates.lane_centre(road, lane, s)
        return Spot(self._coordinates.lane_key(road, lane, s), s, t - centre)

    def locate(
        self, x: float, y: float, z: float | None, heading: float | None, near: Spot | None
    ) -> Spot:
        hint = near and RoadPosition(near.key.road, near.key.lane, near.s, 0.0, 0.0)
        road, lane, s, _, offset = self._coordinates.locate(x, y, z, heading, hint)
        return Spot(self._coordinates.lane_key(road, lane, s), s, offset)

    def frame(self, key: LaneKey, s: float, offset: float) -> Frame:
        """As `RoadCoordinates.lane_pose`, in one pass, since it is most of an entity's tick."""
        road = self._roads[key.road]
        surface, section = road.surface, road.sections[key.section]
        within = min(max(s, section.s), section.end)
        inner, outer = road.edges(section, key.lane, within)
        t = (inner + outer) / 2 + offset
        centre, tangent, bend = surface.line.at(s)
        heading, z, pitch, roll = cmath.phase(tangent), 0.0, 0.0, 0.0
        if not self.is_flat:
            roll = surface.superelevation.at(within)
            z = surface.elevation.at(within) + t * math.sin(roll)
            pitch = -math.atan(surface.elevation.slope(within))
        if key.lane and not (lane := section.lanes[key.lane]).is_driven:
            z += (lane.heights[0].at(within) + lane.heights[1].at(within)) / 2
        aside = t * math.cos(roll)
        point = centre + 1j * cmath.rect(aside, heading)
        stretch = max(1 - aside * (bend / tangent).imag, 0.1) if tangent else 1.0
        return Frame(point.real, point.imag, z, heading, pitch, roll, t, stretch)

    def span(self, key: LaneKey) -> tuple[float, float]:
        section = self._roads[key.road].sections[key.section]
        return section.s, section.end

    def width(self, key: LaneKey, s: float) -> float:
        road = self._roads[key.road]
        inner, outer = road.edges(road.sections[key.section], key.lane, s)
        return abs(outer - inner)

    def speed_limit(self, key: LaneKey, s: float) -> float | None:
        """Where the file states none, it is the one that the traffic keeps to."""
        place = key.road, key.lane, self._inside(key, s)
        if (stated := self._coordinates.speed_limit(*place)) is not None:
            return stated
        index = self._coordinates.network_lane(*place)
        return None if index is None else self.network.lanes[index].speed_limit

    def runs_forward(self, key: LaneKey) -> bool:
        lane = self._lane(key)
        return lane.forward if lane else True

    def is_for_vehicles(self, key: LaneKey) -> bool:
        lane = self._lane(key)
        return bool(lane and (lane.is_driven or lane.type in ("parking", "stop", "shoulder")))

    def beyond(self, key: LaneKey, at_end: bool) -> tuple[LaneEnd, ...]:
        return self._coordinates.beyond(key, at_end)

    def neighbours(self, key: LaneKey) -> tuple[Neighbour, ...]:
        own, found = self._lane(key), []
        for side in (1, -1):
            other = key._replace(lane=_shifted(key.lane, side))
            if lane := self._lane(other):
                is_open = bool(own and own.is_driven and own.forward == lane.forward)
                found.append(Neighbour(other, 0.0, 0.0, side, is_open and lane.is_driven))
        return tuple(found)

    def beside(self, key: LaneKey, count: int) -> LaneKey:
        return key._replace(lane=_shifted(key.lane, count))

    def named(self, lane: str, near: Spot) -> LaneKey:
        return near.key._replace(lane=_lane_id(lane))

    def abreast(self, spot: Spot, key: LaneKey) -> Spot:
        """Only the id of the other lane counts, so it may be of another road."""
        own = spot.key._replace(lane=key.lane)
        if not self._lane(own):
            raise InputError(f"road {own.road} has no lane {own.lane} at s={spot.s:.1f}.")
        return Spot(own, spot.s, self.frame(*spot).t - self.frame(own, spot.s, 0.0).t)

    def lights(self, signal: str) -> tuple[int, ...]:
        """Also by a signal's name, or for all the signals of a controller."""
        controller = self._coordinates.controllers.get(signal)
        signals = [one for road in self._roads.values() for one in road.signals]
        ids = [one.id for one in signals if one.id == signal]
        ids = ids or [one.id for one in signals if one.name == signal]
        ids = ids or list(controller.signals if controller else ())
        if not ids:
            raise InputError(f"{self.network.name} has no signal {signal}.")
        return tuple(
            light for one in ids for light in self._coordinates.traffic_lights.get(one, ())
        )

    def _lane(self, key: LaneKey) -> RoadLane | None:
        return self._roads[key.road].sections[key.section].lanes.get(key.lane)

    def _inside(self, key: LaneKey, s: float) -> float:
        low, high = self.span(key)
        return min(max(s, low), max(high - 1e-6, low))

    def _check_on(self, road: str, s: float) -> None:
        length = self._coordinates.road(road).length
        if not -_BEYOND_END_M <= s <= length + _BEYOND_END_M:
            raise InputError(f"road {road} is {length:.1f} m long, so it has no s={s:g}.")


def _shifted(lane: int, count: int) -> int:
    """The centre lane, 0, does not count."""
    other = lane + count
    return other + (count > 0) - (count < 0) if lane and other * lane <= 0 else other


def _lane_id(text: str) -> int:
    try:
        if float(text).is_integer():
            return int(float(text))
    except ValueError:
        pass
    raise InputError(f"'{text}' is no OpenDRIVE lane id. Give a whole number.")
