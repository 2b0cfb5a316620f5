"""A straight street along x, and drives on it that are measured between the boxes."""

import functools

import numpy as np
import shapely
from harness import give, simulate
from judge import EGO_ID, Judge, ego_row
from networks import LOCAL, network_of, saved

from awsim_py.core.arrays import joined_records
from awsim_py.core.snapshot import ACTOR
from awsim_py.maps.lanelet2.writer import MapWriter
from awsim_py.scenario import requests

LENGTH_M = 500


@functools.cache
def street(keep_left, centre="dashed", width=3.5, lanes=1, verge=None, piece=LENGTH_M, **tags):
    """Its centre line is y = 0. `verge` is the width, a key and a value of a strip by the kerb."""
    writer, side = MapWriter(LOCAL), 1 if keep_left else -1
    markings = {"virtual": {"type": "virtual"}, "": {}}
    middle = markings.get(centre, {"type": "line_thin", "subtype": centre})
    solid, dashed = ({"type": "line_thin", "subtype": kind} for kind in ("solid", "dashed"))
    for heading in (1, -1):
        for start in range(0, LENGTH_M, piece):
            xs = np.linspace(start, start + piece, 3)[::heading]

            def bound(metres, marking, xs=xs, sign=side * heading):
                return writer.way(np.column_stack([xs, 0 * xs + sign * metres, 0 * xs]), **marking)

            bounds = [bound(width * n, dashed if n else middle) for n in range(lanes)]
            bounds.append(bound(width * lanes, solid))
            for n in range(lanes):
                pair = bounds[n : n + 2][::-side]
                writer.lanelet(*pair, **{"subtype": "road", "speed_limit": "50"} | tags)
            if verge:
                pair = [bounds[-1], bound(width * lanes + verge[0], solid)][::-side]
                writer.lanelet(*pair, **{verge[1]: verge[2]})
    return saved(writer.to_xml())


def route(path, heading, kind="car", **spawner):
    """A spawner in the kerb lane, eastwards for a heading of 1 and westwards for -1."""
    lanes = [
        lane
        for lane in network_of(path).lanes
        if abs(lane.strip.centre[0, 0] - (0 if heading > 0 else LENGTH_M)) < 1
    ]
    first = max(lanes, key=lambda lane: abs(lane.strip.centre[0, 1]))
    return {"lanelets": [first.id], "kind": kind, "interval_s": 9999} | spawner


def boxes(rows):
    corners = rows["size"][:, :1] * [1, 1, -1, -1] + rows["size"][:, 1:2] * [1j, -1j, -1j, 1j]
    corners = corners / 2 * np.exp(1j * rows["rpy"][:, 2:])
    return shapely.polygons(np.dstack([corners.real, corners.imag]) + rows["position"][:, None, :2])


class Drive:
    """Under the judge. The autopilot drives from `ego`, or the ego stands beside the street."""

    def __init__(self, path, ego=None, **options):
        given = {
            "ego__start": f"{ego[0]},{ego[1]},0" if ego else "250,25,0",
            "ego__driver": "autopilot" if ego else "commands",
            "ego__at_dead_end": "stop",
            "world": {"buildings": False, "trees": False, "furniture": False},
            "kit": "none",
            "clock__fixed_timestep": 0.05,
        }
        self.simulation = simulate(path, **given | options)
        self._judge = Judge(self.simulation.world.network, self.simulation.vehicle)
        self._frames = []

    def place(self, x, y, kind="car", **more):
        """The id of a scripted actor."""
        at = {"x": x, "y": y} | more.pop("at", {})
        assert not give(self.simulation, requests.Spawn, kind=kind, at=at, **more)
        return self.simulation.subsystems.ids.last

    def run(self, seconds):
        simulation = self.simulation
        for _ in range(round(10 * seconds)):
            now = simulation.snapshot
            self._judge.watch(now)
            self._frames.append(
                joined_records([now.actors, ego_row(now, simulation.vehicle)], ACTOR)
            )
            simulation.step()
            simulation.step()
        self.rows = joined_records(self._frames, ACTOR)
        self.frames = np.arange(len(self._frames)).repeat(list(map(len, self._frames)))
        self._judge.verdict()
        for kind, faults in self._judge.faults.items():
            is_beside = kind == "off the road" and not simulation.settings.has_autopilot
            assert not [fault for fault in faults if not is_beside or fault[1] != EGO_ID], kind
        assert not simulation.collisions
        return self

    def of(self, actor):
        return self.rows[self.rows["id"] == actor]

    def together(self, one, other):
        """The rows of both, in the frames that have both."""
        frames = [self.frames[self.rows["id"] == actor] for actor in (one, other)]
        _, first, second = np.intersect1d(*frames, return_indices=True)
        return self.of(one)[first], self.of(other)[second]

    def clearance(self, one, other):
        return shapely.distance(*map(boxes, self.together(one, other))).min()

    def has_passed(self, one, other):
        """Eastwards."""
        first, second = self.together(one, other)
        lead = first["position"][:, 0] - second["position"][:, 0]
        return lead[0] < 0 and lead[-1] > 8

    def span(self, actor):
        """The least and the greatest y of its box."""
        return shapely.total_bounds(boxes(self.of(actor)))[[1, 3]]
