"""What the traffic works out from a map whatever the seed. It is kept, so that a reset is quick."""

import copy
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from awsim_py.core.actors import Tier
from awsim_py.core.arrays import Records
from awsim_py.traffic.network.footpaths import Footpaths
from awsim_py.traffic.network.kinds import Envelope
from awsim_py.traffic.network.parking import find_spots
from awsim_py.traffic.network.roads import Layout, Survey
from awsim_py.traffic.network.sides import Sides
from awsim_py.traffic.settings import TrafficSettings
from awsim_py.traffic.signals.phases import Junction, Signal, find_signals, plan_junctions

_DECIDING_KEYS = {"driving_side", "lane_changes", "priorities", "signals"}
"""The settings that groundwork depends on."""


class Sizes(NamedTuple):
    """What a `Layout` is made for."""

    tiers: frozenset[Tier]
    ego: Envelope | None
    has_cyclists: bool


class Groundwork:
    def __init__(self, layout: Layout, settings: TrafficSettings) -> None:
        self._layout, self._timing = layout, settings.signals
        self._spots: Records | None = None

    def new_layout(self) -> Layout:
        """It has its own copies of the arrays that a run writes to."""
        layout, roads = copy.copy(self._layout), self._layout.roads
        layout.roads = roads._replace(
            lanes=roads.lanes.copy(), edges=roads.edges.copy(), sides=roads.sides.copy()
        )
        return layout

    def spots(self, sides: Sides) -> Records:
        """SPOT rows, where cars may park. `sides` are those of any of its layouts."""
        if self._spots is None:
            self._spots = find_spots(self._layout, sides)
        return self._spots

    @cached_property
    def signals(self) -> list[Signal]:
        return find_signals(self._layout.graph, self._layout.roads.controls)

    @cached_property
    def junctions(self) -> list[Junction]:
        mapped = len(self._layout.graph.network.traffic_lights)
        return plan_junctions(self.signals, mapped, self._layout.keep_left, self._timing)


_kept = WeakKeyDictionary[Survey, dict[tuple[Sizes, bool, str], Groundwork]]()


def groundwork_for(
    survey: Survey, settings: TrafficSettings, sizes: Sizes, walkers: bool | Footpaths
) -> Groundwork:
    """`walkers` may be paths found earlier, in the middle of a run. That kind is not kept."""

    def new() -> Groundwork:
        return Groundwork(Layout(survey, settings, sizes.tiers, sizes.ego, walkers), settings)

    if not isinstance(walkers, bool):
        return new()
    known = _kept.setdefault(survey, {})
    if (key := (sizes, walkers, settings.model_dump_json(include=_DECIDING_KEYS))) not in known:
        known[key] = new()
    return known[key]
