"""Everything that is worked out from the map once, before any vehicle moves."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from awsim_py.core.actors import ActorKind, Tier
from awsim_py.core.arrays import Bools, Floats, Records
from awsim_py.core.errors import InputError
from awsim_py.jit.references import by_reference
from awsim_py.maps.network import RoadNetwork, Turn
from awsim_py.maps.surface import RoadSurface
from awsim_py.traffic.network import routing, two_way
from awsim_py.traffic.network.conflicts import find_zones
from awsim_py.traffic.network.controls import find_controls
from awsim_py.traffic.network.fit import Fit, find_fit, swept_reach
from awsim_py.traffic.network.footpaths import Footpaths, find_footpaths
from awsim_py.traffic.network.graph import NONE, TIERS, LaneGraph, row_ranges
from awsim_py.traffic.network.kinds import ENVELOPES, KINDS, Envelope
from awsim_py.traffic.network.priority import find_yielding, keeps_left, roundabout_lanes
from awsim_py.traffic.settings import TrafficSettings

BLOCK = np.dtype([("start", "f8"), ("end", "f8")])
"""Stations between which a vehicle must not wait: a zone, a crossing or a stop line."""

SIDE = np.dtype(
    [
        ("room", "f4", 2),  # m to the left and to the right that a body may use
        ("borrowed", "f4"),  # m on the offside, with the oncoming lane; or 0
        ("oncoming", "i4"),  # the sample opposite, if that lane may be used for passing; or NONE
        ("cycling", "f4"),  # m to the left at which cyclists ride
        ("bend", "f4"),  # 1/m
        ("lane", "i4"),
    ]
)
"""What is beside a sample. `sides.Sides` fills these in."""

_USUAL_MIX = {
    "car": 20, "hatchback": 17, "suv": 14, "estate": 7, "taxi": 7, "van": 7, "kei": 5, "coupe": 4,
    "pickup": 4, "motorcycle": 6, "truck": 5, "bus": 4,
}  # fmt: skip
_ENOUGH_ROAD = 0.3
"""The share of the lanes' length that cars must fit, or carts take their place."""
_FOR_EVER_M = 1e9
_LEAST_LOOP_M = 160.0
"""An autopilot that circled a smaller roundabout for ever would let nobody else in."""


@by_reference
class Roads(NamedTuple):
    """The arrays that the driving kernels read."""

    lanes: Records
    edges: Records
    points: Floats
    speeds: Floats
    zones: Records
    limits: Floats
    blocks: Records
    controls: Records
    crossings: Records
    top_speed: float
    sides: Records
    offside: float
    """1 if oncoming traffic is on the left, else -1."""


class Survey:
    """Which vehicles fit where, and which side they keep to."""

    def __init__(self, network: RoadNetwork, surface: RoadSurface, side: str | None = None) -> None:
        """`side` is `left` or `right`, or None to tell it from the map."""
        side = side or network.driving_side
        graph, self.surface = LaneGraph(network), surface
        self.keeps_left = keeps_left(graph) if side is None else side == "left"
        wide = two_way.wide_lanes(graph)
        self.graph = two_way.halved(graph, wide, self.keeps_left) if wide.any() else graph
        self.tracks, self.closed = two_way.single_tracks(self.graph, wide)
        """(lanes,) the number of each one's single track or NONE, and whether nobody uses it."""
        self._fits: dict[Tier, Fit] = {}

    def fit(self, tier: Tier) -> Fit:
        if tier not in self._fits:
            self._fits[tier] = find_fit(self.graph, self.surface, ENVELOPES[tier], self.closed)
        return self._fits[tier]

    def length(self, tier: Tier) -> float:
        """m of lane that the tier uses."""
        return float(self.graph.lanes["length"][self.fit(tier).lanes].sum())

    @cached_property
    def suits_cars(self) -> bool:
        return self.length(Tier.CAR) >= _ENOUGH_ROAD * float(
            self.graph.lanes["length"][~self.closed].sum()
        )

    @cached_property
    def merit(self) -> Floats:
        """(lanes,) how well each serves the autopilot: a loop that a car fits is best of all."""
        is_open = (
            ~self.closed[self.graph.edges["source"]] & ~self.closed[self.graph.edges["target"]]
        )
        merit = self._road_ahead(is_open) * ~self.closed
        if self.suits_cars:
            fit = self.fit(Tier.CAR)
            merit = np.where(fit.lanes, self._road_ahead(fit.edges), merit / _FOR_EVER_M)
        return np.asarray(merit)

    def _road_ahead(self, edges: Bools) -> Floats:
        return np.minimum(routing.road_ahead(self.graph, edges, _LEAST_LOOP_M), _FOR_EVER_M)

    def mix(self, settings: TrafficSettings) -> dict[ActorKind, float]:
        """Each kind's share of the random traffic, scaled by how much of the map it can use."""
        usual = _USUAL_MIX if self.suits_cars else {"cart": 1}
        wanted = {
            ActorKind[name.upper()]: share
            for name, share in (settings.mix or usual).items()
            if share
        }
        if not wanted:
            raise InputError("traffic.mix: every share is 0. Give some kind a share above 0.")
        shares = {kind: share * self.length(KINDS[kind].tier) for kind, share in wanted.items()}
        return {kind: share / sum(shares.values()) for kind, share in shares.items() if share}


class Layout:
    """`ego` is the autopilot's vehicle, if it drives. `walkers` may be paths found earlier."""

    def __init__(
        self,
        survey: Survey,
        settings: TrafficSettings,
        tiers: Iterable[Tier],
        ego: Envelope | None,
        walkers: bool | Footpaths,
    ) -> None:
        graph = self.graph = survey.graph
        self._lanes, self._edges = graph.lanes.copy(), graph.edges.copy()
        self._lanes["single_track"] = survey.tracks != NONE
        self.keep_left = (
            survey.keeps_left if settings.driving_side is None else settings.driving_side == "left"
        )
        # With no traffic, the autopilot still needs junctions, to give way to what is placed.
        reaches = {tier: self._admit(survey, tier) for tier in sorted({*tiers} or {Tier.CAR})}
        if ego:
            reaches[Tier.EGO] = self._admit_ego(survey, ego)
        self.reach: Floats = np.max(list(reaches.values()), axis=0)
        """(samples,) m that the widest vehicle sweeps."""
        plan, firsts = graph.points[:, :2], graph.lanes["first"]
        self.bounds: Floats = np.hstack(
            [np.minimum.reduceat(plan, firsts), np.maximum.reduceat(plan, firsts)]
        )
        """(lanes, 4) m, map frame: the least x and y of each one's samples, then the greatest."""
        if isinstance(walkers, bool):
            walkers = (
                find_footpaths(graph, survey.surface, self.reach) if walkers else Footpaths.empty()
            )
        self.footpaths: Footpaths = walkers

        zones, limits = find_zones(graph, reaches)
        on_ring = self._lanes["roundabout"] = roundabout_lanes(graph, self.keep_left)
        zones["yields"] = find_yielding(graph, zones, on_ring, self.keep_left, settings.priorities)
        controls, crossings = find_controls(graph), self.footpaths.zones
        speeds, self._edges["speed"] = routing.speed_profile(graph)
        lanes, count = self._lanes, len(graph.lanes)
        if not settings.lane_changes:
            lanes["neighbours"] = NONE
        lanes["controls"] = row_ranges(controls["lane"], count)
        lanes["crossings"] = row_ranges(crossings["lane"], count)
        lanes["zones"] = row_ranges(zones["lane"] * TIERS + zones["tier"], count * TIERS).reshape(
            -1, TIERS, 2
        )
        blocks = self._blocks(zones, controls, crossings)
        self.roads = Roads(
            lanes,
            self._edges,
            graph.points,
            speeds,
            zones,
            limits,
            blocks,
            controls,
            crossings,
            float(speeds.max()),
            np.zeros(len(graph.points), SIDE),
            -1.0 if self.keep_left else 1.0,
        )

    def _admit(self, survey: Survey, tier: Tier) -> Floats:
        fit = survey.fit(tier)
        ahead = routing.road_ahead(self.graph, fit.edges)
        self._lanes["usable"][:, tier], self._lanes["liking"][:, tier] = fit.lanes, np.isinf(ahead)
        self._edges["weight"][:, tier] = routing.wandering_weights(self.graph, fit.edges, ahead)
        return swept_reach(self.graph, ENVELOPES[tier], fit.lanes, fit.edges)

    def _admit_ego(self, survey: Survey, ego: Envelope) -> Floats:
        """The ego may start anywhere, so its sweep is known on every lane."""
        fit = survey.fit(Tier.CAR)
        weights = routing.lasting_weights(self.graph, survey.merit)
        if survey.suits_cars:
            weights *= np.where(fit.edges, 1, 1e-6)
        # Its rear wheels cut corners, so it shuns turns that are barely wider than itself.
        graph = self.graph
        widths = 2 * np.minimum.reduceat(graph.half_widths, graph.lanes["first"])
        is_tight = (graph.lanes["turn"] != Turn.STRAIGHT) & (widths < 1.2 * ego.width)
        shunned = is_tight[graph.edges["target"]] & survey.suits_cars
        self._edges["weight"][:, Tier.EGO] = weights * np.where(shunned, 1e-4, 1)
        self._lanes["usable"][:, Tier.EGO] = fit.lanes | (not survey.suits_cars)
        self._lanes["liking"][:, Tier.EGO] = survey.merit >= _FOR_EVER_M
        # A steered car swings wider on a bend than an NPC does, and does not track perfectly.
        padded = ego._replace(length=1.4 * ego.length, width=ego.width + 0.2)
        return swept_reach(self.graph, padded, np.ones(len(self._lanes), bool), weights > 1e-3)

    def _blocks(self, zones: Records, controls: Records, crossings: Records) -> Records:
        parts = [(zones["lane"] * TIERS + zones["tier"], zones["start"], zones["end"])]
        for tier in range(TIERS):
            parts.append(
                (controls["lane"] * TIERS + tier, controls["station"], controls["station"] + 0.5)
            )
            parts.append((crossings["lane"] * TIERS + tier, crossings["start"], crossings["end"]))
        keys, starts, ends = (np.concatenate(column) for column in zip(*parts, strict=True))
        order = np.lexsort((starts, keys))
        self._lanes["blocks"] = row_ranges(keys[order], len(self._lanes) * TIERS).reshape(
            -1, TIERS, 2
        )
        blocks = np.empty(len(order), BLOCK)
        blocks["start"], blocks["end"] = starts[order], ends[order]
        return blocks
