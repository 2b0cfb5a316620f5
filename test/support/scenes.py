"""Small traffic scenes, run under the judge."""

import math

import numpy as np
import pytest
from harness import simulate
from judge import EGO_ID, Judge, ego_row
from networks import network_of

from awsim_py.core.arrays import joined_records
from awsim_py.core.snapshot import ACTOR

both_sides = pytest.mark.parametrize("keep_left", [True, False], ids=["left", "right"])
WEST, EAST, SOUTH, NORTH = (-120, 0), (120, 0), (0, -120), (0, 120)


def way(path, start, end, kind="car", **spawner):
    """A route spawner for the shortest drive from near one point to near another."""
    lanes = network_of(path).lanes

    def nearest(point, at):
        return min(
            range(len(lanes)), key=lambda index: math.dist(lanes[index].strip.centre[at, :2], point)
        )

    routes = [[nearest(start, 0)]]
    while routes[0][-1] != nearest(end, -1):
        route = routes.pop(0)
        routes += [[*route, after] for after in lanes[route[-1]].successors]
    return {
        "lanelets": [lanes[index].id for index in routes[0]],
        "kind": kind,
        "interval_s": 9999,
    } | spawner


class Scene:
    """Runs under the judge, with the ego parked off the road unless options place it."""

    def __init__(self, path, routes, seconds, parked="25,25,0", allow=(), **options):
        given = {
            "autoware": True,
            "ego__start": parked,
            "traffic__routes": routes,
            "world__buildings": False,
        }
        self.simulation = simulation = simulate(path, **given | options)
        judge, frames, self.aspects = Judge(simulation.world.network, simulation.vehicle), [], []
        for _ in range(seconds * 10):
            snapshot = simulation.snapshot
            judge.watch(snapshot)
            frames.append(
                joined_records([snapshot.actors, ego_row(snapshot, simulation.vehicle)], ACTOR)
            )
            self.aspects.append(snapshot.aspects)
            for _ in range(10):
                simulation.step()
        self.times = np.repeat(np.arange(len(frames)) / 10, list(map(len, frames)))
        self.rows = joined_records(frames, ACTOR)
        judge.verdict()
        for kind, faults in judge.faults.items():
            parked_ego = kind in ("off the road", "stuck") and simulation.settings.autoware
            assert kind in allow or not [
                fault for fault in faults if not parked_ego or fault[1] != EGO_ID
            ], kind

    def of(self, actor):
        return self.rows[self.rows["id"] == actor]

    def passes(self, actor, point=(0, 0)):
        """When it is nearest to the point. It must get there."""
        distances = np.linalg.norm(self.of(actor)["position"][:, :2] - point, axis=1)
        assert distances.min() < 9
        return self.times[self.rows["id"] == actor][distances.argmin()]

    def slowest(self, actor, after_s=12):
        return self.rows["speed"][(self.rows["id"] == actor) & (self.times > after_s)].min()
