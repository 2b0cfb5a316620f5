"""The autopilot's place in traffic: a vehicle row that follows the real ego and advises it."""

import math
from typing import NamedTuple

from awsim_py.core.arrays import Floats, Records
from awsim_py.core.geometry import LENGTH
from awsim_py.core.snapshot import Lamps
from awsim_py.jit.decorators import lean_kernel
from awsim_py.traffic.network.roads import Roads
from awsim_py.traffic.vehicles.fleet import Fleet, dead_end, move_to, path_point
from awsim_py.traffic.vehicles.spawning import EGO_ROW

_LAMPS = tuple(map(Lamps, range(2 * max(Lamps))))
"""Every combination, since making one takes as long as the kernel."""


class Advice(NamedTuple):
    acceleration: float
    """m/s² along the road."""
    heading: float
    """rad: the direction of the path at the point that the autopilot steers."""
    offset: float
    """m by which that point is left of the path."""
    lamps: Lamps
    at_dead_end: bool


def advise(
    roads: Roads, fleet: Fleet, motions: Records, point: Floats, lead: float, speed: float
) -> Advice:
    """`point` is the steered point in the map, `lead` metres ahead of the ego's centre."""
    acceleration, heading, offset, lamps, at_dead_end = _follow(
        roads, fleet, motions, point, lead, speed
    )
    return Advice(acceleration, heading, offset, _LAMPS[lamps], at_dead_end)


@lean_kernel
def _follow(
    roads: Roads, fleet: Fleet, motions: Records, point: Floats, lead: float, speed: float
) -> tuple[float, float, float, int, bool]:
    vehicle = fleet.vehicles[EGO_ROW]
    at = vehicle["odometer"] + lead
    # A chord that grows with speed hides the kinks of a roughly drawn map from the steering.
    span = max(0.25 * vehicle["size"][LENGTH], 0.6) + 0.15 * speed
    behind = path_point(roads, fleet, EGO_ROW, at - span)
    ahead = path_point(roads, fleet, EGO_ROW, at + span)
    heading = math.atan2(ahead[1] - behind[1], ahead[0] - behind[0])
    here = path_point(roads, fleet, EGO_ROW, at)
    dx = point[0] - (ahead[0] + 2 * here[0] + behind[0]) / 4
    dy = point[1] - (ahead[1] + 2 * here[1] + behind[1]) / 4
    cos, sin = math.cos(heading), math.sin(heading)
    move_to(vehicle, vehicle["odometer"] + min(max(dx * cos + dy * sin, 0.0), 0.2 * speed))
    vehicle["speed"] = speed
    at_dead_end = dead_end(roads, fleet, EGO_ROW) - vehicle["front"] < 3
    offset, lamps = dy * cos - dx * sin, motions[EGO_ROW]["lamps"]
    return vehicle["acceleration"], heading, offset, lamps, at_dead_end
