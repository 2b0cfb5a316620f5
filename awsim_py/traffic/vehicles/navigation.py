"""The autopilot's way to a goal. It is known from every lane, so a missed turn is made good."""

import itertools
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import dijkstra

from awsim_py.core.actors import Tier
from awsim_py.core.arrays import Floats, Ints
from awsim_py.traffic.network.graph import NONE
from awsim_py.traffic.network.roads import Survey
from awsim_py.traffic.network.start import Start
from awsim_py.traffic.vehicles.following import AMBER_BRAKING
from awsim_py.traffic.vehicles.lane_changes import DURATION_S

_CHANGE_M, _HURRIED_CHANGE_M = 40.0, 400.0
"""What a lane change counts as: on a lane at least that long, and on a shorter one."""
_TIGHT = 20.0
"""How many times a lane counts that a car does not fit."""
_MOST_CHANGES = 8


class Navigation:
    def __init__(self, survey: Survey, goal: Start) -> None:
        self.goal, self._graph = goal, survey.graph
        lengths, edges = self._graph.lanes["length"], self._graph.edges
        fits = survey.fit(Tier.CAR).edges | (not survey.suits_cars)
        self._metres = (lengths[edges["source"]] + 0.01) * np.where(fits, 1, _TIGHT)
        self._metres[survey.closed[edges["target"]]] = np.inf
        lanes, sides = np.nonzero(self._graph.lanes["neighbours"] != NONE)
        self._changes = lanes, self._graph.lanes["neighbours"][lanes, sides]
        costs = np.r_[
            self._metres, np.where(lengths[lanes] < _CHANGE_M, _HURRIED_CHANGE_M, _CHANGE_M)
        ]
        ends = np.r_[edges["target"], self._changes[1]], np.r_[edges["source"], lanes]
        backwards = coo_matrix((costs, ends), (len(lengths), len(lengths)))
        self._to_go: Floats
        self._to_go, self._next = dijkstra(backwards, indices=goal.lane, return_predecessors=True)

    def leads_from(self, start: Start, speed: float) -> bool:
        """Either it has room to stop there, or there is a way round."""
        beside = [start.lane, *self._changes[1][self._changes[0] == start.lane]]
        room = speed**2 / (2 * AMBER_BRAKING) - 1
        if start.lane != self.goal.lane:
            room += _CHANGE_M / 2 + DURATION_S * speed
        if self.goal.lane in beside and start.station + room < self.goal.station:
            return True
        onward = [after for lane in beside for after in self._graph.successors[lane]]
        return bool(np.isfinite(self._to_go[onward]).any())

    def lanes_from(self, start: Start) -> list[int]:
        """The best way, in which each lane follows the last or lies beside it. Empty if none."""
        lanes, successors, lengths = [start.lane], self._graph.successors, self._graph.lengths
        while self._next[lanes[-1]] >= 0:
            lanes.append(int(self._next[lanes[-1]]))
        if lanes[-1] != self.goal.lane:
            return []
        goes_on = any(after in successors[lane] for lane, after in itertools.pairwise(lanes))
        if goes_on or start.station * lengths[lanes[-1]] <= self.goal.station * lengths[lanes[0]]:
            return lanes
        # The goal is abreast of the start but behind it, so the way goes round.
        ways = [(end, after) for end, lane in enumerate(lanes, 1) for after in successors[lane]]
        end, after = min(ways, key=lambda way: self._to_go[way[1]], default=(0, NONE))
        onward = self.lanes_from(replace(start, lane=after, station=0.0)) if ways else []
        return lanes[:end] + onward if onward else []

    def weights(self, usual: Floats) -> Floats:
        """(edges,) odds that take only the best way on, or `usual` ones where there is none."""
        edges = self._graph.edges
        offered = self._metres + self._to_go[edges["target"]]
        best = np.full(len(self._to_go), np.inf)
        np.minimum.at(best, edges["source"], offered)
        return np.where(np.isfinite(best[edges["source"]]), offered <= best[edges["source"]], usual)

    def preferences(self) -> Ints:
        """(lanes,) one less for each lane change that the best way begins with."""
        lanes, neighbours = self._changes
        is_wanted = self._to_go[neighbours] + _CHANGE_M / 2 < self._to_go[lanes]
        lanes, neighbours = lanes[is_wanted], neighbours[is_wanted]
        liking = np.where(np.isfinite(self._to_go), _MOST_CHANGES, 0)
        for _ in range(_MOST_CHANGES):
            np.minimum.at(liking, lanes, liking[neighbours] - 1)
        return np.asarray(liking.clip(0))
