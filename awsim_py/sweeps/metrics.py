"""How safely and smoothly the ego drove, from a run's trace."""

import functools
import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from awsim_py.core.arrays import Floats
from awsim_py.maps.network import LEVEL_GAP_M, RoadNetwork
from awsim_py.scenario.outcome import Outcome, Trace
from awsim_py.sweeps.boxes import Boxes, clearances, times_to_contact
from awsim_py.sweeps.departures import LaneAreas

Z, HEADING, SPEED = 2, 3, 4
"""Columns of a trace's states, after x and y."""

_WINDOW_S = 0.1
"""Rates of change are means over this time."""
_STEEPEST = 0.15
"""What is further above the ego than a road of this gradient leads is on another level."""
_TOUCHING_M = 0.2
"""Physics parts two bodies on the tick on which they meet."""


class Metric(NamedTuple):
    name: str
    meaning: str
    is_low_bad: bool = False


METRICS = (
    Metric("collisions", "How often the ego began to touch something."),
    Metric("min_ttc_s", "The least time to collision at constant velocities, in s.", True),
    Metric("min_clearance_m", "The least distance from the ego's box to another, in m.", True),
    Metric("max_jerk", "The ego's greatest jerk along its way, in m/s³."),
    Metric("min_headway_s", "The least time to reach the place of what is ahead, in s.", True),
    Metric("impact_speed", "The relative speed at the first collision, in m/s."),
    Metric("max_acceleration", "The ego's greatest acceleration or braking, in m/s²."),
    Metric("max_lateral_acceleration", "The ego's greatest acceleration sideways, in m/s²."),
    Metric("lane_departures", "How often a side of the ego left the lanes that it drove along."),
    Metric("red_lights", "How many red lights the ego ran."),
    Metric("duration_s", "How long the run took, in simulated seconds."),
)


class Drive:
    """The ego's drive. Its series have a value for each row of the trace, or NaN for none."""

    def __init__(self, trace: Trace, ego: int, collided_s: float = math.inf) -> None:
        """`collided_s` is the time of its first collision."""
        self._trace, self._ego, self._states = trace, ego, trace.states[:, ego]
        self._impact = int(np.searchsorted(trace.times, collided_s - 1e-6))
        self._others = [number for number in range(len(trace.names)) if number != ego]
        headings = trace.states[..., HEADING]
        self._velocities = trace.states[..., SPEED, None] * np.stack(
            [np.cos(headings), np.sin(headings)], axis=-1
        )
        self._boxes = [boxes_of(trace, number) for number in range(len(trace.names))]

    @cached_property
    def clearances(self) -> Floats:
        """(n, m) m to each entity, or infinity for itself, the absent and those on other levels."""
        table = np.full(self._trace.states.shape[:2], np.inf)
        for other in self._others:
            gaps = clearances(self._boxes[self._ego], self._boxes[other])
            rise = np.abs(self._trace.states[:, other, Z] - self._states[:, Z])
            table[:, other] = np.where(rise < LEVEL_GAP_M + _STEEPEST * gaps, gaps, np.inf)
        return table

    @cached_property
    def ttc(self) -> Floats:
        """(n,) s."""
        return self._soonest_contact(self._velocities)

    @cached_property
    def headway(self) -> Floats:
        """(n,) s: the time to collision if all the others stood still."""
        return self._soonest_contact(np.zeros_like(self._velocities))

    @cached_property
    def acceleration(self) -> Floats:
        """(n,) m/s² along its way."""
        return self._rate(self._driven(self._states[:, SPEED]))

    @property
    def jerk(self) -> Floats:
        """(n,) m/s³."""
        return self._rate(self.acceleration)

    @property
    def lateral_acceleration(self) -> Floats:
        """(n,) m/s², positive to the left."""
        headings = self._driven(self._states[:, HEADING])
        is_known = np.isfinite(headings)
        headings[is_known] = np.unwrap(headings[is_known])
        return np.asarray(self._states[:, SPEED] * self._rate(headings))

    def impact_speed(self) -> float:
        """m/s against what it hit first, which stands still unless it is in the trace."""
        row, times = min(self._impact, len(self._states) - 1), self._trace.times
        relative = self._velocities[:, self._ego]
        if self.clearances[row].min() <= _TOUCHING_M:
            relative = relative - self._velocities[:, self.clearances[row].argmin()]
        if row < 2 or not np.isfinite(relative[row - 2 : row]).all():
            return math.hypot(*relative[row])
        # That row's own velocity may be the one after the blow.
        earlier, last = relative[row - 2 : row]
        onward = (times[row] - times[row - 1]) / (times[row - 1] - times[row - 2])
        return math.hypot(*(last + onward * (last - earlier)))

    def lane_departures(self, network: RoadNetwork) -> int:
        centres, axes, halves = self._boxes[self._ego]
        is_there = np.isfinite(centres).all(axis=1)
        return _lane_areas(network).departures(Boxes(centres[is_there], axes[is_there], halves))

    def _soonest_contact(self, velocities: Floats) -> Floats:
        soonest = np.full(len(self._states), np.inf)
        for other in self._others:
            relative = velocities[:, other] - self._velocities[:, self._ego]
            times = times_to_contact(self._boxes[self._ego], self._boxes[other], relative)
            np.minimum(soonest, times, out=soonest, where=np.isfinite(self.clearances[:, other]))
        return soonest

    def _driven(self, values: Floats) -> Floats:
        """Neither being put somewhere nor what follows a crash is driving."""
        driven = np.where(self._trace.jumps[:, self._ego], np.nan, values)
        driven[self._impact :] = np.nan
        return driven

    def _rate(self, values: Floats) -> Floats:
        times = self._trace.times
        before, after = (
            np.interp((times + shift).round(9), times.round(9), values, np.nan, np.nan)
            for shift in (-_WINDOW_S / 2, _WINDOW_S / 2)
        )
        return np.asarray(np.where(np.isnan(values), np.nan, after - before) / _WINDOW_S)


def boxes_of(trace: Trace, entity: int) -> Boxes:
    states, box = trace.states[:, entity], trace.boxes[entity]
    return Boxes.about(states[:, :2], states[:, HEADING], box[:2], box[2:])


def drive_of(outcome: Outcome) -> Drive | None:
    """None if the scenario has no ego."""
    trace, collided_s = (
        outcome.trace,
        min((each.time_s for each in outcome.collisions), default=math.inf),
    )
    return None if trace.ego is None else Drive(trace, trace.ego, collided_s)


def measure(outcome: Outcome, drive: Drive | None, network: RoadNetwork) -> dict[str, float]:
    """By the names in `METRICS`."""
    found = {"collisions": len(outcome.collisions), "duration_s": outcome.trace.times[-1]}
    if drive:
        found |= {
            "min_ttc_s": drive.ttc.min(),
            "min_clearance_m": drive.clearances.min(),
            "max_jerk": _peak(drive.jerk),
            "min_headway_s": drive.headway.min(),
            "max_acceleration": _peak(drive.acceleration),
            "max_lateral_acceleration": _peak(drive.lateral_acceleration),
            "lane_departures": drive.lane_departures(network),
            "red_lights": outcome.red_lights,
        }
    if drive and outcome.collisions:
        found |= {"impact_speed": drive.impact_speed(), "min_ttc_s": 0, "min_clearance_m": 0}
    return {name: round(float(value), 4) + 0.0 for name, value in found.items()}


def _peak(values: Floats) -> float:
    return float(np.abs(values[np.isfinite(values)]).max(initial=0))


@functools.lru_cache(maxsize=4)
def _lane_areas(network: RoadNetwork) -> LaneAreas:
    return LaneAreas(network)
