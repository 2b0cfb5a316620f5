"""What traffic lights and stop signs tell a vehicle."""

import numpy as np

from awsim_py.core.snapshot import Aspect
from awsim_py.jit.decorators import subroutine
from awsim_py.maps.network import Turn
from awsim_py.traffic.network.controls import CONTROL_REACH_M, STOP_SIGN
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.network.roads import Roads
from awsim_py.traffic.vehicles.claims import claim_at, release
from awsim_py.traffic.vehicles.fleet import Fleet, route_of
from awsim_py.traffic.vehicles.following import AMBER_BRAKING, EMERGENCY_BRAKING, can_stop

GO, AMBER, RED, FULL_STOP = range(4)
FULL_STOP_S = 1.0

_RED, _AMBER, _GREEN, _FLASHING = map(
    int, (Aspect.RED, Aspect.AMBER, Aspect.GREEN, Aspect.FLASHING)
)
ARROW_FOR = {
    Turn.STRAIGHT: Aspect.UP_ARROW,
    Turn.LEFT: Aspect.LEFT_ARROW,
    Turn.RIGHT: Aspect.RIGHT_ARROW,
}
_ARROWS = tuple(int(ARROW_FOR[turn]) for turn in Turn)


@subroutine
def next_turn(roads: Roads, fleet: Fleet, row: int, start: float, end: float) -> int:
    """The first Turn that the route makes between two odometer readings."""
    for step in route_of(fleet, row):
        if step["start"] > end:
            break
        lane = roads.lanes[step["lane"]]
        if lane["turn"] and step["start"] + lane["length"] > start:
            return int(lane["turn"])
    return 0


@subroutine
def _order(roads: Roads, fleet: Fleet, row: int, light: int, at: float) -> int:
    aspect = fleet.aspects[light] if light != STOP_SIGN else _RED | _FLASHING
    if aspect & _GREEN or not aspect:
        return GO
    if aspect & _ARROWS[next_turn(roads, fleet, row, at + 2, at + 20)]:
        return GO
    if aspect & _AMBER:
        return GO if aspect & _FLASHING else AMBER
    return FULL_STOP if aspect & _FLASHING else RED


@subroutine
def obey_controls(roads: Roads, fleet: Fleet, row: int, time_s: float) -> float:
    """Set `held`, and give back a claim whose light has changed.

    Returns the stop line at which a vehicle must stop although it keeps its claim, or inf.
    """
    vehicle = fleet.vehicles[row]
    vehicle["held"], until = False, max(vehicle["granted"], vehicle["run_end"])
    if until <= vehicle["front"]:
        return np.inf
    for step in route_of(fleet, row):
        if step["start"] - CONTROL_REACH_M > until:
            break
        first, last = roads.lanes[step["lane"]]["controls"]
        for number in range(first, last):
            control = roads.controls[number]
            at = control["station"] + step["start"]
            if at < vehicle["front"] or at >= until:
                continue
            order, slot = _order(roads, fleet, row, control["light"], at), claim_at(vehicle, at)
            if slot == NONE:
                has_stopped = order == FULL_STOP and vehicle["stood"] >= FULL_STOP_S
                vehicle["held"] = vehicle["held"] or not (order == GO or has_stopped)
            elif order in (AMBER, RED):
                if can_stop(vehicle, vehicle["claim_start"][slot], AMBER_BRAKING):
                    release(roads, fleet, row, slot)
                    vehicle["held"] = True
                    return np.inf
                seconds = (at - vehicle["front"]) / max(vehicle["speed"], 1.5)
                is_late = (
                    order == RED or time_s + seconds + 0.8 > fleet.changes_at[control["light"]]
                )
                if is_late and can_stop(vehicle, at, EMERGENCY_BRAKING):
                    return float(at)
    return np.inf
