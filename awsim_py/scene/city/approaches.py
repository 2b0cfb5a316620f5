"""The places where traffic must stop or give way, for their signs and paint."""

from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.maps import polyline
from awsim_py.maps.network import Line, RoadNetwork, Strip


class Spot(NamedTuple):
    """In the middle of a lane."""

    point: Floats
    left: Floats
    """(3,) a level unit vector."""
    half_width: float

    @property
    def ahead(self) -> Floats:
        return np.array([self.left[1], -self.left[0], 0])


def spot_on(strip: Strip, station: float) -> Spot:
    row = round(np.clip(station / max(strip.length, 1e-9), 0, 1) * (len(strip.centre) - 1))
    return Spot(strip.centre[row], polyline.left_normals(strip.centre)[row], strip.half_widths[row])


def station_of(strip: Strip, line: Line) -> float | None:
    """Where a line crosses the strip, if it does."""
    points = polyline.resampled(line.points, 0.5)
    gaps = np.linalg.norm((strip.centre[:, None] - points)[..., :2], axis=2).min(axis=1)
    return float(gaps.argmin() / (len(gaps) - 1) * strip.length) if gaps.min() < 0.6 else None


def give_ways(network: RoadNetwork) -> list[Spot]:
    """On each lane all of whose ways on must yield, and that has no signal or stop sign."""
    ruled = {lane for light in network.traffic_lights for lane in light.lanes}
    ruled |= {lane for stop in network.stop_signs for lane in stop.lanes}
    yielding = {lane: rule for rule in network.rights_of_way for lane in rule.yielding}
    spots = []
    for index, lane in enumerate(network.lanes):
        if {index, *lane.successors} & ruled:
            continue
        line = yielding[index].stop_line if index in yielding else None
        station = station_of(lane.strip, line) if line else None
        if station is not None:
            spots.append(spot_on(lane.strip, station))
        elif index not in yielding and lane.successors and set(lane.successors) <= yielding.keys():
            spots.append(spot_on(lane.strip, lane.strip.length))
    return spots
